"""Items that were planted by hand, as stands like a village's."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ..maps.world import World
from ..numerics.arrays import TileKey
from ..scatter.item_edits import ItemEdits, Planted
from .common.stand import STANDING, Stand


def list_planted(world: World, edits: Mapping[TileKey, ItemEdits]) -> list[Stand]:
    """Return a stand for each model on each tile, in that tile's dress."""
    groups, stands = defaultdict[tuple[TileKey, str, str, str, float], list[Planted]](list), []
    for key, own in edits.items():
        for each in own.planted:
            groups[key, each.model, each.object, each.rule, each.lean].append(each)
    for (key, model, name, rule, lean), planted in groups.items():
        x, y, variant, turn, size = np.array(
            [(*e[:2], e.variant, e.turn, e.size) for e in planted]
        ).T
        items = np.zeros(len(planted), STANDING)
        items["place"] = (x - 1j * y) * world.settings.tile_size
        items["facing"] = -1j * np.exp(1j * turn)  # a model faces its -Y
        items["variant"], items["size"] = variant, size
        dress = world.dress_of(world.type_of(key), world.level[key[::-1]])
        kind, _, rule_name = rule.rpartition(".")
        source = (kind, rule_name) if rule else None
        stands.append(Stand("Items", model, items, name, source, dress, lean))
    return stands
