"""Generate brings a terrain up to date, and moves only what depends on what changed."""

import bpy
import numpy as np
import pytest
import scenes
from levels import (
    assert_same_ground,
    erode,
    find_moved,
    ground,
    regenerate,
    set_level,
    work_on,
    write_level,
)
from samples import copy_preset, repaint, write_country
from scenes import assert_seamless, layer, said, select, snapshot, tiles, within

import tilegen

ops = bpy.ops.tilegen


@pytest.fixture
def level(scene, tmp_path):
    scenes.generate(path := write_level(tmp_path))
    work_on()
    return path


def test_it_moves_no_vertex_of_a_level_that_is_up_to_date(level, capfd):
    before = snapshot()
    assert "The terrain matches its maps" in said(capfd, ops.generate)
    assert {key: now[0] for key, now in snapshot().items()} == {k: v[0] for k, v in before.items()}


def test_it_follows_a_changed_pixel_and_leaves_the_rest(level, tmp_path):
    before = ground()
    repaint(tmp_path, (0, 4), grey=200)
    ops.generate()
    assert {(0, 4)} <= find_moved(before, ground()) <= within(1, (0, 4))
    assert_seamless()


@pytest.mark.parametrize(
    ("name", "value"), [("snow_level", 120), ("look", "stylized"), ("scatter", True)]
)
def test_the_look_moves_no_ground(level, scene, name, value):
    before = ground()
    setattr(scene.tilegen, name, value)
    ops.generate()
    np.testing.assert_array_equal(ground(), before)
    if name == "snow_level":
        assert layer("surface_snow")[before > 170].mean() > 0.5


def test_a_tile_that_was_locked_meanwhile_gets_the_new_look_once_it_is_free(level, scene):
    scene.tilegen.snow_level = 20
    ops.generate()
    assert "surface_snow" not in tiles()[5, 0].data.attributes
    select((5, 0))
    ops.unlock()
    ops.generate()
    assert "surface_snow" in tiles()[5, 0].data.attributes


@pytest.mark.parametrize("sea", [50, 80])
def test_a_new_sea_level_leaves_the_high_ground(level, scene, sea):
    before = ground()
    scene.tilegen.sea_level = sea
    ops.generate()
    high = {key for key, obj in tiles().items() if scenes.points(obj)[..., 2].min() > 85}
    assert len(high) > 10 and not find_moved(before, ground()) & high
    assert np.abs(ground() - before).mean() < 0.2
    assert np.unique(scenes.world_points(bpy.data.objects["Sea"])[:, 2]) == sea
    assert_seamless()


@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.slow
def test_a_sea_that_falls_draws_the_rivers_after_it_and_can_be_put_back(scene, tmp_path, seed):
    scenes.load(copy_preset("island", tmp_path, 12))
    scene.tilegen.seed, scene.tilegen.scatter = seed, False
    ops.generate()
    before = ground()

    def find_lowest_river():
        return scenes.world_points(bpy.data.objects["Rivers"])[:, 2].min()

    assert find_lowest_river() > 50
    scene.tilegen.sea_level = 100
    ops.generate()
    assert (ground() == before).all() and find_lowest_river() > 80
    scene.tilegen.sea_level = 40
    ops.generate()
    assert find_lowest_river() < 41
    scene.tilegen.sea_level = 60
    ops.generate()
    assert_same_ground(ground()[before > 61], before[before > 61])


def test_more_rivers_run_over_the_same_land(scene, tmp_path):
    scenes.generate(write_level(tmp_path, features=""))
    before, wet = ground(), (layer("river_depth") > 0).sum()
    scene.tilegen.river_amount = 6
    ops.generate()
    assert (layer("river_depth") > 0).sum() > 1.5 * wet
    assert np.abs(ground() - before).mean() < 0.5


def test_a_stroke_that_reaches_every_tile_keeps_the_valleys(scene, tmp_path):
    scenes.generate(write_country(tmp_path, 3, 3, more="scatter.enabled = false"))
    regenerate((0, 0))
    before = ground()
    set_level((1, 1), 78)
    assert 0.2 < np.abs(ground() - before).max() < 4


@pytest.mark.parametrize("more", ["", "drainage.enabled = false"])
def test_a_higher_resolution_adds_only_detail(scene, tmp_path, more):
    scenes.generate(write_level(tmp_path, more=more))
    work_on(with_lock=False)
    before = ground()
    scene.tilegen.resolution = 32
    ops.generate()
    assert np.sqrt(np.mean((ground()[::2, ::2] - before) ** 2)) < 0.005 * np.ptp(before)
    between = ground()[1::2, ::2] - (ground()[:-1:2, ::2] + ground()[2::2, ::2]) / 2
    assert np.abs(between).mean() > 0.05
    assert_seamless()
    select((1, 3))
    ops.previous_variant()
    assert_seamless()


@pytest.mark.slow
def test_an_edited_island_comes_back_from_a_higher_resolution(scene, tmp_path):
    scenes.load(copy_preset("island", tmp_path, 32))
    scene.tilegen.scatter = False
    ops.generate()
    set_level((5, 9), 300)
    regenerate((7, 4), (8, 4))
    erode((9, 5), (9, 6))
    before = ground()
    for scene.tilegen.resolution in (64, 32):
        ops.generate()
    assert np.sqrt(np.mean((ground() - before) ** 2)) < 0.002 * np.ptp(before)


@pytest.mark.parametrize("steps", [(8, 16), (8, 4, 16), (4, 8, 16)])
def test_a_lower_resolution_loses_nothing_for_good(scene, tmp_path, steps):
    scenes.generate(write_level(tmp_path))
    regenerate((1, 3))
    erode()
    before = ground()
    for bpy.context.scene.tilegen.resolution in steps:
        ops.generate()
        scenes.save_and_reopen(tmp_path / "level.blend")
    assert_same_ground(ground(), before)


def test_detail_comes_back_wherever_the_coarse_land_was_left_alone(scene, tmp_path):
    scenes.generate(write_level(tmp_path, features=""))
    erode()
    before, eroded = ground() - layer(".tilegen_beds"), layer(".tilegen_eroded")
    scene.tilegen.resolution = 8
    ops.generate()
    set_level((5, 4), 200)
    scene.tilegen.resolution = 16
    ops.generate()
    assert {(5, 4)} <= find_moved(before, ground() - layer(".tilegen_beds")) <= within(1, (5, 4))
    assert_same_ground(layer(".tilegen_eroded"), eroded)
    assert_seamless()


def test_a_deleted_tile_comes_back_and_moves_no_other(level):
    before = scenes.read_ground_and_water()
    bpy.data.objects.remove(tiles()[1, 4])
    bpy.data.objects.remove(bpy.data.objects["Sea"])
    ops.generate()
    assert scenes.reshaped_since(before) <= {(1, 4)} and "Sea" in bpy.data.objects
    assert_seamless()


def test_a_changed_type_reaches_an_area_that_alone_has_it(scene, tmp_path):
    outline = "[[100, -100], [500, -100], [500, -500], [100, -500]]"
    area = f'[features.dry]\nkind = "area"\ntype = "desert"\npoints = {outline}\n'
    scenes.generate(write_level(tmp_path, features=area))
    scene.tilegen.shown_type = "desert"
    scene.tilegen.type.ground = (1, 0, 0)
    before, far = ground(), scenes.colors(tiles()[5, 4])
    ops.generate()
    red, green = scenes.colors(tiles()[1, 1])[4, 4, :2]
    assert red > 3 * green and (scenes.colors(tiles()[5, 4]) == far).all()
    np.testing.assert_array_equal(ground(), before)


def test_painted_colour_lies_over_a_tile_s_new_colours(scene, tmp_path):
    colors = []
    for is_painted in (False, True):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        scenes.generate(write_level(tmp_path, features=""))
        if is_painted:
            tiles()[3, 2].data.attributes["ground_color"].data[8 * 17 + 8].color = 1, 0, 1, 1
        repaint(tmp_path, (3, 2), kind="desert")
        ops.generate()
        colors.append(scenes.colors(tiles()[3, 2]))
    assert tuple(colors[1][8, 8]) == (1, 0, 1, 1)
    assert np.abs(colors[1] - colors[0]).any(axis=-1).sum() == 1
    select((3, 2))
    ops.drop_edits()
    np.testing.assert_allclose(scenes.colors(tiles()[3, 2]), colors[0], atol=3e-3)


@pytest.mark.parametrize("change", ["vertices", "object", "attribute"])
def test_water_that_was_changed_by_hand_stays(level, scene, capfd, change):
    sea = bpy.data.objects["Sea"]
    if change == "vertices":
        sea.data.vertices[0].co.z += 5
    elif change == "object":
        sea.location.z += 5
    else:
        sea.data.attributes.new("foam", "FLOAT", "POINT")
    before = scenes.world_points(sea), sea.data.attributes.keys()
    scene.tilegen.seed = 4
    assert 'remodelled "Sea"' in said(capfd, ops.generate)
    assert (scenes.world_points(sea) == before[0]).all() and sea.data.attributes.keys() == before[1]


@pytest.mark.parametrize("way", ["project", "preset", "new maps", "height map"])
def test_another_world_is_built_beside_a_terrain_that_holds_work(
    level, scene, tmp_path, capfd, way
):
    before, other = ground(), write_level(tmp_path / "other", 3, 3, features="")
    repaint(other.parent, *np.ndindex(3, 3), grey=120)
    if way == "project":
        scenes.load(other)
    elif way == "preset":
        ops.load_preset(name="arena")
        scene.tilegen.resolution = 8
    elif way == "height map":
        scene.tilegen.height_map, scene.tilegen.terrain_map = str(other.with_name("height.png")), ""
    ops.start_maps(columns=2, rows=2) if way == "new maps" else ops.generate()
    new = [obj for obj in scenes.tile_objects(scene) if obj not in tiles().values()]
    assert tilegen.from_scene().origin[0] > 6 * 256
    assert all(np.abs(scenes.edits(obj)).max() < 1e-3 for obj in new)
    scenes.save_and_reopen(tmp_path / "both.blend")
    select((0, 0))
    assert "The terrain matches its maps" in said(capfd, ops.generate)
    np.testing.assert_array_equal(ground(), before)


def test_another_world_replaces_a_terrain_that_holds_none(scene, tmp_path):
    scenes.generate(write_level(tmp_path))
    scenes.generate(other := write_level(tmp_path / "other", 3, 2, features=""))
    assert len(scenes.tile_objects(scene)) == 6
    np.testing.assert_array_equal(ground(), tilegen.build(other).heights)
