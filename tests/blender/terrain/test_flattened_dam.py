"""A dam that is moved back down leaves no hand edit, and must leave no lake."""

import bpy
import numpy as np
import pytest
import scenes
from samples import write_project


def set_dam(metres, way):
    dam, wanted = scenes.tiles()[1, 2], np.zeros((25, 25))
    wanted[11:14, 1:-1] = metres
    scenes.sculpt(dam, np.s_[...], (wanted - scenes.edits(dam))[..., None] * (0, 0, 1))
    if way == "update":
        bpy.ops.tilegen.update()
    else:  # any action mends the tiles that it finds in Edit Mode
        scenes.select(dam)
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.tilegen.unlock()


@pytest.mark.parametrize("way", ["update", "edit mode"])
def test_the_water_is_as_it_was(scene, tmp_path, way):
    grey = np.array([130, 120, 110, 100])[:, None] + [15, 0, 15]
    kinds, more = [["hills", "water", "hills"]] * 4, "scatter.enabled = false"
    scenes.generate(write_project(tmp_path, grey, kinds, more=more, resolution=24))
    heights, lakes = scenes.heights(), scenes.layer("lake_depth")
    set_dam(12, way)
    assert (scenes.layer("lake_depth") > lakes + 1).any()
    set_dam(0, way)
    np.testing.assert_array_equal(scenes.layer("lake_depth"), lakes)
    np.testing.assert_allclose(scenes.heights(), heights, atol=1e-3)
