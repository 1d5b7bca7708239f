"""Curves as features. Blender's own evaluation of a curve is the known answer."""

import itertools
import math

import bpy
import numpy as np
import pytest
import scenes
from curves import LINE, add_spline, curve, features, write_slope
from scenes import select

from tilegen.blender.actions.status import compute_status, stamp_maps

ops = bpy.ops.tilegen
BENDS = [*LINE, (470, -100, 0), (380, -30, 0), (300, -50, 0)]


def as_blender_has_it(obj):
    obj.data.splines[0].resolution_u = 256
    bpy.context.view_layer.update()
    mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    points = scenes.fetch(mesh.vertices, "co") @ np.array(obj.matrix_world)[:3, :3].T
    line = (points + obj.matrix_world.translation) @ (1, 1j, 0)
    return np.r_[line, line[:1]] if obj.data.splines[0].use_cyclic_u else line


def farthest(points, line):
    start, way = line[:-1], np.diff(line) + 1e-12
    share = ((points[:, None] - start) / way).real.clip(0, 1)
    return np.abs(points[:, None] - start - share * way).min(axis=1).max()


def assert_follows(obj):
    ours, theirs = features()[obj.name].line, as_blender_has_it(obj)
    assert farthest(theirs, ours) < 0.08
    assert farthest(ours, theirs) < 0.5  # Blender's samples cut the corners of a loop
    assert len(ours) < 400


@pytest.mark.parametrize("cyclic", [False, True])
def test_a_bezier_curve_is_followed_through_any_transform(scene, cyclic):
    obj, parent = curve("way", BENDS, "BEZIER", cyclic, "ROAD"), curve("parent")
    obj.parent, obj.rotation_euler, obj.scale = parent, (0.2, 0, 1), (1.5, -0.5, 1)
    parent.location, parent.rotation_euler = (30, 7, 90), (0, 0, -0.4)
    assert_follows(obj)
    assert features()["way"]["width"] == 6
    assert {len(point) for point in features()["way"].points} == {2}


def test_nurbs_are_followed_with_every_switch(scene):
    obj = curve("way", BENDS[:6], "NURBS", kind="river")
    spline = obj.data.splines[0]
    spline.points[2].co.w = 3
    for order, *switches in itertools.product((3, 4), *[(False, True)] * 3):
        spline.use_cyclic_u, spline.use_endpoint_u, spline.use_bezier_u = switches
        spline.order_u = order
        assert_follows(obj)


def test_moving_a_bezier_point_moves_no_distant_sample(scene):
    obj = curve("way", BENDS, "BEZIER", kind="road")
    before = features()["way"].points
    obj.data.splines[0].bezier_points[-1].co.x -= 70
    assert features()["way"].points != before
    assert features()["way"].points[:30] == before[:30]


def test_radius_heights_and_route(scene):
    obj = curve("way", [(x, y, x / 10) for x, y, _ in LINE], "BEZIER", kind="road")
    keys = scene.tilegen.feature
    keys.road_width, obj.data.splines[0].bezier_points[1].radius = 8, 2
    assert features()["way"].widths.max() == 16
    keys.road_route, keys.heights = "auto", "fixed"
    assert features()["way"].points == tuple((x, y, x / 10) for x, y, _ in LINE)
    assert features()["way"]["width"] == (8, 16, 8, 8)
    keys.kind = "ridge"
    assert features()["way"].widths.min() == 300


@pytest.mark.parametrize("kind", ["road", "river", "ridge", "cliff", "pad", "area"])
def test_a_loop_suits_every_kind(scene, kind):
    curve(cyclic=True, kind=kind)
    corners = [point[:2] for point in LINE]
    assert list(features()["way"].points) == corners + corners[: kind not in ("pad", "area")]


def test_a_drawing_gives_a_feature_for_each_spline(scene):
    obj = curve("svg", np.array(LINE) / 5000)
    obj.data.dimensions = "2D"
    add_spline(obj, np.array(BENDS) / 5000, "BEZIER", cyclic=True)
    obj.scale = (0.01,) * 3
    with pytest.raises(RuntimeError, match=r'"svg", spline 1: it is too small. Scale it up'):
        ops.add_feature(kind="road")
    assert not features()
    obj.scale = (5000,) * 3
    bpy.ops.object.transform_apply(location=False, rotation=False)
    ops.add_feature(kind="road")
    assert {name: f["width"] for name, f in features().items()} == {"svg_1": 6, "svg_2": 6}
    assert features()["svg_1"].points == tuple(point[:2] for point in LINE)
    assert (obj.display_type, obj.hide_render) == ("WIRE", True)


def test_hiding_renaming_and_removing(scene):
    obj, stamps = curve(kind="cliff"), [stamp_maps(bpy.context)]
    for change, names in (
        (lambda: obj.hide_set(True), []),
        (lambda: obj.hide_set(False), ["way"]),
        (lambda: setattr(obj, "hide_viewport", True), []),
        (lambda: setattr(obj, "hide_viewport", False), ["way"]),
        (lambda: setattr(obj, "name", "The Wall, v1.2"), ["The Wall, v1.2"]),
        (lambda: setattr(obj.data.splines[0].points[0], "co", (1, 2, 3, 1)), ["The Wall, v1.2"]),
        (lambda: (select(obj), ops.remove_feature()), []),
    ):
        change()
        stamps.append(stamp_maps(bpy.context))
        assert list(features()) == names
        assert stamps[-1] != stamps[-2]


def test_a_curve_in_an_excluded_collection_still_counts(scene):
    obj, lines = curve(kind="road"), bpy.data.collections.new("Lines")
    scene.collection.children.link(lines)
    lines.objects.link(obj)
    scene.collection.objects.unlink(obj)
    bpy.context.view_layer.layer_collection.children["Lines"].exclude = True
    assert list(features()) == ["way"]


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda obj: obj.data.splines.clear(), "has no points"),
        (lambda obj: add_spline(obj, LINE[:1], "BEZIER"), "spline 2: a road needs two"),
        (lambda obj: add_spline(obj, LINE[:1], "NURBS", cyclic=True), "spline 2: a road needs two"),
        (lambda obj: add_spline(obj, [(n, 0, 0) for n in range(2001)]), "2,000 is the most"),
        (lambda obj: setattr(obj.data.splines[0].points[0], "radius", 99), "Set Curve Radius"),
        (lambda obj: obj["tilegen_feature"].update({"kind": "moat"}), "unknown kind 'moat'"),
        (lambda obj: obj["tilegen_feature"].update({"width": "wide"}), "Set it to a number"),
        (lambda obj: bpy.ops.object.convert(target="MESH"), "is a curve no longer"),
    ],
)
def test_a_malformed_curve_is_named(scene, damage, said):
    damage(curve(kind="road"))
    stamp_maps(bpy.context)
    with pytest.raises(RuntimeError, match=f'The curve "way".*{said}.*hide the curve'):
        ops.generate()
    assert said in compute_status(bpy.context).error


def test_add_feature_refuses_what_it_cannot_use(scene):
    with pytest.raises(RuntimeError, match="No curve is selected"):
        ops.add_feature(kind="road")
    curve()
    with pytest.raises(RuntimeError, match=r"cannot be 'raod'.*road"):
        ops.add_feature(kind="raod")


def test_curves_are_read_in_their_own_terrains_space(scene, tmp_path):
    early = curve("early", kind="pad")
    scenes.generate(write_slope(tmp_path))
    ops.generate(new_terrain=True)
    select(scenes.tiles()[0, 0])
    late = curve("late", [(x + 640, y, z) for x, y, z in LINE], kind="pad")
    assert list(features()) == ["early", "late"]  # the new terrain has a copy of the first
    assert features()["late"].points == features()["early"].points
    select(early)
    assert list(features()) == ["early"]

    select(late)
    before, holder = features(), bpy.data.objects.new("holder", None)
    for obj in scene.objects:
        obj.parent = holder
    scene.collection.objects.link(holder)
    holder.location, holder.rotation_euler.z, holder.scale = (900, 50, 3), math.pi / 5, (2, 2, 2)
    assert features() == before
