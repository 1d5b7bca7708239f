"""Buttons that are there to read or save can change the scene too, so each is an undo step."""

import bpy
import numpy as np
import pytest
import scenes
from samples import write_hills

from tilegen.operators import OPERATORS
from tilegen.operators.base import TerrainOperator

ops = bpy.ops.tilegen
READERS = {
    "export": {"target": "obj", "directory": "level"},
    "save_shaded_map": {"filepath": "map.png"},
    "walkability": {},
}


def test_every_action_is_an_undo_step():
    actions = [each for each in OPERATORS if issubclass(each, TerrainOperator)]
    assert len(actions) > 40
    assert [each.bl_idname for each in actions if "UNDO" not in each.bl_options] == []


@pytest.mark.parametrize("name", READERS)
def test_undo_opens_the_border_that_a_reader_closed(scene, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    scenes.generate(write_hills(tmp_path, 2, 1, resolution=8, more="scatter.enabled = false"))
    bpy.ops.ed.undo_push()
    scenes.sculpt(scenes.tiles()[0, 0], np.s_[4, -1], (0, 0, 20))
    bpy.ops.ed.undo_push()
    opened = scenes.snapshot()
    getattr(ops, name)("EXEC_DEFAULT", True, **READERS[name])
    closed = scenes.snapshot()
    assert closed != opened
    bpy.ops.ed.undo()
    assert scenes.snapshot() == opened
    bpy.ops.ed.redo()
    assert scenes.snapshot() == closed
