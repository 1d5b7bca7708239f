"""Plants grow where they would."""

import bpy
import numpy as np
import pytest
import scenes
from samples import write_project
from scattered import nearest, places, shown, write_woods

import tilegen

SEEDS = pytest.mark.parametrize("seed", [1, 2, 3])


def generate(path, seed, **values):
    scenes.load(path)
    for name, value in {"seed": seed, **values}.items():
        setattr(bpy.context.scene.tilegen, name, value)
    bpy.ops.tilegen.generate()
    return tilegen.from_scene()


@SEEDS
def test_willows_and_reeds_stand_by_water_and_driftwood_on_the_beach(scene, tmp_path, seed):
    grey = np.array([[20, 60, 68, 68], *[[20, 60, 62, 62]] * 2])
    kinds = np.where(np.isin(grey, (20, 62)), "water", "plains")
    terrain = generate(write_project(tmp_path, grey, kinds, resolution=64), seed, sea_level=50)
    x, y = np.mgrid[:1024:2, :-768:-2].reshape(2, -1)
    water = np.column_stack([x, y, x])[~np.isnan(terrain.water_level(x, y))]
    for name, farthest in ("willow", 22), ("reeds", 9):
        assert len(plants := places(name)) > 5
        assert nearest(plants, water).max() < farthest + 6  # a cell, and a step of the search
    assert len(wood := places("driftwood")[:, 2]) > 3
    assert 50 < wood.min() < wood.max() < 54


@SEEDS
def test_pines_take_the_sunny_slope_and_firs_the_shady_one(scene, tmp_path, seed):
    rule = '[.trees]\nmodel = "conifer"\ndensity = 100\nclumping = 0\nmax_slope = 60\n'
    grey = np.tile([[60], [130], [200], [130], [60]], 3)
    generate(write_woods(tmp_path, rule, [["wood"] * 3] * 5, grey=grey), seed)
    trees = shown("conifer")
    is_pine = np.char.startswith(trees.names, "conifer_4")
    is_south = trees.matrices[:, 1, 3] < -320
    assert is_pine[is_south].mean() > 3 * is_pine[~is_south].mean()
    assert is_south.mean() < 0.5


@SEEDS
def test_the_tree_line_is_ragged(scene, tmp_path, seed):
    rule = '[.trees]\nmodel = "conifer"\ndensity = 300\nclumping = 0\nmax_height = 170\n'
    grey = np.tile([[200], [160], [120], [80]], 8)
    generate(write_woods(tmp_path, rule, [["wood"] * 8] * 4, grey=grey), seed)
    x, _, z = places("conifer").T
    highest = [np.quantile(z[x // 64 == strip], 0.95) for strip in range(16)]
    assert z.max() < 170
    assert np.ptp(highest) > 12


@SEEDS
def test_a_rule_for_edges_keeps_to_the_edge_of_its_wood(scene, tmp_path, seed):
    rules = "[.shrubs]\ndensity = 100\nspacing = 2\nclumping = 0\nat_edges = 1\n"
    path = write_woods(tmp_path, rules, [["wood"] * 3 + ["desert"]] * 9, grey=np.full((9, 4), 90))
    generate(path, seed)
    assert np.mean(places("bush")[:, 0] > 320) > 0.8
