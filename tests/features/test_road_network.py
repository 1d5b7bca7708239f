"""Roads that meet are graded together, on the level or one over the other."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from promises import assert_kept, resampled
from samples import ROOT, make_world, terrain_of

from tilegen.project.project_file import check_values

MIDDLE = 256 - 256j


def build(roads, seed=1, spread=4, rise=8):
    tables = {name: {"kind": "road"} | table for name, table in roads.items()}
    changes = check_values({"features": tables}, "test", ROOT)
    level = np.tile(40 + rise * np.arange(4), (4, 1))
    more = {"resolution": 32, "tile_size": 128, "seed": seed, "drainage": False, "changes": changes}
    return terrain_of(make_world(level, "hills", spread, spread, **more))


def listed(places, heights=None):
    columns = [np.real(places), np.imag(places), *([] if heights is None else [heights])]
    return np.transpose(columns).tolist()


def find_steps(terrain, one, other):
    """Return how far apart in height two roads are, wherever their lines come within a metre."""
    a, b = (resampled(terrain.features[name].points, 0.5) for name in (one, other))
    i, j = np.nonzero(np.linalg.norm(a[:, None, :2] - b[:, :2], axis=2) < 1)
    return np.abs(a[i, 2] - b[j, 2])


@settings(max_examples=12)
@given(st.integers(0, 10_000))
def test_any_crossroads_with_a_spur_is_met_and_level(seed):
    random = np.random.default_rng(seed)
    first, second, third = np.exp(1j * np.cumsum(random.uniform(0.5, 1.2, 3)))
    roads = {
        "a": {"points": listed(MIDDLE + 200 * first * np.array([-1, 1]))},
        "b": {"points": listed(MIDDLE + 200 * second * np.array([-1, 1])), "width": 4},
        "c": {
            "points": listed(MIDDLE + 90 * first + 130 * first / third * second * np.array([0, 1j]))
        },
    }
    terrain = build(roads, seed)
    for name, table in roads.items():
        assert_kept(terrain, name, table)
    assert find_steps(terrain, "a", "b").max() < 0.2


@pytest.mark.parametrize("seed", [1, 2])
def test_no_name_decides(seed):
    lines = [[60, -100], [450, -400]], [[60, -400], [450, -120]], [[256, -40], [250, -480]]
    one = build({name: {"points": line} for name, line in zip("abc", lines, strict=True)}, seed)
    other = build({name: {"points": line} for name, line in zip("cab", lines, strict=True)}, seed)
    np.testing.assert_array_equal(one.heights, other.heights)


def test_the_greater_road_gives_way_where_the_lesser_could_not_reach_it():
    """The lane can come down only 2.5 m from its fixed height, so the main road must rise to it."""
    main = {"points": [[40, -256, 44], [256, -256], [470, -256, 60]], "max_grade": 6}
    lane = {"points": [[256, -256], [256, -300, 57]], "max_grade": 8}
    alone = build({"main": main}, spread=0).features["main"].points
    assert np.interp(256, alone[:, 0], alone[:, 2]) < 53
    terrain = build({"main": main, "lane": lane}, spread=0)
    assert all(each.met for each in terrain.features.values())
    assert find_steps(terrain, "main", "lane").max() < 0.2


@pytest.mark.parametrize("turn", [0, 0.5, 1.5])
def test_two_that_meet_end_to_end_are_one_slope(turn):
    far = MIDDLE + 180 * np.exp(1j * turn)
    roads = {"a": {"points": listed([70 - 256j, MIDDLE])}, "b": {"points": listed([MIDDLE, far])}}
    terrain = build(roads, spread=0, rise=12)
    for name, table in roads.items():
        assert_kept(terrain, name, table)
    a, b = (terrain.features[name].points for name in "ab")
    assert a[-1, 2] == pytest.approx(b[0, 2], abs=0.01)
    assert a[-1, 2] == pytest.approx(58, abs=0.5)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_roundabout_closes_and_its_arms_meet_it(seed):
    ways = np.exp(1j * np.linspace(0, 2 * np.pi, 24, endpoint=False))
    roads = {"ring": {"points": listed(MIDDLE + 18 * ways), "closed": True, "surface": "asphalt"}}
    roads |= {
        f"arm{n}": {"points": listed(MIDDLE + ways[n] * np.array([18, 200]))} for n in (0, 7, 15)
    }
    terrain = build(roads, seed)
    assert all(each.met for each in terrain.features.values())
    ring = terrain.features["ring"].points
    np.testing.assert_allclose(ring[0], ring[-1], atol=1e-3)
    np.testing.assert_allclose(np.abs(ring[:, 0] + 1j * ring[:, 1] - MIDDLE), 18, atol=0.5)
    assert max(find_steps(terrain, "ring", f"arm{n}").max() for n in (0, 7, 15)) < 0.2


@pytest.mark.parametrize("start", [0, 0.8])
@pytest.mark.parametrize("climb", [0, 5])
def test_a_figure_of_eight_passes_over_itself_or_meets_itself(start, climb):
    turn = np.linspace(0, 2 * np.pi, 48, endpoint=False) + start
    line = MIDDLE + 190 * np.sin(turn) + 110j * np.sin(2 * turn)
    heights = 46 + climb * np.cos(turn) if climb else None
    terrain = build(
        {"it": {"points": listed(line, heights), "closed": True}}, rise=0 if climb else 8, spread=0
    )
    assert terrain.features["it"].met, terrain.features["it"].report
    x, y, z = resampled(terrain.features["it"].points, 0.25).T
    at_crossing = z[np.abs(x + 1j * y - MIDDLE) < 1]
    assert np.ptp(at_crossing) == pytest.approx(2 * climb, abs=0.25)
    assert at_crossing.min() - terrain.elevation(256, -256) == pytest.approx(0.1, abs=0.15)
    assert not climb or np.abs(np.diff(z)).max() / 0.25 < 0.05


@pytest.mark.parametrize("turns", [1.3, 2.2])
def test_a_spiral_keeps_its_fixed_heights(turns):
    turn = np.linspace(0, turns, round(24 * turns))
    line = listed(MIDDLE + 40 * np.exp(2j * np.pi * turn), 40.2 + 10 * turn)
    terrain = build({"it": {"points": line, "surface": "asphalt"}}, spread=0, rise=0)
    assert terrain.features["it"].met
    assert (np.diff(terrain.features["it"].points[:, 2]) > 0).all()
    assert terrain.heights.min() > 39


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_automatic_roads_and_a_trail_share_and_meet(seed):
    ends = {"a": [470, -60], "b": [460, -200], "c": [480, -450]}
    roads = {
        k: {"points": [[40, -256], end], "route": "auto", "max_grade": 15}
        for k, end in ends.items()
    }
    roads["path"] = {"points": [[200, -480], [220, -40]], "route": "auto", "surface": "trail"}
    terrain = build(roads, seed, spread=10)
    assert [each.report for each in terrain.features.values() if not each.met] == []
    assert len(steps := find_steps(terrain, "a", "b")) > 100 and steps.max() < 0.2
