"""Which tiles must be rebuilt for standing land to follow its maps and settings."""

from collections.abc import Callable, Set
from dataclasses import dataclass, replace

import numpy as np

from ..geometry.seams import MEETING_DISTANCE
from ..geometry.symmetry import with_images
from ..geometry.tile_rect import TileRect
from ..land.blend.bounds import find_bounds
from ..land.rework.diff import SAME_LEVEL_METRES, Changes, compare_worlds, find_recentred_volcanoes
from ..land.stage import Stage
from ..look.channels import GENERATED, RIVER_DEPTH
from ..maps.auto_types import types_by_relief
from ..maps.painted import PaintedMaps
from ..maps.world import World
from ..numerics.arrays import TileKey, around
from ..project.settings import Settings
from .land import FindGrids

_BOUNDS_TOLERANCE_METRES = 10 * MEETING_DISTANCE
_MOUTH_METRES = 0.5  # within which a river's end counts as level with the sea


@dataclass(frozen=True)
class Standing:
    """What planning needs to know of land that stands, in a scene or stored."""

    world: World
    stage: Stage
    stale: Set[TileKey]
    """Tiles that could not be rebuilt when their pixels changed."""
    present: Set[TileKey]
    find_grids: FindGrids
    find_unwritable: Callable[[set[TileKey]], set[TileKey]]
    find_varied: Callable[[set[TileKey]], set[TileKey]]
    """Returns those of some tiles that have had a variant."""


@dataclass(frozen=True)
class TilePlan:
    changes: Changes
    changed: set[TileKey]
    """The tiles that differ from their pixels, less those that cannot be rebuilt."""
    fresh: set[TileKey]
    """The tiles whose old ground counts for nothing."""
    rewatered: set[TileKey]
    """The tiles that only get their rivers laid anew."""
    old_shore: float
    """The height above which those keep theirs, if it is only the sea that has fallen."""
    reshaped: set[TileKey]
    """All tiles whose ground is rebuilt: those three kinds, and the changed ones' neighbours."""
    recoloured: set[TileKey]
    redressed: set[TileKey]
    fixed: set[TileKey]
    """The locked, remodelled and joined tiles that would otherwise be written."""
    stale: frozenset[TileKey]
    """The tiles that will still differ from their pixels."""


def read_as_built(
    painted: PaintedMaps, settings: Settings, built: Settings, world: World
) -> PaintedMaps:
    """Return the maps as they were read for the `world` that stands, lest all of it move.

    A painted sea keeps its level. Land that was imagined from a survey's tiles stays imagined.
    """
    survey, is_same_size = painted.survey, painted.level.shape == world.level.shape
    if survey and is_same_size and not world.survey:
        is_same = np.median(np.abs(survey.level - world.level)) < SAME_LEVEL_METRES
        kinds = painted.type_index
        if not settings.terrain_map:
            kinds = types_by_relief(survey.level, survey.dispersion, painted.types, world.settings)
        painted = replace(painted, survey=None, type_index=kinds) if is_same else painted
    sea = world.settings.sea_level
    return painted if sea == built.sea_level else replace(painted, kept_sea=sea)


def _find_out_of_bounds(old: Standing, world: World, keys: set[TileKey]) -> set[TileKey]:
    """Return those of these tiles whose ground lies further outside the new bounds than the old."""
    outside = set()
    for key, layers in old.find_grids(keys).items():
        grid, heights = TileRect.of(world).tile(key).grid, layers[GENERATED]
        old_excess = np.abs(heights - np.clip(heights, *find_bounds(old.world, grid)))
        new_excess = np.abs(heights - np.clip(heights, *find_bounds(world, grid)))
        if (new_excess - old_excess).max() > _BOUNDS_TOLERANCE_METRES:
            outside.add(key)
    return outside


def _find_rewatered(old: Standing, world: World) -> tuple[set[TileKey], float]:
    """Return the tiles whose rivers must be laid anew, and the height below which they are.

    A sea that rises only covers the rivers, so that putting it back restores them. One that falls
    below their mouths leaves a shore which they must cross.
    """
    is_same_amount = old.world.settings.river_amount == world.settings.river_amount
    if old.stage < Stage.BLUR or not world.settings.drainage:
        return set(), np.inf
    if is_same_amount and world.sea >= old.world.sea:
        return set(), np.inf
    grids, ceiling = old.find_grids(filter(world.contains, old.present)), np.inf
    if is_same_amount:
        rivers = (
            (own[GENERATED], own[RIVER_DEPTH]) for own in grids.values() if RIVER_DEPTH in own
        )
        mouths = [(bed + depth).min(where=depth > 0, initial=np.inf) for bed, depth in rivers]
        lowest = float(min(mouths, default=np.inf))
        if not world.sea + _MOUTH_METRES < lowest < old.world.sea + _MOUTH_METRES:
            return set(), np.inf  # the rivers reach the new sea, or never reached the old one
        ceiling = min(lowest + _MOUTH_METRES, old.world.sea)
    heights = {key: layers[GENERATED] for key, layers in grids.items()}
    return {
        k for k, own in heights.items() if ((own > world.sea) & (own <= ceiling)).any()
    }, ceiling


def plan_tiles(old: Standing, world: World, afresh: Set[TileKey] = frozenset()) -> TilePlan:
    """Compare standing land with a world that is carved alike. The tiles `afresh` are carved anew.

    A deleted tile stays deleted unless it is among those, or its own pixel changes.
    """
    changes = compare_worlds(old.world, world)
    is_blended = old.stage >= Stage.STITCH and not world.direct

    def add_neighbours(keys: Set[TileKey]) -> set[TileKey]:
        return set(filter(world.contains, around(keys) if is_blended else keys))

    stale = set(filter(world.contains, old.stale))
    changed = set(changes.reshaped) | (stale - old.find_unwritable(stale))
    if old.stage > Stage.BLOCKOUT and not world.direct:
        changed |= find_recentred_volcanoes(old.world, world) & old.present
    reshaped = with_images(world, add_neighbours(changed | changes.removed))
    reshaped |= _find_out_of_bounds(old, world, add_neighbours(reshaped) - reshaped)
    rewatered, old_shore = _find_rewatered(old, world)
    rewatered -= reshaped | afresh
    reshaped |= rewatered | afresh
    recoloured, redressed = add_neighbours(changes.recoloured), add_neighbours(changes.redressed)
    fixed = old.find_unwritable(reshaped | recoloured | redressed)
    wanted = (changed | old.present | afresh) - fixed
    return TilePlan(
        changes,
        changed - fixed,
        (stale | afresh) & reshaped & wanted,
        rewatered & wanted,
        old_shore,
        reshaped & wanted,
        recoloured & wanted,
        (redressed - recoloured - reshaped) & wanted,
        fixed,
        frozenset((stale | changed) - (reshaped & wanted)),
    )
