"""Alluvial fans: cones of debris where a stream leaves rough country for gentle ground.

No sediment is routed. A stream's roughness is the mean max relief of its catchment, in metres. If
it drains an area A, its fan has the radius r = min(0.72 A ** 0.2, 1) tiles and the thickness
T = 0.17 r roughness. At a distance d from the apex, the cone stands T (0.9 - d / r) above the
smoothed ground. The formulas are our own.
"""

from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array, smoothstep, soft_max
from ...numerics.filters import bilinear_at, blur, grow
from ...numerics.noise import derive_seed, fractal
from ...numerics.sample_grid import PaintedArea, SampleGrid
from ..patterns import Noise
from .domain import CarveDomain
from .flow import route_water

_RADIUS_TILES, _RADIUS_EXPONENT, _THICKNESS_SHARE, _APEX_SHARE = 0.72, 0.2, 0.17, 0.9  # as above
_SMALLEST_AREA = 0.55  # that a stream must drain to build a fan
_FOOT_TILES, _PLAIN_TILES = 0.25, 0.7  # within which the rough country and the plain must lie
_FOOT_RELIEF, _PLAIN_RELIEF, _LOWLAND_RELIEF = 0.3, 0.25, (0.95, 0.45)  # shares of the roughness
_PLAIN_SLOPE = 0.4  # roughnesses per tile
_GROUND_BLUR_TILES, _TOE_ROUNDING_SHARE, _TOE_FADE_RADII = 0.08, 0.08, (1.2, 1)
_BACKFILL_RADII, _BACKFILL_SHARE = 2.2, 0.7  # how far upstream the valley rises, and how high
_WASH_SHARE, _WASH_TURN_RADIANS, _WASH_TURNS = 0.045, 0.03, Noise(1, wavelength=0.33, octaves=2)


class Fan(NamedTuple):
    """One fan. `apex` holds the position of its top, and its radius."""

    apex: PaintedArea
    roughness: float
    seed: int


def find_fans(domain: CarveDomain, relief: Array, seed: int) -> list[Fan]:
    """Return a fan for each place where a stream leaves rough country for a plain.

    Its apex is the stream's first cell whose max relief is under half the stream's roughness.
    """
    grid, max_relief = domain.grid, domain.max_relief
    flow = route_water(domain.base_level + relief, domain.outlets, grid, seed)
    rain = domain.silt_weight * grid.cell**2
    area = flow.accumulate(rain)
    roughness = flow.accumulate(rain * max_relief) / (area + 1e-9)
    leaving = (area > _SMALLEST_AREA) & (roughness > 2 * max_relief) & ~domain.outlets
    mouths = leaving & (flow.accumulate(leaving) == 1)
    foot, plain = _FOOT_TILES / grid.cell, round(_PLAIN_TILES / grid.cell)
    mouths &= blur(max_relief, foot) > _FOOT_RELIEF * roughness
    mouths &= -grow(-max_relief, plain) < _PLAIN_RELIEF * roughness
    # Painted water and steep ground have little relief, but are no plain.
    tilt = blur(np.hypot(*np.gradient(domain.base_level, grid.cell)), foot)
    mouths &= (tilt < _PLAIN_SLOPE * roughness) & (grow(domain.steering.painted_water, plain) < 0.1)
    fans = []
    for row, column in np.argwhere(mouths).tolist():
        radius = min(_RADIUS_TILES * float(area[row, column]) ** _RADIUS_EXPONENT, 1.0)
        apex = PaintedArea(float(grid.x[column]), float(grid.y[row]), radius)
        fans.append(Fan(apex, float(roughness[row, column]), derive_seed(seed, row, column)))
    return fans


def _make_washes(fan: Fan, grid: SampleGrid) -> Array:
    """Return noise that runs in rays from the apex, to suggest old channels and lobes."""
    axis = np.linspace(-1, 1, 65)
    table = fractal(SampleGrid(axis, axis, 1 / 32), fan.seed, wavelength=0.9, count=4, gain=0.55)
    east = (grid.x - fan.apex.x).astype(np.float32)
    south = (grid.y - fan.apex.y).astype(np.float32)[:, None]
    turn = _WASH_TURN_RADIANS * _WASH_TURNS.sample(grid, fan.seed)
    east, south = east - turn * south, south + turn * east
    scale = 30 / np.sqrt(east * east + south * south + 1e-12)  # to a circle within the table
    return bilinear_at(table, 32 + east * scale, 32 + south * scale)


def deposit_fans(heights: Array, domain: CarveDomain, fans: list[Fan]) -> Array:
    """Return the metres by which the fans raise the ground, scaled by the fill weight."""
    grid, fourth_powers = domain.grid, np.zeros_like(heights)
    for fan in fans:
        window, distance = grid.near(fan.apex, _BACKFILL_RADII * fan.apex.radius)
        old, radii = heights[window], distance / fan.apex.radius
        if min(old.shape) < 3:
            continue
        lobed = radii * (1 + _WASH_SHARE * _make_washes(fan, grid.part(*window)))
        thickness = _THICKNESS_SHARE * fan.apex.radius * fan.roughness
        cone = blur(old, _GROUND_BLUR_TILES / grid.cell) + thickness * (_APEX_SHARE - lobed)
        apron = soft_max(old, cone, _TOE_ROUNDING_SHARE * thickness) - old
        # The hills behind rise with the apex, or the fan would dam their valley.
        backfill = _BACKFILL_SHARE * thickness * smoothstep(_BACKFILL_RADII, 0, radii)
        rough, gentle = (share * fan.roughness for share in _LOWLAND_RELIEF)
        lowland = smoothstep(rough, gentle, domain.max_relief[window])
        deposit = backfill + lowland * (apron * smoothstep(*_TOE_FADE_RADII, lobed) - backfill)
        fourth_powers[window] += np.square(np.square(deposit * domain.fill_weight[window]))
    # The 4-norm is close to the maximum, but merges neighbouring fans without a crease.
    return np.sqrt(np.sqrt(fourth_powers))
