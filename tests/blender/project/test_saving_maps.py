"""What the panel saves is what the project file then builds."""

import bpy
import numpy as np
import pytest
import scenes
from disk import contents
from PIL import Image
from samples import COLORS, load, write_country
from scenes import said, select

import tilegen
from tilegen.files.images import exr_bytes

ops = bpy.ops.tilegen
GREY = 60 + 7 * np.arange(3) + 9 * np.arange(2)[:, None]


@pytest.fixture
def country(scene, tmp_path):
    return write_country(tmp_path, 3, 2, resolution=4, more="scatter.enabled = false  # mine")


def paint_south_west(image, color):
    image.pixels[:3] = color


def use_height_map(project, name):
    project.write_text(project.read_text() + f'height = "{name}"\n')
    scenes.load(project)
    return project.with_name(name)


def add_dispersion_by_override():
    ops.generate()
    select((1, 1))
    ops.override(dispersion="1/2")
    return ops.write_overrides()


def add_dispersion_by_editing():
    return ops.edit_map(map="DISPERSION")


ADDING = pytest.mark.parametrize("add", [add_dispersion_by_override, add_dispersion_by_editing])


@ADDING
def test_a_new_map_is_named_in_the_project(country, add):
    scenes.load(country)
    before = country.read_text()
    add()
    assert country.read_text() == before + 'dispersion = "dispersion.txt"\n'
    assert (load(country).above[1, 1] == 2) == (add is add_dispersion_by_override)


@ADDING
@pytest.mark.parametrize("now", [None, 'maps.height = "another.png"'])
def test_or_else_a_warning_says_that_it_is_not(country, capfd, add, now):
    scenes.load(country)
    country.write_text(now) if now else country.unlink()
    assert "No project file names dispersion.txt" in said(capfd, add)
    assert country.with_name("dispersion.txt").is_file()
    assert (country.read_text() if country.exists() else None) == now


def test_a_dictionary_that_the_project_does_not_name_is_warned_of(country, capfd):
    scenes.load(country)
    save = {"action": ops.save_dictionary, "filepath": str(country.with_name("types.toml"))}
    assert "No project file names types.toml" in said(capfd, **save)
    ops.save_project(filepath=str(country))
    assert "No project" not in said(capfd, **save)


def test_writing_overrides_twice_keeps_the_first_map(country):
    scenes.generate(country)
    select((1, 1))
    for level in (10, 20):
        ops.override(level=level)
        ops.write_overrides()
    versions = [country.with_name(f"height.png{end}") for end in ("", ".bak", ".bak1")]
    assert [Image.open(each).getpixel((1, 1)) for each in versions] == [20, 10, GREY[1, 1]]


def test_save_maps_writes_every_unsaved_map(country, tmp_path, capfd):
    scenes.load(country)
    for name in ("HEIGHT", "TERRAIN", "DISPERSION"):
        ops.edit_map(map=name)
    before = contents(tmp_path)
    paint_south_west(bpy.data.images["height.png"], [200 / 255] * 3)
    paint_south_west(bpy.data.images["terrain.png"], np.array(COLORS["town"]) / 255)
    bpy.data.texts["dispersion.txt"].from_string("1/2 1/2 1/2\n3/4 1/2 1/2\n")
    ops.save_painting()
    world, after = load(country), contents(tmp_path)
    assert (world.level[1, 0], world.type_of((0, 1)).name, world.above[1, 0]) == (200, "town", 4)
    assert (world.level[0] == GREY[0]).all()
    for name in ("height.png", "terrain.png", "dispersion.txt"):
        assert after[f"{name}.bak"] == before[name]
    assert "All is saved" in said(capfd, ops.save_painting)
    assert contents(tmp_path) == after


@pytest.mark.parametrize(
    ("name", "bits", "has_alpha"),
    [
        *((f"map.{suffix}", 8, False) for suffix in ("png", "bmp", "tga", "jpg", "tif")),
        *((f"map.{suffix}", 8, True) for suffix in ("png", "tga")),
        *((f"map.{suffix}", 16, False) for suffix in ("png", "tif")),
    ],
)
def test_save_maps_keeps_a_maps_format_and_its_other_pixels(country, name, bits, has_alpha):
    white = 2**bits - 1
    values = (GREY * (white // 255) + (bits > 8)).astype(f"uint{bits}")
    alpha = np.uint8([[255, 255, 0], [255] * 3])
    picture = Image.fromarray(np.dstack([values] * 3 + [alpha]) if has_alpha else values)
    picture.save(country.with_name(name), quality=100)
    path = use_height_map(country, name)
    kind, expected = Image.open(path).format, tilegen.read_height_map(path)
    paint_south_west(bpy.data.images.load(str(path)), (1, 1, 1))
    ops.save_painting()
    expected[1, 0] = 1
    assert Image.open(path).format == kind
    slack = 3 / 255 if kind == "JPEG" else 0.5 / white
    np.testing.assert_allclose(tilegen.read_height_map(path), expected, atol=slack)


def test_save_maps_keeps_every_bit_of_an_exr(country):
    heights = (GREY / 255).astype(np.float32)
    country.with_name("map.exr").write_bytes(exr_bytes(heights))
    path = use_height_map(country, "map.exr")
    paint_south_west(bpy.data.images.load(str(path)), (1, 1, 1))
    ops.save_painting()
    heights[1, 0] = 1
    with pytest.warns(UserWarning, match="shares of the height scale"):
        np.testing.assert_array_equal(tilegen.read_height_map(path), heights)


def test_save_maps_writes_nothing_if_a_map_would_lose_its_meaning(country, tmp_path):
    metres = Image.fromarray(GREY.astype(np.float32))
    metres.save(tmp_path / "dem.tif", tiffinfo={33550: (30.0, 30.0, 0.0)})
    paint_south_west(bpy.data.images.load(str(use_height_map(country, "dem.tif"))), (5, 5, 5))
    paint_south_west(bpy.data.images.load(str(tmp_path / "terrain.png")), (0, 0, 0))
    before = contents(tmp_path)
    with pytest.raises(RuntimeError, match=r"dem\.tif.*Paintable Maps"):
        ops.save_painting()
    assert contents(tmp_path) == before
    assert bpy.data.images["terrain.png"].is_dirty


@pytest.mark.parametrize("keep", [True, False])
def test_overrides_deleted_from_the_file_are_kept_with_a_warning_or_dropped(country, capfd, keep):
    plain = country.read_text()
    country.write_text(plain + "[tiles.x01_y01]\nlevel = 200\n")
    scenes.generate(country)
    overridden = scenes.heights()
    country.write_text(plain)
    report = said(capfd, ops.load_project, filepath=str(country), keep_overrides=keep)
    assert ("does not have: tiles.x01_y01.level" in report) == keep
    ops.generate(afresh=True)
    assert (scenes.heights() == (overridden if keep else tilegen.build(country).heights)).all()
