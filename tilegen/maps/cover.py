"""Terrain maps that no one painted: class codes, splat maps, and maps of other ground."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..numerics.arrays import Array
from .formats import gis
from .formats.raster import Raster, is_no_data
from .height_map import Heights

SPLAT_COLORS = "#FF0000, #00FF00, #0000FF and #000000"
_MOST_CODE = 4095
"""A 16-bit grey up to this is black to the eye, and so is no painter's."""


def on_the_same_ground(
    raster: Raster, path: Path, heights: Heights, height_path: Path
) -> tuple[Raster, tuple[str, ...]]:
    """Return a terrain map cut to the height map's ground if it can be, or else with a warning."""
    if not (raster.place and heights.place):
        return raster, ()
    own, wanted = (
        np.reshape(each.place.bounds, (2, 2)) for each in (raster, heights) if each.place
    )
    cell = np.maximum((own[1] - own[0]) / raster.pixels, (wanted[1] - wanted[0]) / heights.pixels)
    if (np.abs(own - wanted) <= 1.01 * cell).all():
        return raster, ()
    if gis.is_installed():
        return gis.aligned(raster, path, heights.place, height_path, heights.values.shape), ()
    return raster, (
        f"it covers other ground than {height_path.name}, but is stretched over it. Cut it to the "
        f"same extent with gdalwarp, or {gis.INSTALL}",
    )


def as_codes(raster: Raster) -> Raster | None:
    """Return a map of class codes as 8-bit colours, or None if it is no such map.

    A code up to 255 is that grey, and a larger one is the colour with that number.
    """
    values, missing = raster.values, is_no_data(raster)[..., 0] | np.isnan(raster.values[..., 0])
    if raster.full_scale == 255:
        if not (raster.cell and values.shape[2] == 1):
            return None
    elif raster.full_scale not in (None, 65535) or (values != values[..., :1])[~missing].any():
        return None
    numbers = np.where(missing, 0, values[..., 0])
    most = _MOST_CODE if raster.full_scale else 65535
    if not (numbers.min() >= 0 and 1 < numbers.max() <= most) or (numbers % 1).any():
        return None
    codes = numbers.astype(np.uint16)
    if raster.full_scale == 65535 and not (codes % 257).any():  # dark greys of 8 bits
        return None
    small = codes < 256
    colors = np.stack([codes * small, np.where(small, codes, codes >> 8), codes & 255], axis=-1)
    alpha = ~missing * (np.float32(1) if raster.alpha is None else raster.alpha)
    return replace(raster, values=colors.astype(np.uint8), full_scale=255, alpha=alpha)


def code_of(color: Array) -> int:
    red, green, blue = color.tolist()
    return red or 256 * green + blue


def splat_weights(raster: Raster) -> Array | None:
    """Return the channels as weights, alpha last if there is one, if they add up to white."""
    if raster.values.shape[2] == 1:
        return None

    def weights(rows: slice) -> Array:
        colors = raster.values[rows] / np.float32(raster.full_scale or 1)
        return colors if raster.alpha is None else np.dstack([colors, raster.alpha[rows]])

    some = weights(np.s_[:: 1 + len(raster.values) // 200])
    adds_up = (np.abs(some.sum(axis=-1) - 1) < 0.02).mean() > 0.98
    return weights(np.s_[:]) if adds_up and np.ptp(some.argmax(axis=-1)) else None


def strongest(raster: Raster, weights: Array) -> Raster:
    """Return a splat map with each pixel in the pure colour of its greatest weight."""
    pure = 255 * np.eye(4, 3, dtype=np.uint8)
    return replace(raster, values=pure[weights.argmax(axis=-1)], full_scale=255, alpha=None)
