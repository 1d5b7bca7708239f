"""The floors of caves: from the ground at a mouth, through fixed heights and other caves."""

from collections.abc import Sequence

import numpy as np

from ...geometry.drawn import fixed_heights
from ...numerics.arrays import Array
from ...numerics.polylines import along, beside, distances, runs
from ..common.course import Course
from ..common.hollows import ROOF_METRES

_FLAT_SLOPE = 0.04
"""Ground before a mouth that rises less is walked on as it is."""
_THROUGH_SLOPE, _BRANCH_SLOPE = 0.15, 0.35
"""The steepest that a floor becomes by itself: to come out again, and to meet another."""
_CHAMBER_GROWTH = 0.6
"""The power of its width by which a chamber is higher."""
_LEAST_COVERED = 0.4
"""The share of its length, under which it may have been drawn the wrong way."""
_KERB_METRES = 0.15
_APART_METRES = 3
"""The least rock between two passages of which one passes over."""


def _find_verge(natural: Array, paved: slice) -> int:
    """Return the last point of a paved run that lies about as low as its middle."""
    own = natural[paved]
    return paved.start + int(np.flatnonzero(own < own[len(own) // 2] + _KERB_METRES)[-1])


def _find_mouth(stations: Array, natural: Array, is_paved: Array, depth: float) -> int:
    """Return the point at the foot of the slope that a line leads into.

    That is past any road or pad which its way in would cut through.
    """
    covered = np.flatnonzero(natural > np.minimum.accumulate(natural) + depth)
    before = slice(covered[0] if len(covered) else 1)
    mouth = int((natural - _FLAT_SLOPE * stations)[before].argmin())
    for run in (each for each in runs(is_paved) if each.stop < len(natural) - 2):
        least = natural[mouth] + depth + ROOF_METRES
        is_outside = run.start <= mouth or natural[mouth : run.start].max() < least + depth
        if run.stop > mouth and is_outside and natural[run].min() < least:
            mouth = _find_verge(natural, run)
    return mouth


def _lead_inward(cave: Course, known: Array, depth: float) -> tuple[Array, Array]:
    """Return the floor through the `known` heights, and a mask of the points that are hollowed."""
    stations, natural, is_paved = distances(cave.line), cave["dry"], cave["paved"] > 0
    known, first, last = known.copy(), 0, len(known) - 1
    if np.isnan(known[0]):
        given = np.flatnonzero(np.isfinite(known))
        first = min([_find_mouth(stations, natural, is_paved, depth), *(given[:1] // 2)])
        known[first] = natural[first]
    anchor = np.flatnonzero(np.isfinite(known))[-1]
    out = last - _find_mouth(stations[-1] - stations[::-1], natural[::-1], is_paved[::-1], depth)
    is_in_reach = abs(natural[out] - known[anchor]) < _THROUGH_SLOPE * (stations - stations[anchor])
    if is_in_reach[out] and natural[anchor:out].max() > natural[out] + depth:
        known[out] = natural[out]
    given = np.flatnonzero(np.isfinite(known))
    floor = np.interp(stations, stations[given], known[given])
    under = np.flatnonzero(natural > floor + 0.01)
    last = min(last, max([*under[-1:] + 1, first + 1]), *[out] * bool(given[-1] == out > first))
    index = np.arange(len(floor))
    is_hollow = (index >= first) & (index <= last)
    return np.where(is_hollow, floor, natural), is_hollow


def _list_meetings(cave: Course, other: Course) -> list[tuple[slice, Array]]:
    """Return each run of a cave's points that lie in another's passage, with that one's floor."""
    other = other.select_points(other["hollow"] > 0)
    near = beside(cave.line, other.line, other["half"] + cave["half"].min())
    floor = along(other["z"], near.position)
    return [(run, floor[run]) for run in runs(np.isfinite(near.distance))]


def _find_floor(cave: Course, fixed: Array, others: Sequence[Course]) -> tuple[Array, Array]:
    stations, natural, known = distances(cave.line), cave["natural"], fixed.copy()
    headroom = cave.feature["height"]
    depth, meetings = headroom + ROOF_METRES, (e for c in others for e in _list_meetings(cave, c))
    for run, theirs in sorted(meetings, key=lambda each: each[0].start):
        floor, is_hollow = _lead_inward(cave, known, depth)
        step = np.abs(floor[run] - theirs).min()
        anchors = np.flatnonzero(np.isfinite(known) | (np.cumsum(is_hollow) == 1))
        room = np.abs(stations[anchors, None] - stations[run]).min()
        is_branch = run.start == 0 and natural[0] > theirs[0] + depth
        is_near = step < headroom + _APART_METRES or run.stop == len(known)
        if np.isnan(fixed[run]).all() and (is_branch or (is_near and step < _BRANCH_SLOPE * room)):
            known[run] = theirs
    return _lead_inward(cave, known, depth)


def lay_floor(cave: Course, others: Sequence[Course]) -> Course:
    """Return a cave with its floor and its heights, joined to any of the others that it meets.

    One that has far more rock overhead if it is turned round was drawn towards its mouth.
    """
    fixed, natural = fixed_heights(cave.feature, cave["position"]), cave["natural"]
    (floor, is_hollow), headroom = _find_floor(cave, fixed, others), cave.feature["height"]
    if (covered := np.mean(natural - floor > headroom + ROOF_METRES)) < _LEAST_COVERED:
        back = _find_floor(cave.select_points(slice(None, None, -1)), fixed[::-1], others)
        if np.mean(natural - back[0][::-1] > headroom + ROOF_METRES) > 2 * covered:
            floor, is_hollow = (each[::-1] for each in back)
    # A chamber is higher as far as the rock over it allows.
    wanted = headroom * (cave["half"] / cave["half"].min()) ** _CHAMBER_GROWTH
    height = np.clip(0.65 * (natural - floor) - ROOF_METRES, headroom, wanted)
    return cave.change(z=floor, hollow=is_hollow, height=height)


def ends_within(cave: Course, other: Course) -> bool:
    """Return whether a cave branches off another, and does not merely share its first point."""
    is_near = np.abs(other.line - cave.line[[0, -1], None]) < other["half"] + cave["half"].min()
    return bool((is_near.any(axis=1) & ~is_near[:, 0]).any())
