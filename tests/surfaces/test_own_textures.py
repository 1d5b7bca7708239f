"""A folder of the user's textures in place of surfaces."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from samples import ROOT, load, project

from tilegen import InputError
from tilegen.maps.texture_folder import read_textures
from tilegen.surfaces.blend import mean_colors
from tilegen.surfaces.catalogue import SURFACES
from tilegen.surfaces.chosen import surfaces_of, texture_set

RED, UP, DOWN = (200, 40, 20), (128, 170, 248), (128, 85, 248)
NAMES = {
    "grass/Grass004_2K-JPG{}.png": {
        "_Color": RED,
        "_NormalGL": UP,
        "_NormalDX": DOWN,
        "_Roughness": 64,
        "": 9,
    },
    "Grass/textures/rough_grass_{}_2k.png": {
        "diff": RED,
        "nor_dx": DOWN,
        "arm": (9, 64, 9),
        "ao": 9,
    },
    "grass_ugsnfawlw_4K_{}.png": {"Albedo": RED, "Normal": UP, "Gloss": 191, "Cavity": 9},
    "grass lawn/Lawn_{}.tga": {"Base_Color": RED, "Normal_DirectX": DOWN, "roughness": 64},
    "grass/GroundGrassGreen002_{}_2K_METALNESS.png": {
        "COL_VAR1": RED,
        "COL_VAR2": UP,
        "NRM": UP,
        "ROUGHNESS": 64,
        "METALNESS": 9,
    },
    "grass/Poliigon_GrassPatchy_4585_{}.png": {"BaseColor": RED, "Normal": UP, "Roughness": 64},
    "grass/T_vd3lebi_2K_{}.png": {"D": RED, "N": UP, "ORDp": (9, 64, 9)},
    "grass/Plane_Lawn_{}.png": {
        "BaseColor": RED,
        "Normal_OpenGL": UP,
        "OcclusionRoughnessMetallic": (9, 64, 9),
    },
}


def write(path, color, size=(8, 8)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L" if isinstance(color, int) else "RGB", size, color).save(path)


def world_with(folder, **more):
    return load(
        project("corners"), {"look.style": "realistic", "look.textures": str(folder)} | more
    )


@pytest.mark.parametrize("pattern", NAMES)
def test_each_makers_names_give_the_same_texture(tmp_path, pattern):
    for role, color in NAMES[pattern].items():
        write(tmp_path / pattern.format(role), color)
    surfaces = surfaces_of(world_with(tmp_path))
    color, normal = texture_set(surfaces["grass"])
    np.testing.assert_allclose(color[3, 3], (*RED, 128), atol=2)
    np.testing.assert_allclose(normal[3, 3], (*UP, 64), atol=4)
    assert (surfaces["grass"].mean, surfaces["grass"].size) == (RED, SURFACES["grass"].size)
    assert surfaces["rock"] == SURFACES["rock"]


def test_maps_of_any_size_are_fitted_and_a_height_gives_the_normal(tmp_path):
    stripes = np.tile(np.uint8([0, 0, 255, 255]), (8, 4))
    Image.fromarray(stripes).save(tmp_path / "sand.png")
    wave = 30_000 + 900 * np.sin(np.arange(64) * np.pi / 32)
    Image.fromarray(np.tile(wave.astype(np.uint16), (64, 1))).save(tmp_path / "sand_height.png")
    (tmp_path / "sizes.toml").write_text("Sand = 1.5")
    sand = surfaces_of(world_with(tmp_path))["sand"]
    color, normal = texture_set(sand)
    assert (sand.size, sand.mean) == (1.5, (188, 188, 188))  # half of white's light
    np.testing.assert_allclose(color[..., 0], np.tile(stripes, (2, 1)), atol=1)
    assert color[0, 4, 3] > 170 > 85 > color[0, 12, 3]
    assert normal[0, 0, 0] < 128 < normal[0, 8, 0]  # it faces west where it rises eastwards


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("has_height", [False, True])
def test_a_normal_map_of_either_kind_gives_the_same_slopes(tmp_path, seed, has_height):
    noise = np.random.default_rng(seed).integers(0, 256, (8, 8), np.uint8)
    height = Image.fromarray(noise).resize((64, 64), Image.Resampling.BICUBIC)
    down, right = np.gradient(np.array(height) / 100)
    for surface, green in ("sand", down), ("mud", -down):
        write(tmp_path / f"{surface}_color.png", RED, (64, 64))
        normals = np.dstack([-right, green, np.ones_like(right)])
        pixels = 127.5 + 127.5 * normals / np.linalg.norm(normals, axis=2, keepdims=True)
        Image.fromarray(pixels.round().astype(np.uint8)).save(tmp_path / f"{surface}_normal.png")
        if has_height:
            height.save(tmp_path / f"{surface}_height.png")
    surfaces = surfaces_of(world_with(tmp_path))
    for name in ("sand", "mud"):
        green = texture_set(surfaces[name]).normal[..., 1]
        assert np.corrcoef(green.ravel(), down.ravel())[0, 1] > 0.95


def test_pictures_that_are_not_used_are_named(tmp_path):
    for name in ("mud/a_diff.png", "mud/a_ao.png", "lawn_diff.png", "gras/b_diff.png"):
        write(tmp_path / name, RED)
    unnamed, spare = read_textures(str(tmp_path), None)[1]
    assert unnamed.endswith("unused: gras, lawn_diff.png")
    assert spare.endswith("not used: a_ao.png")


@pytest.mark.parametrize(
    "names",
    [
        ("grass/zzwfo0_2K_Albedo.jpg", "grass/previews/zzwfo0_1K_Albedo.png"),
        ("Grass004_2K-JPG/Grass004_2K-JPG_Color.jpg", "Grass004_2K-JPG/Grass004.png"),
        ("grass/Lawn/REGULAR/2K/Lawn_COL_2K.jpg", "grass/Lawn/Lawn_NRM_2K.webp"),
        ("grass/M_BaseColor_Utility - sRGB - Texture.png", "grass/M_Metallic_Utility - Raw.png"),
    ],
)
def test_a_download_is_read_as_it_unpacks(tmp_path, names):
    for name in names:
        write(tmp_path / name, RED)
    textures, (remark,) = read_textures(str(tmp_path), None)
    assert textures["grass"].files == (("color", str(tmp_path / names[0])),)
    assert remark.endswith(names[1].rpartition("/")[2])


def test_only_a_colour_that_the_user_gave_tints_it(tmp_path):
    write(tmp_path / "grass.png", RED)
    write(tmp_path / "rock.png", RED)

    def is_tinted(name, **more):
        world, half = world_with(tmp_path, **more), np.float32([[0.5, 0.5, 0.5, 0]])
        shown = mean_colors(world, {name: np.ones(1, np.float32)}, half, half)[0]
        return not np.allclose(shown, surfaces_of(world)[name].color)

    assert not is_tinted("grass", **{"types.hills.rock": "#884422"})
    assert not is_tinted("rock", **{"types.hills.ground": "#448822"})
    assert is_tinted("grass", **{"types.hills.ground": "#448822"})
    assert is_tinted("rock", **{"types.hills.rock": "#884422"})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "own: cannot read this folder"),
        ({"lawn/color.png": RED}, "own: it holds no surface's textures.* grass, "),
        ({"mud/a_normal.png": UP}, "a_normal.png: mud has no colour map. Add"),
        ({"mud/a_diff.png": RED, "mud/b_diff.png": RED}, "b_diff.png: a_diff.png is the color"),
        ({"mud.png": RED, "mud_normal.png": RED}, "mud_normal.png: this is not a tangent"),
        ({"mud.png": RED, "mud_rough.png": "text"}, "mud_rough.png: this picture is damaged"),
        ({"mud.png": RED, "sizes.toml": "mudd = 2"}, 'sizes.toml: there is no key "mudd"'),
        ({"mud.png": RED, "sizes.toml": "mud = 0"}, "sizes.toml: mud is 0. Set it to a number"),
    ],
)
def test_errors_name_the_file_and_the_remedy(tmp_path, files, message):
    for name, content in files.items():
        path = tmp_path / "own" / name
        path.write_text(content) if isinstance(content, str) else write(path, content)
    with pytest.raises(InputError, match=message):
        texture_set(surfaces_of(world_with(tmp_path / "own"))["mud"])


def test_too_large_a_file_is_refused_and_a_large_one_reduced(tmp_path):
    Image.new("1", (8192, 8192)).save(tmp_path / "mud.png")
    with pytest.raises(InputError, match=r"mud\.png: 8192 x 8192 is over the limit.*Scale it down"):
        world_with(tmp_path)
    write(tmp_path / "mud.png", RED, (2100, 4))
    assert texture_set(surfaces_of(world_with(tmp_path))["mud"]).color.shape == (2048, 2048, 4)


def test_it_needs_no_bpy(tmp_path):
    write(tmp_path / "snow.png", RED)
    code = f"""
import sys; sys.modules['bpy'] = None; sys.path.append('tests/support')
from samples import load, project
from tilegen.surfaces.chosen import surfaces_of, texture_set
world = load(project('corners'), {{'look.style': 'realistic', 'look.textures': {str(tmp_path)!r}}})
print(texture_set(surfaces_of(world)['snow']).color.shape)"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, timeout=60)
    assert printed.strip() == b"(8, 8, 4)"
