"""Items that were planted, moved or cleared by hand. Places are in tiles east and south.

A clearing is a stroke, and not a list of items, so it stays clear whatever a rebuild grows there.
"""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..numerics.arrays import Array
from ..numerics.noise import point_random
from ..numerics.polylines import beside

MOST_ON_A_TILE = 5000
ANY_RULE, ANY_ITEM = "", "*"
"""What a clearing may name in place of a rule. The second takes buildings and fences too."""
PLACE_DECIMALS = 6


class Planted(NamedTuple):
    x: float
    y: float
    model: str
    variant: int
    object: str
    """The user's, in place of the model."""
    rule: str
    """As "forest.conifers"; empty for an item that was moved."""
    turn: float
    size: float
    lean: float


class Clearing(NamedTuple):
    path: tuple[tuple[float, float], ...]
    radius: float
    share: float
    rule: str
    seed: int = 0

    def mark(self, places: Array, rules: Array) -> Array:
        """Return a mask of the items that it takes, given their places and `number_rule`."""
        if not len(places):
            return np.zeros(0, bool)
        line = np.array([*self.path, self.path[-1]]) @ (1, 1j)
        is_under = np.isfinite(beside(places @ (1, 1j), line, self.radius).distance)
        if self.rule != ANY_ITEM:
            is_under &= rules == number_rule(self.rule) if self.rule else rules != 0
        names = np.rint(places * 4096).astype(np.int64) @ (1, 2**24)
        return is_under & (point_random(names, self.seed) < self.share)


class ItemEdits(NamedTuple):
    """One tile's."""

    planted: tuple[Planted, ...] = ()
    clearings: tuple[Clearing, ...] = ()

    def clear(self, clearing: Clearing) -> "ItemEdits":
        """Return them with one more clearing, which takes what was planted too."""
        places = np.reshape([each[:2] for each in self.planted], (-1, 2))
        rules = np.array([number_rule(each.rule or ANY_ITEM) for each in self.planted])
        is_taken = clearing.mark(places, rules)
        planted = tuple(each for each, gone in zip(self.planted, is_taken, strict=True) if not gone)
        is_spent = clearing.rule == ANY_ITEM and is_taken.any()
        return ItemEdits(planted, self.clearings if is_spent else (*self.clearings, clearing))


def number_rule(name: str) -> int:
    """Return what `ITEM` holds for a rule such as "forest.conifers". It is never 0."""
    return zlib.crc32(name.encode()) >> 1 | 1


def apply_clearings(items: Array, edits: Iterable[ItemEdits]) -> Array:
    """Return the items that none of these tiles' clearings takes."""
    for clearing in dict.fromkeys(each for own in edits for each in own.clearings):
        items = items.compress(~clearing.mark(items["place"], items["rule"]))
    return items


def decode_edits(stored: Sequence[Any]) -> ItemEdits:
    """Return edits as JSON gave them back. Raise ValueError or TypeError if they are damaged."""
    planted, clearings = stored or ((), ())
    kinds = Planted.__annotations__.values()
    own = (Planted(*(kind(e) for kind, e in zip(kinds, row, strict=True))) for row in planted)
    return ItemEdits(
        tuple(own),
        tuple(
            Clearing(
                tuple((float(x), float(y)) for x, y in path), float(a), float(b), str(c), int(d)
            )
            for path, a, b, c, d in clearings
        ),
    )
