"""The height pictures that stamps put on the land."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.png import png_bytes
from ..files.text import read_start
from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import blur, edge_mask, grow
from ..numerics.splines import interpolate
from ..project.feature_settings import is_picture_key
from ..project.project_file import relocated
from ..project.settings import Settings
from . import reduce
from .formats import read_raster
from .formats.raster import Raster
from .height_map import interpret, levels
from .terraces import find_rounding, smoothed

STEPS = 4096
"""From the rim to the top. Values are rounded to these, and so come back from storage exactly."""
_FEWEST_PIXELS, _MOST_PIXELS = 256, 512
"""Along the longer side. A smaller picture is enlarged smoothly, and a larger one averaged."""
_FADE = 1.0, 0.6  # of the way to the rim, at which a picture begins, and counts in full
_RIM_START, _SQUARENESS = 0.9, 2.3  # a circle has 2
_RIM_GREY, _GREYS_TO_A_STEP = 2**15, 7  # of 16 bits, in a picture that we write
_HOLLOW_PIXELS, _HOLLOW_DEPTHS = 64, (0.02, 0.06)


def _measure_outwards(shape: tuple[int, ...]) -> Array:
    """Return 0 in the middle and 1 on the rim, which is the picture's edge with round corners."""
    y, x = (np.abs(np.linspace(-1, 1, count)) ** _SQUARENESS for count in shape)
    return ((y[:, None] + x) ** (1 / _SQUARENESS)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class StampPicture:
    values: Array
    """From -1 to 1, north row first. They are 0 on the rim."""

    @cached_property
    def digest(self) -> str:
        """What it is known by where no path may stand."""
        return f"{zlib.crc32(self.values.astype('<f4').tobytes(), len(self.values)):08x}"

    @cached_property
    def cover(self) -> Array:
        return smoothstep(*_FADE, _measure_outwards(self.values.shape))

    def weigh_hollows(self, sign: float) -> Array:
        """Return up to 1 in its craters and pits, if it lay on flat ground this way up."""
        ground = reduce.area_mean(sign * self.values, (_HOLLOW_PIXELS, _HOLLOW_PIXELS))
        water = np.where(edge_mask(ground.shape), ground, 1)
        while ((lower := np.maximum(-grow(-water), ground)) < water).any():
            water = lower
        return blur(grow(smoothstep(*_HOLLOW_DEPTHS, water - ground), 2), 1)


Stamps = Mapping[str, StampPicture]
"""By the value of a feature's `picture`."""


def _fit_to_rim(heights: Array) -> Array:
    """Return the heights above the rim's, faded out towards it."""
    outwards = _measure_outwards(heights.shape)
    rim = np.median(heights[(outwards > _RIM_START) & (outwards <= 1)])
    return (heights - rim) * smoothstep(*_FADE, outwards)


def _make_picture(relief: Array) -> StampPicture:
    steps = np.rint(relief / np.abs(relief).max() * STEPS) + 0.0
    return StampPicture((steps / STEPS).astype(np.float32))


def _resize(heights: Array) -> Array:
    longer = max(heights.shape)
    scale = min(max(longer, _FEWEST_PIXELS), _MOST_PIXELS) / longer
    rows, columns = (max(round(count * scale), 8) for count in heights.shape)
    if scale <= 1:
        return reduce.area_mean(heights, (columns, rows))
    y, x = (
        np.linspace(0, old - 1, new)
        for old, new in zip(heights.shape, (rows, columns), strict=True)
    )
    return interpolate(heights.astype(np.float32), x, y)


def encode_stamp(picture: StampPicture) -> bytes:
    """Return a PNG that reads as exactly this picture."""
    steps = np.rint(picture.values * STEPS)
    return png_bytes((_RIM_GREY + _GREYS_TO_A_STEP * steps).astype(np.uint16))


def _read_as_written(raster: Raster) -> StampPicture | None:
    """Return the picture if `encode_stamp` wrote it. Fitting it again would fade it twice."""
    if raster.values.dtype != np.uint16 or max(raster.pixels) > _MOST_PIXELS:
        return None
    steps, rest = np.divmod(raster.values[..., 0].astype(int) - _RIM_GREY, _GREYS_TO_A_STEP)
    is_fitted = np.abs(steps).max() == STEPS and not steps[edge_mask(steps.shape)].any()
    return _make_picture(steps) if is_fitted and not rest.any() else None


@lru_cache(maxsize=32)
def _read_picture(path: Path, version: object) -> StampPicture:
    settings = Settings()
    if written := _read_as_written(raster := read_raster(path, settings)):
        return written
    heights, _ = levels(interpret(raster, settings, path), settings, path)
    if not np.ptp(heights):
        raise InputError(f"{path}: it is all of one height, so it makes no stamp. Choose another.")
    relief = _fit_to_rim(
        smoothed(_resize(heights), min(find_rounding(heights), np.ptp(heights) / 64))
    )
    if not relief.any():
        raise InputError(f"{path}: only its corners differ, and a stamp has none. Choose another.")
    return _make_picture(relief)


@lru_cache(maxsize=1)
def make_plain_hill() -> StampPicture:
    """Return what a stamp shows until it is given a picture."""
    axis = np.linspace(-1, 1, _FEWEST_PIXELS)
    return _make_picture(smoothstep(1, 0, np.hypot(axis, axis[:, None])))


def read_stamps(settings: Settings, kept: Stamps) -> Stamps:
    """Return the pictures that features name. Files are read for those that are not `kept`."""
    stamps = {}
    for key, name in settings.changes.items():
        if is_picture_key(key) and name and isinstance(name, str):
            if name not in kept:
                read_start(path := Path(relocated(name)), 1)  # to name a missing file
                status = path.stat()
            stamps[name] = kept.get(name) or _read_picture(
                path, (status.st_mtime_ns, status.st_size)
            )
    return stamps
