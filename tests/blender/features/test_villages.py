"""A town grows a sound village, which the designer can direct."""

import bpy
import levels
import numpy as np
import pytest
import scenes
from curves import curve
from exported import Glb, export
from samples import extend_project, repaint
from scattered import nearest, places, shown
from scenes import generate, select
from villages import (
    BUILDINGS,
    assert_sound,
    find_doorstep,
    list_buildings,
    list_solids,
    measure_built,
    write_random_town,
    write_town,
)

import tilegen
from tilegen.blender.playtest.picking import create_footing, create_walker
from tilegen.blender.terrain.finding import require_terrain
from tilegen.cli import main

ops = bpy.ops.tilegen


def read_layout():
    items = shown(*BUILDINGS)
    return sorted(zip(items.names, items.matrices[:, :2, 3].round(1).tolist(), strict=True))


def measure_from_buildings(x, y):
    covers = np.concatenate([each.cover() for each in list_buildings()])
    return np.hypot(covers[:, 0] - x, covers[:, 1] - y).min()


def add_box(name, size, place=(0, 0, -500)):
    bpy.ops.mesh.primitive_cube_add(size=1, location=place)
    bpy.context.object.name = name
    for vertex in bpy.context.object.data.vertices:
        vertex.co = np.multiply(np.add(vertex.co, (0, 0, 0.5)), size)
    return bpy.context.object


@pytest.mark.parametrize("seed", [300, 301, 302, 303, 2029, 3004])
@pytest.mark.slow
def test_a_random_town_is_sound_and_no_two_neighbours_match(scene, tmp_path, seed):
    generate(write_random_town(tmp_path, seed))
    assert_sound(330)
    features = tilegen.from_scene().features
    assert [each.met for name, each in features.items() if " street " in name].count(False) == 0
    houses = shown("house")
    at, names = houses.matrices[:, :2, 3], np.char.replace(houses.names, "_light", "")
    apart = np.linalg.norm(at - at[:, None], axis=2) + 1e3 * np.eye(len(at))
    assert len(at) > 5 and not (names == names[:, None])[apart < 16].any()


def test_a_village_has_a_centre_and_thins_outwards(scene, tmp_path):
    generate(write_town(tmp_path))
    (well,), homes = places("well"), places("house")
    assert len(places("chapel")) == len(places("inn")) == 1 and 20 < len(homes) < 50
    assert nearest(places("chapel", "inn"), [well]).max() < 60
    away, room = np.linalg.norm(homes - well, axis=1), nearest(homes)
    assert room[away < np.median(away)].mean() < room[away > np.median(away)].mean()
    assert all(len(places(model)) for model in ("shed", "cart", "woodpile", "pickets"))


def test_a_shore_has_a_quay_with_boats_afloat(scene, tmp_path):
    generate(write_town(tmp_path, grey=[[39] * 3, [39] * 3, [18] * 3]))
    x, y = np.mgrid[150:620:0.5, -640:-450:0.5]
    over = (measure_built(["Yards"], x, y) - 35)[tilegen.from_scene().elevation(x, y) < 34.6]
    assert (np.abs(over - 1.1) < 0.4).sum() / 4 > 30, "square metres of jetty"
    assert (np.abs(over - 0.2) < 0.25).sum() / 4 > 2, "and of boats"
    assert "Masonry" in bpy.data.objects["Yards"].data.materials


def test_a_town_at_several_levels_has_no_steps(tmp_path):
    tiles = [(x, y) for x in (1, 2) for y in (1, 2)]
    path = write_town(tmp_path, tiles, "scatter.enabled = false", [[50, 50, 70, 70]] * 4)
    ground = tilegen.build(path).elevation(np.arange(300, 730, 4), np.full(108, -512))
    assert np.ptp(ground) > 12 and np.abs(np.diff(ground)).max() < 4 * 0.2


def test_houses_line_a_drawn_street_and_leave_a_pad_free(scene, tmp_path):
    generate(write_town(tmp_path))
    first, ground = read_layout(), scenes.heights()
    x, y, _ = places("inn")[0]
    square = [(x + 20 * a, y + 20 * b, 0) for a, b in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    drawn = [
        curve("Yard", square, kind="pad"),
        curve("Back Lane", [(280, -295, 0), (490, -295, 0)], kind="road"),
    ]
    ops.update()
    assert_sound()
    assert measure_from_buildings(x, y) > 20
    east, north, _ = places("house").T
    assert np.ptp(east[np.abs(north + 295) < 16]) > 140 and sum(np.abs(north + 295) < 16) > 12
    for obj in drawn:
        bpy.data.objects.remove(obj)
    ops.update()
    assert read_layout() == first
    levels.assert_same_ground(scenes.heights(), ground)


def test_an_object_takes_a_plot_until_it_is_gone(scene, tmp_path):
    generate(write_town(tmp_path))
    first, place = read_layout(), places("house")[3]
    tower = add_box("Tower", (6, 6, 20), place)
    ops.update()
    assert measure_from_buildings(*place[:2]) > 4
    assert len(first) - 4 < len([each for each in read_layout() if each in first]) < len(first)
    bpy.data.objects.remove(tower)
    ops.update()
    assert read_layout() == first


def test_an_area_is_a_village_of_that_outline(scene, tmp_path):
    outline = [[200, -330], [580, -330], [580, -440], [200, -440]]
    generate(write_town(tmp_path, (), it={"kind": "area", "type": "town", "points": outline}))
    x, y, _ = places(*BUILDINGS).T
    assert len(x) > 12 and np.abs(x - 390).max() < 190 and np.abs(y + 385).max() < 55


def test_regenerate_gives_another_layout_and_moves_no_other_village(scene, tmp_path):
    generate(write_town(tmp_path, [(0, 1), (3, 1)], grey=np.full((3, 4), 50)))
    first = read_layout()
    select((0, 1))
    ops.regenerate()
    second = read_layout()
    assert [e for e in first if e in second] == [e for e in first if e[1][0] > 512]
    assert sum(place[0] < 512 for _, place in second) > 15
    ops.generate()
    scenes.save_and_reopen(tmp_path / "land.blend")
    assert read_layout() == second
    select((0, 1))
    ops.previous_variant()
    assert read_layout() == first


def test_a_lock_keeps_the_whole_village(scene, tmp_path):
    generate(write_town(tmp_path))
    first = read_layout()
    select((1, 1))
    ops.lock()
    with pytest.raises(RuntimeError, match="locked"):
        ops.regenerate()
    repaint(tmp_path, (0, 1), grey=80)
    ops.update()
    assert read_layout() == first


def test_a_town_that_is_painted_over_leaves_nothing(scene, tmp_path):
    generate(write_town(tmp_path))
    repaint(tmp_path, (1, 1), kind="plains")
    ops.update()
    assert not len(places(*BUILDINGS, "pickets", "well"))
    assert not {"Roads", "Yards", "Fields"} & set(bpy.data.objects.keys())


def test_a_stroke_beyond_its_outskirts_leaves_a_village_as_it_is(scene, tmp_path):
    generate(write_town(tmp_path, grey=np.full((3, 4), 50), resolution=32))
    village, ground = sorted(places(*BUILDINGS, "gate").round(0)[:, :2].tolist()), levels.ground()
    repaint(tmp_path, (3, 1), kind="hills", grey=62)
    ops.update()
    assert np.abs(levels.ground() - ground)[:, 64:77].max() > 0.1  # within its reach
    assert sorted(places(*BUILDINGS, "gate").round(0)[:, :2].tolist()) == village


def test_own_buildings_get_plots_of_their_size(scene, tmp_path):
    path = write_town(tmp_path)
    path.write_text(path.read_text() + '[types.town.scatter.houses]\nobject = "Mine"\n')
    mine = bpy.data.collections.new("Mine")
    for name, size in ("Hall", (24, 9, 8)), ("Hut", (4, 4, 3)):
        mine.objects.link(add_box(name, size))
    generate(path)
    own = list_solids("Hall", "Hut")
    covers = np.array([each.cover() for each in own])
    assert {each.name for each in own} == {"Hall", "Hut"} and len(own) > 15
    assert all(each.holds(covers, 1).any(axis=1).sum() == 1 for each in own)
    assert np.isnan(measure_built(["Roads"], covers[..., 0], covers[..., 1])).all()
    ground = tilegen.from_scene().elevation(covers[..., 0], covers[..., 1])
    assert np.abs(ground - covers[..., 2]).max() < 0.3
    assert not len(places("house", "barn", "inn"))


@pytest.mark.parametrize("tiles", [[(0, 1), (3, 1)], [(1, 1), (2, 1)]], ids=["apart", "astride"])
def test_villages_are_mirrored(scene, tmp_path, tiles):
    path = write_town(tmp_path, tiles, grey=np.full((3, 4), 50))
    extend_project(path, symmetry="east_west")
    generate(path)
    homes = places(*BUILDINGS)
    assert len(homes) > 30 and nearest(homes * (-1, 1, 1) + (1024, 0, 0), homes).max() < 0.05


@pytest.mark.slow
def test_buildings_stop_a_walker(scene, tmp_path):
    generate(write_town(tmp_path))
    terrain, ground = require_terrain(bpy.context), tilegen.from_scene()
    walker = create_walker(terrain, create_footing(terrain, ground), 40)
    for building in list_buildings()[::7]:
        start = feet = find_doorstep(building) + np.array([0, 0, 0.5])
        for _ in range(30):
            feet = walker.stepped(feet, np.arctan2(*building.matrix[1::-1, 1]), 0.2)
        assert not building.holds(feet) and np.linalg.norm((feet - start)[:2]) < 3


@pytest.mark.parametrize("style", ["realistic", "stylized"])
@pytest.mark.slow
def test_it_is_saved_and_exported(scene, tmp_path, style):
    generate(write_town(tmp_path, more=f'look.style = "{style}"', fields=[(2, 1), (2, 2)]))
    levels.regenerate((1, 1))
    layout, ground = read_layout(), scenes.heights()
    manifest = export(tmp_path / "out", "gltf", texture=4, scatter="list")
    glb = Glb(tmp_path / "out" / manifest["chunks"][0]["levels"][0]["file"])
    assert all(len(glb.triangles(name)) for name in ("roads", "yards", "fields"))
    rows = next((tmp_path / "out").glob("*_scatter.csv")).read_text().splitlines()
    assert sum(row.startswith(BUILDINGS) for row in rows) == len(layout)
    path = levels.save(tmp_path / "world.toml")
    levels.assert_same_ground(levels.build(path).heights, ground)
    levels.start_anew()
    scenes.load(path)
    assert read_layout() == layout


def test_a_village_on_the_border_of_regions_is_whole(scene, tmp_path):
    path = write_town(tmp_path, [(1, 1), (2, 1)], grey=np.full((2, 4), 50), resolution=32)
    more = ["--set", "export.region=2", "--jobs", "1", "--export-dir", str(tmp_path / "out")]
    assert main([str(path), "--export", "heightmap", *more]) == 0
    lists = sorted((tmp_path / "out").glob("*_scatter.csv"))
    rows = [row.split(",") for each in lists for row in each.read_text().splitlines()]
    homes = np.array([row[1:4] for row in rows if row[0].startswith("house")], float)[:, [0, 2, 1]]
    assert len(lists) == 2 and len(homes) > 40 and nearest(homes).min() > 7
    assert sum(row[0].startswith("well") for row in rows) == 1


def test_a_road_through_a_held_village_says_so(scene, tmp_path, capfd):
    generate(write_town(tmp_path))
    x, y, _ = places("chapel")[0]
    ops.make_real(only_selected=False)
    curve("Bypass", [(x - 90, y, 0), (x + 90, y, 0)], kind="road")
    assert "It runs through a building" in scenes.said(capfd, ops.update)


def test_a_sculpt_that_buries_a_street_says_so(scene, tmp_path, capfd):
    generate(write_town(tmp_path))
    scenes.sculpt(scenes.tiles()[1, 1], np.s_[15:30, 15:30], (0, 0, 3))
    assert "Drop the hand edits of tile_x01_y01" in scenes.said(capfd, ops.update)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_pad_in_the_middle_costs_few_homes(scene, tmp_path, seed):
    pad = {"kind": "pad", "points": [[375, -375], [395, -375], [395, -395], [375, -395]]}
    generate(write_town(tmp_path, more=f"seed = {seed}", pad=pad))
    assert len(places("house")) > 22
