import os
import subprocess
import sys

import bpy
import pytest
import scenes
from PIL import Image
from samples import ROOT, project, repaint, write_country, write_hills

import tilegen
from tilegen.cli import main

CORNERS = project("corners")
pytestmark = pytest.mark.usefixtures("scene")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return main([str(argument) for argument in arguments])


def saved_heights(path):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return scenes.heights()


@pytest.mark.slow
def test_with_no_arguments_build_py_writes_the_island(tmp_path):
    command = [sys.executable, ROOT / "build.py"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert f"Wrote out{os.sep}island.blend" in result.stdout
    assert "100%" in result.stderr
    expected = tilegen.build(project("island")).heights
    assert (saved_heights(tmp_path / "out/island.blend") == expected).all()


def test_flags_override_the_project_and_fill_the_panel(tmp_path):
    arguments = ["--seed", 9, "--set", "borders.method=classic", "--set", "grid.resolution = 8"]
    assert run(CORNERS, *arguments, "--out", "a.blend") == 0
    overrides = {"seed": 9, "borders.method": "classic", "grid.resolution": 8}
    assert (saved_heights(tmp_path / "a.blend") == tilegen.build(CORNERS, overrides).heights).all()
    assert bpy.context.scene.tilegen.seed == 9


def test_a_height_map_alone_is_enough(tmp_path):
    assert run("--height", CORNERS.with_name("height.png")) == 0
    assert saved_heights(tmp_path / "out/height.blend").shape == (129, 193)


def test_pictures_are_written(tmp_path):
    assert run(CORNERS, "--out", "a.blend") == 0
    bpy.context.scene.render.resolution_percentage = 5
    bpy.ops.wm.save_mainfile()
    assert run("a.blend", "--render", "new/view.png", "--shaded-map", "map.png") == 0
    assert [Image.open(name).size for name in ("new/view.png", "map.png")] == [(64, 36), (49, 33)]


def test_a_saved_stage_can_be_continued(tmp_path):
    assert run(CORNERS, "--stage", "blockout", "--out", "a.blend") == 0
    assert len(set(saved_heights(tmp_path / "a.blend").ravel())) == 6
    assert run("a.blend", "--stage", "blur", "--out", "b.blend") == 0
    assert (saved_heights(tmp_path / "b.blend") == tilegen.build(CORNERS).heights).all()


def test_regenerate_in_a_saved_file_is_the_buttons(tmp_path):
    assert run(write_hills(tmp_path), "--out", "a.blend") == 0
    scenes.select((2, 1))
    bpy.ops.tilegen.regenerate()
    expected = scenes.heights()
    assert run("a.blend", "--regenerate", "2,1", "--out", "b.blend") == 0
    assert (saved_heights(tmp_path / "b.blend") == expected).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.toml"], "missing.toml: there is no such file"),
        (["missing.blend"], "missing.blend: there is no such file"),
        (["kept.blend"], "cannot open it"),
        (["--height", CORNERS], "not a picture"),
        ([CORNERS.with_name("height.png")], "not a text file"),
        (["--preset", "iland"], 'Did you mean "island"'),
        (["--set", "seed"], "KEY=VALUE"),
        (["--set", "grid.resolution=many"], "whole number"),
        ([CORNERS, "--regenerate", "3,0"], "from 0,0 to 2,1"),
        ([CORNERS, "--out", "kept.blend/inside.blend"], "Choose another folder"),
        ([CORNERS, "--render", "view.jpg"], "ends in .png"),
        ([CORNERS, "--out", "land.png"], "ends in .blend"),
    ],
)
def test_bad_input_exits_2_and_touches_no_file(tmp_path, capsys, arguments, message):
    (tmp_path / "kept.blend").write_text("mine")
    assert run("--out", "kept.blend", *arguments) == 2
    assert message in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("kept.blend", "mine")
    ]


def test_help_lists_the_settings(capsys):
    with pytest.raises(SystemExit, match="0"):
        run("--help")
    assert "grid.tile_size" in capsys.readouterr().out


def test_update_changes_only_what_was_repainted(scene, tmp_path, capsys):
    source, out = str(write_country(tmp_path)), str(tmp_path / "land.blend")
    assert main([source, "--set", "tiles.x6_y5.level=300", "--out", out]) == 0
    before = scenes.read_ground_and_water()
    assert scenes.points(scenes.tiles()[6, 5])[-1, -1, 2] > 250
    repaint(tmp_path, (1, 1), grey=250)
    assert main([out, "--update", "--out", out]) == 0
    assert "1 tile changed, 8 neighbours affected" in capsys.readouterr().out
    assert set() < scenes.reshaped_since(before) <= scenes.within(1, (1, 1))
    assert main([source, "--update", "--out", out]) == 2
