"""The command line replaces no work that was done in Blender, and adds none of its own unasked."""

import bpy
import numpy as np
import pytest
import scenes
from disk import contents
from PIL import Image
from samples import write_hills

from tilegen.cli import main


def run(command):
    return main(command.split())


@pytest.fixture(autouse=True)
def built(scene, tmp_path, monkeypatch):
    write_hills(tmp_path, 2, 2, resolution=8, more="scatter.enabled = false")
    monkeypatch.chdir(tmp_path)
    assert run("world.toml") == 0


def sculpt_and_save(path):
    scenes.sculpt(scenes.tiles()[0, 0], np.s_[4, 4], (0, 0, 30))
    bpy.ops.wm.save_as_mainfile(filepath=str(path))


def test_its_own_output_is_replaced():
    for command in ("world.toml --seed 2", "out/world.blend --regenerate 0,0", "world.toml"):
        assert run(command) == 0


def test_an_output_that_was_edited_since_is_not(tmp_path, capsys):
    sculpt_and_save(tmp_path / "out/world.blend")
    for _ in range(2):
        before = contents(tmp_path)
        assert run("world.toml --export obj") == 2
        assert "may hold work" in capsys.readouterr().err and contents(tmp_path) == before
        assert run("out/world.blend --regenerate 1,1") == 0
        assert scenes.edits(scenes.tiles()[0, 0])[4, 4] == pytest.approx(30)
    assert run("world.toml --overwrite") == 0
    assert not scenes.edits(scenes.tiles()[0, 0]).any()


@pytest.mark.parametrize("has_camera", [False, True])
def test_a_render_uses_the_user_s_camera_and_changes_nothing_that_is_saved(tmp_path, has_camera):
    scene = bpy.context.scene
    scene.render.resolution_x = scene.render.resolution_y = 16
    scene.world, scene.view_settings.view_transform = bpy.data.worlds.new("Dusk"), "Raw"
    if has_camera:  # under the ground, looking down at nothing
        bpy.ops.object.camera_add(location=(200, -200, -5000))
        scene.camera = bpy.context.object
    objects = sorted(scene.objects.keys())
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mine.blend"))
    assert run("mine.blend --out mine.blend --render view.png") == 0
    scene = bpy.context.scene
    assert (scene.world.name, scene.view_settings.view_transform) == ("Dusk", "Raw")
    assert sorted(scene.objects.keys()) == objects and bool(scene.camera) == has_camera
    assert (np.array(Image.open(tmp_path / "view.png")).std() < 3) == has_camera
