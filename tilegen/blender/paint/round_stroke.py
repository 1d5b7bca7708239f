"""What the strokes of all brushes that are measured in metres share."""

from itertools import product

import numpy as np
from bpy.types import Context

from ...errors import InputError
from ...geometry.round_brush import RoundBrush, coverage
from ...geometry.seams import Tiles
from ...geometry.symmetry import flipped_key, flips, with_images
from ...land.stage import Stage
from ...maps.brush import Place
from ...maps.world import World
from ...numerics.arrays import Array, TileKey
from ...numerics.mirror import flipped
from ...steps import Steps
from ..data.outcome import Outcome, count
from ..terrain.finding import require_terrain
from ..terrain.surface_paint import find_unpaintable


def add_images(world: World, grids: Tiles) -> Tiles:
    """Return what a stroke does to each tile, with its mirror images. The greater counts."""
    result = dict(grids)
    for (key, grid), flip in product(grids.items(), flips(world)):
        image, other = flipped(grid, flip), flipped_key(world, key, flip)
        before = result.get(other, 0)
        result[other] = np.where(np.abs(image) > np.abs(before), image, before)
    return result


class RoundStroke:
    """Nothing changes until `finish`, which treats each vertex once."""

    def __init__(self, context: Context, brush: RoundBrush) -> None:
        terrain = require_terrain(context)
        self.world, self._round = terrain.record.world, brush
        if terrain.record.stage < Stage.BLUR:
            raise InputError("This brush needs finished land. Click Generate from Maps first.")
        self._fixed = with_images(self.world, find_unpaintable(terrain, set(self.world.keys)))
        self._skipped: set[TileKey] = set()
        self.paths: list[list[Place]] = [[]]
        """Where it has been, in a part for each time that it came back onto the land."""
        self.shares: dict[TileKey, Array] = {}
        """How strongly it has covered each tile's vertices."""

    def _cover(self, start: Place, end: Place) -> dict[TileKey, Array]:
        covered = coverage(self._round, self.world, start, end)
        self._skipped |= covered.keys() & self._fixed
        for key in covered.keys() - self._fixed:
            self.shares[key] = np.maximum(self.shares.get(key, 0), covered[key])
        return covered

    def drag_to(self, place: Place | None) -> bool:
        """Go on to a place, or lift the brush if there is none. Return whether that added."""
        if not place:
            self.paths += [[]] * bool(self.paths[-1])
            return False
        (path := self.paths[-1]).append(place)
        return bool(self._cover(path[max(len(path) - 2, 0)], place))

    @property
    def ends(self) -> tuple[Place, Place]:
        return self.paths[0][0], next(path for path in reversed(self.paths) if path)[-1]

    @property
    def is_empty(self) -> bool:
        return not self.shares

    @property
    def warnings(self) -> list[str]:
        skipped = f"Locked, joined or remodelled, so not painted: {count(len(self._skipped))}"
        return [skipped] if self._skipped else []

    def finish(self, context: Context) -> Steps[Outcome]:
        raise NotImplementedError
