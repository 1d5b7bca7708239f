import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from metrics import flooded

from tilegen.land.drainage.flow import Flow
from tilegen.numerics.filters import edge_mask

grounds = arrays(
    np.float32,
    st.tuples(st.integers(3, 14), st.integers(3, 14)),
    elements=st.integers(0, 9),
    fill=st.nothing(),
)


def flow_over(heights):
    jitter = np.random.default_rng(0).uniform(0, 0.99, heights.shape).astype(np.float32)
    return Flow.over(heights, edge_mask(heights.shape), jitter)


def path(flow, cell):
    cells = [cell]
    while flow.receiver[cells[-1]] != cells[-1]:
        cells.append(flow.receiver[cells[-1]])
        assert len(cells) <= flow.receiver.size, "the path runs in a circle"
    return cells


@given(grounds)
def test_every_path_steps_between_neighbours_to_an_outlet(heights):
    flow = flow_over(heights)
    for cell in range(heights.size):
        places = np.array(np.unravel_index(path(flow, cell), heights.shape))
        assert flow.outlets[tuple(places[:, -1])]
        assert (np.abs(np.diff(places)) <= 1).all()


@given(grounds)
def test_hollows_fill_as_high_as_a_flood_does(heights):
    assert (flow_over(heights).find_highest_downstream(heights) == flooded(heights)).all()


@given(grounds)
def test_sums_agree_with_walking_the_paths(heights):
    flow, values = flow_over(heights), heights.ravel()
    gathered, lowest = np.zeros(heights.size), values.copy()
    for cell in range(heights.size):
        cells = path(flow, cell)
        gathered[cells] += values[cell]
        lowest[cells] = np.minimum(lowest[cells], values[cell])
        assert flow.sum_from_outlet(heights).flat[cell] == values[cells[:-1]].sum()
    assert (flow.accumulate(heights).ravel() == gathered).all()
    assert (flow.find_lowest_upstream(heights, heights >= 0).ravel() == lowest).all()
