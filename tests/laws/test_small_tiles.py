"""Forms that must not turn into walls or lumps, least of all on small tiles."""

import numpy as np
import pytest
from samples import heights_of, make_world


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("size", [64.0, 256.0])
def test_a_crater_has_a_narrow_rim_without_fangs(seed, size):
    spread, more = np.array([40, 170]) * size / 256, {"tile_size": size, "resolution": 64}
    world = make_world(np.full((3, 3), 100), "volcano", *spread, seed=seed, **more)
    summit = heights_of(world)[60:133, 60:133] / (size / 64)  # in cells
    assert np.abs(np.diff(summit, 2, axis=0)).max() < 7
    assert (summit > summit.max() - 3).sum() < 300


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_scree_ends_without_a_wall(seed):
    level = np.array([[98, 105, 93], [88, 83, 98], [73, 59, 73], [49, 44, 49]])
    world = make_world(level, "alpine", 17.5, 32.5, seed=seed, resolution=64, tile_size=64.0)
    bends = np.abs(np.diff(heights_of(world)[8:-8, 8:-8], 2, axis=1))
    assert (bends > 0.7).mean() < 0.007  # in metres, at cells of 1 m. Crests have the rest.
