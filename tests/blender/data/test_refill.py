"""Giving a mesh other faces in place."""

import bpy
import numpy as np
import pytest
from scene_state import mesh_state

from tilegen.blender.data import attributes, journal
from tilegen.blender.data.mesh import can_refill, create_mesh, refill_mesh, write_points
from tilegen.geometry.triangles import grid_quads


def fill(mesh):
    values = np.random.default_rng(0).random((len(mesh.vertices), 4))
    write_points(mesh, values[:, :3])
    attributes.write(mesh, "color", values, "FLOAT_COLOR")
    mesh.attributes.active_color_name = "color"


@pytest.fixture
def sheet(scene):
    fill(mesh := create_mesh("sheet", 12, grid_quads((3, 4))))
    return bpy.data.objects.new("sheet", mesh)


def faces(mesh):
    return [tuple(each.vertices) for each in mesh.polygons], mesh.edge_keys


def test_two_refills_are_taken_back(sheet):
    mesh = sheet.data
    attributes.write(mesh, "mine", np.arange(6), "FLOAT", "FACE")
    before = mesh_state(mesh), faces(mesh)

    def fail():
        with journal.transaction():
            for side in (5, 2):
                assert can_refill(sheet)
                refill_mesh(mesh, side * side, grid_quads((side, side)))
                fill(mesh)
                assert len(mesh.polygons) == (side - 1) ** 2
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert (mesh_state(mesh), faces(mesh)) == before
    assert not mesh.validate()


def test_a_shared_mesh_is_not_refilled(sheet):
    bpy.data.objects.new("copy", sheet.data)
    assert not can_refill(sheet)
