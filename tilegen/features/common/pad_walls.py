"""The retaining walls of pads.

The ground's quads cannot stand upright. So a wall is as thick as the quads in which the ground
steps from the pad's level to its own, and hides them under its paving.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ...geometry.strips import Strips, make_strip
from ...geometry.sweeps import sweep_section
from ...look.coverings import PAVING, WALLS
from ...numerics.arrays import Array
from ...numerics.polylines import along, encloses, mitres, runs
from .course import Course, select_kind
from .nearness import find_places_beside

WALL_CELLS = 2.4
"""A wall's thickness."""
_BATTER, _FOOTING, _PROUD = 0.125, 4, 0.03
"""How far a face leans for each metre up, and the metres that it reaches under and over ground."""
_STONES, _FLAGS = 7, 6
"""The metres that a picture of the masonry and of the paving covers."""
WALL_SHOWS = 0.1
"""The "wall" from which one is built."""


def measure_foot(pad: Course, ground: Array, cell: float) -> Array:
    """Return how far from its outline a pad's wall may reach at these heights, along a side."""
    drop, has_wall = pad["z"][0] - ground, (pad.get_column("wall") > WALL_SHOWS).any()
    return (WALL_CELLS * cell + _BATTER * drop) * ((drop > _FOOTING) & has_wall)


def find_outward(outline: Array, ring: Array) -> Array:
    """Return the steps away from a pad at each point of one of its rings."""
    left = mitres(ring)
    middle, aside = (ring[0] + ring[1]) / 2, 0.01j * (ring[1] - ring[0])
    return -left if encloses(outline, np.array([middle + aside]))[0] else left


def list_rings(pad: Course) -> list[Course]:
    numbers = pad.get_column("ring")
    return [pad.select_points(numbers == each) for each in np.unique(numbers)]


def _mark_gates(places: Array, tops: Array, roads: Sequence[Course]) -> Array:
    """Return a mask of the rows of places at which a road runs lower than a wall's top."""
    is_gate = np.zeros(places.size, bool)
    for road, at, near in find_places_beside(places.ravel(), roads, 1):
        is_gate[at] |= along(road["z"], near.position) < tops.ravel()[at]
    return is_gate.reshape(places.shape).any(axis=1)


def _build_ring(ring: Course, roads: Sequence[Course], cell: float) -> Iterator[Strips]:
    # Twice as many rows as points, so that a gate is not much wider than its road.
    index = np.arange(2 * len(ring.line) - 1) / 2
    line, outward = (
        along(e, index) for e in (ring.line, find_outward(ring.feature.line, ring.line))
    )
    level, thickness = ring["z"][0], WALL_CELLS * cell
    wall, inner, outer = (along(ring[name], index) for name in ("wall", "inner", "outer"))
    front, back = (np.maximum(each, level) + _PROUD for each in (inner, outer))
    foot = np.minimum(outer, level) - _FOOTING - cell
    section = np.column_stack(
        [
            np.full(len(line), 1j * (level - _PROUD)),
            _BATTER * np.minimum(front - level, 2 * thickness) + 1j * front,
            thickness + 1j * back,
            thickness + _BATTER * (back - foot) + 1j * foot,
        ]
    )
    shares = np.linspace(0, 1, 9)
    tops = front[:, None] + (back - front)[:, None] * shares
    is_gate = _mark_gates(line[:, None] + outward[:, None] * thickness * shares, tops, roads)
    is_left = (outward[1] / (line[2] - line[0])).imag > 0
    for run in (
        each for each in runs((wall > WALL_SHOWS) & ~is_gate) if each.stop - each.start > 1
    ):
        own = line[run], outward[run], 0, section[run]
        yield from sweep_section(*own, _STONES, flip=not is_left, leave_out=[1])
        places = line[run, None] + outward[run, None] * section[run, 1:3].real
        uvs = places.real / _FLAGS, places.imag / _FLAGS
        yield make_strip(places, section[run, 1:3].imag, *uvs, not is_left).paint(PAVING.name)


def build_walls(
    pad: Course, earlier: Sequence[Course], later: Sequence[Course], cell: float
) -> dict[str, list[Strips]]:
    roads = select_kind(later, "road")
    rings = list_rings(pad) if pad.get_column("wall").any() else ()
    return {WALLS: [part for ring in rings for part in _build_ring(ring, roads, cell)]}
