"""Building a terrain up to a stage, in place of the one that stands."""

from dataclasses import replace

import numpy as np
from bpy.types import Scene

from ...erosion.sediment import dried
from ...geometry.symmetry import shared_by_images
from ...geometry.tile_rect import TileRect
from ...land.rework.diff import compare_worlds
from ...land.rework.history import read_project_histories
from ...land.stage import Stage
from ...look.channels import GENERATED
from ...maps.painted import PaintedMaps
from ...numerics.arrays import Array, TileKey, around
from ...numerics.filters import bilinear
from ...pipeline.build import BuildResult, build
from ...project.overrides import without_variants
from ...project.settings import Settings
from ...steps import Progress, Steps
from ..data import layers as mesh_layers
from ..data import mesh as meshes
from ..data.outcome import Outcome, count
from ..data.record import TerrainRecord
from ..data.tile import Tile
from ..data.user_data import regrid_user_data
from ..erosion.sediment import clear_erosion, meet_erosion
from ..features.fitting import has_features, replan_features
from ..features.stored import read_courses
from ..look.material import Materials, draw_textures, ensure_water_material
from ..look.water import lay_stored_water, renew_depths, write_water
from ..terrain.edits import close_edits, report_unchanged
from ..terrain.join import split_for_rebuild
from ..terrain.patches import compute_freshness, ease_layers
from ..terrain.refining import unrefine
from ..terrain.surface_paint import clear_paint
from ..terrain.terrain import SceneTerrain
from ..terrain.tile_writer import Look, Stack, write_tiles
from .carry_over import (
    UserEdits,
    check_grid,
    gather_user_edits,
    has_edited_uvs,
    needs_new_mesh,
    read_locked_tiles,
)
from .reuse_objects import ObjectReuse


class _TileWriter:
    """Writes a build result into the old tiles' objects, or into new ones for missing tiles."""

    def __init__(self, reuse: ObjectReuse, built: BuildResult, fixed: frozenset[TileKey]) -> None:
        self.reuse, self.planned, self.fixed = reuse, built, fixed
        self.old, self.record = reuse.old, reuse.record
        self.beside_fixed = around(fixed)
        self.materials = Materials(self.record.world, self.record.stage)
        if not self.old and self.record.settings.sea_level is not None:
            ensure_water_material(self.record.world)  # adding nodes is slower once the tiles exist
        # Blender keeps its data in a sorted list, so any other order takes quadratic time.
        missing = set(self.record.world.keys).difference(fixed, self.old.tiles if self.old else ())
        self._new = {key: reuse.add_tile(key, self.materials.ground) for key in sorted(missing)}

    def _prepare_tile(self, key: TileKey) -> Tile:
        """Return the tile to write to. An old one gets a new mesh if its grid has changed."""
        if not (self.old and key in self.old.tiles):
            return self._new[key]
        tile = self.old.tiles[key]
        self.old.put_back(tile)
        span, resolution = self.record.uv_span, self.record.settings.resolution
        if needs_new_mesh(self.old, key, self.record.world):
            mesh_layers.set_painting_aside(tile.mesh)
            meshes.write_uvs(new := self.reuse.make_mesh(key), key, span, resolution)
            regrid_user_data(tile.mesh, new, has_edited_uvs(self.old, key))
            meshes.replace_mesh(tile.obj, new)
        elif self.old.record.uv_span != span and not has_edited_uvs(self.old, key):
            meshes.write_uvs(tile.mesh, key, span, resolution)
        return self.reuse.claim(tile.obj, key)

    def _fade_to_fixed_tiles(self, tile: Tile, layers: dict[str, Array]) -> dict[str, Array]:
        """Return the layers, faded to the tile's old colours along borders with fixed tiles."""
        key, resolution = tile.key, self.record.settings.resolution
        is_same_stage = self.old and self.old.record.stage == self.record.stage
        if not (key in self.beside_fixed and is_same_stage and self.planned.generated.painter):
            return layers
        rect = TileRect.enclosing(around([key]), resolution)
        fresh = compute_freshness(rect.cover(self.fixed), resolution)
        return ease_layers(tile, layers, fresh[rect.window(key)])

    def _resample_sediment(self, key: TileKey) -> Array | None:
        """Return an old tile's erosion at the new resolution, dried where the ground moves."""
        if not (self.old and key in self.old.tiles and self.old.tiles[key].is_eroded):
            return None
        mesh, settings = self.old.tiles[key].mesh, self.record.settings
        steps = np.linspace(0, self.old.settings.resolution, settings.resolution + 1)
        ground = bilinear(meshes.read_grid(mesh, GENERATED), steps, steps)
        sediment = bilinear(mesh_layers.read_sediment(mesh), steps, steps)
        return dried(sediment, self.planned.generated.tiles[key] - ground, settings.tile_size)

    def write(
        self, key: TileKey, normals: Array, layers: dict[str, Array], user_edits: UserEdits
    ) -> None:
        settings, base, generated = self.record.settings, self.planned.base, self.planned.generated
        sediment = self._resample_sediment(key)
        tile = self._prepare_tile(key)
        tile.set_history(user_edits.histories.get(key, ()))
        mesh, look = tile.mesh, Look(normals, self._fade_to_fixed_tiles(tile, layers))
        edits = user_edits.edits.get(key, 0.0)
        stack = Stack(base.tiles[key], generated.tiles[key], sediment, edits)
        write_tiles({tile: stack}, settings.tile_size, lambda _: {key: look})
        if meshes.UV not in mesh.uv_layers:
            meshes.write_uvs(mesh, key, self.record.uv_span, settings.resolution)
        if self.old:
            mesh_layers.forget_base(mesh)
        if user_edits.histories.get(key):
            mesh_layers.keep_as_base(mesh, base.compute_layers(key, base.compute_normals(key)))
        self.materials.assign(mesh, look.layers)


def _find_stale(old: TerrainRecord, new: TerrainRecord, fixed: set[TileKey]) -> frozenset[TileKey]:
    """Return the fixed tiles that would be built differently now, if they were free to change."""
    same = replace(old.settings, changes={}) == replace(new.settings, changes={})
    if not same or old.stage != new.stage:
        return frozenset(fixed)
    return (compare_worlds(old.world, new.world).reshaped | old.stale) & fixed


def _can_keep_erosion(old: SceneTerrain, new: TerrainRecord) -> bool:
    """Return whether the old erosion may stay: gullies cut into one land look wrong on another.

    It may if the seed is the same, the tiles meet, and at most half of the eroded ones change.
    """
    eroded = old.find_eroded(old.placed)
    if not eroded or new.stage < Stage.STITCH or new.settings.seed != old.settings.seed:
        return not eroded
    return len(compare_worlds(old.record.world, new.world).reshaped & eroded) <= len(eroded) / 2


def generate_terrain(
    scene: Scene,
    old: SceneTerrain | None,
    painted: PaintedMaps,
    settings: Settings,
    stage: Stage,
    keep_edits: bool = True,
    frame: Array | None = None,
    always_keep_erosion: bool = False,
) -> Steps[Outcome]:
    """Build the whole terrain up to a stage, in place of `old` if there is one.

    Locked and remodelled tiles, and joined ones that cannot be split, stay as they are. `frame` is
    where to put a terrain that replaces none.
    """
    settings = replace(settings, tile_size=painted.tile_size or settings.tile_size)
    stage = Stage.BLUR if painted.direct else stage
    if old:
        old = split_for_rebuild(old, old.record.world.keys)
        old.readopt(world := painted.world(settings))
        dropped = () if keep_edits else old.placed.keys() - old.find_locked(old.placed)
        unrefine(old, dropped)
        clear_paint(old, dropped, alone=False)
        check_grid(old, world, keep_edits)
    user_edits = gather_user_edits(old, settings, keep_edits)
    user_edits.histories |= read_project_histories(settings)
    settings = replace(settings, changes=without_variants(settings.changes) | user_edits.levels)
    record = TerrainRecord(settings, painted, stage, np.eye(4), (1, 1))
    user_edits.histories = shared_by_images(record.world, user_edits.histories)
    if old:
        record = replace(record, id=old.record.id)
    # Where rows lie farther apart than columns, the tiles are scaled to it.
    stretch = np.diag([1, record.world.aspect / (old.record.world.aspect if old else 1), 1, 1])
    place = old.frame if old else np.eye(4) if frame is None else frame
    record = replace(record, frame=place @ stretch, uv_span=record.world.extent)
    fixed, locked, warnings = set(), set(), painted.notes(settings)
    if old:
        keys, locked = record.world.keys, old.find_locked(record.world.keys)
        fixed = (old.find_fixed(keys) | set(old.parked)) & set(keys)
        warnings += report_unchanged(old, keys, old.originals)
        keeps_erosion = always_keep_erosion or (keep_edits and _can_keep_erosion(old, record))
        if not keeps_erosion and (cleared := clear_erosion(old, old.placed)):
            warnings.append(f"Removed the erosion of {count(len(cleared))}. Erode the new land")
        uv_span = old.record.uv_span if fixed else record.uv_span
        stale = _find_stale(old.record, record, fixed)
        record = replace(record, uv_span=uv_span, stale=stale)
    world, locks = record.world, read_locked_tiles(old, settings, fixed)
    yield Progress("Shaping the land", 0, sight=record)
    built = yield from build(world, stage, user_edits.histories, locks)
    yield from draw_textures(world, stage)

    eroded = list(old.find_eroded(old.placed)) if old else []
    already_placed = set(filter(old.record.world.contains, old.placed)) if old else set()
    reuse = ObjectReuse(scene, old, record)
    writer = _TileWriter(reuse, built, locks[0].keys)
    yield Progress("Writing tiles", 0)
    for done, (key, normals, layers) in enumerate(built.generated.compute_looks()):
        yield Progress("Writing tiles", done / len(world.keys))
        if key not in fixed:
            writer.write(key, normals, layers, user_edits)
    yield Progress("Writing tiles", 1)
    write_water(old, reuse.block, reuse.collection, built.generated.land)
    if old:
        writer.materials.restore(old)
    warnings += writer.materials.warnings + reuse.finish()

    message = f"Built {count(len(world.keys) - len(fixed))} ({world.columns} x {world.rows})"
    edited = [key for key in user_edits.edits if world.contains(key)]
    eroded = [key for key in eroded if world.contains(key)]
    if edited or fixed or eroded:
        new = SceneTerrain(scene, reuse.block)
        meet_erosion(new, set(world.keys) - already_placed)
        close_edits(new, [*edited, *locked, *eroded])
        renew_depths(new, fixed)
        if stage == Stage.BLUR:  # a fixed tile keeps its bed, and so its water
            lay_stored_water(new, fixed)
    if has_features(record) or any(read_courses(reuse.block)):
        yield from replan_features(SceneTerrain(scene, reuse.block), None)
    if kept := {*edited, *(old.find_painted(set(world.keys) - fixed) if old else ())}:
        message += f", keeping hand edits on {count(len(kept))}"
    return Outcome(". ".join(filter(None, (message, painted.summary))), warnings, reuse.block)
