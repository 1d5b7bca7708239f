"""One stroke of the brush that paints a surface on the vertices."""

import numpy as np
from bpy.types import Context

from ...errors import InputError
from ...land.stage import Stage
from ...look.channels import TINT
from ...maps.brush import Place
from ...numerics.arrays import Array, TileKey
from ...steps import Steps
from ...surfaces.paint import HOLE, NO_HOLE, SurfaceBrush, coverage
from ..data.outcome import Outcome, count
from ..terrain.finding import require_terrain
from ..terrain.surface_paint import find_unpaintable, paint_tiles


class SurfaceStroke:
    """A stroke on the vertices. Nothing changes until `finish`, which paints each vertex once."""

    def __init__(self, context: Context, brush: SurfaceBrush) -> None:
        terrain = require_terrain(context)
        self.world, self.brush = terrain.record.world, brush
        if terrain.record.stage < Stage.BLUR:
            raise InputError("Only finished land has surfaces. Click Generate from Maps first.")
        tiles = () if brush.surface in (HOLE, NO_HOLE) else terrain.placed.values()
        if tiles and not any(TINT in tile.mesh.attributes for tile in tiles):
            raise InputError("This terrain's material shows no surfaces. Choose another style.")
        self._fixed = find_unpaintable(terrain, set(self.world.keys))
        self._skipped: set[TileKey] = set()
        self._last: Place | None = None
        self.shares: dict[TileKey, Array] = {}
        """How strongly it has covered each tile's vertices."""

    def drag_to(self, place: Place | None) -> bool:
        """Paint on to a place, or lift the brush if there is none. Return whether that added."""
        start, self._last = self._last or place, place
        covered = coverage(self.brush, self.world, start, place) if start and place else {}
        self._skipped |= covered.keys() & self._fixed
        for key in covered.keys() - self._fixed:
            self.shares[key] = np.maximum(self.shares.get(key, 0), covered[key])
        return bool(covered)

    @property
    def is_empty(self) -> bool:
        return not self.shares

    @property
    def warnings(self) -> list[str]:
        skipped = f"Locked, joined or remodelled, so not painted: {count(len(self._skipped))}"
        return [skipped] if self._skipped else []

    def finish(self, context: Context) -> Steps[Outcome]:
        yield from ()
        surface = self.brush.surface
        changed = paint_tiles(require_terrain(context), self.shares, surface)
        verbs = {None: "Erased paint", HOLE: "Opened the ground", NO_HOLE: "Closed the ground"}
        verb = verbs.get(surface, f"Painted {surface}".replace("_", " "))
        return Outcome(f"{verb} on {count(len(changed))}", self.warnings)
