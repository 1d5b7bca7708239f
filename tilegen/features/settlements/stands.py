"""The items of a village or an estate: its buildings, fences, hedges, trees and small things."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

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


def _name_places(places: Array) -> Array:
    """Return a number for each place, from their order and span, which a mirror image has too."""
    span = round(float(np.abs(places[1:] - places[:-1]).sum()), 1)
    return np.arange(len(places)) + int(10_000 * span)


def _make_plants(
    runs: Sequence[Array], size: Array | float, spread: float, variant: int = -1
) -> Array:
    """Return the plants at several runs of places, each of which has its own luck."""
    names = np.concatenate([_name_places(each) for each in runs])
    own = np.zeros(len(names), STANDING)
    own["place"], own["variant"] = np.concatenate(runs), variant
    own["facing"] = np.exp(2j * np.pi * point_random(names, 1))
    own["size"] = size * (1 + spread * (2 * point_random(names, 2) - 1))
    return own


def _draw_luck(runs: Sequence[Array], seed: int) -> list[Array]:
    """Return a share for each place of each run."""
    luck = point_random(np.concatenate([_name_places(each) for each in runs]), seed)
    return np.split(luck, np.cumsum([len(each) for each in runs[:-1]], dtype=int))


def _plant_hedges(hedges: Sequence[Thing]) -> Iterator[tuple[str, Array]]:
    aparts, sizes = np.array([_GARDEN_HEDGE if e.plot else _FIELD_HEDGE for e in hedges]).T
    stations = [distances(each.points) for each in hedges]
    evenly = [
        np.linspace(0.4, own[-1] - 0.4, max(round(own[-1] / apart), 2))
        for own, apart in zip(stations, aparts.tolist(), strict=True)
    ]
    each_hedge = zip(hedges, stations, evenly, aparts.tolist(), _draw_luck(evenly, 3), strict=True)
    bushes = [
        np.interp(at + 0.3 * apart * (luck - 0.5), own, hedge.points)
        for hedge, own, at, apart, luck in each_hedge
    ]
    yield "bush", _make_plants(bushes, sizes.repeat([len(each) for each in bushes]), 0.25)
    if wild := [own for own, hedge in zip(bushes, hedges, strict=True) if not hedge.plot]:
        trees = [e[luck < _TREE_SHARE] for e, luck in zip(wild, _draw_luck(wild, 4), strict=True)]
        yield "broadleaf", _make_plants(trees, 0.85, 0.3)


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
    boundaries = list_standing(course, What.BOUNDARY)
    if hedges := [each for each in boundaries if ITEMS[each.model] == "bush"]:
        yield from _plant_hedges(hedges)
    for each in (each for each in boundaries if ITEMS[each.model] != "bush"):
        yield ITEMS[each.model], _join_pieces(each.points)
    for each in list_standing(course, What.FIELD):
        if CROPS[each.model] == "orchard":
            yield "broadleaf", _make_plants([_fill_field(each, _ORCHARD_METRES)], 0.42, 0.15, 0)
        elif CROPS[each.model] == "hay":
            yield "haystack", _make_plants([_fill_field(each, _STACK_METRES)], 0.6, 0.15)


def _join_standing(parts: Sequence[Array]) -> Array:
    """They are copied as bytes, as numpy would match the fields of every part."""
    return np.concatenate([each.view(np.uint8) for each in parts]).view(STANDING)


def list_stands(course: Course) -> list[Stand]:
    name, by_model = course.feature.name, defaultdict[str, list[Array]](list)
    objects = list_things(course, What.OBJECT)
    for model, own in _list_items(course):
        for each in objects:
            own = own[measure_outside(each.points, own["place"]) > _ROOM_METRES]
        by_model[model] += [own] * bool(len(own))
    stands = [Stand(name, model, _join_standing(own)) for model, own in by_model.items() if own]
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
