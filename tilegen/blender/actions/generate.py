"""Generate: building a terrain, or bringing the one that stands up to date.

Ground that stands is carved again only if the user asks for that, or changes what all of it depends
on, such as the seed. The land that is replaced then goes on the terrain's shelf, and comes back
when that setting does.
"""

from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ...errors import InputError
from ...geometry.symmetry import with_images
from ...land.rework.history import read_project_histories
from ...land.stage import Stage
from ...look.channels import BASE, GENERATED
from ...maps.painted import PaintedMaps
from ...maps.world import OldTowns, World
from ...numerics.arrays import Array, TileKey, around
from ...pipeline.build import build
from ...project.settings import Settings
from ...steps import Steps
from ...stored.afresh import list_repeated_variants
from ...stored.grading import regrade_land
from ...stored.land import StoredLand, describe_carving, store_build
from ...stored.resolution import take_finer_survey
from ...stored.seams import mend_seams
from ...stored.update import find_wanted_variants, update_stored
from ..data import journal
from ..data import mesh as meshes
from ..data.layers import read_layers
from ..data.outcome import Outcome, count
from ..data.record import store_record
from ..data.shelf import EarlierLand
from ..erosion.recording import has_replay
from ..erosion.sediment import clear_erosion
from ..features.fitting import restore_feature_objects
from ..look.material import Materials
from ..look.water import restore_water
from ..look.waterfalls import renew_falls
from ..terrain.edits import clear_edits, require_free
from ..terrain.join import split_for_rebuild
from ..terrain.joined import choose_keys
from ..terrain.refining import unrefine
from ..terrain.terrain import SceneTerrain
from .carry_over import gather_levels, has_edited_uvs
from .earlier_land import (
    find_earlier_land,
    is_cropped,
    put_on_shelf,
    read_bare_land,
    regrid_land,
    take_part,
    take_whole_land,
)
from .new_land import NewLand, prepare_for_new_land, replace_land
from .update import update_terrain

_CARVING_SETTINGS = (
    *("seed", "tile_size", "resolution", "symmetry"),
    *("border_method", "blur", "drainage", "landscape_scale"),
)


def can_update(old: SceneTerrain, world: World, stage: Stage) -> bool:
    """Return whether rebuilding some tiles can bring the terrain to this world."""
    is_alike = describe_carving(world, stage) == old.record.carving
    return is_alike and world.settings.resolution == old.settings.resolution


def _check_no_recording(old: SceneTerrain) -> None:
    if has_replay(old.members + old.parked_objects):
        raise InputError(
            "The recording of Erode would not fit other land. Click Remove Recording first; the "
            "erosion itself is kept with the earlier land."
        )


def carve_land_anew(
    scene: Scene,
    old: SceneTerrain | None,
    land: NewLand,
    keep_edits: bool = True,
    frame: Array | None = None,
) -> Steps[Outcome]:
    """Carve all land from the maps, with the variants that the project asks for."""
    histories = {**land.histories, **read_project_histories(land.settings)}
    painted = replace(land.painted, kept_sea=None, old_towns=OldTowns())
    land = replace(land, painted=painted, histories=histories)
    return replace_land(scene, old, land, keep_edits, frame)


def _place_stored(
    old: SceneTerrain,
    stored: StoredLand,
    wanted: NewLand,
    keep_edits: bool,
    as_carved: bool = False,
) -> Steps[Outcome]:
    """Bring stored land up to date, with every tile there, and write it under the hand edits."""
    is_same_land = stored.carving == old.record.carving
    towns = old.record.world.old_towns if is_same_land else OldTowns()
    wanted = replace(wanted, painted=replace(wanted.painted, old_towns=towns))
    world = wanted.painted.world(wanted.settings)
    if is_cropped(stored.world, world):
        put_on_shelf(old, stored)
    missing = set(world.keys) - stored.tiles.keys()
    deleted = set(filter(stored.world.contains, missing))
    # The scene's locks still hold. A tile that lags behind one is not rebuilt, nor those around it.
    held = old.find_fixed(stored.stale & stored.tiles.keys() & old.placed.keys())
    stored = stored.swap_tiles({key: replace(stored.tiles[key], locked=True) for key in held})
    land, warnings = yield from update_stored(stored, wanted.painted, wanted.settings, deleted)
    journal.warn(*warnings)
    before = stored.find_grids(land.tiles)
    as_carved = as_carved and all(
        key in before and tile.layers[BASE] is before[key][BASE] for key, tile in land.tiles.items()
    )
    new_land = NewLand.of(land, as_carved=as_carved)
    return (yield from replace_land(old.scene, old, new_land, keep_edits))


def _fill_gaps(land: StoredLand, as_carved: bool) -> Steps[StoredLand]:
    """Return land that is `as_carved` with its deleted tiles as they were, if carving repeats."""
    gaps = set(land.world.keys) - land.tiles.keys()
    if not (gaps and as_carved) or land.world.direct:
        return land
    built = yield from build(land.world, land.stage)
    beside = land.find_grids(around(gaps)).items()
    if not all(np.array_equal(layers[BASE], built.base.tiles[key]) for key, layers in beside):
        return land
    whole = store_build(built, land.painted, land.settings, land.stage, {})
    filled = land.swap_tiles({key: whole.tiles[key] for key in gaps})
    return regrade_land((yield from mend_seams(filled, land.tiles.keys())), gaps)


def _rebuild_all(
    old: SceneTerrain, wanted: NewLand, keep_edits: bool, afresh: bool
) -> Steps[Outcome]:
    """Write every tile: at another resolution, with land from the shelf, or with new land."""
    old = prepare_for_new_land(old, wanted.painted.world(wanted.settings), keep_edits)
    levels = gather_levels(old) if keep_edits else {}
    settings = replace(wanted.settings, changes={**wanted.settings.changes, **levels})
    wanted, standing = replace(wanted, settings=settings), read_bare_land(old)
    carving = describe_carving(wanted.painted.world(settings), wanted.stage)
    if carving == standing.carving and wanted.stage > Stage.BLOCKOUT and not afresh:
        land = yield from _fill_gaps(standing, old.record.as_carved)
        land = yield from regrid_land(
            old, take_finer_survey(land, wanted.painted), settings.resolution
        )
        is_same = old.record.as_carved and settings.resolution == old.settings.resolution
        return (yield from _place_stored(old, land, wanted, keep_edits, is_same))
    _check_no_recording(old)
    earlier = None if afresh else find_earlier_land(old, carving)
    taken = take_whole_land(old, earlier) if earlier else None
    put_on_shelf(old, standing)
    if earlier and taken:
        land = yield from regrid_land(old, taken, settings.resolution)
        is_same = not earlier.label.holds_work and earlier.label.resolution == settings.resolution
        outcome = yield from _place_stored(old, land, wanted, keep_edits, is_same)
        return replace(outcome, message=f"Brought back the earlier land. {outcome.message}")
    varied = {key: tile.history for key, tile in old.tiles.items() if keep_edits and not afresh}
    histories = list_repeated_variants(varied, old.settings, settings)
    return (
        yield from carve_land_anew(old.scene, old, replace(wanted, histories=histories), keep_edits)
    )


def _restore_parts(terrain: SceneTerrain) -> list[str]:
    """Make again what was deleted or could not be found, and fit the UVs to a map of a new size."""
    record, world = terrain.record, terrain.record.world
    restore_water(terrain)
    restore_feature_objects(terrain.read_again())
    renew_falls(terrain.read_again())
    free = terrain.find_intact(terrain.placed.keys() - terrain.find_locked(terrain.placed))
    materials = Materials(world, record.stage)
    for tile in free.values() if materials.by_layer else ():
        materials.assign(tile.mesh, read_layers(tile.mesh))
    if tuple(record.uv_span) != world.extent and len(free) == len(world.keys):
        for key in (key for key in free if not has_edited_uvs(terrain, key)):
            free[key].unshare()
            meshes.write_uvs(free[key].mesh, key, world.extent, record.settings.resolution)
        store_record(replace(record, uv_span=world.extent), terrain.block)
    return materials.warnings


def generate_terrain(
    old: SceneTerrain,
    painted: PaintedMaps,
    settings: Settings,
    stage: Stage,
    keep_edits: bool = True,
    afresh: bool = False,
) -> Steps[Outcome]:
    """Bring a terrain to these maps, settings and stage. Deleted tiles and water are made again."""
    settings = replace(settings, tile_size=painted.tile_size or settings.tile_size)
    stage, world = Stage.BLUR if painted.direct else stage, painted.world(settings)
    standing = {key: t.history for key, t in (old.parked | old.placed).items() if not t.locked}
    is_patch = can_update(old, world, stage) and not find_wanted_variants(world, standing)
    deleted = set(filter(world.contains, old.record.world.keys)).difference(old.placed, old.parked)
    if afresh or stage == Stage.BLOCKOUT or not is_patch or (deleted and old.record.as_carved):
        return (yield from _rebuild_all(old, NewLand(painted, settings, stage), keep_edits, afresh))
    if not keep_edits:
        old = split_for_rebuild(old, world.keys)
        unrefine(old, old.placed.keys() - old.find_locked(old.placed))
        clear_edits(old, old.placed, alone=False)
    outcome = yield from update_terrain(old, painted, settings, afresh=deleted)
    warnings = _restore_parts(old.read_again()) + old.warn_of_unit()
    return replace(outcome, warnings=list(dict.fromkeys(outcome.warnings + warnings)))


def carve_selection(terrain: SceneTerrain, selected: list[Object]) -> Steps[Outcome]:
    """Carve the selected tiles afresh within their rim, or all land if none or all are selected."""
    record = terrain.record
    if record.world.direct:
        raise InputError("A direct terrain is its height map, and is not carved. Use maps.tiles.")
    chosen = with_images(record.world, choose_keys(terrain, selected))
    if chosen >= set(record.world.keys):
        parts = record.painted, record.settings, record.stage
        return (yield from generate_terrain(terrain, *parts, afresh=True))
    terrain = split_for_rebuild(terrain, chosen)
    free, warnings = require_free(terrain, chosen)
    keys = set(free)
    if terrain.find_eroded(keys):
        _check_no_recording(terrain)
    before = read_bare_land(terrain, record.world.keys)
    clear_erosion(terrain, keys)
    for key in keys:
        terrain.placed[key].set_history(())
    outcome = yield from update_terrain(terrain, record.painted, record.settings, afresh=keys)
    # Rivers may have left new beds beyond them, to which the earlier tiles would not fit.
    after = terrain.read_again().find_layers(before.tiles).items()
    keys_and_beds = keys | {
        key for key, own in after if (own[GENERATED] != before.tiles[key].layers[GENERATED]).any()
    }
    part = replace(before, tiles={key: before.tiles[key] for key in keys_and_beds})
    put_on_shelf(terrain, part, keys_and_beds)
    return Outcome(f"Carved {count(len(keys))} afresh", warnings + outcome.warnings, outcome.block)


def bring_back(terrain: SceneTerrain, earlier: EarlierLand) -> Steps[Outcome]:
    """Swap the terrain's land, or a part of it, for one on its shelf. Hand edits and locks stay."""
    record, label = terrain.record, earlier.label
    _check_no_recording(terrain)
    if label.tiles:
        terrain = prepare_for_new_land(terrain, record.world, True)
        keys: set[TileKey] = {(x, y) for x, y in label.tiles} & terrain.placed.keys()
        land = yield from take_part(terrain, read_bare_land(terrain), earlier)
        if keys:
            put_on_shelf(terrain, read_bare_land(terrain, keys), keys)
        wanted = NewLand(record.painted, record.settings, record.stage)
    else:
        land = take_whole_land(terrain, earlier)
        if bool(land.world.direct) or bool(record.world.direct):
            raise InputError(
                f"{label.title}: put Direct and the resolution back as they were, and click "
                "Generate from Maps."
            )
        carved_by = {name: getattr(land.settings, name) for name in _CARVING_SETTINGS}
        settings = replace(record.settings, **carved_by)
        if settings.tile_size != record.settings.tile_size:
            settings = replace(settings, tile_size_is_set=True)
        wanted = NewLand(record.painted, settings, land.stage)
        world = record.painted.world(settings)
        if describe_carving(world, land.stage) != land.carving:
            raise InputError(
                f"{label.title}: it is of maps of another size. Go back to those first."
            )
        terrain = prepare_for_new_land(terrain, world, True)
        put_on_shelf(terrain, read_bare_land(terrain))
    outcome = yield from _place_stored(terrain, land, wanted, True)
    return replace(outcome, message=f"Brought back: {label.title}")
