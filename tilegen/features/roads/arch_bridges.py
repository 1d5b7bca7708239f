"""Stone arch bridges, which follow their road's bends and grade.

Lengths are shares of the road's width. Walls reach deep into the ground, so that they need not
follow it when it is varied or eroded. UVs are in widths too. Each kind of piece is made for all of
a road's bridges at once, since a long road has thousands.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.strips import Strips, cut_strip, make_strip
from ...numerics.arrays import Array
from ...numerics.polylines import distances, runs
from ..common.course import Course
from .axis import SIDES, Axis
from .bridge_sites import find_foot, get_natural, list_railings, place_piers

_WALL, _CROWN, _RING = 0.085, 0.13, 0.095
"""The thickness of a parapet, of the deck over an arch and of its ring."""
_PARAPET = np.array(
    [
        *(0.085 - 0.03j, 0.1 - 0.03j, 0.1 + 0j, 0.085 + 0.008j),  # the string course
        *(0.085 + 0.135j, 0.097 + 0.135j, 0.097 + 0.16j, 0.042 + 0.175j),  # the coping
        *(-0.012 + 0.16j, -0.012 + 0.135j, 0.135j, -0.03j),
    ]
)
"""Its section, as outwards from the road's edge + i upwards, from the outer wall to the road."""
_POST = np.array([0.115 - 0.4j, 0.115 + 0.205j, 0.042 + 0.235j, -0.03 + 0.205j, -0.03 - 0.4j])
"""The section of the block at a parapet's end, in the same way."""
_POST_LENGTH = 0.15
_SHORTEST_ARCH, _LONGEST_ARCH = 2.2, 4
_FLATTEST_ARCH = 0.4
"""Its rise, as a share of its radius."""
_ARC = np.linspace(0, np.pi, 21)


class _Bridge(NamedTuple):
    start: float
    end: float
    foot: float
    """The height of its foundations."""
    arches: Array
    """Their curves from one springing to the other, as (arches, points) of station + i height."""


def _sweep_section(
    axis: Axis, stretches: Sequence[Array], section: Array, side: int
) -> Iterator[Strips]:
    """Sweep a section along the road's edge. Each face is its own strip, to keep edges sharp."""
    places, edge = axis.find_edge(np.concatenate(stretches)[:, None], section.real, side)
    z, counts = edge + section.imag * axis.width, list(map(len, stretches))
    u, v = distances(places[:, 0])[:, None] / axis.width, distances(section)
    u -= u[np.cumsum(counts) - counts].repeat(counts, axis=0)
    for pair in (np.s_[..., n : n + 2] for n in range(len(section) - 1)):
        yield cut_strip(make_strip(places[pair], z[pair], u, v[pair], side > 0), counts)


def _build_posts(axis: Axis, middles: Array, side: int) -> Iterator[Strips]:
    """Yield the blocks that close the ends of parapets."""
    stations = middles[:, None] + SIDES * _POST_LENGTH / 2 * axis.width
    yield from _sweep_section(axis, list(stations), _POST, side)
    top = _POST[1:-1]
    up = np.array([0 * top.imag + _POST[0].imag, top.imag])
    for ends, flip in zip(stations.T, (side > 0, side < 0), strict=True):
        places, edge = axis.find_edge(ends[:, None, None], top.real, side)
        yield make_strip(places, edge + up * axis.width, top.real, up, flip)


def _plan_arches(axis: Axis, start: float, end: float, avoid: Sequence[Course]) -> Array:
    """Return the arches of a span: round where there is the height, and else flatter."""
    width, within = axis.width, (axis.stations >= start) & (axis.stations <= end)
    height = float((axis.columns["z"] - get_natural(axis))[within].max())
    wanted = np.clip(1.1 * height, _SHORTEST_ARCH * width, _LONGEST_ARCH * width)
    piers = place_piers(axis, start, end, wanted, avoid)[:, None]
    apart = piers[1:] - piers[:-1]
    half_pier = min(0.075 * apart.min() + 0.01 * height, 0.2 * apart.min())
    radius = apart / 2 - half_pier
    stations = (piers[1:] + piers[:-1]) / 2 - radius * np.cos(_ARC)
    z, tilt, half = (axis.interpolate(name, stations) for name in ("z", "tilt", "half"))
    deck = z - np.abs(tilt) * half
    rise = np.clip(height - _CROWN * width, _FLATTEST_ARCH * radius, radius)
    # Its springings are at one height, unless it is so flat that it must lean with the deck.
    lean = (deck - deck.mean(axis=1, keepdims=True)) * (1 - rise / radius)
    curve = rise * (np.sin(_ARC) - 1) + lean
    return stations + 1j * (curve + (deck - _CROWN * width - curve).min(axis=1, keepdims=True))


def _build_vaults(axis: Axis, arches: Array) -> Iterator[Strips]:
    """Yield the arches' undersides, and their rings of wedge stones, a little proud of the wall."""
    inner, width = arches[..., None], axis.width
    v = np.cumsum(np.abs(np.diff(inner, axis=1, prepend=inner[:, :1])), axis=1) / width
    places = axis.find_edge(inner.real, _WALL, SIDES)[0]
    yield make_strip(places, inner.imag, SIDES * (0.5 + _WALL), v, True)
    tangent = np.gradient(inner, axis=1)
    curves = inner + 1j * tangent / np.abs(tangent) * width * np.array([0, 0, _RING, _RING])
    for side in SIDES.tolist():
        places = axis.find_edge(curves.real, _WALL + np.array([0, 0.01, 0.01, 0]), side)[0]
        # The texture's courses of stone run across the ring.
        for pair in (np.s_[..., n : n + 2] for n in range(3)):
            yield make_strip(places[pair], curves.imag[pair], np.array([0.02, 0.07]), v, side > 0)


def _build_cutwaters(axis: Axis, before: Array, after: Array, foot: Array) -> Iterator[Strips]:
    """Yield the pointed buttresses of the piers between these arches, with their sloping caps."""
    width, thick = axis.width, (after[:, :1] - before[:, -1:]).real
    stations, reach = before[:, -1:].real + thick * (0, 0.5, 1), 0.7 * thick
    crowns = np.array([before.imag.max(axis=1), after.imag.max(axis=1)])
    springs = np.array([before[:, -1].imag, after[:, 0].imag])
    top = np.minimum((springs + 0.4 * crowns) / 1.4, crowns - 0.5 * thick[:, 0]).min(axis=0)
    wall, cap = (np.stack(z, -1)[:, None] for z in ((foot, top), (top, top + 0.7 * reach[:, 0])))
    for side in SIDES.tolist():
        places = axis.find_edge(stations, _WALL + reach / width * (0, 1, 0), side)[0][..., None]
        apex = axis.find_edge(stations[:, 1:2, None], _WALL, side)[0]
        sides = np.abs(np.diff(places, axis=1, prepend=places[:, :1]))
        perimeter = np.cumsum(sides, axis=1) / width
        for base, u in ((places[:, n : n + 2], perimeter[:, n : n + 2]) for n in range(2)):
            yield make_strip(base, wall, u, wall / width, side > 0)
            u_cap = np.where((True, False), u, u.mean(axis=1, keepdims=True))
            yield make_strip(np.where((True, False), base, apex), cap, u_cap, cap / width, side > 0)


def _build_walls(
    axis: Axis, stations: Array, low: Array, counts: Sequence[int]
) -> Iterator[Strips]:
    """Yield the walls from `low` up to the string course, in stretches of so many places."""
    for side in SIDES.tolist():
        places, edge = axis.find_edge(stations[:, None], _WALL, side)
        # Higher than the string course's foot, as the two have their vertices apart.
        z = np.hstack([low[:, None], edge - 0.01 * axis.width])
        wall = make_strip(places, z, stations[:, None] / axis.width, z / axis.width, side > 0)
        yield cut_strip(wall, counts)


def _build_bodies(axis: Axis, bridges: Sequence[_Bridge]) -> Iterator[Strips]:
    """Yield the walls, the vaults and the piers, up to the string course."""
    width, arches = axis.width, np.concatenate([each.arches for each in bridges])
    # Where each pier or abutment starts and ends. At a bridge's two ends no arch springs.
    edges = np.concatenate([[e.start, *e.arches[:, [0, -1]].ravel(), e.end] for e in bridges])
    springs = np.concatenate([[False, *[True] * 2 * len(each.arches), False] for each in bridges])
    edges, springs = edges.reshape(-1, 2), springs.reshape(-1, 2)
    foot = np.repeat([each.foot for each in bridges], [len(each.arches) + 1 for each in bridges])
    solids = [axis.subdivide(*pair) for pair in edges.real.tolist()]
    counts = list(map(len, solids))
    yield from _build_walls(axis, np.concatenate(solids), foot.repeat(counts), counts)
    for n in range(2):
        at = edges[:, n, None, None]
        places, edge = axis.find_edge(at.real, _WALL, SIDES)
        top = np.where(springs[:, n, None, None], at.imag, edge - 0.01 * width)
        z = np.concatenate([0 * top + foot[:, None, None], top], axis=1)
        yield make_strip(places, z, SIDES * (0.5 + _WALL), z / width, n == 1)
    if len(arches):
        counts = [len(_ARC)] * len(arches)
        yield from _build_walls(axis, arches.real.ravel(), arches.imag.ravel(), counts)
        yield from _build_vaults(axis, arches)
    if (is_pier := springs.all(axis=1)).any():
        before, after = arches[is_pier[springs[:, 0]]], arches[is_pier[springs[:, 1]]]
        yield from _build_cutwaters(axis, before, after, foot[is_pier])


def _plan_bridge(axis: Axis, run: slice, others: Sequence[Course]) -> _Bridge:
    width, stations = axis.width, axis.stations[run]
    (start, end), arches = stations[[0, -1]].tolist(), np.empty((0, len(_ARC)), complex)
    for span in runs(axis.columns["span"][run] > 0):
        first, last = stations[span][[0, -1]].tolist()
        first, last = max(first - width / 3, start), min(last + width / 3, end)
        if last - first > width / 2 and first > arches.real.max(initial=-1):
            arches = np.vstack([arches, _plan_arches(axis, first, last, others)])
    return _Bridge(start, end, arches.imag.min(initial=find_foot(axis, run, others)), arches)


def build_arch_bridges(
    axis: Axis, stretches: Sequence[slice], others: Sequence[Course]
) -> Iterator[Strips]:
    """Yield a bridge along each of these runs of the road's points."""
    yield from _build_bodies(axis, [_plan_bridge(axis, run, others) for run in stretches])
    for side, unbroken in list_railings(axis, stretches, others):
        yield from _sweep_section(axis, unbroken, _PARAPET, side)
        yield from _build_posts(axis, np.concatenate([each[[0, -1]] for each in unbroken]), side)
