"""The sea that the maps imply."""

import bpy
import numpy as np
import pytest
import scenes
from encoders import write_tiff
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from metrics import tile_of
from samples import heights_of, load, repaint, write_project

import tilegen
from tilegen.maps.filling import touching_edge

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
BARE = "scatter.enabled = false"
ISLAND = np.pad(np.ones((3, 3), bool), 3)
DISTANCE = np.hypot(*np.ogrid[-32:33, -32:33])
"""In pixels, from the middle of the elevation data, whose coast lies at 20."""


def write_island(folder, sea=20, land=60, kind="plains", more=BARE):
    kinds = np.where(ISLAND, kind, "water").tolist()
    return write_project(folder, np.where(ISLAND, land, sea), kinds, more=more)


def write_elevation(folder, ocean, more):
    metres = np.where(DISTANCE < 20, 12 * (20.5 - DISTANCE), ocean).astype("f4")
    write_tiff(folder / "dem.tif", metres, tags={33550: [30.0, 30.0, 0.0]})
    text = f'maps.height = "dem.tif"\ngrid.resolution = 8\n{more}'
    (folder / "world.toml").write_text(text)
    return folder / "world.toml"


def middles(heights, resolution=16):
    return heights[resolution // 2 :: resolution, resolution // 2 :: resolution]


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(
    ("sea", "land", "kind"),
    [(20, 60, "plains"), (0, 200, "mountains"), (50, 50, "plains"), (50, 52, "hills")],
)
def test_water_painted_round_an_island_is_sea(tmp_path, sea, land, kind, seed):
    world = load(write_island(tmp_path, sea, land, kind), {"seed": seed})
    heights = heights_of(world)
    assert ((middles(heights) > world.sea) == ISLAND).all()
    assert heights[:16].max() < world.sea - 1


def test_the_guess_is_told_and_a_stated_level_wins(tmp_path):
    with pytest.warns(UserWarning, match=r"taken as a sea at 40 m\. Set grid\.sea_level"):
        tilegen.build(write_island(tmp_path))
    assert load(tmp_path / "world.toml", {"grid.sea_level": 33.0}).sea == 33


@pytest.mark.parametrize(
    ("water", "level"),
    [(np.s_[:, 4], 90), (np.s_[3:6, 3:6], 20), (np.s_[:2, 2:7], 200)],
    ids=["a river from edge to edge", "a lake inland", "a mountain lake at the edge"],
)
def test_other_water_is_no_sea(tmp_path, water, level):
    grey, kinds = np.full((9, 9), 100), np.full((9, 9), "plains", "U9")
    grey[water], kinds[water] = level, "water"
    world = load(write_project(tmp_path, grey, kinds.tolist(), more=BARE))
    assert world.settings.sea_level is None
    assert (world.level == grey).all()


def test_a_river_that_climbs_from_the_sea_keeps_its_levels(tmp_path):
    grey, kinds = np.tile(40 + 10 * np.arange(9)[:, None], 9), np.full((9, 9), "plains", "U9")
    kinds[:2], kinds[:7, 4], grey[:2] = "water", "water", 10
    world = load(write_project(tmp_path, grey, kinds.tolist(), more=BARE))
    assert 10 < world.sea < 60
    np.testing.assert_allclose(world.level[2:], grey[2:])


def test_black_pixels_at_sea_level_are_under_water(tmp_path):
    path = write_project(tmp_path, 120 * ISLAND)
    world = load(path, {"grid.sea_level": 0.0})
    assert world.type_of((0, 0)).name == "water"
    assert middles(heights_of(world))[~ISLAND].max() < -1


@pytest.mark.parametrize("ocean", [0, np.nan], ids=["at zero", "no data"])
@pytest.mark.parametrize("how", ["maps.tiles = [8, 0]", "maps.direct = true"])
def test_the_ocean_of_elevation_data_is_clear_of_the_surface(tmp_path, ocean, how):
    heights = tilegen.build(write_elevation(tmp_path, ocean, f"grid.sea_level = 0\n{how}")).heights
    assert heights[DISTANCE > 28].max() < -1
    assert heights[DISTANCE < 13].min() > 0
    assert (np.abs(heights) < 0.05).mean() < 0.005


def test_direct_mode_moves_nothing_but_the_ocean(tmp_path):
    path = write_elevation(tmp_path, 0, "grid.sea_level = 0\nmaps.direct = true")
    stored = tilegen.read_height_map(tmp_path / "dem.tif")
    assert (tilegen.build(path).heights == np.where(stored == 0, -3.75, stored)).all()


def test_missing_data_is_sea_only_at_the_edge_and_with_a_sea_level(tmp_path):
    path = write_elevation(tmp_path, np.nan, "maps.direct = true")
    metres = tilegen.read_height_map(tmp_path / "dem.tif").astype("f4")
    metres[30:34, 30:34] = np.nan
    write_tiff(tmp_path / "dem.tif", metres)
    with pytest.warns(UserWarning, match=r"If that at the edge is sea, set grid\.sea_level"):
        assert tilegen.build(path).heights.min() > 0
    with pytest.warns(UserWarning, match="taken as sea"):
        heights = tilegen.build(path, {"grid.sea_level": 0}).heights
    assert heights[0, 0] < 0
    assert heights[32, 32] > 180


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=14)))
def test_what_touches_the_edge_is_what_a_flood_reaches(mask):
    wet = np.pad(np.zeros_like(mask), 1, constant_values=True)
    for _ in range(mask.size):
        wet[1:-1, 1:-1] = mask & (wet[:-2, 1:-1] | wet[2:, 1:-1] | wet[1:-1, :-2] | wet[1:-1, 2:])
    assert (touching_edge(mask) == wet[1:-1, 1:-1]).all()


def sea_surface():
    return scenes.world_points(bpy.data.objects["Sea"])[:, 2].mean()


@pytest.mark.slow
def test_update_keeps_a_painted_seas_level_until_it_is_carved_afresh(scene, tmp_path):
    scenes.generate(write_island(tmp_path))
    assert sea_surface() == pytest.approx(40)
    for grey in (50, 44):
        before = scenes.snapshot()
        repaint(tmp_path, (3, 3), grey=grey)
        bpy.ops.tilegen.update()
        assert (3, 3) in scenes.changed_since(before) <= scenes.within(2, (3, 3))
        assert sea_surface() == pytest.approx(40)
        scenes.save_and_reopen(tmp_path / "land.blend")
    bpy.ops.tilegen.generate()
    assert sea_surface() == pytest.approx(40)
    bpy.ops.tilegen.generate(afresh=True)
    assert sea_surface() == pytest.approx(32)


def test_update_brings_a_sea_that_is_painted_and_takes_it_away(scene, tmp_path):
    scenes.generate(write_project(tmp_path, np.full((5, 5), 60), [["plains"] * 5] * 5, more=BARE))
    coast = [(x, 0) for x in range(5)]
    repaint(tmp_path, *coast, kind="water")
    bpy.ops.tilegen.update()
    heights = scenes.heights()
    assert tile_of(heights, 2, 0, 16)[8, 8] < sea_surface() < tile_of(heights, 2, 3, 16).mean()
    repaint(tmp_path, *coast, kind="plains")
    bpy.ops.tilegen.update()
    assert "Sea" not in bpy.data.objects


def test_a_peak_painted_on_the_coast_changes_only_the_tiles_near_it(scene, tmp_path):
    scenes.generate(write_island(tmp_path, 50, 50))
    before = scenes.snapshot()
    repaint(tmp_path, (3, 3), grey=250, kind="mountains")
    bpy.ops.tilegen.update()
    assert scenes.changed_since(before) <= scenes.within(2, (3, 3))
    scenes.assert_seamless()


def test_written_maps_hold_what_was_painted_and_not_the_sunken_bed(scene, tmp_path):
    scenes.generate(write_island(tmp_path, 50, 50))
    scenes.select((4, 4))
    bpy.ops.tilegen.override(level=70)
    bpy.ops.tilegen.write_overrides()
    bpy.ops.tilegen.save_maps(filepath=str(tmp_path / "copy.toml"))
    wanted = np.full((9, 9), 50)
    wanted[4, 4] = 70
    for name in (tmp_path / "height.png", scene.tilegen.height_map):
        np.testing.assert_allclose(255 * tilegen.read_height_map(name), wanted, atol=0.01)
