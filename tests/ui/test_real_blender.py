"""The zip and build.py in a Blender program, which has no Pillow of its own."""

import subprocess

import bpy
import numpy as np
import pytest
import scenes
from blender_program import blender, install
from encoders import write_png
from exported import exr, picture
from samples import ROOT, project, write_hills

import tilegen
from tilegen.cli import main

pytestmark = pytest.mark.blender


def test_build_py_from_a_checkout(tmp_path, scene):
    result = blender(tmp_path, "-b", "-P", ROOT / "build.py")
    assert result.returncode == 0, result.stderr
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out/island.blend"))
    np.testing.assert_allclose(
        scenes.heights(), tilegen.build(project("island")).heights, atol=1e-3
    )
    assert scenes.worst_mismatch(scenes.points) < 1e-3
    assert np.degrees(scenes.worst_mismatch(scenes.normals)) <= 0.2


def test_bad_input_makes_blender_exit_2(tmp_path):
    result = blender(tmp_path, "-b", "-P", ROOT / "build.py", "--", "--height", "missing.png")
    assert result.returncode == 2
    assert "missing.png: there is no such file" in result.stderr
    assert "Traceback" not in result.stderr


def test_regions_on_two_processes(tmp_path):
    more = ["--export", "unity", "--jobs", "2", "--set", "export.region=2"]
    result = blender(tmp_path, "-b", "-P", ROOT / "build.py", "--", project("corners"), *more)
    assert result.returncode == 0, result.stderr
    assert len(list(tmp_path.glob("out/unity/*region*.raw"))) == 2


def test_regions_have_the_same_pictures_as_the_pip_package(tmp_path):
    more = [str(project("corners")), "--export", "heightmap", "--set", "export.region=2"]
    result = blender(tmp_path, "-b", "-P", ROOT / "build.py", "--", *more, "--jobs", "2")
    assert result.returncode == 0, result.stderr
    assert main([*more, "--jobs", "1", "--export-dir", str(tmp_path / "pip")]) == 0
    for pattern, read in (("*.png", picture), ("*.exr", exr)):
        paths = list(tmp_path.glob(f"pip/*_region{pattern}"))
        assert paths
        for path in paths:
            own = read(tmp_path / "out/heightmap" / path.name)
            np.testing.assert_allclose(own, read(path), atol=1)  # their numpys differ


def test_the_zip_brings_its_own_pillow(installed):
    result = blender(installed, "-b", "--python-expr", "import PIL.Image; print(PIL.__file__)")
    assert str(installed / "extensions") in result.stdout


def test_the_zip_writes_a_scene_for_godot(installed, tmp_path):
    steps = (
        f"ops.load_project(filepath={str(write_hills(tmp_path, 2, 1))!r})",
        "ops.generate()",
        f"ops.export(target='godot', directory={str(tmp_path / 'game')!r})",
    )
    script = "; ".join(["import bpy", "ops = bpy.ops.tilegen", *steps])
    result = blender(installed, "-b", "--python-exit-code", 1, "--python-expr", script)
    assert result.returncode == 0, result.stderr
    assert "move_and_slide" in (tmp_path / "game/terrain_godot_scene_player.gd").read_text()


FIRST_CLICK = """
import sys, bpy, numpy as np
bpy.context.scene.tilegen.resolution = 8
assert bpy.ops.tilegen.generate() == {"FINISHED"}
assert sum(obj.name.startswith("tile_") for obj in bpy.data.objects) == 256
tilegen = sys.modules["bl_ext.user_default.tilegen"]
for kind in "0246":
    assert (tilegen.read_height_map(kind + ".png") == np.load("deep.npy") / 65535).all()
assert ("PIL.Image" in sys.modules) == (sys.argv[-1] == "built")
"""


@pytest.mark.parametrize("which", ["built", "repository"])
def test_each_zip_builds_the_island_and_reads_16_bits(request, tmp_path, which):
    """The built one does so with the Pillow that it ships, which need not be the tests' own."""
    if which == "built":
        folder = request.getfixturevalue("installed")
    else:
        git = ["git", "-C", ROOT, "archive", "--prefix=tilegen-main/", "-o", tmp_path / "repo.zip"]
        subprocess.run([*git, "HEAD"], check=True)
        folder = install(tmp_path, tmp_path / "repo.zip")
    np.save(folder / "deep.npy", deep := np.array([[0, 1, 258], [32768, 50001, 65535]]))
    for kind, greys, alphas in ((0, 1, 0), (2, 3, 0), (4, 1, 1), (6, 3, 1)):
        write_png(folder / f"{kind}.png", np.dstack([deep] * greys + [deep | 1] * alphas), kind)
    script = ["--python-exit-code", 1, "--python-expr", FIRST_CLICK, "--", which]
    result = blender(folder, "-b", *script)
    assert result.returncode == 0, result.stdout + result.stderr


def test_build_py_beside_the_installed_extension(installed):
    result = blender(installed, "-b", "-P", ROOT / "build.py", "--", project("corners"))
    assert result.returncode == 0
    assert "Traceback" not in result.stdout + result.stderr
