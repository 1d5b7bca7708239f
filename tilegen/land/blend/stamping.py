"""Stamps on the ground, before any valley is carved. The valleys then weather them."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...geometry.drawn import flipped, images_of
from ...maps.stamps import StampPicture, make_plain_hill
from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.filters import bilinear_at, blur
from ...numerics.polylines import find_window
from ...numerics.sample_grid import SampleGrid
from ...project.feature_settings import Feature
from ..patterns import Noise
from .river_valleys import scale_axes

# Noise bends a picture a little, so that no circle or straight edge in it stays perfect.
_WARP_SHARE, _WARP_RADII = 0.02, 0.6


class Placed(NamedTuple):
    """A picture on the map. Places are x + iy in metres."""

    picture: StampPicture
    middle: complex
    east: complex
    """From there to the middle of the picture's right edge."""
    north: complex
    """And to that of its top edge. In a mirror image, that is to the right of `east`."""
    height: float

    @property
    def box(self) -> Array:
        """West, east, south and north."""
        x, y = (abs(part(self.east)) + abs(part(self.north)) for part in (np.real, np.imag))
        return np.repeat([self.middle.real, self.middle.imag], 2) + np.array([-x, x, -y, y])

    def sample(self, values: Array, places: Array) -> Array:
        """Return a grid over the picture at these places. Beyond it they get its edge's."""
        offsets, (rows, columns) = places - self.middle, values.shape
        x, y = ((offsets / way).real for way in (self.east, -self.north))
        return bilinear_at(values, (x + 1) * ((columns - 1) / 2), (y + 1) * ((rows - 1) / 2))


def place_stamp(world: World, feature: Feature) -> Placed:
    picture = world.stamps[feature["picture"]] if feature["picture"] else make_plain_hill()
    (middle, rim), (rows, columns) = feature.line.tolist(), picture.values.shape
    east = rim - middle
    return Placed(picture, middle, east, 1j * east * rows / columns, feature["height"])


@lru_cache(maxsize=8)
def list_placed(world: World) -> list[Placed]:
    """Return the world's stamps, and their mirror images."""
    placed = []
    for feature in (each for each in world.features if each.kind == "stamp"):
        placed.append(own := place_stamp(world, feature))
        for _, flip in images_of(world, feature):
            ends = own.middle + np.array([0, own.east, own.north])
            middle, east, north = flipped(world, ends, flip).tolist()
            placed.append(own._replace(middle=middle, east=east - middle, north=north - middle))
    return placed


def _sum_stamps(world: World, grid: SampleGrid, read: Callable[[Placed], Array]) -> Array | float:
    """Return the sum of the grids that `read` gives over each picture, or 0 without any."""
    if not (stamps := list_placed(world)):
        return 0.0
    (x, y), total = scale_axes(world, grid), np.zeros(grid.shape, np.float32)
    for stamp in stamps:
        radius = min(abs(stamp.east), abs(stamp.north))
        rows, columns = at = find_window(x, y, stamp.box + 0.1 * radius * np.array([-1, 1, -1, 1]))
        if total[at].size:
            pattern = Noise(57, _WARP_RADII * radius / world.settings.tile_size, 4, 0.55)
            east, north = (pattern.sample(grid.part(*at), world.settings.seed, n) for n in (0, 1))
            warp = _WARP_SHARE * radius * (east + 1j * north)
            total[at] += stamp.sample(read(stamp), x[columns] + 1j * y[rows, None] + warp)
    return total


@lru_cache(maxsize=32)
def _soften(picture: StampPicture, pixels: int) -> Array:
    """Return the picture without what a grid with so many of its pixels to a cell cannot show."""
    return blur(picture.values, 0.5 * max(pixels, 2)) * (picture.cover > 0)


def find_stamp_lift(world: World, grid: SampleGrid) -> Array | float:
    """Return the metres that stamps add to the ground."""

    def read(stamp: Placed) -> Array:
        columns = stamp.picture.values.shape[1]
        pixels = grid.cell * world.settings.tile_size * columns / (2 * abs(stamp.east))
        return np.float32(stamp.height) * _soften(stamp.picture, round(min(pixels, columns / 8)))

    return _sum_stamps(world, grid, read)


def find_stamp_cover(world: World, grid: SampleGrid) -> Array | float:
    """Return 1 within the stamps, falling to 0 at their rims."""
    return np.minimum(_sum_stamps(world, grid, lambda e: e.picture.cover), 1, dtype=np.float32)


_weigh_hollows = lru_cache(maxsize=32)(StampPicture.weigh_hollows)


def find_stamp_hollows(world: World, grid: SampleGrid) -> Array | float:
    """Return 1 in the stamps' craters and pits, which must not silt up."""
    hollows = _sum_stamps(world, grid, lambda s: _weigh_hollows(s.picture, np.sign(s.height)))
    return np.minimum(hollows, 1, dtype=np.float32)
