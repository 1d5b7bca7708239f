"""Items as records, and the models that they are instances of."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..models.dressing import Niche, StandIn
from ..numerics.arrays import Array
from .habitat import Habitat

_BASE_SHARE, _BASE_METRES = 0.03, 0.2
"""Of a model's height, up to which it counts as standing on the ground."""
_RIM = np.exp(2j * np.pi * np.arange(12) / 12)
ITEM = np.dtype(
    [
        ("place", float, 2),  # tiles east and south
        ("rotation", np.float32, 3),
        ("size", np.float32),
        ("model", np.int32),
        ("spacing", np.float32),
        ("radius", np.float32),
        ("is_building", bool),
        ("is_seated", bool),  # on a plinth, or joined to others end to end; not stored
        ("rule", np.int32),  # as `number_rule` gives it, or 0 for rows and stands; not stored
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
    foot: float = 0
    """The radius of its base, if it is the user's and so may not reach into the ground."""
    root: float = 0
    """How far it does reach below its origin; negative if it hovers."""

    @classmethod
    def of(cls, points: Array, is_own: bool = False) -> "Extent":
        x, y, z = (points if len(points) else np.zeros((1, 3))).T
        sizes = (x * x + y * y).max() ** 0.5, np.abs(z).max(), x.min(), x.max(), np.ptp(y)
        is_base = z <= max(z.min(), 0) + min(_BASE_SHARE * np.ptp(z), _BASE_METRES)
        foot = np.hypot(x, y)[is_base].max() * is_own
        return cls(*map(float, (*sizes, y.min(), foot, -z.min())))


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


def lean_items(items: Array, rise: Array, lean: float) -> None:
    """Tilt items that are turned already, with the ground's (n, 2) gradients east and south."""
    # The slope in the item's own frame, since it is tilted first and then turned.
    own = (rise[:, 0] - 1j * rise[:, 1]) * np.exp(-1j * items["rotation"][:, 2]) * lean
    items["rotation"][:, 0] = np.arctan(own.imag / np.hypot(1, own.real))
    items["rotation"][:, 1] = -np.arctan(own.real)


def list_extents(items: Array, models: Iterable[Models]) -> Extent:
    """Return each measure as an array, with a value for each item at its size."""
    extents = {n: e for each in models for n, e in zip(each.numbers, each.extents, strict=True)}
    table = np.zeros((max([*extents, items["model"].max(initial=0)]) + 1, len(Extent._fields)))
    table[list(extents)] = np.reshape([*extents.values()], (-1, table.shape[1]))
    return Extent(*(table[items["model"]] * items["size"][:, None]).T)


def sink_items(items: Array, models: Collection[Models], ground: Habitat) -> None:
    """Sink the user's models until no air shows under their bases."""
    if not any(each.foot for own in models for each in own.extents):
        return
    extents = list_extents(items, models)
    at = np.flatnonzero((np.asarray(extents.foot) > 0) & ~items["is_seated"])
    own, rim = items[at], np.take(extents.foot, at)[:, None] * _RIM
    matrices = item_matrices(own, np.zeros(3))[:, :3, :3] / own["size"][:, None, None]
    x, y, z = np.einsum("nij,jnk->ink", matrices[..., :2], np.array([rim.real, rim.imag]))
    places = own["place"][:, None] + np.dstack([x, -y]) / ground.tile_size
    under = ground.triangle(places.reshape(-1, 2))[0].reshape(z.shape)
    air = (ground.triangle(own["place"])[0][:, None] + z - under).max(axis=1, initial=0)
    items["sunk"][at] = np.maximum(air - np.take(extents.root, at), 0)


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
    matrices[:, 2, 3] -= items["sunk"]
    return matrices
