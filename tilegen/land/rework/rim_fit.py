"""Fitting new ground into a group of tiles whose rim must not move.

The rim includes the ring inside the border, which keeps the normals of the neighbouring tiles.
Fading the old ground into the new would show the tiles as squares. So the new ground gets a
correction c, in metres, which solves the biharmonic equation

    laplacian(laplacian(c)) = 0

on the free vertices, and is old - new on the held ones. That is the smoothest correction there is.
"""

import numpy as np

from ...geometry.seams import MEETING_DISTANCE, Tiles
from ...geometry.tile_rect import TileRect, assemble
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, around, clamped, smoothstep
from ...numerics.biharmonic import smoothest
from ...numerics.filters import blur, distances, grow
from ..blend.bounds import clamp_softly, find_bounds, shift_into_bounds

_FADE_TILES = 0.15  # over which old ground fades into new ground that nearly fits
_BENT_ROUNDING, _FADED_ROUNDING = 0.08, 0.03  # see `ease_into_bounds`
# Shares of held vertices nearby, from which ground is eased all the way, and may not move at all.
_FULLY_EASED, _FULLY_HELD = 0.45, 0.4


def find_held_vertices(world: World, rect: TileRect, group: list[TileKey], rings: int) -> Array:
    """Return a mask of the vertices of the tiles around a group, and of `rings` more inside it.

    Borders within the group, and those on the map's edge, stay free.
    """
    neighbours = [key for key in around(group).difference(group) if world.contains(key)]
    return grow(rect.touched_by(neighbours), rings)


def ease_towards(values: Array, wanted: Array, held: Array, reach: float) -> Array:
    """Return the values, shifted towards `wanted` within about `reach` cells of the held ones."""
    nearness = blur(held, reach)
    mean_mismatch = blur((wanted - values) * held, reach) / (nearness + 1e-9)
    return values + mean_mismatch * smoothstep(0, _FULLY_EASED, nearness)


def _solve_correction(mismatch: Array, held: Array, margin: int) -> Array:
    """Return the smoothest surface that equals the mismatch on the held vertices.

    Beyond an edge of the grid that is not wholly held, it fades to 0 within `margin` cells.
    """
    sides = (held[:2], held[-2:]), (held[:, :2], held[:, -2:])
    pads = [(0 if start.all() else margin, 0 if end.all() else margin) for start, end in sides]
    solved = smoothest(np.pad(mismatch, pads), ~np.pad(held, pads))
    return solved[pads[0][0] :, pads[1][0] :][: held.shape[0], : held.shape[1]]


def ease_into_bounds(
    world: World, rect: TileRect, heights: Array, old: Array, held: Array, rounding: float
) -> Array:
    """Return the heights moved gently within their painted bounds, and equal to `old` where held.

    Ground that comes near a bound is rounded off, over at most the share `rounding` of the gap
    between the bounds. Pass 0 for ground that was rounded off before, or it would grow flatter.
    """
    low, high = find_bounds(world, rect.grid)
    reach = rect.resolution / 12
    # A locked tile may lie outside its new bounds. It wins, so they open towards it.
    beyond = (old - clamped(old, low, high)) * (held & grow(~held, 2))
    if np.abs(beyond).max() > 10 * MEETING_DISTANCE:
        slack = _solve_correction(beyond, held, rect.resolution // 2)
        low, high = low + np.minimum(slack, 0), high + np.maximum(slack, 0)
    # Ground that lay close to a bound, as the sea floor does, may stay as close.
    blurred = blur(old, reach)
    margin = clamped(np.minimum(blurred - low, high - blurred) / 2, 0, rounding * (high - low))
    freedom = smoothstep(_FULLY_HELD, 0, blur(held, reach))
    heights = shift_into_bounds(heights, low + margin, high - margin, reach, freedom)
    # The rounding ends towards the rim, which is within its bounds as it is.
    heights = clamp_softly(heights, low, high, margin * freedom)
    return np.where(held, old, heights).astype(np.float32)


def add_correction(rect: TileRect, new: Array, old: Array, held: Array) -> Array:
    """Return the new heights plus the smoothest correction that makes them `old` where held."""
    return new + _solve_correction(np.where(held, old - new, 0), held, rect.resolution // 2)


def bend_to_held(world: World, rect: TileRect, new: Array, old: Array, held: Array) -> Array:
    """Return the new heights, bent to equal `old` where held, and kept within their bounds."""
    if held.any() and not (old != new)[held].any():
        return new
    fitted = add_correction(rect, new, old, held)
    # The bend is sharpest on the held ring. Share it with the next rings, or a line would show.
    fitted += blur(held, max(rect.resolution / 32, 1)) * (old - fitted)
    return ease_into_bounds(world, rect, fitted, old, held, _BENT_ROUNDING)


def fade_to_held(world: World, rect: TileRect, new: Array, old: Array, held: Array) -> Array:
    """Return new heights that nearly fit already, faded into `old` beside the held vertices.

    Unlike `bend_to_held`, this does not tilt the ground that lies further away.
    """
    reach = max(round(_FADE_TILES * rect.resolution), 2)
    fitted = ease_towards(new, old, held, reach / 3)
    fitted = old + smoothstep(0, reach, distances(held, reach)) * (fitted - old)
    return ease_into_bounds(world, rect, fitted, old, held, _FADED_ROUNDING)


def fit_tiles(world: World, standing: Tiles, base: Array, new: Array, held: Array) -> Tiles:
    """Return the new heights as tiles, bent so that their held vertices stay where they stand.

    `standing` has the tiles' current heights, and `base` those before any variant. `base`, `new`
    and `held` cover the rectangle that encloses those tiles.
    """
    rect = TileRect.enclosing(standing, world.settings.resolution)
    # Inside the rim only the base counts, so that a variant does not depend on the one before.
    current = assemble(standing, rect)
    shift = blur((current - base) * held, 1) / (blur(held, 1) + 1e-9)
    old = np.where(held, current, base + shift)
    # With no rim to meet, easing it into its bounds a second time would only flatten it.
    heights = bend_to_held(world, rect, new, old, held) if held.any() else new
    return {key: heights[rect.window(key)] for key in standing}
