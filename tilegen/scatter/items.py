"""Items as records, and the models that they are instances of."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..models.dressing import Niche, StandIn
from ..numerics.arrays import Array

ITEM = np.dtype(
    [
        ("place", float, 2),  # tiles east and south
        ("rotation", np.float32, 3),
        ("size", np.float32),
        ("model", np.int32),
        ("spacing", np.float32),
        ("radius", np.float32),
        ("is_building", bool),
        ("sunk", np.float32),  # metres under the ground
    ]
)


def joined(parts: Sequence[Array]) -> Array:
    """Concatenate arrays of `ITEM`. They are copied as bytes, as numpy would go field by field."""
    return np.concatenate([each.view(np.uint8) for each in (np.empty(0, ITEM), *parts)]).view(ITEM)


class Extent(NamedTuple):
    """A model's measures from its origin, at size 1."""

    radius: float
    height: float
    west: float
    east: float
    depth: float
    """Along its Y."""
    south: float

    @classmethod
    def of(cls, points: Array) -> "Extent":
        x, y, z = (points if len(points) else np.zeros((1, 3))).T
        sizes = (x * x + y * y).max() ** 0.5, np.abs(z).max(), x.min(), x.max(), np.ptp(y)
        return cls(*map(float, (*sizes, y.min())))


class Models(NamedTuple):
    """The models that one rule or row picks from."""

    numbers: list[int]
    extents: list[Extent]
    weights: Sequence[float] = ()
    niches: Sequence[Niche] = ()
    """Only built-in models have these two. The user's are equally likely anywhere."""

    @classmethod
    def of(
        cls, stand_ins: Mapping[StandIn, float], numbers: list[int], extents: list[Extent]
    ) -> "Models":
        return cls(numbers, extents, [*stand_ins.values()], [each.niche for each in stand_ins])

    @property
    def radius(self) -> float:
        return max(each.radius for each in self.extents)


def item_matrices(items: Array, positions: Array) -> Array:
    """Return the items' (n, 4, 4) matrices: scale, rotate about X, Y and Z, then translate."""
    matrices = np.tile(np.eye(4), (len(items), 1, 1))
    matrices[:, :3, :3] *= items["size"][:, None, None]
    for axis, angles in enumerate(items["rotation"].T):
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        one, two = (axis + 1) % 3, (axis + 2) % 3
        first, second = matrices[:, one].copy(), matrices[:, two].copy()
        matrices[:, one], matrices[:, two] = cos * first - sin * second, sin * first + cos * second
    matrices[:, :3, 3] = positions
    return matrices
