"""Finding a road's way, as the cheapest path over a grid of places and headings.

The method is that of Galin et al. (2010): steps cost more with their grade, side slope and water,
and keeping the heading in the state gives hairpins a radius. The costs are our own. A long route is
found on a coarse grid, and then again on a fine one near that.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array
from ..numerics.filters import blur, grow
from ..numerics.polylines import along, beside_grid, spaced
from .course import enclose_line

_STEPS = np.array([1, 2 + 1j, 1 + 1j, 1 + 2j]) * (1j ** np.arange(4))[:, None]
_STEPS = _STEPS.ravel()
"""Sixteen steps in order of heading, as columns + i rows."""
_TURNS, _TURN_COST = np.arange(-2, 3), np.array([1.5, 0.3, 0, 0.3, 1.5], np.float32)
"""The changes of heading that one step allows. All costs are in cells of flat road."""
_WATER_COST, _SIDE_SLOPE_COST, _HUMP_COST, _WRONG_HEADING_COST = 14.0, 2.5, 8, 40.0
_PAVED_SHARE = 0.45
"""What is left of a cell's cost where there is a road already."""
_GRADE_COST, _EASY_GRADE = 0.4, 0.8
"""A step at the greatest grade costs the first more. Beyond that share of it, it costs far more."""
_COARSE_CELLS, _MOST_FINE_CELLS = 64, 420
"""Along the longer side of the two grids."""
_CORRIDOR = 3.5
"""The coarse cells by which the fine route may leave the coarse one."""
_BAND, _BAND_SHARE = 10, 0.02
"""States advance together if they cost at most this much, plus that share, over the cheapest."""
_DETOUR = 0.45
"""How far the search reaches beyond the two ends, as a share of the distance between them."""
_BORDER = 2
"""The barred cells round a grid, so that no step leaves it."""


class Conditions(NamedTuple):
    """What a road would meet at some places."""

    heights: Array
    """Of the ground, or of a bridge over its water."""
    wet: Array
    paved: Array
    barred: Array


Survey = Callable[[Array], Conditions]


def _price_steps(conditions: Conditions, cells: Array, cell: float, grade: float) -> Array:
    """Return the cost of each of the sixteen steps from each of these cells."""
    heights, width = conditions.heights, conditions.heights.shape[1]
    side_slope = np.hypot(*np.gradient(heights, cell))
    toll = 1 + _SIDE_SLOPE_COST * side_slope**2 + _WATER_COST * conditions.wet
    toll = toll * np.where(conditions.paved, _PAVED_SHARE, 1)
    toll = np.where(conditions.barred, np.inf, toll).astype(np.float32)
    costs, here = np.empty((len(cells), len(_STEPS)), np.float32), heights.take(cells)
    for n, step in enumerate(_STEPS.tolist()):
        end = cells + int(step.real + step.imag * width)
        # A knight's move passes between two cells; any other passes none.
        first = int(np.trunc(step.real / 2) + np.trunc(step.imag / 2) * width)
        middle = (cells + first, end - first) if first else (cells, end)
        there = heights.take(end)
        hump = np.abs(heights.take(middle[0]) + heights.take(middle[1]) - here - there) / (2 * cell)
        steep = np.abs(there - here) / (abs(step) * cell * grade)
        paid = (toll.take(middle[0]) + toll.take(middle[1]) + toll.take(end)) / 3
        excess = np.maximum(steep - _EASY_GRADE, 0)
        paid = paid + _GRADE_COST * np.minimum(steep, 1) + excess * (9 + 1.5 * excess)
        costs[:, n] = abs(step) * (paid + _HUMP_COST * hump)
    return costs


def _price_headings(heading: complex) -> Array:
    """Return the cost of each of the sixteen headings at an end. A `heading` of 0 frees them."""
    alignment = (np.conj(_STEPS) / np.abs(_STEPS) * np.conj(heading)).real
    return (_WRONG_HEADING_COST * np.maximum(0.9 * abs(heading) - alignment, 0)).astype(np.float32)


def _find_cheapest_path(
    conditions: Conditions, start: int, goal: int, headings: Array, cell: float, grade: float
) -> Array:
    """Return the flat indices of the cheapest path's cells.

    This is Dijkstra's search by delta-stepping: all states within a band of cost advance at once.
    A state is a cell and a heading. As in A*, it is ranked by its cost plus the least that remains.
    """
    width, count = conditions.heights.shape[1], len(_STEPS)
    cells = np.flatnonzero(~conditions.barred)
    number = np.zeros(conditions.heights.size, np.int32)
    number[cells] = np.arange(len(cells))
    costs = _price_steps(conditions, cells, cell, grade).ravel()
    offsets = (_STEPS.real + _STEPS.imag * width).astype(np.intp)
    ends = (number[cells[:, None] + offsets] * count + np.arange(count)).ravel()
    turned = (np.arange(count) + _TURNS[:, None]) % count - np.arange(count)
    rows, columns = np.divmod(cells, width)
    least_toll = _PAVED_SHARE if conditions.paved.any() else 1
    remaining = np.hypot(rows - goal // width, columns - goal % width) * least_toll
    remaining = remaining.astype(np.float32).repeat(count)

    spent, previous = np.full(len(costs), np.inf, np.float32), np.full(len(costs), -1, np.int32)
    waiting = number[start] * count + np.arange(count)
    spent[waiting], arrived = _price_headings(headings[0]), spent[number[goal] * count :][:count]
    at_goal = _price_headings(headings[1])
    is_waiting = np.zeros(len(costs), bool)
    while len(waiting):
        rank = spent.take(waiting) + remaining.take(waiting)
        if (least := rank.min()) >= (arrived + at_goal).min():
            break
        now = rank <= least + _BAND + _BAND_SHARE * least
        states, waiting = waiting.compress(now), waiting.compress(~now)
        is_waiting[states] = False
        steps = states + turned.take(states & (count - 1), axis=1)
        total = (spent.take(states) + costs.take(steps) + _TURN_COST[:, None]).ravel()
        target = ends.take(steps).ravel()
        better = np.flatnonzero(total < spent.take(target))
        total, target = total.take(better), target.take(better)
        np.minimum.at(spent, target, total)
        won = np.flatnonzero(total == spent.take(target))
        target, source = target.take(won), np.tile(states, len(_TURNS)).take(better.take(won))
        previous[target] = source
        # Of two equally cheap ways to a state, only the one that was stored counts.
        new = target.compress((previous.take(target) == source) & ~is_waiting.take(target))
        is_waiting[new] = True
        waiting = np.concatenate([waiting, new])
    if np.isinf(arrived.min()):
        return np.array([start, goal])
    path = [int(number[goal] * count + (arrived + at_goal).argmin())]
    while previous[path[-1]] >= 0:
        path.append(int(previous[path[-1]]))
    return cells[np.array(path[::-1]) // count]


def _search_grid(
    survey: Survey,
    ends: Array,
    headings: Array,
    box: Array,
    cell: float,
    grade: float,
    corridor: tuple[Array, float] | None,
) -> Array:
    """Return the cheapest line on a grid within a box, and within a corridor's line and reach."""
    west, east, south, north = box / cell
    x = np.arange(np.floor(west) - _BORDER, np.ceil(east) + _BORDER + 1) * cell
    y = np.arange(np.ceil(north) + _BORDER, np.floor(south) - _BORDER - 1, -1) * cell
    places = x + 1j * y[:, None]
    free = np.pad(np.ones(np.subtract(places.shape, 2 * _BORDER), bool), _BORDER)
    if corridor:
        free &= np.isfinite(beside_grid(x, y, *corridor).distance)
    seen = grow(free, _BORDER + 1)
    # Four probes to a cell, so that no stream slips between them.
    corners = np.array([[1 + 1j], [1 - 1j], [-1 + 1j], [-1 - 1j]])
    probes = survey(places[seen] + 0.25 * cell * corners)
    heights = np.zeros(places.shape, np.float32)
    wet, paved, barred = np.zeros((3, *places.shape), bool)
    heights[seen], barred[seen] = probes.heights.mean(axis=0), probes.barred.any(axis=0)
    wet[seen], paved[seen] = probes.wet.any(axis=0), probes.paved.any(axis=0)
    heights = blur(heights, 0.5) / (blur(seen, 0.5) + 1e-9)
    start, goal = (int(np.abs(places - each).argmin()) for each in ends)
    is_end = np.zeros(places.shape, bool)
    is_end.put([start, goal], True)
    conditions = Conditions(heights, wet, paved, ~free | barred & ~grow(is_end, 2))
    line = places.take(_find_cheapest_path(conditions, start, goal, headings, cell, grade))
    return np.concatenate([ends[:1], line[1:-1], ends[1:]])


def find_route(
    survey: Survey, ends: Array, headings: Array, limits: Array, finest: float, grade: float
) -> Array:
    """Return a line between two places, within a box of west, east, south and north.

    At each end it keeps near one of the unit `headings`, unless that is 0.
    """

    def enclose(line: Array, margin: float) -> Array:
        return np.clip(enclose_line(line, margin), limits[[0, 0, 2, 2]], limits[[1, 1, 3, 3]])

    apart, rise = abs(ends[1] - ends[0]), np.ptp(survey(ends).heights)
    # A great rise needs more room, for hairpins.
    box = enclose(ends, max(_DETOUR * apart, 0.2 * rise / grade, 8 * finest))
    side = max(box[1] - box[0], box[3] - box[2])
    if side < 1.5 * _COARSE_CELLS * finest:
        return _search_grid(survey, ends, headings, box, finest, grade, None)
    coarse = side / _COARSE_CELLS
    line = _search_grid(survey, ends, headings, box, coarse, grade, None)
    corridor = along(line, spaced(line, 2 * coarse)), _CORRIDOR * coarse
    box, fine = enclose(line, corridor[1]), max(finest, side / _MOST_FINE_CELLS)
    return _search_grid(survey, ends, headings, box, fine, grade, corridor)
