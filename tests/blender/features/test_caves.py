"""Caves and tunnels in the scene: closed, walked through, and following the ground."""

import bpy
import hollows
import levels
import numpy as np
import pytest
import scenes
from curves import curve
from hollows import CAVE, INSETS, TUNNEL, assert_no_crack, assert_passable, write_ridge
from samples import repaint
from scenes import generate, said, sculpt, select, snapshot, tiles

import tilegen
from tilegen.blender.playtest.picking import create_footing
from tilegen.blender.terrain.finding import require_terrain
from tilegen.playtest.drive import Controls, Drive
from tilegen.playtest.walking import REACHED
from tilegen.viewport import walkability

ops = bpy.ops.tilegen
both = pytest.mark.parametrize("table", [CAVE, TUNNEL], ids=["cave", "tunnel"])


def holds():
    feature = tilegen.from_scene().features["it"]
    assert feature.met, feature.report
    assert_no_crack()
    assert not hollows.count_folds()
    assert_passable("it")


def find_middle():
    line = tilegen.from_scene().features["it"].points
    return line[np.abs(line[:, 0] - 320).argmin()]


@both
@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.slow
def test_it_is_closed_and_walked_through_whatever_happens_above(scene, tmp_path, table, seed):
    generate(write_ridge(tmp_path, seed, it=table))
    holds()
    row = 1 + (table is TUNNEL)
    select((1, row), (2, row), (1, row - 1), (2, row - 1))
    ops.regenerate()
    holds()
    repaint(tmp_path, (2, 1), grey=125)
    ops.update()
    holds()
    select()
    ops.erode(steps=15)
    holds()
    x, y, _ = hollows.select_roofed(tilegen.from_scene(), "it")[6]
    over = np.s_[max(int(-y % 128 / 4) - 3, 0) :, max(int(x % 128 / 4), 0) :]
    sculpt(tiles()[int(x // 128), int(-y // 128)], over, (0.6, -0.4, 2))
    holds()


@both
def test_removing_it_gives_back_the_ground_and_its_scatter(scene, tmp_path, table):
    def describe():
        graph = bpy.context.evaluated_depsgraph_get()
        items = sum(each.is_instance for each in graph.object_instances)
        names = {key: {*obj.data.attributes.keys(), *obj.modifiers} for key, obj in tiles().items()}
        return scenes.heights().tobytes(), names, items, set(bpy.data.objects.keys())

    generate(write_ridge(tmp_path))
    before, keys = describe(), {k: v for k, v in table.items() if k != "points"}
    drawn = curve("it", [(*each, 0) for each in table["points"]], kind=table["kind"])
    drawn["tilegen_feature"].update(keys)
    ops.update()
    holds()
    bpy.data.objects.remove(drawn)
    ops.update()
    assert describe() == before


@both
def test_queries_the_tank_walkability_and_the_camera_go_inside(scene, tmp_path, table, monkeypatch):
    generate(write_ridge(tmp_path, it=table))
    ground, (x, y, z) = tilegen.from_scene(), find_middle()
    assert ground.elevation(x, y) > z + 30
    assert ground.elevation(x, y, z + 1) == pytest.approx(z, abs=0.2)
    assert 4 < ground.cast((x, y, z + 1), (x, y, z + 30)).point[2] - z < 7

    scene.cursor.location = x, y, z
    ops.eye_level()
    assert scene.camera.location[:] == pytest.approx((x, y, z + 1.7), abs=0.2)

    way = np.diff(ground.features["it"].points[[0, -1], :2], axis=0)[0]
    footing = create_footing(require_terrain(bpy.context), ground)
    drive = Drive(footing, np.array([x, y, z]), np.arctan2(way[1], way[0]))
    drive.step(Controls(forward=1), 1.2)
    assert drive.position[0] > x + 8 and abs(drive.position[2] - z) < 1.5

    shown = []
    monkeypatch.setattr(walkability, "show", lambda tiles, limit: shown.extend(tiles))
    ops.walkability()
    reached = np.concatenate([e.points[e.triangles[e.kinds == REACHED, 0]] for e in shown])
    assert reached[:, 0].min() < 50 and reached[:, 0].max() > 590
    assert np.linalg.norm(reached - (x, y, z), axis=1).min() < 2


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.slow
def test_erode_leaves_its_mouths_and_a_sculpt_that_buries_one_is_named(scene, tmp_path, seed):
    generate(write_ridge(tmp_path, seed, it=CAVE))
    ends = hollows.select_roofed(ground := tilegen.from_scene(), "it", 1)[[0, -1]]
    beside = (ends[:, :2] + np.array([0, 8])).T
    select()
    ops.erode()
    assert tilegen.from_scene().elevation(*beside) == pytest.approx(
        ground.elevation(*beside), abs=0.3
    )
    holds()
    sculpt(tiles()[1, 0], np.s_[20:, 14:], (0, 0, 16))
    sculpt(tiles()[1, 1], np.s_[:8, 14:], (0, 0, 16))
    ops.update()
    report = tilegen.from_scene().features["it"].report
    assert "mouth is buried" in report and "hand edits" in report


def test_a_prop_is_dropped_on_its_floor_and_one_in_the_rock_on_the_hill(scene, tmp_path):
    generate(write_ridge(tmp_path, it=CAVE))
    x, y, z = find_middle()
    top = tilegen.from_scene().elevation(x, y)
    for start, end in ((z + 1.5, z), (z - 0.5, z), (z + 15, top), (z - 9, top), (top + 5, top)):
        bpy.ops.object.empty_add(location=(x, y, start))
        ops.drop_to_ground()
        assert bpy.context.object.location.z == pytest.approx(end, abs=0.2)


def test_nothing_stands_in_a_mouth_and_trees_grow_over_a_tunnel(scene, tmp_path):
    more = "types.plains.scatter.all = { model = 'bush', density = 200, spacing = 3 }\n"
    generate(write_ridge(tmp_path, more=more + more.replace("plains", "hills"), a=CAVE, it=TUNNEL))
    graph, ground = bpy.context.evaluated_depsgraph_get(), tilegen.from_scene()
    items = np.array(
        [e.matrix_world.translation[:] for e in graph.object_instances if e.is_instance]
    )
    assert np.abs(ground.elevation(*items.T[:2]) - items[:, 2]).max() < 0.01
    for name in ("a", "it"):
        line = ground.features[name].points
        is_open = ground.elevation(*line.T[:2]) < line[:, 2] + 1
        away = np.linalg.norm(items[:, None, :2] - line[:, :2], axis=-1)
        assert away[:, is_open].min() > 3 > away[:, ~is_open].min()


def test_its_rock_is_the_hills_own_and_dark_inside(scene, tmp_path):
    generate(write_ridge(tmp_path, more='types.hills.rock = "#a04020"', it=CAVE))
    mesh = bpy.data.objects[INSETS].data
    x = scenes.fetch(mesh.vertices, "co")[:, 0]
    red, green, *_ = scenes.fetch(mesh.attributes["ground_color"].data, "color", 4).T
    dark = scenes.fetch(mesh.attributes["darkness"].data, "value", 1)[:, 0]
    is_inside = np.abs(x - 320) < 10
    assert (red > 2.5 * green)[is_inside].all()
    assert dark[is_inside].min() > 0.9 and dark[x < np.quantile(x, 0.01)].max() < 0.05


@pytest.mark.parametrize("action", ["join", "reopen", "resolution", "remodel", "project", "delete"])
@pytest.mark.slow
def test_it_stays_closed(scene, tmp_path, action):
    generate(project := write_ridge(tmp_path, it=CAVE))
    select()
    if action == "join":
        ops.join()
        holds()
        select()
        ops.split()
    elif action == "reopen":
        scenes.save_and_reopen(tmp_path / "level.blend")
    elif action == "resolution":
        scene.tilegen.resolution = 48
        ops.generate()
    elif action == "remodel":
        tiles()[1, 0].shape_key_add()
        bpy.data.objects["it"].data.splines[0].points[2].co.y -= 9
        ops.update()
    elif action == "project":
        ops.save_project(filepath=str(project))
        levels.start_anew()
        scenes.load(project)
    else:
        bpy.data.objects.remove(bpy.data.objects[INSETS])
        ops.generate()
    holds()


def test_a_locked_tile_is_not_opened(scene, tmp_path, capfd):
    generate(write_ridge(tmp_path))
    select((1, 0), (1, 1))
    ops.lock()
    before = snapshot()
    curve("it", [(*each, 0) for each in CAVE["points"]], kind="cave")
    assert "Unlock tile_x01_y0" in said(capfd, ops.update)
    assert all(snapshot()[1, y] == before[1, y] and not tiles()[1, y].modifiers for y in (0, 1))
    assert_no_crack()
    select((1, 0), (1, 1))
    ops.unlock()
    ops.update()
    holds()


@pytest.mark.slow
def test_the_fjord_has_a_mine_and_a_tunnel(scene):
    ops.load_preset(name="fjord")
    scene.tilegen.scatter = False
    ops.generate()
    features = tilegen.from_scene().features
    assert [each.report for each in features.values() if not each.met] == []
    assert_no_crack()
    for name in ("mine", "gallery", "highway"):
        assert_passable(name)


def test_no_pad_is_dug_down_to_an_object_in_it(scene, tmp_path):
    generate(write_ridge(tmp_path, it=CAVE))
    before = snapshot()
    bpy.ops.mesh.primitive_cube_add(size=1, location=find_middle() + np.array([0, 0, 0.5]))
    with pytest.raises(RuntimeError, match="Cube is under rock"):
        ops.add_pad()
    assert snapshot() == before


@pytest.mark.parametrize("x", [236, 250, 262, 274])
@pytest.mark.slow
def test_a_track_past_its_mouth_stays_whole(scene, tmp_path, x):
    track = {"kind": "road", "points": [[x, -60], [x, -200]], "width": 3, "max_grade": 30}
    generate(write_ridge(tmp_path, it=CAVE, track=track))
    holds()
    assert tilegen.from_scene().features["track"].met


@pytest.mark.parametrize("rise", [0, 2, 4, 6, 9])
@pytest.mark.slow
def test_tunnels_that_cross_meet_or_have_rock_between_them(scene, tmp_path, rise):
    other = TUNNEL | {"points": [[30, -150], [200, -200, 40 + rise], [440, -340, 40 + rise]]}
    other["points"].append([610, -350])
    generate(write_ridge(tmp_path, it=TUNNEL, other=other))
    holds()
    assert_passable("other")
    ground = tilegen.from_scene()
    assert ground.features["other"].met, ground.features["other"].report
    one, two = (ground.features[name].points for name in ("it", "other"))
    steps = one[:, None] - two
    apart = abs(steps.reshape(-1, 3)[np.hypot(*steps.reshape(-1, 3).T[:2]).argmin(), 2])
    assert apart < 0.2 or apart > 6.5


@pytest.mark.parametrize("kind", ["cave", "road"])
def test_the_rock_is_closed_round_a_dive(scene, tmp_path, kind):
    points = [[100, -190, 42], [300, -190, 42], [315, -186, 42], [321, -182, -10]]
    generate(write_ridge(tmp_path, it={"kind": kind, "points": points}))
    x, y, z = (ground := tilegen.from_scene()).features["it"].points[-4]
    assert ground.elevation(x, y) > z + 30
    assert np.isfinite(ground.cast((x, y, z + 2), (x, y, z + 30)).distance)
    assert_no_crack()
