"""The brush that raises, lowers, flattens and smooths the ground, and lays ramps."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...geometry.round_brush import RoundBrush, measure_stroke
from ...geometry.tile_rect import TileRect
from ...maps.brush import Place
from ...maps.world import World
from ...numerics.arrays import Array, TileKey
from ...numerics.filters import bilinear_at, blur

RAISE, LOWER, FLATTEN, SMOOTH, RAMP = "RAISE", "LOWER", "FLATTEN", "SMOOTH", "RAMP"
_SMOOTHING_SHARE, _MOST_SMOOTHING_TILES = 0.25, 0.3  # the former of the brush's radius
ReadHeights = Callable[[TileRect], Array]


@dataclass(frozen=True)
class ShapeBrush(RoundBrush):
    way: str
    width: float
    strength: float = 1
    height: float = 2
    """The metres by which one stroke raises or lowers."""


def _measure_height(world: World, read: ReadHeights, place: Place) -> float:
    x, y = (min(max(at, 0), end - 1e-6) for at, end in zip(place, world.extent, strict=True))
    rect = TileRect.of(world).tile((int(x), int(y)))
    return float(bilinear_at(read(rect), *(rect.resolution * np.array([e % 1]) for e in (x, y)))[0])


def find_wanted_rise(
    brush: ShapeBrush, world: World, read: ReadHeights, key: TileKey, ends: tuple[Place, Place]
) -> Array | float:
    """Return the metres by which a stroke between two `ends` would move a tile, at full strength.

    It flattens to the height at which it began. A ramp runs straight from there to its end.
    """
    if brush.way in (RAISE, LOWER):
        return brush.height if brush.way == RAISE else -brush.height
    rect = TileRect.of(world).tile(key)
    if brush.way == SMOOTH:
        tiles = min(_SMOOTHING_SHARE * brush.radius(world), _MOST_SMOOTHING_TILES)
        wider = rect.widened(1, world)
        return blur(read(wider), max(tiles * rect.resolution, 1))[wider.window(key)] - read(rect)
    first, last = (_measure_height(world, read, each) for each in ends)
    along = measure_stroke(world, key, *ends)[0] if brush.way == RAMP else 0
    return first + (last - first) * along - read(rect)
