"""The meshes and the water that courses add to the ground, for the scene and for exports alike."""

from collections.abc import Iterable, Sequence
from weakref import ref

import numpy as np

from ..geometry.drawn import mark_touching
from ..geometry.strips import Strips, join_strips
from ..look.water_surfaces import NO_WATER, WaterSurface
from ..maps.world import World
from ..memo import OwnedMemo
from . import KINDS
from .course import Course

_PARTS = OwnedMemo[dict[str, Strips]]()


def _build_parts(
    course: Course, earlier: Sequence[Course], later: Sequence[Course], sizes: Sequence[float]
) -> dict[str, Strips]:
    """Return a course's finished part of each mesh. `sizes` are a quad's and the map's two."""

    def build() -> dict[str, Strips]:
        build_own, (cell, *extent) = KINDS[course.kind].build_meshes, sizes
        parts = build_own(course, earlier, later, cell) if build_own else {}
        return {name: join_strips(own).finish(*extent) for name, own in parts.items() if own}

    return _PARTS.recall(course, ([*map(ref, earlier)], [*map(ref, later)], sizes), build)


def build_meshes(
    world: World, courses: Iterable[Course], kinds: Iterable[str] = KINDS
) -> dict[str, Strips]:
    """Return every mesh of these kinds by name, even if it has no faces."""
    courses, size = list(courses), world.settings.tile_size
    sizes = [size / world.settings.resolution, *np.multiply(world.extent, size).tolist()]
    parts: dict[str, list[Strips]] = {}
    for kind in (KINDS[name] for name in kinds if KINDS[name].build_meshes):
        parts |= {name: [] for name in kind.coverings}
        seen = [each for each in courses if each.kind in (kind.name, *kind.meshes_depend_on)]
        boxes = np.array([each.box for each in seen])
        for n, course in ((n, each) for n, each in enumerate(seen) if each.kind == kind.name):
            near = np.flatnonzero(mark_touching(boxes, course.box)).tolist()
            earlier, later = [seen[k] for k in near if k < n], [seen[k] for k in near if k > n]
            for name, part in _build_parts(course, earlier, later, sizes).items():
                parts[name].append(part)
    return {name: join_strips(own) for name, own in parts.items()}


def build_drawn_water(world: World, courses: Iterable[Course]) -> WaterSurface:
    """Return the water of all the courses as one surface."""
    cell = world.settings.tile_size / world.settings.resolution
    sheets = (build(each, cell) for each in courses if (build := KINDS[each.kind].build_water))
    return sum(sheets, NO_WATER).on_map(world)
