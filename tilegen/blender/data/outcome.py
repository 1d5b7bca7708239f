"""The message and warnings with which an action ends, and the phrases that they share."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from bpy.types import Object, Text

from ...errors import listed

_NAMES_LISTED = 5


@dataclass
class Outcome:
    message: str
    warnings: list[str] = field(default_factory=list)
    block: Text | None = None
    """The record of the terrain that was built, if one was."""


def count(number: int, noun: str = "tile") -> str:
    """Return a number with its noun, as in "1 tile" or "2,048 tiles"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def list_names(objects: Iterable[Object]) -> str:
    """Return the first few of the objects' names, sorted, for a message."""
    return listed(sorted(obj.name for obj in objects), _NAMES_LISTED)


def name_in_warning(reason: str, objects: Collection[Object]) -> list[str]:
    """Return a warning that gives the reason and names the objects, or none if there are none."""
    return [f"{reason}: {list_names(objects)}"] if objects else []


def report_left_alone(objects: list[Object]) -> list[str]:
    """Return a warning that these objects were not rebuilt, or none if there are none."""
    reason = "Left alone, because rebuilding would lose changed faces, shape keys or the like"
    return name_in_warning(reason, objects)
