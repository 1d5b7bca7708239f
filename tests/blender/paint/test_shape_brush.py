"""The brush that shapes the ground in metres, across tiles' borders."""

import bpy
import levels
import numpy as np
import pytest
import scenes
from hypothesis import given, settings
from hypothesis import strategies as st
from levels import drag, ground
from samples import write_hills

import tilegen

ops = bpy.ops.tilegen
CORNER, CELL = (512, -512), 8
X, Y = np.meshgrid(np.arange(129) * CELL, np.arange(129) * -CELL)
AWAY = np.hypot(X - CORNER[0], Y - CORNER[1])


@pytest.fixture
def hills(scene, tmp_path):
    more = "drainage.enabled = false\nscatter.enabled = false"
    scenes.generate(write_hills(tmp_path, resolution=32, more=more))
    scenes.select()
    return ground()


def shape(way, start=CORNER, end=None, width=120, **more):
    return drag(start, end, map="SHAPE", shaping=way, width=width, **more)


@pytest.mark.parametrize(("way", "rise"), [("RAISE", 7), ("LOWER", -7)])
def test_a_dab_moves_its_middle_by_the_height_and_nothing_beyond_its_rim(hills, way, rise):
    shape(way, height=7)
    np.testing.assert_allclose((ground() - hills)[AWAY < 25], rise, atol=1e-3)
    assert np.array_equal(ground()[AWAY >= 60], hills[AWAY >= 60])
    scenes.assert_seamless()


def test_a_corner_of_four_tiles_is_levelled_at_the_height_where_the_stroke_began(hills):
    assert np.ptp(hills[AWAY < 25]) > 1
    shape("FLATTEN", (504, -512), (520, -512))
    np.testing.assert_allclose(ground()[AWAY < 25], hills[64, 63], atol=1e-3)
    scenes.assert_seamless()


def test_a_ramp_is_straight_between_its_ends(hills):
    shape("RAMP", (400, -512), (800, -512), width=60)
    for row in (63, 64, 65):
        wanted = np.linspace(hills[64, 50], hills[64, 100], 51)
        np.testing.assert_allclose(ground()[row, 50:101], wanted, atol=1e-3)


def test_smoothing_takes_a_spike_down(hills):
    shape("RAISE", width=16, height=20)
    shape("SMOOTH")
    assert abs(ground() - hills)[64, 64] < 5
    assert np.array_equal(ground()[AWAY >= 60], hills[AWAY >= 60])


def test_it_is_a_hand_edit_that_rebuilds_and_projects_keep_until_it_is_dropped(hills, tmp_path):
    shape("RAISE", height=9)
    shaped = ground()
    ops.generate()
    levels.assert_same_ground(ground(), shaped)
    path = levels.save(tmp_path / "saved.toml")
    levels.assert_same_ground(levels.build(path).heights, shaped)
    levels.regenerate((1, 1))
    assert scenes.edits(scenes.tiles()[1, 1])[-2, -2] == pytest.approx(9, abs=0.01)
    scenes.select(*scenes.tiles())
    ops.drop_edits()
    assert all(abs(scenes.edits(obj)).max() < 1e-3 for obj in scenes.tiles().values())


def test_a_locked_tile_stays_as_it_is_with_no_crack_beside_it(hills):
    scenes.select((1, 1))
    ops.lock()
    before = scenes.snapshot()
    shape("RAISE", width=300, height=9)
    assert scenes.snapshot()[1, 1] == before[1, 1]
    assert (ground() - hills).max() > 5
    scenes.assert_seamless()


def test_undo_takes_back_one_stroke(hills):
    bpy.ops.ed.undo_push()
    shape("RAISE")
    once = ground()
    shape("RAISE")
    bpy.ops.ed.undo()
    assert np.array_equal(ground(), once)


def test_a_stroke_off_the_map_changes_nothing(hills):
    assert shape("RAISE", (-500, 500)) == {"CANCELLED"}
    assert np.array_equal(ground(), hills)


PLACES = st.tuples(st.floats(-50, 1074), st.floats(-1074, 50))


@settings(max_examples=15)
@given(
    st.sampled_from(["RAISE", "LOWER", "FLATTEN", "SMOOTH", "RAMP"]),
    PLACES,
    PLACES,
    st.floats(0, 500),
)
def test_no_stroke_opens_a_crack(hills, way, start, end, width):
    shape(way, start, end, width)
    scenes.assert_seamless()
    assert np.isfinite(tilegen.from_scene().heights).all()
