"""Curve objects as a user makes them, and the features that tilegen reads from them."""

import bpy
from samples import extend_project, write_project
from scenes import select

from tilegen.blender.project.panel_settings import read_panel_settings
from tilegen.project.feature_settings import features_of

LINE = [(40, -60, 0), (200, -120, 0), (330, -300, 0), (450, -330, 0)]


def write_slope(folder, features=""):
    """Smooth ground, 512 m by 384 m, that rises to the east."""
    folder.mkdir(exist_ok=True)
    more = "drainage.enabled = false\nscatter.enabled = false"
    path = write_project(folder, [[40, 46, 52, 58]] * 3, [["plains"] * 4] * 3, None, more, 16)
    return extend_project(path, features, tile_size=128)


def add_spline(obj, points, shape="POLY", cyclic=False):
    spline = obj.data.splines.new(shape)
    own = spline.bezier_points if shape == "BEZIER" else spline.points
    own.add(len(points) - 1)
    for point, place in zip(own, points, strict=True):
        point.co, point.radius = (*place, 1)[: len(point.co)], 1
    spline.use_cyclic_u = cyclic
    for point in spline.bezier_points:
        point.handle_left_type = point.handle_right_type = "AUTO"
    return spline


def curve(name="way", points=LINE, shape="POLY", cyclic=False, kind=None):
    """A selected curve, which is a feature if it has a `kind`."""
    obj = bpy.data.objects.new(name, bpy.data.curves.new(name, "CURVE"))
    obj.data.dimensions = "3D"
    add_spline(obj, points, shape, cyclic)
    bpy.context.scene.collection.objects.link(obj)
    bpy.context.view_layer.update()
    select(obj)
    if kind:
        assert bpy.ops.tilegen.add_feature(kind=kind) == {"FINISHED"}
    return obj


def by_name(values):
    return {each.name: each for each in features_of(values, "test")}


def features():
    return by_name(read_panel_settings(bpy.context.scene).changes)
