"""The heights of drawn rivers where they join or cross: the higher comes down to the lower."""

from collections.abc import Iterator

import numpy as np

from ..numerics.arrays import Array
from .common.course import Courses, select_touching
from .common.nearness import find_own_returns, find_places_beside

_SAME_METRES, _MOST_ROUNDS, _LEAD_POINTS = 0.01, 24, 2
_BANK_CELLS = 2
"""Beside a river, within which another must have its height, or it would spill over the bank."""


def _pair_points(rivers: Courses, cell: float) -> Iterator[tuple[str, Array, str, Array]]:
    """Yield two rivers' names, each with the indices of its points that lie by the other's."""
    for name, river in rivers.items():
        others = [each for each in select_touching(rivers.values(), river.box) if each is not river]
        margin = float(river["half"].max()) + _BANK_CELLS * cell
        for other, at, near in find_places_beside(river.line, others, margin):
            yield name, at, other.feature.name, np.rint(near.position).astype(int)
        later, before = find_own_returns(river, margin)
        if len(later):
            yield name, later, name, before


def _take_ahead(values: Array) -> Array:
    """Return the least of the next few values."""
    ahead = np.pad(values, (0, _LEAD_POINTS), "edge")
    return np.lib.stride_tricks.sliding_window_view(ahead, _LEAD_POINTS + 1).min(axis=1)


def find_shared_heights(rivers: Courses, cell: float) -> dict[str, Array]:
    """Return each river's heights where it meets another or itself, and infinity elsewhere.

    A river that has come down runs on at that height, and so may bring down the next one.
    """
    z = {name: each.columns.get("alone", each["z"]).copy() for name, each in rivers.items()}
    meets = {name: np.zeros(len(own), bool) for name, own in z.items()}
    pairs = list(_pair_points(rivers, cell))
    for _ in range(_MOST_ROUNDS):
        step = 0.0
        for one, ours, other, theirs in pairs:
            lower = np.minimum(z[one][ours], z[other][theirs])
            step = max(step, np.abs(z[one][ours] - z[other][theirs]).max())
            for name, at in (one, ours), (other, theirs):
                meets[name][at] = True
                np.minimum.at(z[name], at, lower)
                np.minimum.accumulate(z[name], out=z[name])
        if step < _SAME_METRES:
            break
    shared = {name: np.where(meets[name], own, np.inf) for name, own in z.items()}
    # It is down before it gets there, as its surface is wider than the step between its points.
    return {k: np.where(meets[k], v, _take_ahead(v)) for k, v in shared.items()}
