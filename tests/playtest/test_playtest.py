"""Impacts, walking and driving."""

import math
from dataclasses import replace

import bpy
import numpy as np
import pytest
import scenes
from exported import Glb, export, open_edges
from samples import write_hills
from scene_state import everything
from scenes import bare_world, tiles

import tilegen
from tilegen.blender.actions.action import run_as_action
from tilegen.blender.playtest.damage import Damage
from tilegen.blender.playtest.picking import pick_ground
from tilegen.blender.terrain.finding import require_terrain
from tilegen.maps.world import World
from tilegen.playtest.drive import Controls, Drive, Strike, starting_place
from tilegen.playtest.field import Built, PlayField
from tilegen.playtest.footing import Footing
from tilegen.playtest.solids import NO_BOXES
from tilegen.playtest.walking import CUT_OFF, FLOODED, REACHED, STEEP, walk
from tilegen.project.playtest_settings import PlaytestSettings
from tilegen.project.settings import Settings
from tilegen.query.tile_meshes import TileMesh
from tilegen.steps import finish


def roadless(ground):
    return Footing(ground, {}, np.eye(4))


@pytest.fixture
def level(scene, tmp_path):
    bare_world(tmp_path, [[100] * 3] * 2)
    return scene


def all_triangles():
    corners = (
        (o, scenes.fetch(o.data.loop_triangles, "vertices", 3, np.int32)) for o in tiles().values()
    )
    return np.concatenate([scenes.world_points(obj)[own] for obj, own in corners])


def test_each_ring_gets_a_quarter(level):
    tilegen.impact((32.9, -31.2, 100), (0, 0, -5), depth=16)
    sunk = 100 - scenes.heights()
    by_hand = [[1, 1, 1, 1, 1], [1, 4, 4, 4, 1], [1, 4, 16, 4, 1], [1, 4, 4, 4, 1], [1, 1, 1, 1, 1]]
    np.testing.assert_allclose(sunk[6:11, 6:11], by_hand, atol=1e-4)
    # 16 / 4 ** 6 is 3.9 mm, and the next is under 1 mm.
    np.testing.assert_allclose(sunk[8, 11:17], [1 / 4, 1 / 16, 1 / 64, 1 / 256, 0, 0], atol=1e-5)


def test_a_slanting_hit_on_a_corner_of_four_tiles(level):
    before = {key: scenes.points(obj) for key, obj in tiles().items()}
    tilegen.impact((64, -64, 100), (2, -1, -2), depth=6, falloff=3)
    for key, (row, column) in {
        (0, 0): (-1, -1),
        (1, 0): (-1, 0),
        (0, 1): (0, -1),
        (1, 1): (0, 0),
    }.items():
        moved = (scenes.points(tiles()[key]) - before[key])[:: row or 1, :: column or 1]
        np.testing.assert_allclose(moved[0, 0], (4, -2, -4), atol=1e-4)
        np.testing.assert_allclose(moved[1, 1], np.array([4, -2, -4]) / 3, atol=1e-4)
    scenes.assert_seamless()
    assert scenes.normals(tiles()[0, 0])[-1, -3, 0] > 0.1
    bpy.ops.tilegen.select(by="EDITED")
    assert len(bpy.context.selected_objects) == 4


def test_a_radius_in_metres(level):
    level.tilegen.playtest.radius, level.tilegen.playtest.depth = 16, 8
    bpy.ops.tilegen.impact(point=(96, -32, 100))
    expected = [8, 8 * (15 / 16) ** 2, 8 * (3 / 4) ** 2, 8 * (7 / 16) ** 2, 0, 0]
    np.testing.assert_allclose(100 - scenes.heights()[8, 24:30], expected, atol=1e-4)


def test_a_crater_rides_on_a_new_variant_and_trees_follow(scene, tmp_path):
    scenes.generate(write_hills(tmp_path, 2, 2))
    tilegen.impact((128, -128, tilegen.from_scene().elevation(128, -128)), depth=9, radius=90)
    ground = tilegen.from_scene()
    items = scenes.world_points(bpy.data.objects["scatter_x00_y00"])
    np.testing.assert_allclose(items[:, 2], ground.elevation(*items.T[:2]), atol=1e-3)
    scenes.select((0, 0))
    bpy.ops.tilegen.regenerate()
    assert scenes.edits(tiles()[0, 0])[8, 8] == pytest.approx(-9, abs=1e-3)


def test_a_lock_holds_and_leaves_no_crack(level):
    scenes.select((0, 0))
    bpy.ops.tilegen.lock()
    before = scenes.snapshot()
    tilegen.impact((72, -32, 100), depth=8)
    assert scenes.changed_since(before) == {(1, 0)}
    scenes.assert_seamless()
    with pytest.warns(UserWarning, match="locked"):
        tilegen.impact((20, -20, 100))


def test_a_joined_object_can_be_hit_and_split(level):
    scenes.select((0, 0), (0, 1))
    bpy.ops.tilegen.join()
    tilegen.impact((64, -64, 100), depth=20, refine=True)
    bpy.ops.tilegen.split()
    assert scenes.heights()[16, 16] == pytest.approx(80)
    scenes.assert_seamless()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"point": (9e5, 0, 0)}, "no ground near"),
        ({"direction": (0, 0, 0)}, "direction"),
        ({"point": (1, math.nan, 2)}, "three numbers"),
        ({"falloff": 1}, "1.2 to"),
        ({"radius": 5000}, "too wide"),
    ],
)
def test_bad_hits_are_refused(level, arguments, words):
    with pytest.raises(tilegen.InputError, match=words):
        tilegen.impact(**{"point": (9, -9, 100)} | arguments)


def test_a_refined_cave_is_closed_fine_and_can_be_dropped(scene, tmp_path):
    scenes.dig_a_cave(tmp_path, refine=True)
    triangles = all_triangles()
    assert len(open_edges(triangles)) == 2 * (64 + 32)
    inside = triangles[(triangles[..., 2] < 48).all(axis=1) & (triangles[..., 0] > 130).all(axis=1)]
    assert 0 < np.linalg.norm(inside - np.roll(inside, 1, axis=1), axis=-1).max() < 10
    shown = np.concatenate(
        [
            np.hstack(
                [
                    scenes.world_points(o)[
                        scenes.fetch(o.data.loops, "vertex_index", 1, np.int32)[:, 0]
                    ].round(2),
                    scenes.fetch(o.data.corner_normals, "vector"),
                ]
            )
            for o in tiles().values()
        ]
    )
    shown = shown[np.lexsort(shown.T[:3])]
    steps = np.diff(shown, axis=0)
    assert np.abs(steps[~steps[:, :3].any(axis=1), 3:]).max() < 0.02
    assert shown[:, 5].min() < -0.8
    export(tmp_path, "gltf", levels=1, scatter="none")
    assert len(open_edges(Glb(tmp_path / "terrain_gltf_lod1.glb").triangles())) == 2 * (64 + 32)

    scenes.select(*tiles())
    bpy.ops.tilegen.drop_edits()
    scenes.assert_seamless()
    assert max(np.abs(scenes.edits(obj)).max() for obj in tiles().values()) < 1e-4


@pytest.mark.parametrize("refine", [False, True])
def test_no_shell_passes_through_stretched_ground(scene, tmp_path, refine):
    inside, dice = scenes.dig_a_cave(tmp_path, refine), np.random.default_rng(0)
    damage = Damage(require_terrain(bpy.context), PlaytestSettings(depth=4, refine=refine))
    drive = Drive(roadless(damage.ground), np.subtract(inside, (0, 0, 1.5)))
    drive.is_flying = True
    for _ in range(40):
        drive.gun_heading, drive.gun_pitch = dice.uniform(-1, 1, 2)
        drive.fire()
        (strike,) = drive.step(Controls(), 2)
        assert np.linalg.norm(strike.point - inside) < 45
        damage.strike(strike)
    ways = dice.normal(size=(3000, 3))
    ways[:, 0] = np.linalg.norm(ways[:, 1:], axis=1) * dice.uniform(0.5, 3, 3000)
    assert (
        np.nanmax(np.nan_to_num(damage.ground.cast(inside, inside + 1e5 * ways).distance, nan=1e9))
        < 50
    )


@pytest.mark.parametrize("refine", [False, True])
def test_damage_is_discarded_or_kept_whole(level, refine):
    before = everything()
    for keep in (False, True):
        damage = Damage(require_terrain(bpy.context), PlaytestSettings(depth=9, refine=refine))
        damage.strike(Strike(np.array([64.0, -64, 100]), np.array([0, 0, -1.0])))
        assert damage.ground.elevation(64, -64) == pytest.approx(91)
        if keep:
            finish(run_as_action(damage.keep()))
        damage.discard()
        grids = [name for name in everything()["data"]["meshes"] if name.startswith(".grid")]
        assert (
            len(scenes.unscattered(bpy.data.meshes)) == 6 + len(grids) == 6 + 4 * (keep and refine)
        )
        assert (everything() == before) != keep


def test_a_refined_tile_comes_back_with_what_was_the_users(level):
    obj = tiles()[0, 0]
    obj.vertex_groups.new(name="Mine").add([3], 0.5, "REPLACE")
    obj.data.materials.append(bpy.data.materials.new("Mine"))
    obj.data.polygons[5].material_index = 1
    tilegen.impact((64, -32, 100), depth=12, refine=True)
    level.tilegen.resolution = 8
    with pytest.raises(RuntimeError, match="refined tile_x00_y00, tile_x01_y00"):
        bpy.ops.tilegen.generate()
    scenes.select((0, 0))
    with pytest.raises(RuntimeError, match="tile_x01_y00: refined across"):
        bpy.ops.tilegen.drop_edits()
    level.tilegen.resolution = 16
    bpy.ops.tilegen.generate(keep_edits=False)
    assert (scenes.heights() == 100).all()
    assert (obj.vertex_groups[0].weight(3), obj.data.polygons[5].material_index) == (0.5, 1)
    assert len(scenes.unscattered(bpy.data.meshes)) == 6


def test_the_wall_of_a_very_deep_pit_can_be_hit(level):
    tilegen.impact((96, -64, 100), depth=400)
    wall = tilegen.from_scene().cast((96, -64, -150), (200, -64, -150)).point
    tilegen.impact(wall, (1, 0, 0), depth=400)
    assert max(scenes.world_points(obj)[:, 0].max() for obj in tiles().values()) > 400


def test_a_click_finds_the_ground(level):
    terrain = require_terrain(bpy.context)
    point = pick_ground(terrain, np.array([-50.0, -70, 200]), np.array([2, 0, -1.0]) / 5**0.5)
    np.testing.assert_allclose(point, (150, -70, 100), atol=1e-3)
    assert pick_ground(terrain, np.array([9.0, -9, 200]), np.array([0, 0, 1.0])) is None


def walk_on(pieces, size, start, sea):
    """Tiles of 8 x 8 quads, with nothing on them."""
    settings = Settings.from_keys({"grid.tile_size": size, "grid.resolution": 8})
    zeros = np.zeros((1, len(pieces)))
    world = World(replace(settings, sea_level=sea), (), zeros.astype(int), zeros, zeros, zeros)
    field = PlayField(world, 40, pieces.get, lambda key: NO_BOXES, {}, np.empty((0, 3)))
    return sum(each.areas for each in finish(walk(field, pieces, np.array(start), np.eye(4))))


def walked(heights, start, sea=-9):
    """On two tiles, with cells of 1 m. The area of each kind."""
    x, y = np.meshgrid(np.arange(17.0), -np.arange(9.0))
    points = np.stack([x, y, heights(x, y)], axis=-1)
    pieces = {(0, 0): TileMesh(points[:, :9]), (1, 0): TileMesh(points[:, 8:])}
    return walk_on(pieces, 8, start, sea)


def test_a_cliff_cuts_off_what_lies_beyond():
    areas = walked(lambda x, y: 5.0 * (x > 10), (1, -1, 0))
    assert areas[[REACHED, STEEP, CUT_OFF]].tolist() == [80, 8, 40]
    assert walked(lambda x, y: 0.83 * x, (1, -1, 1))[REACHED] == 128  # 39.7 degrees
    assert walked(lambda x, y: 0.85 * x, (1, -1, 1))[STEEP] == 128
    areas = walked(lambda x, y: np.abs(x - 8) / 2, (1, -1, 3), sea=2.1)
    assert areas[[REACHED, FLOODED, CUT_OFF]].tolist() == [48, 32, 48]


@pytest.mark.parametrize(("depth", "expected"), [(0.9, [128, 0, 0]), (1.1, [40, 16, 72])])
def test_a_river_is_waded_unless_it_is_deep(depth, expected):
    x, y = np.meshgrid(np.arange(17.0), -np.arange(9.0))
    points, depths = np.stack([x, y, 0 * x], axis=-1), depth * (np.abs(x - 6) <= 1)
    pieces = {
        (n, 0): TileMesh(points[:, at], None, {"river_depth": depths[:, at].reshape(-1, 1)}.get)
        for n, at in enumerate([np.s_[:9], np.s_[8:]])
    }
    assert walk_on(pieces, 8, (1, -1, 0), -9)[[REACHED, FLOODED, CUT_OFF]].tolist() == expected


def test_a_gap_in_a_wall_lets_one_through_but_a_point_does_not():
    assert walked(lambda x, y: 5.0 * ((x == 5) & (y != -4) & (y != -5)), (1, -1, 0))[CUT_OFF] == 0
    assert walked(lambda x, y: 5.0 * ((x == 5) & (y != -4)), (1, -1, 0))[CUT_OFF] >= 80


def test_the_walkability_operator_reports_and_stores_nothing(scene, tmp_path, capfd):
    bare_world(tmp_path, [[0, 0, 200, 200, 200]] * 2)
    scene.cursor.location, before = (20, -20, 0), everything()
    slopes = np.degrees(np.arctan(np.diff(scenes.heights()[0]) / 4))
    near, steep = np.argmax(slopes > 40) / 80, np.mean(slopes > 40)
    expected = f"{near:.0%} of the land can be reached, {steep:.0%} is"
    assert expected in scenes.said(capfd, bpy.ops.tilegen.walkability)
    assert everything() == before


def hillside(rise):
    return roadless(tilegen.Terrain(np.tile(rise(np.arange(101.0) * 4), (101, 1)), 4))


def test_the_tank_follows_a_slope_and_tilts_with_it():
    drive = Drive(hillside(lambda x: x / 2), (100, -200, 50))
    drive.step(Controls(forward=1), 4)
    x, y, z = drive.position
    assert (140 < x < 155, y, z) == (True, -200, pytest.approx(x / 2))
    np.testing.assert_allclose(drive.up, np.array([-1, 0, 2]) / 5**0.5, atol=1e-3)
    assert drive.slope == pytest.approx(26.565, abs=1e-3)
    drive.aim(0.5, 0.1)
    drive.step(Controls(left=1), 1)
    assert (drive.heading, drive.gun_heading) == pytest.approx((1.6, 0.5))
    drive.step(Controls(forward=-1), 2)
    assert drive.position[1] < -210
    assert drive.position[2] == pytest.approx(drive.position[0] / 2)


def test_cliffs_and_the_worlds_edge_stop_it_and_it_falls_off_a_ledge():
    ground = hillside(lambda x: 30.0 * (x > 200))
    drive = Drive(ground, (180, -200, 0))
    drive.step(Controls(forward=1), 5)
    assert (198 < drive.position[0] <= 200, drive.position[2]) == (True, 0)
    drive = Drive(ground, (220, -200, 30), math.pi)
    drive.step(Controls(forward=1), 2)
    assert drive.position[2] > 20
    drive.step(Controls(forward=1), 25)
    assert (0 <= drive.position[0] < 1, drive.position[2]) == (True, 0)


@pytest.mark.parametrize("frame", [1 / 60, 0.25])
def test_a_shell_flies_a_parabola(frame):
    drive = Drive(hillside(np.zeros_like), (10, -200, 0))
    drive.gun_pitch = math.radians(15)
    drive.fire()
    (strike,) = (each for _ in range(int(5 / frame)) for each in drive.step(Controls(), frame))
    up, along = 70 * math.sin(drive.gun_pitch), 70 * math.cos(drive.gun_pitch)
    expected = 10 + along * (up + math.sqrt(up**2 + 2 * 9.81 * 1.5)) / 9.81
    np.testing.assert_allclose([strike.point, drive.target()], [(expected, -200, 0)] * 2, atol=0.2)
    assert not drive.shells


def test_a_bridge_stops_a_shell_and_spares_the_ground():
    deck = Built(np.array([[[0, -150, 9], [0, -250, 9], [300, -200, 9.0]]]))
    drive = Drive(Footing(hillside(np.zeros_like).ground, {"Roads": deck}, np.eye(4)), (9, -200, 9))
    drive.gun_pitch = 0
    drive.fire()
    np.testing.assert_allclose(drive.target(), (9 + 70 * (3 / 9.81) ** 0.5, -200, 9), atol=0.7)
    assert (drive.step(Controls(), 3), drive.shells) == ([], [])


def test_flight_and_landing():
    drive = Drive(hillside(np.zeros_like), (10, -200, 0))
    drive.toggle_flight()
    drive.step(Controls(up=1), 0.5)
    assert drive.position[2] == pytest.approx(45)
    drive.step(Controls(left=1), 3)
    drive.toggle_flight()
    assert drive.is_flying
    drive.step(Controls(left=-1), 3)
    drive.toggle_flight()
    drive.step(Controls(), 4)
    np.testing.assert_allclose(drive.position, (10, -200, 0), atol=1e-6)


def test_the_tank_stays_on_a_caves_floor(scene, tmp_path):
    x, y, z = scenes.dig_a_cave(tmp_path, refine=True)
    ground = tilegen.from_scene()
    footing = roadless(ground)
    drive = Drive(footing, starting_place(footing, np.array([x, y, z]), -np.inf))
    drive.step(Controls(forward=1), 4)
    assert drive.position[0] > x + 3
    assert drive.position[2] < z < ground.elevation(*drive.position[:2])
    assert np.isnan(ground.cast(drive.turret, drive.eye()).distance)


def test_refining_and_its_removal_take_only_real_paint_for_the_users(scene, tmp_path):
    scenes.bare_world(tmp_path, [[0, 0, 120, 120]] * 2)
    scenes.tiles()[2, 0].data.attributes["ground_color"].data[0].color = 1, 0, 1, 1
    for _ in range(6):
        point = tilegen.from_scene().cast((0, -32, 70), (256, -32, 70)).point
        tilegen.impact(point, (1, 0, 0), depth=3, radius=11, refine=True)
    assert len(scenes.tiles()[2, 0].data.vertices) > 17 * 17
    assert scenes.tiles()[2, 0].data.attributes["ground_color"].data[0].color[1] == 0
    scenes.select(*scenes.tiles())
    bpy.ops.tilegen.drop_edits()
    bpy.ops.tilegen.generate()
    assert scenes.tiles()[2, 0].data.attributes["ground_color"].data[0].color[1] > 0
    names = (each.name for obj in scenes.tiles().values() for each in obj.data.attributes)
    assert not [name for name in names if name.startswith("painted_")]
