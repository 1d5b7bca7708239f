"""The meshes that courses add to the ground, for the scene and for exports alike."""

import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from weakref import ref

import numpy as np

from ..geometry.drawn import mark_touching
from ..geometry.strips import Strips, join_strips
from ..look.coverings import FIELDS, ROWS, YARDS
from ..maps.world import World
from ..memo import OwnedMemo
from ..numerics.arrays import Array
from ..numerics.polylines import find_window
from ..query.terrain import Terrain
from . import ALL_KINDS
from .common.contract import measure_ground
from .common.course import Course, select_touching
from .common.dress import find_dress
from .common.row_lines import Row
from .common.stand import Stand
from .rows.pieces import build_pieces

_PARTS = OwnedMemo[dict[str, Strips]]()
_LISTED, _ROWS = OwnedMemo[Sequence[Row]](), OwnedMemo[Strips]()
_STANDS, _DRAPED = OwnedMemo[Sequence[Stand]](), OwnedMemo[dict[str, Strips]]()


def _build_parts(
    course: Course, earlier: Sequence[Course], later: Sequence[Course], sizes: Sequence[float]
) -> dict[str, Strips]:
    """Return a course's finished part of each mesh. `sizes` are a quad's and the map's two."""

    def build() -> dict[str, Strips]:
        build_own, (cell, *extent) = ALL_KINDS[course.kind].build_meshes, sizes
        parts = build_own(course, earlier, later, cell) if build_own else {}
        return {name: join_strips(own).finish(*extent) for name, own in parts.items() if own}

    return _PARTS.recall(course, ([*map(ref, earlier)], [*map(ref, later)], sizes), build)


def build_meshes(
    world: World, courses: Iterable[Course], kinds: Iterable[str] = ALL_KINDS
) -> dict[str, Strips]:
    """Return every mesh of these kinds by name, even if it has no faces."""
    courses, size = list(courses), world.settings.tile_size
    sizes = [size / world.settings.resolution, *np.multiply(world.extent, size).tolist()]
    parts: dict[str, list[Strips]] = {}
    for kind in (ALL_KINDS[name] for name in kinds if ALL_KINDS[name].build_meshes):
        parts |= {name: [] for name in kind.coverings}
        seen = [each for each in courses if each.kind in (kind.name, *kind.meshes_depend_on)]
        boxes = np.array([each.box for each in seen])
        for n, course in ((n, each) for n, each in enumerate(seen) if each.kind == kind.name):
            near = np.flatnonzero(mark_touching(boxes, course.box)).tolist()
            earlier, later = [seen[k] for k in near if k < n], [seen[k] for k in near if k > n]
            for name, part in _build_parts(course, earlier, later, sizes).items():
                parts[name].append(part)
    return {name: join_strips(own) for name, own in parts.items()}


def _build_row_parts(
    row: Row, roads: Sequence[Course], z: Array, extent: Sequence[float]
) -> Strips:
    return _finish_on_ground(build_pieces(row, roads, z), extent)


def _finish_on_ground(parts: Iterable[Strips], extent: Sequence[float]) -> Strips:
    whole = join_strips(parts)
    return whole.select_faces(np.isfinite(whole.points[whole.faces, 2]).all(axis=1)).finish(*extent)


def _build_rows(world: World, courses: Iterable[Course], ground: Terrain) -> Strips:
    """Return the fences, walls and the like."""
    courses, parts = list(courses), []
    extent = np.multiply(world.extent, world.settings.tile_size).tolist()
    for row, in_the_way in list_rows(courses):
        if row.is_built:
            z = measure_ground(ground, row.line)
            inputs = z.tobytes(), [*map(ref, in_the_way)], extent
            parts.append(
                _ROWS.recall(row, inputs, partial(_build_row_parts, row, in_the_way, z, extent))
            )
    return join_strips(parts)


def _drape(world: World, course: Course, ground: Terrain) -> dict[str, Strips]:
    drape, size = ALL_KINDS[course.kind].drape, world.settings.tile_size
    cell, extent = size / world.settings.resolution, np.multiply(world.extent, size).tolist()
    x, y = (
        ground.origin[0] + np.arange(ground.heights.shape[1]) * cell,
        ground.origin[1] - np.arange(len(ground.heights)) * cell,
    )
    under = ground.heights[find_window(x, y, course.box)]

    def build() -> dict[str, Strips]:
        parts = drape(course, partial(measure_ground, ground), cell) if drape else {}
        return {name: _finish_on_ground(own, extent) for name, own in parts.items()}

    return _DRAPED.recall(course, (zlib.crc32(under.tobytes()), cell, extent), build)


def select_grounded(courses: Collection[Course]) -> list[Course]:
    """Return the courses that have meshes which follow the finished ground."""
    names = {row.name for row, _ in list_rows(courses) if row.is_built}
    return [each for each in courses if each.feature.name in names or ALL_KINDS[each.kind].drape]


def build_grounded(world: World, courses: Collection[Course], ground: Terrain) -> dict[str, Strips]:
    """Return those meshes by name, as far as there is ground under them."""
    draped = {each: _drape(world, each, ground) for each in courses if ALL_KINDS[each.kind].drape}
    yards = join_strips(each[YARDS] for each in draped.values())
    # Under snow no crop shows.
    fields = join_strips(e[FIELDS] for k, e in draped.items() if not find_dress(world, k).is_snowy)
    return {YARDS: yards, FIELDS: fields, ROWS: _build_rows(world, courses, ground)}


def list_stands(course: Course) -> Sequence[Stand]:
    return _STANDS.recall(course, None, partial(ALL_KINDS[course.kind].list_stands, course))


def list_rows(courses: Collection[Course]) -> Iterator[tuple[Row, list[Course]]]:
    """Yield each row of any course, with the courses near it that it may have to leave gaps for."""
    for course in courses:
        for row in _LISTED.recall(course, None, partial(ALL_KINDS[course.kind].list_rows, course)):
            yield (
                row,
                [e for e in select_touching(courses, course.box) if e.kind in row.gives_way_to],
            )
