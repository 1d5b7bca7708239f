"""The command line writes all of its outputs whole, or none, and never over an input."""

import shutil
import sys
from pathlib import Path

import bpy
import pytest
from disk import contents, room_for, symlink
from samples import write_hills

from tilegen.cli import main

EXPORT = "--export obj --export-dir level"


def run(command):
    return main(command.split())


def write_world(folder, columns=2):
    folder.mkdir()
    write_hills(folder, columns, 2, resolution=4, more="scatter.enabled = false")


@pytest.fixture(autouse=True)
def here(scene, tmp_path, monkeypatch):
    write_world(tmp_path / "here")
    monkeypatch.chdir(tmp_path / "here")
    return tmp_path / "here"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("world.toml --shaded-map height.png", "made from this file"),
        ("world.toml --render link.png", "made from this file"),
        ("a.blend --shaded-map terrain.png", "made from this file"),
        ("world.toml --save-maps world.toml", "made from this file"),
        ("world.toml --shaded-map a.png --render a.png", "two outputs"),
        ("world.toml --shaded-map locked.png", "read-only"),
        # These show only once other outputs have been made.
        ("world.toml --save-maps new/world.toml --shaded-map new/height.png", "two outputs"),
        ("world.toml --shaded-map level/terrain_obj_ground_c00_r00.png", "two outputs"),
        ("world.toml --save-maps taken.toml", "already there"),
    ],
)
def test_a_refused_output_stops_all_the_others(here, capsys, command, message):
    assert run("world.toml --out a.blend") == 0
    if "link.png" in command:
        symlink(Path("link.png"), Path("terrain.png"))
    Path("locked.png").touch(0o444)
    Path("taken_height.png").touch()
    before = contents(here)
    assert run(f"{command} --seed 5 --out a.blend {EXPORT} --set export.chunk=1") == 2
    assert message in capsys.readouterr().err
    assert contents(here) == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot limit what Blender writes")
@pytest.mark.parametrize("share", [0.01, 0.5, 0.99])
def test_a_blend_that_is_cut_short_never_replaces_a_good_one(here, capsys, share):
    assert run("world.toml --out a.blend") == 0
    before, _ = contents(here), capsys.readouterr()
    with room_for(int(share * len(before["a.blend"]))):
        code = run("world.toml --out a.blend --shaded-map map.png")
    said = capsys.readouterr()
    # With the least room, drawing the textures may fail first.
    named = "a.blend: cannot write" if share > 0.1 else "cannot write"
    assert (code, named in said.err, "Wrote" in said.out) == (2, True, False)
    assert contents(here) == before


def test_a_linked_blend_is_written_through_and_its_last_version_kept(here):
    assert run("world.toml --out store/real.blend") == 0
    first = Path("store/real.blend").read_bytes()
    symlink(Path("a.blend"), Path("store/real.blend"))
    assert run("a.blend --seed 5 --out a.blend") == 0
    assert Path("a.blend").is_symlink()
    assert Path("store/real.blend1").read_bytes() == first
    bpy.ops.wm.open_mainfile(filepath=str(here / "store/real.blend"))
    assert bpy.context.scene.tilegen.seed == 5


@pytest.mark.slow
def test_a_world_replaces_its_own_export_and_no_other(here, monkeypatch, capsys):
    grounds = []
    for source in ("world.toml", "world.toml --seed 5", "out/world.blend --seed 6", "world.toml"):
        assert run(f"{source} {EXPORT}") == 0
        grounds.append(Path("level/terrain_obj.obj").read_bytes())
    assert (len(set(grounds)), grounds[0]) == (3, grounds[3])
    monkeypatch.chdir(here.parent)  # Windows moves no folder that is a process's current one
    monkeypatch.chdir(moved := Path(shutil.move(here, here.with_name("moved"))))
    assert run(f"world.toml {EXPORT}") == 0
    write_world(moved / "other", 3)
    before = contents(moved)
    assert run(f"other/world.toml {EXPORT}") == 2
    assert "no export of this terrain" in capsys.readouterr().err
    assert contents(moved) == before
