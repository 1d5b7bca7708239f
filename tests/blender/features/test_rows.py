"""Rows stand on the ground as it is, leave gaps for roads, stop a walker, and ship."""

import bpy
import numpy as np
import pytest
from curves import write_slope
from exported import Glb, export
from promises import as_toml
from scenes import fetch, generate, said, sculpt, select, tiles

import tilegen
from tilegen.blender.playtest.picking import create_footing, create_walker
from tilegen.blender.terrain.finding import require_terrain
from tilegen.cli import main

ops = bpy.ops.tilegen
LINE, ROAD = [[100, -192], [400, -192]], {"kind": "road", "points": [[300, -60], [300, -330]]}


def build(folder, road=ROAD, **keys):
    row = {"kind": "row", "points": LINE, **keys}
    generate(project := write_slope(folder, as_toml(it=row, road=road)))
    select()
    assert tilegen.from_scene().features["it"].met
    return project


def add_box(name, size):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 0))
    bpy.context.object.name = name
    for vertex in bpy.context.object.data.vertices:
        vertex.co = np.multiply(np.add(vertex.co, (0.5, 0, 0.5)), size)


def list_matrices(start=""):
    graph = bpy.context.evaluated_depsgraph_get()
    own = (e for e in graph.object_instances if e.is_instance and e.object.name.startswith(start))
    return np.array(sorted((e.matrix_world.copy() for e in own), key=lambda m: m[0][3]))


def walk_north(x):
    """Return how far north one gets who starts 3 m south of the line."""
    terrain, ground = require_terrain(bpy.context), tilegen.from_scene()
    walker = create_walker(terrain, create_footing(terrain, ground), 40)
    feet = np.array([x, -195, ground.elevation(x, -195) + 0.3])
    for _ in range(30):
        feet = walker.stepped(feet, np.pi / 2, 0.2)
    return feet[1] + 192


def is_blocked(x, height):
    z = tilegen.from_scene().elevation(x, -192) + height
    starts = ((x, -194, z + more) for more in (0, -0.1, 0.1))
    return any(bpy.data.objects["Rows"].ray_cast(each, (0, 1, 0), distance=4)[0] for each in starts)


@pytest.mark.parametrize(
    ("model", "height"), [("fence", 0.72), ("wall", 1), ("hedge", 1), ("rail", 0.6)]
)
def test_it_is_unbroken_but_for_the_road_solid_and_exported(scene, tmp_path, model, height):
    build(tmp_path, model=model)
    places = np.arange(100.3, 400, 1.37)
    is_open = ~np.array([is_blocked(x, height) for x in places])
    assert is_open[np.abs(places - 300) < 3].all() and not is_open[np.abs(places - 300) > 6].any()
    assert walk_north(200) < 0 < 2 < walk_north(300)
    manifest = export(tmp_path / "out", "gltf", texture=4)
    glb = Glb(tmp_path / "out" / manifest["chunks"][0]["levels"][0]["file"])
    assert len(glb.triangles("rows")) >= 2 * len(bpy.data.objects["Rows"].data.polygons)


def test_it_follows_a_sculpt_and_a_variant_and_goes_with_its_curve(scene, tmp_path):
    build(tmp_path, model="wall")
    sculpt(tiles()[1, 1], np.s_[4:13, 4:13], (0, 0, 5))
    ops.update()
    select((2, 1))
    ops.regenerate()
    x, y, z = fetch(bpy.data.objects["Rows"].data.vertices, "co").reshape(-1, 3).T
    up = z - tilegen.from_scene().elevation(x, y)
    assert (up.min(), up.max()) == pytest.approx((-1, 1.2), abs=0.35)
    bpy.data.objects.remove(bpy.data.objects["it"])
    ops.update()
    assert "Rows" not in bpy.data.objects


def test_trees_stand_at_their_spacing_and_offset_even_without_scatter(scene, tmp_path):
    project = build(tmp_path, model="conifer", spacing=20, offset=5)
    x, y, z = list_matrices()[:, :3, 3].T
    assert x.round(2).tolist() == [each for each in range(100, 401, 20) if each != 300]
    np.testing.assert_allclose(
        [y, z], [0 * y - 187, tilegen.from_scene().elevation(x, y)], atol=0.01
    )
    arguments = ["--export", "obj", "--export-dir", str(out := tmp_path / "out"), "--jobs=1"]
    assert main([str(project), *arguments]) == 0
    assert sum(len(each.read_text().splitlines()) - 1 for each in out.glob("*.csv")) == len(x)


def test_the_users_long_pieces_join_up_a_slope_and_are_solid(scene, tmp_path, capfd):
    add_box("Panel", (3, 0.2, 1.5))
    build(tmp_path, object="Panel")
    starts, ends = (list_matrices("Panel") @ (each, 0, 0, 1) for each in (0, 3))
    gaps = np.linalg.norm(starts[1:] - ends[:-1], axis=1)
    assert len(gaps) > 90 and np.sort(gaps)[-2] < 0.02 and 6 < gaps.max() < 12
    assert np.ptp(starts[:, 2]) > 10
    assert walk_north(200) < 0 < 2 < walk_north(300)
    bpy.data.objects["it"]["tilegen_feature"]["object"] = "Nothing"
    assert 'There is no object or collection "Nothing" for "it"' in said(capfd, ops.update)


@pytest.mark.parametrize("sides", ["rail", "lamp"])
def test_a_roads_sides_keep_off_it(scene, tmp_path, sides):
    generate(write_slope(tmp_path, as_toml(road=ROAD | {"sides": sides})))
    x, y, _ = fetch(bpy.data.objects["Rows"].data.vertices, "co").reshape(-1, 3).T
    assert np.abs(x - 300).min() > 3 and np.abs(x - 300).max() < 4.5
    assert (x < 300).mean() == 0.5 and np.ptp(y) > 245


@pytest.mark.parametrize(("size", "clearance"), [((24, 6, 4), 1), ((60, 4, 9), 1), ((2, 2, 2), 30)])
def test_nothing_scattered_reaches_within_a_roads_clearance(scene, tmp_path, size, clearance):
    add_box("Slab", size)
    rule = (
        '[types.plains.scatter.slabs]\nobject = "Slab"\nmodel = "rock"\ndensity = 60\nspacing = 8\n'
    )
    project = write_slope(tmp_path, as_toml(road=ROAD | {"clearance": clearance}) + rule)
    project.write_text(project.read_text().replace("scatter.enabled = false", ""))
    generate(project)
    corners = [(*each.co, 1) for each in bpy.data.objects["Slab"].data.vertices]
    x, y = (list_matrices("Slab") @ np.transpose(corners)).transpose(1, 0, 2)[:2]
    beside = ((y < -60) & (y > -330)).all(axis=1)
    room = np.maximum((x - 300).min(axis=1), (300 - x).min(axis=1))[beside] - 3
    assert clearance <= room.min() < clearance + size[0] / 2 + 12


def test_it_stands_close_beside_a_road_and_says_if_it_lies_on_one(scene, tmp_path):
    build(tmp_path, {"kind": "road", "points": [[60, -188], [450, -188]]})
    x = fetch(bpy.data.objects["Rows"].data.vertices, "co").reshape(-1, 3)[:, 0]
    assert np.diff(np.unique(x)).max() < 2.6 and np.ptp(x) > 299
    bpy.data.objects["it"].location.y += 3
    ops.update()
    assert "It lies on a road" in tilegen.from_scene().features["it"].report


def test_the_users_object_stays_when_it_is_renamed_until_another_has_its_name(scene, tmp_path):
    add_box("Post", (1, 1, 2))
    build(tmp_path, object="Post", spacing=20)
    count = len(list_matrices("Post"))
    bpy.data.objects["Post"].name = "Bollard"
    select(*tiles().values())
    ops.regenerate()
    assert len(list_matrices("Bollard")) == count > 10
    add_box("Post", (1, 1, 3))
    select(*tiles().values())
    ops.regenerate()
    assert (len(list_matrices("Post")), len(list_matrices("Bollard"))) == (count, 0)
