"""The maps that a terrain holds in the .blend, with what was painted on them: images and texts.

Each is its owner's alone: a terrain's record, or a scene that has no terrain yet. The owner points
to it, so it is saved and appended with the tiles, and no other terrain finds it. It knows the path
that it stands for, and that file's contents at the time, so that later changes to the file can be
told from painting. A map that has no file goes by a made-up path.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Text

from ...maps.writing import is_unfiled
from ...project.settings import PATH_KEYS
from . import journal

MAP_PATH, FILE_BEFORE = "tilegen_map", "tilegen_file"
_HELD = "tilegen_maps"


def list_held(owner: ID) -> list[Any]:
    return [data for data in owner.get(_HELD, {}).values() if data and MAP_PATH in data]


def _set_held(owner: ID, held: Iterable[ID]) -> None:
    if (wanted := list(dict.fromkeys(held))) != list_held(owner):
        journal.set_property(owner, _HELD, {str(n): data for n, data in enumerate(wanted)} or None)


def _stands_for(data: Any, path: Path) -> bool:
    if is_unfiled(path):
        return data.get(MAP_PATH) == path.as_posix()
    name = data.get(MAP_PATH) or bpy.path.abspath(data.filepath, library=data.library)
    return bool(name) and os.path.realpath(name) == os.path.realpath(path)


def find_opened(owner: ID, kind: str, path: Path) -> list[Any]:
    """Return the "images" or "texts" that stand for a map: the owner's, then nobody's."""
    held, blocks = list_held(owner), getattr(bpy.data, kind)
    usable = (data for data in blocks if data in held or MAP_PATH not in data)
    return sorted((d for d in usable if _stands_for(d, path)), key=lambda data: data not in held)


def read_as_hex(path: Path) -> str:
    """Return a file's contents, or "" if it cannot be read. Blender garbles a property of bytes."""
    try:
        return path.read_bytes().hex()
    except OSError:
        return ""


def hold_map(owner: ID, data: Any, path: Path) -> None:
    """Make an image or a text the owner's map of this path."""
    journal.set_property(data, MAP_PATH, path.as_posix())
    _set_held(owner, [*list_held(owner), data])


def note_file(data: Any, path: Path) -> None:
    """Remember a map's file as it is now, which all that was painted lies on top of."""
    if not is_unfiled(path):
        journal.set_property(data, FILE_BEFORE, read_as_hex(path))


def release_map(owner: ID, data: Any) -> None:
    _set_held(owner, [each for each in list_held(owner) if each != data])


def mirror_maps(block: Text, scene: ID) -> None:
    """Let the scene hold a terrain's maps too, for the next terrain if this one is deleted."""
    _set_held(scene, list_held(block))


def _list_named(owner: ID, values: Mapping[str, Any]) -> list[Any]:
    paths = [Path(values[key]) for key in PATH_KEYS if values.get(key)]
    return [data for data in list_held(owner) if any(_stands_for(data, path) for path in paths)]


def copy_map(data: Any) -> Any:
    copy = data.copy()
    if isinstance(data, Text):  # a copy forgets its file
        copy.filepath = data.filepath
    return copy


def pass_maps_on(
    source: ID, block: Text, values: Mapping[str, Any], needs: Mapping[str, Any]
) -> None:
    """Give a terrain the source's maps that `values` name. One that another needs is copied.

    `needs` are the source's own settings, if it is a terrain.
    """
    others = (text for text in bpy.data.texts if text.users and text not in (source, block))
    needed = {*_list_named(source, needs), *(data for text in others for data in list_held(text))}
    for data in _list_named(source, values):
        _set_held(block, [*list_held(block), copy_map(data) if data in needed else data])
        if data not in needed and isinstance(source, Text):
            release_map(source, data)


def move_maps(source: Text, block: Text, leaves_copies: bool) -> None:
    held = list_held(source)
    _set_held(block, held)
    _set_held(source, map(copy_map, held) if leaves_copies else ())
