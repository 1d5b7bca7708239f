from dataclasses import replace

import numpy as np
import pytest
from metrics import axis_preference, flooded, median_slope, ponded_share, slopes, smoothed, tile_of
from samples import heights_of, land_of, load, make_world, project, usual_types

from tilegen.land.drainage.domain import CarveDomain, Steering
from tilegen.land.drainage.fans import deposit_fans, find_fans
from tilegen.numerics.filters import edge_mask, grow
from tilegen.numerics.sample_grid import SampleGrid


def bowl(depth):
    """A plateau at 300 m with a round basin."""
    return 300 - depth * (np.hypot(*np.ogrid[-4:5, -4:5]) < 2)


@pytest.fixture(scope="module")
def carved_range():
    return land_of(load(project("range"), {"seed": 1}))


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.slow
def test_the_range_measures_like_real_mountains(seed, carved_range):
    world = load(project("range"), {"seed": seed})
    heights = carved_range.heights if seed == 1 else heights_of(world)
    means = [tile_of(heights, x, y, 64).mean() for x, y in world.keys]
    assert ponded_share(heights) <= 0.01
    assert axis_preference(heights) <= 0.03
    # The tiles span 60% of their 180 m, which gentler slopes could not.
    assert 28 <= median_slope(heights, 4) <= 40
    assert np.corrcoef(means, world.level.ravel())[0, 1] >= 0.95


def test_the_measure_sees_the_hollows_of_noise():
    overrides = {"drainage.enabled": False, "grid.resolution": 16}
    assert ponded_share(heights_of(load(project("range"), overrides))) > 0.1


def test_the_maps_edge_is_no_wall(carved_range):
    slope = slopes(carved_range.heights, 4)
    assert slope[edge_mask(slope.shape, 3)].mean() < 1.15 * slope.mean()


def test_mountain_rivers_widen_downstream_through_basins_and_gorges(carved_range):
    area, cover = carved_range.water.area, smoothed(carved_range.water.river, 12)
    young, old = (area > 2) & (area < 4), area > 15
    assert cover[old].mean() > 1.5 * cover[young].mean()
    basins, gorges = np.quantile(smoothed(slopes(carved_range.heights, 4), 6)[old], (0.1, 0.9))
    assert basins < 14 and gorges > 22


@pytest.mark.parametrize("name", ["range", "island"])
def test_no_river_is_dammed(name):
    world = load(project(name), {"grid.resolution": 32})
    land = land_of(world)
    surface = land.heights + land.water.river_depth
    standing = flooded(surface, world.sea) - surface
    rivers = (land.water.area > max(2, world.river_area)) & (land.water.lake_depth == 0)
    assert rivers.sum() > 200
    assert standing[rivers].max() < 0.01


def test_valleys_are_the_same_at_any_resolution(carved_range):
    coarse = heights_of(load(project("range"), {"grid.resolution": 32}))
    assert np.abs(coarse - carved_range.heights[::2, ::2]).mean() < 5


def test_zero_dispersion_stays_untouched():
    dispersion = np.full((5, 5), 50.0)
    dispersion[2, 2] = dispersion[0, :2] = 0
    level = 300 - 20 * np.arange(5) + np.zeros((5, 1))
    carved, plain = (
        heights_of(make_world(level, "mountains", dispersion, dispersion, drainage=on))
        for on in (True, False)
    )
    for key in ((2, 2), (0, 0), (1, 0)):
        assert (tile_of(carved, *key, 16) == tile_of(plain, *key, 16)).all()
    assert np.abs(carved - plain).max() > 20


def test_a_type_sets_how_strongly_it_is_carved():
    def change(strength):
        types = tuple(replace(kind, drainage=strength) for kind in usual_types())
        carved, plain = (
            heights_of(make_world(np.full((4, 4), 300), "hills", 40, 40, types, drainage=on))
            for on in (True, False)
        )
        return np.abs(carved - plain).mean()

    assert change(0) < 0.1 < change(0.3) < change(1)


@pytest.mark.parametrize(
    ("kind", "dispersion", "depth"),
    [("plains", 0, 20), ("plains", 5, 20), ("hills", 30, 50), ("mountains", 90, 70)],
)
def test_a_painted_basin_becomes_a_level_lake(kind, dispersion, depth):
    """Without a terrain map, that is. Land that is painted as land stays so."""
    world = make_world(bowl(depth), kind, dispersion, dispersion)
    wet = land_of(world).water.lake_depth[:-1, :-1] > 0
    assert wet.reshape(-1, 16, wet.shape[1] // 16, 16).mean(axis=(1, 3)).max() < 1 / 3
    land = land_of(replace(world, has_painted_types=False))
    lake = land.water.lake_depth > 0
    surface = (land.heights + land.water.lake_depth)[lake]
    assert tile_of(lake, 4, 4, 16).mean() > 0.9
    assert np.ptp(surface) < 1e-3
    film = 0.3 * (dispersion == 0)  # in which it leaves over land that may not be cut
    assert 300 - 0.7 * depth < surface[0] <= 300.001 + dispersion + film
    is_outlet = grow(land.water.river_depth > 0)
    sills = np.where(is_outlet, np.maximum(land.heights, surface[0]), land.heights)
    assert (flooded(sills)[lake] >= surface - 1e-3 - film).all(), (
        "only a river's bed may drain the lake"
    )


@pytest.mark.parametrize("seed", range(6))
def test_water_painted_on_high_ground_is_a_lake_as_large_as_painted(seed):
    kinds = np.where(bowl(1) < 300, "water", "plains")
    lake = land_of(make_world(bowl(0), kinds, 6, 6, seed=seed)).water.depth > 0
    assert tile_of(lake, 4, 4, 16).mean() > 0.9
    # It also drowns the valleys that enter it.
    assert 7 <= lake.sum() / 16**2 <= 15


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_lake_whose_range_reaches_below_the_sea_is_not_drained_by_it(seed):
    levels, kinds = np.full((6, 8), 80.0), np.full((6, 8), "plains")
    levels[2:4, 2:4], levels[:, 7] = 63, 30
    kinds[levels < 70] = "water"
    land = land_of(make_world(levels, kinds, 8, 6, seed=seed, sea_level=60.0))
    assert (land.water.lake_depth[32:64, 32:64] > 0).mean() > 0.7


def test_there_is_no_lake_where_none_was_painted(carved_range):
    assert not carved_range.water.lake_depth.any()


def test_a_fan_lies_where_a_valley_opens_onto_a_plain():
    axis = np.arange(65) / 16
    x, y = np.meshgrid(axis.astype(np.float32), axis.astype(np.float32))
    heights = 100 - 10 * y + 60 * np.abs(x - 2) * np.clip(2 - y, 0, 1)
    span = np.where(y < 2, 200, 10).astype(np.float32)
    grid, unsteered = SampleGrid(axis, axis, 1 / 16), Steering(*np.zeros((8, *x.shape)))
    ground = CarveDomain(grid, 100 - 10 * y, span, y == 4, np.ones_like(x), unsteered)
    deposit = deposit_fans(heights, ground, find_fans(ground, heights - ground.base_level, 1))
    row, column = np.unravel_index(deposit.argmax(), deposit.shape)
    assert (axis[column], axis[row]) == pytest.approx((2, 2), abs=0.3)
    assert deposit[40, 32] > 2
    assert not deposit[60:].any()


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("around", ["plains", "mountains"])
def test_no_river_climbs_onto_a_town(seed, around):
    kinds = np.full((6, 6), around, "U9")
    kinds[3, 1:5], kinds[4, 2] = "town", "mountains"
    below, above = np.where(kinds == "plains", 4, 90), np.where(kinds == "plains", 6, 130)
    land = land_of(world := make_world(np.full((6, 6), 200), kinds, below, above, seed=seed))
    rivers = land.water.area > world.river_area
    surface = land.heights + land.water.river_depth
    assert (flooded(surface) - surface)[rivers].max() < 0.5
    assert np.abs(land.heights[46:48, 32:64] - 200).max() < 5, "nor does silt wall it in"


def test_a_town_just_below_its_neighbours_stays_dry():
    kinds, level = np.full((5, 5), "plains", "U9"), np.full((5, 5), 100)
    kinds[2, 2], level[2, 2] = "town", 99
    assert not land_of(make_world(level, kinds, 4, 6)).water.lake_depth.any()


def test_a_painted_river_is_wet_and_takes_the_flow():
    kinds = np.full((8, 5), "plains", "U9")
    kinds[:, 2] = "water"
    world = make_world(200 - 8 * np.arange(8)[:, None] + np.zeros(5), kinds, 5, 6)
    land = land_of(world)
    painted = np.s_[:, 2 * 16 : 3 * 16]
    assert (land.water.river_depth[painted] > 0).any(axis=1).all()
    assert land.water.area[painted].max() > 0.8 * land.water.area.max()
