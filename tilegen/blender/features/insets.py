"""Cutting caves, tunnels and holes out of the tiles as they stand."""

import zlib
from collections.abc import Iterable, Mapping, Set
from functools import cache, partial

import numpy as np
from bpy.types import Mesh, Object

from ...features.common.course import Course
from ...features.insets import cut_hollows, find_hollow_tiles, select_hollow
from ...geometry.insets import BARE, DARK, INSETS, Inset
from ...geometry.tile_rect import tile_centre
from ...look.channels import BARE_ROCK, DARKNESS, PAINTED_HOLE, channel_of
from ...numerics.arrays import Array, TileKey, around, transformed
from ...query.tile_meshes import TileMesh
from ...surfaces.insets import cover_inset
from ..data import attributes
from ..data.mesh import UV, create_mesh, cut_grid, match_vertices, write_normals, write_points
from ..data.tile import Tile, is_joined, list_parked, remove_objects
from ..look.material import set_material
from ..terrain.evaluated_mesh import read_point_layer
from ..terrain.insets import has_cuts, read_cut, show_cuts, store_cut
from ..terrain.joined import can_split, read_sculpting
from ..terrain.overlays import (
    find_overlay,
    is_remodelled,
    mark_as_built,
    put_overlay,
    report_remodelled,
)
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from .stored import read_courses

_FOR_COURSES, _SHAPE = "tilegen_hollows", "tilegen_inset"
"""The mesh's properties with a checksum of the courses that it was made for, and of its points."""


def _compute_checksum(arrays: Iterable[Array]) -> str:
    return f"{zlib.crc32(b''.join(np.asarray(each, np.float32).tobytes() for each in arrays)):x}"


def _read_at(mesh: Mesh, vertices: Array, name: str) -> Array | None:
    return None if (values := read_point_layer(mesh, name)) is None else values[vertices.ravel()]


def _read_remodelled(terrain: SceneTerrain, tile: Tile) -> TileMesh | None:
    """Return the grid that a remodelled tile was, as far as its vertices are still there."""
    size, side = terrain.settings.tile_size, terrain.settings.resolution + 1
    if not tile.mesh.vertices or terrain.record.world.tile_shape(tile.key) != (side, side):
        return None
    vertices, move = match_vertices(tile.mesh, side, size), terrain.get_move(tile)
    points = attributes.read(tile.mesh, "position")[vertices].astype(float)
    points = (points if move is None else transformed(move, points)) + tile_centre(tile.key, size)
    points[vertices < 0] = np.nan
    return TileMesh(points, None, partial(_read_at, tile.mesh, vertices))


def _read_grid(reader: TerrainReader, key: TileKey) -> TileMesh | None:
    if tile := reader.find_grids([key]).get(key):
        points = cut_grid(tile.mesh, reader.read_points(key))
        return TileMesh(points, None, partial(read_point_layer, tile.mesh))
    placed = reader.terrain.placed
    return _read_remodelled(reader.terrain, placed[key]) if key in placed else None


def _cut_joined(joined: Object) -> None:
    """Give a joined object the cuts of its tiles."""
    if can_split(joined):
        cut, numbers = np.zeros(len(joined.data.vertices), bool), read_sculpting(joined)[0]
        for tile in list_parked(joined):
            if (own := read_cut(tile.mesh)) is not None:
                cut[numbers[tile.key][own]] = True
        store_cut(joined, cut if cut.any() else None)


def _write_cuts(
    reader: TerrainReader, masks: Mapping[TileKey, Array], keys: Set[TileKey]
) -> set[TileKey]:
    """Write the cuts of these tiles, and return those that change."""
    changed = {
        key
        for key, tile in reader.find_grids(keys).items()
        if store_cut(tile.obj, masks[key].ravel() if key in masks else None)
    }
    for holder in {reader.holders[key] for key in keys}:
        if is_joined(holder):
            _cut_joined(holder)
        show_cuts(holder)
    return changed


def _create_mesh(reader: TerrainReader, inset: Inset, tiles: Mapping[TileKey, TileMesh]) -> Mesh:
    world, mesh = reader.world, create_mesh(INSETS, len(inset.points), inset.triangles)
    uvs = inset.points[:, :2] / np.multiply(world.extent, world.settings.tile_size) + (0, 1)
    mesh.uv_layers.new(name=UV, do_init=False)
    attributes.write(mesh, UV, uvs[inset.triangles], "FLOAT2", "CORNER")
    for name, values in cover_inset(world, inset, tiles).items():
        attributes.write(mesh, name, values, channel_of(name).data_type)
    for name, column in ((BARE_ROCK, BARE), (DARKNESS, DARK)):
        attributes.write(mesh, name, inset.vertices[:, column], "FLOAT")
    if colors := mesh.color_attributes.keys():
        mesh.attributes.active_color_name = mesh.attributes.default_color_name = colors[0]
    write_points(mesh, inset.points)
    write_normals(mesh, inset.normals)
    mark_as_built(mesh, with_layers=True)
    return mesh


def _write_object(
    reader: TerrainReader, inset: Inset, tiles: Mapping[TileKey, TileMesh], marks: Mapping[str, str]
) -> None:
    terrain, obj = reader.terrain, find_overlay(reader.terrain, INSETS)
    if not len(inset.triangles):
        remove_objects([obj] if obj else [])
        return
    mesh = _create_mesh(reader, inset, tiles)
    for name, value in marks.items():
        mesh[name] = value
    put_overlay(obj, "roads", mesh, INSETS, terrain.block, reader.collection, terrain.frame)
    materials = (reader.holders[key].data.materials for key in sorted(tiles))
    if material := next((each[0] for each in materials if each), None):
        set_material(mesh, material)


def _is_involved(tile: Tile, holder: Object) -> bool:
    return PAINTED_HOLE in tile.mesh.attributes or has_cuts(tile.obj) or has_cuts(holder)


def _stamp_courses(courses: Iterable[Course]) -> str:
    return _compute_checksum(e for c in courses for e in (c.points, *c.columns.values()))


def follow_with_insets(terrain: SceneTerrain, keys: Set[TileKey]) -> set[TileKey]:
    """Cut the hollows out again, if they or these tiles' ground near any of them have changed.

    Return the tiles on which that changes what may be scattered.
    """
    courses = select_hollow(read_courses(terrain.block).courses.values())
    reader, obj, world = TerrainReader(terrain), find_overlay(terrain, INSETS), terrain.record.world
    standing, stamp = terrain.parked | terrain.placed, _stamp_courses(courses)

    def select_involved(among: Iterable[TileKey]) -> set[TileKey]:
        own = reader.holders.keys() & among
        return {key for key in own if _is_involved(standing[key], reader.holders[key])}

    crossed = find_hollow_tiles(world, courses)
    is_current = obj.data.get(_FOR_COURSES) == stamp if obj else not courses
    if not reader.holders or (is_current and not (keys & crossed or select_involved(around(keys)))):
        return set()
    involved, read_grid = select_involved(standing), cache(partial(_read_grid, reader))

    def read(wanted: Iterable[TileKey]) -> dict[TileKey, TileMesh]:
        return {key: grid for key in wanted if (grid := read_grid(key))}

    near = around(involved | crossed)
    frozen = (terrain.placed.keys() & near) - reader.find_grids(near).keys()
    masks, inset = cut_hollows(world, courses, read, involved, frozen)
    marks = {_FOR_COURSES: stamp, _SHAPE: _compute_checksum([inset.points])}
    if obj and is_remodelled(obj, terrain.frame):  # so the tiles keep the cuts that it fits
        if obj.data.get(_SHAPE) != marks[_SHAPE]:
            report_remodelled(obj)
        cuts = ((key, read_cut(tile.mesh)) for key, tile in reader.find_grids(involved).items())
        return _write_cuts(reader, {key: cut for key, cut in cuts if cut is not None}, involved)
    _write_object(reader, inset, read(near), marks)
    return around(_write_cuts(reader, masks, involved | masks.keys())) & reader.holders.keys()
