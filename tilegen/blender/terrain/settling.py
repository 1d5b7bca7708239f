"""Making the water on tiles follow their ground, when an action has changed that.

A mesh keeps a checksum of the ground that its water was laid for. So a sculpt by a script is found,
and ground that has not changed never gets other water.
"""

from collections.abc import Iterable, Mapping, Set
from functools import cache
from itertools import chain

from bpy.types import Mesh, Object

from ...numerics.arrays import Array, TileKey, around
from ...steps import Steps
from ...stored.finished import has_water
from ...stored.land import Layers
from ...stored.openings import OPENING_LAYERS
from ...stored.water import settle_water
from ..data import attributes, journal
from ..data.layers import WATERED, compute_checksum, note_unwatered
from ..data.tile import Tile, is_joined, list_parked
from .joined import can_split, read_sculpting
from .joined_water import find_writable_joined, write_joined_water
from .reader import TerrainReader
from .terrain import SceneTerrain
from .tile_writer import Stack, renew_normals, write_tiles


def _compute_mark(mesh: Mesh, sculpt: Array | None = None) -> int:
    points = attributes.read(mesh, "position")
    mark = compute_checksum(points if sculpt is None or not sculpt.any() else points + sculpt)
    for name in (name for name in OPENING_LAYERS if name in mesh.attributes):
        mark ^= compute_checksum(attributes.read(mesh, name))
    return mark


def _compute_joined_marks(joined: Object, tiles: Iterable[Tile]) -> dict[Tile, int]:
    numbers, sculpt = read_sculpting(joined)
    return {tile: _compute_mark(tile.mesh, sculpt[numbers[tile.key]]) for tile in tiles}


def _compute_marks(terrain: SceneTerrain, keys: Set[TileKey]) -> dict[Tile, int]:
    """Return the checksum of the ground as it shows, for each of these tiles that water follows."""
    marks = {tile: _compute_mark(tile.mesh) for tile in terrain.find_intact(keys).values()}
    for joined, tiles in find_writable_joined(terrain, keys).items():
        marks |= _compute_joined_marks(joined, tiles)
    return marks


def _store_marks(marks: Mapping[Tile, int]) -> None:
    for tile, mark in marks.items():
        if tile.mesh.get(WATERED) != mark:
            journal.set_property(tile.mesh, WATERED, mark)


def note_watered(objects: list[Object]) -> None:
    """Take the water of these tiles and joined objects as fitting their ground."""
    marks = {tile: _compute_mark(tile.mesh) for tile in filter(None, map(Tile.of, objects))}
    for joined in filter(can_split, filter(is_joined, objects)):
        marks |= _compute_joined_marks(joined, list_parked(joined))
    _store_marks(marks)


def find_unwatered(terrain: SceneTerrain, keys: Set[TileKey]) -> dict[TileKey, Tile]:
    """Return those of these tiles whose ground is another than their water was laid for."""
    marks = _compute_marks(terrain, keys).items()
    return {tile.key: tile for tile, mark in marks if tile.mesh.get(WATERED) != mark}


def note_flattened(terrain: SceneTerrain, keys: Iterable[TileKey]) -> bool:
    """Have the water follow on tiles whose last hand edit was moved back. Return whether any was.

    Such a tile no longer counts as edited, but still has the lake of its dam.
    """
    if not has_water(terrain.record.world, terrain.record.stage):
        return False
    tiles = find_unwatered(terrain, set(keys))
    for tile in tiles.values():
        journal.note_reshaped(tile.mesh)
    return bool(tiles)


def _write_relaid(terrain: SceneTerrain, relaid: Mapping[TileKey, Layers]) -> None:
    size = terrain.settings.tile_size
    for key, tile in terrain.find_intact(relaid).items():
        # Heights are along the mesh's Z, which an applied rotation or scale has changed.
        edits = None if terrain.get_move(tile) is None else terrain.read_edits(key)
        terrain.put_back(tile)
        write_tiles({tile: Stack(edits=edits, relaid=relaid[key])}, size, None)
    for joined, tiles in find_writable_joined(terrain, relaid.keys()).items():
        write_joined_water(joined, {tile.key: relaid[tile.key] for tile in tiles}, size)
    renew_normals(terrain, relaid.keys(), terrain.find_locked(around(around(relaid))))


def settle_tiles(terrain: SceneTerrain, keys: Set[TileKey]) -> Steps[set[TileKey]]:
    """Lay the water again if these tiles have changed. Return those, and all that it changes."""
    world, tiles = terrain.record.world, find_unwatered(terrain, keys)
    changed = {key for key, tile in tiles.items() if tile.mesh not in journal.get_watered()}
    settled = set(tiles)

    @cache
    def find_fixed_joined() -> set[TileKey]:
        writable = find_writable_joined(terrain, terrain.parked.keys()).values()
        return terrain.parked.keys() - {tile.key for tile in chain(*writable)}

    def find_locked(keys: set[TileKey]) -> set[TileKey]:
        return terrain.find_locked(keys) | (keys & find_fixed_joined())

    if has_water(world, terrain.record.stage):
        find_layers = TerrainReader(terrain).find_layers
        if relaid := (yield from settle_water(world, find_layers, find_locked, changed)):
            _write_relaid(terrain, relaid)
            settled |= relaid.keys()
        for obj in terrain.find_remodelled(around(settled)):  # in case it becomes a grid again
            note_unwatered(obj.data)
    _store_marks(_compute_marks(terrain, settled))
    return settled
