"""Rivers, through Generate, Regenerate and Update."""

from dataclasses import replace

import numpy as np
import pytest
from metrics import flooded, tile_of
from samples import land_of, make_world

from tilegen.geometry.tile_rect import TileRect
from tilegen.land.drainage.carve import Boundary, carve_land
from tilegen.land.drainage.lay_water import lay_water
from tilegen.land.drainage.water_site import WaterSite
from tilegen.land.rework.history import Regeneration, Variant
from tilegen.land.rework.variants import make_variant
from tilegen.land.stage import Stage
from tilegen.maps.painted import PaintedMaps
from tilegen.numerics.filters import edge_mask, grow, reached
from tilegen.pipeline.build import BuildResult, BuiltTiles
from tilegen.project.dictionary import read_dictionary
from tilegen.steps import finish
from tilegen.stored.land import store_build
from tilegen.stored.update import update_stored

seeds = pytest.mark.parametrize("seed", [1, 2, 3])
ROWS, COLUMNS = np.mgrid[:8, :5]
VALLEY = 200 - 6 * ROWS + 12 * np.abs(COLUMNS - 2)


def valley(seed, kinds="hills", level=VALLEY, **more):
    return make_world(level, kinds, 15, 20, **{"seed": seed, "resolution": 24} | more)


def assert_it_drains(land, within=0.1):
    """All rivers reach the map's edge, with no water dammed and none above its banks."""
    wet, surface = land.water.depth > 0, land.heights + land.water.depth
    assert (land.water.river_depth > 0).sum() > 100
    assert reached(edge_mask(wet.shape), wet).sum() > 0.98 * wet.sum()
    assert (flooded(surface) - surface)[wet].max() < within
    lowest_near = -grow(np.where(wet, -surface, -np.inf), 2)
    assert np.quantile((lowest_near - land.heights)[grow(wet) & ~wet], 0.99) < within


def updated(before, after, land):
    old, new = (
        PaintedMaps(each.types, each.level, each.type_index, np.dstack([each.below, each.above]))
        for each in (before, after)
    )
    built = BuiltTiles.of(before, Stage.BLUR, land)
    stored = store_build(BuildResult(built, built), old, before.settings, Stage.BLUR, {})
    return finish(update_stored(stored, new, after.settings))[0].assemble(land.rect)


@seeds
@pytest.mark.parametrize("kind", ["hills", "plains", "mountains", "mesa", "desert"])
def test_rivers_run_down_to_the_edge_between_banks(seed, kind):
    assert_it_drains(land_of(valley(seed, np.where(ROWS > 3, kind, "hills"))))


def test_water_that_comes_into_a_region_over_the_open_sea_makes_no_river():
    class Inflow(Boundary):
        def add_water(self, carving, heights):
            none, inflow = np.zeros_like(heights), np.zeros_like(heights)
            inflow[1, 40] = 50
            site = WaterSite.of_carving(carving.world, carving.domain, heights, none > 0)
            return lay_water(replace(site, inflow=inflow))

    world = valley(1, "water", sea_level=400)
    land = finish(carve_land(world, TileRect.of(world), Inflow()))
    assert land.heights.max() < 400
    assert not land.water.depth.any()


@seeds
def test_the_amount_sets_how_many_there_are(seed):
    none, usual, many = (
        (land_of(valley(seed, river_amount=each)).water.river_depth > 0).sum() for each in (0, 1, 5)
    )
    assert none == 0
    assert many > 1.3 * usual > 0


@seeds
@pytest.mark.parametrize("kind", ["town", "forest"])
def test_they_go_round_a_dry_type(seed, kind):
    types = tuple(
        replace(each, rivers=False) if each.name == "forest" else each for each in read_dictionary()
    )
    kinds = np.where((ROWS == 4) & (COLUMNS == 2), kind, "hills")
    land = land_of(valley(seed, kinds, types=types))
    assert not tile_of(land.water.depth, 2, 4, 24).any()
    assert land.water.river_depth[6 * 24 :].any()


@seeds
def test_a_painted_pixel_on_a_slope_is_a_level_pool(seed):
    kinds = np.where((ROWS == 3) & (COLUMNS == 2), "water", "hills")
    land = land_of(valley(seed, kinds, 300 - 25 * ROWS))
    depth = tile_of(land.water.depth, 2, 3, 24)
    surface = (tile_of(land.heights, 2, 3, 24) + depth)[depth > 0]
    assert (depth > 0).mean() > 0.25
    assert np.ptp(np.quantile(surface, (0.2, 0.8))) < 3


@seeds
def test_regenerate_keeps_the_river_and_its_banks(seed):
    first = land_of(world := valley(seed))
    land, keys = first.copy(), [(x, y) for x in (1, 2, 3) for y in (5, 6)]
    standing = {key: tile_of(first.heights, *key, 24) for key in keys}
    base = first.part(TileRect.enclosing(keys, 24))
    turn = Regeneration(Variant(1, 1, 5, 6), keys, keys)
    land.take_tiles(finish(make_variant(world, Stage.BLUR, base, standing, turn)), keys)
    assert np.abs(land.heights - first.heights).max() > 5
    assert (land.water.river_depth == first.water.river_depth).all()
    assert_it_drains(land)


@seeds
@pytest.mark.parametrize("rise", [-8, 2, 40])
def test_update_leads_the_river_on(seed, rise):
    before = valley(seed)
    after = valley(seed, level=VALLEY + rise * ((ROWS == 5) & (COLUMNS == 2)))
    assert_it_drains(updated(before, after, land_of(before)), within=0.5)


@seeds
def test_many_updates_do_not_sink_the_river(seed):
    worlds = [valley(seed, level=VALLEY + rise * ((ROWS == 5) & (COLUMNS == 1))) for rise in (0, 1)]
    land = first = land_of(worlds[0])
    for turn in range(8):
        land = updated(worlds[turn % 2], worlds[1 - turn % 2], land)
    assert_it_drains(land, within=0.5)
    change, is_wet = land.heights - first.heights, (land.water.depth > 0) & (first.water.depth > 0)
    assert (change + land.water.depth - first.water.depth)[is_wet].min() > -1.5
    # Each new bed cuts a little further across a bend, and so into a few vertices of its bank.
    assert np.quantile(np.abs(change), 0.999) < 3.5
    assert np.abs(change).max() < 6
    assert abs((land.heights - first.heights)[first.water.depth > 0].mean()) < 0.3
    assert (land.water.depth > 0).sum() == pytest.approx((first.water.depth > 0).sum(), rel=0.1)
