"""The viewport's brush: the land follows, and the painting is never lost or out of step."""

import os
import re
import shutil
import time

import bpy
import numpy as np
import pytest
import scenes
from disk import contents
from levels import paint, set_dispersion, set_level
from PIL import Image
from samples import COLORS, load, repaint, write_country
from scene_state import everything
from scenes import changed_since, points, said, snapshot, tiles

from tilegen.blender.paint.canvas import Canvas
from tilegen.blender.project import pencil
from tilegen.blender.terrain.finding import require_terrain
from tilegen.project.presets import PRESETS
from tilegen.project.project_file import preset_names
from tilegen.ui import watch
from tilegen.viewport.brush import overlay

ops = bpy.ops.tilegen


def pixel(name, x, y):
    image = bpy.data.images[name]
    shown = np.reshape(image.pixels[:], (image.size[1], image.size[0], 4))
    return tuple(np.rint(255 * shown[-1 - y, x, :3]).astype(int).tolist())


def built():
    return require_terrain(bpy.context).record.world


def look():
    for _ in range(4):
        watch.look()
    return watch.memory.status


@pytest.fixture
def sea(scene):
    scene.tilegen.resolution, scene.tilegen.scatter = 8, False
    ops.start_maps(columns=6, rows=5)


@pytest.fixture
def country(scene, tmp_path):
    (folder := tmp_path / "maps").mkdir()
    scenes.generate(write_country(folder, 5, 4, resolution=4, more="scatter.enabled = false"))
    return folder


def test_new_maps_need_no_folder_and_a_stroke_is_one_undo_step(sea):
    assert len(tiles()) == 30
    assert scenes.heights().max() < 60
    bpy.ops.ed.undo_push()
    states = [snapshot()]
    for kind in ("plains", "town"):
        paint((1, 2), (3, 2), type=kind)
        states.append(snapshot())
    assert points(tiles()[2, 2])[4, 4, 2] > 60
    assert changed_since(states[0]) <= scenes.within(2, (1, 2), (3, 2))
    scenes.assert_seamless()
    assert paint((2, 2), type="town") == {"CANCELLED"}
    for step, state, kind in (("undo", 1, "plains"), ("undo", 0, "water"), ("redo", 1, "plains")):
        getattr(bpy.ops.ed, step)()
        assert (snapshot(), pixel("terrain.png", 2, 2)) == (states[state], COLORS[kind])
        assert not look().changes


def test_maps_without_files_are_saved_in_the_blend_and_then_as_a_project(sea, tmp_path, capfd):
    set_level((2, 2), 300)
    set_dispersion((2, 2))
    bpy.data.images["terrain.png"].pixels[:3] = np.array(COLORS["town"]) / 255  # by the pencil
    with pytest.raises(RuntimeError, match="Save Project first"):
        ops.save_painting()
    scenes.save_and_reopen(tmp_path / "land.blend")
    assert "1 tile changed" in said(capfd, ops.update)
    ops.save_project(filepath=str(tmp_path / "world.toml"))
    world = load(tmp_path / "world.toml")
    assert (world.level[2, 2], world.above[2, 2], world.type_of((0, 4)).name) == (300, 2, "town")
    assert Image.open(tmp_path / "height.png").mode == "L"
    assert (look().changes, look().unsaved) == ([], [])


def test_an_appended_terrain_brings_its_maps(sea, tmp_path, capfd):
    set_level((2, 2), 300)
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "land.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(path)) as (source, target):
        target.objects = [name for name in source.objects if name.startswith("tile_")]
    for obj in target.objects:
        bpy.context.scene.collection.objects.link(obj)
    assert "matches its maps" in said(capfd, ops.update)


def test_painting_a_preset_leaves_the_add_on_alone(scene, tmp_path):
    before = contents(PRESETS)
    ops.load_preset(name="strategy_map")
    scene.tilegen.resolution, scene.tilegen.scatter = 4, False
    ops.generate()
    paint((3, 3), type="swamp", fit_to_sea=False)
    ops.edit_map(map="HEIGHT")
    bpy.data.images["height.png"].pixels[:3] = (1, 1, 1)
    with pytest.raises(RuntimeError, match="Save Project first"):
        ops.save_painting()
    ops.save_project(filepath=str(tmp_path / "world.toml"))
    assert load(tmp_path / "world.toml").type_of((3, 3)).name == "swamp"
    assert np.array(Image.open(tmp_path / "height.png"))[-1, 0] == 255
    assert contents(PRESETS) == before
    assert not [each for each in bpy.data.images if str(PRESETS) in each.filepath]


def test_painting_and_other_programs_changes_are_both_kept(country):
    before = contents(country)
    set_level((1, 1), 200)
    set_level((2, 1), 200)
    set_dispersion((1, 1))
    assert contents(country) == before
    repaint(country, (2, 1), (4, 3), grey=33)
    assert look().changes[0] == "1 tile changed"
    assert [pixel("height.png", *at)[0] for at in ((1, 1), (2, 1), (4, 3))] == [200, 200, 33]
    ops.save_painting()
    world = load(country / "world.toml")
    assert [*world.level[1, 1:3], world.level[3, 4], world.above[1, 1]] == [200, 200, 33, 2]
    set_dispersion((0, 0))
    text = country / "dispersion.txt"
    text.write_text(re.sub("^-", "5/6", text.read_text().replace("1/2", "3/4"), flags=re.M))
    os.utime(text, (0, time.time() + 5))  # Blender compares whole seconds
    ops.update()
    assert built().above[:2, :2].ravel()[[0, 2, 3]].tolist() == [2, 6, 4]


def test_a_map_that_was_resized_outside_can_be_discarded(country):
    set_level((1, 1), 200)
    write_country(country, 3, 3)
    with pytest.raises(RuntimeError, match="resized outside"):
        ops.update()
    ops.discard_painting()
    ops.update()
    assert len(tiles()) == 9


def test_unsaved_painting_moves_with_its_folder(country, tmp_path, capfd):
    ops.edit_map(map="DISPERSION")
    set_level((1, 1), 200)
    set_dispersion((1, 1))
    bpy.ops.wm.save_as_mainfile(filepath=str(country / "land.blend"))
    bpy.ops.wm.open_mainfile(filepath=f"{shutil.move(country, tmp_path / 'moved')}/land.blend")
    assert "matches its maps" in said(capfd, ops.update)
    assert look().unsaved == ["height.png", "dispersion.txt"]


def test_a_16_bit_map_keeps_its_other_pixels(country):
    Image.fromarray(np.full((4, 5), 20001, np.uint16)).save(country / "height.png")
    ops.generate()
    set_level((0, 0), 100.3)
    ops.save_painting()
    saved = np.array(Image.open(country / "height.png")).ravel()
    assert (saved[0], set(saved[1:])) == (round(100.3 * 257), {20001})


def test_a_stroke_that_fails_leaves_the_maps_as_they_were(country, monkeypatch):
    def fail(*_, **__):
        raise MemoryError("injected")

    set_level((1, 1), 200)
    before = everything()
    monkeypatch.setattr("tilegen.blender.actions.commands.update_panel_after_build", fail)
    for failing in (lambda: set_level((1, 1), 9), lambda: paint((0, 0), type="town")):
        with pytest.raises(RuntimeError, match="injected"):
            failing()
    assert everything() == before
    assert (look().changes, look().unsaved) == ([], ["height.png"])


def test_the_brush_aims_at_the_land_as_each_action_leaves_it(scene, tmp_path):
    scenes.generate(write_country(tmp_path, 5, 4, resolution=8, more="scatter.enabled = false"))

    def regenerate():
        scenes.select((3, 2))
        ops.regenerate()

    def both():
        set_level((0, 0), 150)
        set_level((4, 3), 20)

    def script():
        scenes.sculpt(tiles()[4, 0], np.s_[4, 4], (0, 0, 300))
        set_level((0, 3), 90)

    for act in (lambda: set_level((1, 1), 200), regenerate, both, script):
        before = overlay.current_canvas(bpy.context).ground
        act()
        ground = overlay.current_canvas(bpy.context).ground
        assert not np.array_equal(ground, before)
        assert ground == pytest.approx(scenes.heights(), abs=1e-4)


def test_the_brush_aims_at_the_seas_surface_on_a_moved_terrain(sea):
    for obj in tiles().values():
        obj.location.x += 1000
    bpy.context.view_layer.update()
    canvas = Canvas.of(require_terrain(bpy.context))
    assert canvas.find_place_along(
        np.array([1000, -128, 316.0]), np.array([1, 0, -1])
    ) == pytest.approx((1, 0.5))
    assert canvas.find_place_along(np.array([0, 0, 100.0]), np.array([0, 0, 1])) is None


def test_the_pencil_is_one_pixel_wide_and_never_blends(scene):
    pencil.take_pencil(bpy.context)
    brush = bpy.data.brushes["Map Pencil"]
    assert not getattr(brush, "use_unified_size", False)
    falloff = getattr(brush, "curve_distance_falloff", None) or brush.curve
    falloff.initialize()
    strengths = [falloff.evaluate(falloff.curves[0], x) for x in np.linspace(0, 1, 5000)]
    assert set(np.clip(strengths, 0, 1)) == {0, 1}


def test_every_preset_has_a_thumbnail():
    assert [
        name for name in preset_names() if not (PRESETS / name / "thumbnail.jpg").exists()
    ] == []
