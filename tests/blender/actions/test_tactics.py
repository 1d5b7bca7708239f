"""Cliffs, ramps and symmetry through the actions that change a terrain."""

import bpy
import numpy as np
import pytest
import scenes
from arenas import LAYOUT, gentlest_cliff, off_the_ramps, tile, write_arena
from samples import heights_of, load, repaint, write_project
from scattered import nearest, places
from scenes import changed_since, select, snapshot, tiles

ops = bpy.ops.tilegen
COLUMNS, ROWS, SIZE = 6, 5, 128
# The axes of a grid that each symmetry reverses.
REVERSED = {"east_west": [(1,)], "north_south": [(0,)], "both": [(1,), (0,)], "rotate": [(0, 1)]}


def write_lopsided(folder, seed):
    """Maps with no symmetry of their own."""
    random = np.random.default_rng(seed)
    kinds = random.choice(["hills", "mountains", "forest"], (ROWS, COLUMNS)).tolist()
    kinds[0][1], kinds[1][2] = "town", "water"
    more = f"seed = {seed}\ndrainage.rivers = 6"
    return write_project(folder, random.integers(60, 110, (ROWS, COLUMNS)), kinds, more=more)


def grids(obj):
    found = {"height": scenes.points(obj)[..., 2]}
    for each in obj.data.attributes:
        if (each.data_type, each.domain) == ("FLOAT", "POINT"):
            found[each.name] = scenes.fetch(each.data, "value", 1).reshape(found["height"].shape)
    return found


def assert_symmetric(symmetry):
    objects, items = tiles(), places()
    waters = [o for o in bpy.data.objects if o.name.lower().startswith(("river", "lake", "water"))]
    water = np.concatenate([scenes.world_points(each) for each in waters])
    assert len(items) > 100 and len(water) > 100
    for axes in REVERSED[symmetry]:
        for (x, y), obj in objects.items():
            image = objects[COLUMNS - 1 - x if 1 in axes else x, ROWS - 1 - y if 0 in axes else y]
            own, other = grids(obj), grids(image)
            assert [n for n in own if not np.array_equal(own[n], np.flip(other[n], axes))] == []
            apart = scenes.colors(obj) - np.flip(scenes.colors(image), axes)
            assert np.abs(apart).max() < 1e-4
        for points in (items, water):
            middle = np.array([COLUMNS, -ROWS, 0]) * SIZE / 2
            images = np.where([1 in axes, 0 in axes, False], 2 * middle - points, points)
            assert nearest(images, points).max() < 0.01
    scenes.assert_seamless()


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "symmetry"), list(enumerate(REVERSED)))
def test_symmetry_is_exact_after_every_action(scene, tmp_path, seed, symmetry):
    scenes.load(write_lopsided(tmp_path, seed))
    scene.tilegen.symmetry, scene.tilegen.tile_size, scene.tilegen.resolution = symmetry, SIZE, 12
    ops.generate()
    assert_symmetric(symmetry)

    def check(action, *keys, **arguments):
        before = snapshot()
        select(*keys)
        action(**arguments)
        assert changed_since(before) >= set(keys)
        assert_symmetric(symmetry)

    check(ops.regenerate, (5, 4), (2, 2))  # an image, and a tile that touches each axis
    select((4, 3))
    ops.lock()
    locked = snapshot()[4, 3]
    repaint(tmp_path, (0, 2), grey=130)
    check(ops.update, (0, 2))
    check(ops.erode, (2, 2), (5, 3), steps=60)
    scene.tilegen.seed += 10
    check(ops.generate, (0, 0))
    assert snapshot()[4, 3] == locked


@pytest.mark.parametrize("symmetry", ["east_west", "north_south", "rotate"])
def test_the_axis_has_no_crease(tmp_path, symmetry):
    """A plain copy of rough ground would bend there by twice its slope."""
    path = write_project(tmp_path, [[90] * 4] * 4, [["mountains"] * 4] * 4, resolution=32)
    bend = 0
    for seed in range(4):
        heights = heights_of(load(path, {"seed": seed, "grid.symmetry": symmetry}))
        assert np.array_equal(heights, np.flip(heights, REVERSED[symmetry][0]))
        bend += np.abs(np.diff(heights.T if symmetry == "east_west" else heights, 2, 0)).mean(1)
    assert bend[60:67].max() < 1.2 * bend[10:50].mean()


def test_the_west_is_the_original(scene, tmp_path):
    scenes.load(write_arena(tmp_path, "44pp8 pphhp"))
    scene.tilegen.symmetry = "east_west"
    ops.generate()
    assert (tile(scenes.heights(), 3, 0, 2) == 6).all()


@pytest.mark.parametrize("seed", range(2))
def test_cliffs_and_ramps_outlast_regenerate_update_and_erode(scene, tmp_path, seed):
    scenes.generate(write_arena(tmp_path, seed=seed))
    before = snapshot()
    select((6, 1), (6, 2), (5, 2), (2, 2), (4, 1), (2, 1))
    ops.regenerate()
    assert changed_since(before) == {(6, 1), (6, 2), (5, 2), (2, 2), (4, 1)}
    assert gentlest_cliff(scenes.heights()) > 75 and off_the_ramps(scenes.heights()) < 1e-4

    layout = LAYOUT.replace("44pphhhh", "44p8hhhh")
    write_arena(tmp_path, layout, seed)
    ops.update()
    assert (tile(scenes.heights(), 3, 0) == 10).all()
    assert gentlest_cliff(scenes.heights(), layout) > 75 and off_the_ramps(scenes.heights()) < 1e-4

    select()
    ops.erode(steps=20)
    assert gentlest_cliff(scenes.heights(), layout) > 60
    scenes.assert_seamless()


def test_a_ramp_follows_a_repainted_end(scene, tmp_path):
    scenes.generate(write_arena(tmp_path, "pppppppp 4rrrrrrp pppppppp"))
    write_arena(tmp_path, "pppppppp 8rrrrrrp pppppppp")
    ops.update()
    np.testing.assert_allclose(scenes.heights()[18, 12:85], np.linspace(10, 2, 73), atol=1e-4)
