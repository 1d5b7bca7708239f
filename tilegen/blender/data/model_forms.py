"""A model's levels of detail and collision meshes, by the names that artists give them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from .family import Children, list_descendants

_NUMBERED = r"(?:\.\d{3,})?"  # as Blender tells copies apart
_LEVEL = re.compile(rf"(.*?)[_ .-]?LOD[_ ]?(\d+){_NUMBERED}", re.IGNORECASE | re.DOTALL)
_SOLID = re.compile(
    rf"U(?:CX|BX|CP|SP)_(.+?)(?:_\d\d)?{_NUMBERED}"
    rf"|(.+?)[_ .-](?:(?:conv)?colonly|col|collision|collider)(?:_?\d+)?{_NUMBERED}",
    re.IGNORECASE | re.DOTALL,
)
_SHORT_SOLID = re.compile(rf".+[_ .]col(?:_?\d+)?{_NUMBERED}", re.IGNORECASE | re.DOTALL)
"""It is collision only beside what it is named after, as it may be short for a column."""
_SHOWN_AND_SOLID = re.compile(rf".*-col{_NUMBERED}", re.DOTALL)
"""Godot's suffix for a mesh that is its own collision."""


class Forms(NamedTuple):
    shown: list[Object]
    """Its descendants that are rendered, each after its parent."""
    light: list[Object]
    """Its coarsest level of detail, if it has more than one."""
    solid: list[Object]


def parse_form_name(name: str) -> tuple[str, int | None]:
    """Return the name of the thing that it is a form of, and its level; None if it is collision."""
    solid = None if _SHOWN_AND_SOLID.fullmatch(name) else _SOLID.fullmatch(name)
    name = (solid[1] or solid[2]) if solid else name
    level = _LEVEL.fullmatch(name)
    return level[1] if level else name, None if solid else int(level[2]) if level else 0


def _parse_name(obj: Object) -> tuple[str, int | None]:
    name, level = parse_form_name(obj.name)
    may_be_column = _SHORT_SOLID.fullmatch(obj.name)
    if may_be_column and not any(e in bpy.data.objects for e in (name, f"{name}_LOD0")):
        return obj.name, 0
    return name, level


def select_finest(objects: list[Object]) -> list[Object]:
    """Return the objects less collision meshes, and less those that have a finer level here."""
    names, finest = {obj: _parse_name(obj) for obj in objects}, dict[str, int]()
    for name, level in names.values():
        if level is not None:
            finest[name] = min(finest.get(name, level), level)
    return [obj for obj, (name, level) in names.items() if level == finest.get(name, -1)]


def find_spare_forms(objects: Iterable[Object]) -> set[Object]:
    """Return the coarser levels and collision meshes that stand on a finer form of theirs."""
    stacks = defaultdict[tuple[Any, ...], list[Object]](list)
    for obj in objects:
        name = re.sub(f"{_NUMBERED}$", "", _parse_name(obj)[0])
        stacks[name, *np.round(obj.matrix_world.translation, 1)].append(obj)
    kept = ((stack, select_finest(stack)) for stack in stacks.values() if len(stack) > 1)
    return {obj for stack, finest in kept if finest for obj in stack if obj not in finest}


def list_shown(obj: Object, children: Children) -> list[Object]:
    """Return a model's descendants that are rendered, each after its parent."""
    family = list_descendants(obj, children)
    shown = {obj, *select_finest([obj, *family])}
    for member in family:
        if member.parent not in shown:
            shown.discard(member)
    return [member for member in family if member in shown]


def find_forms(obj: Object, children: Children) -> Forms:
    """Its other forms are among its descendants, or are any objects that are named after it."""
    shown, name = list_shown(obj, children), _parse_name(obj)[0]
    # Artists often keep those from being rendered, so the index of children lacks them.
    others = (
        each
        for each in bpy.data.objects
        if each.type == "MESH" and each != obj and each not in shown
        if _LEVEL.fullmatch(each.name) or _SOLID.fullmatch(each.name)
        if each.parent in (obj, *shown) or _parse_name(each)[0] == name
    )
    levels = {each: _parse_name(each)[1] for each in others}
    coarsest = max(filter(None, levels.values()), default=-1)
    light = [
        each for each, level in levels.items() if level == coarsest > (_parse_name(obj)[1] or 0)
    ]
    return Forms(shown, light, [each for each, level in levels.items() if level is None])
