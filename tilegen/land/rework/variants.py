"""Regenerate: other versions of a tile, or of a group of tiles, that fit the same surroundings.

New ground is made from another seed, by `recarving.py` if the land has drainage, and then bent to
the tiles' rim by `rim_fit.py`. In a symmetric world the tiles are flipped to the original part
(see `blend/mirrored.py`) and back, so that all their images come out alike.
"""

from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...geometry.seams import Tiles
from ...geometry.symmetry import (
    flipped_key,
    flipped_rect,
    flips,
    own_flips,
    to_original,
    without_creases,
)
from ...geometry.tile_rect import TileRect, assemble
from ...maps.world import World
from ...numerics.arrays import Array, TileKey
from ...numerics.filters import blur
from ...numerics.mirror import NO_FLIP, Flip, flipped
from ...steps import Progress, Steps, finish
from ..blend.blended_maps import blend_maps
from ..blend.blending import DetailSeed
from ..blend.uncarved import make_loose_tiles, make_uncarved_land
from ..landscape import Land
from ..stage import Stage
from .history import Histories, Regeneration, Wish, list_regenerations
from .landforms import find_landform_share, make_landform
from .recarving import mark_water_edges, recarve_land
from .rim_fit import fade_to_held, find_held_vertices, fit_tiles
from .room import Site

MIN_RESOLUTION = 8
_FRINGE_BLUR_TILES = 0.24  # the core's mask is blurred this far into the fringe
_FRINGE_EDGE = 0.04  # and the fringe changes wherever that gives more than this


def can_vary(world: World, key: TileKey) -> bool:
    """Return whether a tile has dispersion in effect, without which all its variants are alike."""
    below, above = world.spread
    return bool(below[key[1], key[0]] + above[key[1], key[0]] > 0)


def check_can_vary(world: World, stage: Stage, keys: list[TileKey], wish: Wish) -> None:
    """Raise InputError unless Regenerate can change at least one of the tiles, and as wished."""
    if world.direct:
        raise InputError("A direct terrain has no generators, so no variants. Use maps.tiles.")
    if stage == Stage.BLOCKOUT:
        raise InputError("A blockout has no detail to regenerate. Run Detail or Generate first.")
    if world.settings.resolution < MIN_RESOLUTION:
        raise InputError(
            f"At resolution {world.settings.resolution} a tile is all rim, so there is nothing to "
            f"regenerate. Generate at resolution {MIN_RESOLUTION} or more."
        )
    if not any(can_vary(world, key) for key in keys):
        raise InputError(
            f"Tile {keys[0]} is flat or has zero dispersion, so there is nothing to regenerate. "
            "Give it a dispersion and a type that is not flat."
        )
    if stage == Stage.DETAIL and wish._replace(skipped=0) != Wish():
        raise InputError("Loose tiles have no rim to set a shape in. Run Generate first.")


def _flip_to_original(world: World, regeneration: Regeneration) -> tuple[Regeneration, Flip]:
    """Return the regeneration moved to a symmetric world's original part, and the flip for that."""
    if not flips(world):
        return regeneration, NO_FLIP
    variant, tiles, core = regeneration
    rect = TileRect.enclosing(tiles, world.settings.resolution)
    flip = to_original(world, rect, rect.cover(core))
    tiles, core = (sorted(flipped_key(world, key, flip) for key in keys) for keys in (tiles, core))
    return Regeneration(variant._replace(x=core[0][0], y=core[0][1]), tiles, core), flip


def make_loose_variant(world: World, regeneration: Regeneration) -> Steps[Tiles]:
    """Return a variant's heights for tiles that are not stitched yet, and so have no rim."""
    rect = TileRect.enclosing(regeneration.core, world.settings.resolution)
    original, _ = _flip_to_original(world, regeneration)
    seed = original.variant.make_seed(world.settings)
    tiles = yield from make_loose_tiles(world, rect, Stage.DETAIL, seed)
    return {key: tiles[key] for key in regeneration.core}


def _find_kept_vertices(world: World, tiles: list[TileKey], core: list[TileKey]) -> Array:
    """Return a mask of the vertices that a variant keeps, over the rectangle around its tiles.

    These are the group's rim, and all of the fringe tiles but a band along the core.
    """
    rect = TileRect.enclosing(tiles, world.settings.resolution)
    kept = find_held_vertices(world, rect, tiles, 1)
    if core != tiles:
        kept |= blur(rect.cover(core), _FRINGE_BLUR_TILES * rect.resolution) < _FRINGE_EDGE
    return kept & rect.cover(tiles)


def _apply_wish(
    world: World, regeneration: Regeneration, base: Land, new: Array, held: Array, axes: list[Flip]
) -> Array:
    """Return the new heights of land without drainage, at the variant's strength and in its shape.

    Such land has no streams to keep, so if no shape is asked for, new noise is change enough.
    """
    rect, variant = base.rect, regeneration.variant
    if variant.strength < 1:
        new = base.heights + variant.strength * (new - base.heights)
    if variant.shape == "any":
        return new
    maps = blend_maps(world, rect.grid)
    if (share := find_landform_share(world, rect.grid, maps, variant.shape)) is None:
        return new
    site = Site(rect, base.heights, held, held, np.zeros_like(held))
    landform = make_landform(world, regeneration, maps, share, site, axes)
    new = landform.impose_shape(new, landform.heights, rect.grid.cell)
    new = without_creases(landform.flatten(new, landform.heights), rect.grid, axes)
    return fade_to_held(world, rect, new, base.heights, held)


def make_variant(
    world: World, stage: Stage, base: Land, standing: Tiles, regeneration: Regeneration
) -> Steps[Land]:
    """Return new land for a group of touching tiles, over the rectangle that encloses them.

    `base` is their land before any variant. Of their `standing` heights only the rim and the
    water's edges count.
    """
    regeneration, flip = _flip_to_original(world, regeneration)
    standing = {flipped_key(world, key, flip): flipped(standing[key], flip) for key in standing}
    rect, base = base.rect, base.flip_to(flipped_rect(world, base.rect, flip), flip)

    variant, tiles, core = regeneration
    detail_seed = DetailSeed(variant.make_seed(world.settings), core, with_borders=core != tiles)
    kept = _find_kept_vertices(world, tiles, core)
    held = kept | ~base.rect.cover(tiles)
    axes = own_flips(world, base.rect, held, assemble(standing, base.rect) * kept)
    if base.water:
        land = yield from recarve_land(world, base, regeneration, detail_seed, held, axes)
        heights = land.heights
        # A rim that an earlier variant has moved bends the ground, and would tilt its water.
        kept = kept | mark_water_edges(base.water) & base.rect.cover(tiles)
    else:
        land = yield from make_uncarved_land(world, base.rect, stage, detail_seed)
        heights = _apply_wish(world, regeneration, base, land.heights, held, axes)
    fitted = assemble(fit_tiles(world, standing, base.heights, heights, kept), land.rect)
    water = land.water and land.water.keep_surface((fitted - heights) * base.rect.cover(tiles))
    land = replace(land, heights=fitted, water=water).make_symmetric(axes)
    return land.flip_to(rect, flip)


def list_repeatable(world: World, histories: Histories) -> list[Regeneration]:
    """Return the regenerations to repeat within the map, or none if it cannot have variants."""
    if world.settings.resolution < MIN_RESOLUTION or world.direct:
        return []
    return list_regenerations({key: histories[key] for key in histories if world.contains(key)})


def apply_variants(world: World, stage: Stage, base: Land, histories: Histories) -> Steps[Land]:
    """Return the base with the tiles' variants made again on it, or the base itself without any."""
    regenerations, rect = list_repeatable(world, histories), base.rect
    land = base.copy() if regenerations else base
    for done, regeneration in enumerate(regenerations):
        yield Progress("Repeating variants", done / len(regenerations))
        tiles = regeneration.tiles
        part = base.part(TileRect.enclosing(tiles, rect.resolution))
        standing = {key: land.heights[rect.window(key)] for key in tiles}
        land.take_tiles(finish(make_variant(world, stage, part, standing, regeneration)), tiles)
    return land
