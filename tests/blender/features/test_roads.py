"""Roads and bridges as objects: their shape, their keeping, travel on them, and their export."""

import math

import bpy
import numpy as np
import pytest
from exported import Glb, export, picture, z_up
from promises import DRAWN, as_toml, resampled, write_level
from samples import extend_project, write_project
from scattered import nearest, places
from scene_state import everything
from scenes import fetch, generate, said, save_and_reopen, sculpt, select, tiles

import tilegen
from tilegen.blender.data.tile import get_block
from tilegen.blender.features.stored import read_verdicts
from tilegen.blender.playtest.picking import create_footing, create_walker
from tilegen.blender.terrain.finding import require_terrain
from tilegen.playtest.drive import Controls, Drive

ops = bpy.ops.tilegen
NAME = 'a "road" ../é'


@pytest.fixture
def crossing(scene, tmp_path):
    """A plain 384 m by 256 m, cut by a river at x = 190, which a road crosses at y = -100."""
    more = "drainage.enabled = false\nscatter.enabled = false"
    path = write_project(tmp_path, [[40] * 3] * 2, [["plains"] * 3] * 2, "0 0 0\n" * 2, more, 32)
    features = as_toml(
        river={"kind": "river", "points": [[190, 0], [190, -256]], "width": 24, "depth": 3},
        it={"kind": "road", "points": [[60, -100], [330, -100]]},
        side={"kind": "road", "points": [[90, -100], [90, -200]], "width": 4},
    )
    extend_project(path, features, tile_size=128)
    generate(path)
    select()
    return tilegen.from_scene()


def hit(name, start, way=(0, 0, -1)):
    """Where Blender's own ray meets an object, and the normal there; NaN if it does not."""
    is_hit, at, normal, _ = bpy.data.objects[name].ray_cast(start, way)
    return np.array([at, normal]) if is_hit else np.full((2, 3), np.nan)


def top(name, places):
    return np.array([hit(name, (x, y, 900))[0, 2] for x, y in places])


def vertices(name):
    return fetch(bpy.data.objects[name].data.vertices, "co").reshape(-1, 3)


def area(triangles):
    sides = triangles[:, 1:] - triangles[:, :1]
    return np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).sum() / 2


def test_the_ribbon_lies_on_its_line_and_its_edges_are_buried(scene, tmp_path):
    generate(write_level(tmp_path, "road", more="scatter.enabled = false"))
    ground, mesh = tilegen.from_scene(), bpy.data.objects["Roads"].data
    assert max(bpy.data.objects["Roads"].color[:3]) < 0.5  # not white in Solid view
    line = resampled(ground.features["it"].points, 1.7)
    np.testing.assert_allclose(top("Roads", line[:, :2]), line[:, 2], atol=0.02)
    uses = np.bincount(fetch(mesh.loops, "edge_index", 1, np.int32).ravel())
    rim = vertices("Roads")[fetch(mesh.edges, "vertices", 2, np.int32).reshape(-1, 2)[uses == 1]]
    x, y, z = rim.mean(axis=1).T
    assert "Bridges" not in bpy.data.objects
    assert (z < ground.elevation(x, y)).all()
    u, v = fetch(mesh.uv_layers[0].uv, "vector", 2).reshape(-1, 2).T
    length = np.hypot(*np.diff(DRAWN["road"]["points"], axis=0).T).sum()
    assert (u.min(), u.max(), np.ptp(v)) == pytest.approx((0, 1, length / 6 + 1), 0.01, 1e-6)


def test_a_junction_has_no_gap_and_a_bridge_stands_on_arches(crossing):
    for y in np.arange(-110, -97.1, 0.25):
        first = hit("Roads", (90.3, y, 900))[0]
        assert first[2] > crossing.elevation(90.3, y)
        assert not hit("Roads", first - (0, 0, 1e-3))[0, 2] > first[2] - 0.01

    deck, water = top("Roads", [(190, -100)])[0], crossing.water_level(190, -100)
    assert deck > water + 2
    assert top("Bridges", [(190, -103.2), (190, -96.8)]) - deck == pytest.approx(1, abs=0.1)
    through = [hit("Bridges", (x, -120, water + 0.3), (0, 1, 0))[0, 1] for x in range(180, 200)]
    assert 0.6 < np.isnan(through).mean() < 1
    x, y, z = vertices("Bridges").T
    assert z.min() < crossing.elevation(x, y).min() - 1
    seen = 0
    for way in np.random.default_rng(0).normal(size=(600, 3)) * (1, 1, 0.2):
        start = np.array([190, -100, deck]) - 15 * way / np.linalg.norm(way)
        at, normal = hit("Bridges", start, way := way + np.array([0.3, 0, -0.1]))
        in_air = all(each[2] > crossing.elevation(*each[:2]) for each in (start, at))
        behind_road = (at - hit("Roads", start, way)[0]) @ way > 0
        if in_air and abs(start[1] + 100) > 4 and not behind_road:
            assert normal @ way < 0, "a face is seen from behind"
            seen += 1
    assert seen > 100


def test_they_follow_their_curves_unless_remodelled(crossing, tmp_path, capfd):
    save_and_reopen(tmp_path / "level.blend")
    sizes = [bpy.data.images[name].size[:] for name in ("Gravel", "Masonry")]
    assert sorted(sizes) == [(256, 1024), (512, 512)]
    bpy.data.objects["Bridges"].data.vertices[0].co.z += 1
    mine = vertices("Bridges")
    bpy.data.objects["it"].location.y += 20
    assert 'You moved or remodelled "Bridges"' in said(capfd, ops.update)
    assert np.isfinite(top("Roads", [(250, -80), (250, -100)])).tolist() == [True, False]
    for name in ("it", "side"):
        bpy.data.objects.remove(bpy.data.objects[name])
    ops.update()
    assert "Roads" not in bpy.data.objects
    assert np.array_equal(vertices("Bridges"), mine)


def test_they_follow_a_moved_terrain_and_are_rolled_back(crossing, monkeypatch):
    def fail(*_):
        raise MemoryError("injected")

    bpy.data.objects["it"].location.y += 20
    bpy.context.view_layer.update()
    before = everything()
    with monkeypatch.context() as patch, pytest.raises((RuntimeError, MemoryError)):
        patch.setattr("tilegen.blender.actions.action.check_promises", fail)
        ops.update()
    assert everything() == before
    assert [each.active_render for each in bpy.data.objects["Roads"].data.uv_layers] == [True]
    assert np.isfinite(top("Roads", [(250, -80), (250, -100)])).tolist() == [False, True]

    for obj in (*tiles().values(), *(o for o in bpy.data.objects if o.type == "CURVE")):
        obj.location.x += 1000
    bpy.context.view_layer.update()
    ops.generate()
    built = [obj for obj in bpy.data.objects if obj.name.startswith(("Roads", "Bridges"))]
    assert [obj.location.x for obj in built] == pytest.approx([1000, 1000])


@pytest.mark.parametrize("column", [0, 6, 13])
def test_a_long_road_is_judged_after_an_edit_anywhere_along_it(scene, tmp_path, column):
    more = "drainage.enabled = false\nscatter.enabled = false"
    path = write_project(tmp_path, [[40] * 14], [["plains"] * 14], "0 " * 14, more, 16)
    road = as_toml(it={"kind": "road", "points": [[20, -128], [3560, -128]], "width": 20})
    path.write_text(path.read_text() + road)
    generate(path)
    for row, met in ((1, True), (8, False)):  # beside it, and on it
        sculpt(tiles()[column, 0], np.s_[row, 8], (0, 0, 3))
        ops.update()
        found = read_verdicts(get_block(tiles()[0, 0]))["it"]
        assert (found.met, "3,540 m long" in found.report) == (met, met)
    assert found.place[0] == pytest.approx(256 * column + 128, abs=10)


def test_a_duplicated_terrain_keeps_its_own_roads(crossing, scene):
    first = list(tiles().values())
    for obj in [obj for obj in scene.objects if obj.type == "MESH"]:
        scene.collection.objects.link(copy := obj.copy())
        copy.data, copy.location.x = obj.data.copy(), obj.location.x + 1000
    before = vertices("Roads.001")
    bpy.data.objects["it"].location.y += 20
    select(first[0])
    ops.update()
    assert np.isfinite(top("Roads", [(250, -80)])).all()
    assert np.array_equal(vertices("Roads.001"), before)
    assert get_block(bpy.data.objects["Roads"]) == get_block(first[0])
    assert get_block(bpy.data.objects["Roads.001"]) != get_block(first[0])


@pytest.mark.slow
def test_the_river_is_crossed_only_by_the_bridge(crossing, scene, capfd):
    footing = create_footing(require_terrain(bpy.context), crossing)
    drive, water = Drive(footing, (140, -100, top("Roads", [(140, -100)])[0])), []
    while drive.position[0] < 240 and len(water) < 60:
        drive.step(Controls(forward=1), 0.2)
        water.append(drive.position[2] - crossing.water_level(*drive.position[:2]))
    assert drive.position[0] >= 240
    assert np.nanmin(water) > 2
    drive = Drive(footing, (190, -100, top("Roads", [(190, -100)])[0]), math.pi / 2)
    drive.step(Controls(forward=1), 2)
    assert -100 < drive.position[1] < -97  # at the parapet

    def walked(x, y, heading, seconds):
        drive = Drive(footing, (x, y, footing.floor(np.array([x, y, 900]))), heading)
        drive.swap(create_walker(require_terrain(bpy.context), footing, 80))
        drive.step(Controls(forward=1, runs=True), seconds)
        return drive.position

    assert walked(172, -100, 0, 6)[0] == pytest.approx(208, abs=0.1)
    assert -100 < walked(190, -100, math.pi / 2, 1)[1] < -97
    assert 178 < walked(172, -40, 0, 3)[0] < 188  # it wades in, and stops
    scene.cursor.location = (190, -100, deck := top("Roads", [(190, -100)])[0])
    for place in ({}, {"place": (190, -100)}):
        ops.eye_level(**place)
        assert scene.camera.location.z == pytest.approx(deck + 1.7, abs=1e-3)

    def reached():
        return int(said(capfd, ops.walkability).split("%")[0].split()[-1])

    scene.cursor.location = (40, -40, 0)
    assert reached() > 95
    bpy.data.objects["it"].hide_set(True)
    ops.update()
    assert 40 < reached() < 55


def test_chunks_and_selections_share_out_the_meshes_and_lines(crossing, tmp_path):
    bpy.data.objects["it"].name = NAME
    ops.update()
    manifest = export(tmp_path / "all", "gltf", chunk=1, texture=128)
    files = [Glb(tmp_path / "all" / each["levels"][0]["file"]) for each in manifest["chunks"]]
    for name in ("Roads", "Bridges", "Drawn Rivers"):
        node, faces = name.lower().replace(" ", "_"), bpy.data.objects[name].data.polygons
        found = np.concatenate([each.triangles(node) for each in files if each.nodes(node)])
        assert len(found) == 2 * len(faces)
        assert area(found) == pytest.approx(fetch(faces, "area", 1).sum(), 1e-3)
    red, green, _ = files[0].texture()[(100, 60), 110].T
    assert (red > green).tolist() == [True, False]  # earth on the road, and grass beside it

    ends = []
    for key in (0, 0), (1, 0):
        select(key)
        lines = export(tmp_path / str(key[0]), "obj")["features"]["lines"]
        (part,) = next(each["parts"] for each in lines if each["name"] == NAME)
        ends += [part["points"][0], part["points"][-1]]
        assert "o roads" in next((tmp_path / str(key[0])).glob("*.obj")).read_text()
    assert ends[1] == ends[2]
    np.testing.assert_allclose(z_up(ends)[:, 0], (60, 128, 128, 256), atol=2)


def test_a_height_field_has_a_road_mask_and_a_file_of_meshes(crossing, tmp_path):
    manifest = export(tmp_path, "heightmap")
    road, water = (picture(tmp_path / manifest["chunks"][0]["masks"][n]) for n in ("road", "water"))
    assert road[:, 70].sum() / 255 * 4 == pytest.approx(6, abs=0.1)
    assert road[:, 70].argmax() == 25
    assert not road[:, 47].any()
    assert water[:, 47].min() == 255
    assert Glb(tmp_path / manifest["features"]["meshes"]).nodes("bridges")

    features = export(tmp_path, "unreal")["features"]
    (part,) = next(each["parts"] for each in features["lines"] if each["name"] == "it")
    assert [*part["points"][0][:2], part["widths"][0]] == pytest.approx([6000, 10000, 600])
    assert (tmp_path / features["meshes"]).suffix == ".fbx"


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_link_leads_from_square_to_square(scene, tmp_path, seed):
    kinds = [["plains"] * 4, ["town", "plains", "plains", "town"], ["plains"] * 4]
    more = f"seed = {seed}\ndrainage.enabled = false"
    generate(write_project(tmp_path, [[40] * 4] * 3, kinds, None, more, 64))
    (link,) = (v for k, v in tilegen.from_scene().features.items() if " street " not in k)
    assert len(wells := places("well")) == 2 and nearest(wells, link.points).max() < 40
