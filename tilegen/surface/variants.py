"""Other versions of a tile, or of a group of tiles, that fit the same surroundings."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ..arrays import Key
from ..errors import InputError
from ..generators.noise import derive_seed
from ..maps.world import World
from ..steps import Steps
from .blend import Draw
from .land import Land
from .patch import assemble, fit
from .recarve import recarve
from .region import Region
from .seams import Tiles
from .stages import Stage, loose_tiles, uncarved_land

MIN_RESOLUTION = 8


class Variant(NamedTuple):
    """One Regenerate of one group of touching tiles."""

    number: int
    x: int
    y: int
    """With x, the group's first tile."""
    size: int

    def seed(self, world: World) -> int:
        return derive_seed(world.settings.seed, self.number, self.x, self.y)


History = tuple[Variant, ...]
"""The variants that still shape a tile, oldest first. A group's lives on in its inner borders."""


def next_variant(histories: Mapping[Key, History]) -> tuple[Variant, dict[Key, History]]:
    """For a group of tiles: its next variant, and their histories after it."""
    counts = Counter(each for history in histories.values() for each in history)
    variant = Variant(
        max((each.number for each in counts), default=0) + 1, *min(histories), len(histories)
    )
    return variant, {
        key: (*(each for each in history if counts[each] < each.size), variant)
        for key, history in histories.items()
    }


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


def vary_loose(world: World, keys: list[Key], variant: Variant) -> Steps[Tiles]:
    """New heights for tiles that have not been stitched."""
    region = Region.enclosing(keys, world.settings.resolution)
    tiles = yield from loose_tiles(world, region, Stage.DETAIL, variant.seed(world))
    return {key: tiles[key] for key in keys}


def vary(world: World, stage: Stage, base: Land, standing: Tiles, variant: Variant) -> Steps[Land]:
    """New land for a group of touching tiles, over the region that encloses them.

    It depends on their `base`, before any variant, and on their rim as it stands.
    """
    draw = Draw(variant.seed(world), list(standing))
    if base.water:
        land = yield from recarve(world, base, draw)
    else:
        land = yield from uncarved_land(world, base.region, stage, draw)
    return replace(
        land, heights=assemble(fit(world, standing, base.heights, land.heights), land.region)
    )
