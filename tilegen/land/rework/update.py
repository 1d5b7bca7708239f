"""Update: changing standing land as far as its maps have changed, and no further.

Drainage depends on the whole map, so carving a patch afresh would move every valley in it. Instead
the ground moves by the difference between what the old and the new maps give, and a small change
keeps every valley. Only where the difference is large for the relief are valleys carved anew. Then
`steepness.py` eases steps that have grown too steep. The water follows later, in `water.py`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...geometry.drawn import remove_features
from ...geometry.symmetry import flipped_rect, own_flips, to_original
from ...maps.world import World
from ...numerics.arrays import Array, around
from ...numerics.filters import grow
from ...numerics.mirror import Flip, copied, flipped
from ...steps import Steps, finish
from ..blend.blending import DetailSeed
from ..blend.drawn_land import LIFTING
from ..blend.uncarved import is_blended, make_uncarved_land
from ..drainage.carve import (
    carve_land,
)
from ..landscape import Land
from ..stage import Stage
from .diff import compare_worlds
from .lifts import Lifts
from .patch import Patch
from .standing_land import FLAT_STEP_METRES, StandingLand, StandingSurvey
from .steepness import find_steepest_step

_WALL_RATIO = 1.25  # a step this many times the steepest that was expected is reported as a wall


@dataclass(frozen=True)
class UpdatedLand:
    """A patch's new ground. Any water is still the old ground's."""

    land: Land
    wall: float = 0.0  # its steepest step in metres, if that is much steeper than Generate's
    basins: Array | bool = False  # a mask of where the maps ask for lakes
    unlifted: Array | None = None  # the ground without drawn ridges and cliffs, as in `lifts.py`


def _measure_wall(patch: Patch, heights: Array, expected_step: float) -> float:
    """Return the new heights' steepest step if it is far above the one expected, or else 0."""
    step = find_steepest_step(heights, grow(~patch.held))
    return step if step > _WALL_RATIO * expected_step + FLAT_STEP_METRES else 0.0


def _update_uncarved(before: World, after: World, stage: Stage, patch: Patch) -> Steps[UpdatedLand]:
    """Update land that has no drainage, and so no valleys to keep.

    It becomes what the new maps give, plus whatever it differed by from what the old maps give.
    """
    rect, detail_seed = patch.land.rect, DetailSeed(after.settings.seed)
    new = yield from make_uncarved_land(after, rect, stage, detail_seed)
    old = finish(make_uncarved_land(before, rect, stage, detail_seed))
    difference = (patch.land.heights - old.heights) * (1 - patch.weigh_near_unknown())
    heights = patch.fit_to_rim(after, new.heights + difference)
    new_step = find_steepest_step(new.heights, grow(~patch.held))
    wall = _measure_wall(patch, heights, max(patch.steepest_step, new_step, FLAT_STEP_METRES))
    return UpdatedLand(replace(new, heights=heights), wall=wall)


def _update_carved(
    before: World, after: World, patch: Patch, axes: Sequence[Flip]
) -> Steps[UpdatedLand]:
    boundary = (StandingSurvey if after.survey else StandingLand)(before, patch)
    land = yield from carve_land(after, patch.land.rect, boundary, axes)
    expected_step = patch.steepest_step if boundary.held_back else boundary.max_step
    return UpdatedLand(land, _measure_wall(patch, land.heights, expected_step), boundary.basins)


def _update_unlifted(
    before: World, after: World, lifts: Lifts, axes: Sequence[Flip]
) -> Steps[Array]:
    """Return the patch's ground without ridges and cliffs, as the new maps make it."""
    patch, rise = lifts.patch, lifts.measure_rise()
    land = replace(patch.land, heights=patch.land.heights - rise)
    before, after = (remove_features(world, *LIFTING) for world in (before, after))
    changes = compare_worlds(before, after)
    changed = land.rect.cover(changes.reshaped | around(changes.removed)) | patch.unknown
    if not changed.any():
        return land.heights
    patch = replace(patch, land=land, held_heights=patch.held_heights - rise, changed=changed)
    return (yield from _update_carved(before, after, patch, axes)).land.heights


def update_land(before: World, after: World, stage: Stage, patch: Patch) -> Steps[UpdatedLand]:
    """Return the patch's ground as the new maps make it. The stage must be Stitch or later.

    Given the same world twice, the land only bends to a new rim. In a symmetric world the patch is
    flipped to the west or north part and back, so that all its mirror images come out alike.
    """
    flip = to_original(after, rect := patch.land.rect, ~patch.held)
    land = patch.land.flip_to(flipped_rect(after, rect, flip), flip)
    grids = patch.held, patch.held_heights, patch.changed, patch.unknown
    lifted = np.broadcast_to(np.float32(patch.lifted), rect.shape)
    patch = Patch(land, *(flipped(grid, flip).copy() for grid in (*grids, lifted)))
    axes = own_flips(after, land.rect, patch.held, patch.held_heights * patch.held)
    if before is not after and not (stage == Stage.BLUR and is_blended(before)):
        before = before.grown_to(after)  # a blend goes on past the map's edge, but tiles do not
    if before is after:
        updated = UpdatedLand(replace(land, heights=patch.fit_to_rim(after, land.heights)))
    elif land.water:
        updated, unlifted = (yield from _update_carved(before, after, patch, axes)), None
        land, basins = updated.land, flipped(copied(np.asarray(updated.basins), axes), flip)
        if lifts := Lifts.find(before, after, patch):
            unlifted = yield from _update_unlifted(before, after, lifts, axes)
            heights, unlifted = lifts.bring_back(land.heights, unlifted)
            land = replace(land, heights=heights)
        unlifted = None if unlifted is None else flipped(copied(unlifted, axes), flip)
        updated = UpdatedLand(land, updated.wall, basins, unlifted)
    else:
        updated = yield from _update_uncarved(before, after, stage, patch)
    return replace(updated, land=updated.land.make_symmetric(axes).flip_to(rect, flip))
