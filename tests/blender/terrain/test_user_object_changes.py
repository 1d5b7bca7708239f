"""What users do to objects between tilegen's actions must not cost them their work."""

import bpy
import numpy as np
import pytest
import scenes
from samples import write_hills
from scenes import assert_seamless, generate, heights, points, select, snapshot, tiles

import tilegen


@pytest.fixture(autouse=True)
def hills(scene, tmp_path):
    path = write_hills(tmp_path)
    generate(path)
    return path


def duplicate(obj, name, offset=0):
    copy = obj.copy()
    copy.data, copy.name = obj.data.copy(), name
    copy.location.x += offset
    bpy.context.scene.collection.objects.link(copy)
    return copy


def join_all():
    select()
    bpy.ops.tilegen.join()
    return bpy.context.view_layer.objects.active


def generate_with_seed(seed):
    bpy.context.scene.tilegen.seed = seed
    bpy.ops.tilegen.generate()


@pytest.mark.parametrize("joined", [False, True])
def test_a_backup_copy_is_left_alone(hills, joined):
    backup = duplicate(join_all() if joined else tiles()[1, 1], "a", 3000 * joined)
    before = scenes.world_points(backup)
    for seed in (2, 3):
        generate_with_seed(seed)
    assert (scenes.world_points(backup) == before).all()
    assert (heights() == tilegen.build(hills, {"seed": 3}).heights).all()


def test_a_copy_of_the_whole_terrain_is_a_terrain_of_its_own():
    before = snapshot()
    copies = [duplicate(obj, f"copy {key}", 5000) for key, obj in tiles().items()]
    old = scenes.world_points(copies[5])
    select(copies[5])
    generate_with_seed(2)
    assert snapshot() == before
    assert np.abs(scenes.world_points(copies[5]) - old).max() > 3
    assert len(scenes.tile_objects(bpy.context.scene)) == 32


def test_a_copy_of_the_scene_does_not_share_joined_tiles(scene):
    def shapes():
        return sorted(scenes.world_points(obj).round(6).tolist() for obj in scene.objects)

    before = shapes()
    join_all()
    bpy.ops.scene.new(type="FULL_COPY")
    assert bpy.context.scene != scene
    generate_with_seed(2)
    bpy.context.window.scene = scene
    bpy.ops.tilegen.split()
    assert shapes() == before


@pytest.mark.parametrize("keys", [[(1, 1)], [(x, y) for x in range(4) for y in range(4)]])
def test_applied_transforms_are_no_edit(hills, scene, keys):
    select(*keys)
    bpy.ops.object.transform_apply()
    select(*keys[:2])
    bpy.ops.tilegen.regenerate()
    assert_seamless()
    generate_with_seed(2)
    assert len(scenes.tile_objects(scene)) == 16
    assert (heights() == tilegen.build(hills, {"seed": 2}).heights).all()


def test_generate_repeats_overlapping_variants():
    for keys in ([(1, 1), (2, 1), (1, 2), (2, 2)], [(1, 1)], [(1, 1)], [(2, 2), (3, 2)]):
        select(*keys)
        bpy.ops.tilegen.regenerate()
    chosen = heights()
    bpy.ops.tilegen.generate()
    np.testing.assert_allclose(heights(), chosen, atol=1e-3)


@pytest.mark.parametrize("method", ["blend", "classic"])
def test_generating_again_and_again_does_not_wear_edits_down(scene, method):
    scene.tilegen.border_method = method
    scenes.sculpt(tiles()[1, 1], np.s_[2:5, 2:5], (0, 0, 30))
    tiles()[3, 3].location.z += 20
    bpy.ops.tilegen.generate()
    once = heights()
    bpy.ops.tilegen.generate()
    np.testing.assert_allclose(heights(), once, atol=1e-3)
    assert_seamless()


def test_a_level_set_in_the_blockout_is_an_override(scene):
    bpy.ops.tilegen.blockout()
    tiles()[0, 0].location.z += 50
    scene.tilegen.height_scale = 510
    bpy.ops.tilegen.blockout()
    assert points(tiles()[0, 0])[0, 0, 2] == pytest.approx(150)
    select((0, 0))
    bpy.ops.tilegen.clear_overrides()
    assert points(tiles()[0, 0])[0, 0, 2] == pytest.approx(200)


def test_regenerate_keeps_borders_that_were_closed_selection_by_selection():
    bpy.ops.tilegen.detail()
    for rows in ((0, 1), (2, 3)):
        select(*[(x, y) for x in range(4) for y in rows])
        bpy.ops.tilegen.blur()
    select((1, 1))
    bpy.ops.tilegen.regenerate()
    assert scenes.worst_mismatch(points) < 1e-3


def test_additions_to_a_joined_object_are_never_dropped():
    joined = join_all()
    joined.modifiers.new("Mine", "DECIMATE")
    bpy.ops.tilegen.generate()
    with pytest.raises(RuntimeError, match="Apply or remove them"):
        bpy.ops.tilegen.split()
    assert joined.modifiers[0].name == "Mine"
    assert not tiles()


def test_vertex_paint_and_uv_edits_are_kept():
    mesh = tiles()[1, 1].data
    mesh.color_attributes.active_color.data[5].color = (1, 0, 1, 1)
    mesh.uv_layers.active.uv[0].vector = (7, 7)
    generate_with_seed(2)
    assert tuple(mesh.attributes["ground_color"].data[5].color) == (1, 0, 1, 1)
    assert tuple(mesh.uv_layers.active.uv[0].vector) == (7, 7)
    assert ".tilegen_hand_color" not in tiles()[2, 2].data.attributes


def test_children_stay_put_when_their_tile_is_put_back_or_removed(scene, tmp_path):
    children = [bpy.data.objects.new("Hut", None) for _ in range(2)]
    for child, key in zip(children, [(0, 0), (3, 3)], strict=True):
        scene.collection.objects.link(child)
        child.parent = tiles()[key]
    tiles()[0, 0].location.z += 20
    generate(write_hills(tmp_path, 2, 2))
    assert [tuple(child.matrix_world.translation) for child in children] == [
        (128, -128, 20),
        (896, -896, 0),
    ]


def test_joined_tiles_follow_their_parent_once(scene):
    parent = bpy.data.objects.new("Level", None)
    scene.collection.objects.link(parent)
    for obj in tiles().values():
        obj.parent = parent
    before = points(tiles()[1, 1])
    joined = join_all()
    parent.location.x += 1000
    joined.location.y += 500
    bpy.ops.tilegen.split()
    np.testing.assert_allclose(points(tiles()[1, 1]) - (1000, 500, 0), before, atol=1e-3)
