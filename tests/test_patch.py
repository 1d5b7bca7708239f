import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from metrics import grid_visibility, overshoot, tile_of
from samples import heights_of, load, make_world, project

from tilegen.steps import finish
from tilegen.surface.biharmonic import smoothest
from tilegen.surface.stages import Stage
from tilegen.surface.variants import Variant, vary


def regenerate(world, heights, keys, number=1):
    standing = {key: tile_of(heights, *key, world.settings.resolution) for key in keys}
    for key, tile in finish(vary(world, Stage.BLUR, standing, Variant(number, keys[0]))).items():
        standing[key][...] = tile


@given(st.integers(9, 70), st.integers(9, 70), st.booleans())
def test_the_smoothest_fill_restores_a_cubic(rows, columns, l_shaped):
    """A cubic is biharmonic, so it is the exact answer in a hole of any shape."""
    y, x = np.mgrid[0 : 1 : rows * 1j, 0 : 1 : columns * 1j]
    cubic = 3 + x - 2 * x * y + x**3 + y * y * x
    free = np.pad(np.ones((rows - 4, columns - 4), bool), 2) & ~(l_shaped & (x > 0.5) & (y > 0.5))
    np.testing.assert_allclose(smoothest(np.where(free, 0, cubic), free), cubic, atol=0.05)


def test_with_every_tile_regenerated_the_grid_stays_hidden_and_bounds_hold():
    world = load(project("range"))
    heights = heights_of(world)
    for key in world.keys:
        regenerate(world, heights, [key])
    assert grid_visibility(heights, 64) <= 1.25
    assert overshoot(world, heights) < 1e-3


@pytest.mark.parametrize("keys", [[(1, 1)], [(1, 1), (1, 2), (2, 2)], [(1, 1), (2, 2)], [(0, 0)]])
def test_only_the_inside_of_the_hole_changes(keys):
    world = make_world(np.full((4, 4), 200), below=60, above=60)
    before = heights_of(world)
    after = before.copy()
    regenerate(world, after, keys)
    for x, y in world.keys:
        with_first_ring = np.s_[max(16 * y - 1, 0) : 16 * y + 18, max(16 * x - 1, 0) : 16 * x + 18]
        if (x, y) in keys:
            assert np.abs(tile_of(after - before, x, y, 16)).max() > 5
        else:
            assert (after[with_first_ring] == before[with_first_ring]).all()


def test_borders_inside_a_hole_are_free():
    world = make_world(np.full((3, 4), 200), below=60, above=60)
    before = heights_of(world)
    after = before.copy()
    regenerate(world, after, [(1, 1), (2, 1)])
    assert np.abs(after - before)[16:32, 32].max() > 5


def test_a_variant_does_not_depend_on_those_before_it():
    world = make_world(np.full((3, 3), 200), below=60, above=60)
    direct, by_steps = heights_of(world), heights_of(world)
    regenerate(world, direct, [(1, 1)], 2)
    for number in (1, 2):
        regenerate(world, by_steps, [(1, 1)], number)
    assert (direct == by_steps).all()
