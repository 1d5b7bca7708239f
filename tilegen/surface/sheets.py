"""The surfaces of the sea and the lakes, as quads that know the depth beneath them."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, smoothstep
from ..grids import bilinear, grow
from ..maps.world import World
from .land import Land
from .paint import linear

_SEA_QUADS_PER_TILE = 10
_SHALLOW, _MIDDLING, _DEEP = linear((96, 176, 170)), linear((32, 122, 146)), linear((18, 66, 108))
DEEP = 0.11
"""The depth, in tiles, from which water looks no deeper."""


@dataclass(frozen=True)
class Sheet:
    points: Array
    quads: Array
    depth: Array
    """Metres at each point."""


def water_color(depth: Array, tile_size: float) -> Array:
    """Linear RGBA: clear and green over shallows, opaque and dark blue when deep."""
    share = np.clip(depth / (DEEP * tile_size), 0, 1)[..., None]
    color = _SHALLOW + (_MIDDLING - _SHALLOW) * smoothstep(0, 0.35, share)
    color += (_DEEP - color) * smoothstep(0.2, 1, share)
    color[..., 3] = 0.4 + 0.6 * smoothstep(0, 0.45, share[..., 0])
    return color.astype(np.float32)


def _sheet(x: Array, y: Array, surface: Array, ground: Array, wet: Array) -> Sheet:
    """The quads of a grid whose four corners are all wet."""
    rows, columns = np.nonzero(wet[:-1, :-1] & wet[1:, :-1] & wet[1:, 1:] & wet[:-1, 1:])
    corners = (rows * len(x) + columns)[:, None] + [0, len(x), len(x) + 1, 1]
    used = np.zeros(wet.size, bool)
    used[corners] = True
    row, column = np.divmod(np.flatnonzero(used), len(x))
    points = np.stack([x[column], -y[row], surface[row, column]], axis=-1)
    return Sheet(points, (np.cumsum(used) - 1)[corners], surface[row, column] - ground[row, column])


def sea_sheet(world: World, land: Land | None) -> Sheet | None:
    """It spans the whole map, so that it shows wherever the ground is later dug below it."""
    if world.settings.sea_level is None:
        return None
    steps = min(_SEA_QUADS_PER_TILE, world.settings.resolution)
    x, y = (np.arange(count * steps + 1) / steps for count in (world.columns, world.rows))
    if land:
        ground = bilinear(land.heights, x * land.region.resolution, y * land.region.resolution)
    else:
        ground = bilinear(world.level, x - 0.5, y - 0.5)
    size = world.settings.tile_size
    return _sheet(x * size, y * size, np.full(ground.shape, world.sea), ground, np.isfinite(ground))


def lake_sheet(world: World, land: Land | None) -> Sheet | None:
    if not (land and land.water and land.water.lake_depth.any()):
        return None
    depth = land.water.lake_depth
    # One ring more, so that the water's edge is where the ground rises through it.
    surface = grow(np.where(depth > 0, land.heights + depth, -np.inf))
    site, size = land.region.site, world.settings.tile_size
    return _sheet(site.x * size, site.y * size, surface, land.heights, np.isfinite(surface))
