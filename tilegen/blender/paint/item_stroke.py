"""One stroke of the brush that adds, thins, erases and moves items, as a hand edit."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import bpy
import numpy as np
from bpy.types import Context, Object

from ...errors import InputError
from ...features.scattering import choose_stand_ins
from ...geometry.round_brush import coverage
from ...geometry.tile_rect import TileRect
from ...maps.brush import Place
from ...numerics.arrays import Array, TileKey, around
from ...numerics.polylines import simplified
from ...project.scatter_rules import Rule
from ...scatter.item_edits import ANY_ITEM, MOST_ON_A_TILE, Clearing, ItemEdits, Planted
from ...scatter.items import joined
from ...scatter.planting import (
    ADD,
    DELETE,
    ERASE,
    MOVE,
    Choice,
    ItemBrush,
    plant_along,
    round_place,
)
from ...steps import Steps
from ...surfaces.paint import SurfaceBrush
from ..data import journal
from ..data.models import load_users_models
from ..data.outcome import Outcome, count
from ..scatter.scatter import find_points_on_tiles, read_habitat
from ..scatter.stand_ins import identify_stand_in
from ..terrain.finding import require_terrain
from ..terrain.reader import TerrainReader
from .round_stroke import RoundStroke

_THINNED_SHARE, _SAME_METRES = 0.5, 0.02
_GRAB_METRES = 3.0
"""From an item's foot, within which it can be taken if it is no wider."""


def _describe_model(obj: Object) -> Choice:
    ours = identify_stand_in(obj)
    return (*ours, "") if ours else ("bush", 0, obj.name)


class ItemStroke(RoundStroke):
    def __init__(self, context: Context, brush: ItemBrush) -> None:
        # Its wet paint must show, however small it is.
        super().__init__(context, SurfaceBrush(None, brush.width))
        self.brush, reader = brush, TerrainReader(require_terrain(context))
        scattered = find_points_on_tiles(reader, self.world.keys).items()
        self._fixed |= {key for key, points in scattered if points.is_real}
        self._rule = self._find_rule() if brush.way == ADD else None
        self.taken: Planted | None = None
        """The single item that it moves or deletes, where that stands."""

    def _find_rule(self) -> tuple[Rule, str | None]:
        """Return the rule that it plants, and that's library."""
        for kind in self.world.types:
            for rule in (e for e in kind.scatter if f"{kind.name}.{e.name}" == self.brush.rule):
                return rule, kind.library
        raise InputError("Choose the rule whose items to add. If it is new, click Update first.")

    def _take(self, place: Place) -> Planted | None:
        """Return the item whose foot is nearest, if one is near enough."""
        reader, found = TerrainReader(require_terrain(bpy.context)), []
        keys = around([(int(place[0] // 1), int(place[1] // 1))])
        for key, points in find_points_on_tiles(reader, keys).items():
            items, models = points.read_items(key), points.models
            away = np.hypot(*(items["place"] - place).T) * self.world.settings.tile_size
            for n in np.flatnonzero(away < np.maximum(items["radius"], _GRAB_METRES)).tolist():
                if obj := models[items["model"][n]]:
                    found.append((away[n], key, items[n], obj))
        if not found:
            return None
        _, key, item, obj = min(found, key=lambda each: each[0])
        if key in self._fixed:
            self._skipped.add(key)
            return None
        turn, size = round(float(item["rotation"][2]), 3), round(float(item["size"]), 3)
        lean = float(item["rotation"][:2].any())
        (x, y), (model, variant, name) = round_place(item["place"]), _describe_model(obj)
        return Planted(x, y, model, variant, name, "", turn, size, lean)

    def _cover(self, start: Place, end: Place) -> dict[TileKey, Array]:
        if self.brush.way not in (MOVE, DELETE):
            return super()._cover(start, end)
        if self.paths == [[start]]:
            self.taken = self._take(start)
        return coverage(self._round, self.world, end, end) if self.taken else {}

    @property
    def destination(self) -> Place:
        """Where the item that it has taken would stand."""
        assert self.taken
        x, y = np.add(self.taken[:2], np.subtract(*self.ends[::-1])).tolist()
        return round_place((x, y))

    @property
    def is_empty(self) -> bool:
        if self.brush.way == MOVE:
            return not self.taken or self.ends[0] == self.ends[1]
        return not (self.taken or self.shares)

    def _list_strokes(self, edits: dict[TileKey, ItemEdits]) -> Iterable[Clearing]:
        brush, radius = self.brush, round(self.brush.radius(self.world), 6)
        share = {ERASE: 1, ADD: brush.strength}.get(brush.way, _THINNED_SHARE * brush.strength)
        # Another seed each time, or going over a place again would change nothing.
        seed = zlib.crc32(repr((self.ends, sorted(edits.items()))).encode())
        for path in filter(None, self.paths):
            line = simplified(np.array(path) @ (1, 1j), radius / 20)
            places = dict.fromkeys(round_place((e.real, e.imag)) for e in line)
            yield Clearing(tuple(places), radius, share, brush.rule, seed)

    def _plant(self, reader: TerrainReader, stroke: Clearing) -> list[Planted]:
        assert self._rule
        (rule, library), world, keys = self._rule, self.world, sorted(self.shares)
        own = load_users_models(rule.object, library) if rule.object else []
        choices: dict[Choice, float] = {(rule.model, 0, obj.name): 1 for obj in own}
        if not own:
            middle = keys[len(keys) // 2]
            dressed = replace(rule, dress=world.dress_of(world.type_of(middle)))
            weights = choose_stand_ins(world, dressed, {}).items()
            choices = {(each.model, each.number, ""): weight for each, weight in weights}
        rect = TileRect.enclosing(keys, world.settings.resolution).widened(1, world)
        near = find_points_on_tiles(reader, rect.keys).items()
        standing = joined([points.read_items(key) for key, points in near])
        return plant_along(rule, stroke, keys, read_habitat(reader, rect), standing, choices)

    def _edit_single(self, edits: dict[TileKey, ItemEdits]) -> list[Planted]:
        """Take the one item out of the edits. Return it in its new place, if it has one."""
        assert self.taken
        key, radius = _find_key(self.taken), _SAME_METRES / self.world.settings.tile_size
        edits[key] = edits[key].clear(Clearing((self.taken[:2],), radius, 1, ANY_ITEM))
        if self.brush.way == DELETE:
            return []
        x, y = self.destination
        if (key := _find_key(moved := self.taken._replace(x=x, y=y))) in self._fixed:
            raise InputError(f"Tile {key} is locked, joined or remodelled. Put the item elsewhere.")
        return [moved]

    def finish(self, context: Context) -> Steps[Outcome]:
        yield from ()
        terrain = require_terrain(context)
        keys = {*self.shares, *([_find_key(self.taken)] if self.taken else [])}
        edits = {key: terrain.placed[key].item_edits for key in keys & terrain.placed.keys()}
        planted = self._edit_single(edits) if self.taken else []
        for stroke in self._list_strokes(edits) if self.shares else ():
            if self.brush.way == ADD:
                planted += self._plant(TerrainReader(terrain), stroke)
            else:
                edits = {key: own.clear(stroke) for key, own in edits.items()}
        by_tile = defaultdict[TileKey, list[Planted]](list)
        for each in planted:
            by_tile[_find_key(each)].append(each)
        for key, new in by_tile.items():
            if key not in terrain.placed:
                raise InputError("There is no ground there. Put the item on a tile.")
            own = edits.get(key) or terrain.placed[key].item_edits
            edits[key] = own._replace(planted=(*own.planted, *new))
        for key, own in edits.items():
            if max(map(len, own)) > MOST_ON_A_TILE:
                raise InputError(
                    f"Tile {key} can have {MOST_ON_A_TILE:,} items or strokes by hand. Erase some, "
                    "or raise a rule's density instead."
                )
            terrain.placed[key].set_item_edits(own)
            journal.note_reshaped(terrain.placed[key].mesh)
        verbs = {
            ADD: f"Added {count(len(planted), 'item')}",
            MOVE: "Moved it",
            DELETE: "Deleted it",
        }
        return Outcome(verbs.get(self.brush.way, f"Cleared {count(len(edits))}"), self.warnings)


def _find_key(item: Planted) -> TileKey:
    return int(item.x // 1), int(item.y // 1)
