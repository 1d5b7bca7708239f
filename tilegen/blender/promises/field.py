"""The scene's terrain as a `PlayField`."""

import zlib
from collections.abc import Iterable
from functools import cache, cached_property

import numpy as np
from bpy.types import Mesh, Object

from ...export.play_field import map_surfaces
from ...export.source import Source
from ...features import MESH_COVERINGS
from ...features.play.places import trace_ways
from ...look.coverings import ROADS
from ...look.water_surfaces import DRAWN, INLAND, WaterSurface
from ...memo import Memo
from ...numerics.arrays import Array, TileKey
from ...playtest.body import measure_scale
from ...playtest.field import OBJECTS, Built, PlayField
from ...playtest.solids import NO_BOXES, make_box, select_on_tile, select_whole
from ...project.playtest_settings import PlaytestSettings
from ...query.surfaces import SurfaceMap
from ...surfaces.ice import ICE_MESH, build_ice
from ..data import attributes
from ..data.family import index_children
from ..data.models import get_turn_and_scale, read_outline
from ..data.transforms import get_shown_matrix
from ..features.stored import read_courses
from ..look.water import read_surfaces
from ..project.panel_settings import read_tool_settings
from ..scatter.real_items import list_instances
from ..scatter.scatter import find_points_on_tiles
from ..scatter.stand_ins import identify_stand_in
from ..terrain.evaluated_mesh import read_triangles
from ..terrain.instancer import MODEL, ROTATION, SIZE
from ..terrain.overlays import compute_checksum, find_overlay
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from .scenery import Scenery, list_solid_objects

_BUILT, _BOXES = Memo[Built](16), Memo[Array](512)


def read_slope_limit(terrain: SceneTerrain) -> float:
    return PlaytestSettings.from_keys(read_tool_settings(terrain.scene)).slope


def _read_mesh(mesh: Mesh) -> Built:
    points = attributes.read(mesh, "position")
    mark = compute_checksum(points), len(mesh.loops)
    return _BUILT.recall(
        mark, lambda: Built(points[read_triangles(mesh, "vertices")].astype(float))
    )


def _read_frozen(terrain: SceneTerrain) -> dict[str, WaterSurface]:
    """Return the waters that may have ice."""
    return read_surfaces(terrain, (*INLAND, DRAWN)) if terrain.record.world.is_frozen else {}


def read_built(reader: TerrainReader) -> dict[str, Built]:
    """Return the features' meshes, the ice and the user's objects as they stand, by name."""
    terrain = reader.terrain
    pairs = ((name, find_overlay(terrain, name)) for name in MESH_COVERINGS)
    built = {name: _read_mesh(obj.data) for name, obj in pairs if obj and obj.data.polygons}
    ice = build_ice(reader.world, _read_frozen(terrain).values())
    return built | {ICE_MESH: Built(ice), OBJECTS: Built(_read_scenery(reader))}


class _Boxes:
    """Reads those of one tile's items, whether they are instances or were made real."""

    def __init__(self, reader: TerrainReader) -> None:
        self._reader, self._children = reader, index_children()
        self._scattered = find_points_on_tiles(reader, reader.holders)
        self._known: dict[Object, Array | None] = {}

    def _find_box(self, model: Object) -> Array | None:
        """Return its box in its own space."""
        if model not in self._known:
            built_in = identify_stand_in(model)
            back = np.linalg.pinv(get_turn_and_scale(model))
            points = read_outline(model, self._children)
            if built_in:
                self._known[model] = make_box(points @ back[:3, :3].T, built_in[0])
            else:  # the user's may lie on its side until it is turned
                self._known[model] = None if (box := make_box(points, "")) is None else back @ box
        return self._known[model]

    def _place(self, standing: Iterable[tuple[Object, Array]]) -> Array:
        pairs = ((self._find_box(model), places) for model, places in standing)
        boxes = (places @ box for box, places in pairs if box is not None)
        return select_whole(np.concatenate([NO_BOXES, *boxes]))

    @cached_property
    def _real(self) -> Array:
        """Those of all the items made real, which may have been moved to any tile."""
        inverse, standing = self._reader.terrain.inverse_frame, []
        for scattered in (each for each in self._scattered.values() if each.is_real):
            models = {each.data: each for each in scattered.models if each and each.data}
            standing += [
                (models.get(e.data, e), inverse @ get_shown_matrix(e)[None])
                for e in scattered.real
                if not e.hide_render
            ]
        return self._place(standing)

    def _read_instances(self, key: TileKey) -> Array:
        """They are kept between actions, by what they are made of."""
        if not (scattered := self._scattered.get(key)) or scattered.is_real:
            return NO_BOXES
        mesh, names = scattered.obj.data, ("position", ROTATION, SIZE, MODEL)
        columns = [attributes.read(mesh, name) for name in names if name in mesh.attributes]
        used = np.unique(columns[-1]).tolist() if len(columns) == len(names) else ()
        models = (each for n, each in enumerate(scattered.models) if each and n in used)
        own = (
            get_turn_and_scale(e) @ box for e in models if (box := self._find_box(e)) is not None
        )
        mark = key, self._reader.world.settings.tile_size, compute_checksum(*columns, *own)
        standing = (each[:2] for each in list_instances(self._reader, key, scattered))
        return _BOXES.recall(mark, lambda: self._place(standing))

    def read(self, key: TileKey) -> Array:
        real = select_on_tile(self._real, key, self._reader.world.settings.tile_size)
        return np.concatenate([self._read_instances(key), real])


def _read_scenery(reader: TerrainReader) -> Array:
    """Return the (n, 3, 3) triangles of the user's objects on the terrain."""
    if not (reader.holders and list_solid_objects(reader.terrain)):
        return np.empty((0, 3, 3))
    points = find_points_on_tiles(reader, reader.holders).values()
    return Scenery(reader.terrain, points, reader.holders).read_triangles()


def read_item_boxes(reader: TerrainReader, keys: Iterable[TileKey]) -> Array:
    return np.concatenate([NO_BOXES, *map(_Boxes(reader).read, sorted(keys))])


def read_field(reader: TerrainReader) -> PlayField:
    """The scene must not change while it is in use."""
    terrain = reader.terrain
    ways = trace_ways(read_courses(terrain.block).courses.values())
    boxes, limit = cache(_Boxes(reader).read), read_slope_limit(terrain)
    built, scale = read_built(reader), measure_scale(terrain.metric_frame)
    return PlayField(reader.world, limit, reader.read_piece, boxes, built, ways, scale)


def stamp_play(terrain: SceneTerrain) -> int:
    """Return a checksum of what can change a verdict on play while no tile changes.

    That is the slope limit, the terrain's scale, the ice, the user's objects and the items made
    real.
    """

    @cache
    def stamp_mesh(mesh: Mesh) -> str:
        return f"{compute_checksum(attributes.read(mesh, 'position'))} {len(mesh.loops)}"

    def stamp_object(obj: Object) -> str:
        place = (inverse @ get_shown_matrix(obj)).round(2) + 0.0
        is_plain = obj.type == "MESH" and not obj.modifiers
        box = "" if is_plain else compute_checksum(np.array(obj.bound_box))
        return compute_checksum(place) + box + (stamp_mesh(obj.data) if obj.type == "MESH" else "")

    inverse = terrain.inverse_frame
    ice = terrain.record.world.is_frozen and terrain.settings.look
    walker = measure_scale(terrain.metric_frame).tolist(), read_slope_limit(terrain), ice
    return zlib.crc32(
        repr((walker, sorted(map(stamp_object, list_solid_objects(terrain))))).encode()
    )


def read_surface_map(reader: TerrainReader) -> SurfaceMap:
    terrain, pieces = reader.terrain, reader.read_pieces(reader.holders)
    waters = _read_frozen(terrain)
    bare = Source(reader.world, set(pieces), pieces.get, terrain.frame, waters, lambda keys: [])
    roads = find_overlay(terrain, ROADS)
    return map_surfaces(bare, _read_mesh(roads.data).triangles if roads else np.empty((0, 3, 3)))
