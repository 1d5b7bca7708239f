"""What the timer and the handlers wait for, in Blender's window."""

import pytest
from blender_program import BLENDER, user_folder
from samples import repaint, write_hills
from window import blender_window

pytestmark = pytest.mark.blender

LIVE = """
import bpy
bpy.ops.tilegen.load_project(filepath={project!r})
bpy.ops.tilegen.generate()
scene, manager = bpy.context.scene, bpy.context.window_manager
scene.tilegen.live, scene.tilegen.viewport = True, 0
"""
ANOTHER_ADD_ON = """
class SHOW_OT_keys(bpy.types.Operator):
    bl_idname, bl_label = "show.keys", "Show Keys"
    def invoke(self, context, event):
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}
    def modal(self, context, event):
        return {"PASS_THROUGH"}
bpy.utils.register_class(SHOW_OT_keys)
bpy.ops.show.keys("INVOKE_DEFAULT")
"""
# A render that lasts from the file `start` to the file `done`. A handler changes its camera.
LONG_RENDER = """
import os, time
bpy.ops.tilegen.set_up_render()
first, second = scene.camera, scene.camera.copy()
scene.collection.objects.link(second)
(socket,) = (t.nodes["Camera"].inputs[0] for t in bpy.data.node_groups if "Camera" in t.nodes)

class Slow(bpy.types.RenderEngine):
    bl_idname = bl_label = "SLOW"
    def render(self, depsgraph):
        with open("cameras", "a") as file:
            print(socket.default_value == first, file=file)
        while not os.path.exists("done"):
            time.sleep(0.05)

def cut(*_):
    scene.camera = second

def start():
    if not os.path.exists("start"):
        return 0.05
    bpy.app.handlers.render_pre.append(cut)
    with bpy.context.temp_override(window=manager.windows[0]):
        bpy.ops.render.render("INVOKE_DEFAULT", animation=True)

bpy.utils.register_class(Slow)
bpy.context.preferences.view.render_display_type = "NONE"
scene.render.engine, scene.render.filepath, scene.frame_end = "SLOW", os.path.abspath("frame"), 2
scene.render.resolution_percentage = 1
bpy.app.timers.register(start)
"""


def live_window(installed, folder, setup):
    project = write_hills(folder, 2, 2, resolution=8, more='look.style = "realistic"')
    return blender_window(
        BLENDER, user_folder(installed), folder, LIVE.format(project=str(project)) + setup
    )


def let_the_timer_look(window):
    ticks = window.state["ticks"]
    return window.wait_for(lambda state: state["ticks"] > ticks + 30)


def test_live_waits_for_blenders_modal_operators_but_not_for_an_add_ons(installed, tmp_path):
    with live_window(installed, tmp_path, ANOTHER_ADD_ON) as window:
        before = let_the_timer_look(window)
        assert before["busy"]
        window.point_at(*before["view"])
        window.send("key", "b")  # Box Select
        repaint(tmp_path, (0, 0), grey=250)
        assert let_the_timer_look(window)["tiles"] == before["tiles"]
        window.send("key", "Escape")
        assert window.wait_for(lambda state: state["tiles"] != before["tiles"])["busy"]
    assert "Traceback" not in (tmp_path / "blender.log").read_text()


def test_nothing_is_written_while_a_render_runs(installed, tmp_path):
    with live_window(installed, tmp_path, LONG_RENDER) as window:
        let_the_timer_look(window)
        (tmp_path / "start").touch()
        before = window.wait_for(lambda state: (tmp_path / "cameras").exists())
        repaint(tmp_path, (0, 0), grey=250)
        assert let_the_timer_look(window)["tiles"] == before["tiles"]
        (tmp_path / "done").touch()
        window.wait_for(lambda state: state["tiles"] != before["tiles"])
    assert (tmp_path / "cameras").read_text().split() == ["True", "True"]
    assert "Traceback" not in (tmp_path / "blender.log").read_text()
