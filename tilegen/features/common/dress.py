"""The climate and season in which a course's items and fields show."""

import numpy as np

from ...maps.world import World
from ...project.climates import Dress
from .course import Course


def find_dress(world: World, course: Course) -> Dress:
    """Return one dress for all of a course's items: its own type's, or that at its middle."""
    place = course.line[len(course.line) // 2] / world.settings.tile_size
    x, y = np.clip([place.real, -place.imag], 0, (world.columns - 1, world.rows - 1)).astype(int)
    named = (each for each in world.types if each.name == course.feature.table.get("type"))
    return world.dress_of(next(named, world.type_of((x, y))), float(np.median(course["ground"])))
