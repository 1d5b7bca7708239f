"""Rivers in the scene: they follow every action, and all that needs them knows of them."""

import bpy
import numpy as np
import pytest
import scattered
import scenes
from exported import Glb, cast, export, picture
from mathutils import Vector
from samples import repaint, write_project
from scenes import select
from waters import draining, highest_edge, vertex_levels

import tilegen
from tilegen.blender.playtest.picking import create_footing, find_start
from tilegen.blender.terrain.finding import require_terrain
from tilegen.cli import main

ops = bpy.ops.tilegen
CELL = 256 / 24


def write_coast(folder, seed):
    """Hills that fall west to the sea, with a basin."""
    grey = np.tile([10, 50, 75, 100, 120, 140], (5, 1))
    grey[2, 3] = 30
    more = f"seed = {seed}\nscatter.enabled = false\ndrainage.rivers = 3"
    path = write_project(folder, grey, [["hills"] * 6] * 5, ("15/25 " * 6 + "\n") * 5, more, 24)
    path.write_text(path.read_text().replace("height_scale", "sea_level = 40, height_scale"))
    return path


@pytest.fixture(params=[1, 2])
def coast(scene, tmp_path, request):
    scenes.generate(path := write_coast(tmp_path, request.param))
    return path


def scene_levels():
    return vertex_levels(tilegen.from_scene())


def triangles(*names):
    found = []
    for obj in filter(None, map(bpy.data.objects.get, names)):
        quads = scenes.fetch(obj.data.loops, "vertex_index", 1, np.int32).reshape(-1, 4)
        found.append(scenes.world_points(obj)[quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)])
    return np.concatenate(found)


def wettest_tile():
    depth = scenes.layer("river_depth")[:-1, :-1].reshape(5, 24, 6, 24)
    row, column = np.unravel_index((depth > 0).sum(axis=(1, 3))[1:-1, 1:-1].argmax(), (3, 4))
    return int(column) + 1, int(row) + 1


def assert_water_lies_in_its_beds():
    ground, depth = tilegen.from_scene(), scenes.layer("river_depth")
    levels, heights, lake = vertex_levels(ground), ground.heights, scenes.layer("lake_depth")
    inland = (depth > 0.05) & (heights > 40)
    assert inland.sum() > 50
    is_stream = scenes.layer(".tilegen_carved_river_depth") == 0  # Erode wears no carved bed
    rise = scenes.layer(".tilegen_beds") + scenes.layer(".tilegen_eroded") * is_stream
    expected = scenes.layer(".tilegen_generated") + rise + depth
    np.testing.assert_allclose(levels[inland], expected[inland], atol=0.01)
    assert np.isnan(levels[(depth + lake == 0) & (heights > 40.01)]).all()
    assert highest_edge(triangles("Rivers", "Lakes"), ground) < 0
    assert draining(ground, (heights < 40) | (lake > 0))[inland].all()


ACTIONS = {
    "regenerate": lambda folder, key: ops.regenerate(),
    "step back": lambda folder, key: (ops.regenerate(), ops.regenerate(), ops.previous_variant()),
    "erode": lambda folder, key: ops.erode(steps=100, only_selected=False),
    "raise": lambda folder, key: (repaint(folder, key, grey=150), ops.update()),
    "lower": lambda folder, key: (repaint(folder, (4, 1), (3, 1), grey=70), ops.update()),
}


@pytest.mark.parametrize("action", ACTIONS)
@pytest.mark.slow
def test_rivers_follow_the_ground(coast, action):
    before, key = scenes.heights(), wettest_tile()
    select(key)
    ACTIONS[action](coast.parent, key)
    assert np.abs(scenes.heights() - before).max() > 0.05
    assert_water_lies_in_its_beds()


def test_a_locked_tile_keeps_its_river_under_another_seed(coast, scene):
    (column, row), before = wettest_tile(), scene_levels()
    select((column, row))
    ops.lock()
    scene.tilegen.seed += 5
    ops.generate()
    inside = np.s_[24 * row + 1 : 24 * row + 24, 24 * column + 1 : 24 * column + 24]
    np.testing.assert_allclose(scene_levels()[inside], before[inside], atol=1e-3)
    assert (np.isnan(scene_levels()) != np.isnan(before)).sum() > 100
    assert highest_edge(triangles("Rivers", "Lakes"), tilegen.from_scene()) < 0


@pytest.mark.slow
def test_a_step_back_and_a_reopened_file_have_the_same_water(coast, tmp_path):
    assert_water_lies_in_its_beds()
    before = scene_levels()
    np.testing.assert_allclose(vertex_levels(tilegen.build(coast)), before, atol=1e-3)
    select(wettest_tile())
    ops.regenerate()
    scenes.save_and_reopen(tmp_path / "saved.blend")
    ops.previous_variant()
    np.testing.assert_allclose(scene_levels(), before, atol=1e-3)
    ops.generate()
    assert [obj.name for obj in bpy.data.objects if "River" in obj.name] == ["Rivers"]


def test_water_level_is_what_blender_shows_even_on_a_moved_terrain(coast):
    for obj in scenes.tiles().values():
        obj.location += Vector((300, -50, 20))
    ops.generate()
    graph, ground = bpy.context.evaluated_depsgraph_get(), tilegen.from_scene()
    waters = [obj for obj in bpy.data.objects if obj.name in ("Sea", "Lakes", "Rivers")]
    random, corners = np.random.default_rng(0), triangles("Rivers", "Lakes")
    x, y, _ = np.einsum(
        "nc,nci->in", random.dirichlet([1] * 3, 300), random.choice(corners, 300, axis=0)
    )
    seen = np.array([max(cast(waters, graph, (*at, 900))) for at in zip(x, y, strict=True)])
    depth, levels = seen - ground.elevation(x, y), ground.water_level(x, y)
    assert min((depth > 0.01).sum(), (depth < -0.01).sum()) > 30
    np.testing.assert_allclose(levels[depth > 0.01], seen[depth > 0.01], atol=0.005)
    assert np.isnan(levels[depth < -0.01]).all()
    assert ground.water_level(320, -600) == pytest.approx(60)


def test_joined_tiles_keep_their_water_through_an_update(coast):
    before, (column, row) = scene_levels(), wettest_tile()
    select(*(key for key in scenes.tiles() if key[0] < 3))
    ops.join()
    np.testing.assert_allclose(scene_levels(), before, atol=1e-3)
    repaint(coast.parent, (column, row), grey=90)
    ops.update()
    ground = tilegen.from_scene()
    assert np.isfinite(vertex_levels(ground)[ground.heights > 41]).sum() > 50
    assert highest_edge(triangles("Rivers", "Lakes"), ground) < 0


def test_the_tank_does_not_start_in_a_lake(scene, tmp_path):
    grey = np.pad(np.full((3, 3), 60), 2, constant_values=120)
    scenes.generate(write_project(tmp_path, grey, np.where(grey == 60, "water", "plains")))
    scene.cursor.location, ground = (-500, 500, 0), tilegen.from_scene()
    assert ground.water_level(896, -896) > 80
    terrain = require_terrain(bpy.context)
    start = find_start(terrain, create_footing(terrain, tilegen.Terrain(ground.heights, 16)))
    assert np.isnan(ground.water_level(*start[:2]))


def test_ground_that_is_raised_through_a_river_is_dry(coast):
    (column, row), before = wettest_tile(), scene_levels()
    scenes.sculpt(scenes.tiles()[column, row], np.s_[1:-1, 1:-1], (0, 0, 200))
    ops.update()
    raised = np.s_[24 * row + 1 : 24 * row + 24, 24 * column + 1 : 24 * column + 24]
    assert np.isfinite(before[raised]).any()
    # A brook may rise on top of it, if that is large enough.
    depths = (scene_levels() - scenes.heights())[raised]
    assert np.isfinite(depths).mean() < 0.02 and not (depths > 0.6).any()


def test_meshes_masks_and_the_shaded_map_have_the_rivers(coast, tmp_path):
    export(tmp_path, "gltf")
    exported, own = Glb(tmp_path / "terrain_gltf.glb").triangles("rivers"), triangles("Rivers")
    np.testing.assert_allclose(np.sort(exported, axis=None), np.sort(own, axis=None), atol=1e-3)
    mask = picture(tmp_path / export(tmp_path, "heightmap")["chunks"][0]["masks"]["water"])
    wet, river = np.isfinite(scene_levels()), scenes.layer("river_depth") > 0.2
    assert (mask[river] == 255).all()
    assert ((mask > 127) != wet).sum() < 0.05 * river.sum()
    ops.save_shaded_map(filepath=str(tmp_path / "map.png"))
    red, _, blue = np.moveaxis(picture(tmp_path / "map.png"), -1, 0)
    assert (blue > red)[river].all()
    assert (blue < red)[~wet].mean() > 0.99


def test_rivers_cross_from_region_to_region(tmp_path):
    more = ["--export-dir", str(tmp_path), "--set", "export.region=3", "--jobs", "1"]
    assert main([str(write_coast(tmp_path, 1)), "--export", "gltf", *more]) == 0
    files = [Glb(each) for each in tmp_path.glob("*region*.glb")]
    parts = [
        (name, file.triangles(name))
        for file in files
        for name in ("rivers", "lakes")
        if file.nodes(name)
    ]
    assert sum(name == "rivers" for name, _ in parts) > 1
    water = np.concatenate([corners for _, corners in parts])
    ground = np.concatenate([file.triangles() for file in files]).reshape(-1, 3)
    heights = np.empty((5 * 24 + 1, 6 * 24 + 1))
    heights[tuple(np.rint(ground[:, 1::-1] * (-1, 1) / CELL).astype(int).T)] = ground[:, 2]
    assert highest_edge(water, tilegen.Terrain(heights, CELL)) < 0


@pytest.mark.slow
def test_nothing_stands_in_the_water(coast, scene):
    scene.tilegen.scatter = True
    ops.generate()
    items = scattered.shown()
    x, y, _ = items.matrices[~np.char.startswith(items.names, "rock"), :3, 3].T  # but for stones
    assert len(x) > 1000
    assert np.isnan(tilegen.from_scene().water_level(x, y)).all()
