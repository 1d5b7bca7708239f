"""Levels for a terrain map that comes without a height map."""

import numpy as np

from ..numerics.arrays import Array
from ..numerics.filters import blur, distances, grow
from ..project.dictionary import TerrainType
from ..project.settings import Settings
from .sea import painted_sea

_SHORE_SHARE, _BED_SHARE = 0.03, 0.06  # of the height scale: above the sea, and below it
_INLAND_SLOPE, _INLAND_TILES = 0.02, 8
_LIFT_SHARE, _LEAST_LIFT_SHARE = 1.4, 0.03  # of a type's dispersion, and of the height scale


def suggest_levels(index: Array, types: tuple[TerrainType, ...], settings: Settings) -> Array:
    """Return greys from 0 to 1. Land rises from the sea, and the more, the rougher its type is."""
    scale, offset = max(settings.height_scale, 1e-9), settings.height_offset
    is_water = np.array([kind.is_water for kind in types])[index]
    is_sea = painted_sea(is_water, 1.0 - is_water)
    spans = np.array([sum(kind.dispersion) for kind in types])[index] * ~is_water
    lift = np.maximum(_LIFT_SHARE * spans / scale - _LEAST_LIFT_SHARE, 0)
    # Level ground stays so beside a range, and a range is highest in its middle.
    lift = np.minimum((blur(lift, 0.7) + blur(lift, 1.5)) / 2, 2 * lift + _LEAST_LIFT_SHARE)
    rise = _INLAND_SLOPE * settings.tile_size / scale * distances(is_sea, _INLAND_TILES)
    sea = _BED_SHARE if settings.sea_level is None else (settings.sea_level - offset) / scale
    land = max(sea, 0) + _SHORE_SHARE + lift + rise * is_sea.any()
    banks = -grow(np.where(is_water, -np.inf, -land))
    greys = np.where(is_water, np.minimum(land, banks) - _SHORE_SHARE / 4, land)
    return np.where(is_sea, sea - _BED_SHARE, greys).clip(0, 1)
