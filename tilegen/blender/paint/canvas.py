"""A coarse copy of a terrain, on which the brush aims and draws without touching Blender's data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import InputError
from ...geometry.rays import unit
from ...geometry.tile_rect import TileRect
from ...land.blend.kernel import spread_tiles
from ...maps.brush import Easel, Place
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, transformed
from ...query.terrain import Terrain
from ..data import journal
from ..data.tile import Tile
from ..terrain.terrain import SceneTerrain

_MOST_POINTS, _MOST_FINE_POINTS = 70_000, 1_100_000
_REACH_BEYOND_MAP_TILES = 4


def find_tile(place: tuple[Any, ...]) -> TileKey:
    """Return the tile under a place, or under anything that begins with its x and y."""
    return int(place[0] // 1), int(place[1] // 1)


def place_in_scene(world: World, frame: Array, rect: TileRect, heights: Array) -> Array:
    size = world.settings.tile_size
    east, north = np.meshgrid(rect.grid.x * size, -rect.grid.y * size)
    return transformed(frame, np.dstack([east, north, heights]))


def _stamp_shape(terrain: SceneTerrain, tile: Tile) -> object:
    box, move = tile.obj.bound_box, terrain.get_move(tile)
    return box[0][2], box[6][2], None if move is None else move.tobytes()


@dataclass(frozen=True, eq=False)
class Canvas:
    world: World
    easel: Easel
    """The maps as they were built."""
    frame: Array
    rect: TileRect
    ground: Array
    """The heights at the vertices of `rect`, in the terrain's space."""
    terrain_id: str
    shapes: dict[TileKey, object]
    """For each tile, a value that changes if it is moved, or its highest or lowest point is."""

    @classmethod
    def of(
        cls, terrain: SceneTerrain, fine: bool = False, last: "Canvas | None" = None
    ) -> "Canvas":
        """Return a terrain's canvas. A `fine` one has all its vertices, unless it is very large.

        With the canvas from before the `last` action, only the tiles that changed are read.
        """
        record, world = terrain.record, terrain.record.world
        if world.direct:
            raise InputError("A direct terrain has no tiles to paint. Sculpt it instead.")
        side = int(np.clip((_MOST_POINTS / world.level.size) ** 0.5, 2, 8))
        if fine:
            most = int((_MOST_FINE_POINTS / world.level.size) ** 0.5)
            side = min(world.settings.resolution, most)
        rect = TileRect(0, 0, world.columns, world.rows, side)
        shapes = {key: _stamp_shape(terrain, tile) for key, tile in terrain.placed.items()}
        is_whole = len(keys := list(shapes)) == world.level.size
        if last and is_whole and (last.terrain_id, last.rect) == (record.id, rect):
            ground, reshaped = last.ground.copy(), journal.get_last_reshaped()
            keys = [
                key
                for key, tile in terrain.placed.items()
                if shapes[key] != last.shapes.get(key) or tile.mesh.session_uid in reshaped
            ]
        else:  # missing and joined tiles lie at their levels
            ground = spread_tiles(world.level, rect.grid).astype(np.float32)
        steps = np.rint(np.linspace(0, world.settings.resolution, side + 1)).astype(int)
        for key, heights in terrain.read_heights(keys):
            ground[rect.window(key)] = heights[steps[:, None], steps]
        easel = Easel(record.painted, record.settings, world.sea)
        return cls(world, easel, terrain.frame, rect, ground, record.id, shapes)

    @cached_property
    def surface(self) -> Array:
        """The heights of the ground or of the sea over it."""
        return np.maximum(self.ground, self.world.sea)

    @cached_property
    def _queries(self) -> Terrain:
        return Terrain(self.surface, self.world.settings.tile_size / self.rect.resolution)

    def find_place_along(self, origin: Array, direction: Array) -> Place | None:
        """Return where a ray in the scene meets the surface, in tiles east and south.

        Just off the map it meets the edge's height, so that a wide brush reaches the corners.
        """
        inverse, size = np.linalg.pinv(self.frame), self.world.settings.tile_size
        start, way = transformed(inverse, origin), unit(inverse[:3, :3] @ direction)
        span = size * max(self.rect.columns, self.rect.rows)
        far = np.linalg.norm(start) + 2 * span + np.abs(self.surface).max()
        point = self._queries.cast(start, start + far * way).point
        if np.isnan(point).any():
            drop = np.median(self.surface[[0, -1]]) - start[2]
            if drop * way[2] <= 0:
                return None
            point = start + drop / way[2] * way
        x, y = point[0] / size, -point[1] / size
        reach = _REACH_BEYOND_MAP_TILES
        is_near = -reach < x < self.rect.columns + reach and -reach < y < self.rect.rows + reach
        return (float(x), float(y)) if is_near else None

    def drape_places(self, x: Array, y: Array) -> Array:
        """Return the (n, 3) points in the scene where these places lie on the surface."""
        size = self.world.settings.tile_size
        east, north = x.clip(0, self.rect.columns) * size, y.clip(0, self.rect.rows) * -size
        points = np.column_stack([east, north, self._queries.elevation(east, north)])
        return transformed(self.frame, points)

    def place_heights(self, rect: TileRect, heights: Array) -> Array:
        """Return the (rows, columns, 3) points in the scene of heights over a rectangle."""
        return place_in_scene(self.world, self.frame, rect, heights)
