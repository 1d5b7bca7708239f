"""Where a walk begins, and the light that it has."""

import math

import bpy
import numpy as np
import pytest
import scenes
from curves import write_slope
from PIL import Image
from promises import as_toml

from tilegen.blender.look.render import read_daylight, render_png
from tilegen.blender.look.sky import ensure_haze_group, find_haze_socket
from tilegen.blender.playtest.daylight import lend_daylight
from tilegen.blender.terrain.finding import require_terrain


def list_suns(scene):
    return [obj for obj in scene.objects if obj.type == "LIGHT" and obj.data.type == "SUN"]


def describe(scene):
    haze = ensure_haze_group()
    values = [node.outputs[0].default_value for node in haze.nodes if node.type == "VALUE"]
    data = [list(each) for each in (bpy.data.objects, bpy.data.lights, bpy.data.worlds)]
    view = scene.view_settings.view_transform
    return data, scene.world, view, values, bool(haze.animation_data), read_daylight(scene)


@pytest.mark.parametrize("is_set_up", [False, True])
def test_a_walk_has_one_sun_and_a_sky_and_leaves_nothing_behind(scene, tmp_path, is_set_up):
    scenes.generate(write_slope(tmp_path))
    if is_set_up:
        bpy.ops.tilegen.set_up_render()
        scene.tilegen.sky.haze = 2
    before = describe(scene)
    with lend_daylight(require_terrain(bpy.context)):
        assert len(list_suns(scene)) == 1
        assert "TEX_SKY" in [node.type for node in scene.world.node_tree.nodes]
        assert find_haze_socket(scene).default_value > 0
    assert describe(scene) == before


def test_it_begins_at_the_start_marker_until_the_cursor_is_moved(scene, tmp_path):
    spawn = {"kind": "marker", "points": [[70, -300]], "start": True}
    scenes.generate(write_slope(tmp_path, as_toml(spawn=spawn)))
    for cursor, wanted in (((0, 0, 0), (70, -300)), ((400, -50, 0), (400, -50))):
        scene.cursor.location = cursor
        bpy.ops.tilegen.eye_level()
        bpy.context.view_layer.update()
        np.testing.assert_allclose(scene.camera.matrix_world.translation[:2], wanted, atol=1e-3)


@pytest.mark.parametrize("degrees", [8, 28, 60])
def test_the_sky_is_not_white_towards_the_sun(scene, tmp_path, degrees):
    scenes.generate(write_slope(tmp_path))
    bpy.ops.tilegen.set_up_render()
    sky, height = scene.tilegen.sky, math.radians(degrees)
    sky.sun_height, sky.clouds = height, 0
    bpy.ops.tilegen.eye_level(heading=sky.sun_direction, pitch=height)
    scene.render.resolution_x, scene.render.resolution_y = 32, 18
    render_png(scene, tmp_path / "sky.png", samples=1)
    pixels = np.asarray(Image.open(tmp_path / "sky.png"))
    assert 150 < pixels.min(axis=-1).max() < 245
