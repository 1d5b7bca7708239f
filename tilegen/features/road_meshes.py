"""The meshes of a world's roads: a ribbon on each bed, and the masonry of their bridges."""

from collections.abc import Sequence

import numpy as np

from ..geometry.strips import Strips, make_strip
from ..look.road_textures import BRIDGES, ROADS, VERGE
from ..numerics.arrays import Array
from .bridges import build_bridges
from .course import Course, select_kind
from .road_axis import Axis, compute_lift, find_lowest_surface

_ACROSS = np.array([-1, -1, -1, -1, -0.8, 0, 0.8, 1, 1, 1, 1])
"""The ribbon's columns, in half widths."""
_OUT = np.array([-1, -0.9, -0.8, 0, 0, 0, 0, 0, 0.8, 0.9, 1])
_DOWN = np.array([5, 1.3, 1.1, 0, 0, 0, 0, 0, 1.1, 1.3, 5])
"""Its verges: outwards in verges, and down in lifts. They end deeper than a bed may sag."""
_NOSE = np.array([[0.3, 0.55, 0.8, 0.95, 1], [0.97, 0.86, 0.62, 0.35, 0.3], [0, 0.1, 0.6, 1.2, 5]])
"""The rows of a rounded end: onwards in half widths, their share of the width, down in lifts."""
_VERGE_ON_BRIDGES = 0.25
"""The share of a verge that is left there, so that it ends within the parapet."""
_DIP, _OVERLAP = 0.25, 0.05
"""It passes so many lifts under a road that it joins, and ends so many widths within it."""


def _build_ribbon(axis: Axis, earlier: Sequence[Course], lift: float) -> Strips:
    """Return a road's surface. u runs from 0 to 1 between its verges' feet, and v is in widths."""
    length, (onward, narrowing, sunk) = axis.stations[-1], _NOSE
    first, last = (0 if axis.columns["bridge"][end] else len(onward) for end in (0, -1))
    body, end_halves = axis.subdivide(0, length), axis.columns["half"][[0, -1]]

    def add_noses(before: Array, middle: Array, after: Array) -> Array:
        """Return a value for each row. An end that is on a bridge has no nose."""
        return np.concatenate([before[:first][::-1], middle, after[:last]])[:, None]

    stations = add_noses(-onward * end_halves[0], body, length + onward * end_halves[1])
    full_half = axis.interpolate("half", stations)
    half = full_half * add_noses(narrowing, np.ones_like(body), narrowing)
    bridge, verge = axis.interpolate("bridge", stations), VERGE / (0.5 - VERGE)
    across = _ACROSS + _OUT * verge * (1 - (1 - _VERGE_ON_BRIDGES) * bridge)
    down = np.maximum(_DOWN * (1 - bridge), add_noses(sunk, np.zeros_like(body), sunk))
    places = axis.find_places(stations, half * across)
    z = axis.find_heights(stations, half * across) - lift * down
    # It passes under the edge of a road that it joins, so that the two never lie in one plane.
    z = np.minimum(z, find_lowest_surface(earlier, places, z, 0) - _DIP * lift)
    u = 0.5 - (0.5 - VERGE) * across * half / full_half
    ribbon = make_strip(places, z, u, stations / axis.width)
    x, y, z = ribbon.points.T
    hidden = np.isfinite(find_lowest_surface(earlier, x + 1j * y, z, -_OVERLAP * axis.width))
    return ribbon.select_faces(~hidden[ribbon.faces].all(axis=1))


def build_road_meshes(
    road: Course, earlier: Sequence[Course], later: Sequence[Course], cell: float
) -> dict[str, list[Strips]]:
    """Return the parts of a road and of its bridges, by their mesh's name."""
    if len((axis := Axis(road)).stations) < 2:
        return {}
    under, rivers = select_kind(earlier, "road"), select_kind([*earlier, *later], "river")
    return {
        ROADS: [_build_ribbon(axis, under, compute_lift(cell))],
        BRIDGES: list(build_bridges(axis, under, select_kind(later, "road"), rivers)),
    }
