"""Load Project: the panel takes a project's settings, and the scene the land that it has saved.

If that would drop work which the project lacks, or leave the scene different from what the project
builds, nothing happens until the user has said which of the two they want.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from bpy.types import Scene

from ...errors import InputError, listed
from ...maps.painted import PaintedMaps
from ...maps.readers import Readers
from ...maps.writing import MAP_NAMES, is_unfiled
from ...project.climates import CLIMATES
from ...project.comparing import describe_project, list_differences
from ...project.feature_settings import FEATURES, Feature, features_of
from ...project.project_file import check_values, read_project
from ...project.settings import PROJECT_FILE, Settings
from ...steps import Steps
from ...stored.encoding import Files, encode_land
from ...stored.folder import read_files
from ...stored.land import StoredLand
from ...stored.own_maps import read_project_maps
from ...stored.projects import (
    can_start_from,
    decode_and_mend,
    describe_narrow_edits,
    follow_project,
    is_carved_alike,
)
from ...stored.work import Work, measure_work
from ..data import journal
from ..data.outcome import Outcome, count
from ..project.keeping import discard_painting
from ..project.open_maps import list_unsaved_maps, read_maps
from ..project.panel_settings import (
    PUT_BY,
    find_owner,
    load_panel,
    read_panel,
    read_panel_settings,
    take_maps_from,
    update_panel_after_build,
    write_panel,
)
from ..project.saved_state import (
    SavedState,
    compute_digests,
    read_own_state,
    read_saved_state,
    store_saved_state,
)
from ..terrain.finding import check_changeable
from ..terrain.terrain import SceneTerrain
from .belongings import has_own_ground, holds_work
from .earlier_land import put_on_shelf, read_bare_land, shelve_saved_land
from .new_land import NewLand, prepare_for_new_land, replace_land
from .other_worlds import adapt_to_new_terrain, build_new_terrain, replace_world
from .own_changes import (
    carry_painting,
    choose_own_files,
    keep_own_values,
    merge_land,
    refuse_joining,
)
from .storing import compute_written_digests, read_stored_land


class UnsavedWork(InputError):
    """The terrain has changes that the project lacks, and the user has not said what to do."""


def _list_own_keys(
    before: Mapping[str, Any], values: Mapping[str, Any], last: Mapping[str, Any], folder: Path
) -> list[str]:
    """Return the panel's overrides and changes to types that are not and were not the file's."""
    ours, theirs = (describe_project(each, folder) for each in (before, values))
    own = list_differences(ours, theirs) & list_differences(ours, dict(last))
    return sorted(
        key for key in own & before.keys() if key.startswith(("tiles.", "types.", CLIMATES))
    )


def _list_unfiled_maps(
    before: Mapping[str, Any], values: Mapping[str, Any], last: Mapping[str, Any]
) -> dict[str, str]:
    """Return the maps without a file that were painted in place of this project's, or for it."""
    if before.get(PROJECT_FILE) != values[PROJECT_FILE]:
        return {}
    theirs = describe_project(values, Path(values[PROJECT_FILE]).parent)
    unchanged = (key for key in MAP_NAMES if not last or theirs.get(key) == last.get(key))
    return {key: before[key] for key in unchanged if is_unfiled(before.get(key, ""))}


def _is_same_level(terrain: SceneTerrain, settings: Settings, theirs: Files) -> bool:
    """Return whether a project is the terrain's own, or a copy of it, as in another checkout."""
    known = read_own_state(terrain.block).files.items() & compute_digests(theirs).items()
    return settings.height_map == terrain.settings.height_map or len(known) > len(theirs) / 2


def _list_own_files(terrain: SceneTerrain, ours: Files, theirs: Files) -> set[str]:
    """Return the names of the terrain's files of land that it changed and the project lacks."""
    state = read_own_state(terrain.block)
    if not (state.own or has_own_ground(terrain)):
        return set()
    digests = compute_digests(ours)
    return {n for n in ours if ours[n] != theirs.get(n) and digests[n] != state.own.get(n)}


def _list_saved_features(state: SavedState, path: Path) -> tuple[Feature, ...]:
    tables = (table for name, table in state.values.items() if name.startswith(FEATURES))
    values = {key: value for table in tables for key, value in table.items()}
    return features_of(check_values(values, str(path), path.parent), "")


def _place_in_same_world(terrain: SceneTerrain, land: NewLand, drops_work: bool) -> Steps[Outcome]:
    if drops_work:
        put_on_shelf(terrain, read_bare_land(terrain))
    for tile in terrain.placed.values():
        tile.set_locked(False)
    terrain = prepare_for_new_land(terrain, land.painted.world(land.settings), False)
    return replace_land(terrain.scene, terrain, land, False)


def build_saved_land(
    scene: Scene, old: SceneTerrain | None, saved: StoredLand, painted: PaintedMaps, where: str
) -> Steps[tuple[Outcome, StoredLand]]:
    """Bring a project's land up to date with the panel, and write it with its hand work.

    `where` is "beside" the old terrain, "instead" of it, "over" it if that is the same world, or
    "dropping" if it also has work that the project lacks.
    """
    panel = read_panel_settings(scene)
    panel = adapt_to_new_terrain(old, panel) if old and where == "beside" else panel
    if narrow := describe_narrow_edits(saved, panel.resolution):  # the next save would lose them
        raise InputError(f"{panel.project_file}: {narrow}.")
    warnings: list[str] = []
    land = yield from follow_project(saved, painted, panel, warnings)
    journal.warn(*warnings)
    new = NewLand.of(land, has_hand_work=True)
    if not old or where == "beside":
        outcome = yield from build_new_terrain(scene, old, new)
    elif where == "instead":
        outcome = yield from replace_world(old, new)
    else:
        outcome = yield from _place_in_same_world(old, new, where == "dropping")
    assert outcome.block
    update_panel_after_build(scene, panel, outcome.block)
    shelve_saved_land(SceneTerrain(scene, outcome.block), saved, land)
    return outcome, land


def _ask(path: Path, keys: list[str], changed: set[str], maps: list[str]) -> UnsavedWork:
    tiles = sum(name.startswith("tile_") for name in changed)
    parts = [listed(keys, 3)] if keys else []
    parts += [f"changes to {count(tiles)}"] if tiles else ["other land"] if changed else []
    parts += [f"painting on {' and '.join(maps)}"] if maps and changed else []
    return UnsavedWork(
        f"{path.name} lacks what the terrain has: {'; '.join(parts)}. Save Project first, or say "
        "whether to keep your changes (keep_overrides)."
    )


def load_project(
    scene: Scene, terrain: SceneTerrain | None, path: Path, keeps_changes: bool | None
) -> Steps[Outcome]:
    """Take the panel's settings from a project file, and build the land that it has saved, if any.

    `keeps_changes` says what becomes of the same world's changes that the project lacks.
    """
    values, before, owner = read_project(path), read_panel(scene), find_owner(scene)
    settings, last = Settings.from_keys(values), read_saved_state(owner)
    unfiled, warnings = _list_unfiled_maps(before, values, last.values), list[str]()
    is_same = (values | unfiled)["maps.height"] == before.get("maps.height")
    theirs, land, ours, own_work, changed = Files(), None, Files(), Work(), set[str]()
    if settings.saved_land:
        theirs = read_files(folder := Path(settings.saved_land))
        land = yield from decode_and_mend(theirs, folder, warnings)
        painted = read_project_maps(settings, Readers())
        land = land if can_start_from(land, painted, settings, warnings) else None
        is_same = is_same and PUT_BY not in owner
        is_same = is_same or bool(terrain and _is_same_level(terrain, settings, theirs))
    if terrain and land and is_same:
        standing = read_stored_land(terrain)
        ours, own_work = encode_land(standing), measure_work(standing)
        changed = _list_own_files(terrain, ours, theirs)
    # Where only settings are loaded, keeping means keeping even those that the file once had.
    once = {} if keeps_changes and not land else last.values
    keys = _list_own_keys(before, values, once, path.parent) if is_same else []
    if (keys or changed) and keeps_changes is None:
        raise _ask(path, keys, changed, list_unsaved_maps(owner, before))
    keeps_painting = not (land and keeps_changes is False)
    if not keeps_painting and is_same:
        discard_painting(owner, before)
    has_work = bool(terrain and land and not is_same and holds_work(terrain))

    kept = {key: before[key] for key in keys} if keeps_changes else {}
    wanted, waiting = values, dict[str, Any]()
    if terrain and keeps_changes and land and is_same and last.values:
        built = take_maps_from(terrain.settings, read_panel_settings(scene))
        wanted, keys = keep_own_values(built.to_keys(), values, last.values)
        # The land is joined as it was built. What Generate has yet to apply goes on waiting.
        waiting = {k: v for k, v in before.items() if v != built.to_keys().get(k, v)}
    if keeps_changes and keys:
        warnings.append(f"Kept what {path.name} does not have: {listed(keys, 3)}")
    if is_same and keeps_painting:
        wanted = carry_painting(owner, before, wanted | unfiled, last.values)
    load_panel(scene, wanted | kept, _list_saved_features(last, path) if is_same else ())
    state = last if is_same else SavedState()
    state = replace(state, values=describe_project(values, path.parent))
    if not land:
        store_saved_state(owner, state)
        return Outcome(f"Loaded {path.name}. Click Generate from Maps to build it", warnings)

    work, carving = measure_work(land), land.carving
    if terrain and changed and keeps_changes:
        changed = choose_own_files(changed, own_work, theirs, read_own_state(terrain.block))
        land = yield from merge_land(ours, changed, theirs, path)
    panel = read_panel_settings(scene)
    painted = read_maps(owner, panel) if keeps_painting else read_project_maps(panel, Readers())
    if land.carving != carving and not is_carved_alike(land, painted, panel):
        raise refuse_joining(path)
    where = "dropping" if changed and not keeps_changes else "over"
    where = where if is_same else "beside" if has_work else "instead"
    if terrain and where != "beside":
        check_changeable(terrain.members)
    outcome, land = yield from build_saved_land(scene, terrain, land, painted, where)
    assert outcome.block
    write_panel(scene, {**read_panel(scene), **waiting}, outcome.block)
    files = compute_digests(theirs)
    own = compute_written_digests(land)
    own |= {name: "" for name in changed if keeps_changes}  # which are still to be saved
    store_saved_state(outcome.block, replace(state, files=files, own=own, work=work))
    message = f"Loaded {path.name} with its land"
    message += ", beside the terrain that holds your work" if where == "beside" else ""
    return Outcome(message, warnings + outcome.warnings, outcome.block)
