"""A region's tiles, and what to export of them."""

from collections.abc import Mapping

import numpy as np

from ..export.source import Source
from ..export.stored_source import make_source
from ..features.checking import check_course, list_broken_promises, select_shaping
from ..features.common.course import Courses, is_grown
from ..features.common.inspection import Inspection
from ..features.common.site import compute_water_heights
from ..features.grading import grade_courses
from ..geometry.tile_rect import TileRect
from ..land.blend.blending import DetailSeed, blend_ground
from ..land.blend.uncarved import has_type_weights
from ..land.landscape import Land, Water
from ..land.rework.history import read_project_histories
from ..land.rework.variants import apply_variants
from ..land.stage import Stage
from ..look.water_surfaces import flood
from ..numerics.arrays import Array, TileKey
from ..numerics.polylines import greatest_near, runs
from ..pipeline.build import BuiltTiles
from ..project.playtest_settings import PlaytestSettings
from ..query.tile_meshes import TiledTerrain
from ..steps import finish
from ..stored.land import (
    StoredTile,
    cut_carved_layers,
)
from .border_water import lay_border_water
from .regions import RegionLayout


def list_broken(
    source: Source, region: TileRect, stored: Mapping[TileKey, StoredTile]
) -> list[str]:
    """Return warnings on the promises that are broken within a region, but for those about play."""
    world, courses = source.world, dict(source.courses)
    if not courses:
        return []
    locked = {key for key, tile in stored.items() if tile.locked}
    tiles = Inspection(
        world, lambda keys: {k: stored[k].layers for k in keys if k in stored}, locked, courses
    )
    size, wider = world.settings.tile_size, region.widened(1, world)
    ground = TiledTerrain(source.pieces(wider.keys), wider, world, np.eye(4))
    flood(ground, world, (each for name, each in source.waters.items() if name != "Sea"), np.eye(4))
    found = {}
    for name, course in (
        (k, each) for k, each in select_shaping(courses).items() if not is_grown(each)
    ):
        x = (course.line.real // size).clip(0, world.columns - 1) - region.x
        y = (-course.line.imag // size).clip(0, world.rows - 1) - region.y
        own = (x >= 0) & (x < region.columns) & (y >= 0) & (y < region.rows)
        for run in (each for each in runs(greatest_near(own, 1)) if each.stop - each.start > 2):
            if not (said := check_course(course.select_points(run), ground, tiles)).met:
                found[name] = said
    return list_broken_promises(found)


def cut_tiles(
    layout: RegionLayout, which: TileKey, grids: Array, courses: Courses
) -> dict[TileKey, StoredTile]:
    """Return a region's tiles and those around it, given its cross-faded grids.

    They get the variants that the project asks for, and their features.
    """
    world = layout.world
    wider = layout.region(which, 1)
    weights = finish(blend_ground(world, wider.grid, DetailSeed(0), with_heights=False))[0].weights
    water = Water(*grids[1:]) if len(grids) > 1 else None
    base = Land(wider, grids[0], weights if has_type_weights(world) else {}, water)
    base = lay_border_water(layout, which, base)
    asked = read_project_histories(world.settings)
    histories = {key: asked[key] for key in asked.keys() & wider.keys}
    land = finish(apply_variants(world, Stage.BLUR, base, histories))
    graded = {}
    if courses:
        wet = compute_water_heights(world, land.heights, land.water.depth if land.water else 0.0)
        rise = land.heights - base.heights
        graded = grade_courses(world, courses.values(), wider, land.heights, rise, wet)
    built = BuiltTiles.of(world, Stage.BLUR, land)
    return {
        key: StoredTile(
            cut_carved_layers(built, built, key)
            | {name: grid[wider.window(key)] for name, grid in graded.items()},
            Stage.BLUR,
        )
        for key in wider.keys
    }


def region_source(
    layout: RegionLayout,
    which: TileKey,
    tiles: Mapping[TileKey, StoredTile],
    models_stem: str,
    courses: Courses,
) -> Source:
    """Return what to export of a region, given the tiles in and around it."""
    world, region = layout.world, layout.region(which)
    source = make_source(world, region, layout.side, tiles, courses)
    source.models_stem = models_stem
    source.slope_limit = PlaytestSettings.from_keys(world.settings.tools).slope
    source.region_side = layout.side
    return source
