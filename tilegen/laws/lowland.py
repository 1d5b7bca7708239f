"""Plains: smooth benches, between which the streams have cut narrow valleys."""

import numpy as np

from ..numerics.arrays import Array, smoothstep
from ..steps import Steps
from .contract import Hillsides, Law
from .soil import solve_valleys

_BENCH_SHARE, _SWELL_SHARE, _SCARP_SHARE, _GRAIN_SHARE = 0.34, 0.02, 0.26, 0.012  # of the relief


def _shape_plains(ground: Hillsides) -> Steps[Array]:
    """Cut valleys of two sizes into a smooth bench. Steep country keeps more of its old shape."""
    heights, relief = ground.heights, ground.max_relief
    spacing = ground.spacing * np.exp(0.35 * ground.make_noise(2, wavelength=1.7, octaves=2))
    plain = ground.remove_valleys(tiles=0.13)
    swells = ground.make_noise(1, wavelength=0.9, octaves=4, gain=0.45)
    plain += relief * (_BENCH_SHARE + _SWELL_SHARE * swells)
    incised = smoothstep(-1.3, 0.8, ground.make_noise(6, wavelength=3.1, octaves=2))
    large = yield from solve_valleys(ground, order=1, width=0.2 * spacing, floor=0.6)
    plain -= (0.5 + 0.4 * incised) * relief * large
    small = yield from solve_valleys(ground, order=-1, width=0.14 * spacing, floor=0.6)
    plain -= (0.12 + 0.38 * incised) * relief * small
    plain = ground.blur(plain, 0.6 * ground.cell)
    # Here and there, an old river terrace or a harder bed ends in a low scarp.
    wobble = 0.03 * ground.make_noise(4, wavelength=0.9, octaves=4, gain=0.45)
    above_scarp = smoothstep(0.5, 0.66, (plain - ground.base_level) / (relief + 1e-6) + wobble)
    scarp = above_scarp * smoothstep(-0.8, 0.6, ground.make_noise(5, wavelength=4.1))
    plain = ground.restore_mean(plain + _SCARP_SHARE * relief * scarp)
    plain += (0.1 + 0.8 * smoothstep(0.08, 0.6, ground.steepness)) * (heights - plain)
    plain += 0.25 * (heights - ground.blur(heights, tiles=0.04))
    grain = ground.make_noise(3, wavelength=0.3, octaves=5, gain=0.55)
    return plain + _GRAIN_SHARE * relief * grain


_HELP = "Smooth benches between incised streams"
LOWLAND = Law(
    "lowland", _HELP, _shape_plains, valley_spacing=55, flood_plains=1.3, creep=0.85, broadening=0.4
)
