"""Writing the maps that a terrain holds to files."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Scene, Text

from ...errors import InputError
from ...files.atomic import unused_path, write_files
from ...files.png import is_png
from ...maps.formats.sidecars import has_sidecars
from ...maps.painted import is_paintable
from ...maps.stamps import encode_stamp
from ...maps.writing import (
    MAP_NAMES,
    MAP_VALUES,
    Files,
    is_unfiled,
    map_contents,
    map_path,
    map_target,
    project_naming,
    require_own,
    unfiled_path,
)
from ...project.dictionary import SCALED_KEYS
from ...project.feature_settings import is_picture_key
from ...project.project_file import is_preset_file, read_project, relocated
from ...project.settings import PATH_KEYS, Settings
from ...project.toml_writer import dictionary_text
from ..data import journal
from ..data.outcome import Outcome
from ..data.record import PROPERTY, read_record, store_record
from .keeping import follow_saved_map, keep_map
from .open_maps import encode_unsaved, find_own_types, is_missing, read_maps, read_texts
from .panel_settings import find_owner, read_panel_of, store_panel, write_panel


def rename_maps(block: Text, names: Mapping[str, str]) -> None:
    """Note in a terrain's record that the maps of these old names now go by the new ones."""
    record = read_record(block)
    values = record.settings.to_keys()
    if renamed := {key: names[values[key]] for key in PATH_KEYS if values[key] in names}:
        store_record(replace(record, settings=Settings.from_keys(values | renamed)), block)


def spare_other_terrains(owner: ID, paths: list[Path]) -> None:
    """Give the other terrains that use these files copies of their own, before the files change."""
    for block in (text for text in bpy.data.texts if PROPERTY in text and text.users):
        if block == owner or block.library:
            continue
        settings = Settings.from_keys(read_panel_of(block))
        values = settings.to_keys()
        if not (keys := [key for key in MAP_NAMES if values[key] and Path(values[key]) in paths]):
            continue
        names, texts = [MAP_VALUES[key] for key in keys], read_texts(block, settings)
        painted = read_record(block).painted
        with suppress(InputError):  # a file may have gained a colour that only the owner knows
            painted = read_maps(block, settings)
        copies = map_contents(painted, settings, names, texts)
        new = {key: unfiled_path(key, ".png" if is_png(copies[key]) else ".txt") for key in keys}
        for key in keys:
            keep_map(block, Path(new[key]), copies[key])
        store_panel(block, {**read_panel_of(block), **new})
        rename_maps(block, {values[key]: new[key] for key in keys})


def note_saved_maps(
    owner: ID, before: Mapping[str, Any], after: Mapping[str, Any], files: Files
) -> None:
    """Make the owner use the files that its maps are being written to."""
    written = [key for key in PATH_KEYS if after.get(key) and Path(after[key]) in files]
    for key in written:
        old = Path(before.get(key) or after[key])
        journal.on_commit(partial(follow_saved_map, owner, old, Path(after[key])))
    if isinstance(owner, Text) and not owner.library:
        rename_maps(owner, {before[key]: after[key] for key in written if before.get(key)})
    spare_other_terrains(owner, [path for path in files if path.exists()])


def _encode_missing(owner: ID, settings: Settings, key: str, folder: Path) -> bytes:
    """Return a file that is gone and has no picture or text to stand in, or raise InputError."""
    if key == "maps.dictionary" and (types := find_own_types(owner, settings)):
        stated = [replace(kind, written=frozenset(SCALED_KEYS)) for kind in types]
        return dictionary_text(stated, folder).encode()
    raise InputError(
        f"{settings.to_keys()[key]}: there is no such file, and a project needs it. "
        "Put it back, or choose it again in the Maps panel."
    )


def _is_in_saved_land(owner: ID) -> bool:
    """Return whether a terrain's saved land stands in for its maps, as in stored/own_maps.py."""
    record = read_record(owner)
    return not is_paintable(record.painted, record.settings)


def _collect_missing_stamps(
    owner: ID, settings: Settings, project: Path
) -> tuple[Files, dict[str, str]]:
    """Return a terrain's own copies of the pictures that are gone, and the keys that name them."""
    built = read_record(owner).painted.stamps if isinstance(owner, Text) else {}
    files, names = Files(), {}
    for key, name in settings.changes.items():
        if not (is_picture_key(key) and name) or Path(relocated(str(name))).is_file():
            continue
        if not (picture := built.get(str(name))):
            raise InputError(
                f"{name}: there is no such file, and a project needs its stamps' pictures. "
                "Put it back, or choose another for that stamp."
            )
        path = map_path(project, f"{Path(str(name)).stem}_{picture.digest}.png")
        files[path], names[key] = encode_stamp(picture), str(path)
    return files, names


def _list_borrowed(owner: ID, settings: Settings, project: Path) -> list[str]:
    """Return the maps that are another project's, and that painting could change for both.

    Elevation data is never painted, and may be huge or need the files beside it.
    """
    source, values = Path(settings.project_file), settings.to_keys()
    if not source.is_file() or (project.is_file() and source.samefile(project)):
        return []
    with suppress(InputError):
        theirs, painted = read_project(source), read_maps(owner, settings)
        if is_paintable(painted, settings):
            named = (key for key in MAP_NAMES if values[key] and theirs.get(key) == values[key])
            return [key for key in named if not has_sidecars(Path(values[key]))]
    return []


def collect_project_maps(
    owner: ID, settings: Settings, project: Path, named: Mapping[str, Any]
) -> tuple[Files, dict[str, str]]:
    """Return the map files that a project needs written, and the settings that then name new ones.

    A painted map replaces its file if the project has `named` that, or is its first. Any other goes
    beside the project, as do those of presets and other projects, and those that have no file.
    """
    values, (files, names) = settings.to_keys(), _collect_missing_stamps(owner, settings, project)
    borrowed = _list_borrowed(owner, settings, project)
    for key in (key for key in PATH_KEYS if values[key]):
        path = Path(values[key])
        is_gone, data = is_missing(owner, path), encode_unsaved(owner, path)
        if is_gone and data is None and key in MAP_NAMES and _is_in_saved_land(owner):
            journal.warn(f"Cannot find {path.name}, so the project uses its saved land's copy")
            continue
        is_first = not (named or Path(settings.project_file).is_file())
        is_own = is_first or Path(named.get(key, "")) == path
        if is_preset_file(values[key]):
            data, is_own = data or Path(relocated(values[key])).read_bytes(), False
        elif data is None and (is_gone or is_unfiled(path)):
            data = _encode_missing(owner, settings, key, project.parent)
        elif data is None and key in borrowed and not is_own:
            data = path.read_bytes()
        if data is None:
            continue
        if is_gone and is_png(data):
            path, is_own = path.with_suffix(".png"), is_own and path.suffix.lower() == ".png"
        if not is_own or is_unfiled(path) or not path.parent.is_dir():
            beside = map_path(
                project, path.name.removeprefix(f"{Path(settings.project_file).stem}_")
            )
            names[key] = str(path := unused_path(beside))
        files[path] = data
    return files, names


def save_open_maps(scene: Scene) -> Outcome:
    """Write every map that was painted or typed in Blender to its file, or beside the others."""
    owner = find_owner(scene)
    before, files = read_panel_of(owner), Files()
    values = dict(before)
    for key in (key for key in PATH_KEYS if values.get(key)):
        if (data := encode_unsaved(owner, path := Path(values[key]))) is None:
            continue
        if is_missing(owner, path) and not path.parent.is_dir():
            raise InputError(f"{path}: its folder is not there. Click Save Project to choose one.")
        if key in MAP_NAMES and (is_unfiled(path) or is_missing(owner, path)):
            values[key] = str(map_target(before, key, data))
        else:
            require_own(values, key)
        files[Path(values[key])] = data
    project, warnings = project_naming(before, values)
    write_files(files | project, [*files, *project])
    note_saved_maps(owner, before, values, files)
    if values != before:
        write_panel(scene, values)
    names = ", ".join(path.name for path in files)
    return Outcome(f"Saved {names}" if files else "All is saved", warnings)
