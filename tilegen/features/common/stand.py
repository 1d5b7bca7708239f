"""Items that a course has placed one by one, as opposed to a row or to scatter."""

from dataclasses import dataclass

import numpy as np

from ...numerics.arrays import Array

STANDING = np.dtype(
    [
        ("place", complex),
        ("facing", complex),
        ("size", float),
        ("variant", np.int32),  # -1 for any
        ("half", complex),  # from a piece's middle to its east end, if it leans with the ground
        ("room", complex),  # a building's length, plus i times its depth
    ]
)


@dataclass(frozen=True, eq=False)
class Stand:
    """All of one course's items of one model."""

    name: str
    """Its feature's."""
    model: str
    items: Array
    """`STANDING` records."""
    object: str = ""
    rule: tuple[str, str] | None = None
    """For buildings, the names of their type and of its rule."""
