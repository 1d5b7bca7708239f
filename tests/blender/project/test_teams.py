"""Two people work on one project, through git."""

import subprocess

import bpy
import numpy as np
import pytest
import scenes
from levels import (
    ROAD,
    assert_same_ground,
    build,
    erode,
    ground,
    paint,
    regenerate,
    save,
    set_dispersion,
    set_level,
    start_anew,
    write_level,
)
from samples import repaint
from scenes import assert_seamless, said, select, tiles

import tilegen
from tilegen.blender.project.panel_settings import read_panel_settings
from tilegen.blender.terrain.finding import require_terrain

ops = bpy.ops.tilegen
PROJECT = """# Our level. Mind the north.
seed = 3  # the producer's choice

[grid]
height_scale = 255
resolution = 12   # enough for now

[maps]
terrain = "types.txt"
height = "levels.txt"
dispersion = "rough.txt"

[scatter]
enabled = false
"""


def git(folder, *arguments):
    names = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *names, *arguments], cwd=folder, check=True, capture_output=True)


def commit(project):
    save(project)
    git(project.parent, "add", "-A")
    git(project.parent, "commit", "-m", "Work")
    return ground()


@pytest.fixture
def project(scene, tmp_path):
    """Its maps are text, and it has Windows' line ends."""
    greys = 60 + 7 * np.arange(7) + 9 * np.arange(7)[:, None]
    texts = {
        "world.toml": PROJECT,
        "levels.txt": "# greys\n"
        + "".join(" ".join(f"{n / 255:.3f}" for n in row) + "\n" for row in greys),
        "types.txt": "# north\n" + "hhhhhhh\n" * 7 + "# south\n",
        "rough.txt": "# metres\n" + "20/20 20/20 20/20 20/20 20/20 20/20 20/20  # a row\n" * 7,
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode())
    scenes.generate(path := tmp_path / "world.toml")
    return path


def test_saving_changes_values_in_place_and_text_stays_text(project, scene, tmp_path):
    before = {path.name: path.read_bytes().split(b"\r\n") for path in tmp_path.iterdir()}
    set_level((1, 1), 200)
    paint((2, 3), type="forest")
    set_dispersion((4, 5))
    scene.tilegen.seed = 4
    ops.generate()
    save(project)
    assert not list(tmp_path.glob("*.png"))
    added = {
        name: [line for line in (tmp_path / name).read_bytes().split(b"\r\n") if line not in lines]
        for name, lines in before.items()
    }
    assert added == {
        "world.toml": [b"seed = 4  # the producer's choice", b'saved_land = "world_land"'],
        "levels.txt": [b"0.271 0.7843137 0.325 0.353 0.380 0.408 0.435"],
        "types.txt": [b"hhfhhhh"],
        "rough.txt": [b"20/20 20/20 20/20 20/20 1/2   20/20 20/20  # a row"],
    }
    assert_same_ground(build(project).heights, ground())


@pytest.mark.install
def test_two_branches_that_change_distant_tiles_merge(project, tmp_path):
    git(tmp_path, "init", "-b", "main")
    base = commit(project)
    git(tmp_path, "checkout", "-b", "north")
    set_level((0, 0), 150)
    regenerate((2, 0))
    north = commit(project)
    git(tmp_path, "checkout", "main")
    start_anew()
    scenes.load(project)
    set_level((6, 6), 60)
    erode((3, 6))
    scenes.sculpt(tiles()[0, 6], np.s_[3:9, 3:9], (0, 0, 12))
    south = commit(project)
    git(tmp_path, "merge", "north")
    assert np.abs(north - base).max() > 20 and np.abs(south - base).max() > 20
    assert_same_ground(build(project).heights, north + south - base)
    scenes.load(project)
    assert_same_ground(ground(), north + south - base)
    assert_seamless()


def test_a_teammate_s_work_is_neither_overwritten_nor_lost(scene, tmp_path, capfd):
    scenes.generate(path := write_level(tmp_path, features=""))
    save(path)
    base = ground()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mine.blend"))
    regenerate((1, 1))
    select((5, 0))
    ops.override(level=140)
    theirs = ground()
    save(path)

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "mine.blend"))
    regenerate((3, 4))
    mine = ground()
    with pytest.raises(RuntimeError, match="has not loaded"):
        save(path)
    assert_same_ground(build(path).heights, theirs)
    ops.load_project(filepath=str(path), keep_overrides=True)
    assert "1 file of land" in said(capfd, ops.save_project, filepath=str(path))
    assert_same_ground(build(path).heights, mine + theirs - base)
    assert_same_ground(ground(), mine + theirs - base)


def test_keeping_one_s_changes_keeps_a_setting_that_generate_has_yet_to_apply(project, scene):
    save(project)
    regenerate((3, 4))
    mine, scene.tilegen.seed = ground(), 41
    ops.load_project(filepath=str(project), keep_overrides=True)
    assert scene.tilegen.seed == 41
    assert_same_ground(ground(), mine)


def test_a_map_is_saved_though_another_terrain_on_it_lacks_one_of_its_types(scene, tmp_path):
    scenes.generate(path := write_level(tmp_path, 3, 3, features=""))
    ops.generate(new_terrain=True)
    select((0, 0))
    repaint(tmp_path, (1, 1), kind=(250, 0, 250))
    ops.add_unknown_colors()
    ops.generate()
    paint((2, 2), map="TYPE", type="desert")
    assert_same_ground(build(save(path)).heights, ground())


def test_a_setting_that_was_changed_in_the_file_meanwhile_is_taken_in(project, scene):
    project.write_bytes(project.read_bytes().replace(b"[grid]", b"[grid]\r\nsnow_level = 99"))
    scene.tilegen.link_towns = False
    save(project)
    assert scene.tilegen.snow_level == 99 and b"snow_level = 99" in project.read_bytes()
    project.write_bytes(project.read_bytes().replace(b"= 99", b"= 50"))
    scene.tilegen.snow_level = 70
    with pytest.raises(RuntimeError, match="snow_level changed both"):
        save(project)


def test_a_clash_that_was_settled_file_by_file_leaves_no_crack(scene, tmp_path, capfd):
    scenes.generate(path := write_level(tmp_path))
    save(path)
    theirs = (tile := tmp_path / "world_land/tile_x02_y02.gz").read_bytes()
    regenerate((2, 2), borders=True)
    erode()
    scenes.sculpt(tiles()[2, 2], np.s_[:, 10:], (0, 0, 9))
    save(path)
    tile.write_bytes(theirs)
    start_anew()
    assert "another version" in said(capfd, ops.load_project, filepath=str(path))
    assert_seamless()
    assert_same_ground(build(path).heights, ground())


def move_the_road():
    bpy.data.objects["way"].data.splines[0].points[1].co.y -= 150


def clear_the_override():
    select((0, 4))
    ops.clear_overrides()


@pytest.mark.parametrize(
    "change",
    [
        move_the_road,
        lambda: bpy.data.objects.remove(bpy.data.objects["way"]),
        clear_the_override,
        lambda: setattr(bpy.context.scene.tilegen, "sea_level", 60),
        lambda: setattr(bpy.context.scene.tilegen, "link_towns", False),
    ],
    ids=["moved road", "deleted road", "cleared override", "sea level", "no town links"],
)
@pytest.mark.slow
def test_keeping_your_changes_keeps_your_settings_and_features(scene, tmp_path, change):
    scenes.generate(path := write_level(tmp_path, features=ROAD + "[tiles.x00_y04]\nlevel = 150\n"))
    save(path)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mine.blend"))
    scenes.sculpt(tiles()[5, 0], np.s_[4:12, 4:12], (0, 0, 20))
    save(path)

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "mine.blend"))
    change()
    ops.generate()
    both, settings = ground().copy(), read_panel_settings(bpy.context.scene)
    both[4:12, 84:92] += 20
    ops.load_project(filepath=str(path), keep_overrides=True)
    assert read_panel_settings(bpy.context.scene).to_keys() == settings.to_keys()
    assert_same_ground(ground(), both)
    assert_same_ground(build(save(path)).heights, both)


@pytest.mark.install
def test_two_branches_that_change_the_two_ends_of_a_road_merge(scene, tmp_path):
    road = '[features.way]\nkind = "road"\npoints = [[60, -600], [3000, -400]]\n'
    scenes.generate(path := write_level(tmp_path, 12, 3, road))
    git(tmp_path, "init", "-b", "main")
    git(tmp_path, "config", "core.autocrlf", "true")

    def commit_road():
        return commit(path), tilegen.from_scene().features["way"].points

    base = commit_road()
    git(tmp_path, "checkout", "-b", "west")
    set_level((1, 2), 110)
    west = commit_road()
    git(tmp_path, "checkout", "main")
    start_anew()
    scenes.load(path)
    paint((10, 1), type="mountains")
    east = commit_road()
    git(tmp_path, "merge", "west")
    assert min(np.abs(each[1] - base[1]).max() for each in (west, east)) > 1
    merged = build(path)
    assert_same_ground(merged.heights, west[0] + east[0] - base[0])
    assert_same_ground(merged.features["way"].points, west[1] + east[1] - base[1])


@pytest.fixture
def pulled(scene, tmp_path):
    """A project with a teammate's work in it, their ground, and an open .blend from before."""
    scenes.generate(path := write_level(tmp_path, 8, 5, features=""))
    scenes.sculpt(tiles()[6, 3], np.s_[4:12, 4:12], (0, 0, 5))
    save(path)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mine.blend"))
    set_level((6, 3), 200)
    set_dispersion((7, 0))
    regenerate((6, 3))
    scenes.sculpt(tiles()[6, 3], np.s_[4:12, 4:12], (0, 0, 20))
    theirs = build(save(path)).heights
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "mine.blend"))
    return path, theirs


def test_following_a_teammate_s_pixels_does_not_outrank_their_work(pulled):
    path, theirs = pulled
    set_level((0, 3), 120)
    ops.generate()
    mine = ground()
    ops.load_project(filepath=str(path), keep_overrides=True)
    assert_same_ground(ground()[:, 64:], theirs[:, 64:])
    assert_same_ground(ground()[:, :48], mine[:, :48])


def test_a_tile_that_both_worked_on_is_named(pulled, capfd):
    scenes.sculpt(tiles()[6, 3], np.s_[8, 8], (0, 0, 0.1))
    report = said(capfd, ops.load_project, filepath=str(pulled[0]), keep_overrides=True)
    assert "as you have them: tile_x06_y03" in report
    assert scenes.edits(tiles()[6, 3])[8, 8] == pytest.approx(5.1, abs=1e-3)


def test_a_map_that_both_began_gets_both_paintings(pulled, tmp_path):
    set_dispersion((0, 4))
    ops.load_project(filepath=str(pulled[0]), keep_overrides=True)
    save(pulled[0])
    rows = [line.split() for line in (tmp_path / "dispersion.txt").read_text().splitlines()[1:]]
    assert np.argwhere(np.array(rows) == "1/2").tolist() == [[0, 7], [4, 0]]


@pytest.mark.parametrize(("name", "value"), [("seed", 5), ("resolution", 24)])
def test_a_teammate_s_tiles_are_not_dropped_for_other_land(pulled, name, value):
    setattr(bpy.context.scene.tilegen, name, value)
    ops.generate()
    mine = ground()
    with pytest.raises(RuntimeError, match="cannot be joined"):
        ops.load_project(filepath=str(pulled[0]), keep_overrides=True)
    assert_same_ground(ground(), mine)
    assert getattr(bpy.context.scene.tilegen, name) == value


def test_a_seed_that_was_never_built_does_not_rename_the_loaded_land(pulled):
    bpy.context.scene.tilegen.seed = 5
    ops.load_project(filepath=str(pulled[0]), keep_overrides=True)
    assert require_terrain(bpy.context).settings.seed == 1
    assert_same_ground(ground(), pulled[1])


def test_a_course_from_before_the_ground_changed_is_planned_again(scene, tmp_path):
    scenes.generate(path := write_level(tmp_path))
    save(path)
    old = (course := next(tmp_path.glob("world_land/feature_*"))).read_bytes()
    set_level((2, 1), 130)
    wanted = build(save(path))
    course.write_bytes(old)
    merged = build(path)
    assert_same_ground(merged.features["way"].points, wanted.features["way"].points)
    assert_same_ground(merged.heights, wanted.heights)
