"""Any number of types may have a texture, and each shows on its own ground."""

import colorsys

import bpy
import numpy as np
import pytest
import scenes
from exported import export, picture
from PIL import Image
from samples import write_project

from tilegen.blender.look.render import render_png

ops = bpy.ops.tilegen
EEVEE_ATTRIBUTES = 14


def build(folder, count, style):
    """Two rows of tiles, each of another type whose texture is one hue. Returns those by tile."""
    hues = np.array([colorsys.hsv_to_rgb(n * 0.382 % 1, 1, 1) for n in range(count)])
    lines = [f'look.style = "{style}"', "scatter.enabled = false", "drainage.enabled = false"]
    for n, hue in enumerate(hues):
        Image.new("RGB", (4, 4), tuple((200 * hue).astype(int))).save(folder / f"{n}.png")
        lines.append(f'types.t{n} = {{color = [1, 2, {10 + 17 * n}], texture = "{n}.png"}}')
    kinds = [[(1, 2, 10 + 17 * n) for n in row] for row in np.arange(count).reshape(2, -1)]
    grey, flat = np.full((2, count // 2), 50), ("0 " * (count // 2) + "\n") * 2
    scenes.generate(write_project(folder, grey, kinds, flat, "\n".join(lines)))
    return hues.reshape(2, -1, 3)


def attributes_read(tree):
    groups = (attributes_read(node.node_tree) for node in tree.nodes if node.type == "GROUP")
    own = (e for e in tree.nodes if e.type == "ATTRIBUTE" and e.attribute_type == "GEOMETRY")
    return {node.attribute_name for node in own}.union(*groups)


def assert_hues_at_the_middles(pixels, hues):
    side = pixels.shape[1] // hues.shape[1]
    middles = pixels[side // 2 :: side, side // 2 :: side, :3].astype(float)
    middles -= middles.min(axis=-1, keepdims=True)
    np.testing.assert_allclose(middles / middles.max(axis=-1, keepdims=True), hues, atol=0.25)


def from_above(scene, folder, columns):
    ops.set_up_render()
    scene.camera.location, scene.camera.rotation_euler = (128 * columns, -256, 400), (0, 0, 0)
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 256 * columns
    scene.render.resolution_x, scene.render.resolution_y = 8 * columns, 16
    render_png(scene, folder / "view.png", samples=4)
    return picture(folder / "view.png")


@pytest.mark.parametrize(("style", "count"), [("realistic", 6), ("stylized", 4), ("stylized", 14)])
def test_every_texture_shows_in_blender_and_in_an_export(scene, tmp_path, capfd, style, count):
    hues = build(tmp_path, count, style)
    assert "Warning" not in "".join(capfd.readouterr())
    for material in {slot.material for e in scenes.tiles().values() for slot in e.material_slots}:
        assert len(attributes_read(material.node_tree)) <= EEVEE_ATTRIBUTES
    assert_hues_at_the_middles(from_above(scene, tmp_path, count // 2), hues)
    scenes.select()
    baked = export(tmp_path, "heightmap")["chunks"][0]["masks"]["color"]
    assert_hues_at_the_middles(picture(tmp_path / baked), hues)


def test_every_face_has_the_textures_that_show_on_it_also_in_the_coarse_view(scene, tmp_path):
    build(tmp_path, 6, "realistic")
    for quads in (16, 4):
        ops.coarsen_view(quads=quads, only_selected=False)
        for obj in scenes.tiles().values():
            mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
            corners = scenes.fetch(mesh.loops, "vertex_index", 1, np.int32).reshape(-1, 4)
            slots = scenes.fetch(mesh.polygons, "material_index", 1, np.int32)[:, 0]
            assert len(slots) == quads**2
            for name in (f"type_t{n}" for n in range(6) if f"type_t{n}" in mesh.attributes):
                weights = scenes.fetch(mesh.attributes[name].data, "value", 1)[corners, 0]
                for slot in np.unique(slots[weights.min(axis=1) > 0.4]):
                    assert name in attributes_read(obj.data.materials[slot].node_tree)
