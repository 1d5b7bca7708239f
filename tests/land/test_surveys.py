"""A height map with more pixels than tiles gives the ground its shape."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from metrics import ponded_share, slopes
from PIL import Image
from promises import as_toml, assert_kept
from samples import heights_of, land_of, load
from surveys import averaged, off_by, place, write_survey

import tilegen
from tilegen import InputError
from tilegen.maps import reduce
from tilegen.maps.readers import Readers
from tilegen.maps.reading import count_tiles, read_painted
from tilegen.project.settings import Settings
from tilegen.stored.pictures import decode_survey, encode_picture

EAST, SOUTH = np.meshgrid(*[np.linspace(-1, 1, 64)] * 2)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_it_keeps_its_shape_and_its_slopes_and_shows_no_cell(tmp_path, seed):
    cells = averaged(real := place(seed))
    land = land_of(load(write_survey(tmp_path, cells, f"seed = {seed}")))
    assert off_by(land.heights, cells) < 0.03
    assert slopes(land.heights, 8).mean() == pytest.approx(slopes(real, 8).mean(), rel=0.2)
    bends = np.abs(np.diff(land.heights, 2, axis=0))[3:].reshape(-1, 4, 129).mean(axis=(0, 2))
    assert bends.max() < 1.2 * bends.min()  # wherever in a cell a row of vertices lies
    assert ponded_share(land.heights + land.water.depth) < 0.005


@pytest.mark.parametrize("more", ["drainage.enabled = false", 'borders.method = "classic"'])
def test_it_keeps_its_shape_however_it_is_blended(tmp_path, more):
    cells = averaged(place())
    assert off_by(heights_of(load(write_survey(tmp_path, cells, more))), cells) < 0.03


def test_a_plane_stays_one_and_its_greys_make_no_terraces(tmp_path):
    Image.fromarray(np.rint(100 + 4 * EAST).astype("u1")).save(tmp_path / "height.png")
    (tmp_path / "world.toml").write_text("maps.tiles = [2, 2]\ndrainage.rivers = 0")
    climb = np.diff(heights_of(load(tmp_path / "world.toml")))[:, 20:-20]
    assert np.quantile(np.abs(climb / (8 * 500 / 255 / 126) - 1), 0.95) < 0.4


def test_a_river_runs_in_the_real_valley_and_through_a_thin_dam(tmp_path):
    floor = 0.3 * np.sin(3 * SOUTH)
    cells = 200 - 20 * SOUTH + 120 * np.abs(EAST - floor)
    cells[40] = np.maximum(cells[40], cells[40].min() + 3)
    water = land_of(load(write_survey(tmp_path, cells))).water
    south, east = np.nonzero(water.river_depth) / np.array(64.0) - 1
    assert south.min() < 0 < 0.95 < south.max()
    assert np.abs(east - 0.3 * np.sin(3 * south)).max() < 0.08
    assert not water.lake_depth.any()


def test_a_real_basin_holds_a_lake_and_is_not_silted_up(tmp_path):
    cells = 200 - 8 * SOUTH - 40 * np.exp(-8 * (EAST**2 + SOUTH**2))
    land = land_of(load(write_survey(tmp_path, cells)))
    assert land.heights[64, 64] == pytest.approx(160, abs=1.5)
    assert land.water.lake_depth[64, 64] > 20


def test_types_follow_from_slope_height_and_wetness(tmp_path):
    rise = np.interp(EAST, (-1, -0.5, 0, 1), (0, 5, 50, 1300))
    world = load(write_survey(tmp_path, 900 + rise))
    assert world.type_of((0, 1)).name == "plains"
    assert world.type_of((1, 1)).name in ("hills", "forest")
    assert [world.type_of((x, 1)).name for x in (2, 3)] == ["mountains", "alpine"]
    roof = load(write_survey(tmp_path, 900 - 90 * np.abs(SOUTH)))
    assert [roof.type_of((1, y)).name for y in (0, 2)] == ["forest", "hills"]  # low and shaded


def test_what_is_painted_and_drawn_on_it_changes_only_its_own_place(tmp_path):
    cells = averaged(place())
    river = {"kind": "river", "points": [[1000, -960], [800, -900], [600, -1000]]}
    more = 'tiles.x00_y00.type = "town"\n' + as_toml(beck=river)
    terrain = tilegen.build(write_survey(tmp_path, cells, more))
    assert np.ptp(terrain.heights[10:20, 10:20]) < 0.1 * np.ptp(place()[10:20, 10:20])
    assert_kept(terrain, "beck", river)
    assert np.abs(averaged(terrain.heights) - cells)[:12, 20:].mean() < 0.03 * cells.std()


def test_a_symmetric_one_is_its_west_half_twice(tmp_path):
    cells = averaged(place())
    heights = heights_of(load(write_survey(tmp_path, cells, 'grid.symmetry = "east_west"')))
    assert np.array_equal(heights, heights[:, ::-1])
    assert np.abs(averaged(heights) - cells)[:, :12].mean() < 0.05 * cells.std()


@pytest.mark.parametrize(
    ("pixels", "tiles"), [((100, 100), (6, 6)), ((257, 257), (16, 16)), ((600, 2400), (12, 48))]
)
def test_a_large_map_is_cut_up_by_itself(tmp_path, pixels, tiles):
    Image.fromarray(np.indices(pixels).sum(axis=0).astype("u2") * 9).save(tmp_path / "height.png")
    (tmp_path / "world.toml").write_text("")
    assert load(tmp_path / "world.toml").level.shape == tiles
    settings = Settings(height_map=str(tmp_path / "height.png"))
    assert count_tiles(settings, Readers(in_regions=True)) == tiles[::-1]


def test_a_set_of_painted_maps_has_a_tile_for_each_pixel_or_is_refused(tmp_path):
    Image.new("L", (120, 100), 90).save(height := tmp_path / "height.png")
    (terrain := tmp_path / "terrain.txt").write_text(("p" * 120 + "\n") * 100)
    settings = Settings(height_map=str(height), terrain_map=str(terrain))
    assert read_painted(settings, Readers(in_regions=True)).level.shape == (100, 120)
    with pytest.raises(InputError, match=r"120 x 100 tiles.*maps\.tiles"):
        read_painted(settings, Readers())
    in_metres = replace(settings, height_unit="metres")
    assert count_tiles(in_metres, Readers()) == count_tiles(in_metres, Readers(in_regions=True))
    assert count_tiles(in_metres, Readers()) == (7, 6)


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_averaging_keeps_the_mean_and_the_range(columns, rows, seed):
    values = np.random.default_rng(seed).normal(size=(12, 17))
    cells = reduce.area_mean(values, (columns, rows))
    assert cells.shape == (rows, columns)
    assert cells.mean() == pytest.approx(values.mean(), abs=1e-5)
    assert values.min() - 1e-5 <= cells.min() <= cells.max() <= values.max() + 1e-5


def test_a_survey_is_stored_exactly(tmp_path):
    survey = load(write_survey(tmp_path, averaged(place()) - 340)).survey
    again = decode_survey(encode_picture(survey))
    for name in ("heights", "level", "dispersion"):
        assert np.array_equal(getattr(again, name), getattr(survey, name))


def paint_water(project, is_water):
    colors = np.where(is_water[..., None], [32, 96, 192], [128, 192, 64]).astype("u1")
    Image.fromarray(colors).save(project.parent / "terrain.png")
    return load(project, {"maps.terrain": str(project.parent / "terrain.png")})


def test_a_painted_sea_keeps_the_real_shore_and_its_level(tmp_path):
    cells = np.maximum(100 - 30 * SOUTH + 9 * np.sin(9 * EAST), 90)
    world = paint_water(write_survey(tmp_path, cells), cells == 90)
    is_wet = land_of(world).heights[1::2, 1::2] < world.sea
    assert world.sea == pytest.approx(90, abs=0.1)
    assert np.mean(is_wet != (cells == 90)) < 0.02


def test_a_painted_lake_that_fills_no_tile_holds_water_and_spares_its_banks(tmp_path):
    cells, away = 200 - 8 * SOUTH, np.hypot(EAST, SOUTH)
    land = land_of(paint_water(write_survey(tmp_path, cells), away < 0.3))
    assert land.water.lake_depth[1::2, 1::2][away < 0.2].min() > 1
    assert np.quantile(np.abs(land.heights[1::2, 1::2] - cells)[away > 0.4], 0.95) < 1


def test_steps_do_not_ring_and_a_crater_is_not_breached(tmp_path):
    away = np.hypot(EAST, SOUTH)
    heights = heights_of(load(write_survey(tmp_path, 100.0 + 80 * ((away > 0.3) & (away < 0.6)))))
    assert heights.max() < 183
    assert heights[1::2, 1::2][(away > 0.4) & (away < 0.5)].min() > 170


def test_one_changed_pixel_changes_one_tile(tmp_path):
    cells = np.rint(averaged(place()))
    before = load(write_survey(tmp_path, cells)).survey
    cells[5, 5] += 0.3
    assert load(write_survey(tmp_path, cells)).survey.mark_other_tiles(before).sum() == 1
