"""Surfaces painted by hand: how a stroke covers the ground, and what it leaves there.

A tile keeps each painted surface's share as a layer. They add up to 1 at most, and lie over all
that tilegen works out. Places are in tiles east and south of the map's north-west corner.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..geometry.tile_rect import TileRect
from ..look.channels import PAINTED_HOLE
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, smoothstep
from .catalogue import SURFACES

HOLE, NO_HOLE = "hole", "no hole"
"""What the brush takes as a surface, to open the ground and to close it. No other paint changes."""
PAINT_LAYERS = {name: f"paint_{name}" for name in SURFACES} | {HOLE: PAINTED_HOLE}
_HARDNESS = 0.45
"""The share of the radius within which the brush has its full strength."""
_STEPS = 256


@dataclass(frozen=True)
class SurfaceBrush:
    surface: str | None
    """None erases."""
    width: float
    """In metres."""
    strength: float = 1

    def radius(self, world: World) -> float:
        """Return the radius in tiles. It is never so small as to slip between the vertices."""
        return max(self.width / 2 / world.settings.tile_size, 1 / world.settings.resolution)


def coverage(
    brush: SurfaceBrush, world: World, start: tuple[float, float], end: tuple[float, float]
) -> dict[TileKey, Array]:
    """Return how strongly a straight stroke covers the vertices of each tile that it reaches.

    It depends on the place alone, so tiles agree on their borders.
    """
    radius, found = brush.radius(world), {}
    (west, north), (east, south) = np.minimum(start, end) - radius, np.maximum(start, end) + radius
    across, down = np.subtract(end, start)
    for y in range(max(int(north), 0), min(int(south) + 1, world.rows)):
        for x in range(max(int(west), 0), min(int(east) + 1, world.columns)):
            grid = TileRect(x, y, 1, 1, world.settings.resolution).grid
            u, v = grid.x - start[0], grid.y[:, None] - start[1]
            along = np.clip((u * across + v * down) / (across**2 + down**2 or 1), 0, 1)
            apart = np.hypot(u - along * across, v - along * down) / radius
            if (share := brush.strength * smoothstep(1, _HARDNESS, apart)).any():
                found[x, y] = share.astype(np.float32)
    return found


def repainted(layers: Mapping[str, Array], share: Array, surface: str | None) -> dict[str, Array]:
    """Return the layers with `share` of each vertex given to a surface, or back to tilegen.

    Those that end up empty are left out. Rounding down lets repeated erasing reach zero.
    """
    is_hole = surface in (HOLE, NO_HOLE)
    covered = {name for name in layers if not surface or (name == PAINTED_HOLE) == is_hole}
    mixed = {name: each * (1 - share * (name in covered)) for name, each in layers.items()}
    if surface and surface != NO_HOLE:
        mixed[PAINT_LAYERS[surface]] = mixed.get(PAINT_LAYERS[surface], 0) + share
    rounded = {
        name: np.where(share > 0, np.floor(each * _STEPS + 1e-3) / _STEPS, each).astype(np.float32)
        for name, each in mixed.items()
    }
    return {name: each for name, each in rounded.items() if each.any()}
