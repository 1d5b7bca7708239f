"""The overlay of markers, of the paths that promises have found, and of where any is broken."""

from functools import lru_cache
from typing import NamedTuple

import bpy
import gpu
import numpy as np
from bpy.types import Text

from ..blender.data import journal
from ..blender.data.tile import get_block
from ..blender.features.stored import get_verdicts_text, read_verdicts
from ..blender.terrain.selection import find_member
from ..blender.terrain.terrain import SceneTerrain
from ..numerics.arrays import Array, transformed
from .drawing import Plain, draw_labels, draw_line
from .screen import on_screen

_KEPT, _BROKEN = (0.2, 1, 0.85, 1), (1, 0.15, 0.1, 1)
_POLE, _CLOTH = np.array([(0, 0), (0, 26)]), np.array([(0, 26), (14, 20), (0, 14)])
"""A flag in pixels, so that it shows from any distance."""
_NAME_PLACE = np.array([0, 34])


class _Shown(NamedTuple):
    name: str
    path: Array
    flags: Array
    is_met: bool


@lru_cache(maxsize=1)
def _list_shown(block: Text, version: object) -> list[_Shown]:
    """Return what is drawn, in the scene's space. `version` only keys the cache."""
    verdicts = read_verdicts(block).items()
    wanted = {name: each for name, each in verdicts if each.path or (each.place and not each.met)}
    if not wanted:
        return []
    frame, shown = SceneTerrain(bpy.context.scene, block).frame, []
    for name, verdict in wanted.items():
        path = np.reshape(verdict.path, (-1, 3))
        flags = np.array([verdict.place]) if verdict.place else path[: verdict.kind == "marker"]
        shown.append(_Shown(name, transformed(frame, path), transformed(frame, flags), verdict.met))
    return shown


def draw() -> None:
    """They show through the ground, so that a way through a cave can be followed."""
    context = bpy.context
    member = find_member(context.scene) if context.space_data.overlay.show_overlays else None
    if not (member and (block := get_block(member))) or journal.is_open():
        return
    scale, version = context.preferences.system.ui_scale, member.matrix_world.copy().freeze()
    gpu.state.blend_set("ALPHA")
    for each in _list_shown(block, (get_verdicts_text(block), version)):
        color = _KEPT if each.is_met else _BROKEN
        draw_line(on_screen(context.region, each.path), color, 2 * scale)
        feet = on_screen(context.region, each.flags)
        for foot in feet[np.isfinite(feet).all(axis=1)]:
            draw_line(foot + _POLE * scale, color, 2 * scale)
            Plain("TRIS", foot + _CLOTH * scale, color).draw()
            draw_labels([each.name], (foot + _NAME_PLACE * scale)[None], 11)
    gpu.state.blend_set("NONE")
