import bpy
import numpy as np
import pytest
import scenes
from samples import copy_preset, repaint, write_country, write_project
from scenes import assert_seamless, changed_since, heights, points, select, snapshot, tiles

from tilegen.numerics.filters import grow

pytestmark = pytest.mark.usefixtures("scene")

ops = bpy.ops.tilegen


def state():
    colors = np.array([scenes.colors(obj) for obj in tiles().values()])
    flow = scenes.layer("flow")
    flow[::16] = flow[:, ::16] = 0  # on a border within a group, its tiles may disagree
    return heights(), flow, scenes.layer("lake_depth"), colors


def assert_back_at(earlier, tint=2e-3):
    *exact, colors = state()
    for now, then in zip(exact, earlier[:3], strict=True):
        np.testing.assert_array_equal(now, then)
    np.testing.assert_allclose(colors, earlier[-1], atol=tint)


@pytest.mark.parametrize("stage", ["detail", "stitch", "generate"])
@pytest.mark.slow
def test_stepping_back_and_forth_gives_exactly_the_earlier_ones(tmp_path, stage):
    scenes.load(write_country(tmp_path))
    getattr(ops, stage)()
    steps = [([(3, 2)], False)] * 2 + [([(3, 2), (4, 2)], False), ([(4, 2)], False)]
    steps += [([(4, 2)], True), ([(3, 2)], False), ([(3, 2)], True)]
    states = []
    for keys, borders in steps:
        states.append(state())
        select(*keys)
        ops.regenerate(borders=borders)
    last = state()
    for keys, _ in reversed(steps):
        select(*keys)
        ops.previous_variant()
        assert_back_at(states.pop(), tint=0.05)  # part of a group is painted without the rest
    with pytest.raises(RuntimeError, match="no earlier variant"):
        ops.previous_variant()
    for keys, borders in steps:
        select(*keys)
        ops.regenerate(borders=borders)
    assert_back_at(last)


@pytest.mark.parametrize("drainage", ["true", "false"])
def test_a_variant_of_the_whole_map_steps_back_exactly(tmp_path, drainage):
    more = f"drainage.enabled = {drainage}"
    scenes.generate(write_project(tmp_path, np.full((3, 3), 100), [["mesa"] * 3] * 3, more=more))
    select(*tiles())
    states = []
    for _ in range(2):
        states.append(state())
        ops.regenerate()
    for earlier in reversed(states):
        ops.previous_variant()
        assert_back_at(earlier)


@pytest.mark.slow
def test_a_lake_shore_steps_back_exactly_even_after_generate(tmp_path):
    scenes.load(copy_preset("alpine_valley", tmp_path, 16))
    bpy.context.scene.tilegen.scatter = False
    ops.generate()
    first = state()
    select((11, 7))
    ops.regenerate()
    second = state()
    ops.regenerate()
    ops.generate()
    for earlier in (second, first):
        ops.previous_variant()
        # Generate lets the variant's cliffs shed a little scree on the next tile.
        assert_back_at(earlier, 5e-3)


def test_with_borders_the_rim_is_new_and_the_neighbours_middles_stay(tmp_path):
    scenes.generate(write_country(tmp_path, resolution=32))
    before, ground = snapshot(), {key: points(obj)[..., 2] for key, obj in tiles().items()}
    select((3, 2))
    ops.regenerate(borders=True)
    assert changed_since(before) == scenes.within(1, (3, 2))
    assert np.abs(points(tiles()[3, 2])[..., 2] - ground[3, 2])[:, [0, -1]].max() > 3
    assert (points(tiles()[4, 2])[:, 16:, 2] == ground[4, 2][:, 16:]).all()
    assert_seamless()
    chosen = heights()
    ops.generate()
    np.testing.assert_allclose(heights(), chosen, atol=1e-3)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_water_stays_level_inside_a_rim_that_an_earlier_variant_moved(tmp_path, seed):
    scenes.generate(write_country(tmp_path, 6, 6, more=f"seed = {seed}", resolution=24))
    is_river, before = scenes.layer("river_depth") > 0, heights()
    wettest = max(tiles(), key=lambda key: scenes.read_ground_and_water()[key][1].sum())
    select(wettest)
    ops.regenerate(borders=True)
    ops.regenerate(borders=False)
    assert np.abs(heights() - before).max() > 1
    np.testing.assert_allclose(heights()[is_river], before[is_river], atol=1e-3)


def test_one_tile_of_a_group_steps_back_alone(tmp_path):
    scenes.generate(write_country(tmp_path))
    select((3, 2), (4, 2))
    ops.regenerate()
    before = snapshot()
    select((3, 2))
    ops.previous_variant()
    assert changed_since(before) == {(3, 2)}
    assert_seamless()


def test_an_update_keeps_a_neighbours_variant_as_its_new_start(tmp_path):
    scenes.generate(write_country(tmp_path))
    select((3, 2))
    ops.regenerate()
    chosen = points(tiles()[3, 2])
    repaint(tmp_path, (4, 2), grey=110)
    ops.update()
    is_bed = grow(scenes.layer("river") > 0, 2)[32:49, 48:65]
    assert np.abs(points(tiles()[3, 2]) - chosen)[~is_bed].max() < 3
    updated = state()
    ops.regenerate()
    ops.previous_variant()
    assert_back_at(updated)


@pytest.mark.parametrize("drainage", [True, False])
@pytest.mark.parametrize("method", ["classic", "blend"])
def test_type_weights_hold_through_a_variant_and_back(scene, tmp_path, method, drainage):
    kinds = [["hills", "forest", "mountains"], ["forest", "hills", "desert"], ["plains"] * 3]
    scenes.load(write_project(tmp_path, [[90, 110, 130]] * 3, kinds))
    scene.tilegen.border_method, scene.tilegen.drainage = method, drainage
    bpy.ops.tilegen.generate()
    names = [f"type_{name}" for name in np.unique(kinds)]
    before = [scenes.layer(name) for name in names]
    scenes.select((1, 1))
    for step in (bpy.ops.tilegen.regenerate, bpy.ops.tilegen.previous_variant):
        step()
        np.testing.assert_array_equal([scenes.layer(name) for name in names], before)
