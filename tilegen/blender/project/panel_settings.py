"""The settings in the panel: those that the active terrain's next build will use.

They are JSON, not Blender properties, so that numbers keep their full precision and the command
line can write them without the add-on being registered. Each terrain has its own, so that one is
never rebuilt from another's maps; the scene's serve while it has no terrain. Features are not
in the JSON: the scene's curves hold them.
"""

import json
import os
import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Scene, Text

from ...files.migrations import PANEL_FORMAT
from ...maps.writing import is_unfiled
from ...numerics.arrays import TileKey
from ...project.feature_settings import PICTURE, Feature, features_of, without_features
from ...project.overrides import VARIANT_KEYS, tile_setting
from ...project.project_file import DEFAULT_PRESET, check_stored, is_path, read_preset
from ...project.settings import PATH_KEYS, UPDATED_KEYS, Settings
from ..curves.loading import attach_curves, load_features
from ..curves.reading import SceneCurves
from ..data import journal
from ..data.feature_curve import FEATURE, read_keys
from ..data.kept_maps import MAP_PATH, mirror_maps
from ..data.record import PROPERTY, read_record
from ..data.tile import get_block
from ..terrain.selection import find_member

PANEL_SETTINGS = "tilegen_project"
SAVED = "tilegen_saved"
"""The property that `project/saved_state.py` keeps beside the settings."""
FOLDER, PUT_BY = "tilegen_folder", "tilegen_own_project"


@lru_cache(maxsize=4)
def _decode_panel(text: str) -> Mapping[str, Any]:
    stored, where = json.loads(text), "This scene's tilegen settings"
    values = PANEL_FORMAT.upgraded(stored, stored["format"], where)["settings"]
    check_stored(values, where)
    return values


def read_panel_of(owner: ID) -> Mapping[str, Any]:
    """Return the panel's values stored on a scene or a terrain's block, by dotted key.

    A block that stores none gives the settings that its terrain was built with.
    """
    if PANEL_SETTINGS in owner:
        return _decode_panel(owner[PANEL_SETTINGS])
    if isinstance(owner, Scene):
        return {}
    return without_features(read_record(owner).settings.to_keys())


def store_panel(owner: ID, values: Mapping[str, Any]) -> None:
    """Store the panel's values on a scene or a terrain's block."""
    stored = {"format": PANEL_FORMAT.number, "settings": without_features(values)}
    journal.set_property(owner, PANEL_SETTINGS, json.dumps(stored))


def find_owner(scene: Scene) -> ID:
    """Return what holds the panel's settings and maps: the active terrain's block, or the scene."""
    return get_block(find_member(scene)) or scene


def read_panel(scene: Scene) -> Mapping[str, Any]:
    """Return the values that are set for the active terrain, or else the scene, by dotted key."""
    return read_panel_of(find_owner(scene))


def write_panel(scene: Scene, values: Mapping[str, Any], block: Text | None = None) -> None:
    """Store the panel's values on the scene, and on `block` or else the active terrain's."""
    store_panel(scene, values)
    if block := block or get_block(find_member(scene)):
        store_panel(block, values)
        mirror_maps(block, scene)


def load_panel(scene: Scene, values: Mapping[str, Any], saved: Iterable[Feature] = ()) -> None:
    """Store a project's values, and make curves of its features.

    The active terrain puts its own settings by, in case the project is built beside it. `saved` are
    the features that the same project had when the terrain last loaded or saved it.
    """
    owner = find_owner(scene)
    is_same = values["maps.height"] == read_panel_of(owner).get("maps.height")
    if isinstance(owner, Text) and not is_same and PUT_BY not in owner:
        own = {name: owner[name] for name in (PANEL_SETTINGS, SAVED) if name in owner}
        journal.set_property(owner, PUT_BY, own)
    write_panel(scene, values)
    load_features(scene, features_of(values, "The project"), saved, is_same or owner == scene)


def give_panel_back(block: Text) -> None:
    """Give a terrain its own settings again, since those in the panel were meant for a new one."""
    own = block[PUT_BY].to_dict() if PUT_BY in block else {SAVED: block.get(SAVED)}
    for name in (PANEL_SETTINGS, SAVED, PUT_BY):
        journal.set_property(block, name, own.get(name))


def update_panel_after_build(
    scene: Scene, panel: Settings, block: Text | None, whole: bool = True
) -> None:
    """Store the panel's settings with the `tiles.` and `types.` keys as the build left them.

    A build adds levels set in a blockout, and a `whole` one uses up a project's variants.
    Features that came from no curve get one.
    """
    built = read_record(block).settings if block else panel
    changes = built.changes if whole else {**panel.changes, **built.changes}
    write_panel(scene, replace(panel, changes=changes).to_keys(), block)
    if block:
        attach_curves(scene, block, features_of(panel.changes, "The project"))
        journal.set_property(block, PUT_BY, None)


def take_built_settings(scene: Scene, block: Text, before: Settings) -> None:
    """Show in the panel those settings that the terrain has changed since it had those `before`."""
    old, new = before.land_keys(), read_record(block).settings.land_keys()
    changed = {key: value for key, value in new.items() if old.get(key) != value}
    write_panel(scene, {**read_panel_of(block), **changed}, block)


def forget_project_variants(scene: Scene, keys: Iterable[TileKey]) -> None:
    """Drop these tiles' variants' keys, which Regenerate or Previous Variant has outdated."""
    values = read_panel(scene)
    stale = {tile_setting(key, name) for key in keys for name in VARIANT_KEYS}
    if stale & values.keys():
        write_panel(scene, {key: value for key, value in values.items() if key not in stale})


def has_maps(values: Mapping[str, Any]) -> bool:
    """Return whether any map is chosen. A dictionary alone does not count."""
    return any(values.get(key) for key in PATH_KEYS if key != "maps.dictionary")


def make_settings(values: Mapping[str, Any]) -> Settings:
    """Return a panel's settings. With no map chosen, the default preset fills in the rest."""
    if not has_maps(values):
        chosen = {key: value for key, value in values.items() if value != ""}
        values = read_preset(DEFAULT_PRESET) | chosen
    return Settings.from_keys(values)


def read_panel_settings(scene: Scene) -> Settings:
    """Return the settings for the next build, with the features that the curves describe."""
    settings = make_settings(read_panel(scene))
    changes = without_features(settings.changes) | SceneCurves.active(scene).to_keys()
    return replace(settings, changes=changes)


def read_tool_settings(scene: Scene) -> Mapping[str, Any]:
    """Return the tools' settings. No curve is read, so a malformed one cannot stop a tool."""
    return make_settings(read_panel(scene)).tools


def take_maps_from(built: Settings, panel: Settings) -> Settings:
    """Return the settings as built, but with the panel's tools and the keys that Update applies."""
    taken = {k: v for k, v in panel.to_keys().items() if k.startswith(UPDATED_KEYS)}
    kept = {k: v for k, v in built.land_keys().items() if k not in built.changes}
    return Settings.from_keys(kept | taken | panel.other_keys())


def note_folder(blend: str) -> None:
    """Record the folder that the .blend is about to be saved in, for `follow_moved_folder`.

    Stored paths are absolute, so Save As breaks none.
    """
    for scene in bpy.data.scenes:
        if PANEL_SETTINGS in scene and not scene.library:
            scene[FOLDER] = Path(blend).absolute().parent.as_posix()


def _relocate(name: str, saved_in: str, new_folder: Path) -> str:
    """Return the file at the same place relative to the new folder, or `name` if there is none."""
    # As text, since the file may have been saved on another kind of system.
    relative = posixpath.relpath("/" + name.replace("\\", "/"), "/" + saved_in)
    there = os.path.normpath(new_folder / relative)
    return there if os.path.exists(there) else name  # noqa: PTH110 - Path's can raise


def follow_moved_folder() -> None:
    """Point a .blend that was moved or copied with its maps at those beside it, after opening."""
    here = Path(bpy.data.filepath).absolute().parent
    saved_in = next((scene[FOLDER] for scene in bpy.data.scenes if FOLDER in scene), None)
    if not bpy.data.filepath or saved_in in (None, here.as_posix()):
        return
    for owner in (*bpy.data.scenes, *bpy.data.texts):
        if (PANEL_SETTINGS in owner or PROPERTY in owner) and not owner.library:
            values = read_panel_of(owner)
            paths = {k: _relocate(v, saved_in, here) for k, v in values.items() if is_path(k) and v}
            store_panel(owner, {**values, **paths})
    for obj in (obj for obj in bpy.data.objects if not obj.library):
        if picture := read_keys(obj).get(PICTURE):
            obj[FEATURE][PICTURE] = _relocate(str(picture), saved_in, here)
    for kept in (*bpy.data.images, *bpy.data.texts):
        if MAP_PATH in kept and not (kept.library or is_unfiled(kept[MAP_PATH])):
            kept[MAP_PATH] = path = _relocate(kept[MAP_PATH], saved_in, here)
            setattr(kept, "filepath" if isinstance(kept, Text) else "filepath_raw", path)
    note_folder(bpy.data.filepath)
