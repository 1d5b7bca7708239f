"""One cone with a crater on each painted area."""

import math

import numpy as np

from ..numerics.arrays import Array, smoothstep, soft_max, soft_min
from ..numerics.noise import derive_seed, fill_range, fractal, random_share
from ..numerics.sample_grid import SampleGrid
from ..option import Option, share_option
from .contract import Generator, Parameters

_FOOT = -0.3


def relief(grid: SampleGrid, seed: int, parameters: Parameters) -> Array:
    """Return a concave cone with a bowl at its top for each painted area, on a low plain.

    With r the distance from the centre as a share of the cone's radius, roughened by noise, the
    flank is ((1 - r) / (1 - crater)) ** 1.45. The cone reaches 0.3 tiles beyond the area's radius.
    That is with no `youth`, which makes it wider and taller, and a large one more concave. The
    shape is our own, tuned by eye.
    """
    rough = fill_range(fractal(grid, seed, 0.47, 5))
    lopsided = fill_range(fractal(grid, derive_seed(seed, -1), 1.1, 2))
    ground = np.full(grid.shape, _FOOT, np.float32)
    young = parameters["youth"]
    for area in grid.areas():
        radius = area.radius + 0.3 + 0.1 * young
        crater = parameters["crater"] / max(radius, 1) ** (0.7 * young)
        window, distance = grid.near(area, 1.2 * radius)
        out = distance / radius * (1 + 0.07 * lopsided[window] + 0.05 * rough[window])
        concavity = 1.45 + 0.35 * young * max(radius - 1.5, 0)
        flank = np.maximum((1 - out) / (1 - crater), 0) ** concavity
        bowl = 1.1 - 0.6 * smoothstep(1.25 * crater, 0.2 * crater, out)
        bowl += young * (0.55 + 0.45 * np.minimum(out / crater, 2) ** 3 - bowl)
        if young:  # an older vent has taken a bite out of the rim
            turn = math.tau * random_share(seed, round(area.x), round(area.y))
            east, south = (0.9 * crater * radius * f(turn) for f in (math.cos, math.sin))
            apart = np.hypot(
                grid.x[window[1]] - area.x - east, grid.y[window[0], None] - area.y - south
            )
            apart *= (1 + 0.12 * rough[window]) / (0.62 * crater * radius)
            bowl = np.minimum(bowl, 2 - 1.3 * young + 0.3 * np.minimum(apart, 3) ** 3)
        cone = soft_max(soft_min(flank, bowl, 0.06 - 0.05 * young), 0, 0.02)
        # A small area at the full height would be a spire.
        height = min(0.3 + 0.4 * young + 0.8 * area.radius, 0.96 - _FOOT)
        np.maximum(ground[window], _FOOT + height * (cone - 0.005), out=ground[window])
    return np.clip(ground + 0.025 * rough, -1, 1)


VOLCANO = Generator(
    "volcano",
    "One cone with a crater on each painted patch",
    relief,
    (
        Option("crater", float, 0.22, "The crater's share of the cone's width", low=0.02, high=0.7),
        share_option("youth", 0.0, "How tall the cone is, and how small and sharp its crater"),
    ),
    keeps_hollows=True,
)
