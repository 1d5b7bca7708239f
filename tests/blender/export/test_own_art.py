"""Models and materials as artists make them."""

import io

import bpy
import levels
import numpy as np
import pytest
import scenes
from exported import Glb, export, picture
from mathutils import Matrix
from PIL import Image
from samples import write_hills, write_project
from scattered import ground_under, places, shown, write_woods

import tilegen

ops = bpy.ops.tilegen
RULE = '[.huts]\nobject = "Hut"\ndensity = 3\nspacing = 14\nclumping = 0\n'


def add_cube(name, size=6, cuts=0):
    bpy.ops.mesh.primitive_cube_add(size=size, location=(-99, 99, 0))
    obj = bpy.context.object
    obj.name = name
    for vertex in obj.data.vertices:
        vertex.co.z += size / 2
    if cuts:
        obj.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
        obj.modifiers[0].levels = obj.modifiers[0].render_levels = cuts
    return obj


def add_material(obj, color=(0.8, 0.8, 0.8)):
    material = bpy.data.materials.new("Mine")
    material.use_nodes = True
    obj.data.materials.clear()
    obj.data.materials.append(material)
    bsdf = material.node_tree.nodes["Principled BSDF"]
    bsdf.inputs[0].default_value = (*color, 1)
    return material.node_tree, bsdf


def add_picture(tree, path, color):
    Image.new("RGB", (4, 4), color).save(path)
    node = tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.load(str(path))
    return node


def add_checks(obj, scale):
    """Red and blue, which no format can hold as they are."""
    tree, bsdf = add_material(obj)
    checks = tree.nodes.new("ShaderNodeTexChecker")
    for socket, value in zip(checks.inputs[1:], ((1, 0, 0, 1), (0, 0, 1, 1), scale), strict=True):
        socket.default_value = value
    tree.links.new(tree.nodes.new("ShaderNodeTexCoord").outputs["UV"], checks.inputs[0])
    tree.links.new(checks.outputs[0], bsdf.inputs[0])


def assert_checked(pixels):
    red, blue = (pixels[..., n] > 200 for n in (0, 2))
    assert 0.35 < red.mean() < 0.65
    assert 0.35 < blue.mean() < 0.65
    assert pixels[..., 1].mean() < 30


def export_hut(folder):
    scenes.generate(write_woods(folder, RULE))
    export(folder / "out", "heightmap", only_selected=False)
    return Glb(next((folder / "out").glob("*_model_Hut.glb")))


def test_maps_of_normals_and_opacity_ship(scene, tmp_path):
    tree, bsdf = add_material(add_cube("Hut"))
    normals = tree.nodes.new("ShaderNodeNormalMap")
    tree.links.new(normals.outputs[0], bsdf.inputs["Normal"])
    maps = {"Base Color": (200, 40, 20), "Alpha": (255, 255, 255), "Color": (128, 170, 248)}
    for name, color in maps.items():
        inlet = (normals if name == "Color" else bsdf).inputs[name]
        tree.links.new(add_picture(tree, tmp_path / f"{name}.png", color).outputs[0], inlet)
    glb = export_hut(tmp_path)
    (material,) = glb.json["materials"]

    def read(texture):
        image = glb.json["images"][glb.json["textures"][texture["index"]]["source"]]
        return picture(io.BytesIO(glb.view(image["bufferView"])))[0, 0]

    assert material["alphaMode"] == "MASK"
    color = read(material["pbrMetallicRoughness"]["baseColorTexture"])
    np.testing.assert_allclose(color, (200, 40, 20, 255), atol=1)
    np.testing.assert_allclose(read(material["normalTexture"])[:3], maps["Color"], atol=2)


def test_the_uvs_that_blender_renders_ship(scene, tmp_path):
    tree, bsdf = add_material(hut := add_cube("Hut"))
    tree.links.new(add_picture(tree, tmp_path / "a.png", (9, 9, 9)).outputs[0], bsdf.inputs[0])
    hut.data.uv_layers.active = lightmap = hut.data.uv_layers.new(name="Lightmap")
    lightmap.data.foreach_set("uv", np.zeros(48, np.float32))
    assert np.ptp(export_hut(tmp_path).triangles("Hut", "TEXCOORD_0")) > 0.7


def test_a_procedural_colour_on_a_model_is_baked(scene, tmp_path):
    add_checks(add_cube("Hut"), 4)
    assert_checked(export_hut(tmp_path).texture("model_Mine"))


@pytest.mark.parametrize("are_children", [True, False])
def test_levels_of_detail_and_collision_meshes_are_used_as_such(scene, tmp_path, are_children):
    group = bpy.data.collections.new("Hut")
    forms = [add_cube("hut_LOD0", cuts=2), add_cube("hut_LOD1", cuts=1), add_cube("UCX_hut_01")]
    for obj in forms:
        group.objects.link(obj)
        if are_children and obj != forms[0]:
            obj.parent, obj.location = forms[0], (0, 0, 0)
    scenes.generate(write_woods(tmp_path, RULE))
    assert set(shown().names) == {"hut_LOD1"}  # as all is far while there is no camera
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    ops.scatter()
    assert set(shown().names) == {"hut_LOD0", "hut_LOD1"}
    export(tmp_path / "out", "heightmap", only_selected=False)
    files = sorted((tmp_path / "out").glob("*_model_*.glb"))
    assert [len(Glb(path).triangles("hut")) for path in files] == [192, 12, 48]


def test_an_object_that_stands_on_the_map_ships_only_its_finest_level(woods):
    for name, x in ("Keep_LOD0", 90), ("Keep_LOD1", 90), ("UCX_Keep", 90), ("Wall_collision", 200):
        add_cube(name).location = x, -90, 80
    export(woods / "out", "gltf", only_selected=False, scatter="none")
    names = {each["name"] for each in Glb(next((woods / "out").glob("*.glb"))).nodes("object")}
    assert names == {"object_Keep_LOD0-col", "object_Wall_collision-col"}


def measure_air():
    corners = np.array([(x, y, 0, 1) for x in (-3, 3) for y in (-3, 3)])
    feet = (shown("Hut").matrices @ corners.T).transpose(0, 2, 1).reshape(-1, 4)[:, :3]
    feet = feet[(abs(feet[:, :2] - (256, -192)) < (256, 192)).all(axis=1)]
    return feet[:, 2] - ground_under(feet)[0]


def test_no_air_shows_under_a_wide_model_on_a_slope(scene, tmp_path):
    add_cube("Hut")
    scenes.generate(write_woods(tmp_path, RULE, grey=60 + 35 * np.indices((3, 4))[1]))
    air = measure_air()
    assert len(air) > 80
    assert -6 < air.min() < air.max() < 0.15


def test_no_air_shows_under_a_house_that_was_planted_by_hand(scene, tmp_path):
    add_cube("Hut")
    rule = '[.huts]\nobject = "Hut"\nlanes = true\ndensity = 0\nspacing = 14\nmax_slope = 60\n'
    scenes.generate(write_woods(tmp_path, rule, grey=60 + 35 * np.indices((3, 4))[1]))
    levels.drag((256, -192), map="ITEMS", planting="ADD", rule="wood.huts", width=150)
    air = measure_air()
    assert len(air) > 20
    assert -8 < air.min() < air.max() < 0.15


def test_the_picker_and_an_asset_give_the_rule_on_show_a_model(woods, scene):
    part, whole = add_cube("Door", 1), add_cube("Hut")
    part.parent, scene.tilegen.shown_type = whole, "wood"
    bpy.data.libraries.write(str(woods / "assets.blend"), {asset := add_cube("Well")})
    bpy.data.objects.remove(asset)
    bpy.context.window_manager.tilegen_brush.picked = part
    ops.generate()
    assert len(places("Hut")) == len(places("Door")) > 50
    ops.scatter_asset(name="Well", library=str(woods / "assets.blend"))
    ops.generate()
    assert len(places("Well")) > 50


def test_assets_of_two_libraries_come_back_with_the_project(woods, scene):
    for file, names in ("firs", ("Fir_LOD0", "Fir_LOD1", "UCX_Fir")), ("wells", ("Well",)):
        bpy.data.libraries.write(str(woods / f"{file}.blend"), assets := {*map(add_cube, names)})
        bpy.data.batch_remove(assets)
    scene.tilegen.shown_type, scene.tilegen.shown_rule = "wood", "trees"
    ops.scatter_asset(name="Fir", library=str(woods / "firs.blend"))
    scene.tilegen.shown_rule, namesake = "bushes", add_cube("Well")
    with pytest.raises(RuntimeError, match='has a "Well" already'):
        ops.scatter_asset(name="Well", library=str(woods / "wells.blend"))
    bpy.data.objects.remove(namesake)
    ops.scatter_asset(name="Well", library=str(woods / "wells.blend"))
    ops.generate()
    path = levels.save(woods / "saved.toml")
    assert 'library = "wells.blend"' in path.read_text()
    levels.start_anew()
    scenes.load(path)
    assert {"Fir_LOD1", "Well"} <= set(shown().names)
    assert "UCX_Fir" in bpy.data.objects


def test_a_column_is_no_collision_mesh_and_a_hovering_model_is_set_down(scene, tmp_path):
    group = bpy.data.collections.new("Hut")
    for name in ("Ruin_Col_01", "Ruin_Wall", "Ruin_Wall_col"):
        group.objects.link(obj := add_cube(name, 2))
        obj.data.transform(Matrix.Translation((0, 0, 3)))
    scenes.generate(write_woods(tmp_path, RULE))
    assert set(shown().names) == {"Ruin_Col_01", "Ruin_Wall"}
    feet = (shown("Ruin").matrices @ (0, 0, 3, 1))[:, :3]
    assert (feet[:, 2] - ground_under(feet)[0]).max() < 0.01


def test_an_adjusted_picture_is_baked_and_opacity_on_other_uvs_is_named(scene, tmp_path):
    tree, bsdf = add_material(hut := add_cube("Hut"))
    invert, uvs = tree.nodes.new("ShaderNodeInvert"), tree.nodes.new("ShaderNodeUVMap")
    uvs.uv_map = hut.data.uv_layers.new(name="Second").name
    color = add_picture(tree, tmp_path / "color.png", (255, 0, 0))
    opacity = add_picture(tree, tmp_path / "opacity.png", (0, 0, 0))
    inlets = invert.inputs[1], bsdf.inputs[0], opacity.inputs[0], bsdf.inputs["Alpha"]
    for node, inlet in zip((color, invert, uvs, opacity), inlets, strict=True):
        tree.links.new(node.outputs[0], inlet)
    glb = export_hut(tmp_path)
    assert glb.texture("model_Mine")[9, 9].tolist() == [0, 255, 255]
    assert "bake the rest: Mine" in next((tmp_path / "out").glob("*.txt")).read_text()


def test_a_types_material_leaves_the_ground_beside_it_as_it_is(scene, tmp_path):
    add_material(add_cube("Hut"), (1, 0, 1))
    kinds, more = [["plains", "hills", "plains"]], 'types.hills.material = "Mine"'
    scenes.generate(write_project(tmp_path, [[60] * 3], kinds, more=more))
    export(tmp_path / "out", "heightmap", only_selected=False)
    color = picture(next((tmp_path / "out").glob("*_color.png")))
    assert color[8, 24].tolist() == [255, 0, 255]
    assert color[:, :8, 1].mean() > 60


def test_a_new_unit_that_resizes_standing_land_is_told(woods, scene, capfd):
    scene.unit_settings.scale_length = 0.01
    ops.generate()
    assert "scale it by 100" in capfd.readouterr().out


def test_a_material_on_a_tile_is_baked_into_the_colour(scene, tmp_path):
    scenes.generate(write_hills(tmp_path, 2, 1, more="scatter.enabled = false"))
    add_checks(scenes.tiles()[1, 0], 8)
    before = {name: len(getattr(bpy.data, name)) for name in ("scenes", "images", "materials")}
    export(tmp_path / "out", "heightmap", only_selected=False, texture=64)
    color = picture(next((tmp_path / "out").glob("*_color.png")))
    west, east = np.array_split(color, 2, axis=1)
    assert_checked(east[:, 2:])
    assert west[..., 1].mean() > 60
    assert before == {name: len(getattr(bpy.data, name)) for name in before}


def test_materials_on_the_sea_and_on_roads_ship(scene, tmp_path):
    scenes.generate(levels.write_level(tmp_path))
    add_checks(bpy.data.objects["Sea"], 2)
    add_material(bpy.data.objects["Roads"], (0, 1, 0))
    export(tmp_path / "out", "gltf", only_selected=False)
    glb = Glb(next((tmp_path / "out").glob("*.glb")))

    def paint_of(start):
        mesh = glb.json["meshes"][glb.nodes(start)[0]["mesh"]]
        return glb.json["materials"][mesh["primitives"][0]["material"]]

    assert paint_of("road")["pbrMetallicRoughness"]["baseColorFactor"] == [0, 1, 0, 1]
    assert_checked(glb.texture(paint_of("sea")["name"].removesuffix("_material")))


@pytest.mark.parametrize("unit", [0.01, 10])
def test_the_scenes_unit_changes_no_length_in_metres(scene, tmp_path, unit):
    def build(scale):
        levels.start_anew()
        bpy.context.scene.unit_settings.scale_length = scale
        add_cube("Hut", 6 / scale)
        scenes.generate(write_woods(tmp_path, RULE))
        export(folder := tmp_path / str(scale), "gltf", only_selected=False)
        glb = Glb(next(folder.glob("*.glb")))
        in_units = scenes.heights(), places("Hut"), tilegen.from_scene().heights
        return *(each * scale for each in in_units), glb.triangles(), glb.triangles("Hut")

    for one, other in zip(build(1), build(unit), strict=True):
        np.testing.assert_allclose(one, other, atol=0.01)
