"""How far a road may hang over the ground, and whether a new one would leave any hanging.

Each vertex lies under the beds of all the roads that touch its quads. So where roads of different
slopes come within a quad of each other, the lower bed takes the ground from under the higher.
"""

from collections.abc import Sequence

import numpy as np

from ...numerics.arrays import Array
from ...query.terrain import Terrain
from ..common.course import Course, enclose_line, list_open_parts
from .bed import find_bed
from .design import compute_lift

MOST_HANGING, _HANGING_PER_CELL = 0.45, 0.05
"""Metres by which its middle may be over the ground, and more for each metre of a quad."""
MOST_AT_END = 0.5
"""Metres beyond its lift, at an end that leads nowhere."""
_USED_SHARE = 0.9
"""Of those, which a plan may use. A mirror image's quads are split along the other diagonal."""
_NEAR_CELLS = 3
"""Beyond a road's edge, within which lie all the quads that its bed moves."""
_ROUNDING_SHARE = 0.01


def compute_most_hanging(cell: float) -> float:
    return MOST_HANGING + compute_lift(cell) + _HANGING_PER_CELL * cell


def _measure_hanging(road: Course, ground: Terrain) -> Array:
    """Return each point's height over the ground, as a share of what is allowed; 0 off any bed."""
    allowed, ends = (
        np.full(len(road.line), compute_most_hanging(ground.cell_size)),
        np.array([0, -1]),
    )
    allowed[ends[road.get_column("asked")[ends] == 0]] = MOST_AT_END + compute_lift(
        ground.cell_size
    )
    height = road["z"] - ground.elevation(road.line.real, road.line.imag)
    return np.nan_to_num(height / allowed) * (road["bridge"] == 0)


def _make_ground(beds: Array, x: Array, y: Array, cell: float) -> Terrain:
    ground = Terrain(np.where(np.isfinite(beds), beds, np.nan), cell)
    ground.origin = x[0], y[0]
    return ground


def leaves_hanging(road: Course, earlier: Sequence[Course], cell: float) -> bool:
    """Return whether a road would hang among the earlier ones, or make one of them hang."""
    west, east, south, north = enclose_line(road.line, road["half"].max()) // cell
    x = np.arange(west - _NEAR_CELLS, east + _NEAR_CELLS + 2) * cell
    y = np.arange(south - _NEAR_CELLS, north + _NEAR_CELLS + 2)[::-1] * cell
    others = [part for each in earlier for part in list_open_parts(each)]
    beds = np.full((len(y), len(x)), np.inf)
    for other in others:
        np.minimum(beds, find_bed(other, x, y, cell)[1], out=beds)
    before = _make_ground(beds, x, y, cell)
    after = _make_ground(np.minimum(beds, find_bed(road, x, y, cell)[1]), x, y, cell)
    for other in others:
        allowed = np.maximum(_measure_hanging(other, before) + _ROUNDING_SHARE, _USED_SHARE)
        if (_measure_hanging(other, after) > allowed).any():
            return True
    return bool(_measure_hanging(road, after).max() > _USED_SHARE)
