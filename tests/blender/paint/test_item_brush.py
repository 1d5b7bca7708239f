"""The brush that adds, thins, erases and moves items."""

import bpy
import levels
import numpy as np
import pytest
import region_runs
import scenes
from exported import export
from samples import write_project
from scattered import assert_on_the_ground, nearest, places

ops = bpy.ops.tilegen
CORNER = (256, -128)


def brush(way, start=CORNER, end=None, width=80, **more):
    return levels.drag(start, end, map="ITEMS", planting=way, width=width, **more)


def near(reach, *starts, middle=CORNER):
    points = places(*starts)
    return points[np.hypot(*(points[:, :2] - middle[:2]).T) < reach]


def listed(points):
    return {tuple(each) for each in points[:, :2].round(2).tolist()}


def test_a_glade_across_four_tiles_is_clear_and_nothing_else_changes(woods):
    before, inside, ground = listed(places()), listed(near(40)), scenes.snapshot()
    assert len(inside) > 30
    brush("ERASE")
    assert listed(places()) == before - inside
    assert scenes.snapshot() == ground


def test_a_rule_limits_what_is_erased(woods):
    bushes = listed(places("bush"))
    brush("ERASE", rule="wood.trees")
    assert not len(near(40, "conifer"))
    assert listed(places("bush")) == bushes


def test_each_stroke_thins_by_about_half(woods):
    counts = [len(near(100))]
    for _ in range(2):
        brush("THIN", width=200)
        counts.append(len(near(100)))
    assert np.divide(counts[1:], counts[:-1]) == pytest.approx(0.5, abs=0.1)


def test_added_items_fill_a_glade_at_their_rules_spacing(woods):
    brush("ERASE")
    before = listed(places())
    brush("ADD", rule="wood.trees", width=60)
    new = listed(places()) - before
    assert len(new) > 15
    assert new == listed(near(30, "conifer"))
    assert nearest(places("conifer")).min() >= 6 - 1e-3
    assert_on_the_ground()
    brush("ERASE")
    assert listed(places()) == before


def test_one_item_is_moved_to_another_tile_and_then_deleted(woods):
    before, (tree, *_) = places(), near(60, "conifer")
    brush("MOVE", tree, (400.5, -300.25))
    assert listed(places()) == listed(before) - listed(tree[None]) | {(400.5, -300.25)}
    assert (400.5, -300.25) in listed(places("conifer"))
    assert_on_the_ground()
    brush("DELETE", (400.5, -300.25))
    assert listed(places()) == listed(before) - listed(tree[None])


def edit_items():
    brush("ERASE")
    brush("ADD", rule="wood.bushes", width=20)
    brush("MOVE", near(60, "conifer")[0], (256, -110))
    return np.sort(near(40)[:, :2], axis=0)


def assert_kept(edited):
    np.testing.assert_allclose(np.sort(near(40)[:, :2], axis=0), edited, atol=1e-3)


def test_rebuilds_keep_the_edits_until_they_are_dropped(woods, scene):
    before, edited = listed(places()), edit_items()
    ops.scatter()
    scenes.save_and_reopen(woods / "woods.blend")
    assert_kept(edited)
    scenes.select(*scenes.tiles())
    ops.drop_edits()
    assert listed(places()) == before
    edited = edit_items()
    for name, value in ("season", "winter"), ("resolution", 24), ("seed", 5):
        setattr(bpy.context.scene.tilegen, name, value)
        ops.generate()
        assert_kept(edited)
    levels.regenerate((1, 1))
    assert_kept(edited)
    assert_on_the_ground()


def test_the_saved_project_keeps_them_with_and_without_blender(woods):
    edit_items()
    wanted, path = listed(places()), levels.save(woods / "saved.toml")
    export(woods / "scene", "heightmap")
    assert region_runs.export(path, woods / "built", "--jobs", "1") == 0
    one, other = (
        np.loadtxt(
            next((woods / e).glob("*_scatter.csv")), delimiter=",", skiprows=1, usecols=(1, 2, 3)
        )
        for e in ("scene", "built")
    )
    np.testing.assert_allclose(np.sort(one, axis=0), np.sort(other, axis=0), atol=0.01)
    levels.start_anew()
    scenes.load(path)
    assert listed(places()) == wanted


def test_a_locked_tiles_items_stay(woods):
    scenes.select((1, 0))
    ops.lock()
    brush("ERASE")
    left = near(40)
    assert len(left) > 5
    assert (left[:, :2] * (1, -1) < (256, 128)).all()


def test_undo_brings_the_items_back(woods):
    bpy.ops.ed.undo_push()
    before = listed(places())
    brush("ERASE")
    bpy.ops.ed.undo()
    assert listed(places()) == before


def test_refusals_change_nothing(woods):
    before = listed(places())
    with pytest.raises(RuntimeError, match="Choose the rule"):
        brush("ADD")
    with pytest.raises(RuntimeError, match="no ground there"):
        brush("MOVE", near(60, "conifer")[0], (-90, 90))
    assert listed(places()) == before


def test_a_moved_tree_is_still_its_rules(woods):
    brush("MOVE", near(60, "conifer")[0], CORNER)
    brush("ERASE", rule="wood.bushes")
    assert len(near(0.1, "conifer")) == 1
    brush("ERASE", rule="wood.trees")
    assert not len(near(40))
    with pytest.raises(RuntimeError, match="Choose the rule"):
        brush("ERASE", rule="wood.tres")


def test_planted_trees_follow_the_climate(woods, scene):
    brush("ERASE")
    brush("ADD", rule="wood.trees", width=60)
    planted = listed(near(40, "conifer"))
    for climate, conifers in ("tropical", set()), ("temperate", planted):
        scene.tilegen.climate = climate
        ops.generate()
        assert listed(near(40)) == planted
        assert listed(near(40, "conifer")) == conifers


def test_houses_by_hand_are_not_erased_and_stand_in_no_other(scene, tmp_path):
    kinds = [["town", "plains"], ["plains"] * 2]
    scenes.generate(write_project(tmp_path, [[60] * 2] * 2, kinds))
    count, (one, other) = len(houses := places("house")), houses[:2]
    brush("MOVE", one, other + 1)
    brush("ERASE", other)
    assert len(places("house")) == count - 1
    assert len(near(4, "house", middle=other)) == 1
    brush("ADD", (400, -400), rule="town.houses", width=120)
    assert nearest(near(60, "house", middle=(400, -400))).min() > 14


@pytest.mark.parametrize("symmetry", ["east_west", "rotate"])
def test_a_symmetric_terrain_stays_so(woods, scene, symmetry):
    scene.tilegen.symmetry = symmetry
    ops.generate()
    middle, count = (150, -100), len(places())
    brush("THIN", middle, width=180)
    brush("ERASE", middle)
    brush("ADD", middle, rule="wood.trees", width=30)
    brush("MOVE", near(70, "conifer", middle=middle)[0], (200, -20))
    levels.drag(middle, map="SHAPE", shaping="RAISE", width=60, height=5)
    images = (512, -384, 0) + places() * (-1, -1, 1)
    images[:, 1] = images[:, 1] if symmetry == "rotate" else places()[:, 1]
    assert len(images) < count - 100
    assert nearest(places(), images).max() < 0.01
    ground = levels.ground()
    assert abs(ground - ground[:: -1 if symmetry == "rotate" else 1, ::-1]).max() < 1e-3
