"""One stroke of the brush on the maps.

While the button is held, a draft made from a coarse copy of the ground is drawn over the scene, so
a dropped stroke has nothing to take back. On release the maps are packed into the .blend, and
Update builds the land.
"""

from dataclasses import replace

import numpy as np
from bpy.types import Context

from ...errors import InputError
from ...look.draft import Draft, draft
from ...maps.brush import Brush, Easel, Place
from ...maps.painted import is_paintable
from ...maps.world import World
from ...maps.writing import map_contents
from ...project.settings import Settings
from ...steps import Steps
from ..actions.commands import update_from_maps
from ..data.outcome import Outcome, count
from ..project.keeping import keep_maps
from ..project.open_maps import names_another_world, read_maps, read_texts
from ..project.panel_settings import read_panel_settings, take_maps_from
from ..terrain.finding import require_terrain
from .canvas import Canvas


class Stroke:
    """A stroke on the maps. It changes nothing until `finish`."""

    def __init__(self, context: Context, canvas: Canvas, brush: Brush) -> None:
        self._canvas, self._brush = canvas, brush
        terrain = require_terrain(context)
        settings = take_maps_from(terrain.settings, read_panel_settings(context.scene))
        maps = read_maps(terrain.block, settings)
        is_other = names_another_world(terrain.block, maps, settings)
        if is_other or maps.level.shape != canvas.world.level.shape:
            raise InputError("These maps are not built yet. Click Generate from Maps first.")
        self._easel = Easel(maps, settings, canvas.world.sea)
        self._last: Place | None = None
        self.weights = np.zeros(maps.level.shape)
        """How strongly it has covered each tile."""
        self._painting = self._easel.painted(brush, self.weights)
        self.world: World = canvas.world
        """The world as painted so far."""
        self.draft: Draft | None = None

    def drag_to(self, place: Place | None) -> bool:
        """Paint on to a place, or lift the brush if there is none. Return whether that added."""
        start, self._last = self._last or place, place
        if not (start and place) or (self._brush.fill and self.weights.any()):
            return False
        weights = np.maximum(self.weights, self._easel.weights(self._brush, start, place))
        if np.array_equal(weights, self.weights):
            return False
        self.weights, self._painting = weights, self._easel.painted(self._brush, weights)
        maps = replace(self._painting.maps, kept_sea=self._canvas.world.settings.sea_level)
        self.world = maps.world(self._painting.settings)
        self.draft = draft(self._canvas.world, self.world, self._canvas.ground)
        return True

    @property
    def is_empty(self) -> bool:
        return not self._painting.touched

    @property
    def warnings(self) -> list[str]:
        advice = "The height map ends at this level. To go on, change Height Scale and Generate"
        return [advice] if self._painting.out_of_range else []

    def finish(self, context: Context) -> Steps[Outcome]:
        """Put the painting into the maps, and update the land from them."""
        painting, panel = self._painting, read_panel_settings(context.scene)
        terrain = require_terrain(context)
        panel = replace(panel, changes=painting.settings.changes)
        if is_paintable(painting.maps, painting.settings):
            texts = read_texts(terrain.block, panel)
            contents = map_contents(painting.maps, painting.settings, painting.touched, texts)
            panel = Settings.from_keys(keep_maps(terrain.block, panel.to_keys(), contents))
        outcome = yield from update_from_maps(terrain, panel, keep_edits=True)
        tiles = int(np.logical_or.reduce(list(painting.touched.values())).sum())
        return Outcome(f"Painted {count(tiles)}", self.warnings + outcome.warnings, outcome.block)
