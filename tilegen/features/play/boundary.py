"""A boundary: an outline that a walker cannot get out of. An export also puts walls on it."""

import numpy as np

from ...numerics.arrays import Array
from ...numerics.graphs import label_components
from ...numerics.polylines import along, divisions, encloses
from ...playtest.field import PlayField
from ...playtest.plates import Plates
from ...playtest.ways import Search, lay_way
from ...project.feature_settings import OUTLINE, Feature
from ..common.contract import PlayKind, Verdict
from ..common.course import Course
from .places import find_feet, make_path, plan, report


def _mark_crossed(plates: Plates, line: Array) -> Array:
    """Return a mask of the plates that any of these places lie on."""
    cells = (np.column_stack([line.real, -line.imag]) // plates.side).astype(int)
    tiles, is_crossed = cells // plates.count, np.zeros(len(plates.rects), bool)
    for key in plates.spans.keys() & set(map(tuple, tiles.tolist())):
        # A table of sums from the tile's corner gives the count within any plate at once.
        corner, span = np.multiply(key, plates.count), plates.spans[key]
        sums = np.zeros((plates.count + 1,) * 2, np.int32)
        sums[*(cells[(tiles == key).all(axis=1)] - corner + 1).T] = 1
        sums = sums.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)
        west, north, east, south = (plates.rects[span] - np.tile(corner, 2)).astype(int).T
        is_crossed[span] = (
            sums[east, south] - sums[west, south] > sums[east, north] - sums[west, north]
        )
    return is_crossed


def _find_home(plates: Plates, is_in: Array, outline: Feature, field: PlayField) -> int | None:
    """Return the plate of a marker within it, the start if that is, or else of its largest area."""
    markers = (
        e for e in field.world.features if e.kind == "marker" and encloses(outline.line, e.line)[0]
    )
    for marker in sorted(markers, key=lambda each: not each["start"]):
        x, y, z = find_feet(marker, field)[0]
        if found := plates.find(complex(x, y), z, plates.side):
            return found[0]
    if not is_in.any():
        return None
    parts = label_components(len(is_in), plates.links[:, is_in[plates.links].all(axis=0)])
    largest = parts == np.bincount(parts, plates.areas * is_in).argmax()
    return int((plates.areas * largest).argmax())


def check(course: Course, field: PlayField) -> Verdict:
    outline = course.feature
    plates, ring = (
        field.read_plates(field.find_tiles(outline.line)),
        np.append(outline.line, outline.line[0]),
    )
    middles = np.add(*plates.boxes) / 2
    is_crossed = _mark_crossed(plates, line := along(ring, divisions(ring, plates.side / 2)))
    if (home := _find_home(plates, encloses(outline.line, middles), outline, field)) is None:
        place = np.array([ring.real.mean(), ring.imag.mean(), np.nan])
        return report(
            course, "There is nowhere to stand", place, "Draw it round gentle, dry ground"
        )
    search = Search(plates, home, complex(middles[home]))
    is_reached = plates.components == plates.components[home]
    if (is_crossed & is_reached).any() and (leak := search.run(is_crossed)) is not None:
        exits = line[plates.clamp(np.array([leak]), line) == line]
        nearest = exits[np.abs(exits - search.entry[leak]).argmin()]
        own, places = np.array([home, leak]), np.array([middles[home], nearest])
        start, end = np.column_stack([places.real, places.imag, plates.measure(own, places)])
        way = lay_way(plates, search.trace(leak), start, end)
        return report(
            course, "One can walk out", end, "Close it with a cliff, a wall or water", way
        )
    hectares = plates.areas[is_reached].sum() * field.unit**2 / 1e4
    path = make_path(np.vstack([course.points, course.points[:1]]))
    return Verdict("boundary", True, f"It holds a walker within {hectares:.3g} ha", path=path)


KIND = PlayKind(
    name="boundary",
    label="Boundary",
    icon="MESH_PLANE",
    hint="Click the corners of the ground that a player must stay on",
    promise="a walker inside cannot leave",
    shape=OUTLINE,
    plan=plan,
    check=check,
)
