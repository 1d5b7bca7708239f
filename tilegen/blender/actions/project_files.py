"""Loading the panel's settings from the user's files, and saving them to those.

The files take their places when the action ends, so a failure leaves the old ones.
"""

from collections.abc import Container
from dataclasses import replace
from functools import partial
from pathlib import Path

from bpy.types import Scene

from ...errors import InputError, listed
from ...files.atomic import check_suffix, unused_path, write_files
from ...land.rework.history import make_project_keys, read_project_histories
from ...maps.reading import read_painted, read_types
from ...maps.writing import (
    MAP_NAMES,
    NEW_SETTINGS,
    Files,
    is_unfiled,
    map_path,
    new_maps,
    new_project,
    paintable_maps,
    project_naming,
    unnamed_dictionary,
    with_overrides_written,
)
from ...numerics.arrays import TileKey
from ...project.overrides import overridden_tiles
from ...project.project_file import is_preset_file, read_project, relocated
from ...project.settings import CHANGE_TABLES, PATH_KEYS, PROJECT_FILE, Settings
from ...project.toml_writer import dictionary_text, project_text
from ...steps import finish
from ..curves.reading import SceneCurves
from ..data import journal
from ..data.outcome import Outcome, count, name_in_warning
from ..project.keeping import keep_maps
from ..project.open_maps import (
    encode_unsaved,
    list_unsaved_maps,
    make_readers,
    reload_map,
    show_saved_file,
)
from ..project.panel_settings import (
    has_maps,
    load_panel,
    read_panel,
    read_panel_settings,
    take_maps_from,
    write_panel,
)
from ..terrain.terrain import SceneTerrain
from .update import update_terrain


def _list_file_names(files: Files) -> str:
    return ", ".join(path.name for path in files)


def load_project(scene: Scene, path: Path, keep_overrides: bool = True) -> Outcome:
    """Take the panel's settings from a project file. Nothing is built."""
    values, before = read_project(path), read_panel(scene)
    kept = {}
    # Loading the same world again loses no override or type.
    if keep_overrides and values["maps.height"] == before.get("maps.height"):
        kept = {k: v for k, v in before.items() if k.startswith(CHANGE_TABLES) and k not in values}
    load_panel(scene, kept | values)
    outcome = Outcome(f"Loaded {path.name}. Click Generate from Maps to build it")
    if kept:
        outcome.warnings.append(
            f"Kept overrides that {path.name} does not have: {listed(sorted(kept), 3)}. To drop "
            "them, load it with Keep Overrides off"
        )
    return outcome


def _start_project(scene: Scene, path: Path, files: Files, advice: str) -> Outcome:
    write_files(files)
    load_panel(scene, read_project(path, files[path].decode()))
    return Outcome(f"Wrote {_list_file_names(files)}. {advice}")


def start_new_maps(scene: Scene, path: Path, columns: int, rows: int) -> Outcome:
    """Write the maps of a flat plain and a project file for them, and load it."""
    check_suffix(path, ".toml")
    files = new_project(path, new_maps(columns, rows), NEW_SETTINGS)
    return _start_project(scene, path, files, "Paint them, and click Generate from Maps")


def start_unfiled_maps(scene: Scene, columns: int, rows: int, is_sea: bool) -> None:
    """Put new maps into the .blend and the panel. Settings made before any maps are kept."""
    before = read_panel(scene)
    values = NEW_SETTINGS | ({} if has_maps(before) else dict(before))
    contents = dict(zip(MAP_NAMES, new_maps(columns, rows, is_sea), strict=True))
    load_panel(scene, keep_maps(values, contents))


def save_paintable_maps(scene: Scene, path: Path) -> Outcome:
    """Write the maps as they are read, one pixel a tile, with a project file, and load it."""
    check_suffix(path, ".toml")
    settings = read_panel_settings(scene)
    files = paintable_maps(path, read_painted(settings, make_readers()), settings)
    return _start_project(scene, path, files, "They are now the terrain's maps")


def _collect_variant_keys(terrain: SceneTerrain, stated: Container[TileKey]) -> dict[str, object]:
    """Return the project keys of tiles last regenerated on their own, but not of those `stated`."""
    values: dict[str, object] = {}
    for tile in (*terrain.placed.values(), *terrain.parked.values()):
        if (history := tile.history) and history[-1].size == 1 and tile.key not in stated:
            values |= make_project_keys(tile.key, history[-1])
    return values


def save_project(scene: Scene, terrain: SceneTerrain | None, path: Path) -> Outcome:
    """Write the panel's settings and single tiles' variants to a project file.

    Files that belong to a preset are copied beside it, and maps without a file get one there.
    """
    check_suffix(path, ".toml")
    if is_preset_file(str(path)):
        raise InputError(f"{path}: this folder belongs to the add-on. Choose one of your own.")
    settings = read_panel_settings(scene)
    values, files = settings.to_keys(), {}
    for key in PATH_KEYS:
        if is_preset_file(values[key]):
            source = Path(relocated(values[key]))
            copy = unused_path(map_path(path, source.name))
            files[copy], values[key] = source.read_bytes(), str(copy)
        elif is_unfiled(source := Path(values[key])) and (data := encode_unsaved(source)):
            copy = unused_path(map_path(path, source.name))
            files[copy], values[key] = data, str(copy)
            journal.on_commit(partial(show_saved_file, source, copy))
    saved = values | {PROJECT_FILE: str(path)}
    if terrain and terrain.settings.seed == settings.seed:
        values = _collect_variant_keys(terrain, read_project_histories(settings)) | values
    files[path] = project_text(dict(sorted(values.items())), path.parent).encode()
    unsaved = list_unsaved_maps(values)
    warnings = [f"{name} is not saved, so the project lacks its changes" for name in unsaved]
    hidden = SceneCurves.active(scene).hidden
    warnings += name_in_warning("Hidden, so left out of the project", hidden)
    write_files(files, [Path(settings.project_file)])
    write_panel(scene, saved)
    return Outcome(f"Wrote {_list_file_names(files)}", warnings)


def save_dictionary(scene: Scene, path: Path) -> Outcome:
    """Write the types to a dictionary file, which replaces the panel's `types.` keys."""
    check_suffix(path, ".toml")
    settings = read_panel_settings(scene)
    text = dictionary_text(read_types(settings), path.parent)
    values = {key: v for key, v in settings.to_keys().items() if not key.startswith("types.")}
    write_files({path: text.encode()}, [Path(settings.dictionary)])
    write_panel(scene, values | {"maps.dictionary": str(path)})
    warnings = unnamed_dictionary(values, path)
    return Outcome(f"Wrote {path.name}, which is now the dictionary", warnings)


def write_overrides(scene: Scene, terrain: SceneTerrain | None) -> Outcome:
    """Write the tiles' overrides into the map files, and drop those that the maps now hold."""
    panel = read_panel_settings(scene)
    if not overridden_tiles(panel.changes):
        raise InputError("No tile has an override, so there is nothing to write.")
    settings = take_maps_from(terrain.settings, panel) if terrain else panel
    files, values = with_overrides_written(read_painted(settings, make_readers()), settings)
    project, warnings = project_naming(panel.to_keys(), values)
    write_files(files | project, [*files, *project])
    block = None
    if terrain:  # its own copy of the maps must hold the overrides too
        built = terrain.settings
        written = {k: v for k, v in built.changes.items() if k in panel.changes and k not in values}
        left = {key: value for key, value in built.changes.items() if key not in written}
        painted = terrain.record.painted.with_overrides(replace(built, changes=written))
        block = finish(update_terrain(terrain, painted, replace(built, changes=left))).block
    write_panel(scene, take_maps_from(panel, Settings.from_keys(values)).to_keys(), block)
    if beyond := len(overridden_tiles(values)):
        reason = "Beyond the height map's size or range, so still overridden"
        warnings.append(f"{reason}: {count(beyond)}")
    for path in files:
        journal.on_commit(partial(reload_map, path))
    return Outcome(f"Wrote {_list_file_names(files | project) or 'nothing'}", warnings)
