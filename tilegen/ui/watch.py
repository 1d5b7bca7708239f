"""A timer that mends what was just sculpted, looks ahead for the panel, and runs live updates."""

import traceback
from contextlib import ExitStack
from dataclasses import dataclass, field

import bpy
from bpy.app.handlers import persistent
from bpy.types import Context, Depsgraph, Object, Scene

from ..blender.actions.action import run_as_action
from ..blender.actions.ownership import keep_belongings
from ..blender.actions.status import Status, compute_status, stamp_maps
from ..blender.actions.upkeep import adapt_opened_file, hide_appended_tiles, mend_sculpted_tiles
from ..blender.data import journal
from ..blender.data.feature_curve import is_feature
from ..blender.data.outcome import Outcome
from ..blender.data.tile import get_block
from ..blender.project.keeping import follow_undo, read_packed_maps, show_files
from ..blender.project.panel_settings import (
    find_owner,
    note_folder,
    read_panel,
)
from ..blender.project.saved_state import forget_session
from ..blender.promises.checking import renew_play
from ..blender.terrain.instancer import take_camera
from ..blender.terrain.selection import find_member, list_objects_in_mode
from ..errors import InputError
from ..steps import Steps, finish
from ..viewport import map_edge, promises, walkability
from ..viewport.brush import overlay
from ..viewport.busy import has_modal_work, is_rendering
from ..viewport.drawing import add_handler, redraw

_INTERVAL = 0.3


@dataclass
class _Memory:
    """What the timer keeps between ticks. It holds no Blender data, which undo would make stale."""

    status: Status = field(default_factory=Status)
    being_sculpted: set[int] = field(default_factory=set)
    objects: int = -1
    """How many the file had at the last look; -1 after undo or loading."""
    last_seen: object = None
    looked_at: object = None
    updated_for: object = None
    """The maps that Live has dealt with. After undo or loading it is unset, and they are taken as
    dealt with; else Live would redo what was undone."""
    interrupted: int | None = None
    """The curve that was in Edit Mode when Live began an Update."""
    packed: dict[int, bytes] = field(default_factory=dict)
    """The kept pictures just before an undo."""
    shown_maps: object = None
    object_changes: int = 0
    played_for: object = None


memory = _Memory()


def _note_sculpting(context: Context) -> None:
    memory.being_sculpted |= {o.session_uid for o in list_objects_in_mode(context) if get_block(o)}


def _mending(scene: Scene, sculpted: list[Object]) -> Steps[Outcome]:
    yield from ()
    mended = hide_appended_tiles(scene) | mend_sculpted_tiles(scene, sculpted)
    return Outcome("Mended" if mended else "")


def _mend(context: Context) -> None:
    """Mend what was sculpted or appended since the last look, as an undo step of its own."""
    scene, done, memory.being_sculpted = context.scene, memory.being_sculpted, set()
    sculpted = [obj for obj in scene.objects if obj.session_uid in done] if done else []
    grew, memory.objects = 0 <= memory.objects < len(bpy.data.objects), len(bpy.data.objects)
    if (sculpted or grew) and finish(run_as_action(_mending(scene, sculpted))).message:
        bpy.ops.ed.undo_push(message="Mend Tile Borders")


def _edited_curve(context: Context) -> int | None:
    obj = context.view_layer.objects.active
    return obj.session_uid if context.mode == "EDIT_CURVE" and is_feature(obj) else None


def _resume_editing(context: Context) -> None:
    """Return to the Edit Mode that Live left. Undo could not record an Update made within it."""
    obj, wanted, memory.interrupted = context.view_layer.objects.active, memory.interrupted, None
    if obj and obj.session_uid == wanted and obj.mode == "OBJECT" and obj.visible_get():
        bpy.ops.object.mode_set(mode="EDIT")


def _follow_maps(context: Context) -> None:
    """Renew the panel's status once a change has settled, and run Update if Live is on."""
    maps, block = stamp_maps(context), get_block(find_member(context.scene))
    panel = read_panel(context.scene)
    seen = (
        maps,
        {key: value for key, value in panel.items() if key.startswith("grid.")},
        block and block.session_uid,
        journal.count_commits(),
    )
    # A file that is being saved may be half there, so it must rest for one look.
    resting, memory.last_seen = seen == memory.last_seen, seen
    if memory.updated_for is None:
        memory.updated_for = maps
    if resting and maps != memory.shown_maps:
        memory.shown_maps = maps
        show_files(find_owner(context.scene), panel)
    if resting and seen != memory.looked_at:
        memory.status, memory.looked_at = compute_status(context), seen
        redraw()
    if resting and context.scene.tilegen.live and maps != memory.updated_for:
        memory.updated_for = maps
        if memory.status.can_update:
            if curve := _edited_curve(context):
                memory.interrupted = curve
                bpy.ops.object.mode_set(mode="OBJECT")  # Update would add an undo step for this
            bpy.ops.tilegen.update("INVOKE_DEFAULT", True)


def _follow_play(scene: Scene) -> None:
    """Keep the verdicts on play true as the user moves things, which is no action of ours."""
    seen = memory.object_changes, read_panel(scene).get("playtest.slope")
    if seen != memory.played_for:
        memory.played_for = seen
        if renew_play(scene):
            redraw()


def look() -> None:
    """Do one tick's work, unless tilegen, a render or a modal operator is busy."""
    windows = bpy.context.window_manager.windows
    if journal.is_open() or is_rendering() or not windows:
        return
    with bpy.context.temp_override(window=windows[0]):
        if bpy.context.mode != "OBJECT" and not _edited_curve(bpy.context):
            _note_sculpting(bpy.context)
        elif not any(map(has_modal_work, windows)):
            if bpy.context.mode == "OBJECT":
                _mend(bpy.context)
                _follow_play(bpy.context.scene)
            _follow_maps(bpy.context)
            if not journal.is_open():
                _resume_editing(bpy.context)


def _tick() -> float:
    try:
        look()
    except Exception as error:  # Blender would drop the timer for good
        if not isinstance(error, InputError) and str(error) != memory.status.error:
            traceback.print_exc()
        memory.status = Status(error=str(error))
    # A key meant for a point must not reach the whole curve.
    return 0.01 if memory.interrupted else _INTERVAL


def _forget() -> None:
    memory.being_sculpted, memory.looked_at, memory.updated_for = set(), None, None
    memory.objects, memory.interrupted, memory.played_for = -1, None, None
    walkability.hide()
    overlay.forget()
    map_edge.forget()


def _undoing(*_: object) -> None:
    memory.packed = read_packed_maps()


def _undone(*_: object) -> None:
    _forget()
    follow_undo(memory.packed)


def _opened(*_: object) -> None:
    _forget()
    memory.status = Status()
    forget_session()
    adapt_opened_file()


def _follow_camera(scene: Scene, *_: object) -> None:
    if not is_rendering():  # a write from the render's thread can crash the viewport's
        take_camera(scene)


def _saving(filepath: str = "", *_: object) -> None:
    _follow_camera(bpy.context.scene)
    if filepath:
        note_folder(filepath)
    keep_belongings()


def _updating(scene: Scene, *_: object) -> None:
    if scene == bpy.context.scene:  # or two scenes would take turns for ever
        _follow_camera(scene)


def _updated(_: Scene, graph: Depsgraph) -> None:
    memory.object_changes += graph.id_type_updated("OBJECT") or graph.id_type_updated("COLLECTION")


_HANDLERS = {
    "depsgraph_update_post": _updated,
    "depsgraph_update_pre": _updating,
    "frame_change_pre": _updating,
    "render_init": _follow_camera,
    "undo_pre": _undoing,
    "redo_pre": _undoing,
    "undo_post": _undone,
    "redo_post": _undone,
    "load_post": _opened,
    "save_pre": _saving,
}
_DRAWING = ExitStack()


def start() -> None:
    for name, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, name).append(persistent(handler))
    if not bpy.app.background:
        bpy.app.timers.register(_tick, first_interval=_INTERVAL, persistent=True)
        _DRAWING.callback(add_handler(map_edge.draw, "POST_VIEW"))
        _DRAWING.callback(add_handler(promises.draw, "POST_PIXEL"))


def stop() -> None:
    _DRAWING.close()
    _forget()
    for name, handler in _HANDLERS.items():
        if handler in (handlers := getattr(bpy.app.handlers, name)):
            handlers.remove(handler)
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
