"""Promises about play, on flat land with walls whose places are known."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from promises import DRAWN, as_toml, write_level
from samples import extend_project, write_project

import tilegen
from tilegen.playtest.floors import Cells, Things, find_floors
from tilegen.playtest.plates import merge_cells, paint_rects
from tilegen.playtest.solids import NO_BOXES
from tilegen.query.tile_meshes import TileMesh

WEST, EAST = [40, -96], [216, -96]


def wall(*points):
    return {"kind": "row", "model": "wall", "points": list(points)}


def build(folder, sea=None, grey=((50,) * 4,) * 3, **features):
    """Bare, level tiles of 64 m, 256 m by 192 m in all."""
    more = "drainage.enabled = false\nscatter.enabled = false"
    path = write_project(folder, grey, [["plains"] * 4] * 3, "0 0 0 0\n" * 3, more, 16)
    extend_project(path, as_toml(**features), tile_size=64, sea_level=sea)
    with warnings.catch_warnings(action="ignore"):
        return tilegen.build(path)


def length_of(feature):
    return np.linalg.norm(np.diff(feature.points, axis=0), axis=1).sum()


def route(**more):
    return {"kind": "route", "points": [WEST, EAST]} | more


def test_a_route_goes_straight_or_round_a_wall_s_end(tmp_path):
    assert length_of(build(tmp_path, it=route()).features["it"]) == pytest.approx(176, abs=2)
    found = build(tmp_path, it=route(), w=wall([128, 5], [128, -150])).features["it"]
    assert found.met
    assert length_of(found) == pytest.approx(2 * np.hypot(88, 55), rel=0.05)
    assert (
        not build(tmp_path, it=route(max_length=190), w=wall([128, 5], [128, -150]))
        .features["it"]
        .met
    )


def test_a_route_says_where_a_wall_or_the_sea_stops_it(tmp_path):
    found = build(tmp_path, it=route(), w=wall([128, 9], [128, -200])).features["it"]
    assert not found.met
    assert found.place[:2] == pytest.approx((127, -96), abs=2)
    strait = [[12, 2, 12, 12]] * 3
    found = build(tmp_path, 10, strait, it=route(points=[[9, -96], EAST])).features
    assert "no way on" in found["it"].report


@pytest.mark.parametrize("visible", [True, False])
def test_a_hill_blocks_the_view(tmp_path, visible):
    sight = {"kind": "sight", "points": [WEST, EAST], "visible": visible}
    assert build(tmp_path, it=sight).features["it"].met == visible
    assert build(tmp_path, None, [[50, 50, 60, 50]] * 3, it=sight).features["it"].met != visible


def test_a_boundary_holds_until_its_wall_has_a_gap(tmp_path):
    ring = [[60, -40], [200, -40], [200, -150], [60, -150]]
    outline = {"kind": "boundary", "points": [[50, -30], [210, -30], [210, -160], [50, -160]]}
    assert build(tmp_path, it=outline, w=wall(*ring) | {"closed": True}).features["it"].met
    leaking = build(tmp_path, it=outline, w=wall(*ring, [60, -50])).features["it"]
    assert not leaking.met
    assert leaking.place[:2] == pytest.approx((50, -45), abs=16)


def test_a_marker_needs_dry_ground_on_the_map(tmp_path):
    places = {"dry": [220, -96], "wet": [30, -96], "off": [-30, -96]}
    markers = {name: {"kind": "marker", "points": [at]} for name, at in places.items()}
    found = build(tmp_path, 10, [[8, 8, 12, 12]] * 3, **markers).features
    assert [found[name].met for name in places] == [True, False, False]
    assert found["dry"].points[0] == pytest.approx((220, -96, 12), abs=0.1)


@pytest.mark.parametrize("seed", [1, 2])
def test_a_route_follows_a_cave_and_changes_no_ground(tmp_path, seed):
    path = write_level(tmp_path, "cave", seed)
    before = tilegen.build(path)
    way = {"kind": "route", "points": [[150, -320], before.features["it"].points[-3].tolist()]}
    path.write_text(path.read_text() + as_toml(way=way))
    after = tilegen.build(path)
    x, y, z = after.features["way"].points[-1]
    assert after.elevation(x, y) > z + 3
    np.testing.assert_array_equal(after.heights, before.heights)


def test_the_surface_under_the_feet(tmp_path):
    terrain = tilegen.build(write_level(tmp_path, "road"))
    assert set(terrain.surface(*terrain.features["it"].points[2:-2, :2].T)) == {"road"}
    assert (terrain.surface(60, -60), terrain.surface(-9, 9)) == ("grass", "")
    assert terrain.surface(*DRAWN["road"]["points"][1]) == "road"
    assert tilegen.Terrain(np.zeros((2, 2)), 1).surface([0.5, 3], -0.5).tolist() == ["soil", ""]


@given(st.integers(0, 999), st.floats(0, 0.5))
def test_plates_cover_each_open_cell_once(seed, closed):
    luck = np.random.default_rng(seed)
    z = np.where(luck.random((32, 32)) < closed**2, np.nan, luck.random((32, 32)).cumsum(0) / 4)
    z += 6 * (luck.random((32, 32)) < closed / 9)
    rects = merge_cells(z, 0.7, 1)
    for west, north, east, south in rects:  # and none holds a step
        assert all(
            np.abs(np.diff(z[north:south, west:east], axis=n)).max(initial=0) < 3 for n in (0, 1)
        )
    np.testing.assert_array_equal(paint_rects(rects, np.array(1), 32), np.isfinite(z))


def test_a_low_parapet_closes_its_cells_but_not_the_road_s_middle():
    x, y = np.meshgrid(np.arange(9.0), -np.arange(9.0))
    parapet = np.array([[(0, -2.5, 0), (8, -2.5, 0.6), (0, -2.5, 0.6)]])
    way, none = np.array([(4.5, -2.5, 0)]), parapet[:0]
    things = Things(none, parapet, none, NO_BOXES, way)
    floors = find_floors(TileMesh(np.dstack([x, y, 0 * x])), things, Cells(0, 0, 1, 8), -9, 40)
    assert np.argwhere(np.isnan(floors[0])).tolist() == [[2, n] for n in range(8) if n != 4]
