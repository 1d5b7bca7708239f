"""A new resolution keeps all hand work, or is refused and changes nothing."""

import bpy
import numpy as np
import pytest
import remodelling
import scenes
from samples import write_hills, write_project
from scene_state import everything
from scenes import fetch, select, tiles

import tilegen

ops = bpy.ops.tilegen
BARE = "scatter.enabled = false\ndrainage.enabled = false"
FIELDS = {"FLOAT_VECTOR": "vector", "FLOAT_COLOR": "color", "BYTE_COLOR": "color"}


@pytest.fixture
def tile(scene, tmp_path):
    """The north-west tile of four, with 16 quads of 16 m a side."""
    scenes.generate(write_hills(tmp_path, 2, 2, more=BARE))
    return tiles()[0, 0]


def regenerate_at(resolution):
    bpy.context.scene.tilegen.resolution = resolution
    ops.generate()
    assert scenes.heights().shape == (2 * resolution + 1,) * 2


def places(mesh, domain):
    """The x and y of each element's middle. A corner has its face's."""
    points = fetch(mesh.vertices, "co")[:, :2]
    if domain == "EDGE":
        return points[fetch(mesh.edges, "vertices", 2, np.int32)].mean(axis=1)
    faces = fetch(mesh.polygons, "center")[:, :2]
    return {"POINT": points, "FACE": faces, "CORNER": faces.repeat(4, axis=0)}[domain]


def paint(mesh, name, data_type, domain, where):
    attribute = mesh.attributes.get(name) or mesh.attributes.new(name, data_type, domain)
    field = FIELDS.get(data_type, "value")
    one = {"vector": (1, 1, 1), "color": (1, 0, 1, 1), "value": 1}[field]
    for index in np.flatnonzero(where(*places(mesh, domain).T)):
        setattr(attribute.data[index], field, one)


def painted(mesh, name):
    attribute = mesh.attributes[name]
    field = FIELDS.get(attribute.data_type, "value")
    values = [getattr(each, field) for each in attribute.data]
    if field == "value":
        return np.equal(values, 1)
    return np.isclose([each[:3] for each in values], (1, field == "vector", 1)).all(axis=1)


def north_east(x, y):
    return (x > -1) & (y > 63)


AREAS = [
    ("wet", "FLOAT", "POINT"),
    ("wind", "FLOAT_VECTOR", "POINT"),
    (".sculpt_mask", "FLOAT", "POINT"),
    ("zone", "INT", "FACE"),
    (".sculpt_face_set", "INT", "FACE"),
    ("sharp_face", "BOOLEAN", "FACE"),
    ("dirt", "BYTE_COLOR", "CORNER"),
]
LINES = {
    ("uv_seam" if bpy.app.version >= (4, 5) else ".uv_seam", "BOOLEAN"): lambda x, y: y == 64,
    ("crease_edge", "FLOAT"): lambda x, y: (x == -64) & (y > 0),
    ("road", "INT"): lambda x, y: (x == 128) | (y == -64),
}


@pytest.mark.parametrize("resolution", [8, 24])
def test_attributes_of_every_domain_keep_their_places(tile, resolution):
    for each in AREAS:
        paint(tile.data, *each, north_east)
    for (name, data_type), line in LINES.items():
        paint(tile.data, name, data_type, "EDGE", line)
    regenerate_at(resolution)
    mesh = tile.data
    for name, data_type, domain in AREAS:
        attribute = mesh.attributes[name]
        assert (attribute.data_type, attribute.domain) == (data_type, domain)
        x, y = places(mesh, domain).T
        clear = north_east(x, y) | ~north_east(x + 8, y + 8) if domain == "POINT" else ...
        assert (painted(mesh, name) == north_east(x, y))[clear].all(), name
    for (name, _), line in LINES.items():
        assert (painted(mesh, name) == line(*places(mesh, "EDGE").round(2).T)).all(), name
    assert sum(edge.use_seam for edge in mesh.edges) == resolution


@pytest.mark.parametrize("resolution", [8, 21])
def test_edited_uvs_are_kept_and_so_is_the_map_that_renders(tile, resolution):
    def projected(scale):
        corners = fetch(tile.data.loops, "vertex_index", 1, np.int32)[:, 0]
        return fetch(tile.data.vertices, "co")[corners, :2] * scale

    scales = {"UVMap": 0.01, "Lightmap": -0.002}
    tile.data.uv_layers.new(name="Lightmap").active = True
    for name, scale in scales.items():
        tile.data.uv_layers[name].uv.foreach_set("vector", projected(scale).ravel())
    regenerate_at(resolution)
    layers = tile.data.uv_layers
    for name, scale in scales.items():
        np.testing.assert_allclose(fetch(layers[name].uv, "vector", 2), projected(scale), atol=1e-5)
    assert layers.active.name == "Lightmap"
    assert [each.name for each in layers if each.active_render] == ["UVMap"]


def test_painted_colours_go_on_showing(tile):
    colors = tile.data.attributes["ground_color"].data
    for index in np.flatnonzero(north_east(*places(tile.data, "POINT").T)):
        colors[index].color = 1, 0, 1, 1
    bpy.context.scene.tilegen.resolution = 32
    ops.generate()
    assert tuple(scenes.colors(tile)[4, -4]) == (1, 0, 1, 1)
    assert scenes.colors(tile)[-4, 4, 0] < 0.5


def test_paint_on_our_other_layers_is_set_aside(tile, capfd):
    layer, kept = "rock_color", "painted_rock_color"
    paint(tile.data, layer, "FLOAT_COLOR", "POINT", north_east)
    bpy.context.scene.tilegen.resolution = 32
    assert f"kept as {kept}" in scenes.said(capfd, ops.generate)
    inside = north_east(*places(tile.data, "POINT").T)
    assert painted(tile.data, kept)[inside].all()
    assert not painted(tile.data, layer)[inside].all()
    assert kept not in tiles()[1, 0].data.attributes


def test_what_needs_no_vertex_numbers_stays(tile):
    tile.modifiers.new("Mine", "SUBSURF")
    tile["owner"], tile.data["notes"] = "Ada", {"pass": 2}
    tile.data.use_mirror_x = True
    tile.data.materials.append(bpy.data.materials.new("Road"))
    paint(tile.data, "material_index", "INT", "FACE", north_east)
    (hut := new_object("Hut", None)).parent = tile
    regenerate_at(32)
    assert (tile.modifiers[0].name, tile["owner"], hut.parent) == ("Mine", "Ada", tile)
    assert (tile.data["notes"]["pass"], tile.data.use_mirror_x) == (2, True)
    worn = [tile.data.materials[face.material_index].name for face in tile.data.polygons]
    assert worn.count("Road") == 32 * 32 / 8


def test_the_materials_that_types_name_are_no_hand_work(scene, tmp_path):
    bpy.data.materials.new("Cobbles")
    (tmp_path / "types.toml").write_text("[town]\nmaterial = 'Cobbles'\n")
    kinds = [["town", "hills", "town"], ["hills", "town", "hills"], ["town", "hills", "hills"]]
    path = write_project(tmp_path, np.full((3, 3), 90), kinds, more=BARE)
    path.write_text(path.read_text() + 'dictionary = "types.toml"\n')
    scenes.generate(path)
    scene.tilegen.resolution = 8
    ops.generate()
    mesh = tiles()[1, 1].data
    assert mesh.materials[mesh.polygons[4 * 8 + 4].material_index].name == "Cobbles"


def dig_a_ditch(tile):
    scenes.sculpt(tile, np.s_[7, 3:14], (0, 0, -6))


@pytest.mark.parametrize("resolution", [17, 24])
def test_a_finer_grid_keeps_the_depth_of_a_narrow_ditch(tile, resolution):
    dig_a_ditch(tile)
    regenerate_at(resolution)
    assert -6.001 < scenes.edits(tile)[:, resolution // 2].min() < -0.6 * 6


def test_a_refused_ditch_can_be_dropped_on_purpose(tile):
    dig_a_ditch(tile)
    bpy.context.scene.tilegen.resolution = 8
    ops.generate(keep_edits=False)
    assert np.abs(scenes.edits(tile)).max() < 1e-4


def new_object(name, data):
    bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new(name, data))
    return obj


def multires(tile):
    select(tile)
    bpy.ops.object.multires_subdivide(modifier=tile.modifiers.new("Multires", "MULTIRES").name)


def hook(tile):
    tile.modifiers.new("Hook", "HOOK").vertex_indices_set([40])


def vertex_parent(tile):
    hut = new_object("Hut", None)
    hut.parent, hut.parent_type = tile, "VERTEX"


def bind(kind, pointer, operator):
    def change(tile):
        bpy.ops.mesh.primitive_plane_add(location=(128, -128, 100))
        bpy.context.object.name = "Road"
        setattr(modifier := bpy.context.object.modifiers.new("Follow", kind), pointer, tile)
        if kind == "MESH_DEFORM":
            modifier.precision = 2
        operator(modifier="Follow")
        assert modifier.is_bound

    return change


def speck(name, data_type, domain):
    """The one element that is nearest to a place between the lines of the coarser grid."""

    def nearest(x, y):
        apart = np.hypot(x - 10, y - 17)
        return apart == apart.min()

    return lambda tile: paint(tile.data, name, data_type, domain, nearest)


def joined_and_modified(tile):
    select((0, 0), (1, 0))
    ops.join()
    bpy.context.object.modifiers.new("Mine", "DECIMATE")


def crater(tile):
    for _ in range(2):
        tilegen.impact(scenes.world_points(tile)[8 * 17 + 8], depth=40, radius=20, refine=True)


REFUSED = {
    "Multires data of tile_x00_y00": multires,
    "Hook data": hook,
    "Cloth data": lambda tile: tile.modifiers.new("Cloth", "CLOTH"),
    "vertex groups": lambda tile: tile.vertex_groups.new(name="Grass"),
    "mesh animation": lambda tile: tile.data.vertices[40].keyframe_insert("co"),
    "vertex parenting of Hut": vertex_parent,
    "binding of Road to tile_x00_y00": bind(
        "SURFACE_DEFORM", "target", bpy.ops.object.surfacedeform_bind
    ),
    "binding of Road to": bind("MESH_DEFORM", "object", bpy.ops.object.meshdeform_bind),
    "narrow hand edits": dig_a_ditch,
    '"wet"': speck("wet", "FLOAT", "POINT"),
    '"road"': speck("road", "BOOLEAN", "EDGE"),
    '"zone"': speck("zone", "INT", "FACE"),
    '"dirt"': speck("dirt", "BYTE_COLOR", "CORNER"),
    '"ground_color"': speck("ground_color", "FLOAT_COLOR", "POINT"),
    '"label"': lambda tile: tile.data.attributes.new("label", "STRING", "POINT"),
    "changed faces": lambda tile: remodelling.cut_a_hole(),
    "shape keys": lambda tile: tile.shape_key_add(),
    "modifiers of Joined Tiles": joined_and_modified,
    "refined": crater,
}


@pytest.mark.parametrize("named", REFUSED)
def test_what_would_be_lost_is_named_and_nothing_changes(tile, named):
    REFUSED[named](tile)
    bpy.context.scene.tilegen.resolution = 8
    before = everything()
    with pytest.raises(RuntimeError, match=f"would lose .*{named}.* Go back to resolution 16"):
        ops.generate()
    assert everything() == before
