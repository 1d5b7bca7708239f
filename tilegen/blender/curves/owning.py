"""Keeping a terrain's curves with it when it is moved, appended or duplicated.

Its record points to them, so that Blender appends them with the tiles.
"""

import re
from collections.abc import Iterable

import numpy as np
from bpy.types import Object, Text

from ...errors import InputError
from ...numerics.arrays import Array, transformed
from ..data import journal
from ..data.feature_curve import is_feature, set_keys
from ..data.record import read_record
from ..data.transforms import get_matrix, place
from .radii import note_radii
from .reading import SceneCurves, read_features, read_name

CURVES = "tilegen_curves"
_SAME_PLACE = 0.05


def list_held_curves(block: Text) -> dict[Object, str]:
    """Return the curves that a record points to, each with its feature's name at that time."""
    pairs = ((each.get("object"), each["name"]) for each in block.get(CURVES, {}).values())
    return {obj: name for obj, name in pairs if is_feature(obj) and not obj.library}


def hold_curves(curves: SceneCurves) -> None:
    """Point the record to the curves that count. A hidden one would show once appended."""
    names = {obj: read_name(obj) for obj in curves.shown if not obj.library}
    for obj in names:
        note_radii(obj)
    if curves.block and names != list_held_curves(curves.block):
        held = {
            str(n): {"object": obj, "name": name} for n, (obj, name) in enumerate(names.items())
        }
        journal.set_property(curves.block, CURVES, held or None)


def _is_numbered(obj: Object, name: str) -> bool:
    """Return whether Blender has numbered an object, since this name was taken."""
    stem, other = (re.sub(r"\.\d{3,}$", "", each) for each in (obj.name, name))
    return stem == other and obj.name != name


def _keep_name(obj: Object, name: str) -> None:
    set_keys(obj, name=name, named=obj.name)


def claim_curves(block: Text) -> None:
    """Give the curves that a record points to its id, and their names from before an append."""
    held = list_held_curves(block)
    terrain = read_record(block).id if held else None
    for obj, name in held.items():
        set_keys(obj, terrain=terrain)
        if read_name(obj) == obj.name and _is_numbered(obj, name):
            _keep_name(obj, name)


def _is_left_behind(obj: Object, curves: SceneCurves, before: Array) -> bool | None:
    """Return whether a curve lies nearer to its built feature in the frame of `before`.

    Return None if it has not been built, or cannot be read.
    """
    assert curves.block
    built = {each.name: each.line.mean() for each in read_record(curves.block).world.features}
    try:
        readings = [read_features(obj, frame)[0] for frame in (before, curves.frame)]
    except InputError:
        return None
    if readings[0].name not in built:
        return None
    there, here = (abs(each.line.mean() - built[each.name]) for each in readings)
    if abs(there - here) > _SAME_PLACE:
        return bool(there < here)
    # The terrain was raised, or turned about this curve. Its start tells, or else its origin.
    first = next(f for f in read_record(curves.block).world.features if f.name == readings[0].name)
    there, here = (abs(each.line[0] - first.line[0]) for each in readings)
    if abs(there - here) > _SAME_PLACE:
        return bool(there < here)
    origin = get_matrix(obj)[:3, 3]
    there, here = (abs(transformed(np.linalg.pinv(f), origin)[2]) for f in (before, curves.frame))
    return bool(there < here)


def carry_curves(curves: SceneCurves) -> None:
    """Bring along the curves that stayed behind when their terrain was moved."""
    if not (curves.block and curves.objects):
        return
    before = read_record(curves.block).frame
    if np.allclose(before, curves.frame, atol=1e-4):
        return
    behind = {
        obj: _is_left_behind(obj, curves, before) for obj in curves.objects if not obj.library
    }
    # One that is not built was drawn since the move, unless it is hidden or was saved.
    older = {*curves.hidden, *list_held_curves(curves.block)} if any(behind.values()) else set()
    for obj, is_behind in behind.items():
        if is_behind or (is_behind is None and obj in older):
            place(obj, curves.frame @ np.linalg.pinv(before) @ get_matrix(obj))


def name_copied_curves(originals: Iterable[Object], twin: SceneCurves) -> None:
    """Give the curves in a copy of a whole scene their terrain, and their originals' names."""
    for original in originals:
        for copy in (obj for obj in twin.objects if _is_numbered(obj, original.name)):
            set_keys(copy, terrain=twin.id)
            _keep_name(copy, read_name(original))


def copy_curves(
    originals: Iterable[Object], move: Array, twin: SceneCurves, loose: list[Object]
) -> None:
    """Give a duplicated terrain the curves of its original, which lies `move` away.

    Any of the `loose` curves that was duplicated along is taken, and the others are copied.
    """
    for original in originals:
        matrix, name = move @ get_matrix(original), read_name(original)
        alike = (obj for obj in loose if _is_numbered(obj, original.name))
        along = (obj for obj in alike if np.allclose(get_matrix(obj), matrix, atol=_SAME_PLACE))
        if not (copy := next(along, None)):
            copy = original.copy()
            copy.data = original.data.copy()
            original.users_collection[0].objects.link(copy)
            place(copy, matrix)
        set_keys(copy, terrain=twin.id)
        _keep_name(copy, name)
