"""Exporting the terrain as it stands in the scene."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from ...errors import InputError
from ...export.folder import Owner
from ...export.job import tile_names
from ...export.mesh_data import ExportMesh
from ...export.names import safe_name
from ...export.source import Source
from ...export.stones import color_stones, stone_color
from ...export.targets.run import export as export_files
from ...export.targets.run import part_name
from ...geometry.seams import open_borders
from ...geometry.strips import NO_STRIPS
from ...look.waterfalls import FALLS
from ...numerics.arrays import Array, TileKey
from ...project.export_settings import MESH_TARGETS, ExportSettings
from ...query.tile_meshes import TileMesh
from ...steps import Steps
from ..data.family import index_children, list_descendants
from ..data.models import STAND_IN
from ..data.outcome import Outcome, count
from ..data.record import PROPERTY, read_record
from ..data.transforms import get_shown_matrix, to_metres
from ..features.stored import read_courses
from ..look.material import load_texture
from ..look.pictures import read_packed_textures
from ..look.render import read_daylight
from ..project.panel_settings import read_tool_settings
from ..promises.field import read_slope_limit
from ..promises.scenery import Scenery
from ..scatter.real_items import list_instances
from ..scatter.scatter import find_points_on_tiles
from ..terrain.identity import get_terrain_id
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from .as_shown import ModifiedParts, find_constrained_frame
from .baking import SWATCH_METRES
from .fbx import has_fbx, write_fbx
from .ground_look import GroundLook
from .model_parts import ModelReader, read_linear_pixels
from .overlays import (
    list_water_materials,
    read_shown_horizon,
    read_shown_overlays,
    warn_of_overlays,
)
from .own_objects import OwnObjects

_CRACK_METRES = 0.01


def _describe_look(obj: Object) -> object:
    """Return a key that is equal for objects that look the same."""
    materials = (slot.material for slot in obj.material_slots)
    modifiers = ((modifier.type, modifier.name) for modifier in obj.modifiers)
    return obj.instance_collection or obj.data, *materials, *modifiers


class _Items:
    """The scattered items to export: instances, and items made real that still exist."""

    def __init__(self, reader: TerrainReader, frame: Array) -> None:
        self._frame = frame
        self._terrain_reader, self._children = reader, index_children()
        self.reader = ModelReader(self._children, stone_color(reader.world))
        self.scattered = find_points_on_tiles(reader, reader.holders)
        self._models: dict[object, ExportMesh] = {}

    def _read_model(self, obj: Object) -> ExportMesh:
        """Return an object's export mesh, read once for all objects that look the same."""
        family = list_descendants(obj, self._children)
        children = ((_describe_look(child), child.matrix_basis.copy().freeze()) for child in family)
        shared = _describe_look(obj), *children
        if shared not in self._models:
            wanted = re.sub(r"\.\d{3,}$", "", obj.name)  # Blender numbers copies
            name = safe_name(wanted, "model", [mesh.name for mesh in self._models.values()])
            light, collision = ((), ()) if STAND_IN in obj else self.reader.read_forms(obj)
            parts = self.reader.read(obj)
            self._models[shared] = ExportMesh(name, parts, light=light, collision=collision)
        return self._models[shared]

    def _list_standing(self, key: TileKey) -> Iterator[tuple[Object, Array]]:
        """Yield each rendered model on a tile, with its (n, 4, 4) matrices in the scene."""
        scattered = self.scattered[key]
        if scattered.is_real:
            for obj in scattered.real:
                if not obj.hide_render:
                    yield obj, get_shown_matrix(obj)[None]
        elif not scattered.obj.hide_render:
            for obj, matrices, _ in list_instances(self._terrain_reader, key, scattered):
                yield obj, self._frame @ matrices

    @property
    def warnings(self) -> list[str]:
        empty = ", ".join(mesh.name for mesh in self._models.values() if not mesh.parts)
        return [f"These models have no faces, so they are left out: {empty}"] if empty else []

    def __call__(self, keys: Iterable[TileKey]) -> list[ExportMesh]:
        placed: dict[ExportMesh, list[Array]] = {}
        for key in sorted(self.scattered.keys() & set(keys)):
            for obj, matrices in self._list_standing(key):
                placed.setdefault(self._read_model(obj), []).append(matrices)
        models = (model for model in placed if model.parts)
        shapes = [replace(m, matrices=to_metres() @ np.concatenate(placed[m])) for m in models]
        reader = self._terrain_reader
        return color_stones(reader.world, shapes, reader.read_piece, to_metres() @ self._frame)


def _read_pictures(terrain: SceneTerrain) -> dict[str, Array]:
    """Return the linear pixels of the terrain's textures, keyed as in `Source.pictures`."""
    world = terrain.record.world
    by_type = {kind.name: kind.texture for kind in world.types}
    files = {"": world.settings.texture} if world.direct else by_type
    images = {name: image for name, file in files.items() if file and (image := load_texture(file))}
    pictures = {name: read_linear_pixels(image) for name, image in images.items()}
    return {name: pixels for name, pixels in pictures.items() if pixels is not None}


def _read_rim(piece: TileMesh, key: TileKey, towards: TileKey, tile_size: float) -> Array:
    """Return a tile's vertices on its border with a neighbour."""
    axis = int(key[1] != towards[1])
    if piece.faces is None:
        return piece.points.take(-1 if towards > key else 0, 1 - axis)
    line = max(key[axis], towards[axis]) * tile_size * (1, -1)[axis]
    on_line = np.abs(piece.points[piece.faces, axis] - line) < _CRACK_METRES
    return piece.points[np.unique(piece.faces[on_line & (on_line.sum(axis=1) == 2)[:, None]])]


def _warn_of_cracks(source: Source, reader: TerrainReader) -> list[str]:
    """Warn of borders that could not be closed: those of moved, locked or remodelled tiles."""
    pieces, size = source.pieces(source.keys), reader.terrain.settings.tile_size
    apart = open_borders({key: piece.points for key, piece in pieces.items() if piece.is_grid})
    for key, piece in ((key, piece) for key, piece in pieces.items() if not piece.is_grid):
        x, y = key
        for other in pieces.keys() & {(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)}:
            if reader.holders[key] == reader.holders[other] and piece is reader.read_piece(key):
                continue  # cut from one mesh
            east, north, up = _read_rim(pieces[other], other, key, size).T
            ground = piece.sorted_triangles.under(east, north, up + _CRACK_METRES)[0]
            if not (ground > up - _CRACK_METRES).all():
                apart |= {key, other}
    return [f"There are gaps at the borders of {tile_names(apart)}"] if apart else []


def _describe_owner(terrain: SceneTerrain, blend: str) -> Owner:
    settings, name, identity = terrain.settings, terrain.block.name, get_terrain_id(terrain)
    others = {terrain.record.id}
    for block in (text for text in bpy.data.texts if PROPERTY in text and text.users):
        with suppress(InputError):  # from a newer tilegen
            others |= {block.name, read_record(block).id}
    made_from = settings.project_file, settings.height_map, blend
    return Owner(name, identity, made_from, frozenset(others - {identity, name}))


def export_terrain(
    terrain: SceneTerrain,
    keys: Collection[TileKey],
    settings: ExportSettings,
    folder: Path,
    blend: str,
) -> Steps[Outcome]:
    """Export these tiles into the folder, with their water, roads, items and objects."""
    reader, world = TerrainReader(terrain), terrain.record.world
    parts = ModifiedParts(reader)
    present = {key for key in keys if parts.read_piece(key)}
    if not present:
        raise InputError("Those tiles are deleted or out of place. Choose others to export.")
    frame, notes = find_constrained_frame(reader, present)
    waters, roads, materials = read_shown_overlays(terrain)
    falls = roads.pop(FALLS, NO_STRIPS)
    look = GroundLook(reader, parts.read_piece, present)
    items, pictures = _Items(reader, frame), _read_pictures(terrain)
    standing = reader.holders.keys() - (set(keys) - present)
    objects = OwnObjects(Scenery(terrain, items.scattered.values(), standing), items.reader)
    # Without Blender's FBX add-on, a height field's meshes are written in another format.
    fbx = write_fbx if has_fbx() or settings.target == "fbx" else None
    source = Source(
        world, present, look.read_piece, to_metres() @ frame, waters, items, pictures, fbx
    )
    source.courses = read_courses(terrain.block).courses
    source.roads, source.falls, source.objects = roads, falls, objects
    source.materials = {each.name: items.reader.read_baked(each) for each in materials}
    for name, material in list_water_materials(terrain).items():
        paint, matrix = items.reader.read_baked(material)
        source.water_paints = {**source.water_paints, name: (paint, SWATCH_METRES / matrix[0, 0])}
    source.baked = partial(
        look.read_baked, per_tile=settings.texture or 2 * world.settings.resolution
    )
    source.textures, source.painted, source.flat = read_packed_textures, look.painted, look.flat
    source.slope_limit = read_slope_limit(terrain)
    source.daylight = read_daylight(terrain.scene)
    source.cover_reach = read_tool_settings(terrain.scene).get("scatter.cover", source.cover_reach)

    def list_left_out() -> list[str]:
        warnings = items.warnings + look.list_warnings() + notes + parts.list_warnings(present)
        warnings += _warn_of_cracks(source, reader) + objects.list_warnings(present)
        warnings += items.reader.warnings + terrain.warn_of_unit()
        if (missing := set(keys) - present) and settings.target in MESH_TARGETS:
            warnings.append(f"Deleted or out of place, so not exported: {tile_names(missing)}")
        return warnings + warn_of_overlays(terrain)

    source.left_out = list_left_out
    part = "" if reader.holders.keys() <= set(keys) else part_name(source)
    if not part:
        source.horizon, beyond = read_shown_horizon(terrain)
        source.waters = waters | beyond
    job = yield from export_files(source, settings, folder, part, _describe_owner(terrain, blend))
    return Outcome(
        f"Exported {count(len(present))} ({job.summary}) "
        f"as {count(len(job.folder.staged), 'file')} of {job.size / 1e6:.1f} MB. "
        f"See {folder / job.folder.stem}.txt",
        job.warnings,
    )
