"""Maps that the .blend holds in place of a file: packed pictures, and texts.

A map that has a file remembers that file's state, so that later changes to the file can be told
from painting. An unfiled map goes by a made-up path, and lasts while some settings name it.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID

from ...maps.writing import MAP_NAMES, is_unfiled
from . import journal

UNFILED_PATH = "tilegen_map"
FILE_BEFORE = "tilegen_file"
_HELD = "tilegen_maps"


def find_opened(kind: str, path: Path) -> list[Any]:
    """Return the data-blocks that stand for this file. `kind` is "images" or "texts"."""
    blocks = getattr(bpy.data, kind)
    if is_unfiled(path):
        return [data for data in blocks if data.get(UNFILED_PATH) == path.as_posix()]
    paths = {data: bpy.path.abspath(data.filepath, library=data.library) for data in blocks}
    wanted = os.path.realpath(path)
    return [data for data in blocks if data.filepath and os.path.realpath(paths[data]) == wanted]


def hold_unfiled(owner: ID, values: Mapping[str, Any]) -> None:
    """Point the owner at its maps that have no file, so that they are saved and appended too."""
    paths = {key: Path(values[key]) for key in MAP_NAMES if is_unfiled(values.get(key, ""))}
    held = {
        key: data
        for key, path in paths.items()
        for data in find_opened("images", path) + find_opened("texts", path)
    }
    journal.set_property(owner, _HELD, held or None)


def list_kept_with_files() -> list[Any]:
    blocks = *bpy.data.images, *bpy.data.texts
    return [data for data in blocks if FILE_BEFORE in data and not data.library]
