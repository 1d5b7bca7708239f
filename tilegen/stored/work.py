"""Telling a tile that someone worked on from one that was only rebuilt to follow its maps.

Both have other files than before. But a rebuild can be repeated from the maps, and work cannot.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from ..look.channels import ERODED
from ..numerics.arrays import Array
from .encoding import name_tile_file
from .land import HAND_WORK, StoredLand, StoredTile

Work = dict[str, list[float]]
"""By the names of the tiles' files. A tile without any is missing."""
_SLACK = 0.01
"""A rebuild rounds hand edits anew, so they have no checksum. This is far more than that adds."""


def _weigh(grid: Array) -> float:
    """Return a sum that changes if any value does, or moves to another vertex."""
    return round(float(grid.ravel() @ (1.5 + np.sin(np.arange(grid.size)))), 4)


def _measure_tile(tile: StoredTile) -> list[float]:
    sums = [_weigh(tile.layers[n]) if n in tile.layers else 0 for n in (ERODED, *HAND_WORK)]
    sums += [zlib.crc32(repr(tile.item_edits).encode())] * any(tile.item_edits)
    return [tile.locked, *sums, *(n for each in tile.history for n in (each.number, each.strength))]


def measure_work(land: StoredLand) -> Work:
    """Return a few numbers for each tile's lock, erosion, hand edits, paint, items and variants."""
    measures = {name_tile_file(key): _measure_tile(tile) for key, tile in land.tiles.items()}
    return {name: numbers for name, numbers in measures.items() if any(numbers)}


def is_same_work(one: Sequence[float], other: Sequence[float]) -> bool:
    return len(one) == len(other) and np.allclose(one, other, rtol=0, atol=_SLACK)
