"""Items that a course has placed one by one, as opposed to a row or to scatter."""

from dataclasses import dataclass

import numpy as np

from ...numerics.arrays import Array
from ...project.climates import Dress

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
    """The names of a type and of its rule, for buildings and for what a brush planted."""
    dress: Dress | None = None
    """Only what was planted by hand has its own, as it belongs to no course."""
    lean: float = 0

    @property
    def has_buildings(self) -> bool:
        return bool(self.rule) and not self.dress
