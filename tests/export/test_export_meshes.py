import csv
import itertools

import bpy
import numpy as np
import pytest
import scenes
from exported import Glb, export, from_above, node_matrix, open_edges, picture, z_up
from hypothesis import given
from hypothesis import strategies as st
from mathutils import Euler
from mathutils.bvhtree import BVHTree
from PIL import Image
from remodelling import (
    CHANGES,
    cut_a_hole,
)
from samples import project, write_hills, write_project

from tilegen.blender.data.nodes import Nodes, create_geometry_group
from tilegen.export.mesh_data import decomposed
from tilegen.export.simplify import Simplifier

PLACES = np.random.default_rng(1).uniform((1, -511), (767, -1), (60, 2)).T


@pytest.fixture
def corners(scene):
    scenes.generate(project("corners"))
    return scene


def dropped_on(triangles, x, y):
    tree = BVHTree.FromPolygons(
        triangles.reshape(-1, 3).tolist(), np.arange(triangles.size // 3).reshape(-1, 3).tolist()
    )
    hits = [tree.ray_cast((*each, 900), (0, 0, -1))[0] for each in zip(x, y, strict=True)]
    return np.array([hit.z if hit else np.nan for hit in hits])


def on_the_outline(edges, width, depth):
    x, y = edges[..., 0], -edges[..., 1]
    return all((x == 0).all(1) | (x == width).all(1) | (y == 0).all(1) | (y == depth).all(1))


def instances():
    graph = bpy.context.evaluated_depsgraph_get()
    shown = (each for each in graph.object_instances if each.is_instance)
    return np.array([np.array(each.matrix_world) for each in shown])


def in_order(matrices):
    return matrices[np.argsort(matrices[:, :2, 3].round(1) @ (1, 1e-4))]


def import_file(path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    importers = {".glb": bpy.ops.import_scene.gltf, ".fbx": bpy.ops.import_scene.fbx}
    importers.get(path.suffix, bpy.ops.wm.obj_import)(filepath=str(path))
    return bpy.context.scene.objects


@pytest.mark.parametrize("target", ["gltf", "fbx", "obj"])
def test_blender_imports_the_ground_as_it_stood(corners, tmp_path, target):
    bpy.ops.tilegen.erode(steps=10)
    scenes.sculpt(scenes.tiles()[1, 0], np.s_[4:9, 4:9], (3, -2, 25))
    expected, before = from_above(*PLACES), len(bpy.data.objects)
    manifest = export(tmp_path, target, scatter="none")
    assert len(bpy.data.objects) == before
    objects = import_file(tmp_path / manifest["chunks"][0]["levels"][0]["file"])
    (ground,) = (obj for obj in objects if obj.name.startswith("ground"))
    corners = scenes.fetch(ground.data.loop_triangles, "vertices", 3, np.int32)
    found = dropped_on(scenes.world_points(ground)[corners], *PLACES)
    np.testing.assert_allclose(found, expected, atol=2e-3)
    # The picture lies north up, and is found beside the file.
    (image,) = (
        n.image for n in ground.material_slots[0].material.node_tree.nodes if n.type == "TEX_IMAGE"
    )
    assert tuple(image.size) == (128, 64)
    places = scenes.world_points(ground)[
        scenes.fetch(ground.data.loops, "vertex_index", 1, np.int32)[:, 0]
    ]
    uvs = scenes.fetch(ground.data.uv_layers[0].uv, "vector", 2)
    np.testing.assert_allclose(uvs, places[:, :2] / (768, 512) + (0, 1), atol=0.015)


def test_chunks_meet_in_place_normal_and_colour(corners, tmp_path):
    manifest = export(tmp_path, "gltf", chunk=2, scatter="none")
    west, east = manifest["chunks"]
    assert west["neighbours"] == {"north": None, "east": east["name"], "south": None, "west": None}
    assert east["tiles"] == {"x": 2, "y": 0, "columns": 1, "rows": 2}
    assert (east["bounds"]["min"][:2], east["bounds"]["max"][:2]) == ([512, -512], [768, 0])
    assert manifest["bounds"]["max"][2] == pytest.approx(scenes.heights().max(), abs=1e-3)
    files = [Glb(tmp_path / each["levels"][0]["file"]) for each in (west, east)]
    borders = []
    for file in files:
        points, normals = file.triangles(), file.triangles(attribute="NORMAL")
        borders.append(
            np.unique(
                np.hstack([points[points[..., 0] == 512], normals[points[..., 0] == 512]]), axis=0
            )
        )
        assert file.nodes("ground")[0]["name"].endswith("-col")
    assert len(borders[0]) == 33
    np.testing.assert_array_equal(*borders)
    shown = scenes.normals(scenes.tiles()[2, 0])[::-1, 0]
    np.testing.assert_allclose(borders[0][16:, 3:], shown, atol=4e-3)
    assert np.abs(files[0].texture()[:, -1] - files[1].texture()[:, 0]).max() <= 1


@pytest.mark.parametrize("resolution", [16, 21])
def test_no_crack_between_any_two_levels(scene, tmp_path, resolution):
    scenes.generate(write_hills(tmp_path, 4, 2, resolution=resolution))
    scenes.sculpt(scenes.tiles()[1, 0], np.s_[3:6, 3:6], (9, 4, -20))
    chunks = export(tmp_path, "gltf", chunk=2, levels=3, error=0.7, scatter="none")["chunks"]
    levels = [[Glb(tmp_path / e["file"]).triangles() for e in each["levels"]] for each in chunks]
    for west, east in itertools.product(*levels):
        assert on_the_outline(open_edges(np.concatenate([west, east])), 1024, 512)
    x, y = np.random.default_rng(2).uniform((513, -511), (1023, -1), (20_000, 2)).T
    full = dropped_on(levels[1][0], x, y)
    for number, (level, triangles) in enumerate(zip(chunks[1]["levels"], levels[1], strict=True)):
        measured = np.abs(dropped_on(triangles, x, y) - full).max()
        assert 0.7 * level["error"] <= measured <= level["error"] + 1e-3
        assert level["error"] <= 0.7 * 3 ** (number - 1)
        assert level["triangles"] == len(triangles)
    assert len(levels[1][3]) < len(levels[1][0]) / 3


@given(st.integers(2, 24), st.integers(2, 24), st.floats(0, 3), st.integers(0, 99))
def test_a_level_covers_the_ground_once_and_keeps_its_rim(rows, columns, tolerance, seed):
    dice = np.random.default_rng(seed)
    x, y = np.meshgrid(np.arange(columns), -np.arange(rows))
    points = np.stack([x, y, dice.normal(0, 0.2, x.shape).cumsum(0).cumsum(1)], axis=-1)
    present = dice.random((rows - 1, columns - 1)) < 0.99
    present[0, 0] = True
    corners, error = Simplifier(points, present).level(tolerance)
    triangles = points.reshape(-1, 3)[corners]
    areas = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[:, 2] / 2
    assert areas.min() > 0
    assert areas.sum() == present.sum()
    sides = sum(np.diff(np.pad(present, 1), axis=axis).sum() for axis in (0, 1))
    assert len(open_edges(triangles)) == sides
    assert error <= tolerance + 1e-5


def test_a_plane_needs_few_triangles():
    x, y = np.meshgrid(np.arange(65.0), -np.arange(65.0))
    corners, error = Simplifier(np.stack([x, y, x / 3 + y], -1), np.ones((64, 64), bool)).level(
        0.01
    )
    assert len(corners) < 8192 / 8
    assert error < 1e-9


@pytest.mark.parametrize("change", CHANGES)
def test_whatever_was_done_by_hand_is_exported(corners, tmp_path, change):
    change()
    scenes.select()
    x, y = np.hstack([PLACES, [[129], [-129]]])
    expected = from_above(x, y)
    export(tmp_path, "gltf", levels=1, error=0.01, scatter="none")
    for name in ("terrain_gltf.glb", "terrain_gltf_lod1.glb"):
        found = dropped_on(Glb(tmp_path / name).triangles(), x, y)
        np.testing.assert_allclose(found, expected, atol=0.012)


def test_normals_agree_beside_a_remodelled_tile(corners, tmp_path):
    cut_a_hole()
    export(tmp_path, "gltf", scatter="none")
    file = Glb(tmp_path / "terrain_gltf.glb")
    points, normals = (file.triangles(attribute=n).reshape(-1, 3) for n in ("POSITION", "NORMAL"))
    both = np.unique(np.hstack([points.round(2), normals.round(4)]) + 0.0, axis=0)
    assert len(both) == len(np.unique(points.round(2) + 0.0, axis=0))


def test_a_selection_has_files_of_its_own(corners, tmp_path):
    export(tmp_path, "gltf")
    whole = (tmp_path / "terrain_gltf.glb").read_bytes()
    scenes.select((1, 1), (2, 0))
    export(tmp_path, "gltf")
    assert (tmp_path / "terrain_gltf.glb").read_bytes() == whole
    middles = Glb(*tmp_path.glob("terrain_part1-0-2-2-*_gltf.glb")).triangles().mean(axis=1)
    assert set(map(tuple, middles[:, :2] * (1, -1) // 256)) == {(1, 1), (2, 0)}


def test_the_texture_has_the_grounds_colours_and_a_types_picture(scene, tmp_path):
    Image.new("RGB", (64, 64), (200, 20, 180)).save(tmp_path / "pink.png")
    (tmp_path / "types.toml").write_text('format = 1\n[desert]\ntexture = "pink.png"\n')
    path = write_project(tmp_path, [[50] * 4] * 2, [["plains"] * 2 + ["desert"] * 2] * 2)
    path.write_text(path.read_text() + 'dictionary = "types.toml"\n')
    scenes.generate(path)
    export(tmp_path, "obj", scatter="none")
    pixels = picture(tmp_path / "terrain_obj_ground.png")
    grass = scenes.colors(scenes.tiles()[0, 0])[..., :3].mean(axis=(0, 1))
    expected = 255 * (1.055 * grass ** (1 / 2.4) - 0.055)
    np.testing.assert_allclose(pixels[:32, :32].mean(axis=(0, 1)), expected, atol=5)
    np.testing.assert_allclose(np.median(pixels[:, -20:], axis=(0, 1)), (200, 20, 180), atol=1)


def test_instances_stand_where_blender_shows_them(corners, tmp_path):
    expected = instances()
    corners.tilegen.viewport = 10
    export(tmp_path, "gltf")
    file = Glb(tmp_path / "terrain_gltf.glb")
    nodes = [
        n
        for n in file.nodes("")
        if not n["name"].startswith(("ground", "lakes", "sea", "riv", "hor"))
    ]
    assert len({node["mesh"] for node in nodes}) < 30 < len(nodes)
    axes = np.eye(4)
    axes[:3, :3] = z_up(np.eye(3)).T
    found = [
        axes @ node_matrix(n["translation"], n["rotation"], n["scale"]) @ axes.T for n in nodes
    ]
    np.testing.assert_allclose(in_order(np.array(found)), in_order(expected), atol=2e-3)


# How each engine's world and its imported models are related to Blender's x, y and z.
AXES = {
    "terrain3d": (lambda x, y, z: (x, z, -y), lambda x, y, z: (x, z, -y)),
    "unity": (lambda x, y, z: (x, z, y), lambda x, y, z: (-x, z, -y)),
    "unreal": (lambda x, y, z: (100 * x, -100 * y, 100 * z),) * 2,
}


@pytest.mark.parametrize("target", AXES)
def test_a_list_puts_the_users_model_in_its_place(scene, tmp_path, target):
    bpy.ops.mesh.primitive_cube_add(rotation=(0.3, 0, 0), scale=(1, 2, 3))
    bpy.context.object.name, bpy.context.object.scale = "=Crate/../Ж 1%", (1, 1, 2)
    rule = '[types.hills.scatter.crates]\nobject = "=Crate/../Ж 1%"\ndensity = 2\nlean = 1\n'
    scenes.generate(write_hills(tmp_path, 1, 1, more=rule))
    graph, corner = bpy.context.evaluated_depsgraph_get(), (1, 2, 3)
    crates = (
        e for e in graph.object_instances if e.is_instance and len(e.object.data.vertices) == 8
    )
    expected = np.array([(np.array(each.matrix_world) @ (*corner, 1))[:3] for each in crates])
    listed = export(tmp_path, target)["scatter"]
    assert (tmp_path / listed["models"]["Crate_1"]).is_file()
    with (tmp_path / listed["list"]).open() as file:
        rows = np.array([row[1:] for row in csv.reader(file) if row[0] == "Crate_1"], float)
    world, model = AXES[target]
    found = [(node_matrix(*np.split(row, (3, 7))) @ (*model(*corner), 1))[:3] for row in rows]
    assert len(found) > 2
    np.testing.assert_allclose(
        np.sort(found, 0), np.sort(np.transpose(world(*expected.T)), 0), rtol=1e-4, atol=0.02
    )


def test_items_made_real_are_exported_as_they_were_left(scene, tmp_path):
    scenes.generate(write_hills(tmp_path, 1, 1))
    bpy.ops.tilegen.make_real()
    kept, *others = bpy.data.collections["items_x00_y00"].objects
    bpy.data.batch_remove(others)
    kept.location = (5, -6, 7)
    manifest = export(tmp_path, "gltf", scatter="list")
    _, row = (tmp_path / manifest["chunks"][0]["scatter"]).read_text().splitlines()
    assert row.split(",")[1:4] == ["5.000", "7.000", "6.000"]


@given(
    st.tuples(*[st.sampled_from([0, np.pi, 0.3, -2.0, np.pi / 2])] * 3), st.sampled_from([1, -2])
)
def test_matrices_decompose(angles, mirror):
    matrix = np.eye(4)
    matrix[:3] = np.column_stack(
        [np.array(Euler(angles).to_matrix()) * (0.5, mirror, 3), (4, 5, 6)]
    )
    parts = (each[0] for each in decomposed(matrix[None]))
    np.testing.assert_allclose(node_matrix(*parts), matrix, atol=1e-5)


def test_the_sea_is_level_and_can_be_left_out(scene, tmp_path):
    scenes.load(project("corners"))
    scene.tilegen.sea_level = 200
    bpy.ops.tilegen.generate()
    export(tmp_path, "gltf", scatter="none")
    assert (Glb(tmp_path / "terrain_gltf.glb").triangles("sea")[..., 2] == 200).all()
    export(tmp_path, "gltf", water=False, collision=False)
    assert [n["name"] for n in Glb(tmp_path / "terrain_gltf.glb").nodes("")] == [
        "ground_mesh",
        "horizon_mesh",
    ]


def listed_items(folder):
    name = export(folder, "gltf", scatter="list")["chunks"][0]["scatter"]
    rows = (folder / name).read_text().splitlines()[1:] if name else []
    return np.array([row.split(",")[1:] for row in rows], float).reshape(-1, 10)


@pytest.mark.parametrize("kind", ["DISPLACE", "SUBSURF"])
def test_items_follow_modifiers_even_in_an_excluded_collection(scene, tmp_path, kind):
    scenes.generate(write_hills(tmp_path, 1, 1))
    modifiers = scenes.tiles()[0, 0].modifiers
    modifiers.new("Own", kind)
    modifiers.new("Lift", "DISPLACE").strength = 20
    expected = instances()[:, 2, 3]
    bpy.context.view_layer.layer_collection.children[0].exclude = True
    np.testing.assert_allclose(np.sort(listed_items(tmp_path)[:, 1]), np.sort(expected), atol=0.01)


def test_real_items_count_wherever_they_are_kept_until_they_are_deleted(scene, tmp_path):
    scenes.generate(write_hills(tmp_path, 1, 1))
    bpy.ops.tilegen.make_real()
    kept, *others = bpy.data.collections["items_x00_y00"].objects
    scene.collection.objects.link(kept)
    bpy.data.batch_remove([*others, bpy.data.collections["items_x00_y00"]])
    bpy.ops.tilegen.scatter()
    assert (len(listed_items(tmp_path)), len(instances())) == (1, 0)
    bpy.data.objects.remove(kept)
    assert len(listed_items(tmp_path)) == 0


def test_a_parented_model_of_instances_keeps_its_faces_size_and_colour(scene, tmp_path):
    bpy.ops.object.empty_add()
    root = bpy.context.object
    bpy.ops.mesh.primitive_cube_add()
    model, (nodes, given) = bpy.context.object, create_geometry_group("Copies")
    copies = nodes.add("GeometryNodeInstanceOnPoints", {"Points": given[0], "Instance": given[0]})
    nodes.finish("NodeGroupOutput", copies.outputs[0])
    model.modifiers.new("Copies", "NODES").node_group = nodes.tree
    model.parent, root.scale = root, (5, 5, 5)
    model.data.materials.append(bpy.data.materials.new("Red"))
    nodes = Nodes(model.data.materials[0])
    red = nodes.add("RGB").outputs[0]
    red.default_value = (1, 0, 0, 1)
    nodes.finish("OutputMaterial", nodes.add("BsdfPrincipled", {0: red}).outputs[0])
    rule = '[types.hills.scatter.cubes]\nobject = "Cube"\nmin_size = 1\nmax_size = 1\n'
    scenes.generate(write_hills(tmp_path, 1, 1, more=rule))
    export(tmp_path, "gltf")
    file = Glb(tmp_path / "terrain_gltf.glb")
    assert len(file.triangles("Cube")) == 8 * 12 * len(file.nodes("Cube")) > 0
    assert file.nodes("Cube")[0]["scale"] == pytest.approx([5, 5, 5])
    (red,) = (each for each in file.json["materials"] if "Red" in each["name"])
    assert red["pbrMetallicRoughness"]["baseColorFactor"] == [1, 0, 0, 1]
