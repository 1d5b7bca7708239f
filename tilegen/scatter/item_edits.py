"""Items that were planted, moved or cleared by hand. Places are in tiles east and south.

A clearing is a stroke, and not a list of items, so it stays clear whatever a rebuild grows there.
"""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..numerics.arrays import Array, TileKey
from ..numerics.noise import point_random
from ..numerics.polylines import along, beside, distances

MOST_ON_A_TILE = 5000
ANY_ITEM = "*"
"""What a clearing names to take buildings and fences too. If it names none, it takes any rule's."""
PLACE_DECIMALS = 6


class Planted(NamedTuple):
    x: float
    y: float
    model: str
    variant: int
    object: str
    """The user's, in place of the model."""
    rule: str
    """As "forest.conifers"; empty for a building or a row's piece that was moved."""
    turn: float
    size: float
    lean: float


class Clearing(NamedTuple):
    path: tuple[tuple[float, float], ...]
    radius: float
    share: float
    rule: str
    seed: int = 0

    def reaches(self, key: TileKey) -> bool:
        """Return whether its bounding box touches a tile."""
        low, high = np.min(self.path, axis=0) - self.radius, np.max(self.path, axis=0) + self.radius
        return bool(((low <= np.add(key, 1)) & (high >= key)).all())

    def mark(self, places: Array, rules: Array) -> Array:
        """Return a mask of the items that it takes, given their places and `number_rule`."""
        if not len(places):
            return np.zeros(0, bool)
        line = np.array([*self.path, self.path[-1]]) @ (1, 1j)
        near = beside(places @ (1, 1j), line, self.radius)
        is_under = np.isfinite(near.distance)
        if self.rule != ANY_ITEM:
            is_under &= rules == number_rule(self.rule) if self.rule else rules != 0
        # By their places beside the stroke, so that its mirror image takes theirs.
        onward = along(distances(line), near.position)
        measures = np.column_stack([near.distance, onward]) / self.radius
        names = np.rint(np.nan_to_num(measures, posinf=0) * 512).astype(np.int64) @ (1, 2**24)
        return is_under & (point_random(names, self.seed) < self.share)


class ItemEdits(NamedTuple):
    """One tile's."""

    planted: tuple[Planted, ...] = ()
    clearings: tuple[Clearing, ...] = ()

    def clear(self, clearing: Clearing) -> "ItemEdits":
        """Return them with one more clearing, which takes what was planted too."""
        places = np.reshape([each[:2] for each in self.planted], (-1, 2))
        rules = np.array([number_rule(e.rule) if e.rule else 0 for e in self.planted])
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
