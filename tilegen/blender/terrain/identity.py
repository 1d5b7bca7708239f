"""A terrain's id. A duplicated terrain, or twin, has its own even while it shares the record."""

import hashlib
from dataclasses import replace

import bpy
from bpy.types import Object

from ..data.record import PROPERTY, store_record
from ..data.tile import Tile, get_block
from .terrain import SceneTerrain


def _find_twins(terrain: SceneTerrain) -> tuple[list[Object], list[Object]]:
    """Return the terrain's tiles, and those of a copy of all of it in this scene or another."""
    tiles = [tile.obj for tile in (terrain.placed | terrain.outside_map).values()]
    tiles += [tile.obj for tile in terrain.parked.values()]
    sharing = {o for o in bpy.data.objects if get_block(o) == terrain.block and Tile.of(o)}
    others = list(sharing.difference(tiles))
    return tiles, others if len(others) > len(tiles) / 2 else []


def _measure_renamed(objects: list[Object]) -> float:
    """Return the share of the objects that were renamed since they were built, as copies are."""
    return sum(not o.name.endswith(o[PROPERTY]["name"]) for o in objects) / max(len(objects), 1)


def _derive_id(terrain: SceneTerrain, objects: list[Object]) -> str:
    named = terrain.record.id + min(obj.name for obj in objects)
    return hashlib.sha256(named.encode()).hexdigest()[:32]


def get_terrain_id(terrain: SceneTerrain) -> str:
    tiles, twins = _find_twins(terrain)
    is_copy = twins and _measure_renamed(tiles) > _measure_renamed(twins)
    return _derive_id(terrain, tiles) if is_copy else terrain.record.id


def part_from_twin(terrain: SceneTerrain) -> str:
    """Return the id for a terrain that moves to a new record, and leave its twin another one."""
    identity, twins = get_terrain_id(terrain), _find_twins(terrain)[1]
    if twins and identity == terrain.record.id:
        store_record(replace(terrain.record, id=_derive_id(terrain, twins)), terrain.block)
    return identity
