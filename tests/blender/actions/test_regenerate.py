import bpy
import numpy as np
import pytest
import scenes
from samples import project, write_hills
from scenes import assert_seamless, changed_since, generate, points, select, snapshot, tiles

pytestmark = pytest.mark.usefixtures("scene")


@pytest.mark.parametrize("keys", [[(1, 1)], [(0, 3)], [(1, 1), (2, 1), (2, 2)], [(0, 0), (2, 3)]])
def test_the_selection_changes_and_all_else_is_bit_identical(tmp_path, keys):
    generate(write_hills(tmp_path))
    before, old = snapshot(), points(tiles()[keys[0]])
    select(*keys)
    bpy.ops.tilegen.regenerate()
    assert changed_since(before) == set(keys)
    assert np.abs(points(tiles()[keys[0]]) - old).max() > 3
    assert_seamless()


def test_it_works_after_reopening_without_maps_names_or_collection(tmp_path):
    generate(write_hills(tmp_path))
    select((1, 1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "land.blend"))
    bpy.ops.tilegen.regenerate()
    expected = points(tiles()[1, 1])
    for name in ("height.png", "terrain.png", "dispersion.txt", "world.toml"):
        (tmp_path / name).unlink()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "land.blend"))
    tile = tiles()[1, 1]
    tile.name = "Renamed"
    bpy.context.scene.collection.objects.link(tile)
    bpy.data.collections.remove(bpy.data.collections["Terrain"])
    bpy.context.view_layer.update()
    select(tile)
    bpy.ops.tilegen.regenerate()
    assert (points(tile) == expected).all()


def test_variants_survive_generate_and_go_only_when_the_land_is_carved_afresh(scene, tmp_path):
    generate(write_hills(tmp_path))
    fresh = scenes.heights()
    select((1, 1))
    bpy.ops.tilegen.regenerate()
    bpy.ops.tilegen.regenerate()
    chosen = scenes.heights()
    bpy.ops.tilegen.generate()
    assert (scenes.heights() == chosen).all()
    for scene.tilegen.seed in (2, 1):
        bpy.ops.tilegen.generate()
    assert (scenes.heights() == chosen).all()
    bpy.ops.tilegen.generate(afresh=True)
    assert (scenes.heights() == fresh).all()


def test_sculpting_rides_on_the_new_variant(tmp_path):
    results = []
    for lift in (0, 25):
        scenes.load(write_hills(tmp_path))
        bpy.ops.tilegen.generate(keep_edits=False, afresh=True)
        scenes.sculpt(tiles()[1, 1], np.s_[8, 8], (0, 0, lift))
        select((1, 1))
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.tilegen.regenerate()
        results.append(points(tiles()[1, 1])[8, 8, 2])
    assert results[1] - results[0] == pytest.approx(25, abs=1e-3)


@pytest.mark.parametrize(
    ("resolution", "action", "keys", "message"),
    [
        (16, "generate", [], "No tile is selected"),
        (16, "generate", [(0, 1)], "zero dispersion"),
        (4, "generate", [(0, 0)], "resolution 8 or more"),
        (16, "blockout", [(0, 0)], "Run Detail"),
    ],
)
def test_it_says_when_there_is_nothing_to_regenerate(scene, resolution, action, keys, message):
    scenes.load(project("corners"))
    scene.tilegen.resolution = resolution
    getattr(bpy.ops.tilegen, action)()
    select(*keys)
    with pytest.raises(RuntimeError, match=message):
        bpy.ops.tilegen.regenerate()
