import numpy as np
import pytest
from metrics import overshoot, slopes
from samples import heights_of, make_world


def shore_slopes(kind, rise, spread, seed):
    """The slope of the dry ground within three quads of the sea, and the shore's wanderings."""
    level = np.array([20, 20, 50 + rise, 50 + 1.5 * rise])[:, None] + np.zeros(10)
    kinds = np.where(level < 50, "water", kind)
    spread = np.where(level < 50, 6, spread)
    more = {"seed": seed, "resolution": 48, "sea_level": 50.0}
    heights = heights_of(world := make_world(level, kinds, spread, spread, **more))
    assert overshoot(world, heights) < 1e-3
    shore = (heights > 50).argmax(axis=0)
    rows = shore + np.arange(3)[:, None]
    return slopes(heights, 256 / 48)[rows, np.arange(len(shore))].max(axis=0)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_high_coasts_have_cliffs_and_beaches_and_low_ones_no_cliffs(seed):
    high = shore_slopes("hills", 70, 30, seed)
    assert (high > 45).mean() > 0.1
    assert (high < 12).mean() > 0.05
    assert (shore_slopes("plains", 3, 2, seed) > 30).mean() < 0.02


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_waves_leave_an_island_of_one_pixel(seed):
    island = np.pad([[True]], 2)
    level, kinds = np.where(island, 65, 30), np.where(island, "hills", "water")
    world = make_world(level, kinds, 6, 10, seed=seed, resolution=32, sea_level=50.0)
    assert (heights_of(world) > 50).sum() > 0.15 * 32**2
