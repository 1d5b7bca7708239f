"""A road lies on the ground within its limits, and says truly what stops it."""

import numpy as np
import pytest
from promises import as_toml, assert_kept, resampled
from samples import write_project

import tilegen

pytestmark = pytest.mark.filterwarnings("ignore:The .* breaks its promise")
MOUNTAINSIDE, UP = np.tile([50, 100, 150, 200], (4, 1)), [[128, -512], [896, -512]]
ACROSS = [[60, -128], [700, -128]]


def build(folder, grey, kind, seed=1, spread=None, **features):
    """Return the terrain with the features, and that without them."""
    rows, columns = np.shape(grey)
    dispersion = None if spread is None else (f"{spread} " * columns + "\n") * rows
    project = write_project(
        folder, grey, [[kind] * columns] * rows, dispersion, f"seed = {seed}", 64
    )
    bare = tilegen.build(project)
    tables = {name: {"kind": "road"} | table for name, table in features.items()}
    project.write_text(project.read_text() + as_toml(**tables))
    return tilegen.build(project), bare


def measure(terrain, bare, name="it"):
    """Return its height over the finished ground, and how far that ground was raised."""
    x, y, z = resampled(terrain.features[name].points, 2).T
    return z - terrain.elevation(x, y), terrain.elevation(x, y) - bare.elevation(x, y)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_an_automatic_road_climbs_a_mountain_on_the_ground(tmp_path, seed):
    road = {"points": UP, "route": "auto"}
    terrain, bare = build(tmp_path, MOUNTAINSIDE, "mountains", seed, it=road)
    assert_kept(terrain, "it", road)
    up, works = measure(terrain, bare)
    assert max(up[0], up[-1]) < 0.5 and up.max() < 40
    assert (up > 1).mean() < 0.15
    assert works.min() > -13 and works.max() < 9
    assert 2 * len(up) > 8 * abs(np.subtract(*bare.elevation(*np.transpose(UP))))


@pytest.mark.parametrize("seed", [1, 2])
def test_one_that_cannot_be_built_is_too_steep_and_still_on_the_ground(tmp_path, seed):
    terrain, bare = build(tmp_path, MOUNTAINSIDE[:1], "hills", seed, it={"points": ACROSS})
    road, (up, works) = terrain.features["it"], measure(terrain, bare)
    assert not road.met and "It climbs at" in road.report
    assert 'route to "auto"' in road.report and "fixed" not in road.report
    assert max(up[0], up[-1]) < 0.5 and (up > 1).mean() < 0.15
    assert works.min() > -13 and works.max() < 9


@pytest.mark.parametrize(("cut", "fill"), [(1, 1), (6, 0.5), (0.5, 5)])
def test_its_own_limits_of_cut_and_fill_hold(tmp_path, cut, fill):
    road = {"points": ACROSS, "max_cut": cut, "max_fill": fill, "max_grade": 2}
    road |= {"bridges": False, "tunnels": False}
    up, works = measure(*build(tmp_path, [[60] * 3], "hills", it=road))
    assert -cut - 0.5 < works.min() < -cut / 3 and fill / 3 < works.max() < fill + 0.5
    assert up.max() < 0.5


def test_fixed_heights_overrule_its_limits(tmp_path):
    road = {"points": [[60, -128], [380, -128, 75], [700, -128]]}
    terrain, bare = build(tmp_path, [[60] * 3], "plains", spread=0, it=road)
    up, _ = measure(terrain, bare)
    assert terrain.features["it"].met and "with a bridge" in terrain.features["it"].report
    assert (up[0], up[160], up[-1]) == pytest.approx((0.1, 15, 0.1), abs=0.1)


@pytest.mark.parametrize("bridges", [True, False])
def test_it_crosses_a_lake_on_a_bridge_or_a_causeway_but_does_not_end_in_it(tmp_path, bridges):
    project = write_project(tmp_path, [[53, 46, 53]], [["plains"] * 3], "0 0 0", "", 64)
    road = {"kind": "road", "points": ACROSS, "bridges": bridges}
    pier = {"kind": "road", "points": [[60, -40], [384, -40]]}
    project.write_text(project.read_text() + as_toml(it=road, pier=pier))
    terrain = tilegen.build(project, {"grid.sea_level": 50})
    assert terrain.features["it"].met
    assert (terrain.elevation(384, -128) < 50) == bridges
    assert "End it on dry land" in terrain.features["pier"].report


@pytest.mark.parametrize("keys", [{"surface": "trail"}, {"width": 1.5, "max_grade": 35}])
def test_a_trail_keeps_to_a_narrow_bench(tmp_path, keys):
    along = {"points": [[384, -20], [384, -236]]}
    trail, bare = build(tmp_path, [[0, 110, 220]], "hills", spread=1, it=along | keys)
    assert trail.features["it"].met
    moved = np.abs(trail.heights - bare.heights)
    road = build(tmp_path, [[0, 110, 220]], "hills", spread=1, it=along)[0]
    assert moved.sum() < 0.35 * np.abs(road.heights - bare.heights).sum()
    assert measure(trail, bare)[0].max() < 0.5


@pytest.mark.parametrize("route", ["drawn", "auto"])
def test_a_point_off_the_map_is_named(tmp_path, route):
    road = {"points": [[100, -100], [500, 100]], "route": route}
    report = build(tmp_path, [[60] * 3], "plains", it=road)[0].features["it"].report
    assert report.startswith("It leaves the map at 500, 100")


@pytest.mark.parametrize(("grey", "key"), [([50, 90, 50], "max_cut"), ([90, 50, 90], "max_fill")])
def test_the_limit_that_it_is_told_to_raise_is_the_one_that_helps(tmp_path, grey, key):
    road = {"points": ACROSS, "max_grade": 3, "bridges": False, "tunnels": False}
    report = build(tmp_path, [grey], "plains", spread=0, it=road)[0].features["it"].report
    assert f"Raise max_grade or {key}," in report
    assert build(tmp_path, [grey], "plains", spread=0, it=road | {key: 60})[0].features["it"].met


@pytest.mark.parametrize("away", [5, 8, 12])
@pytest.mark.parametrize(("edge", "level"), [("wall", 72), ("bank", 70), ("wall", 50)])
def test_it_swerves_round_a_pad_at_another_height(tmp_path, away, edge, level):
    corners = [[x, y - 128 + away] for x, y in ((340, 0), (420, 0), (420, 60), (340, 60))]
    pad = {"kind": "pad", "points": corners, "edge": edge, "level": level}
    terrain, _ = build(tmp_path, [[60] * 3], "plains", spread=0, it={"points": ACROSS}, pad=pad)
    assert_kept(terrain, "it", {})
    assert_kept(terrain, "pad", pad)
    line = terrain.features["it"].points
    assert line[[0, -1], :2] == pytest.approx(np.array(ACROSS), abs=0.01)
    # The corners of a wall that stands over it reach 15.8 m from the pad's.
    is_under_wall = edge == "wall" and level > 60
    assert -128 - line[:, 1].min() < (20 if is_under_wall else 17) - away
    to_corner = np.hypot(*(line[:, :2] - corners[0]).T).min()
    assert not is_under_wall or to_corner > 15.8 + 3 - 0.5
