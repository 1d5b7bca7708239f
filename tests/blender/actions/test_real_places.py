"""Working on a real place in the scene."""

import bpy
import levels
import numpy as np
import pytest
import scenes
from levels import find_moved, ground
from surveys import QUADS, averaged, off_by, place, write_survey

import tilegen
from tilegen.cli import main
from tilegen.numerics.filters import blur

ops = bpy.ops.tilegen


@pytest.fixture
def cells(scene, tmp_path):
    scenes.generate(write_survey(tmp_path, own := averaged(place())))
    return own


def test_the_brush_and_regenerate_change_one_part_and_are_saved(cells, tmp_path):
    before, data = ground(), (tmp_path / "dem.tif").read_bytes()
    levels.paint((0, 0), map="LEVEL", way="RAISE", step=4)  # of 500 m
    rise = ground() - before
    assert 10 < rise[:QUADS, :QUADS].mean() < 25
    old, new = (np.diff(each[:QUADS, :QUADS], 2).ravel() for each in (before, ground()))
    assert np.corrcoef(old, new)[0, 1] > 0.9  # its gullies are still there
    levels.regenerate((3, 3))
    assert (3, 3) in (moved := find_moved(before, ground(), QUADS))
    assert not moved & {(3, 0), (0, 3)}
    scenes.assert_seamless()
    levels.save(tmp_path / "world.toml")
    assert (tmp_path / "dem.tif").read_bytes() == data
    levels.assert_same_ground(levels.build(tmp_path / "world.toml").heights, ground())


@pytest.mark.parametrize("direct", [False, True])
def test_a_place_whose_file_is_gone_is_saved_and_built_from_its_land(scene, tmp_path, direct):
    scenes.load(path := write_survey(tmp_path, averaged(place())))
    scene.tilegen.direct = direct
    ops.generate()
    scenes.sculpt(scenes.tiles()[0, 0], np.s_[3:5, 3:5], (0, 0, 9))
    ops.generate()
    before, other = ground(), levels.build(levels.save(path), {"seed": 2}).heights
    (tmp_path / "dem.tif").unlink()
    (tmp_path / "copy").mkdir()
    path = levels.save(tmp_path / "copy/world.toml")
    with pytest.warns(UserWarning, match="Cannot find dem.tif"):
        levels.assert_same_ground(tilegen.build(path).heights, before)
    levels.assert_same_ground(levels.build(path, {"seed": 2}).heights, other)
    for changed in ({"maps.height": "slip.tif"}, {"grid.height_offset": 5}):
        with pytest.raises(tilegen.InputError, match="no such file"):
            tilegen.build(path, changed)
    levels.start_anew()
    scenes.load(path)
    ops.generate()
    levels.assert_same_ground(ground(), before)
    out = ["--out", str(tmp_path / "a.blend"), "--export-dir", str(tmp_path / "out")]
    assert main([str(path), *out, "--export", "heightmap"]) == 0
    levels.assert_same_ground(ground(), before)


@pytest.mark.parametrize("key", [(1, 1), (2, 2)])
def test_a_town_that_is_taken_away_gives_the_real_ground_back(scene, tmp_path, key):
    """It dams a valley whose river comes from, and goes to, tiles beyond its neighbours."""
    valley = 6 * np.abs(np.subtract.outer(np.arange(32), np.arange(32))) + np.arange(32)
    scenes.generate(write_survey(tmp_path, 0.1 * averaged(place()) + valley))
    before, rivers = ground(), scenes.layer("river")
    assert rivers.any()
    scenes.select(key)
    ops.override(type="town")
    assert np.abs(ground() - before).max() > 10
    ops.clear_overrides()
    assert np.abs(ground() - before).max() < 0.001
    assert np.allclose(scenes.layer("river"), rivers, atol=0.01)
    scenes.assert_seamless()


def test_taking_a_town_away_keeps_a_variant_and_sculpting_beyond_it(cells):
    levels.regenerate((3, 3))
    scenes.sculpt(scenes.tiles()[3, 1], np.s_[2:6, 2:6], (0, 0, 5))
    scenes.select((1, 1))
    ops.override(type="town")
    before = ground()[:, 3 * QUADS :]
    ops.clear_overrides()
    assert np.abs(ground()[:, 3 * QUADS :] - before)[QUADS:].max() < 0.001
    scenes.assert_seamless()


def test_it_follows_its_map_where_that_changes(cells, tmp_path):
    before = ground()
    cells[3:5, 26:28] += 25
    cells[3:5, 28:30] -= 5
    write_survey(tmp_path, cells)
    ops.update()
    assert np.abs(averaged(ground()) - cells)[3:5, 26:28].max() < 6
    assert np.array_equal(ground()[:, :QUADS], before[:, :QUADS])
    scenes.assert_seamless()


def test_it_needs_its_file_no_more(cells, tmp_path):
    (tmp_path / "dem.tif").unlink()
    scenes.save_and_reopen(tmp_path / "place.blend")
    bpy.context.scene.tilegen.seed = 5
    ops.generate()
    scenes.select((1, 1))
    ops.carve_afresh()
    assert off_by(ground(), cells) < 0.035


def test_a_finer_grid_shows_more_of_the_map(scene, tmp_path):
    cells = averaged(place(), 1)
    scenes.generate(write_survey(tmp_path, cells, resolution=8))
    scene.tilegen.resolution = QUADS
    ops.generate()
    built, real = (each - blur(each, 2) for each in (averaged(ground(), 1), cells))
    assert np.corrcoef(built.ravel(), real.ravel())[0, 1] > 0.7


def test_paintable_maps_are_imagined_anew(cells, tmp_path):
    ops.save_maps(filepath=str(tmp_path / "mine" / "world.toml"))
    assert off_by(levels.build(tmp_path / "mine" / "world.toml").heights, cells) > 0.1


def test_regions_are_the_same_place(tmp_path):
    path = write_survey(
        tmp_path,
        cells := averaged(place()),
        "export.region = 2\nexport.low = 200\nexport.high = 600",
    )
    assert (
        main(
            [
                str(path),
                "--export",
                "heightmap",
                "--export-dir",
                str(tmp_path / "out"),
                "--jobs",
                "1",
            ]
        )
        == 0
    )
    stored = np.fromfile(tmp_path / "out/terrain_region001-000_heightmap_height.raw", "<u2")
    heights = 200 + 400.0 * stored.reshape(2 * QUADS + 1, -1) / 65535
    assert np.abs(averaged(heights) - cells[:16, 16:]).mean() < 0.03 * cells.std()
