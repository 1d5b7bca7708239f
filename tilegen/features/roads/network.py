"""Grading roads together where they meet.

Each junction first gets a height that all of its roads can reach. That is a shortest-path problem
over all their points, with the allowed rises as lengths and a junction's two points as one. Each
road is then laid through its junctions, and takes the very surface of any earlier one that it
meets.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...geometry.drawn import mark_touching
from ...numerics.arrays import Array
from ...numerics.polylines import above_cones, along, beside, greatest_near, lefts
from ..common.course import Course, Courses
from ..common.footprints import NEGLIGIBLE
from ..common.site import Site
from ..common.works import QUAD_DIAGONAL
from .adopting import adopt_surfaces
from .laying import Demands, find_profile, lay_road
from .meetings import Meeting, compute_separation, find_meetings, get_alone, is_shared, widen_run
from .profile import Profile, sum_rises

_APART = 1e5
"""Metres of allowed rise from the end of one road to the start of the next."""
_MOST_ROUNDS = 100
_SAG = 0.2
"""Metres by which a road may rise under a bridge."""
Meetings = Mapping[str, Sequence[Meeting]]


def _is_fixed(road: Course) -> bool:
    """Return whether it was laid by an earlier release, and so stays as it is."""
    return "alone" not in road.columns


def _list_meetings(roads: Courses, cell: float) -> dict[str, list[Meeting]]:
    order = sorted(roads.values(), key=lambda road: not _is_fixed(road))
    boxes, meetings = np.array([road.box for road in order]), {}
    for n, road in enumerate(order):
        earlier = [order[k] for k in np.flatnonzero(mark_touching(boxes[:n], road.box))]
        meetings[road.feature.name] = [] if _is_fixed(road) else find_meetings(road, earlier, cell)
    return meetings


def _choose_ties(road: Course, meeting: Meeting, cell: float) -> Array:
    """Return the indices, within a meeting's run, at which the two roads are one point."""
    if is_shared(road, meeting, cell):
        return np.flatnonzero(meeting.touches)[[0, -1]]
    return meeting.near.distance.argmin(keepdims=True)


def _demand_overpass(
    roads: Courses, name: str, meeting: Meeting, demands: Mapping[str, Demands], cell: float
) -> None:
    """Keep the lower road down, and lead the upper one over it and its bed on a bridge."""
    sides = [(name, np.r_[meeting.run]), (meeting.major, meeting.part)]
    (upper, over), (lower, under) = sides if meeting.above > 0 else sides[::-1]
    top, bottom = roads[upper], roads[lower]
    halves = top["half"][over].max() + bottom["half"][under].max()
    reach = halves + QUAD_DIAGONAL * cell + 0.5 * abs(meeting.above)
    over = widen_run(top, over, round(reach / (np.abs(np.diff(top.line)).mean() + 1e-9)))
    under = widen_run(bottom, under, 1)
    near = beside(top.line[over], bottom.line[under], reach)
    demands[upper].passes_over[over[np.isfinite(near.distance)]] = True
    ceiling = get_alone(bottom)[under] + _SAG
    is_under = np.isfinite(beside(bottom.line[under], top.line[over], halves + cell).distance)
    np.minimum.at(demands[lower].high, under[is_under], ceiling[is_under])
    least = along(greatest_near(ceiling, 2), near.position) + compute_separation(top, bottom)
    # A fixed height is the user's word.
    is_over = (near.distance < halves) & (top.get_column("given")[over] == 0)
    np.maximum.at(demands[upper].low, over[is_over], least[is_over])


def _find_limits(road: Course, demands: Demands, cell: float) -> Profile:
    """Return what a road can keep to by itself."""
    if _is_fixed(road):
        return Profile(road.line, road["z"], road["z"], road["z"], np.abs(np.diff(road["z"])))
    return find_profile(road, demands, cell).steepen()


def _find_junction_heights(roads: Courses, limits: Sequence[Profile], ties: Array) -> Array:
    """Return a height for each of (2, n) pairs of indices into all the roads' points."""
    low, high = np.hstack([(each.low, each.high) for each in limits])
    alone = np.concatenate([*map(get_alone, roads.values())])
    climb = sum_rises(np.concatenate([np.append(each.rises, _APART) for each in limits])[:-1])
    ends = np.cumsum([len(road.line) for road in roads.values()])
    seams = [
        (end - len(r.line), end - 1)
        for end, r in zip(ends, roads.values(), strict=True)
        if r.is_loop
    ]
    pairs = np.hstack([ties, np.array(seams, int).reshape(-1, 2).T])

    def lift(values: Array) -> Array:
        for _ in range(_MOST_ROUNDS):
            values = above_cones(values, climb)
            if np.abs(np.diff(values[pairs], axis=0)).max() < 1e-4:
                break
            np.maximum.at(values, pairs, values[pairs].max(axis=0)[None].repeat(2, axis=0))
        return values[ties[0]]

    least, most, between = lift(low), -lift(-high), (lift(alone) - lift(-alone)) / 2
    z = np.where(least <= most, np.clip(between, least, most), between)
    return np.minimum(np.maximum(z, low[ties].max(axis=0)), high[ties].min(axis=0))


def _demand_junctions(roads: Courses, meetings: Meetings, cell: float) -> dict[str, Demands]:
    """Return what each road must do at its junctions and overpasses, before any is laid."""
    demands = {name: Demands.none(len(road.line)) for name, road in roads.items()}
    starts = dict(zip(roads, np.cumsum([0, *(len(e.line) for e in roads.values())]), strict=False))
    shares = {name: np.ones(len(road.line) - 1) for name, road in roads.items()}
    ties = []
    for name, meeting in ((name, each) for name, own in meetings.items() for each in own):
        if meeting.above:
            _demand_overpass(roads, name, meeting, demands, cell)
            continue
        road, other, run, at = roads[name], roads[meeting.major], meeting.run, meeting.indices
        demands[name].meets[run] = True
        demands[meeting.major].meets[at[meeting.touches]] = True
        # In the other's surface it climbs only as far as it runs along that.
        alongside = np.abs((lefts(road.line)[run] / lefts(other.line)[at]).real)
        shares[name][run.start : run.stop - 1] *= alongside[1:]
        ties += [
            (name, run.start + n, meeting.major, at[n]) for n in _choose_ties(road, meeting, cell)
        ]
    if ties:
        pairs = np.array([(starts[a] + i, starts[b] + j) for a, i, b, j in ties]).T
        limits = {name: _find_limits(road, demands[name], cell) for name, road in roads.items()}
        joined = [replace(each, rises=each.rises * shares[name]) for name, each in limits.items()]
        heights = _find_junction_heights(roads, joined, pairs)
        for (_, _, major, at), z in zip(ties, heights, strict=True):
            if demands[major].low[at] != demands[major].high[at]:
                demands[major].hold(at, z)
    return demands


def join(
    roads: Courses, names: Sequence[str], site: Site, earlier: Sequence[Course]
) -> Iterator[Course]:
    """Yield the roads that must be laid again, since other roads ask something new of them."""
    meetings = _list_meetings(roads, site.cell)
    demands = _demand_junctions(roads, meetings, site.cell)
    for name in (name for name in names if not _is_fixed(roads[name])):
        road, own = roads[name], demands[name]
        junctions = [each for each in meetings[name] if not each.above]
        own = adopt_surfaces(road, [e for e in junctions if e.major != name], roads, own, site.cell)
        # Its mirror image cannot give way to it, so both lie level where they cross.
        for image in (e for k in meetings if k.startswith(f"{name} (image") for e in meetings[k]):
            crosses = image.major == name and not image.above
            if crosses and len(_choose_ties(road, image, site.cell)) == 1:
                own.hold(image.run, get_alone(road)[image.indices[image.near.distance.argmin()]])
                own.tilt[image.run], own.meets[image.run] = 0, True
        if road.is_loop:
            own.close_loop()
        if np.abs((asked := own.sum_up()) - road["asked"]).max() < NEGLIGIBLE:
            continue
        road = lay_road(road, own, site.cell)
        for each in (each for each in junctions if each.major == name):
            own.hold(at := widen_run(road, each.indices[each.touches], 3), road["z"][at])
            own = adopt_surfaces(road, [each], {name: road}, own, site.cell)
            road = lay_road(road, own, site.cell)
        yield road.change(asked=asked)
