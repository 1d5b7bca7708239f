"""No exported file or picture tells where anything lies on the user's machine."""

import json
import re
from pathlib import Path

import bpy
import numpy as np
import pytest
import scenes
from exported import export
from PIL import Image
from samples import ROOT
from scattered import write_woods

from tilegen.blender.look.render import render_png
from tilegen.cli import main
from tilegen.files import blender_images

TARGETS = "gltf", "fbx", "obj", "heightmap", "unity", "unreal", "godot", "terrain3d"
PRIVATE = "zzprivate"
"""In the name of every folder, so that a relative path through one is found too."""
RULES = 'library = "../zzprivate_art/props.blend"\n[.posts]\nobject = "Post"\ndensity = 5\n'


def assert_no_paths(files, tmp_path):
    words = {PRIVATE, tmp_path.name, ".tilegen_", ".blend", "../", "..\\"}
    for folder in (tmp_path, ROOT, Path.home() / "x", Path(bpy.__file__).parent):
        words |= {spelt.removesuffix("x") for spelt in (str(folder), folder.as_posix())}
    assert files
    for file in files:
        data = file.read_bytes()
        if file.suffix == ".png":
            with Image.open(file) as image:
                image.load()
                data += repr(image.info).encode()  # which may be compressed
        # Three bytes turn up by chance among pixels and vertices.
        is_text = b"\0" not in data
        for word in (each for each in words if len(each) > 5 or (is_text and ".." in each)):
            for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
                assert word.encode(encoding) not in data, (file.name, word)


def write_own_world(tmp_path, rules=""):
    """A project with the user's textures for a type and for a surface."""
    project, art = (tmp_path / f"{PRIVATE}_{name}" for name in ("project", "art"))
    project.mkdir()
    (art / "sets" / "grass").mkdir(parents=True)
    for name in ("bark.png", "sets/grass/color.png"):
        Image.new("RGB", (8, 8), (200, 40, 90)).save(art / name)
    rules = f'texture = "../{art.name}/bark.png"\n{rules}'
    path = write_woods(project, rules, [["wood"] * 2], resolution=8)
    path.write_text(f'look.textures = "../{art.name}/sets"\n{path.read_text()}')
    return path, art


def add_textured_cube(name, picture):
    bpy.ops.mesh.primitive_cube_add(location=(60, -60, 90))
    obj, material = bpy.context.object, bpy.data.materials.new("Bark")
    if bpy.app.version < (5, 0, 0):
        material.use_nodes = True
    tree = material.node_tree
    (node := tree.nodes.new("ShaderNodeTexImage")).image = bpy.data.images.load(str(picture))
    tree.links.new(node.outputs[0], tree.nodes["Principled BSDF"].inputs[0])
    obj.data.materials.append(material)
    obj.name = name
    return obj


@pytest.fixture
def furnished(scene, tmp_path):
    path, art = write_own_world(tmp_path, RULES)
    post = add_textured_cube("Post", art / "bark.png")
    bpy.data.libraries.write(str(art / "props.blend"), {post}, path_remap="ABSOLUTE")
    bpy.data.objects.remove(post)
    scenes.generate(path)
    hut = add_textured_cube("Hut", art / "bark.png")
    hut["source"], hut["note"] = str(art / "hut.fbx"), f"from //../{art.name}/hut.fbx"
    hut["an add-on's"] = {"file": str(art)}
    (folder := tmp_path / f"{PRIVATE}_scenes").mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "level.blend"))
    scenes.select()
    return tmp_path / f"{PRIVATE}_out"


@pytest.mark.slow
def test_no_target_holds_a_path(furnished, tmp_path):
    for target in TARGETS:
        manifest = export(furnished / target, target, scatter="list")
        assert "Post" in manifest["scatter"]["models"]
        assert_no_paths(list((furnished / target).iterdir()), tmp_path)


def test_an_fbx_finds_its_textures_wherever_it_is_moved(furnished, tmp_path):
    export(furnished, "fbx")
    moved = furnished.rename(tmp_path / "moved")
    data = (moved / "terrain_fbx.fbx").read_bytes()
    assert len(data) % 16 == 12  # the footer's last 140 bytes start at a multiple of 16
    assert not re.search(rb"[/\\]terrain_fbx", data)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(moved / "terrain_fbx.fbx"), use_image_search=False)
    found = {Path(image.filepath).name: image.size[0] for image in bpy.data.images}
    assert [side for name, side in found.items() if "model_Bark" in name] == [8]
    assert found["terrain_fbx_ground.png"]


def test_no_picture_holds_a_path(furnished, tmp_path):
    scene = bpy.context.scene
    bpy.ops.tilegen.set_up_render()
    scene.render.resolution_x = scene.render.resolution_y = 8
    render_png(scene, furnished / "view.png", samples=1)
    assert scene.render.use_stamp_filename
    blender_images.save(np.ones((2, 2, 3), "f4"), furnished / "without_openimageio.exr", 1)
    assert_no_paths(list(furnished.iterdir()), tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("target", [each for each in TARGETS if each != "fbx"])
def test_no_region_holds_a_path(tmp_path, target):
    path, out = write_own_world(tmp_path)[0], tmp_path / f"{PRIVATE}_out"
    more = ["--jobs", "1", "--set", "export.region=1", "--export-dir", str(out)]
    assert main([str(path), "--export", target, *more]) == 0
    assert len(json.loads((out / f"terrain_{target}.json").read_text())["chunks"]) == 2
    assert_no_paths(list(out.iterdir()), tmp_path)
