"""Where the rules put items."""

import bpy
import numpy as np
import pytest
import scenes
from samples import write_project
from scattered import (
    assert_on_the_ground,
    assert_spaced,
    by_tile,
    ground_under,
    moved_since,
    nearest,
    places,
    shown,
    write_woods,
)
from scenes import select, tiles
from villages import list_buildings, list_faults

import tilegen

ops = bpy.ops.tilegen


def test_items_are_instances_on_their_own_tiles_and_on_the_ground(woods):
    items = shown()
    assert len(bpy.data.objects) < 42 and len(items.names) > 2000
    keys = np.floor(items.matrices[:, :2, 3] * (1, -1) / 128).astype(int)
    assert [f"scatter_x{x:02d}_y{y:02d}" for x, y in keys] == items.owners.tolist()
    assert bpy.data.objects["scatter_x02_y01"].parent == tiles()[2, 1]
    assert_on_the_ground()
    assert_spaced()


def test_the_density_is_met_and_shows_no_grid(scene, tmp_path):
    rule = "[.a]\ndensity = 400\nspacing = 2\nclumping = 0\nmax_slope = 90\nplant = false"
    scenes.load(write_woods(tmp_path, rule))
    scene.tilegen.drainage = False
    ops.generate()
    points = places()
    assert len(points) == pytest.approx(400 * 12 * 1.28**2, rel=0.04)
    for axis in (0, 1):
        counts = np.histogram(points[:, axis] % 128, 16, (0, 128))[0]
        np.testing.assert_allclose(counts, counts.mean(), rtol=0.15)


def test_clumping_leaves_clearings(scene, tmp_path):
    def emptiness(clumping):
        rule = f"[.a]\ndensity = 150\nspacing = 2\nclumping = {clumping}\nclump_size = 50"
        scenes.generate(write_woods(tmp_path, rule))
        return (np.histogram2d(*places()[:, :2].T, (20, 15))[0] == 0).mean()

    assert emptiness(0) < 0.03 and emptiness(0.9) > 0.3


def test_the_limits_hold(scene, tmp_path):
    rules = """[.a]
model = "conifer"
density = 300
spacing = 2
min_slope = 8
max_slope = 20
min_height = 85
max_height = 125
min_water = 30
min_size = 0.5
max_size = 0.8
[.b]
model = "cactus"
density = 300
spacing = 2
max_water = 25
plant = false
"""
    scenes.generate(write_woods(tmp_path, rules, more="sea_level = 80, ", resolution=32))
    wet = (
        (scenes.heights() <= 80) | (scenes.layer("river") > 0.35) | (scenes.layer("lake_depth") > 0)
    )
    water = np.insert(np.argwhere(wet)[:, ::-1] * (4, -4), 2, 0, axis=1)
    trees, reeds = places("conifer"), places("cactus")
    heights, slopes = ground_under(trees)
    assert len(trees) > 100 and len(reeds) > 200
    assert heights.min() >= 85 and heights.max() <= 125
    assert slopes.min() >= 7.99 and slopes.max() <= 20.01
    assert nearest(trees, water).min() >= 30
    assert nearest(reeds, water).max() <= 25 and reeds[:, 2].min() > 80
    sizes = np.linalg.norm(shown("conifer").matrices[:, :3, 0], axis=1)
    assert sizes.min() >= 0.5 and sizes.max() <= 0.8


def test_plants_thin_out_towards_the_snow_and_the_edge_of_their_type(scene, tmp_path):
    rule = "[.a]\nmodel = 'cactus'\ndensity = 300\nspacing = 2\nclumping = 0\nmax_slope = 90"
    kinds = [["wood"] * 2 + ["volcano"] * 2] * 6
    grey = np.repeat(60 + 20 * np.arange(6)[:, None], 4, axis=1)
    scenes.generate(write_woods(tmp_path, rule, kinds, "snow_level = 160, ", grey=grey))
    x, _, z = places("cactus").T
    inner, edge, beyond = np.histogram(x, (0, 128, 256, 384))[0]
    assert inner > edge > 3 * beyond and x.max() < 400
    low, high = np.histogram(z[x < 128], (90, 115, 140, 160))[0][::2]
    assert z.max() < 160 and 0 < high < low / 3


def test_boulders_lie_under_cliffs_and_lean_with_the_ground(scene, tmp_path):
    rule = "[.a]\nmodel = 'rock'\ndensity = 800\nspacing = 1\nclumping = 0\nunder_cliffs = 1"
    grey = [[10, 10, 10, 250, 250]] * 2
    scenes.generate(write_woods(tmp_path, rule, [["wood"] * 5] * 2, grey=grey, resolution=32))
    points, upward = places(), shown().matrices[:, :3, 2]
    assert len(points) > 30 and np.mean((points[:, 0] > 230) & (points[:, 2] < 90)) > 0.7
    lean = np.degrees(np.arccos(upward[:, 2] / np.linalg.norm(upward, axis=1)))
    np.testing.assert_allclose(lean, ground_under(points)[1], atol=0.1)
    assert np.median(upward[:, 0]) < 0


def write_village(folder):
    kinds = [["forest"] * 4, *[["forest", "town", "town", "water"]] * 2, ["forest"] * 4]
    grey = [[70] * 4, *[[70, 62, 62, 40]] * 2, [70] * 4]
    path = write_project(folder, grey, kinds, resolution=48)
    path.write_text(path.read_text().replace("height_scale", "sea_level = 55, height_scale"))
    return path


def test_no_wild_plant_stands_in_a_building(scene, tmp_path):
    scenes.generate(write_village(tmp_path))
    plants, buildings = places("conifer", "broadleaf", "bush"), list_buildings()
    assert len(buildings) > 60 and not any(each.holds(plants).any() for each in buildings)


@pytest.mark.slow
def test_houses_make_room_for_a_locked_tiles_own_under_a_new_seed(scene, tmp_path):
    scenes.generate(write_village(tmp_path))
    select((1, 1), (0, 2))
    ops.lock()
    before = by_tile()
    scene.tilegen.seed = 5
    ops.generate()
    assert before.keys() - moved_since(before) == {(1, 1), (0, 2)}
    assert not list_faults(200).keys() & {"overlaps", "on a road", "air under it", "in water"}


@pytest.mark.parametrize(
    ("color", "model"),
    [((0xD0, 0xD8, 0xE8), "rock"), ((0xB0, 0x80, 0x70), "bush"), ((0x40, 0x80, 0x70), "willow")],
    ids=["alpine", "badlands", "swamp"],
)
def test_the_newer_types_have_items_of_their_own(scene, tmp_path, color, model):
    scenes.generate(write_project(tmp_path, [[90] * 3] * 3, [[color] * 3] * 3))
    assert len(places(model)) > 20
    assert_on_the_ground()


@pytest.mark.parametrize("seed", [1, 2])
def test_stones_lie_in_steep_rivers_and_in_no_gentle_one(scene, tmp_path, seed):
    counts = []
    for fall in (24, 2):
        rows, columns = np.mgrid[:5, :3]
        grey, kinds = 150 - fall * rows + 20 * np.abs(columns - 1), [["hills"] * 3] * 5
        more = f"seed = {seed}\ntypes.hills.scatter.boulders.density = 0"
        scenes.generate(write_project(tmp_path, grey, kinds, "4 4 4\n" * 5, more, 48))
        x, y, _ = places("rock").T
        steps = np.linspace(-6, 6, 5)
        near = x[:, None, None] + steps, y[:, None, None] + steps[:, None]
        assert np.isfinite(tilegen.from_scene().water_level(*near)).any(axis=(1, 2)).all()
        counts.append(len(x))
    assert counts[0] > 40 and counts[1] < 0.1 * counts[0]
