"""Taking a drawn ridge or cliff out of standing land again.

One that is drawn there gets valleys of its own, and silts up those that it blocks. That cannot be
computed backwards. So the tiles around it keep the metres that all this has `lifted` them by, which
gives the ground without it. That ground follows the maps as the visible ground does.

A ridge that the land was carved with has no such ground under it. Its place is carved anew.
"""

from dataclasses import dataclass

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, smoothstep
from ...numerics.filters import blur, distances
from ...numerics.sample_grid import SampleGrid
from ..blend.drawn_land import find_drawn_lift
from .patch import Patch

_LEAST_LIFT_METRES = 0.5
_FOOT_TILES = 0.4  # beyond a lift, over which its ground fades into the ground without it
_UNKNOWN_BLUR_TILES, _UNKNOWN_FADE = 0.15, (0.02, 0.4)  # the latter is the unknown share nearby


def measure_lifts(before: World, after: World, grid: SampleGrid) -> tuple[Array, Array]:
    """Return the metres that ridges and cliffs added to the level, and those that they add now."""
    was, now = (find_drawn_lift(world, grid) for world in (before, after))
    zeros = np.zeros(grid.shape, np.float32)
    return zeros if was is None else was, zeros if now is None else now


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
        was, now = measure_lifts(before, after, patch.land.rect.grid)
        if np.array_equal(was, now) and not np.any(patch.lifted):
            return None
        return cls(patch, was, now, _LEAST_LIFT_METRES * after.settings.landscape_scale)

    @property
    def _is_unknown(self) -> Array:
        return (self.was > self.least) & (self.patch.lifted == 0)

    def measure_rise(self) -> Array:
        """Return how far the old ground lies above that without them, or else an estimate."""
        return np.where(self._is_unknown, self.was, self.patch.lifted)

    def bring_back(self, heights: Array, unlifted: Array) -> tuple[Array, Array | None]:
        """Return the updated heights with the `unlifted` ones in place of any lift that is gone.

        Also return the ground without lifts that is to be kept. It is NaN where it is not known.
        """
        resolution, is_unknown = self.patch.land.rect.resolution, self._is_unknown
        nearness = blur(is_unknown, _UNKNOWN_BLUR_TILES * resolution)
        unknown_share = np.maximum(smoothstep(*_UNKNOWN_FADE, nearness), is_unknown)
        unlifted = unlifted + unknown_share * (heights - self.now - unlifted)
        if (self.was - self.now > self.least).any():
            foot = max(round(_FOOT_TILES * resolution), 2)
            share = smoothstep(0, foot, distances(self.now > self.least, foot)) * ~self.patch.held
            heights = (heights + share * (unlifted - heights)).astype(np.float32)
        if not self.now.any():
            return heights, None
        return heights, np.where(unknown_share == 1, np.nan, unlifted).astype(np.float32)
