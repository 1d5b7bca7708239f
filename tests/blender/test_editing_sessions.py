"""Long runs of editing, after which nothing is lost."""

import os

import bpy
import numpy as np
import pytest
import scenes
from designer import ACTIONS, Designer, click, sculpt
from samples import repaint, write_country
from scenes import assert_seamless, changed_since, edits, select, snapshot, tiles, within

import tilegen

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


def list_actions_up_to(last):
    """A seed draws its case from these, and so keeps it when an action is added."""
    return ACTIONS[: ACTIONS.index(last) + 1]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(201, 205))
def test_any_run_of_actions_keeps_edits_locks_and_borders(add_on, tmp_path, seed):
    """EDITING_ACTIONS makes each run longer."""
    Designer(tmp_path, seed).work(int(os.environ.get("EDITING_ACTIONS", 20)))


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(1, 12), pytest.param(0, marks=DEAD_ARM)])
def test_runs_of_the_earlier_actions(add_on, tmp_path, seed):
    actions = list_actions_up_to(Designer.change_the_climate_and_the_season)
    Designer(tmp_path, seed).work(20, actions)


@pytest.mark.slow
def test_a_lake_on_a_coarse_grid_leaves_painted_land_dry(add_on, tmp_path):
    Designer(tmp_path, 104).work(20, list_actions_up_to(Designer.update_undo_and_redo))
