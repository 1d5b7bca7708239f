"""A grid of values as a file stores it, and what every decoder needs to get there."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...numerics.arrays import Array

SizeCheck = Callable[[int, int], None]
"""Raises for a (width, height) that is not wanted, before the pixels are fetched."""

FOOT = 0.3048


class Place(NamedTuple):
    """The ground that a map covers."""

    bounds: tuple[float, float, float, float]
    """West, south, east and north, in the system's units."""
    system: str
    """WKT or an EPSG code, if there is one."""
    sides: tuple[float, ...] = ()
    """Only of a rotated grid: the x and y of its top side, and of its left side."""


@dataclass(frozen=True)
class Raster:
    """A decoded map file: its values, north row first and with no gamma, and what they mean."""

    values: Array
    """The samples, as (rows, columns, 1 or 3)."""
    full_scale: float | None = None
    """The value of white. None for plain numbers, which may be metres or shares of white."""
    in_metres: bool = False
    """Whether the format itself says that the values are heights, and not greys."""
    alpha: Array | None = None
    """Each pixel's opacity, from 0 to 1."""
    no_data: float | None = None
    cell: tuple[float, float] | None = None
    """Metres between columns, and between rows."""
    lossy: bool = False
    notes: tuple[str, ...] = ()
    scale: tuple[float, float] = (1, 0)
    """The factor and the offset that make heights of the values."""
    unit: float | None = None
    """Metres to a unit of those heights, if the file names it."""
    doubt: str = ""
    """A note on the unit, for a user who has not set it."""
    lacks_unit: bool = False
    """Whether its cells are in feet and its heights in no stated unit, which may be either."""
    place: Place | None = None
    size: tuple[int, int] | None = None
    """The file's columns and rows, where `values` may have been shrunk."""
    is_widened: bool = False
    """Whether the file may have had 8 bits, which were repeated to make 16."""

    @property
    def pixels(self) -> tuple[int, int]:
        """The file's columns and rows."""
        return self.size or (self.values.shape[1], self.values.shape[0])


def is_no_data(raster: Raster) -> Array:
    """Return a mask of the values equal to the no-data mark, as nearly as their type holds it."""
    if raster.no_data is None:
        return np.zeros(raster.values.shape, bool)
    with np.errstate(all="ignore"):
        slack = 1e-7 * abs(raster.no_data) if raster.values.dtype.kind == "f" else 0
        return np.abs(raster.values.astype(float) - raster.no_data) <= slack


def damaged(path: Path, kind: str, cause: str = "") -> InputError:
    """Return the error to raise for a file that is corrupt or cut short."""
    return InputError(
        f"{path}: this {kind} is damaged or cut short{f' ({cause})' if cause else ''}. "
        "Save it again from the program that made it."
    )


def unsupported(path: Path, what: str, remedy: str) -> InputError:
    """Return the error to raise for a valid file that uses a feature we do not read."""
    return InputError(f"{path}: tilegen cannot read {what}. Save it {remedy}.")


def read_span(path: Path, start: int, count: int) -> bytes:
    """Read exactly `count` bytes from `start`, or raise EOFError."""
    if not 0 <= start <= start + count <= path.stat().st_size:
        raise EOFError
    with path.open("rb") as file:
        file.seek(start)
        return file.read(count)
