"""The drawn rivers' surface: their courses' heights, on the grid of the finished ground.

It is one sheet like that of any other river, so rivers that cross share their vertices, and its
edge is where the ground rises through it.
"""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from weakref import ref

import numpy as np

from ..features.common.course import Course, select_kind
from ..features.common.footprints import find_course_tiles
from ..features.river import sample_water
from ..geometry.tile_rect import TileRect, assemble
from ..land.drainage.shores import spill_over_banks
from ..land.landscape import Land
from ..look.channels import DRAWN_DEPTH, EDITS, GENERATED, LAKE_DEPTH, RIVER_DEPTH, WATER
from ..look.water_surfaces import NO_WATER, WaterSurface, river_surface
from ..maps.world import World
from ..memo import OwnedMemo
from ..numerics.arrays import Array, TileKey, connected_groups
from ..numerics.filters import find_lowest_beside, grow, reached
from .finished import assemble_finished, mark_edited
from .land import RELAID_PREFIX, RISES, FindGrids, Layers, assemble_layer, sum_stack

_DUG_METRES, _SAME_METRES = 0.3, 0.01
_FITTED_TO = (GENERATED, *RISES, EDITS, DRAWN_DEPTH, *WATER, *(RELAID_PREFIX + n for n in WATER))
"""The layers that the surface depends on."""
_FITTED = OwnedMemo[WaterSurface]()


def _mark_replaced(grids: Mapping[TileKey, Layers], land: Land) -> Array:
    """Return a mask of the drawn beds that hold relaid water, or were dug away with their banks."""
    assert land.water
    lake, river, drawn = (
        assemble_layer(grids, name, land.rect) for name in (LAKE_DEPTH, RIVER_DEPTH, DRAWN_DEPTH)
    )
    is_relaid = (is_drawn := drawn > 0) & (land.water.depth > 0) & (lake + river == 0)
    if not (is_relaid.any() or (is_drawn & mark_edited(grids, land.rect)).any()):
        return is_relaid
    unedited = assemble({key: sum_stack(layers) for key, layers in grids.items()}, land.rect)
    is_dug = land.heights < unedited - _DUG_METRES
    # Such water has run out, even where none could be laid in its place.
    is_drained = find_lowest_beside(land.heights, is_dug & ~is_drawn) < unedited - _DUG_METRES
    return reached(is_relaid | is_drawn & is_dug & is_drained, is_relaid | is_drawn & is_dug)


def fit_drawn_rivers(
    world: World, courses: Iterable[Course], rect: TileRect, grids: Mapping[TileKey, Layers]
) -> WaterSurface:
    """Return the water of these courses over a rectangle, given the layers of its tiles."""
    if not (rivers := select_kind(courses, "river")):
        return NO_WATER
    size, land = world.settings.tile_size, assemble_finished(world, grids, rect)
    assert land.water
    level = sample_water(rivers, rect.grid.x * size, -rect.grid.y * size)
    is_channel, is_known = np.isfinite(level), rect.cover(grids)
    # A remodelled tile has no grid, and is taken to have its bed and banks still.
    bed = np.where(
        is_channel, level - rivers[0].feature["depth"], grow(np.where(is_channel, level, 0)) + 1
    )
    ground = np.where(is_known, land.heights, bed).astype(np.float32)
    other = land.water.depth * is_known
    is_own = is_channel & (level > ground + other + _SAME_METRES) & ~_mark_replaced(grids, land)
    depth = spill_over_banks(world, ground, np.where(is_own, level - ground, 0), other > 0)
    return river_surface(world, rect, ground, depth, other * ~is_own).on_map(world)


def _compute_checksums(layers: Layers) -> dict[str, int]:
    grids = ((name, layers.get(name)) for name in _FITTED_TO)
    return {k: zlib.crc32(np.ascontiguousarray(v).data) for k, v in grids if v is not None}


def _fit_group(
    world: World, rivers: Sequence[Course], keys: list[TileKey], find_grids: FindGrids
) -> WaterSurface:
    settings, grids = world.settings, find_grids(keys)
    rect = TileRect.enclosing(keys, settings.resolution)
    sizes = settings.tile_size, settings.landscape_scale, world.shape, world.sea
    inputs = sizes, rect, [*map(ref, rivers)], {k: _compute_checksums(v) for k, v in grids.items()}
    return _FITTED.recall(rivers[0], inputs, partial(fit_drawn_rivers, world, rivers, rect, grids))


def build_drawn_rivers(
    world: World, courses: Iterable[Course], find_grids: FindGrids
) -> WaterSurface:
    """Return all drawn rivers' water. Only those whose courses or tiles have changed are fitted."""
    tiles = {each: find_course_tiles(world, each) for each in select_kind(courses, "river")}
    groups = connected_groups(key for own in tiles.values() for key in own)
    sheets = (
        _fit_group(
            world,
            [each for each, own in tiles.items() if not own.isdisjoint(keys)],
            keys,
            find_grids,
        )
        for keys in groups
    )
    return sum(sheets, NO_WATER)
