"""The broad shapes of made-up maps: where the land is, and where it is high.

Places are complex numbers, from -1 to 1 across the map. Heights are metres on tiles of 256 m.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import blur, edge_mask
from ..numerics.polylines import beside

_BENDS = 24


class Layout(NamedTuple):
    """One value for each tile."""

    is_sea: Array
    ranges: Array
    """From 0 in the lowlands to 1 on the highest crests."""
    floor: Array | float = 0.0
    """The height of the lowlands, besides their rise from the sea."""
    lakes: int = 0
    volcano: complex | None = None


@dataclass(frozen=True)
class Sheet:
    """A square map to draw on at random."""

    tiles: int
    luck: Generator
    way: complex
    """The direction that the map is laid out along."""

    @cached_property
    def places(self) -> Array:
        axis = (np.arange(self.tiles) + 0.5) * 2 / self.tiles - 1
        return axis + 1j * axis[:, None]

    @cached_property
    def warped(self) -> Array:
        """The places, pushed about so that no outline is round or straight."""
        return self.places + 0.09 * (self.draw_noise(0.13) + 1j * self.draw_noise(0.13))

    def draw_noise(self, breadth: float) -> Array:
        """Return smooth noise with a mean of 0 and a standard deviation of 1."""
        deviation = breadth * self.tiles / 2
        margin = round(2 * deviation) + 1
        white = self.luck.standard_normal((self.tiles + 2 * margin,) * 2)
        smooth = blur(white, deviation)[margin:-margin, margin:-margin]
        return (smooth - smooth.mean()) / smooth.std()

    def pick_way(self) -> complex:
        return complex(np.exp(2j * np.pi * self.luck.random()))

    def trace_line(self, start: complex, end: complex, bend: float = 0.12) -> Array:
        """Return a line that winds between two places, by a share of its length."""
        on, waves = np.linspace(0, 1, _BENDS), np.arange(1, 4)
        aside = np.sin(np.pi * np.outer(on, waves)) @ (self.luck.normal(0, bend, 3) / waves)
        return start + (end - start) * (on + 1j * aside)

    def measure(self, line: Array) -> tuple[Array, Array]:
        """Return each tile's distance from a line, and how far along that it lies, from 0 to 1."""
        near = beside(self.warped.ravel(), line, 9.0)
        shape = self.places.shape
        return near.distance.reshape(shape), near.position.reshape(shape) / (len(line) - 1)

    def raise_range(self, middle: complex, reach: complex, width: float) -> Array:
        """Return a range from `middle - reach` to `middle + reach`, which sinks to its ends."""
        away, on = self.measure(self.trace_line(middle - reach, middle + reach))
        return smoothstep(width, 0, away) * (0.7 + 0.3 * np.sin(np.pi * on))


def _draw_island(sheet: Sheet) -> Layout:
    luck, way = sheet.luck, sheet.way
    middles = way * np.exp(1j * (np.pi / 2 * np.arange(4) + luck.normal(0, 0.35, 4)))
    lobes = zip(middles * luck.uniform(0.2, 0.5, 4), luck.uniform(0.3, 0.52, 4), strict=True)
    is_land = np.any([abs(sheet.warped - middle) < radius for middle, radius in lobes], axis=0)
    spine = way * luck.uniform(0.2, 0.4), 1j * way * np.exp(0.6j * luck.normal()) * 0.36
    ranges = sheet.raise_range(*spine, luck.uniform(0.36, 0.46))
    is_sea = ~(is_land | (ranges > 0.15)) | edge_mask(ranges.shape)
    volcano = -0.45 * way * np.exp(1.2j * luck.choice((-1, 1))) if luck.random() < 0.25 else None
    return Layout(is_sea, ranges, volcano=volcano)


def _draw_archipelago(sheet: Sheet) -> Layout:
    luck, way = sheet.luck, sheet.way
    islands = [(way * luck.uniform(0.15, 0.42), luck.uniform(0.42, 0.5))]
    for radius in np.linspace(0.3, 0.09, 160):
        middle = complex(*luck.uniform(radius - 0.88, 0.88 - radius, 2))
        if all(abs(middle - other) > radius + own + 0.17 for other, own in islands):
            islands.append((middle, radius))
    is_land, ranges = np.zeros(sheet.places.shape, bool), np.zeros(sheet.places.shape)
    places = (sheet.places + sheet.warped) / 2
    for number, (middle, radius) in enumerate(islands[:8]):
        own = (places - middle) * (way := sheet.pick_way())
        is_land |= np.hypot(own.real / 1.2, own.imag * 1.2) < radius
        summit = middle + radius / way * (0.2 if number else 0.6)
        height = luck.uniform(0.25, 0.7) if number else 0.75
        ranges += height * smoothstep(min(1.3 * radius, 0.36), 0, abs(places - summit))
    volcano = islands[1][0] if len(islands) > 1 and luck.random() < 0.5 else None
    return Layout(~is_land | edge_mask(is_land.shape), ranges, volcano=volcano)


def _draw_coast(sheet: Sheet) -> Layout:
    luck, way = sheet.luck, sheet.way
    inland = (sheet.warped / way).real + luck.uniform(0.3, 0.5) + 0.13 * sheet.draw_noise(0.25)
    aside = 1j * way * luck.choice((-1, 1))
    bay = abs(sheet.warped + 0.4 * way - aside * luck.uniform(0, 0.5)) < luck.uniform(0.15, 0.35)
    middle = luck.uniform(0.45, 0.8) * way + aside * luck.uniform(-0.4, 0.7)
    back = sheet.raise_range(middle, 0.5 * aside * np.exp(0.5j * luck.normal()), 0.48)
    cape = sheet.raise_range(-aside * luck.uniform(0.5, 0.8), 0.55 * way, 0.32)
    ranges = np.maximum(back, luck.uniform(0.4, 0.8) * cape)
    return Layout(((inland < 0) | bay) & (cape < 0.3), ranges, lakes=int(luck.random() < 0.25))


def _draw_valley(sheet: Sheet) -> Layout:
    luck, way = sheet.luck, sheet.way
    middle = 1j * way * luck.uniform(-0.25, 0.25)
    away, on = sheet.measure(line := sheet.trace_line(middle - 1.4 * way, middle + 1.4 * way, 0.1))
    ranges = smoothstep(0.2 - 0.14 * on, 0.75 - 0.2 * on, away)
    for number, fork in enumerate(luck.choice(line[6:-6], 3, replace=False)):
        head = fork + 1.1 * way * np.exp(1j * (-1) ** number * luck.uniform(0.9, 1.7))
        aside, up = sheet.measure(sheet.trace_line(fork, head))
        ranges = np.minimum(ranges, smoothstep(0, 0.42, aside) + 0.7 * up**1.5)
    return Layout(ranges < 0, ranges, 90 * on + 45 * away, int(luck.random() < 0.6))


def _draw_highlands(sheet: Sheet) -> Layout:
    luck, way = sheet.luck, sheet.way
    ranges = np.zeros(sheet.places.shape)
    for turn in np.arange(3) + luck.normal(0, 0.2, 3):
        middle = luck.uniform(0.6, 0.95) * way * np.exp(2j * np.pi * turn / 3)
        own = sheet.raise_range(middle, luck.uniform(0.2, 0.45) * sheet.pick_way(), 0.45)
        ranges = np.maximum(ranges, luck.uniform(0.55, 1) * own)
    floor = 110 + 35 * (sheet.places / sheet.pick_way()).real + 16 * sheet.draw_noise(0.25)
    moors = 0.26 * smoothstep(-0.6, 1, sheet.draw_noise(0.2))
    return Layout(ranges < 0, np.maximum(ranges, moors), floor, int(luck.integers(1, 3)))


LAYOUTS: dict[str, Callable[[Sheet], Layout]] = {
    "island": _draw_island,
    "archipelago": _draw_archipelago,
    "coast": _draw_coast,
    "valley": _draw_valley,
    "highlands": _draw_highlands,
}
