"""Where a road comes to an earlier one or back to itself, and whether it meets or passes over."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple
from weakref import ref

import numpy as np

from ...memo import OwnedMemo
from ...numerics.arrays import Array
from ...numerics.polylines import Beside, along, beside, distances, runs
from ..common.course import Course, list_open_parts
from ..common.hollows import ROOF_METRES
from ..common.nearness import find_own_returns, find_places_beside
from ..common.works import QUAD_DIAGONAL
from .design import find_design

_RAISED_FROM = 0.7
"""A road that alone has this share of the height that it needs is raised to pass over another."""
_SPARE_POINTS, _LONGEST_OWN_RUN = 3, 20
_LONGEST_JUNCTION = 6
"""In margins."""
_SHORTEST_LOOP = 4
"""In margins. A road that is back sooner has only made a hairpin."""


class Meeting(NamedTuple):
    """A run of a later road's points beside a part of an earlier road, which may be itself."""

    run: slice
    major: str
    part: Array
    """The indices of its points, which may run on round a loop."""
    near: Beside
    """Where the run lies beside that part."""
    above: float
    """The metres by which the later one is the higher if one passes over, and else 0."""
    touches: Array
    """A mask of the run's points at which the two surfaces overlap."""

    @property
    def indices(self) -> Array:
        """The earlier road's nearest point to each of the run's."""
        return self.part[np.rint(self.near.position).astype(int)]


_MEETINGS = OwnedMemo[list[Meeting]]()


def get_alone(road: Course) -> Array:
    """Return the heights that a road has alone. One from an earlier release has only its own."""
    return road.columns.get("alone", road["z"])


def compute_separation(upper: Course, lower: Course) -> float:
    """Return the metres by which one road's surface must be over another's, to pass it."""
    return find_design(lower.feature).headroom + find_design(upper.feature).deck


def compute_margin(road: Course, cell: float) -> float:
    """Return the metres beyond another road's edge within which this one's bed would disturb it."""
    return float(road["half"].max()) + (QUAD_DIAGONAL + 0.75) * cell


def widen_run(road: Course, at: Array, spare: int) -> Array:
    """Return the indices from a few before some of a road's points to a few after them."""
    last = len(road.line) - 1
    if not road.is_loop:
        return np.arange(max(at.min() - spare, 0), min(at.max() + spare, last) + 1)
    at = np.unwrap(at, period=last).astype(int)
    spare = min(spare, max((last - np.ptp(at) - 1) // 2, 0))
    return np.arange(at.min() - spare, at.max() + spare + 1) % last


def is_shared(road: Course, meeting: Meeting, cell: float) -> bool:
    """Return whether two roads touch for longer than they would at a junction."""
    length = distances(road.line[meeting.run][meeting.touches])[-1]
    return bool(length > _LONGEST_JUNCTION * compute_margin(road, cell))


def _may_pass(road: Course, at: Array) -> bool:
    """Return whether a road goes on from both sides of these points."""
    return road.is_loop or bool(at.min() > 0 and at.max() < len(road.line) - 1)


def _describe(road: Course, run: slice, other: Course, at: Array, cell: float) -> Meeting | None:
    """Return how a run meets another road, by whose points `at` it lies. None if they need not."""
    # An end just beyond could not come back to its own ground without a kink.
    count = len(road.line)
    start = run.start * (run.start > _SPARE_POINTS)
    run = slice(start, count if run.stop >= count - _SPARE_POINTS else run.stop)
    reach = compute_margin(road, cell) + 2 * float(other["half"].max())
    spare = _SPARE_POINTS + round(reach / (np.abs(np.diff(other.line)).mean() + 1e-9))
    part = widen_run(other, at, spare)
    near = beside(road.line[run], other.line[part], 4 * reach)
    touches = near.distance < road["half"][run] + along(other["half"][part], near.position)
    closest = int(near.distance.argmin())
    above = get_alone(road)[run] - along(get_alone(other)[part], near.position)
    meeting = Meeting(run, other.feature.name, part, near, 0, touches)
    upper, lower = (road, other) if above[closest] > 0 else (other, road)
    is_apart = np.abs(above) >= _RAISED_FROM * compute_separation(upper, lower)
    under = meeting.indices[closest] if above[closest] > 0 else run.start + closest
    if lower.get_column("tunnel")[under]:  # no bridge can stand on its lining
        needed = find_design(lower.feature).portal_depth - ROOF_METRES / 2
        if not (touches.any() or is_apart[closest]) and other is not road:
            return meeting
        return meeting if (np.abs(above[touches]) < needed).any() else None
    if not touches.any():
        return None if other is road or is_apart[closest] else meeting
    ours, theirs = np.r_[run][touches], meeting.indices[touches]
    raised = upper.get_column("span") + upper.get_column("given")
    may_end = raised[ours if above[closest] > 0 else theirs].all()  # it is up there in any case
    passes = _may_pass(road, ours) and _may_pass(other, theirs)
    if is_apart[touches].all() and upper.feature["bridges"] and (passes or may_end):
        return meeting._replace(above=float(above[closest]))
    return meeting


def _compare_steps(road: Course, other: Course, cell: float) -> float:
    """Return how many of another road's points go to each of this one's, and at least 1."""
    own, theirs = (find_design(each.feature).compute_step(cell) for each in (road, other))
    return max(own / theirs, 1)


def _split_into_runs(
    road: Course, at: Array, other: Course, theirs: Array, cell: float
) -> Iterator[tuple[slice, Array]]:
    """Yield each run of the points `at`, with the other road's. It ends where those jump."""
    beside_it, ratio = np.full(len(road.line), -1), _compare_steps(road, other, cell)
    beside_it[at] = theirs
    for run in runs(beside_it >= 0):
        steps = np.abs(np.diff(own := beside_it[run]))
        steps = np.minimum(steps, len(other.line) - steps) if other.is_loop else steps
        jumps = 1 + np.flatnonzero(steps > 3 * _SPARE_POINTS * ratio)
        if other is road:  # or a spiral's part would hold more than one of its turns
            jumps = np.union1d(
                jumps, np.arange(_LONGEST_OWN_RUN, len(own) - _SPARE_POINTS, _LONGEST_OWN_RUN)
            )
        for start, stop in zip([0, *jumps], [*jumps, len(own)], strict=True):
            yield slice(run.start + start, run.start + stop), own[start:stop]


def _find_meetings(road: Course, earlier: Sequence[Course], cell: float) -> list[Meeting]:
    margin, stations = compute_margin(road, cell), distances(road.line)
    contacts = [
        (other, at, np.rint(near.position).astype(int))
        for other, at, near in find_places_beside(road.line, earlier, margin)
    ]
    later, before = find_own_returns(road, margin)
    is_far = stations[later] - stations[before] > _SHORTEST_LOOP * margin
    contacts.append((road, later[is_far], before[is_far]))
    found = (
        _describe(road, run, other, own, cell)
        for other, at, theirs in contacts
        for run, own in _split_into_runs(road, at, other, theirs, cell)
    )
    return [each for each in found if each]


def find_meetings(road: Course, earlier: Sequence[Course], cell: float) -> list[Meeting]:
    """Return a road's meetings with these earlier ones, in their order, and then with itself."""
    inputs = [*map(ref, earlier)], cell
    return _MEETINGS.recall(road, inputs, partial(_find_meetings, road, earlier, cell))


def measure_undercut(road: Course, others: Sequence[Course], margin: float) -> Array:
    """Return how far under each point another road or leg lies, within `margin` of that one's edge.

    Its bed then takes away the ground on which this one would lie.
    """
    z, drop = road["z"], np.zeros(len(road.line))
    later, before = find_own_returns(road, margin)
    is_open = road.get_column("tunnel") == 0
    for upper, lower in (later, before), (before, later):
        np.maximum.at(drop, upper, (z[upper] - z[lower]) * is_open[lower])
    others = [part for each in others for part in list_open_parts(each)]
    for other, at, near in find_places_beside(road.line, others, margin):
        drop[at] = np.maximum(drop[at], z[at] - along(other["z"], near.position))
    return drop * (road["span"] == 0)
