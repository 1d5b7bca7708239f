import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from metrics import grid_visibility, median_slope, overshoot, ponded_share, slopes, tile_of
from samples import COLORS, land_of, load, make_world, project

from tilegen.geometry.tile_rect import TileRect
from tilegen.land.rework.history import Regeneration, Variant
from tilegen.land.rework.variants import make_variant
from tilegen.land.stage import Stage
from tilegen.numerics.biharmonic import smoothest
from tilegen.steps import finish


def regenerate(world, first, land, keys, number=1):
    standing = {key: tile_of(land.heights, *key, world.settings.resolution) for key in keys}
    base = first.part(TileRect.enclosing(keys, world.settings.resolution))
    variant = Regeneration(Variant(number, *keys[0], len(keys)), keys, keys)
    land.take_tiles(finish(make_variant(world, Stage.BLUR, base, standing, variant)), keys)


def before_and_after(world, groups):
    first = land_of(world)
    land = first.copy()
    for keys in groups:
        regenerate(world, first, land, keys)
    return first, land


def rough_world(rows, columns, drainage):
    return make_world(np.full((rows, columns), 200), below=60, above=60, drainage=drainage)


either_way = pytest.mark.parametrize("drainage", [True, False])


@given(st.integers(9, 70), st.integers(9, 70), st.booleans())
def test_the_smoothest_fill_restores_a_cubic(rows, columns, l_shaped):
    """A cubic is biharmonic, so it is the exact answer in a hole of any shape."""
    y, x = np.mgrid[0 : 1 : rows * 1j, 0 : 1 : columns * 1j]
    cubic = 3 + x - 2 * x * y + x**3 + y * y * x
    free = np.pad(np.ones((rows - 4, columns - 4), bool), 2) & ~(l_shaped & (x > 0.5) & (y > 0.5))
    np.testing.assert_allclose(smoothest(np.where(free, 0, cubic), free), cubic, atol=0.05)


@either_way
@pytest.mark.slow
def test_with_every_tile_regenerated_the_grid_stays_hidden_and_bounds_hold(drainage):
    world = load(project("range"), {"drainage.enabled": drainage})
    first, land = before_and_after(world, [[key] for key in world.keys])
    assert grid_visibility(land.heights, 64) <= 1.25
    assert overshoot(world, land.heights) < 1e-3
    if drainage:
        assert ponded_share(land.heights) < 0.02
        assert median_slope(land.heights, 4) == pytest.approx(median_slope(first.heights, 4), abs=3)
        rivers = first.water.river > 0.5
        assert rivers.sum() > 1000
        assert (land.heights[rivers] == first.heights[rivers]).all()


@either_way
@pytest.mark.parametrize("keys", [[(1, 1)], [(1, 1), (1, 2), (2, 2)], [(1, 1), (2, 2)], [(0, 0)]])
def test_only_the_inside_of_the_hole_changes(keys, drainage):
    world = rough_world(4, 4, drainage)
    before, after = (land.heights for land in before_and_after(world, [keys]))
    for x, y in world.keys:
        with_first_ring = np.s_[max(16 * y - 1, 0) : 16 * y + 18, max(16 * x - 1, 0) : 16 * x + 18]
        if (x, y) in keys:
            assert np.abs(tile_of(after - before, x, y, 16)).max() > 3
        else:
            assert (after[with_first_ring] == before[with_first_ring]).all()


@either_way
def test_borders_inside_a_hole_are_free(drainage):
    first, land = before_and_after(rough_world(3, 4, drainage), [[(1, 1), (2, 1)]])
    assert np.abs(land.heights - first.heights)[16:32, 32].max() > 2


@either_way
def test_a_variant_does_not_depend_on_those_before_it(drainage):
    world = rough_world(3, 3, drainage)
    first, by_steps = before_and_after(world, [[(1, 1)]])
    direct = first.copy()
    for land in (direct, by_steps):
        regenerate(world, first, land, [(1, 1)], 2)
    assert (direct.heights == by_steps.heights).all()


@pytest.mark.parametrize("kind", [name for name in COLORS if name != "town"])
def test_every_type_has_variants(kind):
    sea = 300 if kind == "water" else None
    world = make_world(np.full((3, 3), 200), kind, 20, 20, resolution=32, sea_level=sea)
    first, land = before_and_after(world, [[(1, 1)]])
    assert np.abs(land.heights - first.heights).max() > 1
    assert overshoot(world, land.heights) < 1e-3


def test_a_regenerated_sea_floor_stays_at_its_depth():
    world = load(project("island"), {"grid.resolution": 32})
    first, land = before_and_after(world, [[(5, 0)]])
    assert abs(tile_of(land.heights - first.heights, 5, 0, 32).mean()) < 2


def test_regenerated_mesas_keep_their_flat_tops():
    world = make_world(np.full((4, 4), 200), "mesa", 25, 45, resolution=48)
    first, land = before_and_after(world, [[key] for key in world.keys])
    before, after = ((slopes(each.heights, 256 / 48) < 6).mean() for each in (first, land))
    assert after > 0.7 * before
