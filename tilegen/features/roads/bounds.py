"""How low and how high a road may be along its line, and the course that it has alone.

The limits of cut, fill and bridges come before the grade. So a road that cannot be built is too
steep, and still lies on the ground.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...geometry.drawn import Traced, fixed_heights
from ...numerics.arrays import Array
from ...numerics.polylines import (
    along,
    distances,
    greatest_near,
    lefts,
    runs,
)
from ...project.feature_settings import Feature, close_line
from ..common.course import Course, make_course
from ..common.site import Site
from .design import PROBES_ACROSS, Design, compute_lift, find_design
from .pads import find_pad_levels
from .profile import Profile, compute_rises, measure_curvature
from .tunnels import plan_bores

_OVER_SEA = 0.1
"""In widths: its least height above the sea's."""
_USUAL_FILL = 0.6
"""In widths: the deepest dip that it follows down."""
_RAMP_SHARE = 0.5
"""Of its grade, at which it may come down from a fixed height."""
_FULL_BANK_WIDTHS, _BANK_EASING_WIDTHS = 15, 2.5
"""The radius of a bend that takes most of `max_bank`, and the length over which that is eased."""
_LEEWAY, _BORE_LEEWAY = 0.5, 2
"""Metres by which it may leave that ramp, and sink below its way under a hill, to round them."""
_DRAWN_WIDTHS = 10
"""Between fixed heights that are nearer than this, it runs as it was drawn."""
_FORD_METRES = 0.4
"""Water that is no deeper counts as a shore at an end."""


def fill_dips(heights: Array, points: float) -> Array:
    """Return the heights with every dip filled that is no longer than so many points."""
    reach = max(round(points / 2), 1)
    rims = greatest_near(np.pad(heights, reach, "edge"), reach)
    return -greatest_near(-rims, reach)[reach:-reach]


def _find_fixed(design: Design, line: Array, position: Array) -> Array:
    """Return the heights that the user has fixed, and NaN elsewhere."""
    feature = close_line(design.feature)
    fixed, stations = fixed_heights(feature, position), distances(line)
    if line[0] == line[-1]:
        fixed[0] = fixed[-1] = np.fmax(fixed[0], fixed[-1])
    # A curve's points may lie between the road's, and so close that their rounding would be bumps.
    known, between = np.flatnonzero(np.isfinite(fixed)), along(feature.heights, position)
    fixed[known] = np.where(np.isfinite(between[known]), between[known], fixed[known])
    fixed[known[1:-1][np.diff(stations[known] // design.width)[:-1] == 0]] = np.nan
    return fixed


def _join_fixed(fixed: Array, stations: Array, width: float) -> Array:
    """Return the heights as they were drawn, between fixed ones that are near; else NaN."""
    if len(known := np.flatnonzero(np.isfinite(fixed))) < 2:
        return fixed
    is_near = np.pad(np.diff(stations[known]) < _DRAWN_WIDTHS * width, 1)
    between = np.interp(stations, stations[known], fixed[known])
    return np.where(is_near[np.searchsorted(stations[known], stations)], between, fixed)


def _compute_bank(design: Design, profile: Profile, position: Array, step: float) -> Array:
    """Return its slope to the left: that of its curve's tilt, or else leaning into its bends."""
    points = _BANK_EASING_WIDTHS * design.width / step
    if (given := close_line(design.feature).spread("tilt")).any():
        return profile.smooth(np.tan(np.radians(along(given, position))), points / 4)
    sharpness = profile.smooth(measure_curvature(profile.line), points / 2) * design.width
    share = profile.smooth(np.tanh(_FULL_BANK_WIDTHS * sharpness), points)
    return -design.max_tilt * share.clip(-1, 1)


def _find_highest(
    design: Design, profile: Profile, water: Array, step: float, thrift: float
) -> Array:
    """Return how high fill and bridges can carry it.

    A dry gully is bridged only if it is still too deep with `thrift` of `max_cut` off its rims.
    """
    floor = np.maximum(profile.ground, water)
    on_fill = floor + design.max_fill
    if not design.feature["bridges"]:
        return on_fill
    over_gullies = fill_dips(floor, design.longest_bridge / step) + design.max_fill / 2
    on_piers = fill_dips(floor, design.longest_span / step) + design.tallest_pier
    high = np.maximum(on_fill, np.minimum(over_gullies, on_piers))
    is_needed = profile.lift(floor - thrift * design.max_cut) > on_fill
    for gully in runs(high > on_fill) if thrift else ():
        if not is_needed[gully].any():
            high[gully] = on_fill[gully]
    return high


def trace_bounds(
    feature: Feature, site: Site, earlier: Sequence[Course], traced: Traced, thrift: float
) -> Course:
    """Return a course with all that its heights must keep to. `road.py` has its columns."""
    design, lift, sea = find_design(feature), compute_lift(site.cell), site.world.sea
    line, position = traced
    half = along(close_line(feature).widths, position) / 2
    probed, step = half + 0.6 * site.cell, design.compute_step(site.cell)
    across, water = site.read_ground_and_water(line + probed * lefts(line) * PROBES_ACROSS)
    natural, water = across[len(across) // 2], water.max(axis=0)
    rises = compute_rises(line, half, site.cell, design.grade)
    low = natural - design.max_cut + lift
    profile = Profile(line, natural, low, low, rises)
    high = _find_highest(design, profile, water, step, thrift) + lift

    by_user = _find_fixed(design, line, position)
    on_pad = find_pad_levels(line, half, natural, water, earlier, site.cell) + lift
    fixed = np.where(np.isfinite(on_pad), on_pad, by_user)
    bored = plan_bores(design, profile, high, fixed)
    low = np.fmin(low, bored - _BORE_LEEWAY)
    water = np.where(natural - bored > design.portal_depth, -np.inf, water)
    by_user = _join_fixed(by_user, distances(line), design.width)
    ramp = replace(profile, rises=_RAMP_SHARE * rises)
    raised = np.maximum(
        ramp.lift(np.nan_to_num(by_user, nan=-np.inf)),
        np.minimum(ramp.lift(np.nan_to_num(on_pad, nan=-np.inf)), natural + design.tallest_pier),
    )
    sunk = np.minimum(
        ramp.lower(np.nan_to_num(by_user, nan=np.inf)),
        np.maximum(ramp.lower(np.nan_to_num(on_pad, nan=np.inf)), low - design.max_cut),
    )
    given = (raised + _LEEWAY > high) | (sunk - _LEEWAY < low) | np.isfinite(fixed)
    # From a low quay or shore, it gains its headroom only as fast as it may climb.
    starts = np.nan_to_num(fixed, nan=np.inf)
    for end in (0, -1) if line[0] != line[-1] else ():
        if np.isnan(fixed[end]) and water[end] < natural[end] + _FORD_METRES:
            starts[end] = max(natural[end], water[end]) + lift
    over_water = water + design.over_water * (1 if feature["bridges"] else 0.5)
    dry = np.minimum(np.maximum(over_water, sea + _OVER_SEA * design.width), profile.lower(starts))
    low = np.maximum(
        np.minimum(low, sunk - _LEEWAY), np.maximum(dry, np.maximum(water, sea) + lift)
    )
    high = np.maximum(np.maximum(high, raised + _LEEWAY), low)
    low, high = (np.where(np.isfinite(fixed), fixed, each) for each in (low, high))

    bank, is_wet = _compute_bank(design, profile, position, step), water > -np.inf
    # It would rather fill or bridge a gully than cut down both of its rims.
    filled = fill_dips(natural, design.longest_span / step) - _USUAL_FILL * design.width
    wanted = np.where(np.isfinite(bored), bored, np.maximum(natural, filled) + lift)
    columns = {"bored": np.isfinite(bored)} if np.isfinite(bored).any() else {}
    columns |= {
        "ground": site.base.read_ground(line),
        "natural": natural,
        "wanted": np.where(np.isfinite(by_user), by_user, wanted.clip(low, high)),
        "slope": profile.smooth((across[-1] - across[0]) / (2 * probed), 1),
        "wet": is_wet,
        "given": given,
        "bank": bank * (1 - profile.smooth(1.0 * greatest_near(np.isfinite(on_pad), 15), 6)),
        "low": low,
        "high": high,
        "rise": np.append(rises, 0),
    }
    return make_course(feature, line, half=half, position=position, **columns)
