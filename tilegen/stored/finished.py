"""Reading the finished ground of some tiles, with the water that shows on it."""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ..features.common.course import Course, Courses, select_kind
from ..features.common.footprints import find_course_tiles
from ..features.meshes import build_drawn_water
from ..geometry.tile_rect import TileRect, assemble
from ..geometry.triangles import joined_faces
from ..land.landscape import Land, Water
from ..land.stage import Stage
from ..look.channels import (
    DRAWN_DEPTH,
    EDITS,
    FLOW,
    GENERATED,
    LAKE_DEPTH,
    RIVER_DEPTH,
    WATER,
)
from ..look.water_surfaces import NO_WATER, WaterSurface, tuck_edges
from ..maps.world import World
from ..memo import OwnedMemo
from ..numerics.arrays import Array, TileKey
from ..numerics.filters import bilinear_at, find_lowest_beside, grow, reached
from .land import (
    RELAID_PREFIX,
    RISES,
    FindGrids,
    Layers,
    assemble_layer,
    sum_stack,
)

_TOUCHED_METRES = 0.01  # by which a hand edit must move a vertex to count
_DUG_METRES = 0.3
_FITTED_TO = (GENERATED, *RISES, EDITS, DRAWN_DEPTH, *WATER, *(RELAID_PREFIX + n for n in WATER))
"""The layers that a drawn river's surface depends on."""
_FITTED = OwnedMemo[WaterSurface]()


def has_water(world: World, stage: Stage) -> bool:
    return stage == Stage.BLUR and world.settings.drainage


def is_relaid(layers: Layers) -> bool:
    return RELAID_PREFIX + FLOW in layers


def holds_water(layers: Layers) -> bool:
    return is_relaid(layers) or LAKE_DEPTH in layers or RIVER_DEPTH in layers


def mark_edited(grids: Mapping[TileKey, Layers], rect: TileRect) -> Array:
    """Return a mask of the vertices that were moved by hand."""
    marked = np.zeros(rect.shape, bool)
    for key in (key for key in rect.keys if key in grids):
        if (edits := grids[key].get(EDITS)) is not None and edits.any():
            marked[rect.window(key)] |= np.abs(edits).max(axis=-1) > _TOUCHED_METRES
    return marked


def is_reworked(layers: Layers) -> bool:
    """Return whether a tile's ground is anything but what was carved."""
    is_raised = any(name in layers for name in RISES)
    return is_raised or ((edits := layers.get(EDITS)) is not None and bool(edits.any()))


def _sum_ground(layers: Layers) -> Array:
    ground = sum_stack(layers)
    return ground if (edits := layers.get(EDITS)) is None else ground + edits[..., 2]


def assemble_finished(world: World, grids: Mapping[TileKey, Layers], rect: TileRect) -> Land:
    """Return the ground with all that lies on it, and the water as it shows. It has no weights."""
    tiles: list[dict[TileKey, Array]] = [{} for _ in range(1 + len(WATER))]
    for key in (key for key in rect.keys if key in grids):
        layers, prefix = grids[key], RELAID_PREFIX * is_relaid(grids[key])
        ground = _sum_ground(layers)
        water = Water(*(layers.get(prefix + name, 0 * ground) for name in WATER))
        water = water if prefix else water.keep_surface(ground - layers[GENERATED])
        for own, grid in zip(tiles, (ground, *water), strict=True):
            own[key] = grid
    zeros = np.zeros(rect.shape, np.float32)
    heights, area, *others = (assemble(own, rect) if own else zeros for own in tiles)
    return Land(rect, heights, {}, Water(area / np.float32(world.settings.tile_size**2), *others))


def _mark_replaced(grids: Mapping[TileKey, Layers], land: Land, is_drawn: Array) -> Array:
    """Return a mask of the drawn beds that hold relaid water, or were dug away with their banks."""
    assert land.water
    lake, river = (assemble_layer(grids, name, land.rect) for name in (LAKE_DEPTH, RIVER_DEPTH))
    is_relaid = is_drawn & (land.water.depth > 0) & (lake + river == 0)
    if not (is_relaid.any() or (is_drawn & mark_edited(grids, land.rect)).any()):
        return is_relaid
    unedited = assemble({key: sum_stack(layers) for key, layers in grids.items()}, land.rect)
    is_dug = land.heights < unedited - _DUG_METRES
    # Such water has run out, even where none could be laid in its place.
    is_drained = find_lowest_beside(land.heights, is_dug & ~is_drawn) < unedited - _DUG_METRES
    return reached(is_relaid | is_drawn & is_dug & is_drained, is_relaid | is_drawn & is_dug)


def _cut_away(world: World, sheet: WaterSurface, land: Land, gone: Array) -> WaterSurface:
    """Return a surface that ends over the marked vertices, and dips under whatever lies there."""
    assert land.water
    size, rect, points = world.settings.tile_size, land.rect, sheet.points.copy()
    x, y = ((points[:, :2] / (size, -size) - (rect.x, rect.y)) * rect.resolution).T
    is_gone = bilinear_at(gone.astype(np.float32), x, y) > 0.5
    under = bilinear_at(land.heights + land.water.depth / 2, x, y)
    np.minimum(points[:, 2], under, out=points[:, 2], where=is_gone)
    return replace(sheet, points=points).only(~is_gone[sheet.quads].all(axis=1))


def _fit_river(world: World, course: Course, rect: TileRect, find_grids: FindGrids) -> WaterSurface:
    grids = find_grids(rect.keys)
    land, sheet = assemble_finished(world, grids, rect), build_drawn_water(world, [course])
    is_drawn = assemble_layer(grids, DRAWN_DEPTH, rect) > 0
    if (replaced := _mark_replaced(grids, land, is_drawn)).any():
        is_drawn &= ~replaced
        sheet = _cut_away(world, sheet, land, grow(replaced, 2) & ~grow(is_drawn) | replaced)
    return tuck_edges(world, sheet, land, is_drawn | ~rect.cover(grids))


def build_drawn_rivers(world: World, courses: Courses, find_grids: FindGrids) -> WaterSurface:
    """Return the drawn rivers' water, fitted to the finished ground.

    A river is fitted again only if its course, or any tile in the rectangle around it, is another.
    """

    @cache
    def compute_checksums(key: TileKey) -> dict[str, int]:
        layers = find_grids([key]).get(key, {})
        grids = ((name, layers.get(name)) for name in _FITTED_TO)
        return {k: zlib.crc32(np.ascontiguousarray(v).data) for k, v in grids if v is not None}

    settings, sheets = world.settings, [NO_WATER]
    sizes = settings.tile_size, settings.landscape_scale, world.shape, world.sea
    for course in select_kind(courses.values(), "river"):
        if keys := find_course_tiles(world, course):
            rect = TileRect.enclosing(keys, settings.resolution)
            inputs = sizes, rect, [compute_checksums(key) for key in rect.keys]
            fit = partial(_fit_river, world, course, rect, find_grids)
            sheets.append(_FITTED.recall(course, inputs, fit))
    return WaterSurface(
        np.concatenate([each.points for each in sheets]),
        joined_faces((each.points, each.quads) for each in sheets),
        np.concatenate([each.depth for each in sheets]),
    )
