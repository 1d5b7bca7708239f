"""Wetland: low hummocks among shallow pools, crossed by sluggish streams."""

from ..numerics.arrays import Array, saturated
from .contract import Hillsides, Law

_VALLEY_SHARE, _HUMMOCK_SHARE = 0.25, 0.24  # of the valleys' depth, and of the dispersion


def _shape_marsh(ground: Hillsides) -> Array:
    hummocks = 1.6 * ground.make_noise(61, wavelength=0.6, octaves=4, gain=0.45)
    hummocks = saturated(hummocks + 0.5 * ground.make_noise(62, wavelength=1.5))
    flat = ground.remove_valleys(tiles=0.3)
    valleys = _VALLEY_SHARE * (ground.heights - flat)
    return flat + valleys + _HUMMOCK_SHARE * ground.dispersion * hummocks


_HELP = "Hummocks and pools"
MARSH = Law("marsh", _HELP, _shape_marsh, 100, flood_plains=0.6, creep=0.9, pool_depth=0.1)
