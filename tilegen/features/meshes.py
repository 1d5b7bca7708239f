"""The meshes and the water that courses add to the ground, for the scene and for exports alike."""

from collections.abc import Iterable

import numpy as np

from ..geometry.strips import Strips, join_strips
from ..look.water_surfaces import NO_WATER, WaterSurface
from ..maps.world import World
from . import KINDS
from .course import Course


def build_meshes(
    world: World, courses: Iterable[Course], kinds: Iterable[str] = KINDS
) -> dict[str, Strips]:
    """Return every mesh of these kinds by name, even if it has no faces."""
    courses, size = list(courses), world.settings.tile_size
    extent = np.multiply(world.extent, size).tolist()
    return {
        name: join_strips(parts).finish(*extent)
        for kind in kinds
        if (build := KINDS[kind].build_meshes)
        for name, parts in build(courses, size / world.settings.resolution).items()
    }


def build_drawn_water(world: World, courses: Iterable[Course]) -> WaterSurface:
    """Return the water of all the courses as one surface."""
    cell = world.settings.tile_size / world.settings.resolution
    sheets = (build(each, cell) for each in courses if (build := KINDS[each.kind].build_water))
    return sum(sheets, NO_WATER).on_map(world)
