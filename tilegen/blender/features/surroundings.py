"""What villages must know of the scene: locks, and the user's buildings and other objects."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object

from ...features.common.course import Course, Courses, enclose_line
from ...features.common.site import Surroundings
from ...features.growing import list_grown
from ...features.settlements.things import What, note_objects
from ...geometry.drawn import mark_touching
from ...numerics.arrays import Array, transformed
from ..data.family import index_children
from ..data.models import list_parts, load_users_models, read_outline
from ..data.record import PROPERTY
from ..data.tile import SCATTER_KEY
from ..data.transforms import get_matrix
from ..terrain.reader import TerrainReader
from ..terrain.scatter_points import REAL_OF, find_scatter_points
from ..terrain.terrain import SceneTerrain

_SMALLEST_METRES, _LARGEST_METRES, _HEADROOM_METRES = 1.5, 300, 10
"""Of an object that takes a plot, and how far over or under the ground one is out of the way."""


def _measure_models(name: str, library: str | None) -> list[tuple[float, float]]:
    children = index_children()
    outlines = (read_outline(each, children) for each in load_users_models(name, library))
    return [(np.ptp(e[:, 0]), np.ptp(e[:, 1])) if len(e) else (0, 0) for e in outlines]


def read_surroundings(terrain: SceneTerrain) -> Surroundings:
    holders = TerrainReader(terrain).holders
    if not list_grown(terrain.record.world):
        return Surroundings(terrain.find_locked(holders))
    real = {k for k, e in find_scatter_points(terrain.bystanders, holders).items() if e.is_real}
    return Surroundings(terrain.find_locked(holders) | real, _measure_models)


def _list_boxes(terrain: SceneTerrain, obj: Object) -> Iterator[Array]:
    """Yield the corners of each part's bounding box, in the terrain's space."""
    for part, matrix in list_parts(obj):
        is_line = part.type == "CURVE" and not (part.data.bevel_depth or part.data.extrude)
        if not is_line:
            yield transformed(
                terrain.inverse_frame @ get_matrix(obj) @ matrix, np.array(part.bound_box)
            )


def _find_footprint(corners: Array) -> Array | None:
    """Return a rectangle round a box seen from above, along its longest side."""
    places = corners[:, :2] @ (1, 1j)
    sides = places[[1, 3, 4]] - places[0]
    if not _SMALLEST_METRES < abs(way := sides[np.abs(sides).argmax()]) < _LARGEST_METRES:
        return None
    own = places / (way := way / abs(way))
    x, y = ([axis.min(), axis.max() + 0.01] for axis in (own.real, own.imag))
    return way * (np.take(x, [0, 1, 1, 0]) + 1j * np.take(y, [0, 0, 1, 1]))


def _stands_on(course: Course, heights: Array, outline: Array) -> bool:
    if not mark_touching(enclose_line(outline, 0), course.box)[0]:
        return False
    ground = course["ground"][course["what"] != What.OBJECT]
    level = ground[np.abs(course.line[: len(ground)] - outline.mean()).argmin()]
    return bool(heights.min() - _HEADROOM_METRES < level < heights.max() + _HEADROOM_METRES)


def vacate_plots(terrain: SceneTerrain, courses: Courses) -> Courses:
    """Return the courses, with nothing where an object of the user's stands."""
    if all(each.feature.syntax.is_drawn for each in courses.values()):
        return courses
    own = (e for e in terrain.bystanders if not {PROPERTY, SCATTER_KEY, REAL_OF} & set(e.keys()))
    own = (
        each for each in own if not (each.hide_render or (each.parent and REAL_OF in each.parent))
    )
    boxes = [box for obj in own for box in _list_boxes(terrain, obj)]
    footprints = [(box[:, 2], e) for box in boxes if (e := _find_footprint(box)) is not None]
    result = dict(courses)
    for name, course in ((k, e) for k, e in courses.items() if not e.feature.syntax.is_drawn):
        near = [e for z, e in footprints if _stands_on(course, z, e)]
        result[name] = note_objects(course, near)
    return result
