"""The whole terrain as it stands, read back into grids, and the shaded map made from them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..maps.output import check_target, write_png
from ..surface.paint import COLOR, LAKE_DEPTH
from ..surface.patch import assemble
from ..surface.region import Region
from ..surface.shaded_map import shaded_map
from . import mesh as meshes
from .join import originals, parked
from .terrain import SceneTerrain
from .tile import Tile


def _survey(terrain: SceneTerrain, read: Callable[[Tile], Array]) -> Array:
    """Joined tiles count as they were when they were joined."""
    region = Region.of(terrain.record.world)
    joined = (tile for obj in originals(terrain) for tile in parked(obj))
    tiles = {
        t.key: t for t in joined if meshes.is_intact(t.mesh, region.resolution)
    } | terrain.tiles
    if not tiles:
        raise InputError("None of the terrain's tiles is left as a grid. Generate it again.")
    return assemble({key: read(tile) for key, tile in tiles.items()}, region)


def standing_heights(terrain: SceneTerrain) -> Array:
    def heights(tile: Tile) -> Array:
        in_place = tile.key in terrain.tiles
        points = terrain.points(tile.key) if in_place else meshes.read_grid(tile.mesh, "position")
        return points[..., 2].astype(np.float32)

    return _survey(terrain, heights)


def save_shaded_map(terrain: SceneTerrain, path: Path) -> None:
    check_target(path, ".png")
    settings = terrain.settings
    shape = (settings.resolution + 1,) * 2
    heights = standing_heights(terrain)
    colors = _survey(terrain, lambda tile: meshes.read_layer(tile.mesh, COLOR, (*shape, 4)))
    lakes = _survey(terrain, lambda tile: meshes.read_layer(tile.mesh, LAKE_DEPTH, shape))
    depth = np.maximum(lakes, terrain.record.world.sea - heights)
    cell = settings.tile_size / settings.resolution
    write_png(path, shaded_map(heights, colors, depth, settings.tile_size, cell))
