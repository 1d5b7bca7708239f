"""The streams and ponds that Erode leaves are the same water as the rest."""

import bpy
import numpy as np
import pytest
import scenes
from samples import write_project
from scenes import layer, select, tiles
from water_checks import assert_water_is_sound, write_wet_country

import tilegen
from tilegen.erosion.sediment import WATER_SHOWS
from tilegen.numerics.filters import grow

ops = bpy.ops.tilegen


def generate_mountains(folder, more=""):
    grey = 60 + 25 * np.arange(5) + 20 * np.arange(4)[:, None]
    more = f"scatter.enabled = false\n{more}"
    scenes.generate(write_project(folder, grey, [["mountains"] * 5] * 4, more=more, resolution=24))
    select()


def read_depths():
    return layer("river_depth") + layer("lake_depth")


def count_water_faces():
    graph = bpy.context.evaluated_depsgraph_get()
    waters = filter(None, map(bpy.context.scene.objects.get, ("Rivers", "Lakes")))
    return sum(len(obj.evaluated_get(graph).data.polygons) for obj in waters)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2, 3, 4])
def test_streams_are_real_water_and_go_with_the_erosion(scene, tmp_path, seed):
    scenes.generate(write_wet_country(tmp_path, np.random.default_rng(seed)))
    select()
    heights, depths, faces = scenes.heights(), read_depths(), count_water_faces()
    ops.erode()
    rows, columns = np.nonzero((read_depths() > 0.2) & ~grow(depths > 0, 2))
    step = scene.tilegen.tile_size / 24
    levels = tilegen.from_scene().water_level(columns * step, -rows * step)
    assert len(rows) > 100 and (levels > scenes.heights()[rows, columns]).mean() > 0.95
    assert layer("erosion_water").max() < WATER_SHOWS[0]
    assert_water_is_sound()
    scenes.assert_seamless()
    ops.remove_erosion()
    np.testing.assert_array_equal(scenes.heights(), heights)
    np.testing.assert_array_equal(read_depths(), depths)
    assert count_water_faces() == faces


def test_a_tile_that_is_a_grid_again_gets_the_streams_of_its_neighbours(scene, tmp_path):
    generate_mountains(tmp_path)
    ops.erode(steps=30)
    tilegen.impact(
        (640, -384, tilegen.from_scene().elevation(640, -384)), depth=60, radius=30, refine=True
    )
    assert len(tiles()[2, 1].data.vertices) > 25**2
    select()
    ops.erode(steps=100)
    select((2, 1))
    ops.drop_edits()
    assert_water_is_sound()


def test_a_deep_pit_gets_a_pond_and_is_not_filled(scene, tmp_path):
    scenes.generate(write_project(tmp_path, [[200] * 3] * 3, [["plains"] * 3] * 3, resolution=24))
    select()
    pit = np.maximum(40 - 4 * np.hypot(*np.mgrid[-12:13, -12:13]), 0)
    scenes.sculpt(tiles()[1, 1], np.s_[...], -pit[..., None] * (0, 0, 1))
    ops.erode()
    own = np.s_[24:49, 24:49]
    ground, depth = scenes.heights()[own], layer("lake_depth")[own]
    surface = (ground + depth)[(depth > 0) & (pit > 10)]
    assert surface.size > 9 and np.ptp(surface) < 0.01 and surface[0] < ground[pit == 0].min() - 5


def test_saved_land_and_a_lock_keep_the_streams(scene, tmp_path):
    generate_mountains(tmp_path)
    ops.erode()
    depths, heights = read_depths(), scenes.heights()
    ops.save_project(filepath=str(tmp_path / "saved.toml"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scenes.load(tmp_path / "saved.toml")
    np.testing.assert_array_equal(read_depths(), depths)
    np.testing.assert_allclose(scenes.heights(), heights, atol=1e-4)
    select((3, 2))
    ops.lock()
    scenes.sculpt(tiles()[4, 3], (12, 12), (0, 0, 1))
    ops.update()
    assert ((read_depths() > 0) & (depths > 0)).sum() > 0.9 * (depths > 0).sum()
    assert_water_is_sound()


def test_without_drainage_its_water_is_a_colour(scene, tmp_path):
    generate_mountains(tmp_path, "drainage.enabled = false")
    ops.erode()
    assert layer("erosion_water").max() > WATER_SHOWS[1] and count_water_faces() == 0


def test_a_recording_shows_them_only_on_the_ground_that_holds_them(scene, tmp_path):
    generate_mountains(tmp_path)
    before = count_water_faces()
    scene.tilegen.erosion.record = True
    ops.erode()
    assert (after := count_water_faces()) > 2 * before
    scene.frame_set(100)
    assert count_water_faces() == pytest.approx(before, rel=0.1)
    ops.remove_recording()
    assert count_water_faces() == after
    ops.erode(steps=20)
    ops.remove_erosion()
    assert count_water_faces() == before and "Erosion Replay" not in bpy.data.node_groups
