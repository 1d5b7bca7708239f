"""Other versions of a tile, or of a group of tiles, that fit the same surroundings."""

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
from ...numerics.mirror import Flip, flipped
from ...steps import Progress, Steps, finish
from ..blend.blending import DetailSeed, fields
from ..blend.uncarved import loose_tiles, uncarved_land
from ..landscape import Land
from ..stage import Stage
from .history import Histories, Round, Wish, rounds
from .landforms import Site, landform, landform_share
from .regenerate import regenerate_land
from .rim_fit import fit, held_vertices, meet_nearby

MIN_RESOLUTION = 8


def can_vary(world: World, key: TileKey) -> bool:
    """Return whether a tile has dispersion in effect, without which all its variants are alike."""
    below, above = world.spread
    return bool(below[key[1], key[0]] + above[key[1], key[0]] > 0)


def check_variable(world: World, stage: Stage, keys: list[TileKey], wish: Wish) -> None:
    """Raise unless regenerating can change at least one of the tiles, and as wished."""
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


def _as_original(world: World, turn: Round) -> tuple[Round, Flip]:
    """Return the one round that all images of this one repeat, and the flip between the two."""
    rect = TileRect.enclosing(turn.tiles, world.settings.resolution)
    flip = to_original(world, rect, rect.cover(turn.core))
    tiles, core = (sorted(flipped_key(world, key, flip) for key in keys) for keys in turn[1:])
    return Round(turn.variant._replace(x=core[0][0], y=core[0][1]), tiles, core), flip


def vary_loose(world: World, turn: Round) -> Steps[Tiles]:
    """Return a variant's heights for tiles that have not been stitched."""
    rect = TileRect.enclosing(turn.core, world.settings.resolution)
    variant = _as_original(world, turn)[0].variant if flips(world) else turn.variant
    tiles = yield from loose_tiles(world, rect, Stage.DETAIL, variant.seed(world.settings))
    return {key: tiles[key] for key in turn.core}


def kept_vertices(world: World, turn: Round) -> Array:
    """Return a mask of the vertices that a variant keeps, over the rectangle around its tiles.

    These are the group's rim, and all of the fringe tiles but a band along the core.
    """
    rect = TileRect.enclosing(turn.tiles, world.settings.resolution)
    kept = held_vertices(world, rect, turn.tiles, 1) & rect.cover(turn.tiles)
    if turn.core != turn.tiles:
        far = blur(rect.cover(turn.core), 0.24 * rect.resolution) < 0.04
        kept |= far & rect.cover(turn.tiles)
    return kept


def vary(world: World, stage: Stage, base: Land, standing: Tiles, turn: Round) -> Steps[Land]:
    """Return new land for a group of touching tiles, over the rectangle that encloses them.

    It depends on their `base`, before any variant, and on what is kept of them as they stand.
    """
    if not flips(world):
        return (yield from _varied(world, stage, base, standing, turn))
    original, flip = _as_original(world, turn)
    rim = {flipped_key(world, key, flip): flipped(each, flip) for key, each in standing.items()}
    image = base.flipped_to(flipped_rect(world, base.rect, flip), flip)
    return (yield from _varied(world, stage, image, rim, original)).flipped_to(base.rect, flip)


def _as_wished(
    world: World, turn: Round, base: Land, heights: Array, held: Array, own: list[Flip]
) -> Array:
    """Return new ground without drainage, at the variant's strength and in its shape.

    With no streams to keep, new noise is already another landform.
    """
    rect, variant = base.rect, turn.variant
    if variant.strength < 1:
        heights = base.heights + variant.strength * (heights - base.heights)
    if variant.shape == "any":
        return heights
    maps = fields(world, rect.grid)
    if (share := landform_share(world, rect.grid, maps, variant.shape)) is None:
        return heights
    site = Site(rect, base.heights, held, held, np.zeros_like(held))
    form = landform(world, turn, maps, share, site, own)
    heights = form.levelled(form.followed(heights, form.heights, rect.grid.cell), form.heights)
    heights = without_creases(heights, rect.grid, own)
    return meet_nearby(world, rect, heights, base.heights, held)


def _varied(world: World, stage: Stage, base: Land, standing: Tiles, turn: Round) -> Steps[Land]:
    dice = DetailSeed(turn.variant.seed(world.settings), turn.core, turn.core != turn.tiles)
    kept = kept_vertices(world, turn)
    held = kept | ~base.rect.cover(turn.tiles)
    own = own_flips(world, base.rect, held, assemble(standing, base.rect) * kept)
    if base.water:
        land = yield from regenerate_land(world, base, turn, dice, held, own)
    else:
        land = yield from uncarved_land(world, base.rect, stage, dice)
        land = replace(land, heights=_as_wished(world, turn, base, land.heights, held, own))
    fitted = fit(world, standing, base.heights, land.heights, kept)
    return replace(land, heights=assemble(fitted, land.rect)).symmetric(own)


def rounds_in(world: World, histories: Histories) -> list[Round]:
    """Return the variants to replay for the tiles within the map, or none if it cannot vary."""
    if world.settings.resolution < MIN_RESOLUTION or world.direct:
        return []
    return rounds({key: each for key, each in histories.items() if world.contains(key)})


def apply_variants(world: World, stage: Stage, base: Land, histories: Histories) -> Steps[Land]:
    """Return the base with the tiles' variants replayed on it, or the base itself if none are."""
    turns, rect = rounds_in(world, histories), base.rect
    land = base.copy() if turns else base
    for done, turn in enumerate(turns):
        yield Progress("Repeating variants", done / len(turns))
        part = base.part(TileRect.enclosing(turn.tiles, rect.resolution))
        standing = {key: land.heights[rect.window(key)] for key in turn.tiles}
        land.take_tiles(finish(vary(world, stage, part, standing, turn)), turn.tiles)
    return land
