"""The meshes of a village or an estate, which lie on the finished ground."""

import math
from collections.abc import Iterator

import numpy as np

from ...geometry.strips import Strips, make_strip
from ...geometry.sweeps import build_posts
from ...look.coverings import CROP_COVERINGS, DRY_STONE, EARTH, FIELDS, PAVING, SETTS, YARDS
from ...numerics.arrays import Array
from ...numerics.polylines import along, beside, closed, encloses_grid
from ..common.contract import Measure
from ..common.course import Course, enclose_line
from .choosing import read_rules
from .harbour_meshes import build_boat, build_jetty, build_quay
from .stands import find_furrows
from .things import CROPS, Thing, What, list_standing

_LIFT, _LIFT_PER_CELL = 0.04, 0.012
"""Metres over the ground, whose creases a field's rim cuts across."""
_STEP_METRES, _SAME_METRES, _PLINTH_METRES = 0.8, 0.01, 4
_PICTURE_METRES = {SETTS: 5, PAVING: 3.2, EARTH: 4}


def _face_up(strips: Strips) -> Strips:
    a, b, c, d = strips.points[strips.faces[0], :2] @ (1, 1j)
    if ((d - b) * np.conj(c - a)).imag > 0:
        return strips
    return Strips(strips.points, strips.normals, strips.uvs, strips.faces[:, ::-1])


def _drape_quad(quad: Array, measure: Measure, lift: float, scale: float) -> Strips:
    counts = (math.ceil(abs(quad[n] - quad[0]) / _STEP_METRES) + 1 for n in (1, 3))
    across, back = (np.linspace(0, 1, count) for count in counts)
    front, rear = (a + (b - a) * across for a, b in (quad[:2], quad[:1:-1]))
    z = measure(places := front + (rear - front) * back[:, None])
    if np.ptp(z) < _SAME_METRES:
        places, z = (each[[0, -1]][:, [0, -1]] for each in (places, z))
    own = (places - quad[0]) * abs(quad[1] - quad[0]) / (quad[1] - quad[0]) / scale
    return _face_up(make_strip(places, z + lift, own.real, own.imag))


def _drape_field(field: Thing, measure: Measure, cell: float) -> Strips:
    """Return the ground's own quads within a field, with those on its rim drawn in to it."""
    west, east, south, north = enclose_line(field.points, cell) // cell
    x, y = np.arange(west, east + 2) * cell, np.arange(north + 1, south - 1, -1) * cell
    places, ring = x + 1j * y[:, None], closed(field.points)
    is_inside = encloses_grid(field.points, x, y).ravel()
    grid = make_strip(places, 0 * places.real, places.real, places.imag)
    is_used = is_inside[grid.faces].any(axis=1)
    is_outside, grid = ~is_inside[np.unique(grid.faces[is_used])], grid.select_faces(is_used)
    places = grid.points[:, :2] @ (1, 1j)
    if is_outside.any():
        places[is_outside] = along(ring, beside(places[is_outside], ring, 2 * cell).position)
    own = (places - field.points[0]) / find_furrows(field)
    z = measure(places) + _LIFT + _LIFT_PER_CELL * cell if len(places) else places.real
    points, uvs = np.column_stack([places.real, places.imag, z]), np.c_[own.imag, own.real]
    return Strips(points, grid.normals, uvs, grid.faces)


def _build_plinth(building: Thing, measure: Measure) -> Iterator[Strips]:
    """Yield the masonry under one of the user's buildings, if the ground falls away from it."""
    middle, sides = building.points.mean(keepdims=True), np.abs(np.diff(building.points[:3]))
    if (top := measure(middle))[0] - measure(building.points).min() > 0.05:
        heights, halves = (top - _PLINTH_METRES, top), tuple(sides / 2)
        yield from build_posts(middle, np.array([-building.facing]), heights, halves, 2.2)


def _list_yards(course: Course, measure: Measure) -> Iterator[Strips]:
    for thing in list_standing(course, What.SQUARE, What.PATH):
        covering = SETTS if thing.what == What.SQUARE else (EARTH, PAVING)[thing.model]
        quad = thing.points + 1.4 * thing.facing * np.array([1, 1, 0, 0]) * (covering is SETTS)
        # A path lies under the square that it leaves.
        lift = _LIFT * (1.3 if covering is SETTS else 0.8)
        yield _drape_quad(quad, measure, lift, _PICTURE_METRES[covering]).paint(covering.name)
    rules = read_rules(course.feature)
    for building in (e for e in list_standing(course, What.BUILDING) if rules[e.model].object):
        yield from (each.paint(DRY_STONE.name) for each in _build_plinth(building, measure))
    builders = {What.QUAY: build_quay, What.JETTY: build_jetty, What.BOAT: build_boat}
    for thing in list_standing(course, *builders):
        yield from builders[What(thing.what)](thing, measure)


def _list_fields(course: Course, measure: Measure, cell: float) -> Iterator[Strips]:
    for bed in list_standing(course, What.BED):
        own = _drape_quad(np.roll(bed.points, 1), measure, _LIFT, 1)
        yield own.paint(CROP_COVERINGS["furrows"].name)
    for field in list_standing(course, What.FIELD):
        if covering := CROP_COVERINGS.get(CROPS[field.model]):
            yield _drape_field(field, measure, cell).paint(covering.name)


def drape(course: Course, measure: Measure, cell: float) -> dict[str, list[Strips]]:
    return {YARDS: [*_list_yards(course, measure)], FIELDS: [*_list_fields(course, measure, cell)]}
