"""New curve objects for features, and laying them on the ground."""

import hashlib
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene

from ...features import KINDS
from ...geometry.tile_rect import TileRect
from ...numerics.arrays import Array, transformed, translation
from ...project.feature_settings import Feature
from ..data import journal
from ..data.feature_curve import FEATURE, mark_fixed_points, set_keys
from ..data.record import PROPERTY
from ..data.tile import create_collection
from ..data.transforms import get_shown_matrix, place
from ..terrain.reader import TerrainReader
from .radii import NOTE, note_radii
from .reading import SceneCurves
from .splines import read_points

_FREE_WEIGHT = 0.01
"""The Weight of a point whose height is not fixed. Blender's field goes no lower."""
_ON_GROUND = 0.01
"""Metres from the ground within which a point stays as it is."""


def _ensure_collection(scene: Scene) -> Collection:
    """Return the Features collection, or a new one if there is none in sight."""
    for layer in bpy.context.view_layer.layer_collection.children:
        if layer.collection.get(PROPERTY) == "features" and not layer.exclude:
            return layer.collection
    return create_collection(scene.collection, "Features")


def add_curve(curves: SceneCurves, name: str, kind: str, points: Array, smooth: bool) -> Object:
    """Add a feature's curve through (n, 3) points in the terrain's space."""
    # It turns and scales about its middle. Whole metres cost the points no digits.
    x, y, _ = ((points.min(axis=0) + points.max(axis=0)) / 2).round()
    points = points - (x, y, 0)
    data = bpy.data.curves.new(name, "CURVE")
    data.dimensions = "3D"
    spline = data.splines.new("BEZIER" if smooth else "POLY")
    spline.use_cyclic_u = KINDS[kind].shape.is_closed
    controls = spline.bezier_points if smooth else spline.points
    controls.add(len(points) - 1)
    controls.foreach_set("co", (points if smooth else np.insert(points, 3, 1, axis=1)).ravel())
    controls.foreach_set("radius", np.ones(len(points)))
    controls.foreach_set("weight_softbody", np.full(len(points), _FREE_WEIGHT))
    for point in spline.bezier_points:
        point.handle_left_type = point.handle_right_type = "AUTO"
    obj = bpy.data.objects.new(name, data)
    # In front, since a line between two points on the ground runs through the hills between them.
    obj.hide_render = obj.show_in_front = True
    _ensure_collection(curves.scene).objects.link(obj)
    place(obj, curves.frame @ translation((x, y, 0)))
    set_keys(obj, kind=kind, terrain=curves.id, on_ground=None if smooth else True)
    note_radii(obj)
    return obj


def compute_fingerprint(feature: Feature) -> str:
    """Return a hash of all that a feature is. Curves store it, so it must never change."""
    return hashlib.sha256(repr(feature).encode()).hexdigest()[:16]


def add_feature_curve(curves: SceneCurves, feature: Feature) -> Object:
    """Add the curve that reads back as exactly this feature.

    It stores the feature's fingerprint as `loaded`, and its `widths` if they vary. If Blender gives
    the object another name, it stores the feature's as `name`, and the object's as `named`.
    """
    is_fixed, line = ~np.isnan(feature.heights), feature.line
    points = np.column_stack([line.real, line.imag, np.nan_to_num(feature.heights)])
    obj = add_curve(curves, feature.name, feature.kind, points, smooth=False)
    controls, keys = obj.data.splines[0].points, dict(feature.values)
    if isinstance(widths := keys.get("width"), tuple):
        keys |= {"width": max(widths), "widths": list(widths)}
        controls.foreach_set("radius", np.divide(widths, max(widths)))
    if keys.pop("tilt", None) is not None:
        controls.foreach_set("tilt", np.radians(feature.spread("tilt")))
    if is_fixed.any():
        keys["heights"] = "fixed" if is_fixed.all() else "by_weight"
    controls.foreach_set("weight_softbody", np.where(is_fixed, 1, _FREE_WEIGHT))
    if obj.name != feature.name:
        keys |= {"name": feature.name, "named": obj.name}
    set_keys(obj, **keys, loaded=compute_fingerprint(feature), **{NOTE: None})
    note_radii(obj)
    return obj


def _set_points(obj: Object, number: int, values: Array) -> None:
    obj.data.splines[number].points.foreach_set("co", values.ravel())
    obj.data.update_tag()


def _read_ground(reader: TerrainReader, points: Array) -> Array:
    """Return the ground's heights at points in the terrain's space, reading only their tiles."""
    world, size = reader.world, reader.world.settings.tile_size
    (columns, rows), steps = world.extent, world.settings.resolution
    x, y = (points[:, :2] / (size, -size)).clip(1e-6, (columns - 1e-6, rows - 1e-6)).T
    codes, heights = y.astype(int) * world.columns + x.astype(int), points[:, 2].copy()
    for code in np.unique(codes).tolist():
        south, east = divmod(code, world.columns)
        grid = reader.read_heights(TileRect(east, south, 1, 1, steps))
        on_tile = np.flatnonzero(codes == code)
        row, column = (np.rint(each[on_tile] % 1 * steps).astype(int) for each in (y, x))
        heights[on_tile] = grid[row, column]
    return heights


class _LooseSpline(NamedTuple):
    """A poly spline whose points follow the ground."""

    obj: Object
    number: int
    matrix: Array
    """From its own space to the terrain's."""
    controls: Array


def _list_loose_splines(objects: list[Object], inverse_frame: Array) -> Iterator[_LooseSpline]:
    for obj in (obj for obj in objects if obj.data.users == 1 and not obj.data.library):
        matrix = inverse_frame @ get_shown_matrix(obj)
        if max(abs(matrix[0, 2]), abs(matrix[1, 2])) < 1e-6 * abs(matrix[2, 2]):  # not sideways too
            for number, spline in enumerate(obj.data.splines):
                controls = read_points(spline.points, "co", 4)
                if len(controls) and np.isfinite(controls).all():
                    yield _LooseSpline(obj, number, matrix, controls)


def lay_on_ground(curves: SceneCurves) -> None:
    """Put the points of tilegen's poly curves on the ground, unless their heights are fixed."""
    objects = [o for o in curves.objects if o[FEATURE].get("on_ground") and o.type == "CURVE"]
    if not (objects and curves.terrain):
        return
    if not (loose := list(_list_loose_splines(objects, curves.terrain.inverse_frame))):
        return
    # All at once, so that each tile is read only once.
    points = np.concatenate([transformed(each.matrix, each.controls[:, :3]) for each in loose])
    gaps = _read_ground(TerrainReader(curves.terrain), points) - points[:, 2]
    starts = np.cumsum([0, *(len(each.controls) for each in loose)])
    for n in np.flatnonzero(np.maximum.reduceat(np.abs(gaps), starts[:-1]) > _ON_GROUND).tolist():
        obj, number, matrix, before = loose[n]
        weights = read_points(obj.data.splines[number].points, "weight_softbody")[:, 0]
        is_free = ~mark_fixed_points(obj[FEATURE].get("heights"), weights)
        rise, after = gaps[starts[n] : starts[n + 1]] * is_free, before.copy()
        if np.abs(rise).max() > _ON_GROUND:
            after[:, 2] += rise / matrix[2, 2]
            journal.on_rollback(partial(_set_points, obj, number, before))
            _set_points(obj, number, after)
