"""One spline of a curve object as a line of points."""

import zlib
from typing import Any

import numpy as np
from bpy.types import Spline

from ...files.limits import MAX_POINTS
from ...numerics import nurbs
from ...numerics.arrays import Array, transformed

RADIUS, WEIGHT = 3, 4
"""The columns of a line, after x, y and z."""
_STRAY, _RADIUS_STRAY = 0.05, 0.02
"""The metres by which a line may leave its curve, and by how much its radius may differ."""


def read_points(points: Any, name: str, columns: int = 1) -> Array:
    """Return a property of a spline's points, with a row for each point."""
    values = np.empty((len(points), columns), np.float32)
    points.foreach_get(name, values.ravel())
    return values.astype(float)


def _read_controls(spline: Spline) -> Array:
    """Return x, y, z, radius, Weight and NURBS weight. A Bézier point has its handles around it."""
    if spline.type != "BEZIER":
        points = spline.points
        place = read_points(points, "co", 4)
        extras = [read_points(points, "radius"), read_points(points, "weight_softbody")]
        return np.hstack([place[:, :3], *extras, place[:, 3:]])
    points = spline.bezier_points
    places = np.hstack(
        [read_points(points, name, 3) for name in ("handle_left", "co", "handle_right")]
    )
    extras = [
        read_points(points, "radius"),
        read_points(points, "weight_softbody"),
        np.ones((len(points), 1)),
    ]
    return np.hstack([places.reshape(-1, 3), np.hstack(extras).repeat(3, axis=0)])


def compute_stamp(spline: Spline) -> object:
    """Return a value that changes with the spline's shape."""
    switches = spline.use_cyclic_u, spline.use_endpoint_u, spline.use_bezier_u
    return spline.type, spline.order_u, switches, zlib.crc32(_read_controls(spline).tobytes())


def _sample_bezier(rows: Array, cyclic: bool, tolerance: Array) -> Array:
    rows = (np.vstack([rows, rows[:3]]) if cyclic else rows)[1:-1]
    # Radius and Weight run evenly from one point to the next.
    along = np.arange(len(rows))
    for column in (RADIUS, WEIGHT):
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


def sample_spline(spline: Spline, matrix: Array, only_controls: bool, with_heights: bool) -> Array:
    """Return rows of x, y, z, radius and Weight, moved by `matrix`. A loop ends where it began.

    The line follows the curve, in height too if `with_heights`, or joins `only_controls`.
    """
    controls = _read_controls(spline)
    rows = np.column_stack([transformed(matrix, controls[:, :3]), controls[:, 3:5]])
    points = rows[1::3] if spline.type == "BEZIER" else rows
    if only_controls or spline.type == "POLY" or len(points) < 2 or not np.isfinite(rows).all():
        return np.vstack([points, points[:1]]) if spline.use_cyclic_u else points
    tolerance = np.array(
        [_STRAY, _STRAY, _STRAY if with_heights else np.inf, _RADIUS_STRAY, np.inf]
    )
    if spline.type == "BEZIER":
        line = _sample_bezier(rows, spline.use_cyclic_u, tolerance)
    else:
        line = _sample_nurbs(spline, rows, controls[:, 5], tolerance)
    return np.vstack([line[:-1], line[:1]]) if spline.use_cyclic_u else line
