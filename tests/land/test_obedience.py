"""The land has the heights that were painted."""

import numpy as np
import pytest
from metrics import overshoot, tile_of
from samples import heights_of, make_world

seeds = pytest.mark.parametrize("seed", [1, 2, 3])


def middle(value, others):
    return np.where(np.pad([[True]], 2), value, others)


@seeds
@pytest.mark.parametrize("step", [100, -100])
@pytest.mark.parametrize("spread", [0, 5])
def test_a_lone_pixel_reaches_its_level(seed, step, spread):
    world = make_world(middle(200 + step, 200), "plains", spread, spread, seed=seed)
    heights = heights_of(world)
    assert ((tile_of(heights, 2, 2, 16) - 200) / step).max() >= 0.85
    assert overshoot(world, heights) < 1e-3


@seeds
@pytest.mark.parametrize(("level", "above"), [(100, 110), (300, 110), (100, 280)])
def test_a_lone_mountain_reaches_for_its_dispersion(seed, level, above):
    kinds, spread = middle("mountains", "plains"), (middle(70, 4), middle(above, 6))
    world = make_world(middle(level, 100), kinds, *spread, seed=seed, resolution=32)
    heights = heights_of(world)
    assert tile_of(heights, 2, 2, 32).max() >= level + 0.75 * above
    assert overshoot(world, heights) < 1e-3


@seeds
@pytest.mark.parametrize(("kind", "below", "above"), [("hills", 25, 40), ("mountains", 70, 110)])
def test_tiles_span_their_range(seed, kind, below, above):
    world = make_world(np.full((5, 5), 200), kind, below, above, seed=seed, resolution=32)
    heights = heights_of(world)
    spans = [np.ptp(tile_of(heights, x, y, 32)) for x, y in world.keys]
    assert np.median(spans) >= 0.6 * (below + above)
