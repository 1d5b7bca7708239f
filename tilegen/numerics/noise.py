"""Random numbers and smooth noise that depend on world position and seed alone.

An octave of noise is a cubic B-spline over a lattice of band-passed random values, with 3.3 lattice
points to a wavelength. Gradient noise would be zero on its lattice, which shows in ridges. All
octaves read one table of values, each from its own place. To sum them, each is resampled onto the
next one's lattice, so that only the finest is evaluated at every vertex. The filter and the
constants are our own. Positions and wavelengths are in tiles.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from .arrays import Array, saturated, smoothstep
from .sample_grid import SampleGrid
from .splines import Taps, resampled, spline_taps, spline_weights

LACUNARITY = 1.93
"""The frequency ratio of octaves. Not 2, so that no lattice lines up with another or the tiles."""
_CELLS_PER_WAVE = 3.3
_UNIT_DEVIATION = 8.6
_MASK = 0xFFFFFFFF
_ROUNDS = (np.uint32(16), np.uint32(0x7FEB352D)), (np.uint32(15), np.uint32(0x846CA68B))
_PERIOD = 601
"""Lattice points after which an octave repeats. Spacings differ by octave, so sums do not."""
_SOLID_PERIOD = 37
_ONTO_THE_NEXT = spline_weights(LACUNARITY)


@lru_cache(maxsize=4096)
def derive_seed(*parts: int) -> int:
    """Hash several integers into one well-mixed 32-bit seed."""
    state = 0x9E3779B9
    for part in parts:
        state = (state ^ (part & _MASK)) * 0x85EBCA6B & _MASK
        state = (state ^ state >> 15) * 0xC2B2AE35 & _MASK
        state = (state ^ state >> 13) + 0x27D4EB2F & _MASK
    return state


def random_share(*parts: int) -> float:
    """Hash the integers into a number from 0 to below 1."""
    return derive_seed(*parts, 0) / 2**32


def _scramble(bits: Array) -> Array:
    for shift, factor in _ROUNDS:
        bits ^= bits >> shift
        bits *= factor
    return bits


def lattice_random(columns: Array, rows: Array, seed: int) -> Array:
    """Hash each pair of integer row and column into a uniform number from -1 to 1."""
    across = columns.astype(np.uint32) + np.uint32(derive_seed(seed, 1))
    down = rows.astype(np.uint32) ^ np.uint32(derive_seed(seed, 2))
    bits = _scramble(_scramble(across) + _scramble(down)[:, None])
    return bits.view(np.int32).astype(np.float32) * np.float32(2.0**-31)


def point_random(names: Array, seed: int) -> Array:
    """Hash each 64-bit integer in `names` into a uniform number from 0 to below 1."""
    names = names.astype(np.int64, copy=False)
    bits = _scramble(names.astype(np.uint32) ^ np.uint32(derive_seed(seed, 5)))
    bits = _scramble(bits + (names >> 32).astype(np.uint32))
    return (bits >> 8).astype(np.float32) * np.float32(2.0**-24)


@cache
def _band() -> Array:
    """Return the periodic table of band-passed random values that all octaves share.

    It is proportional to (v + B v) / 2 - B B v, for white noise v and the 3 x 3 binomial blur B.
    Each octave reads it at an offset of its own.
    """
    axis = np.arange(-2, _PERIOD + 2) % _PERIOD
    values = lattice_random(axis, axis, 0)
    # A narrow blur minus a wider one is a band-pass filter.
    near = _blur(values)
    band = values[2:-2, 2:-2] * np.float32(128) + near[1:-1, 1:-1] * np.float32(8) - _blur(near)
    return band * np.float32(_UNIT_DEVIATION / 256)


def _blur(values: Array) -> Array:
    """Return 16 times the 3 x 3 binomial blur, without the outermost ring."""
    pairs = values[:-1] + values[1:]
    rows = pairs[:-1] + pairs[1:]
    pairs = rows[:, :-1] + rows[:, 1:]
    return pairs[:, :-1] + pairs[:, 1:]


def _lattice(columns: range, rows: range) -> Array:
    """Return a window of the `_band` table, wrapping round its edges."""
    left, top = columns.start % _PERIOD, rows.start % _PERIOD
    if top + len(rows) <= _PERIOD:
        band = _band()[top : top + len(rows)]
    else:
        band = _band().take(np.arange(top, top + len(rows)), axis=0, mode="wrap")
    if left + len(columns) <= _PERIOD:
        return band[:, left : left + len(columns)]
    return band.take(np.arange(left, left + len(columns)), axis=1, mode="wrap")


def _reached(start: float, end: float) -> range:
    """Return the lattice points that the spline needs between two positions."""
    return range(math.floor(start) - 1, math.floor(end) + 4)


def _layers(grid: SampleGrid, seed: int, wavelength: float, amplitudes: Sequence[float]) -> Array:
    """Return the sum of octaves with these amplitudes, coarsest first.

    The running sum is resampled onto each next octave's lattice, so only the finest is evaluated at
    every point of the grid. A `redraw` of weight w is mixed in as sqrt(1 - w²) own + w fresh, which
    keeps the variance.
    """
    if grid.redraw:
        (other, weight), plain = grid.redraw, replace(grid, redraw=None)
        own = _layers(plain, seed, wavelength, amplitudes)
        fresh = _layers(plain, derive_seed(seed, other), wavelength, amplitudes)
        return own * np.sqrt(1 - weight * weight) + fresh * weight
    density = _CELLS_PER_WAVE / wavelength * LACUNARITY ** (len(amplitudes) - 1)
    x, y, lattices, taps = grid.x, grid.y, [], list[list[Taps]]()
    for octave in reversed(range(len(amplitudes))):
        east, south = (_PERIOD * random_share(seed, octave, axis) for axis in (3, 4))
        x, y = x * density + east, y * density + south
        columns, rows = _reached(x[0], x[-1]), _reached(y[0], y[-1])
        both = np.concatenate([x - columns.start, y - rows.start])
        indices, weights = spline_taps(both, 0, _ONTO_THE_NEXT) if taps else spline_taps(both, 0)
        taps.append([(indices[part], weights[part]) for part in np.s_[: len(x), len(x) :]])
        lattices.append(_lattice(columns, rows) * amplitudes[octave])
        x, y = (np.arange(e.start, e.stop) - o for e, o in ((columns, east), (rows, south)))
        density = 1 / LACUNARITY
    total = resampled(lattices.pop(), *taps.pop())
    while lattices:
        total += lattices.pop()
        total = resampled(total, *taps.pop())
    return total


def noise(grid: SampleGrid, wavelength: float, seed: int) -> Array:
    """Return one octave of smooth noise, with mean 0 and standard deviation 1.

    Unlike gradient noise it is not zero on its lattice, so ridges made from it favour no direction.
    """
    return _layers(grid, seed, wavelength, [1.0])


def _amplitudes(grid: SampleGrid, wavelength: float, count: float, gain: float) -> list[float]:
    """Return the amplitudes, in proportion to gain ** n, of the octaves that the grid resolves.

    Octaves after the first are dropped if shorter than 2.5 cells. The scale gives all `count`
    octaves a total variance of 1, so that it does not depend on the grid.
    """
    scale = math.fsum(gain ** (2 * octave) for octave in range(int(count))) ** -0.5
    shown = (n for n in range(int(count)) if not n or wavelength / LACUNARITY**n >= 2.5 * grid.cell)
    return [scale * gain**octave for octave in shown]


def octaves(
    grid: SampleGrid, seed: int, wavelength: float, count: float, gain: float
) -> Iterator[tuple[float, Array]]:
    """Yield (amplitude, noise) for each octave, for landforms that do more than add them up."""
    for octave, amplitude in enumerate(_amplitudes(grid, wavelength, count, gain)):
        yield amplitude, noise(grid, wavelength / LACUNARITY**octave, derive_seed(seed, octave))


def fractal(
    grid: SampleGrid, seed: int, wavelength: float, count: float, gain: float = 0.5
) -> Array:
    """Return fractal noise with mean 0 and standard deviation 1.

    Octave n has the wavelength `wavelength / LACUNARITY**n` and an amplitude in proportion to
    `gain**n`. Octaves too fine for the grid are left out.
    """
    return _layers(grid, seed, wavelength, _amplitudes(grid, wavelength, count, gain))


def fill_range(values: Array) -> Array:
    """Squash values of standard deviation 1 into -1..1, by about tanh(0.55 x).

    Only rare values come near the ends.
    """
    return saturated(values * np.float32(0.55))


@cache
def _solid_table() -> Array:
    return 2 * point_random(np.arange(_SOLID_PERIOD**3), 0) - 1


def solid_noise(points: Array, seed: int) -> Array:
    """Return smooth noise from -1 to 1 at (3, n) points in space, with features about 1 across."""
    shifted = points + _SOLID_PERIOD * np.array([[random_share(seed, n)] for n in range(3)])
    low = np.floor(shifted)
    x, y, z = smoothstep(0, 1, (shifted - low).astype(np.float32))
    i, j, k = (
        (each.astype(np.intp) + np.array([[0], [1]])) % _SOLID_PERIOD * _SOLID_PERIOD**n
        for n, each in enumerate(low)
    )
    values = _solid_table().take(i[:, None, None] + j[:, None] + k)
    for share in (x, y, z):
        values = values[0] + share * (values[1] - values[0])
    return values
