"""Other versions of a tile, or of a group of tiles, that fit the same surroundings."""

from typing import NamedTuple

from ..arrays import Key
from ..errors import InputError
from ..generators.noise import derive_seed
from ..maps.world import World
from ..steps import Steps
from .patch import fit
from .region import Region
from .seams import Tiles
from .stages import Stage, joined_land, loose_tiles

MIN_RESOLUTION = 8


class Variant(NamedTuple):
    number: int = 0
    anchor: Key = (0, 0)
    """The first tile of the group that was regenerated together."""


def can_vary(world: World, key: Key) -> bool:
    below, above = world.spread
    return bool(below[key[1], key[0]] + above[key[1], key[0]] > 0)


def check_variable(world: World, stage: Stage, keys: list[Key]) -> None:
    """Raise unless regenerating can change at least one of the tiles."""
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


def vary(world: World, stage: Stage, standing: Tiles, variant: Variant) -> Steps[Tiles]:
    """New heights for a connected group of tiles. Only their rim depends on the old ones."""
    region = Region.enclosing(standing, world.settings.resolution)
    seed = derive_seed(world.settings.seed, variant.number, *variant.anchor)
    if stage == Stage.DETAIL:
        tiles = yield from loose_tiles(world, region, stage, seed)
        return {key: tiles[key] for key in standing}
    land = yield from joined_land(world, region, stage, seed)
    return fit(world, standing, land.heights)
