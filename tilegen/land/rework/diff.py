"""Finding the tiles on which two readings of the maps disagree, so that Update can rebuild them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...generators.volcano import VOLCANO
from ...geometry.drawn import drawn
from ...geometry.tile_rect import TileRect
from ...maps.painted import PaintedMaps
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, connected_groups, marked_keys
from ...project.dictionary import TerrainType
from ...project.settings import Settings
from ..blend.drawn_land import AREA_RANGE_FADE_TILES, NATURAL, find_area_covers, sample_footprint
from ..blend.stamping import list_placed

_PROBES_PER_TILE = 4  # points along a tile's side at which drawn features are compared
_SAME_FOOTPRINT = 0.1  # the difference in `sample_footprint` that is too small to matter
_STAMP_REACH = 1.2  # of its farthest ground, over that of its rim
SAME_LEVEL_METRES = 0.05
_OTHER_SHARE = 0.25  # of the tiles, which must differ in another world


@dataclass(frozen=True)
class Changes:
    """The tiles that differ between two worlds, by the kind of change."""

    reshaped: frozenset[TileKey]
    """Tiles with another level, dispersion or landform, and new ones."""
    recoloured: frozenset[TileKey]
    removed: frozenset[TileKey]
    redressed: frozenset[TileKey] = frozenset()
    """Tiles in another climate or season. Only their surfaces and items change."""


def _describe_shape(kind: TerrainType) -> object:
    """Return the properties of a type that affect heights, for comparison."""
    carving = kind.influence, kind.drainage, kind.softness, kind.strata
    hillsides = kind.law.name, kind.valley_spacing, kind.rivers, kind.edge
    return kind.name, kind.generator.name, dict(kind.parameters), carving, hillsides


def _describe_look(kind: TerrainType) -> object:
    """Return the properties of a type that affect only colour, material and scatter."""
    assets = kind.material, kind.library
    return kind.color, kind.ground, kind.rock, kind.rock_slope, kind.surface, assets, kind.scatter


def _describe_shared_look(world: World) -> object:
    """Return the settings and textures that affect the look of every tile, for comparison."""
    textures = {name: texture.mark for name, texture in world.textures.items()}
    pictures = {(t.name, t.texture, t.texture_size) for t in world.types if t.texture}
    settings = world.settings
    return settings.scatter, settings.look, settings.snow_level, world.sea, textures, pictures


def _find_overlap(before: World, after: World) -> tuple[slice, slice]:
    """Return the rows and columns of the tiles that both worlds have."""
    return slice(min(before.rows, after.rows)), slice(min(before.columns, after.columns))


def _mark_tiles(probes: Array) -> Array:
    """Return a mask of the tiles that hold any of the marked probes, on their borders too."""
    side = _PROBES_PER_TILE
    return sliding_window_view(probes, (side + 1, side + 1))[::side, ::side].any(axis=(2, 3))


def _mark_changed_types(
    before: World, after: World, describe: Callable[[TerrainType], object]
) -> Array:
    """Return a mask of the types that differ from their namesakes of before."""
    old = {kind.name: describe(kind) for kind in before.types}
    return np.array([describe(kind) != old.get(kind.name, describe(kind)) for kind in after.types])


def _find_redrawn_tiles(before: World, after: World) -> Array:
    """Return a mask of the tiles that ridges, cliffs, rivers or areas now shape otherwise."""
    grid = replace(TileRect.of(after), resolution=_PROBES_PER_TILE).grid
    difference = np.abs(sample_footprint(before, grid) - sample_footprint(after, grid))
    return _mark_tiles(difference.max(axis=0) > _SAME_FOOTPRINT)


def _mark_restamped(before: World, after: World) -> Array:
    """Return a mask of the tiles under a stamp that only one world has. It may be tiny."""
    old, new = (
        {(each.picture.digest, *each[1:]): each for each in list_placed(world)}
        for world in (before, after)
    )
    side, size = _PROBES_PER_TILE, after.settings.tile_size
    grid = replace(TileRect.of(after), resolution=side).grid
    places, marked = (grid.x - 1j * grid.y[:, None]) * size, np.zeros(grid.shape, bool)
    for key in old.keys() ^ new.keys():
        stamp = (old | new)[key]
        reach = _STAMP_REACH * max(abs(stamp.east), abs(stamp.north)) + 0.71 * size / side
        marked |= np.abs(places - stamp.middle) < reach
    return _mark_tiles(marked)


def _mark_areas(world: World, types: Array) -> Array:
    """Return a mask of the tiles that a drawn area gives any of the marked types."""
    grid = replace(TileRect.of(world), resolution=_PROBES_PER_TILE).grid
    covers = find_area_covers(world, grid, AREA_RANGE_FADE_TILES) if types.any() else []
    return _mark_tiles(sum((cover for i, cover in covers if types[i]), np.zeros(grid.shape)) > 0)


def _mark_redressed(before: World, after: World) -> Array:
    """Return a mask of the tiles that are dressed otherwise. The world's climate counts on all."""
    old = {kind.name: before.dress_of(kind) for kind in before.types}
    dresses = ((old.get(kind.name), after.dress_of(kind)) for kind in after.types)
    types = np.array([was not in (None, now) for was, now in dresses])
    is_same = (before.climate, before.settings.season) == (after.climate, after.settings.season)
    return types[after.ground_types] | _mark_areas(after, types) | (not is_same)


def compare_worlds(before: World, after: World) -> Changes:
    """Return the tiles that were reshaped, only recoloured, or removed between two worlds."""
    both = _find_overlap(before, after)
    other_shape, other_look = (
        np.array([[describe(old) != describe(new) for new in after.types] for old in before.types])[
            before.type_index[both], after.type_index[both]
        ]
        for describe in (_describe_shape, _describe_look)
    )
    # A level that was written back to a 16-bit map returns within half a step.
    rounding = max(0.51 * after.settings.height_scale / 65535, 1e-9)
    reshaped = np.ones(after.level.shape, bool)
    reshaped[both] = other_shape | (np.abs(after.level[both] - before.level[both]) > rounding)
    for old, new in ((before.below, after.below), (before.above, after.above)):
        reshaped[both] |= np.abs(old[both] - new[both]) > 1e-6
    if before.survey and after.survey:
        reshaped |= after.survey.mark_other_tiles(before.survey)
    tilted = np.abs(after.ramps.corners[both] - before.ramps.corners[both]) > rounding
    reshaped[both] |= tilted.any(axis=(2, 3))
    # A new sea level alone opens no valleys, though it changes which water is a river.
    same_sea = before
    if before.sea != after.sea:
        same_sea = replace(
            before, settings=replace(before.settings, sea_level=after.settings.sea_level)
        )
    is_redrawn = drawn(before, *NATURAL) != drawn(after, *NATURAL)
    if not after.direct and (
        is_redrawn or same_sea.painted_rivers.reaches != after.painted_rivers.reaches
    ):
        reshaped |= _find_redrawn_tiles(same_sea, after)
    reshaped |= _mark_restamped(before, after)
    if not after.direct and drawn(after, "area"):
        shapes = _mark_changed_types(before, after, lambda t: (_describe_shape(t), t.dispersion))
        reshaped |= _mark_areas(after, shapes)
        other_look |= _mark_areas(after, _mark_changed_types(before, after, _describe_look))[both]
    if before.direct and after.direct:
        reshaped[both] |= before.direct.checksums[both] != after.direct.checksums[both]
        other_look[...] = before.settings.texture != after.settings.texture
    elif _describe_shared_look(before) != _describe_shared_look(after):
        other_look[...] = True
    removed = np.ones(before.level.shape, bool)
    removed[both] = False
    masks = reshaped, other_look & ~reshaped[both], removed, _mark_redressed(before, after)
    return Changes(*(frozenset(marked_keys(mask)) for mask in masks))


def is_another_world(
    built: Settings, old: PaintedMaps, settings: Settings, new: PaintedMaps
) -> bool:
    """Return whether new maps are another world's: the height map is another, and mostly differs.

    A copy of the height map is the same world, even if it was repainted here and there. Tiles at
    the level that both maps have most, as of the sea, tell nothing.
    """
    if os.path.normpath(settings.height_map) == os.path.normpath(built.height_map):
        return False
    shape = np.maximum(old.level.shape, new.level.shape)
    before, after = (
        np.pad(level, [(0, more) for more in shape - level.shape], constant_values=np.nan)
        for level in (old.level, new.level)
    )
    is_same = np.abs(before - after) < SAME_LEVEL_METRES
    counts = np.unique(after[is_same].round(1), return_counts=True)[1]
    differing = (~is_same & (np.isfinite(before) | np.isfinite(after))).sum()
    return bool(differing > max(is_same.sum() - counts.max(initial=0), _OTHER_SHARE * is_same.size))


def _find_volcanoes(world: World) -> set[frozenset[TileKey]]:
    """Return the tiles of each painted volcano."""
    indices = (index for index, kind in enumerate(world.types) if kind.generator == VOLCANO)
    painted = (marked_keys(world.type_index == index) for index in indices)
    return {frozenset(group) for keys in painted for group in connected_groups(keys)}


def find_recentred_volcanoes(before: World, after: World) -> set[TileKey]:
    """Return the tiles of each volcano that has gained or lost any. Its crater must move."""
    return set[TileKey]().union(*(_find_volcanoes(after) - _find_volcanoes(before)))
