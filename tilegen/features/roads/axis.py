"""A road's centre line as a smooth curve, read at any distance along it."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ...numerics.polylines import Beside, along, beside, distances, greatest_near
from ..common.course import Course
from ..common.nearness import find_places_beside

SIDES = np.array([-1, 1])
"""Right and left."""
_MOST_TURN = 0.07
"""The radians by which a mesh's edge may turn at one vertex."""
_BEND_ROOM = 0.95
"""The share of a bend's radius that an inner edge may use. Farther in, it would run backwards."""
_SAME_ROAD, _SAME_METRES = 0.8, 2.5
"""The half-widths, and the most metres, by which a point over or under a road counts as on it."""


class Axis:
    """A station is metres along the road from its start, and an offset is metres to its left."""

    def __init__(self, course: Course) -> None:
        distinct = np.abs(np.diff(course.line, prepend=np.inf)) > 1e-3
        self.course, self._line = course, course.line[distinct]
        self.columns = {name: values[distinct] for name, values in course.columns.items()}
        """The course's columns, with a value for each of `stations`."""
        self.stations, self.width = distances(self._line), 2 * float(course["half"].mean())
        is_line = len(self._line) > 1
        self._tangents = np.gradient(self._line, self.stations) if is_line else np.ones(1, complex)
        if course.is_loop:
            self._tangents[[0, -1]] = self._tangents[[0, -1]].sum()
        self._tangents /= np.abs(self._tangents) + 1e-12
        self._turns = np.angle(self._tangents[1:] * self._tangents[:-1].conj())

    def interpolate(self, column: str, stations: Array) -> Array:
        return np.interp(stations, self.stations, self.columns[column])

    @cached_property
    def _mesh_stations(self) -> Array:
        counts = np.concatenate([[0], np.cumsum(np.abs(self._turns) // _MOST_TURN + 1)])
        return np.interp(np.arange(counts[-1] + 1), counts, self.stations)

    def subdivide(self, start: float, end: float) -> Array:
        """Return the stations of a mesh's rows from one to another, closer together in bends."""
        first, last = self._mesh_stations.searchsorted((start + 0.01, end - 0.01))
        return np.concatenate([[start], self._mesh_stations[first:last], [end]])

    def subdivide_run(self, run: slice) -> Array:
        """Return those rows for a run of its own `stations`."""
        return self.subdivide(*self.stations[run][[0, -1]].tolist())

    @cached_property
    def _bends(self) -> tuple[Array, Array, Array]:
        """The segments' middles, and one over the room to their left and right."""
        curvature = self._turns / np.diff(self.stations)
        left, right = (
            _BEND_ROOM / (greatest_near(each.clip(0), 1) + 1e-9) for each in (curvature, -curvature)
        )
        return (self.stations[1:] + self.stations[:-1]) / 2, 1 / left, 1 / right

    def find_places(self, stations: Array, offsets: Array) -> Array:
        """Return places beside a cubic Hermite curve, which runs straight on past its ends."""
        within = stations.clip(0, self.stations[-1])
        n = (np.searchsorted(self.stations, within, "right") - 1).clip(0, len(self.stations) - 2)
        length = self.stations[n + 1] - self.stations[n]
        t = (within - self.stations[n]) / length
        chord = (self._line[n + 1] - self._line[n]) / length
        first, last = self._tangents[n], self._tangents[n + 1]
        bulge = t * (1 - t) * ((1 - t) * (first - chord) - t * (last - chord))
        tangent = first + t * (last - first)
        tangent /= np.abs(tangent) + 1e-12
        middles, *limits = self._bends
        room_left, room_right = (1 / np.interp(within, middles, each) for each in limits)
        centre = self._line[n] + length * (t * chord + bulge)
        return centre + tangent * (stations - within + 1j * offsets.clip(-room_right, room_left))

    def find_frames(self, stations: Array) -> tuple[Array, Array]:
        """Return the places on the line, and the unit steps to their left."""
        middle = self.find_places(stations, 0 * stations)
        left = self.find_places(stations, 0 * stations + 0.01) - middle
        return middle, left / (np.abs(left) + 1e-12)

    def find_heights(self, stations: Array, offsets: Array) -> Array:
        """Return the heights of the road's plane, which keeps its slope past its ends."""
        z, before, after = self.columns["z"], [0, -2], [1, -1]
        slopes = (z[after] - z[before]) / (self.stations[after] - self.stations[before])
        beyond_start, beyond_end = np.minimum(stations, 0), stations - self.stations[-1]
        past = slopes[0] * beyond_start + slopes[1] * np.maximum(beyond_end, 0)
        return self.interpolate("z", stations) + past + self.interpolate("tilt", stations) * offsets

    def find_edge(
        self, stations: Array, out: Array | float, side: Array | int
    ) -> tuple[Array, Array]:
        """Return the places `out` widths beyond an edge of the road, and that edge's heights."""
        half = self.interpolate("half", stations)
        places = self.find_places(stations, side * (half + out * self.width))
        return places, self.find_heights(stations, side * half)


def _compute_plane(road: Course, near: Beside) -> Array:
    """Return the heights of a road's plane, which keeps its slope past its ends."""
    z, last = road["z"], len(road.line) - 1
    slopes = np.diff(z)[[0, -1]] / (np.abs(np.diff(road.line))[[0, -1]] + 1e-9)
    past_end = np.sqrt(np.maximum(near.distance**2 - near.offset**2, 0))
    onward = slopes[1] * (near.position == last) - slopes[0] * (near.position == 0)
    aside = along(road["tilt"], near.position) * near.offset
    return along(z, near.position) + aside + onward * past_end


def measure_plane(road: Course, places: Array, reach: float) -> Array:
    """Return the heights of a road's plane at places that are within reach of its line."""
    return _compute_plane(road, beside(places, road.line, reach))


class Underfoot(NamedTuple):
    """The roads that some points are on, or nearly. Both are infinite where there is none."""

    lowest: Array
    """The height of the lowest of their surfaces."""
    away: Array
    """The metres beyond the nearest one's side. Past its end, a road has no side."""


def find_underfoot(roads: Iterable[Course], places: Array, z: Array, margin: float) -> Underfoot:
    """A point counts up to `margin` metres beyond a road's edge, unless it passes over or under."""
    (lowest, away), z = np.full((2, places.size), np.inf), np.broadcast_to(z, places.shape).ravel()
    for road, at, near in find_places_beside(places.ravel(), roads, margin):
        surface, position = _compute_plane(road, near), near.position
        is_on = np.abs(surface - z[at]) < min(_SAME_ROAD * road["half"].max(), _SAME_METRES)
        is_abreast = road.is_loop | (position > 0) & (position < len(road.line) - 1)
        beyond = near.distance - along(road["half"], position)
        lowest[at] = np.where(is_on, np.minimum(lowest[at], surface), lowest[at])
        away[at] = np.where(is_on & is_abreast, np.minimum(away[at], beyond), away[at])
    return Underfoot(lowest.reshape(places.shape), away.reshape(places.shape))
