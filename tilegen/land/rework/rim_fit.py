"""Fitting a new surface into a hole, a group of tiles whose rim must not move."""

import numpy as np

from ...geometry.seams import MEETING_DISTANCE, Tiles
from ...geometry.tile_rect import TileRect, assemble
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, around, clamped, smoothstep
from ...numerics.biharmonic import smoothest
from ...numerics.filters import blur, distances, grow
from ..blend.bounds import bounds, limit, sink_into

_NEARBY = 0.15
"""Tiles over which old ground fades into a candidate that nearly fits."""


def held_vertices(world: World, rect: TileRect, hole: list[TileKey], rings: int) -> Array:
    """Return a mask of the vertices of the tiles around the hole, and `rings` more inside it.

    Holding one ring keeps the neighbours' normals too. Borders within the hole, and those on the
    map's edge, are free.
    """
    neighbours = [key for key in around(hole).difference(hole) if world.contains(key)]
    return grow(rect.touched_by(neighbours), rings)


def eased_to(values: Array, wanted: Array, held: Array, reach: float) -> Array:
    """Return the values, drawn towards `wanted` within about `reach` cells of the held ones."""
    nearness = blur(held, reach)
    astray = blur((wanted - values) * held, reach) / (nearness + 1e-9)
    return values + astray * smoothstep(0, 0.45, nearness)


def _correction(mismatch: Array, held: Array, margin: int) -> Array:
    """Extend the mismatch from the held cells over the rest, by a biharmonic solve.

    An edge that is not wholly held gets `margin` more cells, in which the result fades to 0.
    """
    sides = (held[:2], held[-2:]), (held[:, :2], held[:, -2:])
    pads = [(0 if start.all() else margin, 0 if end.all() else margin) for start, end in sides]
    filled = smoothest(np.pad(mismatch, pads), ~np.pad(held, pads))
    return filled[pads[0][0] :, pads[1][0] :][: held.shape[0], : held.shape[1]]


def within_bounds(
    world: World, rect: TileRect, heights: Array, old: Array, held: Array, softness: float = 0.08
) -> Array:
    """Return the heights eased into their painted bounds, and equal to `old` where held.

    `softness` is the widest knee, as a share of the range. Pass 0 for ground that has been eased
    before, which a second knee would flatten.
    """
    low, high = bounds(world, rect.grid)
    reach = rect.resolution / 12
    # A locked tile may lie outside its new bounds. It wins, so they open towards it.
    beyond = (old - clamped(old, low, high)) * (held & grow(~held, 2))
    if np.abs(beyond).max() > 10 * MEETING_DISTANCE:
        slack = _correction(beyond, held, rect.resolution // 2)
        low, high = low + np.minimum(slack, 0), high + np.maximum(slack, 0)
    # Ground that lay close to a bound, as the sea floor does, may stay as close.
    usual = blur(old, reach)
    knee = clamped(np.minimum(usual - low, high - usual) / 2, 0, softness * (high - low))
    inward = smoothstep(0.4, 0, blur(held, reach))
    heights = sink_into(heights, low + knee, high - knee, reach, inward)
    # The knee closes towards the rim, which is within its bounds as it is.
    return np.where(held, old, limit(heights, low, high, knee * inward)).astype(np.float32)


def bent(rect: TileRect, candidate: Array, old: Array, held: Array) -> Array:
    """Return the candidate plus the smoothest correction that makes it equal `old` where held."""
    mismatch = np.where(held, old - candidate, 0)
    return candidate + _correction(mismatch, held, rect.resolution // 2)


def meet(world: World, rect: TileRect, candidate: Array, old: Array, held: Array) -> Array:
    """Return the candidate, bent to meet `old` where held, and kept within its bounds."""
    if held.any() and not (old != candidate)[held].any():
        return candidate
    fitted = bent(rect, candidate, old, held)
    # The bend is sharpest on the held ring. Easing in shares it with the next, so no line shows.
    easing = blur(held, max(rect.resolution / 32, 1))
    fitted += easing * (old - fitted)
    return within_bounds(world, rect, fitted, old, held)


def meet_nearby(world: World, rect: TileRect, candidate: Array, old: Array, held: Array) -> Array:
    """As `meet`, for a candidate that nearly fits. A bend would tilt it far from the held cells."""
    reach = max(round(_NEARBY * rect.resolution), 2)
    fitted = eased_to(candidate, old, held, reach / 3)
    fitted = old + smoothstep(0, reach, distances(held, reach)) * (fitted - old)
    return within_bounds(world, rect, fitted, old, held, 0.03)


def fit(world: World, standing: Tiles, base: Array, candidate: Array, held: Array) -> Tiles:
    """Return the candidate as tiles, with the smoothest correction to meet the held vertices.

    `standing` holds the tiles' current heights, and `base` those before any variant. `base`,
    `candidate` and `held` cover the rectangle that encloses those tiles.
    """
    hole = list(standing)
    rect = TileRect.enclosing(hole, world.settings.resolution)
    # Inside the rim only the base counts, so that a variant does not depend on the one before.
    rim = assemble(standing, rect)
    shift = blur((rim - base) * held, 1) / (blur(held, 1) + 1e-9)
    old = np.where(held, rim, base + shift)
    # With no rim to meet, easing it into its bounds a second time would only flatten it.
    heights = meet(world, rect, candidate, old, held) if held.any() else candidate
    return {key: heights[rect.window(key)] for key in hole}
