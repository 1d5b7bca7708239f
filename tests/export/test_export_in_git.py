"""An export that went through git, as it is set up on Windows, is still the terrain's own."""

import subprocess

import numpy as np
import pytest
import scenes
from disk import contents, to_crlf
from exported import export
from samples import write_hills

from tilegen.cli import main


@pytest.fixture
def out(scene, tmp_path):
    scenes.generate(write_hills(tmp_path, 2, 1, resolution=8))
    scenes.select()
    return tmp_path / "game"


@pytest.mark.parametrize("target", ["obj", "gltf", "unity", "unreal", "heightmap", "godot"])
@pytest.mark.slow
def test_line_ends_do_not_stop_the_next_export(out, target):
    export(out, target, scatter="list" if target in ("obj", "godot") else "none", chunk=1)
    assert len(to_crlf(out)) >= 2
    scenes.sculpt(scenes.tiles()[0, 0], np.s_[3, 3], (0, 0, 5))
    export(out, target, chunk=0, player=False)
    export(fresh := out.with_name("fresh"), target)
    now, wanted = contents(out), contents(fresh)
    assert now.keys() == wanted.keys()
    written_once = {"project.godot", ".gitattributes", ".gitignore", f"terrain_{target}.json"}
    written_once |= {name for name in now if name.endswith(".fbx")}  # which holds its date
    assert {name for name in now if now[name] != wanted[name]} <= written_once


def test_an_edit_shows_whatever_its_line_ends(out):
    export(out, "obj")
    with (out / "terrain_obj.obj").open("ab") as file:
        file.write(b"# mine\n")
    to_crlf(out)
    with pytest.raises(RuntimeError, match="nothing was written"):
        export(out, "obj")


def test_line_ends_do_not_undo_finished_regions(tmp_path, capfd):
    command = [str(write_hills(tmp_path, 2, 1, resolution=8)), "--export", "obj", "--jobs", "1"]
    command += ["--export-dir", str(tmp_path / "out")]
    assert main(command) == 0
    to_crlf(tmp_path / "out")
    assert main(command) == 0
    assert "Regions built: 0." in capfd.readouterr().out


@pytest.mark.install
def test_a_godot_project_comes_out_of_git_as_it_went_in(out):
    def git(*arguments):
        settings = "core.autocrlf=true", "user.name=test", "user.email=test@example.invalid"
        command = ["git", *(word for each in settings for word in ("-c", each)), *arguments]
        subprocess.run(command, cwd=out, check=True, capture_output=True)

    export(out, "godot")
    written = contents(out)
    (out / ".godot").mkdir()
    (out / ".godot" / "cache").touch()
    for command in ("init", "add .", "commit -m level", "clone . ../clone"):
        git(*command.split())
    cloned = contents(out.with_name("clone"))
    assert {name: data for name, data in cloned.items() if name.split("/")[0] != ".git"} == written
