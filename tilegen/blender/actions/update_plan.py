"""What an Update would do, worked out without changing anything."""

from collections.abc import Set
from dataclasses import dataclass, replace

from ...features.planning import find_redrawn
from ...land.stage import Stage
from ...maps.painted import PaintedMaps
from ...maps.world import World
from ...numerics.arrays import TileKey
from ...project.overrides import OVERRIDABLE, overridden, without_variants
from ...project.settings import Settings
from ...stored.plan import Standing, TilePlan, plan_tiles, read_as_built
from ..data.outcome import count
from ..data.record import TerrainRecord
from ..features.stored import read_courses
from ..terrain.joined import get_parked_keys, list_splittable
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain


@dataclass(frozen=True)
class UpdatePlan:
    record: TerrainRecord
    """The record as it will be after the Update."""
    standing: Standing
    tiles: TilePlan
    recoloured: set[TileKey]
    """The tiles whose look changes now, or changed while they could not be written."""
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
        tiles = self.tiles
        changed = tiles.changed | tiles.fresh | (tiles.changes.recoloured & self.recoloured)
        changed |= self.recoloured - tiles.recoloured
        changed |= tiles.redressed & tiles.changes.redressed
        written = tiles.reshaped | self.recoloured | tiles.redressed
        neighbours = len(written - changed - tiles.rewatered)
        counted = (
            (len(changed), f"{count(len(changed))} changed"),
            (len(tiles.changes.removed), f"{count(len(tiles.changes.removed))} removed"),
            (neighbours, f"{count(neighbours, 'neighbour')} affected"),
            (len(tiles.rewatered), f"new water on {count(len(tiles.rewatered))}"),
            (len(self.edited), f"{len(self.edited):,} edited by hand"),
            (len(tiles.fixed), f"{len(tiles.fixed):,} locked or left alone"),
        )
        return [text for number, text in counted if number]

    @property
    def summary(self) -> str:
        return ", ".join(self.parts) or "The terrain matches its maps"


def plan_update(
    terrain: SceneTerrain,
    painted: PaintedMaps,
    settings: Settings,
    afresh: Set[TileKey] = frozenset(),
) -> UpdatePlan:
    """Compare the terrain with these maps and settings, and return what an Update must write."""
    old = terrain.record
    settings = replace(settings, changes=without_variants(settings.changes))
    painted = read_as_built(painted, settings, old.settings, old.world)
    painted = replace(painted, old_towns=old.world.old_towns)
    record = replace(old, settings=settings, painted=painted, frame=terrain.frame)
    world, joined = record.world, set(terrain.parked)
    terrain.readopt(world)
    unsplittable = joined - get_parked_keys(list_splittable(terrain))

    def find_unwritable(keys: set[TileKey]) -> set[TileKey]:
        return terrain.find_fixed(keys) | (keys & unsplittable)

    present = terrain.placed.keys() | joined
    standing = Standing(
        old.world,
        old.stage,
        old.stale,
        present,
        TerrainReader(terrain).find_layers,
        find_unwritable,
        lambda keys: {k for k, e in (terrain.parked | terrain.placed).items() if e.history} & keys,
    )
    tiles = plan_tiles(standing, world, afresh)
    discoloured = set(filter(world.contains, old.discoloured & present))
    recoloured = tiles.recoloured | (discoloured - find_unwritable(discoloured))
    discoloured |= (tiles.changes.recoloured | tiles.changes.redressed) & tiles.fixed
    record = replace(
        record,
        stale=tiles.stale,
        as_carved=old.as_carved and not tiles.reshaped,
        discoloured=frozenset(discoloured - recoloured),
    )
    courses, lagging = read_courses(terrain.block)
    redrawn = find_redrawn(world, courses) if old.stage == Stage.BLUR else set()
    ungraded = set(lagging & present) - find_unwritable(set(lagging))
    edited = terrain.find_edited(tiles.reshaped)
    return UpdatePlan(record, standing, tiles, recoloured, edited, redrawn, ungraded)


def widen_plan(terrain: SceneTerrain, plan: UpdatePlan, rebuilt: set[TileKey]) -> UpdatePlan:
    """Return the plan with the tiles that it has turned out to need."""
    rewatered = (plan.tiles.rewatered & rebuilt) | (rebuilt - plan.tiles.reshaped)
    tiles = replace(plan.tiles, reshaped=rebuilt, rewatered=rewatered)
    return replace(plan, tiles=tiles, edited=terrain.find_edited(rebuilt))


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
