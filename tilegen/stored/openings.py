"""Keeping lakes and rivers out of holes, mouths and portals.

Water is laid as if a tower stood on each opening, so it finds a way round. The ground then gets
only as much of a bank as holds that water back.
"""

from collections.abc import Mapping

import numpy as np

from ..geometry.tile_rect import TileRect
from ..land.landscape import Land
from ..look.channels import OPENING, PAINTED_HOLE
from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from ..numerics.filters import cones, grow
from .land import Layers, assemble_layer

OPENING_LAYERS = OPENING, PAINTED_HOLE
TOWER_METRES = np.float32(64)
_FREEBOARD_METRES, _BANK_SLOPE, _BANK_RINGS = 0.3, 0.6, 8


def has_openings(layers: Layers) -> bool:
    return any(name in layers for name in OPENING_LAYERS)


def mark_openings(grids: Mapping[TileKey, Layers], rect: TileRect) -> Array:
    """Return a mask of the openings, and of a ring round them in which water's edge is buried."""
    if not any(map(has_openings, grids.values())):
        return np.zeros(rect.shape, bool)
    drawn, painted = (assemble_layer(grids, name, rect) for name in OPENING_LAYERS)
    return grow((drawn > 0) | grow(painted > 0.5))


def compute_banks(world: World, land: Land, towers: Array) -> Array:
    """Return the metres by which the ground under the land's `towers` must rise to stay dry."""
    assert land.water
    if not towers.any():
        return np.zeros_like(land.heights)
    surface = np.where(land.water.depth > 0, land.heights + land.water.depth, np.float32(-np.inf))
    crest = np.where(towers, grow(surface) + np.float32(_FREEBOARD_METRES), np.float32(-np.inf))
    fall = _BANK_SLOPE * world.settings.tile_size / land.rect.resolution
    return np.maximum(cones(crest, fall, _BANK_RINGS) - land.heights + TOWER_METRES, 0) * towers
