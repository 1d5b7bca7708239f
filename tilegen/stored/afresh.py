"""Carving all land anew, under the hand edits, paint, items and locks of the land that it replaces.

A scene also has joined and remodelled tiles, so it writes its new land itself. It does so by the
rules in this file, and gets the same ground as `carve_afresh`.
"""

from collections.abc import Mapping, Set
from dataclasses import replace

import numpy as np

from ..erosion.sediment import SAND, removed
from ..errors import InputError, listed
from ..features.common.course import is_grown
from ..geometry.regrid import lost, resampled_edits
from ..geometry.seams import MEETING_DISTANCE, Tiles
from ..geometry.symmetry import shared_by_images
from ..geometry.tile_rect import TileRect, assemble, tile_name
from ..land.rework.history import Histories, mark_baked, read_project_histories
from ..land.rework.locks import LockedTiles
from ..land.stage import Stage
from ..look.channels import BASE, EDITS, ERODED, FEATURE_RISE, GENERATED
from ..maps.painted import PaintedMaps
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, around, connected_groups
from ..pipeline.build import build
from ..project.overrides import tile_setting
from ..project.settings import Settings
from ..steps import Steps
from .grading import lay_features
from .land import HAND_WORK, Layers, StoredLand, StoredTile, assemble_land, store_build
from .resolution import change_resolution, resample_grid
from .seams import close_edit_borders, mend_seams
from .water import settle_land

_NEGLIGIBLE_EDIT_CELLS = 0.02


def find_edit_tolerance(settings: Settings) -> float:
    """Return the metres of a hand edit that resampling may lose without a word."""
    return _NEGLIGIBLE_EDIT_CELLS * settings.tile_size / settings.resolution


def loses_edits(edits: Array, old: Settings, resolution: int) -> bool:
    """Return whether any of a tile's hand edits is too narrow for another resolution."""
    tolerance = find_edit_tolerance(old)
    return bool(lost(edits, resampled_edits(edits, resolution + 1, tolerance), tolerance).any())


def is_same_grid(old: Settings, new: Settings) -> bool:
    return (old.resolution, old.tile_size) == (new.resolution, new.tile_size)


def list_repeated_variants(histories: Histories, old: Settings, new: Settings) -> Histories:
    """Return the variants to make again on new land. Under another seed they would be others."""
    kept = histories if new.seed == old.seed else {}
    return {key: mark_baked(history, False) for key, history in kept.items()}


def split_blockout_edits(edits: Array, is_moved: bool) -> tuple[float, Array]:
    """Return the metres by which a blockout tile or its mesh was raised, and its other edits."""
    shift = np.median(edits, axis=(0, 1))
    if np.abs(edits - shift).max() < MEETING_DISTANCE:
        return float(shift[2]), np.zeros_like(edits)
    return (float(shift[2]), edits - shift) if is_moved else (0.0, edits)


def override_levels(world: World, rises: Mapping[TileKey, float]) -> dict[str, float]:
    """Return the settings that raise tiles by so many metres."""
    return {
        tile_setting(key, "level"): round(float(world.level[key[::-1]]) + rise, 4)
        for key, rise in rises.items()
        if rise and world.contains(key)
    }


def gather_locks(
    world: World, stage: Stage, grids: Mapping[TileKey, Layers], fixed: Set[TileKey]
) -> tuple[LockedTiles, LockedTiles]:
    """Return the `fixed` tiles twice: with the heights to meet before and after the variants.

    `grids` are the old land's in and around them.
    """
    grids = {k: own for k, own in grids.items() if stage >= Stage.STITCH or k in fixed}

    def gather(name: str) -> LockedTiles:
        lands = {
            key: assemble_land(
                world, stage, {key: grids[key]}, TileRect.of(world).tile(key), name == BASE
            )
            for key in fixed & grids.keys()
        }
        waters = {key: own.water for key, own in lands.items() if own.water}
        return LockedTiles(frozenset(fixed), {k: own[name] for k, own in grids.items()}, waters)

    return gather(BASE), gather(GENERATED)


def keep_sediment_band(standing: Tiles, wanted: Tiles, fixed: Set[TileKey]) -> Tiles:
    """Return the erosion of the tiles that stand around `fixed` ones, whose own it must meet.

    It is as `wanted`, or none, but for a band along their borders.
    """
    sediment: dict[TileKey, Array] = {}
    for group in connected_groups(standing):
        rect = TileRect.enclosing(around(group), len(standing[group[0]]) - 1)
        own = {key: wanted[key] for key in group if key in wanted}
        new = assemble(own, rect) if own else 0
        old = assemble({key: standing[key] for key in group}, rect)
        fitted = new + removed(old - new, rect.cover(fixed), rect.resolution)
        np.maximum(fitted[..., SAND:], 0, out=fitted[..., SAND:])
        sediment |= {key: fitted[rect.window(key)] for key in group}
    return sediment


def _check_grid(old: StoredLand, new: World) -> None:
    """Refuse a new resolution or tile size that would lose hand work."""
    before, after = old.world.settings, new.settings
    held = set() if is_same_grid(before, after) else old.locked
    if new.direct and before.resolution != after.resolution:  # its tiles cover other pixels
        held |= {key for key, tile in old.tiles.items() if tile.layers.keys() & HAND_WORK}
    if held:
        raise InputError(
            f"{after.saved_land}: the new grid would lose the locks or hand edits of "
            f"{listed(sorted(map(tile_name, held)), 5)}. Go back to resolution "
            f"{before.resolution} and tile size {before.tile_size:g}, or do without the saved land."
        )


def _take_rises(old: StoredLand) -> tuple[StoredLand, dict[str, float]]:
    """Return a blockout without the rises of its tiles, and those as overrides of their levels."""
    free = old.tiles.keys() - old.locked
    split = {k: split_blockout_edits(old.tiles[k].edits, old.tiles[k].apart) for k in free}
    tiles = {key: old.tiles[key].swap_edits(edits) for key, (_, edits) in split.items()}
    rises = {key: rise for key, (rise, _) in split.items()}
    return old.swap_tiles(tiles), override_levels(old.world, rises)


def _carry_hand_work(old: StoredTile, new: StoredTile, tolerance: float) -> StoredTile:
    if old.locked:
        return old
    shape, work = new.layers[GENERATED].shape, old.layers.keys() & HAND_WORK
    layers = {name: old.layers[name] for name in work}
    if shape != old.layers[GENERATED].shape:
        layers = {name: resample_grid(grid, shape) for name, grid in layers.items()}
        layers |= {EDITS: resampled_edits(old.edits, shape[0], tolerance)} if EDITS in work else {}
    apart = old.apart and new.stage == Stage.BLOCKOUT  # where it stands for a level
    return replace(new, layers={**new.layers, **layers}, apart=apart, item_edits=old.item_edits)


def _carry_work(old: StoredLand, land: StoredLand) -> StoredLand:
    """Return new land with the old one's hand work and locked tiles, and borders that meet."""
    tolerance, locked = find_edit_tolerance(old.world.settings), old.locked
    land = land.swap_tiles(
        {key: _carry_hand_work(tile, land.tiles[key], tolerance) for key, tile in old.tiles.items()}
    )
    if any(ERODED in old.tiles[key].layers for key in locked):
        beside = {k: old.tiles[k].sediment for k in around(locked) & old.tiles.keys() - locked}
        band = keep_sediment_band(beside, {}, locked)
        land = land.swap_tiles({key: land.tiles[key].swap_sediment(band[key]) for key in band})
    edited = {key for key, tile in land.tiles.items() if EDITS in tile.layers}
    return close_edit_borders(land, edited | locked) if edited else land


def carve_afresh(
    old: StoredLand, painted: PaintedMaps, settings: Settings, stage: Stage, keeps_variants: bool
) -> Steps[StoredLand]:
    """Return land that is carved from these maps up to a stage, with the old land's hand work.

    Only locked tiles keep their erosion. Raise InputError if the grid has no place for that work.
    """
    is_finished = old.stage == Stage.BLUR and not (old.world.direct or painted.direct)
    if old.locked and is_finished and settings.resolution != old.settings.resolution:
        old = yield from change_resolution(old, settings.resolution)
    if old.stage == Stage.BLOCKOUT < stage:
        old, levels = _take_rises(old)
        settings = replace(settings, changes={**settings.changes, **levels})
    world = painted.world(settings)
    old = replace(old, tiles={key: tile for key, tile in old.tiles.items() if world.contains(key)})
    _check_grid(old, world)
    locked, varied = old.locked, {k: t.history for k, t in old.tiles.items() if keeps_variants}
    repeated = list_repeated_variants(varied, old.settings, settings)
    histories = shared_by_images(world, {**repeated, **read_project_histories(world.settings)})
    locks = gather_locks(old.world, old.stage, old.find_grids(around(locked)), locked)
    built = yield from build(world, stage, histories, locks)
    land = _carry_work(old, store_build(built, painted, settings, stage, histories))
    # Every course is planned anew, but a village on a locked tile must stay.
    grown = {name: course for name, course in old.courses.items() if is_grown(course)}
    graded = frozenset(key for key in locked if FEATURE_RISE in old.tiles[key].layers)
    land = replace(land, stale=frozenset(locked), courses=grown, lagging=graded)
    land = yield from lay_features(land, land.tiles.keys(), set())
    land = yield from settle_land(land, land.tiles.keys())
    return (yield from mend_seams(land)) if locked else land
