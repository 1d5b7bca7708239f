"""`StoredLand`: each tile's layers, and the maps and settings that they were made for."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..erosion.sediment import LAYERS
from ..features.common.course import Courses
from ..geometry.tile_rect import TileRect, assemble
from ..land.blend.uncarved import has_type_weights
from ..land.landscape import Land, Water
from ..land.rework.history import Histories, History
from ..land.stage import Stage
from ..look.channels import (
    BASE,
    BEDS,
    BEFORE_VARIANTS,
    EDITS,
    ERODED,
    FEATURE_LAYERS,
    FEATURE_RISE,
    FLOW,
    GENERATED,
    HAND_COLOR,
    LAKE_DEPTH,
    TYPE_PREFIX,
    WATER,
)
from ..maps.painted import PaintedMaps
from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from ..pipeline.build import BuildResult, BuiltTiles
from ..project.settings import Settings
from ..scatter.item_edits import ItemEdits
from ..surfaces.paint import PAINT_LAYERS

Layers = Mapping[str, Array]
"""A tile's grids, by the names of `look/channels.py`. One that is missing is zero."""
FindGrids = Callable[[Iterable[TileKey]], Mapping[TileKey, Layers]]
"""Returns the layers of those of some tiles that are there, and are still grids."""

RELAID_PREFIX = "relaid_"
RELAID = BEDS, *(RELAID_PREFIX + name for name in WATER)
"""The beds and water of a tile whose finished ground has upset the water that was carved there."""
RISES = ERODED, FEATURE_RISE, BEDS
CARVED = BASE, GENERATED, *WATER, BEFORE_VARIANTS + FLOW, BEFORE_VARIANTS + LAKE_DEPTH
SEDIMENT = LAYERS
GRADED = FEATURE_RISE, *FEATURE_LAYERS
HAND_WORK = EDITS, HAND_COLOR, *PAINT_LAYERS.values()


def is_carved(name: str) -> bool:
    """Return whether carving makes this layer, as opposed to erosion, features or the user."""
    return name in CARVED or name.startswith(TYPE_PREFIX)


def sum_stack(layers: Layers) -> Array:
    """Return the generated ground with all that lies on it, but for hand edits."""
    return sum((layers[name] for name in RISES if name in layers), layers[GENERATED])


@dataclass(frozen=True, eq=False)
class StoredTile:
    layers: Layers
    stage: Stage
    history: History = ()
    locked: bool = False
    apart: bool = False
    """Whether its object was moved as a whole, so that its borders are meant to be open."""
    item_edits: ItemEdits = field(default_factory=ItemEdits)

    @property
    def sediment(self) -> Array:
        """The (n, n, 6) depths of `erosion/sediment.py`."""
        zeros = np.zeros_like(self.layers[GENERATED])
        return np.stack([self.layers.get(name, zeros) for name in SEDIMENT], axis=-1)

    @property
    def edits(self) -> Array:
        if EDITS in self.layers:
            return self.layers[EDITS]
        return np.zeros((*self.layers[GENERATED].shape, 3), np.float32)

    @property
    def heights(self) -> Array:
        """The sum of the height stack, without hand edits."""
        return sum_stack(self.layers)

    def swap_layers(self, is_dropped: Callable[[str], bool], new: Layers) -> "StoredTile":
        """Return the tile with the `new` layers in place of those that are dropped."""
        kept = {name: grid for name, grid in self.layers.items() if not is_dropped(name)}
        return replace(self, layers=kept | dict(new))

    def swap_sediment(self, sediment: Array) -> "StoredTile":
        depths = np.moveaxis(sediment, -1, 0)
        layers = dict(zip(SEDIMENT, depths, strict=True)) if sediment.any() else {}
        return self.swap_layers(SEDIMENT.__contains__, layers)

    def swap_edits(self, edits: Array) -> "StoredTile":
        return self.swap_layers(EDITS.__eq__, {EDITS: edits} if edits.any() else {})


def describe_carving(world: World, stage: Stage) -> list[object]:
    """Return what all of a land depends on. Land that differs in it cannot be brought up to date.

    A finished land may change its resolution. Other tiles have no detail to keep, or as in a direct
    map, would cover other pixels.
    """
    settings = world.settings
    if world.direct:
        return ["direct", settings.resolution, settings.tile_size, world.aspect]
    carving: list[object] = [stage.name.lower(), settings.seed, settings.tile_size]
    if settings.symmetry != "none":  # its axes lie in the map's middle, and move when that grows
        carving += [settings.symmetry, world.columns, world.rows]
    if stage < Stage.BLUR:
        return [*carving, settings.resolution]
    carving += [settings.border_method, settings.blur]
    return [*carving, settings.drainage and settings.landscape_scale]


@dataclass(frozen=True, eq=False)
class StoredLand:
    settings: Settings
    painted: PaintedMaps
    stage: Stage
    tiles: Mapping[TileKey, StoredTile]
    """A tile that was deleted is missing."""
    stale: frozenset[TileKey] = frozenset()
    """Tiles that could not be rebuilt when their pixels changed."""
    courses: Courses = field(default_factory=Courses)
    lagging: frozenset[TileKey] = frozenset()
    """Tiles that could not be graded when the courses changed."""

    @cached_property
    def world(self) -> World:
        return self.painted.world(self.settings)

    @property
    def carving(self) -> list[object]:
        return describe_carving(self.world, self.stage)

    @property
    def locked(self) -> set[TileKey]:
        return {key for key, tile in self.tiles.items() if tile.locked}

    def find_raised(self) -> set[TileKey]:
        """Return the tiles on which erosion, features or relaid water lie."""
        return {key for key, tile in self.tiles.items() if tile.layers.keys() & {*RISES, *RELAID}}

    def swap_tiles(self, tiles: Mapping[TileKey, StoredTile]) -> "StoredLand":
        """Return the land with these tiles in place of its own. It shares the world."""
        land = replace(self, tiles={**self.tiles, **tiles})
        vars(land)["world"] = self.world
        return land

    def find_grids(self, keys: Iterable[TileKey]) -> dict[TileKey, Layers]:
        return {key: self.tiles[key].layers for key in keys if key in self.tiles}

    def assemble(self, rect: TileRect, base: bool = False) -> Land:
        """Return the generated land, or the `base`. A deleted tile is flat at its level."""
        land = assemble_land(self.world, self.stage, self.find_grids(rect.keys), rect, base)
        if missing := [key for key in rect.keys if key not in self.tiles]:
            known = rect.cover(self.tiles)
            for key in missing:
                window = rect.window(key)
                np.copyto(land.heights[window], self.world.level[key[::-1]], where=~known[window])
        return land

    def to_build(self) -> BuildResult:
        """Return its base and generated ground in the form that carving gives them."""
        world, rect = self.world, TileRect.of(self.world)
        if self.stage < Stage.STITCH:
            grids = self.find_grids(self.tiles)
            loose = ({key: grids[key][name] for key in grids} for name in (BASE, GENERATED))
            return BuildResult(*(BuiltTiles(world, tiles) for tiles in loose))
        generated = BuiltTiles.of(world, self.stage, self.assemble(rect))
        if not any(tile.history for tile in self.tiles.values()):
            return BuildResult(generated, generated)
        return BuildResult(BuiltTiles.of(world, self.stage, self.assemble(rect, True)), generated)


def assemble_layer(grids: Mapping[TileKey, Layers], name: str, rect: TileRect) -> Array:
    """Return one layer over a rectangle, with 0 where a tile lacks it.

    A locked tile may disagree with its neighbour. The greater value wins, on any side.
    """
    whole, parts = np.zeros(rect.shape, np.float32), []
    for key in rect.keys:
        if key in grids and (own := grids[key].get(name)) is not None:
            parts.append((window := whole[rect.window(key)], own))
            window[...] = own
    for window, own in parts:
        np.fmax(window, own, out=window)
    return whole


def assemble_land(
    world: World, stage: Stage, grids: Mapping[TileKey, Layers], rect: TileRect, base: bool
) -> Land:
    """Return the generated land, or the `base` before any variant. It is 0 where no tile is."""
    zeros = np.zeros(rect.tile((0, 0)).shape, np.float32)

    def read_grid(name: str) -> Array:
        before = BEFORE_VARIANTS + name if base else name
        own = {k: each.get(before if before in each else name, zeros) for k, each in grids.items()}
        return assemble(own, rect) if own else np.zeros(rect.shape, np.float32)

    water, weights = None, {}
    if stage == Stage.BLUR and world.settings.drainage:
        area = read_grid(FLOW) / np.float32(world.settings.tile_size**2)
        water = Water(area, *map(read_grid, WATER[1:]))
    if stage == Stage.BLUR and has_type_weights(world) and not world.direct:
        present = {name for layers in grids.values() for name in layers}
        names = enumerate(TYPE_PREFIX + kind.name for kind in world.types)
        weights = {index: read_grid(name) for index, name in names if name in present}
    return Land(rect, read_grid(BASE if base else GENERATED), weights, water)


def cut_carved_layers(base: BuiltTiles, generated: BuiltTiles, key: TileKey) -> dict[str, Array]:
    """Return a tile's layers that carving makes, as views of the land's."""
    layers = {BASE: base.tiles[key], GENERATED: generated.tiles[key]}
    if not (generated.land and base.land):
        return layers
    world, window = generated.world, generated.land.rect.window(key)
    for index, weight in generated.land.weights.items():
        if (own := weight[window]).any():
            layers[TYPE_PREFIX + world.types[index].name] = own
    square_metres = np.float32(world.settings.tile_size**2)
    if generated.land.water and base.land.water:
        area, *others = generated.land.water.part(window)
        layers |= dict(zip(WATER, (area * square_metres, *others), strict=True))
        if base is not generated:
            before = base.land.water.part(window)
            layers[BEFORE_VARIANTS + FLOW] = before.area * square_metres
            layers[BEFORE_VARIANTS + LAKE_DEPTH] = before.lake_depth
    return layers


def store_build(
    built: BuildResult, painted: PaintedMaps, settings: Settings, stage: Stage, histories: Histories
) -> StoredLand:
    """Return freshly carved tiles as land that stands. Its features are not laid yet."""
    tiles = {
        key: StoredTile(
            cut_carved_layers(built.base, built.generated, key), stage, histories.get(key, ())
        )
        for key in built.generated.tiles
    }
    return StoredLand(settings, painted, stage, tiles)
