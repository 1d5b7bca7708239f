"""Exported stones look as they do in the scene."""

import io

import numpy as np
import pytest
import scenes
from exported import Glb, export, picture
from PIL import Image
from samples import write_project

from tilegen.cli import main

STONES = """look.textures = "textures"
[types.hills]
rock = "#808080"
scatter.boulders = { model = "rock", density = 40 }
[types.plains]
rock = "#C04040"
scatter.boulders = { model = "rock", density = 20 }
"""


@pytest.mark.parametrize("in_regions", [False, True])
def test_stones_have_the_users_texture_in_their_types_colour(scene, tmp_path, in_regions):
    (tmp_path / "textures").mkdir()
    Image.new("RGB", (8, 8), (120, 120, 120)).save(tmp_path / "textures" / "rock_color.png")
    kinds, out = [["hills", "hills", "plains", "plains"]], tmp_path / "out"
    path = write_project(tmp_path, [[50] * 4], kinds, "0 0 0 0\n", STONES, 8)
    if in_regions:
        more = ["--set", "export.region=2", "--set", "export.scatter=list", "--jobs", "1"]
        assert main([str(path), "--export", "gltf", "--export-dir", str(out), *more]) == 0
    else:
        scenes.generate(path)
        scenes.select()
        export(out, "gltf", scatter="list")
    rows = [e.split(",") for file in out.glob("*.csv") for e in file.read_text().split()[1:]]
    stones = [(name, float(x)) for name, x, *_ in rows if name.startswith("rock")]
    is_red = {}
    for name in dict(stones):
        glb = Glb(out / f"terrain_gltf_model_{name}.glb")
        pixels = picture(io.BytesIO(glb.view(glb.json["images"][0]["bufferView"])))
        assert np.ptp(pixels, axis=(0, 1)).max() <= 1
        is_red[name] = pixels[0, 0, 0] > 2 * pixels[0, 0, 1]
    assert {is_red[name] for name, x in stones if x < 380} == {False}
    assert {is_red[name] for name, x in stones if x > 640} == {True}
