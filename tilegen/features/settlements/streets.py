"""Growing a village's streets: each leaves a road, and feels its way over the ground."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from ...numerics.arrays import Array
from ...numerics.polylines import along, distances, greatest_near, lefts, spaced
from ...project.feature_settings import parse_feature
from ..common.course import STREET, Course, enclose_line, select_kind, select_touching
from ..roads.adopting import lay_among
from ..roads.alone import lay_alone
from ..roads.hanging import leaves_hanging
from ..roads.line import trace_drawn
from .tract import BED_CELLS, Tract

_STEP, _TURNS = 7.0, np.linspace(-0.27, 0.27, 7)
_EASY_GRADE, _STEEPEST, _MAX_GRADE = 0.06, 0.2, 24
"""Rise over run: that costs nothing, and that the ground may have. Then its promise in per cent."""
_APART, _CLEAR, _JOINS_WITHIN = 48, 27, 24
"""Metres from other streets: that it prefers, that a new one needs, and at which it joins one."""
_SHORTEST, _LONGEST_BRIDGE, _DEEPEST_WORKS = 35, 32, 2.6
_TOUCHING, _LONGEST_JOIN = 14, 250


class Streets:
    """The roads in a village, and those that it adds."""

    def __init__(self, name: str, tract: Tract, earlier: Sequence[Course]) -> None:
        self._name, self._tract, self._earlier = name, tract, list(earlier)
        self.roads, self.grown = list[Course](), list[Course]()
        self._points, self._lefts = np.empty((2, 0), complex)
        self._heights, self._may_join = np.empty(0), np.empty(0, bool)
        for road in select_kind(earlier, "road"):
            self._note(road)

    def _note(self, road: Course) -> None:
        self._tract.avoid(road, BED_CELLS * self._tract.site.cell + 2)
        self.roads.append(road)
        every = slice(None, None, max(round(4 / np.abs(np.diff(road.line)).mean()), 1))
        at = np.unique(np.append(np.arange(len(road.line))[every], len(road.line) - 1))
        at = at[road.get_column("tunnel")[at] == 0]
        self._points = np.append(self._points, road.line[at])
        self._lefts = np.append(self._lefts, lefts(road.line)[at])
        self._heights = np.append(self._heights, road["z"][at])
        self._may_join = np.append(self._may_join, self.mark_level(road, 4)[at])

    def mark_level(self, road: Course, spare: int = 0) -> Array:
        """Return a mask of a road's points that lie in the village, and about on its ground."""
        at = self._tract.locate(road.line)
        is_off = np.abs(road["z"] - self._tract.heights[at]) > _DEEPEST_WORKS
        is_off |= road["bridge"] + road.get_column("hollow") > 0
        is_near = np.abs(self._tract.places[at] - road.line) < 2 * self._tract.step
        return self._tract.is_own[at] & is_near & ~greatest_near(is_off, spare)

    def measure_length(self, middle: complex, radius: float) -> float:
        """Return the metres of road within a circle along which houses could stand."""
        return 4.0 * int((self._may_join & (np.abs(self._points - middle) < radius)).sum())

    def list_nearest(self, place: complex) -> Array:
        """Return the places at which a street could join a road, the nearest first."""
        points = self._points[self._may_join]
        return points[np.argsort(np.abs(points - place), kind="stable")]

    def _measure_apart(self, places: Array) -> Array:
        return np.abs(places[:, None] - self._points).min(axis=1, initial=np.inf)

    def _cross_water(self, place: complex, way: complex) -> Array | None:
        """Return the points straight on over a stream just ahead, if it can be bridged."""
        tract, steps = self._tract, np.arange(2, _LONGEST_BRIDGE + 4 * _STEP, 2)
        at = tract.locate(place + way * steps)
        wet = np.flatnonzero(tract.is_wet[at])
        if not len(wet) or steps[wet[0]] > 2.5 * _STEP or np.ptp(steps[wet]) > _LONGEST_BRIDGE:
            return None
        end = wet[-1] + round(_STEP)
        if end >= len(steps) or not tract.is_own[at][end] or tract.from_works[at].min() < 3:
            return None
        line = place + way * np.linspace(0, steps[end], 5)[1:]
        return line if self._measure_apart(line[1:]).min() > _JOINS_WITHIN / 2 else None

    def _join_ahead(self, place: complex, way: complex) -> complex | None:
        steps = (self._points - place) / way
        is_ahead = (
            self._may_join & (np.abs(np.angle(steps)) < 0.5) & (np.abs(steps) < _JOINS_WITHIN)
        )
        is_ahead &= np.abs((self._lefts / way).real) > 0.75
        if not is_ahead.any():
            return None
        return complex(self._points[np.where(is_ahead, np.abs(steps), np.inf).argmin()])

    def walk(self, start: complex, way: complex, length: float, random: Random) -> Array:
        """Return a line that keeps to gentle dry ground, and apart from other roads or to one."""
        tract, line, phase = self._tract, [start], random.uniform(0, math.tau)
        while (gone := _STEP * (len(line) - 1)) < length:
            if (bridge := self._cross_water(here := line[-1], way)) is not None:
                line += bridge.tolist()
                continue
            if gone > _SHORTEST and (end := self._join_ahead(here, way)):
                return np.array([*line, end])
            turns = _TURNS * (1 if gone else 0.3)
            ways = way * np.exp(1j * turns)
            at = tract.locate(here + _STEP * np.outer((0, 1, 2, 3), ways))
            grades = np.abs(np.diff(tract.heights[at], axis=0)) / _STEP
            is_barred = tract.is_shore[at] | ~tract.is_own[at] | (tract.from_works[at] < 3)
            apart = self._measure_apart(np.append(here + 3 * _STEP * ways, here + _STEP * ways))
            costs = 25 * (grades.mean(axis=0) - _EASY_GRADE).clip(0) + is_barred[2:].sum(axis=0)
            costs += 4 * (turns - 0.1 * math.sin(phase + gone / 31)) ** 2
            costs += 0.6 * (1 - apart[: len(ways)] / _APART).clip(0) * (gone > _SHORTEST)
            is_shut = is_barred[1] | (grades[0] > _STEEPEST * (1 if gone > _STEP else 1.6))
            is_shut |= apart[len(ways) :] < min(0.7 * gone, _JOINS_WITHIN - 3)
            if is_shut.all():
                break
            way = complex(ways[np.where(is_shut, np.inf, costs).argmin()])
            line.append(here + _STEP * way)
        return np.array(line)

    def lay(self, line: Array, width: float, surface: str, end: float | None = None) -> bool:
        """Add a street along a line, to a height at its `end`, if it then lies as a road should."""
        tract, name = self._tract, f"{self._name} street {len(self.grown) + 1}"
        points = [[each.real, each.imag] for each in line.tolist()]
        points[-1] += [end] if end is not None else []
        table = {"kind": "road", "points": points, "width": width, "surface": surface}
        keys = {"max_grade": _MAX_GRADE, "tunnels": False, "clearance": 0.3}
        feature, cell = parse_feature(name, table | keys, name), tract.site.cell
        near = select_touching([*self._earlier, *self.grown], enclose_line(line, 30 + 4 * cell))
        road = lay_alone(feature, tract.site, near, trace_drawn(feature, cell))
        roads = select_kind(near, "road")
        road = lay_among(road.change(**{STREET: 1}), roads, cell)
        works = np.abs(road["z"] - road["natural"]) * (road["bridge"] == 0)
        grades = 100 * np.abs(np.diff(road["z"]) / np.diff(distances(road.line)))
        is_sound = works.max() < _DEEPEST_WORKS + 1 and grades.max() < _MAX_GRADE
        is_sound &= not road["span"][0] and (end is not None or not road["bridge"][-1])
        if not is_sound or leaves_hanging(road, roads, cell):
            return False
        self.grown.append(road)
        self._note(road)
        return True

    def lead(self, line: Array, width: float, surface: str, end: float | None = None) -> bool:
        """Add a street along a line of a few points, if nothing is in its way."""
        at = self._tract.locate(along(line, spaced(line, 2))[:-6])
        is_clear = self._tract.from_works[at].min(initial=np.inf) > 3
        is_short = self._tract.is_wet[at].sum() * 2 < _LONGEST_BRIDGE
        return bool(is_clear and is_short) and self.lay(line, width, surface, end)

    def join_strays(self, middle: complex, surface: str) -> None:
        """Add a street to each road in the village that none from the middle leads to."""
        waiting = [
            road.line[is_in] for road in self.roads if (is_in := self.mark_level(road, 4)).any()
        ]
        joined = np.array([middle])
        while waiting:
            gaps = [np.abs(line[::2, None] - joined) for line in waiting]
            line = waiting.pop(n := int(np.argmin([each.min() for each in gaps])))
            theirs, ours = np.unravel_index(gaps[n].argmin(), gaps[n].shape)
            ends = np.array([joined[ours], line[2 * theirs]])
            if _TOUCHING < gaps[n].min() < _LONGEST_JOIN and self.lead(ends, 4, surface):
                joined = np.append(joined, self.grown[-1].line[::2])
            joined = np.append(joined, line[::2])

    def try_branch(
        self,
        start: complex,
        way: complex,
        length: float,
        width: float,
        surface: str,
        random: Random,
    ) -> bool:
        line = self.walk(start, way, length, random)
        return distances(line)[-1] >= _SHORTEST and self.lay(line, width, surface)

    def list_branches(self, middle: complex, radius: float, random: Random) -> list[Array]:
        """Return pairs of a place and a heading for new streets, those near the middle first."""
        at = np.flatnonzero(self._may_join & (np.abs(self._points - middle) < radius))[::2]
        starts, ways = np.tile(self._points[at], 2), np.append(self._lefts[at], -self._lefts[at])
        luck = np.random.default_rng(random.getrandbits(32)).random((2, len(ways)))
        ways = ways * np.exp(0.5j * (luck[0] - 0.5))
        order = np.argsort(np.abs(starts - middle) + 0.4 * radius * luck[1], kind="stable")
        return list(np.column_stack([starts, ways])[order])

    def is_clear(self, start: complex, way: complex) -> bool:
        """Return whether a street could go some way from here, with room for plots beside it."""
        probes = start + way * np.array([_CLEAR + 3, _APART])
        at = self._tract.locate(start + way * np.arange(_STEP, _APART, _STEP))
        is_free = self._tract.is_own[at].all() and not self._tract.is_taken[at].any()
        return bool(is_free and (self._measure_apart(probes) > (_CLEAR, 0.8 * _APART)).all())
