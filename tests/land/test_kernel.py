import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tilegen.land.blend.kernel import WarpedKernel, spread_tiles
from tilegen.numerics.sample_grid import SampleGrid


def bell(apart):
    """The quadratic B-spline."""
    apart = np.abs(apart)
    return np.where(apart < 0.5, 0.75 - apart**2, np.maximum(1.5 - apart, 0) ** 2 / 2)


@settings(max_examples=15)
@given(st.integers(1, 8), st.integers(1, 8), st.floats(-0.4, 0.4))
def test_a_lone_tile_spreads_as_a_bell(column, row, shift):
    axis, values = np.arange(201) / 20, np.zeros((10, 10))
    grid, values[row, column] = SampleGrid(axis, axis, 1 / 20), -2

    def wanted(moved):
        return -2 * bell(axis + moved - column - 0.5) * bell(axis[:, None] + moved - row - 0.5)

    assert np.abs(spread_tiles(values, grid) - wanted(0)).max() < 1e-5
    taps = WarpedKernel(
        grid, lambda at: np.full((2, *at.shape), shift, np.float32), 1, values.shape
    )
    assert np.abs(taps.spread_tiles(values) - wanted(shift)).max() < 1e-5
