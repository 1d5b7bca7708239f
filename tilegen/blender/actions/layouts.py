"""Regenerate and Previous Variant on a town's tiles, which give its village another layout."""

from collections.abc import Callable
from dataclasses import replace

import bpy
from bpy.types import Object

from ...errors import InputError
from ...features.towns import Town, list_towns
from ...geometry.symmetry import with_images
from ...geometry.tile_rect import tile_name
from ...land.rework.variants import can_vary
from ...land.stage import Stage
from ...numerics.arrays import TileKey
from ...project.overrides import overridden, tile_setting
from ...steps import Steps
from ..data.outcome import Outcome, count
from ..data.record import read_record
from ..data.tile import Tile, get_block
from ..features.surroundings import read_surroundings
from ..migration.old_villages import give_up_old_towns
from ..project.panel_settings import read_panel, write_panel
from ..terrain.terrain import SceneTerrain
from .update import update_terrain


def _find_towns(tiles: list[Tile]) -> list[Town]:
    """Return the towns with villages that any of the tiles belongs to, if all are one terrain's."""
    if len(blocks := {get_block(tile.obj) for tile in tiles}) != 1:
        return []
    record = read_record(blocks.pop())
    if record.stage < Stage.BLUR or not record.settings.scatter:
        return []
    keys = with_images(record.world, (tile.key for tile in tiles))
    return [town for town in list_towns(record.world) if keys.intersection(town.tiles)]


def _step_layouts(terrain: SceneTerrain, towns: list[Town], step: int) -> Steps[Outcome]:
    """Give villages their next layout or their last. One that 0.2 saved gets its first."""
    world, settings = terrain.record.world, terrain.settings
    numbers, changes = overridden(settings.changes, "layout"), dict[str, int | None]()
    every: set[TileKey] = {key for town in towns for key in town.tiles}
    if held := sorted(every & read_surroundings(terrain).held):
        raise InputError(
            f"{tile_name(held[0])} is locked or has items that were made real, so its village "
            "stays as it is. Unlock it, or delete those."
        )
    for keys in (with_images(world, town.tiles) for town in towns):
        number = max(numbers.get(key, 0) for key in keys) + step
        number = 0 if keys & world.old_towns.tiles and step > 0 else number
        if number < 0:
            raise InputError("This village has its first layout. Regenerate makes the next one.")
        changes |= {tile_setting(key, "layout"): None for key in keys}
        changes[tile_setting(min(keys), "layout")] = number or None
    terrain = give_up_old_towns(terrain, every)

    def apply(values: dict[str, object]) -> dict[str, object]:
        merged = {**values, **changes}
        return {key: v for key, v in merged.items() if v is not None or key not in changes}

    panel = dict(read_panel(terrain.scene))
    settings = replace(settings, changes=apply(dict(settings.changes)))
    outcome = yield from update_terrain(terrain, terrain.record.painted, settings)
    write_panel(terrain.scene, apply(panel), outcome.block)
    villages = len({min(with_images(world, town.tiles)) for town in towns})
    return replace(outcome, message=f"Laid out {count(villages, 'village')} again")


def vary_with_villages(
    objects: list[Object], step: int, vary: Callable[[list[Object]], Steps[Outcome]]
) -> Steps[Outcome]:
    """Step the villages of any town tiles, and `vary` the ground of all the tiles that can."""
    tiles = [tile for obj in objects if (tile := Tile.of(obj))]
    if not (towns := _find_towns(tiles)):
        return (yield from vary(objects))
    terrain = SceneTerrain(bpy.context.scene, get_block(tiles[0].obj), tiles[0].obj)
    world, own = terrain.record.world, {key for town in towns for key in town.tiles}
    others = [e.obj for e in tiles if e.key not in own or can_vary(world, e.key)]
    outcomes = [(yield from vary(others))] if others else []
    outcomes.append((yield from _step_layouts(terrain.read_again(), towns, step)))
    warnings = [each for outcome in outcomes for each in outcome.warnings]
    return Outcome(". ".join(each.message for each in outcomes), warnings)
