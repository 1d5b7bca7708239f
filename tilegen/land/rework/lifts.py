"""Taking a drawn ridge, cliff or stamp out of standing land again.

One that is drawn there gets valleys of its own, and silts up those that it blocks. That cannot be
computed backwards. So the tiles around it keep the metres that all this has `lifted` them by, which
gives the ground without it. That ground follows the maps as the visible ground does.

A ridge that the land was carved with has no such ground under it. Its place is carved anew.
"""

import math
from dataclasses import dataclass

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, smoothstep
from ...numerics.filters import distances
from ...numerics.sample_grid import SampleGrid
from ..blend.drawn_land import find_drawn_lift
from ..patterns import Noise
from .patch import Patch

_LEAST_LIFT_METRES = 0.5
_FOOT_TILES = 0.4  # beyond a lift, over which its ground fades into the ground without it
_SCAR_SHARE, _SCAR_TILES = 0.1, (1.1, 0.1)  # of the relief; from where it counts, and fully does
_SCAR_OUTLINE, _SCAR_OUTLINE_SHARE = Noise(52, wavelength=0.9), 0.2
_RECARVED_TILES = 1.0, 1.5  # around a lift with no ground under it, over which new carving ends


def _measure_lifts(before: World, after: World, grid: SampleGrid) -> tuple[Array, Array]:
    """Return the metres that ridges and cliffs added to the level, and those that they add now."""
    was, now = (find_drawn_lift(world, grid) for world in (before, after))
    zeros = np.zeros(grid.shape, np.float32)
    return zeros if was is None else was, zeros if now is None else now


def weigh_scars(before: World, after: World, grid: SampleGrid, relief: Array) -> Array | float:
    """Return the share of the ground that must be carved anew, since a lift on it is gone.

    Valleys have formed along that, and would outlast it. The share fades slowly and unevenly, or
    its own outline would show as a straight line.
    """
    was, now = _measure_lifts(before, after, grid)
    if not (is_gone := np.abs(was) - np.abs(now) > _SCAR_SHARE * relief).any():
        return 0.0
    wobble = np.exp(_SCAR_OUTLINE_SHARE * _SCAR_OUTLINE.sample(grid, after.settings.seed))
    rings = math.ceil(_SCAR_TILES[0] / wobble.min() / grid.cell)
    return smoothstep(*_SCAR_TILES, distances(is_gone, rings) * grid.cell * wobble) ** 2


@dataclass(frozen=True)
class Lifts:
    """The ridges and cliffs on a patch."""

    patch: Patch
    was: Array  # metres that they added to the level
    now: Array  # and that they add now
    least: float  # the least lift that counts

    @classmethod
    def find(cls, before: World, after: World, patch: Patch) -> "Lifts | None":
        """Return them, or None if the patch has no ground without them to keep or to bring back."""
        was, now = _measure_lifts(before, after, patch.land.rect.grid)
        if np.array_equal(was, now) and not np.any(patch.lifted):
            return None
        return cls(patch, was, now, _LEAST_LIFT_METRES * after.settings.landscape_scale)

    @property
    def _is_unknown(self) -> Array:
        return (np.abs(self.was) > self.least) & (self.patch.lifted == 0)

    def measure_rise(self) -> Array:
        """Return how far the old ground lies above that without them, or else an estimate."""
        return np.where(self._is_unknown, self.was, self.patch.lifted)

    def bring_back(self, heights: Array, unlifted: Array) -> tuple[Array, Array | None]:
        """Return the updated heights with the `unlifted` ones in place of any lift that is gone.

        Also return the ground without lifts that is to be kept. It is NaN where it is not known.
        """
        was, now = np.abs(self.was), np.abs(self.now)  # a stamp may dig
        is_gone, is_lifted = was - now > self.least, now > self.least
        is_unknown = self._is_unknown
        if (is_gone & is_unknown).any():  # the ground around it was shaped by it, and is no use
            recarved = 1 - self._weigh_distance(is_gone & is_unknown, *_RECARVED_TILES)
            unlifted = unlifted + recarved * (heights - self.now - unlifted)
            is_unknown = is_unknown | (recarved > 0.5)
        if is_gone.any():
            share = self._weigh_distance(is_lifted, 0, _FOOT_TILES) * ~self.patch.held
            heights = (heights + share * (unlifted - heights)).astype(np.float32)
        if not is_lifted.any():
            return heights, None
        return heights, np.where(is_unknown & is_lifted, np.nan, unlifted).astype(np.float32)

    def _weigh_distance(self, marked: Array, near: float, far: float) -> Array:
        """Return a weight that is 0 within `near` tiles of a marked vertex, and 1 from `far`."""
        resolution = self.patch.land.rect.resolution
        return smoothstep(near, far, distances(marked, math.ceil(far * resolution)) / resolution)
