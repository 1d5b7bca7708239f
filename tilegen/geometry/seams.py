"""Stitching tiles. Each tile holds its own copy of a border vertex, and the copies must agree."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..numerics.arrays import Array, TileKey, smoothstep
from ..numerics.filters import edge_mask

Tiles = dict[TileKey, Array]
"""An (n, n) or (n, n, components) array for each tile, north row first."""

MEETING_DISTANCE = 1e-3
"""Metres within which two copies of a vertex count as being in one place."""
HELD = np.inf
"""The influence of a tile that must not move."""


class Seams:
    """Which border vertices of a set of tiles are copies of one vertex of the world."""

    def __init__(self, keys: Sequence[TileKey], resolution: int) -> None:
        self.keys = keys
        self.rim = np.nonzero(edge_mask((resolution + 1, resolution + 1)))
        corners = np.array(keys, np.int64) * resolution
        places = ((corners[:, 1:] + self.rim[0]) << 32) + corners[:, :1] + self.rim[1]
        self.vertex = np.unique(places.ravel(), return_inverse=True)[1]
        """The number of the world vertex that each copy stands for, tile after tile."""

    def copies(self, tiles: Mapping[TileKey, Array]) -> Array:
        """Return the values on the tiles' borders, as one (copies, components) array."""
        values = np.array([tiles[key][self.rim] for key in self.keys], float)
        return values.reshape(len(self.vertex), -1)

    def mean(self, copies: Array, weights: Array | None = None) -> Array:
        """Return for each copy the weighted mean of all copies of its vertex."""
        weights = np.ones(len(copies)) if weights is None else weights
        sums = np.stack([np.bincount(self.vertex, weights * part) for part in copies.T], axis=1)
        return (sums / np.bincount(self.vertex, weights)[:, None])[self.vertex]

    def meeting(self, points: Mapping[TileKey, Array]) -> Array:
        """Return for each copy whether all copies of its vertex are in one place."""
        copies = self.copies(points)
        apart = np.abs(copies - self.mean(copies)).max(axis=1) > MEETING_DISTANCE / 2
        return (np.bincount(self.vertex, apart) == 0)[self.vertex]

    def with_rims(self, tiles: Mapping[TileKey, Array], copies: Array) -> Tiles:
        """Return new tiles whose border values are replaced by `copies`."""
        result = {}
        for key, rim in zip(self.keys, np.split(copies, len(self.keys)), strict=True):
            result[key] = tiles[key].copy()
            result[key][self.rim] = rim.reshape(len(rim), *tiles[key].shape[2:])
        return result


def stitch(tiles: Tiles, influence: Mapping[TileKey, float | Array]) -> Tiles:
    """Move the copies of each border vertex to their mean, weighted by influence.

    A corner takes all of its tiles at once, so order never matters. HELD tiles stay as they are,
    and the others come to them.
    """
    seams = Seams(list(tiles), len(next(iter(tiles.values()))) - 1)
    shape = next(iter(tiles.values())).shape[:2]
    weights = seams.copies({key: np.broadcast_to(influence[key], shape) for key in tiles})[:, 0]
    held = weights == HELD
    touches_held = (np.bincount(seams.vertex, held) > 0)[seams.vertex]
    copies = seams.copies(tiles)
    mean = seams.mean(copies, np.where(touches_held, held, weights))
    return seams.with_rims(tiles, np.where(held[:, None], copies, mean))


def pull_to_borders(tile: Array, key: TileKey, present: set[TileKey], blur: float) -> Array:
    """Apply the `classic` blur: pull a band of the tile towards each shared border's values.

    The pull fades by smoothstep from 1 on the border to 0 at `blur` percent of half a tile.
    """
    if blur == 0:
        return tile
    side = len(tile)
    depth = np.arange(side) / ((side - 1) / 2 * blur / 100)
    pull = (1 - smoothstep(0, 1, depth)).reshape(-1, *[1] * (tile.ndim - 1))
    x, y = key
    result = tile.astype(float)
    for view, neighbour in (
        (result, (x, y - 1)),
        (result[::-1], (x, y + 1)),
        (result.swapaxes(0, 1), (x - 1, y)),
        (result.swapaxes(0, 1)[::-1], (x + 1, y)),
    ):
        if neighbour in present:
            view += pull * (view[0] - view)
    return result.astype(tile.dtype)


def open_borders(points: Mapping[TileKey, Array]) -> set[TileKey]:
    """Return the tiles whose (rows, columns, 3) points do not meet a neighbour's along a side."""
    found: set[TileKey] = set()
    for (x, y), own in points.items():
        for key, mine, theirs in (((x + 1, y), np.s_[:, -1], np.s_[:, 0]), ((x, y + 1), -1, 0)):
            if key in points and np.abs(own[mine] - points[key][theirs]).max() > MEETING_DISTANCE:
                found |= {(x, y), key}
    return found
