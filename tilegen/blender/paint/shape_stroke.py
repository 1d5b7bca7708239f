"""One stroke of the brush that shapes the ground, as a hand edit."""

from collections.abc import Iterable
from functools import cache

import bpy
import numpy as np
from bpy.types import Context

from ...geometry.seams import Tiles, stitch
from ...geometry.tile_rect import TileRect
from ...land.rework.shaping import RAMP, ShapeBrush, find_wanted_rise
from ...maps.brush import Place
from ...numerics.arrays import Array, TileKey, around
from ...steps import Steps
from ..data.outcome import Outcome, count
from ..terrain.finding import require_terrain
from ..terrain.patches import compute_freshness
from ..terrain.reader import TerrainReader
from ..terrain.tile_writer import Stack, write_ground
from .round_stroke import RoundStroke, add_images

_LEAST_METRES = 1e-3


def _read_heights(rect: TileRect) -> Array:
    return TerrainReader(require_terrain(bpy.context)).read_heights(rect)


class ShapeStroke(RoundStroke):
    def __init__(self, context: Context, brush: ShapeBrush) -> None:
        super().__init__(context, brush)
        self.brush, self._read, self._wanted = brush, cache(_read_heights), dict[TileKey, Array]()
        self.rises: Tiles = {}
        """The metres by which it would move each tile's vertices."""

    def _find_rise(self, key: TileKey) -> Array:
        if key not in self._wanted:
            rise = find_wanted_rise(self.brush, self.world, self._read, key, self.ends)
            rect = TileRect.enclosing(around([key]), self.world.settings.resolution)
            # It eases off towards a tile that must not change.
            free = compute_freshness(rect.cover(self._fixed & around([key])), rect.resolution)
            self._wanted[key] = rise * free[rect.window(key)]
        return (self._wanted[key] * self.shares[key]).astype(np.float32)

    def _cover(self, start: Place, end: Place) -> dict[TileKey, Array]:
        if self.brush.way == RAMP:  # which is always straight from where it began
            start, self.shares, self.rises, self._wanted = self.ends[0], {}, {}, {}
        covered = super()._cover(start, end)
        self.rises |= {key: self._find_rise(key) for key in covered.keys() - self._fixed}
        return covered

    def list_heights(self) -> Iterable[tuple[TileRect, Array, Array]]:
        """Yield each tile that it reaches, its heights once it is finished, and its shares."""
        for key, rise in self.rises.items():
            rect = TileRect.of(self.world).tile(key)
            yield rect, self._read(rect) + rise, self.shares[key]

    @property
    def is_empty(self) -> bool:
        return not any(np.abs(rise).max() > _LEAST_METRES for rise in self.rises.values())

    def finish(self, context: Context) -> Steps[Outcome]:
        yield from ()
        terrain, stacks = require_terrain(context), {}
        rises = add_images(self.world, self.rises)
        rises = stitch(rises, dict.fromkeys(rises, 1.0))
        for key in terrain.find_intact(rises):
            edits = terrain.read_edits(key).copy()
            edits[..., 2] += rises[key]
            stacks[key] = Stack(edits=edits)
        write_ground(terrain, stacks, terrain.find_locked(around(around(stacks))))
        return Outcome(f"Shaped {count(len(stacks))}", self.warnings)
