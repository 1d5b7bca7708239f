"""Cutting plots along one side of a street or a square."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random

import numpy as np

from ...numerics.arrays import Array, Window
from ...numerics.noise import derive_seed
from ...numerics.polylines import distances, lefts, smoothed
from .choosing import Building, Catalogue
from .plots import PASSAGE_METRES, SIDE_METRES, Plot, Rect, furnish_home, furnish_square
from .things import Thing, measure_outside
from .tract import Tract

_VERGE, _BLUFF_METRES, _PATH_SLOPE = 0.9, 3.5, 0.12
"""Metres from a road's edge to a plot, and from its height to a house's ground."""
_DOORSTEP_METRES = 0.5
"""By which a house's ground may differ from its street's."""
_STEP_OVER_QUAD = 1.5
"""Metres by which the ground may rise over one of its quads, which no terrace can be finer than."""
_TRY_METRES, _OUTSKIRTS = 3, 1.7
_WALLED_SLOPE, _FARMYARD_METRES = 0.12, 20


@dataclass(frozen=True)
class Frontage:
    """A line with plots on its left, and for each point its height and its road's half-width."""

    line: Array
    z: Array
    half: Array
    is_usable: Array
    is_drawn: bool = False

    @cached_property
    def stations(self) -> Array:
        return distances(self.line)

    @cached_property
    def inward(self) -> Array:
        step = self.stations[-1] / (len(self.line) - 1)
        return np.exp(1j * np.angle(smoothed(lefts(self.line), min(4 / step, 20), False)))

    def interpolate(self, values: Array, stations: Array | float) -> Array:
        return np.interp(stations, self.stations, values)

    def cut(self, start: float, width: float, depths: Sequence[float]) -> Iterator[Array]:
        """Yield a plot's quad at each of some depths, if the frontage has room and is fit."""
        at = np.linspace(start, start + width, 5)
        if at[-1] > self.stations[-1] + 1e-6 or self.interpolate(self.is_usable, at).min() < 1:
            return
        inward = self.interpolate(self.inward, at)
        edge = self.interpolate(self.line, at) + inward * (self.interpolate(self.half, at) + _VERGE)
        chord = (edge[-1] - edge[0]) / abs(edge[-1] - edge[0])
        # On the outside of a bend, the road bulges through the chord.
        front = edge[[0, -1]] + inward[[0, -1]] * ((edge - edge[0]) / chord).imag.max()
        for depth in depths:
            back = front + inward[[0, -1]] * depth
            if ((back[1] - back[0]) / chord).real > width / 2:
                yield np.append(front, back[::-1])


@dataclass
class Plots:
    """The plots of one village."""

    tract: Tract
    catalogue: Catalogue
    seed: int
    middle: complex
    radius: float
    things: list[Thing] = field(default_factory=list)
    count: int = 0
    is_farm: bool = False

    def _draw_luck(self, place: complex) -> Random:
        """Return random numbers by place, so that a change far away leaves this plot as it was."""
        return Random(derive_seed(self.seed, round(place.real / 2), round(-place.imag / 2)))

    def _make_plot(self, quad: Array, random: Random) -> Plot:
        tract = self.tract
        return Plot(quad, random, lambda at: tract.heights[tract.locate(at)], tract.measure_beds)

    def _add(self, plot: Plot, cells: tuple[Window, Array]) -> None:
        self.count += 1
        self.tract.is_taken[cells[0]] |= cells[1]
        self.things += (each._replace(plot=self.count) for each in plot.things)

    def _find_level(self, plot: Plot, house: Rect, home: Building, street: float) -> float | None:
        """Return the height of a house's terrace, or None if the ground there will not do."""
        rule, ground = self.catalogue.rules[home.rule], plot.measure(house)
        steepest = min(
            math.tan(math.radians(rule.max_slope)), _STEP_OVER_QUAD / self.tract.site.cell
        )
        rise, mean = complex(ground[1] - ground[0], ground[3] - ground[0]), float(ground.mean())
        slope = math.hypot(rise.real / house.length, rise.imag / house.depth)
        is_even = abs(ground[0] + ground[2] - ground[1] - ground[3]) < _BLUFF_METRES / 2
        if slope > steepest or abs(mean - street) > _BLUFF_METRES or not is_even:
            return None
        most = min(_PATH_SLOPE * house.south, _DOORSTEP_METRES)
        level = street + min(max(mean - street, -most), most)
        at = self.tract.locate(places := plot.to_world([*house.corners, house.middle]))
        off_beds = np.nan_to_num(np.abs(self.tract.measure_beds(places) - level))
        if off_beds[:4].max() > 2.5 * _DOORSTEP_METRES or off_beds[4] > 1.3 * _DOORSTEP_METRES:
            return None
        if ground.max() - level > _BLUFF_METRES + 0.5 or self.tract.from_roads[at].min() < 1.9:
            return None
        return level if rule.min_height <= level <= rule.max_height else None

    def try_home(
        self, frontage: Frontage, start: float, special: Building | None = None, shared: float = 0
    ) -> tuple[float, float] | None:
        """Add a plot with a home or a `special` building at a station, if one fits there.

        Return its metres along the frontage, and those of the side that it shares with the next.
        """
        place = complex(frontage.interpolate(frontage.line, start))
        random, remoteness = self._draw_luck(place), abs(place - self.middle) / self.radius
        remoteness = min(remoteness, 0.8) if frontage.is_drawn else remoteness
        if not (home := special or self.catalogue.choose_home(place, remoteness, random)):
            return None
        (length, depth, _), rule = home.footprint, self.catalogue.rules[home.rule]
        is_church, far = rule.model == "chapel", min(remoteness, 1.2)
        spare = 9 if is_church else random.uniform(0.3, 1 + 11 * far**2)
        spare, remoteness = (_FARMYARD_METRES, 2) if self.is_farm else (spare, remoteness)
        width = max(length + SIDE_METRES + PASSAGE_METRES + spare, rule.spacing)
        setback = 7 if is_church else 1.7 + random.uniform(0, 0.7)
        setback += random.uniform(2, 5) * (remoteness > 0.42 and not is_church)
        yard = 4 if is_church else random.uniform(10, 14 + 7 * far) + 12 * self.is_farm
        for quad in frontage.cut(start, width, setback + depth + np.array([yard, 0.55 * yard, 2])):
            if not (cells := self.tract.find_free(quad)):
                continue
            plot = self._make_plot(quad, random)
            share = 0.5 if is_church else random.uniform(0.1, 0.5)
            if not (house := plot.fit_house(length, depth, setback, share)):
                return None
            at = start + width * house.middle.real / plot.width
            street = float(frontage.interpolate(frontage.z, at))
            if (level := self._find_level(plot, house, home, street)) is None:
                return None
            gate = furnish_home(plot, self.catalogue, home, house, level, remoteness)
            relief = np.ptp(self.tract.heights[self.tract.locate(quad)]) / plot.depth
            models = ("pickets", "stonework", "rails") if far < 0.6 else ("rails", "bush")
            is_walled = is_church or relief > _WALLED_SLOPE
            plot.enclose("stonework" if is_walled else random.choice(models), gate, shared)
            self._add(plot, cells)
            self.catalogue.note(complex(plot.to_world([house.middle])[0]), home)
            return width, float(abs(quad[2] - quad[1]))
        return None

    def line_with_homes(self, frontage: Frontage) -> None:
        """Add plots from end to end. They lie ever farther apart towards the outskirts."""
        start, shared = 0.0, 0.0
        while start < frontage.stations[-1]:
            place = complex(frontage.interpolate(frontage.line, start))
            remoteness = 0 if frontage.is_drawn else abs(place - self.middle) / self.radius
            inward = frontage.interpolate(frontage.inward, start + 4)
            probe = self.tract.locate(np.array([place + inward * 9]))
            is_open = self.tract.is_own[probe][0] and not self.tract.is_taken[probe][0]
            if remoteness > _OUTSKIRTS or not is_open:
                start, shared = start + _TRY_METRES, 0
            elif remoteness > 0.6 and self._draw_luck(place + 9).random() < remoteness - 0.6:
                start, shared = start + 8 + 16 * remoteness, 0
            elif sides := self.try_home(frontage, start, shared=shared):
                start, shared = start + sides[0], sides[1]
            else:
                start, shared = start + _TRY_METRES, 0

    def list_sites(
        self, frontages: Sequence[Frontage], width: float
    ) -> list[tuple[Frontage, float]]:
        """Return the stations at which a plot so wide could start, those near the middle first."""
        sites = []
        for number, frontage in enumerate(frontages):
            starts = np.arange(0, frontage.stations[-1] - width + 1e-6, 4)
            starts += (frontage.stations[-1] - width) % 4 / 2
            away = np.abs(frontage.interpolate(frontage.line, starts + width / 2) - self.middle)
            sites += [(a, number, b) for a, b in zip(away, starts, strict=True) if a < self.radius]
        return [(frontages[number], start) for _, number, start in sorted(sites)]

    def add_square(self, frontages: Sequence[Frontage], homes: int) -> list[Frontage]:
        """Add the square as near to the middle as it fits. Return its back and its two sides."""
        width, depth = min(15 + 0.14 * homes, 34), min(13 + 0.09 * homes, 26)
        for share in (1, 0.7):
            for frontage, start in self.list_sites(frontages, share * width):
                for quad in frontage.cut(start, share * width, [share * depth]):
                    ends = frontage.interpolate(frontage.z, start + np.array([0, share * width]))
                    relief = np.abs(self.tract.heights[self.tract.locate(quad)] - ends.mean())
                    is_level = np.ptp(ends) < 2.2 and relief.max() < _BLUFF_METRES + 1
                    if is_level and (cells := self.tract.find_free(quad)):
                        return self._lay_square(quad, cells, float(ends.mean()), homes)
        return []

    def _lay_square(
        self, quad: Array, cells: tuple[Window, Array], level: float, homes: int
    ) -> list[Frontage]:
        plot = self._make_plot(quad, self._draw_luck(complex(quad[0])))
        furnish_square(plot, level, is_market=homes > 30)
        self._add(plot, cells)
        self.middle = complex(quad.mean())
        sides = []
        for first, last in (3, 2), (2, 1), (0, 3):
            way = (quad[last] - quad[first]) / abs(quad[last] - quad[first])
            # A church may be wider than the square behind which it stands.
            more = 4 * (first == 3)
            line = np.linspace(quad[first] - more * way, quad[last] + (more or 3) * way, 9)
            sides.append(Frontage(line, np.full(9, level), np.full(9, 0.2 - _VERGE), np.ones(9)))
        return sides

    def keep_free(self, quad: Array, margin: float) -> None:
        at = self.tract.crop(quad, margin)
        self.tract.is_taken[at] |= measure_outside(quad, self.tract.places[at]) < margin
