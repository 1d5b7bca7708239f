"""Exports in the real Godot 4: the `godot` target's scene and height fields, and glTF."""

import json
import math
import os
import re
import subprocess

import bpy
import numpy as np
import pytest
import scenes
from disk import to_crlf
from exported import export, from_above, picture
from frozen import LAKE, write_frozen_lake
from hollows import CAVE, TUNNEL, write_ridge
from mathutils import Matrix
from promises import DRAWN, as_toml, write_level
from samples import ROOT, project

import tilegen
from tilegen.blender.look.render import render_png
from tilegen.cli import main
from tilegen.project.names import PLANTS

pytestmark = pytest.mark.godot4
GODOT = os.environ.get("GODOT", "godot")
EYE = 440, -1010, 60
"""By the valley's bridge: x, y and the heading."""
ODD = 'a"] [node name="x" %s\\ 道/.$'
PRESET = """[preset.0]
name="game"
platform="Linux"
runnable=true
export_filter="all_resources"
include_filter=""
exclude_filter=""
[preset.0.options]
binary_format/embed_pck=false
"""


def godot(folder, *arguments, before=()):
    """Returns what it printed, which must hold no error."""
    command = [*before, GODOT, "--path", ".", *map(str, arguments)]
    home = os.environ | {"HOME": str(folder.parent)}
    done = subprocess.run(
        command, cwd=folder, env=home, capture_output=True, text=True, timeout=500
    )
    said = done.stdout + done.stderr
    assert not done.returncode and "ERROR" not in said, said[-4000:]
    # These two speak of the machine: it has no screen, and its cores are busy.
    assert not re.search("WARNING(?!.*(V-Sync|Jolt Physics job system))", said), said[-4000:]
    return said


def imported(folder):
    godot(folder, "--headless", "--import")
    return folder


def run(folder, script, job, *arguments, before=()):
    (folder / "job.json").write_text(json.dumps({"scene": "res://terrain.tscn"} | job))
    script = ROOT / "tests/support/godot" / script
    said = godot(folder, *arguments, "--fixed-fps", 60, "-s", script, before=before)
    return json.loads(re.search("^found (.*)", said, re.M)[1])


def probe(folder, **job):
    return run(folder, "probe.gd", job, "--headless")


def shot(folder, renderer, eye, width, **more_keys):
    job = {"eyes": [eye], "picture": str(folder.parent / f"{renderer}%d.png")} | more_keys
    more = ["--rendering-method", renderer, "--resolution", f"{width}x{width * 9 // 16}"]
    found = run(folder, "shot.gd", job, *more, "--audio-driver", "Dummy", before=("xvfb-run", "-a"))
    assert found["renderer"] == renderer
    return picture(folder.parent / f"{renderer}0.png")[..., :3], found


def read_items(folder, manifest):
    texts = ((folder / each).read_text() for each in manifest["scatter"]["lists"])
    return [row.split(",") for text in texts for row in text.split()[1:]]


def places(count, size):
    return np.random.default_rng(3).uniform(1, size - 1, (count, 2)) * (1, -1)


@pytest.fixture(scope="module")
def valley(add_on, tmp_path_factory):
    """Its imported project, road, some heights, and a render with its camera's place."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scenes.generate(project("valley"))
    scene, folder = bpy.context.scene, tmp_path_factory.mktemp("valley") / "game"
    scenes.select()
    bpy.ops.tilegen.set_up_render()
    bpy.ops.tilegen.eye_level(place=EYE[:2], heading=math.radians(EYE[2]))
    manifest = export(folder, "godot")
    scene.render.resolution_x, scene.render.resolution_y = 160, 90
    render_png(scene, folder.parent / "blender.png", 4)
    road = tilegen.from_scene().features["high_road"].points
    return imported(folder), manifest, road, [*scene.camera.location, EYE[2]]


def test_the_player_runs_the_valleys_road_over_its_bridge(valley):
    folder, manifest, road, _ = valley
    (line,) = (each for each in manifest["features"]["lines"] if each["name"] == "high_road")
    middles = road[[sum(each) // 2 for each in line["parts"][0]["bridges"]]]
    found = probe(folder, road="high_road", places=middles[:, :2].tolist())
    track = np.array(found["track"])
    assert len(track) == len(road), f"stuck at {track[-1]}"
    assert np.abs(track - road).max() < 0.35
    assert (middles[:, 2] - found["ground"]).max() > 2, "the bridge spans nothing"
    assert found["grass"] and found["items"]["full"] and found["items"]["light"]
    plants = [row for row in read_items(folder, manifest) if row[0].split("_")[0] in PLANTS]
    assert found["items"]["far"] == len(plants)


@pytest.mark.parametrize("renderer", ["gl_compatibility", "forward_plus"])
def test_the_valley_looks_as_it_does_in_blender(valley, renderer):
    folder, _, _, eye = valley
    ours, theirs = picture(folder.parent / "blender.png"), shot(folder, renderer, eye, 480)[0]
    ours, theirs = (
        each.reshape(9, len(each) // 9, 16, -1, 3).mean((1, 3)) for each in (ours, theirs)
    )
    apart, alike = np.abs(ours - theirs).mean(), np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]
    print(f"{apart:.1f} levels apart, correlation {alike:.2f}")
    assert apart < 20 and alike > 0.85


def test_the_valley_keeps_to_its_budget(valley):
    folder, manifest, _, eye = valley
    found = shot(folder, "forward_plus", eye, 64, as_player=True)[1]
    assert 500_000 < found["triangles"][0] < 2_500_000 and found["calls"][0] < 300
    assert sum((folder / each).stat().st_size for each in manifest["files"]) < 60e6


def test_a_player_walks_to_the_fjords_shrine_and_into_its_mine_and_swims(scene, tmp_path):
    scenes.generate(project("fjord"))
    scenes.select()
    export(folder := tmp_path / "game", "godot")
    ground = tilegen.from_scene()
    goals = [ground.features["to_the_shrine"].points[-1], ground.features["mine"].points[-4]]
    x, y = places(60, 1536).T
    job = {
        "walks": np.array(goals).tolist(),
        "dive": [720, -1450, 40],
        "places": np.column_stack([x, y, ground.elevation(x, y)]).tolist(),
        "walled": [[[9, -9, 600], [-9, -9, 600]], [[9, -9, 600], [99, -9, 600]]],
    }
    found = run(imported(folder), "play.gd", job, "--headless")
    np.testing.assert_allclose(found["walked"], goals, atol=1)
    assert found["start"][:2] == [790, -510] and found["unwalled"] == [False, True]
    assert found["afloat"][2] == pytest.approx(32 - 1.25, abs=0.2)
    assert np.mean(ground.surface(x, y) == found["surfaces"]) > 0.95


def test_the_player_stands_on_ice_and_finds_a_way_over_it(scene, tmp_path):
    scenes.generate(write_frozen_lake(tmp_path))
    scenes.select()
    export(folder := tmp_path / "game", "godot")
    level = tilegen.from_scene().water_level(*LAKE)
    goal = [LAKE[0] + 20, LAKE[1], level]
    job = {"walks": [goal], "places": [goal], "dive": [*LAKE, level + 2]}
    found = run(imported(folder), "play.gd", job, "--headless")
    np.testing.assert_allclose(found["walked"], [goal], atol=0.7)
    assert (found["afloat"][2], found["surfaces"]) == (pytest.approx(level, abs=0.05), ["ice"])


def test_the_island_has_few_nodes_and_blenders_ground(scene, tmp_path):
    scenes.generate(project("island"))
    scenes.select()
    manifest, at = export(folder := tmp_path / "game", "godot"), places(300, 4096)
    at[:20, 0] = 2048
    rows = read_items(folder, manifest)
    solid = [next(row for row in rows if row[0].startswith(kind)) for kind in ("house", "chapel")]
    x, up, south = np.array([row[1:4] for row in solid], float).T
    found = probe(imported(folder), places=at.tolist(), tops=np.column_stack([x, -south]).tolist())
    apart = np.abs(np.array(found["ground"], float) - from_above(*at.T)).max()
    print(f"{found['nodes']} nodes, {len(rows)} items, {apart:.4f} m, {found['seconds']} s")
    assert found["nodes"] < 1500 and apart < 0.01 and found["standing"]
    assert (found["tops"] > up + 3).all()


def test_a_users_scene_outlives_another_export(scene, tmp_path):
    path = write_level(tmp_path)
    path.write_text(
        path.read_text()
        + as_toml(**{json.dumps(ODD, ensure_ascii=False): {"kind": "road"} | DRAWN["road"]})
    )
    scenes.generate(path)
    bpy.ops.mesh.primitive_cube_add(size=10, location=(60, -60, 400))
    bpy.context.object.name, tile = ODD, scenes.tiles()[0, 0]
    bpy.context.object.parent = tile
    bpy.context.object.matrix_parent_inverse = tile.matrix_world.inverted()
    scenes.select()
    file = export(folder := tmp_path / "game", "godot", name=ODD)["scene"]["file"]
    imported(folder)
    with (folder / file).open("a") as text:
        text.write('\n[node name="Mine" type="Node3D" parent="."]\n')
    theirs = {
        each: each.read_bytes() for each in folder.iterdir() if each.suffix in (".uid", ".import")
    }
    scenes.sculpt(tile, np.s_[2:9, 2:9], (1, -1, 25))
    export(folder, "godot")
    assert {each: each.read_bytes() for each in theirs} == theirs
    at = places(60, 60)
    found = probe(imported(folder), scene=f"res://{file}", places=at.tolist(), tops=[[60, -60]])
    np.testing.assert_allclose(found["ground"], from_above(*at.T), atol=0.01)
    assert found["tops"] == [pytest.approx(405, abs=0.01)]
    assert found["project"] == ODD and [each[0] for each in found["paths"].values()] == [ODD]
    assert found["children"] == ["Level", "Sky", "Sun", "Grass", "Player", "Mine"]
    godot(folder, "--headless", "--editor", f"res://{file}", "--quit-after", 200)


def test_regions_make_one_scene(tmp_path):
    path, folder = write_level(tmp_path, "road"), tmp_path / "game"
    more = ["--export-dir", str(folder), "--set", "export.region=3", "--jobs", "1"]
    assert main([str(path), "--export", "godot", *more]) == 0
    found = probe(imported(folder), places=places(50, 500).tolist())
    assert None not in found["ground"] and found["standing"] and found["paths"]
    assert len(shot(folder, "gl_compatibility", [20, -20, 200, -45], 64)[0])


def test_a_packed_game_has_a_turned_woods_trunks(woods):
    turn = Matrix.Translation((70, 20, 5)) @ Matrix.Rotation(0.6, 4, "Z")
    for tile in scenes.tiles().values():
        tile.matrix_world = turn @ tile.matrix_world
    export(folder := woods / "game", "godot")
    graph = bpy.context.evaluated_depsgraph_get()
    items = (each for each in graph.object_instances if each.is_instance)
    trees = np.array([e.matrix_world.translation[:] for e in items if "conifer" in e.object.name])
    (folder / "export_presets.cfg").write_text(PRESET)
    trees = trees[:: len(trees) // 20]
    job = {"scene": "res://terrain.tscn", "places": trees[:, :2].tolist(), "sides": trees.tolist()}
    (folder / "job.json").write_text(json.dumps(job))
    godot(imported(folder), "--headless", "--export-pack", "game", woods / "game.pck")
    (elsewhere := woods / "elsewhere").mkdir()
    found = run(elsewhere, "probe.gd", {}, "--headless", "--main-pack", woods / "game.pck")
    np.testing.assert_allclose(found["ground"], from_above(*trees.T[:2]), atol=0.01)
    assert all(each and 0.05 < each < 1 for each in found["sides"]), found["sides"]


@pytest.fixture
def corners(scene, tmp_path):
    """An empty project, and a terrain with a sea and a sculpted tile."""
    scenes.load(project("corners"))
    scene.tilegen.sea_level = 150
    bpy.ops.tilegen.generate()
    scenes.sculpt(scenes.tiles()[1, 0], np.s_[4:9, 4:9], (3, -2, 25))
    scenes.select()
    (folder := tmp_path / "game").mkdir()
    (folder / "project.godot").write_text("config_version=5\n")
    return folder


def test_gltf_keeps_its_vertices_and_its_list_and_its_chunks_have_collision(corners):
    chunks = export(corners, "gltf", chunk=2, scatter="list")["chunks"]
    first, second = (each["levels"][0]["file"] for each in chunks)
    imported(corners)
    assert "generate_lods=false" in (corners / f"{first}.import").read_text()
    assert not list(corners.glob("*.translation"))
    x, y = np.random.default_rng(3).uniform((1, -511), (767, -1), (300, 2)).T
    x[:20] = 512  # between the chunks
    at = np.column_stack([x, y]).tolist()
    found = np.array(probe(corners, scene=f"res://{first}", more=[second], tops=at)["tops"], float)
    np.testing.assert_allclose(found, from_above(x, y), atol=0.01)
    north_west = (x < 256) & (y > -256)
    assert found[north_west].mean() > found[~north_west].mean() + 100


def test_the_height_fields_make_a_height_map_shape(corners):
    # Along the rows, since Godot cuts its quads the other way.
    x, y = (e.ravel() for e in np.meshgrid(np.arange(3.0, 768, 37), np.arange(-272.0, -512, -32)))
    (chunk,) = export(corners, "terrain3d", scatter="none")["chunks"]
    in_metres = [chunk | {"height": chunk["height"][kind]} for kind in ("exr", "r32")]
    for field in (chunk["shape"], *in_metres):
        found = probe(corners, field=field, tops=np.column_stack([x, y - 1e-3]).tolist())
        np.testing.assert_allclose(np.array(found["tops"], float), from_above(x, y), atol=0.01)


def test_a_level_with_windows_line_ends_is_the_same(woods):
    """As git checks it out, in a project with no .gitattributes."""
    export(folder := woods / "game", "godot")
    before = probe(imported(folder))["items"]
    to_crlf(folder)
    found = probe(imported(folder))
    assert found["standing"] and found["items"] == before and before["far"]
    export(folder, "godot")


def test_a_car_laps_the_circuit_at_30_metres_a_second(scene, tmp_path):
    scenes.generate(project("circuit"))
    scenes.select()
    assert all(each.met for each in tilegen.from_scene().features.values())
    export(tmp_path / "game", "godot", scatter="none")
    found = run(imported(tmp_path / "game"), "lap.gd", {"road": "track", "speed": 30}, "--headless")
    print(found)
    assert found["share"] >= 1
    assert found["slowest"] > 29
    assert (found["wheels_off"], found["under_wheels"]) == (0, ["roads_asphalt"])
    assert found["rail_within"] < 8
    assert any(run(tmp_path / "game", "play.gd", {}, "--headless")["loops"])


def test_a_character_walks_through_a_cave_and_a_car_through_a_tunnel(scene, tmp_path):
    scenes.generate(write_ridge(tmp_path, cave=CAVE, road=TUNNEL))
    scenes.select()
    export(tmp_path / "game", "godot", scatter="none")
    game, line = imported(tmp_path / "game"), tilegen.from_scene().features["cave"].points
    walked = run(game, "through.gd", {"line": line.tolist()}, "--headless")
    print(walked)
    assert walked["short"] < 1 and walked["in_the_air"] < 40
    assert 0.5 < walked["roofed"] / walked["frames"] < 0.97
    driven = run(game, "lap.gd", {"road": "road", "speed": 20, "margin": 20}, "--headless")
    print(driven)
    assert driven["share"] >= 1 and driven["slowest"] > 18
    assert (driven["wheels_off"], driven["under_wheels"]) == (0, ["roads_asphalt"])
