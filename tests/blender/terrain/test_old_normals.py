"""Blender 4.5 stores normals in a way that 4.3 ignores. Files go between the two."""

import shutil

import bpy
import numpy as np
import pytest
import scenes
from blender_program import blender
from samples import ROOT, repaint, write_hills
from scenes import tiles

from tilegen.blender.terrain.instancer import ensure_scatter_group

pytestmark = pytest.mark.usefixtures("scene")
RELEASE = ROOT / "tests" / "released" / "0.1"


def degrees_off(points, normals):
    """The mean angle between the normals inside a tile and those of its central differences."""
    wanted = np.cross(points[2:, 1:-1] - points[:-2, 1:-1], points[1:-1, 2:] - points[1:-1, :-2])
    cosines = (wanted * normals[1:-1, 1:-1]).sum(axis=-1) / np.linalg.norm(wanted, axis=-1)
    return np.degrees(np.arccos(cosines.clip(-1, 1))).mean()


def assert_shaded_as_shaped(objects):
    for obj in objects:
        assert degrees_off(scenes.points(obj), scenes.normals(obj)) < 0.3, obj.name


def open_released(name, folder):
    shutil.copytree(RELEASE / "maps", folder / "maps")
    bpy.ops.wm.open_mainfile(filepath=shutil.copy(RELEASE / name, folder))


@pytest.mark.parametrize("name", ["blender-4.3.blend", "bpy-4.5.blend"])
def test_a_released_file_is_shaded_right_before_and_after_an_update(tmp_path, name):
    open_released(name, tmp_path)
    south_east = [tiles()[x, y] for x in range(4, 8) for y in (3, 4, 5)]
    assert_shaded_as_shaped(south_east)
    repaint(tmp_path / "maps", (5, 4), grey=170)
    bpy.ops.tilegen.update()
    assert_shaded_as_shaped(south_east)
    for west, east in zip(south_east, south_east[3:], strict=False):
        apart = scenes.normals(west)[:, -1] - scenes.normals(east)[:, 0]
        assert np.degrees(np.linalg.norm(apart, axis=-1).max()) < 0.2


@pytest.mark.skipif(bpy.app.version < (4, 5, 0), reason="its nodes cannot set normals")
def test_the_coarse_view_of_a_file_from_4_3_keeps_its_normals(tmp_path):
    open_released("blender-4.3.blend", tmp_path)
    before = scenes.normals(tile := tiles()[5, 4])
    scenes.select()
    bpy.ops.tilegen.coarsen_view(quads=4)
    shown = tile.evaluated_get(bpy.context.evaluated_depsgraph_get())
    np.testing.assert_allclose(scenes.normals(shown), before[::4, ::4], atol=5e-3)


@pytest.mark.parametrize("released", [True, False], ids=["from 0.1", "new"])
def test_the_scatter_group_drops_normals_before_it_transforms_a_tile(tmp_path, released):
    """Blender 4.5 crashes if it transforms those of a mesh that a modifier has emptied."""
    if released:
        open_released("bpy-4.5.blend", tmp_path)
    else:
        ensure_scatter_group()
    nodes = bpy.data.node_groups["Scatter"].nodes
    node, chain = nodes["Raycast"], []
    while node.type != "GROUP_INPUT":
        chain.append(node := node.inputs[0].links[0].from_node)
    transform, removal, info, _ = chain
    assert transform.bl_idname == "GeometryNodeTransform"
    assert removal.inputs["Name"].default_value == "custom_normal"
    assert info.transform_space == "ORIGINAL"


IN_4_3 = """
import sys, bpy, numpy
sys.path.insert(0, {root!r})
import tilegen
tilegen.register()
bpy.ops.wm.open_mainfile(filepath="land.blend")
mesh = bpy.data.objects["tile_x01_y01"].data
normals = numpy.zeros((len(mesh.vertices), 3))
normals[[each.vertex_index for each in mesh.loops]] = [each.vector for each in mesh.corner_normals]
numpy.save("normals.npy", normals)
bpy.context.scene.tilegen.seed = 9
bpy.ops.tilegen.generate()
bpy.ops.wm.save_mainfile()
"""


@pytest.mark.blender
@pytest.mark.skipif(bpy.app.version >= (5, 0), reason="Blender 4.3 cannot open its files")
def test_a_file_goes_to_4_3_and_back(tmp_path):
    scenes.generate(write_hills(tmp_path, 3, 3))
    normals, heights = scenes.normals(tiles()[1, 1]), scenes.heights()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "land.blend"))
    options = ["-b", "--python-exit-code", "1", "--python-expr", IN_4_3.format(root=str(ROOT))]
    result = blender(tmp_path, *options)
    assert result.returncode == 0, result.stdout + result.stderr
    np.testing.assert_allclose(np.load(tmp_path / "normals.npy"), normals.reshape(-1, 3), atol=5e-3)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "land.blend"))
    assert np.abs(scenes.heights() - heights).max() > 3
    assert_shaded_as_shaped(tiles().values())
