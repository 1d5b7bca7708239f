"""A project's features as curves, and back."""

import bpy
import numpy as np
import pytest
import scenes
from curves import by_name, curve, features, write_slope
from scene_state import everything
from scenes import said, select

import tilegen
from tilegen.blender.actions.action import run_as_action
from tilegen.blender.actions.load_project import load_project
from tilegen.cli import main
from tilegen.project.project_file import read_project
from tilegen.steps import finish

ops = bpy.ops.tilegen
LONG = "é" * 200
ROAD = '[features.way]\nkind = "road"\npoints = [[40.01, -60], [450, -330.33]]\n'
ALL = f"""
[features."high.road"]
kind = "road"
points = [[20.13, -17.77, 44.4], [170, -40], [300.5, -140, 0], [20.13, -17.77]]
width = [6.123456789, 7, 0.2, 200]
max_grade = 11.1
route = "auto"
[features.Camera]
kind = "river"
points = [[99999.99, -10, 5], [3, -300, 4]]
width = 7.000001
[features."{LONG}"]
kind = "area"
points = [[10, -10], [90, -10], [90, -90]]
scatter = false
type = "hills"
[features.yard]
kind = "pad"
points = [[210, -210], [290, -210], [290, -290]]
level = 0.0
"""


def curves():
    return sorted(obj.name for obj in bpy.context.scene.objects if obj.type == "CURVE")


def test_a_project_comes_back_exactly(scene, tmp_path):
    scene.collection.objects.link(bpy.data.objects.new("Camera", None))
    scenes.load(path := write_slope(tmp_path, ALL))
    scenes.save_and_reopen(tmp_path / "land.blend")
    assert "features." not in bpy.context.scene["tilegen_project"]
    ops.save_project(filepath=str(tmp_path / "saved.toml"))
    assert by_name(read_project(tmp_path / "saved.toml")) == by_name(read_project(path))
    before = curves()
    scenes.load(tmp_path / "saved.toml")
    assert curves() == before
    assert [obj.hide_render for obj in bpy.data.collections["Features"].objects] == [True] * 4


def test_another_project_takes_only_untouched_curves_away(scene, tmp_path, capfd):
    scenes.load(write_slope(tmp_path / "a", ALL))
    curve("mine", kind="cliff")
    bpy.data.objects["yard"].location.x += 5
    bpy.data.objects["mine"].constraints.new("FOLLOW_PATH").target = bpy.data.objects["Camera"]
    bpy.data.objects["high.road"].hide_set(True)
    report = said(capfd, ops.load_project, filepath=str(write_slope(tmp_path / "b", ROAD)))
    assert curves() == sorted(bpy.data.curves.keys()) == ["Camera", "mine", "way", "yard"]
    assert "Kept your own features: Camera, mine" in report


def test_a_project_wins_over_a_curve_of_the_same_name_which_is_kept(scene, tmp_path, capfd):
    mine = curve("way", shape="BEZIER", kind="road")
    path = write_slope(tmp_path, ROAD)
    assert "Kept but hidden" in said(capfd, ops.load_project, filepath=str(path))
    assert features() == by_name(read_project(path))
    assert curves() == ["way", mine.name]
    report = said(capfd, ops.save_project, filepath=str(tmp_path / "saved.toml"))
    assert "Hidden, so left out of the project: way (yours)" in report


def test_a_saved_drawing_stays_a_bezier_curve(scene, tmp_path):
    scenes.load(path := write_slope(tmp_path))
    curve("way", shape="BEZIER", kind="road")
    ops.save_project(filepath=str(path))
    path.write_text(path.read_text().replace('kind = "road"', 'kind = "road"\nwidth = 9'))
    scenes.load(path)
    assert curves() == ["way"]
    assert bpy.data.objects["way"].data.splines[0].type == "BEZIER"
    assert features()["way"]["width"] == 9


def test_a_failed_load_is_taken_back(scene, tmp_path):
    scenes.load(write_slope(tmp_path / "a", ALL))
    curve("way", kind="river")
    before = everything(), features()

    def failing():
        yield from load_project(scene, None, write_slope(tmp_path / "b", ROAD), None)
        raise KeyError

    with pytest.raises(KeyError):
        finish(run_as_action(failing()))
    assert (everything(), features()) == before


def test_the_command_line_leaves_curves_on_the_ground(scene, tmp_path):
    blend = str(tmp_path / "land.blend")
    assert main([str(write_slope(tmp_path, ROAD)), "--out", blend]) == 0
    assert main([blend, "--set", "features.way.width=9", "--out", blend]) == 0
    bpy.ops.wm.open_mainfile(filepath=blend)
    assert curves() == ["way"]
    assert features()["way"]["width"] == 9
    obj = bpy.data.objects["way"]
    assert obj.location[:] == (245, -195, 0)
    x, y, z = (scenes.fetch(obj.data.splines[0].points, "co", 4)[:, :3] + obj.location).T
    np.testing.assert_allclose(z, tilegen.from_scene().elevation(x, y), atol=1)


def test_a_new_terrain_takes_its_projects_features_and_leaves_the_others(scene, tmp_path):
    scenes.generate(write_slope(tmp_path / "a", ROAD))
    first = features()
    scenes.load(path := write_slope(tmp_path / "b", ROAD.replace("450", "400")))
    ops.generate(new_terrain=True)
    assert features() == by_name(read_project(path))
    select((0, 0))
    assert features() == first
    assert len(curves()) == 2
