"""Grading courses into the ground, and how far that may take it."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..geometry.symmetry import flips, pieces
from ..geometry.tile_rect import TileRect
from ..look.channels import FEATURE_LAYERS, FEATURE_RISE
from ..maps.world import World
from ..numerics import mirror
from ..numerics.arrays import Array
from ..numerics.filters import grow
from ..numerics.sample_grid import SampleGrid
from . import KINDS
from .course import Course, select_touching
from .planning import list_features
from .works import Works

_LEAST_BANK, _BANK_PER_WIDTH, _RISE_MARGIN = 2, 2, 1.5
"""The room left for banks, in metres and in widths of a bed, and the factor on a rise."""
_MIRROR_BLEND_CELLS = 3


def estimate_height_range(world: World) -> tuple[float, float]:
    """Return the lowest and highest ground that the maps and the features allow, in metres."""
    low, high = world.height_range
    if not (features := list_features(world)):
        return low, high
    greatest = {name: np.zeros(3) for name in KINDS}
    for feature in features:
        fixed = np.array([*feature.heights, dict(feature.values).get("level")], float)
        low, high = np.fmin.reduce(fixed, initial=low), np.fmax.reduce(fixed, initial=high)
        relief = KINDS[feature.kind].estimate_relief(feature)
        greatest[feature.kind] = np.maximum(greatest[feature.kind], relief)
    # Features of different kinds may stand on one another.
    rise, drop, bed_width = np.sum(list(greatest.values()), axis=0)
    banks = _LEAST_BANK + _BANK_PER_WIDTH * bed_width
    return float(low - banks - drop), float(max(high, world.sea) + (banks + _RISE_MARGIN * rise))


def _grade_grid(
    world: World, courses: Sequence[Course], grid: SampleGrid, inputs: Iterable[Array]
) -> dict[str, Array]:
    size, (ground, variant_rise, water) = world.settings.tile_size, inputs
    works = Works(
        x=grid.x * size,
        y=-grid.y * size,
        cell=size / world.settings.resolution,
        seed=world.settings.seed,
        heights=ground.astype(np.float32),
        variant_rise=variant_rise,
        water=water.copy(),
        firm=np.zeros(grid.shape, bool),
        layers={name: np.zeros(grid.shape, np.float32) for name in FEATURE_LAYERS},
    )
    for course in select_touching(courses, np.r_[works.x[[0, -1]], works.y[[-1, 0]]]):
        if (nearby := works.crop(course.box)).heights.size:
            KINDS[course.kind].grade(course, nearby)
    return works.layers | {FEATURE_RISE: works.heights - ground}


def grade_courses(
    world: World,
    courses: Iterable[Course],
    rect: TileRect,
    ground: Array,
    variant_rise: Array,
    water: Array,
    part: TileRect | None = None,
) -> dict[str, Array]:
    """Return the features' rise and layers by name, over a rectangle or a `part` of it.

    `variant_rise` is what variants added to its `ground`, and `water` the water's height or -inf.
    """
    courses, part = list(courses), part or rect
    inputs = [each[rect.window(part)] for each in (ground, variant_rise, grow(water))]
    if not flips(world):
        return _grade_grid(world, courses, part.grid, inputs)
    # An image is graded in its original's place, so that the two come out the same.
    layers = {name: np.zeros(part.shape, np.float32) for name in (*FEATURE_LAYERS, FEATURE_RISE)}
    for piece in pieces(world, part.grid, _MIRROR_BLEND_CELLS / rect.resolution):
        mirrored = (mirror.flipped(each[piece.window], piece.flip) for each in inputs)
        for name, values in _grade_grid(world, courses, piece.source, mirrored).items():
            piece.mix(layers[name], values)
    return layers
