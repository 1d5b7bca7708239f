"""The brush that adds, thins, erases and moves items, and where it plants."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.round_brush import RoundBrush
from ..maps.brush import Place
from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from ..numerics.noise import derive_seed, point_random
from ..project.scatter_rules import Rule
from .habitat import Habitat
from .item_edits import ANY_ITEM, PLACE_DECIMALS, Clearing, Planted
from .points import close_pairs, spread

ADD, THIN, ERASE, MOVE, DELETE = "ADD", "THIN", "ERASE", "MOVE", "DELETE"
_LOOSENESS, _LEAST_APART_METRES = 1.3, 1.0  # the former on a rule's spacing
_CLEAR_METRES = 1.0  # from roads and pads
Choice = tuple[str, int, str]
"""A built-in model and its variant, or else the name of an object of the user's."""


@dataclass(frozen=True)
class ItemBrush(RoundBrush):
    way: str
    width: float
    strength: float = 1
    rule: str = ""
    """As "forest.conifers". Without one it thins or erases all that is scattered."""

    def radius(self, world: World) -> float:
        return max(self.width, 0.1) / 2 / world.settings.tile_size


def _find_room(
    rule: Rule, stroke: Clearing, keys: Sequence[TileKey], ground: Habitat, standing: Array
) -> tuple[Array, Array]:
    """Return places under a stroke that suit a rule, and a name for each."""
    size, apart = ground.tile_size, max(_LOOSENESS * rule.spacing, _LEAST_APART_METRES)
    places, names = spread(np.array(keys), apart / size, stroke.seed)
    is_under = stroke._replace(rule=ANY_ITEM).mark(places, names)
    places, names = places[is_under], names[is_under]
    if not len(places):  # a click with a small brush plants one
        places, names = np.array(stroke.path[:1]), np.zeros(1, np.int64)
    on_tiles = np.isin(np.floor(places) @ (1, 1j), np.array(keys) @ (1, 1j))
    places, names = places[on_tiles], names[on_tiles]
    slopes = np.degrees(np.arctan(np.hypot(*ground.triangle(places)[1].T)))
    fits = (slopes <= rule.max_slope) & ~ground.is_wet(places)
    fits &= ground.is_off_features(places, _CLEAR_METRES)
    if len(places) and len(standing):
        reach = np.minimum(np.maximum(standing["spacing"], standing["radius"]), rule.spacing)
        walls = standing["radius"] + rule.spacing / 2 * rule.lanes
        reach = np.where(standing["is_building"], walls, reach)
        fits[close_pairs(places, standing["place"], reach / size)[0]] = False
    return places[fits], names[fits]


def plant_along(
    rule: Rule,
    stroke: Clearing,
    keys: Sequence[TileKey],
    ground: Habitat,
    standing: Array,
    choices: dict[Choice, float],
) -> list[Planted]:
    """Return new items of a rule under a stroke on these tiles, clear of those `standing`."""
    places, names = _find_room(rule, stroke, keys, ground, standing)
    pick, spin, growth = (point_random(names, derive_seed(stroke.seed, n)) for n in (1, 2, 3))
    models, sums = list(choices), np.cumsum(list(choices.values()))
    sizes = rule.min_size + (rule.max_size - rule.min_size) * growth
    columns = np.searchsorted(sums, pick * sums[-1]), (spin * math.tau).round(3), sizes.round(3)
    return [
        Planted._make((x, y, *models[n], stroke.rule, turn, size, rule.lean))
        for (x, y), n, turn, size in zip(
            places.round(PLACE_DECIMALS).tolist(), *(e.tolist() for e in columns), strict=True
        )
    ]


def round_place(place: Place) -> Place:
    return round(float(place[0]), PLACE_DECIMALS), round(float(place[1]), PLACE_DECIMALS)
