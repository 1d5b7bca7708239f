"""A row's line, and the stretches of it that roads leave free."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ...numerics.polylines import distances, encloses, runs
from ...project.names import BUILDINGS, MODELS, OUTCROP, SHRUBS
from .course import Course, select_kind
from .nearness import find_places_beside


class Make(NamedTuple):
    """A model's usual metres from one piece to the next, and from its line to its side."""

    spacing: float
    girth: float


BUILT = {
    "fence": Make(2.5, 0.1),
    "wall": Make(1.5, 0.35),
    "hedge": Make(0.7, 0.7),
    "rail": Make(2, 0.15),
    "lamp": Make(25, 0.2),
}
"""The models that are built as one mesh. The others are items, as scatter is."""
_PLANTED = {"bush": Make(2.5, 1.5), "rock": Make(4, 1.5), "cactus": Make(6, 1.5)}
_PLANTED |= dict.fromkeys(SHRUBS, _PLANTED["bush"])
_PLANTED |= dict.fromkeys((*BUILDINGS, OUTCROP), Make(20, 9))
_TREE = Make(10, 2)
ROW_MODELS = (*BUILT, *MODELS)
MOST_PIECES = 20_000
_GAP_MARGIN, _FLARE_SHARE = 0.25, 0.5
"""How far a gap reaches beyond a road's edge: in metres, and in half-widths of another's."""
_GAP_STEP, _CORNER = 0.25, math.radians(20)


def get_make(model: str) -> Make:
    return BUILT.get(model) or _PLANTED.get(model, _TREE)


def find_girth(model: str) -> float:
    return get_make(model).girth


@dataclass(frozen=True, eq=False)
class Row:
    """A station is metres along its line."""

    name: str
    """Its feature's."""
    line: Array
    model: str
    object: str
    spacing: float | None
    front: int
    """1 if it faces to the left, and -1 if to the right."""
    left_out: Array | None = None
    """For the side of a road, a mask of its points on bridges and in tunnels."""

    @property
    def is_built(self) -> bool:
        return self.model in BUILT and not self.object

    @property
    def gives_way_to(self) -> tuple[str, ...]:
        return ("road",) if self.left_out is None else ("road", "pad")

    @property
    def is_loop(self) -> bool:
        return bool(self.line[0] == self.line[-1])

    @cached_property
    def stations(self) -> Array:
        return distances(self.line)

    @cached_property
    def corners(self) -> Array:
        """The stations at which it turns sharply."""
        ways = np.diff(self.line)
        return self.stations[1:-1][np.abs(np.angle(ways[1:] * np.conj(ways[:-1]))) > _CORNER]

    def interpolate(self, values: Array, stations: Array) -> Array:
        return np.interp(stations, self.stations, values)

    def _mark_beside(self, stations: Array, road: Course, part: Array, margin: float) -> Array:
        """Return a mask of the stations within a margin of the marked part of a road."""
        places, is_on = self.interpolate(self.line, stations), np.zeros(len(stations), bool)
        for run in runs(part):
            own = [road.select_points(run)] if run.stop - run.start > 1 and len(places) else []
            for _, at, _ in find_places_beside(places, own, margin):
                is_on[at] = True
        return is_on

    def mark_gaps(
        self, stations: Array, others: Sequence[Course], crown: float | None = None
    ) -> Array:
        """Return a mask of the stations at which it would be in the way.

        `crown` is the radius of something tall, which must keep that far from any bridge.
        """
        is_gap, margin = np.zeros(len(stations), bool), _GAP_MARGIN + find_girth(self.model)
        if self.left_out is not None:
            is_gap |= self.interpolate(1.0 * self.left_out, stations) > 0.99
        for road in select_kind(others, "road"):
            bedded = road["span"] + road.get_column("tunnel") == 0
            # A junction flares, so the gap is longer where it truly crosses, but not beside a road.
            flare = _FLARE_SHARE * float(road["half"].max()) * (road.feature.name != self.name)
            at = np.flatnonzero(self._mark_beside(stations, road, bedded, margin + flare))
            for shift in {0, -flare, flare}:
                is_gap[at] |= self._mark_beside(stations[at] + shift, road, bedded, margin)
            if crown:
                is_gap |= self._mark_beside(stations, road, road["span"] > 0, crown)
        for pad in select_kind(others, "pad"):
            is_gap |= encloses(pad.feature.line, self.interpolate(self.line, stations))
        return is_gap

    def list_stretches(self, others: Sequence[Course], spacing: float) -> Iterator[Array]:
        """Yield the stations of the posts of each unbroken stretch. Each corner has one."""
        length = float(self.stations[-1])
        spacing = max(spacing, length / MOST_PIECES)
        probes = np.linspace(0, length, min(math.ceil(length / _GAP_STEP), 4 * MOST_PIECES) + 1)
        for run in runs(~self.mark_gaps(probes, others)):
            start, end = probes[run][[0, -1]]
            if end - start > min(spacing / 3, 1):
                ends = [start, *self.corners[(self.corners > start) & (self.corners < end)], end]
                counts = np.maximum(np.rint(np.diff(ends) / spacing), 1)
                counts = np.concatenate([[0], np.cumsum(counts)])
                yield np.interp(np.arange(counts[-1] + 1), counts, ends)

    def space_evenly(self, spacing: float) -> Array:
        """Return the stations of single things: exactly so far apart, but round a loop evenly."""
        length = float(self.stations[-1])
        spacing = max(spacing, length / MOST_PIECES)
        if self.is_loop:
            return np.linspace(0, length, max(round(length / spacing), 1), endpoint=False)
        return np.arange(0, length + 0.01, spacing)

    def find_ways(self, stations: Array) -> Array:
        """Return the unit steps along it."""
        ways = np.subtract(*(self.interpolate(self.line, stations + each) for each in (0.5, -0.5)))
        return np.exp(1j * np.angle(ways))
