"""Water that a terrain map paints on a survey. It keeps its outline, cell by cell."""

import numpy as np

from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import blur, grow
from ..project.settings import Settings
from . import reduce
from .sea import painted_sea, shelf_depth

_SEA_CELLS = 128  # along the map, at which the sea is told from lakes
_LAKE_METRES, _LAKE_SHARE = 40, 0.7  # water is a lake where a blur this wide leaves so much of it
_LEVELLING_STEPS = 8
_RIVER_SHELVES, _LAKE_SHELVES = 0.3, (1, 3)  # depths; a lake's at its shore and in its middle


def find_sea_level(heights: Array, water: Array) -> float | None:
    """Return the usual height of the shore, if this share of each cell paints a sea."""
    rows, columns = heights.shape
    scale = min(_SEA_CELLS / max(rows, columns), 1)
    size = max(round(columns * scale), 1), max(round(rows * scale), 1)
    sea = grow(painted_sea(reduce.area_mean(water, size) > 0.5, reduce.area_mean(heights, size)))
    near = sea[np.ix_(np.arange(rows) * size[1] // rows, np.arange(columns) * size[0] // columns)]
    shore = near & (water > 0.99) & grow(water <= 0.99)
    return round(float(np.median(heights[shore])), 2) if shore.any() else None


def dig_beds(
    heights: Array, water: Array, cell: float, sea: float | None, settings: Settings
) -> Array:
    """Return the heights with a bed under the water. A lake lies as low as its lowest shore."""
    reach = _LAKE_METRES * settings.landscape_scale / cell
    breadth = blur(water, reach)
    is_lake = grow(breadth > _LAKE_SHARE, int(1.5 * reach) + 1) & (water > 0.5)
    lowest = heights
    for _ in range(_LEVELLING_STEPS):  # short ones, which do not leap from one water to the next
        lowest = -grow(np.where(is_lake, -lowest, -np.inf), int(reach) + 1)
    surface = np.maximum(np.where(is_lake, lowest, heights), -np.inf if sea is None else sea)
    lake = _LAKE_SHELVES[0] + np.ptp(_LAKE_SHELVES) * smoothstep(0.5, 1, breadth)
    bed = surface - shelf_depth(settings.tile_size) * np.where(is_lake, lake, _RIVER_SHELVES)
    return (heights - water * np.maximum(heights - bed, 0)).astype(np.float32)
