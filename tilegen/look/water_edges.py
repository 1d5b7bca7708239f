"""The height of lakes and rivers at each vertex, and at a ring of vertices on the banks.

The ring lets a surface run on into the bank, so the water's edge is the line where the ground rises
through it, and not the outline of some quads.
"""

import numpy as np

from ..land.landscape import Water
from ..maps.world import World
from ..numerics.arrays import Array, marked_cells
from ..numerics.filters import find_lowest_beside, grow

TUCKED = 0.02
"""Metres under the ground at which a surface ends, where it has no bank to end in."""
_ESTUARY = 0.1
"""Metres above the sea within which a river is left to the sea's surface."""
EDGE_REACH = 2
"""The vertices from which the water's height is carried on into a bank."""
_STEPS = np.indices((2 * EDGE_REACH + 1,) * 2).reshape(2, -1).T - EDGE_REACH
_NEARNESS = np.exp(-0.7 * (_STEPS**2).sum(axis=1))


def _carried_on(level: Array, wet: Array, ring: Array) -> Array:
    """Return, at each vertex of the ring, the plane that best fits the wet levels near it.

    A sloping river thus stays level across, where copying a neighbour's level would give its edge
    teeth. The fit is by weighted least squares, and is kept within the levels that it was given.
    """
    row, column = marked_cells(ring)
    at = row[:, None] + _STEPS[:, 0] + EDGE_REACH, column[:, None] + _STEPS[:, 1] + EDGE_REACH
    near, known = np.pad(level, EDGE_REACH)[at].astype(float), np.pad(wet, EDGE_REACH)[at]
    weights = known * _NEARNESS
    weights /= weights.sum(axis=1, keepdims=True)
    middle, mean = np.einsum("nk,ki->ni", weights, _STEPS), (weights * near).sum(axis=1)
    offsets = _STEPS - middle[:, None]
    weighted = weights[..., None] * offsets
    # The small diagonal term makes the plane level across a single row of vertices.
    spread = np.einsum("nki,nkj->nij", weighted, offsets) + 1e-3 * np.eye(2)
    rise = np.einsum("nki,nk->ni", weighted, near - mean[:, None])
    gradient = np.linalg.solve(spread, rise[..., None])[..., 0]
    low, high = near.min(1, where=known, initial=np.inf), near.max(1, where=known, initial=-np.inf)
    return np.clip(mean - (gradient * middle).sum(axis=1), low, high)


def running(world: World, ground: Array, water: Water) -> Array:
    """Return a mask of the vertices under a river, less those that the sea's surface serves."""
    near_sea = ground + water.river_depth < world.sea + _ESTUARY * world.settings.landscape_scale
    return (water.river_depth > 0) & ~(near_sea & (ground < world.sea))


def surface_heights(world: World, ground: Array, water: Water) -> Array:
    """Return the water's level in and around lakes and rivers, in metres, and -inf elsewhere.

    The ring is always under the ground, so no edge hangs in the air. At a mouth it is under the sea
    floor, so the river's surface dips through the sea's and the two never lie in one plane.
    """
    level, lake, river = ground + water.depth, water.lake_depth > 0, running(world, ground, water)
    wet, shore = lake | river, grow(lake)
    # Between two pools, the lower one decides, or it would climb its bank.
    surface = np.where(shore, find_lowest_beside(level, lake), -np.inf)
    banks = grow(river) & ~wet & ~shore
    surface[banks] = _carried_on(level, wet, banks)
    tucked = ground - np.float32(TUCKED * world.settings.landscape_scale)
    return np.where(wet, level, np.minimum(surface, tucked))
