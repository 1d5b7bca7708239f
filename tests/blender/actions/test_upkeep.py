"""Borders are closed whenever anything reads or leaves the terrain."""

import bmesh
import bpy
import numpy as np
import pytest
import scenes
from exported import Glb
from samples import write_hills
from scenes import select

import tilegen

ops = bpy.ops.tilegen
BORDER = 256, -128
"""The middle of the border between the two north-western tiles."""


@pytest.fixture(autouse=True)
def hills(scene, tmp_path):
    more = "scatter.enabled = false\ndrainage.enabled = false"
    scenes.generate(write_hills(tmp_path, 3, 2, more=more, resolution=8))


def on_border(obj):
    return np.flatnonzero(np.abs(scenes.world_points(obj)[:, :2] - BORDER).max(axis=1) < 1e-3)


def border_heights():
    ground = (obj for obj in bpy.context.scene.objects if obj.name.startswith(("tile", "Joined")))
    return [z for obj in ground for z in scenes.world_points(obj)[on_border(obj), 2]]


def ground(x, is_joined):
    select((x, 0), *[(x, 1)] * is_joined)
    if is_joined:
        ops.join()
    return bpy.context.object


def raise_in_edit_mode(obj):
    (vertex,) = on_border(obj)
    select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    list(bmesh.from_edit_mesh(obj.data).verts)[vertex].co.z += 30
    bmesh.update_edit_mesh(obj.data)


def raise_by_script(obj):
    obj.data.vertices[on_border(obj)[0]].co.z += 30


def by_from_scene(folder):
    return [tilegen.from_scene().elevation(*BORDER)]


def by_export(folder):
    ops.export(target="gltf", directory=str(folder), only_selected=False)
    (path,) = folder.glob("*.glb")
    corners = Glb(path).triangles().reshape(-1, 3)
    return corners[np.abs(corners[:, :2] - BORDER).max(axis=1) < 1e-2, 2]


@pytest.mark.parametrize(
    ("sculpt", "read"), [(raise_in_edit_mode, by_export), (raise_by_script, by_from_scene)]
)
@pytest.mark.parametrize("joined", [(False, False), (True, False), (False, True), (True, True)])
def test_reading_makes_the_neighbour_follow(tmp_path, joined, sculpt, read):
    wanted = border_heights()[0] + 30
    west, _ = (ground(x, each) for x, each in enumerate(joined))
    sculpt(west)
    found = read(tmp_path / "out")
    assert len(found)
    np.testing.assert_allclose([*found, *border_heights()], wanted, atol=1e-2)


@pytest.mark.parametrize("sculpt", [raise_in_edit_mode, raise_by_script])
@pytest.mark.parametrize("side", [0, 1], ids=["the joined object", "its neighbour"])
def test_split_leaves_no_gap(side, sculpt):
    wanted = border_heights()[0] + 30
    sculpt([ground(0, True), ground(1, False)][side])
    ops.split()
    assert border_heights() == pytest.approx([wanted] * 2, abs=1e-3)
    scenes.assert_seamless()
