"""The horizon's heights: the edge's, ever more blurred, with hills as rough as its land."""

from functools import cache, cached_property

import numpy as np

from ..look.water_surfaces import deep
from ..maps.world import World
from ..numerics.arrays import Array, smoothstep, soft_max
from ..numerics.filters import bilinear_at, blur
from ..numerics.noise import random_share
from ..project.presets import PRESETS
from .edge import Edge, Spread
from .rings import Rings

RELIEF_FILE = PRESETS / "horizon_relief.npy"
RELIEF_TILES, RELIEF_STEPS = 12, 36
"""That land's side, and the steps in its deviation. `tools/make_horizon_relief.py` carves it."""
# Lengths are in tiles, or on small tiles in the 256 m that valleys are sized for.
_KNOLL_SCALE, _HILL_SCALE, _RANGE_SCALE, _WANDER_SCALE = 0.7, 1.7, 5.3, 3.1
"""At which that land is laid."""
_KNOLLS_FROM, _HILLS_FROM, _RANGES_FROM = 0.25, 1.1, (1, 10)
_SLOPE_REACH, _SHELF_REACH = 0.12, 2.5
_BLUR_SHARE, _WANDER_SHARE = 0.55, 0.3  # of the distance from the map
_MOST_BLUR_SHARE = 0.07  # of the edge's length, so that each side keeps its own kind of land
# The hills' deviation is this share of the dispersion, or the edge's rise over this length.
_DEVIATION_SHARE, _DEVIATION_RISE, _STEEPEST = 0.2, 0.24, 1.0
_KNOLL_GAIN, _RANGE_GAIN = 0.28, 2.3  # of the hills' height
_RANGE_LIFT = 0.7  # of the ranges' deviation
_LOWLAND_RISE = 0.035  # the least deviation of distant land, so that it has a skyline


@cache
def _load_relief(softness: float) -> Array:
    relief = np.load(RELIEF_FILE).astype(np.float32)
    return blur(relief, softness) / np.float32(RELIEF_STEPS)


class Beyond:
    """What the edge implies at each of the rings' vertices."""

    def __init__(self, world: World, edge: Edge, rings: Rings) -> None:
        self.world, self.edge, self.rings = world, edge, rings
        self.unit = world.settings.tile_size * world.valley_scale
        self.away = (rings.away / self.unit).astype(np.float32)
        count = len(edge.points)
        quads = np.minimum(rings.away / rings.cell[0], count * _MOST_BLUR_SHARE / _BLUR_SHARE)
        wander = _WANDER_SHARE * quads * self.sample_relief(_WANDER_SCALE, 1, softness=5)
        self.spread = Spread(rings.nearest + wander, _BLUR_SHARE * quads, count)

    def sample_relief(self, scale: float, version: int, softness: float = 0.5) -> Array:
        """Return carved land of deviation 1, which is mirrored to go on without end."""
        relief, seed = _load_relief(softness), self.world.settings.seed
        last = len(relief) - 1
        turn, x, y = (random_share(seed, 71, version, n) for n in range(3))
        places = self.rings.places * np.exp(2j * np.pi * turn) / (scale * self.unit * RELIEF_TILES)
        x, y = (
            last * np.abs((own + 2 * by) % 2 - 1)
            for own, by in ((places.real, x), (places.imag, y))
        )
        return bilinear_at(relief, x.astype(np.float32), y.astype(np.float32))

    @cached_property
    def tiles(self) -> tuple[Array, Array]:
        """The row and the column of the tile under each of the edge's vertices."""
        x, y = (self.edge.points[:, :2] // np.multiply((1, -1), self.world.settings.tile_size)).T
        rows, columns = self.world.level.shape
        return y.clip(0, rows - 1).astype(int), x.clip(0, columns - 1).astype(int)

    @cached_property
    def steepness(self) -> Array:
        """The mean slope of the edge nearby."""
        along = np.gradient(self.edge.points[:, 2]) / self.rings.cell[0]
        return self.spread.average(np.minimum(np.hypot(along, self.edge.rise), _STEEPEST))

    @cached_property
    def knolls(self) -> Array:
        return self.sample_relief(_KNOLL_SCALE, 4)

    @cached_property
    def hills(self) -> Array:
        return self.sample_relief(_HILL_SCALE, 2)

    @cached_property
    def heights(self) -> Array:
        world, away, own = self.world, self.away, self.edge.points[:, 2]
        level = self.spread.average(own)
        slope = self.spread.average(self.edge.rise.clip(-1, 1))
        level += slope * self.unit * away * np.exp(-away / _SLOPE_REACH)
        usual = _DEVIATION_SHARE * self.spread.average(np.add(*world.spread)[self.tiles])
        usual = np.maximum(usual, _DEVIATION_RISE * self.unit * self.steepness)
        knolls = _KNOLL_GAIN * self.knolls * smoothstep(0, _KNOLLS_FROM, away)
        hills = usual * (self.hills * smoothstep(0, _HILLS_FROM, away) + knolls)
        ranges = np.maximum(_RANGE_GAIN * usual, _LOWLAND_RISE * self.unit)
        ranges *= (self.sample_relief(_RANGE_SCALE, 3) + _RANGE_LIFT) * smoothstep(
            *_RANGES_FROM, away
        )
        heights = level + hills + ranges
        if np.isfinite(world.sea):
            at_sea = self.spread.average(own < world.sea)
            shelf = smoothstep(0, _SHELF_REACH, away)
            coast = soft_max(heights, np.minimum(level, world.sea + usual), 2 * usual + 1e-3)
            land = heights + shelf * (coast - heights)
            bed = np.minimum(level, world.sea) - 1.5 * deep(world) * shelf
            heights = land + smoothstep(0.25, 0.85, at_sea) * (bed - land)
        heights[: len(own)] = own
        return heights.astype(np.float32)
