"""A failure at any point of any operator leaves the scene as it was."""

import sys

import bpy
import numpy as np
import pytest
import scenes
from samples import ROOT, repaint, write_country
from scene_state import everything
from scenes import select, tiles

ops = bpy.ops.tilegen
SOURCE = str(ROOT / "tilegen" / "blender")
FAILURES = 7


def run_failing_at(action, wanted):
    """Raises in the wanted call of a function that works on the scene. Returns how many ran."""
    calls, in_handler = 0, False
    handlers = {each.__code__ for each in bpy.app.handlers.depsgraph_update_pre}

    def follow_handler(frame, event, _):
        nonlocal in_handler
        in_handler = event != "return"
        return follow_handler

    def count(frame, event, _):
        nonlocal calls
        code = frame.f_code
        if code in handlers:  # Blender only prints a handler's error, and the operator goes on
            return follow_handler(frame, event, _)
        committing = frame.f_back.f_code.co_name == "transaction" or code.co_name == "transaction"
        # Noting an inverse only appends to a list, straight after the change.
        can_fail = code.co_name not in ("<genexpr>", "on_rollback") and not in_handler
        if code.co_filename.startswith(SOURCE) and can_fail and not committing:
            calls += 1
            if calls == wanted:
                raise MemoryError("injected")
        return None

    sys.settrace(count)
    try:
        action()
    finally:
        sys.settrace(None)
    return calls


def setting(**values):
    def change(folder):
        for name, value in values.items():
            setattr(bpy.context.scene.tilegen, name, value)

    return change


def joined(folder):
    ops.join()
    bpy.context.object.data.vertices[0].co.z += 9


def unlocked(folder):
    select((0, 2))
    ops.unlock()
    setting(resolution=9, tile_size=100)(folder)


def recorded(folder):
    bpy.context.scene.tilegen.erosion.record = True
    ops.erode(steps=30, only_selected=False)


def refining(folder):
    playtest = bpy.context.scene.tilegen.playtest
    playtest.refine, playtest.depth = True, 90


CASES = {
    "generate": (setting(seed=2), {}),
    "generate at a new resolution": (unlocked, {}),
    "generate after join": (joined, {}),
    "generate a second": (None, {"new_terrain": True}),
    "impact": (refining, {"point": (256, -256, 80)}),
    "focus_view": (None, {"reach": 0, "quads": 2}),
    "blockout": (None, {}),
    "detail": (None, {}),
    "stitch": (None, {}),
    "blur": (None, {}),
    "update": (lambda folder: repaint(folder, (1, 0), grey=5, kind="water"), {"keep_edits": False}),
    "update a larger map": (lambda folder: write_country(folder, 6, 3, resolution=8), {}),
    "update a smaller map": (lambda folder: write_country(folder, 4, 3, resolution=8), {}),
    "regenerate": (None, {"borders": True}),
    "previous_variant": (lambda folder: ops.regenerate(), {}),
    "lock": (None, {}),
    "unlock": (lambda folder: select((0, 2)), {}),
    "drop_edits": (None, {}),
    "override": (None, {"type": "mesa"}),
    "clear_overrides": (lambda folder: ops.override(level=9), {}),
    "write_overrides": (lambda folder: ops.override(level=9), {}),
    "select": (None, {"by": "LOCKED"}),
    "join": (None, {}),
    "split": (joined, {}),
    "erode": (None, {"steps": 9}),
    "erode and record again": (recorded, {"steps": 9}),
    "generate after erode": (lambda folder: (ops.erode(steps=9), setting(seed=2)(folder)), {}),
    "carve_afresh": (None, {}),
    "restore_land": (lambda folder: ops.carve_afresh(), {}),
    "forget_land": (lambda folder: ops.carve_afresh(), {}),
    "regenerate after erode": (recorded, {}),
    "remove_erosion": (recorded, {}),
    "remove_recording": (recorded, {}),
    "scatter": (None, {}),
    "update without scatter": (setting(scatter=False), {}),
    "update with a new model": (lambda folder: ops.add_rule(name="hills", model="cactus"), {}),
    "make_real": (lambda folder: select((1, 1)), {}),
    "drop_to_ground": (lambda folder: select(bpy.data.objects["Hut"]), {"keep": True}),
    "set_up_render": (lambda folder: ops.set_up_render(), {}),
    "load_preset": (None, {}),
    "add_type": (None, {"name": "bog"}),
}


@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_a_failure_midway_changes_nothing(scene, tmp_path, case):
    (prepare, arguments), operator = CASES[case], getattr(ops, case.split()[0])
    scenes.load(write_country(tmp_path, 5, 3, resolution=8))
    scene.tilegen.sea_level = 70
    ops.generate()
    select((0, 2))
    ops.lock()
    scenes.sculpt(tiles()[1, 1], np.s_[2:6, -2:], (0, 0, 20))
    tiles()[1, 1].data.color_attributes.active_color.data[5].color = (1, 0, 1, 1)
    tiles()[2, 1].location.z += 5
    tiles()[3, 0].hide_set(True)
    for key in ((2, 1), (4, 0)):
        scene.collection.objects.link(child := bpy.data.objects.new("Hut", None))
        child.parent = tiles()[key]
    select((1, 1), (2, 1))
    if prepare:
        prepare(tmp_path)
    bpy.ops.wm.save_as_mainfile(filepath=str(saved := tmp_path / "before.blend"))
    maps = {path: path.read_bytes() for path in tmp_path.glob("*.png")}
    for _ in range(2):  # the second time with warm caches
        calls = run_failing_at(lambda: operator(**arguments), 0)
        for path, data in maps.items():
            if path.read_bytes() != data:  # a new time stamp would empty the caches
                path.write_bytes(data)
        bpy.ops.wm.open_mainfile(filepath=str(saved))
    before = everything()
    for wanted in np.unique(np.linspace(0.15 * calls + 1, 0.97 * calls, FAILURES).astype(int)):
        with pytest.raises(RuntimeError, match="injected"):
            run_failing_at(lambda: operator(**arguments), wanted)
        after = everything()
        for part, value in before.items():
            assert after[part] == value, (wanted, part)


def test_a_refusal_leaves_the_user_in_their_mode(scene, tmp_path):
    scenes.generate(write_country(tmp_path, 2, 2))
    select((0, 0))
    bpy.ops.object.mode_set(mode="SCULPT")
    with pytest.raises(RuntimeError, match="no earlier variant"):
        ops.previous_variant()
    assert bpy.context.mode == "SCULPT"
