"""The items of a village or an estate: its buildings, fences, hedges, trees and small things."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...models.props import PIECE_METRES
from ...numerics.arrays import Array
from ...numerics.noise import point_random
from ...numerics.polylines import beside, closed, distances, encloses, measure_area
from ..common.course import Course
from ..common.stand import STANDING, Stand
from .choosing import read_rules
from .things import CROPS, ITEMS, Thing, What, list_standing, list_things, measure_outside

_GARDEN_HEDGE, _FIELD_HEDGE = (0.95, 0.5), (1.75, 1.0)
"""Metres from one bush to the next, and their size."""
_TREE_SHARE, _ORCHARD_METRES, _STACK_METRES = 0.03, (9, 7.5), (24, 19)
_ROOM_METRES = 1.2
"""Round an object of the user's."""


def _draw_luck(places: Array, seed: int) -> Array:
    """Return a share for each place, from their order and span, which a mirror image has too."""
    span = round(float(np.abs(places[1:] - places[:-1]).sum()), 1)
    return point_random(np.arange(len(places)) + int(10_000 * span), seed)


def _make_plants(places: Array, size: float, spread: float, variant: int = -1) -> Array:
    own = np.zeros(len(places), STANDING)
    own["place"], own["variant"] = places, variant
    own["facing"] = np.exp(2j * np.pi * _draw_luck(places, 1))
    own["size"] = size * (1 + spread * (2 * _draw_luck(places, 2) - 1))
    return own


def _plant_hedge(hedge: Thing) -> Iterator[tuple[str, Array]]:
    (apart, size), stations = _GARDEN_HEDGE if hedge.plot else _FIELD_HEDGE, distances(hedge.points)
    at = np.linspace(0.4, stations[-1] - 0.4, max(round(stations[-1] / apart), 2))
    places = np.interp(at + 0.3 * apart * (_draw_luck(at, 3) - 0.5), stations, hedge.points)
    yield "bush", _make_plants(places, size, 0.25)
    trees = places[:0] if hedge.plot else places[_draw_luck(places, 4) < _TREE_SHARE]
    yield "broadleaf", _make_plants(trees, 0.85, 0.3) if len(trees) else np.zeros(0, STANDING)


def _join_pieces(line: Array) -> Array:
    counts = np.cumsum([0, *np.maximum(np.rint(np.abs(np.diff(line)) / PIECE_METRES), 1)])
    ends = np.interp(np.arange(counts[-1] + 1), counts, line)
    own, ways = np.zeros(len(ends) - 1, STANDING), np.diff(ends)
    own["place"], own["half"] = ends[:-1] + ways / 2, ways / 2
    own["facing"], own["size"] = -1j * ways, np.abs(ways) / PIECE_METRES
    return own[np.abs(ways) > 0.3 * PIECE_METRES]


def find_furrows(field: Thing) -> complex:
    """Return the unit step along a field's rows. In a mirror image, they are turned back."""
    first, hand = field.points[1] - field.points[0], np.sign(measure_area(field.points))
    return complex(first / abs(first) * np.exp(-1j * hand * field.size))


def _fill_field(field: Thing, apart: tuple[float, float]) -> Array:
    """Return the places of a lattice that lie well within a field."""
    way = find_furrows(field)
    own = (field.points - (middle := field.points.mean())) / way
    x, y = (
        np.arange(-(count := np.abs(axis).max() // step), count + 1) * step
        for axis, step in zip((own.real, own.imag), apart, strict=True)
    )
    places = (middle + way * (x + 1j * y[:, None])).ravel()
    is_clear = np.isinf(beside(places, closed(field.points), 3).distance)
    return places[encloses(field.points, places) & is_clear]


def _list_items(course: Course) -> Iterator[tuple[str, Array]]:
    for each in list_standing(course, What.ITEM):
        variant = -1 if ITEMS[each.model] == "bush" else 0
        row = each.points[0], each.facing, each.size, variant, 0, 0
        yield ITEMS[each.model], np.array([row], STANDING)
    for each in list_standing(course, What.BOUNDARY):
        if (model := ITEMS[each.model]) == "bush":
            yield from _plant_hedge(each)
        else:
            yield model, _join_pieces(each.points)
    for each in list_standing(course, What.FIELD):
        if CROPS[each.model] == "orchard":
            yield "broadleaf", _make_plants(_fill_field(each, _ORCHARD_METRES), 0.42, 0.15, 0)
        elif CROPS[each.model] == "hay":
            yield "haystack", _make_plants(_fill_field(each, _STACK_METRES), 0.6, 0.15)


def list_stands(course: Course) -> list[Stand]:
    name, by_model = course.feature.name, defaultdict[str, list[Array]](list)
    objects = list_things(course, What.OBJECT)
    for model, own in _list_items(course):
        for each in objects:
            own = own[measure_outside(each.points, own["place"]) > _ROOM_METRES]
        by_model[model] += [own] * bool(len(own))
    stands = [Stand(name, model, np.concatenate(own)) for model, own in by_model.items() if own]
    buildings = list_standing(course, What.BUILDING)
    for number, rule in enumerate(read_rules(course.feature)):
        rows = [
            (e.points.mean(), e.facing, e.size, e.variant, 0, complex(*abs(np.diff(e.points[:3]))))
            for e in buildings
            if e.model == number
        ]
        if rows:
            own, source = np.array(rows, STANDING), (course.feature["type"], rule.name)
            stands.append(Stand(name, rule.model, own, rule.object or "", source))
    return stands
