"""Alluvial fans: cones of debris where a stream leaves rough country for gentle ground."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, smoothstep, soft_max
from ..generators.contract import Patch
from ..grids import blur
from .drainage import Ground, chance
from .flow import Flow

_SMALLEST_AREA = 0.3
_BACKFILL = 2.2
_CONTRAST = 3.0
"""How many times rougher than the ground it reaches a stream's catchment must be."""


@dataclass(frozen=True)
class Fan:
    apex: Patch
    roughness: float
    """The metres of relief in the stream's catchment."""


def find_fans(ground: Ground, lift: Array, seed: int) -> list[Fan]:
    site = ground.site
    flow = Flow.over(ground.bottom + lift, ground.outlets, chance(site, seed))
    rain = ground.worked * site.cell**2
    area = flow.gather(rain)
    roughness = flow.gather(rain * ground.span) / (area + 1e-9)
    tilt = np.hypot(*np.gradient(blur(ground.bottom, 0.15 / site.cell), site.cell))
    gentle = (roughness > _CONTRAST * ground.span) & (tilt < 0.4 * roughness)
    dropping = (area > _SMALLEST_AREA) & gentle & ~ground.outlets
    apexes = dropping & (flow.gather(dropping) == 1)
    fans = []
    for row, column in np.argwhere(apexes):
        radius = min(0.95 * float(area[row, column]) ** 0.25, 1.3)
        apex = Patch(float(site.x[column]), float(site.y[row]), radius)
        fans.append(Fan(apex, float(roughness[row, column])))
    return fans


def fan_deposits(heights: Array, ground: Ground, fans: list[Fan]) -> Array:
    powers = np.zeros_like(heights)
    for fan in fans:
        window, distance = ground.site.near(fan.apex, _BACKFILL * fan.apex.radius)
        out, old = distance / fan.apex.radius, heights[window]
        if min(old.shape) < 3:
            continue
        thickness = 0.08 * fan.apex.radius * fan.roughness
        profile = 1.2 * np.maximum(1 - out, 0) ** 1.3 - 0.2
        cone = blur(old, 0.05 / ground.site.cell) + thickness * profile
        apron = (soft_max(old, cone, 0.15 * thickness) - old) * smoothstep(1, 0.8, out)
        # The hills behind rise with the apex, or the fan would dam their valley.
        behind = thickness * smoothstep(_BACKFILL, 0, out)
        lowland = smoothstep(0.8 * fan.roughness, 0.25 * fan.roughness, ground.span[window])
        powers[window] += ((behind + lowland * (apron - behind)) * ground.fills[window]) ** 4
    # Nearly the greatest of them, but neighbouring fans merge without a crease.
    return np.sqrt(np.sqrt(powers))
