"""Planning a terrain's features on its tiles, and fitting their rise to the ground as it stands."""

from collections.abc import Iterable, Set

import numpy as np

from ...features.laying import differing_tiles, graded, plan_all, river_surfaces, tiles_of, wanted
from ...features.road_meshes import road_meshes
from ...features.site import Site, water_levels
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
from ..data.layers import stored_features
from ..data.record import TerrainRecord
from ..look.roads import write_roads
from ..look.water import write_drawn_rivers
from ..terrain.join import split_for_rebuild
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from ..terrain.tile_writer import Stack, renew_normals, write_tiles
from .stored import laid, store_courses, store_verdicts, verdicts

_BLOCK = 3
"""Tiles along the squares in which the ground is read for planning."""
_PATCH = 8
"""And along those in which it is graded, so that a long road needs no grid of the whole map."""


def has_features(record: TerrainRecord) -> bool:
    """Return whether the terrain should have any. They are laid at the last stage."""
    return record.stage == Stage.BLUR and bool(wanted(record.world))


def writable(terrain: SceneTerrain, keys: Iterable[TileKey]) -> set[TileKey]:
    intact = terrain.intact(keys).keys()
    return intact - terrain.locked(intact)


def replan(terrain: SceneTerrain, rebuilt: Set[TileKey] | None) -> Steps[None]:
    """Plan the record's features, and note the tiles that must follow when the action ends.

    `rebuilt` are the tiles with a new base. If it is None, every course is planned afresh.
    """
    world, (old, lagging) = terrain.record.world, laid(terrain.block)
    site, courses = Site(world, TerrainReader(terrain).base, _BLOCK), {}
    if has_features(terrain.record):
        courses = yield from plan_all(site, None if rebuilt is None else old, rebuilt or set())
    keys = differing_tiles(world, old, courses) | set(filter(world.contains, around(lagging)))
    terrain = split_for_rebuild(terrain, keys)
    reader, free = TerrainReader(terrain), writable(terrain, keys)
    for key in free:
        journal.note_reshaped(terrain.placed[key].mesh)
    journal.note_reshaped(terrain.block)
    behind = frozenset((keys - free) & reader.holders.keys())
    if (list(courses.values()), behind) != (list(old.values()), lagging):
        store_courses(terrain.block, courses.values(), behind)
    same = {name for name, each in courses.items() if each is old.get(name)}
    store_verdicts(terrain.block, {k: v for k, v in verdicts(terrain.block).items() if k in same})
    redone = {each.kind for name, each in [*old.items(), *courses.items()] if name not in same}
    if reader.holders and "river" in redone:
        write_drawn_rivers(terrain, reader.collection, river_surfaces(world, courses.values()))
    if reader.holders and redone & {"road", "river"}:  # a bridge stands on a river's bed
        write_roads(terrain, reader.collection, road_meshes(world, courses.values()))


def _graded_patch(
    reader: TerrainReader, keys: list[TileKey], free: Set[TileKey]
) -> dict[TileKey, dict[str, Array]]:
    """Return these tiles' rise and layers. They meet the rise of tiles that are not `free`."""
    world, terrain = reader.world, reader.terrain
    own = TileRect.enclosing(keys, world.settings.resolution)
    rect = own.widened(1, world)  # for the water beside them
    generated, base, eroded, lake, river = (
        reader.layer(name, rect) for name in (GENERATED, BASE, ERODED, LAKE_DEPTH, RIVER_DEPTH)
    )
    water = water_levels(world, generated, lake + river)
    water[~rect.cover(reader.grids(rect.keys))] = -np.inf
    ground, courses = generated + eroded, laid(terrain.block).courses.values()
    found = graded(world, courses, rect, ground, generated - base, water, own)
    rise = np.zeros(rect.shape, np.float32)
    rise[rect.window(own)] = found[FEATURE_RISE]
    others = (around(keys) - free) & reader.holders.keys()
    grids = reader.grids(others)
    for key in sorted(others, key=grids.__contains__):
        if key in grids:
            rise[rect.window(key)] = stored_features(grids[key].mesh).get(FEATURE_RISE, 0)
        else:  # remodelled, so only the tiles beside it know their common border
            rise[rect.window(key)] = reader.layer(FEATURE_RISE, rect)[rect.window(key)]
    result = {}
    for key in keys:
        layers = {name: found[name][own.window(key)] for name in FEATURE_LAYERS}
        layers = {name: each for name, each in layers.items() if each.any()}
        is_graded = layers or rise[rect.window(key)].any()
        result[key] = layers | {FEATURE_RISE: rise[rect.window(key)]} if is_graded else {}
    return result


def refit(terrain: SceneTerrain, keys: Iterable[TileKey]) -> None:
    """Grade the features into these tiles again, since their ground or the courses changed."""
    world, courses = terrain.record.world, laid(terrain.block).courses.values()
    tiles = {key: terrain.placed[key] for key in keys if key in terrain.placed}
    crossed = set[TileKey]().union(*(tiles_of(world, each) for each in courses))
    had = {key for key, tile in tiles.items() if FEATURE_RISE in tile.mesh.attributes}
    if not (free := writable(terrain, had | (around(crossed) & tiles.keys()))):
        return
    reader, patches = TerrainReader(terrain), dict[TileKey, list[TileKey]]()
    for x, y in sorted(free):
        patches.setdefault((x // _PATCH, y // _PATCH), []).append((x, y))
    groups = (group for patch in patches.values() for group in connected_groups(patch))
    fitted = {k: v for each in groups for k, v in _graded_patch(reader, each, free).items()}
    for key, layers in fitted.items():
        tile, before = tiles[key], stored_features(tiles[key].mesh)
        if layers.keys() != before.keys() or any((layers[k] != before[k]).any() for k in layers):
            # Heights are along the mesh's Z, which an applied rotation or scale has changed.
            edits = None if terrain.move(tile) is None else terrain.edits(key)
            terrain.put_back(tile)
            write_tiles({tile: Stack(edits=edits, features=layers)}, world.settings.tile_size, None)
    changed = [key for key in free if fitted[key] or key in had]
    renew_normals(terrain, changed, terrain.locked(around(around(changed))))
