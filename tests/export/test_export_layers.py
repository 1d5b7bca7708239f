"""The surfaces as layers, and the plugins' and engines' limits, by their own rules."""

import json
import shutil

import bpy
import numpy as np
import pytest
import scenes
from exported import export, exr, from_above, picture
from PIL import Image
from samples import write_hills, write_project

from tilegen.cli import main

ORDER = "grass forest_floor soil gravel rock scree sand snow mud road".split()  # noqa: SIM905
BARE = "scatter.enabled = false\ndrainage.enabled = false"


def light(values):
    share = values / 255
    return np.where(share < 0.04045, share / 12.92, ((share + 0.055) / 1.055) ** 2.4)


def test_each_engine_gets_the_surfaces_that_blender_has(scene, tmp_path):
    kinds = [["desert", "mountains"], ["forest", "hills"]]
    scenes.generate(write_project(tmp_path, [[20, 200], [60, 90]], kinds, more=BARE))
    stored = np.array([scenes.layer(f"surface_{name}") for name in ORDER])
    stored /= stored.sum(axis=0)
    assert (stored.max(axis=(1, 2)) > 0.3).sum() >= 4

    (chunk,) = export(tmp_path, "heightmap")["chunks"]
    grey = np.array([picture(tmp_path / chunk["surfaces"][name]) for name in ORDER])
    assert (grey.sum(axis=0) == 255).all()
    np.testing.assert_allclose(grey / 255, stored, atol=0.005)

    (chunk,) = export(tmp_path, "unity")["chunks"]
    splats = np.concatenate([picture(tmp_path / each) for each in chunk["surfaces"]], axis=-1)
    assert (splats.sum(axis=-1) == 255).all()
    np.testing.assert_allclose(splats[0, -1, :10] / 255, stored[:, 0, -1], atol=0.005)

    regions = export(tmp_path, "terrain3d")["chunks"][0]["terrain3d"]
    base = exr(tmp_path / regions["surfaces"]["control"]).view(np.uint32)[:33, :33] >> 27
    assert regions["surfaces"]["layers"] == ORDER
    np.testing.assert_allclose(
        np.take_along_axis(stored, base[None], 0)[0], stored.max(0), atol=1e-3
    )

    manifest = export(tmp_path, "hterrain", size=65)  # its least, so the pictures are alike
    square = manifest["chunks"][0]["hterrain"]
    # HTerrain multiplies its textures by the colour map, which it does not convert from sRGB.
    look = light(picture(tmp_path / manifest["chunks"][0]["masks"]["color"]))
    np.testing.assert_allclose(picture(tmp_path / square["color"]) / 255, look, atol=0.003)
    files = [manifest["surfaces"][name]["color"] for name in square["surfaces"]["layers"]]
    means = np.array([light(picture(tmp_path / e)[::4, ::4, :3]).mean((0, 1)) for e in files])
    splat, tint = (picture(tmp_path / square["surfaces"][e]) for e in ("splat", "color"))
    shown, darker = (splat / 255) @ means * tint / 255, tint.max(axis=-1) < 255
    assert darker.any()
    np.testing.assert_allclose(shown[darker], look[darker], atol=0.015)


def test_the_surfaces_of_tiles_that_store_none_are_worked_out(scene, tmp_path):
    grey, kinds = [[20, 20, 20, 250, 250]], [["desert", "desert", "plains", "plains", "plains"]]
    scenes.load(write_project(tmp_path, grey, kinds, "0 0 0 0 0\n", BARE, 8))
    scene.tilegen.snow_level, scene.tilegen.tile_size = 200, 100
    bpy.ops.tilegen.generate()
    for layers in (obj.data.attributes for obj in scenes.tiles().values()):
        for name in [each.name for each in layers if each.name.startswith("surface_")]:
            layers.remove(layers[name])
    files = export(tmp_path, "heightmap")["chunks"][0]["surfaces"]
    strongest = np.argmax([picture(tmp_path / files[name])[4] for name in ORDER], axis=0)
    assert [ORDER[n] for n in strongest[[2, 24, 39]]] == ["sand", "rock", "snow"]


@pytest.mark.slow
def test_textures_are_packed_for_each_engine_after_their_folder_is_gone(scene, tmp_path):
    (own := tmp_path / "own").mkdir()
    for role, color in {"color": (200, 40, 20), "normal": (128, 170, 248), "rough": 64}.items():
        Image.new("L" if role == "rough" else "RGB", (4, 4), color).save(own / f"sand_{role}.png")
    (own / "sizes.toml").write_text("sand = 1.5")
    scenes.generate(write_hills(tmp_path, 1, 1, more=f'look.textures = "own"\n{BARE}'))
    shutil.rmtree(own)
    wanted = {
        "unity": {
            "color": (200, 40, 20, 191),
            "normal": (128, 170, 248),
            "mask": (0, 255, 128, 191),
        },
        "unreal": {"color": (200, 40, 20, 128), "normal": (128, 85, 248), "roughness": 64},
        "terrain3d": {"color": (200, 40, 20, 128), "normal": (128, 170, 248, 64)},
    }
    for target, roles in wanted.items():
        surfaces = export(tmp_path, target, size=17)["surfaces"]
        assert (list(surfaces), surfaces["sand"]["size"]) == (ORDER, 1.5)
        for role, value in roles.items():
            np.testing.assert_allclose(
                picture(tmp_path / surfaces["sand"][role])[1, 1], value, atol=4
            )
    assert len({Image.open(tmp_path / each["color"]).size for each in surfaces.values()}) == 1


def test_a_direct_terrains_layer_is_ground(scene, tmp_path):
    path = write_project(tmp_path, np.arange(25).reshape(5, 5))
    path.write_text(path.read_text() + "direct = true\n")
    scenes.generate(path)
    manifest = export(tmp_path, "unreal", size=8)
    assert manifest["layers"] == {"ground": "ground"}
    assert manifest["chunks"][0]["weights"] == {"ground": "terrain_unreal_layer_ground.png"}
    assert "water" not in (tmp_path / "terrain_unreal.txt").read_text()
    assert [path.name for path in tmp_path.glob("*_layer_*")] == ["terrain_unreal_layer_ground.png"]


@pytest.mark.parametrize(
    ("tile", "moved", "spacing", "region"),
    [
        (64, 0, 8, 256),
        (2000, 0, 62.5, 256),
        (33, -701, 4.1, 256),
        (1, 0, 0.25, 256),
        (8, 5000, 1, 512),
    ],
)
def test_a_selection_lands_in_place_in_terrain3d(scene, tmp_path, tile, moved, spacing, region):
    scenes.load(write_hills(tmp_path, 2, 2, resolution=8, more=BARE))
    scene.tilegen.tile_size = tile
    bpy.ops.tilegen.generate()
    for obj in scenes.tiles().values():
        obj.location.x += moved
    scenes.select((1, 1))
    (chunk,) = export(tmp_path, "terrain3d", size=9)["chunks"]
    entry = chunk["terrain3d"]
    assert (entry["spacing"][0], entry["region_size"]) == (spacing, region)
    heights, control = (exr(tmp_path / entry[name]) for name in ("height", "control"))
    # Its importer floors the position to a region, and refuses what is over 16 of them away.
    corner = np.floor(np.divide(entry["position"], spacing * region) + 1e-9) * region
    assert corner.min() >= -16 * region and (corner + heights.shape[::-1]).max() <= 16 * region
    rows, columns = np.nonzero(control.view(np.uint32) & 4 == 0)
    x, y = (corner[0] + columns) * spacing, (corner[1] + rows) * -spacing
    edges = [x.min() - moved, x.max() - moved, -y.max(), -y.min()]
    assert edges == pytest.approx([tile, 2 * tile] * 2, abs=0.99 * spacing)
    some = len(x) // 2 + np.array([-1, 0, 1])
    np.testing.assert_allclose(heights[rows, columns][some], from_above(x[some], y[some]), atol=0.1)

    shape = chunk["shape"]
    assert len(set(shape["scale"])) == 1
    middle = np.fromfile(tmp_path / shape["height"], "<f4").reshape(9, 9)[4, 4] * shape["scale"][1]
    assert middle == pytest.approx(from_above(shape["position"][0], -shape["position"][2]), abs=0.1)


def in_regions(folder, target, more):
    source = write_hills(folder, 2, 4, resolution=4, more=more)
    more = ["--set", "export.region=2", "--set", "export.size=17", "--jobs", "1"]
    assert main([str(source), "--export", target, "--export-dir", str(folder), *more]) == 0
    return json.loads((folder / f"terrain_{target}.json").read_text())


def test_unitys_batch_import_gets_the_south_first(tmp_path):
    index = in_regions(tmp_path, "unity", BARE)
    south, north = (np.fromfile(e, "<u2") for e in sorted(tmp_path.glob("terrain_unity_*.raw")))
    assert south.mean() > north.mean()  # the hills rise that way
    assert (south[-33:] == north[:33]).all()
    assert ", -1024" in (tmp_path / "terrain_unity.txt").read_text().split("Start Position")[1]
    region = json.loads((tmp_path / index["chunks"][0]["manifest"]).read_text())
    assert region["surfaces"] == index["surfaces"]
    assert len(list(tmp_path.glob("*_texture_rock_albedo.png"))) == 1


def test_unreal_is_given_no_obj_and_its_steps_in_order(tmp_path):
    index = in_regions(tmp_path, "unreal", "drainage.enabled = false")
    for file in index["models"].values():
        assert file.endswith(".glb") and (tmp_path / file).exists()
    assert not list(tmp_path.glob("*.obj"))
    region = json.loads((tmp_path / index["chunks"][1]["manifest"]).read_text())
    assert set(region["scatter"]["models"].values()) <= set(index["models"].values())
    text = (tmp_path / "terrain_region000-001_unreal.txt").read_text()
    assert text.index("material") < text.index("Import from File")
    assert "Location                25600, 76800, " in text


def test_a_height_field_does_without_the_fbx_add_on(scene, tmp_path):
    scenes.load(write_hills(tmp_path, 1, 1, resolution=4, more=BARE))
    scene.tilegen.sea_level = 100
    bpy.ops.tilegen.generate()
    bpy.ops.preferences.addon_disable(module="io_scene_fbx")
    try:
        assert export(tmp_path, "unreal", size=8)["water"]["meshes"].endswith(".glb")
        with pytest.raises(RuntimeError, match="FBX add-on is off"):
            export(tmp_path, "fbx")
    finally:
        bpy.ops.preferences.addon_enable(module="io_scene_fbx")
