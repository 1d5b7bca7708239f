"""Lines through points that are complex numbers, and the places that lie beside them."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, Window

_FEWEST_SEGMENTS, _MOST_SEGMENTS, _LONGEST_REACHES = 6, 24, 40
"""Of a run that is measured at once. Fewer cost more in calls than they save, unless very long."""


def distances(line: Array) -> Array:
    """Return the length of the line up to each point."""
    return np.concatenate([[0], np.cumsum(np.abs(np.diff(line)))])


def along(values: Array, index: Array) -> Array:
    """Interpolate one value for each point at fractional indices."""
    return np.interp(index, np.arange(len(values)), values)


def divisions(line: Array, step: float) -> Array:
    """Return fractional indices about `step` apart. Each segment is divided by itself."""
    ends = np.concatenate([[0], np.cumsum(np.ceil(np.abs(np.diff(line)) / step + 1e-9))])
    return np.interp(np.arange(ends[-1] + 1), ends, np.arange(len(line)))


def spaced(line: Array, step: float) -> Array:
    """Return fractional indices that divide the whole line evenly, at most `step` apart."""
    far = distances(line)
    even = np.linspace(0, far[-1], max(math.ceil(far[-1] / step), 1) + 1)
    return np.interp(even, far, np.arange(len(line)))


def smoothed(values: Array, deviation: float, keep_ends: bool = True) -> Array:
    """Return a Gaussian blur along a line. The deviation is in points."""
    reach = math.ceil(3 * deviation)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / max(deviation, 1e-6)) ** 2)
    padded = np.pad(values, reach, "reflect", reflect_type="odd" if keep_ends else "even")
    return np.convolve(padded, kernel / kernel.sum(), "valid")


def smoothed_round(values: Array, deviation: float) -> Array:
    """Return a Gaussian blur round a loop, whose last value repeats its first."""
    reach = math.ceil(3 * deviation)
    wide = smoothed(np.pad(values[:-1], reach, "wrap"), deviation)
    return closed(wide[reach : reach + len(values) - 1])


def simplified(line: Array, tolerance: float) -> Array:
    """Return few of the points, within `tolerance` of them all (Douglas and Peucker 1973)."""
    chord, steps = line[-1] - line[0], line - line[0]
    aside = np.abs((steps * abs(chord) / chord).imag if chord else steps)
    if aside[worst := int(aside.argmax())] <= tolerance:
        return line[[0, -1]]
    before, after = simplified(line[: worst + 1], tolerance), simplified(line[worst:], tolerance)
    return np.append(before[:-1], after)


def greatest_near(values: Array, reach: int) -> Array:
    """Return the greatest value within `reach` points."""
    wide = np.pad(values, reach, "edge")
    return np.lib.stride_tricks.sliding_window_view(wide, 2 * reach + 1).max(axis=1)


def lefts(line: Array) -> Array:
    """Return the unit normal on the left of each point."""
    way = np.gradient(line)
    return 1j * way / (np.abs(way) + 1e-12)


def mitres(line: Array) -> Array:
    """Return the step to the left from each point that keeps one metre from both of its segments.

    At a sharp corner it is shorter, or it would be a long spike.
    """
    ways = np.diff(line)
    ways /= np.abs(ways) + 1e-12
    ways = np.pad(ways, 1, "wrap" if line[0] == line[-1] else "edge")
    middle = (ways[1:] + ways[:-1]) / 2
    return 1j * middle / np.maximum(np.abs(middle) ** 2, 0.25)


def above_cones(values: Array, climb: Array) -> Array:
    """Return the lowest values, no lower than these, that differ by no more than `climb` does."""
    onward = np.maximum.accumulate(values + climb) - climb
    return np.maximum(onward, np.maximum.accumulate((values - climb)[::-1])[::-1] + climb)


def runs(marked: Array) -> list[slice]:
    """Return each unbroken run of marked points."""
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).tolist()
    return [slice(*pair) for pair in zip(edges[::2], edges[1::2], strict=True)]


def closed(outline: Array) -> Array:
    return np.append(outline, outline[0])


def measure_area(ring: Array) -> float:
    """Return the area within a ring, which need not be closed. It is negative if clockwise."""
    own = ring - ring[0]
    return float((np.conj(own[:-1]) * own[1:]).imag.sum() / 2)


def split_rings(outline: Array) -> list[Array]:
    """Return an outline's closed rings. One ends where it comes back to its first corner."""
    rings = []
    while len(outline) > 2:
        end = 1 + int(np.append(outline[1:] == outline[0], True).argmax())
        rings.append(closed(outline[:end]))
        outline = outline[end + 1 :]
    return rings


def _list_sides(outline: Array) -> tuple[Array, Array]:
    """Return the start and the end of each side of the outline's rings that is not level."""
    rings = [np.column_stack([ring[:-1], ring[1:]]) for ring in split_rings(outline)]
    start, end = np.concatenate([np.empty((0, 2), complex), *rings]).T
    return start[start.imag != end.imag], end[start.imag != end.imag]


def encloses(outline: Array, places: Array) -> Array:
    """Return whether each place lies within the outline's rings, by the even-odd rule."""
    inside, x, y = np.zeros(places.shape, bool), places.real, places.imag
    for start, end in zip(*(each.tolist() for each in _list_sides(outline)), strict=True):
        crossing = start.real + (y - start.imag) * ((end - start).real / (end - start).imag)
        inside ^= ((start.imag > y) != (end.imag > y)) & (x < crossing)
    return inside


def encloses_grid(outline: Array, x: Array, y: Array) -> Array:
    """Return the same for a grid, from where each side crosses each row. x rises."""
    start, end = _list_sides(outline)
    side, row = np.nonzero((start.imag[:, None] > y) != (end.imag[:, None] > y))
    start, way = start[side], (end - start)[side]
    crossing = start.real + (y[row] - start.imag) * (way.real / way.imag)
    cells = row * (len(x) + 1) + x.searchsorted(crossing)
    crossed = np.bincount(cells, minlength=len(y) * (len(x) + 1)).reshape(len(y), len(x) + 1)
    return np.logical_xor.accumulate(crossed[:, :-1] & 1 > 0, axis=1)


class Beside(NamedTuple):
    """Where some places lie relative to a line, or to each of a few of its segments."""

    distance: Array
    """Infinite beyond the reach."""
    position: Array
    """The fractional index of the nearest point."""
    offset: Array
    """How far to the left of the segment's own endless line."""


def _measured(places: Array, line: Array, reach: Array, first: int) -> Beside:
    """Measure the places against each segment, along a new first axis."""
    shape = (-1,) + (1,) * places.ndim
    start, way = line[:-1].reshape(shape), np.diff(line).reshape(shape)
    length = np.abs(way).astype(np.float32) + np.float32(1e-9)
    own = (places - line[0]).astype(np.complex64) - (start - line[0]).astype(np.complex64)
    own *= np.where(way == 0, 1, np.conj(way) / length).astype(np.complex64)
    onward, offset = own.real.copy(), own.imag.copy()
    share = (onward / length).clip(0, 1)
    distance = np.sqrt((onward - share * length) ** 2 + offset**2)
    distance[distance > np.maximum(reach[:-1], reach[1:]).reshape(shape)] = np.inf
    return Beside(distance, share + np.arange(first, first + len(way)).reshape(shape), offset)


def _pieces(line: Array, reach: Any, box: Array) -> Iterator[tuple[slice, Array, Array]]:
    """Yield short runs of points that come near a box, with their reach and their own box.

    A box is (west, east, south, north).
    """
    reach, step = np.broadcast_to(reach, line.shape), np.abs(np.diff(line)).mean() + 1e-9
    in_reach = reach.mean() / step
    count = int(
        np.clip(in_reach, min(_FEWEST_SEGMENTS, _LONGEST_REACHES * in_reach), _MOST_SEGMENTS)
    )
    count = max(count, 1)
    starts = np.arange(0, len(line) - 1, count)
    sides = np.array([-line.real, line.real, -line.imag, line.imag]) + reach
    sides = np.maximum.reduceat(np.maximum(sides[:, 1:], sides[:, :-1]), starts, axis=1).T
    boxes = sides * (-1, 1, -1, 1)
    near = (boxes[:, ::2] <= box[1::2]).all(axis=1) & (boxes[:, 1::2] >= box[::2]).all(axis=1)
    for start, own in zip(starts[near].tolist(), boxes[near], strict=True):
        yield (run := slice(start, start + count + 1)), reach[run], own


def find_window(x: Array, y: Array, box: Array) -> Window:
    """Return a grid's part in a box of west, east, south and north. x rises and y falls."""
    return slice(*(-y).searchsorted(-box[:1:-1]).tolist()), slice(*x.searchsorted(box[:2]).tolist())


def sweep(x: Array, y: Array, line: Array, reach: Any) -> Iterator[tuple[Window, Beside, slice]]:
    """Yield windows of a grid, each measured against a short run of points. x rises and y falls."""
    for run, own, box in _pieces(line, reach, np.array([x[0], x[-1], y[-1], y[0]])):
        rows, columns = find_window(x, y, box)
        if (places := x[columns] + 1j * y[rows, None]).size:
            yield (rows, columns), _measured(places, line[run], own, run.start), run


def nowhere(shape: tuple[int, ...]) -> Beside:
    return Beside(np.full(shape, np.inf, np.float32), np.zeros(shape), np.zeros(shape, np.float32))


def keep_nearest(best: Beside, at: Any, found: Beside) -> None:
    """Put the nearest of the segments into `best[at]`, wherever it is nearer."""
    which = found.distance.argmin(axis=0)
    which = which * which.size + np.arange(which.size).reshape(which.shape)
    own = [each.ravel().take(which) for each in found]
    nearer = own[0] < best.distance[at]
    for whole, part in zip(best, own, strict=True):
        whole[at] = np.where(nearer, part, whole[at])


def beside_grid(x: Array, y: Array, line: Array, reach: Any) -> Beside:
    """Return where each point of a grid lies relative to the nearest part of the line."""
    best = nowhere((len(y), len(x)))
    for at, found, _ in sweep(x, y, line, reach):
        keep_nearest(best, at, found)
    return best


def beside(places: Array, line: Array, reach: Any) -> Beside:
    """Return where each of a flat list of places lies relative to the nearest part of the line."""
    best, x, y = nowhere(places.shape), places.real, places.imag
    for run, own, box in _pieces(line, reach, np.array([x.min(), x.max(), y.min(), y.max()])):
        at = np.flatnonzero((x >= box[0]) & (x <= box[1]) & (y >= box[2]) & (y <= box[3]))
        keep_nearest(best, at, _measured(places[at], line[run], own, run.start))
    return best


def outside_by(x: Array, y: Array, outline: Array, reach: float) -> Array:
    """Return each grid point's distance outside an outline, from -reach to reach."""
    distance = np.full((len(y), len(x)), reach, np.float32)
    for ring in split_rings(outline):
        for at, found, _ in sweep(x, y, ring, reach):
            nearest = found.distance.min(axis=0)
            np.minimum(distance[at], nearest, out=distance[at])
    east, north = outline.real, outline.imag
    at = find_window(x, y, np.array([east.min(), east.max(), north.min(), north.max()]))
    distance[at][encloses_grid(outline, x[at[1]], y[at[0]])] *= -1
    return distance
