"""Plots of any shape, streets that lie on the ground, and the limits of a world."""

from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import load, write_project

import tilegen
from tilegen.features import GROWN_KINDS
from tilegen.features.growing import list_grown, list_limits_reached
from tilegen.features.settlements.plots import Plot
from tilegen.features.settlements.things import What
from tilegen.numerics.polylines import encloses


@given(
    st.integers(0, 999),
    st.floats(8, 40),
    st.floats(10, 40),
    st.tuples(st.floats(-3, 3), st.floats(-3, 3)),
    st.floats(0, 6.3),
)
def test_what_is_put_on_a_plot_stays_within_it_and_apart(seed, width, depth, skews, turn):
    own = np.array([0, width, width + skews[0] + 1j * depth, skews[1] + 1j * depth])
    plot = Plot(own * np.exp(1j * turn) + 500 - 300j, Random(seed), np.zeros_like, np.zeros_like)
    if house := plot.fit_house(7, 5, 2, 0.3):
        plot.reserve(house)
        assert encloses(plot.quad, plot.to_world(house.corners)).all()
    for _ in range(12):
        plot.strew("haystack", 1, 0)
    stacks = np.array([e.points[0] for e in plot.things if e.what == What.ITEM], complex)
    assert encloses(plot.quad, (stacks[:, None] + 1.6 * 1j ** np.arange(4)).ravel()).all()
    assert (np.abs(stacks - stacks[:, None]) < 3.2).sum() == len(stacks)
    assert not house or not encloses(plot.to_world(house.corners), stacks).any()


def test_a_world_says_when_it_has_too_many_towns(tmp_path):
    kinds = np.full((34, 34), "plains")
    kinds[::2, ::2] = "town"
    kinds[32, 33] = "town"
    world = load(write_project(tmp_path, np.full((34, 34), 50), kinds, resolution=4))
    assert len(villages := list_grown(world)) == GROWN_KINDS["village"].most == 256
    assert "village 32-32" in [each.name for each in villages]
    assert "Only the 256 largest villages" in list_limits_reached(world)[0]


def test_a_huge_towns_village_keeps_within_a_kilometre(tmp_path):
    project = write_project(tmp_path, [[9]], [["town"]], resolution=4)
    (village,) = list_grown(load(project, {"grid.tile_size": 50_000}))
    assert village["box"] == (24_000, 26_000, -26_000, -24_000)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_no_street_takes_the_ground_from_under_a_road_on_a_coarse_hillside(tmp_path, seed):
    kinds = [["town", "hills", "hills", "town"], ["town", "hills", "hills", "town"]]
    levels = [[60, 70, 80, 110], [85, 80, 70, 80]]
    project = write_project(tmp_path, levels, kinds, "3 3 3 3\n" * 2, f"seed = {seed}\n", 16)
    roads = [e for e in tilegen.build(project).features.values() if e.kind == "road"]
    assert len(roads) > 4
    assert [each.report for each in roads if not each.met] == []
