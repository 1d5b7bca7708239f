"""Writing new water and beds to joined tiles.

The parked tile is written like any other. The joined object then gets the same change, in its
vertices and in their first positions, so that Split does not take that for sculpting or painting.
"""

from collections.abc import Mapping, Set

import numpy as np
from bpy.types import Object

from ...geometry.tile_rect import tile_centre
from ...look.channels import WATER
from ...numerics.arrays import TileKey, translation
from ...stored.land import Layers
from ..data import attributes, journal
from ..data.mesh import write_points
from ..data.tile import Tile, list_parked, unshare
from ..data.transfer import carry_changes
from ..data.transforms import get_matrix, is_same_place
from .join import OLD_NORMALS, unshare_parked
from .joined import REST, can_split, read_part_matrices, read_sculpting
from .terrain import SceneTerrain
from .tile_writer import Stack, write_tiles


def find_writable_joined(terrain: SceneTerrain, keys: Set[TileKey]) -> dict[Object, list[Tile]]:
    """Return those of these tiles that are joined, in their places and grids, by their object."""
    size, found = terrain.settings.tile_size, dict[Object, list[Tile]]()
    for obj in terrain.find_joined(keys):
        if is_same_place(get_matrix(obj), terrain.frame) and can_split(obj):
            for part, matrix in read_part_matrices(obj, get_matrix(obj)):
                if (tile := Tile.of(part["object"])) and tile.key in keys:
                    home = terrain.frame @ translation(tile_centre(tile.key, size))
                    found.setdefault(obj, []).extend([tile] if is_same_place(matrix, home) else [])
    return found


def write_joined_water(joined: Object, relaid: Mapping[TileKey, Layers], tile_size: float) -> None:
    """Write the `RELAID` layers of some of an object's tiles. The caller renews its normals."""
    unshare(joined)
    unshare_parked(joined)
    tiles = [tile for tile in list_parked(joined) if tile.key in relaid]
    for tile in tiles:
        tile.unshare()
    numbers, sculpt = read_sculpting(joined)
    points, rest = (attributes.read(joined.data, name) for name in ("position", REST))
    with carry_changes([tile.mesh for tile in list_parked(joined)], joined.data, WATER):
        for tile in tiles:
            before = attributes.read(tile.mesh, "position")[:, 2]
            write_tiles({tile: Stack(relaid=relaid[tile.key])}, tile_size, None)
            journal.set_property(tile.mesh, OLD_NORMALS, True)
            after = attributes.read(tile.mesh, "position")[:, 2]
            moved = np.flatnonzero(after != before)
            own = numbers[tile.key][moved]
            rest[own, 2], points[own, 2] = after[moved], after[moved] + sculpt[own, 2]
    attributes.write(joined.data, REST, rest, "FLOAT_VECTOR")
    write_points(joined.data, points)
