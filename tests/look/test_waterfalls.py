"""Falls, judged against the water's own heights."""

import numpy as np
import pytest
from samples import land_of, make_world

from tilegen.geometry.triangles import grid_quads
from tilegen.look.water_surfaces import WaterSurface, inland_surfaces
from tilegen.look.waterfalls import build_falls, find_strands

seeds = pytest.mark.parametrize("seed", [1, 2, 3])
ROWS, COLUMNS = np.mgrid[:6, :3]


def river(profile, degrees=0):
    """A sheet 12 m wide on 4 m quads, with these heights, that runs east or is turned."""
    onward, across = np.meshgrid(4.0 * np.arange(len(profile)), 4.0 * np.arange(4))
    places = 128 - 128j + (onward - 1j * across) * np.exp(1j * np.radians(degrees))
    points = np.stack([places.real, places.imag, profile + 0 * onward], axis=-1).reshape(-1, 3)
    return WaterSurface(points, grid_quads(onward.shape), np.ones(len(points)))


def flat_world():
    return make_world([[0]], resolution=64)


def slope_world(seed, metres_a_tile, **more):
    level = 400 - metres_a_tile * ROWS + 25 * np.abs(COLUMNS - 1)
    return make_world(level, "hills", 10, 15, seed=seed, resolution=48, **more)


@pytest.mark.parametrize("degrees", [0, 30, 200])
def test_a_step_gets_a_curtain_from_its_lip_to_its_pool(degrees):
    sheet = river(np.array([20, 20, 20, 12, 12, 12, 12]), degrees)
    strands = find_strands(flat_world(), [sheet])
    assert len(strands.lip) == 4 and strands.has_pool.all()
    assert (strands.top == 20).all() and (strands.bottom == 12).all()
    leap = strands.leap * np.exp(-1j * np.radians(degrees))
    assert (leap.real > 4.5).all() and (leap.real < 8).all() and np.abs(leap.imag).max() < 0.1


def test_a_curtain_hangs_clear_of_the_rock_with_foam_and_spray_at_its_foot():
    profile = np.array([20, 20, 20, 12, 12, 12, 12])
    falls = build_falls(flat_world(), [river(profile)])
    x, _, z = falls.points.T
    air = z - np.interp(x, 128 + 4 * np.arange(7), profile)
    curtain, foam, spray = ((falls.uvs[:, 1] * 4).astype(int) == band for band in range(3))
    assert air[curtain & (z > 12)].min() > 0 and air[curtain].max() > 3
    assert np.abs(z[foam] - 12).max() < 0.25
    assert 14 < z[spray].max() < 20 and 140 < x[spray].mean() < 144


def test_rapids_and_still_water_have_no_fall():
    for profile in (20 - 1.2 * np.arange(9), np.full(9, 20)):
        assert not len(build_falls(flat_world(), [river(profile)]).faces)


def test_a_long_chute_falls_in_several_leaps_to_one_pool():
    strands = find_strands(flat_world(), [river(np.array([90, *(90 - 4 * np.arange(15)), 34]))])
    assert np.abs(strands.leap).max() < 30 and strands.has_pool.sum() == 4
    assert (strands.top - strands.bottom).sum() == 4 * 56


def test_a_river_falls_into_the_sea_and_not_through_it():
    sheet = river(np.array([20, 20, 20, 5, 5]))
    sheet.depth[sheet.points[:, 2] < 10] = -0.02
    strands = find_strands(make_world([[0]], resolution=64, sea_level=10), [sheet])
    assert (strands.bottom == 10).all()


def test_the_falls_do_not_depend_on_how_the_surface_was_patched():
    sheet = river(np.array([20, 20, 14, 14, 14, 6, 6]))
    half = np.arange(len(sheet.quads)) % 2 == 0
    one, other = (
        build_falls(flat_world(), [s]) for s in (sheet, sheet.only(~half) + sheet.only(half))
    )
    np.testing.assert_allclose(one.points, other.points, atol=1e-9)


@seeds
def test_a_steep_river_loses_most_of_its_height_in_falls_and_a_gentle_one_none(seed):
    found = {}
    for metres in (60, 4):
        land = land_of(world := slope_world(seed, metres))
        found[metres] = find_strands(world, [inland_surfaces(world, land)["Rivers"]]), land
    assert found[4][0] is None
    strands, land = found[60]
    depth = land.water.river_depth
    passed = np.linspace(*np.quantile((land.heights + depth)[depth > 0], (0.05, 0.9)), 200)[:, None]
    assert ((passed < strands.top) & (passed > strands.bottom)).any(axis=1).mean() > 0.5
    landings = (strands.lip + strands.leap)[strands.has_pool] * 48 / 256
    under = depth[np.rint(-landings.imag).astype(int), np.rint(landings.real).astype(int)]
    assert np.median(under) > 1.4 * np.median(depth[depth > 0])
