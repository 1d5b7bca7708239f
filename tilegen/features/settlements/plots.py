"""One plot: its building, the path to its door, its fence, and all that stands in its yard."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ..common.contract import Measure
from .choosing import Building, Catalogue
from .things import ITEMS, Thing, What, make_item

SIDE_METRES, PASSAGE_METRES = 1.2, 2.5
"""Beside a house: the least room, and that on the side where one walks to the back."""
_APRON_METRES, _GATE_METRES, _PATH_METRES, _BUSH_METRES = 2.2, 2.2, 1.3, 0.7
_BLUFF_METRES, _STEP_METRES = 1.8, 0.7
"""By which a shed's ground may differ from its house's, and from a road's that is near."""
_SIZES = {
    "cart": (1.9, 3.8),
    "woodpile": (2.8, 1.2),
    "barrels": (2, 0.9),
    "bench": (1.8, 0.6),
    "haystack": (3.3, 3.3),
    "washing": (4.4, 0.8),
    "graves": (3.4, 1.8),
    "stall": (3, 2.4),
    "well": (3, 3),
    "broadleaf": (4.5, 4.5),
    "bush": (1.3, 1.3),
}
"""The room that each takes, along its front and from front to back."""
_PLANT_SIZES = {"broadleaf": (0.32, 0.6), "bush": (0.3, 0.5)}


class Rect(NamedTuple):
    west: float
    south: float
    length: float
    depth: float

    @property
    def corners(self) -> list[complex]:
        start, up = complex(self.west, self.south), 1j * self.depth
        return [start, start + self.length, start + self.length + up, start + up]

    @property
    def middle(self) -> complex:
        return complex(self.west + self.length / 2, self.south + self.depth / 2)

    def overlaps(self, other: "Rect") -> bool:
        apart = self.middle - other.middle
        is_abreast = 2 * abs(apart.real) < self.length + other.length - 1e-6
        return is_abreast and 2 * abs(apart.imag) < self.depth + other.depth - 1e-6


class Plot:
    """A convex quad. In its own space, its front runs from the origin along x, and y leads in."""

    def __init__(self, quad: Array, random: Random, measure: Measure, beds: Measure) -> None:
        """`measure` gives the ground's heights, and `beds` those of any road's bed, or NaN."""
        self.quad, self.random, self._measure, self._beds = quad, random, measure, beds
        self.width = float(abs(quad[1] - quad[0]))
        self._way = complex(quad[1] - quad[0]) / self.width
        self.corners: list[complex] = ((quad - quad[0]) / self._way).tolist()
        self.depth = min(each.imag for each in self.corners[2:])
        self.things, self._used = [Thing(What.PLOT, quad)], list[Rect]()
        self._buildings = list[Rect]()

    def to_world(self, points: Sequence[complex]) -> Array:
        return np.array(points) * self._way + self.quad[0]

    def measure(self, rect: Rect) -> Array:
        return self._measure(self.to_world(rect.corners))

    def has_room(self, rect: Rect, margin: float) -> bool:
        sides = ((a, abs(b - a) / (b - a)) for a, b in pairwise([*self.corners, self.corners[0]]))
        corners = rect.corners
        is_within = all(((p - a) * turn).imag > margin for a, turn in sides for p in corners)
        return is_within and not any(map(rect.overlaps, self._used))

    def fit_house(self, length: float, depth: float, setback: float, share: float) -> Rect | None:
        """Return a house's place, with a passage on one side and a share of any spare room."""
        more = PASSAGE_METRES - SIDE_METRES
        west = SIDE_METRES + share * (self.width - length - SIDE_METRES - PASSAGE_METRES)
        sides = [(west, 0.0), (self.width - length - west, more)]
        for start, before in self.random.sample(sides, 2):
            if self.has_room(
                Rect(start - before, setback, length + more, depth), SIDE_METRES - 0.1
            ):
                return Rect(start, setback, length, depth)
        return None

    def _try_places(self, length: float, depth: float, front: float, back: float) -> Iterator[Rect]:
        """Yield random places with room, between two distances from the front."""
        for _ in range(6 * (back - depth > front)):
            west = self.random.uniform(-1, self.width - length + 1)
            south = self.random.uniform(front, back - depth)
            if self.has_room(rect := Rect(west, south, length, depth), 0.7):
                yield rect

    def reserve(self, rect: Rect) -> None:
        self._used.append(rect)

    def add_quad(self, what: What, rect: Rect, model: int = 0) -> None:
        self.reserve(rect)
        self.things.append(Thing(what, self.to_world(rect.corners), model))

    def add_building(self, building: Building, rect: Rect, level: float) -> None:
        self.reserve(rect)
        self._buildings.append(rect)
        own = building.rule, building.variant, building.size
        self.things.append(Thing(What.BUILDING, self.to_world(rect.corners), *own, level))

    def add_item(self, model: str, rect: Rect, facing: complex = -1j) -> None:
        self.reserve(rect)
        size = self.random.uniform(*_PLANT_SIZES.get(model, (1, 1)))
        place = complex(self.to_world([rect.middle])[0])
        self.things.append(make_item(model, place, facing * self._way, size))

    def put(self, model: str, west: float, south: float) -> None:
        """Add an item by its south-west corner, if there is room."""
        if self.has_room(rect := Rect(west, south, *_SIZES[model]), 0.25):
            self.add_item(model, rect)

    def strew(self, model: str, chance: float, front: float, back: float | None = None) -> None:
        if self.random.random() < chance:
            places = self._try_places(*_SIZES[model], front, back or self.depth)
            if rect := next(places, None):
                self.add_item(model, rect, np.exp(1j * self.random.gauss(-np.pi / 2, 0.08)))

    def add_outbuilding(self, building: Building, front: float, level: float) -> None:
        """Add a barn or a shed at the back, with a free way to it from `front`, if one fits."""
        length, depth = building.footprint[:2]
        for south in (self.depth - depth - SIDE_METRES, front + _APRON_METRES):
            ends = [SIDE_METRES, self.width - length - SIDE_METRES, (self.width - length) / 2]
            for west in self.random.sample(ends, 3) if south >= front + _APRON_METRES else ():
                rect = Rect(west, south, length, depth)
                way_in = Rect(rect.middle.real - 1, front, 2, south - front)
                apron = Rect(west, south - _APRON_METRES, length, _APRON_METRES)
                is_shut = any(e.overlaps(way_in) or e.overlaps(apron) for e in self._buildings)
                if is_shut or not self.has_room(rect, SIDE_METRES - 0.1):
                    continue
                ground, beds = self.measure(rect), self._beds(self.to_world(rect.corners))
                own = float(ground.mean() + level) / 2
                is_beside_bank = (np.abs(beds - own) > _STEP_METRES).any()
                if np.abs(ground - level).max() < _BLUFF_METRES and not is_beside_bank:
                    self.add_building(building, rect, own)
                    self._used += way_in, apron
                    return

    def add_bed(self, front: float) -> None:
        rows = self.random.randint(3, 6)
        if bed := next(self._try_places(3.8, 0.8 * rows, front, self.depth), None):
            self.add_quad(What.BED, bed)
            for row in range(0, rows, 1 + (rows > 4)):
                self.add_item("cabbages", Rect(bed.west, bed.south + 0.8 * row, bed.length, 0.8))

    def enclose(self, model: str, gate: tuple[float, float], shared: float) -> None:
        """Add its boundary, with a gap in front. The first `shared` metres of its left have one."""
        left, right, far_right, far_left = self.corners
        more = _BUSH_METRES * (model == "bush")
        ends = max(gate[0] - more, 0), min(gate[1] + more, self.width)
        line = [complex(ends[1]), right, far_right, far_left, left, complex(ends[0])]
        lines = [line]
        if shared:
            start = far_left * min(shared / abs(far_left), 1)
            lines = [[*line[:4], start], line[4:]]
        for each in lines:
            kept = [
                p for p, before in zip(each, [np.inf, *each], strict=False) if abs(p - before) > 1
            ]
            if len(kept) > 1:
                self.things.append(Thing(What.BOUNDARY, self.to_world(kept), ITEMS.index(model)))


def _furnish_front(plot: Plot, house: Rect, door: float, is_central: bool) -> tuple[float, float]:
    """Add the path to a door and what stands by it. Return the ends of the gap in the fence."""
    random, half = plot.random, (1.5 if is_central else 1) * _PATH_METRES / 2
    plot.add_quad(What.PATH, Rect(door - half, -1.2, 2 * half, house.south + 1.2), is_central)
    plot.reserve(Rect(door - _GATE_METRES / 2, 0, _GATE_METRES, house.south))
    for west in (door - 3.2, door + 1.3):
        if (model := random.choice(["bench", "barrels", "bush", "bush", ""])) and west > house.west:
            plot.put(model, west, house.south - _SIZES[model][1] - 0.15)
    for model in ("bush", "bush", "broadleaf"):
        plot.strew(model, 0.6, 0.4, house.south - 0.3)
    is_open = is_central and house.south < 2.6
    return (0, plot.width) if is_open else (door - _GATE_METRES / 2, door + _GATE_METRES / 2)


def furnish_home(
    plot: Plot, catalogue: Catalogue, home: Building, house: Rect, level: float, remoteness: float
) -> tuple[float, float]:
    """Add a house and all round it, and return the gap in front. 1 is a village's outskirts."""
    random, behind = plot.random, house.south + house.depth
    plot.add_building(home, house, level)
    is_left = house.west > plot.width - house.west - house.length
    passage = house.west - 1.6 if is_left else house.west + house.length
    # One can walk from the door along the front, past the house and along its back.
    plot.reserve(Rect(passage, house.south - 2.4, 1.6, house.depth + 2.4))
    plot.reserve(Rect(0, behind, plot.width, 1.6))
    door = house.middle.real + home.footprint.door
    if house.south > 2.6:
        plot.reserve(Rect(min(door, passage), house.south - 2.6, abs(door - passage), 1.1))
    gate = _furnish_front(plot, house, door, remoteness < 0.5)
    if catalogue.rules[home.rule].model == "chapel":
        for _ in range(9):
            plot.strew("graves", 1, 2)
        plot.strew("broadleaf", 1, 2)
        return gate
    for model, chance in ("barn", 2 * remoteness - 0.6), ("shed", 1):
        if building := catalogue.choose_outbuilding(model, chance, random):
            plot.add_outbuilding(building, behind, level)
    for model, chance in ("cart", 0.2 + 0.2 * remoteness), ("woodpile", 0.8), ("barrels", 0.3):
        plot.strew(model, chance, house.south, behind + 7)
    for _ in range(random.randint(0, 2)):
        plot.add_bed(behind)
    plot.strew("washing", 0.35, behind)
    for model in ("haystack", "haystack", "cart"):
        plot.strew(model, 0.6 * remoteness - 0.45, behind - 4)
    for model in ("broadleaf", "broadleaf", "bush", "bush"):
        plot.strew(model, 0.55, behind + 1)
    return gate


def furnish_square(plot: Plot, level: float, is_market: bool) -> None:
    plot.things.append(Thing(What.SQUARE, plot.quad, z=level))
    plot.put("well", plot.width / 2 - 1.5, plot.depth / 2 - 1.5)
    place = complex(plot.to_world([complex(3.5, plot.depth - 3.5)])[0])
    plot.reserve(Rect(2.5, plot.depth - 4.5, 2, 2))
    plot.things.append(make_item("broadleaf", place, 1, 0.8))
    plot.put("bench", 2.6, plot.depth - 5.4)
    plot.reserve(Rect(plot.width / 2 - 1.5, 0, 3, plot.depth))
    for south in (3, plot.depth - 6)[: 1 + is_market]:
        plot.put("stall" if is_market else "bench", plot.width - 6.5, south)
    plot.put("cart", 3, 2.5)
    plot.put("barrels", plot.width - 6, plot.depth / 2 - 0.6)
