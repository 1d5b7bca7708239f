"""A quay with a jetty and boats, where a village comes to open water, and the lane down to it."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from .streets import Streets
from .things import Thing, What, make_item
from .tract import Tract, measure_original

_RAYS, _STEP, _FARTHEST, _OUTSIDE = 48, 3, 420, 130
"""Then metres: between probes, from the middle, and from the village's edge."""
_OPEN_METRES, _LEAST_DEPTH = 33, 0.5
_HALF_LENGTH, _INLAND, _SEAWARD, _FREEBOARD = 12, 8, 5, 1.2
_JETTY_METRES, _JETTY_HALF = 17, 1.2
_TRIES = 8
_CARGO = ("barrels", 3, 9.5), ("barrels", 6, 7), ("woodpile", 5.5, -9.5), ("cart", 4.5, -5.5)
"""What stands on a quay, and its metres inland and along the shore."""


class _Shore(NamedTuple):
    place: complex
    outward: complex
    water: float

    def make_quad(self, left: float, right: float, near: float, far: float) -> Array:
        corners = np.array([near + 1j * left, near + 1j * right, far + 1j * right, far + 1j * left])
        return self.place + self.outward * corners


def _list_shores(tract: Tract, middle: complex) -> Iterator[_Shore]:
    """Yield the places where rays from the middle meet still, open water, the nearest first."""
    site, count = tract.site, round(_OPEN_METRES / _STEP)
    ways = np.exp(2j * np.pi * np.arange(_RAYS) / _RAYS)
    rays = middle + ways[:, None] * np.arange(0, _FARTHEST, _STEP)
    ground, water = site.read_ground_and_water(rays)
    at = tract.locate(rays)
    is_own = tract.is_own[at] & (np.abs(tract.places[at] - rays) < 2 * tract.step)
    is_wet = (water > ground) & (measure_original(site.world, rays) > _HALF_LENGTH)
    is_open = np.lib.stride_tricks.sliding_window_view(is_wet, count, axis=1).all(axis=2)
    first = is_open.argmax(axis=1)
    for ray in np.argsort(first, kind="stable").tolist():
        n = int(first[ray])
        if not is_open[ray, n] or not is_own[ray, max(n - _OUTSIDE // _STEP, 0) : n + 1].any():
            continue
        level, place = float(water[ray, n]), complex(rays[ray, n])
        heights, around = site.read_ground_and_water(place + 14 * ways)
        outward = complex(ways[around > heights].sum())
        if np.ptp(water[ray, n : n + count]) < 0.05 and abs(outward) > _RAYS / 5:
            yield _Shore(place, outward / abs(outward), level)


def _fits(tract: Tract, shore: _Shore) -> bool:
    """Return whether the quay's back is on low land, and its front and its jetty in the water."""
    quay = shore.make_quad(_HALF_LENGTH, -_HALF_LENGTH, -_INLAND, _SEAWARD)
    probes = np.append(quay, shore.place + shore.outward * np.array([-_INLAND, _JETTY_METRES + 4]))
    ground = tract.site.read_ground(probes) - shore.water
    is_free = tract.from_works[tract.locate(probes)].min() > 3
    is_free &= tract.from_roads[tract.locate(probes)].min() > 1.5
    is_free &= measure_original(tract.site.world, probes).min() > 6
    is_low = ground[[0, 1, 4]].max() < _FREEBOARD + 4 and ground[2:4].max() < 0.3
    return bool(is_free and is_low and ground[4] > 0 and ground[5] < -_LEAST_DEPTH)


def _lead_lane(streets: Streets, shore: _Shore, surface: str) -> bool:
    end = shore.place - shore.outward * (_INLAND - 1)
    bend, top = end - 13 * shore.outward, shore.water + _FREEBOARD
    nearest = streets.list_nearest(bend)
    nearest = nearest[((nearest - end) / shore.outward).real < -22]
    lines = (np.array([start, bend, end]) for start in nearest[:25:8])
    return any(streets.lead(line, 4, surface, round(top + 0.04, 2)) for line in lines)


def plan_harbour(
    tract: Tract, streets: Streets, middle: complex, surface: str, random: Random
) -> list[Thing]:
    shores = (each for each in _list_shores(tract, middle) if _fits(tract, each))
    for shore, _ in zip(shores, range(_TRIES), strict=False):
        if _lead_lane(streets, shore, surface):
            top, aside = shore.water + _FREEBOARD, random.uniform(-7, 7)
            quay = shore.make_quad(_HALF_LENGTH, -_HALF_LENGTH, -_INLAND, _SEAWARD)
            sides = aside + _JETTY_HALF, aside - _JETTY_HALF
            jetty = shore.make_quad(*sides, _SEAWARD, _SEAWARD + _JETTY_METRES)
            things = [Thing(What.QUAY, quay, z=top), Thing(What.JETTY, jetty, z=top - 0.1)]
            for side, out in (1, 9.0), (-1, 15.0):
                across, out = aside + 2.5 * side, out + random.uniform(0, 2)
                boat = shore.make_quad(across + 0.8, across - 0.8, out, out + 4.6)
                if tract.site.read_ground(boat).max() < shore.water - 0.3:
                    things.append(Thing(What.BOAT, boat, z=shore.water))
            for model, inland, across in _CARGO:
                place = shore.place + shore.outward * complex(-inland, across)
                things.append(make_item(model, place, shore.outward * 1j ** random.uniform(0, 1.2)))
            return things
    return []
