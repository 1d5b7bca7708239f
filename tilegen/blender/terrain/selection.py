"""Reading and setting the selection and the mode, which tell which terrain the user means."""

from contextlib import suppress
from itertools import chain

import bpy
from bpy.types import Context, Object, Scene

from ...errors import InputError
from ..data import journal
from ..data.feature_curve import FEATURE, is_feature
from ..data.record import PROPERTY, read_record
from ..data.tile import get_block, get_overlay_name


def _is_ground(obj: Object | None) -> bool:
    return get_block(obj) is not None and not get_overlay_name(obj)


def list_selected(context: Context) -> list[Object]:
    """Return the selected objects that are a terrain's ground, and not its water or roads."""
    return [obj for obj in context.view_layer.objects.selected if _is_ground(obj)]


def index_terrains(scene: Scene) -> dict[str, Object]:
    """Return an object of each terrain in the scene."""
    members = dict[str, Object]()
    for block, obj in {get_block(obj): obj for obj in scene.objects}.items():
        with suppress(InputError):  # from a newer tilegen
            members |= {read_record(block).id: obj} if block else {}
    return members


def find_member(scene: Scene) -> Object | None:
    """Return an object of the terrain that the user means, or None if the scene has none.

    That is the selection's terrain, or else the active object's, or else the first in the scene.
    A feature's curve stands for its terrain.
    """
    layer = bpy.context.view_layer if bpy.context.scene == scene else scene.view_layers[0]
    active = layer.objects.active
    if _is_ground(active) and active.select_get(view_layer=layer):
        return active
    if selected := next(filter(_is_ground, layer.objects.selected), None):
        return selected
    if is_feature(active) and sum(PROPERTY in text for text in bpy.data.texts) > 1:
        active = index_terrains(scene).get(active[FEATURE].get("terrain"))
    return next(filter(get_block, chain([active], scene.objects)), None)


def select_only(context: Context, objects: list[Object], active: Object | None = None) -> None:
    """Select these objects and no others. The last becomes active, unless `active` is given."""
    layer = context.view_layer
    layer.update()
    for obj in list(layer.objects.selected):
        obj.select_set(False)
    in_layer = set(layer.objects)
    for obj in objects:
        if obj in in_layer:
            obj.select_set(True)
            layer.objects.active = obj
    if active in in_layer:
        layer.objects.active = active


def list_objects_in_mode(context: Context) -> list[Object]:
    """Return the objects that are being edited, sculpted or painted."""
    active = context.view_layer.objects.active
    if active is None or active.mode == "OBJECT":
        return []
    return list({active, *(context.objects_in_mode or ())})


def enter_object_mode(context: Context) -> None:
    """Switch to Object Mode. A rollback restores the mode and the selection.

    In other modes, meshes are stale to read and lose what is written to them.
    """
    objects = context.view_layer.objects
    selected, active = list(objects.selected), objects.active
    if active and (mode := active.mode) != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
        journal.on_rollback(lambda: bpy.ops.object.mode_set(mode=mode))
        if not bpy.app.background:  # undoing straight into Sculpt Mode would take nothing back
            bpy.ops.ed.undo_push(message="Object Mode")

    def select_again() -> None:
        select_only(bpy.context, selected)
        bpy.context.view_layer.objects.active = active

    journal.on_rollback(select_again)
