"""The sidebar's buttons stay where they are, whatever it has to say."""

import numpy as np
import pytest
from blender_program import BLENDER, user_folder
from curves import write_slope
from promises import as_toml
from samples import repaint
from window import blender_window

pytestmark = pytest.mark.blender

# Nothing shows through the sidebar, and keys bring messages that need no file to change.
SETUP = """
import bpy
bpy.ops.tilegen.load_project(filepath={project!r})
bpy.ops.tilegen.generate()
bpy.context.preferences.system.use_region_overlap = False
keys = bpy.context.window_manager.keyconfigs.addon.keymaps.new(name="Window").keymap_items
for key, path, value in (
    ("F5", "scene.tilegen.resolution", "512"),
    ("F6", "scene.tilegen.resolution", "16"),
    ("F7", "scene.objects['spawn'].location", "(9000, -70, 0)"),
    ("F8", "scene.tilegen.live", "True"),
):
    item = keys.new("wm.context_set_value", key, "PRESS")
    item.properties.data_path, item.properties.value = path, value
"""
STATUS_PIXELS = 40


def test_no_button_moves_as_messages_come_and_go(installed, tmp_path):
    project = write_slope(tmp_path, as_toml(spawn={"kind": "marker", "points": [[70, -70]]}))
    setup = SETUP.format(project=str(project))
    with blender_window(BLENDER, user_folder(installed), tmp_path, setup) as window:
        window.open_sidebar_tab("tilegen")
        window.point_at(*window.state["view"])
        window.send("key", "F8")
        right, top = window.state["sidebar"]
        _, generate = window.find_button("generate", start=170, from_right=210)
        _, last = window.find_button("toggle_brush", start=generate + 100 - top)
        last += 130  # the headers of Draw, Scatter, Playtest and Export
        window.point_at(*window.state["view"])

        def look():
            """Return the status's pixels, and those of all that is under it."""
            shown = np.asarray(window.screenshot(tmp_path / "panel.png").convert("RGB"))
            column, end = shown[:, right - 270 : right - 45], generate + 20 + STATUS_PIXELS
            return column[generate + 15 : end], column[end:last]

        seen, buttons = [look()[0]], look()[1]

        def expect_a_new_message():
            window.wait_for(lambda state: not any(np.array_equal(look()[0], e) for e in seen))
            seen.append(look()[0])
            np.testing.assert_array_equal(look()[1], buttons)

        window.send("key", "F5")  # what Generate would do
        expect_a_new_message()
        repaint(tmp_path, (0, 0), kind=(1, 2, 250))  # a long error, with remedies
        expect_a_new_message()
        repaint(tmp_path, (0, 0), kind="plains")
        window.send("key", "F6")
        window.wait_for(lambda state: np.array_equal(look()[0], seen[0]))
        window.send("key", "F7")  # a broken promise
        expect_a_new_message()
        window.click(*window.state["middles"]["tile_x01_y01"])
        window.wait_for(lambda state: state["selected"] == ["tile_x01_y01"])
        np.testing.assert_array_equal(look()[1], buttons)
    assert "Traceback" not in (tmp_path / "blender.log").read_text()
