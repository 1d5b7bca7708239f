"""Patterns that repeat without a seam, from which textures are built. Lengths are in pixels."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array

SIDE = 512
_WRAP = SIDE - 1
ROWS, COLUMNS = np.arange(SIDE, dtype=np.float32)[:, None], np.arange(SIDE, dtype=np.float32)


@cache
def _band(longest: int, shortest: int, fall: float) -> Array:
    down, across = np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE)
    squared = (down * down + across * across).astype(np.float32) + np.float32(1e-12)
    size = np.exp(-squared * shortest**2 - 1 / (squared * longest**2)) * squared ** (-fall / 2)
    turns = np.random.default_rng([longest, shortest]).random(size.shape, np.float32) * 6.2832
    field = np.fft.irfft2(size * np.cos(turns) + 1j * (size * np.sin(turns))).astype(np.float32)
    return field / field.std()


def clouds(rng: np.random.Generator, longest: int, shortest: int, fall: float = 1.4) -> Array:
    """Return noise of deviation 1 between two wavelengths. A band is made once, then shifted."""
    return np.roll(_band(longest, shortest, fall), rng.integers(0, SIDE, 2), (0, 1))


def forget_clouds() -> None:
    _band.cache_clear()


def at(values: Array, x: Array, y: Array) -> Array:
    """Return the nearest pixels, wrapping round."""
    return values.take((y.astype(np.int32) & _WRAP) * SIDE + (x.astype(np.int32) & _WRAP))


def softened(values: Array, reach: int = 1) -> Array:
    """Return a 1-2-1 blur whose taps lie `reach` apart."""
    for axis in (0, 1):
        sides = np.roll(values, reach, axis) + np.roll(values, -reach, axis)
        values = 0.5 * values + 0.25 * sides
    return values


class Cells(NamedTuple):
    """A Voronoi pattern."""

    number: Array
    x: Array
    """From the cell's own point, in cells."""
    y: Array
    edge: Array
    """About 0 on a border."""


def cells(rng: np.random.Generator, across: int, down: int, x: Array, y: Array) -> Cells:
    """Return the cells at these pixels, which may be warped. Only four points are tried."""
    jitter = rng.uniform(-0.42, 0.42, (2, down + 1, across + 1)).astype(np.float32)
    numbers = np.arange((down + 1) * (across + 1), dtype=np.int32).reshape(down + 1, -1)
    for each in (*jitter, numbers):
        each[-1], each[:, -1] = each[0], each[:, 0]
        each[-1, -1] = each[0, 0]
    u, column = np.modf((x + SIDE) * np.float32(across / SIDE))
    v, row = np.modf((y + SIDE) * np.float32(down / SIDE))
    first = row.astype(np.int32) % down * (across + 1) + column.astype(np.int32) % across
    best, second = np.full((2, *first.shape), 9, np.float32)
    corner = np.zeros(first.shape, np.int32)
    for step, east, south in ((0, 0, 0), (1, 1, 0), (across + 1, 0, 1), (across + 2, 1, 1)):
        far = (u - (jitter[0].ravel()[step:] + east).take(first)) ** 2
        far += (v - (jitter[1].ravel()[step:] + south).take(first)) ** 2
        corner += (far < best) * (step - corner)
        second, best = np.minimum(second, np.maximum(best, far)), np.minimum(best, far)
    own, lower = first + corner, corner > across
    x = u - jitter[0].take(own) - (corner - lower * (across + 1)).astype(np.float32)
    return Cells(numbers.take(own), x, v - jitter[1].take(own) - lower, second - best)


class Litter:
    """A heap of small things, each with a height and a colour. Later ones cover earlier ones."""

    def __init__(self, rng: np.random.Generator, height: Array, color: Array) -> None:
        self.rng, self.height, self.color = rng, height, color
        """Colours are (3, rows, columns)."""

    def _put(self, x: Array, y: Array, heights: Array, colors: Array) -> None:
        where = (y.astype(np.int32) & _WRAP) * SIDE + (x.astype(np.int32) & _WRAP)
        self.height.ravel()[where] = heights
        for own, values in zip(self.color, colors, strict=True):
            own.ravel()[where] = values

    def _colors(self, count: int, palette: Array, spread: float) -> Array:
        """Return (3, count) colours, each between two of the palette's."""
        one, other = palette[self.rng.integers(0, len(palette), (2, count))]
        mixed = one + (other - one) * self.rng.random((count, 1)) * 0.5
        return (mixed * np.exp(spread * self.rng.standard_normal((count, 1)))).T.astype(np.float32)

    def blades(self, places: Array, ways: Array, rise: tuple[float, float], palette: Array) -> None:
        """Add curved strokes from `places` along `ways`, both x + iy. They lighten as they rise."""
        count, along = len(places), np.linspace(0, 1, int(np.abs(ways).max()) + 2, dtype=np.float32)
        bend = 1j * self.rng.normal(0, 0.25, (count, 1)).astype(np.float32)
        line = (places + SIDE * (1 + 1j)).astype(np.complex64)[:, None]
        line = line + ways.astype(np.complex64)[:, None] * along * (1 + bend * along)
        layer = np.linspace(0, 1, count, dtype=np.float32)[:, None]
        heights = rise[0] + (rise[1] - rise[0]) * (0.55 * layer + 0.45 * along)
        colors = self._colors(count, palette, 0.2)[..., None] * (0.45 + 0.35 * layer + 0.4 * along)
        self._put(line.real, line.imag, heights, colors)

    def stones(
        self, count: int, radius: float, rise: tuple[float, float], palette: Array, sharp: float
    ) -> None:
        """Add stones up to `radius`: round pebbles if `sharp` is 0, and broken ones if it is 1."""
        rng, steps = self.rng, np.arange(-int(radius) - 1, int(radius) + 2, dtype=np.float32)
        x, y = (each.ravel() for each in np.meshgrid(steps, steps))
        size = radius * rng.uniform(0.5, 1, (count, 1))
        turn = (np.exp(2j * np.pi * rng.random((count, 1))) / size).astype(np.complex64)
        u, v = x * turn.real - y * turn.imag, x * turn.imag + y * turn.real
        v *= rng.uniform(1, 1.8, (count, 1)).astype(np.float32)
        which, pixel = np.nonzero((dome := 1 - u * u - v * v) > 0)
        u, v, dome = u[which, pixel], v[which, pixel], np.sqrt(dome[which, pixel])
        top = dome
        for side in range(5 if sharp else 0):
            facing = np.exp(1j * (1.257 * side + rng.uniform(-0.45, 0.45, count)))
            facing = (facing * rng.uniform(1.15, 1.7, count)).astype(np.complex64)[which]
            top = np.minimum(top, (1.2 + 0.3 * side) * (1 - u * facing.real - v * facing.imag))
        tilt = rng.normal(0, 0.3, (2, count)).astype(np.float32)[:, which]
        top = np.minimum(top, 0.62 + u * tilt[0] + v * tilt[1]) if sharp else top
        kept = np.flatnonzero((top := dome + sharp * (top - dome)) > 0.02)
        which, pixel, top = which[kept], pixel[kept], top[kept]
        middle = rng.uniform(SIDE, 2 * SIDE, (2, count)).round()
        heights = rise[0] + (rise[1] - rise[0]) * (0.3 * which / count + 0.7 * top)
        shade = 0.72 + 0.4 * np.minimum(2 * top, 1)
        colors = self._colors(count, palette, 0.17)[:, which] * shade
        self._put(middle[0, which] + x[pixel], middle[1, which] + y[pixel], heights, colors)
