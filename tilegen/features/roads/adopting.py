"""Putting a road into the surface of one that it meets."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from ...numerics.polylines import along, greatest_near, lefts
from ..common.course import Course
from ..common.works import QUAD_DIAGONAL
from .axis import measure_plane
from .design import find_design
from .laying import Demands, find_profile, lay_road
from .meetings import Meeting, find_meetings

_PARTING_SLOPE, _FREE_SLOPE = 0.07, 0.15
"""By which two roads' heights may part: over the gap between them, and beyond the other's bed."""
_ROUNDING = 0.02


def _adopt(
    road: Course, meeting: Meeting, other: Course, demands: Demands, touching: bool, cell: float
) -> None:
    """Ask the other's surface of a meeting's points that are `touching`, or of the rest."""
    if not (at := greatest_near(meeting.touches, 1) == touching).any():
        return
    run, part, near = np.r_[meeting.run][at], other.select_points(meeting.part), meeting.near
    half = road["half"][run]
    edges = road.line[run] + half * lefts(road.line)[run] * np.array([[1], [-1]])
    reach = 2 * float(near.distance.max() + half.max()) + 1
    left, right = measure_plane(part, edges.ravel(), reach).reshape(2, -1)
    gap = near.distance[at] - half - along(part["half"], near.position[at])
    off_bed = np.maximum(gap + half - QUAD_DIAGONAL * cell, 0)
    leeway = (_PARTING_SLOPE * gap.clip(0) + _FREE_SLOPE * off_bed) * (not touching)
    demands.low[run], demands.high[run] = (left + right) / 2 - leeway, (left + right) / 2 + leeway
    if touching:
        demands.tilt[run] = (left - right) / (2 * half)


def adopt_surfaces(
    road: Course,
    junctions: Sequence[Meeting],
    others: Mapping[str, Course],
    demands: Demands,
    cell: float,
) -> Demands:
    """Return the demands with the surfaces of other roads, of which the first counts most.

    It keeps near them wherever the beds would disturb each other. If it cannot, it takes them only
    where they touch.
    """
    tries, steepest = [], find_design(road.feature).grade * np.abs(np.diff(road.line))
    for parts in ((False, True), (True,)) if junctions else ():
        own = deepcopy(demands)
        for touching, each in ((part, each) for part in parts for each in reversed(junctions)):
            _adopt(road, each, others[each.major], own, touching, cell)
        conflict = replace(find_profile(road, own, cell), rises=steepest).measure_conflict().max()
        if conflict < _ROUNDING:
            return own
        tries.append((conflict, own))
    return min(tries, key=lambda each: each[0])[1] if tries else demands


def lay_among(road: Course, earlier: Sequence[Course], cell: float) -> Course:
    """Return a road as it would be if these earlier ones gave no way to it."""
    others, demands = {each.feature.name: each for each in earlier}, Demands.none(len(road.line))
    junctions = [e for e in find_meetings(road, earlier, cell) if e.major in others and not e.above]
    if not junctions:
        return road
    for each in junctions:
        demands.meets[each.run] = True
    return lay_road(road, adopt_surfaces(road, junctions, others, demands, cell), cell)
