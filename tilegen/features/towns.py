"""The towns that the maps and the areas give, each with the place from which its village grows."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..geometry.drawn import drawn
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, around, connected_groups, marked_keys
from ..numerics.polylines import beside, closed, encloses, measure_area
from ..project.dictionary import TerrainType
from ..project.feature_settings import Feature
from .common.outlines import spread_probes
from .settlements.tract import measure_original

_PROBES, _MOST_PROBED_TILES = np.linspace(0.2, 0.8, 7), 9
_SHOREWARD_TILES, _ROOM_METRES, _AXIS_METRES = 0.2, 35, 45
"""How far a heart is drawn to water, and that it keeps from features and from a mirror's axis."""


class Town(NamedTuple):
    name: str
    kind: TerrainType
    tiles: tuple[TileKey, ...]
    """Those that are painted as it, or that an area covers the middle of."""
    places: Array
    """Some that are spread over it."""
    area: float
    """Square metres."""
    outline: Feature | None = None


def _find_painted(world: World, tiles: list[TileKey]) -> Town:
    size, keys = world.settings.tile_size, np.array(tiles)
    kinds = np.bincount(world.type_index[keys[:, 1], keys[:, 0]])
    places = ((keys + 0.5) @ (1, -1j) * size)[:, None] + size / 4 * 1j ** (np.arange(4) + 0.5)
    name, kind = "{}-{}".format(*tiles[0]), world.types[int(kinds.argmax())]
    return Town(name, kind, tuple(tiles), places.ravel(), len(tiles) * size**2)


def _find_drawn(world: World, area: Feature) -> Town:
    square_metres, size = abs(measure_area(area.line)), world.settings.tile_size
    places = np.append(spread_probes(area.line, square_metres**0.5 / 12), area.line[0])
    middles = (np.array(world.keys) + 0.5) @ (1, -1j) * size
    tiles = [world.keys[n] for n in np.flatnonzero(encloses(area.line, middles))]
    key = int(places.mean().real // size), int(-places.mean().imag // size)
    kind = world.types[world.area_type(area)]
    return Town(area.name, kind, tuple(tiles or [key]), places, square_metres, area)


@lru_cache(maxsize=4)
def list_towns(world: World) -> list[Town]:
    """Return the painted towns, the largest first, and then the areas of such a type."""
    if world.direct:
        return []
    settled = world.per_tile([kind.is_village for kind in world.types]) & (world.level > world.sea)
    groups = sorted(connected_groups(marked_keys(settled)), key=len, reverse=True)
    areas = (e for e in drawn(world, "area") if e["type"] and e["scatter"])
    return [
        *(_find_painted(world, tiles) for tiles in groups),
        *(_find_drawn(world, e) for e in areas if world.types[world.area_type(e)].is_village),
    ]


def find_heart(world: World, town: Town, in_original: bool = False) -> complex:
    """Return the middle of a town, or of its part that symmetry repeats, clear of features."""
    size, places = world.settings.tile_size, town.places
    if in_original and (is_own := measure_original(world, places) > 0).any():
        places = places[is_own]
    middle = complex(places.mean())
    if not town.outline:
        wet = [k for k in around(town.tiles) if world.contains(k) and world.open_water[k[::-1]]]
        ways = (np.reshape(wet, (-1, 2)) + 0.5) @ (1, -1j) * size - middle
        middle += _SHOREWARD_TILES * size * np.sum(ways / (np.abs(ways) + 1e-9)) / max(len(wet), 1)
        corners = np.array(town.tiles) @ (1, -1j) * size
        corners = corners[np.argsort(np.abs(corners + size * (0.5 - 0.5j) - middle))]
        within = size * (_PROBES - 1j * _PROBES[:, None]).ravel()
        places = (corners[:_MOST_PROBED_TILES, None] + within).ravel()
    costs = np.abs(places - middle)
    for feature in drawn(world, "river", "pad", "hole", "cliff"):
        is_closed = feature.syntax.shape.is_closed
        reach = _ROOM_METRES + (feature.widths.max() / 2 if feature.kind == "river" else 0)
        reach = reach // 2 if is_closed else reach
        away = beside(places, closed(feature.line) if is_closed else feature.line, reach).distance
        costs += 20 * (reach - away).clip(0)
        costs += 20 * reach * encloses(feature.line, places) if is_closed else 0
    if in_original:
        costs += 20 * (_AXIS_METRES - measure_original(world, places)).clip(0)
    return complex(places[costs.round(3).argmin()].round(2))
