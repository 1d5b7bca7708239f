"""Painted water does what was meant, and strokes fit the water around them."""

import bpy
import numpy as np
import pytest
import scenes
from levels import build, ground, paint
from samples import land_of, load, write_project
from scenes import assert_seamless
from water_checks import assert_water_is_sound, make_random_stroke, write_wet_country

import tilegen
from tilegen.numerics.filters import reached

ops = bpy.ops.tilegen
seeds = pytest.mark.parametrize("seed", [1, 2, 3])
NAMES = {"w": "water", "p": "plains", "h": "hills", "m": "mountains", "t": "town"}


def write_map(folder, grey, rows, seed, more=""):
    kinds = [[NAMES[letter] for letter in row] for row in rows]
    more = f"seed = {seed}\nscatter.enabled = false\n{more}"
    return write_project(folder, grey, kinds, more=more, resolution=24)


def mark_water(terrain):
    south, east = np.indices(terrain.heights.shape) * terrain.cell_size
    return np.isfinite(terrain.water_level(east, -south))


def assert_is_one_water(wet, pixels):
    start = np.zeros_like(wet)
    x, y = pixels[0]
    start[24 * y + 4 : 24 * y + 21, 24 * x + 4 : 24 * x + 21] = True
    joined = reached(start, wet)
    assert [
        (x, y) for x, y in pixels if not joined[24 * y + 4 :, 24 * x + 4 :][:17, :17].any()
    ] == []


@seeds
@pytest.mark.parametrize(
    "rows",
    [
        ["hhwhhh"] * 6,
        ["whhhhh", "hwhhhh", "hhwhhh", "hhhwhh", "hhhhwh", "hhhhhw"],
        ["hhwhhh", "hhwhhh", "wwwwww", "hhwhhh", "hhwhhh", "hhwhhh"],
        ["hhwhhh", "hwwwwh", "hwhhwh", "hwhhwh", "hwwwwh", "hhhhhh"],
        ["hwhhhh", "hwhhhh", "hwwhhh", "hhwhhh", "hhwwwh", "hhhwwh"],
    ],
    ids=["line", "diagonal", "tributaries", "moat", "outflow"],
)
@pytest.mark.slow
def test_a_line_of_water_on_leaning_hills_is_one_river(scene, tmp_path, seed, rows):
    grey = 60 + 7 * np.arange(6) + 9 * np.arange(6)[:, None]
    scenes.generate(write_map(tmp_path, grey, rows, seed))
    pixels = [(x, y) for y, row in enumerate(rows) for x, letter in enumerate(row) if letter == "w"]
    assert_is_one_water(mark_water(tilegen.from_scene()), pixels)
    assert_water_is_sound()


@seeds
@pytest.mark.parametrize(
    ("grey", "rows"),
    [
        (np.full((6, 6), 200), ["mmmmmm"] * 2 + ["mmwwmm"] * 2 + ["mmmmmm"] * 2),
        (np.pad(np.full((4, 4), 100), 1, constant_values=106), ["pppppp"] * 6),
    ],
    ids=["lake in mountains", "low rim"],
)
def test_painted_land_stays_land(tmp_path, seed, grey, rows):
    wet = mark_water(build(write_map(tmp_path, grey, rows, seed)))
    shares = wet[:-1, :-1].reshape(6, 24, 6, 24).mean(axis=(1, 3))
    is_water = np.array([[letter == "w" for letter in row] for row in rows])
    assert shares[~is_water].max() < 1 / 3 and (shares[is_water] > 0.6).all()


@seeds
@pytest.mark.parametrize("kind", ["town", "forest"])
def test_a_moat_rings_a_dry_type_and_leaves_no_step(tmp_path, seed, kind):
    kinds = np.pad(np.full((3, 3), "water", "U9"), 1, constant_values="hills")
    kinds[2, 2], grey = kind, np.pad(np.full((3, 3), 70), 1, constant_values=110)
    more = f"seed = {seed}\ntypes.forest.rivers = false"
    terrain = build(write_project(tmp_path, grey, kinds, more=more, resolution=24))
    wet = mark_water(terrain)
    assert_is_one_water(wet, [tuple(each) for each in np.argwhere(kinds == "water")])
    assert not wet[48:73, 48:73].any()
    assert np.abs(np.diff(terrain.heights[24:97, 24:97])).max() < 15


def test_the_brush_takes_a_river_to_the_coast_and_a_bay_into_it(scene, tmp_path):
    grey = np.tile([20, 80, 90, 100, 110, 120], (6, 1))
    scenes.load(write_map(tmp_path, grey, ["whhhhh"] * 6, 1))
    scene.tilegen.sea_level = 50
    ops.generate()
    paint((4, 1), (1, 1), type="water")
    terrain = tilegen.from_scene()
    assert_is_one_water(mark_water(terrain), [(x, 1) for x in range(5)])
    assert np.nanmax(terrain.water_level(np.full(60, 1100.0), -np.linspace(260, 510, 60))) > 80
    paint((1, 4), (2, 4), type="water", size=2)
    assert ground()[4 * 24 : 5 * 24, 48].min() < 50
    assert_water_is_sound()


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "strokes"), [(0, 6), (1, 6), (2, 6), (101, 9)])
def test_random_strokes_fit_and_leave_sound_water(scene, tmp_path, capfd, seed, strokes):
    random = np.random.default_rng(seed)
    scenes.generate(write_wet_country(tmp_path, random))
    for _ in range(strokes):
        make_random_stroke(random)
        assert "Could not fit" not in capfd.readouterr().out
        assert_water_is_sound()
    assert_seamless()


@pytest.mark.parametrize("symmetry", ["rotate", "east_west"])
def test_a_ridge_and_a_painted_river_keep_the_symmetry(scene, tmp_path, symmetry):
    path = write_map(tmp_path, 60 + 9 * np.indices((4, 6)).sum(axis=0), ["hhhhhh"] * 4, 1)
    scenes.load(path)
    scene.tilegen.symmetry = symmetry
    ops.generate()
    path.write_text(
        path.read_text() + '[features.a]\nkind = "ridge"\npoints = [[200, -200], [400, -200]]\n'
    )
    for change in (
        lambda: ops.load_project(filepath=str(path), keep_overrides=True),
        lambda: paint((0, 1), (2, 1), type="water"),
    ):
        before = ground()
        change()
        scene.tilegen.symmetry = symmetry
        ops.generate()
        image = ground()[::-1, ::-1] if symmetry == "rotate" else ground()[:, ::-1]
        assert (ground() == image).all() and (ground() != before).any()


def test_ponds_on_a_steep_slope_are_not_round(tmp_path):
    """The share of its convex hull that a round one fills is 1."""
    grey, shares = 250 - 45 * np.arange(5)[:, None] - 5 * np.arange(5), []
    for seed in range(1, 6):
        path = write_map(tmp_path, grey, ["hhhhh"] * 2 + ["hhwhh"] + ["hhhhh"] * 2, seed)
        land = land_of(load(path, {"grid.resolution": 48}))
        is_lake = (land.water.lake_depth > 0)[84:156, 84:156]
        turns = np.exp(2j * np.pi * np.arange(32) / 32)
        along = ((np.arange(72) + 1j * np.arange(72)[:, None])[..., None] * turns).real
        shares.append(is_lake.sum() / (along <= along[is_lake].max(axis=0)).all(axis=-1).sum())
    assert np.mean(shares) < 0.9, shares


@seeds
@pytest.mark.parametrize("drop", [5, 12, 30])
def test_a_town_below_a_lake_stays_dry_and_does_not_drain_it(tmp_path, seed, drop):
    grey = [[70, 70, 70, 63], [63, 47, 47, 47], [51, 47, 47, 47 - drop], [43, 39, 35, 24]]
    terrain = build(write_map(tmp_path, grey, ["pppp", "pwwp", "pwwt", "pppp"], seed))
    x, y = np.meshgrid(*[np.arange(2, 1024, 4.0)] * 2)
    is_wet = np.isfinite(terrain.water_level(x, -y))
    assert is_wet[75:181, 75:181].mean() > 0.65 and not is_wet[128:192, 192:].any()
