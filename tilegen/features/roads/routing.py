"""Finding a road's way, as the cheapest chain of arcs that it can be built along.

The costs follow Galin et al. (2010), and the search is hybrid A* (Dolgov et al. 2008): places and
headings are exact, and of all ways into one cell on one heading only the cheapest goes on. Each way
also carries the road's height, which follows the ground only as fast as the grade allows. The lag
between the two is the cut or fill that it would need, and is limited. That makes the hairpins.
"""

import math
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ...numerics.filters import bilinear_at
from ...steps import Progress, Steps
from .design import Design
from .profile import USED_GRADE, limit_in_bends
from .survey import Survey, estimate_remaining
from .ways import HEADING, PARENT, RANK, SPENT, TURN, WINDING, Queue, Trails, X, Y, Z

_HEADINGS = 16
_TURNS = np.array([0, -0.16, 0.16, -0.45, 0.45, -1, 1], np.float32)
"""As shares of the sharpest."""
_STEP_CELLS, _SHARPEST_TURN = 1.5, 1.4
"""The length of an arc in the search's cells, and the most radians that it turns."""
_TURN_COST, _WRONG_HEADING_COST = 1.6, 40
"""In arcs of flat road: for the sharpest turn, and for leaving or arriving backwards."""
_LAG_TOLL, _OVER_LIMIT_TOLL, _LAG_DEBT = 1.5, 60, 1.0
"""What a metre costs more at the limit of lag and for each limit beyond, and the share of the
length that a lag will take to make up which counts against a way now.
"""
_EASY_GRADE, _STAIR_TOLL = 0.2, 8
"""Beyond this grade, a metre costs so many times more for each unit of grade. So steps are few."""
_MOST_WINDING, _UNWINDING = 4.2, 0.93
"""The radians that it may turn one way, and the share of that which counts an arc later."""
_LEGS_APART = 1.9
"""The radii between two legs of a hairpin."""
_LAST_ROUNDS, _ROUNDS_PER_STEP = 6, 30


class Effort(NamedTuple):
    batch: int
    """The ways that go on at once."""
    most_ways: int
    """After which it gives up."""
    haste: float
    """The factor on the estimate of what remains. Above 1, less is searched."""
    lag: float
    """The share of the limits of cut and fill that it plans with."""


class _Search:
    """Places and headings are those of the survey's cells."""

    def __init__(
        self, survey: Survey, design: Design, radius: float, goal: complex, effort: Effort
    ) -> None:
        self.survey, self.goal, self.effort = survey, goal, effort
        self.cell = max(radius * _SHARPEST_TURN / _STEP_CELLS / survey.step, 1.2)
        self.arc = _STEP_CELLS * self.cell
        self.metres = self.arc * survey.step
        self.trails = Trails(_LEGS_APART * radius / survey.step)
        self.turns = (_TURNS * np.float32(min(_SHARPEST_TURN, self.metres / radius)))[:, None]
        self.chords = self.arc * np.sinc(self.turns / (2 * np.pi))
        self.grade = 0.97 * USED_GRADE * design.grade
        grades = limit_in_bends(
            design.grade, design.width / 2, survey.cell, self.turns / self.metres
        )
        self.rises = (self.grade / design.grade * self.metres * grades).astype(np.float32)
        self.most_lag = effort.lag * max(min(design.max_cut, design.max_fill), 0.3)
        self.remaining, self.stride = estimate_remaining(survey, goal, min(self.grade, _EASY_GRADE))
        self.goal_height = float(self.read_heights(np.array([goal.real]), np.array([goal.imag]))[0])
        rows, self.columns = (int(count / self.cell) + 1 for count in survey.heights.shape)
        self.best = np.zeros(rows * self.columns * _HEADINGS, np.float32)
        """One over the least cost of each state, so that untouched memory stands for none."""

    def read_heights(self, x: Array, y: Array) -> Array:
        return bilinear_at(self.survey.heights, x, y)

    def extend(self, ways: Array, numbers: Array) -> Array:
        """Return the ways that go on by one arc, and are the cheapest to their states."""
        (rows, columns), tolls = self.survey.heights.shape, self.survey.tolls
        towards = ways[HEADING] + self.turns / 2
        east, south = self.chords * np.cos(towards), self.chords * np.sin(towards)
        x, y, heading = ways[X] + east, ways[Y] + south, ways[HEADING] + self.turns
        winding = _UNWINDING * ways[WINDING] + self.turns
        is_open = (x >= 0) & (x <= columns - 1) & (y >= 0) & (y <= rows - 1)
        turn, parent = np.nonzero(is_open & (np.abs(winding) < _MOST_WINDING))
        at = turn * ways.shape[1] + parent
        x, y, east, south, heading, winding = (
            e.take(at) for e in (x, y, east, south, heading, winding)
        )
        ground, last, rise = self.read_heights(x, y), ways[Z].take(parent), self.rises.take(turn)
        z = np.minimum(np.maximum(ground, last - rise), last + rise)
        lag = np.abs(z - ground) / np.float32(self.most_lag)
        slack = self.survey.slack.take(
            (y + 0.5).astype(np.intp) * columns + (x + 0.5).astype(np.intp)
        )
        toll = _LAG_TOLL * np.square(lag / slack) + _OVER_LIMIT_TOLL * np.maximum(lag - slack, 0)
        for back in (0, 0.5):  # twice, so that no stream slips between
            row, column = ((e - back * d + 0.5).astype(np.intp) for e, d in ((y, south), (x, east)))
            toll += tolls.take(row * columns + column) / 2
        if self.grade > _EASY_GRADE:
            toll *= 1 + _STAIR_TOLL * np.maximum(np.abs(z - last) / self.metres - _EASY_GRADE, 0)
        toll += _TURN_COST * _TURNS.take(turn) ** 2 + 0.1 * (turn > 0)
        spent = ways[SPENT].take(parent) + np.float32(self.metres) * toll
        debt = lag * np.float32(_LAG_DEBT * self.most_lag / self.grade)
        cell = (y / self.cell).astype(np.intp) * self.columns + (x / self.cell).astype(np.intp)
        sector = np.rint(heading * np.float32(_HEADINGS / math.tau)).astype(np.intp) % _HEADINGS
        state, merit = cell * _HEADINGS + sector, 1 / (spent + debt)
        np.maximum.at(self.best, state, merit)
        won = np.flatnonzero(merit == self.best.take(state))
        new = np.array(
            [x, y, heading, z, spent, winding, numbers.take(parent), turn, debt], np.float32
        )
        new = new.take(won, axis=1)
        remaining = bilinear_at(self.remaining, new[X] / self.stride, new[Y] / self.stride)
        to_climb = np.abs(new[Z] - self.goal_height) / np.float32(self.grade)
        new[RANK] += new[SPENT] + self.effort.haste * np.maximum(remaining, to_climb)
        return new

    def price_arrivals(self, ways: Array, heading: complex) -> Array:
        """Return what each way costs if it goes straight on to the goal; infinity if it cannot."""
        rest = self.goal - (ways[X] + 1j * ways[Y])
        facing, metres = np.exp(1j * ways[HEADING]), np.abs(rest) * self.survey.step
        aside = np.abs(np.angle(rest / facing))
        lag = np.maximum(np.abs(ways[Z] - self.goal_height) - self.grade * metres, 0)
        lag /= self.most_lag
        arcs = 3 * aside + 4 * _LAG_TOLL * lag**2 + 4 * _OVER_LIMIT_TOLL * np.maximum(lag - 0.6, 0)
        arcs += (
            _WRONG_HEADING_COST
            * np.maximum(0.9 * abs(heading) - (facing / (heading or 1)).real, 0)
            * bool(heading)
        )
        is_near = (np.abs(rest) < 2 * self.arc) & (np.abs(rest) > 0.7 * self.arc) & (aside < 0.6)
        return np.where(is_near, ways[SPENT] + metres + arcs * self.metres, np.inf)

    def trace(self, ways: Array, last: int) -> Array:
        """Return points along the arcs that lead to a way."""
        chain = [last]
        while (parent := int(ways[PARENT, chain[-1]])) >= 0:
            chain.append(parent)
        own = ways[:, chain[::-1]].astype(float)
        places, shares = own[X] + 1j * own[Y], np.arange(1, 5) / 4
        turns = self.turns[own[TURN, 1:].astype(int)] * shares
        chords = self.arc * shares * np.sinc(turns / (2 * np.pi))
        arcs = places[:-1, None] + chords * np.exp(1j * (own[HEADING, :-1, None] + turns / 2))
        return np.concatenate([places[:1], arcs.ravel(), [self.goal]])


def find_route(
    survey: Survey, design: Design, radius: float, ends: Array, headings: Array, effort: Effort
) -> Steps[Array]:
    """Return a line between two places, with no bend tighter than `radius` metres.

    At each end it keeps near one of the unit `headings`, unless that is 0.
    """
    rows, columns = survey.heights.shape
    inside = (own := survey.locate(ends)).real.clip(0, columns - 1) + 1j * own.imag.clip(
        0, rows - 1
    )
    (start, goal), (leaving, arriving) = inside.tolist(), np.conj(headings).tolist()
    search = _Search(survey, design, radius, goal, effort)
    if abs(goal - start) < 2 * search.arc:
        return ends
    waiting = np.zeros((RANK + 1, 2 * _HEADINGS), np.float32)
    waiting[[X, Y, PARENT]] = np.array([[start.real], [start.imag], [-1]])
    waiting[HEADING] = np.angle(goal - start) + np.arange(2 * _HEADINGS) * (np.pi / _HEADINGS)
    waiting[Z] = search.read_heights(waiting[X], waiting[Y])
    if leaving:
        facing = (np.exp(1j * waiting[HEADING]) / leaving).real
        waiting[SPENT] = _WRONG_HEADING_COST * search.metres * np.maximum(0.9 - facing, 0)
    done, count, least, last, rounds_left = list[Array](), 0, np.inf, -1, _LAST_ROUNDS
    queue = Queue(waiting, effort.batch)
    while count < effort.most_ways and rounds_left and (now := queue.take_cheapest()).size:
        if len(done) % _ROUNDS_PER_STEP == 0:
            yield Progress("Finding a road's way", count / effort.most_ways)
        now = now.compress(search.trails.add_clear(now), axis=1)
        if np.hypot(now[X] - goal.real, now[Y] - goal.imag).min(initial=np.inf) < 2 * search.arc:
            prices = search.price_arrivals(now, arriving)
            if prices.min() < least:
                least, last = prices.min(), count + int(prices.argmin())
        rounds_left -= last >= 0 and now[RANK].min(initial=np.inf) > least / effort.haste
        done.append(now)
        queue.add(search.extend(now, count + np.arange(now.shape[1])))
        count += now.shape[1]
    if last < 0:
        return ends
    line = survey.corner + np.conj(search.trace(np.hstack(done), last)) * survey.step
    return np.concatenate([ends[:1], line[1:-1], ends[1:]])
