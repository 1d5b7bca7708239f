"""What the maps, the dictionary and the overrides add up to."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..errors import InputError
from ..generators.ramp import RAMP
from ..generators.volcano import VOLCANO
from ..numerics.arrays import Array, TileKey
from ..numerics.filters import grow
from ..project.climates import WINTER, Climate, Dress, find_climate, read_climates
from ..project.dictionary import TerrainType, type_number
from ..project.feature_settings import Feature, features_of
from ..project.scatter_rules import Rule
from ..project.settings import Settings
from .painted_water import RIVER_BED_METRES, PaintedRivers, find_painted_rivers
from .ramps import Ramps, find_ramps
from .stamps import Stamps
from .survey import Survey
from .texture_folder import OwnTextures

_USUAL_TILE_METRES, _MOST_VALLEY_SCALE = 256, 4  # beyond the latter, a map would hold no valley
_RIVER_AREA = 260_000
"""Square metres."""
_SURVEY_SLACK = 0.1
"""Of a tile's relief, by which the ground may pass the lowest and highest cell."""
_LEFT_OUT = 1e-7
"""A weight that counts only where there is no other."""


@dataclass(frozen=True, eq=False)
class Direct:
    """A height map that is used as it is, one vertex to a pixel."""

    shape: tuple[int, int]
    """Its rows and columns of pixels."""
    aspect: float
    """How many times farther apart its rows are than its columns."""
    checksums: Array
    """The CRC-32 of each tile's heights."""
    heights: Array | None = None
    """The heights in metres, padded to whole tiles. A .blend does not store them a second time."""


class OldTowns(NamedTuple):
    """The villages that 0.1 or 0.2 saved in a .blend. They stand until they are regenerated."""

    tiles: frozenset[TileKey] = frozenset()
    links: Mapping[str, Sequence[Sequence[float]]] = {}
    """The points of each road between them, by its name."""


@dataclass(frozen=True, eq=False)
class World:
    """All that a build needs. Arrays hold one value per tile, north row first, in metres."""

    settings: Settings
    types: tuple[TerrainType, ...]
    type_index: Array
    level: Array
    below: Array
    above: Array
    direct: Direct | None = None
    textures: OwnTextures = field(default_factory=dict)
    """The user's textures, by the surface that each replaces."""
    old_sea: float = -np.inf
    """The level that the sea is falling from. Its painted bed dries out, and holds no pools."""
    has_painted_types: bool = True
    """False if its types only follow from the levels, so that nothing says where land must be."""
    old_towns: OldTowns = field(default_factory=OldTowns)
    survey: Survey | None = None
    stamps: Stamps = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and columns of vertices."""
        side = self.settings.resolution
        return self.direct.shape if self.direct else (self.rows * side + 1, self.columns * side + 1)

    @property
    def extent(self) -> tuple[float, float]:
        """The width and depth in tiles. A direct terrain may end in part of a tile."""
        rows, columns = ((count - 1) / self.settings.resolution for count in self.shape)
        return columns, rows

    @property
    def aspect(self) -> float:
        return self.direct.aspect if self.direct else 1.0

    def tile_shape(self, key: TileKey) -> tuple[int, int]:
        """Return a tile's rows and columns of vertices: fewer at a direct terrain's edge."""
        side, (rows, columns) = self.settings.resolution, self.shape
        return min(side + 1, rows - key[1] * side), min(side + 1, columns - key[0] * side)

    @property
    def columns(self) -> int:
        return self.level.shape[1]

    @property
    def rows(self) -> int:
        return self.level.shape[0]

    @cached_property
    def tile_bounds(self) -> tuple[Array, Array]:
        """The lowest and highest ground that each tile allows, in metres."""
        below, above = self.below, self.above
        if survey := self.survey:  # summits and gorges lie between its cells, and beds below them
            low, high = survey.extremes
            slack = _SURVEY_SLACK * (high - low) + RIVER_BED_METRES * self.settings.landscape_scale
            below = np.maximum(below, survey.level - low) + slack
            above = np.maximum(above, high - survey.level) + slack
        return self.level - below, self.level + above

    @property
    def height_range(self) -> tuple[float, float]:
        """The lowest and highest ground that the maps allow, in metres."""
        beds = RIVER_BED_METRES * bool(self.painted_rivers.reaches)
        return float(self.tile_bounds[0].min() - beds), float(self.tile_bounds[1].max())

    @property
    def sea(self) -> float:
        """The sea's level in metres, or minus infinity if there is no sea."""
        return -math.inf if self.settings.sea_level is None else self.settings.sea_level

    @cached_property
    def keys(self) -> list[TileKey]:
        return [(x, y) for y in range(self.rows) for x in range(self.columns)]

    @cached_property
    def influence(self) -> Array:
        return self.per_tile([kind.influence for kind in self.types])

    @cached_property
    def level_weight(self) -> Array:
        """The influence in blending. Level ground is held anyway, so spare its neighbours."""
        weight = np.where(self.holds_level, np.minimum(self.influence, 1), self.influence)
        return np.where(self.sharp, _LEFT_OUT, weight)

    @cached_property
    def ramps(self) -> Ramps:
        # By name, since a region's worker has a copy of the generator.
        is_ramp = self.per_tile([kind.generator.name == RAMP.name for kind in self.types])
        return find_ramps(self.level, is_ramp)

    @cached_property
    def sharp(self) -> Array:
        """A mask of the ramps and the tiles with cliff edges, whose levels are not blended."""
        cliffs = self.per_tile([kind.edge == "cliff" for kind in self.types])
        return cliffs | (self.ramps.axis >= 0)

    @cached_property
    def town(self) -> Array:
        """A mask of the level tiles to which their neighbours slope, such as a town's."""
        return self.holds_level & ~self.sharp

    @cached_property
    def holds_level(self) -> Array:
        return self.per_tile([kind.generator.holds_level for kind in self.types])

    @cached_property
    def painted_water(self) -> Array:
        return self.per_tile([kind.is_water for kind in self.types])

    @cached_property
    def surveyed_water(self) -> Array:
        """A mask of the tiles whose painted water a survey has given its own outline."""
        return self.survey.wet if self.survey else np.zeros(self.level.shape, bool)

    @cached_property
    def inland_water(self) -> Array:
        """A mask of the tiles that are painted as water and lie above the sea."""
        is_inland = self.level > max(self.sea, self.old_sea)
        return self.painted_water & is_inland & ~self.surveyed_water

    @cached_property
    def painted_rivers(self) -> PaintedRivers:
        has_range, is_water = np.add(*self.spread) > 0, self.inland_water | (self.level <= self.sea)
        water = self.painted_water & ~self.surveyed_water & is_water & self.settings.drainage
        return find_painted_rivers(water, self.level, self.spread[0], has_range, self.sea)

    @cached_property
    def ground_types(self) -> Array:
        """Each tile's index into `types`, but a painted river's banks are of the land beside it."""
        if not (is_river := self.painted_rivers.pixels).any():
            return self.type_index
        is_bank = ~(self.painted_water | self.holds_level | self.sharp)
        is_bank &= self.per_tile([kind.generator != VOLCANO for kind in self.types])
        near = sliding_window_view(
            np.pad(np.where(is_bank, self.type_index, -1), 1, "edge"), (3, 3)
        )
        counts = (near[is_river][..., None] == np.arange(len(self.types))).sum(axis=(1, 2))
        types = self.type_index.copy()
        types[is_river] = np.where(counts.any(axis=1), counts.argmax(axis=1), types[is_river])
        return types

    @cached_property
    def open_water(self) -> Array:
        """A mask of the painted water that is no river: lakes, ponds and the sea."""
        return self.painted_water & ~self.painted_rivers.pixels

    @cached_property
    def still_water(self) -> Array:
        """A mask of the inland water that is a lake or a pond, and no river."""
        return self.inland_water & ~self.painted_rivers.pixels

    @cached_property
    def stays_land(self) -> Array:
        """A mask of the tiles that lakes must leave mostly dry. Pools are part of some types."""
        has_pools = self.per_tile([kind.law.pool_depth > 0 for kind in self.types])
        is_land = ~self.painted_water & (self.level > self.sea) & self.has_painted_types
        return is_land & ~self.surveyed_water & ~(has_pools & ~grow(self.still_water))

    @cached_property
    def spread(self) -> tuple[Array, Array]:
        """The dispersion below and above that is in effect: level ground has none."""
        return self.below * ~self.holds_level, self.above * ~self.holds_level

    @cached_property
    def dry(self) -> Array:
        """A mask of the tiles that rivers and lakes keep off."""
        return ~self.per_tile([kind.rivers for kind in self.types])

    @cached_property
    def riverless(self) -> Array:
        """A mask of the dry tiles, and of those with a range of zero, in which no bed fits."""
        no_room = (np.add(*self.spread) == 0) & ~self.holds_level & ~self.painted_water
        return self.dry | no_room

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        """The drawn features, in the order in which they are laid."""
        return features_of(self.settings.changes, self.settings.source)

    def area_type(self, area: Feature) -> int:
        """Return the index of the type that an area sets, or raise InputError."""
        where = f'{self.settings.source}, feature "{area.name}"'
        kind = self.types[index := type_number(self.types, area["type"], where)]
        if kind.is_water or kind.generator == VOLCANO:
            raise InputError(
                f"{where}: an area cannot be {kind.name}. Paint that on the terrain map."
            )
        return index

    def types_within(self, pixels: tuple[slice, slice] = np.s_[:, :]) -> list[int]:
        """Return the indices of the types that are painted in a window, or that any area sets."""
        areas = (each for each in self.features if each.kind == "area" and each["type"])
        return sorted({*np.unique(self.ground_types[pixels]).tolist(), *map(self.area_type, areas)})

    @property
    def life_size(self) -> float:
        """The metres of true-to-life land that a tile's side stands for."""
        return self.settings.tile_size / self.settings.landscape_scale

    @property
    def valley_scale(self) -> float:
        """The factor on lengths in tiles that keeps valleys their size in metres on small tiles."""
        return min(max(_USUAL_TILE_METRES / self.life_size, 1), _MOST_VALLEY_SCALE)

    @property
    def river_area(self) -> float:
        """The square tiles that must drain through a point for a river to show."""
        # On large tiles, a small river would be far narrower than a quad.
        usual = max(_RIVER_AREA / self.life_size**2, 4)
        return min(usual / max(self.settings.river_amount, 1e-9), 2.0 * self.level.size + 1)

    @cached_property
    def _climates(self) -> dict[str, Climate]:
        return read_climates(self.settings.changes)

    @cached_property
    def climate(self) -> Climate:
        return find_climate(self._climates, self.settings.climate, "look.climate")

    @property
    def is_frozen(self) -> bool:
        """Whether there is ice on the lakes."""
        return self.settings.season == WINTER and self.climate.snow > 0

    def dress_of(self, kind: TerrainType, height: float = -math.inf) -> Dress:
        """Return how a type's plants and buildings look. Above the snow level they have snow."""
        climate, season, snow_level = self.climate, self.settings.season, self.settings.snow_level
        if kind.climate:
            climate = find_climate(self._climates, kind.climate, f"[{kind.name}], climate")
        is_snowy = kind.surface == "snow" or (snow_level is not None and height > snow_level)
        return Dress(climate, season, is_snowy or (season == WINTER and climate.snow > 0))

    @cached_property
    def rules(self) -> dict[str, tuple[TerrainType, Rule]]:
        """Each scatter rule and its type, by a name such as "forest.conifers"."""
        return {f"{kind.name}.{e.name}": (kind, e) for kind in self.types for e in kind.scatter}

    def per_tile(self, per_type: Sequence[float | str]) -> Array:
        """Expand a list with one value for each type into an array with one for each tile."""
        return np.array(per_type)[self.type_index]

    def grown_to(self, other: "World") -> "World":
        """Return a copy with its last row and column repeated until it covers the other world."""
        more = (0, max(other.rows - self.rows, 0)), (0, max(other.columns - self.columns, 0))
        grids = (self.type_index, self.level, self.below, self.above)
        index, level, below, above = (np.pad(each, more, "edge") for each in grids)
        grown = replace(self, type_index=index, level=level, below=below, above=above, direct=None)
        return grown if level.shape == self.level.shape else replace(grown, survey=None)

    def contains(self, key: TileKey) -> bool:
        return 0 <= key[0] < self.columns and 0 <= key[1] < self.rows

    def type_of(self, key: TileKey) -> TerrainType:
        return self.types[self.type_index[key[1], key[0]]]
