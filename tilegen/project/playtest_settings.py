"""The `playtest.` settings."""

from dataclasses import dataclass

from ..files.limits import MAX_METRES
from ..option import Declared, declared, declared_number


@dataclass(frozen=True)
class PlaytestSettings(Declared):
    PREFIX = "playtest."

    slope: float = declared_number(
        40.0, "Steepest", "Steeper ground cannot be walked on", "degrees", 0, 90
    )
    depth: float = declared_number(
        3.0, "Depth", "How far a hit pushes the nearest vertex", "m", 0, 1000
    )
    falloff: float = declared_number(
        4.0, "Falloff", "What the push is divided by from ring to ring", "", 1.2, 1000
    )
    radius: float = declared(
        float,
        0.0,
        "Radius",
        "How far the push reaches, in place of the rings; 0 for the rings",
        unit="m",
        low=0,
        high=MAX_METRES,
    )
    refine: bool = declared(
        bool,
        False,
        "Refine",
        "Add vertices where hits stretch the mesh. Such a tile counts as remodelled until its "
        "hand edits are dropped",
    )


PLAYTEST_OPTIONS = PlaytestSettings.options()
