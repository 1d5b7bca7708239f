"""What a road would meet over the part of the map in which its way is looked for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ...numerics.filters import blur, grow
from ...numerics.polylines import along, beside_grid
from ..common.course import Course, list_open_parts, select_kind
from ..common.site import Site
from .design import Design

_MOST_CELLS = 600
"""Along the longer side of the grid."""
_WATER_TOLL, _SIDE_SLOPE_TOLL, _NO_BRIDGE_TOLL, _EDGE_TOLL = 10, 2.5, 300, 30
"""What a metre costs more than on a plain."""
_BESIDE_TOLL, _SLACK_BESIDE = 5, 0.3
"""Beside another road: that cost, and the share of its cut and fill that it may use."""
_PAVED_SHARE = 0.45
"""What is left of a metre's cost where there is a road already."""

_GUIDE_CELLS = 96
"""Along the longer side of the grid on which the cost of the rest of the way is estimated."""
_NEIGHBOURS = np.array([1, 2 + 1j, 1 + 1j, 1 + 2j]) * (1j ** np.arange(4))[:, None]


class Survey(NamedTuple):
    """Grids, with the north row first."""

    corner: complex
    """The place of the first value."""
    step: float
    cell: float
    """The side of the ground's own quads."""
    heights: Array
    """Of the ground, or of a bridge over its water, or of a road that is near."""
    tolls: Array
    """The cost of a metre of road."""
    slack: Array
    """The share of its cut and fill that it may use, which is less beside another road."""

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
    slack, nearest = np.ones_like(heights), np.full_like(heights, np.inf)
    shareable, margin = (
        select_shareable(design, earlier),
        design.compute_half_bed(site.cell) + site.cell,
    )
    for road in (part for each in select_kind(earlier, "road") for part in list_open_parts(each)):
        every = np.append(np.arange(0, len(road.line) - 1, 3), -1)
        near = beside_grid(x, y, road.line[every], half := road["half"].max() + margin)
        is_near = near.distance < nearest
        nearest, position = np.minimum(nearest, near.distance), near.position[is_near]
        # So near, it must have that road's height. It may run on it, or else cross it and be gone.
        is_paved = (near.distance[is_near] < max(half - margin, 0.75 * step)) & (road in shareable)
        tolls[is_near] = np.where(is_paved, _PAVED_SHARE, 1 + _BESIDE_TOLL)
        heights[is_near], slack[is_near] = along(road["z"][every], position), _SLACK_BESIDE
    tolls[[0, -1]] += _EDGE_TOLL
    tolls[:, [0, -1]] += _EDGE_TOLL
    return Survey(complex(x[0], y[0]), step, site.cell, heights, tolls.astype(np.float32), slack)


def estimate_remaining(survey: Survey, goal: complex, grade: float) -> tuple[Array, int]:
    """Return the cost to the goal on a coarse grid, and the survey's cells to each of its own.

    A step that is too steep counts with the length of the zigzags that it would need.
    """
    stride = max(math.ceil(max(survey.heights.shape) / _GUIDE_CELLS), 2)
    heights, tolls = (
        np.pad(blur(grid, 0.4 * stride)[::stride, ::stride], 2, "edge")
        for grid in (survey.heights, survey.tolls)
    )
    tolls[:2] = tolls[-2:] = tolls[:, :2] = tolls[:, -2:] = np.inf
    steps, width = _NEIGHBOURS.reshape(-1, 1), heights.shape[1]
    offsets, lengths = (steps.real + steps.imag * width).astype(int), np.abs(steps)
    lengths = (lengths * stride * survey.step).astype(np.float32)
    column = min(round(goal.real / stride), width - 5)
    front = np.array([(min(round(goal.imag / stride), len(heights) - 5) + 2) * width + column + 2])
    costs = np.full(heights.size, np.inf, np.float32)
    costs[front] = 0
    while len(front):
        near = front + offsets
        climbed = np.abs(heights.take(near) - heights.take(front)) / np.float32(grade)
        toll = (tolls.take(near) + tolls.take(front)) / 2
        total = costs.take(front) + np.maximum(lengths, climbed) * toll
        is_better = total < 0.99 * costs.take(near)
        np.minimum.at(costs, near[is_better], total[is_better])
        front = np.unique(near[is_better])
    return np.pad(costs.reshape(heights.shape)[2:-2, 2:-2], (0, 1), "edge"), stride
