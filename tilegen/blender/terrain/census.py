"""Sorting a scene's objects into a terrain's tiles, its other objects, and the user's.

An action sorts them once, and again only if one is added or removed or its properties change.
Nothing is kept between actions, since a script can change a property without any sign.
"""

from itertools import chain

import numpy as np
from bpy.types import Object, Scene, Text

from ..data import journal
from ..data.feature_curve import FEATURE, is_feature
from ..data.record import PROPERTY
from ..data.tile import Tile


class Census:
    """A scene's objects, sorted by what they store. Its lists are shared, so change none.

    `members` are the terrain's objects, and `bystanders` belong to no terrain. `claims` are the
    members that say they are a tile, and `indices` their places among `objects`.
    """

    def __init__(self, objects: list[Object], block: Text) -> None:
        self.objects = objects
        self.members: list[Object] = []
        self.bystanders: list[Object] = []
        self.not_tiles: list[Object] = []
        claims: dict[int, Tile] = {}
        for index, obj in enumerate(objects):
            if (stored := obj.get(PROPERTY)) is None or not hasattr(stored, "get"):
                self.bystanders.append(obj)
            elif stored.get("terrain") == block and obj.type == "MESH" and not obj.library:
                self.members.append(obj)
                if (x := stored.get("x")) is not None:
                    claims[index] = Tile(obj, (x, stored["y"]))
                else:
                    self.not_tiles.append(obj)
        # Appending a joined object puts its parked tiles into the scene too.
        parts = (part for obj in self.not_tiles for part in obj[PROPERTY].get("parts", ()))
        if parked := {part.get("object") for part in parts}:
            claims = {index: tile for index, tile in claims.items() if tile.obj not in parked}
            self.members = [obj for obj in self.members if obj not in parked]
        self.claims, self.indices = list(claims.values()), np.array(list(claims), np.intp)
        self.claimants, keys = [t.obj for t in self.claims], [t.key for t in self.claims]
        self.keys = np.fromiter(chain.from_iterable(keys), int).reshape(-1, 2)
        self.by_key = dict(zip(keys, self.claims, strict=True))
        self.has_copies = len(self.by_key) < len(keys)


def take_census(scene: Scene, block: Text) -> Census:
    objects, cache = scene.objects.values(), journal.get_cache()
    census: Census | None = cache.get(block)
    if census is None or census.objects != objects:
        census = cache[block] = Census(objects, block)
    return census


def find_feature_curves(scene: Scene) -> list[Object]:
    objects, cache = scene.objects.values(), journal.get_cache()
    if cache.get(FEATURE, ((), ()))[0] != objects:
        cache[FEATURE] = objects, [obj for obj in objects if FEATURE in obj and is_feature(obj)]
    return list(cache[FEATURE][1])
