import shutil

import bpy
import numpy as np
from PIL import Image
from samples import write_project
from scenes import colors, generate, heights, said, save_and_reopen, tiles

ops = bpy.ops.tilegen


def shown():
    """The bytes of Solid view's colour, and of a pixel of the material's sand."""
    obj = tiles()[0, 0]
    groups = [
        node.node_tree for node in obj.active_material.node_tree.nodes if node.type == "GROUP"
    ]
    images = [getattr(node, "image", None) for group in groups for node in group.nodes]
    image = next(each for each in images if each and "sand_color" in each.name)
    solid = np.median(colors(obj), axis=(0, 1))[:3]
    return 255 * (1.055 * solid ** (1 / 2.4) - 0.055), 255 * np.array(image.pixels[:3])


def test_update_follows_the_files_and_the_blend_outlives_them(scene, tmp_path, capfd):
    (folder := tmp_path / "own").mkdir()
    Image.new("RGB", (4, 4), (60, 90, 200)).save(folder / "sand_color.png")
    more = 'look.textures = "own"\nscatter.enabled = false\ndrainage.enabled = false'
    generate(write_project(tmp_path, [[90, 90]], [["desert", "desert"]], "0 0\n", more, 8))
    np.testing.assert_allclose(shown(), [(60, 90, 200)] * 2, atol=4)
    before = heights()
    assert "matches its maps" in said(capfd, ops.update)
    Image.new("RGB", (8, 8), (200, 60, 90)).save(folder / "sand_color.png")
    ops.update()
    np.testing.assert_allclose(shown(), [(200, 60, 90)] * 2, atol=4)
    assert np.array_equal(heights(), before)
    ops.save_project(filepath=str(tmp_path / "saved.toml"))
    assert 'textures = "own"' in (tmp_path / "saved.toml").read_text()

    shutil.rmtree(folder)
    save_and_reopen(tmp_path / "a.blend")
    bpy.context.scene.tilegen.tile_size = 100  # which needs a new material
    assert "own: this folder is gone" in said(capfd, ops.generate)
    np.testing.assert_allclose(shown(), [(200, 60, 90)] * 2, atol=4)
    bpy.context.scene.tilegen.textures = ""
    ops.update()
    assert all(red > green > blue for red, green, blue in shown())


def test_scattered_stones_wear_the_users_rock(scene, tmp_path):
    Image.new("RGB", (4, 4), (200, 60, 90)).save(tmp_path / "rock.png")
    more = 'look.textures = "."\ntypes.desert.scatter.stones = { model = "rock" }'
    generate(write_project(tmp_path, [[90]], [["desert"]], "0\n", more, 4))
    nodes = bpy.data.materials["Stone"].node_tree.nodes
    assert {node.image.size[0] for node in nodes if node.type == "TEX_IMAGE"} == {4}
