"""Which of the valleys' and rivers' settings Update applies, and which wait for Generate."""

import bpy
import pytest
import scenes
from samples import repaint, write_country
from scenes import said

ops = bpy.ops.tilegen
pytestmark = pytest.mark.usefixtures("scene")


def write_small(folder):
    return write_country(folder, 5, 4, more="scatter.enabled = false")


@pytest.mark.parametrize(
    ("key", "value"), [("rivers", False), ("law", "rills"), ("valley_spacing", 400)]
)
def test_update_applies_a_types_new_keys(scene, tmp_path, capfd, key, value):
    path = write_small(tmp_path)
    repaint(tmp_path, (1, 1), kind="forest")
    scenes.generate(path)
    before, wet = scenes.snapshot(), scenes.read_ground_and_water()
    scene.tilegen.shown_type = "forest"
    setattr(scene.tilegen.type, key, value)
    assert getattr(scene.tilegen.type, key) == value
    assert "1 tile changed" in said(capfd, ops.update)
    assert (1, 1) in scenes.changed_since(before)
    assert scenes.reshaped_since(wet) <= scenes.within(1, (1, 1))


@pytest.mark.parametrize(
    ("name", "label"), [("river_amount", "Rivers"), ("landscape_scale", "Landscape Scale")]
)
def test_update_names_the_new_settings_and_generate_applies_them(
    scene, tmp_path, capfd, name, label
):
    scenes.generate(write_small(tmp_path))
    before = scenes.heights()
    setattr(scene.tilegen, name, 0.25)
    assert f"Only Generate from Maps applies the new {label}" in said(capfd, ops.update)
    ops.generate()
    assert (scenes.heights() != before).any()
