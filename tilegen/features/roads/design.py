"""What a road may do, from its keys. Limits that are not given follow its width."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ...look.coverings import ASPHALT, COBBLES, CONCRETE, GRAVEL, MASONRY, TIMBER, TRAIL, Covering
from ...project.feature_settings import Feature
from ..common.hollows import ROOF_METRES
from ..common.works import QUAD_DIAGONAL

TRAIL_BELOW = 2
"""The metres of width under which a road is a trail, unless it names its surface."""
_LONGEST_STEP = 3
"""Metres. Fewer points would show as corners at speed."""
LINING_METRES = 0.7
"""From a tunnel's lining to its rock, whose coarser faces must not show through."""
PROBES_ACROSS = np.linspace(-1, 1, 5)[:, None]
"""Where the ground is probed, in half-widths."""
_LIFT_PER_CELL, _LEAST_LIFT, _MOST_LIFT = 0.025, 0.06, 0.25


class Surface(NamedTuple):
    covering: Covering
    bridge: Covering
    stiffness: float
    """The widths over which its profile is smoothed."""
    bank: float = 0
    """Degrees."""


SURFACES = {
    "asphalt": Surface(ASPHALT, CONCRETE, stiffness=3, bank=4),
    "cobbles": Surface(COBBLES, MASONRY, stiffness=1.8),
    "gravel": Surface(GRAVEL, MASONRY, stiffness=1.8),
    "trail": Surface(TRAIL, TIMBER, stiffness=1.5),
}
"""At a junction, a road gives way to one whose surface is listed earlier."""


def compute_lift(cell: float) -> float:
    """Return the metres by which the surface lies over its bed, whose quads cannot bend with it."""
    return min(max(_LIFT_PER_CELL * cell, _LEAST_LIFT), _MOST_LIFT)


@dataclass(frozen=True)
class Design:
    """All lengths are metres."""

    feature: Feature
    width: float

    def _scale(self, share: float, least: float, most: float) -> float:
        return min(max(share * self.width, least), most)

    def _choose(self, key: str, usual: float) -> float:
        return usual if self.feature[key] is None else float(self.feature[key])

    @property
    def surface_name(self) -> str:
        named: str = self.feature["surface"]
        return named if named != "auto" else "trail" if self.width < TRAIL_BELOW else "gravel"

    @property
    def surface(self) -> Surface:
        return SURFACES[self.surface_name]

    @property
    def is_trail(self) -> bool:
        return self.surface_name == "trail"

    @property
    def grade(self) -> float:
        """Rise over run."""
        return float(self.feature["max_grade"]) / 100

    @property
    def max_tilt(self) -> float:
        """Rise over run."""
        return math.tan(math.radians(self._choose("max_bank", self.surface.bank)))

    @property
    def max_cut(self) -> float:
        return self._choose("max_cut", self._scale(2, 3, 25))

    @property
    def max_fill(self) -> float:
        return self._choose("max_fill", self._scale(1.3, 2, 12))

    @property
    def tallest_pier(self) -> float:
        return self._scale(5, 8, 32)

    @property
    def longest_span(self) -> float:
        """Between two piers, as over a gorge."""
        return self._scale(7, 16, 60)

    @property
    def longest_bridge(self) -> float:
        """Over dry ground."""
        return self._scale(20, 30, 200)

    @property
    def over_water(self) -> float:
        """The height of its surface."""
        return self._scale(0.4, 0.8, 8)

    @property
    def headroom(self) -> float:
        """What it needs under another road's bridge, or in a tunnel."""
        return self._scale(0.75, 2.5, 5)

    @property
    def deck(self) -> float:
        """The thickness of its bridges."""
        return self._scale(0.15, 0.3, 2)

    def measure_bore(self, half: Any) -> tuple[Any, float]:
        """Return half the width and the height within a tunnel, which leave it its headroom."""
        return 1.25 * half + 0.6, 1.2 * self.headroom

    @property
    def portal_depth(self) -> float:
        """The cut from which there is room for a tunnel, with its lining and rock over that."""
        return self.measure_bore(0)[1] + LINING_METRES + ROOF_METRES

    def compute_step(self, cell: float) -> float:
        """Return the most metres between two points of its course."""
        width = float(self.feature.widths.min())
        return max(min(width / 2, _LONGEST_STEP), width / 8, cell / 4)

    def compute_half_bed(self, cell: float) -> float:
        return float(self.feature.widths.max()) / 2 + QUAD_DIAGONAL * cell


@lru_cache(maxsize=1024)
def find_design(feature: Feature) -> Design:
    # Rounded, so that widening it at one point does not change it all along.
    mean = float(feature.widths.mean())
    return Design(feature, mean if mean < 2 * TRAIL_BELOW else round(mean))
