"""What `export.quality` means in Godot's scene. Distances are metres from the camera."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ..job import Job
from ..mesh_data import ExportMaterial, Primitive
from .meshes import METRES_PER_ERROR

COLOR_BITS, NORMAL_BITS = (5, 6, 5, 4), (5, 5, 0, 4)  # no shader reads a normal's blue
_LARGE_PIXELS = 256


class Quality(NamedTuple):
    levels: int
    """The ground's coarser levels, unless `export.levels` says."""
    metres_per_error: float
    """From where such a level shows, for each metre that it is off."""
    full_within: float
    light_within: float
    """Beyond it, plants are flat pictures."""
    sizes_away: float
    """Other items end at so many times their own size, taken as 12 m at most."""
    details_within: float
    """Where roads, fields and rivers end; 0 for nowhere."""
    grass_density: float
    grass_reach: float
    shadows_within: float
    most_pixels: int
    """Along a surface's texture. All have one size, so one large one would enlarge all ten."""
    is_packed: bool


_QUALITIES = {
    "mobile": Quality(4, 62, 14.0, 48.0, 22.0, 220.0, 0.35, 13, 80.0, 256, True),
    "desktop": Quality(3, 400, 60.0, 220.0, 150.0, 0.0, 3.0, 1e3, 400.0, 1024, True),
    "full": Quality(3, METRES_PER_ERROR, 130.0, 1e6, 1e6, 0.0, 4.0, 1e3, 400.0, 1024, False),
}


def get_quality(job: Job) -> Quality:
    return _QUALITIES[job.settings.quality]


def drop_bits(pixels: Array, kept: Sequence[int]) -> Array:
    """Return bytes with so many bits in each channel, which makes their file a third smaller.

    A graphics card's compression keeps about 5, 6 and 5 of a colour's anyway.
    """
    dropped = 8 - np.array(kept[: pixels.shape[2]])
    return pixels & (255 << dropped).astype(np.uint8) | (1 << dropped >> 1).astype(np.uint8)


@lru_cache(maxsize=64)
def _pack(paint: ExportMaterial) -> ExportMaterial:
    assert paint.pixels is not None
    return replace(paint, pixels=drop_bits(paint.pixels, COLOR_BITS))


def pack_parts(job: Job, parts: Sequence[Primitive]) -> list[Primitive]:
    """Return them with lighter pictures. A small one may be a palette, and stays exact."""

    def is_large(paint: ExportMaterial) -> bool:
        return paint.pixels is not None and min(paint.pixels.shape[:2]) >= _LARGE_PIXELS

    is_packed = get_quality(job).is_packed
    return [
        replace(e, paint=_pack(e.paint)) if is_packed and is_large(e.paint) else e for e in parts
    ]
