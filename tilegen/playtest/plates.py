"""Floors merged into plates: rectangles of cells that are nearly plane, and the links between them.

They are the nodes over which ways are found, and the polygons of an exported navigation mesh.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..numerics.arrays import Array, TileKey
from ..numerics.graphs import label_components

_LARGEST_CELLS = 32
RIMS = np.s_[..., 0], np.s_[:, 0], np.s_[..., -1], np.s_[:, -1]
"""The west, north, east and south side of a tile's floors."""


def _mark_plane(z: Array, side: int, tolerance: float) -> Array:
    """Return which blocks of so many cells are plane, by their corners, sides and middle."""
    offsets = 0, side // 2, side - 1
    probes = np.array([[z[row::side, column::side] for column in offsets] for row in offsets])
    share = offsets[1] / offsets[2]
    across = probes[:, 0] + share * (probes[:, 2] - probes[:, 0]) - probes[:, 1]
    down = probes[0] + share * (probes[2] - probes[0]) - probes[1]
    twist = (probes[0, 0] + probes[2, 2] - probes[0, 2] - probes[2, 0]) / 4
    return np.abs([*across, *down, twist]).max(axis=0) <= tolerance


def _are_all(marked: Array) -> Array:
    return marked[::2, ::2] & marked[1::2, ::2] & marked[::2, 1::2] & marked[1::2, 1::2]


def _list_squares(z: Array, tolerance: float, step: float) -> Iterator[Array]:
    """Yield the west, north, east and south of a quadtree's leaves, one size at a time."""
    whole, side = np.isfinite(z), 1
    while whole.any():
        larger = np.zeros((0, 0), bool)
        if side < _LARGEST_CELLS and len(whole) % 2 == 0:
            if side == 1:
                four = np.array([z[::2, ::2], z[1::2, ::2], z[::2, 1::2], z[1::2, 1::2]])
                larger = np.abs(four[[0, 0, 3, 3]] - four[[1, 2, 1, 2]]).max(axis=0) <= step
            else:
                larger = _are_all(whole) & _mark_plane(z, 2 * side, tolerance)
            whole = whole & ~larger.repeat(2, 0).repeat(2, 1)
        north, west = np.nonzero(whole)
        yield side * np.column_stack([west, north, west + 1, north + 1])
        whole, side = larger, 2 * side


def _join_in_rows(rects: Array, z: Array, tolerance: float, step: float) -> Array:
    """Return rectangles with pairs from west to east made one, where that is as plane."""
    rects = rects[np.lexsort((rects[:, 0], rects[:, 3], rects[:, 1]))]
    (west, north, east, south), (start, top, end, bottom) = rects[:-1].T, rects[1:].T
    fits = (east == start) & (north == top) & (south == bottom) & (end - west <= _LARGEST_CELLS)
    for row in (north, south - 1):
        fits &= np.abs(z[row, east - 1] - z[row, start]) <= step
        ends = z[row, west], z[row, end - 1]
        for column in (east - 1, start):
            share = (column - west) / np.maximum(end - 1 - west, 1)
            fits &= np.abs(ends[0] + share * (ends[1] - ends[0]) - z[row, column]) <= tolerance / 2
    numbers = np.arange(len(fits))
    fits &= (numbers - np.maximum.accumulate(np.where(fits, -1, numbers))) % 2 == 1
    pairs = np.flatnonzero(fits)
    rects[pairs, 2] = rects[pairs + 1, 2]
    return np.delete(rects, pairs + 1, axis=0)


def merge_cells(z: Array, tolerance: float, step: float) -> Array:
    """Return (n, 4) rectangles that cover the cells which have a height."""
    rects = np.concatenate([np.empty((0, 4), int), *_list_squares(z, tolerance, step)])
    for _ in range(3):
        for grid in (z, z.T):
            rects = _join_in_rows(rects, grid, tolerance, step)[:, (1, 0, 3, 2)]
    return rects


def paint_rects(rects: Array, values: Array, count: int) -> Array:
    """Return a square grid with each rectangle's value in it, and 0 elsewhere."""
    (west, north, east, south), grid = rects.T, np.zeros((count + 1, count + 1), np.int32)
    for rows, columns, sign in (
        (north, west, 1),
        (north, east, -1),
        (south, west, -1),
        (south, east, 1),
    ):
        grid[rows, columns] += sign * values
    return grid.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)[:-1, :-1]


def _link(ids: Array, z: Array, other_ids: Array, other_z: Array, step: float) -> Array:
    """Return the (2, n) plates that meet where two layered grids of cells lie side by side."""
    pairs = [np.empty((2, 0), np.int64)]
    for own, heights in zip(ids, z, strict=True):
        for theirs, their_heights in zip(other_ids, other_z, strict=True):
            is_linked = (own != theirs) & (np.abs(heights - their_heights) <= step)
            pairs.append(np.array([own[is_linked], theirs[is_linked]], np.int64))
    first, second = np.hstack(pairs)
    return np.array(np.divmod(np.unique(first << 32 | second), 1 << 32))


@dataclass(frozen=True, eq=False)
class TilePlates:
    rects: Array
    """West, north, east and south, in the tile's cells."""
    layer: Array
    corners: Array
    """The (n, 2, 2) heights of the cells in their corners, north row first."""
    links: Array
    rims: tuple[tuple[Array, Array], ...]
    """The plates and the heights of the cells along the west, north, east and south side."""

    @classmethod
    def of(cls, floors: Array, tolerance: float, step: float) -> "TilePlates":
        parts = [merge_cells(each, tolerance, step) for each in floors]
        rects, layer = np.concatenate(parts), np.arange(len(parts)).repeat([*map(len, parts)])
        numbers, count = np.arange(1, len(rects) + 1), floors.shape[1]
        ids = np.array(
            [paint_rects(e, numbers[layer == n], count) - 1 for n, e in enumerate(parts)]
        )
        rows, columns = (rects[:, 1::2] - (0, 1))[:, :, None], (rects[:, ::2] - (0, 1))[:, None]
        pairs = (np.s_[..., :-1], np.s_[..., 1:]), (np.s_[:, :-1], np.s_[:, 1:])
        links = np.hstack([_link(ids[a], floors[a], ids[b], floors[b], step) for a, b in pairs])
        rims = tuple((ids[side].copy(), floors[side].copy()) for side in RIMS)
        return cls(rects, layer, floors[layer[:, None, None], rows, columns], links, rims)


class Plates:
    """The plates of some tiles as one graph. Rectangles are in cells from the map's north-west."""

    def __init__(
        self, tiles: Mapping[TileKey, TilePlates], count: int, side: float, step: float
    ) -> None:
        self.tiles, self.count, self.side = tiles, count, side
        starts = np.cumsum([0, *(len(each.rects) for each in tiles.values())])
        self.spans = {key: slice(*starts[n : n + 2]) for n, key in enumerate(tiles)}
        moved = (each.rects + count * np.tile(key, 2) for key, each in tiles.items())
        self.rects = np.concatenate([np.empty((0, 4), int), *moved])
        self.corners = np.concatenate([np.empty((0, 2, 2)), *(e.corners for e in tiles.values())])
        links = [np.empty((2, 0), np.int64)]
        for (x, y), own in tiles.items():
            links.append(own.links + (first := self.spans[x, y].start))
            for rim, other in ((2, (x + 1, y)), (3, (x, y + 1))):
                if other in tiles:
                    (ids, z), (theirs, their_z) = own.rims[rim], tiles[other].rims[rim - 2]
                    links.append(
                        _link(ids + first, z, theirs + self.spans[other].start, their_z, step)
                    )
        self.links = np.hstack(links)
        self._topmost: dict[TileKey, Array] = {}

    @cached_property
    def components(self) -> Array:
        return label_components(len(self.rects), self.links)

    @cached_property
    def boxes(self) -> tuple[Array, Array]:
        """Their north-west and their south-east corners, as x + iy in metres."""
        west, north, east, south = self.rects.T * self.side
        return west - 1j * north, east - 1j * south

    @cached_property
    def areas(self) -> Array:
        return (self.rects[:, 2:] - self.rects[:, :2]).prod(axis=1) * self.side**2

    def clamp(self, plates: Array | slice, places: Array | complex, inset: float = 0) -> Array:
        """Return the nearest place on each of these plates, so many cells from its sides."""
        margin = inset * self.side * (1 - 1j)
        first, last = self.boxes[0][plates] + margin, self.boxes[1][plates] - margin
        x, y = np.asarray(places).real, np.asarray(places).imag
        return np.clip(x, first.real, last.real) + 1j * np.clip(y, last.imag, first.imag)

    def measure(self, plates: Array, places: Array) -> Array:
        """Return each of these plates' height at a place on it."""
        (first, last), inset = (each[plates] for each in self.boxes), self.side * (1 - 1j)
        offset, size = places - first - inset / 2, last - first - inset
        x = (offset.real / np.maximum(size.real, 1e-6)).clip(0, 1)
        y = (offset.imag / np.minimum(size.imag, -1e-6)).clip(0, 1)
        rows = self.corners[plates] @ np.column_stack([1 - x, x])[..., None]
        return rows[:, 0, 0] * (1 - y) + rows[:, 1, 0] * y

    def find(self, place: complex, z: float, reach: float) -> tuple[int, Array] | None:
        """Return the nearest plate within reach of a point, and its own point there."""
        near = self.clamp(np.s_[:], place)
        own = np.flatnonzero(np.abs(near - place) <= reach)
        rise = (heights := self.measure(own, near[own])) - z
        apart = np.abs(near[own] - place)
        apart = np.where(np.abs(rise) < 2.5 + apart, apart + 0.1 * np.abs(rise), np.inf)
        if not np.isfinite(apart).any():
            return None
        best = apart.argmin()
        return int(own[best]), np.array([near[own[best]].real, near[own[best]].imag, heights[best]])

    def _find_topmost(self, places: Array) -> Array:
        """Return the topmost plate at each place, or -1."""
        cells = (np.column_stack([places.real, -places.imag]) // self.side).astype(int)
        (keys, within), found = np.divmod(cells, self.count), np.full(len(cells), -1)
        for key in {
            *map(tuple, keys[np.diff(keys, axis=0, prepend=-9).any(axis=1)].tolist())
        } & self.tiles.keys():
            if key not in self._topmost:
                tile = self.tiles[key]
                top = np.flatnonzero(tile.layer == 0)
                self._topmost[key] = (
                    paint_rects(tile.rects[top], top + self.spans[key].start + 1, self.count) - 1
                )
            own = (keys == key).all(axis=1)
            found[own] = self._topmost[key][within[own, 1], within[own, 0]]
        return found

    @cached_property
    def _link_codes(self) -> Array:
        return np.sort(np.append(self.links.min(axis=0) << 32 | self.links.max(axis=0), 1 << 62))

    def cross(self, start: complex, end: complex) -> Array | None:
        """Return the topmost plates along a straight line, or None if it cannot be walked."""
        line = np.linspace(start, end, int(abs(end - start) / self.side * 1.1) + 2).repeat(2)
        found = self._find_topmost(line.real[1:] + 1j * line.imag[:-1])  # one axis at a time
        if found.min() < 0:
            return None
        chain = found[np.diff(found, prepend=-1) != 0]
        codes = np.minimum(chain[1:], chain[:-1]) << 32 | np.maximum(chain[1:], chain[:-1])
        return (
            chain
            if (self._link_codes[self._link_codes.searchsorted(codes)] == codes).all()
            else None
        )

    def find_doors(self, one: Array, other: Array) -> tuple[Array, Array]:
        """Return the ends of the sides that pairs of plates share, as (n, 2) cells each."""
        first, second = self.rects[one], self.rects[other]
        return np.maximum(first[:, :2], second[:, :2]), np.minimum(first[:, 2:], second[:, 2:])
