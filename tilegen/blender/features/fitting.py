"""Planning a terrain's features on its tiles, and fitting their rise to the ground as it stands."""

from collections.abc import Iterable, Set

import numpy as np

from ...features import KINDS
from ...features.course import Courses
from ...features.footprints import find_changed_tiles, find_course_tiles
from ...features.grading import grade_courses
from ...features.meshes import build_drawn_water, build_meshes
from ...features.planning import list_features, plan_courses
from ...features.site import Site, compute_water_heights
from ...geometry.tile_rect import TileRect
from ...land.stage import Stage
from ...look.channels import (
    BASE,
    ERODED,
    FEATURE_LAYERS,
    FEATURE_RISE,
    GENERATED,
    LAKE_DEPTH,
    RIVER_DEPTH,
)
from ...numerics.arrays import Array, TileKey, around, connected_groups
from ...steps import Steps
from ..data import journal
from ..data.layers import read_features
from ..data.record import TerrainRecord
from ..look.feature_meshes import write_feature_objects
from ..look.water import write_drawn_rivers
from ..terrain.join import split_for_rebuild
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from ..terrain.tile_writer import Stack, renew_normals, write_tiles
from .stored import read_courses, read_verdicts, store_courses, store_verdicts

_BLOCK_TILES = 3
"""Tiles along the squares in which the ground is read for planning."""
_PATCH_TILES = 8
"""And along those in which it is graded, so that a long road needs no grid of the whole map."""


def has_features(record: TerrainRecord) -> bool:
    """Return whether the terrain should have any. They are laid at the last stage."""
    return record.stage == Stage.BLUR and bool(list_features(record.world))


def _find_writable(terrain: SceneTerrain, keys: Iterable[TileKey]) -> set[TileKey]:
    """Return those of the tiles that are neither remodelled nor locked."""
    intact = terrain.find_intact(keys).keys()
    return intact - terrain.find_locked(intact)


def _renew_objects(reader: TerrainReader, courses: Courses, changed_kinds: Set[str]) -> None:
    """Write the water and the meshes that depend on the courses of these kinds."""
    terrain, world = reader.terrain, reader.world
    if any(KINDS[name].build_water for name in changed_kinds):
        write_drawn_rivers(terrain, reader.collection, build_drawn_water(world, courses.values()))
    for name, kind in KINDS.items():
        if changed_kinds & {name, *kind.meshes_depend_on}:
            meshes = build_meshes(world, courses.values(), [name])
            write_feature_objects(terrain, reader.collection, name, meshes)


def replan_features(terrain: SceneTerrain, rebuilt: Set[TileKey] | None) -> Steps[None]:
    """Plan the record's features, and note the tiles that must follow when the action ends.

    `rebuilt` are the tiles with a new base. If it is None, every course is planned afresh.
    """
    world, (old, lagging) = terrain.record.world, read_courses(terrain.block)
    site, courses = Site(world, TerrainReader(terrain).read_base, _BLOCK_TILES), {}
    if has_features(terrain.record):
        courses = yield from plan_courses(site, None if rebuilt is None else old, rebuilt or set())
    keys = find_changed_tiles(world, old, courses) | set(filter(world.contains, around(lagging)))
    terrain = split_for_rebuild(terrain, keys)
    reader, free = TerrainReader(terrain), _find_writable(terrain, keys)
    for key in free:
        journal.note_reshaped(terrain.placed[key].mesh)
    journal.note_reshaped(terrain.block)
    now_lagging = frozenset((keys - free) & reader.holders.keys())
    if (list(courses.values()), now_lagging) != (list(old.values()), lagging):
        store_courses(terrain.block, courses.values(), now_lagging)
    same = {name for name, each in courses.items() if each is old.get(name)}
    verdicts = read_verdicts(terrain.block)
    store_verdicts(terrain.block, {name: each for name, each in verdicts.items() if name in same})
    if reader.holders:
        changed = (each for name, each in [*old.items(), *courses.items()] if name not in same)
        _renew_objects(reader, courses, {each.kind for each in changed})


def _grade_patch(
    reader: TerrainReader, keys: list[TileKey], free: Set[TileKey]
) -> dict[TileKey, dict[str, Array]]:
    """Return these tiles' rise and layers.

    On a border with a tile that is not `free`, they keep that tile's rise, so that no crack opens.
    """
    world, terrain = reader.world, reader.terrain
    patch = TileRect.enclosing(keys, world.settings.resolution)
    rect = patch.widened(1, world)  # for the water beside them
    generated, base, eroded, lake, river = (
        reader.read_layer(name, rect) for name in (GENERATED, BASE, ERODED, LAKE_DEPTH, RIVER_DEPTH)
    )
    water = compute_water_heights(world, generated, lake + river)
    water[~rect.cover(reader.find_grids(rect.keys))] = -np.inf
    ground, courses = generated + eroded, read_courses(terrain.block).courses.values()
    graded = grade_courses(world, courses, rect, ground, generated - base, water, patch)
    rise = np.zeros(rect.shape, np.float32)
    rise[rect.window(patch)] = graded[FEATURE_RISE]
    others = (around(keys) - free) & reader.holders.keys()
    grids = reader.find_grids(others)
    for key in sorted(others, key=grids.__contains__):
        if key in grids:
            rise[rect.window(key)] = read_features(grids[key].mesh).get(FEATURE_RISE, 0)
        else:  # remodelled, so only the tiles beside it know their common border
            rise[rect.window(key)] = reader.read_layer(FEATURE_RISE, rect)[rect.window(key)]
    result = {}
    for key in keys:
        layers = {name: graded[name][patch.window(key)] for name in FEATURE_LAYERS}
        layers = {name: each for name, each in layers.items() if each.any()}
        is_graded = layers or rise[rect.window(key)].any()
        result[key] = layers | {FEATURE_RISE: rise[rect.window(key)]} if is_graded else {}
    return result


def refit_features(terrain: SceneTerrain, keys: Iterable[TileKey]) -> None:
    """Grade the features into these tiles again, since their ground or the courses changed."""
    world, courses = terrain.record.world, read_courses(terrain.block).courses.values()
    tiles = {key: terrain.placed[key] for key in keys if key in terrain.placed}
    crossed = set[TileKey]().union(*(find_course_tiles(world, each) for each in courses))
    had_rise = {key for key, tile in tiles.items() if FEATURE_RISE in tile.mesh.attributes}
    if not (free := _find_writable(terrain, had_rise | (around(crossed) & tiles.keys()))):
        return
    reader, patches = TerrainReader(terrain), dict[TileKey, list[TileKey]]()
    for x, y in sorted(free):
        patches.setdefault((x // _PATCH_TILES, y // _PATCH_TILES), []).append((x, y))
    groups = (group for patch in patches.values() for group in connected_groups(patch))
    fitted = {k: v for each in groups for k, v in _grade_patch(reader, each, free).items()}
    for key, layers in fitted.items():
        tile, before = tiles[key], read_features(tiles[key].mesh)
        if layers.keys() != before.keys() or any((layers[k] != before[k]).any() for k in layers):
            # Heights are along the mesh's Z, which an applied rotation or scale has changed.
            edits = None if terrain.get_move(tile) is None else terrain.read_edits(key)
            terrain.put_back(tile)
            write_tiles({tile: Stack(edits=edits, features=layers)}, world.settings.tile_size, None)
    changed = [key for key in free if fitted[key] or key in had_rise]
    renew_normals(terrain, changed, terrain.find_locked(around(around(changed))))
