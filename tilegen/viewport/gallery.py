"""A grid of pictures over a 3D view, of which the user points at one."""

import math

import bpy
import gpu
import numpy as np
from bpy.types import Area, Region

from .drawing import Plain, Tinted, draw_text
from .relief_model import Model

_COLUMNS, _GAP = 3, 0.03
_WIDEST = 330
"""A picture's greatest width, in pixels."""
_CARD, _POINTED_AT = (0.11, 0.11, 0.12, 1.0), (0.28, 0.45, 0.7, 1.0)
_FAULTY = 0.45, 0.06, 0.05, 1.0


class Gallery:
    """Cards with a label each. Their pictures are added one by one, as they are made."""

    def __init__(self, area: Area, region: Region) -> None:
        self._area, self.region = area, region
        self.show([], [])

    def show(self, labels: list[str], hints: list[str]) -> None:
        """Start again with empty cards."""
        self._labels, self._hints = labels, hints
        self.models: list[Model] = []
        self.faults: dict[int, str] = {}
        """What is wrong with a card, by its number. It is then red."""
        self._batches: list[Tinted] = []
        self.pointed_at: int | None = None

    def _cards(self) -> tuple[list[tuple[float, float]], float]:
        """Return the cards' middles and half their side, in the part that no sidebar covers."""
        left, right = (
            sum(each.width for each in self._area.regions if each.type == kind)
            if bpy.context.preferences.system.use_region_overlap
            else 0
            for kind in ("TOOLS", "UI")
        )
        width, height = self.region.width - left - right, self.region.height
        rows = math.ceil(len(self._labels) / _COLUMNS)
        widest = _WIDEST * bpy.context.preferences.system.ui_scale
        pitch = min(0.96 * width / _COLUMNS, 0.72 * height / max(rows, 1), widest)
        xs = [left + width / 2 + pitch * (n - (_COLUMNS - 1) / 2) for n in range(_COLUMNS)]
        ys = [height / 2 - pitch * (n - (rows - 1) / 2) for n in range(rows)]
        middles = [(x, y) for y in ys for x in xs]
        return middles[: len(self._labels)], pitch * (1 - _GAP) / 2

    def point(self, x: float, y: float) -> None:
        """Note the finished picture under this place in the window, if there is one."""
        middles, half = self._cards()
        x, y = x - self.region.x, y - self.region.y
        under = (n for n, (u, v) in enumerate(middles) if max(abs(x - u), abs(y - v)) <= half)
        self.pointed_at = next((n for n in under if n < len(self.models)), None)

    def draw(self) -> None:
        if bpy.context.region != self.region or not self._labels:
            return
        middles, half = self._cards()
        for points, colors, triangles in self.models[len(self._batches) :]:
            flat, opaque = np.insert(points, 2, 0, axis=1), np.insert(colors, 3, 1, axis=1)
            self._batches.append(Tinted(flat, opaque, triangles))
        square = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])
        for number, (x, y) in enumerate(middles):
            with gpu.matrix.push_pop():
                gpu.matrix.translate((x, y))
                gpu.matrix.scale((half, half))
                color = _FAULTY if self.faults.get(number) else _CARD
                color = _POINTED_AT if number == self.pointed_at else color
                Plain("TRI_STRIP", square, color).draw()
                if number < len(self._batches):
                    self._batches[number].draw()
            lines = self._labels[number], self.faults.get(number)
            draw_text([line for line in lines if line], x, y - half, 12)
        draw_text(self._hints, middles[1][0], middles[0][1] + half * (1 + 2 * _GAP), 12)
