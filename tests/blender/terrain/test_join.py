import bpy
import numpy as np
import pytest
import scenes
from samples import project, repaint, write_hills
from scene_state import plain
from scenes import assert_seamless, generate, points, select, snapshot, tiles

pytestmark = pytest.mark.usefixtures("scene")


def join(*keys):
    select(*keys)
    bpy.ops.tilegen.join()
    return bpy.context.view_layer.objects.active


def test_all_tiles_become_one_welded_object(tmp_path):
    generate(write_hills(tmp_path))
    heights = scenes.heights()
    joined = join()
    assert not tiles()
    assert not joined.data.validate()
    assert (len(joined.data.vertices), len(joined.data.polygons)) == (65 * 65, 64 * 64)
    assert sorted(scenes.world_points(joined)[:, 2]) == sorted(heights.ravel())
    assert joined.data.uv_layers.active.name == "UVMap"
    assert joined.data.materials[0].name == "Ground"


@pytest.mark.parametrize("action", ["generate", "detail"])
@pytest.mark.parametrize("keys", [[], [(0, 0), (1, 0), (1, 1)]])
def test_split_gives_back_exactly_what_was_joined_even_after_reopening(tmp_path, action, keys):
    scenes.load(project("corners"))
    getattr(bpy.ops.tilegen, action)()
    tiles()[0, 0].modifiers.new("Mine", "DECIMATE")
    before = snapshot()
    join(*keys)
    scenes.save_and_reopen(tmp_path / "joined.blend")
    bpy.ops.tilegen.split()
    assert snapshot() == before
    assert tiles()[0, 0].modifiers[0].name == "Mine"
    assert {obj.users_collection[0].name for obj in tiles().values()} == {"Terrain"}
    assert len(scenes.unscattered(bpy.data.meshes)) == len(
        scenes.unscattered(bpy.context.scene.objects)
    )


def test_sculpting_and_painting_across_a_border_come_back(tmp_path):
    generate(write_hills(tmp_path))
    before = points(tiles()[2, 1])[8, 0]
    joined = join((1, 1), (2, 1))
    vertex = np.linalg.norm(scenes.world_points(joined) - before, axis=1).argmin()
    joined.data.vertices[vertex].co.z += 30
    joined.data.attributes.new("mine", "FLOAT", "POINT").data[vertex].value = 0.5
    joined.data.materials.append(bpy.data.materials.new("Road"))
    joined.data.polygons[-1].material_index = 1
    bpy.ops.tilegen.split()
    assert_seamless()
    mesh = tiles()[2, 1].data
    assert points(tiles()[2, 1])[8, 0, 2] == pytest.approx(before[2] + 30, abs=1e-3)
    assert mesh.attributes["mine"].data[8 * 17].value == 0.5
    assert mesh.materials[mesh.polygons[-1].material_index].name == "Road"


def test_more_tiles_can_be_joined_on(tmp_path):
    generate(write_hills(tmp_path))
    joined = join(join((0, 0), (1, 0)), (2, 0))
    assert len(joined.data.vertices) == 49 * 17
    assert len(tiles()) == 13


def test_carving_afresh_splits_first(scene, tmp_path):
    generate(write_hills(tmp_path))
    before, objects = snapshot(), len(scenes.unscattered(scene.objects))
    join((0, 0), (1, 0))
    bpy.ops.tilegen.generate(afresh=True)
    assert snapshot() == before
    assert len(scenes.unscattered(scene.objects)) == objects


def test_a_remodelled_join_is_refused_by_split_and_kept_by_generate(tmp_path):
    generate(write_hills(tmp_path))
    joined = join((0, 0), (1, 0))
    joined.data.vertices.add(1)
    with pytest.raises(RuntimeError, match="no longer fits"):
        bpy.ops.tilegen.split()
    bpy.ops.tilegen.generate()
    assert len(joined.data.vertices) == 33 * 17 + 1
    assert len(tiles()) == 14


def small_hills(folder, more="scatter.enabled = false\ndrainage.enabled = false"):
    generate(write_hills(folder, 3, 2, more=more, resolution=8))


def marked(obj, name):
    """Where the elements that have this attribute set are in the scene, seen from above."""
    if not (attribute := obj.data.attributes.get(name)):
        return set()
    flat = scenes.world_points(obj)[:, :2]
    items = {"POINT": None, "EDGE": obj.data.edges, "FACE": obj.data.polygons}[attribute.domain]
    numbers = (n for n, each in enumerate(attribute.data) if each.value)
    return {tuple(flat[list(items[n].vertices) if items else [n]].mean(axis=0)) for n in numbers}


@pytest.mark.parametrize(
    "kind",
    [
        ("crease_edge", "FLOAT", "EDGE"),
        ("sharp_edge", "BOOLEAN", "EDGE"),
        (".sculpt_mask", "FLOAT", "POINT"),
        (".hide_poly", "BOOLEAN", "FACE"),
    ],
    ids=lambda kind: kind[0],
)
def test_edge_and_hidden_attributes_go_both_ways(tmp_path, kind):
    small_hills(tmp_path)
    name, tile = kind[0], tiles()[1, 0]
    tile.data.attributes.new(*kind).data[30].value = 1
    before, joined = marked(tile, name), join((0, 0), (1, 0))
    assert marked(joined, name) == before
    for each in list(joined.data.attributes[name].data)[::5]:
        each.value = 1
    before = marked(joined, name)
    bpy.ops.tilegen.split()
    assert set().union(*(marked(obj, name) for obj in tiles().values())) == before


@pytest.mark.parametrize("owner", [lambda obj: obj, lambda obj: obj.data], ids=["object", "mesh"])
def test_split_hands_custom_properties_to_the_tiles(tmp_path, owner):
    small_hills(tmp_path)
    owner(tiles()[0, 0])["earlier"] = 7
    joined, values = join((0, 0), (1, 0)), {"by": "Ada", "range": [1.5, 2.5], "team": {"size": 2}}
    for name, value in values.items():
        owner(joined)[name] = value
    bpy.ops.tilegen.split()
    for name, value in values.items():
        assert [plain(owner(tiles()[x, 0]).get(name)) for x in range(3)] == [value, value, None]
    assert owner(tiles()[0, 0])["earlier"] == 7


@pytest.mark.parametrize("parent_type", ["OBJECT", "VERTEX_3"])
def test_split_leaves_the_children_of_a_joined_object_where_they_are(scene, tmp_path, parent_type):
    small_hills(tmp_path)
    scene.collection.objects.link(hut := bpy.data.objects.new("Hut", None))
    hut.parent, hut.parent_type = join((0, 0), (1, 0)), parent_type
    hut.parent_vertices = 40, 41, 60
    bpy.context.view_layer.update()
    before = np.array(hut.matrix_world)
    bpy.ops.tilegen.split()
    bpy.context.view_layer.update()
    np.testing.assert_allclose(hut.matrix_world, before, atol=1e-3)


def test_split_names_what_followed_the_joined_object(tmp_path, capfd):
    small_hills(tmp_path)
    joined = join()
    bpy.ops.mesh.primitive_plane_add()
    bpy.context.object.modifiers.new("Drape", "SHRINKWRAP").target = joined
    repaint(tmp_path, (1, 1), grey=200)
    bpy.ops.tilegen.generate()
    assert bpy.data.objects["Plane"].modifiers["Drape"].target == joined
    assert "no longer the target of Plane" in scenes.said(capfd, bpy.ops.tilegen.split)


def test_split_with_a_mask_that_hides_a_whole_tile(tmp_path):
    """Blender 4.5 crashes if the scattered items read the custom normals of an empty mesh."""
    small_hills(tmp_path, more="")
    before, tile = snapshot(), tiles()[1, 1]
    assert tile.children
    tile.modifiers.new("Mask", "MASK").vertex_group = tile.vertex_groups.new().name
    bpy.context.view_layer.update()
    join((1, 1))
    bpy.ops.tilegen.split()
    assert not tile.evaluated_get(bpy.context.evaluated_depsgraph_get()).data.vertices
    assert snapshot() == before
