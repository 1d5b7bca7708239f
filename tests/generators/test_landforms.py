import numpy as np
import pytest
from landforms import relief
from metrics import flooded, slopes, tile_of
from samples import COLORS, heights_of, land_of, make_world, usual_types

DEFAULTS = {kind.name: kind.dispersion for kind in usual_types()}


def world_of(kinds, level=200, **settings):
    below, above = np.vectorize(DEFAULTS.get, otypes=[float, float])(kinds)
    level = np.broadcast_to(level, np.shape(kinds))
    return make_world(level, kinds, below, above, **{"resolution": 48} | settings)


def among_plains(shape, **cells):
    kinds = np.full(shape, "plains", "U9")
    for name, where in cells.items():
        kinds[where] = name
    return kinds


@pytest.mark.parametrize(("wind", "axis", "sign"), [(270, 1, 1), (90, 1, -1), (0, 0, 1)])
def test_dunes_have_their_slip_faces_downwind(wind, axis, sign):
    downwind_rise = sign * np.diff(relief("dunes", wind=wind), axis=axis)
    assert -downwind_rise[downwind_rise < 0].mean() > 1.5 * downwind_rise[downwind_rise > 0].mean()


def test_mesas_are_mostly_level_or_cliff():
    worlds = (world_of(np.full((5, 5), "mesa"), seed=seed) for seed in (1, 2, 3))
    slope = np.array([slopes(heights_of(world), 256 / 48) for world in worlds])
    assert (slope < 8).mean() > 0.35
    assert (slope > 45).mean() > 0.04


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_each_volcano_patch_has_one_crater(seed):
    kinds = among_plains((6, 10), volcano=np.s_[1:4, 1:4])
    kinds[3, 7] = "volcano"
    heights = heights_of(world_of(kinds, seed=seed))
    # The ravines at its foot have hollows too, and one side of the crater may be breached.
    rows, columns = np.nonzero((flooded(heights) - heights > 5) & (heights > 230))
    for half, middle in ((columns < 240, (2.5, 2.5)), (columns >= 240, (7.5, 3.5))):
        offsets = np.hypot(columns[half] / 48 - middle[0], rows[half] / 48 - middle[1])
        assert offsets.size
        assert offsets.max() < 1.1


@pytest.mark.parametrize("kind", [name for name in COLORS if name != "plains"])
@pytest.mark.parametrize("seed", [1, 2])
def test_a_single_pixel_shows(kind, seed):
    world = world_of(among_plains((5, 5), **{kind: (2, 2)}), seed=seed)
    land = land_of(world)
    weight = land.weights[int(world.type_index[2, 2])]
    assert tile_of(weight, 2, 2, 48).max() > 0.9
    assert 0.6 < (weight > 0.5).sum() / 48**2 < 3.5
    assert np.ptp(land.heights[weight > 0.1]) >= 0.15 * sum(DEFAULTS[kind])


def test_a_straight_painted_border_comes_out_winding():
    world = world_of(among_plains((8, 4), forest=np.s_[:, 2:]))
    forest = land_of(world).weights[int(world.type_index[0, 3])]
    assert np.ptp((forest > 0.5).argmax(axis=1)) > 0.3 * 48


def test_a_gentle_coast_has_beaches():
    level = 100 + 20 * (np.arange(6) - 2.5) + np.zeros((10, 1))
    kinds = np.where(level < 100, "water", "plains")
    # Currents decide where sand lies, so one stretch of coast says little.
    heights = np.array(
        [heights_of(world_of(kinds, level, sea_level=100, seed=s)) for s in range(8)]
    )
    assert (np.abs(heights - 100) < 1).sum() > 1.6 * (np.abs(heights - 115) < 1).sum()
