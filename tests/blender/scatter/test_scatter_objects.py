"""The user's own objects: as models, made real, and dropped."""

import bpy
import numpy as np
import pytest
import scenes
from samples import repaint
from scattered import (
    assert_on_the_ground,
    by_tile,
    ground_under,
    nearest,
    places,
    shown,
    write_woods,
)
from scenes import select

ops = bpy.ops.tilegen


def cube(name, collection=None, **transform):
    bpy.ops.mesh.primitive_cube_add()
    obj = bpy.context.object
    obj.name = name
    for key, value in transform.items():
        setattr(obj, key, value)
    if collection:
        collection.objects.link(obj)
    return obj


def test_the_users_objects_and_collections_keep_their_scale_and_can_come_from_a_library(
    scene, tmp_path, capfd
):
    rules = "[.a]\nobject = 'Hut'\nlanes = true\nspacing = 8\nmin_size = 1\nmax_size = 1\n"
    scenes.load(write_woods(tmp_path, rules + "[.b]\nobject = 'Set'"))
    assert 'no object or collection "Hut"' in scenes.said(capfd, ops.generate)
    scene.collection.children.link(own := bpy.data.collections.new("Set"))
    hut = cube("Hut", scale=(5, 5, 2), location=(70, 9, 9))
    parts = cube("Oak", own), cube("Ash", own)
    ops.scatter(only_selected=False)
    assert set(shown().names) >= {"Hut", "Oak", "Ash"} and not shown("house")
    np.testing.assert_allclose(
        np.linalg.norm(shown("Hut").matrices[:, :3, 0], axis=1), 5, atol=1e-4
    )
    assert nearest(places("Hut")).min() > 2 * 5 + 2
    assert_on_the_ground()

    bpy.data.libraries.write(str(tmp_path / "props.blend"), {hut, own, *parts})
    bpy.ops.wm.read_homefile(use_empty=True)
    scenes.generate(
        write_woods(tmp_path, "library = 'props.blend'\n" + rules + "[.b]\nobject = 'Set'")
    )
    scenes.save_and_reopen(tmp_path / "land.blend")
    assert set(shown().names) >= {"Hut", "Oak", "Ash"} and not shown("house")


def test_made_real_they_are_the_same_items_and_the_users_own(woods):
    items = shown()
    wanted = items.matrices[items.owners == "scatter_x01_y01"]
    select((1, 1))
    ops.make_real()
    made = list(bpy.data.collections["items_x01_y01"].objects)
    bpy.context.view_layer.update()
    matrices = np.array([obj.matrix_world for obj in made])
    np.testing.assert_allclose(
        *(each[np.argsort(each[:, 0, 3])] for each in (matrices, wanted)), atol=1e-3
    )
    assert len({obj.data for obj in made}) == 4 + 3  # the conifers' variants, and the bushes'
    bpy.data.objects.remove(made.pop())
    ops.regenerate()
    assert (1, 1) not in by_tile()
    points = np.array([obj.location for obj in made])
    np.testing.assert_allclose(points[:, 2], ground_under(points)[0], atol=0.01)
    bpy.data.batch_remove(made)
    ops.scatter()
    assert (1, 1) in by_tile()


def test_objects_are_dropped_and_kept_on_the_ground(woods, capfd):
    kept, loose = cube("Kept", location=(190, -190, 900)), cube("Loose", location=(200, -200, -5))
    far = cube("Far", location=(-50, 0, 7))
    select(kept)
    ops.drop_to_ground(keep=True)
    select(loose, far)
    assert "Not over the terrain, so left alone: Far" in scenes.said(capfd, ops.drop_to_ground)

    def heights():
        points = np.array([kept.location, loose.location])
        return points[:, 2] - ground_under(points)[0]

    np.testing.assert_allclose(heights(), 1, atol=0.01)
    repaint(woods, (1, 1), grey=140)
    ops.update()
    assert heights()[0] == pytest.approx(1, abs=0.01) and heights()[1] < -5


def test_a_tilted_ball_is_dropped_onto_its_lowest_point(scene, tmp_path):
    scenes.bare_world(tmp_path, [[100]])
    bpy.ops.mesh.primitive_uv_sphere_add(radius=5, location=(9, -9, 0), rotation=(0.7, 0.7, 0))
    bpy.ops.tilegen.drop_to_ground()
    assert bpy.context.object.location.z == pytest.approx(105, abs=0.05)


def test_a_model_brings_its_children(scene, tmp_path):
    def assert_lamps_are_on_their_posts():
        posts, lamps = shown("Post").matrices, shown("Lamp").matrices
        assert len(posts) == len(lamps) > 5
        np.testing.assert_allclose(lamps[:, :, 3], posts @ (1, 0, 3, 1), atol=1e-3)

    rules, small = "[.a]\nobject = 'Post'\nclumping = 0", [["wood"]]
    post = cube("Post", location=(70, 9, 9), scale=(2, 2, 2), rotation_euler=(0, 0, 1))
    scenes.generate(write_woods(tmp_path, rules, small))
    lamp = cube("Lamp", parent=post, location=(1, 0, 3))
    cube("Cutter", parent=post, hide_render=True)
    ops.scatter(only_selected=False)
    assert set(shown().names) == {"Post", "Lamp"}
    assert_lamps_are_on_their_posts()

    bpy.data.libraries.write(str(tmp_path / "props.blend"), {post, lamp, cube("Other")})
    bpy.ops.wm.read_homefile(use_empty=True)
    scenes.generate(write_woods(tmp_path, "library = 'props.blend'\n" + rules, small))
    assert "Other" not in bpy.data.objects
    assert_lamps_are_on_their_posts()

    wanted = np.sort(places("Lamp"), axis=0)
    select((0, 0))
    ops.make_real()
    bpy.context.view_layer.update()
    lamps = [obj for obj in bpy.data.collections["items_x00_y00"].objects if obj.parent]
    found = np.sort([obj.matrix_world.translation for obj in lamps], axis=0)
    np.testing.assert_allclose(found, wanted, atol=1e-3)
    keys = bpy.context.scene.tilegen.export
    keys.folder, keys.target = str(tmp_path / "out"), "obj"
    ops.export()
    (model,) = (tmp_path / "out").glob("*_model_*.obj")
    assert model.read_text().count("\nf ") == 2 * 12
