"""A terrain's maps, painting and features go with it, and nothing else touches them."""

import os
import shutil

import bpy
import numpy as np
import pytest
import scenes
from curves import curve
from levels import (
    assert_same_ground,
    build,
    ground,
    save,
    set_dispersion,
    set_level,
    start_anew,
    write_level,
)
from mathutils import Matrix
from PIL import Image
from scenes import said, select, tiles

import tilegen

ops = bpy.ops.tilegen


@pytest.fixture
def painted(scene, tmp_path):
    """A terrain with unsaved painting, a road from its project and one that was drawn."""
    scenes.generate(path := write_level(tmp_path / "level", 4, 3))
    curve("drawn", [(60, -700, 0), (400, -600, 0), (900, -700, 0)], "BEZIER", kind="road")
    set_level((2, 1), 200)
    set_dispersion((3, 2))
    select((0, 0))
    return path


def assert_whole(capfd, heights):
    assert "The terrain matches its maps" in said(capfd, ops.generate)
    assert sorted(tilegen.from_scene().features) == ["drawn", "way"]
    np.testing.assert_allclose(ground(), heights, atol=0.01)


def append(path):
    before = set(bpy.data.objects)
    bpy.ops.wm.append(directory=f"{path}/Collection/", filename="Terrain")
    return [obj for obj in scenes.tile_objects(bpy.context.scene) if obj not in before]


def duplicate(objects, offset):
    select(*objects)
    bpy.ops.object.duplicate()
    for obj in (copies := bpy.context.selected_objects):
        obj.location.x += offset
    select(next(obj for obj in copies if obj.type == "MESH"))


@pytest.mark.parametrize("files", ["stay", "come along", "are gone"])
@pytest.mark.slow
def test_they_go_with_a_blend_that_is_moved(painted, tmp_path, capfd, files):
    before = ground()
    bpy.ops.wm.save_as_mainfile(filepath=str(blend := painted.with_name("a.blend")))
    (away := tmp_path / "far/away").mkdir(parents=True)
    for path in [*painted.parent.iterdir()] if files == "come along" else [blend]:
        shutil.move(path, away)
    if files == "are gone":
        shutil.rmtree(painted.parent)
    bpy.ops.wm.open_mainfile(filepath=str(away / "a.blend"))
    assert_whole(capfd, before)
    set_level((0, 2), 150)
    assert_same_ground(build(save(away / "world.toml")).heights, ground())
    assert np.array(Image.open(next(away.glob("*height*.png"))))[1, 2] == 200 or files == "stay"


def test_they_are_appended_even_twice(painted, tmp_path, capfd):
    before = ground()
    bpy.ops.wm.save_as_mainfile(filepath=str(blend := tmp_path / "a.blend"), copy=True)
    start_anew()
    first = append(blend)[0]
    select(first)
    assert_whole(capfd, before)
    for obj in (second := append(blend)):
        obj.location.y += 2000
    select(second[0])
    assert_whole(capfd, before)
    set_level((0, 0), 250)
    select(first)
    assert_whole(capfd, before)


@pytest.mark.parametrize("with_curves", [False, True])
def test_they_follow_tiles_that_are_moved_and_turned(painted, capfd, with_curves):
    before, matrix = ground(), Matrix.Translation((3000, 500, 0)) @ Matrix.Rotation(np.pi, 4, "Z")
    curves = [bpy.data.objects[name] for name in ("way", "drawn")]
    for obj in [*tiles().values(), *curves * with_curves]:
        obj.matrix_world = matrix @ obj.matrix_world
    assert "The terrain matches its maps" in said(capfd, ops.generate)
    assert tilegen.from_scene().features["way"].points[0, :2] == pytest.approx((2940, 590), abs=1)
    assert scenes.points(tiles()[2, 1])[..., 2] == pytest.approx(before[16:33, 32:49], abs=0.01)


@pytest.mark.parametrize("way", ["new terrain", "tiles", "tiles and curves", "scene"])
@pytest.mark.slow
def test_a_copy_has_its_own(painted, scene, capfd, way):
    before, original = ground(), tiles()[0, 0]
    curves = [bpy.data.objects[name] for name in ("way", "drawn")]
    if way == "new terrain":
        ops.generate(new_terrain=True)
        before_copy = ground()
    elif way == "scene":
        bpy.ops.scene.new(type="FULL_COPY")
    else:
        duplicate([*tiles().values(), *curves * (way != "tiles")], 2000)
    assert_whole(capfd, before_copy if way == "new terrain" else before)
    assert sum(obj.type == "CURVE" for obj in bpy.data.objects) == 4
    set_level((0, 0), 250)
    ops.save_painting()
    assert ground()[8, 8] > before[8, 8] + 50
    bpy.context.window.scene = scene
    select(original)
    assert_whole(capfd, before)


def test_loading_the_same_project_keeps_painting_that_has_no_file(painted, capfd):
    before = ground()
    scenes.load(painted)
    assert_whole(capfd, before)


def test_new_maps_outlast_a_preset_that_is_loaded_and_never_built(scene, tmp_path):
    scene.tilegen.resolution, scene.tilegen.scatter = 8, False
    ops.start_maps(ground="PLAIN", columns=3, rows=3)
    set_level((1, 1), 300)
    before, first = ground(), tiles()[0, 0].name
    ops.load_preset(name="arena")
    scenes.save_and_reopen(tmp_path / "a.blend")
    bpy.context.scene.tilegen.resolution = 4
    ops.generate()
    select(bpy.data.objects[first])
    ops.generate()
    assert_same_ground(ground(), before)
    assert_same_ground(build(save(tmp_path / "world.toml")).heights, before)


def test_a_change_with_an_older_date_wins_like_any_other(scene, tmp_path):
    path = write_level(tmp_path, 3, 2, features='dispersion = "d.txt"\n')
    (text := tmp_path / "d.txt").write_text("5/5 5/5 5/5\n" * 2)
    scenes.generate(path)
    set_dispersion((2, 1))
    text.write_text("9/9 5/5 5/5  # theirs\n5/5 5/5 5/5\n")
    os.utime(text, (1e9, 1e9))
    ops.save_painting()
    assert text.read_text() == "9/9 5/5 5/5  # theirs\n5/5 5/5 1/2\n"


@pytest.mark.parametrize("suffix", ["tga", "bmp"])
def test_the_image_editor_s_paint_is_saved_in_the_blend_for_any_format(scene, tmp_path, suffix):
    path = write_level(tmp_path, 3, 2, features=f'height = "height.{suffix}"\n')
    Image.open(tmp_path / "height.png").convert("RGB").save(file := tmp_path / f"height.{suffix}")
    scenes.generate(path)
    ops.edit_map(map="HEIGHT")
    bpy.data.images[file.name].pixels[:3] = [200 / 255] * 3
    scenes.save_and_reopen(tmp_path / "a.blend")
    ops.generate()
    assert scenes.points(tiles()[0, 1])[8, 8, 2] > 140
    ops.save_painting()
    assert Image.open(file).format == suffix.upper()
    assert np.array(Image.open(file).convert("L"))[1, 0] == 200


def test_paintable_maps_of_a_preset_do_not_name_the_add_on_s_folder(scene, tmp_path):
    ops.load_preset(name="arena")
    ops.save_maps(filepath=str(path := tmp_path / "world.toml"))
    assert 'dictionary = "types.toml"' in path.read_text() and ".." not in path.read_text()
    assert build(path, {"grid.resolution": 2}).heights.size
