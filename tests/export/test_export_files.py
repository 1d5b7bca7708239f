"""An export arrives whole, and harms nothing."""

import re
from pathlib import Path

import bpy
import pytest
import scenes
from disk import contents
from exported import export
from hypothesis import given
from hypothesis import strategies as st
from samples import project, write_hills, write_project

from tilegen.cli import main
from tilegen.export.folder import REGIONS, Owner
from tilegen.export.names import safe_name


@pytest.fixture
def out(scene, tmp_path):
    scenes.generate(write_hills(tmp_path, 2, 2, resolution=8))
    scene.tilegen.export.scatter = "none"
    return tmp_path / "engine"


def test_exporting_again_replaces_only_its_own(out):
    export(out, "obj", chunk=1)
    (out / "notes.txt").write_text("mine")
    (out / "terrain_obj_ground_c00_r00.png").write_text("repainted")
    listed = export(out, "obj", chunk=0)["files"]
    kept = {"notes.txt", "terrain_obj_ground_c00_r00.png", "terrain_obj.json"}
    assert {each.name for each in out.iterdir()} == {*listed, *kept}


@pytest.mark.parametrize("name", ["terrain_unity.raw", "terrain_unity.json", "terrain_unity.txt"])
def test_a_changed_file_is_overwritten_only_when_asked(out, name):
    export(out, "unity")
    (out / name).write_text("[1]")
    before = contents(out.parent)
    with pytest.raises(RuntimeError, match=r"terrain_unity.*nothing was written.*Overwrite"):
        export(out, "unity")
    assert contents(out.parent) == before
    export(out, "unity", overwrite=True)
    assert (out / name).read_bytes() != b"[1]"


def test_another_terrains_export_and_an_edited_manifest_are_kept(out):
    export(out, "obj")
    manifest = out / "terrain_obj.json"
    text = manifest.read_text()
    manifest.write_text(text.replace("{", '{"mine": 1,', 1))
    with pytest.raises(RuntimeError, match="nothing was written"):
        export(out, "obj")
    manifest.write_text(text)
    bpy.ops.tilegen.generate(new_terrain=True)
    scenes.select(*(o for o in bpy.context.scene.objects if re.match(r"tile.*\.001", o.name)))
    with pytest.raises(RuntimeError, match="nothing was written"):
        export(out, "obj")


FIRST = Owner("land", "id 1", ("/game/world.toml", "/game/height.png", "/game/land.blend"))
ELSEWHERE = ("/copy/world.toml", "/copy/height.png", "/copy/land.blend")


@pytest.mark.parametrize(
    ("changes", "folder", "owns", "owns_if_from_0_1"),
    [
        ({"name": "renamed", "made_from": ELSEWHERE}, "/game/level", True, True),
        ({"id": "id 2"}, "/game/level", True, True),
        ({"id": "id 2", "made_from": ELSEWHERE}, "/copy/level", True, True),
        ({"id": "id 2", "made_from": ELSEWHERE}, "/game/level", False, True),
        ({"id": "id 2", "others": {"id 1", "land"}}, "/game/level", False, False),
        ({"name": REGIONS}, "/game/level", False, False),
    ],
    ids=["saved as", "built anew", "moved together", "another world", "a neighbour", "regions"],
)
def test_whose_export_it_is(changes, folder, owns, owns_if_from_0_1):
    owner = FIRST._replace(**changes)
    assert owner.owns(FIRST.marks(Path("/game/level")), Path(folder)) == owns
    assert owner.owns({"terrain": "land"}, Path(folder)) == owns_if_from_0_1


def test_a_terrain_keeps_its_export_through_a_rebuild_and_save_as(scene, out):
    export(out, "obj")
    first = contents(out)
    scene.tilegen.seed = 5
    bpy.ops.tilegen.generate()
    scenes.save_and_reopen(out.with_name("land.blend"))
    scenes.select()
    export(out, "obj")
    second = contents(out)
    assert second["terrain_obj.obj"] != first["terrain_obj.obj"]
    bpy.ops.wm.read_homefile(use_empty=True)
    (other := out.with_name("other")).mkdir()
    scenes.generate(write_hills(other, 3, 2, resolution=4))
    with pytest.raises(RuntimeError, match="no export of this terrain"):
        export(out, "obj", scatter="none")
    assert contents(out) == second


@pytest.mark.parametrize("method", ["write_bytes", "replace"])
@pytest.mark.parametrize("nth", [1, 4, 7])
def test_a_full_disk_leaves_the_last_export(out, monkeypatch, method, nth):
    export(out, "heightmap")
    before, real, calls = contents(out.parent), getattr(Path, method), []
    scenes.sculpt(scenes.tiles()[0, 0], (3, 3), (0, 0, 5))

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) == nth:
            raise OSError(28, "No space left on device")
        return real(*arguments)

    monkeypatch.setattr(Path, method, failing)
    with pytest.raises(RuntimeError, match="No space left"):
        export(out, "heightmap")
    assert contents(out.parent) == before


def test_odd_type_names_make_safe_files(scene, tmp_path):
    names = ["../up", "CON", "a:b", "A?B", "森", "Forêt"]
    table = "".join(f'["{n}"]\ncolor = "#0{i}0000"\n' for i, n in enumerate(names))
    (tmp_path / "types.toml").write_text(table, encoding="utf-8")
    path = write_project(tmp_path, [[9] * 6], [[(i, 0, 0) for i in range(6)]], resolution=4)
    path.write_text(path.read_text() + 'dictionary = "types.toml"\n')
    scenes.generate(path)
    manifest = export(tmp_path / "out", "unreal", name="../my level")
    assert manifest["layers"] == dict(
        zip(["up", "CON", "a_b", "A_B_2", "type", "Foret"], names, strict=True)
    )
    assert all(each.name.startswith("my_level_unreal") for each in (tmp_path / "out").iterdir())


@given(st.lists(st.text(), max_size=5))
def test_names_are_plain_and_distinct(texts):
    names = []
    for text in texts * 2:
        names.append(safe_name(text, "type", names))
    assert all(re.fullmatch(r"[A-Za-z0-9]\w{0,45}", each, re.ASCII) for each in names)
    assert len({each.lower() for each in names}) == len(names)


def test_the_operator_needs_a_folder_and_remembers_it(out):
    with pytest.raises(RuntimeError, match="no folder"):
        bpy.ops.tilegen.export()
    export(out, "gltf")
    bpy.context.scene.tilegen.export.target = "unity"
    bpy.ops.tilegen.export()
    assert (out / "terrain_unity.raw").is_file()


def test_the_command_line(add_on, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    start = [str(project("corners")), "--set", "scatter.enabled=false", "--export"]
    assert main([*start, "unity", "--export-tiles", "3,0"]) == 2
    assert "no such tile" in capfd.readouterr().err
    assert main([*start, "unity", "--set", "export.high=1"]) == 2
    assert not list(tmp_path.iterdir())
    assert main([*start, "unity", "--export-tiles", "2,1:1,0"]) == 0
    assert (tmp_path / "out/unity/terrain_part1-0-2-2_unity.raw").stat().st_size == 2 * 33 * 33
    again = ["out/world.blend", "--export", "gltf", "--export-dir", "g", "--set", "export.chunk=2"]
    assert main(again) == 0
    assert len(list(tmp_path.glob("g/*_c0*.glb"))) == 2
