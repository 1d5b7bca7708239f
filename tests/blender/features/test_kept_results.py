"""What is kept from one action to the next is what would be worked out afresh."""

import json

import bpy
import numpy as np
import pytest
from curves import curve, features, write_slope
from promises import as_toml
from scenes import fetch, generate, sculpt, select, tiles

import tilegen
from tilegen.blender.features.stored import read_courses
from tilegen.blender.terrain.finding import require_terrain
from tilegen.blender.terrain.reader import TerrainReader
from tilegen.features.common.course_json import decode_courses, encode_courses
from tilegen.features.meshes import build_meshes
from tilegen.project.feature_settings import features_of
from tilegen.stored.drawn_surfaces import build_drawn_rivers

ops = bpy.ops.tilegen
CROSSING = as_toml(
    river={"kind": "river", "points": [[190, -10], [190, -370]], "width": 24, "depth": 3},
    main={"kind": "road", "points": [[60, -100], [330, -100]]},
    side={"kind": "road", "points": [[90, -60], [90, -200]], "width": 4},
    spur={"kind": "road", "points": [[190, -100], [300, -220]], "width": 4},
)


def assert_as_if_afresh():
    """Courses that are decoded anew are other objects, for which nothing is kept."""
    terrain = require_terrain(bpy.context)
    world, fresh = terrain.record.world, json.loads(terrain.block["tilegen_courses"])["courses"]
    kept, fresh = read_courses(terrain.block).courses, decode_courses(fresh)
    assert encode_courses(kept.values()) == encode_courses(fresh.values())
    for name, strips in build_meshes(world, fresh.values(), ["road"]).items():
        if not len(strips.faces):
            assert name not in bpy.data.objects
            continue
        mesh = bpy.data.objects[name].data
        assert np.array_equal(fetch(mesh.vertices, "co"), strips.points.astype(np.float32))
        assert [each.vertex_index for each in mesh.loops] == strips.faces.ravel().tolist()
    find_layers = TerrainReader(terrain).find_layers
    rivers = [
        build_drawn_rivers(world, each.values(), find_layers).points for each in (kept, fresh)
    ]
    assert np.array_equal(*rivers)
    return rivers[0]


def test_meshes_follow_their_neighbours_and_the_ground(scene, tmp_path):
    generate(write_slope(tmp_path, CROSSING))
    objects = bpy.data.objects
    objects["spur"].data.splines[0].points[0].co.x += 15  # it breaks the main road's parapet
    assert ops.update() == {"FINISHED"}
    assert_as_if_afresh()
    objects["river"]["tilegen_feature"]["depth"] = 5.0  # on which the bridges stand
    bpy.data.objects.remove(objects["spur"])
    assert ops.update() == {"FINISHED"}
    before = assert_as_if_afresh()
    sculpt(tiles()[1, 2], np.s_[6:11, 8:14], (0, 0, -9))  # the river's bank
    select()
    assert ops.update() == {"FINISHED"}
    assert not np.array_equal(assert_as_if_afresh(), before)


def test_every_change_that_a_script_makes_to_a_curve_is_read(scene):
    obj = curve(shape="BEZIER", kind="ROAD")
    obj["tilegen_feature"]["heights"] = "by_weight"
    point, seen = (spline := obj.data.splines[0]).bezier_points[1], [features()]
    point.handle_left_type = point.handle_right_type = "FREE"
    for change in (
        lambda: setattr(point, "co", (210, -120, 0)),
        lambda: setattr(point, "handle_left", (150, -20, 0)),
        lambda: setattr(point, "handle_right", (290, -130, 0)),
        lambda: setattr(point, "radius", 2),
        lambda: setattr(point, "weight_softbody", 1),
        lambda: obj["tilegen_feature"].update({"max_grade": 7.0}),
        lambda: setattr(spline, "use_cyclic_u", True),
        lambda: setattr(obj, "location", (5, 0, 0)),
        lambda: setattr(obj, "name", "other"),
    ):
        change()
        assert features() not in seen
        seen.append(features())


def test_a_bad_value_is_refused_though_it_equals_one_that_was_read():
    keys = {"features.it.kind": "road", "features.it.points": [[0, 0], [9, 9]]}
    assert features_of(keys | {"features.it.width": 1}, "test")[0]["width"] == 1
    with pytest.raises(tilegen.InputError, match="width"):
        features_of(keys | {"features.it.width": True}, "test")
