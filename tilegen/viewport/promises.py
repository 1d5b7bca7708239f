"""The overlay of markers, and of the paths that promises about play have found."""

from functools import lru_cache

import bpy
import numpy as np
from bpy.types import Text

from ..blender.data import journal
from ..blender.data.tile import get_block
from ..blender.features.stored import get_verdicts_text, read_verdicts
from ..blender.terrain.selection import find_member
from ..blender.terrain.terrain import SceneTerrain
from ..features import KINDS
from ..numerics.arrays import Array, transformed
from .drawing import Plain

_KEPT, _BROKEN = (0.2, 1, 0.85, 1), (1, 0.15, 0.1, 1)
_FLAG = np.array([(0, 0, 0), (0, 0, 12), (5, 0, 10), (0, 0, 8)])


def _pair(line: Array) -> Array:
    return line.repeat(2, axis=0)[1:-1]


@lru_cache(maxsize=1)
def _make_batches(block: Text, version: object) -> list[Plain]:
    verdicts = [
        e for e in read_verdicts(block).values() if e.kind in KINDS and KINDS[e.kind].is_play
    ]
    batches, frame = [], verdicts and SceneTerrain(bpy.context.scene, block).frame
    for verdict in verdicts:
        path = np.reshape(verdict.path, (-1, 3))
        flags = [verdict.place] if verdict.place else path[: verdict.kind == "marker"]
        lines = np.concatenate([_pair(path), *(_pair(_FLAG + each) for each in flags)])
        if len(lines):
            color = _KEPT if verdict.met else _BROKEN
            batches.append(Plain("LINES", transformed(np.asarray(frame), lines), color))
    return batches


def draw() -> None:
    """They show through the ground, so that a way through a cave can be followed."""
    context = bpy.context
    member = find_member(context.scene) if context.space_data.overlay.show_overlays else None
    if (block := get_block(member)) and member and not journal.is_open():
        version = get_verdicts_text(block), member.matrix_world.copy().freeze()
        for batch in _make_batches(block, version):
            batch.draw()
