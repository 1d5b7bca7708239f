"""The meshes of a quay, a jetty and a rowing boat."""

from collections.abc import Iterator

import numpy as np

from ...geometry.strips import Strips, make_strip
from ...geometry.sweeps import build_posts, make_box_section, sweep_section
from ...look.coverings import IRON, MASONRY, SETTS, TIMBER, Covering
from ...numerics.arrays import Array
from ..common.contract import Measure
from .things import Thing

_PILE_METRES, _FOOTING = 3.4, 1.5
_HULL = np.array([-1 + 0.42j, -0.86 + 0.05j, -0.4 - 0.2j, 0.4 - 0.2j, 0.86 + 0.05j, 1 + 0.42j])
_BILGE = np.array([-1 + 0.42j, -0.9 + 0.42j, -0.75 + 0.1j, 0.75 + 0.1j, 0.9 + 0.42j, 1 + 0.42j])
"""A boat's sections outside and inside: in half-widths, plus i times metres over the water."""
_BEAM = np.array([0.62, 0.88, 1, 0.95, 0.72, 0.38, 0.01])


def _paint(covering: Covering, parts: Iterator[Strips]) -> Iterator[Strips]:
    return (each.paint(covering.name) for each in parts)


def _find_axis(thing: Thing, count: int) -> tuple[Array, Array, float]:
    """Return points from the middle of its front to its back, their left, and its half-width."""
    line = np.linspace(thing.points[:2].mean(), thing.points[2:].mean(), count)
    return line, np.full(count, -1j * thing.facing), abs(thing.points[1] - thing.points[0]) / 2


def build_quay(quay: Thing, measure: Measure) -> Iterator[Strips]:
    (line, left, half), middle = _find_axis(quay, 2), quay.points.mean(keepdims=True)
    foot = min(float(np.nanmin(measure(quay.points), initial=np.inf)), quay.z) - _FOOTING
    halves = abs(line[1] - line[0]) / 2, half
    *walls, top = build_posts(middle, left[:1], (foot, quay.z), halves, 5)
    yield from _paint(MASONRY, iter(walls))
    yield top.paint(SETTS.name)
    bollards = line[1] + 0.6 * quay.facing + left[0] * half * np.array([-0.92, -0.75, 0.75, 0.92])
    heights = quay.z, quay.z + 0.6
    yield from _paint(IRON, build_posts(bollards, left[[0] * 4], heights, (0.14, 0.14), 1))


def build_jetty(jetty: Thing, measure: Measure) -> Iterator[Strips]:
    count = round(abs(jetty.points[2] - jetty.points[1]) / _PILE_METRES) + 1
    line, left, half = _find_axis(jetty, count)
    places = line[:, None] + left[:, None] * np.array([-half, half])
    onward = np.abs(line - line[0])[:, None]
    deck = make_strip(places, jetty.z + 0 * onward, np.array([0, half]), onward / 2)
    yield deck.paint(TIMBER.name)
    beams = make_box_section(half - 0.02, -0.28, -0.01)
    yield from _paint(TIMBER, sweep_section(line, left, jetty.z, beams, 2, leave_out=[1]))
    piles = (line[1:, None] + left[1:, None] * (half + 0.1) * np.array([-1, 1])).ravel()
    heights = np.fmin(measure(piles), jetty.z) - _FOOTING, jetty.z + 0.55
    yield from _paint(TIMBER, build_posts(piles, left[[0] * len(piles)], heights, (0.12, 0.12), 2))


def build_boat(boat: Thing, measure: Measure) -> Iterator[Strips]:
    line, left, half = _find_axis(boat, len(_BEAM))
    sheer = 1 + 0.5 * np.linspace(-0.3, 1, len(_BEAM))[:, None] ** 2
    for section, is_outside in (_HULL, True), (_BILGE, False):
        own = half * _BEAM[:, None] * section.real + 1j * sheer * section.imag
        yield from _paint(TIMBER, sweep_section(line, left, boat.z, own, 1.6, is_outside, True))
    for n in (1, 3):
        heights, halves = (boat.z + 0.28, boat.z + 0.34), (0.14, 0.85 * half * _BEAM[n])
        yield from _paint(TIMBER, build_posts(line[[n]], left[:1], heights, halves, 1.6))
