"""The surfaces' weights on tiles, and the realistic material, water and sky."""

import math

import bpy
import numpy as np
import pytest
from PIL import Image
from samples import copy_preset, extend_project, repaint, write_project
from scenes import colors, generate, heights, layer, points, sculpt, select, tiles, worst_mismatch

from tilegen.blender.look.render import render_png
from tilegen.project.names import SURFACE_NAMES

ops = bpy.ops.tilegen


def write_coast(folder, seed=1, style="realistic"):
    """From west to east: sea, plains, forest, hills and snowy mountains."""
    grey = [[10, 34, 50, 110, 220], [10, 34, 56, 120, 240], [10, 36, 52, 100, 210]]
    kinds = [["water", "plains", "forest", "hills", "mountains"]] * 3
    more = f'seed = {seed}\nlook.style = "{style}"\nscatter.enabled = false'
    path = write_project(folder, grey, kinds, "3 3 8 25 60\n" * 3, more, 32)
    return extend_project(path, tile_size=128, sea_level=26, snow_level=230)


def weights():
    return {name: layer(f"surface_{name}") for name in SURFACE_NAMES}


def assert_no_border():
    def read(obj):
        found = (obj.data.attributes.get(f"surface_{name}") for name in SURFACE_NAMES)
        own = [[each.value for each in one.data] if one else [0] * 33**2 for one in found]
        return np.transpose(own).reshape(33, 33, -1)

    assert worst_mismatch(read) < 0.03
    assert worst_mismatch(colors) < 0.02


def test_each_new_file_gets_the_same_pictures(scene, tmp_path):
    packed = []
    for _ in range(3):
        bpy.ops.wm.read_homefile(use_empty=True)
        generate(write_coast(tmp_path))
        packed.append({each.name: each.packed_file.data for each in bpy.data.images})
    assert len(packed[0]) >= 2 * len(SURFACE_NAMES)
    assert packed[0] == packed[1] == packed[2]


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_each_surface_lies_where_it_belongs(scene, tmp_path, seed):
    generate(write_coast(tmp_path, seed))
    found, z = weights(), heights()
    slope = np.degrees(np.arctan(np.hypot(*np.gradient(z, 4))))
    np.testing.assert_allclose(sum(found.values()), 1, atol=0.05)
    assert found["rock"][(slope > 56) & (z < 180)].mean() > 0.9
    assert found["rock"][slope < 12].max() < 0.05
    assert found["sand"][(z < 26.3) & (slope < 5)].mean() > 0.85
    assert found["snow"][z < 170].max() == 0
    assert found["snow"][(z > 245) & (slope < 35)].mean() > 0.8
    assert found["forest_floor"][:, 76:84].mean() > 0.3 > found["forest_floor"][:, 44:52].mean()
    assert found["grass"][:, 48:56].mean() > 0.6
    # Scree has higher rock near it.
    scree = (found["scree"] > 0.5) & (z < 170)
    near = [
        np.roll(z * (found["rock"] > 0.5), (y, x), (0, 1))
        for x in range(-4, 5)
        for y in range(-4, 5)
    ]
    assert (np.max(near, axis=0) > z)[scree].mean() > 0.9
    assert_no_border()


def test_they_follow_sculpting_and_meet_after_every_action(scene, tmp_path):
    generate(write_coast(tmp_path))
    sculpt(tiles()[1, 1], np.s_[10:20, 20:26], (0, 0, 30))
    ops.update()
    assert weights()["rock"][32 + 15, 32 + 19 : 32 + 21].min() > 0.9
    select((3, 1))
    ops.regenerate()
    assert_no_border()
    repaint(tmp_path, (2, 0), kind="desert")
    ops.update()
    assert weights()["sand"][16, 80] > 0.6
    select()
    scene.tilegen.erosion.steps = 10
    ops.erode()
    assert_no_border()


def test_another_style_changes_the_look_and_no_height(scene, tmp_path):
    generate(write_coast(tmp_path, style="stylized"))
    before, stylized = heights(), tiles()[3, 1].active_material
    scene.tilegen.look = "realistic"
    ops.update()
    assert np.array_equal(heights(), before)
    for obj, count in ((tiles()[3, 1], 20), (bpy.data.objects["Sea"], 1)):
        own = list(obj.active_material.node_tree.nodes)
        own += [inner for node in own if node.type == "GROUP" for inner in node.node_tree.nodes]
        images = {getattr(node, "image", None) for node in own}
        assert sum(bool(each and each.packed_file) for each in images) >= count
    scene.tilegen.look = "stylized"
    ops.update()
    assert tiles()[3, 1].active_material == stylized


def rendered(scene, path, size, samples=8):
    scene.render.resolution_x, scene.render.resolution_y = size
    scene.view_settings.view_transform, scene.render.dither_intensity = "Standard", 0
    render_png(scene, path, samples)
    return np.array(Image.open(path), float)


def add_camera(scene, place, turn=(0, 0, 0)):
    scene.camera = bpy.data.objects.new("eye", bpy.data.cameras.new("eye"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location, scene.camera.rotation_euler = place, turn
    scene.camera.data.clip_end = 5000
    return scene.camera.data


def test_the_baked_texture_is_what_blender_renders(scene, tmp_path):
    generate(write_coast(tmp_path))
    select()
    scene.tilegen.export.target, scene.tilegen.export.folder = "heightmap", str(tmp_path / "out")
    ops.export()
    baked = Image.open(next((tmp_path / "out").glob("terrain_heightmap_color.png"))).convert("RGB")
    # Show the shader's base colour itself, with no light on it.
    tree = tiles()[0, 0].active_material.node_tree
    shader, output = (
        next(n for n in tree.nodes if n.type == t) for t in ("BSDF_PRINCIPLED", "OUTPUT_MATERIAL")
    )
    tree.links.new(shader.inputs["Base Color"].links[0].from_socket, output.inputs[0])
    for obj in scene.objects:
        obj.hide_render = obj not in tiles().values()
    camera = add_camera(scene, (320, -192, 1000))
    camera.type, camera.ortho_scale = "ORTHO", 640
    seen = rendered(scene, tmp_path / "seen.png", (80, 48), 48).reshape(24, 2, 40, 2, 3)
    apart = np.abs(seen.mean(axis=(1, 3)) - np.array(baked.resize((40, 24), Image.BOX)))
    assert apart.mean() < 4
    assert np.quantile(apart, 0.99) < 20


def test_water_shows_its_bed_and_is_not_black_from_below(scene, tmp_path):
    generate(write_coast(tmp_path))
    ops.set_up_render()
    add_camera(scene, (40, -192, 22), (math.radians(115), 0, math.radians(90)))
    assert rendered(scene, tmp_path / "below.png", (16, 8))[:4].mean() > 100
    z = heights()[48]
    shallow = 4 * np.interp(25.4, z[16:48], np.arange(16, 48))
    seen = []
    for x in (shallow, 30):
        add_camera(scene, (x, -192, 27))
        seen.append(rendered(scene, tmp_path / "above.png", (8, 8)).mean(axis=(0, 1)))
    assert seen[0][0] > 1.8 * seen[1][0]  # sand is reddish, and deep water is not
    assert seen[1][2] > seen[1][0]


def test_rivers_flow_downhill(scene, tmp_path):
    generate(copy_preset("valley", tmp_path, 24))
    mesh = bpy.data.objects["Drawn Rivers"].data
    current = np.array([each.vector for each in mesh.attributes["current"].data])
    assert (current[:, :2] @ (-1, -1) > 0).mean() > 0.7  # it runs from north-east to south-west
    assert 0.3 < np.median(np.linalg.norm(current, axis=1)) < 3


def test_the_sky_follows_the_sun_and_far_ground_is_hazy(scene, tmp_path):
    generate(write_coast(tmp_path))
    ops.set_up_render()
    sun = bpy.data.objects["Terrain Sun"]
    sun.rotation_euler = math.radians(80), 0, math.radians(90)  # 10 degrees over the east
    ops.set_up_render()
    sky = {}
    for name, turn in (("east", -90), ("west", 90)):
        add_camera(scene, (0, 0, 600), (math.radians(110), 0, math.radians(turn)))
        sky[name] = rendered(scene, tmp_path / "sky.png", (8, 4)).mean()
    assert sky["east"] > 1.1 * sky["west"]
    seen, target = [], points(tiles()[2, 1])[16, 16]
    for far in (100, 4000):
        camera = add_camera(
            scene,
            target + far * np.array([-0.995, 0, 0.0998]),
            (math.radians(84.27), 0, math.radians(-90)),
        )
        camera.lens = far
        seen.append(rendered(scene, tmp_path / "far.png", (8, 4)).mean(axis=(0, 1)))
    assert seen[1][2] > seen[0][2] + 20
