"""Taking finished land to another resolution, which only adds or drops detail.

Going down, the new vertices take the heights that the ground has at their places. Going up, the
valleys are carved on from where the old grid left off, and the result is corrected smoothly until
it passes through every old vertex. Either way the rivers' beds are then cut anew, since their width
depends on the grid.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..geometry.symmetry import own_flips
from ..geometry.tile_rect import TileRect
from ..land.blend.blending import DetailSeed
from ..land.blend.terraces import remove_terraces
from ..land.blend.uncarved import make_uncarved_land
from ..land.drainage.carve import (
    Boundary,
    CarvedRelief,
    Carving,
    GridTask,
    carve_land,
    plan_free_grids,
)
from ..land.drainage.grids import MARGIN, list_densities, make_carving_grid
from ..land.drainage.surveyed import SurveyedGround
from ..land.landscape import Land, Water
from ..land.rework.water import rewater_land
from ..land.stage import Stage
from ..maps.painted import PaintedMaps
from ..maps.world import World
from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import bilinear, padded
from ..numerics.splines import interpolate
from ..pipeline.build import BuiltTiles
from ..steps import Steps
from .grading import lay_features
from .land import GRADED, RELAID, StoredLand, cut_carved_layers, is_carved
from .water import settle_land

_WET_SHARE = 0.3  # of the old vertices around a new one that must be wet, for it to be


class _CoarserGround(Boundary):
    """Makes `carve_land` start from ground of a lower resolution, and lay no water."""

    finds_fans = False

    def __init__(self, heights: Array, resolution: int) -> None:
        """`heights` are at the new resolution already, and `resolution` is the old one."""
        self._heights, self._resolution = heights, resolution

    def plan_grids(self, carving: Carving) -> Iterable[GridTask]:
        fine, heights = carving.domain.grid, padded(self._heights, MARGIN)
        bare = remove_terraces(carving.world, fine, carving.maps, heights)
        grid = make_carving_grid(carving.rect, self._resolution)
        relief = bilinear(bare - carving.domain.base_level, *grid.indices_in(fine))
        self._solved = CarvedRelief(grid, np.maximum(relief, 0), [])
        finer = (d for d in list_densities(carving.rect.resolution) if d > self._resolution)
        return plan_free_grids(carving.make_domains(finer))

    def get_solved_relief(self) -> CarvedRelief:
        return self._solved

    def add_water(self, carving: Carving, heights: Array) -> Steps[tuple[Array, Water]]:
        yield from ()
        return heights, Water(*[np.zeros_like(heights)] * 4)


def resample_grid(grid: Array, shape: tuple[int, ...], smoothly: bool = False) -> Array:
    """Return a grid over the same ground with this many rows and columns of vertices."""
    y, x = (np.linspace(0, old - 1, new) for old, new in zip(grid.shape[:2], shape, strict=True))
    return (interpolate if smoothly else bilinear)(grid, x, y)


def _resample_depth(old: Land, depth: Array, heights: Array) -> Array:
    """Return the depth over the new heights of water whose surface stays where it is."""
    is_wet = (depth > 0).astype(np.float32)
    share = resample_grid(is_wet, heights.shape)
    surface = resample_grid(is_wet * (old.heights + depth), heights.shape) / np.maximum(share, 1e-6)
    return np.maximum(surface - heights, 0) * (share > _WET_SHARE)


def _add_detail(world: World, old: Land, rect: TileRect) -> Steps[Land]:
    """Return dry land over a finer grid that has the old heights at the old vertices."""
    smooth = resample_grid(old.heights, rect.shape, smoothly=True)
    if old.water:
        boundary: Boundary = _CoarserGround(smooth, old.rect.resolution)
        boundary = SurveyedGround(boundary) if world.survey else boundary
        fine = yield from carve_land(world, rect, boundary, own_flips(world, rect))
    else:
        stage, seed = Stage.BLUR, DetailSeed(world.settings.seed)
        fine = yield from make_uncarved_land(world, rect, stage, seed)
    coarse = resample_grid(fine.heights, old.rect.shape)
    detail = fine.heights - resample_grid(coarse, rect.shape, smoothly=True)
    if old.water:  # it would dam rivers and break shores
        detail *= smoothstep(
            0.5, 0, resample_grid((old.water.depth > 0) * np.float32(1), rect.shape)
        )
    return Land(rect, smooth + detail, fine.weights)


def _regrid_ground(world: World, old: Land) -> Steps[Land]:
    rect = TileRect.of(world)
    if rect.resolution > old.rect.resolution:
        land = yield from _add_detail(world, old, rect)
    else:
        weights = {index: resample_grid(each, rect.shape) for index, each in old.weights.items()}
        land = Land(rect, resample_grid(old.heights, rect.shape), weights)
    if not old.water:
        return land.make_symmetric(own_flips(world, rect))
    area, cover, *depths = old.water
    water = Water(
        resample_grid(area, rect.shape),
        resample_grid(cover, rect.shape),
        *(_resample_depth(old, depth, land.heights) for depth in depths),
    )
    land, everywhere = replace(land, water=water), np.ones(rect.shape, bool)
    return (yield from rewater_land(world, land, land, everywhere, ~everywhere))


def take_finer_survey(land: StoredLand, painted: PaintedMaps) -> StoredLand:
    """Return the land with its survey as it was read for a finer grid, which shows more of it."""
    old, new = land.painted.survey, painted.survey
    if old and new and new.density > old.density and np.array_equal(old.level, new.level):
        return replace(land, painted=replace(land.painted, survey=new))
    return land


def change_resolution(land: StoredLand, resolution: int) -> Steps[StoredLand]:
    """Return finished land at another resolution, with its variants, erosion and hand work."""
    new = replace(land, settings=replace(land.settings, resolution=resolution), tiles={})
    old = land.to_build()
    assert old.base.land
    ground = base = yield from _regrid_ground(new.world, old.land)
    if old.base is not old.generated:
        rise = resample_grid(old.land.heights - old.base.land.heights, ground.rect.shape)
        base = replace(ground, heights=ground.heights - rise)
        if water := ground.water:
            depth = np.maximum(water.lake_depth + rise, 0) * (water.lake_depth > 0)
            base = replace(base, water=replace(water, lake_depth=depth))
    before, after = (BuiltTiles.of(new.world, land.stage, each) for each in (base, ground))
    tiles, shape = {}, (resolution + 1, resolution + 1)
    for key, tile in land.tiles.items():
        kept = (name for name in tile.layers if not (is_carved(name) or name in (*GRADED, *RELAID)))
        layers = {name: resample_grid(tile.layers[name], shape) for name in kept}
        # A lock keeps the ground through every change of the maps, but the grid is another.
        tiles[key] = replace(
            tile, layers=layers | cut_carved_layers(before, after, key), locked=False
        )
    graded = yield from lay_features(new.swap_tiles(tiles), tiles.keys(), set())
    new = yield from settle_land(graded, tiles.keys())
    return new.swap_tiles({key: replace(new.tiles[key], locked=True) for key in land.locked})
