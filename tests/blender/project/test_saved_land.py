"""A saved project is the whole level, for Blender, the command line, Python and regions."""

import json
import subprocess
import sys

import bmesh
import bpy
import numpy as np
import pytest
import scenes
from disk import changed_files, contents, restore
from exported import picture
from levels import (
    assert_same_ground,
    build,
    find_moved,
    ground,
    regenerate,
    save,
    set_level,
    start_anew,
    water,
    write_level,
)
from PIL import Image
from samples import ROOT, copy_preset, repaint
from scenes import assert_seamless, said, select, tiles, within

import tilegen
from tilegen.cli import main

ops = bpy.ops.tilegen


def test_python_builds_the_scene_s_ground_roads_and_water(project, worked):
    terrain = build(project)
    assert_same_ground(terrain.heights, worked[1])
    np.testing.assert_allclose(terrain.features["way"].points, worked[2], atol=1e-3)
    np.testing.assert_allclose(water(terrain), worked[3], atol=2e-3)


def test_that_needs_no_bpy(project, worked, tmp_path):
    script = "import sys; sys.modules['bpy'] = None; import numpy, tilegen; "
    script += "numpy.save(sys.argv[2], tilegen.build(sys.argv[1]).heights)"
    subprocess.run(
        [sys.executable, "-c", script, project, tmp_path / "h.npy"], cwd=ROOT, check=True
    )
    assert_same_ground(np.load(tmp_path / "h.npy"), worked[1])


@pytest.mark.parametrize("way", ["panel", "command line"])
def test_a_scene_gets_all_of_it_and_saves_the_same_files(project, worked, tmp_path, capfd, way):
    before = contents(project.parent)
    if way == "panel":
        scenes.load(project)
    else:
        assert main([str(project), "--out", str(tmp_path / "level.blend")]) == 0
    assert_same_ground(ground(), worked[1])
    assert_seamless()
    assert [key for key, obj in tiles().items() if obj["tilegen"].get("locked")] == [(5, 0)]
    assert "surface_grass" in tiles()[5, 0].data.attributes
    assert any(name.startswith("paint_") for name in tiles()[5, 4].data.attributes.keys())  # noqa: SIM118
    assert scenes.edits(tiles()[0, 4])[8, 8] == pytest.approx(20, abs=1e-3)
    assert {"Roads", "Sea", "way"} <= set(bpy.data.objects.keys())
    assert "The terrain matches its maps" in said(capfd, ops.generate)
    assert "is up to date" in said(capfd, ops.save_project, filepath=str(project))
    assert not changed_files(project.parent, before)


def test_a_loaded_variant_steps_back_exactly(scene, tmp_path):
    scenes.generate(path := write_level(tmp_path, more="", features=""))
    lands = [ground()]
    for _ in range(2):
        regenerate((2, 2))
        lands.append(ground())
    save(path)
    start_anew()
    scenes.load(path)
    select((2, 2))
    for earlier in lands[1::-1]:
        ops.previous_variant()
        assert_same_ground(ground(), earlier)


def test_changed_pixels_are_followed_alike_everywhere(project, worked):
    scenes.load(project)
    repaint(project.parent, (0, 4), grey=190)
    built = build(project).heights
    assert {(0, 4)} <= find_moved(worked[1], built) <= within(1, (0, 4))
    ops.generate()
    assert_same_ground(ground(), built)
    start_anew()
    scenes.load(project)
    assert_same_ground(ground(), built)


def test_a_grown_map_gets_new_tiles_that_meet_the_old(project, worked):
    for name in ("height.png", "terrain.png"):
        pixels = np.array(Image.open(path := project.with_name(name)))
        Image.fromarray(np.concatenate([pixels, pixels[-1:]])).save(path)
    scenes.load(project)
    assert_seamless()
    assert_same_ground(ground(), build(project).heights)
    assert_same_ground(ground()[:33, :17], worked[1][:33, :17])


def test_other_maps_or_an_empty_key_do_not_start_from_it(project, tmp_path):
    plain = project.with_name("plain.toml")
    plain.write_text(project.read_text().replace("saved_land", "# saved_land"))
    other = {"maps.height": write_level(tmp_path / "other").with_name("height.png")}
    repaint(tmp_path / "other", *np.ndindex(6, 4), grey=150)
    assert (build(project, other).heights == build(plain, other).heights).all()
    assert main([str(project), "--set", "saved_land=", "--out", str(tmp_path / "level.blend")]) == 0
    assert_same_ground(ground(), build(plain).heights)
    with pytest.raises(RuntimeError, match="has not loaded"):
        save(project)


@pytest.mark.parametrize(
    ("key", "name", "value"),
    [("seed", "seed", 2), ("borders.blur", "blur", 60), ("grid.symmetry", "symmetry", "rotate")],
)
def test_a_setting_that_carves_afresh_keeps_hand_work_as_generate_does(project, key, name, value):
    scenes.load(project)
    select((2, 1))  # which is eroded, and has the road
    ops.lock()
    before = ground()
    save(project)
    setattr(bpy.context.scene.tilegen, name, value)
    ops.generate()
    project.write_text("seed = 2\n" * (key == "seed") + project.read_text())
    with pytest.warns(UserWarning) as caught:
        built = tilegen.build(project, {} if key == "seed" else {key: value})
    assert any("carved afresh under its hand edits" in str(each.message) for each in caught)
    assert_same_ground(built.heights, ground())
    np.testing.assert_allclose(water(built), water(tilegen.from_scene()), atol=2e-3)
    assert_same_ground(built.heights[16:33, 32:49], before[16:33, 32:49])


def test_a_build_that_asks_for_other_land_leaves_it_aside(project, worked, tmp_path):
    plain = project.with_name("plain.toml")
    plain.write_text(project.read_text().replace("saved_land", "# saved_land"))
    assert (build(project, {"seed": 2}).heights == build(plain, {"seed": 2}).heights).all()
    assert_same_ground(build(project, {"seed": 1}).heights, worked[1])
    wanted = build(plain).heights
    assert (build(project, afresh=True).heights == wanted).all()
    regions = read_regions(project, tmp_path / "out", "--afresh")
    assert np.array_equal(regions, read_regions(plain, tmp_path / "plain"))
    assert main([str(project), "--afresh", "--out", str(tmp_path / "level.blend")]) == 0
    assert_same_ground(ground(), wanted)


def test_a_seed_changed_in_the_file_loads_with_the_hand_work_and_keeps_the_old_land(
    project, worked
):
    project.write_text("seed = 7\n" + project.read_text())
    for _ in range(2):
        scenes.load(project)
    assert_same_ground(ground(), build(project).heights)
    assert_seamless()
    assert scenes.edits(tiles()[0, 4])[8, 8] == pytest.approx(20, abs=1e-3)
    assert [key for key, obj in tiles().items() if obj["tilegen"].get("locked")] == [(5, 0)]
    assert any(name.startswith("paint_") for name in tiles()[5, 4].data.attributes.keys())  # noqa: SIM118
    assert (
        sum(text.name.startswith(".tilegen earlier") and text.users for text in bpy.data.texts) == 1
    )
    save(project)
    bpy.context.scene.tilegen.seed = 1
    ops.generate()
    assert_same_ground(ground(), worked[1])


def test_another_tile_size_keeps_hand_edits_and_is_refused_with_locks(project):
    with pytest.raises(tilegen.InputError, match=r"tile_x05_y00.*tile size 256"):
        build(project, {"grid.tile_size": 300})
    scenes.load(project)
    select((5, 0))
    ops.unlock()
    save(project)
    bpy.context.scene.tilegen.tile_size, bpy.context.scene.tilegen.resolution = 300, 24
    ops.generate()
    built = build(project, {"grid.tile_size": 300, "grid.resolution": 24})
    assert_same_ground(built.heights, ground())


@pytest.mark.parametrize("stage", ["blockout", "stitch"])
def test_unfinished_land_is_finished_under_its_hand_work(scene, tmp_path, stage):
    scenes.load(path := write_level(tmp_path, 4, 3, features=""))
    getattr(ops, stage)()
    tiles()[1, 1].location.z += 30
    scenes.sculpt(tiles()[3, 2], np.s_[4:12, 4:12], (0, 0, 20))
    select((0, 0))
    ops.lock()
    save(path)
    ops.generate()
    assert_same_ground(build(path).heights, ground())


def test_a_script_can_ask_for_another_resolution_or_variant(project, worked):
    finer = build(project, {"grid.resolution": 32}).heights[::2, ::2]
    assert np.sqrt(np.mean((finer - worked[1]) ** 2)) < 0.005 * np.ptp(finer)
    varied = build(project, {"tiles.x01_y04.variant": 2}).heights
    assert find_moved(worked[1], varied) == {(1, 4)}


def test_a_resolution_lowered_in_the_file_loses_neither_detail_nor_narrow_edits(scene, tmp_path):
    scenes.generate(path := write_level(tmp_path, 3, 3, features=""))
    fine, text = ground(), save(path).read_text()
    path.write_text(coarse := text.replace("resolution = 16", "resolution = 8"))
    start_anew()
    scenes.load(path)
    bpy.context.scene.tilegen.resolution = 16
    ops.generate()
    assert_same_ground(ground(), fine)
    scenes.sculpt(tiles()[1, 1], np.s_[5, 5], (0, 0, 20))
    save(path).write_text(coarse)
    with pytest.warns(UserWarning, match="narrow hand edits of tile_x01_y01"):
        tilegen.build(path)
    start_anew()
    with pytest.raises(RuntimeError, match="Go back to resolution 16"):
        scenes.load(path)


def read_regions(project, folder, *more):
    arguments = ["--export", "heightmap", "--export-dir", str(folder), "--jobs", "1", *more]
    assert main([str(project), *arguments, "--set", "export.region=3"]) == 0
    index = json.loads((folder / "terrain_heightmap.json").read_text())
    low, high = index["height_range"]
    parts = {
        (each["column"], each["row"]): picture(folder / f"{each['name']}_height.png") / 65535
        for each in index["chunks"]
    }
    rows = [np.hstack([parts[0, y], parts[1, y][:, 1:]]) for y in (0, 1)]
    return low + (high - low) * np.vstack([rows[0], rows[1][1:]]).squeeze()


def test_regions_are_cut_from_it(project, worked, tmp_path):
    np.testing.assert_allclose(read_regions(project, tmp_path / "out"), worked[1], atol=0.01)


def test_regions_without_saved_land_get_the_project_s_variants(tmp_path):
    plain = read_regions(path := write_level(tmp_path, features=""), tmp_path / "plain")
    path.write_text(path.read_text() + "[tiles.x02_y03]\nvariant = 1\n")
    moved = np.abs(read_regions(path, tmp_path / "varied") - plain)
    assert moved[48:65, 32:49].max() > 2
    moved[48:65, 32:49] = 0
    assert moved.max() < 0.01


def test_a_variant_rewrites_one_file_and_no_file_holds_a_path(project, tmp_path):
    scenes.load(project)
    before = contents(project.parent)
    regenerate((1, 4))
    save(project)
    assert [name.replace("\\", "/") for name in changed_files(project.parent, before)] == [
        "world_land/tile_x01_y04.gz"
    ]
    assert not any(
        tmp_path.name.encode() in (data or b"") for data in contents(project.parent).values()
    )


def test_what_only_a_blend_holds_is_named_and_its_ground_is_saved_as_well_as_can_be(project, capfd):
    scenes.load(project)
    bpy.ops.mesh.primitive_cube_add(location=(300, -300, 100))
    tiles()[1, 0].modifiers.new("Mine", "TRIANGULATE")
    editable = bmesh.new()
    editable.from_mesh(tiles()[0, 2].data)
    bmesh.ops.poke(editable, faces=editable.faces[100:103], offset=3)
    editable.to_mesh(tiles()[0, 2].data)
    bpy.data.objects.remove(tiles()[0, 0])
    select((2, 4), (3, 4))
    ops.join()
    bpy.context.object.data.vertices[100].co.z += 9
    report = said(capfd, ops.save_project, filepath=str(project))
    assert all(
        name in report for name in ("Only the .blend", "Cube", "tile_x01_y00", "tile_x00_y02")
    )
    assert np.isnan(build(project).heights[4, 4])
    assert_same_ground(build(project).heights, ground())


@pytest.mark.parametrize("stage", ["blockout", "detail", "stitch"])
def test_unfinished_land_loads_as_it_stands_and_builds_finished(scene, tmp_path, stage):
    scenes.load(path := write_level(tmp_path, 3, 3))
    getattr(ops, stage)()
    finished, before = build(path).heights, scenes.heights()
    save(path)
    assert (build(path).heights == finished).all()
    start_anew()
    scenes.load(path)
    np.testing.assert_array_equal(scenes.heights(), before)


def test_a_direct_terrain_keeps_its_sculpting_and_erosion(scene, tmp_path):
    path = write_level(tmp_path, 12, 11, features="", more="")
    path.write_text(
        path.read_text().replace("resolution = 16", "resolution = 8") + "direct = true\n"
    )
    scenes.generate(path)
    ops.erode(steps=20)
    scenes.sculpt(tiles()[0, 0], np.s_[3:5, 3:5], (0, 0, 9))
    before = ground()
    save(path)
    assert_same_ground(build(path).heights, before)
    start_anew()
    scenes.load(path)
    assert_same_ground(ground(), before)


def test_saving_under_another_name_leaves_the_first_project_as_it_is(project):
    scenes.load(project)
    before = contents(project.parent)
    set_level((0, 2), 220)
    other = save(project.with_name("other.toml"))
    assert not changed_files(project.parent, before) & before.keys()
    assert_same_ground(build(other).heights, ground())


def test_loading_over_unsaved_work_asks_first(project, worked):
    scenes.load(project)
    regenerate((1, 4))
    set_level((0, 2), 220)
    changed = ground()
    with pytest.raises(RuntimeError, match="lacks what the terrain has"):
        scenes.load(project)
    ops.load_project(filepath=str(project), keep_overrides=True)
    assert_same_ground(ground(), changed)
    with pytest.raises(RuntimeError, match="lacks what the terrain has"):
        scenes.load(project)
    ops.load_project(filepath=str(project), keep_overrides=False)
    ops.generate()
    assert_same_ground(ground(), worked[1])


def test_going_back_in_version_control_and_saving_again_needs_no_question(project):
    scenes.load(project)
    before = contents(project.parent)
    regenerate((1, 4))
    save(project)
    restore(project.parent, before)
    save(project)
    assert_same_ground(build(project).heights, ground())


@pytest.mark.slow
def test_the_island_s_land_is_small(scene, tmp_path):
    scenes.load(path := copy_preset("island", tmp_path, 64))
    scene.tilegen.scatter = False
    ops.generate()
    save(path)
    assert sum(each.stat().st_size for each in tmp_path.glob("world_land/*")) < 4.5e6
    before = contents(tmp_path)
    regenerate((7, 4), borders=True)
    save(path)
    assert len(changed_files(tmp_path, before)) <= 9


@pytest.mark.parametrize("symmetry", ["none", "rotate"])
def test_loading_and_saving_rewrites_no_tile_whose_variant_was_overlapped(
    scene, tmp_path, symmetry
):
    scenes.load(path := write_level(tmp_path, rows=6))
    scene.tilegen.symmetry = symmetry
    ops.generate()
    regenerate((1, 3))
    regenerate((3, 3), (4, 3), borders=True)
    repaint(tmp_path, (2, 0), kind="desert")
    ops.generate()
    save(path)
    before = contents(tmp_path)
    start_anew()
    scenes.load(path)
    save(path)
    assert not changed_files(tmp_path, before)


@pytest.mark.parametrize("name", ["other.toml", "elsewhere/world.toml"])
def test_a_project_under_another_name_has_maps_of_its_own(project, worked, name):
    scenes.load(project)
    before, other = contents(project.parent), project.parent / name
    other.parent.mkdir(exist_ok=True)
    save(other)
    set_level((0, 2), 220)
    save(other)
    assert not changed_files(project.parent, before) & before.keys()
    for each in ("height.png", "terrain.png"):
        project.with_name(each).unlink()
    assert_same_ground(build(other).heights, ground())


def test_a_tile_that_was_lifted_as_a_whole_loads_so(project):
    scenes.load(project)
    tiles()[3, 1].location.z += 10
    bpy.context.view_layer.update()
    lifted = ground()
    assert_same_ground(build(save(project)).heights, lifted)
    start_anew()
    scenes.load(project)
    assert_same_ground(ground(), lifted)
    assert tiles()[3, 1].location.z == pytest.approx(10, abs=1e-3)


def test_land_of_another_seed_is_spared_with_advice_that_works(project):
    text = project.read_text()
    project.write_text("seed = 7\n" + text.replace("saved_land", "# saved_land"))
    scenes.generate(project)
    project.write_text("seed = 7\n" + text)
    with pytest.raises(RuntimeError, match=r"another seed.*Overwrite") as error:
        save(project)
    assert "Load Project" not in str(error.value)
    assert_same_ground(build(save(project, overwrite=True)).heights, ground())


def test_a_repainted_tile_that_the_scene_leaves_alone_is_built_so_too(project):
    scenes.load(project)
    tiles()[3, 1].shape_key_add()
    repaint(project.parent, (3, 1), grey=220)
    ops.generate()
    assert_same_ground(build(save(project)).heights, ground())


def test_text_files_of_land_may_come_back_with_other_white_space(scene, tmp_path):
    scenes.generate(path := write_level(tmp_path))
    save(path)
    texts = [each for each in (tmp_path / "world_land").iterdir() if each.suffix != ".gz"]
    for each in texts:
        each.write_bytes(each.read_bytes().replace(b"\n", b"  \r\n") + b"\r\n")
    assert len(texts) == 2
    assert_same_ground(build(path).heights, ground())


def test_a_refined_crater_beside_a_dammed_river_is_saved(scene, tmp_path):
    scenes.generate(path := write_level(tmp_path, features=""))
    row, column = np.argwhere(scenes.layer("river_depth")[24:-24, 24:-24] > 0)[0] + 24
    scenes.sculpt(tiles()[key := (column // 16, row // 16)], np.s_[2:-2, 2:-2], (0, 0, 6))
    ops.generate()
    assert ".tilegen_beds" in tiles()[key].data.attributes
    x, y = 256 * key[0] + 128, -256 * key[1] - 128
    tilegen.impact((x, y, tilegen.from_scene().elevation(x, y)), depth=50, radius=25, refine=True)
    assert len(tiles()[key].data.vertices) > 17**2
    assert np.quantile(np.abs(build(save(path)).heights - ground()), 0.99) < 0.01
