"""The simulator against what physics says, with no Blender."""

from dataclasses import fields

import metrics
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import make_world

from tilegen.erosion import simulator as simulator_module
from tilegen.erosion.hex_grid import HexGrid
from tilegen.erosion.run import ErosionInput, ErosionRun
from tilegen.erosion.sediment import DEPTHS, RISE, SAND
from tilegen.erosion.simulator import Bed, Simulator
from tilegen.geometry.tile_rect import TileRect
from tilegen.land.landscape import Land
from tilegen.project.erosion_settings import EROSION_OPTIONS, WEATHERS, ErosionSettings

CELL = 4.0


def coordinates(side):
    y, x = (np.mgrid[:side, :side] - (side - 1) / 2) * CELL
    return x, y, np.hypot(x, y)


def rough(side=40, seed=0, relief=600):
    return 300 + relief * metrics.smoothed(np.random.default_rng(seed).random((side, side)), 6)


def start(heights, walls=True, pool=-1e9, cell=CELL, **weather):
    hex_grid = HexGrid(heights.shape, (cell, cell), cell)
    ones = np.ones(hex_grid.size, np.float32)
    bed = Bed(hex_grid.sample(heights, True), ones, ones, ones * pool)
    return Simulator(hex_grid, bed, ErosionSettings(**weather), 1, walls)


def run(simulator, steps):
    for _ in range(steps):
        simulator.step()
    return simulator.state


def total(values):
    return values.sum(dtype=float)


def test_every_cell_has_six_neighbours_at_one_distance_and_angle():
    hex_grid = HexGrid((9, 12), (CELL, CELL), CELL)
    y, x = np.mgrid[:9, :12] * CELL
    places = hex_grid.sample(x, True) + 1j * hex_grid.sample(y, True)
    inside = np.flatnonzero(~hex_grid.border)
    for stride, degrees in zip(hex_grid.strides, (0, 120, 60), strict=True):
        for sign in (1, -1):
            wanted = sign * CELL * np.exp(1j * np.radians(degrees))
            np.testing.assert_allclose(
                places[inside + sign * stride] - places[inside], wanted, atol=1e-3
            )
    np.testing.assert_allclose(
        hex_grid.to_grid(hex_grid.sample(x + 2 * y, True)), x + 2 * y, atol=1e-3
    )


@pytest.mark.parametrize("name", WEATHERS)
def test_a_closed_world_keeps_its_ground_and_balances_its_water(name):
    simulator = start(rough(), **WEATHERS[name])
    state = run(simulator, 400)
    assert total(state.worn) > 100
    # Of what was moved, which is far less than all the ground.
    assert total(state.sand) + total(state.mud) == pytest.approx(total(state.worn), rel=1e-5)
    assert total(state.water) == pytest.approx(simulator.rained - simulator.evaporated, rel=1e-5)
    cells = (~simulator.hex_grid.border).sum()
    assert simulator.rained == pytest.approx(0.4 * simulator.weather.rain * cells, rel=0.03)


def test_water_on_level_ground_follows_the_geometric_series():
    simulator = start(np.zeros((30, 30)), rain=2, evaporation=1)
    depth = run(simulator, 100).water[~simulator.hex_grid.border].mean()
    assert depth == pytest.approx(0.002 * 0.99 * (1 - 0.99**100) / 0.01, rel=0.02)


def test_an_open_world_with_a_sea_accounts_for_what_drains():
    simulator = start(rough(), walls=False, pool=590, rain=2)
    water = total(run(simulator, 200).water)
    assert water == pytest.approx(
        simulator.rained - simulator.evaporated - simulator.drained, rel=1e-4
    )


def test_strips_give_what_the_whole_grid_does(monkeypatch):
    whole = run(start(rough(120)), 20)
    monkeypatch.setattr(simulator_module, "_STRIP_CELLS", 1)
    np.testing.assert_array_equal(run(start(rough(120)), 20), whole)


def _range(name):
    option = EROSION_OPTIONS[f"erosion.{name}"]
    return st.sampled_from([option.low, option.default, option.high]) | st.floats(
        option.low, option.high
    )


ANY_WEATHER = st.fixed_dictionaries(
    {each.name: _range(each.name) for each in fields(ErosionSettings)}
)


@settings(max_examples=80)
@given(ANY_WEATHER, st.integers(0, 9), st.sampled_from([0.01, 4.0, 300.0]), st.floats(0, 400))
def test_any_weather_is_stable(weather, seed, cell, relief):
    simulator = start(rough(16, seed, relief * cell), cell=cell, **weather)
    inside, first = ~simulator.hex_grid.border, simulator.ground
    changes = []
    for _ in range(120):
        before = simulator.ground + simulator.state.water
        state = np.array(run(simulator, 1))
        assert np.isfinite(state).all() and (state >= 0).all()
        changes.append((simulator.ground + simulator.state.water - before)[inside])
    slack = 0.1 * cell + 1e-3
    assert first[inside].min() - slack <= simulator.ground[inside].min()
    assert simulator.ground[inside].max() <= first[inside].max() + slack
    # An oscillation is a cell that goes back in one step on what it did in the last.
    reversed_ = np.sqrt(np.maximum(-np.multiply(changes[1:], changes[:-1]), 0)).max(axis=1)
    assert reversed_[-30:].max() <= reversed_[:60].max() + 0.04 * cell + 0.008 * weather["rain"]
    sand, worn, _, mud, _ = map(total, simulator.state)
    assert sand + mud == pytest.approx(worn, rel=1e-5, abs=1e-5)


def test_a_still_lake_stays_still():
    simulator = start(500 + 0.002 * coordinates(40)[2] ** 2, rain=0, evaporation=0)
    lake = np.maximum(508 - simulator.ground, 0) * ~simulator.hex_grid.border
    simulator.state.water[:] = lake
    state = run(simulator, 500)
    np.testing.assert_allclose(state.water, lake, atol=2e-4)
    assert state.worn.max() == 0 and state.sand.max() < 1e-8


@pytest.mark.parametrize("degrees", [20, 33, 45])
def test_a_pile_of_sand_settles_at_its_steepest_slope_on_every_side(degrees):
    x, y, radius = coordinates(61)
    simulator = start(0 * radius, rain=0, sand_slope=degrees)
    simulator.state.sand[:] = simulator.hex_grid.sample(100.0 * (radius < 25))
    pile = simulator.hex_grid.to_grid(run(simulator, 3000).sand)
    flank = (pile > 0.2 * pile.max()) & (pile < 0.75 * pile.max())
    sector = (np.degrees(np.arctan2(y, x)) // 15 % 24).astype(int)[flank]
    slopes = np.bincount(sector, metrics.slopes(pile, CELL)[flank]) / np.bincount(sector)
    np.testing.assert_allclose(slopes, degrees, atol=1.5)


def test_a_cliff_sheds_scree_and_a_gentler_rock_slope_does_not():
    x = coordinates(50)[0]
    state = run(simulator := start(np.clip(-3 * x, 0, 80), rain=0), 600)
    sand, worn = (simulator.hex_grid.to_grid(each)[25] for each in state[:2])
    assert worn[x[0] < -12].max() > 5 > worn[x[0] > 0].max()
    assert sand[x[0] > 0].max() > 5 > sand[x[0] < -16].max()
    assert not run(start(-0.8 * x, rain=0), 50).worn.any()


def test_thicker_water_and_gentler_slopes_run_slower():
    def left(slope, viscosity):
        simulator = start(
            slope * coordinates(20)[0], False, rain=0, evaporation=0, viscosity=viscosity
        )
        simulator.state.water[:] = 0.002
        return total(run(simulator, 15).water)

    assert left(0.4, 1) < left(0.1, 1) < left(0.1, 10)


def eroded(heights, steps, seed=1):
    resolution = len(heights) - 1
    world = make_world([[0]], resolution=resolution, tile_size=resolution * CELL, seed=seed)
    land = Land(TileRect.of(world), heights.astype(np.float32), {})
    nothing = np.zeros((*heights.shape, DEPTHS), np.float32)
    weathering = ErosionRun(
        world, ErosionInput(land, land.heights, nothing, heights < -99), ErosionSettings(), False
    )
    run(weathering.simulator, steps)
    return weathering.sediment()


def test_zero_steps_change_nothing():
    assert not eroded(rough(), 0).any()


@pytest.mark.slow
def test_a_cone_is_gullied_alike_in_all_directions_and_gets_fans():
    x, y, radius = coordinates(161)
    cone = np.maximum(140 - 0.55 * radius, 0)
    runs = np.array([eroded(cone, 400, seed) for seed in range(6)])
    flank, angle = (radius > 80) & (radius < 220), np.arctan2(y, x)
    cut = -runs[..., RISE].mean(axis=0)
    for sides in (1, 2, 3, 4, 6, 8, 12):
        assert abs(np.average(np.exp(1j * sides * angle)[flank], weights=cut[flank])) < 0.05
    rise = runs[0, ..., RISE]
    # Gullies, not a blur: a fifth of the flank has over half of the cutting.
    depths = np.sort(np.maximum(-rise[flank], 0))
    assert depths[-len(depths) // 5 :].sum() > 0.5 * depths.sum() and depths[-1] > 5
    assert runs[0, ..., SAND][(radius > 250) & (radius < 265)].mean() > 1
    ground = cone + runs[..., RISE]
    beside = [np.roll(ground, step, axis) for step in (1, -1) for axis in (1, 2)]
    tallest_spikes = (ground - np.max(beside, axis=0))[:, radius > 20].max(axis=1)
    assert np.median(tallest_spikes) < 0.8 and tallest_spikes.max() < 0.55 * CELL
