"""What every hillslope law promises, and the forms that each is known by."""

from dataclasses import replace

import numpy as np
import pytest
from metrics import overshoot, slopes, smoothed, tile_of
from samples import heights_of, land_of, make_world

from tilegen.generators import GENERATORS
from tilegen.laws import LAWS
from tilegen.project.dictionary import read_dictionary

TYPES = read_dictionary()
seeds = pytest.mark.parametrize("seed", [1, 2, 3])


def country(kind, seed, types=TYPES, side=4, **more):
    (own,) = (each for each in types if each.name == kind)
    level, more = np.full((side, side), 200), {"resolution": 32} | more
    return make_world(level, kind, *own.dispersion, types, seed=seed, **more)


def with_hills(**changes):
    return tuple(replace(each, **changes) if each.name == "hills" else each for each in TYPES)


def valleys_over_ridges(heights):
    """How much sharper the sharpest valleys are than the sharpest ridges. Noise has 1."""
    z = smoothed(heights, 1)
    bend = z[:-2, 1:-1] + z[2:, 1:-1] + z[1:-1, :-2] + z[1:-1, 2:] - 4 * z[1:-1, 1:-1]
    return np.quantile(bend, 0.97) / -np.quantile(bend, 0.03)


@pytest.mark.parametrize("law", LAWS)
@pytest.mark.parametrize("size", [8.0, 256.0, 2500.0])
def test_any_law_keeps_the_bounds_and_leaves_level_ground_alone(law, size):
    spread = np.full((4, 4), size / 8)
    spread[1, 1] = 0
    level = size * (1 + 0.05 * np.arange(4)) + np.zeros((4, 1))
    world = make_world(level, "hills", spread, spread, with_hills(law=LAWS[law]))
    world = replace(world, settings=replace(world.settings, tile_size=size))
    heights = heights_of(world)
    uncarved = heights_of(replace(world, settings=replace(world.settings, drainage=False)))
    assert overshoot(world, heights) < 1e-5 * size
    assert (tile_of(heights, 1, 1, 16) == tile_of(uncarved, 1, 1, 16)).all()
    assert np.abs(heights - uncarved).max() > size / 50


@seeds
def test_hills_have_round_tops_and_glaciers_leave_sharp_crests(seed):
    assert valleys_over_ridges(heights_of(country("hills", seed))) > 1.25
    assert valleys_over_ridges(heights_of(country("alpine", seed))) < 0.9


@seeds
def test_canyon_country_is_tables_and_cliffs_where_hills_are_slopes(seed):
    mesa, hills = (slopes(heights_of(country(kind, seed)), 8) for kind in ("mesa", "hills"))
    assert (mesa < 4).mean() > 1.5 * (hills < 4).mean()
    assert (mesa > 40).mean() > 0.02 > (hills > 40).mean()


@seeds
@pytest.mark.parametrize(("kind", "least", "most"), [("swamp", 0.03, 0.4), ("hills", 0, 0)])
def test_a_swamp_has_pools(seed, kind, least, most):
    assert least <= (land_of(country(kind, seed)).water.lake_depth > 0).mean() <= most


@seeds
def test_a_volcano_has_a_crater_in_its_summit(seed):
    kinds = np.full((5, 5), "plains", "U9")
    kinds[1:4, 1:4] = "volcano"
    below, above = np.where(kinds == "plains", 4, 40), np.where(kinds == "plains", 6, 170)
    world = make_world(np.full((5, 5), 100), kinds, below, above, seed=seed, resolution=32)
    heights = heights_of(world)
    rim = np.argwhere(heights > heights.max() - 25)
    assert heights.max() > 220
    assert heights[*np.rint(rim.mean(axis=0)).astype(int)] < heights.max() - 25


@seeds
@pytest.mark.parametrize("generator", ["sines", "diamond_square"])
def test_the_land_follows_its_generator(seed, generator):
    own = GENERATORS[generator]
    types = with_hills(generator=own, parameters={o.key: o.default for o in own.options})
    carved, bare = (heights_of(country("hills", seed, types, drainage=on)) for on in (True, False))
    other = heights_of(country("hills", seed))
    follows, by_chance = (np.corrcoef(each.ravel(), bare.ravel())[0, 1] for each in (carved, other))
    assert follows > max(0.25, by_chance + 0.15)


@seeds
def test_valley_spacing_counts_in_metres(seed):
    def valleys_to_the_tile(**more):
        z = smoothed(heights_of(country("badlands", seed, side=3, resolution=48, **more)), 1)
        return ((z[1:-1] < z[:-2]) & (z[1:-1] < z[2:])).mean() * 48

    assert valleys_to_the_tile(tile_size=256.0) > 1.15 * valleys_to_the_tile(tile_size=64.0)


def measure_bumps(heights, passes):
    return (smoothed(heights, passes) - smoothed(heights, 16 * passes))[12:-12, 12:-12].std()


@seeds
@pytest.mark.parametrize("kind", ["hills", "mountains"])
def test_the_same_country_on_smaller_tiles_has_no_more_wrinkles(seed, kind):
    def count_valleys(size, side):
        world = country(kind, seed, side=side, tile_size=size, resolution=round(size / 8))
        z = smoothed(heights_of(world), 2)
        return ((z[1:-1] < z[:-2]) & (z[1:-1] < z[2:])).mean()

    assert count_valleys(128.0, 10) < 1.35 * count_valleys(256.0, 5)


@seeds
def test_a_range_that_the_painted_slope_explains_makes_few_bumps(seed):
    rolling = 300 + 45 * np.sin(np.arange(7) * 0.9) + 45 * np.cos(np.arange(7)[:, None] * 0.9)
    bumps = []
    for level in (rolling, 0 * rolling + 300):
        world = make_world(level, "hills", 30, 30, seed=seed, resolution=32)
        bare = heights_of(make_world(level, "hills", seed=seed, resolution=32))
        bumps.append(measure_bumps(heights_of(world) - bare, 1))
    assert bumps[0] < 0.8 * bumps[1]
