"""Items that were planted by hand, as stands like a village's."""

from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from ..maps.world import World
from ..models.dressing import list_stand_ins
from ..numerics.arrays import TileKey
from ..project.climates import Dress
from ..project.settings import REALISTIC
from ..scatter.item_edits import ItemEdits, Planted
from .common.stand import STANDING, Stand


def _follow_climate(world: World, item: Planted, dress: Dress) -> Planted:
    """Return the item, as another of its rule's plants if its own does not grow in this dress."""
    if item.object or item.rule not in world.rules:
        return item
    is_realistic = world.settings.look == REALISTIC
    grown = _list_variants(world.rules[item.rule][1].model, dress, is_realistic)
    if any(model == item.model for model, _ in grown):
        return item
    model, variant = grown[round(1000 * item.turn) % len(grown)]
    return item._replace(model=model, variant=variant)


@lru_cache(maxsize=64)
def _list_variants(name: str, dress: Dress, is_realistic: bool) -> list[tuple[str, int]]:
    return [each[:2] for each in list_stand_ins(name, dress, is_realistic)]


def _find_dress(world: World, key: TileKey) -> Dress:
    return world.dress_of(world.type_of(key), world.level[key[::-1]])


def list_planted(world: World, edits: Mapping[TileKey, ItemEdits]) -> list[Stand]:
    """Return a stand for each model on each tile, in that tile's dress."""
    groups, stands = defaultdict[tuple[TileKey, str, str, str, float], list[Planted]](list), []
    for key, own in edits.items():
        dress = _find_dress(world, key)
        for each in (_follow_climate(world, item, dress) for item in own.planted):
            groups[key, each.model, each.object, each.rule, each.lean].append(each)
    for (key, model, name, rule, lean), planted in groups.items():
        x, y, variant, turn, size = np.array(
            [(*e[:2], e.variant, e.turn, e.size) for e in planted]
        ).T
        items = np.zeros(len(planted), STANDING)
        items["place"] = (x - 1j * y) * world.settings.tile_size
        items["facing"] = -1j * np.exp(1j * turn)  # a model faces its -Y
        items["variant"], items["size"] = variant, size
        kind, _, rule_name = rule.rpartition(".")
        source = (kind, rule_name) if rule else None
        stands.append(Stand("Items", model, items, name, source, _find_dress(world, key), lean))
    return stands
