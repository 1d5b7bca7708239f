"""Reading the finished ground of some tiles, with the water that shows on it."""

from collections.abc import Mapping

import numpy as np

from ..geometry.tile_rect import TileRect, assemble
from ..land.landscape import Land, Water
from ..land.stage import Stage
from ..look.channels import (
    EDITS,
    FLOW,
    GENERATED,
    LAKE_DEPTH,
    RIVER_DEPTH,
    WATER,
)
from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from .land import (
    RELAID_PREFIX,
    RISES,
    Layers,
    sum_stack,
)

_TOUCHED_METRES = 0.01  # by which a hand edit must move a vertex to count


def has_water(world: World, stage: Stage) -> bool:
    return stage == Stage.BLUR and world.settings.drainage


def is_relaid(layers: Layers) -> bool:
    return RELAID_PREFIX + FLOW in layers


def holds_water(layers: Layers) -> bool:
    return is_relaid(layers) or LAKE_DEPTH in layers or RIVER_DEPTH in layers


def mark_edited(grids: Mapping[TileKey, Layers], rect: TileRect) -> Array:
    """Return a mask of the vertices that were moved by hand."""
    marked = np.zeros(rect.shape, bool)
    for key in (key for key in rect.keys if key in grids):
        if (edits := grids[key].get(EDITS)) is not None and edits.any():
            marked[rect.window(key)] |= np.abs(edits).max(axis=-1) > _TOUCHED_METRES
    return marked


def is_reworked(layers: Layers) -> bool:
    """Return whether a tile's ground is anything but what was carved."""
    is_raised = any(name in layers for name in RISES)
    return is_raised or ((edits := layers.get(EDITS)) is not None and bool(edits.any()))


def _sum_ground(layers: Layers) -> Array:
    ground = sum_stack(layers)
    return ground if (edits := layers.get(EDITS)) is None else ground + edits[..., 2]


def assemble_finished(world: World, grids: Mapping[TileKey, Layers], rect: TileRect) -> Land:
    """Return the ground with all that lies on it, and the water as it shows. It has no weights."""
    tiles: list[dict[TileKey, Array]] = [{} for _ in range(1 + len(WATER))]
    for key in (key for key in rect.keys if key in grids):
        layers, prefix = grids[key], RELAID_PREFIX * is_relaid(grids[key])
        ground = _sum_ground(layers)
        water = Water(*(layers.get(prefix + name, 0 * ground) for name in WATER))
        water = water if prefix else water.keep_surface(ground - layers[GENERATED])
        for own, grid in zip(tiles, (ground, *water), strict=True):
            own[key] = grid
    zeros = np.zeros(rect.shape, np.float32)
    heights, area, *others = (assemble(own, rect) if own else zeros for own in tiles)
    return Land(rect, heights, {}, Water(area / np.float32(world.settings.tile_size**2), *others))
