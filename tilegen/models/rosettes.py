"""Plants whose leaves all spring from one point: palms, bananas, agaves and reeds."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..geometry.rays import UP, unit
from ..numerics.arrays import Array
from . import plant_pictures as cells
from .shape import GOLDEN_ANGLE, Cell, ModelVariant, Shape, curves, level, merged, sheets, tubes


class Rosette(NamedTuple):
    """Lengths are in metres, and angles in radians over the horizon."""

    stem: float
    girth: float
    leaves: int
    length: float
    width: float
    lowest: float
    """The angle at which its oldest leaf sets out. The youngest stands nearly upright."""
    sag: float
    """By which angle a leaf bends down along its length."""
    leaf: Cell
    lean: float = 0
    fold: float = 0.35
    """How far a leaf's edges hang below its rib, as a share of its half-width."""
    spread: float = 0
    """How far from its middle leaves may be rooted."""
    bark: Cell = cells.ROUGH_BARK


def trace_stem(kind: Rosette, count: int) -> tuple[Array, Array]:
    """Return points and radii from 1 m under the ground to its crown."""
    t = np.linspace(0, 1, count - 1)
    path = np.column_stack([kind.lean * kind.stem * t * (2 - t), 0 * t, kind.stem * t])
    return np.vstack([-UP, path]), kind.girth * np.append(1.6, 0.8 + 0.7 * (1 - t) ** 6)


def spread_leaves(rng: Generator, kind: Rosette, rows: int, widths: Array | float = 1) -> Array:
    """Return a grid of three columns for each leaf. `widths` are shares, one for each row."""
    count = kind.leaves
    out = level(GOLDEN_ANGLE * np.arange(count) + rng.normal(0, 0.2, count))
    angles = np.linspace(kind.lowest, 1.4, count)[:, None] + rng.normal(0, 0.08, (count, 1))
    half = kind.length * rng.uniform(0.4, 0.55, (count, 1))
    first, second = (out * np.cos(e) + UP * np.sin(e) for e in (angles, angles - kind.sag))
    start = trace_stem(kind, 3)[0][-1] + out * kind.spread * rng.random((count, 1)) - 0.15 * UP
    ribs = curves(start, start + half * first, start + half * (first + second), rows)
    aside = np.cross(out, UP)[:, None]
    half_widths = np.broadcast_to(kind.width / 2 * np.asarray(widths), rows)[:, None]
    hang = kind.fold * np.cross(aside, unit(np.gradient(ribs, axis=1)))
    left, right = (ribs + (side * aside - hang) * half_widths for side in (-1, 1))
    return np.stack([left, ribs, right], axis=2)


def _build_form(seed: int, kind: Rosette, rows: int, sides: int) -> Shape:
    grids = spread_leaves(np.random.default_rng(seed), kind, rows)
    outward = grids - trace_stem(kind, 3)[0][-1]
    shade = 0.6 + 0.5 * np.linalg.norm(outward, axis=-1) / kind.length
    crown = sheets(grids, kind.leaf, 0.6 * unit(outward + 1e-3 * UP) + UP)
    crown = crown._replace(shade=shade.clip(0, 1).ravel())
    if not kind.stem:
        return crown
    path, radii = trace_stem(kind, 2 * rows - 2)
    return merged([tubes(path[None], radii, sides, kind.bark), crown])


def build_rosette(rng: Generator, kind: Rosette) -> ModelVariant:
    seed = int(rng.integers(2**31))
    return ModelVariant(_build_form(seed, kind, 6, 8), _build_form(seed, kind, 3, 4))


PALMS = (
    Rosette(11, 0.2, 24, 5.0, 1.9, -0.5, 1.15, cells.FROND, lean=0.2),
    Rosette(15, 0.21, 22, 5.2, 1.9, -0.6, 1.1, cells.FROND, lean=0.08),
    Rosette(6.5, 0.27, 30, 4.4, 1.5, -0.4, 0.8, cells.FROND, lean=0.03),
)
CYCADS = (
    Rosette(0.5, 0.14, 15, 2.2, 0.85, 0.3, 0.9, cells.FROND),
    Rosette(1.5, 0.11, 13, 2.3, 0.9, 0.2, 1.2, cells.FROND, lean=0.1),
)
BANANAS = (Rosette(1.9, 0.11, 10, 2.9, 0.75, 0.35, 1.2, cells.PADDLE, bark=cells.PALE_BARK),)
AGAVES = (Rosette(0, 0, 24, 1.5, 0.26, 0.3, 0.15, cells.BLADE, fold=-0.5),)
REEDS = (
    Rosette(0, 0, 9, 2.4, 0.65, 1.3, 0.1, cells.REEDS, fold=0.5, spread=0.9),
    Rosette(0, 0, 7, 1.7, 0.5, 1.15, 0.2, cells.REEDS, fold=0.5, spread=0.7),
)
