"""Writing all of a terrain's tiles anew: with land that is carved now, or that was stored."""

from dataclasses import dataclass, field, replace

import numpy as np
from bpy.types import Scene

from ...erosion.sediment import DEPTHS
from ...features.growing import list_limits_reached
from ...geometry.seams import Tiles
from ...geometry.symmetry import shared_by_images
from ...geometry.tile_rect import TileRect
from ...land.rework.diff import compare_worlds
from ...land.rework.history import Histories, History
from ...land.rework.locks import LockedTiles
from ...land.stage import Stage
from ...look.channels import (
    BASE,
    BEFORE_VARIANTS,
    EDITS,
    ERODED,
    FLOW,
    GENERATED,
    HAND_COLOR,
    LIFTED,
)
from ...maps.painted import PaintedMaps
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, around, marked_keys, translation
from ...pipeline.build import BuildResult, bend_build, build
from ...project.overrides import without_variants
from ...project.settings import Settings
from ...steps import Progress, Steps
from ...stored.afresh import keep_sediment_band
from ...stored.land import GRADED, RELAID, StoredLand, StoredTile
from ...surfaces.paint import PAINT_LAYERS
from ..data import attributes, journal
from ..data import layers as mesh_layers
from ..data import mesh as meshes
from ..data.layers import note_unwatered
from ..data.outcome import Outcome, count
from ..data.record import TerrainRecord
from ..data.tile import Tile, remove_objects
from ..data.transforms import get_matrix, place, to_metres
from ..data.user_data import regrid_user_data
from ..erosion.recording import regrid_replay
from ..erosion.sediment import meet_erosion
from ..features.fitting import has_features, replan_features, set_courses
from ..features.stored import read_courses, store_courses
from ..look.material import Materials, draw_textures, ensure_water_material
from ..look.water import lay_stored_water, write_water
from ..migration.old_villages import forget_old_lanes
from ..terrain.edits import close_edits, report_unchanged
from ..terrain.join import split_for_rebuild
from ..terrain.patches import compute_freshness, ease_layers
from ..terrain.refining import unrefine
from ..terrain.surface_paint import clear_paint
from ..terrain.terrain import SceneTerrain
from ..terrain.tile_writer import Look, Stack, renew_normals, write_tiles
from .action import follow_reshaped_tiles
from .carry_over import check_grid, gather_edits, has_edited_uvs, needs_new_mesh, read_locked_tiles
from .reuse_objects import ObjectReuse


@dataclass(frozen=True)
class NewLand:
    painted: PaintedMaps
    settings: Settings
    stage: Stage
    histories: Histories = field(default_factory=dict)
    """The variants to make on land that is carved now."""
    stored: StoredLand | None = None
    """Land that is up to date with these maps and settings, to write in place of carving any."""
    has_hand_work: bool = False
    """Whether the stored land's hand edits, paint and locks replace the terrain's."""
    keeps_erosion: bool = False
    as_carved: bool = True

    @classmethod
    def of(
        cls, land: StoredLand, has_hand_work: bool = False, as_carved: bool = False
    ) -> "NewLand":
        histories = {key: tile.history for key, tile in land.tiles.items()}
        parts = land.painted, land.settings, land.stage, histories, land, has_hand_work
        return cls(*parts, as_carved=as_carved)


class _TileWriter:
    """Writes a build result into the old tiles' objects, or into new ones for missing tiles."""

    def __init__(
        self, reuse: ObjectReuse, land: NewLand, built: BuildResult, fixed: frozenset[TileKey]
    ) -> None:
        self.reuse, self.land, self.planned, self.fixed = reuse, land, built, fixed
        self.old, self.record = reuse.old, reuse.record
        self.beside_fixed, self.near_fixed = around(fixed), around(around(fixed))
        self.materials = Materials(self.record.world, self.record.stage)
        if not self.old and self.record.settings.sea_level is not None:
            ensure_water_material(self.record.world)  # adding nodes is slower once the tiles exist
        # Blender keeps its data in a sorted list, so any other order takes quadratic time.
        self.keys = set(land.stored.tiles if land.stored else self.record.world.keys) - fixed
        missing = self.keys.difference(self.old.tiles if self.old else ())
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
            regrid_replay(tile.mesh, new)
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

    def _write_hand_work(self, tile: Tile, stored: StoredTile) -> None:
        tile.set_item_edits(stored.item_edits)
        for name in PAINT_LAYERS.values() & stored.layers.keys():
            attributes.write(
                tile.mesh, name, meshes.cut_grid(tile.mesh, stored.layers[name]), "FLOAT"
            )
        if (painted := stored.layers.get(HAND_COLOR)) is not None:
            mesh_layers.store_hand_color(
                tile.mesh, meshes.cut_grid(tile.mesh, painted).reshape(-1, 4)
            )

    def write(self, key: TileKey, look: Look, history: History, stack: Stack) -> None:
        """Write a tile. `stack` has the parts that lie on top of the generated ground."""
        settings, base, generated = self.record.settings, self.planned.base, self.planned.generated
        tile, stored = self._prepare_tile(key), self.land.stored and self.land.stored.tiles[key]
        tile.set_history(history)
        if (
            stored and FLOW in look.layers and not self.fixed
        ):  # dividing by the tile's area rounds it
            look.layers[FLOW] = stored.layers.get(FLOW, look.layers[FLOW])
        mesh, look = tile.mesh, look._replace(layers=self._fade_to_fixed_tiles(tile, look.layers))
        stack = stack._replace(base=base.tiles[key], generated=generated.tiles[key])
        stack = stack._replace(lifted=stored.layers.get(LIFTED, 0.0) if stored else 0.0)
        if stored and key not in self.near_fixed:  # it may differ from a rebuilt neighbour's
            stack = stack._replace(base=stored.layers[BASE])
        write_tiles({tile: stack}, settings.tile_size, lambda _: {key: look})
        if stored and self.land.has_hand_work and not self.fixed:
            journal.get_watered().add(mesh)
            if relaid := {name: stored.layers[name] for name in RELAID if name in stored.layers}:
                write_tiles(
                    {tile: Stack(edits=stack.edits, relaid=relaid)}, settings.tile_size, None
                )
        if meshes.UV not in mesh.uv_layers:
            meshes.write_uvs(mesh, key, self.record.uv_span, settings.resolution)
        if self.old:
            mesh_layers.forget_base(mesh)
        if history and not history[-1].baked:
            first = base.compute_layers(key, base.compute_normals(key))
            if stored and FLOW in first and not self.fixed:
                first[FLOW] = stored.layers.get(BEFORE_VARIANTS + FLOW, look.layers[FLOW])
            mesh_layers.keep_as_base(mesh, first)
        if stored:
            tile.set_stage(stored.stage)
        note_unwatered(mesh)
        if stored and self.land.has_hand_work:
            self._write_hand_work(tile, stored)
        self.materials.assign(mesh, look.layers)


def _find_stale(
    old: SceneTerrain, new: TerrainRecord, land: NewLand, fixed: set[TileKey]
) -> frozenset[TileKey]:
    """Return the fixed tiles that would be built differently now, if they were free to change."""
    before, stale = old.record, land.stored.stale if land.stored else frozenset()
    differing = set(fixed)
    if before.carving == new.carving:
        differing &= compare_worlds(before.world, new.world).reshaped | before.stale
    if land.stored:  # which may be the very land that a tile was locked on
        theirs = land.stored.find_grids(fixed)
        own = old.find_layers(theirs).items()
        differing -= {k for k, each in own if np.array_equal(each[GENERATED], theirs[k][GENERATED])}
    return stale | differing


def _fit_sediment(
    old: SceneTerrain | None, land: NewLand, fixed: set[TileKey]
) -> dict[TileKey, Array]:
    """Return the tiles' erosion: the stored land's or none, but as it is beside fixed tiles."""
    if land.keeps_erosion:
        return {}
    side, tiles = land.settings.resolution + 1, land.stored.tiles if land.stored else {}
    cleared = old.find_eroded(old.placed) if old else set()
    sediment: Tiles = dict.fromkeys(cleared, np.zeros((side, side, DEPTHS), np.float32))
    sediment |= {key: tile.sediment for key, tile in tiles.items() if ERODED in tile.layers}
    if not (old and sediment and old.settings.resolution == side - 1):
        return sediment
    beside = old.find_intact(around(fixed) - fixed).items()
    standing = {key: mesh_layers.read_sediment(tile.mesh) for key, tile in beside}
    return sediment | keep_sediment_band(standing, sediment, fixed)


def prepare_for_new_land(old: SceneTerrain, world: World, keep_edits: bool) -> SceneTerrain:
    """Return the terrain with all tiles free that can be. Refuse a grid that would lose work."""
    old = split_for_rebuild(old, old.record.world.keys)
    old.readopt(world)
    dropped = () if keep_edits else old.placed.keys() - old.find_locked(old.placed)
    unrefine(old, dropped)
    clear_paint(old, dropped, alone=False)
    check_grid(old, world, keep_edits)
    return old


def _make_record(
    old: SceneTerrain | None, land: NewLand, fixed: set[TileKey], frame: Array | None
) -> TerrainRecord:
    settings = replace(land.settings, changes=without_variants(land.settings.changes))
    as_carved = land.as_carved and not fixed
    record = TerrainRecord(
        settings, land.painted, land.stage, np.eye(4), (1, 1), as_carved=as_carved
    )
    # Where rows lie farther apart than columns, the tiles are scaled to it.
    stretch = np.diag([1, record.world.aspect / (old.record.world.aspect if old else 1), 1, 1])
    place = old.frame if old else np.linalg.inv(to_metres()) if frame is None else frame
    record = replace(record, frame=place @ stretch, uv_span=record.world.extent)
    if not old:
        return replace(record, stale=land.stored.stale) if land.stored else record
    changes = compare_worlds(old.record.world, record.world)
    discoloured = changes.recoloured | changes.redressed | old.record.discoloured
    return replace(
        record,
        id=old.record.id,
        uv_span=old.record.uv_span if fixed else record.uv_span,
        stale=_find_stale(old, record, land, fixed),
        discoloured=discoloured & fixed,
    )


def _make_ground(
    record: TerrainRecord, land: NewLand, locks: tuple[LockedTiles, LockedTiles]
) -> Steps[BuildResult]:
    if land.stored is None:
        return (yield from build(record.world, record.stage, land.histories, locks))
    return (yield from bend_build(land.stored.to_build(), record.stage, locks))


def _lay_features(terrain: SceneTerrain, stored: StoredLand | None) -> Steps[None]:
    if stored:
        set_courses(terrain, stored.courses, is_graded=True)
        lagging = stored.lagging | read_courses(terrain.block).lagging
        store_courses(terrain.block, stored.courses.values(), lagging)
    elif has_features(terrain.record) or any(read_courses(terrain.block)):
        yield from replan_features(terrain, None)


def _move_apart(terrain: SceneTerrain, keys: list[TileKey]) -> None:
    """Move tiles as objects again, as they were stored, so that their borders may stay open."""
    for key in keys:
        tile, edits = terrain.placed[key], terrain.read_edits(key)
        shift = np.median(edits, axis=(0, 1))
        write_tiles({tile: Stack(edits=edits - shift)}, terrain.settings.tile_size, None)
        place(tile.obj, get_matrix(tile.obj) @ translation(shift))


def _lock_stored_tiles(terrain: SceneTerrain, stored: StoredLand) -> Steps[list[str]]:
    """Lock tiles as they were stored, once they have their surfaces and items."""
    warnings = yield from follow_reshaped_tiles(terrain.scene)
    for key in stored.locked & terrain.placed.keys():
        terrain.placed[key].set_locked(True)
    return warnings


def replace_land(
    scene: Scene,
    old: SceneTerrain | None,
    land: NewLand,
    keep_edits: bool = True,
    frame: Array | None = None,
) -> Steps[Outcome]:
    """Write the whole terrain, in place of any `old` one that `prepare_for_new_land` gave.

    Locked and remodelled tiles, and joined ones that cannot be split, stay as they are. `frame` is
    where to put a terrain that replaces none.
    """
    stored, warnings = land.stored, land.painted.notes(land.settings)
    warnings += list_limits_reached(land.painted.world(land.settings))
    keys = marked_keys(np.ones(land.painted.level.shape, bool))
    fixed = (old.find_fixed(keys) | set(old.parked)).intersection(keys) if old else set()
    locked = old.find_locked(keys) if old else set()
    warnings += report_unchanged(old, keys, old.originals) if old else []
    record = _make_record(old, land, fixed, frame)
    world, locks = record.world, read_locked_tiles(old, record.settings, fixed)
    edits = gather_edits(old, record.settings) if old and keep_edits else {}
    if stored and land.has_hand_work:
        edits = {key: tile.edits for key, tile in stored.tiles.items() if EDITS in tile.layers}
    sediment = _fit_sediment(old, land, fixed)
    histories = land.histories if stored else shared_by_images(world, land.histories)

    yield Progress("Shaping the land", 0, sight=record)
    built = yield from _make_ground(record, land, locks)
    yield from draw_textures(world, land.stage)
    already_placed = set(filter(old.record.world.contains, old.placed)) if old else set()
    if old:
        forget_old_lanes(old, world)
    reuse = ObjectReuse(scene, old, record)
    writer = _TileWriter(reuse, land, built, frozenset(fixed))
    yield Progress("Writing tiles", 0)
    for done, (key, normals, layers) in enumerate(built.generated.compute_looks()):
        yield Progress("Writing tiles", done / len(keys))
        if key in writer.keys:
            stack = Stack(sediment=sediment.get(key), edits=edits.get(key, 0.0), relaid={})
            if stored and key not in writer.near_fixed:
                own = stored.tiles[key].layers
                stack = stack._replace(features={n: own[n] for n in GRADED if n in own})
            writer.write(key, Look(normals, layers), histories.get(key, ()), stack)

    built.generated.forget_painter()
    yield Progress("Writing tiles", 1)
    write_water(old, reuse.block, reuse.collection, built.generated.land)
    if old:
        writer.materials.restore(old)
        deleted = set(keys) - writer.keys - fixed
        remove_objects([tile.obj for tile in old.find_intact(deleted).values()])
    warnings += writer.materials.warnings + reuse.finish()

    new, edited = SceneTerrain(scene, reuse.block), list(writer.keys & edits.keys())
    raised = new.find_eroded(keys) | (stored.find_raised() if stored else set())
    apart = [key for key in edited if stored and stored.tiles[key].apart]
    if edited or fixed or raised:
        meet_erosion(new, set(keys) - already_placed if land.keeps_erosion or fixed else ())
        if apart and not fixed:  # all other borders of stored land are closed
            renew_normals(new, [*edited, *raised], ())
        else:
            close_edits(new, [*edited, *locked, *raised])
        lay_stored_water(new, fixed | raised | set(edited))
    yield from _lay_features(new.read_again(), stored)
    _move_apart(new.read_again(), [] if fixed else apart)
    message = f"Built {count(len(writer.keys))} ({world.columns} x {world.rows})"
    if stored and land.has_hand_work:
        warnings += yield from _lock_stored_tiles(new.read_again(), stored)
    elif kept := {*edited, *(old.find_painted(writer.keys) if old else ())}:
        message += f", keeping hand edits on {count(len(kept))}"
    return Outcome(". ".join(filter(None, (message, land.painted.summary))), warnings, reuse.block)
