"""The depth on the sea and the lakes is that of the ground as it stands."""

import bpy
import numpy as np
import pytest
import scenes
from samples import repaint, write_project
from scenes import select, tiles

import tilegen

ops = bpy.ops.tilegen
COAST, LAKE = (1, 2), (4, 2)


def worst_error(name):
    """At this resolution each vertex of the water lies over one of the ground."""
    mesh = bpy.data.objects[name].data
    x, y, level = scenes.fetch(mesh.vertices, "co").T
    ground = tilegen.from_scene().elevation(x.clip(0, 7 * 256), y.clip(-5 * 256, 0))
    return np.abs(
        scenes.fetch(mesh.attributes["depth"].data, "value", 1).T - (level - ground)
    ).max()


def sculpted(folder):
    for key in (COAST, LAKE):
        scenes.sculpt(tiles()[key], np.s_[6:14, 6:14], (0, 0, -15))
    ops.update()


def generated_again(folder):
    sculpted(folder)
    select(COAST)
    ops.lock()
    bpy.context.scene.tilegen.seed += 1
    ops.generate()


ACTIONS = {
    "regenerate": lambda folder: ops.regenerate(),
    "step back": lambda folder: (ops.regenerate(), ops.regenerate(), ops.previous_variant()),
    "erode": lambda folder: ops.erode(steps=150, only_selected=False),
    "update": lambda folder: (repaint(folder, COAST, (4, 1), grey=70), ops.update()),
    "impact": lambda folder: tilegen.impact((384, -640, 40), depth=20, radius=90),
    "sculpt": sculpted,
    "generate": generated_again,
}


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.slow
def test_depth_follows_the_ground(scene, tmp_path, action, seed):
    grey = np.tile([0, 40, 120, 150, 150, 150, 150], (5, 1))
    grey[LAKE[::-1]] = 80
    more = f"seed = {seed}\nscatter.enabled = false"
    kinds = np.where(grey == 80, "water", "hills")
    scenes.load(write_project(tmp_path, grey, kinds, more=more, resolution=20))
    scene.tilegen.sea_level = 50
    ops.generate()
    before = scenes.heights()
    select(COAST, LAKE)
    ACTIONS[action](tmp_path)
    assert np.abs(scenes.heights() - before).max() > 0.05
    assert worst_error("Sea") < 0.01
    assert worst_error("Lakes") < 0.01
