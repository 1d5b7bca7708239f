"""Stepping some tiles to their next or previous variant."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import bpy
from bpy.types import Object

from ...errors import InputError
from ...geometry.seams import Tiles
from ...geometry.symmetry import flips, with_images
from ...geometry.tile_rect import TileRect, assemble
from ...land.rework.history import (
    History,
    Wish,
    list_regenerations,
    plan_regeneration,
    undo_last_variant,
)
from ...land.rework.previews import Previews
from ...land.rework.recarving import mark_water_edges
from ...land.rework.rim_fit import find_held_vertices, fit_tiles
from ...land.rework.variants import (
    apply_variants,
    can_vary,
    check_can_vary,
    make_loose_variant,
    make_variant,
)
from ...land.stage import Stage
from ...look.channels import BASE, GENERATED
from ...numerics.arrays import TileKey, around, connected_groups
from ...pipeline.build import BuiltTiles
from ...steps import Progress, Steps
from ...stored.finished import is_relaid
from ...stored.water import spare_relaid
from ..data import journal
from ..data import layers as mesh_layers
from ..data import mesh as meshes
from ..data.mesh_layers import view_layers
from ..data.outcome import Outcome, count, list_names, report_left_alone
from ..data.record import TerrainRecord, read_record
from ..data.tile import Tile, get_block
from ..erosion.sediment import report_kept_erosion
from ..terrain.edits import report_locked
from ..terrain.finding import check_changeable, require_terrain
from ..terrain.patches import read_land, write_patch
from ..terrain.terrain import SceneTerrain
from ..terrain.tile_writer import Stack

_NO_WISH = Wish()


@dataclass(frozen=True)
class _Choice:
    """The selected tiles that may change. They are found without looking at any other tile."""

    record: TerrainRecord
    tiles: dict[TileKey, Tile]
    warnings: list[str]


def _add_mirror_images(chosen: list[Tile]) -> list[Tile]:
    """Return the tiles and their images in a symmetric map, which must change with them."""
    terrain = SceneTerrain(bpy.context.scene, get_block(chosen[0].obj), chosen[0].obj)
    keys = {tile.key for tile in chosen}
    images = with_images(terrain.record.world, keys) - keys
    if joined := sorted(images & terrain.parked.keys()):
        raise InputError(f"Tile {joined[0]} must change too, as an image. Split it off first.")
    return chosen + [terrain.placed[key] for key in sorted(images) if key in terrain.placed]


def _choose_tiles(objects: list[Object]) -> _Choice:
    """Return the tiles among the objects that may change, or raise InputError if there are none."""
    check_changeable(objects)
    chosen = [tile for obj in objects if (tile := Tile.of(obj))]
    if not chosen:
        require_terrain(bpy.context)  # which may know a better reason
        raise InputError("No tile is selected. Click a tile first; split it off if it is joined.")
    blocks = {get_block(tile.obj) for tile in chosen}
    if len(blocks) > 1:
        raise InputError("The selected tiles belong to several terrains. Select those of one.")
    record = read_record(blocks.pop())
    if outside := [tile.obj for tile in chosen if not record.world.contains(tile.key)]:
        raise InputError(f"{list_names(outside)}: outside the map. Select tiles within it.")
    if flips(record.world):
        chosen = _add_mirror_images(chosen)
    damaged = [t.obj for t in chosen if not meshes.is_intact(t.mesh, record.settings.resolution)]
    locked = [tile.obj for tile in chosen if tile.locked]
    tiles = {t.key: t for t in reversed(chosen) if t.obj not in damaged and not t.locked}
    if not tiles and locked:
        raise InputError(f"{list_names(locked)}: locked. Unlock it first.")
    if not tiles:
        raise InputError(
            f"{report_left_alone(damaged)[0]}. Delete it and Generate to get a new one."
        )
    return _Choice(record, tiles, report_left_alone(damaged) + report_locked(locked))


def _check_in_place(terrain: SceneTerrain, objects: list[Object]) -> None:
    """Raise InputError for a copy of a tile, or one out of place, since it has no neighbours."""
    if strays := [obj for obj in terrain.strays if obj in objects]:
        raise InputError(f"{list_names(strays)}: a copy, or out of place. Select the tile itself.")


def _read_heights(tiles: Mapping[TileKey, Tile], name: str) -> Tiles:
    return {key: meshes.read_grid(tile.mesh, name) for key, tile in tiles.items()}


def _find_stage(tiles: Mapping[TileKey, Tile]) -> Stage:
    return max(tile.stage for tile in tiles.values())


def _is_varied(history: History) -> bool:
    """Return whether the tile shows a variant that is not yet part of its base."""
    return bool(history) and not history[-1].baked


def _spare_relaid_water(tiles: Mapping[TileKey, Tile], surface: BuiltTiles) -> BuiltTiles:
    """Return a variant with the ground as it stands under and beside any water that was relaid."""
    grids, land = view_layers(tiles), surface.land
    if not (land and any(map(is_relaid, grids.values()))):
        return surface
    return BuiltTiles.of(surface.world, Stage.BLUR, spare_relaid(land, grids))


def _write_variant(
    tiles: dict[TileKey, Tile], surface: BuiltTiles, histories: Mapping[TileKey, History]
) -> None:
    """Write the tiles' new ground and histories, and keep or restore their base layers."""
    rect = TileRect.enclosing(tiles, surface.world.settings.resolution)
    shared = find_held_vertices(surface.world, rect, list(tiles), 0) & (surface.land is not None)
    # A variant keeps all water, and so other tiles.
    if is_varied := any(map(_is_varied, histories.values())):
        surface = _spare_relaid_water(tiles, surface)
    for tile in tiles.values():
        tile.unshare()
        if is_varied:
            journal.get_watered().add(tile.mesh)
        if not _is_varied(tile.history):
            mesh_layers.keep_as_base(tile.mesh, mesh_layers.read_layers(tile.mesh))
    stacks = {tile: Stack(generated=surface.tiles[key]) for key, tile in tiles.items()}
    write_patch(stacks, surface, rect, shared)
    for key, tile in tiles.items():
        tile.set_history(histories[key])
        if not _is_varied(histories[key]):
            mesh_layers.restore_base(tile.mesh)


def _advance_group(
    record: TerrainRecord, tiles: dict[TileKey, Tile], core: list[TileKey], wish: Wish
) -> Steps[None]:
    """Give one group of tiles its next variant. Those not in `core` change only in a band."""
    world, stage = record.world, _find_stage(tiles)
    old_histories = {key: tile.history for key, tile in tiles.items()}
    turn, histories = plan_regeneration(old_histories, core, wish)
    if stage == Stage.DETAIL:
        surface = BuiltTiles(world, (yield from make_loose_variant(world, turn)))
    else:
        base = read_land(record, tiles, TileRect.enclosing(tiles, record.settings.resolution), True)
        land = yield from make_variant(world, stage, base, _read_heights(tiles, GENERATED), turn)
        surface = BuiltTiles.of(world, record.stage, replace(land, weights=base.weights))
    _write_variant(tiles, surface, histories)


def _choose_variable_tiles(objects: list[Object], wish: Wish) -> _Choice:
    """Return the tiles among the objects that have variants, or raise InputError."""
    choice = _choose_tiles(objects)
    world, tiles = choice.record.world, choice.tiles
    check_can_vary(world, choice.record.stage, sorted(tiles), wish)
    if unvarying := [tiles.pop(key).obj for key in list(tiles) if not can_vary(world, key)]:
        choice.warnings.append(f"Flat or without dispersion, so unchanged: {list_names(unvarying)}")
    return choice


def preview_variants(objects: list[Object]) -> Previews:
    """Return what Regenerate would make of the objects' first group of tiles. Nothing changes."""
    choice = _choose_variable_tiles(objects, _NO_WISH)
    tiles = {key: choice.tiles[key] for key in connected_groups(choice.tiles)[0]}
    rect = TileRect.enclosing(tiles, choice.record.settings.resolution)
    base, heights = read_land(choice.record, tiles, rect, True), _read_heights(tiles, GENERATED)
    histories = {key: tile.history for key, tile in tiles.items()}
    return Previews(choice.record.world, _find_stage(tiles), base, heights, histories)


def regenerate_tiles(
    objects: list[Object], borders_in: SceneTerrain | None = None, wish: Wish = _NO_WISH
) -> Steps[Outcome]:
    """Give the tiles their next variant. User edits are kept on top of the new ground.

    Touching tiles are regenerated as one group. If their terrain is given as `borders_in`, a band
    of the neighbours is renewed too. Else no other tile is even read.
    """
    if borders_in:
        _check_in_place(borders_in, objects)
    choice = _choose_variable_tiles(objects, wish)
    world, tiles, warnings = choice.record.world, choice.tiles, choice.warnings
    warnings += report_kept_erosion(sum(tile.is_eroded for tile in tiles.values()))
    fringe = {}
    if borders_in and choice.record.stage >= Stage.STITCH:
        near = borders_in.find_intact(around(tiles).difference(tiles))
        fringe = {key: t for key, t in near.items() if can_vary(world, key) and not t.locked}
    members = fringe | tiles
    groups = connected_groups(members)
    for done, group in enumerate(groups):
        yield Progress("Regenerating", done / len(groups))
        core = [key for key in group if key in tiles]
        yield from _advance_group(choice.record, {key: members[key] for key in group}, core, wish)
    more = f" and the borders of {count(len(fringe), 'neighbour')}" if fringe else ""
    return Outcome(f"Regenerated {count(len(tiles))}{more}", warnings)


def _add_linked_histories(terrain: SceneTerrain, histories: dict[TileKey, History]) -> None:
    """Add the histories of all tiles that were regenerated in a group with any of these."""
    front = set(histories)
    while front:
        shared = {step.identity for key in front for step in histories[key] if step.size > 1}
        near = terrain.find_intact(around(front).difference(histories)) if shared else {}
        front = {k for k, t in near.items() if any(step.identity in shared for step in t.history)}
        histories |= {key: near[key].history for key in front}


def _take_group_back(terrain: SceneTerrain, tiles: dict[TileKey, Tile]) -> Steps[None]:
    """Take one group back by one variant, by replaying the earlier variants on its base."""
    record, world, resolution = terrain.record, terrain.record.world, terrain.settings.resolution
    histories = {key: undo_last_variant(tile.history) for key, tile in tiles.items()}
    _add_linked_histories(terrain, histories)
    involved = terrain.find_intact(histories) | tiles
    if _find_stage(tiles) == Stage.DETAIL:
        loose = _read_heights(tiles, BASE)
        for turn in list_regenerations(histories):
            loose |= yield from make_loose_variant(world, turn)
        _write_variant(tiles, BuiltTiles(world, loose), histories)
        return
    base = read_land(record, involved, TileRect.enclosing(involved, resolution), True)
    rect = TileRect.enclosing(tiles, resolution)
    land = (yield from apply_variants(world, _find_stage(tiles), base, histories)).part(rect)
    held = find_held_vertices(world, rect, list(tiles), 1)
    held = (held | mark_water_edges(land.water) if land.water else held) & rect.cover(tiles)
    # Exact, unless the rim has been regenerated since. That bends the ground, but not its water.
    fitted = fit_tiles(world, _read_heights(tiles, GENERATED), land.heights, land.heights, held)
    land = replace(land, heights=assemble(fitted, rect))
    _write_variant(tiles, BuiltTiles.of(world, record.stage, land), histories)


def restore_previous_variant(terrain: SceneTerrain, objects: list[Object]) -> Steps[Outcome]:
    """Take the tiles one variant back, with any neighbours' bands that changed with them."""
    _check_in_place(terrain, objects)
    choice = _choose_tiles(objects)
    tiles = {key: tile for key, tile in choice.tiles.items() if _is_varied(tile.history)}
    if not tiles:
        raise InputError(
            f"{list_names(tile.obj for tile in choice.tiles.values())}: there is no earlier "
            "variant since it was generated or updated. Regenerate makes the next one."
        )
    undone = {tile.history[-1].identity for tile in tiles.values()}
    fringe = {
        key: tile
        for key, tile in terrain.find_intact(around(tiles)).items()
        if _is_varied(history := tile.history) and not tile.locked
        if history[-1].fringe and history[-1].identity in undone
    }
    members = fringe | tiles
    for group in connected_groups(members):
        yield from _take_group_back(terrain, {key: members[key] for key in group})
    return Outcome(f"Stepped {count(len(tiles))} back", choice.warnings)
