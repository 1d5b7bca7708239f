"""Starting from a seed, or from a terrain map alone."""

import bpy
import levels
import numpy as np
import pytest
import scenes

import tilegen
from tilegen.cli import main
from tilegen.viewport import icons

ops = bpy.ops.tilegen


def test_made_up_maps_are_built_painted_on_and_saved(scene, tmp_path, capfd):
    scene.tilegen.resolution, scene.tilegen.scatter = 8, False
    ops.start_maps(ground="COAST", seed=3, size=2400)
    ground = tilegen.from_scene()
    assert np.ptp(ground.bounds, axis=0)[:2] == pytest.approx((2400, 2400))
    assert any(name.startswith("town link") for name in ground.features)
    before = scenes.snapshot()
    bpy.context.window_manager.tilegen_brush.map = "LEVEL"
    ops.paint(start=(6, 6), end=(6, 6))
    assert (6, 6) in scenes.changed_since(before)
    path = levels.save(tmp_path / "world.toml")
    levels.assert_same_ground(levels.build(path).heights, levels.ground())


def test_the_command_line_writes_the_same_maps_as_the_panel_builds(scene, tmp_path):
    small = "--set=grid.resolution=4", "--set=scatter.enabled=false", "--set=roads.link_towns=false"
    files = f"--save-maps={tmp_path}/world.toml", f"--out={tmp_path}/a.blend"
    assert main(["--new=valley", "--seed=7", "--size=3000", *small, *files]) == 0
    levels.start_anew()
    panel = bpy.context.scene.tilegen
    panel.resolution, panel.scatter, panel.link_towns = 4, False, False
    ops.start_maps(ground="VALLEY", seed=7, size=3000)
    levels.assert_same_ground(levels.build(tmp_path / "world.toml").heights, levels.ground())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--new=island", "--preset=fjord"], "Leave out the other source"),
        (["--size=3000"], "Add --new"),
        (["--new=island", "--size=90"], "cannot be 90 m wide"),
        (["--new=island", "--export=gltf", "--jobs=1"], "Leave out --new"),
    ],
)
def test_the_command_line_refuses_what_does_not_fit(scene, capfd, arguments, message):
    assert main(arguments) == 2
    assert message in capfd.readouterr().err


def test_a_maps_picture_shows_its_sea_and_its_villages(scene):
    icons.ensure_map_icon("island", 1, 4096)
    (icon,) = (each for name, each in icons._collections[0].items() if name.startswith("island"))
    red, _, blue, _ = np.reshape(icon.image_pixels_float, (-1, 4)).T
    assert 0.3 < (blue > 2 * red).mean() < 0.8
    assert 50 < (red > 4 * blue).sum() < 400


@pytest.mark.parametrize("then", ["nothing", "paint", "override"])
def test_a_terrain_map_alone_is_built_changed_and_saved(scene, tmp_path, then):
    (path := tmp_path / "types.txt").write_text("pphm\n" * 3)
    scene.tilegen.terrain_map, scene.tilegen.resolution = str(path), 8
    ops.generate()
    before = levels.ground()
    assert before[:, 24:].mean() > before[:, :8].mean() + 100
    if then == "override":
        scenes.select((0, 0))
        ops.override(level=90)
        ops.write_overrides()
        assert (tmp_path / "height.png").exists()
    if then == "paint":
        brush = bpy.context.window_manager.tilegen_brush
        brush.map, brush.way, brush.size = "LEVEL", "RAISE", 1
        ops.paint(start=(0, 0), end=(0, 0))
        assert levels.ground()[4, 4] > before[4, 4] + 5
    ground, path = levels.ground(), levels.save(tmp_path / "world.toml")
    levels.assert_same_ground(levels.build(path, afresh=then == "nothing").heights, ground)
    levels.start_anew()
    scenes.load(path)
    levels.assert_same_ground(levels.ground(), ground)


def test_a_plain_of_small_tiles_gets_heights_to_match(scene):
    ops.start_maps(ground="PLAIN", columns=3, rows=2, tile_size=32)
    west_south, east_north = tilegen.from_scene().bounds
    assert (east_north - west_south)[:2].tolist() == [96, 64]
    assert scene.tilegen.height_scale == pytest.approx(765 / 8, rel=0.02)
    assert west_south[2] > scene.tilegen.sea_level
