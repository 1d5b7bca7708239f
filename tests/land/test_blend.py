from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from metrics import grid_visibility, overshoot, tile_of
from samples import (
    COLORS,
    heights_of,
    land_of,
    load,
    make_world,
    project,
    usual_types,
    write_project,
)

from tilegen.geometry.seams import HELD, stitch
from tilegen.geometry.tile_rect import TileRect
from tilegen.land.blend.blending import DetailSeed
from tilegen.land.blend.uncarved import make_loose_tiles, make_uncarved_land
from tilegen.land.stage import Stage
from tilegen.steps import finish


@st.composite
def worlds(draw):
    shape = draw(st.tuples(st.integers(1, 4), st.integers(1, 4)))
    metres = st.sampled_from([0.0, 0.0, 0.5, 10.0, 150.0])
    return make_world(
        draw(arrays(float, shape, elements=st.floats(-200, 800))),
        draw(arrays("U9", shape, elements=st.sampled_from(list(COLORS)))),
        draw(arrays(float, shape, elements=metres)),
        draw(arrays(float, shape, elements=metres)),
        seed=draw(st.integers(-(2**31), 2**32 - 1)),
        resolution=draw(st.sampled_from([2, 3, 8, 13])),
        drainage=draw(st.booleans()),
        sea_level=draw(st.sampled_from([None, 50.0])),
        border_method=draw(st.sampled_from(["blend", "blend", "classic"])),
        blur=draw(st.sampled_from([0.0, 30.0, 90.0, 100.0, 100.0])),
    )


def detail(world):
    return finish(make_loose_tiles(world, TileRect.of(world), Stage.DETAIL, world.settings.seed))


@given(worlds())
def test_after_detail_each_tile_is_within_its_own_range(world):
    for (x, y), tile in detail(world).items():
        assert tile.min() >= world.level[y, x] - world.below[y, x] - 1e-3
        assert tile.max() <= world.level[y, x] + world.above[y, x] + 1e-3


@given(worlds())
def test_any_finished_world_is_within_its_neighbourhoods_bounds(world):
    heights = heights_of(world)
    assert np.isfinite(heights).all()
    assert overshoot(world, heights) < 1e-3


@pytest.mark.parametrize("name", ["island", "range"])
@pytest.mark.parametrize(("seed", "resolution"), [(1, 64), (5, 63), (3, 48)])
@pytest.mark.parametrize("drainage", [True, False])
def test_the_grid_does_not_show_and_bounds_hold(name, seed, resolution, drainage):
    overrides = {"seed": seed, "grid.resolution": resolution, "drainage.enabled": drainage}
    world = load(project(name), overrides)
    heights = heights_of(world)
    assert grid_visibility(heights, resolution) <= 1.2
    assert overshoot(world, heights) < 1e-3


def test_troughs_under_steep_peaks_end_in_no_straight_wall():
    heights = heights_of(load(project("island"), {"seed": 9, "grid.resolution": 48}))
    assert grid_visibility(heights, 48) <= 1.2


def test_the_measure_sees_the_grid_of_classic():
    overrides = {"borders.method": "classic", "drainage.enabled": False}
    heights = heights_of(load(project("range"), overrides))
    assert grid_visibility(heights, 64) > 3


@pytest.mark.parametrize("drainage", [True, False])
def test_rough_country_uses_its_range(drainage):
    heights = heights_of(make_world(np.full((10, 10), 300), below=80, above=100, drainage=drainage))
    low, high = np.percentile(heights, [0.5, 99.5])
    assert low < 300 - 0.3 * 80
    assert high > 300 + 0.6 * 100
    assert high - low > 0.55 * 180


@pytest.mark.parametrize("kind", [name for name in COLORS if name != "water"])  # a pond is level
@pytest.mark.parametrize("around", ["plains", "town"])
@pytest.mark.parametrize("dispersion", [0, 4])
def test_a_lone_high_pixel_reaches_half_its_height(kind, around, dispersion):
    level, kinds = np.full((5, 5), 100), np.full((5, 5), around, "U9")
    level[2, 2], kinds[2, 2] = 400, kind
    heights = heights_of(make_world(level, kinds, dispersion, dispersion))
    assert tile_of(heights, 2, 2, 16).max() >= 250


def test_a_ramp_is_a_plane():
    heights = heights_of(load(project("ramp")))
    plane = 60 * (np.arange(513) / 64 - 0.5)
    assert np.abs(heights - plane)[:, 64:-64].max() < 1e-3


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_islands_town_is_level(seed):
    west, level = 7, 78
    heights = heights_of(load(project("island"), {"seed": seed, "grid.resolution": 32}))
    town = heights[11 * 32 : 13 * 32 + 1, west * 32 : 8 * 32 + 1]
    assert np.abs(town[7:-7, 7:-7] - level).max() < 1e-3
    assert (np.abs(town - level) < 1e-3).mean() > 0.9


def test_flat_tiles_of_different_levels_each_hold_their_own(tmp_path):
    more = "drainage.enabled = false\ntypes.plains.generator = 'flat'"
    project = write_project(tmp_path, [[10, 40]], [["plains"] * 2], "5/5 5/5", more)
    heights = heights_of(load(project))
    assert np.abs(heights[:, :13] - 10).max() < 1e-4
    assert np.abs(heights[:, -13:] - 40).max() < 1e-4


def test_stitch_takes_the_weighted_mean_and_a_corner_takes_all_four():
    levels = {(0, 0): 0.0, (1, 0): 40.0, (0, 1): 80.0, (1, 1): 160.0}
    tiles = {key: np.full((3, 3), level) for key, level in levels.items()}
    influence = {(0, 0): 1, (1, 0): 3, (0, 1): 1, (1, 1): 3}
    assert stitch(tiles, influence)[0, 0].tolist() == [[0, 0, 30], [0, 0, 30], [40, 40, 85]]
    held = stitch(tiles, influence | {(1, 0): HELD})
    assert held[0, 0][:, 2].tolist() == [40, 40, 40]
    assert (held[1, 0] == 40).all()


@pytest.mark.parametrize("method", ["blend", "classic"])
def test_influence_weights_the_border_after_blur(method):
    types = tuple(
        replace(kind, influence=3.0 if kind.name == "hills" else 1.0) for kind in usual_types()
    )
    world = make_world([[0, 40]], [["plains", "hills"]], types=types, border_method=method)
    np.testing.assert_allclose(heights_of(world)[:, 16], 30, atol=1e-3)


@pytest.mark.parametrize("method", ["blend", "classic"])
def test_blur_changes_its_band_alone(method):
    world = load(
        project("corners"),
        {"borders.method": method, "borders.blur": 50, "drainage.enabled": False},
    )
    stitched = finish(
        make_uncarved_land(world, TileRect.of(world), Stage.STITCH, DetailSeed(1))
    ).heights
    change = tile_of(heights_of(world) - stitched, 1, 0, 16)
    assert np.abs(change[4:-4, 4:-4]).max() < 1e-3
    assert np.abs(change[4:-4, 1]).min() > 20
    unblurred = heights_of(replace(world, settings=replace(world.settings, blur=0)))
    assert (unblurred == stitched).all()


@given(worlds())
def test_type_weights_sum_to_one(world):
    settings = replace(world.settings, border_method="blend", blur=100)
    weights = land_of(replace(world, settings=settings)).weights
    np.testing.assert_allclose(sum(weights.values()), 1, atol=1e-5)


def test_adding_columns_and_rows_moves_nothing_far_from_them():
    level = np.random.default_rng(1).uniform(0, 300, (11, 11))
    sides = 9, 11  # each level is corrected by those around it
    small, large = (
        heights_of(make_world(level[:n, :n], "hills", 20, 20, drainage=False)) for n in sides
    )
    np.testing.assert_allclose(small[:49, :49], large[:49, :49], atol=1e-3)
