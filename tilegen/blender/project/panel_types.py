"""The terrain dictionary as the panel edits it: its `types.` settings, on top of the file."""

import colorsys
import json
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import bpy
from bpy.types import Scene

from ...errors import InputError
from ...maps.new_types import copy_type, types_for_unknown_colors
from ...maps.reading import measure, read_types
from ...project.dictionary import TerrainType, changed_tables, relief_scale, type_setting
from ...project.overrides import overridden
from ...project.project_file import relocated
from ...project.settings import Settings
from ..data.models import has_namesake, load_users_models
from .open_maps import find_own_types, make_panel_readers, make_readers
from .panel_settings import find_owner, make_settings, read_panel, read_panel_settings, write_panel


def stamp_file(name: str) -> tuple[int, int] | None:
    """Return a file's modification time and size, as a cache key, or None if it is missing."""
    try:
        status = os.stat(relocated(name))  # noqa: PTH116 - the name may be empty
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


@lru_cache(maxsize=2)
def _measure_cached(values: str, stamp: object) -> tuple[float | None, bool]:
    try:
        return measure(
            Settings.from_keys(json.loads(values)),
            make_panel_readers(find_owner(bpy.context.scene)),
        )
    except InputError:  # the panel's status says why
        return None, False


def _find_relief_scale(settings: Settings) -> float:
    """Return the `relief_scale`. The height map is read again only if that could change it."""
    relevant = {key: v for key, v in settings.land_keys().items() if key.startswith("maps.")}
    relevant |= {"grid.tile_size": 1.0} if settings.tile_size_is_set else {}
    size, in_metres = _measure_cached(json.dumps(relevant), stamp_file(settings.height_map))
    return relief_scale(replace(settings, tile_size=size or settings.tile_size), in_metres)


@lru_cache(maxsize=2)
def _read_types_cached(values: str, stamps: object) -> dict[str, TerrainType]:
    settings = make_settings(json.loads(values))
    types = find_own_types(find_owner(bpy.context.scene), settings)
    return {kind.name: kind for kind in types or read_types(settings, _find_relief_scale(settings))}


def _read_types(values: Mapping[str, Any]) -> dict[str, TerrainType]:
    relevant = {k: v for k, v in values.items() if k.startswith(("types.", "maps.", "grid."))}
    stamps = tuple(stamp_file(relevant.get(key, "")) for key in ("maps.dictionary", "maps.height"))
    return _read_types_cached(json.dumps(relevant), stamps)


def read_panel_types(scene: Scene) -> dict[str, TerrainType]:
    """Return the terrain types by name, with the panel's changes applied."""
    return _read_types(read_panel(scene))


def is_changed(scene: Scene, name: str) -> bool:
    """Return whether the panel's settings change anything of this type."""
    return name in changed_tables(read_panel(scene))


def _drop_type_keys(values: Mapping[str, Any], name: str, start: str = "") -> dict[str, Any]:
    """Return the settings without those of this type's keys that begin with `start`."""

    def is_dropped(key: str) -> bool:
        return key.startswith(type_setting(name, start)) and name in changed_tables({key: None})

    return {key: value for key, value in values.items() if not is_dropped(key)}


def change_type(scene: Scene, name: str, key: str, value: Any) -> None:
    """Set one key of a type in the panel's settings. A new generator drops the parameters.

    Raise, and change nothing, if the dictionary would no longer be valid.
    """
    before = read_panel(scene)
    values = _drop_type_keys(before, name, "parameters.") if key == "generator" else dict(before)
    values[type_setting(name, key)] = value
    if displaced := _read_types(before).keys() - _read_types(values).keys():
        raise InputError(f"{value} is the colour of {min(displaced)}. Choose another.")
    write_panel(scene, values)


def get_shown_type(scene: Scene) -> TerrainType:
    """Return the type that the panel shows: the chosen one, or else the first with scatter."""
    types = read_panel_types(scene)
    return types.get(scene.tilegen.shown_type) or next(
        (kind for kind in types.values() if kind.scatter), next(iter(types.values()))
    )


def get_shown_rule(scene: Scene) -> str:
    """Return the name of the rule that the panel shows, or "" if the shown type has no rules."""
    names = get_shown_type(scene).table["scatter"]
    return scene.tilegen.shown_rule if scene.tilegen.shown_rule in names else next(iter(names), "")


def add_type(scene: Scene, name: str) -> None:
    """Add a copy of the type on show, in a colour that no other has."""
    known = read_panel_types(scene)
    if name.casefold() in map(str.casefold, known) or not name:
        raise InputError(f'A new type needs a name that no other has, so not "{name}".')
    # Steps of the golden ratio round the colour wheel stay far apart.
    hues = (colorsys.hsv_to_rgb(0.83 + 0.618034 * n, 0.75, 0.95) for n in range(99))
    colors = ((round(255 * r), round(255 * g), round(255 * b)) for r, g, b in hues)
    taken = {kind.color for kind in known.values()}
    copy = copy_type(get_shown_type(scene), name, next(c for c in colors if c not in taken))
    _read_types(values := {**read_panel(scene), **copy})
    write_panel(scene, values)


def reset_type(scene: Scene, name: str) -> None:
    """Drop the panel's changes to a type. One that the dictionary lacks is thereby removed."""
    values = _drop_type_keys(read_panel_settings(scene).to_keys(), name)
    if name not in _read_types(values) and name in overridden(values, "type").values():
        raise InputError(f"Tiles are overridden to {name}. Clear those overrides first.")
    write_panel(scene, values)


def add_unknown_colors(scene: Scene) -> list[str]:
    """Add a type for each unknown colour of the terrain map, and return their names."""
    settings = read_panel_settings(scene)
    added = types_for_unknown_colors(settings, make_readers(find_owner(scene)))
    write_panel(scene, settings.to_keys() | added)
    return list(changed_tables(added))


def add_rule(scene: Scene, type_name: str, model: str) -> str:
    """Add a scatter rule for this model to a type, and return the rule's name."""
    taken = {rule.name for rule in read_panel_types(scene)[type_name].scatter}
    names = (f"{model}_{number}" for number in range(1, len(taken) + 2))
    name = next(name for name in names if name not in taken)
    change_type(scene, type_name, f"scatter.{name}.model", model)
    return name


def scatter_object(scene: Scene, name: str, library: str = "") -> str:
    """Give the rule on show an object or a collection of the user's. Return what to tell them."""
    kind = get_shown_type(scene).name
    if library and has_namesake(name, library):
        raise InputError(
            f'This file has a "{name}" already. Rename it, or take it with Pick if it is the same.'
        )
    if not load_users_models(name, library):
        raise InputError(f'"{name}" has nothing to scatter. Choose a mesh, or what holds one.')
    rule = get_shown_rule(scene) or add_rule(scene, kind, "bush")
    change_type(scene, kind, f"scatter.{rule}.object", name)
    if library:
        change_type(scene, kind, f"scatter.{rule}.library", library)
    return f"{kind}.{rule} now scatters {name}. Generate from Maps places it"


def remove_rule(scene: Scene, type_name: str, name: str) -> None:
    """Remove a scatter rule. One that comes from a dictionary file gets density 0 instead."""
    write_panel(scene, _drop_type_keys(read_panel(scene), type_name, f"scatter.{name}."))
    if name in read_panel_types(scene)[type_name].table["scatter"]:
        change_type(scene, type_name, f"scatter.{name}.density", 0.0)
