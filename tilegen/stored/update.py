"""Bringing stored land up to date with maps and settings that are carved alike."""

from collections.abc import Set
from dataclasses import replace

from ..erosion.sediment import dried
from ..geometry.symmetry import shared_by_images
from ..geometry.tile_rect import TileRect
from ..land.rework.history import Histories, History, Regeneration, read_project_histories
from ..land.rework.variants import list_repeatable, make_loose_variant, make_variant
from ..land.stage import Stage
from ..look.channels import ERODED, GENERATED, LIFTED
from ..maps.painted import PaintedMaps
from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from ..pipeline.build import BuiltTiles, build
from ..project.settings import Settings
from ..steps import Steps
from .grading import lay_features
from .land import StoredLand, StoredTile, cut_carved_layers, is_carved
from .plan import Standing, plan_tiles, read_as_built
from .rebuilding import rebuild_tiles
from .resolution import change_resolution, take_finer_survey
from .seams import mend_seams, swap_ground
from .water import settle_land


def find_wanted_variants(world: World, standing: Histories) -> dict[TileKey, History]:
    """Return the variants that a project's keys ask for, on those tiles that show another."""

    def describe(history: History) -> object:
        return [(last.number, last.size, last.shape, last.strength) for last in history[-1:]]

    asked = shared_by_images(world, read_project_histories(world.settings))
    return {
        k: v for k, v in asked.items() if k in standing and describe(v) != describe(standing[k])
    }


def _dry_erosion(new: StoredTile, old: StoredTile, tile_size: float) -> StoredTile:
    if ERODED not in new.layers:
        return new
    moved = new.layers[GENERATED] - old.layers[GENERATED]
    return new.swap_sediment(dried(new.sediment, moved, tile_size))


def _make_ground(
    land: StoredLand, base: BuiltTiles, key: TileKey, turn: Regeneration
) -> Steps[BuiltTiles]:
    if base.land is None:
        return BuiltTiles(land.world, (yield from make_loose_variant(land.world, turn)))
    standing = {key: land.tiles[key].layers[GENERATED]}
    varied = yield from make_variant(land.world, land.stage, base.land, standing, turn)
    return BuiltTiles.of(land.world, land.stage, replace(varied, weights=base.land.weights))


def _vary_tile(land: StoredLand, key: TileKey, history: History) -> Steps[StoredTile]:
    """Return a tile with one variant of its own on its base, or for an empty history with none."""
    world, tile = land.world, land.tiles[key]
    ground = base = BuiltTiles.of(
        world, land.stage, land.assemble(TileRect.of(world).tile(key), True)
    )
    if land.stage < Stage.STITCH:
        ground = base = replace(base, land=None)
    for turn in list_repeatable(world, {key: history}) if land.stage > Stage.BLOCKOUT else ():
        ground = yield from _make_ground(land, base, key, turn)
    varied = tile.swap_layers(is_carved, cut_carved_layers(base, ground, key))
    return _dry_erosion(replace(varied, history=history), tile, world.settings.tile_size)


def _follow_pixels(
    old: StoredLand, new: StoredLand, afresh: Set[TileKey], warnings: list[str]
) -> Steps[tuple[StoredLand, set[TileKey]]]:
    """Return the new land with the old one's tiles, rebuilt where need be, and the rebuilt keys."""
    world, locked = new.world, old.locked
    tiles = {key: tile for key, tile in old.tiles.items() if world.contains(key)}
    kept = replace(old, tiles=tiles)
    varied = {key for key, tile in tiles.items() if tile.history}
    finders = kept.find_grids, locked.intersection, varied.intersection
    standing = Standing(old.world, old.stage, old.stale, tiles.keys(), *finders)
    plan, rebuilt = plan_tiles(standing, world, afresh), dict[TileKey, BuiltTiles]()
    lifted: dict[TileKey, Array] = {}
    if world.direct and plan.reshaped:  # all tiles, since some may be bent to a lock that is gone
        whole = (yield from build(world)).generated
        rebuilt = dict.fromkeys((tiles.keys() | plan.reshaped) - locked, whole)
    else:
        result = yield from rebuild_tiles(standing, world, plan)
        rebuilt = {key: ground for group, ground in result.groups for key in group}
        warnings += result.warnings
        lifted = result.lifted
    changed = {}
    for key, ground in rebuilt.items():
        tile = swap_ground(tiles.get(key, StoredTile({}, old.stage)), ground, key)
        tile = _dry_erosion(tile, tiles.get(key, tile), world.settings.tile_size)
        if key in lifted:
            tile = tile.swap_layers(
                LIFTED.__eq__, {LIFTED: lifted[key]} if lifted[key].any() else {}
            )
        changed[key] = replace(tile, stage=old.stage)
    return replace(new, tiles=tiles | changed, stale=plan.stale), set(changed)


def update_stored(
    land: StoredLand, painted: PaintedMaps, settings: Settings, afresh: Set[TileKey] = frozenset()
) -> Steps[tuple[StoredLand, list[str]]]:
    """Return the land as these maps and settings have it, and warnings. Little else moves.

    The tiles `afresh` are carved anew, even if they were deleted.
    """
    if settings.resolution != land.settings.resolution:
        land = yield from change_resolution(take_finer_survey(land, painted), settings.resolution)
    painted, warnings = read_as_built(painted, settings, land.settings, land.world), list[str]()
    new = replace(land, settings=settings, painted=painted)
    new, rebuilt = yield from _follow_pixels(land, new, afresh, warnings)
    histories = {key: tile.history for key, tile in new.tiles.items() if not tile.locked}
    variants = find_wanted_variants(new.world, histories)
    for key, history in variants.items():
        new = new.swap_tiles({key: (yield from _vary_tile(new, key, history))})
    new = yield from lay_features(new, rebuilt, variants.keys())
    if rebuilt or variants:
        new = yield from mend_seams(new, land.tiles.keys() - rebuilt - variants.keys())
    changed = {key for key, tile in new.tiles.items() if tile is not land.tiles.get(key)}
    return (yield from settle_land(new, changed)), warnings
