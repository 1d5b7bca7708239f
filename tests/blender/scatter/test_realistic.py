"""The realistic look's items: light versions, outcrops, ground cover and exports."""

import json
import struct

import bpy
import numpy as np
import pytest
import scenes
from scattered import TREES, ground_under, places, shown, write_woods
from scene_state import everything

from tilegen.blender.data import journal
from tilegen.blender.scatter.ground_cover import ensure_cover_group
from tilegen.blender.terrain.finding import require_terrain
from tilegen.blender.terrain.instancer import ensure_scatter_group, follow_camera
from tilegen.export.stand_ins import build_stand_in_mesh
from tilegen.models.dressing import StandIn
from tilegen.ui import watch

ops = bpy.ops.tilegen
GREEN = 'ground = "#747F47"\nrock = "#98634A"\n'


def grow(folder, rules=TREES, style="realistic", tables="", **more):
    more = {"kinds": [["wood"] * 3], "grey": [[60, 62, 64]]} | more
    path = write_woods(folder, GREEN + rules, **more)
    path.write_text(f'look.style = "{style}"\n{path.read_text()}{tables}')
    scenes.generate(path)


def stand_at(x, y):
    bpy.ops.object.camera_add(location=(x, y, ground_under([(x, y, 300)])[0][0] + 1.7))
    bpy.context.scene.camera = bpy.context.object
    return np.array(bpy.context.object.location)


def cover():
    """Ground cover has no object of its own, so it goes by its tile's points' name."""
    return places("scatter_")


def test_items_are_full_near_the_camera_and_light_elsewhere(scene, tmp_path):
    grow(tmp_path)
    before = places("conifer")
    assert all(name.endswith("_light") for name in shown().names)
    eye = stand_at(20, -60)
    trees = shown("conifer")
    np.testing.assert_array_equal(trees.matrices[:, :3, 3], before)
    away = np.linalg.norm(before - eye, axis=1) / trees.matrices[:, 2, 2]
    is_light = np.char.endswith(trees.names, "_light")
    assert 50 < is_light.sum() < len(away) - 50
    np.testing.assert_array_equal(is_light, away > 130)
    assert scene.cycles.transparent_max_bounces >= 64


def test_ground_cover_lies_round_the_camera_and_fades_out(scene, tmp_path):
    grow(tmp_path, "")
    assert not len(cover())
    scene.tilegen.cover = 30
    eye = stand_at(128, -64)
    patches = shown("scatter_")
    at = patches.matrices[:, :3, 3]
    away, heights = (
        np.linalg.norm(at - eye, axis=1),
        np.linalg.norm(patches.matrices[:, :3, 2], axis=1),
    )
    assert set(patches.owners) == {"scatter_x00_y00", "scatter_x01_y00"}
    assert (away < 10).sum() > 2 * np.pi * 10**2 and 28 < away.max() < 30
    assert heights[away > 28].max() < 0.1 * np.median(heights[away < 10])
    np.testing.assert_allclose(at[::20, 2], ground_under(at[::20])[0], atol=0.01)
    scene.camera.location.x += 1
    kept = {*map(bytes, at)} & {*map(bytes, cover())}
    assert len(kept) > 0.85 * len(at)
    scene.tilegen.cover = 0
    assert not len(cover())


def test_the_startup_camera_has_no_ground_cover_until_it_is_moved(scene, tmp_path):
    bpy.ops.object.camera_add(location=(7.3589, -6.9258, 4.9583))
    scene.camera = bpy.context.object
    grow(tmp_path, "", grey=[[4] * 3])
    assert not len(cover())
    scene.camera.location.x += 1
    bpy.context.view_layer.update()
    assert len(cover()) > 100


def test_grass_keeps_off_roads_and_out_of_the_sea(scene, tmp_path):
    road = '[features.way]\nkind = "road"\nwidth = 8\npoints = [[200, -64], [380, -64]]\n'
    grow(tmp_path, "", tables=road, more="sea_level = 50, ", grey=[[30, 62, 64]], resolution=32)
    stand_at(300, -64)
    assert len(cover()) > 1000 and np.abs(cover()[:, 1] + 64).min() > 4
    shore = np.flatnonzero(scenes.heights()[16] > 50)[0] * 4
    stand_at(shore + 10, -64)
    patches = shown("scatter_")
    scales = np.linalg.norm(patches.matrices[:, :3, :3], axis=1)
    is_grass = np.abs(scales[:, 0] - scales[:, 2]) > 1e-4  # pebbles are not stretched
    assert is_grass.sum() > 100 and patches.matrices[is_grass, 2, 3].min() > 50


CRAGS = '[.crags]\nmodel = "outcrop"\ndensity = 80\nclumping = 0\n'


def test_outcrops_face_down_steep_slopes_in_the_rocks_colour_and_keep_off_pads(scene, tmp_path):
    pad = (
        '[features.yard]\nkind = "pad"\npoints = [[170, -50], [200, -50], [200, -80], [170, -80]]\n'
    )
    grow(tmp_path, CRAGS, tables=pad, grey=[[0, 125, 250]], resolution=32)
    crags = shown("outcrop")
    at, front = crags.matrices[:, :3, 3], -crags.matrices[:, :3, 1]
    heights, slopes = ground_under(at)
    assert len(at) > 10 and slopes.min() >= 41.99
    assert (ground_under(at + 0.01 * front)[0] < heights).all()
    beyond = (np.abs(at[:, :2] - (185, -65)) - 15).clip(0)
    assert np.linalg.norm(beyond, axis=1).min() > 18  # the largest one's radius
    colors = bpy.data.objects[crags.owners[0]].data.attributes["rock_color"].data
    red, green, blue = scenes.fetch(colors, "color", 4).mean(axis=0)[:3]
    assert red > 2 * green > 2 * blue


def test_a_change_of_style_swaps_the_models_and_can_be_taken_back(scene, tmp_path):
    grow(tmp_path, TREES + CRAGS, "stylized", grey=[[0, 125, 250]])
    faceted = sorted(shown().names)
    assert not len(places("outcrop")) and not any("light" in name for name in faceted)
    before = everything()
    with pytest.raises(KeyError), journal.transaction():
        follow_camera(ensure_scatter_group(), ensure_cover_group())
        raise KeyError
    assert everything() == before and sorted(shown().names) == faceted
    scene.tilegen.look = "realistic"
    ops.update()
    assert len(places("outcrop")) and all("light" in name for name in shown().names)
    scene.tilegen.look = "stylized"
    ops.update()
    assert sorted(shown().names) == faceted


def test_an_export_has_the_full_models_with_cut_out_leaves_and_no_cover(scene, tmp_path):
    grow(tmp_path, '[.trees]\nmodel = "conifer"\ndensity = 20\nclumping = 0\n', resolution=8)
    stand_at(20, -60)
    keys = scene.tilegen.export
    keys.folder, keys.target, keys.chunk = str(tmp_path / "out"), "gltf", 0
    scenes.select()
    ops.export()
    data = next((tmp_path / "out").glob("*.glb")).read_bytes()
    file = json.loads(data[20 : 20 + struct.unpack("<I", data[12:16])[0]])
    models = [
        each
        for each in file["meshes"]
        if not each["name"].startswith(("ground_m", "Riv", "riv", "water", "horizon"))
    ]
    found = {}
    for each in models:
        (part,) = each["primitives"]
        assert file["materials"][part["material"]]["alphaMode"] == "MASK"
        found[each["name"]] = file["accessors"][part["indices"]]["count"]
    world = require_terrain(bpy.context).record.world
    without_blender = [build_stand_in_mesh(world, StandIn("conifer", n)) for n in range(4)]
    assert found == {f"{each.name}_mesh": each.parts[0].triangles.size for each in without_blender}
    assert {each.parts[0].paint.alpha for each in without_blender} == {"MASK"}


def test_a_render_takes_the_camera_that_a_script_has_just_chosen(scene, tmp_path):
    grow(tmp_path)
    scene.camera = bpy.data.objects.new("eye", bpy.data.cameras.new("eye"))
    scene.collection.objects.link(scene.camera)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 4
    bpy.ops.render.render()
    assert ensure_scatter_group().nodes["Camera"].inputs[0].default_value == scene.camera


@pytest.mark.parametrize("persistent_data", [False, True])
def test_an_animation_follows_camera_markers_with_no_handler(scene, tmp_path, persistent_data):
    """Handlers may not write while a render runs beside the window, and a farm has none."""
    grow(tmp_path, "")
    scene.tilegen.cover, eyes, middles = 10, [40, 300, 170], []
    for frame, x in enumerate(eyes, start=1):
        stand_at(x, -64)
        scene.timeline_markers.new("shot", frame=frame).camera = scene.camera
    bpy.context.view_layer.update()

    class FindsTheCover(bpy.types.RenderEngine):
        bl_idname = bl_label = "COVER"

        def render(self, graph):
            patches = (each for each in graph.object_instances if each.is_instance)
            middles.append(np.mean([each.matrix_world.translation.x for each in patches]))

    bpy.utils.register_class(FindsTheCover)
    scene.render.engine, scene.render.use_persistent_data = "COVER", persistent_data
    scene.render.filepath, scene.render.resolution_percentage = str(tmp_path / "frame"), 1
    scene.frame_end = len(eyes)
    watch.stop()
    try:
        bpy.ops.render.render(animation=True)
    finally:
        watch.start()
        scene.render.engine = "CYCLES"
        bpy.utils.unregister_class(FindsTheCover)
    np.testing.assert_allclose(middles, eyes, atol=3)
    scene.frame_set(2)
    assert cover()[:, 0].mean() == pytest.approx(300, abs=3)
    scene.timeline_markers.clear()
    stand_at(100, -64)
    assert cover()[:, 0].mean() == pytest.approx(100, abs=3)
    assert "GeometryNodeInputActiveCamera" not in {
        e.bl_idname for e in ensure_scatter_group().nodes
    }
