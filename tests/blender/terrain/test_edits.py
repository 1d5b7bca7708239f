"""Hand edits and locks."""

import bpy
import numpy as np
import pytest
import scenes
from samples import repaint, write_country
from scenes import assert_seamless, changed_since, edits, points, said, select, snapshot, tiles

from tilegen.blender.data import attributes
from tilegen.ui import watch

ops = bpy.ops.tilegen


@pytest.fixture(autouse=True)
def country(scene, tmp_path):
    scenes.generate(write_country(tmp_path))


def sculpt_by_hand(obj, where, offset, mode="SCULPT"):
    """With the looks that the add-on's timer takes in a window."""
    select(obj)
    scenes.sculpt(obj, where, offset)
    for each in (mode, "OBJECT"):
        bpy.ops.object.mode_set(mode=each)
        watch.look()


@pytest.mark.parametrize("mode", ["SCULPT", "EDIT"])
def test_neighbours_come_to_what_was_sculpted(mode):
    sculpt_by_hand(tiles()[3, 2], np.s_[5:12, -4:], (0, 0, 30), mode)
    assert_seamless()
    np.testing.assert_allclose(edits(tiles()[3, 2])[5:12, -4:], 30, atol=1e-3)
    fading = edits(tiles()[4, 2])[8]
    assert fading[0] > fading[2] > fading[4] > abs(fading[7])
    assert not fading[9:].any()
    sculpt_by_hand(tiles()[3, 2], np.s_[5:12, -4:], (0, 0, -30), mode)
    assert_seamless()
    assert np.abs(edits(tiles()[3, 2])).max() < 1e-3


@pytest.mark.parametrize("rise", [25, -8])
def test_neighbours_follow_a_tile_that_is_sculpted_back_exactly(tmp_path, rise):
    (dry := tmp_path / "dry").mkdir()
    scenes.generate(write_country(dry, more="drainage.enabled = false"))
    tile = tiles()[3, 2]
    before = attributes.read(tile.data, "position")
    sculpt_by_hand(tile, np.s_[5:12, -4:], (0, 0, rise))
    tile.data.vertices.foreach_set("co", before.ravel())
    sculpt_by_hand(tile, np.s_[:0], (0, 0, 0))
    assert_seamless()
    assert np.abs(edits(tile)).max() < 1e-3


def test_normals_follow_sculpting():
    flat = points(tile := tiles()[3, 2])[..., 2]
    slope = np.zeros((17, 17, 3))
    slope[4:13, 4:13, 2] = (16 * np.arange(17) - flat)[4:13, 4:13]
    sculpt_by_hand(tile, ..., slope)
    np.testing.assert_allclose(scenes.normals(tile)[8, 8], (-(0.5**0.5), 0, 0.5**0.5), atol=5e-3)


def test_update_mends_what_a_script_sculpted():
    scenes.sculpt(tiles()[3, 2], np.s_[-3:, -3:], (2, 0, 20))
    ops.update()
    assert_seamless()
    assert edits(tiles()[3, 2])[-1, -1] == pytest.approx(20, abs=1e-3)


@pytest.mark.parametrize("name", ["update", "regenerate", "generate"])
@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.slow
def test_edits_are_carried_unless_dropped(tmp_path, name, keep):
    scenes.sculpt(tiles()[3, 2], np.s_[6:9, 6:9], (0, 0, 25))
    ground = points(tiles()[3, 2])[..., 2] - edits(tiles()[3, 2])
    repaint(tmp_path, (3, 2), grey=200)
    select((3, 2))
    getattr(ops, name)(**{} if keep else {"keep_edits": False})
    expected = np.zeros((17, 17))
    expected[6:9, 6:9] = 25 * keep
    np.testing.assert_allclose(edits(tiles()[3, 2]), expected, atol=1e-3)
    assert np.abs(points(tiles()[3, 2])[..., 2] - expected - ground).max() > 1
    assert_seamless()


def test_dropping_edits_gives_the_ground_back():
    before = scenes.heights()
    sculpt_by_hand(tiles()[3, 2], np.s_[5:12, -4:], (0, 0, 30))
    ops.select(by="EDITED")
    assert {obj.name for obj in bpy.context.selected_objects} == {"tile_x03_y02", "tile_x04_y02"}
    ops.drop_edits()
    assert (scenes.heights() == before).all()
    assert_seamless()


def new_seed():
    bpy.context.scene.tilegen.seed = 9
    ops.generate()


@pytest.mark.parametrize(
    "action",
    [
        new_seed,
        lambda: ops.generate(keep_edits=False),
        lambda: ops.update(),
        lambda: ops.regenerate(),
        lambda: ops.regenerate(borders=True),
        lambda: ops.override(type="mountains", level=400),
        lambda: (scenes.sculpt(tiles()[2, 2], np.s_[:, -3:], (0, 0, 40)), ops.drop_edits()),
        lambda: (ops.blockout(), ops.blur()),
        lambda: sculpt_by_hand(tiles()[2, 2], np.s_[:, -3:], (0, 0, 40)),
        lambda: (scenes.sculpt(tiles()[2, 2], np.s_[:, -3:], (0, 0, 40)), ops.blur()),
        lambda: (
            ops.join(),
            scenes.fetch(bpy.context.object.data.vertices, "co"),
            bpy.context.object.data.transform(np.diag([1, 1, 1.1, 1]).tolist()),
            ops.split(),
        ),
    ],
)
@pytest.mark.slow
def test_a_locked_tile_stays_bit_identical_and_is_met(tmp_path, action):
    scenes.sculpt(tiles()[3, 2], np.s_[5:12, :4], (0, 0, 30))
    select((3, 2))
    ops.lock()
    before, colors = snapshot(), scenes.colors(tiles()[3, 2])
    repaint(tmp_path, (3, 2), (3, 3), grey=220)
    select((2, 2), (3, 2), (3, 3))
    action()
    assert (3, 2) not in changed_since(before)
    assert (scenes.colors(tiles()[3, 2]) == colors).all()
    assert_seamless()


def test_a_lock_leaves_no_cliff_and_no_seam_in_the_colours(scene):
    select((3, 2))
    ops.lock()
    scene.tilegen.height_offset = 150
    new_seed()
    across = scenes.heights()[40, 64:81]
    assert across[-1] - across[0] > 100
    assert np.diff(across).max() < 30
    assert scenes.worst_mismatch(scenes.colors) < 1e-6 + scenes.COLOR_SLACK


def test_with_the_same_maps_a_lock_changes_nothing():
    select((3, 2), (4, 2))
    ops.regenerate()
    select((3, 2))
    ops.lock()
    before = scenes.heights()
    ops.generate()
    np.testing.assert_allclose(scenes.heights(), before, atol=1e-3)


def test_an_unlocked_tile_catches_up_with_its_pixel(tmp_path, capfd):
    select((3, 2))
    ops.lock()
    repaint(tmp_path, (3, 2), grey=250)
    assert "Locked, so unchanged: tile_x03_y02" in said(capfd, ops.update)
    before = snapshot()
    ops.update()
    assert snapshot() == before
    ops.unlock()
    assert "1 tile changed" in said(capfd, ops.update)
    assert points(tiles()[3, 2])[8, 8, 2] > 160
    assert_seamless()


def test_a_new_resolution_resamples_edits_but_waits_for_locks(scene):
    scenes.sculpt(tiles()[3, 2], np.s_[6:9, 6:9], (0, 0, 25))
    tiles()[3, 2].data.attributes.new("mine", "FLOAT", "POINT").data[7 * 17 + 7].value = 3
    select((0, 0))
    ops.lock()
    before, scene.tilegen.resolution = snapshot(), 32
    with pytest.raises(RuntimeError, match=r"locked: tile_x00_y00\. Unlock"):
        ops.generate()
    assert snapshot() == before
    ops.unlock()
    ops.generate()
    np.testing.assert_allclose(
        edits(tiles()[3, 2])[14, 10:19], [0, 12.5, *[25] * 5, 12.5, 0], atol=1e-3
    )
    assert tiles()[3, 2].data.attributes["mine"].data[14 * 33 + 14].value == 3
    tiles()[1, 1].vertex_groups.new(name="Grass")
    scene.tilegen.resolution = 16
    with pytest.raises(RuntimeError, match="vertex groups of tile_x01_y01"):
        ops.generate()


def test_sculpting_on_joined_tiles_reaches_those_left_out():
    tiles()[3, 2].hide_set(True)
    select()
    ops.join()
    ops.split()
    assert tiles()[3, 2].hide_get()
    select((0, 0), (1, 0))
    ops.join()
    mesh = bpy.context.object.data
    mesh.vertices.foreach_set(
        "co", (scenes.fetch(mesh.vertices, "co") + np.float32([0, 0, 20])).ravel()
    )
    ops.split()
    np.testing.assert_allclose(edits(tiles()[1, 0]), 20, atol=1e-3)
    assert_seamless()


def test_dropping_one_tiles_edits_takes_its_followers_back():
    sculpt_by_hand(tiles()[3, 2], ..., (0, 0, 20))
    ops.drop_edits()
    assert not edits(tiles()[3, 2]).any()
    assert np.abs(edits(tiles()[4, 2])).max() < 2.5
    assert_seamless()


def test_a_linked_duplicate_and_its_tile_part_ways(scene, tmp_path):
    (tile := tiles()[3, 2]).name = "Castle"
    scene.collection.objects.link(copy := tile.copy())
    copy.location.x += 5000
    before = points(tile)
    select(copy)
    with pytest.raises(RuntimeError, match="Select the tile itself"):
        ops.regenerate(borders=True)
    ops.regenerate()
    assert (points(tile) == before).all()


def test_a_backup_in_the_same_place_is_not_taken_for_a_renamed_tile(scene, tmp_path):
    (tile := tiles()[3, 2]).name = "Castle"
    scene.collection.objects.link(copy := tile.copy())
    copy.name, copy.data, before = "Backup", tile.data.copy(), points(tile)
    repaint(tmp_path, (3, 2), grey=200)
    ops.update()
    assert (points(copy) == before).all()
    assert (points(tile) != before).any()
