"""Stored land as a `Terrain`, with its water and features, for scripts to query."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

import numpy as np

from ..features.checking import check_course, check_play, describe_feature, select_shaping
from ..features.common.contract import Verdict
from ..features.common.course import Courses, is_grown
from ..features.common.inspection import Inspection
from ..features.insets import Cuts, cut_hollows
from ..geometry.tile_rect import TileRect, assemble, local_points, tile_centre
from ..land.stage import Stage
from ..look.channels import EDITS, PAINTED_HOLE, WATER
from ..look.water_surfaces import flood, inland_surfaces
from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from ..playtest.field import PlayField
from ..query.terrain import Terrain
from ..query.tile_meshes import TiledTerrain, TileMesh
from .drawn_surfaces import build_drawn_rivers
from .finished import assemble_finished, has_water, is_relaid
from .land import RELAID_PREFIX, StoredLand, StoredTile


def compute_points(world: World, key: TileKey, tile: StoredTile) -> Array:
    """Return a tile's (n, n, 3) vertices in the terrain's space."""
    size, (rows, columns) = world.settings.tile_size, world.tile_shape(key)
    points = local_points(tile.heights, size) + tile.edits + np.array(tile_centre(key, size))
    return points[:rows, :columns]


def _read_shown_layer(world: World, key: TileKey, tile: StoredTile, name: str) -> Array | None:
    prefix = RELAID_PREFIX * (name in WATER and is_relaid(tile.layers))
    (rows, columns), grid = world.tile_shape(key), tile.layers.get(prefix + name)
    return None if grid is None else grid[:rows, :columns].reshape(-1, 1)


def cut_stored_tiles(
    world: World,
    courses: Courses,
    tiles: Mapping[TileKey, StoredTile],
    within: TileRect | None = None,
) -> Cuts:
    """Return what caves, tunnels and holes cut out of these tiles."""

    def read(keys: Iterable[TileKey]) -> dict[TileKey, TileMesh]:
        return {
            key: TileMesh(
                compute_points(world, key, tile), None, partial(_read_shown_layer, world, key, tile)
            )
            for key in keys
            if (tile := tiles.get(key))
        }

    painted = {key for key, tile in tiles.items() if PAINTED_HOLE in tile.layers}
    return cut_hollows(world, courses.values(), read, painted, within=within)


def _make_dry_terrain(land: StoredLand, stretch: Array) -> Terrain:
    world, rect = land.world, TileRect.of(land.world)
    is_whole = len(land.tiles) == len(world.keys) and land.stage >= Stage.STITCH
    cuts = cut_stored_tiles(world, land.courses, land.tiles)
    is_plain = not (cuts.masks or len(cuts.inset.triangles))
    if not (is_whole and is_plain) or any(EDITS in tile.layers for tile in land.tiles.values()):
        keys = (key for key in world.keys if key in land.tiles)
        pieces = {key: TileMesh(compute_points(world, key, land.tiles[key])) for key in keys}
        return TiledTerrain(cuts.apply(pieces, world.settings.tile_size), rect, world, stretch)
    heights = assemble({key: tile.heights for key, tile in land.tiles.items()}, rect)
    cell, (rows, columns) = world.settings.tile_size / rect.resolution, world.shape
    return Terrain(np.ascontiguousarray(heights[:rows, :columns]), cell, cell * stretch[1, 1])


def make_terrain(
    land: StoredLand, read_field: Callable[[], PlayField]
) -> tuple[Terrain, dict[str, Verdict]]:
    """Return the land's ground with its water and features, and the verdicts on those."""
    world, courses = land.world, land.courses
    ground = None
    if has_water(world, land.stage):
        ground = assemble_finished(world, land.find_grids(land.tiles), TileRect.of(world))
    sheets = [
        *inland_surfaces(world, ground).values(),
        build_drawn_rivers(world, courses.values(), land.find_grids),
    ]
    # Courses are planned on square tiles, so they are checked before the map is stretched.
    terrain = flood(_make_dry_terrain(land, np.eye(4)), world, sheets, np.eye(4))
    tiles = Inspection(world, land.find_grids, land.locked, courses)
    courses = {name: each for name, each in courses.items() if each.feature.syntax.is_drawn}
    verdicts = {
        name: check_course(each, terrain, tiles) for name, each in select_shaping(courses).items()
    }
    verdicts |= check_play(courses, read_field)
    stretch = np.diag([1, world.aspect, 1, 1])
    if world.aspect != 1:
        terrain = flood(_make_dry_terrain(land, stretch), world, sheets, stretch)
    terrain.features = {
        name: describe_feature(course, verdicts[name], stretch) for name, course in courses.items()
    }
    return terrain, {name: each for name, each in verdicts.items() if not is_grown(courses[name])}
