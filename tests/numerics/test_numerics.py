"""The fast array routines against their textbook forms."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from samples import load

from tilegen.geometry.tile_rect import TileRect
from tilegen.land.blend.blending import DetailSeed, blend_ground
from tilegen.land.drainage.envelope import find_whole_envelope
from tilegen.land.drainage.grids import make_carving_grid, refine_relief
from tilegen.land.drainage.paths import Paths
from tilegen.numerics.arrays import saturated
from tilegen.numerics.filters import blur, cones, grow
from tilegen.numerics.graphs import label_cells
from tilegen.numerics.noise import fractal
from tilegen.numerics.polylines import encloses, encloses_grid
from tilegen.numerics.sample_grid import SampleGrid
from tilegen.numerics.splines import spline
from tilegen.project.presets import PRESETS
from tilegen.steps import finish


@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (700, 400)])
@pytest.mark.parametrize("rings", [0, 1, 2, 5])
def test_growing_gives_the_greatest_value_in_a_square(shape, rings):
    numbers = np.random.default_rng(0).normal(size=shape)
    for values in (numbers, numbers.astype(np.float32).T, numbers > 2):
        squares = sliding_window_view(np.pad(values, rings, "edge"), (2 * rings + 1,) * 2)
        np.testing.assert_array_equal(grow(values, rings), squares.max(axis=(2, 3)), strict=True)


@pytest.mark.parametrize("deviation", [0.7, 1.5, 3, 6, 14, 25])
def test_a_blurred_line_has_the_mass_and_width_of_a_gaussian(deviation):
    line = np.zeros((401, 300))
    line[200] = 1
    for profile in (blur(line, deviation)[:, 150], blur(line.T, deviation)[150]):
        offset = np.arange(401) - 200
        middle = np.average(offset, weights=profile)
        assert profile.sum() == pytest.approx(1, abs=1e-3) and profile.min() >= 0
        assert abs(middle) <= 0.2 * deviation  # wide blurs work on blocks of cells
        width = np.sqrt(np.average((offset - middle) ** 2, weights=profile))
        assert width == pytest.approx(deviation, rel=0.05)


@given(st.integers(1, 300), st.integers(1, 300), st.floats(0, 40))
def test_a_blur_keeps_level_ground_level_up_to_the_edge(rows, columns, deviation):
    np.testing.assert_allclose(blur(np.full((rows, columns), 7.0), deviation), 7, rtol=1e-5)


def test_saturation_follows_the_hyperbolic_tangent():
    values = np.float32([-1e30, *np.linspace(-30, 30, 6001), 1e9])
    np.testing.assert_allclose(saturated(values), np.tanh(values), atol=0.005)


def test_a_spline_reproduces_a_plane():
    rows, columns = np.mgrid[:12, :15].astype(np.float32)
    x, y = np.linspace(1, 12, 77), np.linspace(1, 9, 31)
    np.testing.assert_allclose(spline(2 * columns - rows, x, y), 2 * x - y[:, None], atol=1e-3)


@pytest.mark.parametrize("octaves", [1, 3, 6])
def test_fractal_noise_has_mean_0_and_deviation_1(octaves):
    axis = np.arange(1024) / 16
    values = fractal(SampleGrid(axis, axis, 1 / 16), 5, 2.0, octaves, 0.5)
    assert abs(values.mean()) < 0.1 and values.std() == pytest.approx(1, abs=0.1)


def test_cones_fall_evenly_from_their_peaks_on_a_grid_of_many_strips():
    peaks, (rows, columns) = np.zeros((200, 3000)), np.mgrid[:200, :3000]
    wanted = peaks.copy()
    for row in range(0, 200, 7):
        peaks[row, 10 * row] = 5
        down, across = np.abs(rows - row), np.abs(columns - 10 * row)
        steps = np.maximum(down, across) + (2**0.5 - 1) * np.minimum(down, across)
        wanted = np.maximum(wanted, 5 - steps)
    np.testing.assert_allclose(cones(peaks, 1, 5), wanted, atol=1e-9)


def test_the_ground_for_carving_is_the_same_in_bands_as_in_one_piece(monkeypatch):
    world = load(PRESETS / "island" / "world.toml")
    region, sample = TileRect.of(world), partial(blend_ground, world, detail=DetailSeed(1))
    coarse, grid = make_carving_grid(region, 8.5), make_carving_grid(region, 40)
    envelope, (maps, heights) = find_whole_envelope(world, region, sample), finish(sample(grid))
    relief = fractal(coarse, 3, 1.0, 3)

    def grids():
        ground = envelope.make_domain(grid, maps, heights)
        return (
            ground.base_level,
            ground.max_relief,
            ground.fill_weight,
            ground.outlets,
            refine_relief(relief, coarse, grid, 1),
        )

    whole = grids()
    monkeypatch.setattr("tilegen.numerics.arrays._BAND_CELLS", 60_000)
    for banded, wanted in zip(grids(), whole, strict=True):
        np.testing.assert_allclose(banded, wanted, atol=1e-3)


@pytest.mark.parametrize("count", [500, 40_000, 300_000])
def test_sums_on_long_paths_agree_with_a_walk(count, monkeypatch):
    """Many cells are summed on a trunk, and very many on a trunk of that, with narrow indices."""
    monkeypatch.setattr("tilegen.land.drainage.paths._VAST_CELLS", 100_000)
    random = np.random.default_rng(count)
    receiver = np.maximum(np.arange(count) - random.integers(1, 30, count), 0)
    receiver[:: count // 3] = np.arange(count)[:: count // 3]
    values = random.random(count)
    links = [(cell, into) for cell, into in enumerate(receiver.tolist()) if cell != into]
    climb, highest, outlet = [0.0] * count, values.tolist(), values.tolist()
    for cell, into in links:
        climb[cell], outlet[cell] = climb[into] + values[cell], outlet[into]
        highest[cell] = max(highest[cell], highest[into])
    gathered, lowest = values.tolist(), values.tolist()
    for cell, into in reversed(links):
        gathered[into] += gathered[cell]
        lowest[into] = min(lowest[into], lowest[cell])

    paths = Paths(receiver)
    np.testing.assert_allclose(paths.sum_from_outlet(values), climb)
    np.testing.assert_allclose(paths.accumulate(values), gathered, rtol=1e-5)
    np.testing.assert_array_equal(paths.take_at_outlet(values), outlet)
    np.testing.assert_array_equal(paths.find_highest_downstream(values), highest)
    np.testing.assert_array_equal(paths.find_lowest_upstream(values), lowest)


def test_a_grid_is_enclosed_by_a_ring_less_its_hole():
    outline = np.array([0, 6, 6 + 4j, 4j, 0, 2 + 1j, 4 + 1j, 3 + 3j]) + 0.5 + 0.25j
    x, y = np.arange(8.0), np.arange(5.0, -1, -1)
    rows = "........", ".######.", ".######.", ".##..##.", ".######.", "........"
    wanted = np.array([*map(list, rows)]) == "#"
    assert np.array_equal(encloses_grid(outline, x, y), wanted)
    assert np.array_equal(encloses(outline, x + 1j * y[:, None]), wanted)


def test_cells_hang_together_by_their_sides_alone():
    groups = np.array([[1, 0, 1, 0, 2], [1, 1, 1, 0, 2], [0, 0, 0, 3, 0], [4, 0, 3, 3, 0]])
    labels = label_cells(groups > 0).ravel()
    assert np.array_equal(labels[:, None] == labels, groups.ravel()[:, None] == groups.ravel())
    assert not labels[groups.ravel() == 0].any()
