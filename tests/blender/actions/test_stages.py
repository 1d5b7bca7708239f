import bpy
import numpy as np
import pytest
import scenes
from samples import project, write_hills
from scenes import (
    assert_seamless,
    changed_since,
    generate,
    heights,
    points,
    select,
    snapshot,
    tiles,
)

import tilegen

pytestmark = pytest.mark.usefixtures("scene")


def run(*names):
    for name in names:
        assert getattr(bpy.ops.tilegen, name)() == {"FINISHED"}


def sharpest_bend(grid):
    return max(np.abs(np.diff(grid, 2, axis=axis)).max() for axis in (0, 1))


@pytest.mark.parametrize("method", ["blend", "classic"])
def test_the_four_stages_in_turn_give_what_generate_gives(scene, method):
    scenes.load(project("corners"))
    scene.tilegen.border_method = method
    run("blockout", "detail")
    assert scenes.worst_mismatch(points) > 100
    run("stitch")
    assert scenes.worst_mismatch(points) < 1e-3
    run("blur")
    assert (
        heights() == tilegen.build(project("corners"), {"borders.method": method}).heights
    ).all()


@pytest.mark.parametrize("as_object", [True, False])
@pytest.mark.parametrize(
    "then", [("detail", "stitch", "blur"), ("generate", "generate"), ("blur",)]
)
@pytest.mark.slow
def test_raising_a_blockout_tile_sets_its_level(as_object, then):
    scenes.load(project("ramp"))
    run("blockout")
    if as_object:
        tiles()[3, 1].location.z += 32
    else:
        scenes.sculpt(tiles()[3, 1], ..., (0, 0, 32))
    run(*then)
    wanted = tilegen.build(project("ramp"), {"tiles.x03_y01.level": 180 + 32}).heights
    np.testing.assert_allclose(scenes.heights(), wanted, atol=1e-3)
    assert 180 + 16 < points(tiles()[3, 1])[32, 32, 2] <= 180 + 32
    assert_seamless()


def test_stages_continue_without_the_map_files(tmp_path):
    path = write_hills(tmp_path)
    expected = tilegen.build(path).heights
    scenes.load(path)
    run("blockout")
    (tmp_path / "height.png").unlink()
    run("detail", "stitch", "blur")
    assert (heights() == expected).all()


def test_blur_follows_a_new_percentage(scene):
    generate(project("corners"))
    scene.tilegen.blur = 40
    run("blur")
    assert (heights() == tilegen.build(project("corners"), {"borders.blur": 40}).heights).all()


def test_stitch_and_blur_leave_finished_land_alone(tmp_path):
    generate(write_hills(tmp_path))
    before = snapshot()
    run("stitch", "blur")
    assert snapshot() == before


def test_a_moved_tile_comes_to_its_unselected_neighbours(tmp_path):
    generate(write_hills(tmp_path))
    before = heights()
    tiles()[1, 1].location.z += 40
    select((1, 1))
    run("stitch")
    assert_seamless()
    rise = np.zeros_like(before)
    rise[17:32, 17:32] = 40
    np.testing.assert_allclose(heights() - before, rise, atol=1e-3)
    run("blur")
    assert_seamless()
    blurred = heights() - before
    assert blurred[24, 24] == pytest.approx(40, abs=1e-3)
    assert not blurred[rise == 0].any()
    assert sharpest_bend(blurred) < 10


@pytest.mark.parametrize("method", ["blend", "classic"])
def test_selected_tiles_meet_halfway(scene, tmp_path, method):
    generate(write_hills(tmp_path, more=f'borders.method = "{method}"'))
    before = heights()
    tiles()[1, 1].location.z += 40
    run("stitch", "blur")
    assert_seamless()
    change = heights() - before
    assert change[24, 16] == pytest.approx(20, abs=1e-3)
    assert (np.diff(change[24, 11:22]) > 0).all()


def test_blur_keeps_sculpting_that_makes_no_crease(tmp_path):
    generate(write_hills(tmp_path))
    for obj in tiles().values():
        distance = np.linalg.norm(points(obj)[..., :2] - (500, -400), axis=-1, keepdims=True)
        scenes.sculpt(obj, ..., np.exp(-((distance / 150) ** 2)) * (0, 0, 30))
    sculpted = heights()
    run("blur")
    np.testing.assert_allclose(heights(), sculpted, atol=0.05)
    assert_seamless()


def test_a_border_sculpted_sideways_is_closed(tmp_path):
    generate(write_hills(tmp_path))
    scenes.sculpt(tiles()[1, 1], np.s_[5:9, -3:], (4, -3, 12))
    select((1, 1), (2, 1))
    run("blur")
    assert_seamless()
    assert points(tiles()[2, 1])[6, 0, 0] == pytest.approx(514)


def test_blur_on_some_stitched_tiles_leaves_the_others_shape(tmp_path):
    scenes.load(write_hills(tmp_path))
    run("stitch")
    before, shape = snapshot(), points(tiles()[0, 1])
    select((1, 1), (2, 1))
    run("blur")
    assert_seamless()
    assert {(1, 1), (2, 1)} <= changed_since(before)
    assert (points(tiles()[0, 1]) == shape).all()
