import bpy
import metrics
import numpy as np
import pytest
import scenes
from mathutils import Euler, Matrix
from samples import copy_preset, load, repaint, write_country, write_project
from scenes import (
    assert_seamless,
    changed_since,
    generate,
    heights,
    points,
    said,
    select,
    snapshot,
    tiles,
    within,
)

import tilegen

pytestmark = pytest.mark.usefixtures("scene")


def update(capfd, **arguments):
    return said(capfd, bpy.ops.tilegen.update, **arguments)


def without_rivers(data):
    """Objects or meshes, less the scatter and the one surface of rivers."""
    return [each for each in scenes.unscattered(data) if each.name != "Rivers"]


@pytest.mark.parametrize(
    "more", ["", "drainage.enabled = false", 'borders.method = "classic"', "borders.blur = 40"]
)
@pytest.mark.slow
def test_one_pixel_changes_only_the_tiles_around_it(tmp_path, capfd, more):
    path = write_country(tmp_path, more=more)
    generate(path)
    before = scenes.read_ground_and_water()
    repaint(tmp_path, (3, 2), grey=250, kind="mountains")
    assert "1 tile changed, 8 neighbours affected" in update(capfd)
    assert set() < scenes.reshaped_since(before) <= within(1, (3, 2))
    assert_seamless()
    assert scenes.worst_mismatch(scenes.colors) < 1e-6 or "classic" in more
    full = metrics.tile_of(tilegen.build(path).heights, 3, 2, 16)
    assert points(tiles()[3, 2])[..., 2].mean() == pytest.approx(full.mean(), abs=15)
    assert metrics.overshoot(load(path), heights()) < 1e-3
    assert tiles()[3, 2].data.attributes["type_mountains"].data[8 * 17 + 8].value > 0.5


@pytest.mark.parametrize("stage", ["blockout", "detail", "stitch"])
def test_an_unfinished_terrain_becomes_what_a_new_build_gives(tmp_path, stage):
    scenes.load(write_country(tmp_path))
    getattr(bpy.ops.tilegen, stage)()
    repaint(tmp_path, (0, 0), (4, 3), grey=200, kind="mesa")
    bpy.ops.tilegen.update()
    updated = heights()
    bpy.ops.tilegen.blockout()
    getattr(bpy.ops.tilegen, stage)()
    np.testing.assert_allclose(updated, heights(), atol=1e-3)


def test_ground_without_dispersion_is_exact(tmp_path):
    path = write_project(tmp_path, np.full((6, 6), 50), dispersion="0 0 0 0 0 0\n" * 6)
    generate(path)
    repaint(tmp_path, (2, 2), grey=114)
    bpy.ops.tilegen.update()
    share = (points(tiles()[2, 2])[8, 8, 2] - 50) / 64
    assert 0.85 <= share <= 1
    # But for the slope's very tail, in the ring that is held.
    np.testing.assert_allclose(heights(), tilegen.build(path).heights, atol=0.1 * share / (9 / 16))


def test_a_slight_change_of_level_keeps_the_valleys(tmp_path):
    generate(write_country(tmp_path))
    before = heights()
    repaint(tmp_path, (3, 2), grey=99 + 8)
    bpy.ops.tilegen.update()
    rise = metrics.tile_of(heights() - before, 3, 2, 16)
    assert 2 < rise[8, 8] < 9
    river = metrics.tile_of(scenes.layer("river"), 3, 2, 16) > 0.1  # it cuts through the rise
    assert np.abs(np.diff(rise))[~river[:, 1:] & ~river[:, :-1]].max() < 2.6


def test_with_nothing_changed_nothing_changes(tmp_path, capfd):
    generate(write_country(tmp_path))
    before = snapshot()
    bpy.context.scene.tilegen.seed = 5
    report = update(capfd)
    assert "matches its maps" in report
    assert "Only Generate from Maps applies the new Seed" in report
    assert snapshot() == before
    assert (bpy.context.scene.tilegen.seed, len(bpy.data.texts)) == (5, 1)


def test_objects_keep_what_the_user_gave_them(scene, tmp_path):
    generate(write_country(tmp_path))
    tile, hut = tiles()[3, 2], bpy.data.objects.new("Hut", None)
    scene.collection.objects.link(hut)
    hut.parent, tile.name, mesh = tile, "Summit", tile.data
    tile.modifiers.new("Mine", "DECIMATE")
    tile.data.materials[0] = material = bpy.data.materials.new("Mine")
    tile.hide_set(True)
    before = points(tile)
    repaint(tmp_path, (3, 2), grey=200)
    bpy.ops.tilegen.update()
    assert (points(tile) - before)[8, 8, 2] > 30
    assert (tile.name, tile.data, hut.parent) == ("Summit", mesh, tile)
    assert (tile.modifiers[0].name, tile.data.materials[0], tile.hide_get()) == (
        "Mine",
        material,
        True,
    )


@pytest.mark.parametrize("more", ["", "drainage.enabled = false", 'borders.method = "classic"'])
@pytest.mark.slow
def test_a_map_grows_and_shrinks(scene, tmp_path, capfd, more):
    generate(write_country(tmp_path, 6, 4, more=more))
    scene.tilegen.sea_level = 75
    bpy.ops.tilegen.generate()
    before = scenes.read_ground_and_water()
    path = write_country(tmp_path, 8, 5, more=more)
    assert "16 tiles changed" in update(capfd)
    assert len(tiles()) == 40
    assert not scenes.reshaped_since(before) & {(x, y) for x in range(4) for y in range(2)}
    assert_seamless()
    assert metrics.overshoot(load(path), heights()) < 1e-3
    assert tuple(bpy.data.objects["Sea"].dimensions)[:2] == (8 * 256, 5 * 256)

    def uvs(obj):
        return scenes.per_vertex(obj, scenes.fetch(obj.data.uv_layers.active.uv, "vector", 2))

    assert scenes.worst_mismatch(uvs) < 1e-6
    scenes.sculpt(tiles()[7, 4], np.s_[8, 8], (0, 0, 9))
    write_country(tmp_path, 5, 5, more=more)
    report = update(capfd)
    assert "15 tiles removed" in report
    assert "kept for your work on them: tile_x07_y04" in report
    assert (len(tiles()), len(without_rivers(bpy.data.meshes))) == (26, 27)


def test_a_dictionary_change_rebuilds_that_type_and_a_colour_moves_no_vertex(scene, tmp_path):
    path = write_country(tmp_path)
    repaint(tmp_path, (1, 1), kind="desert")
    (types := tmp_path / "types.toml").write_text("")
    scenes.load(path)
    scene.tilegen.dictionary = str(types)
    bpy.ops.tilegen.generate()
    before, shape = snapshot(), heights()
    types.write_text('[desert]\nground = "#FF0000"\n[volcano]\ninfluence = 3')
    bpy.ops.tilegen.update()
    red, green, *_ = np.median(scenes.colors(tiles()[1, 1])[6:11, 6:11], axis=(0, 1))
    assert red > 5 * green
    assert (heights() == shape).all()
    types.write_text("[desert]\nparameters.wind = 170")
    bpy.ops.tilegen.update()
    assert (heights() != shape).any()
    assert changed_since(before) <= within(1, (1, 1))


def test_a_painted_basin_gets_its_lake_and_loses_it_again(tmp_path):
    generate(write_project(tmp_path, np.full((7, 7), 150), [["plains"] * 7] * 7))
    repaint(tmp_path, (3, 3), grey=70, kind="water")
    bpy.ops.tilegen.update()
    surface = scenes.world_points(bpy.data.objects["Lakes"])[:, 2]
    assert np.ptp(surface) < 0.03  # its edge tucks in
    assert points(tiles()[3, 3])[8, 8, 2] + 15 < surface[0] < 156
    repaint(tmp_path, (3, 3), grey=170, kind="plains")
    bpy.ops.tilegen.update()
    assert "Lakes" not in bpy.data.objects


def test_a_lake_falls_as_a_whole_when_its_outlet_is_lowered(tmp_path, capfd):
    grey = np.full((5, 9), 150)
    grey[1:3, 1:8] = 60
    generate(write_project(tmp_path, grey, np.where(grey == 60, "water", "plains")))
    level = tilegen.from_scene().water_level(400, -512)
    repaint(tmp_path, (8, 1), (8, 2), grey=75)
    assert "Warning" not in update(capfd)
    now = tilegen.from_scene().water_level(np.array([450, 1000, 1800]), np.full(3, -512))
    assert np.ptp(now) < 0.01 and 60 < now[0] < level - 10


def test_a_volcano_that_grows_is_rebuilt_as_a_whole(tmp_path, capfd):
    generate(write_project(tmp_path, np.full((3, 8), 150), [["volcano"] * 4 + ["plains"] * 4] * 3))
    repaint(tmp_path, (4, 1), kind="volcano")
    assert "13 tiles changed" in update(capfd)


def test_the_sea_floor_follows(scene, tmp_path):
    scenes.load(write_project(tmp_path, np.full((5, 5), 10), [["water"] * 5] * 5))
    scene.tilegen.sea_level = 60
    bpy.ops.tilegen.generate()
    repaint(tmp_path, (2, 2), grey=200, kind="hills")
    bpy.ops.tilegen.update()
    depth = scenes.fetch(bpy.data.objects["Sea"].data.attributes["depth"].data, "value", 1)
    assert depth.reshape(51, 51)[25, 25] == pytest.approx(60 - heights()[40, 40], abs=1e-3)


@pytest.mark.slow
def test_a_mountain_in_a_rivers_way_dams_nothing(tmp_path):
    generate(copy_preset("island", tmp_path, 32))
    flow = scenes.layer("flow")
    y, x = np.unravel_index(flow[288:352, 224:320].argmax(), (64, 96))
    pixel = ((x + 224) // 32, (y + 288) // 32 - 1)
    near = np.s_[
        (pixel[1] - 2) * 32 : (pixel[1] + 3) * 32, (pixel[0] - 2) * 32 : (pixel[0] + 3) * 32
    ]

    def ponds():
        surface = (heights() + scenes.layer("river_depth") + scenes.layer("lake_depth"))[near]
        return metrics.flooded(surface, 60) > surface + 0.5

    before = ponds()
    repaint(tmp_path, pixel, grey=90, kind="mountains")
    bpy.ops.tilegen.update()
    assert (ponds() & ~before).mean() < 0.005
    rim = (pixel[1] + 2) * 32 - 3
    assert scenes.layer("flow")[rim, near[1]].max() > 0.7 * flow[rim, near[1]].max()


@pytest.mark.slow
def test_many_updates_show_no_grid(tmp_path):
    scenes.load(copy_preset("range", tmp_path, 32))
    bpy.context.scene.tilegen.scatter = False
    bpy.ops.tilegen.generate()
    for x, y in np.random.default_rng(1).integers(0, 16, (24, 2)).tolist():
        repaint(tmp_path, (x, y), grey=int(load(tmp_path / "world.toml").level[y, x] / 3 * 0.6))
        bpy.ops.tilegen.update()
    assert metrics.grid_visibility(heights(), 32) < 1.15
    bend = max(np.abs(np.diff(heights(), 2, axis)).max() for axis in (0, 1))
    assert bend < 60, "the dams of lakes that are kept must be no walls"


def test_joined_tiles_are_split_only_if_they_change(tmp_path):
    generate(write_country(tmp_path))
    select((0, 0), (1, 0))
    bpy.ops.tilegen.join()
    repaint(tmp_path, (6, 5), grey=200)
    bpy.ops.tilegen.update()
    assert "Joined Tiles" in bpy.data.objects
    repaint(tmp_path, (0, 0), grey=200)
    bpy.ops.tilegen.update()
    assert len(tiles()) == 42
    assert_seamless()


def test_a_deleted_tile_stays_deleted_until_its_pixel_changes(tmp_path):
    generate(write_country(tmp_path))
    bpy.data.objects.remove(tiles()[3, 2])
    repaint(tmp_path, (2, 2), grey=180)
    bpy.ops.tilegen.update()
    assert (3, 2) not in tiles()
    repaint(tmp_path, (3, 2), grey=180)
    bpy.ops.tilegen.update()
    assert len(tiles()) == 42
    assert_seamless()


def test_a_remodelled_tile_is_named_and_still_met(tmp_path, capfd):
    generate(write_country(tmp_path))
    (tile := tiles()[3, 2]).data.vertices.add(1)
    before = scenes.world_points(tile)
    repaint(tmp_path, (3, 2), grey=200)
    assert "Left alone, because" in (report := update(capfd))
    assert "tile_x03_y02" in report
    bpy.context.scene.tilegen.seed = 2
    bpy.ops.tilegen.generate()
    assert (scenes.world_points(tile) == before).all()
    assert (points(tiles()[4, 2])[:, 0] == before[:-1].reshape(17, 17, 3)[:, -1]).all()


def test_tiles_with_any_work_outlast_a_smaller_map_and_return(tmp_path):
    generate(write_country(tmp_path))
    tiles()[6, 1].modifiers.new("Mine", "DECIMATE")
    tiles()[6, 2].data.color_attributes.active_color.data[5].color = (1, 0, 1, 1)
    select((6, 4))
    bpy.ops.tilegen.lock()
    for columns, count in ((6, 39), (6, 39), (7, 42)):
        write_country(tmp_path, columns)
        bpy.ops.tilegen.update()
        assert len(without_rivers(bpy.data.objects)) == count
    assert_seamless()


@pytest.mark.parametrize("applied", [False, True])
def test_a_turned_and_scaled_terrain_is_updated_where_it_stands(scene, tmp_path, capfd, applied):
    scenes.load(write_country(tmp_path))
    scene.tilegen.sea_level = 70
    bpy.ops.tilegen.generate()
    scenes.sculpt(tiles()[0, 0], np.s_[:3, :3], (0, 0, 9))
    matrix = Matrix.LocRotScale((3000, 0, 50), Euler((0, 0, 0.5)), (0.5, 0.5, 0.5))
    for obj in tiles().values():
        obj.matrix_basis = matrix @ obj.matrix_basis
    if applied:
        select(*tiles())
        bpy.ops.object.transform_apply()
    before = heights()
    repaint(tmp_path, (3, 2), grey=200)
    assert "1 tile changed, 8 neighbours affected" in update(capfd)
    assert (heights() - before).max() > 20
    assert scenes.worst_mismatch(points) < 2e-3
    np.testing.assert_allclose(bpy.data.objects["Sea"].matrix_world, matrix, atol=1e-3)
    assert "keeping hand edits on 1 tile\n" in said(capfd, bpy.ops.tilegen.generate, afresh=True)
    assert len(without_rivers(scene.objects)) == 43


def test_one_tile_left_behind_does_not_hold_a_moved_terrain(scene, tmp_path, capfd):
    generate(write_country(tmp_path))
    for obj in list(tiles().values())[1:]:
        obj.location.x += 3000
    assert "no longer part of the terrain: tile_x00_y00" in said(capfd, bpy.ops.tilegen.generate)
    assert len(without_rivers(scene.objects)) == 43
