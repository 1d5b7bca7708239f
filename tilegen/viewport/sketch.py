"""The line that follows the mouse while a feature is being drawn."""

from dataclasses import dataclass, field

import bpy
import gpu
import numpy as np

from ..numerics.arrays import Array
from .drawing import Plain, draw_line, draw_text
from .screen import on_screen

_INK, _EDGE = (1.0, 0.75, 0.1, 1.0), (0.0, 0.0, 0.0, 0.7)
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)])


@dataclass
class Sketch:
    """Points in the scene's space, and the one under the mouse."""

    is_closed: bool
    hint: str
    points: list[Array] = field(default_factory=list)
    hover: Array | None = None

    def draw(self) -> None:
        region, scale = bpy.context.region, bpy.context.preferences.system.ui_scale
        shown = self.points + ([] if self.hover is None else [self.hover])
        pixels = on_screen(region, np.reshape(shown + shown[: self.is_closed], (-1, 3)))
        dots = pixels[np.isfinite(pixels).all(axis=1), None]
        gpu.state.blend_set("ALPHA")
        for color, width in ((_EDGE, 5 * scale), (_INK, 2.5 * scale)):
            draw_line(pixels, color, width)
            if len(dots):
                Plain("TRIS", (dots + _SQUARE * (width / 2 + 2)).reshape(-1, 2), color).draw()
        keys = "Enter: done    Backspace: back    Esc: cancel"
        draw_text([self.hint, keys], region.width / 2, 20 * scale, 13)
