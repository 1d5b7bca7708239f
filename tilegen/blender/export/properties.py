"""The custom properties of the user's objects that a game can use."""

import math
import os
import re
from typing import Any

from bpy.types import Object

from ..data.record import PROPERTY

_PATH = re.compile(r"(?<![\w:/.\\])(?:[A-Za-z]:[\\/]|\\\\|//\S|~[\\/]|\.\.[\\/]|file:|(/[^/\s]+)/)")


def _holds_path(text: str) -> bool:
    """Return whether text names a file of the user's. An engine's, such as /Game/Door, does not."""
    return any(not found[1] or os.path.isdir(found[1]) for found in _PATH.finditer(text))  # noqa: PTH112 - Path's can raise


def _is_plain(value: object) -> bool:
    if isinstance(value, list):
        return all(isinstance(each, int | float) and _is_plain(each) for each in value)
    if isinstance(value, str):
        return not _holds_path(value)
    return isinstance(value, int | float) and math.isfinite(value)


def read_properties(obj: Object) -> tuple[dict[str, Any], bool]:
    """Return an object's numbers, vectors and texts by name, and whether others are left out.

    Add-ons keep their own data in groups and in registered properties, which are passed over.
    """
    values = {
        name: value.to_list() if hasattr(value, "to_list") else value
        for name, value in obj.items()
        if not (name.startswith(("_", PROPERTY)) or hasattr(value, "to_dict"))
        if not getattr(obj.bl_rna.properties.get(name), "is_runtime", False)
    }
    plain = {name: value for name, value in values.items() if _is_plain(value)}
    return plain, len(plain) < len(values)
