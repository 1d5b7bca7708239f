"""Hydraulic and thermal erosion, in explicit steps on a hex grid.

What leaves a cell is shared among its lower neighbours by the squares of their drops. On six
neighbours those sum to 1.5 (slope x cell)² whichever way the ground faces, so nothing prefers an
axis. A cell gives away at most a fifth of its drop in a step, so nothing overshoots or oscillates.

With w the water's depth, S its surface's slope, c the cell's width and a the agitation, a step is

    speed     v = sqrt(w S)
    outflow   q = min(w v / (v + viscosity / 60), 0.2 S c)
    agitation a = (a + 9810 (q S + 0.05 rain)) / 2
    lifted    e = 0.0007 c max((a min(S, 0.3)) ** 0.75 - (0.3 threshold) ** 0.75, 0)
    settled   d = mud * settling * 8 / (a + 8)

Depths are in metres, and agitation, a kind of shear stress, in Pa. Lifting takes sand first and
then rock, each divided by its hardness, and makes mud, which moves with the water. Sand steeper
than its limit slides, bare rock steeper than its own crumbles to sand, and some water evaporates.

The speed follows Chézy's law while it is low. The rest is our own, tuned by eye: water has no
momentum, and wear is far faster than in nature.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array
from ..project.erosion_settings import ErosionSettings
from .hex_grid import HexGrid

_STABLE = 0.2
"""The largest share of its drop that a cell may give away in a step."""
_WEIGHT_OF_WATER = 9810.0
"""Pa for each metre of depth."""
_SPEED = 60.0
"""The coefficient of Chézy's law, v = C sqrt(depth x slope), in cells a step per root metre."""
_SPLASH = 0.05
_WET_SHARE = 0.25
"""The share of the cells that rain falls on in one step."""
_WEAR = 7e-4
"""Cell widths of sandstone that a step lifts per Pa^(3/4). Exaggerated, to fit years in seconds."""
_STEEP = 0.3
"""Lifting grows with the slope up to this. Beyond, gullies would run straight and not branch."""
_CALM = 8.0
"""The agitation in Pa that halves settling."""
_CRUMBLING = 0.0035
"""The share of its excess slope that sandstone loses in a step."""
_TRACE = 1e-12
"""The least depth in metres that is kept, since processors are slow on denormal numbers."""
_STRIP_CELLS = 24_000
"""Cells in a strip, few enough that its arrays stay in the processor's cache."""


@dataclass(frozen=True)
class Bed:
    """The per-cell inputs that stay the same throughout a run."""

    heights: Array
    """The rock's height in metres, before any is worn away."""
    softness: Array
    """Divides the `rock_hardness` setting. Where it is 0, no rock is worn."""
    rain: Array
    """Multiplies the `rain` setting."""
    pool: Array
    """Ground below this height lies under a sea, lake or river, whose level nothing changes."""
    swept: Array | None = None
    """The indices of the cells from which a river carries all sand and mud away."""


class State(NamedTuple):
    """The per-cell values that change: depths in metres, and agitation in Pa.

    The ground has risen by `sand - worn`. Kept apart from the heights, small changes are not lost
    to float32's rounding.
    """

    sand: Array
    worn: Array
    water: Array
    mud: Array
    agitation: Array


class _Descent:
    """The squared drops from each cell of a surface to its lower neighbours."""

    def __init__(self, surface: Array, strides: tuple[int, ...]) -> None:
        self._total = np.full_like(surface, _TRACE**2)
        self._edges = []
        for stride in strides:
            signed = surface[:-stride] - surface[stride:]
            signed *= np.abs(signed)
            forward = np.maximum(signed, np.zeros_like(signed))
            backward = np.subtract(forward, signed, out=signed)
            self._total[:-stride] += forward
            self._total[stride:] += backward
            self._edges.append((stride, forward, backward))
        self.drop = np.sqrt(self._total * (1 / 1.5))
        """The fall in metres over one cell's width, in the steepest direction."""

    def carry(self, depth: Array, leaving: Array) -> None:
        """Move `leaving` from each cell of `depth` to its lower neighbours, in place."""
        share = leaving / self._total
        for stride, forward, backward in self._edges:
            flux = forward * share[:-stride]
            flux -= backward * share[stride:]
            depth[:-stride] -= flux
            depth[stride:] += flux


class Simulator:
    """The erosion model's state on one hex grid, which `step` advances."""

    def __init__(
        self, hex_grid: HexGrid, bed: Bed, weather: ErosionSettings, seed: int, walls: bool = False
    ) -> None:
        """Start with bare, dry rock. To start from sand or water, fill `state` afterwards.

        Without `walls`, whatever reaches the border is removed.
        """
        self.hex_grid, self.bed, self.weather = hex_grid, bed, weather
        self.state, self._next = (State(*np.zeros((5, hex_grid.size), np.float32)) for _ in "ab")
        self.rained = self.evaporated = self.drained = 0.0
        """Metres of water, summed over the cells. Pools and the border drain it."""
        inside = ~hex_grid.border
        self._border = np.flatnonzero(hex_grid.border)
        self._heights = bed.heights + np.float32(1e6 * walls) * hex_grid.border
        self._softness = (inside * bed.softness / weather.rock_hardness).astype(np.float32)
        self._rain = (inside * bed.rain * (weather.rain / 1000 / _WET_SHARE)).astype(np.float32)
        self._random = np.random.default_rng(seed)
        # Each step reads this mask at a new offset: as good as new drops, and far cheaper.
        wet = self._random.permutation(hex_grid.size) < _WET_SHARE * hex_grid.size
        self._drops = np.tile(wet, 2).astype(np.float32)
        self._halo = 2 * max(hex_grid.strides)
        self._strip = max(_STRIP_CELLS, 8 * self._halo)

    @property
    def ground(self) -> Array:
        """The current height of each cell in metres, sand included."""
        return self.bed.heights + (self.state.sand - self.state.worn)

    def step(self) -> None:
        """Advance by one step, strip by strip, and empty the border cells and the rivers."""
        size = self.hex_grid.size
        drops = self._drops[self._random.integers(size) :]
        for start in range(0, size, self._strip):
            stop = min(start + self._strip, size)
            wide = slice(max(start - self._halo, 0), min(stop + self._halo, size))
            own = slice(start - wide.start, stop - wide.start)
            advanced = self._advance(wide, own, drops[wide] * self._rain[wide])
            for target, values in zip(self._next, advanced, strict=True):
                target[start:stop] = values[own]
        self.state, self._next = self._next, self.state
        self.drained += float(self.state.water[self._border].sum())
        for values in (self.state.sand, self.state.water, self.state.mud):
            values[self._border] = 0
        if self.bed.swept is not None:
            self.state.sand[self.bed.swept] = self.state.mud[self.bed.swept] = 0

    def _advance(self, wide: slice, own: slice, rain: Array) -> State:
        """Return the next state of the `wide` strip. Only its `own` part is valid."""
        weather, cell, strides = self.weather, self.hex_grid.cell, self.hex_grid.strides
        sand, worn, water, mud, agitation = (values[wide] for values in self.state)
        softness = self._softness[wide]
        zero, trace = np.zeros_like(sand), np.full_like(sand, _TRACE)
        ground = sand - worn
        ground += self._heights[wide]

        water = water + rain
        self.rained += float(rain[own].sum())
        if (room := self.bed.pool[wide] - ground).max() > 0:
            level = np.where(room > 0, room, water)
            self.drained += float((water - level)[own].sum())
            water = level

        # Water runs faster with slope and depth, and the energy that it loses stirs it.
        flow = _Descent(ground + water, strides)
        slope = flow.drop * (1 / cell)
        speed = np.sqrt(water * slope)
        running = np.minimum(
            water * speed / (speed + weather.viscosity / _SPEED), flow.drop * _STABLE
        )
        stirring = running * slope
        stirring += rain * _SPLASH + trace
        agitation = agitation * 0.5 + stirring * (0.5 * _WEIGHT_OF_WATER)

        # Agitation lifts the sand, and then the rock under it.
        land = _Descent(ground, strides)
        root = np.sqrt(agitation * np.minimum(slope, zero + _STEEP))
        lift = root * np.sqrt(root)
        lift -= (weather.threshold * _STEEP) ** 0.75
        lift = np.maximum(lift, zero) * (_WEAR * cell)
        most = land.drop * _STABLE
        loose = np.minimum(sand, lift * (1 / weather.sand_hardness))
        lift -= loose * weather.sand_hardness
        loose = np.minimum(loose, most)
        cut = np.minimum(np.maximum(lift, zero) * softness, most - loose)

        # Mud sinks where the water is calm, but never enough at once to stand as a spike.
        sinking = mud * (weather.settling / 100 * _CALM) / (agitation + _CALM)
        sinking = np.minimum(sinking, water * 0.15 + 0.015 * cell)
        mud = mud + (loose + cut - sinking)
        sand = sand - loose

        # Steep sand slides, and steep rock that is left bare crumbles into more.
        too_steep = np.maximum(land.drop - cell * math.tan(math.radians(weather.sand_slope)), zero)
        sliding = np.minimum(sand, too_steep * _STABLE)
        too_steep = land.drop - cell * math.tan(math.radians(weather.rock_slope))
        crumbling = np.minimum(too_steep * softness * _CRUMBLING, most)
        crumbling = np.maximum(crumbling - (sand - sliding), zero)
        sand += sinking + crumbling
        land.carry(sand, sliding)

        flow.carry(mud, mud * running / (water + trace))
        flow.carry(water, running)
        self.evaporated += float(water[own].sum()) * weather.evaporation / 100
        water *= 1 - weather.evaporation / 100
        depths = np.maximum(water, trace), np.maximum(mud, trace)
        return State(np.maximum(sand, zero), worn + (cut + crumbling), *depths, agitation)
