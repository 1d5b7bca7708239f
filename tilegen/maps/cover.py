"""Terrain maps that no one painted: class codes, splat maps, and maps of other ground."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..numerics.arrays import Array
from .formats import gis
from .formats.earth import find_epsg_code
from .formats.raster import Place, Raster, is_no_data
from .height_map import Heights

SPLAT_COLORS = "#FF0000, #00FF00, #0000FF and #000000"
_SAME_GROUND_CELLS = 0.51
"""Programs differ by half a cell, on whether a pixel is a point or an area."""
_MOST_CODE = 4095
"""A 16-bit grey up to this is black to the eye, and so is no painter's."""


def _find_pixels(raster: Raster, own: Place, target: Place, shape: tuple[int, ...]) -> Array:
    """Return which pixel, counted from 1, lies at each of the target's in the same system, or 0."""
    rows, columns = raster.values.shape[:2]

    def find_along(first: int, last: int, count: int, wanted: int) -> Array:
        places = np.linspace(target.bounds[first], target.bounds[last], 2 * wanted + 1)[1::2]
        shares = (places - own.bounds[first]) / (own.bounds[last] - own.bounds[first])
        return np.where(
            np.abs(shares - 0.5) <= 0.5 + 1e-9, (shares * count).clip(0, count - 1), -1
        ).astype(np.int32)

    x, y = find_along(0, 2, columns, shape[1]), find_along(3, 1, rows, shape[0])[:, None]
    return np.where((x < 0) | (y < 0), 0, y * columns + x + 1)


def on_the_same_ground(raster: Raster, path: Path, heights: Heights, height_path: Path) -> Raster:
    """Return a terrain map cut to the height map's ground, and transparent where it has none.

    Raise InputError if both maps say where they lie, and it cannot be brought there.
    """
    own, target, shape = raster.place, heights.place, heights.values.shape
    if not (own and target):
        return raster
    codes = [find_epsg_code(each.system) for each in (own, target)]
    is_one_system = codes[0] == codes[1] if all(codes) else own.system == target.system != ""
    here, there = (np.reshape(each.bounds, (2, 2)) for each in (own, target))
    cell = np.minimum((here[1] - here[0]) / raster.pixels, (there[1] - there[0]) / heights.pixels)
    slack = _SAME_GROUND_CELLS * cell
    is_alike = len(own.sides) == len(target.sides) and np.allclose(
        own.sides, target.sides, 0, slack.max()
    )
    if is_alike and (np.abs(here - there) <= slack).all() and (is_one_system or not all(codes)):
        return raster
    remedy = f"Bring it to the grid of {height_path.name} with gdalwarp"
    if own.sides or target.sides:
        raise InputError(f"{path}: it covers other ground, and one grid is rotated. {remedy}.")
    if not is_one_system and gis.is_installed():
        found = gis.project_pixels(raster, path, target, height_path, shape)
    elif is_one_system or not (own.system and target.system):
        found = _find_pixels(raster, own, target, shape)
    else:
        raise InputError(f"{path}: it is in another coordinate system. {remedy}, or {gis.INSTALL}.")
    if not found.any():
        raise InputError(
            f"{path}: it covers none of the ground of {height_path.name}. Choose another."
        )
    at = np.divmod(np.maximum(found - 1, 0), raster.values.shape[1])
    alpha = (found > 0) * (np.float32(1) if raster.alpha is None else raster.alpha[at])
    return replace(raster, values=raster.values[at], alpha=alpha, place=target, size=None)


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
