"""The files of the `godot` target's scene. test_godot4.py has Godot itself judge them."""

import json
import re
import runpy

import bpy
import numpy as np
import pytest
import scenes
from disk import contents
from exported import Glb, export, from_above, picture
from promises import as_toml, write_level
from samples import ROOT, write_hills, write_project

from tilegen.cli import main
from tilegen.export.targets.godot_text import Scene, node_name


@pytest.fixture
def out(scene, tmp_path):
    scenes.generate(write_hills(tmp_path, 2, 1, resolution=8))
    scenes.select()
    scene.tilegen.export.scatter = "none"
    return tmp_path / "game"


def named(folder):
    """The files that the scenes need."""
    texts = (each.read_text(encoding="utf-8") for each in folder.glob("*.tscn"))
    return {name for text in texts for name in re.findall(r'ext_resource.* path="(.*?)"', text)}


@pytest.mark.slow
def test_what_godot_and_the_user_change_stays_and_stops_nothing(out):
    export(out, "godot", chunk=1)
    assert "Player" in (out / "terrain.tscn").read_text()
    export(out, "godot", player=False)
    assert "Player" not in (out / "terrain.tscn").read_text()
    changed = ["terrain.tscn", "project.godot", "terrain_godot_scene_c00_r00.glb.import"]
    for name in changed:
        (out / name).write_text((out / name).read_text() + "; saved by Godot\n")
    (out / "terrain_godot_scene_sun.gd.uid").write_text("uid://b")
    before = contents(out)
    export(out, "godot", chunk=0, overwrite=True)
    export(out, "godot", overwrite=False)
    after = contents(out)
    assert all(after[name] == before[name] for name in [*changed, "terrain_godot_scene_sun.gd.uid"])
    assert not list(out.glob("*c01_r00*")) and named(out) <= after.keys()


def test_no_project_is_put_in_another_or_among_other_files(out, capfd):
    out.mkdir()
    (out / "terrain.tscn").write_text("mine")
    export(out, "godot")
    assert "terrain.tscn is yours" in "".join(capfd.readouterr())
    assert (out / "terrain.tscn").read_text() == "mine" and not (out / "project.godot").exists()
    (out / "project.godot").write_text("")
    export(out / "levels" / "one", "godot")
    assert len(list(out.rglob("project.godot"))) == 1


def test_the_sun_is_the_scenes_and_the_backdrop_is_no_loss(out):
    bpy.ops.tilegen.set_up_render()
    bpy.data.objects["Terrain Sun"].rotation_euler = 1, 0, 0  # in the south
    scenes.select()
    export(out, "godot")
    turn = re.search(r'"Sun".*\nrotation = Vector3\((.*)\)', (out / "terrain.tscn").read_text())[1]
    down, heading, _ = map(float, turn.split(","))
    assert (down, np.cos(heading)) == pytest.approx((1 - np.pi / 2, 1), abs=1e-4)
    assert "Backdrop" not in (out / "terrain_godot.txt").read_text()


def test_gltf_tells_godot_how_to_import_it(out):
    export(out, "gltf", scatter="list")
    assert "meshes/generate_lods=false" in (out / "terrain_gltf.glb.import").read_text()
    assert 'importer="keep"' in (out / "terrain_gltf_scatter.csv.import").read_text()


def test_the_ground_its_surfaces_and_its_levels(scene, tmp_path):
    scenes.generate(write_hills(tmp_path, 1, 1, more='look.style = "realistic"'))
    scenes.select()
    start = export(out := tmp_path / "game", "godot", scatter="none")["scene"]["start"]["position"]
    assert 0 < start[1] - from_above(start[0], -start[2]) < 1
    glb = Glb(out / "terrain_godot_scene_c00_r00.glb")
    x, y, z = glb.triangles("lod0-col").mean(axis=1)[::9].T
    np.testing.assert_allclose(z, from_above(x, y), atol=1e-3)
    assert len(glb.triangles("lod3")) < len(glb.triangles("lod0"))
    ranges = re.findall(r"range_\w+ = (.*)", (out / "terrain_godot_level.tscn").read_text())
    assert ranges[1:-1:2] == ranges[2::2] and ranges[0] == ranges[-1] == "0.0"
    grass = scenes.fetch(scenes.tiles()[0, 0].data.attributes["surface_grass"].data, "value", 1)
    stored = picture(out / "terrain_godot_scene_c00_r00_stack5.png")[:17, :, 0] / 255
    np.testing.assert_allclose(stored.ravel(), grass.ravel(), atol=0.003)
    assert all((out / name).is_file() for name in named(out))
    assert "fix_alpha_border=false" in (out / "terrain_godot_scene_noise.png.import").read_text()


def test_regions_share_one_scene_and_resume_after_godots_import(tmp_path, capfd):
    path, out = write_level(tmp_path, "road"), tmp_path / "game"
    command = [str(path), "--export", "godot", "--export-dir", str(out), "--jobs", "1"]
    command += ["--set", "export.region=4", "--set", "export.scatter=none"]
    assert main(command) == 0
    assert all((out / name).is_file() for name in [*named(out), "project.godot"])
    assert len([name for name in named(out) if name.endswith("_level.tscn")]) == 2
    assert any(name.endswith("_roads.glb") for name in named(out))
    for each in out.glob("*.import"):
        each.write_text("Godot's")
    (out / "terrain_region001-000_godot_level.tscn").unlink()
    assert main(command) == 0
    assert "built: 1." in capfd.readouterr().out
    assert {each.read_text() for each in out.glob("*.import")} == {"Godot's"}


@pytest.mark.parametrize("name", ['a"]\n[node name="b', "back\\", "../道:%", "\0\ud800", ""])
def test_a_name_stays_text(name):
    scene = Scene("Level")
    scene.node(node_name(name, ()), note=name)
    *_, head, note = bytes(scene).decode().splitlines()
    assert re.fullmatch(r'\[node name="[^".:@/%\\]+" parent="\." type="Node3D"\]', head)
    assert len(json.loads(note.removeprefix("note = "))) == len(name)


def test_the_zip_holds_the_templates():
    packed = runpy.run_path(ROOT / "tools/build_zip.py")["contents"]([]).values()
    assert set((ROOT / "tilegen/export/targets/godot_templates").iterdir()) <= set(packed)


def test_an_own_model_may_have_the_name_of_one_that_the_style_lacks(scene, tmp_path):
    bpy.ops.mesh.primitive_cube_add()
    bpy.context.object.name = "outcrop_big"
    more = 'look.style = "stylized"\n'
    more += 'types.hills.scatter.crags = {object = "outcrop_big", density = 5}'
    scenes.generate(write_hills(tmp_path, 1, 1, resolution=8, more=more))
    scenes.select()
    export(out := tmp_path / "game", "godot")
    assert len(Glb(out / "terrain_godot_scene_models.glb").triangles("full_outcrop_big")) == 12


def test_regions_keep_markers_and_boundaries_and_start_within(tmp_path, capfd):
    path, out = write_level(tmp_path, "road"), tmp_path / "game"
    ring = [[420, -400], [470, -400], [470, -450], [420, -450]]
    play = {
        "pen": {"kind": "boundary", "points": ring},
        "far": {"kind": "marker", "points": [[50, -50]]},
    }
    path.write_text(path.read_text() + as_toml(**play))
    more = ["--export-dir", str(out), "--set", "export.region=3", "--set", "export.scatter=none"]
    assert main([str(path), "--export", "godot", "--jobs", "1", *more]) == 0
    assert '"pen" breaks its promise. One can walk out' in capfd.readouterr().err
    plays = [json.loads(each.read_text())["play"] for each in out.glob("*region*.json")]
    assert [marker["name"] for each in plays for marker in each["markers"]] == ["far"]
    assert any(wall["from"][::2] == [420, 400] for each in plays for wall in each["walls"])
    player = (out / "terrain.tscn").read_text().partition('name="Player"')[2]
    x, _, z = map(float, re.search(r"position = Vector3\((.*)\)", player)[1].split(","))
    assert 420 < x < 470 and 400 < z < 450


@pytest.mark.slow
def test_a_lower_quality_is_smaller_and_the_same_again_rewrites_nothing(scene, tmp_path):
    scenes.generate(write_level(tmp_path, "road"))
    scenes.select()
    sizes = []
    for quality in ("full", "mobile"):
        export(out := tmp_path / quality, "godot", quality=quality, scatter="none")
        sizes.append(sum(each.stat().st_size for each in out.iterdir()))
    assert sizes[1] < 0.7 * sizes[0]
    before = {each: each.stat().st_mtime_ns for each in out.iterdir() if each.suffix != ".json"}
    export(out, "godot")
    assert {each: each.stat().st_mtime_ns for each in before} == before


def test_a_mobile_road_is_cut_up_both_ways_so_that_it_shows_nearby(scene, tmp_path):
    path = write_project(
        tmp_path, [[50]] * 8, [["plains"]] * 8, "0\n" * 8, "drainage.enabled = false"
    )
    path.write_text(
        path.read_text() + as_toml(it={"kind": "road", "points": [[99, -20], [99, -2020]]})
    )
    scenes.generate(path)
    scenes.select()
    export(out := tmp_path / "game", "godot", quality="mobile", scatter="none")
    assert (out / "terrain_godot_level.tscn").read_text().count('parent="Roads/roads"') >= 4
