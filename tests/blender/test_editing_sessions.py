"""Long runs of editing, after which nothing is lost."""

import inspect
import os
import re
from itertools import chain
from pathlib import Path

import bpy
import curves
import editing
import levels
import numpy as np
import pytest
import scenes
from editing.checks import click, sculpt
from editing.designer import WEIGHTS, Designer
from samples import repaint, write_country
from scenes import assert_seamless, changed_since, edits, select, snapshot, tiles, within

import tilegen
from tilegen.features import KINDS

ops = bpy.ops.tilegen


def test_a_week(scene, tmp_path):
    scenes.load(write_country(tmp_path, 9, 7))
    ops.generate()
    sculpt((3, 3), np.s_[4:12, 10:], 25)
    sculpt((8, 6), np.s_[6:9, 6:9], -10)
    select((2, 2))
    ops.lock()
    scenes.save_and_reopen(tmp_path / "monday.blend")
    tilegen.unregister()
    tilegen.register()
    bpy.ops.ed.undo_push()
    monday, handwork = snapshot(), {key: edits(obj) for key, obj in tiles().items()}

    def check_handwork():
        assert snapshot()[2, 2] == monday[2, 2]
        for key, obj in tiles().items():
            np.testing.assert_allclose(edits(obj), handwork[key], atol=1e-3)
        assert_seamless()

    repaint(tmp_path, (2, 2), (3, 2), grey=230, kind="mountains")
    click(ops.update)
    tuesday = snapshot()
    assert {(3, 2), (3, 3)} <= changed_since(monday) <= within(2, (2, 2), (3, 2))
    check_handwork()
    bpy.ops.ed.undo()
    assert snapshot() == monday
    bpy.ops.ed.redo()
    assert snapshot() == tuesday
    bpy.ops.ed.undo()
    click(ops.update)
    assert snapshot() == tuesday

    (tmp_path / "backups").mkdir()
    scenes.save_and_reopen(tmp_path / "backups" / "friday.blend")
    bpy.context.scene.tilegen.seed = 4
    ops.generate()
    check_handwork()


DEAD_ARM = pytest.mark.xfail(
    raises=AssertionError,
    reason="A river's dead arm on a locked tile lies 0.35 m below its way out",
)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(300, 300 + int(os.environ.get("EDITING_RUNS", 6))))
def test_any_run_of_actions_keeps_edits_locks_and_borders(add_on, tmp_path, seed):
    """The seed also chooses the world. EDITING_RUNS and EDITING_ACTIONS ask for more."""
    Designer(tmp_path, seed).work(int(os.environ.get("EDITING_ACTIONS", 20)))


@pytest.mark.slow
def test_a_river_that_was_filled_up_does_not_stand_above_its_bank(add_on, tmp_path):
    Designer(tmp_path, 307).work(43, "work_on_a_second_terrain")


@pytest.mark.slow
def test_a_drawn_river_that_crosses_its_images_keeps_its_banks(add_on, tmp_path):
    Designer(tmp_path, 345).work(10, "blast_a_crater_and_drop_it")


@pytest.mark.slow
def test_beds_stay_on_the_border_of_a_remodelled_tile(add_on, tmp_path):
    Designer(tmp_path, 356).work(25, "blast_a_crater_and_drop_it")


def test_the_runs_draw_on_every_operator_brush_and_kind_of_feature(add_on):
    source = "".join(map(inspect.getsource, (levels, scenes, curves)))
    source += "".join(path.read_text() for path in Path(editing.__file__).parent.glob("*.py"))
    assert all(hasattr(Designer, name) for name in WEIGHTS)
    need_a_window = {"aim_brush", "choose_variant", "draw_feature", "edit_map", "test_drive"}
    need_a_window |= {"paint_with", "toggle_brush"}
    used = set(re.findall(r"ops\.(?:tilegen\.)?(\w+)", source))
    assert set(dir(ops)) - used == need_a_window
    brush = bpy.context.window_manager.tilegen_brush.bl_rna.properties
    choices = (brush[name].enum_items.keys() for name in ("map", "way", "shaping", "planting"))
    assert {name for name in chain(KINDS, *choices) if f'"{name}"' not in source} == {"PICK"}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [11, pytest.param(0, marks=DEAD_ARM)])
def test_water_stays_sound_around_locked_tiles(add_on, tmp_path, seed):
    Designer(tmp_path, seed, "none").work(20, "change_the_climate_and_the_season")


@pytest.mark.slow
def test_a_lake_on_a_coarse_grid_leaves_painted_land_dry(add_on, tmp_path):
    Designer(tmp_path, 104, "none").work(20, "update_undo_and_redo")
