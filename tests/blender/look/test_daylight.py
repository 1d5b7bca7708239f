import math

import bpy
import numpy as np
import pytest
from scenes import bare_world


def test_the_panel_moves_the_sun_and_sets_haze_and_clouds(scene, tmp_path):
    bare_world(tmp_path, [[50]], resolution=2)
    sky = scene.tilegen.sky
    sky.haze = sky.sun_height = 1  # there is nothing to set yet
    bpy.ops.tilegen.set_up_render()
    assert math.degrees(sky.sun_height) == pytest.approx(28)
    sky.sun_direction, sky.sun_height = math.pi, math.pi / 2
    sky.sun_height, sky.haze, sky.clouds = math.radians(30), 0, 0.75
    bpy.ops.tilegen.set_up_render()
    bpy.context.view_layer.update()
    towards = np.array(bpy.data.objects["Terrain Sun"].matrix_world)[:3, 2]
    np.testing.assert_allclose(towards, (-0.866, 0, 0.5), atol=1e-3)
    assert bpy.data.node_groups["Haze"].nodes["Haze per km"].outputs[0].default_value == 0
    assert scene.world.node_tree.nodes["Cloud cover"].outputs[0].default_value == 0.75
