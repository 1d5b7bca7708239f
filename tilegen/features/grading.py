"""Grading courses into the ground."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..geometry.symmetry import flips, pieces
from ..geometry.tile_rect import TileRect
from ..look.channels import DRAWN_DEPTH, FEATURE_LAYERS, FEATURE_RISE
from ..maps.world import World
from ..numerics import mirror
from ..numerics.arrays import Array
from ..numerics.filters import grow
from ..numerics.sample_grid import SampleGrid
from . import ALL_KINDS
from .common.course import Course, select_touching
from .common.site import Grids, Site, compute_water_heights
from .common.works import Works

_MIRROR_BLEND_CELLS = 3


def _grade_grid(
    world: World, courses: Sequence[Course], grid: SampleGrid, inputs: Iterable[Array]
) -> dict[str, Array]:
    size, (ground, variant_rise, eroded, water) = world.settings.tile_size, inputs
    works = Works(
        x=grid.x * size,
        y=-grid.y * size,
        cell=size / world.settings.resolution,
        seed=world.settings.seed,
        heights=ground.astype(np.float32),
        variant_rise=variant_rise.copy(),
        eroded=eroded.copy(),
        water=water.copy(),
        firm=np.zeros(grid.shape, bool),
        layers={name: np.zeros(grid.shape, np.float32) for name in FEATURE_LAYERS},
    )
    for course in select_touching(courses, np.r_[works.x[[0, -1]], works.y[[-1, 0]]]):
        if (nearby := works.crop(course.box)).heights.size:
            ALL_KINDS[course.kind].grade(course, nearby)
    return works.layers | {FEATURE_RISE: works.heights - ground}


def grade_courses(
    world: World,
    courses: Iterable[Course],
    rect: TileRect,
    ground: Array,
    variant_rise: Array,
    water: Array,
    part: TileRect | None = None,
    eroded: Array | float = 0.0,
) -> dict[str, Array]:
    """Return the features' rise and layers by name, over a rectangle or a `part` of it.

    `variant_rise` and `eroded` are what variants and Erode added to its `ground`, and `water` is
    the water's height or -inf.
    """
    courses, part = list(courses), part or rect
    grids = ground, variant_rise, np.broadcast_to(eroded, ground.shape), grow(water)
    inputs = [each[rect.window(part)] for each in grids]
    if not flips(world):
        return _grade_grid(world, courses, part.grid, inputs)
    # An image is graded in its original's place, so that the two come out the same. They are
    # mixed in double precision, or the order of mixing would show in the last bit.
    layers = {name: np.zeros(part.shape) for name in (*FEATURE_LAYERS, FEATURE_RISE)}
    for piece in pieces(world, part.grid, _MIRROR_BLEND_CELLS / rect.resolution):
        mirrored = (mirror.flipped(each[piece.window], piece.flip) for each in inputs)
        for name, values in _grade_grid(world, courses, piece.source, mirrored).items():
            piece.mix(layers[name], values)
    return {name: values.astype(np.float32) for name, values in layers.items()}


def add_works(site: Site, courses: Iterable[Course]) -> Site:
    """Return a site with these courses graded into it, and their rivers as its water."""
    world, size = site.world, site.world.settings.tile_size
    if not (works := [each for each in courses if ALL_KINDS[each.kind].has_heights]):
        return site

    def grade(rect: TileRect, heights: Array, depth: Array | float) -> Grids:
        box = np.array([rect.x, rect.x + rect.columns, -rect.y - rect.rows, -rect.y]) * size
        if not (near := select_touching(works, box)):
            return heights, depth
        water = compute_water_heights(world, heights, depth)
        layers = grade_courses(world, near, rect, heights, np.zeros_like(heights), water)
        rise = layers[FEATURE_RISE]
        left = np.where(np.asarray(depth) > 0, depth - rise, 0)
        return heights + rise, np.maximum(left, layers[DRAWN_DEPTH])

    return site.regrade(grade)
