"""What the maps, the dictionary and the overrides add up to."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, Key
from .dictionary import TerrainType
from .settings import Settings


@dataclass(frozen=True, eq=False)
class World:
    """All that a build needs. Arrays hold one value per tile, north row first, in metres."""

    settings: Settings
    types: tuple[TerrainType, ...]
    type_index: Array
    level: Array
    below: Array
    above: Array

    @property
    def columns(self) -> int:
        return self.level.shape[1]

    @property
    def rows(self) -> int:
        return self.level.shape[0]

    @property
    def sea(self) -> float:
        """The sea's level, which is below everything if there is no sea."""
        return -math.inf if self.settings.sea_level is None else self.settings.sea_level

    @cached_property
    def keys(self) -> list[Key]:
        return [(x, y) for y in range(self.rows) for x in range(self.columns)]

    @cached_property
    def influence(self) -> Array:
        return self.per_tile([kind.influence for kind in self.types])

    @cached_property
    def holds_level(self) -> Array:
        return self.per_tile([kind.generator.holds_level for kind in self.types])

    @cached_property
    def painted_water(self) -> Array:
        return self.per_tile([kind.is_water for kind in self.types])

    @cached_property
    def inland_water(self) -> Array:
        return self.painted_water & (self.level > self.sea)

    @cached_property
    def spread(self) -> tuple[Array, Array]:
        """The dispersion below and above that is in effect: level ground has none."""
        return self.below * ~self.holds_level, self.above * ~self.holds_level

    def per_tile(self, per_type: list[float]) -> Array:
        return np.array(per_type)[self.type_index]

    def grown_to(self, other: "World") -> "World":
        """With its last row and column repeated until it covers the other."""
        more = (0, max(other.rows - self.rows, 0)), (0, max(other.columns - self.columns, 0))
        grids = (self.type_index, self.level, self.below, self.above)
        return World(self.settings, self.types, *(np.pad(each, more, "edge") for each in grids))

    def contains(self, key: Key) -> bool:
        return 0 <= key[0] < self.columns and 0 <= key[1] < self.rows

    def type_of(self, key: Key) -> TerrainType:
        return self.types[self.type_index[key[1], key[0]]]
