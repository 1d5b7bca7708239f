"""Alluvial fans: cones of debris where a stream leaves rough country for gentle ground.

The shapes are formulas of our own, tuned by eye; no sediment is routed. Lengths are in tiles, areas
in square tiles, and heights in metres.
"""

from dataclasses import dataclass

import numpy as np

from ...numerics.arrays import Array, smoothstep, soft_max
from ...numerics.filters import bilinear_at, blur, grow
from ...numerics.noise import derive_seed, fractal
from ...numerics.sample_grid import PaintedArea, SampleGrid
from .flow import Flow
from .stream_power import CarveDomain, jitter

_SMALLEST_AREA = 0.55
"""The drainage area that a stream needs to build a fan."""
_CONTRAST = 4.0
"""How many times rougher than the ground it reaches a stream's catchment must be."""
_BACKFILL = 2.2
"""How many of its radii upstream a fan raises the valley."""


@dataclass(frozen=True)
class Fan:
    """One fan. `apex` holds the position of its top, and its radius."""

    apex: PaintedArea
    roughness: float
    """The mean max relief of the stream's catchment, in metres."""
    seed: int


def find_fans(domain: CarveDomain, relief: Array, seed: int) -> list[Fan]:
    """Return a fan for each place where a stream leaves rough country for a plain.

    Its apex is the stream's first cell whose max relief is under half its catchment's mean. For a
    drainage area A, its radius is min(0.72 A ** 0.2, 1).
    """
    grid = domain.grid
    flow = Flow.over(domain.base_level + relief, domain.outlets, jitter(grid, seed))
    rain = domain.worked * grid.cell**2
    area = flow.accumulate(rain)
    roughness = flow.accumulate(rain * domain.max_relief) / (area + 1e-9)
    leaving = (area > _SMALLEST_AREA) & (roughness > 2 * domain.max_relief) & ~domain.outlets
    mouths = leaving & (flow.accumulate(leaving) == 1)
    at_the_foot = blur(domain.max_relief, 0.25 / grid.cell) > 0.3 * roughness
    onto_a_plain = -grow(-domain.max_relief, round(0.7 / grid.cell)) < roughness / _CONTRAST
    # Painted water and steep ground have little relief, but are no plain.
    tilt = blur(np.hypot(*np.gradient(domain.base_level, grid.cell)), 0.25 / grid.cell)
    onto_a_plain &= tilt < 0.4 * roughness
    onto_a_plain &= grow(domain.steering.painted_water, round(0.7 / grid.cell)) < 0.1
    fans = []
    for row, column in np.argwhere(mouths & at_the_foot & onto_a_plain).tolist():
        radius = min(0.72 * float(area[row, column]) ** 0.2, 1.0)
        apex = PaintedArea(float(grid.x[column]), float(grid.y[row]), radius)
        fans.append(Fan(apex, float(roughness[row, column]), derive_seed(seed, row, column)))
    return fans


def _washes(fan: Fan, grid: SampleGrid) -> Array:
    """Return noise that runs in rays from the apex, to suggest old channels and lobes."""
    axis = np.linspace(-1, 1, 65)
    around = fractal(SampleGrid(axis, axis, 1 / 32), fan.seed, 0.9, 4, 0.55)
    east, south = (
        (grid.x - fan.apex.x).astype(np.float32),
        (grid.y - fan.apex.y).astype(np.float32)[:, None],
    )
    turn = 0.03 * fractal(grid, derive_seed(fan.seed, 1), 0.33, 2)
    east, south = east - turn * south, south + turn * east
    scale = 30 / np.sqrt(east * east + south * south + 1e-12)
    return bilinear_at(around, 32 + east * scale, 32 + south * scale)


def fan_deposits(heights: Array, domain: CarveDomain, fans: list[Fan]) -> Array:
    """Return the metres by which the fans raise the ground.

    A fan of radius r has the thickness T = 0.17 r roughness. At a distance d from its apex, its
    cone stands T (0.9 - d / r) above the smoothed ground. Deposits are scaled by the fill weight.
    """
    powers = np.zeros_like(heights)
    for fan in fans:
        window, distance = domain.grid.near(fan.apex, _BACKFILL * fan.apex.radius)
        old = heights[window]
        if min(old.shape) < 3:
            continue
        out = distance / fan.apex.radius * (1 + 0.045 * _washes(fan, domain.grid.part(*window)))
        thickness = 0.17 * fan.apex.radius * fan.roughness
        cone = blur(old, 0.08 / domain.grid.cell) + thickness * (0.9 - out)
        apron = soft_max(old, cone, 0.08 * thickness) - old
        # The hills behind rise with the apex, or the fan would dam their valley.
        behind = 0.7 * thickness * smoothstep(_BACKFILL, 0, distance / fan.apex.radius)
        lowland = smoothstep(0.95 * fan.roughness, 0.45 * fan.roughness, domain.max_relief[window])
        deposit = behind + lowland * (apron * smoothstep(1.2, 1, out) - behind)
        powers[window] += np.square(np.square(deposit * domain.fill_weight[window]))
    # The 4-norm is close to the maximum, but merges neighbouring fans without a crease.
    return np.sqrt(np.sqrt(powers))
