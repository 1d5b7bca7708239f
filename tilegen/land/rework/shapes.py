"""The shapes that a variant can have: a peak, a ridge, a saddle, a hollow, a spur or a flat.

A shape is a few lines of crests and of valleys. The crests are raised as high as the room allows
(see `room.py`), and the valleys are cut as low. The old ground stays wherever it is out of their
way, so the tile does not show. Multiplying its places by a complex number turns and scales it.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array, clamped, smoothstep
from ...numerics.mirror import Flip
from ...numerics.noise import lattice_random
from .room import Room

_POINT_SPACING_TILES = 0.06
_TRIALS = 80  # random placings of a shape, of which the best is taken
# A placing's score is in tiles: a height counts as the distance that the slope needs for it.
_ENOUGH_LEAD, _EXTRA_LEAD_WEIGHT = 0.03, 0.15  # a summit that leads by more scores little more
_FAR_ENOUGH, _DISTANCE_WEIGHT = 0.36, 0.4  # for the distance from the old summit
_LUCK_WEIGHT = 0.012  # so that placings that are about as good take turns
_SIDE_SLOPE_SHARE = 0.85  # a shape's sides, as a share of the room's slope
_PASS_CREST_WEIGHT, _PASS_VALLEY_WEIGHT = 0.6, 0.4  # a saddle's height, between its ends' heights
_PASS_RISE_SHARE, _PASS_FALL_SHARE = 0.7, 0.5  # of the sides' slope, away from a saddle's pass
_FLAT_RADIUS_TILES, _FLAT_EDGE_TILES = 0.3, 0.08
_FLAT_TOLERANCE_TILES = 0.03  # ground is off a flat by what the room's slope climbs in this
_SUMMIT_LEAD_TILES = 0.06  # a new summit tops the old by what the room's slope climbs in this
_SUMMIT_RADIUS_TILES, _MOST_SUMMIT_STRETCH = 0.4, 0.5


def _make_line(start: complex, end: complex) -> list[complex]:
    """Return evenly spaced points from the start to the end, both included."""
    count = round(abs(end - start) / _POINT_SPACING_TILES)
    return [start + (end - start) * step / count for step in range(count + 1)]


def _make_rays(inner: float, outer: float, *degrees: float) -> list[complex]:
    """Return the points of a line in each direction, from the inner radius to the outer."""
    directions = (complex(np.exp(1j * math.radians(angle))) for angle in degrees)
    return [place for way in directions for place in _make_line(inner * way, outer * way)]


class _Shape(NamedTuple):
    """Lines of points around a centre, sized for one tile."""

    crests: list[complex]
    valleys: list[complex]
    fall: float = 0.0  # the crests' least slope from their first point, as a share of the sides'
    stray: float = 0.15  # how far, in tiles, its centre may lie from the tile's
    sinks: float = 0.0  # 0 to 1: the crests' share in giving way, where a valley is too near


_DISC = [0j, *_make_rays(0.12, 0.24, *range(0, 360, 45))]
_SHAPES = {
    "peak": _Shape(
        _make_rays(0, 0.3, 0, 115, 235), _make_rays(0.42, 0.54, 60, 175, 300), fall=0.35, stray=0.28
    ),
    "ridge": _Shape(
        _make_rays(0, 0.42, 0, 180), _make_rays(0.36, 0.48, 65, 110, 250, 295), 0.15, stray=0.24
    ),
    "saddle": _Shape(_make_rays(0, 0.3, 0, 180), _make_rays(0, 0.42, 90, 270), stray=0.16),
    "hollow": _Shape(
        _make_rays(0.42, 0.48, 180, 130, 230, 80, 280),
        [*_make_line(0, 0.5), *_make_rays(0.06, 0.18, 60, 120, 180, 240, 300)],
        sinks=1,
    ),
    "spur": _Shape(
        _make_line(0.3j - 0.3, 0.27j + 0.15),
        [*_make_line(-0.15, 0.45), *_make_line(-0.2j, 0.1)],
        fall=0.5,
        stray=0.1,
        sinks=0.8,
    ),
    "flat": _Shape(_DISC, _DISC, stray=0.08),
}


def _take_ray_ends(values: Array) -> Array:
    """Return the values at the far ends of a saddle's two crests, or of its two valleys.

    Each is a ray from the pass, and the last axis holds one ray's points and then the other's.
    """
    return np.stack([values[..., values.shape[-1] // 2 - 1], values[..., -1]])


def place_shape(
    room: Room, name: str, middle: complex, size: float, seed: int, axes: Sequence[Flip]
) -> tuple[complex, complex]:
    """Try a shape at random in a square of this size, and return where it would stand out most.

    The result is its centre, and the factor that turns and scales it.
    """
    shape = _SHAPES[name]
    east, south, half_turns, luck = lattice_random(np.arange(_TRIALS), np.arange(4), seed)
    offsets = shape.stray * size * (east + 1j * south)
    for across, down in axes:  # a shape that is its own image lies on the axis of symmetry
        offsets = offsets.real * (not across) + 1j * offsets.imag * (not down)
        half_turns = half_turns if across and down else np.round(2 * half_turns) / 2
    centres, turns = middle + offsets, size * np.exp(1j * np.pi * half_turns)
    tops, beds = (
        room.sample(limit, centres[:, None] + turns[:, None] * np.array(points))
        for limit, points in ((room.ceiling, shape.crests), (room.floor, shape.valleys))
    )
    slope, (old_summit, old_height) = room.slope.mean(), room.find_summit(middle, size)
    tops, beds = (tops - old_height) / slope, (beds - old_height) / slope
    # A summit should top the old one if it can, and then lie far from it.
    lead = np.minimum(tops[:, 0], _ENOUGH_LEAD + _EXTRA_LEAD_WEIGHT * tops[:, 0])
    summit = lead + _DISTANCE_WEIGHT * np.minimum(np.abs(centres - old_summit) / size, _FAR_ENOUGH)
    if name == "peak":
        score = summit
    elif name == "ridge":
        score = summit + 0.5 * (tops.mean(axis=1) - beds.mean(axis=1))
    elif name == "saddle":
        score = _take_ray_ends(tops).min(axis=0) - _take_ray_ends(beds).max(axis=0)
    elif name == "flat":
        score = tops.min(axis=1) - beds.max(axis=1)
    else:
        score = 0.5 * tops.mean(axis=1) - beds.mean(axis=1)
    best = int(np.argmax(score + _LUCK_WEIGHT * luck))
    return complex(centres[best]), complex(turns[best])


def _raise_and_cut(room: Room, name: str, crests: Array, valleys: Array, places: Array) -> Array:
    """Return the old ground at these places, raised under the crests and cut to the valleys."""
    shape, slope = _SHAPES[name], _SIDE_SLOPE_SHARE * float(room.sample(room.slope, crests).mean())
    tops, beds = room.sample(room.ceiling, crests), room.sample(room.floor, valleys)
    if name == "saddle":  # its crests and valleys meet at the pass
        top, bed = _take_ray_ends(tops).min(), _take_ray_ends(beds).max()
        height = min(_PASS_CREST_WEIGHT * top + _PASS_VALLEY_WEIGHT * bed, tops[0])
        tops = np.minimum(tops, height + _PASS_RISE_SHARE * slope * np.abs(crests - crests[0]))
        beds = np.maximum(beds, height - _PASS_FALL_SHARE * slope * np.abs(valleys - valleys[0]))
    if shape.fall:
        tops = np.minimum(tops, tops[0] - shape.fall * slope * np.abs(crests - crests[0]))
    # Where a crest and a valley are too close for their heights, both give way.
    excess = np.maximum(tops[:, None] - beds - slope * np.abs(crests[:, None] - valleys), 0)
    tops = tops - shape.sinks * excess.max(axis=1)
    beds = beds + (1 - shape.sinks) * excess.max(axis=0)
    to_crests, to_valleys = (np.abs(places - line[:, None, None]) for line in (crests, valleys))
    least = np.maximum((tops[:, None, None] - slope * to_crests).max(axis=0), room.floor)
    most = np.minimum((beds[:, None, None] + slope * to_valleys).min(axis=0), room.ceiling)
    # Where no height suits both, the nearer of the two counts for more.
    to_crest, to_valley = to_crests.min(axis=0), to_valleys.min(axis=0)
    compromise = most + (least - most) * to_valley / (to_crest + to_valley + 1e-6)
    return np.where(least > most, compromise, clamped(room.ground, least, most))


def raise_summit(room: Room, heights: Array, old_summit_height: float) -> Array:
    """Return a shape's heights, with its top stretched upwards to stand above the old summit."""
    rise = np.maximum(heights - room.ground, 0)
    lacking = old_summit_height + _SUMMIT_LEAD_TILES * room.slope - heights
    # Of the points that rose at least half as far as any, take the one that needs least stretching.
    top = (lacking / (rise + 1e-3) + 1e3 * (rise < 0.5 * rise.max())).argmin()
    stretch = min(max(lacking.flat[top] / (rise.flat[top] + 1e-3), 0), _MOST_SUMMIT_STRETCH)
    nearness = smoothstep(_SUMMIT_RADIUS_TILES, 0, np.abs(room.places - room.places.flat[top]))
    return heights + stretch * rise * nearness


def build_shape(
    room: Room, name: str, centre: complex, turn: complex, warp: Array
) -> tuple[Array, Array]:
    """Return the heights of a placed shape, and how flat each point must stay, from 0 to 1.

    `warp` shifts each point a little, so that no line is straight and no flat is a disc.
    """
    shape, places = _SHAPES[name], room.places + abs(turn) * warp * (2 if name == "flat" else 1)
    crests, valleys = (centre + turn * np.array(line) for line in (shape.crests, shape.valleys))
    if name != "flat":
        heights = _raise_and_cut(room, name, crests, valleys, places)
        return clamped(heights, room.floor, room.ceiling), np.zeros_like(heights)
    height = (room.sample(room.ceiling, crests).min() + room.sample(room.floor, valleys).max()) / 2
    beyond = np.abs(places - centre) - _FLAT_RADIUS_TILES * abs(turn)
    bank = room.slope * np.maximum(beyond, 0)
    heights = clamped(clamped(room.ground, height - bank, height + bank), room.floor, room.ceiling)
    on_height = smoothstep(_FLAT_TOLERANCE_TILES, 0, np.abs(heights - height) / room.slope)
    return heights, smoothstep(_FLAT_EDGE_TILES, 0, beyond) * on_height
