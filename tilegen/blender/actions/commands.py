"""What the buttons that build do, given the panel's settings and the terrain that stands."""

from dataclasses import dataclass, replace
from pathlib import Path

from bpy.types import Object, Scene, Text

from ...errors import InputError
from ...land.stage import Stage
from ...maps.painted import PaintedMaps
from ...numerics.arrays import around
from ...project.settings import OPTIONS, Settings
from ...steps import Steps
from ...stored.folder import read_files
from ...stored.land import StoredLand
from ...stored.projects import follow_project, open_saved_land
from ...stored.work import measure_work
from ..data import journal
from ..data.outcome import Outcome, count, list_names, report_left_alone
from ..project.open_maps import names_another_world, pick_map_settings, read_maps
from ..project.panel_settings import find_owner, take_maps_from, update_panel_after_build
from ..project.saved_state import compute_digests, read_saved_state, store_saved_state
from ..terrain.edits import report_locked
from ..terrain.terrain import SceneTerrain
from .belongings import holds_work
from .earlier_land import shelve_saved_land
from .generate import can_update, generate_terrain
from .new_land import NewLand
from .other_worlds import adapt_to_new_terrain, build_new_terrain, replace_world
from .stitch import stitch_tiles
from .storing import compute_written_digests
from .update import update_terrain


@dataclass(frozen=True)
class Request:
    """What a build is asked for."""

    settings: Settings
    stage: Stage = Stage.BLUR
    keep_edits: bool = True
    afresh: bool = False
    painted: PaintedMaps | None = None
    """The maps, if they are read already."""


def _note_saved_land(block: Text, land: StoredLand) -> None:
    files = compute_digests(read_files(Path(land.settings.saved_land)))
    own = compute_written_digests(land)
    state = replace(read_saved_state(block), files=files, own=own, work=measure_work(land))
    store_saved_state(block, state)


def build_another_terrain(
    scene: Scene, old: SceneTerrain | None, request: Request, is_beside: bool = False
) -> Steps[Outcome]:
    """Build a terrain that takes nothing from the old one: beside that, unless it holds no work."""
    settings = request.settings
    painted = request.painted or read_maps(find_owner(scene), settings)
    if is_spared := old is not None and (is_beside or holds_work(old)):
        assert old
        settings = adapt_to_new_terrain(old, settings)
    stage = Stage.BLUR if painted.direct else request.stage
    land, warnings = NewLand(painted, settings, stage), list[str]()
    if saved := (yield from open_saved_land(painted, settings, warnings)):
        followed = yield from follow_project(saved, painted, settings, warnings, request.afresh)
        land = NewLand.of(followed, has_hand_work=True)
    journal.warn(*warnings)
    if old and not is_spared:
        outcome = yield from replace_world(old, land)
    else:
        outcome = yield from build_new_terrain(scene, old, land)
    assert outcome.block
    update_panel_after_build(scene, settings, outcome.block)
    if saved and land.stored:
        _note_saved_land(outcome.block, land.stored)
        shelve_saved_land(SceneTerrain(scene, outcome.block), saved, land.stored, request.afresh)
    if land.stage != stage:
        terrain = SceneTerrain(scene, outcome.block)
        outcome = yield from generate_terrain(terrain, painted, terrain.settings, stage)
    if is_spared and not is_beside:
        outcome.message += ". It stands beside the terrain that holds your work"
    return outcome


def generate_from_maps(scene: Scene, old: SceneTerrain | None, request: Request) -> Steps[Outcome]:
    """Build a terrain if there is none or the maps are another world's, or else update it."""
    settings = request.settings
    painted = request.painted or read_maps(find_owner(scene), settings)
    if not old or names_another_world(old.block, painted, settings):
        return (yield from build_another_terrain(scene, old, replace(request, painted=painted)))
    outcome = yield from generate_terrain(
        old, painted, settings, request.stage, request.keep_edits, request.afresh
    )
    update_panel_after_build(scene, settings, outcome.block)
    return outcome


def update_from_maps(terrain: SceneTerrain, panel: Settings, keep_edits: bool) -> Steps[Outcome]:
    """Follow the maps, types, features and look. Warn of settings that only Generate applies."""
    scene, stage, settings = (
        terrain.scene,
        terrain.record.stage,
        take_maps_from(terrain.settings, panel),
    )
    is_other_project = panel.project_file != terrain.settings.project_file
    if is_other_project and panel.height_map != terrain.settings.height_map:
        painted = read_maps(terrain.block, panel)
        if names_another_world(terrain.block, painted, panel):
            return (
                yield from build_another_terrain(scene, terrain, Request(panel, painted=painted))
            )
    painted = read_maps(terrain.block, settings)
    if can_update(terrain, painted.world(settings), stage):
        outcome = yield from update_terrain(terrain, painted, settings, keep_edits)
    else:
        outcome = yield from generate_terrain(terrain, painted, settings, stage, keep_edits)
    if waiting := list_unapplied(terrain.settings, panel):
        outcome.warnings.append(f"Only Generate from Maps applies the new {', '.join(waiting)}")
    update_panel_after_build(scene, panel, outcome.block, whole=False)
    return outcome


def list_unapplied(built: Settings, panel: Settings) -> list[str]:
    """Return the labels of the changed settings that Update leaves as they were built."""
    used, wanted = take_maps_from(built, panel).to_keys(), panel.to_keys()
    return [option.label for key, option in OPTIONS.items() if used.get(key) != wanted.get(key)]


def rebuild_terrain(scene: Scene, old: SceneTerrain | None, request: Request) -> Steps[Outcome]:
    """Generate from the maps as they were last read, if the settings allow."""
    settings = request.settings
    if (
        old
        and pick_map_settings(old.settings) == pick_map_settings(settings)
        and not settings.direct
    ):
        request = replace(request, painted=old.record.painted)
    return generate_from_maps(scene, old, request)


def close_borders(
    scene: Scene, terrain: SceneTerrain | None, settings: Settings, stage: Stage, only: list[Object]
) -> Steps[Outcome]:
    """Stitch or Blur `only` these tiles, or all if there are none. Missing stages run first."""
    if terrain is None or terrain.record.stage == Stage.BLOCKOUT:
        return (yield from rebuild_terrain(scene, terrain, Request(settings, stage)))
    keys = terrain.get_keys(only) if only else list(terrain.placed)
    if not keys:
        raise InputError("No separate tile is selected in its place. Split joined tiles first.")
    is_every_tile = len(keys) == len(terrain.placed) and not (only and terrain.joined)
    reached = terrain.record.stage
    has_new_settings = settings.land_keys() != terrain.settings.land_keys()
    if is_every_tile and (reached < stage or (reached == stage and has_new_settings)):
        return (yield from rebuild_terrain(scene, terrain, Request(settings, stage)))
    blur = None
    if stage == Stage.BLUR:
        blur = replace(terrain.settings, border_method=settings.border_method, blur=settings.blur)
    changed = stitch_tiles(terrain, keys, blur)
    verb = "Blurred" if blur else "Stitched"
    message = f"{verb} {count(len(changed))}" if changed else "The tiles already meet"
    near = around(keys)
    warnings = report_left_alone(terrain.find_remodelled(near))
    warnings += report_locked(terrain.placed[key].obj for key in terrain.find_locked(keys))
    if beside := terrain.find_joined(near):
        remedy = f"Split {list_names(beside)} first"
        warnings.append(f"Borders with joined tiles stay as they are. {remedy}")
    return Outcome(message, warnings)
