"""Grading features' courses into some tiles of standing ground."""

from collections.abc import Set
from dataclasses import replace

import numpy as np

from ..features.common.course import Courses
from ..features.common.footprints import find_changed_tiles, find_course_tiles
from ..features.common.site import Site, Surroundings, compute_water_heights
from ..features.grading import grade_courses
from ..features.planning import plan_courses
from ..geometry.tile_rect import TileRect
from ..land.stage import Stage
from ..look.channels import (
    BASE,
    ERODED,
    FEATURE_LAYERS,
    FEATURE_RISE,
    GENERATED,
    LAKE_DEPTH,
    RIVER_DEPTH,
)
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, around, connected_groups
from ..steps import Steps
from .land import GRADED, FindGrids, Layers, StoredLand, assemble_layer

SITE_BLOCK_TILES = 3
"""Tiles along the squares in which the ground is read for planning."""
_PATCH_TILES = 8
"""And along those in which it is graded, so that a long road needs no grid of the whole map."""


def find_graded(world: World, courses: Courses) -> set[TileKey]:
    """Return the tiles that the courses may change, and their neighbours."""
    return around(set[TileKey]().union(*(find_course_tiles(world, c) for c in courses.values())))


def _grade_patch(
    world: World, courses: Courses, find_grids: FindGrids, keys: list[TileKey], held: Set[TileKey]
) -> dict[TileKey, Layers]:
    patch = TileRect.enclosing(keys, world.settings.resolution)
    rect = patch.widened(1, world)  # for the water beside them
    grids = find_grids(rect.keys)
    generated, base, eroded, lake, river = (
        assemble_layer(grids, name, rect)
        for name in (GENERATED, BASE, ERODED, LAKE_DEPTH, RIVER_DEPTH)
    )
    water = compute_water_heights(world, generated, lake + river)
    water[~rect.cover(grids)] = -np.inf
    ground, varied = generated + eroded, generated - base
    graded = grade_courses(world, courses.values(), rect, ground, varied, water, patch, eroded)
    rise = np.zeros(rect.shape, np.float32)
    rise[rect.window(patch)] = graded[FEATURE_RISE]
    for key in sorted(around(keys) & held, key=grids.__contains__):
        if key in grids:
            rise[rect.window(key)] = grids[key].get(FEATURE_RISE, 0)
        else:  # remodelled, so only the tiles beside it know their common border
            rise[rect.window(key)] = assemble_layer(grids, FEATURE_RISE, rect)[rect.window(key)]
    result: dict[TileKey, Layers] = {}
    for key in keys:
        layers = {name: graded[name][patch.window(key)] for name in FEATURE_LAYERS}
        layers = {name: each for name, each in layers.items() if each.any()}
        is_graded = layers or rise[rect.window(key)].any()
        result[key] = layers | {FEATURE_RISE: rise[rect.window(key)]} if is_graded else {}
    return result


def grade_tiles(
    world: World, courses: Courses, find_grids: FindGrids, free: Set[TileKey], held: Set[TileKey]
) -> dict[TileKey, Layers]:
    """Return the rise and the layers of features on the `free` tiles.

    On a border with a `held` tile they keep that tile's rise, so that no crack opens.
    """
    patches: dict[TileKey, list[TileKey]] = {}
    for x, y in sorted(free):
        patches.setdefault((x // _PATCH_TILES, y // _PATCH_TILES), []).append((x, y))
    groups = (group for patch in patches.values() for group in connected_groups(patch))
    graded = (_grade_patch(world, courses, find_grids, group, held) for group in groups)
    return {key: layers for each in graded for key, layers in each.items()}


def regrade_land(land: StoredLand, keys: Set[TileKey]) -> StoredLand:
    """Return the land with its courses graded anew into these tiles, unless they are locked."""
    had_rise = {key for key, tile in land.tiles.items() if FEATURE_RISE in tile.layers}
    reached = had_rise | find_graded(land.world, land.courses)
    free = (land.tiles.keys() & keys & reached) - land.locked
    graded = grade_tiles(land.world, land.courses, land.find_grids, free, land.tiles.keys() - free)
    return land.swap_tiles(
        {key: land.tiles[key].swap_layers(GRADED.__contains__, graded[key]) for key in graded}
    )


def _make_site(land: StoredLand) -> Site:
    def read_base(rect: TileRect) -> tuple[Array, Array | float]:
        base = land.assemble(rect, base=True)
        return base.heights, base.water.depth if base.water else 0.0

    return Site(land.world, read_base, SITE_BLOCK_TILES)


def lay_features(land: StoredLand, rebuilt: Set[TileKey], moved: Set[TileKey]) -> Steps[StoredLand]:
    """Return the land with its world's features. A course stays unless it has to change.

    `rebuilt` are the tiles with a new base, and `moved` any others whose ground has changed.
    """
    if land.stage < Stage.BLUR:
        return land
    courses = yield from plan_courses(
        _make_site(land), land.courses, rebuilt, Surroundings(land.locked)
    )
    keys = find_changed_tiles(land.world, land.courses, courses)
    keys |= around(land.lagging - land.locked) | land.lagging
    planned = replace(land, courses=courses, lagging=frozenset(keys & land.locked))
    return regrade_land(planned, keys | rebuilt | moved)
