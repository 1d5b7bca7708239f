"""The land and the sea beyond the map."""

import bpy
import levels
import numpy as np
import pytest
import scenes
from exported import Glb, export, open_edges
from hypothesis import given
from hypothesis import strategies as st
from mathutils import Vector
from samples import extend_project, write_country, write_project

import tilegen
from tilegen.geometry.rays import face_normals
from tilegen.horizon.rings import lay_rings

ops = bpy.ops.tilegen
BARE = "scatter.enabled = false"


def read_points(name="Horizon"):
    return scenes.fetch(bpy.data.objects[name].data.vertices, "co")


def look_down(x, y, name="Horizon"):
    is_hit, place, *_ = bpy.data.objects[name].ray_cast(Vector((x, y, 5000)), Vector((0, 0, -1)))
    return place.z if is_hit else np.nan


def assert_joined():
    heights, points = levels.ground(), {(*p[:2],): p[2] for p in read_points().tolist()}
    for row, column in np.argwhere(np.pad(0 * heights[1:-1, 1:-1], 1, constant_values=1)):
        assert points[16 * column, -16 * row] == pytest.approx(heights[row, column], abs=1e-3)


@given(st.integers(2, 300), st.integers(2, 300), st.floats(20, 50_000))
def test_the_rings_face_up_and_leave_no_gap(columns, rows, reach):
    rings = lay_rings((columns, rows), 4.0, reach, 3000)
    points = np.column_stack([rings.places.real, rings.places.imag, 0 * rings.away])
    areas = face_normals(points[rings.triangles])[:, 2] / 2
    last = rings.places[rings.ring == rings.ring.max()]
    within = (last.conj() * np.roll(last, -1)).imag.sum() / 2
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(within - 16 * columns * rows)


def test_it_joins_the_edge_follows_it_and_is_no_part_of_the_level(scene, tmp_path):
    scenes.generate(write_country(tmp_path, 4, 3, more=BARE))
    assert_joined()
    assert np.hypot(*read_points()[:, :2].T).max() > 20_000
    assert sum(len(o.data.polygons) for o in scene.objects if "Horizon" in o.name) <= 100_000
    assert np.isnan(tilegen.from_scene().elevation(-20, -300))
    before = look_down(-40, -384)
    levels.set_level((0, 1), 220)
    assert_joined()
    assert look_down(-40, -384) > before + 40
    levels.drag((1020, -400), map="SHAPE", shaping="RAISE", width=120, height=9)
    assert_joined()

    standing, scene.tilegen.horizon = scenes.snapshot(), 900
    ops.generate()
    assert read_points()[:, 0].min() == pytest.approx(-900, abs=1)
    scene.tilegen.horizon = 0
    ops.generate()
    assert not [obj for obj in scene.objects if "Horizon" in obj.name]
    assert scenes.snapshot() == standing


def test_it_meets_the_corners_of_the_tiles_beside_deleted_ones(scene, tmp_path):
    scenes.generate(write_country(tmp_path, 4, 3, more=BARE))
    heights = levels.ground()
    for key in (1, 0), (3, 1):
        bpy.data.objects.remove(scenes.tiles()[key])
    levels.drag((4, -700), map="SHAPE", shaping="RAISE", width=60, height=9)
    points = {(*p[:2],): p[2] for p in read_points().tolist()}
    for row, column in (0, 16), (0, 32), (16, 64), (32, 64):
        assert points[16 * column, -16 * row] == pytest.approx(heights[row, column], abs=1e-3)


@pytest.mark.parametrize("seed", [1, 2])
def test_each_side_keeps_its_kind_and_rivers_go_on(scene, tmp_path, seed):
    grey, kinds = (
        [[2, 40, 90, 160, 220]] * 4,
        [["water", "plains", "hills", "hills", "mountains"]] * 4,
    )
    river = '[features.beck]\nkind = "river"\npoints = [[640, -600], [400, -1030]]\n'
    path = write_project(tmp_path, grey, kinds, more=f"seed = {seed}\n{BARE}")
    extend_project(path, river, sea_level=20)
    scenes.generate(path)
    for y in (-300, -700):
        assert look_down(-6000, y, "Horizon Water") == pytest.approx(20, abs=0.01)
        assert not look_down(-6000, y) > 20
    assert np.mean([look_down(x, -500) for x in range(1400, 9000, 300)]) > 150
    water = read_points("Horizon Water")
    x, y, z = water[(water[:, 2] > 20.01) & (water[:, 1] < -1030) & (water[:, 1] > -3000)].T
    assert y.min() < -2500
    assert np.mean(z > [look_down(*place) for place in zip(x, y, strict=True)]) > 0.97


def generate_with(folder, **grid):
    path = write_country(folder, 2, 2, more=BARE)
    extend_project(path, **grid)
    scenes.generate(path)


def test_it_buries_no_other_terrain_and_is_exported_all_the_same(scene, tmp_path):
    def export_first(folder):
        scenes.select()
        bpy.context.view_layer.objects.active = first
        export(tmp_path / folder, "gltf")
        glb = Glb(tmp_path / folder / "terrain_gltf.glb")
        return glb.triangles("horizon_mesh"), glb.triangles("horizon_water"), glb.texture("horizon")

    generate_with(tmp_path, sea_level=70)
    first = scenes.tiles()[0, 0]
    alone = export_first("alone")
    ops.generate(new_terrain=True)
    assert not [obj for obj in scene.objects if "Horizon" in obj.name]
    for before, after in zip(alone, export_first("beside"), strict=True):
        assert len(before)
        np.testing.assert_allclose(after, before, atol=0.01)


def test_terrains_beyond_each_others_reach_keep_theirs(scene, tmp_path):
    generate_with(tmp_path, horizon=20)
    ops.generate(new_terrain=True)
    assert len([obj for obj in scene.objects if obj.name.split(".")[0] == "Horizon"]) == 2


def test_it_is_exported_as_it_shows(scene, tmp_path):
    scenes.generate(write_country(tmp_path, 2, 2, more=BARE))
    scenes.select()
    assert export(tmp_path / "out", "gltf")["bounds"]["max"][0] == 512
    glb = Glb(tmp_path / "out" / "terrain_gltf.glb")
    ends = open_edges(np.concatenate([glb.triangles(), glb.triangles("horizon_mesh")]))
    assert np.hypot(ends[..., 0], ends[..., 1]).min() > 19_000
    mean = glb.texture().mean(axis=(0, 1))[:3]
    np.testing.assert_allclose(glb.texture("horizon")[:2].mean(axis=(0, 1)), mean, atol=14)
    assert Glb(tmp_path / "out" / export(tmp_path / "out", "gltf", chunk=1)["horizon"]).nodes("hor")
    bpy.data.objects["Horizon"].hide_render = True
    assert "horizon" not in export(tmp_path / "out", "gltf", water=False)
