"""Promises about play are measured after every action."""

import bpy
import numpy as np
import pytest
import scenes
from mathutils import Matrix
from promises import as_toml, write_level
from samples import extend_project, write_project

import tilegen
from tilegen.blender.features.stored import read_courses, read_verdicts
from tilegen.blender.playtest.picking import create_footing
from tilegen.blender.promises.checking import list_endangered
from tilegen.blender.terrain.finding import require_terrain
from tilegen.blender.terrain.scatter_points import REAL_OF
from tilegen.cli import main
from tilegen.ui import watch

PLAY = {
    "start": {"kind": "marker", "points": [[70, -70]], "start": True},
    "way": {"kind": "route", "points": [[70, -70], [570, -440]]},
    "view": {"kind": "sight", "points": [[70, -70], [90, -80]]},
}


def write_played(folder, more="", **features):
    path = write_level(folder, more=more)
    path.write_text(path.read_text() + as_toml(**PLAY | features))
    return path


def kept():
    return {k: v.met for k, v in read_verdicts(require_terrain(bpy.context).block).items()}


def test_they_agree_with_a_build_and_follow_an_edit(scene, tmp_path, capfd):
    scenes.load(path := write_played(tmp_path))
    bpy.ops.tilegen.generate()
    shown, built = tilegen.from_scene(), tilegen.build(path)
    assert kept() == dict.fromkeys(PLAY, True)
    one, other = (float(each.features["way"].report.split()[-2]) for each in (shown, built))
    assert 622 < one == pytest.approx(other, rel=0.05)
    x, y = np.random.default_rng(0).uniform(0, 500, (2, 300)) * [[1], [-1]]
    assert np.mean(shown.surface(x, y) == built.surface(x, y)) > 0.98
    rise = np.zeros((33, 33))
    rise[:, 20] = 30  # between the two who must see each other
    assert list_endangered(require_terrain(bpy.context), {(0, 0): rise}) == ["view"]
    with pytest.warns(UserWarning, match='route "way" breaks'):
        tilegen.impact((570, -440, shown.elevation(570, -440)), depth=60, radius=24)
    assert kept() == {"start": True, "way": False, "view": True}


def test_check_exits_with_3_for_a_broken_promise(scene, tmp_path):
    out = ["--check", "--out", str(tmp_path / "level.blend")]
    assert main([str(write_played(tmp_path)), *out]) == 0
    short = PLAY["way"] | {"max_length": 100}
    assert main([str(write_played(tmp_path, way=short)), *out, "--overwrite"]) == 3
    assert main([str(tmp_path / "level.blend"), "--check", "--out", str(tmp_path / "b.blend")]) == 3


def generate_slope(folder, greys, **features):
    """Bare tiles of 64 m, two rows of them, on which a step of grey is a metre."""
    kinds, more = [["plains"] * 4] * 2, "drainage.enabled = false\nscatter.enabled = false"
    path = write_project(folder, [greys] * 2, kinds, "0 0 0 0\n" * 2, more, 16)
    extend_project(path, as_toml(**features), tile_size=64)
    scenes.generate(path)


def look():
    bpy.context.view_layer.update()
    watch.look()
    return kept()


WAY = {"kind": "route", "points": [[20, -64], [236, -64]], "max_length": 300}


@pytest.mark.parametrize(
    ("scale", "report"),
    [
        ((0.5, 0.5, 0.5), "walked in 109"),
        ((2, 2, 2), "It takes 43"),
        ((1, 1, 4), "no way on"),
        ((0.25, 1, 1), "no way on"),
        ((1, 0.25, 1), "walked in 21"),
    ],
)
def test_a_scaled_terrain_is_measured_in_metres(scene, tmp_path, scale, report):
    generate_slope(tmp_path, [20, 20, 40, 40], way=WAY)
    assert kept() == {"way": True}
    for obj in [obj for obj in scene.objects if not obj.parent]:
        obj.matrix_world = Matrix.Diagonal((*scale, 1)) @ obj.matrix_world
    assert look() == {"way": "walked" in report}
    assert report in tilegen.from_scene().features["way"].report


def test_a_wall_of_the_users_stops_a_walker_until_it_is_moved(scene, tmp_path):
    view = {"kind": "sight", "points": WAY["points"]}
    generate_slope(tmp_path, [20] * 4, way=WAY, view=view)
    bpy.ops.mesh.primitive_cube_add(location=(128, -64, 20))
    (wall := bpy.context.object).scale = 0.2, 400, 9
    assert look() == {"way": False, "view": False}
    terrain = require_terrain(bpy.context)
    footing = create_footing(terrain, tilegen.from_scene())
    assert footing.wall_within(np.array([118, -64, 21]), np.array([138, -64, 21])) == (
        pytest.approx(0.49)
    )
    wall.location.z = 40
    assert look() == {"way": True, "view": True}


def test_the_verdict_follows_an_item_that_was_made_real(scene, tmp_path):
    scenes.generate(write_played(tmp_path))
    scenes.select(scenes.tiles()[0, 0])
    bpy.ops.tilegen.make_real()
    item = next(obj for obj in scene.objects if REAL_OF in obj and "rock" in obj.name)
    assert look()["view"]
    item.location, item.scale = (80, -75, tilegen.from_scene().elevation(80, -75)), (6, 6, 6)
    assert not look()["view"]


def test_a_marker_turns_with_its_curve(scene, tmp_path):
    generate_slope(tmp_path, [20] * 4, start=PLAY["start"] | {"heading": 30})
    bpy.data.objects["start"].rotation_euler.z = np.radians(100)
    bpy.ops.tilegen.update()
    course = read_courses(require_terrain(bpy.context).block).courses["start"]
    assert np.angle(np.diff(course.line)[0], deg=True) == pytest.approx(130, abs=0.01)
