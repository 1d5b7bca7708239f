"""A patch: the tiles that Update may reshape, which are the repainted ones and their neighbours."""

from dataclasses import dataclass

import numpy as np

from ...maps.world import World
from ...numerics.arrays import Array, smoothstep
from ...numerics.filters import blur, grow
from ..blend.bounds import find_carvable
from ..landscape import Land
from ..patterns import Noise
from .rim_fit import add_correction, ease_into_bounds, ease_towards
from .steepness import find_steepest_step

_SLIGHT_MISMATCH_TILES = 0.004  # a step at the rim that is eased out without the biharmonic solver
_MOVED_RIM_METRES = 0.05  # a rim that is further from the new ground counts as moved
_CHANGED_BLUR_TILES, _UNKNOWN_BLUR_TILES, _RIM_BLUR_TILES = 0.5, 0.3, 0.1
_NEAR_FADE = 0.01, 0.2  # shares of changed or unknown vertices nearby, for weights of 0 and 1
_RIM_FADE = 0.4, 0.02  # the same for held vertices
_OUTLINE, _OUTLINE_SHARE = Noise(51, wavelength=1.1), 0.5  # varies how far a change reaches


@dataclass(frozen=True)
class Patch:
    """The tiles to update, as grids over the vertices of a rectangle that holds them."""

    land: Land  # as it stands
    held: Array  # a mask of the vertices that are not free to move
    held_heights: Array  # the heights that those must have
    changed: Array  # a mask of the tiles whose pixels differ
    unknown: Array  # a mask of where there is no ground yet, or none that follows from the old maps
    lifted: Array | float = 0.0  # metres by which drawn ridges and cliffs have changed the land

    @property
    def steepest_step(self) -> float:
        """The greatest height between two neighbouring vertices of the ground that stands."""
        return find_steepest_step(self.land.heights, grow(~self.held) & ~self.unknown)

    def fit_to_rim(self, world: World, new: Array, uncarved: Array | None = None) -> Array:
        """Return the new heights, bent to meet the rim and kept within their bounds.

        Ground with no dispersion, such as a town's, stays flat, at the `uncarved` heights if they
        are given. It bends only within a fifth of a tile of a rim at another height.
        """
        rect = self.land.rect
        is_exact = find_carvable(world, rect.grid) == 0
        wanted = new if uncarved is None else np.where(is_exact, uncarved, new)
        has_moved = np.abs(self.held_heights - wanted) > _MOVED_RIM_METRES
        moved_rim = self.held & grow(~self.held) & has_moved
        held = self.held | is_exact & (blur(moved_rim, rect.resolution / 5) < 1e-3)
        target = np.where(self.held, self.held_heights, wanted)
        if np.abs((target - new) * held).max() > _SLIGHT_MISMATCH_TILES * world.settings.tile_size:
            fitted = add_correction(rect, new, target, held)
        else:
            fitted = ease_towards(new, target, held, rect.resolution / 10)
        return ease_into_bounds(world, rect, fitted, target, held, rounding=0)

    def weigh_near_changed(self, seed: int) -> Array:
        """Return how much of a change each vertex takes: 1 on the changed tiles, 0 on the rim.

        Valleys answer a change from far off. That must fade before the rim, and not in a square.
        """
        rect = self.land.rect
        wobble = np.exp(_OUTLINE_SHARE * _OUTLINE.sample(rect.grid, seed))
        nearness = wobble * blur(self.changed, _CHANGED_BLUR_TILES * rect.resolution)
        freedom = smoothstep(*_RIM_FADE, blur(self.held, _RIM_BLUR_TILES * rect.resolution))
        return smoothstep(*_NEAR_FADE, nearness) * (freedom * ~self.held)

    def weigh_near_unknown(self) -> Array:
        """Return a weight that is 1 on the `unknown` vertices and fades to 0 around them."""
        if not self.unknown.any():
            return np.zeros(self.unknown.shape, np.float32)
        nearness = blur(self.unknown, _UNKNOWN_BLUR_TILES * self.land.rect.resolution)
        return np.maximum(smoothstep(*_NEAR_FADE, nearness), self.unknown)
