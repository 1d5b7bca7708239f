"""Starting new maps, and writing types and overrides to the user's files.

The files take their places when the action ends, so a failure leaves the old ones.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bpy.types import Scene, Text

from ...errors import InputError
from ...files.atomic import check_suffix, write_files
from ...maps.made_up import SEA_GREY, MadeUp, choose_grey_metres
from ...maps.reading import read_types
from ...maps.writing import (
    MAP_NAMES,
    NEW_SETTINGS,
    Files,
    encode_made_up,
    new_maps,
    new_project,
    paintable_maps,
    project_naming,
    unnamed_dictionary,
    with_overrides_written,
)
from ...project.overrides import overridden_tiles
from ...project.project_file import read_project
from ...project.settings import Settings
from ...project.toml_editing import edit_dictionary
from ...project.toml_writer import dictionary_text
from ...steps import finish
from ..data import journal
from ..data.outcome import Outcome, count
from ..project.keeping import keep_maps
from ..project.open_maps import (
    read_maps,
    read_texts,
)
from ..project.panel_settings import (
    PUT_BY,
    find_owner,
    has_maps,
    load_panel,
    read_panel,
    read_panel_settings,
    take_maps_from,
    write_panel,
)
from ..project.saved_state import SavedState, store_saved_state
from ..project.saving_maps import note_saved_maps
from ..terrain.terrain import SceneTerrain
from .update import update_terrain


def _list_file_names(files: Files) -> str:
    return ", ".join(path.name for path in files)


def _start_project(scene: Scene, path: Path, files: Files, advice: str) -> Outcome:
    write_files(files)
    load_panel(scene, read_project(path, files[path].decode()))
    store_saved_state(find_owner(scene), SavedState())
    return Outcome(f"Wrote {_list_file_names(files)}. {advice}")


def start_new_maps(scene: Scene, path: Path, columns: int, rows: int) -> Outcome:
    """Write the maps of a flat plain and a project file for them, and load it."""
    check_suffix(path, ".toml")
    files = new_project(path, new_maps(columns, rows), NEW_SETTINGS)
    return _start_project(scene, path, files, "Paint them, and click Generate from Maps")


def _read_early_settings(scene: Scene) -> dict[str, Any]:
    """Return the settings that were made before any maps were chosen. New maps keep those."""
    return {} if has_maps(before := read_panel(scene)) else dict(before)


def _start_unfiled_maps(scene: Scene, maps: Sequence[bytes], values: Mapping[str, Any]) -> None:
    """Put new maps into the .blend, and into the panel with these settings."""
    contents = dict(zip(MAP_NAMES, maps, strict=True))
    load_panel(scene, keep_maps(find_owner(scene), values, contents))
    store_saved_state(find_owner(scene), SavedState())


def start_blank_maps(
    scene: Scene, columns: int, rows: int, is_sea: bool, tile_size: float | None = None
) -> None:
    """Start a plain or a sea. Given a `tile_size`, the height scale is made to suit it."""
    values = NEW_SETTINGS | _read_early_settings(scene)
    if tile_size:
        grey = choose_grey_metres(tile_size)
        fitted = {
            "grid.height_scale": round(255 * grey, 2),
            "grid.sea_level": round(SEA_GREY * grey, 2),
        }
        values |= fitted | _read_early_settings(scene) | {"grid.tile_size": tile_size}
    _start_unfiled_maps(scene, new_maps(columns, rows, is_sea), values)


def start_made_up_maps(scene: Scene, made_up: MadeUp) -> None:
    values = _read_early_settings(scene) | made_up.values
    _start_unfiled_maps(scene, encode_made_up(made_up), values)


def save_paintable_maps(scene: Scene, path: Path) -> Outcome:
    """Write the maps as they are read, one pixel a tile, with a project file, and load it."""
    check_suffix(path, ".toml")
    settings = read_panel_settings(scene)
    files = paintable_maps(path, read_maps(find_owner(scene), settings), settings)
    outcome = _start_project(scene, path, files, "They are now the terrain's maps")
    if isinstance(owner := find_owner(scene), Text):  # they are no other world
        journal.set_property(owner, PUT_BY, None)
    return outcome


def save_dictionary(scene: Scene, path: Path) -> Outcome:
    """Write the types to a dictionary file, which replaces the panel's `types.` keys."""
    check_suffix(path, ".toml")
    settings = read_panel_settings(scene)
    types, data = read_types(settings), None
    with suppress(
        InputError, OSError
    ):  # what is no dictionary is replaced, and its backup keeps it
        data = edit_dictionary(path, path.read_bytes(), types)
    values = {key: v for key, v in settings.to_keys().items() if not key.startswith("types.")}
    write_files(
        {path: data or dictionary_text(types, path.parent).encode()}, [Path(settings.dictionary)]
    )
    write_panel(scene, values | {"maps.dictionary": str(path)})
    warnings = unnamed_dictionary(values, path)
    return Outcome(f"Wrote {path.name}, which is now the dictionary", warnings)


def write_overrides(scene: Scene, terrain: SceneTerrain | None) -> Outcome:
    """Write the tiles' overrides into the map files, and drop those that the maps now hold."""
    panel = read_panel_settings(scene)
    if not overridden_tiles(panel.changes):
        raise InputError("No tile has an override, so there is nothing to write.")
    settings = take_maps_from(terrain.settings, panel) if terrain else panel
    owner = find_owner(scene)
    painted, texts = read_maps(owner, settings), read_texts(owner, settings)
    files, values = with_overrides_written(painted, settings, texts)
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
    note_saved_maps(owner, panel.to_keys(), values, files)
    return Outcome(f"Wrote {_list_file_names(files | project) or 'nothing'}", warnings)
