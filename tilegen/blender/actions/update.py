"""Update: rebuilding the tiles whose pixels changed, fitted to the land around them."""

from collections.abc import Set
from dataclasses import replace

import numpy as np

from ...features.growing import list_limits_reached
from ...geometry.seams import Tiles
from ...geometry.tile_rect import TileRect
from ...land.rework.history import mark_baked
from ...land.rework.rim_fit import find_held_vertices
from ...land.stage import Stage
from ...look.channels import GENERATED
from ...maps.painted import PaintedMaps
from ...numerics.arrays import TileKey, around, connected_groups
from ...pipeline.build import BuiltTiles
from ...project.settings import Settings
from ...steps import Progress, Steps
from ...stored.rebuilding import rebuild_tiles
from ..data import journal
from ..data import layers as mesh_layers
from ..data import mesh as meshes
from ..data.layers import note_unwatered
from ..data.outcome import Outcome, count
from ..data.tile import Tile
from ..erosion.sediment import meet_erosion, report_kept_erosion
from ..features.fitting import fit_villages_to_objects, has_features, replan_features
from ..look.material import Materials
from ..look.water import lay_stored_water, patch_water, renew_sea, write_water
from ..migration.old_villages import forget_old_lanes
from ..terrain.edits import clear_edits, close_edits, report_unchanged
from ..terrain.join import split_for_rebuild
from ..terrain.old_normals import adopt_normals
from ..terrain.patches import read_land, write_patch
from ..terrain.settling import note_flattened
from ..terrain.terrain import SceneTerrain
from ..terrain.tile_writer import Stack
from .earlier_land import is_cropped, put_on_shelf, read_bare_land
from .new_land import NewLand, prepare_for_new_land, replace_land
from .reuse_objects import ObjectReuse
from .update_plan import UpdatePlan, find_hidden_repaints, plan_update, widen_plan


class _Patcher:
    """Carries out an `UpdatePlan`, one group of touching tiles at a time."""

    def __init__(self, old: SceneTerrain, plan: UpdatePlan, newcomers: set[TileKey]) -> None:
        self.old, self.todo, self.record, self.world = old, plan, plan.record, plan.record.world
        self.reuse = ObjectReuse(old.scene, old, plan.record)
        self.materials = Materials(self.world, self.record.stage)
        self.newcomers = newcomers
        self.added: dict[TileKey, Tile] = {}
        self.unsettled: set[TileKey] = set()
        """Tiles whose rims may have moved, and with them their normals."""

    def _enclose(self, keys: list[TileKey]) -> TileRect:
        return TileRect.enclosing(keys, self.record.settings.resolution)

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

    def reshape(self, group: list[TileKey], surface: BuiltTiles, lifted: Tiles) -> None:
        """Write a group's ground and add its missing tiles. Variants become part of the base."""
        stage, rect = self.record.stage, self._enclose(group)
        self.unsettled |= set(group) & around(self.newcomers)
        stacks = {}
        for key in group:
            tile, heights = self.old.placed.get(key) or self._add_tile(key), surface.tiles[key]
            edits = 0.0 if key in self.added else None
            stacks[tile] = Stack(heights, heights, edits=edits, lifted=lifted.get(key))
            tile.unshare()
            mesh_layers.forget_base(tile.mesh)
            tile.set_history(mark_baked(tile.history))
            tile.set_stage(stage)
            note_unwatered(tile.mesh)
        self._write_tiles(stacks, surface, rect)

    def recolour(self, group: list[TileKey]) -> None:
        """Rewrite a group's layers and materials, and leave its ground as it is."""
        tiles = {key: self.added.get(key) or self.old.placed[key] for key in group}
        for tile in tiles.values():
            tile.unshare()
            mesh_layers.forget_base(tile.mesh, mesh_layers.COLORS)
        beside_new_water = tiles.keys() & around(self.todo.tiles.reshaped)
        journal.get_ungraded().update(tiles[key].mesh for key in beside_new_water)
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


def _collect_warnings(old: SceneTerrain, plan: UpdatePlan) -> list[str]:
    """Return warnings about all that the Update leaves unchanged."""
    record, tiles = plan.record, plan.tiles
    warnings = record.painted.notes(record.settings) + list_limits_reached(record.world)
    warnings += report_unchanged(old, tiles.fixed, old.find_joined(tiles.fixed))
    warnings += report_kept_erosion(len(old.find_eroded(tiles.changed)))
    if hidden := find_hidden_repaints(old.record, record):
        warnings.append(
            f"Overrides hide what was repainted on {count(len(hidden))}, such as "
            f"{min(hidden)}. Clear them to use the maps"
        )
    return warnings


def _close_borders(
    old: SceneTerrain, plan: UpdatePlan, patcher: _Patcher, keep_edits: bool
) -> None:
    """Close the borders of hand edits and erosion around the rebuilt tiles.

    With nothing to rebuild, it still mends what was sculpted by a script or without the add-on.
    """
    if not plan.parts:
        adopt_normals(old.members)
        close_edits(old, old.find_edited(old.placed))
        note_flattened(old, old.placed)
        for obj in old.find_remodelled(old.placed):  # so that the water's depth follows
            journal.note_reshaped(obj.data)
    elif to_mend := [*plan.edited, *patcher.unsettled]:
        new, tiles = old.read_again(), plan.tiles
        meet_erosion(new, patcher.newcomers)
        if not keep_edits:
            clear_edits(new, plan.edited)
        changed = tiles.changes.reshaped | tiles.changes.removed | tiles.changed
        near = around(around(changed | tiles.fresh | tiles.rewatered))
        close_edits(new, [key for key in to_mend if around([key]) <= near], allowed=near)


def update_terrain(
    old: SceneTerrain,
    painted: PaintedMaps,
    settings: Settings,
    keep_edits: bool = True,
    afresh: Set[TileKey] = frozenset(),
) -> Steps[Outcome]:
    """Rebuild the tiles that differ from these maps and settings, and their neighbours.

    The land must be carved alike, and at the same resolution. The tiles `afresh` are carved anew.
    """
    plan = plan_update(old, painted, settings, afresh)
    written = plan.tiles.reshaped | plan.recoloured | plan.tiles.redressed
    if (split := split_for_rebuild(old, around(written))) is not old:
        old, plan = split, plan_update(split, painted, settings, afresh)
    record = plan.record
    if is_cropped(old.record.world, record.world):
        put_on_shelf(old, read_bare_land(old))
    if record.world.direct and plan.tile_parts:  # its tiles are its map, and need no fitting
        note = report_kept_erosion(len(old.find_eroded(plan.tiles.changed)))
        old = prepare_for_new_land(old, record.world, keep_edits)
        new_land = NewLand(painted, record.settings, record.stage, keeps_erosion=True)
        outcome = yield from replace_land(old.scene, old, new_land, keep_edits)
        return replace(outcome, message=plan.summary, warnings=outcome.warnings + note)

    rebuilt = yield from rebuild_tiles(plan.standing, record.world, plan.tiles)
    if (reshaped := rebuilt.keys) != plan.tiles.reshaped:
        old = split_for_rebuild(old, reshaped)
        plan = widen_plan(old, plan, reshaped)
    forget_old_lanes(old, record.world)
    patcher = _Patcher(old, plan, rebuilt.newcomers)
    for group, surface in rebuilt.groups:
        yield Progress("Writing tiles", 0)
        patcher.reshape(group, surface, rebuilt.lifted)
    for group in connected_groups(plan.recoloured):
        yield Progress("Writing tiles", 0.5)
        patcher.recolour(group)
    climates = [[w.dress_of(e).climate for e in w.types] for w in (old.record.world, record.world)]
    note_dress = journal.note_reseasoned if climates[0] == climates[1] else journal.note_reshaped
    for key in plan.tiles.redressed & old.placed.keys():
        note_dress(old.placed[key].mesh)
    journal.note_reshaped(old.block)  # for the horizon, whose settings change no tile
    warnings = rebuilt.warnings + _collect_warnings(old, plan) + patcher.finish()
    if record.world.sea != old.record.world.sea and record.stage >= Stage.STITCH:
        renew_sea(old.read_again())
        lay_stored_water(old.read_again(), record.world.keys)
    _close_borders(old, plan, patcher, keep_edits)
    if plan.redrawn or plan.ungraded or (reshaped and has_features(record)):
        yield from replan_features(old.read_again(), reshaped)
    else:
        yield from fit_villages_to_objects(old.read_again())
    message = ". ".join(filter(None, (plan.summary, painted.summary)))
    return Outcome(message, warnings, old.block)
