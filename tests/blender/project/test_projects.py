"""Overrides, the dictionary in the panel, new maps, and the files that the panel writes."""

import shutil
import tomllib

import bpy
import numpy as np
import pytest
import scenes
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from samples import COLORS, ROOT, load, repaint, write_country, write_project
from scenes import changed_since, heights, points, said, select, snapshot, tiles

import tilegen
from tilegen.project.dictionary import default_types
from tilegen.project.project_file import check_values
from tilegen.project.toml_writer import project_text
from tilegen.ui import watch

ops = bpy.ops.tilegen


@pytest.fixture
def country(scene, tmp_path):
    scenes.generate(path := write_country(tmp_path))
    return path


def selected():
    return {key for key, obj in tiles().items() if obj.select_get()}


def test_an_override_acts_at_once_on_the_selection_without_the_maps(country, tmp_path):
    before = snapshot()
    (tmp_path / "height.png").unlink()
    select((2, 2), (3, 2))
    ops.override(type="town", level=130)
    assert points(tiles()[2, 2])[8, 16, 2] == pytest.approx(130, abs=0.01)
    assert changed_since(before) <= scenes.within(2, (2, 2), (3, 2))
    scenes.assert_seamless()
    for arguments in ({"by": "TYPE", "type": "town"}, {"by": "OVERRIDDEN"}, {"by": "TYPE"}):
        select((2, 2))
        ops.select(**arguments)
        assert selected() == {(2, 2), (3, 2)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"type": "tonw"}, 'Did you mean "town"'), ({"dispersion": "a/b"}, "4/12"), ({}, "Nothing")],
)
def test_a_bad_override_is_refused(country, arguments, message):
    select((2, 2))
    with pytest.raises(RuntimeError, match=message):
        ops.override(**arguments)


def test_an_override_outlasts_repainting_and_reloading_and_says_so(country, tmp_path, capfd):
    select((3, 2))
    ops.override(level=200)
    before = snapshot()
    repaint(tmp_path, (3, 2), grey=10)
    ops.load_project(filepath=str(country), keep_overrides=True)
    assert "Overrides hide what was repainted on 1 tile" in said(capfd, ops.update)
    assert snapshot() == before
    ops.clear_overrides(only="LEVEL")
    assert points(tiles()[3, 2])[8, 8, 2] < 90


@pytest.mark.slow
def test_a_saved_project_repeats_overrides_variants_and_types(scene, country, tmp_path):
    select((2, 2), (3, 2))
    ops.override(type="mesa", level=130.1, dispersion="5/60")
    scene.tilegen.shown_type = "mesa"
    scene.tilegen.type.softness = 0.3
    ops.generate()
    select((5, 4))
    for _ in range(3):
        ops.regenerate()
    ops.previous_variant()
    ops.save_project(filepath=str(saved := tmp_path / "elsewhere" / "mine.toml"))
    expected, written = heights(), tomllib.loads(saved.read_text())
    assert written["tiles"]["x03_y02"] == {"type": "mesa", "level": 130.1, "dispersion": "5/60"}
    assert written["maps"]["height"] == "mine_height.png"
    assert (tilegen.build(saved).heights == expected).all()
    bpy.ops.wm.read_homefile(use_empty=True)
    scenes.generate(saved)
    assert (heights() == expected).all()
    select((5, 4))
    ops.previous_variant()
    stepped = heights()
    ops.generate()
    assert (heights() == stepped).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[tiles.a]\nlevel = 1", "as in tiles.x03_y07.level"),
        ("[tiles.x0_y0]\nlevl = 1", 'Did you mean "level"'),
        ('[tiles.x0_y0]\ntype = "hils"', 'tiles.x00_y00.type: there is no type "hils"'),
        ("[types.hills]\ninfluence = -1", r"\[hills\]: influence"),
        ("[types]\ninfluence = 1", "names no type"),
    ],
)
def test_bad_tile_and_type_tables_are_explained(tmp_path, text, message):
    with pytest.raises(tilegen.InputError, match=message):
        tilegen.build(write_project(tmp_path, [[1]], more=text))


@given(st.text(min_size=1, max_size=12).filter(lambda name: "parameters" not in name), st.text())
@pytest.mark.slow
def test_any_name_stays_text_in_a_project_file(name, material):
    values = {f"types.{name}.material": material, "tiles.x00_y00.type": name}
    if "\n" not in name:
        tables = tomllib.loads(project_text(values, ROOT))
        assert check_values(tables, "", ROOT) == values


def test_overrides_are_written_back(country, tmp_path, capfd):
    original = (tmp_path / "height.png").read_bytes()
    select((2, 1))
    ops.override(type="forest", level=130.3, dispersion="5/-")
    select((0, 0))
    ops.override(level=900)
    before = snapshot()
    assert "still overridden: 1 tile" in said(capfd, ops.write_overrides)
    assert Image.open(tmp_path / "terrain.png").getpixel((2, 1)) == COLORS["forest"]
    grey = np.array(Image.open(tmp_path / "height.png")) / 257
    assert (grey[1, 2], grey[0, 0], grey[5, 6]) == (pytest.approx(130.3, abs=0.002), 60, 147)
    assert (tmp_path / "dispersion.txt").read_text().splitlines()[2].split()[:4] == [
        "-",
        "-",
        "5/-",
        "-",
    ]
    assert (tmp_path / "height.png.bak").read_bytes() == original
    assert "matches its maps" in said(capfd, ops.update)
    assert snapshot() == before
    ops.select(by="OVERRIDDEN")
    assert selected() == {(0, 0)}


@pytest.mark.slow
def test_a_presets_maps_are_copied_before_they_are_changed(scene, tmp_path):
    ops.load_preset(name="strategy_map")
    scene.tilegen.resolution = 4
    ops.generate()
    select((1, 1))
    ops.override(type="town")
    with pytest.raises(RuntimeError, match="Save Project first"):
        ops.write_overrides()
    (tmp_path / "height.png").write_text("someone else's")
    ops.save_project(filepath=str(tmp_path / "world.toml"))
    ops.write_overrides()
    assert (tmp_path / "height.png").read_text() == "someone else's"
    assert Image.open(tmp_path / "terrain.png").getpixel((1, 1)) == COLORS["town"]


def paint(name, pixel, color):
    image = bpy.data.images[name]
    start = 4 * ((image.size[1] - 1 - pixel[1]) * image.size[0] + pixel[0])
    image.pixels[start : start + 3] = [each / 255 for each in color]


def test_new_maps_are_painted_in_blender_and_used_unsaved(scene, tmp_path):
    ops.new_maps(filepath=str(path := tmp_path / "level one.toml"), columns=6, rows=5)
    assert load(path).level.shape == (5, 6)
    files = {each: each.read_bytes() for each in tmp_path.iterdir()}
    with pytest.raises(RuntimeError, match="already there"):
        ops.new_maps(filepath=str(path))
    scene.tilegen.resolution = 16
    ops.generate()
    for name in ("HEIGHT", "TERRAIN", "DISPERSION"):
        ops.edit_map(map=name)
    assert len(scene.tool_settings.image_paint.palette.colors) == len(default_types())
    paint("level one_height.png", (1, 3), (100,) * 3)
    paint("level one_terrain.png", (1, 3), COLORS["town"])
    bpy.data.texts["level one_dispersion.txt"].from_string("0 0 0 0 0 0\n" * 5)
    ops.update()
    assert points(tiles()[1, 3])[8, 8, 2] == pytest.approx(300, abs=0.01)
    assert points(tiles()[5, 0])[..., 2] == pytest.approx(120, abs=0.01)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == files
    select((5, 0))
    ops.override(level=30, dispersion="1/2")
    ops.write_overrides()
    world = load(path)
    assert (world.level[3, 1], world.level[0, 5], world.above[0, 5], world.above[0, 0]) == (
        300,
        30,
        2,
        0,
    )
    assert "1/2" in bpy.data.texts["level one_dispersion.txt"].as_string()


def test_a_16_bit_map_painted_in_blender_keeps_its_other_pixels(scene, tmp_path, capfd):
    path = write_project(tmp_path, np.zeros((5, 5)))
    Image.fromarray(np.full((5, 5), 20001, np.uint16)).save(tmp_path / "height.png")
    scenes.generate(path)
    ops.edit_map(map="HEIGHT")
    paint("height.png", (0, 0), (200,) * 3)
    assert "1 tile changed" in said(capfd, ops.update)


def test_the_dictionary_is_edited_in_the_panel_and_saved(scene, country, tmp_path):
    ops.add_type(name='my "dunes".2')
    keys = scene.tilegen.type
    keys.color, keys.dispersion = (1, 0, 1), "0/20"
    keys.fbm__octaves = 3
    keys.generator = "dunes"
    keys.dunes__wind = 45
    keys.color = np.array(COLORS["hills"]) / 255
    assert "colour of hills" in watch.memory.status.error
    repaint(tmp_path, (1, 1), kind=(255, 0, 255))
    ops.update()
    assert 'type_my "dunes".2' in tiles()[1, 1].data.attributes
    ops.save_dictionary(filepath=str(tmp_path / "types.toml"))
    (kind,) = load(country, {"maps.dictionary": str(tmp_path / "types.toml")}).types[15:]
    assert (kind.color, kind.dispersion, kind.parameters["wind"]) == ((255, 0, 255), (0, 20), 45)
    keys.influence = 4
    ops.reset_type(name=kind.name)
    assert keys.influence == 1


def test_the_panel_looks_ahead_and_live_updates(scene, country, tmp_path):
    def look():
        watch.look()
        watch.look()

    look()
    before = snapshot()
    scenes.sculpt(tiles()[1, 1], np.s_[8, 8], (0, 0, 1e-2))
    repaint(tmp_path, (2, 2), (3, 2), grey=200)
    look()
    assert watch.memory.status.changes == [
        "2 tiles changed",
        "10 neighbours affected",
        "1 edited by hand",
    ]
    assert changed_since(before) == {(1, 1)}
    scene.tilegen.live = True
    look()
    assert (3, 2) in changed_since(before)
    (tmp_path / "height.png").write_text("half saved")
    look()
    assert "height.png" in watch.memory.status.error


def test_a_large_build_is_estimated(scene, tmp_path):
    scenes.load(write_project(tmp_path, np.zeros((64, 64)), resolution=64))
    watch.look()
    watch.look()
    assert watch.memory.status.estimate.startswith("4,096 tiles, 17.3 million vertices, about 4.")


def test_save_as_keeps_the_maps_and_a_copied_folder_takes_its_own(scene, tmp_path):
    for name in ("first", "other"):
        (tmp_path / name).mkdir()
        path = write_country(tmp_path / name, 2, 2)
    scenes.generate(path.parents[1] / "first/world.toml")
    scenes.save_and_reopen(tmp_path / "first/land.blend")
    scenes.save_and_reopen(tmp_path / "other/land.blend")
    assert bpy.context.scene.tilegen.height_map == str(tmp_path / "first/height.png")
    shutil.copytree(tmp_path / "first", tmp_path / "copy")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "copy/land.blend"))
    assert bpy.context.scene.tilegen.height_map == str(tmp_path / "copy/height.png")


def test_two_terrains_each_follow_their_own_maps(scene, country, tmp_path):
    (other := tmp_path / "other").mkdir()
    first = snapshot()
    scenes.load(write_country(other, 3, 3))
    ops.generate(new_terrain=True)
    second = bpy.data.objects["tile_x00_y00.001"]
    before = points(second)
    assert before[..., 0].min() > 7 * 256
    repaint(other, (0, 0), grey=250)
    select((0, 0))
    ops.update()
    assert (points(second) == before).all()
    select(second)
    ops.update()
    assert (points(second) - before).max() > 50
    assert snapshot() == first


def test_written_overrides_hold_at_the_built_scale_and_after_clearing(scene, country, capfd):
    select((3, 2))
    ops.override(level=200)
    before, scene.tilegen.height_scale = snapshot(), 510
    ops.write_overrides()
    ops.clear_overrides()
    assert "matches its maps" in said(capfd, ops.update)
    assert (snapshot(), scene.tilegen.height_scale) == (before, 510)


def test_a_new_type_builds_and_shows_what_the_one_on_show_does(scene, tmp_path):
    scenes.generate(write_project(tmp_path, [[90, 99]], [["desert"] * 2]))
    before, colors = heights(), scenes.colors(tiles()[0, 0])
    scene.tilegen.shown_type = "desert"
    ops.add_type(name="dunes")
    select((0, 0), (1, 0))
    ops.override(type="dunes")
    assert scenes.layer("type_dunes").min() == pytest.approx(1)
    assert np.ptp(heights()) == pytest.approx(np.ptp(before), rel=0.5)
    means = (each.mean(axis=(0, 1)) for each in (scenes.colors(tiles()[0, 0]), colors))
    np.testing.assert_allclose(*means, atol=0.03)


def test_reloading_keeps_added_types_and_later_variants(country, tmp_path):
    select((3, 2))
    ops.regenerate()
    ops.save_project(filepath=str(country))
    ops.add_type(name="bog")
    select((0, 0))
    ops.override(type="bog")
    with pytest.raises(RuntimeError, match="Clear those overrides"):
        ops.reset_type(name="bog")
    ops.load_project(filepath=str(country), keep_overrides=True)
    select((3, 2))
    ops.regenerate()
    ops.save_project(filepath=str(country))
    assert tomllib.loads(country.read_text())["tiles"] == {"x00_y00": {"type": "bog"}}
    assert tiles()[3, 2]["tilegen"]["variants"][-1]["number"] == 2
    np.testing.assert_array_equal(tilegen.build(country).heights, scenes.heights())
