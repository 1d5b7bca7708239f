"""Upgrade Land, and land 2's settings in the panel."""

import shutil

import bpy
import numpy as np
import pytest
import scenes
from samples import ROOT, repaint, write_country
from scenes import said, select, tiles

import tilegen
from tilegen.cli import main

ops = bpy.ops.tilegen
pytestmark = pytest.mark.usefixtures("scene")


def write_small(folder, more=""):
    return write_country(folder, 5, 4, more=f"scatter.enabled = false\n{more}")


def test_it_gives_the_newest_land_and_leaves_other_changes_waiting(scene, tmp_path, capfd):
    scenes.generate(path := write_small(tmp_path))
    old, scene.tilegen.seed = scenes.heights(), 5
    assert "world.toml still has land 1. Click Save Project" in said(capfd, ops.upgrade_land)
    assert np.abs(scenes.heights() - old).max() > 1
    assert (scenes.heights() == tilegen.build(path, {"land": 2}).heights).all()
    assert (scene.tilegen.land, scene.tilegen.seed) == (2, 5)
    scenes.save_and_reopen(tmp_path / "land.blend")
    before = scenes.snapshot()
    assert "matches its maps" in said(capfd, ops.update)
    assert "newest land already" in said(capfd, ops.upgrade_land)
    assert scenes.snapshot() == before


def test_it_keeps_edits_locks_and_overrides(tmp_path):
    scenes.generate(write_small(tmp_path))
    select((0, 3))
    ops.override(type="town", level=90)
    scenes.sculpt(tiles()[1, 1], np.s_[8, 8], (0, 0, 12))
    select((3, 2))
    ops.lock()
    before = scenes.snapshot()
    ops.upgrade_land()
    assert set(tiles()) - scenes.changed_since(before) <= {(3, 2), (0, 3)}
    assert (3, 2) not in scenes.changed_since(before)
    assert scenes.edits(tiles()[1, 1])[8, 8] == pytest.approx(12, abs=1e-3)
    assert scenes.points(tiles()[0, 3])[8, 8, 2] == pytest.approx(90, abs=1e-3)
    scenes.assert_seamless()
    ops.unlock()
    ops.update()
    assert (3, 2) in scenes.changed_since(before)


def test_without_its_maps_it_changes_nothing(scene, tmp_path):
    scenes.generate(write_small(tmp_path))
    before = scenes.snapshot()
    (tmp_path / "height.png").unlink()
    with pytest.raises(RuntimeError, match=r"height\.png: there is no such file"):
        ops.upgrade_land()
    assert (scenes.snapshot(), scene.tilegen.land) == (before, 1)


def test_a_released_blend_keeps_land_1_until_it_is_upgraded(tmp_path, capfd):
    shutil.copytree(ROOT / "tests" / "released" / "0.1", tmp_path, dirs_exist_ok=True)
    old, out = str(tmp_path / "bpy-4.5.blend"), str(tmp_path / "out.blend")
    assert main([old, "--out", out]) == 0
    assert "keeps land 1. For the newest landforms and rivers, add --set land=2" in "".join(
        capfd.readouterr()
    )
    bpy.ops.wm.open_mainfile(filepath=old)
    assert bpy.context.scene.tilegen.land == 1
    before, locked = tilegen.from_scene().heights, scenes.points(tiles()[7, 4])
    ops.upgrade_land()
    upgraded = tilegen.from_scene().heights
    assert np.abs(upgraded - before).mean() > 0.5
    assert (scenes.points(tiles()[7, 4]) == locked).all()
    assert scenes.edits(tiles()[3, 2]).max() == pytest.approx(12, abs=1e-3)
    assert main([old, "--set", "land=2", "--out", out]) == 0
    bpy.ops.wm.open_mainfile(filepath=out)
    assert bpy.context.scene.tilegen.land == 2
    np.testing.assert_allclose(tilegen.from_scene().heights, upgraded, atol=1e-3)


def test_a_terrain_from_an_old_preset_keeps_its_maps(scene, capfd):
    ops.load_preset(name="eroded_hill")
    scene.tilegen.land, scene.tilegen.resolution = 1, 8
    ops.blockout()
    before = scenes.heights()
    assert "Save Project" not in said(capfd, ops.upgrade_land)
    assert scene.tilegen.height_map.endswith("land1/eroded_hill/height.png")
    assert (scenes.heights() == before).all()


@pytest.mark.parametrize(
    ("key", "value"), [("rivers", False), ("law", "rills"), ("valley_spacing", 400)]
)
def test_update_applies_a_types_new_keys(scene, tmp_path, capfd, key, value):
    path = write_small(tmp_path, "land = 2")
    repaint(tmp_path, (1, 1), kind="forest")
    scenes.generate(path)
    before, scene.tilegen.shown_type = scenes.snapshot(), "forest"
    setattr(scene.tilegen.type, key, value)
    assert getattr(scene.tilegen.type, key) == value
    assert "1 tile changed" in said(capfd, ops.update)
    assert (1, 1) in scenes.changed_since(before) <= scenes.within(1, (1, 1))


@pytest.mark.parametrize(
    ("name", "label"), [("river_amount", "Rivers"), ("landscape_scale", "Landscape Scale")]
)
def test_update_names_the_new_settings_and_generate_applies_them(
    scene, tmp_path, capfd, name, label
):
    scenes.generate(write_small(tmp_path, "land = 2"))
    before = scenes.heights()
    setattr(scene.tilegen, name, 0.25)
    assert f"Only Generate from Maps applies the new {label}" in said(capfd, ops.update)
    ops.generate()
    assert (scenes.heights() != before).any()
