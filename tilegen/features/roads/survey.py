"""What a road would meet over the part of the map in which its way is looked for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ...numerics.filters import blur, grow
from ...numerics.polylines import beside_grid
from ..course import Course, select_kind
from ..site import Site
from .design import Design

_MOST_CELLS = 600
"""Along the longer side of the grid."""
_WATER_TOLL, _SIDE_SLOPE_TOLL, _NO_BRIDGE_TOLL, _EDGE_TOLL = 10, 2.5, 300, 30
"""What a metre costs more than on a plain."""
_PAVED_SHARE = 0.45
"""What is left of a metre's cost where there is a road already."""


class Survey(NamedTuple):
    """Grids, with the north row first."""

    corner: complex
    """The place of the first value."""
    step: float
    cell: float
    """The side of the ground's own quads."""
    heights: Array
    """Of the ground, or of a bridge over its water, or of a road that may be shared."""
    tolls: Array
    """The cost of a metre of road."""

    def locate(self, places: Array) -> Array:
        """Return the places as columns plus i rows."""
        return np.conj(places - self.corner) / self.step


def select_shareable(design: Design, earlier: Sequence[Course]) -> list[Course]:
    """Return the earlier roads that are nowhere too steep for this one."""
    limit = design.feature["max_grade"]
    return [each for each in select_kind(earlier, "road") if each.feature["max_grade"] <= limit]


def make_survey(design: Design, site: Site, earlier: Sequence[Course], box: Array) -> Survey:
    """Return the survey of a box of west, east, south and north."""
    cells, shape = box * (1, 1, -1, -1) / site.cell, np.subtract(site.world.shape, 1)
    side = max(cells[1] - cells[0], cells[2] - cells[3])
    stride = max(math.ceil(side / _MOST_CELLS), int(design.width / site.cell), 1)
    columns, rows = (
        np.arange(
            max(math.floor(low) - stride, 0), min(math.ceil(high) + 2 * stride, count), stride
        )
        for low, high, count in ((*cells[:2], shape[1]), (*cells[:1:-1], shape[0]))
    )
    ground, water = site.read_grid(columns, rows)
    x, y, step = columns * site.cell, rows * -site.cell, stride * site.cell
    # It keeps its whole width off the water, or it would need a bridge along the shore.
    water = grow(water, max(round(design.width / 2 / step + 0.5), 1))
    heights = np.maximum(ground, water + np.float32(design.over_water))
    slope = np.hypot(*np.gradient(blur(heights, 1), step)) if min(ground.shape) > 1 else 0 * ground
    water_toll = _WATER_TOLL if design.feature["bridges"] else _NO_BRIDGE_TOLL
    tolls = 1 + _SIDE_SLOPE_TOLL * slope**2 + water_toll * (water > -np.inf)
    for road in (each for each in select_shareable(design, earlier) if len(each.line) > 3):
        near = beside_grid(x, y, road.line[::3], max(design.width, step))
        paved = np.isfinite(near.distance)
        tolls[paved] = _PAVED_SHARE
        heights[paved] = road["z"][::3][np.rint(near.position[paved]).astype(int)]
    tolls[[0, -1]] += _EDGE_TOLL
    tolls[:, [0, -1]] += _EDGE_TOLL
    return Survey(complex(x[0], y[0]), step, site.cell, heights, tolls.astype(np.float32))
