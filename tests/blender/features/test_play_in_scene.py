"""Promises about play are measured after every action."""

import bpy
import numpy as np
import pytest
import scenes
from promises import as_toml, write_level

import tilegen
from tilegen.blender.features.stored import read_verdicts
from tilegen.blender.promises.checking import list_endangered
from tilegen.blender.terrain.finding import require_terrain
from tilegen.cli import main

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
