"""Variants are other landforms, and a shape gives what it names."""

from functools import cache
from itertools import pairwise, product

import numpy as np
import pytest
from metrics import overshoot, slopes, smoothed, tile_of
from samples import land_of, make_world

from tilegen.geometry.tile_rect import TileRect
from tilegen.land.rework.history import Regeneration, Variant
from tilegen.land.rework.variants import make_variant
from tilegen.land.stage import Stage
from tilegen.steps import finish

SIDE = 32
MIDDLE = np.s_[SIDE // 4 : 3 * SIDE // 4 + 1, SIDE // 4 : 3 * SIDE // 4 + 1]
RANGES = {"hills": (25, 40), "mountains": (70, 110)}
each_kind = pytest.mark.parametrize("kind", RANGES)


@cache
def country(kind, seed, **settings):
    level = 300 + 0.1 * sum(RANGES[kind]) * (np.arange(5) + np.arange(5)[:, None])
    world = make_world(level, kind, *RANGES[kind], resolution=SIDE, seed=seed, **settings)
    return world, land_of(world)


def varied(world, land, keys, number=1, **wish):
    standing = {key: tile_of(land.heights, *key, SIDE) for key in keys}
    turn = Regeneration(Variant(number, *keys[0], len(keys), **wish), keys, keys)
    return finish(
        make_variant(world, Stage.BLUR, land.part(TileRect.enclosing(keys, SIDE)), standing, turn)
    )


def sites(kind, open_only=False):
    """Inner tiles of three worlds. An open one has no river, which a shape would have to spare."""
    for seed, key in product((1, 2, 3), product((1, 2, 3), repeat=2)):
        world, land = country(kind, seed)
        if not open_only or tile_of(land.water.area, *key, SIDE)[4:-4, 4:-4].max() < 1.2:
            yield world, land, key


def rms(values):
    return np.sqrt(np.mean(values**2))


def summit(heights):
    return complex(*np.unravel_index(heights.argmax(), heights.shape)) / (len(heights) - 1)


def rings(heights, radius=0.22):
    """For places in the middle half, the rise to 16 points on a circle around each."""
    ground, side = smoothed(heights, 1), len(heights) - 1
    ways = np.round(radius * side * np.exp(2j * np.pi * np.arange(16) / 16))
    y, x = (each.reshape(-1, 1) for each in np.mgrid[2 * (np.s_[side // 4 : 3 * side // 4 + 1],)])
    return ground[y + ways.imag.astype(int), x + ways.real.astype(int)] - ground[y, x]


def across_and_along(heights):
    """The rises to both sides, and to both ends, for each place and direction."""
    rise = rings(heights)
    return (np.stack([np.roll(rise, n, 1), np.roll(rise, n + 8, 1)]) for n in (0, 4))


def is_peak(heights, span):
    """Some place stands well above all around it."""
    return rings(heights).max(axis=1).min() < -0.07 * span


def is_ridge(heights, span):
    """Some place falls away to both sides far more than to either end."""
    sides, ends = across_and_along(heights)
    return (np.minimum(ends.min(axis=0), 0) - sides.max(axis=0)).max() > 0.13 * span


def is_saddle(heights, span):
    sides, ends = across_and_along(heights)
    return np.minimum(-sides.max(axis=0), ends.min(axis=0)).max() > 0.07 * span


def measure_sinking(heights):
    rim = np.concatenate([heights[[0, -1]].ravel(), heights[:, [0, -1]].ravel()])
    return rim.mean() - heights[MIDDLE].mean()


def is_hollow(heights, span):
    """Some place lies well below two thirds of what is around it, and so does the whole middle."""
    is_sunk = measure_sinking(heights) > 0.03 * span
    return is_sunk and np.percentile(rings(heights), 33, axis=1).max() > 0.1 * span


def is_flat(heights, span):
    return (slopes(heights, 256 / SIDE)[MIDDLE] < 5).mean() > 1 / 3


@each_kind
@pytest.mark.slow
def test_each_variant_is_another_landform(kind):
    apart, moved = [], []
    for world, land, key in sites(kind):
        variants = [varied(world, land, [key], number).heights for number in (1, 2, 3)]
        for one, other in pairwise(variants):
            apart.append(rms((one - other)[MIDDLE]) / sum(RANGES[kind]))
            moved.append(abs(summit(one) - summit(other)) >= 0.25)
    assert np.median(apart) >= 0.15
    assert np.mean(moved) > 0.5


@each_kind
@pytest.mark.parametrize("check", [is_peak, is_ridge, is_saddle, is_hollow, is_flat])
def test_a_shape_gives_what_it_names(kind, check):
    span, shape, before, after = sum(RANGES[kind]), check.__name__[3:], [], []
    for world, land, key in sites(kind, open_only=True):
        # A hollow must drain, so in a summit it cannot sink below the rim.
        if check is is_hollow and measure_sinking(tile_of(land.heights, *key, SIDE)) < -0.1 * span:
            continue
        before.append(check(tile_of(land.heights, *key, SIDE), span))
        after.append(check(varied(world, land, [key], shape=shape).heights, span))
    assert np.mean(after) >= 0.7
    assert np.mean(after) > np.mean(before) + 0.25


@pytest.mark.parametrize("seed", [1, 2])
def test_shapes_need_no_drainage(seed):
    world, land = country("hills", seed, drainage=False)
    for check in (is_peak, is_hollow, is_flat):
        assert check(varied(world, land, [(2, 2)], shape=check.__name__[3:]).heights, 65)


def test_a_group_gets_one_shape_for_all_its_tiles():
    world, land = country("mountains", 1)
    keys = [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert is_peak(varied(world, land, keys, shape="peak").heights, 180)


@pytest.mark.parametrize("shape", ["any", "peak", "ridge"])
def test_strength_says_how_bold_and_rivers_and_bounds_hold(shape):
    changes = []
    for seed, strength in product((1, 2, 3), (0.3, 1, 2)):
        world, first = country("hills", seed)
        land, keys = first.copy(), [(1, 1), (3, 1), (2, 2), (1, 3)]
        for key in keys:
            land.take_tiles(varied(world, first, [key], shape=shape, strength=strength), [key])
        changes.append(rms(land.heights - first.heights))
        wet = first.water.depth > 0
        assert (land.heights[wet] == first.heights[wet]).all()
        assert overshoot(world, land.heights) < 1e-3
    weak, usual, bold = np.reshape(changes, (3, 3)).mean(axis=0)
    assert 1.8 * weak < usual < bold / 1.1


@pytest.mark.parametrize("symmetry", ["east_west", "both", "rotate"])
def test_a_tile_that_is_its_own_image_gets_a_symmetric_peak(symmetry):
    for seed in range(1, 9):  # until no stream crosses its middle, which the peak would spare
        more = {"resolution": SIDE, "symmetry": symmetry, "seed": seed}
        land = land_of(world := make_world(np.full((3, 3), 300), "hills", 25, 40, **more))
        if tile_of(land.water.area, 1, 1, SIDE)[MIDDLE].max() < 0.4:
            break
    heights = varied(world, land, [(1, 1)], shape="peak").heights
    assert (heights == (heights[::-1, ::-1] if symmetry == "rotate" else heights[:, ::-1])).all()
    assert is_peak(heights, 65)
