"""Surfaces painted by hand. The tiles are 64 m, with a vertex every 4 m."""

import bpy
import numpy as np
import pytest
from samples import extend_project, repaint, write_project
from scene_state import everything
from scenes import (
    colors,
    generate,
    heights,
    layer,
    said,
    save_and_reopen,
    select,
    tiles,
    worst_mismatch,
)

ops = bpy.ops.tilegen


@pytest.fixture
def plain(scene, tmp_path):
    more = "scatter.enabled = false\ndrainage.enabled = false"
    path = write_project(tmp_path, [[90] * 3] * 2, [["plains"] * 3] * 2, "1 1 1\n" * 2, more, 16)
    extend_project(path, tile_size=64)
    generate(path)
    select()
    return scene


def paint(start, end, surface="SNOW", width=40, strength=1):
    """Drag from the middle of one tile to that of another."""
    brush = bpy.context.window_manager.tilegen_brush
    brush.map, brush.surface, brush.width, brush.strength = "SURFACE", surface, width, strength
    return ops.paint("EXEC_DEFAULT", True, start=start, end=end)


def edited():
    ops.select(by="EDITED")
    return {key for key, obj in tiles().items() if obj.select_get()}


def assert_no_seam():
    def snow(obj):
        found, side = obj.data.attributes.get("paint_snow"), round(len(obj.data.vertices) ** 0.5)
        return np.reshape(
            [e.value for e in found.data] if found else [0] * side**2, (side, side, 1)
        )

    assert worst_mismatch(snow) < 1e-6
    assert worst_mismatch(colors) < 0.02


def test_a_stroke_crosses_borders_covers_older_paint_and_is_undone_or_erased(plain):
    bpy.ops.ed.undo_push()
    ground, grass = heights(), layer("surface_grass")
    paint((0, 0), (1, 1))
    snow = layer("surface_snow")
    assert snow.diagonal()[8:25].min() == 1
    y, x = 4 * np.indices(snow.shape)
    assert snow[np.abs(x - y) / 2**0.5 >= 20].max() == 0
    assert colors(tiles()[0, 0])[8, 8, :3].min() > 0.7
    assert np.array_equal(heights(), ground)
    assert_no_seam()
    paint((1, 1), (1, 1), "GRAVEL", strength=0.25)
    assert [layer(f"surface_{name}")[24, 24] for name in ("snow", "gravel")] == [0.75, 0.25]
    bpy.ops.ed.undo()
    assert np.array_equal(layer("surface_snow"), snow)
    assert edited() == {(0, 0), (0, 1), (1, 0), (1, 1)}
    paint((0, 0), (1, 1), "ERASE", width=100)
    assert np.array_equal(layer("surface_grass"), grass)
    assert not edited()


def test_it_is_kept_through_every_rebuild(plain, tmp_path, capfd):
    paint((0, 0), (2, 0))
    snow = layer("surface_snow")
    plain.tilegen.seed, plain.tilegen.erosion.steps = 5, 3
    assert "keeping hand edits on 3 tiles" in said(capfd, ops.generate)
    repaint(tmp_path, (1, 0), grey=130)
    for action in (ops.update, ops.regenerate, ops.erode, ops.join):
        select((0, 0), (1, 0))
        assert "Nothing moved" not in said(capfd, action)
    ops.split()
    save_and_reopen(tmp_path / "a.blend")
    assert np.array_equal(layer("surface_snow"), snow)
    bpy.context.scene.tilegen.resolution = 32
    ops.generate()
    finer = layer("surface_snow")
    np.testing.assert_allclose(finer[::2, ::2], snow, atol=0.02)
    np.testing.assert_allclose(finer[1::2, ::2], (snow[1:] + snow[:-1]) / 2, atol=0.02)
    bpy.context.scene.tilegen.resolution = 12
    ops.generate()
    assert layer("surface_snow")[6, 6:31].min() == 1
    assert_no_seam()


def test_it_is_dropped_like_any_hand_edit(plain):
    paint((0, 0), (2, 0))
    select((0, 0))
    ops.drop_edits()
    assert layer("surface_snow")[8, 16:18].tolist() == [0, 1]
    assert edited() == {(1, 0), (2, 0)}
    select((2, 0))
    ops.regenerate(keep_edits=False)  # which changes no other tile
    assert layer("surface_snow")[8, 32:34].tolist() == [1, 0]
    assert_no_seam()
    ops.generate(keep_edits=False)
    assert not (layer("surface_snow").any() or edited())
    tiles()[0, 1].data.attributes.new("paint_snow", "FLOAT", "POINT").data[8 * 17 + 8].value = 1
    ops.update()  # as after a script
    assert layer("surface_snow")[24, 8] == 1


def test_locks_hold_and_a_direct_terrain_refuses(plain, capfd):
    paint((1, 0), (1, 0), "MUD")
    select((1, 0))
    ops.lock()
    before = colors(tiles()[1, 0])
    assert "so not painted: 1 tile" in said(capfd, lambda: paint((0, 0), (2, 0)))
    assert layer("surface_snow")[8, [15, 16, 24, 32, 33]].tolist() == [1, 0, 0, 0, 1]
    assert_no_seam()
    ops.generate(keep_edits=False)
    assert np.array_equal(colors(tiles()[1, 0]), before)
    assert layer("paint_mud")[8, 24] == 1
    select(*tiles())
    ops.unlock()
    ops.drop_edits()
    plain.tilegen.direct = True
    ops.generate()
    state = everything()
    with pytest.raises(RuntimeError, match="direct terrain has no tiles to paint"):
        paint((0, 1), (0, 1))
    assert everything() == state


@pytest.mark.parametrize(("symmetry", "axes"), [("east_west", 1), ("rotate", (0, 1))])
def test_a_symmetric_terrain_is_painted_on_both_sides(plain, symmetry, axes):
    plain.tilegen.symmetry = symmetry
    ops.generate()
    paint((0, 0), (1, 0))
    snow = layer("surface_snow")
    assert snow[8, 8] > 0.99
    np.testing.assert_allclose(snow, np.flip(snow, axes), atol=0.01)
