"""The settings in the panel: those that the next build will use.

They are JSON on the scene, not Blender properties, so that numbers keep their full precision and
the command line can write them without the add-on being registered.
"""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from bpy.types import Scene

from ..maps.files import FORMAT, check_format
from ..maps.project import DEFAULT_PRESET, read_preset
from ..maps.settings import PATH_KEYS, Settings

_PROPERTY = "tilegen_project"


@lru_cache(maxsize=4)
def _decode(text: str) -> Mapping[str, Any]:
    stored = json.loads(text)
    check_format(stored["format"], "This scene's tilegen settings")
    return stored["settings"]


def read_draft(scene: Scene) -> Mapping[str, Any]:
    """The values that were set, by dotted key."""
    return _decode(scene[_PROPERTY]) if _PROPERTY in scene else {}


def write_draft(scene: Scene, values: Mapping[str, Any]) -> None:
    scene[_PROPERTY] = json.dumps({"format": FORMAT, "settings": dict(values)})


def has_maps(values: Mapping[str, Any]) -> bool:
    return any(values.get(key) for key in PATH_KEYS if key != "maps.dictionary")


def draft_settings(scene: Scene) -> Settings:
    """With no map chosen, the default preset under whatever else was set."""
    values = read_draft(scene)
    if not has_maps(values):
        values = read_preset(DEFAULT_PRESET) | {key: v for key, v in values.items() if v != ""}
    return Settings.from_keys(values)
