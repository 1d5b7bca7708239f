"""The overlay of steep, cut-off and reachable ground. It vanishes once it may be out of date."""

from functools import cached_property

import bpy
import numpy as np

from ..blender.data import journal
from ..playtest.walking import CUT_OFF, REACHED, STEEP, Walked
from .drawing import Plain, add_handler, among_the_scene, draw_text, in_metres, redraw

# Chosen so that colour-blind people can tell them apart too.
_COLORS = {
    STEEP: (0.9, 0.05, 0.05, 0.5),
    CUT_OFF: (1, 0.85, 0.1, 0.45),
    REACHED: (0.2, 1, 0.85, 0.16),
}


class _Overlay:
    def __init__(self, tiles: list[Walked], limit: float) -> None:
        self._tiles, self._limit, self._scene = tiles, limit, bpy.context.scene.session_uid
        self._commits = journal.count_commits() + journal.is_open()
        self.removers = [
            add_handler(in_metres(self._draw), "POST_VIEW"),
            add_handler(self._draw_legend, "POST_PIXEL"),
        ]

    @property
    def is_current(self) -> bool:
        is_same_scene = self._scene == bpy.context.scene.session_uid
        return is_same_scene and self._commits == journal.count_commits()

    @cached_property
    def _batches(self) -> list[Plain]:
        return [
            Plain("TRIS", tile.points, color, tile.triangles[tile.kinds == kind])
            for tile in self._tiles
            for kind, color in _COLORS.items()
            if np.any(tile.kinds == kind)
        ]

    def _draw(self) -> None:
        if self.is_current:
            with among_the_scene(is_solid=False):
                for batch in self._batches:
                    batch.draw()

    def _draw_legend(self) -> None:
        if self.is_current:
            legend = f"Turquoise: reachable      Yellow: cut off      Red: over {self._limit:g}°"
            draw_text([legend], bpy.context.region.width / 2, 16, 13)


_shown: list[_Overlay] = []


def is_shown() -> bool:
    return any(each.is_current for each in _shown)


def hide() -> None:
    while _shown:
        for remove in _shown.pop().removers:
            remove()
        redraw()


def show(tiles: list[Walked], limit: float) -> None:
    """Replace the overlay with one of these tiles. `limit` is the steepest slope, in degrees."""
    hide()
    _shown.append(_Overlay(tiles, limit))
    redraw()
