"""Parting an estate's ground into fields, with hedges or walls and gates between them.

The ground is a grid of distances, positive within it. Each cut is a straight line through a parcel,
so the zero line of the least of the two is a crisp outline.
"""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from random import Random

import numpy as np

from ...numerics import filters
from ...numerics.arrays import Array, TileKey, Window
from ...numerics.contours import outlines
from ...numerics.filters import bilinear_at, blur, extent, measure_gradient
from ...numerics.graphs import label_cells
from ...numerics.polylines import along, closed, distances, runs, simplified, spaced
from ...project.dictionary import TerrainType
from .things import CROPS, ITEMS, Thing, What, make_item
from .tract import MOST_ROOM, Tract

STEP_METRES, ROAD_METRES = 4, 3.2
"""Of the grid, and from a road's edge to a hedge."""
_STEEPEST, _BANK_METRES, _WEIGHT_METRES = 0.33, 7, 120
"""The slope that is farmed, the room from water, and the metres that a type's weight stands for."""
_HEADLAND, _TOLERANCE, _GATE_METRES = 2.2, 0.8, 3.2
"""Metres: from a hedge to its crop, by which outlines are straightened, and of a gateway."""
_SMALLEST_SHARE, _MOST_CUTS = 0.1, 9
_PLOUGHED_SLOPE, _WALLED_SLOPE, _TELLING_SLOPE = 0.17, 0.13, 0.035
FARM_CROPS, CROFT_CROPS = (20, 7, 26, 15, 15, 12, 5), (45, 22, 6, 6, 9, 12, 0)
"""How often each of `CROPS` is grown on a farm, and behind a village's houses."""
_GATE_EVERY = 150


def measure_land(
    tract: Tract, is_farmed: Callable[[TerrainType], bool], held: Set[TileKey]
) -> Array:
    """Return how far each place lies within land of some types that is dry, gentle and free."""
    slope = measure_gradient(blur(tract.heights, 1)) / tract.step
    is_unfit = tract.is_wet | (blur(slope > _STEEPEST, 1.5) > 0.3)
    from_unfit = blur(filters.distances(is_unfit, round(MOST_ROOM / tract.step)), 1) * tract.step
    farmed = (tract.weigh(is_farmed) - 0.5) * _WEIGHT_METRES
    from_works = tract.from_roads - ROAD_METRES, tract.from_works - 1, tract.measure_allowed(held)
    return np.minimum.reduce([from_unfit - _BANK_METRES, farmed, *from_works])


def _list_parcels(within: Array, least: float) -> Iterator[tuple[Window, Array]]:
    """Yield the window and the distances of each connected part that has so many cells."""
    labels = label_cells(is_in := within > 0)
    for label in np.flatnonzero(np.bincount(labels[is_in], minlength=1) >= least).tolist():
        rows, columns = (slice(max(e.start - 1, 0), e.stop + 1) for e in extent(labels == label))
        own = within[rows, columns]
        yield (rows, columns), np.where(labels[rows, columns] == label, own, np.minimum(own, -1e-3))


@dataclass
class Fields:
    tract: Tract
    random: Random
    area: float
    """The square metres of a usual field."""
    crops: Sequence[float]
    things: list[Thing] = field(default_factory=list)

    def __post_init__(self) -> None:
        down, across = np.gradient(blur(self.tract.heights, 2), self.tract.step)
        self._rise, self._is_walled = across - 1j * down, self.random.random() < 0.2
        down, across = np.gradient(self.tract.from_roads)
        self._from_road = (across - 1j * down) * (self.tract.from_roads < 0.7 * MOST_ROOM)

    def _trace(self, places: Array, within: Array) -> list[Array]:
        """Return the closed lines at which some distances are 0, the greatest first."""
        rings = sorted(outlines(within), key=lambda ring: -abs(ring.area))
        return [closed(places[0, 0] + self.tract.step * np.conj(e.points)) for e in rings]

    def _find_grain(self, places: Array, before: complex | None) -> complex:
        """Return the way that a parcel's sides take: along a road, the contours, or as before."""
        at = self.tract.locate(places)
        roads = (self._from_road[at] ** 2).sum() if before is None else 0
        if abs(roads) > 12 * self.tract.step**2:
            return complex(np.exp(0.5j * np.angle(roads)))
        if abs(rise := self._rise[at].mean()) > _TELLING_SLOPE * (1 if before is None else 2):
            return complex(rise / abs(rise))
        return before or complex(np.exp(0.5j * np.angle(((places - places.mean()) ** 2).sum())))

    def _add_boundary(self, line: Array, gates: list[float]) -> None:
        """Add a hedge or a wall along a line, with a gateway at each of these stations."""
        stations, slope = distances(line), np.abs(self._rise[self.tract.locate(line)]).mean()
        model = ITEMS.index("stonework" if self._is_walled or slope > _WALLED_SLOPE else "bush")
        half = _GATE_METRES / 2 + (model == ITEMS.index("bush"))
        ends = [0, *(at + side for at in gates for side in (-half, half)), stations[-1]]
        for start, end in zip(ends[::2], ends[1::2], strict=True):
            if end - start > 2:
                own = [start, *stations[(stations > start) & (stations < end)], end]
                points = simplified(np.interp(own, stations, line), _TOLERANCE)
                self.things.append(Thing(What.BOUNDARY, points, model))
        for at in gates:
            hinge, post = np.interp([at - _GATE_METRES / 2, at], stations, line).tolist()
            swung = (post - hinge) / abs(post - hinge) * np.exp(1j * self.random.uniform(1.1, 1.7))
            self.things.append(make_item("gate", hinge + 1.5 * swung, -1j * swung))

    def _sow(self, rings: list[Array], places: Array, way: complex) -> None:
        if not rings or len(ring := simplified(rings[0], _TOLERANCE)) < 4:
            return
        crop = self.random.choices(CROPS, self.crops)[0]
        slope = np.abs(self._rise[self.tract.locate(places)]).mean()
        crop = "pasture" if (slope > _PLOUGHED_SLOPE and crop != "orchard") or rings[1:] else crop
        turn = float(np.angle(way / (ring[1] - ring[0])))
        self.things.append(Thing(What.FIELD, ring[:-1], CROPS.index(crop), size=turn))

    def _cut(self, places: Array, within: Array, way: complex) -> Array:
        """Add a boundary across a parcel, square to a way. Return the distances from it."""
        own, step = places[within > 0], self.tract.step
        way *= np.exp(1j * self.random.uniform(-0.08, 0.08))
        start = own.mean() + way * (own / way).real.std() * self.random.uniform(-0.4, 0.4)
        across = ((own - start) / way).imag
        line = start + 1j * way * np.arange(across.min() - step, across.max() + step, 1)
        at = np.conj(line - places[0, 0]) / step
        x, y = at.real.clip(0, within.shape[1] - 1), at.imag.clip(0, len(within) - 1)
        for run in runs(bilinear_at(within.astype(np.float32), x, y) > 0.3):
            if (length := run.stop - run.start - 1) > 4:
                gate = length * self.random.uniform(0.25, 0.75)
                self._add_boundary(line[run][[0, -1]], [gate] * (length > 14))
        return ((places - start) / way).real

    def _part(self, places: Array, within: Array, before: complex | None, cuts: int) -> None:
        own = places[within > 0]
        grain = self._find_grain(own, before)
        turned = own * grain.conjugate()
        spans = turned.real.std(), turned.imag.std()
        longer, is_long = grain * (1 if spans[0] > spans[1] else 1j), max(spans) > 4 * min(spans)
        area, most = len(own) * self.tract.step**2, self.area * self.random.uniform(0.8, 2)
        if (is_last := cuts == _MOST_CUTS) or area <= most / (1 + is_long):
            rings = self._trace(places, within - _HEADLAND)
            if is_last or len(rings) < 2 or area <= self.area / 3:  # a field can have no island
                self._sow(rings, own, longer)
                return
        beyond = self._cut(places, within, longer)
        for side in (beyond, -beyond):
            for at, part in _list_parcels(np.minimum(within, side), self._least_cells):
                self._part(places[at], part, grain, cuts + 1)

    @property
    def _least_cells(self) -> float:
        return max(_SMALLEST_SHARE * self.area, 200) / self.tract.step**2

    def _enclose(self, places: Array, within: Array, is_others: Array) -> None:
        """Add the boundary round a parcel, with gates to any road, but where it `is_others`."""
        tract = self.tract
        for ring in self._trace(places, within):
            ring = along(ring, spaced(ring, 2))
            for run in runs(~is_others[tract.locate(ring)]):
                if (count := run.stop - run.start) < 8:
                    continue
                parts = np.array_split(np.arange(4, count - 4), max(2 * count // _GATE_EVERY, 1))
                away = tract.from_roads[tract.locate(ring[run])].round(-1)
                picks = (e[(away[e] + np.abs(e - e.mean()) / 50).argmin()] for e in parts if len(e))
                gates = distances(ring[run])[list(picks)]
                self._add_boundary(ring[run], gates[np.diff(gates, prepend=-99) > 20].tolist())

    def lay_out(self, within: Array, is_others: Array) -> None:
        """Add the fields of all the ground that is `within`."""
        for at, part in _list_parcels(within, 2 * self._least_cells):
            self._enclose(self.tract.places[at], part, is_others)
            self._part(self.tract.places[at], part, None, 0)
