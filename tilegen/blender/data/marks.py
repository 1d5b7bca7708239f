"""Finding the materials, images, node groups and the like that tilegen made earlier."""

from collections.abc import Iterable
from typing import Any

from bpy.types import ID

from .record import PROPERTY

PROFILE = "tilegen_profile"
"""The property of an object that is a side-view profile."""


def find_marked(blocks: Iterable[ID], mark: str) -> list[Any]:
    """Return the local blocks with this mark. A linked one cannot change, and may go missing."""
    return [data for data in blocks if data.get(PROPERTY) == mark and not data.library]


def find_first_marked(blocks: Iterable[ID], mark: str) -> Any:
    return next(iter(find_marked(blocks, mark)), None)
