"""The rows of trees and of the user's objects, as items like those that are scattered."""

from collections.abc import Sequence

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.noise import point_random
from ...project.names import BUILDINGS
from ...scatter.items import ITEM, Models
from ..common.contract import Measure
from ..common.course import Course
from ..common.row_lines import Row, get_make

_JOINS_WITHIN = 1.2
"""Objects that are no more than so many of their lengths apart are pieces, which are joined."""
_PLANT_SIZES = 0.85, 1.1


def _join_pieces(
    row: Row, others: Sequence[Course], models: Models, measure: Measure
) -> tuple[Array, Array]:
    """Return the places of objects that lie end to end along their X, and their items."""
    west, east = models.extents[0].west, models.extents[0].east
    stretches = [
        row.interpolate(row.line, e) for e in row.list_stretches(others, row.spacing or east - west)
    ]
    starts, ends = (
        np.concatenate([np.empty(0), *(e[s] for e in stretches)]) for s in (np.s_[:-1], np.s_[1:])
    )
    if row.front > 0:  # a model faces its -Y, which is on the right of its X
        starts, ends = ends, starts
    way, rise = ends - starts, measure(ends) - measure(starts)
    items = np.zeros(len(way), ITEM)
    items["rotation"][:, 1], items["rotation"][:, 2] = -np.arctan2(rise, np.abs(way)), np.angle(way)
    items["size"] = np.hypot(np.abs(way), rise) / (row.spacing or east - west)
    items["is_seated"] = True
    return starts - way * west / (east - west), items


def _stand_apart(row: Row, others: Sequence[Course], models: Models) -> tuple[Array, Array]:
    """Return the places of things that stand upright, each by itself, and their items."""
    at = row.space_evenly(row.spacing or get_make(row.model).spacing)
    at = at[~row.mark_gaps(at, others, crown=models.radius)]
    items = np.zeros(len(at), ITEM)
    items["rotation"][:, 2], items["size"] = np.angle(-row.front * row.find_ways(at)), 1
    if not row.object and row.model not in BUILDINGS:
        turn, growth = (point_random(np.rint(at * 100).astype(np.int64), n) for n in (1, 2))
        items["rotation"][:, 2], items["size"] = (
            turn * 2 * np.pi,
            np.interp(growth, (0, 1), _PLANT_SIZES),
        )
    return row.interpolate(row.line, at), items


def place_row_items(
    world: World, row: Row, others: Sequence[Course], models: Models, measure: Measure
) -> Array:
    """Return a row's items. Their spacing is 0, which tells them from those that are scattered.

    `measure` gives the ground's heights at some places.
    """
    length = (first := models.extents[0]).east - first.west
    is_long = bool(row.object) and length > 1.5 * first.depth
    if is_long and (row.spacing or length) <= _JOINS_WITHIN * length:
        places, items = _join_pieces(row, others, models, measure)
    else:
        places, items = _stand_apart(row, others, models)
    pick = point_random(np.arange(len(items)), 3) * len(models.numbers)
    items["place"] = np.column_stack([places.real, -places.imag]) / world.settings.tile_size
    items["model"], items["radius"] = np.take(models.numbers, pick.astype(int)), models.radius
    return items
