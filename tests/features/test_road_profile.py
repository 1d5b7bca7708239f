"""Whatever the ground, a profile keeps its bounds, and its grade wherever those allow."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tilegen.features.roads.profile import Profile

STEP, GRADE = 3, 0.1


@settings(max_examples=60)
@given(st.integers(0, 10_000), st.integers(2, 300), st.floats(0.01, 2), st.booleans())
def test_bounds_come_first_and_then_the_grade(seed, count, roughness, is_loop):
    random = np.random.default_rng(seed)
    ground, line = np.cumsum(random.normal(0, roughness, count)), STEP * np.arange(count) + 0j
    if is_loop := is_loop and count > 8:
        line = STEP * count / 6.28 * np.exp(1j * np.linspace(0, 2 * np.pi, count))
        line[-1], ground = line[0], ground - np.linspace(0, ground[-1] - ground[0], count)
        ground[-1] = ground[0]
    low, high, rises = ground - 6, ground + 4, GRADE * np.abs(np.diff(line))
    z = Profile(line, ground, low, high, rises).solve(12, STEP)
    assert (z > low - 0.06).all() and (z < high + 0.06).all()
    assert not is_loop or abs(z[0] - z[-1]) < 1e-6
    climb = np.append(0, np.cumsum(rises))
    apart = np.abs(climb[:, None] - climb)
    apart = np.minimum(apart, climb[-1] - apart) if is_loop else apart
    if (low[:, None] - high <= apart).all():
        assert (np.abs(np.diff(z)) <= 1.04 * rises).all()
