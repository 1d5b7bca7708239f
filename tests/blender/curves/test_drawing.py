"""Features that are drawn or made from footprints, and Live."""

import math

import bpy
import numpy as np
import pytest
import scenes
from curves import curve, features, write_slope
from scene_state import everything
from scenes import changed_since, select, snapshot

import tilegen
from tilegen.blender.actions.action import run_as_action
from tilegen.blender.actions.drawing import draw_feature
from tilegen.steps import finish
from tilegen.ui import watch

ops = bpy.ops.tilegen
CLICKS = np.array([(60, -200, 40), (250, -180, 50), (440, -220, 55)], float)


@pytest.fixture
def slope(scene, tmp_path):
    path = write_slope(tmp_path)
    scenes.generate(path)
    return path


def draw(kind, points=CLICKS):
    finish(run_as_action(draw_feature(bpy.context, kind, points)))
    return bpy.context.active_object


def house(location, scale=(10, 5, 3), turn=0):
    bpy.ops.mesh.primitive_cube_add(location=location, rotation=(0, 0, turn))
    bpy.context.active_object.scale = scale
    return bpy.context.active_object


def test_a_drawn_road_is_smooth_and_a_cliff_keeps_its_corners(slope):
    names = [draw(kind).name for kind in ("road", "road", "cliff")]
    assert names == ["road_1", "road_2", "cliff_1"]
    assert tilegen.from_scene().features.keys() == set(names)
    road, corners = features()["road_1"], tuple(map(tuple, CLICKS[:, :2]))
    assert features()["cliff_1"].points == corners
    assert set(corners) < set(road.points)
    assert np.abs(np.diff(np.angle(np.diff(road.line)))).max() < math.radians(5)


def test_drawing_from_a_script_is_refused(slope):
    with pytest.raises(RuntimeError, match="needs the mouse"):
        ops.draw_feature(kind="road")


def test_a_pad_lies_a_margin_round_an_object_and_its_children(slope):
    hall = house((200, -200, 53), turn=math.pi / 2)
    porch = house((200, -185, 50.5), (5, 5, 1))
    bpy.context.view_layer.update()
    porch.parent, porch.matrix_parent_inverse = hall, hall.matrix_world.inverted()
    select(hall, porch)
    ops.add_pad(margin=3)
    (pad,) = features().values()
    x, y = pad.line.real, pad.line.imag
    assert (pad.name, pad["level"]) == (f"{hall.name}_pad_1", 49.5)
    assert (x.min(), x.max(), y.min(), y.max()) == (192, 208, -213, -177)
    under = tilegen.from_scene().elevation([195, 205, 195, 205], [-210, -210, -180, -180])
    np.testing.assert_allclose(under, 49.5, atol=0.01)


def test_a_pad_needs_a_footprint(slope):
    bpy.ops.object.camera_add()
    select(bpy.context.active_object, (0, 0))
    before = everything()
    with pytest.raises(RuntimeError, match="No object with a footprint"):
        ops.add_pad()
    assert everything() == before


def test_a_drawing_that_fails_leaves_nothing(slope):
    curve(kind="road").data.splines.clear()
    before = everything()
    with pytest.raises(ValueError, match='"way" has no points'):
        draw("road")
    assert everything() == before


def test_a_headless_build_repeats_what_was_drawn(slope):
    draw("road").data.splines[0].bezier_points[1].radius = 2.5
    draw("pad", CLICKS / 2)
    ops.update()
    ops.save_project(filepath=str(slope))
    np.testing.assert_allclose(scenes.heights(), tilegen.build(slope).heights, atol=1e-3)


def test_live_follows_a_point_in_edit_mode_and_a_hidden_curve(scene, slope):
    def look():
        watch.look()
        watch.look()

    bare, obj = scenes.heights(), draw("road")
    drawn, scene.tilegen.live = snapshot(), True
    look()
    bpy.ops.object.mode_set(mode="EDIT")
    obj.data.splines[0].bezier_points[2].co.y += 50
    look()
    assert obj.mode == "EDIT"
    assert tuple(tilegen.from_scene().features["road_1"].points[-1, :2]) == (440, -170)
    assert {(3, 1)} <= changed_since(drawn) <= {(column, 1) for column in range(4)}
    bpy.ops.object.mode_set(mode="OBJECT")
    obj.hide_set(True)
    look()
    np.testing.assert_array_equal(scenes.heights(), bare)


def test_a_broken_promise_is_shown_where_it_is(scene, slope):
    obj = draw("road", np.array([(60, -200, 40), (250, -200, 45), (290, -200, 75)], float))
    scene.tilegen.feature.heights = "fixed"
    ops.update()
    assert not tilegen.from_scene().features["road_1"].met
    select((0, 0))
    ops.show_feature(name="road_1")
    assert bpy.context.selected_objects == [obj]
    assert 200 < scene.cursor.location.x <= 290
    assert scene.cursor.location.y == pytest.approx(-200)
    with pytest.raises(RuntimeError, match='No feature "lane" is built'):
        ops.show_feature(name="lane")


def test_deleting_a_feature_gives_the_ground_back_and_leaves_no_curve(slope):
    bare = scenes.heights()
    select(draw("road"))
    assert np.abs(scenes.heights() - bare).max() > 0.1
    ops.remove_feature(update=True, delete=True)
    np.testing.assert_allclose(scenes.heights(), bare, atol=1e-3)
    assert not [obj for obj in bpy.data.objects if obj.type == "CURVE"]
