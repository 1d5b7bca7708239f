"""Climates and seasons dress the land, and move none of it."""

import re

import bpy
import levels
import numpy as np
import pytest
import region_runs
import scenes
from exported import export
from samples import write_project
from scattered import places, shown

ops = bpy.ops.tilegen
KINDS = [["forest", "forest", "hills"], ["plains", "town", "plains"], ["plains"] * 3]


def write_shire(folder, more=""):
    return write_project(folder, [[70, 72, 74], [60] * 3, [58] * 3], KINDS, more=more)


@pytest.fixture
def shire(scene, tmp_path):
    scenes.generate(write_shire(tmp_path))
    scenes.select()
    return tmp_path


def dress(**values):
    for name, value in values.items():
        setattr(bpy.context.scene.tilegen, name, value)
    assert ops.generate() == {"FINISHED"}


def list_models():
    return {re.match("[a-z]+", name)[0] for name in shown().names}


@pytest.mark.slow
def test_each_climate_has_its_own_plants_and_houses_on_the_same_ground(shire):
    ground, houses, colors = scenes.snapshot(), places("house"), set()
    wanted = {
        "boreal": ({"conifer", "juniper"}, {"palm", "olive", "willow"}),
        "mediterranean": ({"olive", "cypress", "parasol"}, {"palm", "conifer"}),
        "tropical": ({"palm", "kapok", "banana"}, {"conifer", "broadleaf", "olive"}),
        "arid": ({"acacia"}, {"conifer", "broadleaf", "kapok"}),
        "temperate": ({"conifer", "broadleaf", "bush", "log"}, {"palm", "olive", "acacia"}),
    }
    for climate, (present, absent) in wanted.items():
        dress(climate=climate)
        assert present <= list_models()
        assert not absent & list_models()
        assert scenes.snapshot() == ground
        assert sorted(places("house").tolist()) == sorted(houses.tolist())
        assert all((climate in e) == (climate != "temperate") for e in shown("house").names)
        colors.add(scenes.colors(scenes.tiles()[0, 2]).tobytes())
    assert len(colors) == len(wanted)


@pytest.mark.parametrize("style", ["realistic", "stylized"])
def test_seasons_keep_every_tree_and_roof_and_winter_whitens_them(shire, style):
    dress(look=style)
    kinds = "conifer", "broadleaf", "house"
    ground, standing = scenes.snapshot(), sorted(places(*kinds).tolist())
    summer = scenes.colors(scenes.tiles()[0, 2])
    for season in ("autumn", "winter"):
        dress(season=season)
        assert scenes.snapshot() == ground
        assert sorted(places(*kinds).tolist()) == standing
        assert all(season in name for name in shown("broadleaf").names)
    assert all("winter" in name for name in shown(*kinds).names)
    assert scenes.layer("surface_snow").mean() > 0.7
    dress(season="summer")
    assert np.array_equal(scenes.colors(scenes.tiles()[0, 2]), summer)


def test_trees_in_lasting_snow_stay_white_when_winter_ends(scene, tmp_path):
    def read():
        items = shown()
        return sorted(zip(items.names, items.matrices.round(2).tolist(), strict=True))

    scenes.generate(write_shire(tmp_path, 'types.forest.surface = "snow"'))
    summer = read()
    assert {"winter" in name for name in shown("broadleaf").names} == {True, False}
    dress(season="winter")
    dress(season="summer")
    assert read() == summer


def test_a_tropical_winter_has_no_snow(shire):
    dress(climate="tropical", season="winter")
    assert not scenes.layer("surface_snow").any()
    assert not any("winter" in name for name in shown().names)


def test_a_type_has_its_own_climate(scene, tmp_path):
    scenes.generate(write_shire(tmp_path, 'types.forest.climate = "tropical"'))
    (x, y, _), (_, others, _) = places("palm", "kapok").T, places("broadleaf").T
    assert max(x.max() - 512, -256 - y.min()) < 128  # types blend over half a tile
    assert (others < -256).any()


def test_a_change_of_dress_gives_what_a_fresh_build_does_and_is_saved(shire):
    def read():
        items = shown()
        return sorted(zip(items.names, items.matrices.round(2).tolist(), strict=True))

    dress(climate="boreal", season="winter")
    items, snow = read(), scenes.layer("surface_snow")
    path = levels.save(shire / "saved.toml")
    levels.start_anew()
    scenes.load(path)
    assert read() == items
    levels.start_anew()
    scenes.generate(write_shire(shire, 'look = { climate = "boreal", season = "winter" }'))
    assert read() == items
    np.testing.assert_allclose(scenes.layer("surface_snow"), snow, atol=1e-3)


def test_a_locked_tile_takes_the_season_once_it_is_unlocked(shire):
    scenes.select((0, 0))
    ops.lock()
    standing, colors = sorted(places("conifer").tolist()), scenes.colors(scenes.tiles()[0, 0])
    dress(season="winter")
    assert np.array_equal(scenes.colors(scenes.tiles()[0, 0]), colors)
    ops.unlock()
    ops.generate()
    assert sorted(places("conifer").tolist()) == standing
    assert all("winter" in name for name in shown("conifer").names)
    assert scenes.layer("surface_snow")[:16, :16].mean() > 0.5


def test_a_climate_of_ones_own_is_kept_in_the_blend_and_the_project(scene, tmp_path):
    own = """look.climate = "moor"
climates.moor = { summer_grass = "#803070", plants = { conifer = "palm", broadleaf = "palm" } }"""
    scenes.generate(write_shire(tmp_path, own))
    scenes.save_and_reopen(tmp_path / "moor.blend")
    path = levels.save(tmp_path / "saved.toml")
    levels.start_anew()
    scenes.load(path)
    assert "palm" in list_models()
    assert not {"conifer", "broadleaf"} & list_models()
    red, green, _, _ = np.median(scenes.colors(scenes.tiles()[0, 2]), axis=(0, 1))
    assert red > 1.5 * green


def test_an_unknown_climate_is_refused_and_nothing_changes(shire):
    before = list(shown().names)
    with pytest.raises(RuntimeError, match=r'no climate "tropicl".*tropical'):
        dress(climate="tropicl")
    assert list(shown().names) == before


def test_an_export_has_the_same_models_with_and_without_blender(scene, tmp_path):
    path = write_shire(tmp_path, 'look = { climate = "mediterranean", season = "autumn" }')
    scenes.generate(path)
    export(tmp_path / "scene", "heightmap")
    assert region_runs.export(path, tmp_path / "built", "--jobs", "1") == 0
    one, other = ({e.name for e in (tmp_path / f).glob("*_model_*")} for f in ("scene", "built"))
    assert one <= other  # a region cannot know which variants the others use, so all are written
    assert any("olive" in name for name in one)


def test_a_snowy_town_is_white_and_has_snow_on_its_roofs(scene, tmp_path):
    scenes.generate(write_shire(tmp_path, 'types.town = { surface = "snow", ground = "#FFFFFF" }'))
    town = scenes.tiles()[1, 1]
    tint = scenes.fetch(town.data.attributes["surface_tint"].data, "color", 4)[:, :3]
    color = np.median(scenes.colors(town)[5:12, 5:12, :3], axis=(0, 1))
    assert 0.5 < color.min() <= color.max() <= 1
    assert 0 <= color[2] - color[0] == np.ptp(color) < 0.1  # a little blue, as snow is
    assert tint.max() < 3
    assert np.mean(["winter" in name for name in shown("house").names]) > 0.5
