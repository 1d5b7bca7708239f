import bpy
import numpy as np
import pytest
import scenes
from samples import project, write_hills, write_project
from scenes import assert_seamless, generate, heights, points, snapshot, tiles

import tilegen

pytestmark = pytest.mark.usefixtures("scene")


@pytest.mark.slow
def test_the_first_click_builds_the_island_and_shows_it():
    bpy.ops.tilegen.generate()
    assert len(tiles()) == 256
    assert len({obj.users_collection for obj in tiles().values()}) == 1
    assert (heights() == tilegen.build(project("island")).heights).all()
    assert_seamless()
    view = next(a for a in bpy.data.screens["Layout"].areas if a.type == "VIEW_3D").spaces[0]
    assert tuple(view.region_3d.view_location)[:2] == (2048, -2048)
    assert view.clip_end > view.region_3d.view_distance + 4096
    assert view.shading.color_type == "VERTEX"


def test_corners_is_the_right_way_round():
    scenes.load(project("corners"))
    bpy.ops.tilegen.blockout()
    assert points(tiles()[0, 0])[0, 0].tolist() == [0, 0, 600]
    assert points(tiles()[2, 1])[-1, -1].tolist() == [768, -512, 240]
    bpy.ops.tilegen.generate()
    means = {key: points(obj)[..., 2].mean() for key, obj in tiles().items()}
    assert (max(means, key=means.get), min(means, key=means.get)) == ((0, 0), (0, 1))


@pytest.mark.parametrize(("columns", "rows", "resolution"), [(1, 1, 2), (1, 5, 63), (5, 1, 3)])
def test_small_maps_work(tmp_path, columns, rows, resolution):
    generate(write_hills(tmp_path, columns, rows, resolution=resolution))
    assert heights().shape == (rows * resolution + 1, columns * resolution + 1)
    assert_seamless()


def test_a_tile_is_a_valid_smooth_mesh_with_a_material_and_colours():
    generate(project("corners"))
    mesh = tiles()[0, 1].data
    assert not mesh.validate()
    assert all(face.use_smooth and face.normal.z > 0 for face in mesh.polygons)
    assert mesh.materials[0].name == "Ground"
    assert mesh.color_attributes.active_color.name == "ground_color"
    assert mesh.attributes["type_water"].data[16 * 17].value == 1


def test_each_tile_has_its_own_bounding_box():
    generate(project("corners"))
    for obj in tiles().values():
        assert obj.dimensions.z == pytest.approx(np.ptp(points(obj)[..., 2]), abs=1e-3)


def test_normals_are_those_of_the_ground():
    generate(project("ramp"))
    expected = np.array([-60, 0, 256]) / np.hypot(60, 256)
    assert np.abs(scenes.normals(tiles()[3, 1]) - expected).max() < 2e-3


def test_uvs_span_the_map_upright_and_without_a_break():
    generate(project("corners"))
    for obj in tiles().values():
        uv = scenes.per_vertex(obj, scenes.fetch(obj.data.uv_layers.active.uv, "vector", 2))
        np.testing.assert_allclose(uv, points(obj)[..., :2] / (768, 512) + (0, 1), atol=1e-6)


def test_elevation_agrees_with_blenders_ray_cast(scene):
    scenes.load(project("corners"))
    scene.tilegen.scatter = False
    bpy.ops.tilegen.generate()
    for water in set(scene.objects) - {*tiles().values()}:
        water.hide_viewport = True
    terrain, graph = tilegen.build(project("corners")), bpy.context.evaluated_depsgraph_get()
    for x, y in np.random.default_rng(0).uniform((0, -512), (768, 0), (50, 2)):
        hit = scene.ray_cast(graph, (x, y, 900), (0, 0, -1))[1]
        assert terrain.elevation(x, y) == pytest.approx(hit.z, abs=1e-3)


def test_the_panels_settings_give_the_same_heights_as_python(scene):
    scenes.load(project("corners"))
    scene.tilegen.seed, scene.tilegen.height_scale, scene.tilegen.blur = -7, 700.1, 90.3
    bpy.ops.tilegen.generate()
    overrides = {"seed": -7, "grid.height_scale": 700.1, "borders.blur": 90.3}
    assert (heights() == tilegen.build(project("corners"), overrides).heights).all()


def test_generating_again_keeps_objects_and_leaves_nothing_behind(scene, tmp_path):
    generate(write_hills(tmp_path))
    tile = tiles()[1, 1]
    tile.name = "Summit"
    tile.modifiers.new("Mine", "DECIMATE")
    generate(write_hills(tmp_path, 3, 2, resolution=8))
    assert len(tiles()) == 5
    assert (tile.name, tile.modifiers[0].name, len(tile.data.vertices)) == ("Summit", "Mine", 81)
    assert [
        sum(data.name != "Rivers" for data in scenes.unscattered(each))
        for each in (bpy.data.objects, bpy.data.meshes, bpy.data.texts)
    ] == [6, 6, 3]  # the record, and the lands of the higher resolution and of the larger map


def test_hand_edits_ride_on_the_new_land_unless_dropped(scene, tmp_path):
    path = write_hills(tmp_path)
    generate(path)
    scenes.sculpt(tiles()[1, 1], np.s_[6:9, 6:9], (0, 0, 25))
    scene.tilegen.seed = 5
    bpy.ops.tilegen.generate()
    fresh, edit = tilegen.build(path, {"seed": 5}).heights, np.zeros((65, 65))
    edit[22:25, 22:25] = 25
    np.testing.assert_allclose(heights() - fresh, edit, atol=1e-3)
    assert_seamless()
    bpy.ops.tilegen.generate(keep_edits=False)
    assert (heights() == fresh).all()


def test_remodelled_tiles_and_copies_are_left_alone(scene, tmp_path):
    generate(write_hills(tmp_path))
    remodelled, copy = tiles()[0, 0], tiles()[2, 2].copy()
    remodelled.data.vertices.add(1)
    copy.data = copy.data.copy()
    scene.collection.objects.link(copy)
    before = [scenes.world_points(obj).tobytes() for obj in (remodelled, copy)]
    scene.tilegen.seed = 5
    bpy.ops.tilegen.generate()
    assert [scenes.world_points(obj).tobytes() for obj in (remodelled, copy)] == before
    assert len(scenes.tile_objects(scene)) == 17


def test_a_moved_terrain_is_rebuilt_where_it_stands(tmp_path):
    generate(write_hills(tmp_path))
    before = points(tiles()[3, 3])
    for obj in tiles().values():
        obj.location.x += 5000
    bpy.data.objects.remove(tiles()[3, 3])
    bpy.ops.tilegen.generate()
    np.testing.assert_allclose(points(tiles()[3, 3]) - (5000, 0, 0), before, atol=1e-3)


def test_bad_input_leaves_the_scene_untouched(tmp_path):
    generate(write_hills(tmp_path))
    before = snapshot()
    scenes.load(write_project(tmp_path, [[1, 2]], dispersion="1 2 3"))
    with pytest.raises(RuntimeError, match=r"dispersion\.txt, line 1"):
        bpy.ops.tilegen.generate()
    assert snapshot() == before


def test_each_action_is_one_undo_step(tmp_path):
    scenes.load(write_hills(tmp_path))
    bpy.ops.ed.undo_push()
    states = [snapshot()]
    for name in ("blockout", "detail", "stitch", "blur", "join", "split", "regenerate", "generate"):
        getattr(bpy.ops.tilegen, name)("EXEC_DEFAULT", True)
        states.append(snapshot())
    for state in reversed(states[:-1]):
        bpy.ops.ed.undo()
        assert snapshot() == state


def test_everything_in_the_panel_has_a_tooltip(scene):
    described = [getattr(bpy.ops.tilegen, name).get_rna_type() for name in dir(bpy.ops.tilegen)]
    described += [each for each in scene.tilegen.bl_rna.properties if each.is_runtime]
    assert len(described) > 20
    assert [each.identifier for each in described if len(each.description) < 10] == []
