"""Water, materials and pictures in the scene."""

import bpy
import numpy as np
import pytest
import scenes
from bpy_extras.object_utils import world_to_camera_view
from mathutils import Vector
from PIL import Image
from samples import project, write_hills, write_project
from scenes import generate, select, tiles

from tilegen.blender.look.render import render_png
from tilegen.project.project_file import preset_names

pytestmark = pytest.mark.usefixtures("scene")


def attribute(obj, name, field="value", components=1):
    if name not in obj.data.attributes:
        return np.zeros((len(obj.data.vertices), components))
    return scenes.fetch(obj.data.attributes[name].data, field, components)


def color(obj):
    return attribute(obj, "ground_color", "color", 4)[:, :3]


def build_preset(name, resolution=8, scatter=True):
    bpy.ops.tilegen.load_preset(name=name)
    bpy.context.scene.tilegen.resolution = resolution
    bpy.context.scene.tilegen.scatter &= scatter
    bpy.ops.tilegen.generate()


def with_types(folder, text):
    (folder / "types.toml").write_text(text)
    scenes.load(write_project(folder, [[90] * 4], [["plains", "plains", "town", "town"]]))
    bpy.context.scene.tilegen.dictionary = str(folder / "types.toml")
    bpy.ops.tilegen.generate()


def rendered(folder):
    scene = bpy.context.scene
    scene.render.resolution_x, scene.render.resolution_y = 96, 54
    scene.render.image_settings.file_format = "JPEG"
    bpy.ops.tilegen.set_up_render()
    render_png(scene, folder / "view.png", samples=2)
    assert scene.render.image_settings.file_format == "JPEG"
    return np.moveaxis(np.asarray(Image.open(folder / "view.png", formats=["PNG"]), int), -1, 0)


@pytest.mark.slow
def test_the_sea_lies_at_sea_level(scene):
    build_preset("island", scatter=False)
    sea = scenes.world_points(bpy.data.objects["Sea"])
    assert (sea.min(axis=0).tolist(), sea.max(axis=0).tolist()) == ([0, -4096, 60], [4096, 0, 60])
    bpy.ops.tilegen.generate()
    assert [obj.name for obj in scene.objects if obj.name.startswith("Sea")] == ["Sea"]
    scene.tilegen.has_sea_level = False
    bpy.ops.tilegen.generate()
    assert "Sea" in bpy.data.objects, "the water painted round it is a sea too"


def test_two_basins_get_lakes_at_their_own_levels(tmp_path):
    grey = np.full((5, 11), 200)
    grey[:, 5:] = 120
    grey[2, 1:3], grey[2, 7:9] = 150, 70
    generate(write_project(tmp_path, grey, dispersion="\n".join(["0 " * 11] * 5)))
    levels = np.unique(scenes.world_points(bpy.data.objects["Lakes"])[:, 2].round())
    assert levels == pytest.approx([120, 200], abs=0.5)


@pytest.mark.slow
def test_attributes_are_true_and_agree_across_borders():
    build_preset("island", 16)
    select((7, 5), (2, 6), (13, 9))
    bpy.ops.tilegen.regenerate()
    graded = [key for key, obj in tiles().items() if ".tilegen_features" in obj.data.attributes]
    for key, obj in tiles().items():
        names = [each.name for each in obj.data.attributes if each.name.startswith("type_")]
        np.testing.assert_allclose(sum(attribute(obj, name) for name in names), 1, atol=1e-4)
        x, y, z = np.moveaxis(scenes.normals(obj), -1, 0)
        tilt = np.degrees(np.arctan2(np.hypot(x, y), z))
        if key not in scenes.within(1, *graded):  # it is the slope before any grading
            np.testing.assert_allclose(attribute(obj, "slope").ravel(), tilt.ravel(), atol=1)
    tiles_drained = max(attribute(obj, "flow").max() for obj in tiles().values()) / 256**2
    assert 25 < tiles_drained < 55
    apart = scenes.worst_mismatch(lambda obj: color(obj).reshape(17, 17, -1))
    assert apart < 1e-4 + scenes.COLOR_SLACK
    for name in ("flow", "river", "type_hills"):
        assert scenes.worst_mismatch(lambda o, n=name: attribute(o, n).reshape(17, 17, -1)) < 1e-4


@pytest.mark.slow
def test_snow_is_high_rock_is_steep_and_sand_is_at_the_shore():
    build_preset("island", 16)
    red, green, blue = np.concatenate([color(obj) for obj in tiles().values()]).T
    height = np.concatenate([scenes.world_points(obj)[:, 2] for obj in tiles().values()])
    slope, mountain, plain = (
        np.concatenate([attribute(obj, name)[:, 0] for obj in tiles().values()])
        for name in ("slope", "type_mountains", "type_plains")
    )
    assert np.median(blue[(height > 420) & (slope < 35)]) > 0.7
    low_mountain = (mountain > 0.9) & (height < 320)
    assert np.median((blue / green)[low_mountain & (slope > 50)]) > 0.7
    assert np.median((blue / green)[low_mountain & (slope < 20)]) < 0.5
    assert np.median((red / green)[np.abs(height - 59.5) < 0.5]) > 1.1
    assert np.median((red / green)[(plain > 0.9) & (height > 70)]) < 0.9


@pytest.mark.parametrize("from_library", [False, True])
def test_a_type_can_name_the_users_material(tmp_path, from_library):
    cobbles = bpy.data.materials.new("Cobbles")
    if from_library:
        bpy.data.libraries.write(str(tmp_path / "mine.blend"), {cobbles})
        bpy.data.materials.remove(cobbles)
    with_types(tmp_path, "[town]\nmaterial = 'Cobbles'\n" + "library = 'mine.blend'" * from_library)

    def worn(key):
        mesh = tiles()[key].data
        return {mesh.materials[face.material_index].name for face in mesh.polygons}

    assert (worn((0, 0)), worn((3, 0))) == ({"Ground"}, {"Cobbles"})
    with_types(tmp_path, "")
    assert worn((3, 0)) == {"Ground"}


def test_a_type_can_name_a_texture(tmp_path):
    Image.new("RGB", (4, 4), (255, 0, 255)).save(tmp_path / "pink.png")
    with_types(tmp_path, "[town]\ntexture = 'pink.png'")
    red, green, _ = rendered(tmp_path)
    pink = red > green + 100
    assert pink[:, 48:].sum() > 100 + 5 * pink[:, :48].sum()
    with pytest.raises(RuntimeError, match=r"gone\.png: there is no such file"):
        with_types(tmp_path, "[town]\ntexture = 'gone.png'")


def test_the_render_shows_green_land_in_a_blue_sea(tmp_path):
    build_preset("island")
    red, green, blue = rendered(tmp_path)
    assert (blue > green + 10)[:3].all()
    assert ((green > blue + 15) & (green > red)).mean() > 0.1


@pytest.mark.parametrize("size", [(1600, 900), (900, 1600)])
def test_the_camera_frames_the_whole_terrain_once(scene, size):
    generate(project("corners"))
    scene.render.resolution_x, scene.render.resolution_y = size
    bpy.ops.tilegen.set_up_render()
    objects = len(scene.objects)
    bpy.ops.tilegen.set_up_render()
    assert len(scene.objects) == objects
    points = np.concatenate([scenes.world_points(obj) for obj in tiles().values()])
    seen = np.array([world_to_camera_view(scene, scene.camera, Vector(each)) for each in points])
    assert seen[:, :2].min() > 0
    assert seen[:, :2].max() < 1
    assert np.ptp(seen[:, :2], axis=0).max() > 0.6


def test_a_missing_tile_does_not_throw_the_camera_off(scene, tmp_path):
    generate(write_hills(tmp_path))
    bpy.ops.tilegen.set_up_render()
    before = scene.camera.location.copy()
    bpy.data.objects.remove(tiles()[1, 1])
    bpy.ops.tilegen.set_up_render()
    assert (scene.camera.location - before).length < 20


def test_the_shaded_map_shows_the_land_as_it_stands(tmp_path):
    generate(write_hills(tmp_path, 3, 2))
    pictures = []
    for lift in (0, 60):
        scenes.sculpt(tiles()[2, 0], np.s_[6:9, 6:9], (0, 0, lift))
        bpy.ops.tilegen.save_shaded_map(filepath=str(tmp_path / "map.png"))
        pictures.append(np.asarray(Image.open(tmp_path / "map.png"), int).sum(axis=-1))
    assert pictures[0].shape == (33, 49)
    assert pictures[1][9, 39] < pictures[0][9, 39] - 50, "the south side is in shade"
    assert (pictures[1] == pictures[0])[:, :32].all()


@pytest.mark.parametrize("name", preset_names())
@pytest.mark.slow
def test_every_preset_builds(name):
    build_preset(name)
    scenes.assert_seamless()
    assert np.ptp(scenes.heights()) > (5 if name == "arena" else 20)
