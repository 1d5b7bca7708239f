"""The user's objects on the terrain are exported where they stand, or named."""

import bpy
import numpy as np
import pytest
import scenes
from exported import Glb, export
from samples import write_hills
from scattered import write_woods


@pytest.fixture
def hills(scene, tmp_path):
    more = "scatter.enabled = false\ndrainage.enabled = false"
    scenes.generate(write_hills(tmp_path, 2, 1, resolution=8, more=more))
    return tmp_path / "out"


def cube(name, location, parent=None, **more):
    bpy.ops.mesh.primitive_cube_add(size=4, location=location, **more)
    obj = bpy.context.object
    obj.name, obj.parent = name, parent
    return obj


def keep(obj):
    scenes.select()
    obj.select_set(True)
    bpy.ops.tilegen.drop_to_ground(keep=True)
    scenes.select()


def assert_ships(path, obj):
    bpy.context.view_layer.update()
    found = Glb(path).triangles(f"object_{obj.name}").reshape(-1, 3)
    apart = np.abs(found[:, None] - scenes.world_points(obj)).max(axis=-1)
    assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 1e-3


@pytest.mark.parametrize("target", ["gltf", "heightmap"])
def test_a_kept_castle_ships_with_its_sheared_tower(hills, target):
    castle = cube("Castle", (100, -90, 500), rotation=(0, 0, 0.5))
    castle.scale = 3, 1, -2
    tower = cube("Tower", (2, 0, 3), castle, rotation=(0.3, 0, 0.7))
    keep(castle)
    manifest = export(hills, target)
    file = manifest["objects"]["meshes"] if target == "heightmap" else "terrain_gltf.glb"
    for obj in (castle, tower):
        assert_ships(hills / file, obj)
    assert [node["name"] for node in Glb(hills / file).nodes("object")] == [
        "object_Castle-col",
        "object_Tower-col",
    ]


def test_an_object_that_is_scaled_flat_has_normals(hills):
    keep(obj := cube("Rug", (100, -90, 0)))
    obj.scale.z = 0
    export(hills, "gltf")
    assert_ships(hills / "terrain_gltf.glb", obj)
    normals = Glb(hills / "terrain_gltf.glb").triangles("object", "NORMAL")
    np.testing.assert_allclose(np.linalg.norm(normals, axis=-1), 1, atol=1e-5)


def test_a_family_goes_with_its_tile_and_duplicates_share_a_mesh(hills):
    post = cube("Post", (250, -90, 0))
    cube("Sign", (20, 0, 0), post)  # over the next tile
    cube("Crate", (0, 0, 150), scenes.tiles()[1, 0])
    bpy.context.scene.collection.objects.link(twin := post.copy())
    twin.location.y -= 30
    keep(post)
    keep(twin)
    west, east = (
        Glb(hills / each["levels"][0]["file"]) for each in export(hills, "gltf", chunk=1)["chunks"]
    )
    assert [node["name"] for node in east.nodes("object")] == ["object_Crate-col"]
    names = [node["name"] for node in west.nodes("object")]
    assert names == ["object_Post_item0-col", "object_Post_item1-col", "object_Sign-col"]


@pytest.mark.parametrize("target", ["obj", "fbx", "unreal"])
def test_other_formats_hold_them_too(hills, target):
    keep(castle := cube("Castle", (100, -90, 0)))
    wanted, manifest = tuple(castle.location), export(hills, target)
    file = manifest["objects"]["meshes"] if target == "unreal" else f"terrain_{target}.{target}"
    (bpy.ops.wm.obj_import if target == "obj" else bpy.ops.import_scene.fbx)(
        filepath=str(hills / file)
    )
    (found,) = (obj for obj in bpy.data.objects if obj.name.startswith("object_Castle"))
    assert scenes.world_points(found).mean(axis=0) == pytest.approx(wanted, abs=1e-2)


def dressed(obj, name):
    obj.data.materials.append(material := bpy.data.materials.new(name))
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    return material.node_tree, material.node_tree.nodes["Principled BSDF"].inputs


def test_a_material_keeps_its_values_and_its_mapped_picture(hills, capfd):
    keep(obj := cube("Lamp", (100, -90, 0)))
    tree, inputs = dressed(obj, "Brass")
    for name, value in {"Metallic": 1, "Roughness": 0.25, "Alpha": 0.5}.items():
        inputs[name].default_value = value
    inputs["Emission Color"].default_value = 1, 0.5, 0, 1
    inputs["Emission Strength"].default_value = 0.5
    uvs, mapping, image = map(
        tree.nodes.new, ("ShaderNodeTexCoord", "ShaderNodeMapping", "ShaderNodeTexImage")
    )
    image.image, mapping.inputs["Scale"].default_value = bpy.data.images.new("a", 4, 4), (8, 1, 1)
    tree.links.new(uvs.outputs["UV"], mapping.inputs[0])
    tree.links.new(mapping.outputs[0], image.inputs[0])
    tree.links.new(image.outputs[0], inputs["Base Color"])
    export(hills, "gltf")
    assert "Warning" not in "".join(capfd.readouterr())
    file = Glb(hills / "terrain_gltf.glb")
    (material,) = (each for each in file.json["materials"] if "Brass" in each["name"])
    surface = material["pbrMetallicRoughness"]
    assert (surface["metallicFactor"], surface["roughnessFactor"]) == (1, 0.25)
    assert (material["alphaMode"], surface["baseColorFactor"][3]) == ("BLEND", 0.5)
    assert material["emissiveFactor"] == [0.5, 0.25, 0]
    assert file.triangles("object", "TEXCOORD_0")[..., 0].max() == 8 * 0.875


def test_what_is_left_out_is_named_unless_renders_leave_it_out_too(hills, capfd):
    keep(castle := cube("Castle", (100, -90, 0)))
    tree, inputs = dressed(castle, "Marble")
    tree.links.new(tree.nodes.new("ShaderNodeTexNoise").outputs[1], inputs["Base Color"])
    castle.keyframe_insert("scale")
    bpy.ops.object.light_add()
    bpy.context.object.name, bpy.context.object.parent = "Torch", castle
    cube("Cube", (0, 0, 0))
    cube("Draft", (5, 0, 0), castle).hide_render = True
    scenes.select()
    export(hills, "gltf")
    for said in ("".join(capfd.readouterr()), (hills / "terrain_gltf.txt").read_text()):
        for words in ("left out: Torch", "animation: Castle", "rest: Marble"):
            assert words in said
        assert "Cube" not in said and "Draft" not in said
    assert len(Glb(hills / "terrain_gltf.glb").nodes("object")) == 1


def shipped(folder, file="terrain_gltf.glb"):
    names = (node["name"] for node in Glb(folder / file).json["nodes"])
    return {name.split("_")[1].removesuffix("-col") for name in names if name.startswith("object")}


def empty(name, location, parent=None):
    bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new(name, None))
    obj.location, obj.parent = location, parent
    return obj


def test_what_renders_over_the_map_ships_and_nothing_else(hills, capfd):
    shed, pier = cube("Shed", (300, -90, 130)), cube("Pier", (513, -90, 130))
    applied = cube("Applied", (100, -200, 130))
    bpy.ops.object.transform_apply()
    bpy.ops.mesh.primitive_cube_add()  # as in Blender's startup file
    bpy.ops.object.camera_add(location=(7, -7, 5))
    bpy.ops.object.light_add(type="SUN", location=(50, -50, 300))
    cube("Far", (900, -90, 130))
    cube("Hidden", (200, -90, 130)).hide_render = True
    cube("Catcher", (200, -90, 130)).is_shadow_catcher = True
    tree, _ = dressed(cube("Fog", (200, -90, 130)), "Fog")
    tree.links.clear()
    volume = tree.nodes.new("ShaderNodeVolumeScatter")
    tree.links.new(volume.outputs[0], tree.get_output_node("ALL").inputs["Volume"])
    empty("Reference", (200, -90, 130)).empty_display_type = "IMAGE"
    bpy.ops.curve.primitive_bezier_curve_add(location=(200, -90, 130), radius=40)
    bpy.ops.tilegen.set_up_render()
    scenes.select()
    capfd.readouterr()
    export(hills, "gltf")
    assert shipped(hills) == {"Shed", "Pier", "Applied"}
    assert "Warning" not in "".join(capfd.readouterr())
    for obj in (shed, pier, applied):
        assert_ships(hills / "terrain_gltf.glb", obj)


def test_grouped_objects_go_with_their_own_tiles_or_the_nearest(hills):
    group = empty("Props", (0, 0, 0))
    cube("West", (100, -90, 130), group)
    cube("East", (400, -90, 130), group)
    scenes.select((1, 0))
    assert shipped(hills, export(hills, "gltf")["chunks"][0]["levels"][0]["file"]) == {"East"}
    scenes.select()
    bpy.data.objects.remove(scenes.tiles()[1, 0])
    assert shipped(hills, export(hills, "gltf")["chunks"][0]["levels"][0]["file"]) == {
        "East",
        "West",
    }


def test_another_terrain_and_its_objects_stay_out(hills, tmp_path):
    keep(cube("Theirs", (100, -90, 0)))
    cube("Child", (0, 0, 150), scenes.tiles()[0, 0])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "other.blend"), copy=True)
    bpy.data.batch_remove([bpy.data.objects[name] for name in ("Theirs", "Child")])
    own = list(scenes.tiles().values())
    with bpy.data.libraries.load(str(tmp_path / "other.blend")) as (offered, taken):
        taken.objects = list(offered.objects)
    for obj in taken.objects:
        bpy.context.scene.collection.objects.link(obj)
        obj.location.x += 0 if obj.parent else 2000
    cube("Ours", (300, -90, 130))
    scenes.select(*own)
    export(hills, "gltf")
    assert shipped(hills) == {"Ours"}


def test_a_scatter_rules_model_is_no_object(scene, tmp_path):
    cube("Post", (60, -60, 90))
    scenes.generate(write_woods(tmp_path, '[.a]\nobject = "Post"\ndensity = 5', [["wood"]]))
    scenes.select()
    export(tmp_path / "out", "gltf")
    assert not shipped(tmp_path / "out") and Glb(tmp_path / "out/terrain_gltf.glb").nodes("Post")


def test_empties_and_custom_properties_ship(hills, capfd):
    spawn, chest = empty("spawn", (100, -90, 140)), cube("Chest", (300, -90, 130))
    spawn["team"], spawn["size"], spawn["class"] = "red", [1.0, 2.0, 3.0], "/Game/Spawn"
    wanted = {"team": "red", "size": [1, 2, 3], "class": "/Game/Spawn"}
    chest["gold"], chest["file"], chest["owner"] = 7, "C:\\art\\chest.fbx", spawn
    keep(chest)
    export(hills, "gltf")
    assert "path or data: Chest" in "".join(capfd.readouterr())
    nodes = {node["name"]: node for node in Glb(hills / "terrain_gltf.glb").json["nodes"]}
    assert nodes["object_Chest-col"]["extras"] == {"gold": 7}
    node = nodes["object_spawn_empty"]
    assert (node["extras"], node["translation"]) == (wanted, [100, 140, 90])
    for target, place in (("obj", [100, 140, 90]), ("unreal", [10_000, 9000, 14_000])):
        entry = export(hills, target)["objects"]["list"][0]
        assert (entry["position"], entry["properties"]) == (place, wanted)
    bpy.ops.import_scene.fbx(filepath=str(hills / "terrain_unreal_objects.fbx"))
    found = bpy.data.objects["object_spawn_0"]
    assert (found["team"], bpy.data.objects["object_Chest_0"]["gold"]) == ("red", 7)
    assert tuple(found.matrix_world.translation) == pytest.approx((100, -90, 140), abs=1e-3)
