"""`grid.symmetry`: which tiles and vertices are images of which."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from ..maps.world import World
from ..numerics.arrays import Array, TileKey, Window
from ..numerics.filters import bilinear, extent, grow
from ..numerics.mirror import FLIPS, NO_FLIP, Flip, evened, flipped, image_share, rounded
from ..numerics.sample_grid import SampleGrid
from .tile_rect import TileRect

BAND = 0.4
"""Tiles from an axis within which the ground fades into its image."""
_ROUNDING = 0.05
T = TypeVar("T")


def flips(world: World) -> list[Flip]:
    """Return the flips that take the original part to each of its images."""
    return list(FLIPS[world.settings.symmetry])


def flipped_key(world: World, key: TileKey, flip: Flip) -> TileKey:
    x, y = key
    return world.columns - 1 - x if flip[0] else x, world.rows - 1 - y if flip[1] else y


def _image_keys(world: World, key: TileKey) -> list[TileKey]:
    """Return the other tiles that repeat this one. A tile on an axis is not its own image."""
    return sorted({flipped_key(world, key, flip) for flip in flips(world)} - {key})


def with_images(world: World, keys: Iterable[TileKey]) -> set[TileKey]:
    own = set(keys)
    return own.union(*(_image_keys(world, key) for key in own if world.contains(key)))


def original_key(world: World, key: TileKey) -> TileKey:
    return min([key, *_image_keys(world, key)], key=lambda each: each[::-1])


def shared_by_images(world: World, values: Mapping[TileKey, T]) -> dict[TileKey, T]:
    """Return the tiles' values given to their images too. The original's wins, unless empty."""
    result = dict(values)
    for key in sorted(filter(world.contains, values), key=lambda each: each[::-1], reverse=True):
        if values[key]:
            result |= dict.fromkeys(with_images(world, [key]), values[key])
    return result


def flipped_rect(world: World, rect: TileRect, flip: Flip) -> TileRect:
    x = world.columns - rect.x - rect.columns if flip[0] else rect.x
    return replace(rect, x=x, y=world.rows - rect.y - rect.rows if flip[1] else rect.y)


def own_flips(world: World, rect: TileRect, *grids: Array) -> list[Flip]:
    """Return the flips that leave a rectangle, and these grids over it, as they are."""
    return [
        flip
        for flip in flips(world)
        if flipped_rect(world, rect, flip) == rect
        if all(np.array_equal(each, flipped(each, flip)) for each in grids)
    ]


def to_original(world: World, rect: TileRect, mask: Array) -> Flip:
    """Return the flip that takes some marked ground to the same place as it takes its images."""

    def order(flip: Flip) -> tuple[int, int, bytes]:
        image = flipped_rect(world, rect, flip)
        return image.y, image.x, flipped(~mask, flip).tobytes()

    return min([NO_FLIP, *flips(world)], key=order) if flips(world) else NO_FLIP


def _flipped_grid(world: World, grid: SampleGrid, flip: Flip) -> SampleGrid:
    x = world.columns - grid.x[::-1] if flip[0] else grid.x
    return SampleGrid(x, world.rows - grid.y[::-1] if flip[1] else grid.y, grid.cell)


def _offsets(world: World, grid: SampleGrid) -> tuple[Array, Array]:
    return grid.x - world.columns / 2, grid.y - world.rows / 2


def roughly_evened(world: World, grid: SampleGrid, values: Array, own: Sequence[Flip]) -> Array:
    """Return values faded into their images, on a grid that need not line up with the axes."""
    for flip in own[:2]:
        image = flipped(bilinear(values, *_flipped_grid(world, grid, flip).indices_in(grid)), flip)
        values = values + image_share(*_offsets(world, grid), flip, BAND) * (image - values)
    return values


def without_creases(heights: Array, grid: SampleGrid, own: Sequence[Flip]) -> Array:
    """Return carved ground made symmetric. Carving sharpens what lies on an axis, so round that."""
    return rounded(evened(heights, own, BAND / grid.cell), own, max(_ROUNDING / grid.cell, 1))


class Piece(NamedTuple):
    """A window of a grid, and the points of the original part that it repeats."""

    window: Window
    source: SampleGrid
    flip: Flip
    share: Array
    """Its weight against the pieces before it."""

    def mix(self, result: Array, values: Array | None) -> None:
        """Mix values at the `source` points into the whole grid's. None stands for zeros."""
        own = result[self.window]
        own += self.share * (-own if values is None else flipped(values, self.flip) - own)


def pieces(world: World, grid: SampleGrid, band: float = BAND) -> Iterator[Piece]:
    """Yield the pieces whose mix makes any function of position symmetric."""
    total, (east, south) = np.zeros(grid.shape), _offsets(world, grid)
    for flip in (NO_FLIP, *flips(world)):
        weight, at = np.ones_like(total), (-east if flip[0] else east, -south if flip[1] else south)
        for axis in flips(world)[:2]:
            weight *= 1 - image_share(*at, axis, band)
        if weight.any():
            window = extent(grow(weight > 0))
            total += weight
            share = weight[window] / np.maximum(total[window], 1e-30)
            yield Piece(window, _flipped_grid(world, grid.part(*window), flip), flip, share)


def symmetric(
    world: World, grid: SampleGrid, function: Callable[[SampleGrid], Array], band: float = BAND
) -> Array:
    """Return a function of position on a grid, with the world's symmetry."""
    if not flips(world):
        return function(grid)
    result = np.zeros(grid.shape, np.float32)
    for piece in pieces(world, grid, band):
        piece.mix(result, function(piece.source))
    return result
