"""Repeating a course on the images of a symmetric world."""

from ...geometry.drawn import flipped, images_of
from ...maps.world import World
from ...numerics.mirror import Flip
from ...project.feature_settings import Feature
from .course import Course, Courses

_HANDED_COLUMNS = ("tilt", "side", "bank", "slope", "bench")


def _mirror_course(world: World, course: Course, image: Feature, flip: Flip) -> Course:
    sign = -1 if flip[0] != flip[1] else 1
    columns = {k: v * sign if k in _HANDED_COLUMNS else v for k, v in course.columns.items()}
    return Course(image, flipped(world, course.line, flip), columns)


def add_course(world: World, courses: Courses, course: Course) -> None:
    """Put a course and its mirror images among the others."""
    courses[course.feature.name] = course
    for image, flip in images_of(world, course.feature):
        courses[image.name] = _mirror_course(world, course, image, flip)
