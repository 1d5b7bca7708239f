"""Surfaces painted by hand: what a stroke leaves on the ground.

A tile keeps each painted surface's share as a layer. They add up to 1 at most, and lie over all
that tilegen works out.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..geometry.round_brush import RoundBrush
from ..look.channels import PAINTED_HOLE
from ..numerics.arrays import Array
from .catalogue import SURFACES

HOLE, NO_HOLE = "hole", "no hole"
"""What the brush takes as a surface, to open the ground and to close it. No other paint changes."""
PAINT_LAYERS = {name: f"paint_{name}" for name in SURFACES} | {HOLE: PAINTED_HOLE}
_STEPS = 256


@dataclass(frozen=True)
class SurfaceBrush(RoundBrush):
    surface: str | None
    """None erases."""
    width: float
    strength: float = 1


def repainted(layers: Mapping[str, Array], share: Array, surface: str | None) -> dict[str, Array]:
    """Return the layers with `share` of each vertex given to a surface, or back to tilegen.

    Those that end up empty are left out. Rounding down lets repeated erasing reach zero.
    """
    is_hole = surface in (HOLE, NO_HOLE)
    covered = {name for name in layers if not surface or (name == PAINTED_HOLE) == is_hole}
    mixed = {name: each * (1 - share * (name in covered)) for name, each in layers.items()}
    if surface and surface != NO_HOLE:
        mixed[PAINT_LAYERS[surface]] = mixed.get(PAINT_LAYERS[surface], 0) + share
    rounded = {
        name: np.where(share > 0, np.floor(each * _STEPS + 1e-3) / _STEPS, each).astype(np.float32)
        for name, each in mixed.items()
    }
    return {name: each for name, each in rounded.items() if each.any()}
