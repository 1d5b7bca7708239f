"""Making the water on tiles follow their ground, when an action has changed that.

A mesh keeps a checksum of the ground that its water was laid for. So a sculpt by a script is found,
and ground that has not changed never gets other water.
"""

from collections.abc import Iterable, Set

from bpy.types import Mesh

from ...numerics.arrays import TileKey, around
from ...steps import Steps
from ...stored.finished import has_water
from ...stored.water import settle_water
from ..data import attributes, journal
from ..data.layers import compute_checksum
from ..data.tile import Tile
from .reader import TerrainReader
from .terrain import SceneTerrain
from .tile_writer import Stack, renew_normals, write_tiles

_WATERED = "tilegen_watered"


def _compute_mark(mesh: Mesh) -> int:
    return compute_checksum(attributes.read(mesh, "position"))


def note_watered(meshes: Iterable[Mesh]) -> None:
    for mesh in meshes:
        if mesh.get(_WATERED) != (mark := _compute_mark(mesh)):
            journal.set_property(mesh, _WATERED, mark)


def note_unwatered(mesh: Mesh) -> None:
    """Have a tile's water checked even if its vertices stay, since its carved water is new."""
    journal.set_property(mesh, _WATERED, None)


def find_unwatered(terrain: SceneTerrain, keys: Iterable[TileKey]) -> dict[TileKey, Tile]:
    """Return those of these tiles whose ground is another than their water was laid for."""
    tiles = terrain.find_intact(keys).items()
    return {key: t for key, t in tiles if t.mesh.get(_WATERED) != _compute_mark(t.mesh)}


def settle_tiles(terrain: SceneTerrain, keys: Set[TileKey]) -> Steps[set[TileKey]]:
    """Lay the water again if these tiles have changed. Return those, and all that it changes."""
    world, tiles = terrain.record.world, find_unwatered(terrain, keys)
    if not has_water(world, terrain.record.stage):
        note_watered(tile.mesh for tile in tiles.values())
        return set(tiles)
    changed = {key for key, tile in tiles.items() if tile.mesh not in journal.get_watered()}

    def find_locked(keys: set[TileKey]) -> set[TileKey]:
        return terrain.find_locked(keys) | (keys & terrain.parked.keys())

    relaid = yield from settle_water(
        world, TerrainReader(terrain).find_layers, find_locked, changed
    )
    for key, layers in relaid.items():
        tile = tiles[key] = terrain.placed[key]
        # Heights are along the mesh's Z, which an applied rotation or scale has changed.
        edits = None if terrain.get_move(tile) is None else terrain.read_edits(key)
        terrain.put_back(tile)
        write_tiles({tile: Stack(edits=edits, relaid=layers)}, world.settings.tile_size, None)
    if relaid:
        renew_normals(terrain, relaid.keys(), terrain.find_locked(around(around(relaid))))
    note_watered(tile.mesh for tile in tiles.values())
    return set(tiles)
