"""Placing a raster on the Earth: its cells in metres, north up, and the unit of its heights."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .raster import FOOT, Place, Raster

_METRES_PER_DEGREE = 111_195.0
_MERCATOR_RADIUS = 6_378_137.0
_MERCATOR = re.compile(r"(PSEUDO|WEB|WORLD).MERCATOR|MERCATOR_AUXILIARY", re.IGNORECASE)
_FEET = re.compile(r'UNIT\["[^"]*F(OO|EE)T|\bUNITS\s+FEET')
_SMALL_UNITS = {"dm": 0.1, "decim": 0.1, "cm": 0.01, "centim": 0.01, "mm": 0.001, "millim": 0.001}


@dataclass(frozen=True)
class System:
    """A coordinate system, as far as lengths on the ground depend on it."""

    definition: str = ""
    """WKT or an EPSG code, if there is one."""
    in_degrees: bool = False
    unit: float = 1.0
    """Metres to a unit of x and y."""
    is_mercator: bool = False
    height_unit: float | None = None


def is_mercator(name: str) -> bool:
    return bool(_MERCATOR.search(name))


def system_of(wkt: str) -> System:
    """Return the system that WKT describes, in GDAL's or ESRI's manner."""
    plane, *vertical = re.split(r"VERT_?CR?S\[", wkt.upper())
    in_degrees = "GEOG" in plane and not re.search(r"PROJCR?S", plane)
    height_unit = (FOOT if _FEET.search(vertical[0]) else 1.0) if vertical else None
    unit = FOOT if _FEET.search(plane) else 1.0
    return System(wkt, in_degrees, unit, is_mercator(plane), height_unit)


def find_epsg_code(definition: str) -> str | None:
    """Return the number by which a horizontal system's definition names it, if it does."""
    found = re.search(r'^EPSG:(\d+)$|\["EPSG", ?"?(\d+)"?\]\]$', definition.strip().upper())
    return (found[1] or found[2]) if found and "VERT" not in definition.upper() else None


def unit_named(name: str) -> float | None:
    """Return the metres in a unit of height, as GDAL names it, or None if it is not known."""
    name = name.strip().lower()
    if re.search(r"f(oo|ee)?t", name):
        return FOOT
    small = (metres for start, metres in _SMALL_UNITS.items() if name.startswith(start))
    return next(small, 1.0 if re.fullmatch(r"m|met(re|er)s?", name) else None)


def like_degrees(transform: Sequence[float], largest: float) -> bool:
    """Guess the unit where none is named: only in degrees are cells and corners so near zero."""
    cell, _, x, _, _, y = transform
    return abs(cell) < largest and abs(x) <= 360 and abs(y) <= 90.5 and bool(x or y)


def cell_in_metres(east: float, north: float, latitude: float) -> tuple[float, float]:
    """Convert a cell's sides from degrees to metres, at a latitude in degrees.

    The Earth is taken as a sphere with 111,195 m to a degree. The east side is multiplied by
    cos(latitude), or by 0.01 if that is more.
    """
    narrowing = max(math.cos(math.radians(min(abs(latitude), 90))), 0.01)
    return east * _METRES_PER_DEGREE * narrowing, north * _METRES_PER_DEGREE


def placed(raster: Raster, transform: Sequence[float], system: System) -> Raster:
    """Return the raster with its place and its cell in metres, flipped so that north is up.

    The transform (a, b, c, d, e, f) gives x = a column + b row + c and y = d column + e row + f.
    Mercator stretches lengths by 1 / cos(latitude), which is cosh(y / 6,378,137 m).
    """
    (a, b, c, d, e, f), (columns, rows) = transform, raster.pixels
    east, north = a, -e
    if b or d:
        east, north = math.hypot(a, d), math.hypot(b, e)
        note = "its grid is rotated, so its top row is not north"
        sides = a * columns, d * columns, b * rows, e * rows
        x, y = (
            [start + i + j for i in (0, sides[n]) for j in (0, sides[n + 2])]
            for n, start in enumerate((c, f))
        )
        place = Place((min(x), min(y), max(x), max(y)), system.definition, sides)
        raster = replace(raster, notes=(*raster.notes, note), place=place)
    else:
        (left, right), (bottom, top) = sorted((c, c + a * columns)), sorted((f, f + e * rows))
        raster = replace(raster, place=Place((left, bottom, right, top), system.definition))
    middle, unit = f - north * rows / 2, system.unit
    if system.is_mercator:
        unit /= math.cosh(min(abs(middle * unit) / _MERCATOR_RADIUS, 5))
    cell = abs(east) * unit, abs(north) * unit
    if system.in_degrees:
        cell = cell_in_metres(abs(east), abs(north), middle)
    flip = np.s_[:: -1 if north < 0 else 1, :: -1 if east < 0 else 1]
    alpha = None if raster.alpha is None else raster.alpha[flip]
    raster = replace(raster, values=raster.values[flip], alpha=alpha, cell=cell)
    if raster.values.shape[2] == 3:
        return raster
    raster = scaled(raster, *raster.scale, system.height_unit or raster.unit)
    if raster.values.itemsize == 1 and not raster.in_metres:
        doubt = "its 8-bit values are read as grey. If they are metres, set maps.height_unit"
        return replace(raster, doubt=doubt)
    return replace(raster, in_metres=True, lacks_unit=system.unit != 1 and not raster.unit)


def scaled(raster: Raster, factor: float, offset: float, unit: float | None) -> Raster:
    """Return the raster with heights of (value * factor + offset) * unit metres."""
    if raster.values.shape[2] == 3:
        return raster
    is_stated = (factor, offset, unit or 1) != (1, 0, 1)
    return replace(
        raster, scale=(factor, offset), unit=unit, in_metres=raster.in_metres or is_stated
    )
