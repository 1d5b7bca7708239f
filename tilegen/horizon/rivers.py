"""Rivers and lakes that reach the map's edge go on into the horizon, in valleys of their own.

Out there a cell is wider than a river. So each is a ribbon, on a level floor a few cells wide.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..geometry.triangles import grid_quads
from ..look.water_surfaces import NO_WATER, WaterSurface
from ..numerics.arrays import Array, smoothstep
from ..numerics.noise import random_share
from ..numerics.polylines import runs
from .ground import Beyond
from .rings import OUTWARDS

_MOST_RIVERS = 12
# Lengths are in the units of `ground.py`.
_LENGTH, _END_SHARE = 16, 0.3  # of a river, and the share of that over which it dwindles
_BENDS = (0.09, 1.3), (0.3, 3.7), (0.8, 11)  # each one's swing and wavelength
_WIDEST, _LAKE_WIDTHS = 0.07, 3
"""A river's half-width, to which a lake narrows within so many of its own."""
_SIDE, _FALL = 1.1, 0.002  # a valley's side, and its slope
_FLOOR_CELLS, _FLOOR_METRES, _DEPTH_METRES = 1.25, 0.3, 2.5


@dataclass(frozen=True)
class _River:
    """Lengths are in metres. Places are out from its mouth, plus 1j times along the map's edge."""

    mouth: complex
    outwards: complex
    half_width: float
    level: float
    depth: float
    unit: float
    phase: float

    def sway(self, out: Array) -> Array:
        turns = (out / (length * self.unit) + self.phase * length for _, length in _BENDS)
        swings = sum(s * np.sin(2 * np.pi * t) for (s, _), t in zip(_BENDS, turns, strict=True))
        return self.unit * swings * (1 - np.exp(-((out / (1.5 * self.unit)) ** 2)))

    def measure_half_width(self, out: Array) -> Array:
        usual = min(self.half_width, _WIDEST * self.unit) * (1 + out / (_LENGTH * self.unit))
        is_lake = smoothstep(_LAKE_WIDTHS * self.half_width, 0, out)
        return usual + is_lake * (self.half_width - usual)

    def measure_level(self, out: Array, sea: float) -> Array:
        flowing = np.maximum(out - _LAKE_WIDTHS * self.half_width, 0)
        return np.maximum(self.level - _FALL * flowing, (self.level + max(sea, -1e9)) / 2)

    def fade(self, out: Array) -> Array:
        return smoothstep(_LENGTH * self.unit, (1 - _END_SHARE) * _LENGTH * self.unit, out)


def _list_rivers(beyond: Beyond) -> Iterator[_River]:
    """Yield the widest. One in a corner counts on each side."""
    edge, world, rings = beyond.edge, beyond.world, beyond.rings
    surface, side = (
        edge.points[:, 2] + edge.depth,
        (4 * rings.around[: len(edge.depth)]).astype(int),
    )
    is_wet = (edge.depth > 0) & (surface > world.sea + 0.1 * world.settings.landscape_scale)
    wet = [run for own in range(4) for run in runs(is_wet & (side == own))]
    for run in sorted(wet, key=lambda run: run.start - run.stop)[:_MOST_RIVERS]:
        yield _River(
            complex(rings.places[run].mean()),
            OUTWARDS[side[run.start]],
            (run.stop - run.start + 1) * rings.cell[0] / 2,
            float(np.median(surface[run])),
            float(edge.depth[run].max()),
            beyond.unit,
            random_share(world.settings.seed, 72, run.start // 32),
        )


def _make_ribbon(beyond: Beyond, river: _River) -> WaterSurface:
    """Return its water: four points across, and a row of them at each ring and half way between."""
    aways = np.unique(beyond.rings.away)
    out = np.interp(np.arange(2 * len(aways) - 1) / 2, np.arange(len(aways)), aways)
    out = out[out <= _LENGTH * river.unit]
    half, across = river.measure_half_width(out) * river.fade(out), np.array([1, 0.6, -0.6, -1])
    local = out[:, None] + 1j * (river.sway(out)[:, None] + half[:, None] * across)
    places = (river.mouth + local * river.outwards).ravel()
    level = river.measure_level(out, beyond.world.sea).repeat(len(across))
    deep = max(river.depth, _DEPTH_METRES * beyond.world.settings.landscape_scale)
    depth = river.depth + (deep - river.depth) * smoothstep(0, 0.1 * river.unit, out)
    points = np.column_stack([places.real, places.imag, level])
    quads = grid_quads(local.shape)[:, ::-1]
    return WaterSurface(points, quads, np.outer(depth, np.abs(across) < 1).ravel())


def lead_rivers(beyond: Beyond) -> tuple[Array, Array, WaterSurface]:
    """Return the heights with the rivers' valleys, the rivers' cover, and their water."""
    rings, heights, water = beyond.rings, beyond.heights.copy(), NO_WATER
    cover, ceiling = np.zeros_like(heights), np.full_like(heights, np.inf)
    near = np.flatnonzero((rings.ring > 0) & (rings.away < _LENGTH * beyond.unit))
    for river in list(_list_rivers(beyond))[::-1]:  # the widest last, so that it has its way
        local = (rings.places[near] - river.mouth) / river.outwards
        reach = (_SIDE + 1.3) * river.unit + river.half_width + 2 * rings.cell[near]
        at = near[is_near := (local.real > 0) & (np.abs(local.imag) < reach)]
        out, cell = local.real[is_near], rings.cell[at]
        from_bank = np.abs(local.imag[is_near] - river.sway(out)) - river.measure_half_width(out)
        in_bed, fade = smoothstep(0, -0.5 * cell, from_bank), river.fade(out)
        floor = river.measure_level(out, beyond.world.sea) - river.depth * in_bed
        floor -= _FLOOR_METRES * beyond.world.settings.landscape_scale
        from_floor = from_bank - _FLOOR_CELLS * (cell - rings.cell[0])
        share = smoothstep(np.minimum(_SIDE * river.unit, 2 * out), 0, from_floor) * fade
        heights[at] += share * (floor - heights[at])
        ceiling[at] = np.minimum(
            ceiling[at], np.where((from_floor < 0) & (fade > 0.99), floor, np.inf)
        )
        cover[at] = np.maximum(cover[at], smoothstep(0.5 * cell, -0.5 * cell, from_bank) * fade)
        water += _make_ribbon(beyond, river)
    return np.minimum(heights, ceiling), cover, water
