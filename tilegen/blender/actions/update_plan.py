"""What an Update would do, worked out without changing anything."""

from dataclasses import dataclass, replace

import numpy as np

from ...features.planning import find_redrawn
from ...geometry.seams import MEETING_DISTANCE
from ...geometry.tile_rect import TileRect
from ...land.blend.bounds import find_bounds
from ...land.rework.diff import Changes, compare_worlds
from ...land.stage import Stage
from ...look.channels import GENERATED
from ...maps.painted import PaintedMaps
from ...maps.world import World
from ...numerics.arrays import TileKey, around
from ...project.overrides import OVERRIDABLE, overridden, without_variants
from ...project.settings import Settings
from ..data.mesh import read_grid
from ..data.outcome import count
from ..data.record import TerrainRecord
from ..features.stored import read_courses
from ..terrain.joined import get_parked_keys, list_splittable
from ..terrain.terrain import SceneTerrain

_BOUNDS_TOLERANCE_METRES = 10 * MEETING_DISTANCE


@dataclass(frozen=True)
class UpdatePlan:
    record: TerrainRecord
    """The record as it will be after the Update."""
    changes: Changes
    changed: set[TileKey]
    """The tiles that differ from their pixels, less those that cannot be rebuilt."""
    reshaped: set[TileKey]
    """The tiles whose ground is rebuilt: the changed ones and their neighbours."""
    recoloured: set[TileKey]
    fixed: set[TileKey]
    """The locked, remodelled and joined tiles that would otherwise be written."""
    edited: list[TileKey]
    redrawn: set[str]
    """The names of the features that were added, changed or removed."""
    ungraded: set[TileKey]
    """The tiles that were locked when features changed, and no longer are."""

    @property
    def parts(self) -> list[str]:
        """Phrases that describe the Update to the user; none if the terrain is up to date."""
        counted = (
            (len(self.redrawn), f"{count(len(self.redrawn), 'feature')} changed"),
            (len(self.ungraded), f"{count(len(self.ungraded))} to fit to the features"),
        )
        return [text for number, text in counted if number] + self.tile_parts

    @property
    def tile_parts(self) -> list[str]:
        changed = self.changed | (self.changes.recoloured & self.recoloured)
        neighbours = len((self.reshaped | self.recoloured) - changed)
        counted = (
            (len(changed), f"{count(len(changed))} changed"),
            (len(self.changes.removed), f"{count(len(self.changes.removed))} removed"),
            (neighbours, f"{count(neighbours, 'neighbour')} affected"),
            (len(self.edited), f"{len(self.edited):,} edited by hand"),
            (len(self.fixed), f"{len(self.fixed):,} locked or left alone"),
        )
        return [text for number, text in counted if number]

    @property
    def summary(self) -> str:
        return ", ".join(self.parts) or "The terrain matches its maps"


def _find_out_of_bounds(terrain: SceneTerrain, world: World, keys: set[TileKey]) -> set[TileKey]:
    """Return those of these tiles whose ground lies further outside the new bounds than the old."""
    outside = set()
    for key, tile in terrain.find_intact(keys).items():
        grid, heights = TileRect.of(world).tile(key).grid, read_grid(tile.mesh, GENERATED)
        old_excess = np.abs(heights - np.clip(heights, *find_bounds(terrain.record.world, grid)))
        new_excess = np.abs(heights - np.clip(heights, *find_bounds(world, grid)))
        if (new_excess - old_excess).max() > _BOUNDS_TOLERANCE_METRES:
            outside.add(key)
    return outside


def plan_update(terrain: SceneTerrain, painted: PaintedMaps, settings: Settings) -> UpdatePlan:
    """Compare the terrain with these maps and settings, and return what an Update must write."""
    old = terrain.record
    settings = replace(settings, changes=without_variants(settings.changes))
    if (sea := old.world.settings.sea_level) != old.settings.sea_level:
        painted = replace(painted, kept_sea=sea)
    record = replace(old, settings=settings, painted=painted, frame=terrain.frame)
    world, joined = record.world, set(terrain.parked)
    terrain.readopt(world)
    changes = compare_worlds(old.world, world)
    unsplittable = joined - get_parked_keys(list_splittable(terrain))

    is_blended = old.stage >= Stage.STITCH and not world.direct

    def find_unwritable(keys: set[TileKey]) -> set[TileKey]:
        return terrain.find_fixed(keys) | (keys & unsplittable)

    def add_neighbours(keys: frozenset[TileKey] | set[TileKey]) -> set[TileKey]:
        return set(filter(world.contains, around(keys) if is_blended else keys))

    stale = set(filter(world.contains, old.stale))
    changed = set(changes.reshaped) | (stale - find_unwritable(stale))
    reshaped = add_neighbours(changed | changes.removed)
    reshaped |= _find_out_of_bounds(terrain, world, add_neighbours(reshaped) - reshaped)
    recoloured = add_neighbours(changes.recoloured)
    fixed = find_unwritable(reshaped | recoloured)
    # A deleted tile stays deleted until its own pixel changes.
    wanted = (terrain.placed.keys() | joined | changed) - fixed
    reshaped, recoloured = reshaped & wanted, recoloured & wanted
    record = replace(record, stale=frozenset((stale | changed) - reshaped))
    edited = terrain.find_edited(reshaped)
    courses, lagging = read_courses(terrain.block)
    redrawn = find_redrawn(world, courses) if old.stage == Stage.BLUR else set()
    ungraded = set(lagging & (terrain.placed.keys() | joined)) - find_unwritable(set(lagging))
    changed -= fixed
    return UpdatePlan(
        record, changes, changed, reshaped, recoloured, fixed, edited, redrawn, ungraded
    )


def find_hidden_repaints(old: TerrainRecord, new: TerrainRecord) -> set[TileKey]:
    """Return the tiles that were repainted to no effect, because an override wins."""
    if not new.settings.changes or old.painted is new.painted:
        return set()
    before = old.painted.world(replace(old.settings, changes={}))
    after = new.painted.world(replace(new.settings, changes={}))

    def read(world: World, name: str, key: TileKey) -> object:
        pixel = key[::-1]
        spread = world.below[pixel], world.above[pixel]
        return {"type": world.type_of(key).name, "level": world.level[pixel]}.get(name, spread)

    return {
        key
        for name in OVERRIDABLE
        for key in overridden(new.settings.changes, name)
        if before.contains(key) and after.contains(key)
        if read(before, name, key) != read(after, name, key) != read(new.world, name, key)
    }
