"""The surfaces of lakes and rivers, on beds whose shape is known and on generated land."""

import numpy as np
import pytest
from exported import open_edges
from samples import land_of, make_world, write_project
from waters import draining, highest_edge

import tilegen
from tilegen.geometry.tile_rect import TileRect
from tilegen.land.landscape import Land, Water
from tilegen.look.water_surfaces import flood, inland_surfaces

SEEDS = pytest.mark.parametrize("seed", [1, 2, 3])
SIDE, HALF_WIDTH = 64, 2.3


def flooded(world, land):
    sheets = inland_surfaces(world, land)
    ground = tilegen.Terrain(land.heights, world.settings.tile_size / world.settings.resolution)
    return flood(ground, world, sheets.values(), np.eye(4)), sheets


class Channel:
    """A straight V-shaped valley on cells of 1 m. Its water is at 50 m in the map's middle."""

    def __init__(self, seed, fall, **settings):
        self.turn = np.exp(1j * np.random.default_rng(seed).uniform(0, 2 * np.pi))
        self.world = make_world([[50] * 2] * 2, tile_size=32, resolution=32, **settings)
        x, y = np.meshgrid(np.arange(SIDE + 1), -np.arange(SIDE + 1))
        own = (x + 1j * y - (32 - 32j)) / self.turn
        self.along, self.level = own.real, 50 - fall * own.real
        self.ground = self.level + 0.4 * (np.abs(own.imag) - HALF_WIDTH)

    def at(self, along, across):
        place = (along + 1j * across) * self.turn + (32 - 32j)
        return place.real, place.imag

    def flooded(self, lake=0.0):
        river = np.maximum(self.level - self.ground, 0) * (lake == 0)
        water = Water(0 * river, 0 * river, lake + 0 * river, river)
        return flooded(self.world, Land(TileRect.of(self.world), self.ground, {}, water))


@SEEDS
@pytest.mark.parametrize("fall", [0.01, 0.3])
def test_a_river_is_level_across_and_its_edges_are_straight(seed, fall):
    channel = Channel(seed, fall)
    ground, along = channel.flooded()[0], np.linspace(-25, 25, 500)[:, None]
    inside = np.linspace(-1, 1, 21) * (HALF_WIDTH - 0.1)
    error = ground.water_level(*channel.at(along, inside)) - (50 - fall * along)
    assert np.abs(error).max() < 0.025
    outside = np.array([-9, -HALF_WIDTH - 0.1, HALF_WIDTH + 0.1, 9])
    assert np.isnan(ground.water_level(*channel.at(along, outside))).all()


@SEEDS
@pytest.mark.parametrize("into", ["lake", "sea"])
def test_a_river_falls_to_standing_water_with_no_gap_and_no_overlap(seed, into):
    channel = Channel(seed, 0.2, sea_level=50.0 if into == "sea" else None)
    below = channel.along > 0
    channel.level = np.where(below, 0, channel.level)
    ground, sheets = channel.flooded(np.maximum(50 - channel.ground, 0) * below * (into == "lake"))
    along = np.linspace(-20, 20, 800)
    levels = ground.water_level(*channel.at(along, 0))
    np.testing.assert_allclose(levels, np.maximum(50 - 0.2 * along, 50), atol=0.3)  # a quad's fall
    assert np.diff(levels).max() < 1e-6
    np.testing.assert_allclose(levels[along > 2], 50, atol=1e-4)
    both = sheets["Lakes"] + sheets["Rivers"]
    open_edges(both.points[both.triangles])  # which refuses any that overlap
    if into == "sea":
        river = sheets["Rivers"].points[sheets["Rivers"].triangles, 2]
        assert (np.abs(river - 50).max(axis=1) > 0.01).all(), "it would flicker against the sea"


def test_a_pool_does_not_climb_to_the_one_beside_it():
    channel = Channel(1, 0)
    channel.ground[:], channel.level[:], lake = 60, 0, np.zeros_like(channel.ground)
    channel.ground[10:20, 10:20], channel.ground[10:20, 21:30] = 49, 57
    lake[10:20, 10:20] = lake[10:20, 21:30] = 1
    x = np.linspace(5, 20, 1000)
    levels = channel.flooded(lake)[0].water_level(x, -15)
    assert np.nanmax(np.abs(levels - 50)) < 1e-4
    assert np.isfinite(levels[(x > 10) & (x < 19)]).all()


def coast(seed):
    """Hills that fall west to the sea, with a basin."""
    level = np.tile([10.0, 50, 75, 100, 120, 140], (5, 1))
    level[2, 3] = 30
    settings = {"seed": seed, "sea_level": 40.0, "resolution": 24, "river_amount": 3}
    world = make_world(level, "hills", 15, 25, **settings)
    return world, land_of(world)


@SEEDS
def test_generated_water_ends_in_the_ground_and_runs_down_to_an_outlet(seed):
    world, land = coast(seed)
    ground, sheets = flooded(world, land)
    assert len(sheets["Rivers"].quads) > 100
    both = sheets["Lakes"] + sheets["Rivers"]
    assert highest_edge(both.points[both.triangles], ground) < 0
    outlets = (land.heights < 40) | (land.water.lake_depth > 0)
    assert draining(ground, outlets)[land.water.river_depth > 0.02].all()


@SEEDS
def test_painted_water_holds_water_and_does_not_climb_the_cliff_beside_it(tmp_path, seed):
    grey = np.array([[220] * 6, [60, 58, 56, 54, 52, 50], [64] * 6, [66] * 6])
    kinds = [["mountains"] * 6, ["water"] * 6, ["plains"] * 6, ["plains"] * 6]
    path = write_project(tmp_path, grey, kinds, more=f"seed = {seed}", resolution=24)
    ground = tilegen.build(path, {"grid.sea_level": 0, "drainage.rivers": 0})
    steps = (np.arange(24) + 0.5) / 24
    for column in range(6):
        levels = ground.water_level(256 * (column + steps), -256 * (1 + steps[:, None]))
        assert np.isfinite(levels).any(axis=0)[column == 0 :].all(), "it runs through every tile"
        assert np.nanmax(levels) < 66


def test_water_level_takes_numbers_or_arrays_and_is_nan_off_the_water(tmp_path):
    grey, flat = [[10, 10, 90, 90]] * 2, "0 0 0 0\n" * 2
    path = write_project(tmp_path, grey, [["plains"] * 4] * 2, flat, "drainage.enabled = false")
    ground = tilegen.build(path, {"grid.sea_level": 42})
    assert isinstance(ground.water_level(100, -100), float)
    np.testing.assert_allclose(
        ground.water_level([0, 100, 900, -5, np.nan], [[-100], [-512]]),
        [[42, 42, np.nan, np.nan, np.nan]] * 2,
    )
    assert ground.water_level([], []).shape == (0,)
    assert np.isnan(tilegen.Terrain(ground.heights, 16).water_level(100, -100))
