"""Erode in the scene: what it may move, and what it survives."""

import shutil

import bpy
import metrics
import numpy as np
import pytest
import scenes
from PIL import Image
from samples import project, repaint, write_country, write_project
from scenes import assert_seamless, changed_since, edits, layer, select, snapshot, tiles, within

from tilegen.blender.actions.action import run_as_action
from tilegen.blender.actions.erode import erode
from tilegen.blender.data import journal
from tilegen.blender.terrain.finding import require_terrain
from tilegen.cli import main
from tilegen.steps import Audience, finish

ops = bpy.ops.tilegen
NAMES = "erosion_sand", "erosion_rock", ".tilegen_runoff", "erosion_mud"


def write_mountains(folder, columns=5, rows=4, **more):
    grey = 60 + 25 * np.arange(columns) + 20 * np.arange(rows)[:, None]
    return write_project(folder, grey, [["mountains"] * columns] * rows, **more)


@pytest.fixture
def mountains(scene, tmp_path):
    scenes.generate(write_mountains(tmp_path))
    select()
    return tmp_path


def all_colors():
    return np.array([scenes.colors(obj) for _, obj in sorted(tiles().items())])


def assert_no_hand_edits():
    assert not any(edits(obj).any() for obj in tiles().values())


@pytest.mark.slow
def test_the_default_run_cuts_and_deposits_and_shows_no_grid(scene):
    scenes.load(project("range"))
    scene.tilegen.resolution = 24
    ops.generate()
    before = scenes.heights()
    ops.erode()
    rise = scenes.heights() - before - layer(".tilegen_beds")
    assert (rise < -0.5).mean() > 0.15 and (rise > 0.5).mean() > 0.03
    np.testing.assert_allclose(layer("erosion_sand") - layer("erosion_rock"), rise, atol=1e-3)
    assert metrics.grid_visibility(scenes.heights(), 24) < 1.2
    assert_seamless()
    assert_no_hand_edits()


def test_zero_steps_change_nothing(mountains):
    before = snapshot()
    assert ops.erode(steps=0) == {"FINISHED"}
    assert snapshot() == before and not layer("erosion_sand").any()


def test_the_material_and_solid_view_show_it(mountains):
    before = all_colors()
    ops.erode()
    assert (layer("surface_sand") + layer("surface_mud"))[layer("erosion_sand") > 2].mean() > 0.6
    assert all(layer(name).max() > 0.1 and layer(name).min() >= 0 for name in NAMES)
    sandy = np.array(
        [
            scenes.fetch(o.data.attributes[NAMES[0]].data, "value", 1)
            for _, o in sorted(tiles().items())
        ]
    ).reshape(before.shape[:3])
    assert all_colors()[sandy > 2, :3].mean() > 1.5 * before[sandy > 2, :3].mean()


def test_a_selection_holds_its_rim_and_a_lock_holds_its_tile(mountains, capfd):
    select((3, 1))
    ops.lock()
    before = snapshot()
    select((1, 1), (2, 1), (3, 1), (1, 2))
    assert "Locked, so unchanged: tile_x03_y01" in scenes.said(capfd, ops.erode)
    assert changed_since(before) == {(1, 1), (2, 1), (1, 2)}
    assert_seamless()
    select()
    ops.erode(steps=100)
    assert changed_since(before) == before.keys() - {(3, 1)}
    assert_seamless()


def test_sculpting_is_eroded_and_outlasts_the_removal(mountains):
    x, y = np.mgrid[-8:9, -8:9]
    mound = np.maximum(150 - 22 * np.hypot(x, y), 0)
    scenes.sculpt(tiles()[2, 2], np.s_[...], mound[..., None] * (0, 0, 1))
    ops.update()
    heights, colors = scenes.heights(), all_colors()
    ops.erode(steps=150)
    assert (scenes.heights() - heights)[36:45, 36:45].min() < -5
    np.testing.assert_allclose(edits(tiles()[2, 2]), mound, atol=1e-3)
    scenes.save_and_reopen(mountains / "land.blend")
    ops.remove_erosion()
    np.testing.assert_allclose(scenes.heights(), heights, atol=1e-4)
    assert (all_colors() != colors).mean() < 1e-3 and np.abs(all_colors() - colors).max() < 0.02
    assert not any("ero" in each.name for o in tiles().values() for each in o.data.attributes)
    with pytest.raises(RuntimeError, match="No tile is eroded"):
        ops.remove_erosion()


@pytest.mark.parametrize("everywhere", [False, True])
def test_removing_it_from_a_selection_moves_no_other_tile(mountains, everywhere):
    plain = scenes.points(tiles()[2, 1])
    select((2, 1))
    ops.erode(only_selected=not everywhere)
    before, wet = snapshot(), scenes.read_ground_and_water()
    ops.remove_erosion()
    assert (2, 1) in changed_since(before) and scenes.reshaped_since(wet) <= {(2, 1)}
    inner = np.s_[7:10, 7:10] if everywhere else np.s_[...]
    ground = scenes.points(tiles()[2, 1])
    ground[..., 2] -= layer(".tilegen_beds")[16:33, 32:49] * everywhere  # streams from the others
    np.testing.assert_allclose(ground[inner], plain[inner], atol=0.1)
    assert_seamless()
    assert_no_hand_edits()


def test_it_survives_update_regenerate_join_and_generate(mountains, capfd):
    ops.erode(steps=150)
    rise, heights, before = layer(".tilegen_eroded"), scenes.heights(), snapshot()
    colors = all_colors()
    ops.generate()
    np.testing.assert_array_equal(scenes.heights(), heights)
    np.testing.assert_array_equal(all_colors(), colors)
    before = snapshot()
    repaint(mountains, (0, 0), grey=200)
    assert "Kept the erosion of 1 tile" in scenes.said(capfd, ops.update)
    assert changed_since(before) <= within(2, (0, 0))
    select((3, 2))
    for operator in (ops.regenerate, ops.previous_variant, ops.blur, ops.join, ops.split):
        operator()
    np.testing.assert_array_equal(layer(".tilegen_eroded"), rise)
    assert_seamless()
    assert_no_hand_edits()
    select()
    ops.remove_erosion()
    np.testing.assert_array_equal(scenes.heights(), layer(".tilegen_generated"))
    np.testing.assert_allclose(all_colors()[-1], scenes.colors(tiles()[4, 3]))


@pytest.mark.slow
def test_a_new_resolution_and_a_larger_map_keep_it_and_their_borders(mountains, scene):
    ops.erode(steps=150)
    rise = layer(".tilegen_eroded")
    scene.tilegen.resolution = 32
    ops.generate()
    np.testing.assert_allclose(layer(".tilegen_eroded")[::2, ::2], rise, atol=1e-4)
    for columns, operator in ((6, ops.update), (7, ops.generate)):
        write_mountains(mountains, columns, columns - 1)
        operator()
        assert_seamless()
        assert_no_hand_edits()
        ops.erode(steps=40)


def test_other_land_drops_it_but_a_locked_tile_keeps_its_own(mountains, scene):
    ops.erode(steps=150)
    select((0, 0))
    ops.lock()
    before = snapshot()
    scene.tilegen.seed = 2
    ops.generate()
    assert snapshot()[0, 0] == before[0, 0]
    assert not layer(".tilegen_eroded")[32:].any()
    assert_seamless()
    assert_no_hand_edits()


def test_types_set_hardness_and_rain_without_an_update(mountains, scene):
    def worn(**keys):
        scene.tilegen.shown_type = "mountains"
        for key, value in keys.items():
            setattr(scene.tilegen.type, key, value)
        ops.erode(steps=100)
        depths = layer("erosion_rock").sum(), layer("erosion_water").sum()
        ops.remove_erosion()
        return depths

    scene.tilegen.river_amount = 0  # a river would bring water of its own
    ops.generate()
    usual = worn()
    assert worn(hardness=10)[0] < usual[0] / 5
    assert worn(rain=0)[1] == 0 < usual[1]


def test_the_sea_and_its_floor_are_not_flooded_or_cut(scene, tmp_path):
    scenes.load(write_country(tmp_path, 4, 3))
    scene.tilegen.sea_level = 85
    ops.generate()
    ops.erode(steps=100)
    deep = scenes.heights() < 75
    assert deep.any() and layer("erosion_rock")[deep].max() < 0.01
    assert layer("erosion_water")[deep].max() < 0.01


def watched(audience, stop_after=None):
    """The heights on show at each step, as the modal operator gets them."""
    seen = []

    def look(progress):
        seen.append(scenes.heights())
        audience.has_seen_enough = stop_after is not None and len(seen) > stop_after

    work = erode(require_terrain(bpy.context), [], {"erosion.steps": 40}, audience)
    finish(run_as_action(work), look)
    return seen


def test_watching_shows_it_early_and_stopping_keeps_just_those_steps(mountains):
    first = scenes.heights()
    assert (watched(Audience(present=True), stop_after=25)[2] != first).any()
    stopped = scenes.heights()
    ops.remove_erosion()
    ops.erode(steps=25)
    np.testing.assert_array_equal(scenes.heights(), stopped)


def shown_at(frame):
    bpy.context.scene.frame_set(frame)
    return tiles()[2, 2].evaluated_get(bpy.context.evaluated_depsgraph_get())


def test_a_recording_plays_from_the_old_ground_to_the_new(mountains, scene):
    def look(obj):
        sand = obj.data.attributes.get("erosion_sand")
        depth = scenes.fetch(sand.data, "value", 1).max() if sand else 0
        tint = scenes.fetch(obj.data.attributes["surface_tint"].data, "color", 4)
        rock = scenes.fetch(obj.data.attributes["surface_rock"].data, "value", 1)
        colors = np.hstack([scenes.colors(obj).reshape(-1, 4), tint, rock])
        return scenes.points(obj), scenes.normals(obj), colors, depth

    stages = [look(tiles()[2, 2])]
    with journal.transaction():  # no action, so no streams are laid
        finish(erode(require_terrain(bpy.context), [], {"erosion.steps": 120}))
    stages.append(look(tiles()[2, 2]))
    ops.remove_erosion()
    scene.frame_end, scene.tilegen.erosion.record = 101, True
    ops.erode(steps=240)
    stages.append(look(tiles()[2, 2]))
    scenes.save_and_reopen(mountains / "film.blend")
    assert bpy.context.scene.frame_current == 101
    for frame, (points, normals, colors, sand) in zip((1, 51, 101), stages, strict=True):
        shown = look(shown_at(frame))
        np.testing.assert_allclose(shown[0], points, atol=1e-3)
        np.testing.assert_allclose(
            shown[1], normals, atol=1e-3 if bpy.app.version >= (4, 5) else 0.4
        )
        assert shown[3] == pytest.approx(sand, abs=1e-4)
        assert frame == 51 or np.allclose(shown[2], colors, atol=1e-4)
    end = scenes.heights()
    ops.remove_recording()
    np.testing.assert_array_equal(scenes.heights(), end)
    assert "Erosion Replay" not in bpy.data.node_groups and not tiles()[2, 2].modifiers
    assert not any("replay" in each.name for each in tiles()[2, 2].data.attributes)


def test_a_preset_sets_the_panel_and_single_settings_go_on_top(mountains, scene, capfd):
    panel = scene.tilegen.erosion
    panel.rain = 3
    panel.preset = "storm"
    panel.viscosity = 2
    assert (panel.rain, panel.viscosity) == (pytest.approx(0.6), 2)
    assert "Only Generate" not in scenes.said(capfd, ops.update)
    ops.save_project(filepath=str(mountains / "saved.toml"))
    assert '[erosion]\npreset = "storm"\nviscosity = 2.0' in (mountains / "saved.toml").read_text()


def test_loose_tiles_are_refused(mountains):
    ops.detail()
    with pytest.raises(RuntimeError, match="Run the Blur stage first"):
        ops.erode()


def test_a_direct_map_with_smaller_last_tiles(scene, tmp_path):
    y, x = np.mgrid[:41, :53]
    Image.fromarray((250 - 5 * np.hypot(x - 30, y - 25)).astype(np.uint8)).save(
        tmp_path / "height.png"
    )
    (tmp_path / "world.toml").write_text("maps.direct = true\ngrid.resolution = 16\n")
    scenes.generate(tmp_path / "world.toml")
    before = {key: scenes.world_points(obj) for key, obj in tiles().items()}
    scene.tilegen.erosion.record = True
    ops.erode(steps=100)
    assert all((scenes.world_points(obj) != before[key]).any() for key, obj in tiles().items())
    ops.remove_erosion()
    assert all((scenes.world_points(obj) == before[key]).all() for key, obj in tiles().items())


@pytest.mark.slow
def test_the_command_line_erodes_as_the_panel_does(mountains, scene, capfd):
    scene.tilegen.erosion.rain = 1
    ops.erode(steps=30)
    wanted, blend = scenes.heights(), str(mountains / "land.blend")
    assert main([str(mountains / "world.toml"), "--out", blend]) == 0
    shutil.move(mountains / "height.png", mountains / "gone.png")
    capfd.readouterr()
    assert main([blend, "--erode", "30", "--set", "erosion.rain=1", "--out", blend]) == 0
    np.testing.assert_array_equal(scenes.heights(), wanted)
    more = ["--set", "erosion.preset=rockfall", "--set", "types.mountains.hardness=3"]
    assert main([blend, *more, "--erode", "0", "--out", blend]) == 0
    assert "Built" not in capfd.readouterr().out
    panel = bpy.context.scene.tilegen.erosion
    assert (panel.rain, panel.steps) == (pytest.approx(0.02), 400)
    assert main([blend, "--erode", "-1", "--out", blend]) == 2
    assert "--erode: erosion.steps is -1" in capfd.readouterr().err


def test_removal_from_one_tile_leaves_only_a_narrow_band(scene, tmp_path, capfd):
    scenes.generate(write_mountains(tmp_path, 3, 3, resolution=40))
    ops.erode(steps=100)
    select((1, 1))
    assert "A band stays on 1 tile" in scenes.said(capfd, ops.remove_erosion)
    assert not layer(".tilegen_eroded")[45:76, 45:76].any()
    assert_seamless()


@pytest.mark.parametrize("operator", ["update", "generate"])
def test_eroded_ground_bends_to_a_locked_tile_that_returns(mountains, operator):
    select((4, 1))
    ops.lock()
    select()
    write_mountains(mountains, 4, 3)
    ops.update()
    ops.erode(steps=150)
    write_mountains(mountains)
    getattr(ops, operator)()
    assert_seamless()


def test_eroding_beside_joined_tiles_leaves_no_seam(mountains):
    select((1, 1), (2, 1))
    ops.join()
    select((0, 1), (3, 1))
    ops.erode(steps=60)
    ops.split()
    assert_seamless()


@pytest.mark.parametrize("change", ["grow", "shrink", "resolution", "join"])
def test_a_recording_stays_on_the_tiles_that_remain_until_it_is_removed(mountains, scene, change):
    scene.tilegen.erosion.record = True
    ops.erode(steps=30)
    if change == "join":
        select((1, 1), (2, 1))
        for operator in (ops.join, ops.remove_recording, ops.split):
            operator()
    elif change == "resolution":
        scene.tilegen.resolution = 12
        ops.generate()
    else:
        write_mountains(mountains, 6 if change == "grow" else 4)
        ops.update()
    assert len(tiles()) == {"grow": 24, "shrink": 16}.get(change, 20)
    recorded = [obj for obj in tiles().values() if obj.modifiers]
    assert len(recorded) == {"shrink": 16, "join": 0}.get(change, 20)
    assert all(".tilegen_replay_ground_0" in obj.data.attributes for obj in recorded)
    if recorded:
        scene.tilegen.seed = 9
        with pytest.raises(RuntimeError, match="Remove Recording"):
            ops.generate()
    ops.remove_recording()
    assert not any(obj.modifiers for obj in tiles().values())
    assert not any("replay" in a.name for o in tiles().values() for a in o.data.attributes)


def test_an_update_of_every_tile_says_that_it_kept_the_erosion(mountains, capfd):
    ops.erode(steps=30)
    write_country(mountains, 5, 4)
    assert "Kept the erosion of 20 tiles" in scenes.said(capfd, ops.update)
