import bpy
import numpy as np
import pytest
import scenes
from samples import write_hills
from scenes import assert_seamless, changed_since, heights, points, select, snapshot, tiles

import tilegen
from tilegen.blender.actions.regenerate import preview_variants
from tilegen.viewport.relief_model import relief_model

pytestmark = pytest.mark.usefixtures("scene")
ops = bpy.ops.tilegen


@pytest.mark.parametrize("keys", [[(1, 1)], [(1, 1), (2, 1), (2, 2)]])
def test_shapes_change_no_other_tile_and_step_back_exactly(tmp_path, keys):
    scenes.generate(write_hills(tmp_path))
    before, states = snapshot(), []
    select(*keys)
    wishes = [{}, {"shape": "PEAK"}, {"shape": "PEAK"}, {"shape": "PEAK", "strength": 0.3}]
    for wish in [*wishes, {"shape": "FLAT", "skip": 4}, {"skip": 2}, {}]:
        states.append(heights())
        ops.regenerate(**wish)
    assert changed_since(before) == set(keys)
    assert_seamless()
    for earlier in reversed(states):
        ops.previous_variant()
        np.testing.assert_array_equal(heights(), earlier)


def test_a_blend_and_a_project_repeat_shape_and_strength(tmp_path):
    scenes.generate(write_hills(tmp_path))
    select((1, 2))
    ops.regenerate(shape="SADDLE", strength=1.3, skip=2)
    chosen = heights()
    ops.save_project(filepath=str(saved := tmp_path / "saved.toml"))
    np.testing.assert_allclose(tilegen.build(saved).heights, chosen, atol=1e-3)
    scenes.save_and_reopen(tmp_path / "land.blend")
    ops.generate()
    np.testing.assert_allclose(heights(), chosen, atol=1e-3)
    bpy.ops.wm.read_homefile(use_empty=True)
    scenes.generate(saved)
    np.testing.assert_allclose(heights(), chosen, atol=1e-3)
    select((1, 2))
    ops.regenerate()
    ops.save_project(filepath=str(saved))
    assert "saddle" not in saved.read_text()


@pytest.mark.parametrize("stage", ["detail", "generate"])
def test_a_preview_is_what_regenerate_then_gives(tmp_path, stage):
    scenes.load(write_hills(tmp_path))
    getattr(ops, stage)()
    select((1, 1))
    before, previews = snapshot(), preview_variants([tiles()[1, 1]])
    wishes = previews.list_wishes(page=1)
    assert (
        len(
            {
                relief_model(previews, previews.make_land(wish), 0).points.tobytes()
                for wish in wishes
            }
        )
        == 6
    )
    assert not changed_since(before)
    shape, strength, skip = wishes[2]
    ops.regenerate(shape=shape.upper(), strength=strength, skip=skip)
    np.testing.assert_allclose(
        points(tiles()[1, 1])[..., 2], previews.make_land(wishes[2]).heights, atol=1e-4
    )
