"""What a road is paved with, how it leans and is joined, and that all of that ships."""

import math

import bpy
import numpy as np
import pytest
from curves import curve, features, write_slope
from exported import Glb, export
from mathutils.bvhtree import BVHTree
from promises import as_toml, resampled
from samples import ROOT
from scenes import generate, heights, said, save_and_reopen, select

import tilegen
from tilegen.blender.playtest.picking import create_footing, create_walker
from tilegen.blender.terrain.finding import require_terrain

ops = bpy.ops.tilegen
RING = [[256 + 90 * math.cos(a / 6), -192 + 90 * math.sin(a / 6)] for a in range(37)]
RIVER = {"kind": "river", "points": [[300, 0], [300, -384]], "width": 16}


def build(folder, **tables):
    tables = {name: {"kind": "road"} | table for name, table in tables.items()}
    project = write_slope(folder, as_toml(**tables))
    project.write_text(project.read_text().replace("resolution = 16", "resolution = 32"))
    generate(project)
    select()
    return tilegen.from_scene()


def cast(name, x, y):
    """Return the height of an object's topmost face at a place, and its material's name."""
    obj = bpy.data.objects[name]
    is_hit, at, _, face = obj.ray_cast((x, y, 900), (0, 0, -1))
    material = is_hit and obj.data.materials[obj.data.polygons[face].material_index].name
    return at.z if is_hit else np.nan, material


def exported_nodes(folder):
    manifest = export(folder, "gltf", texture=4)
    glb = Glb(folder / manifest["chunks"][0]["levels"][0]["file"])
    return glb, {each["name"] for each in glb.nodes("")}


def test_each_surface_has_its_covering_and_its_bridges_and_ships(scene, tmp_path):
    made_of = {"gravel": "Masonry", "asphalt": "Concrete", "cobbles": "Masonry", "trail": "Timber"}
    rows = dict(zip(made_of, (-60, -150, -240, -330), strict=True))
    roads = {name: {"points": [[150, y], [450, y]], "surface": name} for name, y in rows.items()}
    assert all(each.met for each in build(tmp_path, river=RIVER, **roads).features.values())
    save_and_reopen(tmp_path / "level.blend")
    for name, y in rows.items():
        assert cast("Roads", 200, y)[1] == name.title()
        assert cast("Bridges", 300, y)[1] == made_of[name]
    assert np.isnan(cast("Roads", 200, rows["trail"] + 1.5)[0])
    nodes = " ".join(exported_nodes(tmp_path / "out")[1])
    assert all(each in nodes for each in ("roads_asphalt", "roads_trail", "bridges_concrete"))


@pytest.mark.parametrize("way", ["key", "slot"])
def test_the_users_material_stays_and_ships(scene, tmp_path, capfd, way):
    build(tmp_path, a={"points": [[60, -100], [450, -100]], "surface": "asphalt"})
    mine = bpy.data.materials.new("Red: tarmac")
    mine.diffuse_color = (1, 0, 0, 1)
    if bpy.app.version >= (5, 0, 0):
        mine.node_tree.nodes["Principled BSDF"].inputs[0].default_value = (1, 0, 0, 1)
    if way == "key":
        bpy.data.objects["a"]["tilegen_feature"]["material"] = mine.name
    else:
        bpy.data.objects["Roads"].data.materials[0] = mine
    curve("b", [(200, -100, 0), (200, -300, 0)], kind="road")
    assert "Warning" not in said(capfd, ops.update)
    assert [cast("Roads", *each)[1] for each in ((100, -100), (200, -250))] == [mine.name, "Gravel"]
    select()
    glb, _ = exported_nodes(tmp_path / "out")
    colors = [each["pbrMetallicRoughness"].get("baseColorFactor") for each in glb.json["materials"]]
    assert [1, 0, 0, 1] in colors
    bpy.data.objects["b"]["tilegen_feature"]["material"] = "Nothing"
    assert 'There is no material "Nothing"' in said(capfd, ops.update)


@pytest.mark.parametrize(("keys", "degrees"), [({"max_bank": 10}, 7.5), ({"tilt": 6}, -6), ({}, 0)])
def test_it_leans_into_its_bends_or_by_its_tilt(scene, tmp_path, keys, degrees):
    assert build(tmp_path, it={"points": RING, "closed": True, **keys}).features["it"].met
    assert features()["it"]["tilt"] == keys.get("tilt", 0)
    for way in np.exp(1j * np.arange(6)):
        inner, outer = (cast("Roads", 256 + r * way.real, -192 + r * way.imag)[0] for r in (88, 92))
        assert math.degrees(math.atan((outer - inner) / 4)) == pytest.approx(degrees, abs=0.5)


def test_a_curves_tilt_raises_the_side_that_blender_raises(scene, tmp_path):
    generate(write_slope(tmp_path))
    obj = curve("it", [(60, -100, 0), (450, -100, 0)], kind="road")
    obj.data.splines[0].points.foreach_set("tilt", [math.radians(90 + 8)] * 2)
    obj.data.extrude = 2
    ops.update()
    ribbon = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).to_mesh()
    south, north = sorted({(round(v.co.y, 3), round(v.co.z, 3)) for v in ribbon.vertices})
    rise = cast("Roads", 200, north[0])[0] - cast("Roads", 200, south[0])[0]
    assert rise == pytest.approx(north[1] - south[1], abs=0.01) and abs(rise) > 0.5


def test_a_junction_has_rounded_corners_and_removing_it_gives_the_ground_back(scene, tmp_path):
    build(tmp_path, main={"points": [[60, -100], [450, -100]], "surface": "asphalt"})
    before = heights()
    spur = curve("spur", [(200, -100, 0), (200, -300, 0)], kind="road")
    ops.update()
    ground = tilegen.from_scene()
    for x in (195.5, 204.5):  # 1.5 m beyond the spur's edges
        assert cast("Roads", x, -103.9)[0] > ground.elevation(x, -103.9)
        assert np.isnan(cast("Roads", x, -115)[0])
    bpy.data.objects.remove(spur)
    ops.update()
    np.testing.assert_allclose(heights(), before, atol=3e-3)


@pytest.mark.slow
def test_the_fjords_footpath_is_walked_to_its_shrine(scene):
    generate(ROOT / "presets/fjord/world.toml")
    ground, terrain = tilegen.from_scene(), require_terrain(bpy.context)
    assert ground.features["path"].met, ground.features["path"].report
    line = resampled(ground.features["path"].points, 0.8)
    assert (line[:, 2] - ground.elevation(*line.T[:2]) > 3).mean() < 0.1
    tree = BVHTree.FromObject(
        roads := bpy.data.objects["Roads"], bpy.context.evaluated_depsgraph_get()
    )
    faces = (tree.ray_cast((x, y, z + 1), (0, 0, -1))[2] for x, y, z in line)
    paints = [roads.data.materials[roads.data.polygons[n].material_index].name for n in faces]
    assert 0.02 < np.isin(paints, ("Treads", "Logs")).mean() < 0.5
    walker, feet = create_walker(terrain, create_footing(terrain, ground), 40), line[0]
    for goal in line[1:]:
        way = complex(*(goal - feet)[:2])
        feet = walker.stepped(feet, np.angle(way), abs(way))
        assert np.abs(feet - goal).max() < 0.6, f"stuck at {feet}"
    assert feet[2] == pytest.approx(ground.features["shrine"].points[0, 2], abs=0.2)


@pytest.mark.parametrize("surface", ["asphalt", "gravel"])
def test_nothing_stands_on_a_road_under_a_skew_overpass_or_through_its_deck(
    scene, tmp_path, surface
):
    over = {"points": [[30, -162], [256, -192, 60], [480, -222]], "surface": surface}
    under = {"points": [[30, -192], [480, -192]], "sides": "broadleaf"}
    found = build(tmp_path, over=over, under=under).features
    graph = bpy.context.evaluated_depsgraph_get()
    for name, road in found.items():
        assert road.met, road.report
        line = resampled(road.points, 2) + np.array([0, 0, 2])
        for start, way in zip(line, np.diff(line, axis=0), strict=False):
            assert not scene.ray_cast(graph, start, way, distance=2)[0], (name, start)


def test_renaming_or_hiding_a_road_loses_neither_its_route_nor_the_users_material(scene, tmp_path):
    line = build(tmp_path, it={"points": [[60, -100], [450, -300]], "route": "auto"}).features["it"]
    bpy.data.objects["Roads"].data.materials[0] = bpy.data.materials.new("Mine")
    # It would share this one, if it were routed again.
    other = curve("other", [(60, -140, 0), (450, -340, 0)], kind="road")
    ops.update()
    (road := bpy.data.objects["it"]).name = "renamed"
    ops.update()
    np.testing.assert_array_equal(
        tilegen.from_scene().features["renamed"].points[:, :2], line.points[:, :2]
    )
    for is_hidden in (True, False):
        road.hide_viewport = other.hide_viewport = is_hidden
        ops.update()
        assert ("Roads" in bpy.data.objects) != is_hidden
    assert cast("Roads", 60, -100)[1] == "Mine"


@pytest.mark.parametrize("widths", [[4, 4, 16], [10, 10, 4.5]])
def test_widths_that_vary_come_back_from_a_project(scene, tmp_path, widths):
    build(tmp_path, it={"points": [[60, -100], [200, -100], [450, -100]], "width": widths})
    assert features()["it"]["width"] == tuple(widths)
