"""Paint, flat shading and changed water are exported as Blender shows them, or named."""

import bmesh
import bpy
import numpy as np
import pytest
import scenes
from exported import Glb, export, open_edges, picture
from samples import write_hills
from scenes import select, tiles

ops = bpy.ops.tilegen
PINK = 255, 0, 188


def build(folder, style="realistic", more=""):
    more += f'\nlook.style = "{style}"\nscatter.enabled = false'
    scenes.generate(write_hills(folder, 2, 1, resolution=8, more=more))
    select()


def look(folder):
    return picture(folder / export(folder, "heightmap")["chunks"][0]["masks"]["color"])


def paint(obj, name="ground_color"):
    """The vertex in row 3 and column 12."""
    nearest = np.abs(scenes.world_points(obj)[:, :2] - (384, -96)).sum(axis=1).argmin()
    obj.data.attributes[name].data[nearest].color = 1, 0, 0.5, 1


def join():
    ops.join()
    return bpy.context.object


@pytest.mark.parametrize("then", [None, "joined", "rebuilt", "eroded"])
def test_paint_ships_and_changes_nothing_else(scene, tmp_path, then):
    build(tmp_path)
    if then == "eroded":
        ops.erode(steps=10)
    wanted = look(tmp_path)
    wanted[3, 12] = PINK
    paint(join() if then == "joined" else tiles()[1, 0])
    if then == "rebuilt":
        ops.generate(afresh=True)
    np.testing.assert_allclose(look(tmp_path), wanted, atol=1)
    export(tmp_path, "gltf", texture=64)
    assert np.abs(Glb(tmp_path / "terrain_gltf.glb").texture()[24, 95] - PINK).max() < 45


def test_a_colour_attribute_of_the_users_is_named_until_it_is_the_one_to_render(
    scene, tmp_path, capfd
):
    build(tmp_path)
    before, mesh = look(tmp_path), tiles()[1, 0].data
    mesh.color_attributes.new("Mine", "BYTE_COLOR", "POINT")
    paint(tiles()[1, 0], "Mine")
    assert (look(tmp_path) == before).all()
    assert "leaves out your Mine" in "".join(capfd.readouterr())
    mesh.attributes.default_color_name = "Mine"
    np.testing.assert_allclose(look(tmp_path)[3, 12], PINK, atol=1)
    assert "Warning" not in "".join(capfd.readouterr())


def flat_triangles(folder, level=0):
    """The middles of those that have their own normal at every corner, and how many others."""
    file = Glb(folder / export(folder, "gltf", levels=1)["chunks"][0]["levels"][level]["file"])
    corners, normals = file.triangles(), file.triangles(attribute="NORMAL")
    assert np.linalg.norm(np.diff(open_edges(corners)[..., :2], axis=1), axis=-1).sum() == 1536
    own = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    own /= np.linalg.norm(own, axis=1, keepdims=True)
    is_flat = np.abs(normals - own[:, None]).max(axis=(1, 2)) < 1e-5
    return corners[is_flat].mean(axis=1), (~is_flat).sum()


@pytest.mark.parametrize("joined", [False, True])
def test_flat_faces_are_flat_in_meshes_and_named_in_a_height_field(scene, tmp_path, capfd, joined):
    build(tmp_path)
    tiles()[1, 0].data.shade_flat()
    tiles()[0, 0].data.polygons[8 * 2 + 5].use_smooth = False
    if joined:
        join()
    flat, smooth = flat_triangles(tmp_path)
    assert (len(flat), smooth) == (130, 126)
    assert (flat[flat[:, 0] < 256, :2] // 32 == (5, -3)).all()
    look(tmp_path)
    assert "the height field is smooth all over" in "".join(capfd.readouterr())


def test_the_stylized_style_has_facets_at_every_level(scene, tmp_path):
    build(tmp_path, "stylized")
    assert [flat_triangles(tmp_path, level)[1] for level in (0, 1)] == [0, 0]


def test_water_is_exported_as_the_user_left_it(scene, tmp_path, capfd):
    scenes.load(write_hills(tmp_path, 2, 1, resolution=8, more="scatter.enabled = false"))
    scene.tilegen.sea_level = 100
    ops.generate()
    sea, editable = bpy.data.objects["Sea"], bmesh.new()
    editable.from_mesh(sea.data)
    bmesh.ops.triangulate(editable, faces=editable.faces)
    editable.to_mesh(sea.data)
    editable.free()
    sea.location.z, sea.data.materials[0] = 3, bpy.data.materials.new("Lava")
    sea.modifiers.new("Lift", "DISPLACE").direction = "Z"
    scene.collection.objects.link(island := tiles()[0, 0].copy())
    island.name, island.location.x = "Sky Island", -900
    select()
    found = Glb(tmp_path / export(tmp_path, "heightmap")["water"]["meshes"]).triangles("sea")
    assert len(found) == len(sea.data.polygons)
    np.testing.assert_allclose(found[..., 2], 103.5, atol=1e-3)
    said = "".join(capfd.readouterr())
    assert "in place of yours" not in said and "not exported: Sky Island" in said
    sea.hide_render = True
    export(tmp_path, "gltf")
    assert not Glb(tmp_path / "terrain_gltf.glb").nodes("sea")


def test_instances_on_a_tile_are_named(scene, tmp_path, capfd):
    build(tmp_path)
    tiles()[1, 0].modifiers.new("Grass", "PARTICLE_SYSTEM")
    export(tmp_path, "obj")
    assert "particles on tile_x01_y00 are left out" in "".join(capfd.readouterr())
