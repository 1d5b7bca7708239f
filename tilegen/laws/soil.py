"""Soil-mantled hills: convex slopes that steepen down to a crisp valley line."""

import numpy as np

from ..numerics.arrays import Array, saturated, smoothstep, soft_min
from ..numerics.filters import blur
from ..numerics.membrane import membrane
from ..steps import Progress, Steps
from .contract import CARVING, Hillsides, Law

_HEAD_ORDERS, _FULL_ORDERS = 0.7, 1.9  # before and after its order, a valley begins and is whole
_TOP_SHARE, _SWELL_SHARE, _GRAIN_SHARE = 0.52, 0.03, 0.014  # of the relief
_VALLEY_SHARE, _BRANCH_SHARE, _RILL_SHARE, _GULLY_SHARE = 0.72, 0.44, 0.02, 0.12  # of the relief
_BROAD_RILL_SHARE = 0.22
_BARE_STEEPNESS, _BARE_RELIEF_METRES = (0.22, 0.7), (50, 220)  # between which the soil slides off


def solve_valleys(
    ground: Hillsides, order: float, width: Array, floor: float = 0.68
) -> Steps[Array]:
    """Return a depth that is near 1 along the streams above this order, and fades beside them.

    Between streams the depth d solves d = width² laplacian(d), as soil creep does against a
    steady rise (Culling 1960). The width is in tiles. Streams take hold gradually from their heads.
    What is deeper than `floor` is silted up.
    """
    hold = smoothstep(order - _HEAD_ORDERS, order + _FULL_ORDERS, ground.order)
    hold *= 1.5 * hold * hold
    depth = membrane(hold + (np.float32(ground.grid.cell) / width) ** 2, hold)
    yield Progress(CARVING, 0.5)
    return np.maximum(soft_min(depth, floor, 0.15), 0)


def _shape_hills(ground: Hillsides) -> Steps[Array]:
    """Cut valleys, their branches and gullies into a smooth upland."""
    heights, relief = ground.heights, ground.max_relief
    spacing = ground.spacing * np.exp(0.3 * ground.make_noise(2, wavelength=1.7, octaves=2))
    valleys = yield from solve_valleys(ground, order=2, width=0.46 * spacing, floor=0.75)
    branches = yield from solve_valleys(ground, order=0.3, width=0.25 * spacing)
    # The powers straighten the sides, which would else be steep only beside the stream.
    cut: Array = _VALLEY_SHARE * valleys**0.62 + _BRANCH_SHARE * branches**0.6
    # Smooth downs would else be all ravines. Steep hills have those, however broad their slopes.
    is_gentle = smoothstep(0.3, 0.12, ground.steepness)
    cut /= 1 + 0.7 * is_gentle * np.maximum(ground.breadth / ground.scale - 1, 0)
    cut *= 1 - 0.2 * smoothstep(0.04, 0.2, ground.steepness)
    swells = _SWELL_SHARE * ground.make_noise(1, wavelength=0.9, octaves=3, gain=0.4)
    upland = ground.remove_valleys(tiles=0.125) + relief * (_TOP_SHARE + swells)
    hills: Array = upland - relief * blur(cut, 1.0)
    # Gullies cut the steep sides, and leave the tops smooth.
    steep = ground.blur(ground.measure_slope(hills), tiles=0.06) / (ground.steepness + 1e-6)
    gullied = smoothstep(0.3, 1.8, steep + 0.35 * ground.make_noise(4, wavelength=1.3, octaves=2))
    unevenness = np.exp(0.5 * saturated(ground.make_noise(5, wavelength=0.5)))
    gullies = yield from solve_valleys(ground, order=-1.1, width=0.06 * spacing)
    hills -= (_RILL_SHARE + _GULLY_SHARE * gullied) * unevenness * relief * gullies
    hills = ground.restore_mean(hills)
    # Soil slides off steep ground, so foothills turn into the range by degrees.
    bare = smoothstep(*_BARE_STEEPNESS, ground.steepness)
    bare = np.maximum(bare, 0.8 * smoothstep(*_BARE_RELIEF_METRES, relief))
    hills += np.minimum(0.42 - 0.38 * ground.softness + 0.7 * bare, 1) * (heights - hills)
    hills += 0.15 * gullied * (heights - ground.blur(heights, tiles=0.04))
    # Steep hills have sharp crests and deep valleys, which mixing the two shapes would blur.
    crisp = 0.65 * smoothstep(0.18, 0.32, ground.steepness) * (1 - 0.6 * bare)
    hills += crisp * (heights - ground.blur(heights, tiles=0.15))
    hills -= ground.cut_rills(_BROAD_RILL_SHARE * smoothstep(0.06, 0.2, ground.steepness))
    grain = ground.make_noise(3, wavelength=0.3, octaves=5, gain=0.65)
    grain = _GRAIN_SHARE * relief * grain * smoothstep(4, 0, ground.order)
    return hills + grain * (ground.scale / ground.breadth) ** 2


SOIL = Law(
    "soil", "Rounded hills with branching valleys", _shape_hills, 62, creep=0.9, broadening=1.9
)
