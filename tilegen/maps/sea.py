"""The sea that the maps imply: water painted along the edge, and ground at exactly sea level."""

import math

import numpy as np

from ..numerics.arrays import Array
from ..numerics.filters import grow, reached
from ..numerics.polylines import runs
from ..project.settings import Settings

_SAME_LEVEL = 1e-4
"""Metres. A grey times the height scale is seldom exact."""


def shelf_depth(tile_size: float) -> float:
    """Return the metres by which a sea's bed must lie under its surface to be clear of it."""
    return min(tile_size / 64, 12.0)


def at_sea_level(heights: Array, settings: Settings) -> Array:
    """Return a mask of the ground at exactly sea level, which is how maps store the ocean."""
    if settings.sea_level is None:
        return np.zeros(heights.shape, bool)
    return np.abs(heights - settings.sea_level) < _SAME_LEVEL


def with_shelf(heights: Array, settings: Settings) -> Array:
    """Sink the ground that lies at exactly sea level."""
    if not (ocean := at_sea_level(heights, settings)).any():
        return heights
    return np.where(ocean, heights - shelf_depth(settings.tile_size), heights)


def _open_edges(water: Array, level: Array) -> Array:
    """Return the stretches of water on the map's edge that are sea.

    A river's mouth is too short: they span three tiles and a fifth of their side. A mountain lake
    is too high: they lie no higher than half of the land.
    """
    found = np.zeros_like(water)
    highest = math.inf if water.all() else np.median(level[~water])
    for side in (np.s_[0], np.s_[-1], np.s_[:, 0], np.s_[:, -1]):
        length = len(water[side])
        for run in runs(water[side]):
            is_long = run.stop - run.start >= min(max(3, length / 5), length)
            if is_long and np.median(level[side][run]) <= highest:
                found[side][run] = True
    return found


def _neighbours_share(values: Array) -> Array:
    """Return what blending brings to each tile's centre, over the share that is its own."""
    for _ in range(2):
        wider = np.pad(values, ((1, 1), (0, 0)), "edge")
        values = (values + (wider[:-2] + wider[2:]) / 6).T
    return values


def sunk(sea: Array, level: Array, spread: Array, settings: Settings) -> Array:
    """Return the tiles' levels, with those in the mask `sea` deep enough to stay under water.

    Beside high land they must be deeper, or blending would lift them out. Open water that the maps
    give no depth lies five shelves down, or it would show as a shoal beyond a moat. `spread` is
    each tile's dispersion below and above.
    """
    if settings.sea_level is None or not sea.any():
        return level
    over = np.maximum(level + 0.3 * spread[..., 1] - settings.sea_level, 0) * ~sea
    shelf = shelf_depth(settings.tile_size)
    is_open = _neighbours_share(1.0 - sea) < 0.15  # no land shares a side with it
    is_shoal = is_open & (level > settings.sea_level - 1.01 * shelf)
    bed = settings.sea_level - np.where(is_shoal, 5, 1) * shelf - _neighbours_share(over)
    return np.where(sea, np.minimum(level, bed), level)


def painted_sea(water: Array, level: Array) -> Array:
    """Return a mask of the painted water that is open to the map's edge."""
    if not (edges := _open_edges(water, level)).any():
        return edges
    # A river that climbs from the sea is narrow, and is left as it is.
    broad = grow(~grow(~water))
    return reached(edges, edges | broad | (water & (level <= level[edges].max())))


def surface_of(sea: Array, land: Array, level: Array, spread: Array, tile_size: float) -> float:
    """Return a painted sea's level in metres, given masks of its tiles and of the land's.

    It lies half way between that water and the lowest land or, if there is no room between them,
    below the land.
    """
    shelf, top = shelf_depth(tile_size), level[sea].max()
    shore = level[land].min() if land.any() else top + 2 * shelf
    if shore - top >= 1.999 * shelf:
        surface = (shore + top) / 2
    else:
        surface = (level - np.maximum(0.6 * spread[..., 0], shelf))[land].min()
    return round(float(surface), 2 - math.floor(math.log10(shelf)))
