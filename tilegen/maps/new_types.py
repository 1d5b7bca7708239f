"""New types as copies, such as for the colours of a terrain map that the dictionary lacks."""

import math
from dataclasses import replace
from typing import Any

from ..project.colors import Color, color_name
from ..project.dictionary import TerrainType, type_setting
from ..project.scatter_rules import check_rules
from ..project.settings import Settings
from .readers import Readers
from .reading import read_painted
from .terrain_map import UnknownColors

_NOT_COPIED = ("color", "letter", "from_level", "parameters", "scatter")


def copy_type(like: TerrainType, name: str, color: Color) -> dict[str, Any]:
    """Return the `types.` settings of a new type that differs only by its colour in the map."""
    table = {k: v for k, v in like.table.items() if k not in _NOT_COPIED and v is not None}
    table |= {f"parameters.{key}": value for key, value in like.parameters.items()}
    for rule, keys in like.table["scatter"].items():
        usual = check_rules({rule: {"model": keys["model"]}}, name, "")[rule]
        own = {k: v for k, v in keys.items() if k == "model" or v != usual[k]}
        table |= {f"scatter.{rule}.{key}": value for key, value in own.items()}
    table |= {"color": color_name(color), "ground": color_name(like.ground)}
    return {type_setting(name, key): value for key, value in table.items()}


def types_for_unknown_colors(settings: Settings, readers: Readers) -> dict[str, Any]:
    """Return `types.` settings that add a type for each unknown colour of the terrain map.

    Each is a copy of the type whose colour is nearest, for the user to edit.
    """
    known = read_painted(replace(settings, unknown_colors="nearest"), readers).types
    added: dict[str, Any] = {}
    while True:  # it ends, at the latest, with too many types
        try:
            trial = replace(settings, unknown_colors="error", changes={**settings.changes, **added})
            read_painted(trial, readers)
        except UnknownColors as error:
            colors = error.colors
        else:
            return added
        for color in colors:
            like = min(known, key=lambda kind: math.dist(kind.color, color))
            added |= copy_type(like, f"{like.name[:10]}_{color_name(color)[1:]}", color)
