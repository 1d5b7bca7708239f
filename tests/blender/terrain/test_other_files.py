"""Terrains that are appended or linked, or that have lost a part that they need."""

from functools import partial

import bpy
import numpy as np
import pytest
import scenes
from samples import repaint, write_hills
from scene_state import everything
from scenes import said, select, tiles

import tilegen

ops = bpy.ops.tilegen


def build(folder, columns=2):
    folder.mkdir(exist_ok=True)
    before = set(bpy.data.objects)
    scenes.load(write_hills(folder, columns, 2, more="scatter.enabled = false", resolution=8))
    ops.generate()
    return sorted((o for o in set(bpy.data.objects) - before if "tile_" in o.name), key=str)


def save_and_start_anew(folder):
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "land.blend"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return {"directory": f"{folder / 'land.blend'}/Collection/", "filename": "Terrain"}


def assert_refused(message, *operators):
    before = everything()
    for operator in operators:
        with pytest.raises(RuntimeError, match=message) as refusal:
            operator()
        assert "Traceback" not in str(refusal.value)
    assert everything() == before


@pytest.fixture
def built(scene, tmp_path):
    return build(tmp_path)


@pytest.mark.parametrize("operator", [ops.split, ops.carve_afresh], ids=["split", "afresh"])
def test_an_appended_terrain_keeps_its_joined_sculpting(built, tmp_path, operator):
    wanted = scenes.heights()
    wanted[4, 8] += 50
    select((0, 0), (1, 0))
    ops.join()
    apart = np.abs(scenes.world_points(bpy.context.object)[:, :2] - (256, -128)).sum(axis=1)
    bpy.context.object.data.vertices[apart.argmin()].co.z += 50
    bpy.ops.wm.append(**save_and_start_anew(tmp_path))
    np.testing.assert_allclose(tilegen.from_scene().heights, wanted, atol=1e-3)
    assert len(scenes.unscattered(bpy.context.scene.objects)) == 3
    select()
    operator()
    np.testing.assert_allclose(scenes.heights(), wanted, atol=1e-3)
    assert len(scenes.unscattered(bpy.context.scene.objects)) == 4


@pytest.mark.parametrize("how", ["instanced", "linked", "overridden"])
def test_a_linked_terrain_says_where_to_change_it(built, tmp_path, how):
    wanted = scenes.heights()
    bpy.ops.wm.link(**save_and_start_anew(tmp_path), instance_collections=how == "instanced")
    context, linked = bpy.context, bpy.data.collections["Terrain"]
    context.scene.tilegen.seed = 1
    operators = [ops.update, ops.join, ops.regenerate, ops.erode, ops.lock]
    if how == "overridden":
        linked.override_hierarchy_create(context.scene, context.view_layer, do_fully_editable=True)
        if linked in list(context.scene.collection.children):
            context.scene.collection.children.unlink(linked)
        context.view_layer.update()
        select((1, 1))
        np.testing.assert_allclose(tilegen.from_scene().heights, wanted, atol=1e-3)
        operators.append(ops.generate)
    assert_refused("is linked.*Change it in its own file", *operators)


def test_a_new_terrain_takes_nothing_from_a_linked_file(built, tmp_path):
    ops.set_up_render()
    save_and_start_anew(tmp_path)
    with bpy.data.libraries.load(str(tmp_path / "land.blend"), link=True) as (offered, taken):
        taken.materials, taken.worlds = offered.materials, offered.worlds
    tile, *_ = build(tmp_path)
    ops.set_up_render()
    assert tile.data.materials[0].library is None and bpy.context.scene.world.library is None


@pytest.mark.parametrize("operator", [ops.generate, ops.update], ids=["generate", "update"])
def test_deleted_materials_return(scene, tmp_path, operator):
    def worn():
        meshes = (obj.data for obj in bpy.data.objects if obj.type == "MESH")
        return {mesh.name: [getattr(m, "name", None) for m in mesh.materials] for mesh in meshes}

    scenes.load(write_hills(tmp_path, 4, 2, resolution=8))
    scene.tilegen.sea_level = 100
    ops.generate()
    select((3, 1))
    ops.lock()
    before = worn()
    assert {name for own in before.values() for name in own} >= {"Ground", "Water", "Leaves"}
    bpy.data.batch_remove(bpy.data.materials[:])
    repaint(tmp_path, (0, 0), grey=104)
    operator()
    assert worn().items() >= before.items()


def delete_records():
    bpy.data.batch_remove(bpy.data.texts[:])


def stored(objects):
    return [obj["tilegen"]["terrain"]["tilegen"] for obj in objects]


def move_by_parent(objects):
    bpy.context.scene.collection.objects.link(root := bpy.data.objects.new("Root", None))
    root.location.y = 3000
    for obj in objects:
        obj.parent = root


def join_all(objects):
    select(*objects)
    ops.join()


def part_between_collections(objects):
    bpy.context.scene.collection.children.link(north := bpy.data.collections.new("North"))
    objects[0].users_collection[0].objects.unlink(objects[0])
    north.objects.link(objects[0])


def rename_one(objects):
    objects[0].name = "Summit"


def rename_all(objects):
    for obj in objects:
        obj.name = "Land"


@pytest.mark.parametrize(
    ("change", "several"),
    [(list, False), (rename_all, False)]
    + [(each, True) for each in (move_by_parent, join_all, part_between_collections, rename_one)],
)
def test_a_deleted_record_is_restored(built, tmp_path, capfd, change, several):
    others = []
    if several:
        bpy.context.scene.tilegen.seed = 5
        ops.generate(new_terrain=True)
        others = [obj for obj in bpy.context.scene.objects if obj not in built]
    before = stored(built + others)
    assert len(set(before)) == 1 + several
    change(built)
    delete_records()
    select()
    assert "It is restored" in said(capfd, ops.select, by="LOCKED")
    assert stored(built + others) == before
    assert len(bpy.data.texts) == 1 + several


def test_each_scene_restores_its_own_record(built, tmp_path):
    terrains = {bpy.context.scene: built}
    for columns in (1, 3):
        bpy.ops.scene.new(type="NEW")
        terrains[bpy.context.scene] = build(tmp_path / str(columns), columns)
    before = [stored(own) for own in terrains.values()]
    delete_records()
    for scene in terrains:
        bpy.context.window.scene = scene
        ops.update()
    assert [stored(own) for own in terrains.values()] == before


def test_a_spare_outlasts_saving_beside_another_terrain(built, tmp_path):
    ops.generate(new_terrain=True)
    before = stored(built)[0]
    bpy.data.texts.remove(built[0]["tilegen"]["terrain"])
    scenes.save_and_reopen(tmp_path / "land.blend")
    select((0, 0))
    ops.update()
    assert stored([tiles()[0, 0]]) == [before]


def test_an_appended_terrain_gets_a_spare_at_the_next_action(built, tmp_path):
    before = stored(built)
    bpy.ops.wm.append(**save_and_start_anew(tmp_path))
    tilegen.from_scene()
    delete_records()
    with pytest.warns(UserWarning, match="It is restored"):
        tilegen.from_scene()
    assert stored(tiles().values()) == before


@pytest.mark.parametrize("beside_another", [False, True])
def test_a_record_with_no_spare_is_named(built, tmp_path, beside_another):
    source = save_and_start_anew(tmp_path)
    if beside_another:
        build(tmp_path / "other", 3)
    bpy.ops.wm.append(**source)
    bpy.context.scene.tilegen.seed = 1
    delete_records()
    assert_refused('".tilegen terrain", was deleted. Undo', ops.update, ops.generate)


@pytest.mark.parametrize(
    ("scale", "joined"), [((1, 1, 0), False), ((0, 1, 1), True), ((0, 0, 0), False)], ids=str
)
def test_a_parent_of_zero_scale_is_refused_until_it_is_restored(built, tmp_path, scale, joined):
    scenes.sculpt(built[0], np.s_[3:6, 3:6], (0, 0, 30))
    move_by_parent(built)
    before = scenes.heights()
    select(*built)
    if joined:
        ops.join()
    bpy.data.objects["Root"].scale = scale
    export = partial(ops.export, target="gltf", directory=str(tmp_path / "out"))
    operators = ops.generate, ops.update, ops.regenerate, ops.join, ops.split, ops.erode, export
    assert_refused("Root: .* scale of 0", *operators)
    with pytest.raises(tilegen.InputError, match="scale of 0"):
        tilegen.from_scene()
    bpy.data.objects["Root"].scale = 1, 1, 1
    ops.generate()
    if joined:
        ops.split()
    np.testing.assert_allclose(scenes.heights(), before, atol=1e-3)
