"""How items follow changes to the ground and the rules."""

from collections import Counter

import bpy
import numpy as np
import pytest
import scenes
from samples import repaint
from scattered import (
    TREES,
    assert_on_the_ground,
    assert_spaced,
    by_tile,
    ground_under,
    moved_since,
    nearest,
    places,
    shown,
    write_woods,
)
from scenes import select, tiles, within

from tilegen.blender.data.attributes import read
from tilegen.blender.terrain.instancer import find_scatter_groups, list_models
from tilegen.scatter import budget as quota
from tilegen.ui import watch

ops = bpy.ops.tilegen


def test_regenerating_a_tile_changes_only_its_own_items(woods):
    before = by_tile()
    select((1, 1))
    ops.regenerate()
    assert moved_since(before) == {(1, 1)}
    assert_on_the_ground()
    assert_spaced()
    ops.previous_variant()
    assert not moved_since(before)
    ops.generate()
    assert not moved_since(before)


def test_they_follow_update_and_erode(woods):
    before = by_tile()
    repaint(woods, (0, 0), grey=120)
    ops.update()
    assert {(0, 0)} <= moved_since(before) <= within(1, (0, 0))
    before = by_tile()
    select((2, 1))
    bpy.context.scene.tilegen.erosion.rain = 3
    ops.erode()
    assert {(2, 1)} <= moved_since(before) <= within(1, (2, 1))  # its streams run on
    assert_on_the_ground()
    assert_spaced()


def leave_edit_mode():
    for mode in ("EDIT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
        watch.look()


def test_they_follow_sculpting_at_once_and_then_leave_the_cliffs(woods):
    select((1, 1))
    scenes.sculpt(tiles()[1, 1], np.s_[5:11, 5:11], (1, 0, 9))
    assert_on_the_ground()
    leave_edit_mode()
    assert_on_the_ground()
    assert ground_under(places())[1].max() <= 35.5


def test_they_follow_a_remodelled_a_joined_and_a_moved_terrain(woods):
    select((1, 1), (2, 1))
    ops.join()
    for vertex in bpy.context.object.data.vertices[120:190]:
        vertex.co.z += 3
    leave_edit_mode()
    assert_on_the_ground()
    bpy.context.object.location.z += 5
    assert_on_the_ground()
    ops.split()
    assert_on_the_ground()
    select((0, 0))
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.subdivide()
    bpy.ops.object.mode_set(mode="OBJECT")
    scenes.sculpt(tiles()[0, 0], np.s_[...], (0, 0, 9))
    for obj in tiles().values():
        obj.location.x += 700
    assert_on_the_ground()
    ops.generate()
    assert_on_the_ground()


def test_switching_it_off_an_earlier_stage_and_deleting_tiles_leave_nothing(woods, scene):
    before = by_tile()
    scene.tilegen.scatter = False
    ops.update()
    assert not shown() and not any(name.startswith("scatter") for name in bpy.data.meshes.keys())  # noqa: SIM118
    scene.tilegen.scatter = True
    ops.update()
    assert not moved_since(before)
    bpy.data.objects.remove(tiles()[1, 1])
    ops.generate()
    assert not moved_since(before)
    assert sum(name.startswith("scatter") for name in bpy.data.objects.keys()) == 12  # noqa: SIM118
    write_woods(woods, TREES, [["wood"] * 3] * 3)
    ops.update()
    assert max(by_tile()) == (2, 2)
    ops.blockout()
    assert not shown()


def test_the_viewport_shows_a_share(woods, scene):
    whole = len(places())
    assert scene.tilegen.viewport == 100
    scene.tilegen.viewport = 25
    ops.generate()
    assert len(places()) == pytest.approx(whole / 4, rel=0.05)


def test_rules_are_edited_in_the_panel_and_saved(woods, scene):
    panel, trees = scene.tilegen, places("conifer")
    panel.shown_type, panel.shown_rule = "wood", "trees"
    panel.rule.density = 85
    ops.add_rule(name="wood", model="rock")
    assert (panel.shown_rule, panel.rule.plant) == ("rock_1", False)
    panel.rule.max_slope = 20
    ops.remove_rule(name="wood", rule="bushes")
    heights = scenes.heights()
    ops.update()
    assert shown("rock") and not shown("bush") and (scenes.heights() == heights).all()
    assert 0.7 * len(trees) < len(fewer := places("conifer")) < len(trees)
    assert nearest(fewer, trees).max() < 1e-3
    before = by_tile()
    ops.save_project(filepath=str(woods / "one.toml"))
    ops.save_dictionary(filepath=str(woods / "all.toml"))
    ops.save_project(filepath=str(woods / "two.toml"))
    for name in ("one.toml", "two.toml"):
        bpy.ops.wm.read_homefile(use_empty=True)
        scenes.generate(woods / name)
        assert not moved_since(before)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            "[.a]\ndensty = 3",
            r'\[wood.scatter.a\]: there is no key "densty". Did you mean "density"',
        ),
        ("[.a]\nmodel = 'elm'", "model cannot be 'elm'"),
        ("[.a]\nmin_size = 3", "min_size is 3, above max_size, 1.3"),
        ("[[wood.scatter]]\nmodel = 'bush'", r"header such as \[wood.scatter.trees\]"),
        ("[wood.scatter]\nmodel = 'bush'", "each rule needs a name"),
    ],
)
def test_a_bad_rule_is_refused(scene, tmp_path, rule, message):
    with pytest.raises(RuntimeError, match=message):
        scenes.generate(write_woods(tmp_path, rule))


def test_too_many_are_thinned_with_a_warning(scene, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(quota, "MAX_ITEMS", 500)
    scenes.load(write_woods(tmp_path, TREES))
    assert "1 in 8 was placed" in scenes.said(capfd, ops.generate)
    assert 200 < len(places()) <= 500


def test_each_point_shows_its_own_model_in_a_new_season_and_after_losing_the_roster(woods, scene):
    def assert_models_shown():
        models = list_models(find_scatter_groups()[0])
        meshes = (each.data for each in scene.objects if each.name.startswith("scatter"))
        wanted = Counter(
            models[number + lighter].name
            for mesh in meshes
            for (number,), (lighter,) in zip(
                read(mesh, "model"), read(mesh, "lighter"), strict=True
            )
        )
        assert Counter(shown().names) == wanted
        return len(models)

    scene.tilegen.look = "realistic"
    ops.generate()
    count, scene.tilegen.season = assert_models_shown(), "winter"
    ops.generate()
    assert assert_models_shown() > max(count, 16)
    bpy.data.objects.remove(bpy.data.objects["model_roster"])
    select((0, 0))
    ops.regenerate()
    assert_models_shown()
