"""Where a road goes under ground that it would have to cut too deep, and what that hollows out."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...numerics.arrays import Array
from ...numerics.polylines import distances, greatest_near, runs
from ..common.course import Course
from ..common.hollows import Mound, Passage
from ..common.works import QUAD_DIAGONAL
from .design import LINING_METRES, Design, find_design
from .profile import Profile

_GRADE_SHARES = 0.6, 1.0
"""Of its grade, at which it climbs to a tunnel: as a rule, and where that will not do."""
_SHORTEST_WIDTHS = 2
"""Of a tunnel, and of the cutting between two."""
_SPARE_METRES, _FLOOR_METRES = 1.0, 0.12
"""The second is from its surface down to a tunnel's floor."""
PARAPET_METRES, WALL_METRES = 0.5, 2.0
"""How far a portal's wall stands over the earth behind it, and its thickness."""


def plan_bores(design: Design, profile: Profile, high: Array, fixed: Array) -> Array:
    """Return the heights at which it passes under each hill that it cannot climb; else NaN.

    A tunnel is the last resort: it is needed only if even the highest road that keeps its grade
    would cut too deep. A free end stays on the ground, so it has none.
    """
    natural, bored = profile.ground, np.full(len(high), np.nan)
    if not design.feature["tunnels"]:
        return bored
    is_free_end = np.zeros(len(high), bool)
    is_free_end[[0, -1]] = np.isnan(fixed[[0, -1]]) & (profile.line[0] != profile.line[-1])
    highest = np.where(np.isfinite(fixed), fixed, np.where(is_free_end, natural, high))
    deepest = max(design.max_cut, design.portal_depth + _SPARE_METRES)
    is_needed, stations = natural - profile.lower(highest) > deepest, distances(profile.line)
    for share in _GRADE_SHARES if is_needed.any() else ():
        gentle = replace(profile, rises=share * profile.rises)
        way = gentle.lower(np.where(np.isfinite(fixed), fixed, natural))
        for run in runs(way < natural - 0.01):
            if is_needed[run].any() and not is_free_end[run].any():
                is_open = natural[run] - way[run] < design.portal_depth
                is_open[[0, -1]] = True
                known = is_open | np.isfinite(fixed[run])
                bored[run] = np.interp(stations[run], stations[run][known], way[run][known])
                is_needed[run] = False
    return bored


def mark_tunnels(road: Course, z: Array, cell: float) -> dict[str, Array]:
    """Return the columns "tunnel", between its portals, and "hollow", where it has no bed."""
    if "bored" not in road.columns:
        return {}
    design, cut = find_design(road.feature), road["natural"] - z
    step = design.compute_step(cell)
    is_deep, least = cut > design.portal_depth, round(_SHORTEST_WIDTHS * design.width / step)
    for gap in runs(~is_deep):
        is_deep[gap] = gap.stop - gap.start < least and gap.start > 0 and gap.stop < len(z)
    tunnel = np.zeros(len(z), bool)
    for run in runs(is_deep):
        is_asked = road["bored"][run].any() and cut[run].max() > design.max_cut
        tunnel[run] = is_asked and run.stop - run.start > 2
    # A bed's round end reaches this far, and would dig a bowl behind the portal.
    lead = int((road["half"].max() + QUAD_DIAGONAL * cell) / step)
    is_sunk = cut > np.abs(road["slope"]) * road["half"] + _SPARE_METRES
    return {"tunnel": tunnel, "hollow": tunnel | greatest_near(tunnel, lead) & is_sunk}


def list_portals(road: Course) -> Iterator[Course]:
    """Yield each tunnel once from each end that opens, with its points leading inward."""
    is_tunnel = road.get_column("tunnel") > 0
    goes_round = road.is_loop and is_tunnel[0] and is_tunnel[-1]
    for run in runs(is_tunnel):
        for way, is_end in ((1, run.start == 0), (-1, run.stop == len(is_tunnel))):
            if not is_end or not (goes_round or road["given"][run][::way][0]):
                yield road.select_points(np.r_[run][::way])


def make_mound(portal: Course) -> Mound:
    """Return the earth that lies over the lining behind a portal's wall."""
    design, stations = find_design(portal.feature), distances(portal.line)
    half, height = design.measure_bore(portal["half"][0])
    at = np.linspace(WALL_METRES / 2, min(3 * design.portal_depth, stations[-1]), 8)
    line, z = (np.interp(at, stations, each) for each in (portal.line, portal["z"]))
    return Mound(line, z + height + 2 * LINING_METRES, half + 2 * LINING_METRES, z[0] - 2)


def list_hollows(road: Course) -> list[Passage | Mound]:
    """Return the bores, whose rock lies within the lining's thickness, and their mounds."""
    hollows: list[Passage | Mound] = [*map(make_mound, list_portals(road))]
    for run in runs(greatest_near(road.get_column("hollow") > 0, 2)):
        own = road.select_points(run)
        half, height = find_design(road.feature).measure_bore(own["half"])
        sizes = half + LINING_METRES, 0 * half + height + LINING_METRES
        hollows.append(Passage(own.line, own["z"] - _FLOOR_METRES, *sizes, own["tilt"], False))
    return hollows
