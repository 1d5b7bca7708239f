"""The large shape of a variant: a peak, a ridge, a saddle, a hollow, a spur or a flat.

Ground no steeper than s that meets held points of height h lies between two surfaces,

    floor = max(h - s d)        ceiling = min(h + s d)

where d is the distance to each point. A shape is a few crests, which are raised to the ceiling, and
a few valleys, which sink to the floor. Both surfaces follow the ridges and notches of the rim, not
its square outline. The old ground stays wherever it is out of the shape's way, so the tile does not
show. Places are complex numbers, x + iy, in tiles. The constants are our own, tuned by eye.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, clamped, smoothstep
from ...numerics.biharmonic import laplacian
from ...numerics.filters import bilinear_at, blur, cones, distances, edge_mask, grow
from ...numerics.mirror import Flip
from ...numerics.noise import derive_seed, lattice_random, noise
from ...numerics.sample_grid import SampleGrid
from ...numerics.splines import spline
from ..blend.blending import BlendedMaps
from ..blend.bounds import bounds, may_carve
from ..blend.drawn_land import lift
from ..drainage.flow import Flow
from ..drainage.stream_power import jitter, silt_up
from .history import Round

_GRAIN = 0.08
"""Tiles. A landform decides what is wider than this, and the carving what is narrower."""
_DENSITY = 16
"""Cells per tile of the grid that shapes are made on."""
_STEEPEST, _GENTLEST = 2.1, 0.12
"""The slopes of hillsides and of valley floors, in dispersion ranges to the tile."""
_SIDES = 0.85
"""The slope of a shape's own sides, as a share of the steepest."""
_DEEPEST = 0.38
"""The share of the range by which the ground may sink. More would leave the rim as a wall."""
_REACH = 0.7
"""Tiles over which held ground limits a shape."""
_BEND = 8.0
"""At d tiles from the rim, the ground moves by at most this many ranges times d²."""
_LEAD = 0.06
"""A new summit tops the old one by what the steepest slope climbs in this many tiles."""
_TRIALS = 80


def _line(start: complex, end: complex) -> list[complex]:
    count = round(abs(end - start) / 0.06)
    return [start + (end - start) * step / count for step in range(count + 1)]


def _rays(inner: float, outer: float, *degrees: float) -> list[complex]:
    ways = (complex(np.exp(1j * math.radians(each))) for each in degrees)
    return [place for way in ways for place in _line(inner * way, outer * way)]


class _Shape(NamedTuple):
    """Lines of points around a centre, for a hole that is one tile wide."""

    crests: list[complex]
    valleys: list[complex]
    fall: float = 0.0
    """The least slope of the crests away from their first point, as a share of the steepest."""
    stray: float = 0.15
    """How far its centre may lie from the hole's."""
    sinks: float = 0.0
    """From 0 to 1: how far the crests give way, where there is no room for them and the valleys."""


_DISC = [0j, *_rays(0.12, 0.24, *range(0, 360, 45))]
_SHAPES = {
    "peak": _Shape(_rays(0, 0.3, 0, 115, 235), _rays(0.42, 0.54, 60, 175, 300), 0.35, 0.28),
    "ridge": _Shape(_rays(0, 0.42, 0, 180), _rays(0.36, 0.48, 65, 110, 250, 295), 0.15, 0.24),
    "saddle": _Shape(_rays(0, 0.3, 0, 180), _rays(0, 0.42, 90, 270), stray=0.16),
    "hollow": _Shape(
        _rays(0.42, 0.48, 180, 130, 230, 80, 280),
        [*_line(0, 0.5), *_rays(0.06, 0.18, 60, 120, 180, 240, 300)],
        sinks=1,
    ),
    "spur": _Shape(
        _line(0.3j - 0.3, 0.27j + 0.15), [*_line(-0.15, 0.45), *_line(-0.2j, 0.1)], 0.5, 0.1, 0.8
    ),
    "flat": _Shape(_DISC, _DISC, stray=0.08),
}
_IN_TURN = (
    *("peak", "hollow", "ridge", "spur", "peak", "hollow"),
    *("saddle", "hollow", "peak", "spur", "ridge", "hollow"),
)
"""What "any" gives. High and low take turns, so that each press of Regenerate shows."""


def large_part(heights: Array, cell: float) -> Array:
    """Return the heights without their small detail. One blur alone would also lower summits."""
    wide = blur(heights, _GRAIN / cell)
    return wide + blur(heights - wide, _GRAIN / cell)


class Site(NamedTuple):
    """The old ground that a landform is set into, as grids over its vertices."""

    rect: TileRect
    heights: Array
    rim: Array
    """A mask of what is held for the neighbours' sake."""
    held: Array
    """A mask of all that must not move: the rim, rivers and shores."""
    courses: Array
    """A mask of where water must still get through, so that the ground may only sink."""


class Landform(NamedTuple):
    """What a variant's ground should be like, as grids over its vertices."""

    heights: Array
    share: Array
    """From 0 to 1: how fully the ground follows those heights."""
    level: Array
    """From 0 to 1: how far it must stay free of gullies."""

    def followed(self, heights: Array, wanted: Array, cell: float) -> Array:
        """Return the heights with their own detail, and the large shape of the `wanted` ones."""
        return heights + self.share * large_part(wanted - heights, cell)

    def levelled(self, heights: Array, wanted: Array) -> Array:
        """Return the heights with little of their detail left where the shape is level."""
        return heights + 0.97 * self.level * (wanted - heights)


@dataclass(frozen=True)
class _Room:
    """The heights that the held ground allows, on a coarse grid."""

    places: Array
    ground: Array
    floor: Array
    ceiling: Array
    slope: Array
    """The steepest at the usual strength, in metres to the tile."""

    def part(self, window: tuple[slice, slice]) -> "_Room":
        return _Room(*(grid[window] for grid in vars(self).values()))

    def summit(self, middle: complex, size: float) -> tuple[complex, float]:
        """Return the place and height of the old ground's highest point within a square."""
        offsets = self.places - middle
        inside = np.maximum(np.abs(offsets.real), np.abs(offsets.imag)) < 0.51 * size
        highest = np.where(inside, self.ground, -np.inf).argmax()
        return complex(self.places.flat[highest]), float(self.ground.flat[highest])

    def at(self, values: Array, places: Array) -> Array:
        cells = (places - self.places[0, 0]) / (self.places[0, 1] - self.places[0, 0]).real
        return bilinear_at(values, cells.real, cells.imag)


def _ends(values: Array) -> Array:
    """Return the values at the outer ends of two rays that lie along the last axis."""
    return np.stack([values[..., values.shape[-1] // 2 - 1], values[..., -1]])


def _placed(
    room: _Room, name: str, middle: complex, size: float, seed: int, flips: Sequence[Flip]
) -> tuple[complex, complex]:
    """Return the centre, and the turn and scale, of the trial in which the shape fits best."""
    shape = _SHAPES[name]
    east, south, turn, luck = lattice_random(np.arange(_TRIALS), np.arange(4), seed)
    offsets = shape.stray * size * (east + 1j * south)
    for across, down in flips:  # a shape that is its own image lies on the axis
        offsets = offsets.real * (not across) + 1j * offsets.imag * (not down)
        turn = turn if across and down else np.round(2 * turn) / 2
    centres, turns = middle + offsets, size * np.exp(1j * np.pi * turn)
    high, low = (
        room.at(limit, centres[:, None] + turns[:, None] * np.array(points))
        for limit, points in ((room.ceiling, shape.crests), (room.floor, shape.valleys))
    )
    slope, (place, height) = room.slope.mean(), room.summit(middle, size)
    high, low = (high - height) / slope, (low - height) / slope
    # A summit should top the old one if it can, and then lie far from it.
    apart = np.minimum(np.abs(centres - place) / size, 0.36)
    summit = np.minimum(high[:, 0], 0.03 + 0.15 * high[:, 0]) + 0.4 * apart
    if name == "peak":
        fit = summit
    elif name == "ridge":
        fit = summit + 0.5 * (high.mean(axis=1) - low.mean(axis=1))
    elif name == "saddle":
        fit = _ends(high).min(axis=0) - _ends(low).max(axis=0)
    elif name == "flat":
        fit = high.min(axis=1) - low.max(axis=1)
    else:
        fit = 0.5 * high.mean(axis=1) - low.mean(axis=1)
    best = int(np.argmax(fit + 0.012 * luck))
    return complex(centres[best]), complex(turns[best])


def _between(room: _Room, shape: _Shape, crests: Array, valleys: Array, places: Array) -> Array:
    """Return the old ground, raised under the crests and cut down to the valleys."""
    slope = _SIDES * float(room.at(room.slope, crests).mean())
    tops, beds = room.at(room.ceiling, crests), room.at(room.floor, valleys)
    if shape is _SHAPES["saddle"]:  # its crests and valleys meet at the pass
        col = min(0.6 * _ends(tops).min() + 0.4 * _ends(beds).max(), tops[0])
        tops = np.minimum(tops, col + 0.7 * slope * np.abs(crests - crests[0]))
        beds = np.maximum(beds, col - 0.5 * slope * np.abs(valleys - valleys[0]))
    if shape.fall:
        tops = np.minimum(tops, tops[0] - shape.fall * slope * np.abs(crests - crests[0]))
    # Where a crest and a valley are too close for their heights, both give way.
    excess = np.maximum(tops[:, None] - beds - slope * np.abs(crests[:, None] - valleys), 0)
    tops, beds = (
        tops - shape.sinks * excess.max(axis=1),
        beds + (1 - shape.sinks) * excess.max(axis=0),
    )
    to_crest, to_valley = (np.abs(places - each[:, None, None]) for each in (crests, valleys))
    least = np.maximum((tops[:, None, None] - slope * to_crest).max(axis=0), room.floor)
    most = np.minimum((beds[:, None, None] + slope * to_valley).min(axis=0), room.ceiling)
    up, down = to_crest.min(axis=0), to_valley.min(axis=0)
    shared = most + (least - most) * down / (up + down + 1e-6)
    return np.where(least > most, shared, clamped(room.ground, least, most))


def _topping(room: _Room, heights: Array, height: float) -> Array:
    """Return the heights, with the new top stretched up by half at most, to clear this height."""
    rise = np.maximum(heights - room.ground, 0)
    lacking = height + _LEAD * room.slope - heights
    top = (lacking / (rise + 1e-3) + 1e3 * (rise < 0.5 * rise.max())).argmin()
    stretch = min(max(lacking.flat[top] / (rise.flat[top] + 1e-3), 0), 0.5)
    return heights + stretch * rise * smoothstep(
        0.4, 0, np.abs(room.places - room.places.flat[top])
    )


def _shaped(
    room: _Room, name: str, centre: complex, turn: complex, bends: Array
) -> tuple[Array, Array]:
    """Return a shape's heights, and how level they are."""
    shape, places = _SHAPES[name], room.places + abs(turn) * bends * (1 + (name == "flat"))
    crests, valleys = (centre + turn * np.array(each) for each in shape[:2])
    if name != "flat":
        heights = _between(room, shape, crests, valleys, places)
        return clamped(heights, room.floor, room.ceiling), np.zeros_like(heights)
    level = (room.at(room.ceiling, crests).min() + room.at(room.floor, valleys).max()) / 2
    beyond = np.abs(places - centre) - 0.3 * abs(turn)
    bank = room.slope * np.maximum(beyond, 0)
    heights = clamped(clamped(room.ground, level - bank, level + bank), room.floor, room.ceiling)
    within = smoothstep(0.08, 0, beyond)
    return heights, within * smoothstep(0.03, 0, np.abs(heights - level) / room.slope)


def _room(
    world: World, site: Site, span: Array, bold: float, seed: int
) -> tuple[SampleGrid, _Room]:
    """Return a coarse grid, and the room on it. `span` is the dispersion range in metres."""
    rect = site.rect
    density = min(_DENSITY, rect.resolution)
    grid = replace(rect, resolution=density).grid
    x, y = (np.rint(each).astype(int) for each in grid.indices_in(rect.grid))
    rings, at = round(_REACH * density), np.ix_(y, x)
    held, wet = (
        grow(each, rect.resolution // density // 2)[at] for each in (site.held, site.courses)
    )
    ground, span, far = site.heights[at], span[at] + np.float32(1e-3), np.float32(-1e9)
    own = blur(np.hypot(*np.gradient(ground)), 2)
    fall = np.maximum(bold * _STEEPEST * span / density, 1.2 * own)
    # A sudden change of slope along the rim would outline the tile.
    inward = blur(distances(site.rim[at], rings), 1) / density
    inward = np.maximum(inward - 0.025, 0) * np.exp(0.2 * noise(grid, 0.6, derive_seed(seed, 94)))
    leave = bold * span * np.minimum(_BEND * inward**2, 1)
    low, high = bounds(world, grid)
    ceiling = -cones(np.where(held | wet, -ground, far), fall, rings)
    # Valley sides that are already that steep may steepen a little, or they could never rise.
    steepened = ground + 0.3 * _STEEPEST * span / density * distances(held | wet, density // 4)
    ceiling = np.minimum(np.maximum(ceiling, steepened), ground + leave)
    ceiling = np.maximum(np.minimum(ceiling, high - 0.02 * span), ground)
    ends = held | edge_mask(grid.shape)
    floor = np.maximum(
        cones(np.where(ends, ground, far), fall, rings),
        ground - np.minimum(leave, _DEEPEST * bold * span),
    )
    dry = np.maximum(low, np.float32(world.sea) + 0.04 * span)
    floor = np.minimum(np.maximum(floor, dry), ground)
    if world.settings.drainage:  # a valley must lie above some place that its water can leave by
        flow = Flow.over(floor, ends, jitter(grid, seed))
        rise, whole = _GENTLEST * span / density, np.ones_like(floor)
        floor = np.minimum(silt_up(flow, floor, rise, whole, whole), ground)
    return grid, _Room(grid.x + 1j * grid.y[:, None], ground, floor, ceiling, fall * density / bold)


def _refined(values: Array, coarse: SampleGrid, fine: SampleGrid) -> Array:
    """Return values on the fine grid. They are sharpened first, since the spline blurs."""
    wider = np.pad(values, 2, "reflect", reflect_type="odd")
    return spline(wider - laplacian(wider) / 6, *fine.indices_in(coarse), (-2, -2))


def _sites(world: World, rect: TileRect, turn: Round) -> list[tuple[str, complex, float]]:
    """Return each shape's name, middle and size: one a tile, or the one that was asked for."""
    variant, middles = turn.variant, [complex(x + 0.5, y + 0.5) for x, y in turn.core]
    if variant.shape != "any":
        middle = sum(middles) / len(middles)
        if (math.floor(middle.real), math.floor(middle.imag)) not in turn.core:
            middle = min(middles, key=lambda each: abs(each - middle))
        return [(variant.shape, middle, min(math.sqrt(len(middles)), rect.columns, rect.rows))]
    starts = (derive_seed(world.settings.seed, 91, *key) for key in turn.core)
    names = (_IN_TURN[(start + variant.number) % len(_IN_TURN)] for start in starts)
    return [(name, middle, 1.0) for name, middle in zip(names, middles, strict=True)]


def landform_share(world: World, grid: SampleGrid, maps: BlendedMaps, shape: str) -> Array | None:
    """Return how fully each point takes a landform, or None if too little of the ground does.

    Unless one is asked for, types with a form of their own, such as dunes and mesas, take none.
    """
    takes = [
        not kind.is_water
        and (shape != "any" or (kind.drainage > 0.4 and not kind.generator.has_edges))
        for kind in world.types
    ]
    share = maps.mix(takes) * may_carve(world, grid)
    return share if shape != "any" or share.mean() > 0.3 else None


def landform(
    world: World,
    turn: Round,
    maps: BlendedMaps,
    share: Array,
    site: Site,
    flips: Sequence[Flip],
) -> Landform:
    """Return the variant's landform, which equals the old ground where that is held."""
    rect, variant = site.rect, turn.variant
    seed, span, fine = variant.seed(world.settings), maps.below + maps.above, rect.grid
    held = site.held | (share < 0.05)
    if (raised := lift(world, fine)) is not None:  # drawn ridges and cliffs stay
        held = held | (raised > 0.1 * span)
    bold = max(variant.strength, 1) ** 0.7 * (1.5 if variant.shape == "flat" else 1)
    grid, room = _room(world, site._replace(held=held), span, bold, seed)
    east, south = (noise(grid, 0.45, derive_seed(seed, 92, n)) for n in range(2))
    bends = 0.03 * (east + 1j * south)
    total, level, weights = (np.zeros(grid.shape, np.float32) for _ in range(3))
    for n, (name, middle, size) in enumerate(_sites(world, rect, turn)):
        rows, columns = (
            slice(*np.searchsorted(axis, (own - size, own + size)))
            for axis, own in ((grid.y, middle.imag), (grid.x, middle.real))
        )
        near = room.part(window := (rows, columns))
        centre, way = _placed(near, name, middle, size, derive_seed(seed, 93, n), flips)
        heights, flat = _shaped(near, name, centre, way, bends[window])
        if name in ("peak", "ridge", "saddle"):
            heights = _topping(near, heights, near.summit(middle, size)[1])
        weight = np.exp(-np.minimum((np.abs(near.places - centre) / (0.4 * size)) ** 3, 40))
        within = smoothstep(1, 0.75, np.abs(near.places - middle) / size)
        total[window] += weight * within * (heights - near.ground)
        level[window] += weight * flat
        weights[window] += weight
    change, level = (_refined(each / (weights + 1e-12), grid, fine) for each in (total, level))
    free = smoothstep(0, 0.06, distances(held, rect.resolution // 16 + 1) / rect.resolution)
    free *= share * min(variant.strength, 1)
    level = free * level.clip(0, 1)
    # The old ground's ribs and gullies would be carved again, on a slope that they do not suit.
    ribs = site.heights - _refined(room.ground, grid, fine)
    smoothed = np.maximum(level, free * smoothstep(0, 0.1, np.abs(change) / (span + 1e-3)))
    return Landform(site.heights + free * change - smoothed * ribs, share, level)
