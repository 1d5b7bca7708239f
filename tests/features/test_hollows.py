"""The floors of caves, the tunnels of roads, and what their promises say."""

import numpy as np
import pytest
from hollows import CAVE, HOLE, TUNNEL, write_ridge
from promises import as_toml
from samples import write_project

import tilegen
from tilegen.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore:The .* breaks its promise")
BLIND = {"kind": "cave", "points": [[230, -190], [330, -190]]}


def build(folder, seed=1, more="", **features):
    return tilegen.build(write_ridge(folder, seed, more, **features))


def measure_room(terrain, point, way):
    start = np.add(point, (0, 0, 1.2))
    return terrain.cast(start, start + 60 * np.array(way)).distance


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_floor_starts_on_the_ground_and_stays_level(tmp_path, seed):
    bare, terrain = build(tmp_path, seed), build(tmp_path, seed, it=BLIND)
    x, y, z = terrain.features["it"].points.T
    assert terrain.features["it"].met and "way through" not in terrain.features["it"].report
    assert z[0] == pytest.approx(bare.elevation(x[0], y[0]), abs=0.05) and np.ptp(z) < 0.3
    assert np.abs(terrain.elevation(x, y, z + 1) - z).max() < 0.3
    assert 1.5 < measure_room(terrain, (x[-1], y[-1], z[-1]), (1, 0, 0)) < 5
    widths = [measure_room(terrain, each, (0, 1, 0)) for each in np.c_[x, y, z][25:]]
    assert 2 < np.mean(widths) < 4 and np.ptp(widths) > 0.8


def test_one_drawn_towards_its_mouth_is_the_same(tmp_path):
    one, other = (build(tmp_path, it=BLIND | {"points": BLIND["points"][::n]}) for n in (1, -1))
    assert other.features["it"].met
    assert other.features["it"].points[::-1] == pytest.approx(one.features["it"].points, abs=0.01)


def test_fixed_heights_lead_it_down_and_a_wider_point_is_a_chamber(tmp_path):
    points = [[230, -190], [290, -190], [320, -190, 25], [360, -190, 25]]
    terrain = build(tmp_path, it=BLIND | {"points": points, "width": [6, 6, 24, 6]})
    assert terrain.features["it"].met
    assert terrain.elevation(320, -190, 27) == pytest.approx(25, abs=0.2)
    assert measure_room(terrain, (320, -190, 25), (0, 1, 0)) == pytest.approx(12, abs=4)
    assert measure_room(terrain, (320, -190, 25), (0, 0, 1)) > 7


@pytest.mark.parametrize("names", ["ab", "ba"])
@pytest.mark.parametrize("way", [1, -1])
def test_a_branch_joins_whatever_its_name_and_direction(tmp_path, names, way):
    branch = {"kind": "cave", "points": [[310, -190], [315, -260]][::way], "width": 4}
    terrain = build(tmp_path, **dict(zip(names, (BLIND, branch), strict=True)))
    main, side = (terrain.features[name] for name in names)
    assert main.met and side.met, side.report
    assert side.points[:, 2] == pytest.approx(main.points[-1, 2], abs=0.05)
    assert not measure_room(terrain, (310, -190, main.points[-1, 2]), (0.07, -1, 0)) < 20


def test_a_short_one_through_a_fin_is_an_arch(tmp_path):
    fin = {"kind": "ridge", "points": [[100, -100], [100, -280]], "height": 16, "width": 26}
    terrain = build(tmp_path, fin=fin, it={"kind": "cave", "points": [[75, -190], [125, -190]]})
    arch = terrain.features["it"]
    assert arch.met and "a way through" in arch.report
    ends = arch.points[[0, -1]] + (0, 0, 2)
    assert np.isnan(terrain.cast(*ends).distance) and terrain.elevation(100, -190) > ends[0, 2] + 8


def test_mirror_images_are_alike(tmp_path):
    path = write_ridge(tmp_path, it=BLIND | {"points": [[230, -190], [300, -170]]})
    terrain = tilegen.build(path, {"grid.symmetry": "east_west"})
    one, other = (each.points[30:] for each in terrain.features.values())
    rooms = [[measure_room(terrain, p, (0, 1, 0)) for p in each] for each in (one, other)]
    assert rooms[0] == pytest.approx(rooms[1], abs=0.15)


@pytest.mark.parametrize(
    ("points", "fault"),
    [
        ([[30, -100], [90, -130]], "no rock overhead"),
        ([[230, -190], [290, -190, 42], [300, -190, 20], [340, -190]], "floor is too steep"),
        ([[200, -100], [300, -110], [150, -190, 40], [300, -260]], "open to the sky"),
        ([[230, -190], [340, -190, 15]], "under water"),
    ],
)
def test_a_broken_promise_names_its_fault(tmp_path, points, fault):
    terrain = tilegen.build(
        write_ridge(tmp_path, it=BLIND | {"points": points}),
        {"grid.sea_level": 18} if fault == "under water" else {},
    )
    assert not terrain.features["it"].met and fault in terrain.features["it"].report


def test_one_without_a_mouth_says_so(tmp_path):
    found = build(tmp_path, it=BLIND | {"points": [[310, -190, 50], [330, -190, 50]]}).features
    assert found["it"].met and "no mouth of its own" in found["it"].report


def test_a_pad_may_have_a_cellar(tmp_path):
    pad = {"kind": "pad", "points": [[100, -165], [160, -165], [160, -220], [100, -220]]}
    terrain = build(tmp_path, pad=pad, it=HOLE)
    assert np.isnan(terrain.elevation(128, -192))
    assert terrain.features["pad"].met and terrain.features["it"].met


def test_a_river_above_does_not_wet_it_and_keeps_its_bed(tmp_path):
    river = {"kind": "river", "points": [[320, -60], [320, -380]], "width": 8}
    terrain = build(tmp_path, river=river, it=CAVE, road=TUNNEL)
    assert [each.report for each in terrain.features.values() if not each.met] == []
    x, y, z = min(terrain.features["it"].points, key=lambda each: abs(each[0] - 320))
    assert np.isnan(terrain.water_level(x, y, z + 1))
    assert np.isfinite(terrain.water_level(x + np.arange(-12, 13), y)).any()


def test_one_that_is_too_large_is_refused(tmp_path):
    points = [[x, -10 - 20 * n] for n in range(9) for x in (20, 620)]
    with pytest.raises(InputError, match=r'"it" is 10,2\d\d m long.* 1,250 m is the most'):
        build(tmp_path, it=BLIND | {"points": points, "width": 100, "height": 60})


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("height", [(), (40,)])
def test_a_road_goes_under_a_ridge_and_leaves_it_standing(tmp_path, seed, height):
    road = TUNNEL | {"points": [[30, -290], [320, -275, *height], [610, -260]]}
    bare, terrain = build(tmp_path, seed), build(tmp_path, seed, it=road)
    assert terrain.features["it"].met and "with a tunnel" in terrain.features["it"].report
    x, y, _ = terrain.features["it"].points.T
    assert (bare.elevation(x, y) - terrain.elevation(x, y)).max() < 12.5
    assert terrain.elevation(320, -275) == pytest.approx(bare.elevation(320, -275))


@pytest.mark.parametrize("keys", [{"tunnels": False}, {"surface": "trail"}, {"width": 1.5}])
def test_a_trail_or_a_road_without_tunnels_stays_on_the_ground(tmp_path, keys):
    terrain = build(tmp_path, it=TUNNEL | keys)
    x, y, z = terrain.features["it"].points.T
    assert (terrain.elevation(x, y) < z + 0.1).all()


def test_a_road_over_a_tunnel_needs_no_bridge_and_a_fence_no_gap(tmp_path):
    over = {"kind": "road", "points": [[320, -200], [320, -350]], "max_grade": 25}
    alone, both = build(tmp_path, over=over), build(tmp_path, over=over, it=TUNNEL)
    assert both.features["it"].met and both.features["over"].met
    assert both.features["over"].points == pytest.approx(alone.features["over"].points, abs=0.01)


@pytest.mark.parametrize(("height", "is_bored"), [(250, True), (52, False)])
def test_an_automatic_route_chooses_a_tunnel_only_where_it_pays(tmp_path, height, is_bored):
    kinds = [["plains", "hills", "plains"]] * 3
    path = write_project(tmp_path, [[40, height, 40]] * 3, kinds, "1 3 1\n" * 3, resolution=64)
    road = {"kind": "road", "route": "auto", "points": [[40, -380], [730, -380]]}
    path.write_text(path.read_text() + as_toml(it=road))
    road = tilegen.build(path).features["it"]
    assert road.met and ("tunnel" in road.report) == is_bored
