"""Drawn rivers as water like any other, which can be dammed and must go somewhere.

Their own surface is built from their courses. So they join the carved water only while that is laid
again, and whatever is still theirs is then taken out of the result.
"""

from dataclasses import replace

import numpy as np

from ..geometry.drawn import drawn_near, run_downhill
from ..geometry.symmetry import own_flips
from ..geometry.tile_rect import TileRect
from ..land.blend.river_valleys import scale_axes
from ..land.landscape import Land, Water
from ..land.rework.water import Upset, mark_flat_rivers
from ..maps.world import World
from ..numerics.arrays import Array
from ..numerics.filters import grow
from ..numerics.mirror import flipped

_MOUTH_CELLS = 2.5  # beyond a river's half-width, within which its end meets other water
_BANK_TILES, _VERGE_CELLS, _LEVEE_CELLS = 0.35, 2, 4
_SAME_METRES = 0.1  # within which laid water is still the drawn river's


def add_drawn_water(old: Land, graded: Array, depth: Array) -> Land:
    """Return the carved land with rivers of this depth in channels of the `graded` ground."""
    assert old.water
    is_channel = grow(depth > 0, _LEVEE_CELLS) & (old.water.depth == 0)
    water = replace(old.water, river_depth=old.water.river_depth + depth * is_channel)
    return replace(old, heights=np.where(is_channel, graded, old.heights), water=water)


def mark_banks(rect: TileRect, depth: Array, is_paved: Array) -> Array:
    """Return a mask of the rivers' banks. They are graded, but no works that water must spare."""
    if not (is_wet := depth > 0).any():
        return is_wet
    return grow(is_wet, round(_BANK_TILES * rect.resolution)) & ~grow(is_paved, _VERGE_CELLS)


def mark_dry_mouths(world: World, land: Land, is_drawn: Array) -> Array:
    """Return a mask of the drawn rivers' ends that lie on the map, and in no lake or sea."""
    assert land.water
    (x, y), size = scale_axes(world, land.rect.grid), world.settings.tile_size
    mouths, cell = np.zeros_like(is_drawn), size / land.rect.resolution
    is_standing = (land.water.lake_depth > 0) | (land.heights + land.water.depth <= world.sea)
    is_standing |= mark_flat_rivers(land.water)  # older land shows its open water so
    for river in (run_downhill(world, each) for each in drawn_near(world, (x, y), ("river",))):
        end, reach = river.line[-1], river.widths[-1] / 2 + _MOUTH_CELLS * cell
        if x[0] + cell < end.real < x[-1] - cell and y[-1] + cell < end.imag < y[0] - cell:
            near = np.hypot(x - end.real, y[:, None] - end.imag) < reach
            mouths |= near & is_drawn & ~is_standing[near].any()
    for flip in own_flips(world, land.rect):  # rounding may tell an image from its original
        mouths = mouths | flipped(mouths, flip)
    return mouths


def remove_drawn_water(world: World, upset: Upset, land: Land) -> Water:
    """Return the water that was laid, less that which the drawn rivers show themselves."""
    assert land.water
    rise = land.heights + land.water.river_depth - upset.old.heights - upset.water.depth
    is_theirs = upset.drawn & (np.abs(rise) < _SAME_METRES * world.settings.landscape_scale)
    return replace(land.water, river_depth=land.water.river_depth * ~is_theirs)
