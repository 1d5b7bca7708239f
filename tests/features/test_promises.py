"""Over random worlds and lines, what reports its promise met does meet it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from promises import DRAWN, as_toml, assert_kept, write_level
from samples import ROOT, make_world, terrain_of, write_project

import tilegen
from tilegen.project.project_file import check_values

SIDE = 4 * 128


def built(seed, features, more=None, **settings):
    rng = np.random.default_rng(seed)
    level = 10 + rng.uniform(0, 25, (4, 4)) + np.linspace(0, 25, 4)
    kinds = rng.choice(["hills", "plains", "forest", "mountains"], (4, 4))
    if settings.get("symmetry"):
        level, kinds = np.full((4, 4), 30), "hills"
    changes = check_values({"features": features} | (more or {}), "test", ROOT)
    world = make_world(
        level, kinds, 8, 12, resolution=32, tile_size=128, seed=seed, changes=changes, **settings
    )
    return terrain_of(world)


def random_table(kind, rng):
    if kind == "pad":
        corners = rng.uniform(25, 60) * np.exp(1j * (np.arange(5) + rng.uniform(0, 0.6, 5)) * 1.25)
        line = corners + rng.uniform(0.25, 0.75) * SIDE - 1j * rng.uniform(0.25, 0.75) * SIDE
    else:
        line = SIDE * (np.array([0.85, 0.5, 0.15]) - 1j * rng.uniform(0.25, 0.75, 3))
    table = DRAWN[kind] | {"kind": kind, "points": [[p.real, p.imag] for p in line.tolist()]}
    return table | ({"route": str(rng.choice(["auto", "drawn"]))} if kind == "road" else {})


@pytest.mark.parametrize("kind", ["road", "river", "cliff", "pad", "ridge"])
def test_most_are_met_and_those_truly(kind):
    met = []

    @settings(max_examples=5)
    @given(st.sampled_from(range(10_000)))
    def tried(seed):
        table = random_table(kind, np.random.default_rng(seed))
        varied = {f"tiles.tile_x0{x}_y0{y}.variant": seed % 3 for x in (1, 2) for y in (1, 2)}
        terrain = built(seed, {"it": table}, varied if seed % 3 else None)
        met.append(terrain.features["it"].met)
        if met[-1]:
            assert_kept(terrain, "it", table, built(seed, {}) if kind == "ridge" else None)

    tried()
    assert np.mean(met) >= 0.75


@pytest.mark.parametrize("seed", [1, 2])
def test_a_road_crosses_a_river_on_a_bridge_that_leaves_it_open(seed):
    river = {"kind": "river", "points": [[480, -256], [30, -256]], "width": 16}
    road = {"kind": "road", "points": [[256, -60], [256, -450]]}
    terrain = built(seed, {"river": river, "road": road})
    assert_kept(terrain, "river", river)
    assert_kept(terrain, "road", road)
    x, y, z = terrain.features["road"].points.T
    assert np.nanmin(z - terrain.water_level(x, y)) > 1


def test_an_automatic_route_winds_up_what_a_straight_one_cannot_climb(tmp_path):
    grey, ends = [[20, 20, 55, 90, 90]] * 4, [[100, -256], [540, -256]]
    project = write_project(tmp_path, grey, [["plains"] * 5] * 4, resolution=32)
    road = {"kind": "road", "points": ends, "route": "auto", "max_grade": 8}
    project.write_text(project.read_text() + as_toml(road=road))
    terrain = tilegen.build(project, {"grid.tile_size": 128})
    assert_kept(terrain, "road", road)
    points = terrain.features["road"].points
    np.testing.assert_allclose(points[[0, -1], :2], ends, atol=0.01)
    assert np.ptp(points[:, 2]) > 55  # so it is at least 690 m long


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("corners", [(0, 1, 2, 3, 0), (0, 2, 1, 3)], ids=["ring", "crossing"])
def test_a_road_meets_itself_on_the_level(seed, corners):
    places = [[100, -100], [400, -100], [400, -380], [100, -380]]
    road = {"kind": "road", "points": [places[n] for n in corners], "max_grade": 15}
    assert_kept(built(seed, {"road": road}), "road", road)


def test_painted_towns_are_linked_unless_that_is_switched_off(tmp_path):
    kinds = [
        ["town", "plains", "plains", "town"],
        ["plains"] * 4,
        ["plains", "town", "plains", "plains"],
    ]
    project = write_project(tmp_path, [[20, 24, 28, 32]] * 3, kinds, resolution=32)
    terrain = tilegen.build(project)
    links = {name: each for name, each in terrain.features.items() if " street " not in name}
    ends = {
        tuple(end) for each in links.values() for end in np.abs(each.points[[0, -1], :2]) // 256
    }
    assert (len(links), ends) == (2, {(0, 0), (3, 0), (1, 2)})
    for name in links:
        assert_kept(terrain, name, {"max_grade": 15})
    unlinked = tilegen.build(project, {"roads.link_towns": False})
    assert all(" street " in name for name in unlinked.features)


def test_a_link_bridges_a_pad_that_lies_under_water(tmp_path):
    project = write_project(tmp_path, [[3] * 3], [["town", "plains", "town"]], resolution=32)
    moat = {"kind": "pad", "points": [[370, 0], [400, 0], [400, -256], [370, -256]], "level": -4}
    project.write_text(project.read_text() + as_toml(moat=moat))
    with pytest.warns(UserWarning, match='"moat".*under water'):
        terrain = tilegen.build(project, {"grid.sea_level": 0, "scatter.enabled": False})
    link = terrain.features["town link 0-0 to 2-0"]
    assert link.met, link.report
    assert link.points[:, 2].min() > 0


@pytest.mark.parametrize("symmetry", ["east_west", "rotate"])
def test_symmetry_repeats_features_exactly(symmetry):
    features = {
        "road": {"kind": "road", "points": [[40, -60], [200, -150], [230, -440]]},
        "pad": {"kind": "pad", "points": [[40, -300], [100, -300], [100, -360], [40, -360]]},
        "cliff": {"kind": "cliff", "points": [[60, -200], [140, -240]], "height": 16},
        "across": {
            "kind": "road",
            "points": [[60, -470], [452, -42 if symmetry == "rotate" else -470]],
            "route": "auto",
        },
    }
    terrain = built(3, features, symmetry=symmetry)
    image = terrain.heights[:: -1 if symmetry == "rotate" else 1, ::-1]
    assert np.abs(terrain.heights - image).max() < 1e-4
    assert len(terrain.features) == 7
    assert all(each.met for each in terrain.features.values())


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        (
            {"kind": "road", "points": [[100, -100, 40], [400, -100, 140]]},
            "climbs.*Raise max_grade",
        ),
        (
            {"kind": "road", "points": [[100, -100], [900, -100]]},
            "leaves the map.*Keep x from 0 to 640",
        ),
        ({"kind": "road", "points": [[100, 100], [400, 100]]}, "leaves the map"),
        (
            {"kind": "cliff", "points": [[100, -99], [400, -99]], "height": 1},
            "walked up.*must be 12 m",
        ),
    ],
)
def test_what_cannot_be_met_is_a_warning_with_a_remedy(tmp_path, table, fault):
    project = write_level(tmp_path)
    project.write_text(project.read_text() + as_toml(it=table))
    with pytest.warns(UserWarning, match=fault):
        assert not tilegen.build(project).features["it"].met


@pytest.mark.parametrize("start", ["pad", "fixed height"])
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_road_from_a_low_quay_climbs_to_its_bridge_within_its_grade(seed, start):
    features = {"it": {"kind": "road", "points": [[200, -130], [512, -130]], "max_grade": 8}}
    if start == "pad":
        corners = [[150, -100], [210, -100], [210, -160], [150, -160]]
        features["quay"] = {"kind": "pad", "points": corners}
    else:
        features["it"]["points"][0].append(50.6)
    changes = check_values({"features": features}, "test", ROOT)
    more = {"resolution": 32, "tile_size": 128, "sea_level": 50, "changes": changes}
    world = make_world(np.full((2, 4), 40), "water", 2, 2, seed=seed, **more)
    road = terrain_of(world).features["it"]
    x, _, z = road.points.T
    assert road.met, road.report
    assert np.abs(np.diff(z) / np.diff(x)).max() <= 0.08
    assert z.min() > 50
    assert z[x > 330] == pytest.approx(50 + 0.4 * 6, abs=1e-3)  # its headroom, by its width
