"""Caves, tunnels and holes in every kind of export."""

import json

import bpy
import numpy as np
import pytest
import region_runs
from exported import Glb, export, exr, picture
from hollows import CAVE, HOLE, TUNNEL, count_leaks, find_open_edges, select_roofed, write_ridge
from mathutils.bvhtree import BVHTree
from scenes import generate, select

import tilegen

GROUND = "ground", "rims", "caves"


def gather(files):
    corners = np.concatenate([e.triangles(n) for e in files for n in GROUND if e.nodes(n)])
    return corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3)


@pytest.mark.slow
def test_every_level_of_detail_is_closed_and_the_first_is_solid(scene, tmp_path):
    generate(write_ridge(tmp_path, a=CAVE, b=TUNNEL))
    select()
    manifest = export(tmp_path / "out", "gltf", scatter="none", texture=4, levels=2)
    for level in manifest["chunks"][0]["levels"]:
        shown = gather([glb := Glb(tmp_path / "out" / level["file"])])
        assert not len(find_open_edges(*shown))
        assert not count_leaks(*shown, select_roofed(tilegen.from_scene(), "a"))
        names = [node["name"] for name in (*GROUND, "tunnels") for node in glb.nodes(name)]
        assert {name.endswith("-col") for name in names} == {"lod" not in level["file"]}
    (road,) = (line for line in manifest["features"]["lines"] if line["kind"] == "road")
    assert len(road["parts"][0]["tunnels"]) == 1


def test_a_lining_faces_the_road_and_a_portal_the_way_in(scene, tmp_path):
    generate(write_ridge(tmp_path, it=TUNNEL))
    tree = BVHTree.FromObject(bpy.data.objects["Tunnels"], bpy.context.evaluated_depsgraph_get())
    line, random = select_roofed(tilegen.from_scene(), "it", 6), np.random.default_rng(0)
    ways = random.normal(size=(3000, 3))
    ways[:, 2] = np.abs(ways[:, 2])
    starts = random.choice(line, len(ways)) + np.array([0, 0, 1])
    normals = (tree.ray_cast(*each)[1] for each in zip(starts, ways, strict=True))
    facing = [way @ normal for way, normal in zip(ways, normals, strict=True) if normal]
    assert len(facing) > 2000 and max(facing) < 0


@pytest.mark.slow
def test_regions_meet_without_a_gap(tmp_path):
    more = "--set=export.region=1", "--set=export.scatter=none", "--set=export.texture=4"
    project = write_ridge(tmp_path, a=CAVE, b=TUNNEL)
    assert region_runs.export(project, tmp_path / "out", *more, "--jobs=1", target="gltf") == 0
    shown = gather([Glb(path) for path in (tmp_path / "out").glob("*region*.glb")])
    assert not len(find_open_edges(*shown))
    assert np.ptp(shown[0][np.abs(shown[0][:, 0] - 320) < 1, 2]) > 30
    for path in (tmp_path / "out").glob("*region*.json"):
        assert "broken_promises" not in json.loads(path.read_text())


def read_holes(folder, target, manifest):
    """A mask of the engine's missing quads, and the metres of one."""
    chunk = manifest["chunks"][0]
    if target == "terrain3d":
        marked = np.isnan(exr(folder / chunk["height"]["exr"]))
    else:
        marked = picture(folder / chunk["holes"]) > 0
    if target != "unity":
        marked = marked[:-1, :-1] | marked[1:, :-1] | marked[:-1, 1:] | marked[1:, 1:]
    return marked, np.array(chunk["spacing"][:2])


@pytest.mark.parametrize("target", ["heightmap", "terrain3d", "unity", "unreal"])
def test_a_height_fields_holes_are_filled_by_its_meshes(scene, tmp_path, target, capfd):
    generate(write_ridge(tmp_path, a=CAVE, b=HOLE))
    select()
    manifest, ground = (
        export(folder := tmp_path / "out", target, scatter="none"),
        tilegen.from_scene(),
    )
    assert "missing" not in capfd.readouterr().out and [1, 1] in manifest["holes"]
    marked, spacing = read_holes(folder, target, manifest)
    rows, columns = np.nonzero(
        marked[: len(ground.heights) - 1, : len(ground.heights[0]) - 1]
        if target == "unreal"
        else marked
    )
    x, y = (columns + 0.4) * spacing[0], -(rows + 0.3) * spacing[1]
    assert np.hypot(x - 128, y + 192).min() < spacing.max()

    before = set(bpy.data.objects)
    readers = {"glb": bpy.ops.import_scene.gltf, "obj": bpy.ops.wm.obj_import}
    file = folder / manifest["caves"]["meshes"]
    readers.get(file.suffix[1:], bpy.ops.import_scene.fbx)(filepath=str(file))
    for obj in before:
        bpy.data.objects.remove(obj)
    # In the scene's space, since Blender's own rays miss faces of an object that lies on its side.
    meshes = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    points = [
        o.matrix_world @ o.data.vertices[n].co
        for o in meshes
        for e in o.data.polygons
        for n in e.vertices
    ]
    tree = BVHTree.FromPolygons(points, np.arange(len(points)).reshape(-1, 3).tolist())
    hits = (tree.ray_cast((*each, 300), (0, 0, -1))[0] for each in zip(x, y, strict=True))
    tops = np.array([place.z if place else np.nan for place in hits])
    np.testing.assert_allclose(tops, ground.elevation(x, y), atol=0.06)
