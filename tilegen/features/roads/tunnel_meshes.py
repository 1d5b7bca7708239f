"""A tunnel's lining, and the wall at each of its portals."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...geometry.strips import Strips, make_strip
from ...look.coverings import CONCRETE, MASONRY, PANELS
from ...numerics.arrays import Array
from ...numerics.polylines import along, distances, runs
from ..common.course import Course
from ..common.hollows import MOUND_SLOPE, measure_section, trace_section
from ..common.nearness import find_places_beside
from .axis import Axis
from .design import find_design
from .tunnels import PARAPET_METRES, WALL_METRES, list_portals, make_mound

_ARCH_POINTS, _STONES = 17, 7
"""The second is the metres that one picture covers."""
_FOOTING, _PROUD, _RING, _COPING = 5, 0.4, 0.7, 0.35
"""Metres: under the road; of a wall before the tunnel; of the arch's stones; of the wall's cap."""
_PROBE_METRES = 0.25


def _trace_bore(road: Course, half: Array) -> Array:
    """Return the lining's section at each of these half-widths, from foot to foot."""
    half, height = find_design(road.feature).measure_bore(half)
    arch = trace_section(half, 0 * half + height, _ARCH_POINTS)
    feet = arch[..., [0, -1]].real - 1j * _FOOTING
    return np.concatenate([feet[..., :1], arch, feet[..., 1:]], axis=-1)


def _mark_in_bores(points: Array, roads: Sequence[Course]) -> Array:
    is_inside = np.zeros(len(points), bool)
    margin = max((each["half"].max() for each in roads), default=0) + 1
    for road, at, near in find_places_beside(points[:, :2] @ (1, 1j), roads, margin):
        z, half = (along(road[name], near.position) for name in ("z", "half"))
        half, height = find_design(road.feature).measure_bore(half)
        outside = measure_section(near.distance, points[at, 2] - z, half, 0 * half + height)
        is_inside[at] |= (outside < -0.05) & (points[at, 2] > z - _FOOTING)
    return is_inside


def _build_lining(axis: Axis, run: slice, others: Sequence[Course]) -> Strips:
    """It is open where another road's tunnel joins."""
    stations = axis.subdivide(*distances(axis.course.line)[run][[0, -1]].tolist())[:, None]
    section = _trace_bore(axis.course, axis.interpolate("half", stations[:, 0]))
    places, z = axis.find_places(stations, section.real), axis.interpolate("z", stations)
    uvs = stations / _STONES, distances(section[0]) / _STONES
    lining = make_strip(places, z + section.imag, *uvs, flip=True)
    is_inside = _mark_in_bores(lining.points[lining.faces].mean(axis=1), others)
    return lining.select_faces(~is_inside)


def _trace_wall(portal: Course, bore: Array) -> Array:
    """Return the wall's outline, with a point for each of the bore's. It hides the mound's end."""
    mound = make_mound(portal)
    top = mound.top[0] - portal["z"][0] + PARAPET_METRES
    reach = mound.reach + PARAPET_METRES
    low = top - MOUND_SLOPE * (reach - mound.half)
    right = [-reach - 1j * _FOOTING, -reach + 1j * low]
    right += [*np.linspace(right[-1], -mound.half + 1j * top, len(bore) // 4)[1:]]
    right += [*np.linspace(right[-1], 1j * top, len(bore) // 2 - len(right) + 2)[1:]]
    return np.array([*right, *-np.conj(right[-2::-1])])


def _shorten_wings(outline: Array, portal: Course, others: Sequence[Course]) -> Array:
    """Return a wall's outline, ended on each side short of any road that passes there."""
    way, ends = portal.line[1] - portal.line[0], []
    offsets = np.arange(portal["half"][0], outline.real.max() + _RING, _PROBE_METRES)
    for side in (-1, 1):
        places = portal.line[0] + 1j * side * offsets * way / abs(way)
        points = np.column_stack([places.real, places.imag, 0 * offsets + portal["z"][0] + 1])
        ends.append(side * offsets[_mark_in_bores(points, others)].min(initial=np.inf))
    least = find_design(portal.feature).measure_bore(portal["half"][0])[0] + _RING
    return outline.real.clip(min(ends[0], -least), max(ends[1], least)) + 1j * outline.imag


def _build_portal(portal: Course, others: Sequence[Course]) -> Iterator[Strips]:
    way = portal.line[1] - portal.line[0]
    way, start, z = way / abs(way), portal.line[0], portal["z"][0]
    bore = _trace_bore(portal, portal["half"][0])
    outline, middle = _shorten_wings(_trace_wall(portal, bore), portal, others), 1j * bore[1].imag
    ring = bore + _RING * np.exp(1j * np.angle(bore - middle))
    ring[[0, -1]] = ring[[1, -2]].real - 1j * _FOOTING
    cap, front, back = outline + 1j * _COPING, -_PROUD, WALL_METRES

    def span(first: Array, near: float, second: Array, far: float, flip: bool = False) -> Strips:
        """Join two sections, each so many metres into the tunnel."""
        sections, depths = np.array([first, second]), np.array([[near], [far]])
        places = start + way * (depths + 1j * sections.real)
        uvs = sections.real, sections.imag
        if near != far or (first is bore and second is ring):  # the stones follow the edge
            uvs = np.abs(sections - first) + depths, distances(first)
        return make_strip(places, z + sections.imag, uvs[0] / _STONES, uvs[1] / _STONES, flip)

    proud = front - _COPING / 2
    yield span(bore, proud, bore, 0, flip=True)
    yield span(bore, proud, ring, proud)
    yield span(ring, proud, ring, front)
    yield span(ring, front, outline, front)
    yield span(outline, front, outline, proud)
    yield span(outline, proud, cap, proud)
    yield span(cap, proud, cap, back)
    yield span(cap, back, ring, back)


def build_tunnels(axis: Axis, others: Sequence[Course]) -> list[Strips]:
    road = axis.course
    parts = [_build_lining(axis, run, others) for run in runs(road.get_column("tunnel") > 0)]
    parts += (each for portal in list_portals(road) for each in _build_portal(portal, others))
    covering = PANELS if find_design(road.feature).surface.bridge is CONCRETE else MASONRY
    return [each.paint(covering.name) for each in parts]
