"""What a height map's values mean: shares of white or metres, and where none."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.limits import MAX_METRES
from ..numerics.arrays import Array
from ..project.settings import Settings
from .channels import PACKED_METRES, TWO_BYTES, one_channel, pixels_at
from .filling import filled_heights, touching_edge
from .formats.raster import FOOT, Place, Raster, is_no_data
from .formats.shrinking import HIGH_MARK, USUAL_MARKS

_SOFT_SHARE = 0.5
_UNITS = {"feet": FOOT, "decimetres": 0.1, "centimetres": 0.01, "millimetres": 0.001}


@dataclass(frozen=True)
class Heights:
    """A height map reduced to one value for each pixel."""

    values: Array
    """NaN where there is no data."""
    in_metres: bool
    """Whether the values are metres. Otherwise black is 0 and white is 1."""
    cell: tuple[float, float] | None
    hidden: Array | None
    """The pixels that are fully transparent."""
    notes: tuple[str, ...]
    pixels: tuple[int, int]
    """The file's columns and rows. Of a large one, `values` has fewer."""
    place: Place | None = None
    white: float | None = None
    """The number that the file stores for white, if the values are greys that it stores so."""


def _are_many(values: Array) -> bool:
    """Return whether there are more different values than marks for missing data would give."""
    return bool(values.size and ((values > values.min()) & (values < values.max())).any())


def _as_greys(numbers: Array, raster: Raster) -> tuple[Array, bool, tuple[str, ...]]:
    """Read numbers that are too large for heights as greys of the depth that holds them."""
    top, kind = float(np.nanmax(numbers)), raster.values.dtype
    white = next((each for each in (255, 65535, 2**32 - 1) if top <= each), top)
    if kind.kind == "i" and white // 2 <= np.iinfo(kind).max < white:
        white = np.iinfo(kind).max
    note = f"its numbers reach {top:,.0f}, and are read as greys with white at {white:,.0f}"
    return numbers / white, False, (f"{note}. If they have a unit, set maps.height_unit",)


def _in_units(
    numbers: Array, raster: Raster, settings: Settings, path: Path
) -> tuple[Array, bool, tuple[str, ...]]:
    """Return stored numbers as metres or else greys, whether they are metres, and notes.

    Plain numbers of no stated unit are taken as metres if any is beyond ±2.
    """
    asked, numbers = settings.height_unit, numbers * raster.scale[0] + raster.scale[1]
    unit = _UNITS.get(asked, raster.unit or 1)
    if raster.in_metres or not raster.full_scale:
        marks = USUAL_MARKS + (HIGH_MARK,) * (not _are_many(numbers[numbers > HIGH_MARK]))
        numbers[np.isin(numbers, marks) | np.isinf(numbers)] = np.nan
    large = numbers[numbers > MAX_METRES / unit]
    if large.size > 0.05 * numbers.size and _are_many(large):
        if asked in ("auto", "grey"):
            return _as_greys(numbers, raster)
        raise InputError(
            f"{path}: its numbers reach {large.max():,.0f}, which is over 100 km as {asked}. Set "
            'maps.height_unit to a smaller unit, or to "grey".'
        )
    numbers *= unit
    numbers[np.abs(numbers) > MAX_METRES] = np.nan
    if asked == "grey" and (numbers > max(MAX_METRES / max(settings.height_scale, 1), 2)).any():
        return _as_greys(numbers, raster)
    if asked != "auto" or raster.in_metres:
        return numbers, asked != "grey", ()
    in_metres = bool((np.abs(numbers) > 2).any())
    meaning = "metres" if in_metres else "shares of the height scale"
    return numbers, in_metres, (f"its numbers are read as {meaning}. If not, set maps.height_unit",)


def _missing(raster: Raster, white: float | None, settings: Settings) -> Array:
    """Return a mask of the pixels that have the file's mark for no data, or the user's."""
    missing = np.zeros(raster.values.shape[:2], bool)
    for mark in (raster.no_data, settings.no_data):
        if mark is not None:
            mark *= 257 if white != raster.full_scale and mark < 256 else 1
            missing |= is_no_data(replace(raster, no_data=mark)).all(axis=-1)
    return missing


def _is_airbrushed(values: Array, alpha: Array, white: float | None) -> bool:
    """Return whether its opacity is part of the painting, and not just the edge of a cut-out.

    Beside heights of over 8 bits, a terrain program has more likely put a mask there.
    """
    if white != 255 and np.nanmax(values) - np.nanmin(values, where=alpha > 0.02, initial=1) > 0.1:
        return False
    is_soft = (alpha > 0.02) & (alpha < 0.98)
    return bool(np.ptp(alpha) > 0.1 and is_soft.sum() > _SOFT_SHARE * (alpha > 0.02).sum())


def interpret(raster: Raster, settings: Settings, path: Path) -> Heights:
    """Choose a raster's channel and unit of height, and mark its missing data as NaN."""
    white, asked = raster.full_scale, settings.height_unit
    if raster.lacks_unit and asked == "auto":
        raise InputError(
            f"{path}: its cells are in feet, and it names no unit for its heights. Set "
            'maps.height_unit to "feet" or "metres".'
        )
    if raster.is_widened and not (raster.values % 257).any():
        white = 255
    missing = _missing(raster, white, settings)
    with np.errstate(invalid="ignore"):
        stored = raster.values.astype(float)
    if raster.full_scale:
        stored /= raster.full_scale
    elif raster.values.dtype.kind == "f":
        stored[~(np.abs(stored) <= 2**32)] = np.nan
    if np.isnan(stored).any(axis=-1).all():
        return Heights(stored[..., 0] * np.nan, True, None, None, (), raster.pixels)
    values, channel, notes = one_channel(stored, settings, path)
    values, white = np.where(missing, np.nan, values), 65535 if channel == TWO_BYTES else white
    del stored
    in_metres = channel in PACKED_METRES
    is_grey = white and (asked == "grey" or (asked == "auto" and not raster.in_metres))
    if not (in_metres or is_grey):
        numbers = np.rint(values * white) if white else values
        with np.errstate(invalid="ignore", over="ignore"):  # a file's scale may be anything
            values, in_metres, more = _in_units(numbers, raster, settings, path)
        notes += more
    if raster.doubt and asked == "auto":
        notes += (raster.doubt,)
    hidden = None if raster.alpha is None else raster.alpha == 0
    if raster.alpha is not None and not in_metres and _is_airbrushed(values, raster.alpha, white):
        values, hidden = values * raster.alpha, None
        notes += ("it is painted on a clear layer, which is read as if it lay on black",)
    if hidden is not None and raster.in_metres:
        values, hidden = np.where(hidden, np.nan, values), None
    east, south = raster.cell or (0, 0)
    cell = (east, south) if 0 < east / 200 < south < 200 * east < math.inf else None
    notes, white = raster.notes + notes, None if in_metres else white
    return Heights(values, in_metres, cell, hidden, notes, raster.pixels, raster.place, white)


def levels(heights: Heights, settings: Settings, path: Path) -> tuple[Array, tuple[str, ...]]:
    """Return the height of every pixel in metres, with gaps filled, and notes for the user.

    That is height_offset + value * height_scale, or height_offset + value for a map in metres.
    A gap that touches the edge is put at sea level, if there is one.
    """
    values, notes = heights.values, heights.notes
    if heights.hidden is not None:  # the colour under a transparent pixel is an accident
        values = np.where(heights.hidden, np.nan, values)
    if (missing := np.isnan(values)).all():
        raise InputError(f"{path}: every pixel is marked as having no data. Choose another file.")
    scale = 1 if heights.in_metres else settings.height_scale
    if not missing.any():
        return settings.height_offset + values * scale, notes
    cause = "no data" if heights.hidden is None else "transparent"
    outside = touching_edge(missing)
    sea = outside & (settings.sea_level is not None)
    if (gaps := missing & ~sea).any():
        values = filled_heights(values)
        hint = ". If that at the edge is sea, set grid.sea_level" if (outside & gaps).any() else ""
        notes += (f"{cause} at {pixels_at(gaps)}; filled from the land around{hint}",)
    metres = settings.height_offset + values * scale
    if sea.any():
        metres[sea] = settings.sea_level
        notes += (f"{cause} at {pixels_at(sea)}; taken as sea, since it touches the edge",)
    return metres, notes
