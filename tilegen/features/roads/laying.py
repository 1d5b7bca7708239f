"""Giving a road its heights within its bounds, and with them its bridges and its reach."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...look.channels import CLEARANCE
from ...numerics.arrays import Array
from ...numerics.polylines import above_cones, distances, greatest_near, smoothed
from ..common.course import Course
from ..common.works import QUAD_DIAGONAL
from .design import Design, compute_lift, find_design
from .profile import Profile, measure_curvature
from .tunnels import mark_tunnels

_TALLEST_ABUTMENT, _LONGEST_APPROACH, _JOINING_REACH = 0.55, 2.5, 1.5
"""In widths: the fill at which a bridge may end, how far it may run on to find that, and how far
to become one with the next.
"""
OVERFILL = 0.25
"""Metres beyond its limits of cut and fill that count as rounding."""
_LEVELLED_SLOPE, _SHELF_METRES = 0.25, 0.25
"""A trail's bed takes so much out of the slope that it crosses. On the rest, it is a shelf whose
middle may stand so high.
"""
_SHELF_BENDS = 0.2
"""The half-width of its bed over a bend's radius, from which a shelf would twist the bed."""
_BANK_SLOPE = 0.1
"""At which the cut or fill that it takes over from a junction must run out."""
_EASING_WIDTHS = 3
_STIFFNESS_CELLS = 2.2
"""The least length over which it is smoothed. The bed's quads would sag under sharper curves."""


@dataclass(frozen=True)
class Demands:
    """What other roads ask of each of a road's points. The arrays are changed in place."""

    low: Array
    high: Array
    tilt: Array
    """NaN but where it lies in another's surface."""
    meets: Array
    """A mask of its junctions."""
    passes_over: Array

    @classmethod
    def none(cls, count: int) -> Self:
        low, high, tilt = np.outer([-np.inf, np.inf, np.nan], np.ones(count))
        return cls(low, high, tilt, *np.zeros((2, count), bool))

    def hold(self, at: Array | slice, z: Array | float) -> None:
        self.low[at] = self.high[at] = z

    def close_loop(self) -> None:
        """Ask of a loop's first and last point whatever is asked of either."""
        ends = [0, -1]
        self.low[ends], self.high[ends] = self.low[ends].max(), self.high[ends].min()
        self.tilt[ends] = np.fmax(*self.tilt[ends])
        for marks in (self.meets, self.passes_over):
            marks[ends] = marks[ends].any()

    def sum_up(self) -> Array:
        """Return one number for each point, which changes if anything is asked otherwise."""
        own = np.nan_to_num([self.low, self.high, self.tilt], posinf=0, neginf=0)
        return own.sum(axis=0) + self.meets + 2 * self.passes_over


def find_profile(road: Course, demands: Demands, cell: float) -> Profile:
    """Return what a road must keep to. An end that meets no other road is on the ground."""
    ground, low, high = (
        road["natural"] + compute_lift(cell),
        road["low"].copy(),
        road["high"].copy(),
    )
    for end in (end for end in (0, -1) if not (road.is_loop or demands.meets[end])):
        low[end] = high[end] = np.clip(ground[end], low[end], high[end])
    if demands.meets.any():  # another road's cutting or bank has moved the ground for a way
        fading = _BANK_SLOPE * distances(road.line)
        deeper = above_cones(np.maximum(road["low"] - demands.high, 0) * demands.meets, fading)
        higher = above_cones(np.maximum(demands.low - road["high"], 0) * demands.meets, fading)
        is_free = low < high
        low, high = low - deeper * is_free * (road["wet"] == 0), high + higher * is_free
    low, high = (np.clip(each, demands.low, demands.high) for each in (low, high))
    return Profile(road.line, road["wanted"], low, high, road["rise"][:-1])


def _mark_spans(design: Design, fill: Array, must_span: Array, step: float) -> Array:
    """Return a mask of the points on bridges. They reach on to where no fill spills into water."""
    needed, width = must_span | (fill > design.max_fill + OVERFILL), design.width
    if not (spans := needed).any():
        return spans
    for _ in range(round(_LONGEST_APPROACH * width / step)):
        spans = spans | greatest_near(spans, 1) & (fill > _TALLEST_ABUTMENT * width)
    gap = max(round(_JOINING_REACH * width / step), 1)
    spans = spans | ~greatest_near(~np.pad(greatest_near(spans, gap), 1), gap)[1:-1]
    # An end on a gully's rim needs one piece of bed, or the ground's quads fall away under it.
    spans[[1, -2]] &= needed[[1, -2]] | spans[[0, -1]]
    return spans


def _ease(own: Array, asked: Array, points: int) -> Array:
    """Return a road's own values, eased into those that are asked of it wherever any are."""
    if not (is_asked := np.isfinite(asked)).any():
        return own
    at = np.flatnonzero(is_asked | ~greatest_near(is_asked, points))
    index, change = np.arange(len(own)), np.where(is_asked, asked - own, 0)
    return own + np.interp(index, at, change[at])


def lay_road(road: Course, demands: Demands, cell: float) -> Course:
    """Return the road with its heights, its tilt, its bridges and its reach."""
    design, lift = find_design(road.feature), compute_lift(cell)
    step = design.compute_step(cell)
    stiffness = max(design.surface.stiffness * design.width, _STIFFNESS_CELLS * cell)
    profile = find_profile(road, demands, cell)
    # In another road's surface it is as steep as that, even if its promise then breaks.
    held = np.nan_to_num(np.diff(np.where(profile.low == profile.high, profile.low, np.nan)))
    profile = replace(profile, rises=np.maximum(profile.rises, np.abs(held)))
    z = profile.solve(stiffness, step)
    fill, span = z - lift - road["natural"], np.zeros(len(z), bool)
    if road.feature["bridges"]:
        span = _mark_spans(design, fill, (road["wet"] > 0) | demands.passes_over, step)
    # The bed runs on under each end of a bridge, or its last quads would sag.
    bridge = greatest_near(span, math.ceil(QUAD_DIAGONAL * cell / step) + 1)

    easing = max(round(_EASING_WIDTHS * design.width / step), 4)
    tilt, bench = _ease(road["bank"], demands.tilt, easing), np.zeros(len(z))
    half_bed = road["half"] + QUAD_DIAGONAL * cell
    if design.is_trail:
        steepest = _SHELF_METRES / road["half"]
        shelved = road["slope"] - road["slope"].clip(-_LEVELLED_SLOPE, _LEVELLED_SLOPE)
        is_bend = np.abs(measure_curvature(road.line)) * half_bed > _SHELF_BENDS
        is_flat = demands.meets | bridge | greatest_near(is_bend, 2) | (road["low"] == road["high"])
        bench = _ease(shelved.clip(-steepest, steepest), np.where(is_flat, 0, np.nan), easing)
    at_edges = np.abs(road["slope"] - tilt - bench) * half_bed
    earthwork = np.where(span, np.maximum(at_edges - fill, 0), at_edges + np.abs(fill))
    tunnels = mark_tunnels(road, z, cell)
    earthwork = np.where(tunnels.get("tunnel", False), design.portal_depth, earthwork)
    tallest_bank = smoothed(greatest_near(earthwork, 6), 4, keep_ends=False)
    room = max(4 * design.width, CLEARANCE + road.feature["clearance"])
    columns = {"tilt": tilt, "bench": bench, "span": span, "bridge": bridge} | tunnels
    return road.change(
        z=z, reach=half_bed + room + 2 * tallest_bank, asked=demands.sum_up(), **columns
    )
