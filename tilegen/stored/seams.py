"""Making tiles meet that come from different versions of one land, as after a merge."""

from collections import Counter
from collections.abc import Mapping, Set
from dataclasses import replace

import numpy as np

from ..erosion.sediment import met
from ..geometry.seams import open_borders
from ..geometry.tile_rect import TileRect, assemble
from ..land.rework.edit_seams import close_edited_borders
from ..land.rework.history import mark_baked
from ..land.rework.patch import Patch
from ..land.rework.update import update_land
from ..land.rework.water import rewater_land
from ..land.stage import Stage
from ..look.channels import BEDS, EDITS, ERODED, FEATURE_RISE, GENERATED
from ..numerics.arrays import Array, TileKey, around, connected_groups
from ..pipeline.build import BuiltTiles
from ..steps import Steps
from .grading import regrade_land
from .land import StoredLand, StoredTile, cut_carved_layers, is_carved
from .water import settle_land

_SAME_BED_METRES = 1e-4


def _list_open_borders(land: StoredLand, name: str) -> list[set[TileKey]]:
    """Return each pair of tiles whose copies of a layer differ along their border."""
    tiles = {key: tile for key, tile in land.tiles.items() if not (name == EDITS and tile.apart)}
    having = {key: tile.layers[name] for key, tile in tiles.items() if name in tile.layers}
    if not having:
        return []
    zeros = np.zeros_like(next(iter(having.values())))
    grids = {key: having.get(key, zeros) for key in around(having) & tiles.keys()}
    pairs = (((x, y), key) for x, y in grids for key in ((x + 1, y), (x, y + 1)) if key in grids)
    return list(filter(None, (open_borders({key: grids[key] for key in pair}) for pair in pairs)))


def _choose_followers(land: StoredLand, name: str, leaders: Set[TileKey]) -> set[TileKey]:
    """Return tiles that must yield for a layer's borders to close: the odd ones out, by choice."""
    pairs = _list_open_borders(land, name)
    tears = Counter(key for pair in pairs for key in pair)
    free = (pair - land.locked for pair in pairs)
    return {max(keys, key=lambda k: (k not in leaders, tears[k], k)) for keys in free if keys}


def _bend_ground(land: StoredLand, group: list[TileKey]) -> Steps[dict[TileKey, StoredTile]]:
    """Return a group's tiles, bent to meet those around it. Their variants become their base."""
    world, others = land.world, (around(group) & land.tiles.keys()).difference(group)
    rect = TileRect.enclosing([*group, *others], world.settings.resolution)
    standing, held = land.assemble(rect), rect.cover(others) | ~rect.cover(group)
    rim = standing.heights.copy()
    for grid, keys in ((standing.heights, group), (rim, others)):
        for key in keys:
            grid[rect.window(key)] = land.tiles[key].layers[GENERATED]
    patch = Patch(standing, held, rim, *np.zeros((2, *rect.shape), bool))
    updated = yield from update_land(world, world, land.stage, patch)
    ground = updated.land
    if ground.water:
        ground = yield from rewater_land(world, standing, ground, held & False, held)
    bent = BuiltTiles.of(world, land.stage, ground)
    return {key: swap_ground(land.tiles[key], bent, key) for key in group}


def swap_ground(tile: StoredTile, ground: BuiltTiles, key: TileKey) -> StoredTile:
    """Return the tile with this as its base, and no variant to step back from."""
    carved = tile.swap_layers(is_carved, cut_carved_layers(ground, ground, key))
    return replace(carved, history=mark_baked(tile.history))


def meet_sediment(sediment: Mapping[TileKey, Array], group: list[TileKey]) -> dict[TileKey, Array]:
    """Return a group's sediment, led to that of the other tiles along its borders with them."""
    rect = TileRect.enclosing(sediment, len(sediment[group[0]]) - 1)
    if not (others := sediment.keys() - set(group)):
        return {key: sediment[key] for key in group}
    own, wanted = (assemble({key: sediment[key] for key in keys}, rect) for keys in (group, others))
    result = met(own, wanted, rect.cover(others) & rect.cover(group))
    return {key: result[rect.window(key)] for key in group}


def _fill_torn_beds(land: StoredLand, torn: Set[TileKey]) -> StoredLand:
    """Return the land with no bed at a vertex that these tiles differ on.

    Water would not close such a tear under a hand edit, where it leaves the beds as they are.
    """
    rect = TileRect.enclosing(torn, land.world.settings.resolution)
    low, high = (np.full(rect.shape, end, np.float32) for end in (np.inf, -np.inf))
    for key in torn:
        window, beds = rect.window(key), land.tiles[key].layers.get(BEDS, 0)
        low[window], high[window] = np.minimum(low[window], beds), np.maximum(high[window], beds)
    is_same, tiles = high - low < _SAME_BED_METRES, {}
    for key in (key for key in torn - land.locked if BEDS in land.tiles[key].layers):
        beds = land.tiles[key].layers[BEDS] * is_same[rect.window(key)]
        tiles[key] = land.tiles[key].swap_layers(BEDS.__eq__, {BEDS: beds})
    return land.swap_tiles(tiles)


def close_edit_borders(
    land: StoredLand, keys: Set[TileKey], leaders: Set[TileKey] = frozenset()
) -> StoredLand:
    """Return the land with hand edits that meet around these tiles. The `leaders` win."""
    if land.stage < Stage.STITCH:
        return land
    near = around(around(keys)) & land.tiles.keys()
    edits = {key: land.tiles[key].edits for key in near if not land.tiles[key].apart}
    blur = land.settings if land.stage == Stage.BLUR else None
    moved = close_edited_borders(edits, keys, leaders, land.locked & edits.keys(), blur)
    return land.swap_tiles({key: land.tiles[key].swap_edits(moved[key]) for key in moved})


def mend_seams(land: StoredLand, leaders: Set[TileKey] = frozenset()) -> Steps[StoredLand]:
    """Return the land with every border closed. Locked tiles do not yield, nor `leaders` if can be.

    Tiles that meet already are the same objects afterwards.
    """
    if land.stage < Stage.STITCH:
        return land
    before, bent = land, _choose_followers(land, GENERATED, leaders)
    for group in connected_groups(bent):
        land = land.swap_tiles((yield from _bend_ground(land, group)))
    silted = _choose_followers(land, ERODED, leaders)
    for group in connected_groups(silted):
        near = {key: land.tiles[key].sediment for key in around(group) & land.tiles.keys()}
        led = meet_sediment(near, group)
        land = land.swap_tiles({key: land.tiles[key].swap_sediment(led[key]) for key in group})
    if ungraded := bent | silted | _choose_followers(land, FEATURE_RISE, leaders):
        land = regrade_land(land, ungraded)
    if torn := set[TileKey]().union(*_list_open_borders(land, EDITS)):
        land = close_edit_borders(land, torn, torn & leaders)
    if torn := set[TileKey]().union(*_list_open_borders(land, BEDS)):
        land = _fill_torn_beds(land, around(torn) & land.tiles.keys())
    changed = {key for key, tile in land.tiles.items() if tile is not before.tiles[key]}
    return (yield from settle_land(land, changed | torn))
