"""How a brush that is measured in metres covers the vertices, across tiles' borders.

Places are in tiles east and south of the map's north-west corner.
"""

import numpy as np

from ..maps.brush import Place
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, smoothstep
from .tile_rect import TileRect

_HARDNESS = 0.45
"""The share of the radius within which the brush has its full strength."""


class RoundBrush:
    width: float
    """In metres."""
    strength: float

    def radius(self, world: World) -> float:
        """Return the radius in tiles. It is never so small as to slip between the vertices."""
        return max(self.width / 2 / world.settings.tile_size, 1 / world.settings.resolution)


def measure_stroke(world: World, key: TileKey, start: Place, end: Place) -> tuple[Array, Array]:
    """Return how far along a straight stroke a tile's vertices lie, 0 to 1, and how far from it."""
    grid, (across, down) = TileRect.of(world).tile(key).grid, np.subtract(end, start)
    u, v = grid.x - start[0], grid.y[:, None] - start[1]
    along = np.clip((u * across + v * down) / (across**2 + down**2 or 1), 0, 1)
    return along, np.hypot(u - along * across, v - along * down)


def coverage(brush: RoundBrush, world: World, start: Place, end: Place) -> dict[TileKey, Array]:
    """Return how strongly a straight stroke covers the vertices of each tile that it reaches.

    It depends on the place alone, so tiles agree on their borders.
    """
    radius, found = brush.radius(world), {}
    (west, north), (east, south) = np.minimum(start, end) - radius, np.maximum(start, end) + radius
    for y in range(max(int(north), 0), min(int(south) + 1, world.rows)):
        for x in range(max(int(west), 0), min(int(east) + 1, world.columns)):
            apart = measure_stroke(world, (x, y), start, end)[1] / radius
            if (share := brush.strength * smoothstep(1, _HARDNESS, apart)).any():
                found[x, y] = share.astype(np.float32)
    return found
