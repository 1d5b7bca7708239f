"""Every kind of drawn feature through every action on a terrain."""

import bpy
import numpy as np
import pytest
from exported import Glb, export, z_up
from promises import DRAWN, assert_kept, within_outline, write_level
from samples import repaint
from scenes import (
    assert_seamless,
    changed_since,
    edits,
    generate,
    heights,
    layer,
    points,
    said,
    save_and_reopen,
    sculpt,
    select,
    snapshot,
    tiles,
)

import tilegen
from tilegen.blender.data.tile import get_block
from tilegen.blender.features.stored import read_verdicts
from tilegen.features import KINDS

ops = bpy.ops.tilegen
every_kind = pytest.mark.parametrize("kind", DRAWN)


def listed():
    return read_verdicts(get_block(tiles()[0, 0]))["it"]


@every_kind
@pytest.mark.slow
def test_it_keeps_its_promise_through_every_action(scene, tmp_path, kind):
    without = tilegen.build(write_level(tmp_path / "bare")) if kind == "ridge" else None
    project = write_level(tmp_path, kind)

    def holds():
        assert_kept(tilegen.from_scene(), "it", DRAWN[kind], without)
        assert listed().met
        assert_seamless()
        assert max(np.abs(edits(obj)).max() for obj in tiles().values()) < 1e-4

    generate(project)
    holds()
    built = tilegen.build(project).heights
    np.testing.assert_allclose(tilegen.from_scene().heights, built, atol=1e-4)
    is_whole = layer(".tilegen_cut") == 0
    np.testing.assert_allclose(heights()[is_whole], built[is_whole], atol=1e-4)

    first = snapshot()
    select((2, 2))
    ops.regenerate()
    assert changed_since(first) == {(2, 2)}
    holds()
    ops.previous_variant()
    assert {k: v[0] for k, v in snapshot().items()} == {k: v[0] for k, v in first.items()}

    repaint(tmp_path, (2, 2), grey=66)
    ops.update()
    holds()

    select()
    scene.tilegen.erosion.steps = 12
    ops.erode()
    holds()

    select((2, 2))
    ops.lock()
    locked = points(tiles()[2, 2])
    ops.generate()
    assert np.array_equal(points(tiles()[2, 2]), locked)
    assert_seamless()
    select((2, 2))
    ops.unlock()
    ops.generate()
    holds()

    before = tilegen.from_scene()
    select()
    ops.join()
    save_and_reopen(tmp_path / "level.blend")
    after = tilegen.from_scene()
    assert_kept(after, "it", DRAWN[kind], without)
    assert np.array_equal(after.features["it"].points, before.features["it"].points)
    ops.split()
    holds()

    select()
    manifest = export(tmp_path / "out", "gltf", scatter="none", texture=4)
    (line,) = manifest["features"]["lines"]
    assert (line["name"], line["kind"]) == ("it", kind)
    (part,) = line["parts"]
    np.testing.assert_allclose(z_up(part["points"]), after.features["it"].points, atol=2e-3)
    glb = Glb(tmp_path / "out" / manifest["chunks"][0]["levels"][0]["file"])
    assert bool(glb.nodes("roads")) == (kind == "road")
    assert bool(glb.nodes("drawn_rivers")) == (kind == "river")
    meshes = [name for name in KINDS[kind].coverings if name in bpy.data.objects]
    assert bool(meshes) == bool(KINDS[kind].coverings)
    assert bool(glb.nodes("rims")) == (kind in ("cave", "hole"))
    assert all(glb.nodes(name.lower()) for name in meshes)


@pytest.mark.parametrize("kind", ["road", "pad"])
def test_removing_what_was_built_restores_the_ground_bit_for_bit(scene, tmp_path, kind):
    generate(write_level(tmp_path / "bare"))
    bare, names = heights(), {k: set(obj.data.attributes.keys()) for k, obj in tiles().items()}
    generate(write_level(tmp_path, kind))
    assert np.abs(heights() - bare).max() > 0.5
    bpy.data.objects.remove(bpy.data.objects["it"])
    ops.update()
    assert np.array_equal(heights(), bare)
    assert {key: set(obj.data.attributes.keys()) for key, obj in tiles().items()} == names
    assert not tilegen.from_scene().features
    assert_seamless()


def test_moving_a_point_refits_only_the_tiles_near_it(scene, tmp_path):
    generate(write_level(tmp_path, "road"))
    before = snapshot()
    bpy.data.objects["it"].data.splines[0].points[0].co.y += 25
    ops.update()
    assert (0, 3) in (changed := changed_since(before))
    assert max(x for x, _ in changed) <= 2
    assert_kept(tilegen.from_scene(), "it", DRAWN["road"])
    assert_seamless()


def test_a_lock_or_a_hand_edit_wins_and_is_reported(scene, tmp_path, capfd):
    generate(write_level(tmp_path, "pad"))
    select((2, 2))
    ops.lock()
    locked = points(tiles()[2, 2])
    bpy.data.objects["it"].location.x += 30
    assert "breaks its promise" in said(capfd, ops.update)
    assert np.array_equal(points(tiles()[2, 2]), locked)
    assert_seamless()
    select((2, 2))
    ops.unlock()
    ops.update()
    assert listed().met
    assert_seamless()

    sculpt(tiles()[2, 2], np.s_[4, 12], (0, 0, 2))  # at 304, -272
    assert not tilegen.from_scene().features["it"].met
    ops.update()
    assert not listed().met
    assert np.hypot(listed().place[0] - 304, listed().place[1] + 272) < 4


@pytest.mark.parametrize("kind", ["pad", "area"])
def test_nothing_is_scattered_within(scene, tmp_path, kind):
    def on_it():
        graph = bpy.context.evaluated_depsgraph_get()
        items = [
            each.matrix_world.translation[:2] for each in graph.object_instances if each.is_instance
        ]
        inside = within_outline(DRAWN[kind]["points"], 4000)
        return sum(np.hypot(*(inside - each).T).min() < 0.5 for each in items)

    generate(write_level(tmp_path, kind))
    assert not on_it()
    bpy.data.objects["it"].hide_set(True)
    ops.update()
    assert on_it() > 5


def test_a_users_attribute_named_road_is_not_overwritten(scene, tmp_path):
    generate(write_level(tmp_path, "road"))
    bpy.data.objects["it"].hide_set(True)
    ops.update()
    for obj in tiles().values():
        own = obj.data.attributes.new("road", "FLOAT", "POINT")
        own.data.foreach_set("value", np.full(len(own.data), 7, np.float32))
    bpy.data.objects["it"].hide_set(False)
    ops.update()
    assert (np.maximum(layer("road"), layer("painted_road")) == 7).mean() > 0.9
    assert layer("road")[80, 68] <= 1
