"""What the user did to the ground's look: paint, flat shading, materials and instances."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache, partial

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...errors import listed
from ...geometry.tile_rect import TileRect
from ...look.channels import COLOR, HAND_COLOR
from ...numerics.arrays import Array, TileKey
from ...query.tile_meshes import TileMesh
from ...surfaces.paint import PAINT_LAYERS
from ..data import attributes, layers
from ..data.mesh import get_shape
from ..data.outcome import list_names
from ..data.tile import is_joined, list_parked
from ..data.transfer import split_by_part
from ..look.ground_shader import is_faceted_material
from ..terrain.evaluated_mesh import is_modified, read_point_layer
from ..terrain.joined import can_split, read_sculpting
from ..terrain.reader import TerrainReader
from .baking import bake_ground, list_own_slots

_SHARP = "sharp_face"


def _read_flat_faces(obj: Object) -> Array:
    """Return a mask of the faces that are shaded flat, by their material or by the user."""
    mesh = obj.data
    is_faceted = any(is_faceted_material(slot.material) for slot in obj.material_slots[:1])
    if is_faceted or _SHARP not in mesh.attributes:
        return np.full(len(mesh.polygons), is_faceted)
    return attributes.read(mesh, _SHARP)[:, 0]


def _is_users_layer(name: str) -> bool:
    return bool(name) and name not in layers.COLORS and name not in PAINT_LAYERS.values()


def _read_at(read: Callable[[str], Array | None], vertices: Array, name: str) -> Array | None:
    return None if (values := read(name)) is None else values[vertices]


def _is_painted(mesh: Mesh) -> bool:
    return bool(layers.list_painted(mesh, [COLOR])) or HAND_COLOR in mesh.attributes


def _has_original_colors(part: Mesh, colors: Array | None) -> bool:
    """Return whether a joined tile's colours are still those that tilegen gave it."""
    before = read_point_layer(part, COLOR)
    if colors is None or before is None or layers.list_painted(part, [COLOR]):
        return False
    return np.array_equal(colors, before)


class GroundLook:
    """The tiles' paint and flat shading, read from a joined object rather than from its parts."""

    def __init__(
        self,
        reader: TerrainReader,
        piece: Callable[[TileKey], TileMesh | None],
        keys: Collection[TileKey],
    ) -> None:
        self._piece, self._holders = piece, {reader.holders[key] for key in keys}
        self._reader, self._baked = reader, dict[Object, tuple[TileRect, Array] | None]()
        self._joined: dict[TileKey, TileMesh] = {}
        self.painted: dict[TileKey, str] = {}
        self.flat: dict[TileKey, Array] = {}
        """Both are as in `Source`."""
        sharp = {obj: _read_flat_faces(obj) for obj in self._holders}
        faces = {key: sharp[reader.holders[key]] for key in keys}
        painted = {obj for obj in self._holders if _is_painted(obj.data)}
        repainted = {key for key in keys if reader.holders[key] in painted}
        for obj in (obj for obj in self._holders if is_joined(obj) and can_split(obj)):
            tiles, read = list_parked(obj), cache(partial(read_point_layer, obj.data))
            parts = [tile.mesh for tile in tiles]
            vertices = read_sculpting(obj)[0].values()
            flat_faces = split_by_part(sharp[obj], parts, "FACE")
            for tile, indices, is_flat in zip(tiles, vertices, flat_faces, strict=True):
                if (grid := piece(tile.key)) and grid.is_grid:
                    self._joined[tile.key] = replace(grid, layer=partial(_read_at, read, indices))
                    faces[tile.key] = is_flat
                    if _has_original_colors(tile.mesh, _read_at(read, indices, COLOR)):
                        repainted.discard(tile.key)
        grids, side = reader.find_grids(keys), reader.world.settings.resolution
        for key in keys:
            # One of the user's own layers can be the colour to render.
            name = reader.holders[key].data.attributes.default_color_name
            if not _is_users_layer(name):
                name = COLOR if key in repainted else ""
            if name and (shown := self.read_piece(key)) and shown.layer(name) is not None:
                self.painted[key] = name
            if not faces[key].any():
                continue
            quads = np.subtract(get_shape(grids[key].mesh), 1) if key in grids else (0, 0)
            if len(faces[key]) == np.prod(quads):
                self.flat[key] = np.pad(faces[key].reshape(quads), [(0, side - n) for n in quads])
            elif faces[key].mean() >= 0.5:  # remodelled, so its faces have no place on the grid
                self.flat[key] = np.ones((side, side), bool)

    def read_piece(self, key: TileKey) -> TileMesh | None:
        return self._joined.get(key) or self._piece(key)

    def read_baked(self, key: TileKey, per_tile: int) -> tuple[TileRect, Array] | None:
        """Return what `Source.baked` does, with so many pixels along a tile."""
        reader = self._reader
        if not ((obj := reader.holders.get(key)) and list_own_slots(obj)):
            return None
        if obj not in self._baked:
            keys = [each for each, holder in reader.holders.items() if holder == obj]
            rect = TileRect.enclosing(keys, reader.world.settings.resolution)
            pixels = bake_ground(reader.terrain, obj, rect, per_tile)
            self._baked[obj] = None if pixels is None else (rect, pixels.astype(np.float16))
        return self._baked[obj]

    def _find_instancers(self) -> set[Object]:
        suspects = {obj for obj in self._holders if is_modified(obj)}
        instancers = {obj for obj in suspects if obj.particle_systems}
        if any(item.type == "NODES" for obj in suspects for item in obj.modifiers):
            shown = bpy.context.evaluated_depsgraph_get().object_instances
            instancers |= suspects & {item.parent.original for item in shown if item.is_instance}
        return instancers

    def list_warnings(self) -> list[str]:
        colors = {layer.name for obj in self._holders for layer in obj.data.color_attributes}
        warnings = []
        if left := sorted(filter(_is_users_layer, colors - {*self.painted.values()})):
            warnings.append(
                f"The colour texture leaves out your {listed(left, 5)}. It takes only the colour "
                "attribute that is marked for rendering, if that is on vertices"
            )
        if strewn := self._find_instancers():
            warnings.append(
                f"The instances and particles on {list_names(strewn)} are left out. Realize them, "
                "or use a scatter rule"
            )
        return warnings
