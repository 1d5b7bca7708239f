"""Automatic types: without a terrain map, each tile's type follows from its level or its ground."""

import numpy as np

from ..errors import InputError
from ..numerics.arrays import Array
from ..numerics.filters import blur
from ..project.dictionary import TerrainType
from ..project.settings import Settings
from . import reduce
from .survey import Survey

_RELIEF_SHARE = 1.6
"""Converts relief over tile size to a share. A fifth gives about a third: mountains."""
_WETNESS_TILES, _RELIEF_WEIGHT, _SHADE_WEIGHT = 1.5, 0.15, 0.7
_WOODED, _SWAMPY = 0.05, 0.6  # wetnesses
_SWAMP_SLOPE, _FLAT_SLOPE, _ALPINE_SLOPE, _BARE_SLOPE = 0.01, 0.04, 0.3, 0.65
_TREE_LINE_METRES, _TREE_LINE_SHARE = 600, 0.7  # above the lowest tile, and of the way to the top


def _types_by_share(share: Array, types: tuple[TerrainType, ...], settings: Settings) -> Array:
    """Return for each tile the type with the highest `from_level` not above its share.

    `share` is 0 at the sea and 1 at the top. Tiles below every `from_level` take the lowest type.
    """
    ladder = sorted(
        (kind.from_level, index) for index, kind in enumerate(types) if kind.from_level is not None
    )
    if not ladder:
        raise InputError(
            f"{settings.dictionary}: no type has a from_level, so types cannot follow from the "
            "level. Give one a from_level, or choose a terrain map."
        )
    starts, indices = zip(*ladder, strict=True)
    return np.array(indices)[np.maximum(np.searchsorted(starts, share, side="right") - 1, 0)]


def types_by_level(levels: Array, types: tuple[TerrainType, ...], settings: Settings) -> Array:
    """Return type indices from share = (level - shore) / (top - shore).

    The top is the level of white. The shore is the sea's level, or that of black if there is no
    sea.
    """
    shore = settings.height_offset if settings.sea_level is None else settings.sea_level
    span = max(settings.height_offset + settings.height_scale - shore, 1e-9)
    return _types_by_share((levels - shore) / span, types, settings)


def types_by_relief(
    level: Array, relief: Array, types: tuple[TerrainType, ...], settings: Settings
) -> Array:
    """Return type indices for real heights that are imagined anew, by any relief that is known.

    A high plain is no mountain, so above the shore share = 1.6 * (below + above) / tile_size. Under
    the sea, or with no relief, share = (level - shore) / (highest level - shore).
    """
    shore = level.min() if settings.sea_level is None else settings.sea_level
    share = (level - shore) / max(level.max() - shore, 1e-9)
    if not np.isnan(relief).any():
        share = np.where(share < 0, share, _RELIEF_SHARE * relief.sum(axis=-1) / settings.tile_size)
    return _types_by_share(share, types, settings)


def _measure_wetness(survey: Survey, slope: Array, northward: Array) -> Array:
    """Return about -1 to 1: how far each tile lies below those around it, and faces north."""
    level = survey.level
    sunken = blur(level, _WETNESS_TILES) - level
    usual = blur(np.abs(sunken) + _RELIEF_WEIGHT * survey.dispersion.sum(axis=-1), _WETNESS_TILES)
    return sunken / (usual + 1e-6) + _SHADE_WEIGHT * northward / (slope + _FLAT_SLOPE)


def types_of_survey(survey: Survey, types: tuple[TerrainType, ...], settings: Settings) -> Array:
    """Return type indices by each tile's slope, height and wetness.

    Its mean slope is its share. Where the dictionary has those types, steep land that lies high is
    alpine, wet slopes are forest, and the wettest flat land is swamp.
    """
    level, (rows, columns) = survey.level, survey.level.shape
    cell, shore = settings.tile_size / survey.density, settings.sea_level
    dry = survey.heights if shore is None else np.maximum(survey.heights, shore)
    southward, eastward = np.gradient(np.pad(dry, 1, "edge"), cell)
    slope, northward = (
        reduce.mean(each[1:-1, 1:-1], (columns, rows))
        for each in (np.hypot(southward, eastward), southward)
    )
    is_land = np.ones(level.shape, bool) if shore is None else level >= shore
    index = _types_by_share(np.where(is_land, slope, -1), types, settings)
    wetness = _measure_wetness(survey, slope, northward)
    lowest = level.min(where=is_land, initial=level.max())
    tree_line = max(_TREE_LINE_METRES, _TREE_LINE_SHARE * (level.max() - lowest))
    is_high = level - lowest > tree_line
    places = {
        "forest": (wetness > _WOODED) & (slope > _FLAT_SLOPE) & (slope < _BARE_SLOPE) & ~is_high,
        "swamp": (wetness > _SWAMPY) & (slope < _SWAMP_SLOPE) & (slope > 0),
        "alpine": is_high & (slope > _ALPINE_SLOPE),
    }
    for number, kind in enumerate(types):
        if kind.name in places:
            index[places[kind.name] & is_land] = number
    return index
