"""Everything that a build will write, worked out before the scene is touched."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from ..arrays import Array, Key, connected_groups
from ..maps.world import World
from ..steps import Steps
from .blend import Draw
from .land import Land
from .normals import height_normals
from .paint import Painter, plain_layers
from .region import Region
from .seams import Tiles
from .stages import Stage, finished_land, loose_tiles, uncarved_land
from .variants import MIN_RESOLUTION, History, Variant, vary, vary_loose


@dataclass(frozen=True)
class Plan:
    world: World
    base: Tiles
    generated: Tiles
    """The base with the variants fitted in."""
    land: Land | None
    """The generated heights as one grid, from Stitch on."""
    painter: Painter | None
    """For finished land only."""

    def normals(self, key: Key) -> Array:
        settings = self.world.settings
        cell = settings.tile_size / settings.resolution
        if self.land is None:
            return height_normals(self.generated[key], cell)
        rows, columns = self.land.region.window(key)
        top, left = min(rows.start, 1), min(columns.start, 1)
        wider = self.land.heights[
            rows.start - top : rows.stop + 1, columns.start - left : columns.stop + 1
        ]
        side = settings.resolution + 1
        return height_normals(wider, cell)[top : top + side, left : left + side]

    def layers(self, key: Key, normals: Array) -> dict[str, Array]:
        return self.painter.layers(key, normals) if self.painter else plain_layers(self.world, key)


def _groups(world: World, histories: Mapping[Key, History]) -> list[tuple[Variant, list[Key]]]:
    """The variants in the order that they were made."""
    members = defaultdict(list)
    for key, history in histories.items():
        for variant in history:
            if world.contains(key) and world.settings.resolution >= MIN_RESOLUTION:
                members[variant].append(key)
    return [(each, group) for each in sorted(members) for group in connected_groups(members[each])]


def _loose_plan(world: World, stage: Stage, histories: Mapping[Key, History]) -> Steps[Plan]:
    base = yield from loose_tiles(world, Region.of(world), stage, world.settings.seed)
    generated = dict(base)
    if stage == Stage.DETAIL:
        for variant, group in _groups(world, histories):
            generated |= yield from vary_loose(world, group, variant)
    return Plan(world, base, generated, None, None)


def plan(world: World, stage: Stage, histories: Mapping[Key, History]) -> Steps[Plan]:
    if stage < Stage.STITCH:
        return (yield from _loose_plan(world, stage, histories))
    region = Region.of(world)
    if stage == Stage.BLUR:
        first = yield from finished_land(world)
    else:
        first = yield from uncarved_land(world, region, stage, Draw(world.settings.seed))
    groups = _groups(world, histories)
    land = first.copy() if groups else first
    base, generated = (
        {key: each.heights[region.window(key)] for key in world.keys} for each in (first, land)
    )
    for variant, group in groups:
        part = first.part(Region.enclosing(group, region.resolution))
        standing = {key: generated[key] for key in group}
        land.take_tiles((yield from vary(world, stage, part, standing, variant)), group)
    return Plan(world, base, generated, land, Painter(world, land) if stage == Stage.BLUR else None)
