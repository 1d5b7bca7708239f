"""Canyon country: flat beds, of which the hard ones stand as cliffs over slopes of talus."""

import numpy as np

from ..numerics.arrays import Array, smoothstep, soft_min
from ..numerics.filters import blur
from ..steps import Steps
from .contract import Hillsides, Law
from .soil import solve_valleys

# Two hard beds of uneven thickness: heights through them as cut, and as they stand.
_WALLS = (0, 0.06, 0.5, 0.55, 0.6, 0.97, 1), (0, 0.02, 0.38, 0.58, 0.6, 0.89, 1)
_TABLES = (0, 0.26, 0.5, 0.55, 0.78, 0.97, 1), (0, 0.05, 0.33, 0.56, 0.61, 0.84, 1)
_WALL_LIFT, _TABLE_LIFT = 0.05, 0.11  # shares of their thickness, added to those
_THICKNESS_SHARE, _FOLD_SHARE = 1.15, 0.02  # of the dispersion
_CAP_SHARE, _CAP_SWELL_SHARE, _CANYON_SHARE, _BRANCH_SHARE = 0.22, 0.07, 0.5, 0.3  # of the relief
_DEEP_RELIEF_METRES = 70, 300  # between which canyons come to cut far below the caprock


def _step_beds(heights: Array, thickness: float, stripped: Array) -> Array:
    """Return the change in metres that turns even slopes into cliffs over talus.

    Where the soft rock is `stripped` from a hard bed, that bed is a table.
    """
    phase = heights / np.float32(thickness)
    phase -= np.floor(phase)
    walls, tables = np.interp(phase, *_WALLS) + _WALL_LIFT, np.interp(phase, *_TABLES) + _TABLE_LIFT
    return (thickness * (walls + stripped * (tables - walls) - phase)).astype(np.float32)


def _mix_beds(ground: Hillsides, heights: Array, stripped: Array) -> Array:
    """Return that change for beds about as thick as the dispersion.

    Beds must lie flat, so their thickness cannot vary. The two nearest powers of two are mixed.
    """
    size = np.log2(np.maximum(ground.blur(ground.dispersion, tiles=0.3), 1e-3))
    size = np.floor(size) + smoothstep(0.4, 0.6, size % 1)
    change = np.zeros_like(ground.heights)
    for power in range(int(np.floor(size.min())), int(np.ceil(size.max())) + 1):
        if (cells := np.flatnonzero(np.abs(size - power) < 1)).size:
            thickness = _THICKNESS_SHARE * 2.0**power
            steps = _step_beds(heights.take(cells), thickness, stripped.take(cells))
            change.reshape(-1)[cells] += (1 - np.abs(size.take(cells) - power)) * steps
    change *= smoothstep(0, 0.3, ground.max_relief / (ground.dispersion + 1e-6))
    return change


def _shape_canyons(ground: Hillsides) -> Steps[Array]:
    """Cut canyons under a caprock, which keeps the tops broad, and step their sides."""
    heights, relief = ground.heights, ground.max_relief
    smooth, rounded = ground.blur(heights, tiles=0.35), ground.blur(heights, tiles=0.04)
    cap = smooth + relief * (_CAP_SHARE + _CAP_SWELL_SHARE * ground.make_noise(31, wavelength=2.2))
    spacing = ground.spacing * np.exp(0.25 * ground.make_noise(32, wavelength=1.9, octaves=2))
    canyons = yield from solve_valleys(ground, order=2.6, width=0.4 * spacing, floor=0.8)
    branches = yield from solve_valleys(ground, order=0.5, width=0.2 * spacing, floor=0.8)
    depth = _CANYON_SHARE * canyons**0.7 + _BRANCH_SHARE * branches**0.7
    cut = 0.55 * rounded + 0.45 * ground.blur(heights, tiles=0.15) + relief * (0.3 - depth)
    # Deep canyons have cut far below the caprock, into ribs and spurs.
    deep = smoothstep(*_DEEP_RELIEF_METRES, relief)
    cut += 0.45 * deep * (1.3 * rounded - 0.3 * smooth - cut)
    stripped = smoothstep(-0.3, 0.05, (cut - cap) / (relief + 1e-6))
    stripped *= 1 - 0.5 * deep
    cut = soft_min(cut, cap + 0.2 * (cut - cap), 0.08 * relief)
    gullies = heights - rounded
    folds = _FOLD_SHARE * ground.dispersion * ground.make_noise(33, wavelength=3.1, octaves=2)
    beds = _mix_beds(ground, cut + 0.3 * gullies + folds, stripped)
    return ground.restore_mean(cut + blur(beds, 0.45) + (1.15 - 0.9 * stripped) * gullies)


_HELP = "Tables, cliffs and talus"
STRATA = Law(
    "strata",
    _HELP,
    _shape_canyons,
    valley_spacing=120,
    flood_plains=0.6,
    creep=0.85,
    broadening=0.4,
)
