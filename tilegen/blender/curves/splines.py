"""One spline of a curve object as a line of points."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from bpy.types import Spline

from ...files.limits import MAX_POINTS
from ...numerics import nurbs
from ...numerics.arrays import Array, transformed

RADIUS, WEIGHT, TILT = 3, 4, 5
"""The columns of a line, after x, y and z."""
_STRAY, _RADIUS_STRAY, _TILT_STRAY = 0.05, 0.02, 0.01
"""The metres by which a line may leave its curve, and by how much radius and tilt may differ."""
_PLACE, _BEZIER_PLACES = (("co", 4),), (("handle_left", 3), ("co", 3), ("handle_right", 3))
_EXTRAS = ("radius", 1), ("weight_softbody", 1), ("tilt", 1)
"""The properties of points that are read, each with its count of numbers."""


def _read_floats(points: Any, name: str, columns: int) -> Array:
    values = np.empty(len(points) * columns, np.float32)
    points.foreach_get(name, values)
    return values


def read_points(points: Any, name: str, columns: int = 1) -> Array:
    """Return a property of a spline's points, with a row for each point."""
    return _read_floats(points, name, columns).reshape(-1, columns).astype(float)


def _read_controls(spline: Spline) -> Array:
    """Return x, y, z, radius, Weight, tilt and NURBS weight. A Bézier point has its handles too."""
    points = spline.bezier_points if spline.type == "BEZIER" else spline.points
    extras = [read_points(points, *each) for each in _EXTRAS]
    if spline.type != "BEZIER":
        place = read_points(points, *_PLACE[0])
        return np.hstack([place[:, :3], *extras, place[:, 3:]])
    places = np.hstack([read_points(points, *each) for each in _BEZIER_PLACES])
    extras.append(np.ones((len(points), 1)))
    return np.hstack([places.reshape(-1, 3), np.hstack(extras).repeat(3, axis=0)])


def compute_stamp(spline: Spline) -> Hashable:
    """Return all that `sample_spline` reads of a spline, as a value that is quick to get."""
    is_bezier = (kind := spline.type) == "BEZIER"
    points, places = (
        (spline.bezier_points, _BEZIER_PLACES) if is_bezier else (spline.points, _PLACE)
    )
    values = b"".join([_read_floats(points, *each).tobytes() for each in (*places, *_EXTRAS)])
    switches = spline.use_cyclic_u, spline.use_endpoint_u, spline.use_bezier_u
    return kind, spline.order_u, switches, values


def _sample_bezier(rows: Array, cyclic: bool, tolerance: Array) -> Array:
    rows = (np.vstack([rows, rows[:3]]) if cyclic else rows)[1:-1]
    # Radius, Weight and tilt run evenly from one point to the next.
    along = np.arange(len(rows))
    for column in (RADIUS, WEIGHT, TILT):
        rows[:, column] = np.interp(along, along[::3], rows[::3, column])
    knots = nurbs.knots(len(rows), 4, cyclic=False, endpoint=True, bezier=True)
    return nurbs.sampled(rows, np.ones(len(rows)), knots, 4, tolerance, MAX_POINTS)


def _sample_nurbs(spline: Spline, rows: Array, weights: Array, tolerance: Array) -> Array:
    order, cyclic = min(spline.order_u, len(rows)), spline.use_cyclic_u
    knots = nurbs.knots(len(rows), order, cyclic, spline.use_endpoint_u, spline.use_bezier_u)
    wrapped = np.arange(len(knots) - order) % len(rows)
    return nurbs.sampled(
        rows[wrapped], weights[wrapped].clip(1e-6), knots, order, tolerance, MAX_POINTS
    )


def sample_spline(
    spline: Spline,
    matrix: Array,
    only_controls: bool,
    with_heights: bool = False,
    with_tilt: bool = False,
) -> Array:
    """Return rows of x, y, z, radius, Weight and tilt, moved by `matrix`.

    The line follows the curve, in height and tilt too if asked, or joins `only_controls`.
    A loop ends where it began.
    """
    controls = _read_controls(spline)
    rows = np.column_stack([transformed(matrix, controls[:, :3]), controls[:, 3:6]])
    points = rows[1::3] if spline.type == "BEZIER" else rows
    if only_controls or spline.type == "POLY" or len(points) < 2 or not np.isfinite(rows).all():
        return np.vstack([points, points[:1]]) if spline.use_cyclic_u else points
    tolerance = np.array(
        [
            _STRAY,
            _STRAY,
            _STRAY if with_heights else np.inf,
            _RADIUS_STRAY,
            np.inf,
            _TILT_STRAY if with_tilt else np.inf,
        ]
    )
    if spline.type == "BEZIER":
        line = _sample_bezier(rows, spline.use_cyclic_u, tolerance)
    else:
        line = _sample_nurbs(spline, rows, controls[:, 6], tolerance)
    return np.vstack([line[:-1], line[:1]]) if spline.use_cyclic_u else line
