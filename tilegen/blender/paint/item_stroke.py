"""One stroke of the brush that adds, thins, erases and moves items, as a hand edit."""

import math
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
from ...geometry.symmetry import with_images
from ...geometry.tile_rect import TileRect
from ...maps.brush import Place
from ...models.dressing import StandIn
from ...numerics.arrays import Array, TileKey, around
from ...numerics.polylines import simplified
from ...scatter.item_edits import ANY_ITEM, MOST_ON_A_TILE, Clearing, ItemEdits, Planted
from ...scatter.items import Extent, joined
from ...scatter.mirrored import list_stroke_images, with_planted_images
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
from ..data.family import index_children
from ..data.models import load_users_models, read_outline
from ..data.outcome import Outcome, count
from ..scatter.scatter import find_points_on_tiles, read_habitat
from ..scatter.stand_ins import identify_stand_in
from ..terrain.finding import require_terrain
from ..terrain.reader import TerrainReader
from .canvas import find_tile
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
        needs_rule = brush.way == ADD or (brush.rule and brush.way not in (MOVE, DELETE))
        if needs_rule and brush.rule not in self.world.rules:
            raise InputError(
                "Choose the rule whose items to add or take. If it is new, click Generate from "
                "Maps first."
            )
        self._same = _SAME_METRES / self.world.settings.tile_size
        self.taken: Planted | None = None
        """The single item that it moves or deletes, where that stands."""

    def _list_choices(self, name: str, key: TileKey) -> dict[Choice, float]:
        """Return what a rule plants on a tile, with weights."""
        (kind, rule), world = self.world.rules[name], self.world
        if rule.object and (own := load_users_models(rule.object, kind.find_library(rule.object))):
            return {(rule.model, 0, obj.name): 1 for obj in own}
        dressed = replace(rule, dress=world.dress_of(world.type_of(key)))
        weights = choose_stand_ins(world, dressed, {}).items()
        return {(each.model, each.number, ""): weight for each, weight in weights}

    def _guess_rule(self, choice: Choice, key: TileKey) -> str:
        """Return a rule that scatters this model, the tile's own first. Items do not store it."""
        rules, own = self.world.rules, self.world.type_of(key)
        for name in sorted(rules, key=lambda each: rules[each][0] is not own):
            found = () if rules[name][1].lanes else self._list_choices(name, key)
            if any(each[2] == choice[2] if choice[2] else each == choice for each in found):
                return name
        return ""

    def _take(self, place: Place) -> Planted | None:
        """Return the item whose foot is nearest, if one is near enough."""
        reader, found = TerrainReader(require_terrain(bpy.context)), []
        keys = around([find_tile(place)])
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
        by_hand = reader.terrain.placed[key].item_edits.planted
        rules = (e.rule for e in by_hand if math.dist(e[:2], (x, y)) < self._same)
        is_scattered = item["spacing"] > 0 and not item["is_building"]
        rule = next(rules, self._guess_rule((model, variant, name), key) if is_scattered else "")
        return Planted(x, y, model, variant, name, rule, turn, size, lean)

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
        world, keys = self.world, sorted(self.shares)
        rule = world.rules[self.brush.rule][1]
        choices = self._list_choices(self.brush.rule, keys[len(keys) // 2])
        if rule.lanes:  # a building's spacing comes from its plot, which these lack
            width = 2 * rule.max_size * max(map(_measure_radius, choices))
            rule = replace(rule, spacing=max(rule.spacing, width))
        rect = TileRect.enclosing(keys, world.settings.resolution).widened(1, world)
        near = find_points_on_tiles(reader, rect.keys).items()
        standing = joined([points.read_items(key) for key, points in near])
        planted = plant_along(rule, stroke, keys, read_habitat(reader, rect), standing, choices)
        return with_planted_images(world, planted, rule.spacing)

    def _edit_single(self, edits: dict[TileKey, ItemEdits]) -> list[Planted]:
        """Take the one item out of the edits. Return it in its new place, if it has one."""
        assert self.taken
        taking = Clearing((self.taken[:2],), self._same, 1, ANY_ITEM)
        for image in list_stroke_images(self.world, taking):
            if (key := find_tile(image.path[0])) in edits:
                edits[key] = edits[key].clear(image)
        if self.brush.way == DELETE:
            return []
        x, y = self.destination
        if (key := find_tile((x, y))) in self._fixed:
            raise InputError(f"Tile {key} is locked, joined or remodelled. Put the item elsewhere.")
        return with_planted_images(self.world, [self.taken._replace(x=x, y=y)], _GRAB_METRES)

    def finish(self, context: Context) -> Steps[Outcome]:
        yield from ()
        terrain = require_terrain(context)
        keys = {*self.shares, *([find_tile(self.taken)] if self.taken else [])}
        keys = with_images(self.world, keys) - self._fixed
        edits = {key: terrain.placed[key].item_edits for key in keys & terrain.placed.keys()}
        planted = self._edit_single(edits) if self.taken else []
        for stroke in self._list_strokes(edits) if self.shares else ():
            if self.brush.way == ADD:
                planted += self._plant(TerrainReader(terrain), stroke)
                continue
            for image in list_stroke_images(self.world, stroke):
                edits |= {key: own.clear(image) for key, own in edits.items() if image.reaches(key)}
        by_tile = defaultdict[TileKey, list[Planted]](list)
        for each in (each for each in planted if find_tile(each) not in self._fixed):
            by_tile[find_tile(each)].append(each)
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
        cleared = f"Took {self.brush.rule or 'scattered items'} off {count(len(edits))}"
        return Outcome(verbs.get(self.brush.way, cleared), self.warnings)


def _measure_radius(choice: Choice) -> float:
    model, variant, name = choice
    if name:
        return Extent.of(read_outline(bpy.data.objects[name], index_children())).radius
    return Extent.of(StandIn(model, variant).build_solid().triangles.reshape(-1, 3)).radius
