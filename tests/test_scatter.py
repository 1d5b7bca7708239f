"""Scatter, judged by the instances that Blender shows."""

from collections import namedtuple

import bpy
import numpy as np
import pytest
import scenes
from hypothesis import given
from hypothesis import strategies as st
from mathutils.bvhtree import BVHTree
from mathutils.kdtree import KDTree
from samples import repaint, write_project
from scenes import select, tiles, within

from tilegen.scatter import placing
from tilegen.scatter.points import close_pairs, spread
from tilegen.scatter.stand_ins import stand_ins
from tilegen.ui import watch

ops = bpy.ops.tilegen
Items = namedtuple("Items", "names owners matrices")


def shown(*starts):
    """The instances whose models' names start so."""
    found = [
        (each.object.name, each.parent.name, np.array(each.matrix_world))
        for each in bpy.context.evaluated_depsgraph_get().object_instances
        if each.is_instance and each.object.type == "MESH"
        if each.object.name.startswith(starts or "")
    ]
    return Items(*(np.array(column) for column in zip(*found, strict=True))) if found else None


def places(*starts):
    return items.matrices[:, :3, 3] if (items := shown(*starts)) else np.empty((0, 3))


def by_tile():
    items = shown()
    return {
        (int(name[9:11]), int(name[13:15])): items.matrices[items.owners == name].round(3).tobytes()
        for name in set(items.owners)
    }


def moved_since(before):
    now = by_tile()
    return {key for key in now | before if now.get(key) != before.get(key)}


def ground_under(points):
    """Heights and slopes, by Blender's own ray cast."""
    objects = [o for o in bpy.context.scene.objects if o.name.startswith(("tile_", "Joined"))]
    vertices, faces = [], []
    for obj in objects:
        obj.data.calc_loop_triangles()
        faces += (
            scenes.fetch(obj.data.loop_triangles, "vertices", 3, np.int32) + len(vertices)
        ).tolist()
        vertices += scenes.world_points(obj).tolist()
    tree = BVHTree.FromPolygons(vertices, faces)
    hits = [tree.ray_cast((x, y, z + 500), (0, 0, -1)) for x, y, z in points]
    return np.array([(at.z, np.degrees(np.arccos(min(normal.z, 1)))) for at, normal, *_ in hits]).T


def assert_on_the_ground():
    points = places()
    assert len(points) > 100
    np.testing.assert_allclose(points[:, 2], ground_under(points)[0], atol=0.01)


def nearest(points, others=None):
    tree = KDTree(len(among := points if others is None else others))
    for index, (x, y, _) in enumerate(among):
        tree.insert((x, y, 0), index)
    tree.balance()
    return np.array([tree.find_n((x, y, 0), 1 + (others is None))[-1][2] for x, y, _ in points])


def write_woods(folder, rules="", kinds=None, more="", resolution=16, grey=None):
    """Tiles of 128 m; `rules` go on the type `wood`, which has no others."""
    (folder / "types.toml").write_text(
        '[wood]\ncolor = "#123456"\ndispersion = "12/16"\n' + rules.replace("[.", "[wood.scatter.")
    )
    kinds = kinds or [["wood"] * 4] * 3
    rows = [[(0x12, 0x34, 0x56) if name == "wood" else name for name in row] for row in kinds]
    if grey is None:
        grey = 60 + 14 * np.arange(len(rows[0])) + 9 * np.arange(len(rows))[:, None]
    path = write_project(folder, grey, rows, resolution=resolution)
    text = path.read_text().replace("height_scale", f"tile_size = 128, {more}height_scale")
    path.write_text(text + 'dictionary = "types.toml"\n')
    return path


TREES = """[.trees]
model = "conifer"
density = 100
spacing = 6
clumping = 0
[.bushes]
density = 60
spacing = 2.5
"""


@pytest.fixture
def woods(scene, tmp_path):
    scenes.generate(write_woods(tmp_path, TREES))
    select()
    return tmp_path


def assert_spaced():
    assert nearest(places("conifer")).min() >= 6 - 1e-3
    assert nearest(places()).min() >= 2.5 - 1e-3


@given(st.integers(0, 99), st.floats(0.01, 3), st.integers(1, 200))
def test_close_pairs_are_those_that_brute_force_finds(seed, reach, count):
    random = np.random.default_rng(seed)
    points, others = random.random((count, 2)) * 9, random.random((150, 2)) * 14 - 2
    reaches = reach * random.random(150)
    close = np.linalg.norm(points[:, None] - others, axis=-1) < reaches
    assert sorted(zip(*close_pairs(points, others, reaches), strict=True)) == sorted(
        zip(*np.nonzero(close), strict=True)
    )


@given(st.integers(0, 2**32 - 1), st.floats(0.02, 0.3))
def test_points_keep_their_spacing_whichever_tiles_are_asked_for(seed, spacing):
    def on_tile(asked):
        points, names = spread(np.array(asked), spacing, seed)
        own = (np.floor(points) == (3, 2)).all(axis=1)
        return dict(zip(names[own].tolist(), points[own].tolist(), strict=True))

    assert on_tile([(3, 2)]) == on_tile([(0, 0), (3, 2), (4, 2)]) != {}
    points = spread(np.array([(3, 2), (4, 2)]), spacing, seed)[0]
    one, other = close_pairs(points, points, spacing)
    assert (one == other).all()


@pytest.mark.parametrize(
    "model", ["conifer", "broadleaf", "bush", "cactus", "rock", "house", "chapel"]
)
def test_stand_ins_are_light_face_outwards_and_stand_on_their_origin(model):
    for solid in stand_ins(model):
        corners = solid.triangles
        assert len(corners) < 500 and -2.01 <= corners[..., 2].min() < 0 < corners[..., 2].max()
        assert np.linalg.det(corners).sum() > 0  # six times the volume


def test_items_are_instances_on_their_own_tiles_and_on_the_ground(woods):
    items = shown()
    assert len(bpy.data.objects) < 40 and len(items.names) > 2000
    keys = np.floor(items.matrices[:, :2, 3] * (1, -1) / 128).astype(int)
    assert [f"scatter_x{x:02d}_y{y:02d}" for x, y in keys] == items.owners.tolist()
    assert bpy.data.objects["scatter_x02_y01"].parent == tiles()[2, 1]
    assert_on_the_ground()
    assert_spaced()


def test_the_density_is_met_and_shows_no_grid(scene, tmp_path):
    rule = "[.a]\ndensity = 400\nspacing = 2\nclumping = 0\nmax_slope = 90"
    scenes.load(write_woods(tmp_path, rule))
    scene.tilegen.drainage = False
    ops.generate()
    points = places()
    assert len(points) == pytest.approx(400 * 12 * 1.28**2, rel=0.04)
    for axis in (0, 1):
        counts = np.histogram(points[:, axis] % 128, 16, (0, 128))[0]
        np.testing.assert_allclose(counts, counts.mean(), rtol=0.15)


def test_clumping_leaves_clearings(scene, tmp_path):
    def emptiness(clumping):
        rule = f"[.a]\ndensity = 150\nspacing = 2\nclumping = {clumping}\nclump_size = 50"
        scenes.generate(write_woods(tmp_path, rule))
        return (np.histogram2d(*places()[:, :2].T, (20, 15))[0] == 0).mean()

    assert emptiness(0) < 0.03 and emptiness(0.9) > 0.3


def test_the_limits_hold(scene, tmp_path):
    rules = """[.a]
model = "conifer"
density = 300
spacing = 2
min_slope = 8
max_slope = 20
min_height = 85
max_height = 125
min_water = 30
min_size = 0.5
max_size = 0.8
[.b]
model = "cactus"
density = 300
spacing = 2
max_water = 25
plant = false
"""
    scenes.generate(write_woods(tmp_path, rules, more="sea_level = 80, ", resolution=32))
    wet = (
        (scenes.heights() <= 80) | (scenes.layer("river") > 0.35) | (scenes.layer("lake_depth") > 0)
    )
    water = np.insert(np.argwhere(wet)[:, ::-1] * (4, -4), 2, 0, axis=1)
    trees, reeds = places("conifer"), places("cactus")
    heights, slopes = ground_under(trees)
    assert len(trees) > 200 and len(reeds) > 200
    assert heights.min() >= 85 and heights.max() <= 125
    assert slopes.min() >= 7.99 and slopes.max() <= 20.01
    assert nearest(trees, water).min() >= 30
    assert nearest(reeds, water).max() <= 25 and reeds[:, 2].min() > 80
    sizes = np.linalg.norm(shown("conifer").matrices[:, :3, 0], axis=1)
    assert sizes.min() >= 0.5 and sizes.max() <= 0.8


def test_plants_thin_out_towards_the_snow_and_the_edge_of_their_type(scene, tmp_path):
    rule = "[.a]\nmodel = 'cactus'\ndensity = 300\nspacing = 2\nclumping = 0\nmax_slope = 90"
    kinds = [["wood"] * 2 + ["volcano"] * 2] * 6
    grey = np.repeat(60 + 20 * np.arange(6)[:, None], 4, axis=1)
    scenes.generate(write_woods(tmp_path, rule, kinds, "snow_level = 160, ", grey=grey))
    x, _, z = places("cactus").T
    inner, edge, beyond = np.histogram(x, (0, 128, 256, 384))[0]
    assert inner > edge > 3 * beyond and x.max() < 400
    low, high = np.histogram(z[x < 128], (90, 115, 140, 160))[0][::2]
    assert z.max() < 160 and 0 < high < low / 3


def test_boulders_lie_under_cliffs_and_lean_with_the_ground(scene, tmp_path):
    rule = "[.a]\nmodel = 'rock'\ndensity = 800\nspacing = 1\nclumping = 0\nunder_cliffs = 1"
    grey = [[10, 10, 10, 250, 250]] * 2
    scenes.generate(write_woods(tmp_path, rule, [["wood"] * 5] * 2, grey=grey, resolution=32))
    points, upward = places(), shown().matrices[:, :3, 2]
    assert len(points) > 30 and np.mean((points[:, 0] > 230) & (points[:, 2] < 90)) > 0.7
    lean = np.degrees(np.arccos(upward[:, 2] / np.linalg.norm(upward, axis=1)))
    np.testing.assert_allclose(lean, ground_under(points)[1], atol=0.1)
    assert np.median(upward[:, 0]) < 0


def write_village(folder):
    kinds = [["forest"] * 4, *[["forest", "town", "town", "water"]] * 2, ["forest"] * 4]
    grey = [[70] * 4, *[[70, 62, 62, 40]] * 2, [70] * 4]
    path = write_project(folder, grey, kinds, resolution=48)
    path.write_text(path.read_text().replace("height_scale", "sea_level = 55, height_scale"))
    return path


def assert_a_sound_village():
    houses, others = shown("house", "chapel"), shown("conifer", "broadleaf", "bush")
    at = houses.matrices[:, :3, 3]
    assert len(at) > 60 and not houses.matrices[:, :2, 2].any()

    def radii(items):
        reach = {
            name: np.hypot(*scenes.fetch(bpy.data.objects[name].data.vertices, "co")[:, :2].T).max()
            for name in set(items.names)
        }
        return np.array([reach[name] for name in items.names]) * items.matrices[:, 2, 2]

    for items in (houses, others):
        apart = np.linalg.norm(at[:, None, :2] - items.matrices[:, :2, 3], axis=-1)
        assert ((apart >= radii(houses)[:, None] + radii(items) - 1e-3) | (apart == 0)).all()
    wet = (scenes.heights() <= 55) | (scenes.layer("river") > 0.44)
    water = np.insert(np.argwhere(wet)[:, ::-1] * (256 / 48, -256 / 48), 2, 0, axis=1)
    assert (nearest(at, water) > radii(houses)).all()
    assert ground_under(at)[1].max() <= 7.01
    return houses


def test_a_town_is_a_village_whose_houses_face_its_lanes(scene, tmp_path):
    scenes.generate(write_village(tmp_path))
    houses = assert_a_sound_village()
    at, front = houses.matrices[:, :2, 3], -houses.matrices[:, :2, 1]
    front /= np.linalg.norm(front, axis=1, keepdims=True)

    def lane(distance):
        x, y = np.rint((at + distance * front) * (1, -1) * 48 / 256).astype(int).T
        return scenes.layer("lane")[y, x]

    assert np.median(lane(11)) > 0.5 and lane(0).max() < 0.45 and np.median(lane(-11)) == 0


def test_houses_make_room_for_a_locked_tiles_own_under_a_new_seed(scene, tmp_path):
    scenes.generate(write_village(tmp_path))
    select((1, 1), (0, 2))
    ops.lock()
    before = by_tile()
    scene.tilegen.seed = 5
    ops.generate()
    assert before.keys() - moved_since(before) == {(1, 1), (0, 2)}
    assert_a_sound_village()


def test_regenerating_a_tile_changes_only_its_own_items(woods):
    before = by_tile()
    select((1, 1))
    ops.regenerate()
    assert moved_since(before) == {(1, 1)}
    assert_on_the_ground()
    assert_spaced()
    ops.previous_variant()
    assert not moved_since(before)
    ops.generate()
    assert not moved_since(before)


def test_they_follow_update_and_erode(woods):
    before = by_tile()
    repaint(woods, (0, 0), grey=120)
    ops.update()
    assert {(0, 0)} <= moved_since(before) <= within(1, (0, 0))
    before = by_tile()
    select((2, 1))
    bpy.context.scene.tilegen.erosion.rain = 3
    ops.erode()
    assert moved_since(before) == {(2, 1)}
    assert_on_the_ground()
    assert_spaced()


def leave_edit_mode():
    for mode in ("EDIT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
        watch.look()


def test_they_follow_sculpting_at_once_and_then_leave_the_cliffs(woods):
    select((1, 1))
    scenes.sculpt(tiles()[1, 1], np.s_[5:11, 5:11], (1, 0, 9))
    assert_on_the_ground()
    leave_edit_mode()
    assert_on_the_ground()
    assert ground_under(places())[1].max() <= 35.5


def test_they_follow_a_remodelled_a_joined_and_a_moved_terrain(woods):
    select((1, 1), (2, 1))
    ops.join()
    for vertex in bpy.context.object.data.vertices[120:190]:
        vertex.co.z += 3
    leave_edit_mode()
    assert_on_the_ground()
    bpy.context.object.location.z += 5
    assert_on_the_ground()
    ops.split()
    assert_on_the_ground()
    select((0, 0))
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.mesh.subdivide()
    bpy.ops.object.mode_set(mode="OBJECT")
    scenes.sculpt(tiles()[0, 0], np.s_[...], (0, 0, 9))
    for obj in tiles().values():
        obj.location.x += 700
    assert_on_the_ground()
    ops.generate()
    assert_on_the_ground()


def test_switching_it_off_an_earlier_stage_and_deleting_tiles_leave_nothing(woods, scene):
    before = by_tile()
    scene.tilegen.scatter = False
    ops.update()
    assert not shown() and not any(name.startswith("scatter") for name in bpy.data.meshes.keys())  # noqa: SIM118
    scene.tilegen.scatter = True
    ops.update()
    assert not moved_since(before)
    bpy.data.objects.remove(tiles()[1, 1])
    ops.generate()
    assert not moved_since(before)
    assert sum(name.startswith("scatter") for name in bpy.data.objects.keys()) == 12  # noqa: SIM118
    write_woods(woods, TREES, [["wood"] * 3] * 3)
    ops.update()
    assert max(by_tile()) == (2, 2)
    ops.blockout()
    assert not shown()


def test_the_viewport_shows_a_share(woods, scene):
    whole = len(places())
    assert scene.tilegen.viewport == 100
    scene.tilegen.viewport = 25
    ops.generate()
    assert len(places()) == pytest.approx(whole / 4, rel=0.05)


def test_rules_are_edited_in_the_panel_and_saved(woods, scene):
    panel, trees = scene.tilegen, places("conifer")
    panel.shown_type, panel.shown_rule = "wood", "trees"
    panel.rule.density = 85
    ops.add_rule(name="wood", model="rock")
    assert (panel.shown_rule, panel.rule.plant) == ("rock_1", False)
    panel.rule.max_slope = 20
    ops.remove_rule(name="wood", rule="bushes")
    heights = scenes.heights()
    ops.update()
    assert shown("rock") and not shown("bush") and (scenes.heights() == heights).all()
    assert 0.7 * len(trees) < len(fewer := places("conifer")) < len(trees)
    assert nearest(fewer, trees).max() < 1e-3
    before = by_tile()
    ops.save_project(filepath=str(woods / "one.toml"))
    ops.save_dictionary(filepath=str(woods / "all.toml"))
    ops.save_project(filepath=str(woods / "two.toml"))
    for name in ("one.toml", "two.toml"):
        bpy.ops.wm.read_homefile(use_empty=True)
        scenes.generate(woods / name)
        assert not moved_since(before)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (
            "[.a]\ndensty = 3",
            r'\[wood.scatter.a\]: there is no key "densty". Did you mean "density"',
        ),
        ("[.a]\nmodel = 'oak'", "model cannot be 'oak'"),
        ("[.a]\nmin_size = 3", "min_size is 3, above max_size, 1.3"),
        ("[[wood.scatter]]\nmodel = 'bush'", r"header such as \[wood.scatter.trees\]"),
        ("[wood.scatter]\nmodel = 'bush'", "each rule needs a name"),
    ],
)
def test_a_bad_rule_is_refused(scene, tmp_path, rule, message):
    with pytest.raises(RuntimeError, match=message):
        scenes.generate(write_woods(tmp_path, rule))


def test_too_many_are_thinned_with_a_warning(scene, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(placing, "MAX_ITEMS", 500)
    scenes.load(write_woods(tmp_path, TREES))
    assert "1 in 8 was placed" in scenes.said(capfd, ops.generate)
    assert 200 < len(places()) <= 500


def cube(name, collection=None, **transform):
    bpy.ops.mesh.primitive_cube_add()
    obj = bpy.context.object
    obj.name = name
    for key, value in transform.items():
        setattr(obj, key, value)
    if collection:
        collection.objects.link(obj)
    return obj


def test_the_users_objects_and_collections_keep_their_scale_and_can_come_from_a_library(
    scene, tmp_path, capfd
):
    rules = "[.a]\nobject = 'Hut'\nlanes = true\nspacing = 8\nmin_size = 1\nmax_size = 1\n"
    scenes.load(write_woods(tmp_path, rules + "[.b]\nobject = 'Set'"))
    assert 'no object or collection "Hut"' in scenes.said(capfd, ops.generate)
    scene.collection.children.link(own := bpy.data.collections.new("Set"))
    hut = cube("Hut", scale=(5, 5, 2), location=(70, 9, 9))
    parts = cube("Oak", own), cube("Ash", own)
    ops.scatter(only_selected=False)
    assert set(shown().names) == {"Hut", "Oak", "Ash"}
    np.testing.assert_allclose(
        np.linalg.norm(shown("Hut").matrices[:, :3, 0], axis=1), 5, atol=1e-4
    )
    assert nearest(places("Hut")).min() >= 2 * 5 * 2**0.5 - 1e-3
    assert_on_the_ground()

    bpy.data.libraries.write(str(tmp_path / "props.blend"), {hut, own, *parts})
    bpy.ops.wm.read_homefile(use_empty=True)
    scenes.generate(
        write_woods(tmp_path, "library = 'props.blend'\n" + rules + "[.b]\nobject = 'Set'")
    )
    scenes.save_and_reopen(tmp_path / "land.blend")
    assert set(shown().names) == {"Hut", "Oak", "Ash"}


def test_made_real_they_are_the_same_items_and_the_users_own(woods):
    items = shown()
    wanted = items.matrices[items.owners == "scatter_x01_y01"]
    select((1, 1))
    ops.make_real()
    made = list(bpy.data.collections["items_x01_y01"].objects)
    bpy.context.view_layer.update()
    matrices = np.array([obj.matrix_world for obj in made])
    np.testing.assert_allclose(
        *(each[np.argsort(each[:, 0, 3])] for each in (matrices, wanted)), atol=1e-3
    )
    assert len({obj.data for obj in made}) == 6
    bpy.data.objects.remove(made.pop())
    ops.regenerate()
    assert (1, 1) not in by_tile()
    points = np.array([obj.location for obj in made])
    np.testing.assert_allclose(points[:, 2], ground_under(points)[0], atol=0.01)
    bpy.data.batch_remove(made)
    ops.scatter()
    assert (1, 1) in by_tile()


def test_objects_are_dropped_and_kept_on_the_ground(woods, capfd):
    kept, loose = cube("Kept", location=(190, -190, 900)), cube("Loose", location=(200, -200, -5))
    far = cube("Far", location=(-50, 0, 7))
    select(kept)
    ops.drop_to_ground(keep=True)
    select(loose, far)
    assert "Not over the terrain, so left alone: Far" in scenes.said(capfd, ops.drop_to_ground)

    def heights():
        points = np.array([kept.location, loose.location])
        return points[:, 2] - ground_under(points)[0]

    np.testing.assert_allclose(heights(), 1, atol=0.01)
    repaint(woods, (1, 1), grey=140)
    ops.update()
    assert heights()[0] == pytest.approx(1, abs=0.01) and heights()[1] < -5


def test_a_town_too_large_to_lay_out_gets_a_warning(scene, tmp_path, capfd):
    scenes.load(write_project(tmp_path, [[9]], [["town"]], resolution=4))
    scene.tilegen.tile_size = 50_000
    assert "over 1,000,000 buildings" in scenes.said(capfd, bpy.ops.tilegen.generate)


def test_a_tilted_ball_is_dropped_onto_its_lowest_point(scene, tmp_path):
    scenes.bare_world(tmp_path, [[100]])
    bpy.ops.mesh.primitive_uv_sphere_add(radius=5, location=(9, -9, 0), rotation=(0.7, 0.7, 0))
    bpy.ops.tilegen.drop_to_ground()
    assert bpy.context.object.location.z == pytest.approx(105, abs=0.05)
