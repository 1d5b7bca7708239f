"""Save Project: the settings, the maps and the land, so that the project is the whole level.

Nothing that reached the files in another way since the terrain last loaded or saved them is
overwritten unasked. The files take their places when the action ends, so a failure leaves the old
ones.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Scene

from ...errors import InputError, listed
from ...files.atomic import check_suffix, unused_path, write_files
from ...files.migrations import NewerRelease
from ...land.rework.history import make_project_keys, read_project_histories
from ...maps.writing import Files
from ...project.comparing import describe_project, list_differences, name_part
from ...project.feature_settings import features_of
from ...project.project_file import is_preset_file, read_project
from ...project.settings import PROJECT_FILE, SAVED_LAND, Settings
from ...project.toml_editing import edit_project
from ...project.toml_writer import project_text
from ...stored import folder as land_folder
from ...stored.encoding import decode_land, encode_land
from ...stored.work import measure_work
from ..curves.loading import load_features
from ..curves.reading import SceneCurves
from ..data import journal
from ..data.outcome import Outcome, count, name_in_warning
from ..data.record import read_record, store_record
from ..project.open_maps import names_another_world, read_maps
from ..project.panel_settings import PUT_BY, find_owner, read_panel_settings, write_panel
from ..project.saved_state import SavedState, compute_digests, read_saved_state, store_saved_state
from ..project.saving_maps import collect_project_maps, note_saved_maps, rename_maps
from ..terrain.terrain import SceneTerrain
from .belongings import describe_blend_only
from .commands import list_unapplied
from .storing import read_stored_land

_LAND_SUFFIX = "_land"
_IGNORED = b"# Backups, which would only clash in a merge\n*.bak\n*.bak[0-9]*\n*.blend[0-9]\n"
_WAYS_OUT = "Or save under another name, or with Overwrite on."


def _read_named(path: Path) -> dict[str, Any]:
    """Return the values of the project that is there, or none if there is no such file."""
    try:
        return read_project(path) if path.is_file() else {}
    except NewerRelease:
        raise
    except InputError:  # its backup keeps it
        return {}


def _choose_land_folder(path: Path, named: Mapping[str, Any]) -> Path:
    """Return the folder that the project names, unless that is another project's."""
    usual = path.with_name(path.stem + _LAND_SUFFIX)
    if named.get(SAVED_LAND):
        folder = Path(named[SAVED_LAND])
        namesake = folder.with_name(folder.name.removesuffix(_LAND_SUFFIX) + ".toml")
        if folder == usual or not namesake.is_file() or namesake.samefile(path):
            return folder
    return unused_path(usual) if land_folder.list_files(usual) or usual.is_file() else usual


def _keep_variant_keys(terrain: SceneTerrain, named: Mapping[str, Any]) -> dict[str, object]:
    """Return the variants that the file asks for, as those tiles now have them."""
    tiles, values = terrain.parked | terrain.placed, dict[str, object]()
    for key in read_project_histories(Settings.from_keys(named)).keys() & tiles.keys():
        if (history := tiles[key].history) and history[-1].size == 1:
            values |= make_project_keys(key, history[-1])
    return values


def _take_in_settings(
    path: Path, values: Mapping[str, Any], named: Mapping[str, Any], last: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the values with whatever was changed in the file since it held the `last` ones."""
    ours, theirs = (describe_project(each, path.parent) for each in (values, named))
    taken = list_differences(theirs, dict(last)) & list_differences(theirs, ours)
    if clashes := sorted(taken & list_differences(ours, dict(last))):
        raise InputError(
            f"{path}: {listed(clashes, 3)} changed both in this file and in the panel. Click Load "
            f"Project to take the file's. {_WAYS_OUT}"
        )
    if taken:
        journal.warn(
            f"{path.name} was changed meanwhile, and the panel now has that too: "
            f"{listed(sorted(taken), 3)}. Click Generate from Maps"
        )
    kept = {key: value for key, value in values.items() if name_part(key) not in taken}
    return kept | {key: value for key, value in named.items() if name_part(key) in taken}


def _is_carved_otherwise(files: Mapping[str, bytes], folder: Path, terrain: SceneTerrain) -> bool:
    try:
        return decode_land(files, folder).carving != terrain.record.carving
    except InputError:
        return False


def _write_land(
    terrain: SceneTerrain, folder: Path, state: SavedState, overwrite: bool
) -> tuple[SavedState, int]:
    """Write the files of land that differ. Return the new state, and how many they are."""
    land = read_stored_land(terrain)
    files, there = encode_land(land), land_folder.read_sound_files(folder)
    ours, theirs = compute_digests(files), compute_digests(there)
    foreign = [
        name for name, own in theirs.items() if own not in (state.files.get(name), ours.get(name))
    ]
    if foreign and not (overwrite or state.has_seen(theirs, terrain.record.id)):
        if _is_carved_otherwise(there, folder, terrain):
            raise InputError(
                f"{folder}: it holds land of another seed or other settings, which this terrain "
                "has not loaded. Save under another name, or with Overwrite on to replace it."
            )
        raise InputError(
            f"{folder}: it holds land that this terrain has not loaded, in {listed(foreign, 3)}. "
            f"Click Load Project and keep your changes, to have both. {_WAYS_OUT}"
        )
    state = replace(state, files=ours, own=ours, work=measure_work(land))
    return state, land_folder.write_files(folder, files, there)


def _encode_project(
    path: Path, values: Mapping[str, Any], named: Mapping[str, Any], source: Path
) -> bytes:
    """Return the project file. Comments and layout are its own, or else those of its source."""
    if named:
        return edit_project(path, path.read_bytes(), values)
    if not is_preset_file(str(source)) and _read_named(source):
        return edit_project(path, source.read_bytes(), values)
    return project_text(dict(sorted(values.items())), path.parent).encode()


def _report_unsaved(terrain: SceneTerrain, settings: Settings) -> list[str]:
    phrases, warnings = describe_blend_only(terrain), []
    if not np.allclose(terrain.frame, np.diag([1, terrain.record.world.aspect, 1, 1]), atol=1e-3):
        phrases.append("the terrain's place in the scene")
    if phrases:
        warnings.append(f"Only the .blend holds {'; '.join(phrases)}")
    if waiting := list_unapplied(terrain.settings, settings):
        warnings.append(
            f"The land does not have the new {', '.join(waiting)} yet. Click Generate from Maps, "
            "and save again"
        )
    return warnings


def _is_built_from(terrain: SceneTerrain, settings: Settings) -> bool:
    if settings.height_map == terrain.settings.height_map:
        return True
    return not names_another_world(terrain.block, read_maps(terrain.block, settings), settings)


def save_project(
    scene: Scene, terrain: SceneTerrain | None, path: Path, overwrite: bool
) -> Outcome:
    """Write the panel's settings to a project file, with the maps that need it and the land."""
    check_suffix(path, ".toml")
    if is_preset_file(str(path)):
        raise InputError(f"{path}: this folder belongs to the add-on. Choose one of your own.")
    owner, settings, named = find_owner(scene), read_panel_settings(scene), _read_named(path)
    source, state = Path(settings.project_file), read_saved_state(owner)
    terrain = terrain if terrain and _is_built_from(terrain, settings) else None
    maps, names = collect_project_maps(owner, settings, path, named)
    values = settings.to_keys() | names
    asked = _keep_variant_keys(terrain, named) if terrain else {}
    is_known = state.has_seen(
        describe_project(named, path.parent), terrain.record.id if terrain else ""
    )
    written = asked | values
    if named and source == path and state.values and not (overwrite or is_known):
        written = _take_in_settings(path, written, named, state.values)
    files, changed, warnings = Files(maps), 0, list[str]()
    if terrain:
        folder = _choose_land_folder(path, named)
        rename_maps(terrain.block, {settings.to_keys()[key]: name for key, name in names.items()})
        record = read_record(terrain.block)
        built = replace(record.settings, saved_land=str(folder), project_file=str(path))
        built = replace(built, height_map=values["maps.height"])
        store_record(replace(record, settings=built), terrain.block)
        state, changed = _write_land(terrain.read_again(), folder, state, overwrite)
        written[SAVED_LAND], warnings = str(folder), _report_unsaved(terrain, settings)
        if not (named.get(SAVED_LAND) or (ignored := path.with_name(".gitignore")).exists()):
            files[ignored] = _IGNORED
    elif source != path:
        written[SAVED_LAND] = named.get(SAVED_LAND, "")
    files[path] = _encode_project(path, written, named, source)
    news = [
        each.name for each in files if not (each.is_file() and each.read_bytes() == files[each])
    ]
    write_files(files, [source, *maps])

    note_saved_maps(owner, settings.to_keys(), values, maps)
    panel = {key: v for key, v in written.items() if key in values or key not in asked}
    write_panel(scene, panel | {PROJECT_FILE: str(path)})
    own = features_of(settings.to_keys(), str(path))
    if (features := features_of(written, str(path))) != own:
        load_features(scene, features, own, True)
    state = replace(state, values=describe_project(written, path.parent))
    store_saved_state(owner, state, terrain.record.id if terrain else "")
    if terrain:
        journal.set_property(owner, PUT_BY, None)
    warnings += name_in_warning(
        "Hidden, so left out of the project", SceneCurves.active(scene).hidden
    )
    news += [f"{count(changed, 'file')} of land"] if changed else []
    return Outcome(f"Wrote {', '.join(news)}" if news else f"{path.name} is up to date", warnings)
