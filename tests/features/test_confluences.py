"""Drawn rivers that cross, join or double back have one height where they meet."""

import numpy as np
import pytest
from promises import as_toml, assert_kept, resampled
from samples import write_country

import tilegen

DOWN = [[1300, -1300], [300, -300]]
MEETINGS = {
    "crossing": (DOWN, [[1400, -500], [700, -800], [200, -900]]),
    "lower tributary": (DOWN, [[1300, -200], [1000, -1000]]),
    "doubling back": ([[1300, -1300], [500, -700], [1000, -1050], [300, -1000]], DOWN[::-1]),
}


def build(folder, seed, **lines):
    folder.mkdir()
    project = write_country(folder, 6, 6, resolution=32, more=f"seed = {seed}")
    tables = {name: {"kind": "river", "points": points} for name, points in lines.items()}
    project.write_text(project.read_text() + as_toml(**tables))
    return tilegen.build(project), tables


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("case", MEETINGS)
def test_the_higher_comes_down_to_the_lower(tmp_path, case, seed):
    terrain, tables = build(tmp_path / "one", seed, a=MEETINGS[case][0], b=MEETINGS[case][1])
    for name, table in tables.items():
        assert_kept(terrain, name, table)
    a, b = (resampled(terrain.features[name].points, 2) for name in "ab")
    apart = np.linalg.norm(a[:, None, :2] - b[:, :2], axis=2)
    steps = a[:, 2] - b[apart.argmin(axis=1), 2]
    assert np.abs(steps[apart.min(axis=1) < 14]).max() < 0.15


def test_their_names_do_not_matter(tmp_path):
    one, other = MEETINGS["crossing"]
    first = build(tmp_path / "one", 1, a=one, b=other)[0].features
    second = build(tmp_path / "other", 1, b=one, a=other)[0].features
    np.testing.assert_allclose(first["a"].points, second["b"].points, atol=0.05)
