"""Update from Maps: rebuilding the tiles whose pixels changed, fitted to the land around them."""

from dataclasses import replace

import numpy as np

from ...geometry.tile_rect import TileRect, tile_name
from ...land.blend.uncarved import make_loose_tiles
from ...land.rework.diff import differ_everywhere, list_unreached_changes
from ...land.rework.history import mark_baked
from ...land.rework.patch import Patch
from ...land.rework.rim_fit import find_held_vertices
from ...land.rework.update import update_land
from ...land.stage import Stage
from ...look.channels import GENERATED
from ...maps.painted import PaintedMaps
from ...numerics.arrays import TileKey, around, connected_groups
from ...numerics.filters import grow
from ...pipeline.build import BuiltTiles
from ...project.settings import Settings
from ...steps import Progress, Steps
from ..data import journal
from ..data import layers as mesh_layers
from ..data import mesh as meshes
from ..data.outcome import Outcome, count
from ..data.tile import Tile
from ..erosion.sediment import meet_erosion, report_kept_erosion
from ..features.fitting import has_features, replan_features
from ..look.material import Materials
from ..look.water import lay_stored_water, patch_water, write_water
from ..terrain.edits import clear_edits, close_edits, report_unchanged
from ..terrain.join import split_for_rebuild
from ..terrain.old_normals import adopt_normals
from ..terrain.patches import read_land, write_patch
from ..terrain.terrain import SceneTerrain
from ..terrain.tile_writer import Stack
from .generate import generate_terrain
from .reuse_objects import ObjectReuse
from .update_plan import UpdatePlan, find_hidden_repaints, plan_update


class _Patcher:
    """Carries out an `UpdatePlan`, one group of touching tiles at a time."""

    def __init__(self, old: SceneTerrain, plan: UpdatePlan) -> None:
        self.old, self.todo, self.record, self.world = old, plan, plan.record, plan.record.world
        self.reuse = ObjectReuse(old.scene, old, plan.record)
        self.materials = Materials(self.world, self.record.stage)
        self.added: dict[TileKey, Tile] = {}
        self.unsettled: set[TileKey] = set()
        """Tiles whose rims may have moved, and with them their normals."""
        self.newcomers: set[TileKey] = set()
        self.rerouted = False

    def _enclose(self, keys: list[TileKey]) -> TileRect:
        return TileRect.enclosing(keys, self.record.settings.resolution)

    def _read_patch(self, group: list[TileKey]) -> Patch:
        """Return a group's standing land, the rim that it must meet, and where it changed."""
        old, built = self.old, self.old.record.world
        readopted = {key for key in old.find_intact(around(group)) if not built.contains(key)}
        # The neighbours are read too for a new tile, which has no rim to show where they lie, and
        # for one that lay outside the map, whose rim they were not built to meet.
        new = [key for key in group if key not in old.placed or key in readopted]
        beside_new = filter(self.world.contains, old.find_intact(around(new)))
        rect = self._enclose([*group, *readopted, *beside_new])
        standing = old.find_intact(rect.keys)
        land, outside = read_land(old.record, standing, rect, False), ~rect.cover(group)
        rim, others = land.heights.copy(), standing.keys() - set(group)
        for key in others:
            rim[rect.window(key)] = meshes.read_grid(standing[key].mesh, GENERATED)
        known, forgotten = rect.cover(standing), grow(rect.cover(readopted))
        held = find_held_vertices(self.world, rect, group, 1) & known & ~forgotten
        changed = rect.cover(self.todo.changed | self.todo.changes.reshaped)
        changed |= rect.cover(around(self.todo.changes.removed))
        unknown = ~known & ~outside | rect.cover((old.record.stale | readopted).intersection(group))
        self.newcomers.update(new, readopted)
        self.unsettled |= set(group) & around([*new, *readopted])
        return Patch(land, held | outside | rect.cover(others), rim, changed, unknown)

    def _add_tile(self, key: TileKey) -> Tile:
        tile, settings = self.reuse.add_tile(key), self.record.settings
        meshes.write_uvs(tile.mesh, key, self.record.uv_span, settings.resolution)
        self.added[key] = tile
        return tile

    def _write_tiles(self, stacks: dict[Tile, Stack], surface: BuiltTiles, rect: TileRect) -> None:
        keys = [tile.key for tile in stacks]
        shared = find_held_vertices(self.world, rect, keys, 0) & (surface.land is not None)
        shared &= rect.cover(set(keys) - self.added.keys())
        for tile in (tile for tile in stacks if tile.key not in self.added):
            # Heights are along the mesh's Z, which an applied rotation or scale has changed.
            move = self.old.get_move(tile)
            if move is not None and not np.allclose(move[:3, :3], np.eye(3), atol=1e-5):
                stacks[tile] = stacks[tile]._replace(edits=self.old.read_edits(tile.key))
                self.old.put_back(tile)
        looks = write_patch(stacks, surface, rect, shared)
        for tile in stacks:
            self.materials.assign(tile.mesh, looks[tile.key].layers)

    def reshape(self, group: list[TileKey]) -> Steps[None]:
        """Rebuild a group's ground and add its missing tiles. Variants become part of the base."""
        world, stage, rect = self.world, self.record.stage, self._enclose(group)
        if stage < Stage.STITCH:
            loose = yield from make_loose_tiles(world, rect, stage, world.settings.seed)
            surface = BuiltTiles(world, loose)
        else:
            patch = self._read_patch(group)
            refitted = yield from update_land(self.old.record.world, world, stage, patch)
            surface = BuiltTiles.of(world, stage, refitted.land.part(rect))
            self.rerouted |= refitted.rerouted
            if refitted.wall:
                near = tile_name(min(self.todo.changed.intersection(group) or group))
                remedy = "Generate from Maps can move more of the land"
                if self.old.find_locked(around(group) & self.todo.fixed):
                    remedy = "Unlock the tiles beside it, and Generate from Maps"
                journal.warn(
                    f"Could not fit the change at {near} to the land around it. It has a step of "
                    f"{refitted.wall:.3g} m. {remedy}"
                )
        yield Progress("Writing tiles", 0)
        stacks = {}
        for key in group:
            tile, heights = self.old.placed.get(key) or self._add_tile(key), surface.tiles[key]
            stacks[tile] = Stack(heights, heights, edits=0.0 if key in self.added else None)
            tile.unshare()
            mesh_layers.forget_base(tile.mesh)
            tile.set_history(mark_baked(tile.history))
            tile.set_stage(stage)
        self._write_tiles(stacks, surface, rect)

    def recolour(self, group: list[TileKey]) -> None:
        """Rewrite a group's layers and materials, and leave its ground as it is."""
        tiles = {key: self.added.get(key) or self.old.placed[key] for key in group}
        for tile in tiles.values():
            tile.unshare()
            mesh_layers.forget_base(tile.mesh, mesh_layers.COLORS)
        rect = self._enclose(group)
        if self.record.stage < Stage.STITCH:
            heights = {key: meshes.read_grid(t.mesh, GENERATED) for key, t in tiles.items()}
            surface = BuiltTiles(self.world, heights)
        else:
            land = read_land(self.record, tiles, rect, False)
            surface = BuiltTiles.of(self.world, self.record.stage, land)
        self._write_tiles(dict.fromkeys(tiles.values(), Stack()), surface, rect)

    def finish(self) -> list[str]:
        """Renew the water, hand the objects over to the new record, and return warnings."""
        block, collection = self.reuse.block, self.reuse.collection
        if self.record.stage < Stage.STITCH:
            write_water(self.old, block, collection, None)
        else:
            patch_water(self.old, block, collection)
        self.materials.restore(self.old)
        return self.materials.warnings + self.reuse.finish()


def _collect_warnings(old: SceneTerrain, plan: UpdatePlan, rerouted: bool) -> list[str]:
    """Return warnings about all that the Update leaves unchanged."""
    record = plan.record
    warnings = record.painted.notes(record.settings)
    warnings += report_unchanged(old, plan.fixed, old.find_joined(plan.fixed))
    warnings += report_kept_erosion(len(old.find_eroded(plan.changed)))
    if hidden := find_hidden_repaints(old.record, record):
        warnings.append(
            f"Overrides hide what was repainted on {count(len(hidden))}, such as "
            f"{min(hidden)}. Clear them to use the maps"
        )
    beyond = ["a river"] if rerouted else []
    if plan.reshaped and record.stage > Stage.BLOCKOUT:
        beyond += list_unreached_changes(old.record.world, record.world, plan.reshaped | plan.fixed)
    if beyond:
        warnings.append(f"Only Generate from Maps would change {' and '.join(beyond)} farther away")
    return warnings


def _needs_no_fitting(old: SceneTerrain, plan: UpdatePlan) -> bool:
    """Return whether Generate can do this Update.

    It can if the map is direct, the tile size or sea changed, or no land is left to fit to.
    """
    if old.record.world.direct or plan.record.world.direct:
        return bool(plan.tile_parts)
    reshapes_all = len(plan.reshaped) == len(plan.record.world.keys) and not old.record.stale
    return reshapes_all or differ_everywhere(old.record.world, plan.record.world)


def update_terrain(
    old: SceneTerrain, painted: PaintedMaps, settings: Settings, keep_edits: bool = True
) -> Steps[Outcome]:
    """Rebuild the tiles that differ from these maps and settings, and their neighbours."""
    plan = plan_update(old, painted, settings)
    if (split := split_for_rebuild(old, around(plan.reshaped | plan.recoloured))) is not old:
        old, plan = split, plan_update(split, painted, settings)
    if _needs_no_fitting(old, plan):
        settings, stage = plan.record.settings, old.record.stage
        eroded_note = report_kept_erosion(len(old.find_eroded(plan.changed)))
        outcome = yield from generate_terrain(
            old.scene, old, painted, settings, stage, keep_edits, always_keep_erosion=True
        )
        return replace(outcome, message=plan.summary, warnings=outcome.warnings + eroded_note)

    patcher = _Patcher(old, plan)
    for group in connected_groups(plan.reshaped):
        yield from patcher.reshape(group)
    for group in connected_groups(plan.recoloured):
        yield Progress("Writing tiles", 0.5)
        patcher.recolour(group)
    warnings = _collect_warnings(old, plan, patcher.rerouted) + patcher.finish()
    if plan.reshaped:
        lay_stored_water(SceneTerrain(old.scene, patcher.reuse.block), plan.reshaped)

    # With nothing to rebuild, it still mends what was sculpted by a script or without the add-on.
    if not plan.parts:
        adopt_normals(old.members)
    to_mend = [*plan.edited, *patcher.unsettled] if plan.parts else old.find_edited(old.placed)
    if to_mend:
        new = SceneTerrain(old.scene, patcher.reuse.block) if plan.parts else old
        meet_erosion(new, patcher.newcomers)
        if not keep_edits:
            clear_edits(new, plan.edited)
        near = around(around(plan.changes.reshaped | plan.changes.removed | plan.changed))
        inner = [key for key in to_mend if around([key]) <= near] if plan.parts else to_mend
        close_edits(new, inner, allowed=near if plan.parts else None)
    if plan.redrawn or plan.ungraded or (plan.reshaped and has_features(plan.record)):
        yield from replan_features(SceneTerrain(old.scene, patcher.reuse.block), plan.reshaped)
    message = ". ".join(filter(None, (plan.summary, painted.summary)))
    return Outcome(message, warnings, patcher.reuse.block)
