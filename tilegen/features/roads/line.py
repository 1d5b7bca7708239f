"""A road's line seen from above: as it was drawn, or routed between its points."""

from collections.abc import Sequence

import numpy as np

from ...geometry.drawn import Traced, flipped, own_flip, traced
from ...numerics.arrays import Array
from ...numerics.polylines import (
    along,
    beside,
    distances,
    greatest_near,
    mitres,
    runs,
    smoothed,
    smoothed_round,
    spaced,
)
from ...project.feature_settings import Feature, close_line
from ...steps import Steps
from ..common.course import STORED_DECIMALS, Course, enclose_line
from ..common.site import Site
from .design import Design, find_design
from .routing import Effort, find_route
from .survey import make_survey, select_shareable

EFFORTS = (
    Effort(batch=250, most_ways=400_000, haste=1.35, lag=1),
    Effort(batch=400, most_ways=400_000, haste=1.5, lag=0.8),
    Effort(batch=900, most_ways=700_000, haste=1.35, lag=0.7),
    Effort(batch=2000, most_ways=900_000, haste=2.5, lag=0.5),
)
"""Each is tried if the last gave no road that can be built."""
_DETOURS = 0.45, 0.45, 0.7, 1.2
"""How far each search reaches beyond a leg's two ends, as a share of the distance between them."""
_MERGE_REACH, _MERGE_LEAD = 1.8, 1.6
"""The radii within which a road that runs along another is laid onto it, and so many of those
reaches that it takes to get there.
"""


def _round_corners(line: Array, step: float, rounding: float) -> Traced:
    if line[0] != line[-1] or len(line) < 4:
        return traced(line, step, rounding)
    points, index = traced(line, step, 0)
    # Smoothing draws a ring in, so it is smoothed once more to see by how much.
    deviation = min(rounding / step, len(points) / 16)
    once = smoothed_round(points, deviation)
    return Traced(2 * once - smoothed_round(once, deviation), index)


def _splice_in(own: Traced, other: Course, reach: float, step: float) -> Traced:
    """Return a line that takes another's very points wherever it keeps near that for a while."""
    (line, position), stations = own, distances(other.line)
    near, lead = beside(line, other.line, reach), _MERGE_LEAD * reach
    for run in reversed(runs(np.isfinite(near.distance))):
        first, last = along(stations, near.position[run][[0, -1]])
        length = (run.stop - run.start) * step
        # The feature's own points must still be passed.
        passed = np.flatnonzero(np.diff(np.floor(position[run])))
        is_free = (near.distance[run][passed] < other["half"].max()).all()
        if not (is_free and 2.5 * lead < abs(last - first) < 2 * length + 2 * lead):
            continue
        way = np.sign(last - first)
        shared = np.interp(
            np.arange(first + way * lead, last - way * lead, way * step), stations, other.line
        )
        before, after = line[: run.start + 1], line[run.stop - 1 :]
        middle = np.linspace(position[run.start], position[run.stop - 1], len(shared) + 2)[1:-1]
        position = np.concatenate([position[: len(before)], middle, position[-len(after) :]])
        line = np.concatenate([before, shared, after])
    if line is own.line:
        return own
    even = spaced(line, step)
    line = along(line, even)
    # Only the corners of its new leads are rounded, so that it stays on the other.
    is_own = np.isinf(beside(line, other.line, 0.1 * step).distance)
    rounded = smoothed(1.0 * greatest_near(is_own, 3), 2) * np.isfinite(
        beside(line, other.line, 2 * reach).distance
    )
    rounded = smoothed(rounded, 2, keep_ends=False)
    return Traced(line + rounded * (smoothed(line, 2) - line), along(position, even))


def _route_legs(
    design: Design, site: Site, earlier: Sequence[Course], radius: float, attempt: int
) -> Steps[Traced]:
    """Route from each of the feature's points to the next."""
    points = site.clip(close_line(design.feature).line)
    legs, positions = [points[:1]], [np.zeros(1)]
    # It passes each inner point on one heading, so that two legs meet with no corner.
    headings = np.exp(1j * np.angle(-1j * mitres(points)))
    headings[[0, -1]] *= points[0] == points[-1]
    # If it is its own mirror image, only its first half is routed.
    flip, last = own_flip(site.world, points), len(points) - 1
    if flip and last % 2:  # that half ends in the middle of a leg
        points[last // 2 + 1] = points[last // 2 : last // 2 + 2].mean()
        direction = points[last // 2 + 1] - points[last // 2]
        headings[last // 2 + 1] = direction / (abs(direction) + 1e-9)
    for n in range((last + 1) // 2 if flip else last):
        ends = points[n : n + 2]
        # A great rise needs more room, for hairpins.
        length = max(abs(ends[1] - ends[0]), 0.4 * np.ptp(site.read_ground(ends)) / design.grade)
        box = enclose_line(ends, max(_DETOURS[attempt] * length, 8 * radius))
        survey = make_survey(design, site, earlier, box)
        turns, effort = headings[n : n + 2], EFFORTS[attempt]
        # A search has all the choice at its start, so the next one starts from the other end.
        way = -1 if attempt % 2 else 1
        leg = yield from find_route(survey, design, radius, ends[::way], way * turns[::way], effort)
        legs.append((leg := leg[::way])[1:])
        positions.append(n + distances(leg)[1:] / (distances(leg)[-1] + 1e-9))
    if flip:
        legs.append(flipped(site.world, np.concatenate(legs)[-2::-1], flip))
        positions[-1] = positions[-1] - last % 2 * (positions[-1] - last // 2) / 2
        positions.append(last - np.concatenate(positions)[-2::-1])
    return Traced(np.concatenate(legs), np.concatenate(positions))


def _find_route(
    design: Design, site: Site, earlier: Sequence[Course], attempt: int
) -> Steps[Traced]:
    step, radius = design.compute_step(site.cell), design.compute_half_bed(site.cell)
    radius = max(radius, design.surface.stiffness * design.width / 1.5)
    routed = yield from _route_legs(design, site, earlier, radius, attempt)
    even = spaced(routed.line, step)
    line, index = _round_corners(along(routed.line, even), step, 0.3 * radius)
    routed = Traced(line, along(routed.position, along(even, index)))
    for road in select_shareable(design, earlier):
        routed = _splice_in(routed, road, _MERGE_REACH * radius, step)
    even = spaced(routed.line, step)
    return Traced(along(routed.line, even), along(routed.position, even))


def trace_drawn(feature: Feature, cell: float) -> Traced:
    """Return points close together along the feature's own line, with its corners rounded."""
    step, rounding = find_design(feature).compute_step(cell), float(feature.widths.min())
    line, position = _round_corners(close_line(feature).line, step, rounding)
    return Traced(line.round(STORED_DECIMALS), position.round(STORED_DECIMALS))


def find_line(
    feature: Feature, site: Site, earlier: Sequence[Course], attempt: int
) -> Steps[Traced]:
    """Return points close together along a route that is found with one of the `EFFORTS`."""
    if not site.contains(feature.line).any():
        return trace_drawn(feature, site.cell)
    line, position = yield from _find_route(find_design(feature), site, earlier, attempt)
    return Traced(line.round(STORED_DECIMALS), position.round(STORED_DECIMALS))
