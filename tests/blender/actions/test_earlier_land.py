"""Land is carved afresh only on request, and the land that this replaces can be had back."""

import bpy
import numpy as np
import pytest
import scenes
from levels import (
    assert_same_ground,
    build,
    find_moved,
    ground,
    regenerate,
    save,
    set_level,
    work_on,
    write_level,
)
from PIL import Image
from scenes import assert_seamless, edits, layer, select, snapshot, tiles, within

from tilegen.blender.data.shelf import list_earlier_lands

ops = bpy.ops.tilegen


def shelf():
    return [each.label for each in list_earlier_lands(tiles()[0, 0]["tilegen"]["terrain"])]


@pytest.fixture
def level(scene, tmp_path):
    scenes.generate(path := write_level(tmp_path))
    work_on()
    return path


@pytest.mark.parametrize(
    ("name", "value"), [("seed", 8), ("drainage", False), ("blur", 50), ("symmetry", "east_west")]
)
def test_putting_a_setting_back_brings_its_land_back(level, scene, tmp_path, name, value):
    before, old = ground(), getattr(scene.tilegen, name)
    setattr(scene.tilegen, name, value)
    ops.generate()
    assert np.abs(ground() - before).max() > 2 and not layer(".tilegen_eroded").any()
    assert edits(tiles()[0, 4])[8, 8] == pytest.approx(20, abs=1e-3)
    assert_seamless()
    scenes.save_and_reopen(tmp_path / "level.blend")
    setattr(bpy.context.scene.tilegen, name, old)
    ops.generate()
    assert_same_ground(ground(), before)
    assert_seamless()
    select((5, 0))
    ops.unlock()
    ops.generate()
    assert_same_ground(ground(), before)


def test_land_that_comes_back_can_step_back_and_follows_what_was_painted_since(scene, tmp_path):
    scenes.generate(write_level(tmp_path, features=""))
    regenerate((1, 1))
    first = ground()
    regenerate((1, 1))
    scene.tilegen.seed = 8
    ops.generate()
    set_level((5, 4), 200)
    scene.tilegen.seed = 1
    ops.generate()
    select((1, 1))
    ops.previous_variant()
    assert {(5, 4)} <= find_moved(first, ground()) <= within(1, (5, 4))


def test_a_blockout_does_not_cost_the_finished_land(scene, tmp_path):
    scenes.generate(write_level(tmp_path))
    work_on(with_lock=False)
    before = ground()
    for operator in (ops.blockout, ops.detail, ops.generate):
        operator()
    assert_same_ground(ground(), before)


def test_all_is_carved_afresh_under_the_hand_edits_and_can_be_had_back(scene, tmp_path):
    scenes.generate(path := write_level(tmp_path))
    work_on(with_lock=False)
    ops.save_painting()
    before = ground()
    ops.generate(afresh=True)
    assert find_moved(build(path).heights, ground()) == {(0, 4)}
    scenes.save_and_reopen(tmp_path / "level.blend")
    ops.restore_land()
    assert_same_ground(ground(), before)


def test_a_selection_is_carved_afresh_within_its_rim_and_can_be_had_back(level, tmp_path):
    chosen = {(1, 3), (2, 2), (2, 3)}
    before, wet = ground(), scenes.read_ground_and_water()
    select(*chosen)
    ops.carve_afresh()
    assert find_moved(before, ground()) >= chosen
    assert all("variants" not in tiles()[key]["tilegen"] for key in chosen)
    off_road = {(0, 4), (0, 3), (1, 4), (2, 4), (3, 4), (0, 2)}
    assert not scenes.reshaped_since(wet) & off_road
    assert_seamless()
    regenerate((5, 4))
    later = snapshot()[5, 4][0]
    scenes.save_and_reopen(tmp_path / "level.blend")
    ops.restore_land()
    assert snapshot()[5, 4][0] == later
    assert not scenes.reshaped_since(wet) & ({(1, 3), (2, 3)} | off_road)
    assert tiles()[1, 3]["tilegen"]["variants"][-1]["number"] == 1
    assert_seamless()


def test_bringing_back_another_seed_s_land_puts_that_seed_in_the_panel(level, scene):
    before = ground()
    scene.tilegen.seed = 8
    ops.generate()
    ops.restore_land()
    assert scene.tilegen.seed == 1
    assert_same_ground(ground(), before)


def test_trying_seeds_keeps_the_last_few_and_all_that_hold_work(scene, tmp_path):
    scenes.generate(write_level(tmp_path, 2, 2, features=""))
    regenerate((1, 1))
    for scene.tilegen.seed in range(2, 8):
        ops.generate()
    assert [label.carving[1] for label in shelf()] == [6, 5, 4, 1]
    ops.forget_land(index=3)
    assert len(shelf()) == sum("earlier land" in text.name for text in bpy.data.texts) == 3
    with pytest.raises(RuntimeError, match="has 3 earlier lands"):
        ops.restore_land(index=3)


@pytest.mark.parametrize(("name", "value"), [("seed", 1), ("blur", 50)])
@pytest.mark.slow
def test_land_that_was_carved_around_a_lock_comes_back_too(level, scene, name, value):
    scene.tilegen.seed = 9
    ops.generate()
    before, old = ground(), getattr(scene.tilegen, name)
    for each in (value, old):
        setattr(scene.tilegen, name, each)
        ops.generate()
    assert_same_ground(ground(), before)
    ops.carve_afresh()
    ops.restore_land()
    assert_same_ground(ground(), before)
    select((5, 0))
    ops.unlock()
    ops.generate()
    assert (5, 0) in find_moved(before, ground())


@pytest.mark.parametrize("looks_too_soon", [False, True])
def test_what_a_smaller_map_cuts_off_can_be_had_back(level, tmp_path, looks_too_soon):
    save(level)
    before, maps = ground(), {path: path.read_bytes() for path in tmp_path.glob("*.png")}
    for path in maps:
        Image.fromarray(np.array(Image.open(path))[:3, :3]).save(path)
    ops.generate()
    if looks_too_soon:
        ops.restore_land()
    for path, data in maps.items():
        path.write_bytes(data)
    ops.generate()
    assert np.abs(ground() - before).max() > 2
    ops.restore_land(index=["6 x 5" in each.title for each in shelf()].index(True))
    assert_same_ground(ground(), before)
