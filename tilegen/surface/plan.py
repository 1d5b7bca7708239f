"""Everything that a build will write, worked out before the scene is touched."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from ..arrays import Array, Key, connected_groups
from ..maps.world import World
from ..steps import Steps
from .normals import height_normals
from .paint import tile_layers
from .region import Region
from .seams import Tiles
from .stages import Land, Stage, joined_land, loose_tiles
from .variants import MIN_RESOLUTION, Variant, vary


@dataclass(frozen=True)
class Plan:
    world: World
    base: Tiles
    generated: Tiles
    """The base with the variants fitted in."""
    variants: Mapping[Key, Variant]
    land: Land | None
    """The generated heights as one grid, from Stitch on."""
    finished: bool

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

    def layers(self, key: Key) -> dict[str, Array]:
        return tile_layers(self.world, key, self.land if self.finished else None)


def _groups(variants: Mapping[Key, Variant]) -> list[tuple[Variant, list[Key]]]:
    members = defaultdict(list)
    for key, variant in variants.items():
        members[variant].append(key)
    return [(each, group) for each in sorted(members) for group in connected_groups(members[each])]


def plan(world: World, stage: Stage, variants: Mapping[Key, Variant]) -> Steps[Plan]:
    region, seed = Region.of(world), world.settings.seed
    land = None
    if stage < Stage.STITCH:
        generated = yield from loose_tiles(world, region, stage, seed)
    else:
        land = yield from joined_land(world, region, stage, seed)
        generated = {key: land.heights[region.window(key)] for key in world.keys}
    kept = {key: each for key, each in variants.items() if each.number and world.contains(key)}
    base = generated | {key: generated[key].copy() for key in kept}
    if stage > Stage.BLOCKOUT and region.resolution >= MIN_RESOLUTION:
        for variant, group in _groups(kept):
            varied = yield from vary(world, stage, {key: generated[key] for key in group}, variant)
            for key in group:
                generated[key][...] = varied[key]
    return Plan(world, base, generated, kept, land, stage == Stage.BLUR)
