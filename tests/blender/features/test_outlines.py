"""Pads with retaining walls, outlines with holes, and what their promises measure."""

import bpy
import numpy as np
import pytest
from curves import add_spline, curve, features, write_slope
from promises import as_toml, within_outline, write_level
from samples import extend_project, write_project
from scenes import generate, heights, layer, load, sculpt, select, tiles

import tilegen

ops = bpy.ops.tilegen


def square(x, y, half, turn=0):
    corners = complex(x, y) + half * np.exp(1j * turn) * np.array(
        [1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j]
    )
    return [[each.real, each.imag] for each in corners.tolist()]


@pytest.mark.parametrize("turn", [0, 0.5])
@pytest.mark.parametrize(
    ("edge", "rise", "walls"),
    [("auto", 100, True), ("auto", 10, False), ("bank", 100, False), ("wall", 30, True)],
)
def test_a_pad_takes_walls_where_a_bank_would_run_far(scene, tmp_path, edge, rise, walls, turn):
    project = write_project(
        tmp_path, [[10, 10 + rise, 10 + 2 * rise]], [["hills"] * 3], "1 1 1", "", 64
    )
    extend_project(project, tile_size=128)
    bare, corners = tilegen.build(project), square(192, -64, 6, turn)
    project.write_text(
        project.read_text() + as_toml(it={"kind": "pad", "points": corners, "edge": edge})
    )
    generate(project)
    ground = tilegen.from_scene()
    assert np.ptp(ground.elevation(*within_outline(corners).T)) < 0.01
    assert ("Walls" in bpy.data.objects) == walls
    moved = (np.abs(ground.heights - bare.heights) > 1).sum() * 4
    assert moved > 1500 if edge == "bank" else moved < 900
    if walls and rise == 100:
        level = ground.elevation(192, -64)
        # From the valley and from the pad, a wall is met before any ground that steps.
        for start, way in ((150, -64, level - 3), (1, 0, 0)), ((192, -64, level + 2), (1, 0, 0)):
            is_hit, at, normal, _ = bpy.data.objects["Walls"].ray_cast(start, way)
            assert is_hit and normal.x < -0.8
            assert np.isnan(ground.cast(start, at).distance)


@pytest.mark.parametrize("kind", ["pad", "area"])
def test_a_spline_within_another_is_a_hole_and_is_saved_as_one(scene, tmp_path, kind):
    generate(project := write_slope(tmp_path))
    before = heights()
    outer, hole, island = ([(*e, 0) for e in square(256, -192, half)] for half in (170, 120, 20))
    obj = curve("it", outer, cyclic=True)
    for each in (hole, island):
        add_spline(obj, each, cyclic=True)
    ops.add_feature(kind=kind)
    obj["tilegen_feature"].update({"type": "forest"} if kind == "area" else {"level": 48.0})
    ops.update()
    assert list(drawn := features()) == ["it_1", "it_3"]
    assert all(each.met for each in tilegen.from_scene().features.values())
    shows = layer("type_forest" if kind == "area" else "pad")[24]
    assert (shows[[14, 23, 32, 41, 50]] > 0.4).tolist() == [True, False, True, False, True]
    assert kind == "area" or abs(heights()[24, 23] - before[24, 23]) < 0.01
    ops.save_project(filepath=str(project))
    bpy.ops.wm.read_homefile(use_empty=True)
    load(project)
    assert features() == drawn


@pytest.mark.parametrize("kind", ["area", "pad", "road"])
def test_a_lock_is_named_as_the_cause(scene, tmp_path, kind):
    generate(write_level(tmp_path))
    select((2, 2))
    ops.lock()
    obj = curve("it", [(*each, 0) for each in square(320, -320, 45)], kind=kind)
    obj["tilegen_feature"].update(
        {"scatter": False} if kind == "area" else {"max_grade": 30.0} if kind == "road" else {}
    )
    ops.update()
    assert tilegen.from_scene().features["it"].report.endswith(". Unlock tile_x02_y02")


def test_a_hand_edit_is_named_as_the_cause(scene, tmp_path):
    generate(write_level(tmp_path, "pad"))
    sculpt(tiles()[2, 2], np.s_[4, 12], (0, 0, 2))
    assert tilegen.from_scene().features["it"].report.endswith("hand edits of tile_x02_y02")


@pytest.mark.parametrize("scale", [(20, 20, 20), (3, 3, 1), (0.5, 2, 1), (1, 1, 0.01)])
@pytest.mark.parametrize("when", ["before", "marked", "built"])
def test_applying_a_scale_changes_no_width_but_a_radius_does(scene, tmp_path, scale, when):
    generate(write_slope(tmp_path))
    obj = curve(
        "it", [(4, -6, 0), (12, -9, 1), (20, -7, 0)], kind=None if when == "before" else "road"
    )
    if when == "built":
        ops.update()
    obj.scale = scale
    select(obj)
    bpy.ops.object.transform_apply(location=False, rotation=False, scale=True)
    ops.add_feature(kind="road")
    assert features()["it"]["width"] == 6
    ops.update()
    for point in obj.data.splines[0].points:
        point.radius *= 2
    assert features()["it"]["width"] == 12
