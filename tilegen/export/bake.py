"""Baking the ground's colour into pixels, without bpy. It mirrors `blender/look/`'s shaders.

Cycles bakes one object at a time, so it is used only for the user's own materials.
"""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from ..erosion import sediment
from ..geometry.tile_rect import TileRect
from ..look import channels, ground_colors
from ..numerics.arrays import Array, smoothstep, transformed
from ..numerics.filters import bilinear
from ..numerics.sample_grid import SampleGrid
from ..project.colors import srgb_bytes
from ..project.settings import STYLIZED
from ..steps import Progress, Steps
from ..surfaces import blend
from ..surfaces.catalogue import SURFACES
from ..surfaces.patterns import SIDE
from ..surfaces.textures import broad_mipmap
from .source import HEIGHT, PAINT, SURFACED, Source

Reader = Callable[[str], Array]
_PIXELS_AT_ONCE = 100_000


def _repeated(picture: Array, grid: SampleGrid, repeats: float) -> Array:
    """Sample a picture on the grid, repeated `repeats` times along a tile.

    The picture is first halved until a grid cell spans at most 1.5 of its pixels, so that finer
    detail is averaged.
    """
    while min(picture.shape[:2]) > 1 and len(picture) * repeats * grid.cell > 1.5:
        rows, columns = (count // 2 for count in picture.shape[:2])
        picture = picture[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2, -1).mean((1, 3))
    rows, columns = picture.shape[:2]
    wrapped = np.pad(picture, ((0, 1), (0, 1), (0, 0)), "wrap")
    return bilinear(wrapped, grid.x * repeats % 1 * columns, grid.y * repeats % 1 * rows)


def _textured(color: Array, read: Reader, grid: SampleGrid, source: Source) -> Array:
    """Return the colours with the types' own pictures over them."""
    for kind in source.world.types:
        if (picture := source.all_pictures.get(kind.name)) is not None:
            share = smoothstep(*ground_colors.TEXTURE_SHOWS, read(channels.TYPE_PREFIX + kind.name))
            if share.any():
                repeats = source.world.settings.tile_size / kind.texture_size
                color = color + (_repeated(picture, grid, repeats)[..., :3] - color) * share
    return color


def _broad(x: Array, y: Array, z: Array, apart: float) -> Array:
    """Return the material's broad noise at these metres, as far as pixels `apart` can show it."""
    total = np.zeros((*z.shape, 4), np.float32)
    u, v = (
        each + z * (lean * blend.PATCH_SIZES[0])
        for each, lean in zip((x, y), blend.PATCH_LEAN, strict=False)
    )
    for size in blend.PATCH_SIZES:
        picture = broad_mipmap(max(round(math.log2(apart / size * SIDE)), 0))
        side = len(picture)
        column, row = ((each * (side / size) // 1).astype(np.intp) % side for each in (u, -v))
        total += picture.reshape(-1, 4).take(row * side + column, axis=0)
    return total


def _surfaces(read: Reader, grid: SampleGrid, source: Source) -> Array:
    """Return the linear colours that `build_realistic` gives on the grid, seen from afar."""
    world, size = source.world, source.world.settings.tile_size
    weights = {name: read(channels.SURFACE_PREFIX + name)[..., 0] for name in SURFACES}
    weights = {name: each for name, each in weights.items() if each.any()}
    if not weights or world.settings.look == STYLIZED:
        return _textured(read(channels.COLOR)[..., :3], read, grid, source)
    # The material reads it in the scene's space.
    places = np.broadcast_arrays(grid.x * size, grid.y[:, None] * -size, read(HEIGHT)[..., 0])
    x, y, z = np.moveaxis(transformed(source.matrix, np.stack(places, -1)), -1, 0)
    broad = _broad(x, y, z, grid.cell * size)
    color = blend.mean_colors(world, weights, read(channels.TINT), read(channels.ROCK), broad)
    if (bare := read(SURFACED) < 0.5).any():  # tiles that store no surfaces
        color = np.where(bare, read(channels.COLOR)[..., :3], color)
    return _textured(color, read, grid, source)


def _direct(read: Reader, grid: SampleGrid, source: Source) -> Array:
    """Return the linear colours that `build_plain` gives on the grid."""
    if (picture := source.all_pictures.get("")) is None:
        return read(channels.COLOR)[..., :3]
    (rows, columns), (across, down) = picture.shape[:2], source.world.extent
    color = bilinear(picture, grid.x / across * columns - 0.5, grid.y / down * rows - 0.5)
    depths = [read(name) for name in sediment.ATTRIBUTES.values()]
    if not any(each.any() for each in depths):
        return color[..., :3]
    stacked = np.concatenate([np.zeros_like(depths[0]), *depths], axis=-1)
    rock = sediment.BARE_ROCK + 0 * color[..., :1]
    color, rock = (np.insert(each[..., :3], 3, 1, axis=-1) for each in (color, rock))
    return sediment.eroded_color(color, rock, stacked, source.world.settings.tile_size)[..., :3]


def _strip(source: Source, block: TileRect, grid: SampleGrid, layer: Reader) -> Array:
    """Return the sRGB bytes of some rows of pixels within one block of tiles."""
    x, y = (grid.x - block.x) * block.resolution, (grid.y - block.y) * block.resolution
    y = np.clip(y, 0, source.world.shape[0] - 1 - block.y * block.resolution)

    def read(name: str) -> Array:
        if (values := layer(name)).any():
            return bilinear(values[int(y[0]) : int(y[-1]) + 2], x, y - int(y[0]))
        return np.zeros((*grid.shape, values.shape[2]), np.float32)

    color = (_direct if source.world.direct else _surfaces)(read, grid, source)
    for key in block.keys:
        (west, east), (north, south) = (
            np.searchsorted(axis, (at, at + 1 + 1e-9))
            for axis, at in zip((grid.x, grid.y), key, strict=True)
        )
        if east > west and south > north:
            own = source.read_baked(key, grid.x[west:east], grid.y[north:south])
            if own is not None:
                under = color[north:south, west:east]
                under[...] = under * (1 - own[..., 3:]) + own[..., :3]
    if source.painted:
        color = color * (1 - (own := read(PAINT))[..., 3:]) + own[..., :3]
    return srgb_bytes(color)


def bake(source: Source, rect: TileRect, x: Array, y: Array, cell: float) -> Steps[Array]:
    """Return the ground's colour as (len(y), len(x), 3) sRGB bytes.

    `x` and `y` ascend within the rectangle, in tiles east and south of the origin. Nothing finer
    than `cell` tiles is drawn, so pictures that share an edge need the same `cell`.
    """
    pixels = np.empty((len(y), len(x), 3), np.uint8)
    column = np.clip(x.astype(int), rect.x, rect.x + rect.columns - 1)
    row = np.clip(y.astype(int), rect.y, rect.y + rect.rows - 1)
    blocks = list(rect.blocks())
    for done, block in enumerate(blocks):
        west, east = np.searchsorted(column, (block.x, block.x + block.columns))
        north, south = np.searchsorted(row, (block.y, block.y + block.rows))
        layer = cache(partial(source.layer, rect=block))
        step = _PIXELS_AT_ONCE // max(east - west, 1) + 1
        for top in range(north, south, step) if east > west else ():
            yield Progress("Baking colours", (done + (top - north) / (south - north)) / len(blocks))
            rows = slice(top, min(top + step, south))
            grid = SampleGrid(x[west:east], y[rows], cell)
            pixels[rows, west:east] = _strip(source, block, grid, layer)
    return pixels
