"""Giving land back the detail that a lower resolution took from it.

The finer land is kept, with checksums of what became of it. Each tile whose ground or erosion is
still the same gets the finer one back exactly. The others get new detail, and are fitted to those.
"""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..geometry.tile_rect import tile_name
from ..look.channels import ERODED, GENERATED
from ..numerics.arrays import TileKey
from ..steps import Steps
from .grading import lay_features
from .land import StoredLand, StoredTile, is_carved
from .resolution import change_resolution
from .seams import mend_seams

Checksums = Mapping[str, Sequence[int]]
"""By each tile's name: that of its ground, and that of its erosion or 0."""


def compute_checksums(land: StoredLand) -> dict[str, list[int]]:
    def compute(tile: StoredTile, name: str) -> int:
        grid = np.ascontiguousarray(tile.layers.get(name, 0), np.float32) + np.float32(0)
        return zlib.crc32(grid.data) if grid.any() else 0

    tiles = land.tiles.items()
    return {tile_name(key): [compute(t, GENERATED), compute(t, ERODED)] for key, t in tiles}


def find_unchanged(land: StoredLand, checksums: Checksums) -> tuple[set[TileKey], set[TileKey]]:
    """Return the tiles whose ground still has these checksums, and those whose erosion has."""
    now = compute_checksums(land)
    pairs = [
        (k, now[name], checksums[name]) for k in land.tiles if (name := tile_name(k)) in checksums
    ]
    ground, erosion = ({key for key, own, then in pairs if own[n] == then[n]} for n in (0, 1))
    return ground, erosion


def restore_detail(land: StoredLand, finer: StoredLand, checksums: Checksums) -> Steps[StoredLand]:
    """Return the land at the resolution of the `finer` one that it came from."""
    same_ground, same_erosion = find_unchanged(land, checksums)
    is_all = same_ground == same_erosion == land.tiles.keys() == finer.tiles.keys()
    if is_all and land.world.features == finer.world.features:
        settings = replace(land.settings, resolution=finer.settings.resolution)
        tiles = {k: replace(t, history=land.tiles[k].history) for k, t in finer.tiles.items()}
        return replace(land, settings=settings, tiles=tiles, courses=finer.courses)
    new = yield from change_resolution(land, finer.settings.resolution)
    tiles = dict(new.tiles)
    for key in same_ground:
        layers = {name: grid for name, grid in finer.tiles[key].layers.items() if is_carved(name)}
        tiles[key] = tiles[key].swap_layers(is_carved, layers)
    for key in same_erosion:
        tiles[key] = tiles[key].swap_sediment(finer.tiles[key].sediment)
    new = yield from mend_seams(new.swap_tiles(tiles), same_ground & same_erosion)
    return (yield from lay_features(new, tiles.keys(), set()))
