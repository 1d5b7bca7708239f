"""Samples of the hollows' shapes, in a band round each. All values are clipped to that band."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.rays import expand_runs
from ...numerics.arrays import Array, smoothstep, soft_max
from ...numerics.noise import derive_seed, solid_noise
from ...numerics.polylines import Beside, above_cones, along, beside_grid, distances, runs
from ...numerics.surface_nets import list_missing_neighbours, pack_indices, unpack_indices
from ..common.course import enclose_line
from ..common.hollows import MOUND_SLOPE, ROOF_METRES, Mound, Passage, measure_section
from .ground import Ground

BAND = 3.0
"""Metres. Within it, a mouth shapes the hillside."""
_PIECE_POINTS = 16
"""Of a line, that are sampled at once. So a passage may pass over itself."""
_SWELL_SHARE, _MOST_SWELL, _SWELL_METRES = 0.33, 2.5, (7, 7, 5)
_LEDGE_SHARE, _MOST_LEDGE, _LEDGE_METRES = 0.2, 0.55, (3.2, 3.2, 1.2)
"""How far its walls stray, as shares of its size and at most, and the size of that noise."""
_FLOOR_BUMPS, _FLOOR_DISH, _SPARE_HEADROOM = 0.12, 0.12, 0.3
_ALCOVE_WIDENING, _RAMP_SLOPE, _RAMP_METRES = 1.15, 0.3, 16
_DAYLIGHT_HEIGHTS = 2.5
"""The way in which daylight falls to a third, in the passage's heights."""


class Samples(NamedTuple):
    keys: Array
    void: Array
    """Metres outside any passage."""
    mound: Array
    """And outside any mound."""
    crags: Array
    """Up to 1 where the hillside round a mouth is broken into rock."""
    light: Array


def _fill_columns(ground: Ground, i: Array, j: Array, low: Array, high: Array) -> tuple[Array, ...]:
    """Return the keys and heights of the samples between two heights, and each one's column."""
    first = np.floor(low / ground.up).astype(np.int64)
    column, step = expand_runs((np.ceil(high / ground.up).astype(np.int64) - first + 1).clip(0))
    k = first[column] + step
    return pack_indices(i[column], j[column], k), k * ground.up, column


def _find_columns(ground: Ground, line: Array, reach: float) -> tuple[Array, Array, Beside]:
    """Return the columns within reach of a line, and where they lie beside it."""
    i, j = ground.list_columns(enclose_line(line, reach))
    if not (len(i) and len(j)):
        return i[:0], j[:0], Beside(*np.empty((3, 0)))
    x, y = ground.find_places(i, 0 * i).real, ground.find_places(0 * j, j).imag
    near = beside_grid(x, y, line, reach)
    rows, columns = np.nonzero(np.isfinite(near.distance))
    return i[columns], j[rows], Beside(*(each[rows, columns] for each in near))


def sample_rock(ground: Ground, places: Array, z: Array) -> tuple[Array, Array]:
    """Return noise from -1 to 1: broad swells, and ledges that lie in beds."""
    folded, seed = ground.fold(places), ground.world.settings.seed
    # Turned off the lattice's axes, along which the noise would show rows.
    turned = folded * np.exp(0.6j)
    points = np.array([turned.real, turned.imag, z + 0.15 * folded.real])
    swells, ledges = (
        np.clip(1.5 * solid_noise(points / np.array(sizes)[:, None], derive_seed(seed, n)), -1, 1)
        for n, sizes in enumerate((_SWELL_METRES, _LEDGE_METRES))
    )
    return swells, ledges


def _measure_straying(passage: Passage) -> tuple[Array, Array]:
    """Return the metres by which swells and ledges move its walls."""
    size = np.minimum(passage.half, passage.height) * passage.is_natural
    return np.minimum(_SWELL_SHARE * size, _MOST_SWELL), np.minimum(
        _LEDGE_SHARE * size, _MOST_LEDGE
    )


def find_crown(passage: Passage) -> Array:
    """Return the height over the floor at which its roof leaves its headroom, however it strays."""
    return passage.height + sum(_measure_straying(passage)) + _SPARE_HEADROOM * passage.is_natural


def _sample_piece(ground: Ground, passage: Passage, light: Array, start: int) -> Samples:
    # With two more points at each end, its own columns are not rounded off there.
    own = slice(max(start - 2, 0), start + _PIECE_POINTS + 3)
    piece, light = passage.select_points(own), light[own]
    swell, ledge = _measure_straying(piece)
    i, j, near = _find_columns(ground, piece.line, float((piece.half + swell + ledge).max()) + BAND)
    kept = np.abs(near.position + own.start - start - _PIECE_POINTS / 2) < _PIECE_POINTS / 2 + 1
    i, j, near = i[kept], j[kept], Beside(*(each[kept] for each in near))
    floor, half, crown, tilt, swell, ledge, light = (
        along(each, near.position)
        for each in (piece.floor, piece.half, find_crown(piece), piece.tilt, swell, ledge, light)
    )
    base = floor + tilt * near.offset.clip(-half, half)
    top = floor + crown + swell + ledge + BAND
    keys, z, at = _fill_columns(ground, i, j, base - BAND, top)
    walls = measure_section(near.distance[at], z - floor[at], half[at], crown[at])
    under = base[at] - z
    crags: Array = 0 * z
    if passage.is_natural:
        swells, ledges = sample_rock(ground, ground.find_places(i, j)[at], z)
        walls += swell[at] * swells + ledge[at] * ledges
        # Rubble lies along the walls, and leaves the middle smooth.
        aside = np.square(np.minimum(near.distance / half, 1))[at]
        under += aside * (_FLOOR_DISH * half[at].clip(max=4) + _FLOOR_BUMPS * (1 + ledges))
        void = soft_max(walls, under, 2 * ledge[at])
        crags = smoothstep(BAND, 0.3 * BAND, void) * smoothstep(-0.3, -2, under)
    else:
        void = np.maximum(walls, under)
    return Samples(keys, np.minimum(void, BAND), 0 * z + BAND, crags, light[at])


def _lead_out(ground: Ground, alcove: Passage, end: int) -> Passage:
    """Return it with a ramp up from one end, if the ground there has come to lie over its floor."""
    way = alcove.line[end] - alcove.line[-2 if end else 1]
    steps = np.arange(1.0, _RAMP_METRES)
    line, floor = alcove.line[end] + steps * way / abs(way), alcove.floor[end] + _RAMP_SLOPE * steps
    if (is_out := ground.measure(line) < floor)[0] or not is_out.any():
        return alcove
    count = int(is_out.argmax()) + 1
    ramp = line, floor, *(0 * steps + each[end] for each in alcove[2:5])
    line, floor, half, height, tilt = (
        np.append(own, more[:count]) if end else np.append(more[:count][::-1], own)
        for own, more in zip(alcove[:-1], ramp, strict=True)
    )
    return Passage(line, floor, half, height, tilt, True)


def _list_alcoves(ground: Ground, passage: Passage, is_open: Array) -> Iterator[Passage]:
    """Yield a wider and taller stretch wherever its roof would be too thin to stand.

    That leaves a face of rock over the mouth, in place of a feather edge.
    """
    half, height = _ALCOVE_WIDENING * passage.half, passage.height + ROOF_METRES
    enlarged, stations = passage._replace(half=half, height=height), distances(passage.line)
    for run in runs(is_open):
        # Its round ends would reach on under the roof.
        first, last = stations[run][[0, -1]] + 0.6 * half[run][[0, -1]] * (1, -1)
        start = run.start and int(np.searchsorted(stations, first))
        stop = run.stop if run.stop == len(half) else int(np.searchsorted(stations, last, "right"))
        start = min(start, len(half) - 2, run.stop - 1)
        alcove = enlarged.select_points(slice(start, max(stop, start + 2)))
        for end in (end for end, n in ((0, 0), (-1, len(half) - 1)) if run.start <= n < run.stop):
            alcove = _lead_out(ground, alcove, end)
        yield alcove


def _sample_passage(ground: Ground, passage: Passage) -> Iterator[Samples]:
    is_open = ground.measure(passage.line) < passage.floor + find_crown(passage) + ROOF_METRES
    fading = distances(passage.line) / (_DAYLIGHT_HEIGHTS * passage.height.min())
    light = np.exp(above_cones(np.where(is_open, 0, -np.inf), fading))
    alcoves = _list_alcoves(ground, passage, is_open) if passage.is_natural else ()
    for own, lit in ((passage, light), *((each, np.ones(len(each.line))) for each in alcoves)):
        for start in range(0, len(own.line) - 1, _PIECE_POINTS):
            yield _sample_piece(ground, own, lit, start)


def _sample_mound(ground: Ground, mound: Mound) -> Samples:
    i, j, near = _find_columns(ground, mound.line, mound.reach + BAND)
    top = along(mound.top, near.position) - MOUND_SLOPE * (near.distance - mound.half).clip(0)
    way = mound.line[1] - mound.line[0]
    behind = ((ground.find_places(i, j) - mound.line[0]) * abs(way) / way).real
    lowest = np.minimum(ground.measure_columns(i, j)[1], top + 2 * BAND)
    keys, z, at = _fill_columns(ground, i, j, lowest - ground.up, top + BAND)
    outside = np.maximum(np.maximum(-behind, near.distance - mound.reach)[at], z - top[at])
    return Samples(keys, 0 * z + BAND, np.minimum(outside, BAND), 0 * z, 0 * z)


def sample_shapes(ground: Ground, shapes: Sequence[Passage | Mound]) -> Iterator[Samples]:
    for shape in shapes:
        if isinstance(shape, Mound):
            yield _sample_mound(ground, shape)
        else:
            yield from _sample_passage(ground, shape)


def _make_empty(keys: Array) -> Samples:
    return Samples(keys, *np.full((2, len(keys)), BAND), *np.zeros((2, len(keys))))


def sample_surface(ground: Ground, i: Array, j: Array) -> Samples:
    """Return empty samples on both sides of the ground's surface, in these columns."""
    _, low, high, _ = ground.measure_columns(i, j)
    return _make_empty(_fill_columns(ground, i, j, low - ground.up, high + ground.up)[0])


def sample_walls(ground: Ground, samples: Samples, margin: float) -> Samples:
    """Return the empty samples that are lacking beside those within `margin` of a passage.

    A steep floor drops by more than the band from one column to the next. The rock there would
    have no samples, and so no faces.
    """
    keys = list_missing_neighbours(samples.keys, samples.void < margin)
    columns = unpack_indices(keys)[:2].T
    return _make_empty(keys[((columns >= 0) & (columns <= ground.last_columns)).all(axis=1)])


def merge_samples(parts: Sequence[Samples]) -> Samples:
    """Return the union of the shapes, with sorted keys."""
    keys, void, mound, crags, light = (np.concatenate(each) for each in zip(*parts, strict=True))
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    if not len(starts):
        return parts[0]
    void, mound = (np.minimum.reduceat(each[order], starts) for each in (void, mound))
    crags, light = (np.maximum.reduceat(each[order], starts) for each in (crags, light))
    return Samples(keys[order[starts]], void, mound, crags, light)
