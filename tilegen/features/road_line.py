"""A road's line seen from above: as it was drawn, or routed between its points."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..geometry.drawn import Traced, flipped, own_flip, traced
from ..numerics.arrays import Array, smoothstep
from ..numerics.polylines import along, beside, distances, encloses, lefts, runs, smoothed, spaced
from ..project.feature_settings import Feature
from .course import Course, select_kind
from .river import find_river_heights
from .road_routing import Conditions, find_route
from .site import Site
from .works import QUAD_DIAGONAL

OVER_WATER = 0.4
"""A deck's height over water, in road widths."""
_ROUTING_CELL = 1.25
"""The finest grid on which a road is routed, in half-widths of its bed."""
_MERGE_REACH = 2.5
"""The routing cells within which a road that runs along another is laid onto it."""


def compute_step(feature: Feature, cell: float) -> float:
    """Return the most metres between two points of the road's course."""
    return float(max(feature.widths.min() / 2, cell / 4))


def _survey(site: Site, earlier: Sequence[Course], width: float, places: Array) -> Conditions:
    """Return what a road of this width would meet at the places."""
    ground, water = site.read_ground_and_water(places)
    water = np.maximum(water, find_river_heights(earlier, places, width))
    paved = np.zeros(places.size, bool)
    for road in (each for each in select_kind(earlier, "road") if len(each.line) > 3):
        paved |= np.isfinite(beside(places.ravel(), road.line[::3], width).distance)
    heights = np.maximum(ground, water + OVER_WATER * width)
    for pad in select_kind(earlier, "pad"):
        heights[encloses(pad.feature.line, places)] = pad["z"][0]
    return Conditions(heights, water > -np.inf, paved.reshape(places.shape), ~site.contains(places))


def _merge_onto(line: Array, other: Array, reach: float, step: float) -> Array:
    """Return the line eased onto another, wherever it stays within reach of that for a while."""
    near, shift, ease = beside(line, other, reach), np.zeros_like(line), round(reach / step)
    for run in runs(np.isfinite(near.distance)):
        if run.stop - run.start > 4 * ease:
            index = np.arange(run.start, run.stop)
            inward = np.minimum(index - run.start, run.stop - 1 - index) / (1.5 * ease)
            onto = along(other, smoothed(near.position[run], 2)) - line[run]
            shift[run] = onto * smoothstep(0, 1, inward)
    return line + shift


def _route_legs(feature: Feature, site: Site, earlier: Sequence[Course], cell: float) -> Traced:
    """Route from each of the feature's points to the next, on a grid with cells of this size."""
    survey = partial(_survey, site, earlier, float(feature.widths.max()))
    points = feature.line.real.clip(0, site.width) + 1j * feature.line.imag.clip(-site.depth, 0)
    legs, positions, grade = [points[:1]], [np.zeros(1)], feature["max_grade"] / 100
    # It passes each inner point on one heading, so that two legs meet with no corner.
    headings = np.pad(-1j * lefts(points)[1:-1], 1)
    # If it is its own mirror image, only its first half is routed.
    flip, last = own_flip(site.world, points), len(points) - 1
    if flip and last % 2:  # that half ends in the middle of a leg
        points[last // 2 + 1] = points[last // 2 : last // 2 + 2].mean()
        direction = points[last // 2 + 1] - points[last // 2]
        headings[last // 2 + 1] = direction / (abs(direction) + 1e-9)
    for n in range((last + 1) // 2 if flip else last):
        leg = find_route(survey, points[n : n + 2], headings[n : n + 2], site.box, cell, grade)
        legs.append(leg[1:])
        positions.append(n + distances(leg)[1:] / (distances(leg)[-1] + 1e-9))
    if flip:
        legs.append(flipped(site.world, np.concatenate(legs)[-2::-1], flip))
        positions[-1] = positions[-1] - last % 2 * (positions[-1] - last // 2) / 2
        positions.append(last - np.concatenate(positions)[-2::-1])
    return Traced(np.concatenate(legs), np.concatenate(positions))


def find_line(feature: Feature, site: Site, earlier: Sequence[Course]) -> Traced:
    """Return points close together along the road, with its corners rounded."""
    step = compute_step(feature, site.cell)
    if feature["route"] == "drawn":
        return traced(feature.line, step, float(feature.widths.min()))
    cell = _ROUTING_CELL * (float(feature.widths.max()) / 2 + QUAD_DIAGONAL * site.cell)
    routed = _route_legs(feature, site, earlier, cell)
    line, index = traced(routed.line, step, 0.9 * cell)
    for road in select_kind(earlier, "road"):
        line = _merge_onto(line, road.line, _MERGE_REACH * cell, step)
    even = spaced(line, step)
    return Traced(along(line, even), along(routed.position, along(index, even)))
