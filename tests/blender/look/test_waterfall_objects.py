"""Waterfalls in a scene and in its exports."""

import bpy
import numpy as np
import pytest
import scenes
from exported import export
from promises import as_toml
from samples import write_project

import tilegen

RIVER = {"kind": "river", "points": [[384, -60], [400, -400], [384, -767]]}


def generate(folder, grey, seed=1, **features):
    level = np.array(grey)[:, None] + [12, 0, 12]
    more = f"seed = {seed}\ndrainage.rivers = 0.2"
    path = write_project(folder, level, [["hills"] * 3] * 3, "6 6 6\n" * 3, more, 48)
    path.write_text(path.read_text() + as_toml(**features))
    scenes.generate(path)
    scenes.select()
    return tilegen.from_scene()


def read_falls():
    return scenes.fetch(bpy.data.objects["Waterfalls"].data.vertices, "co").reshape(-1, 3)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_steep_drawn_river_falls_in_steps_and_keeps_its_promise(scene, tmp_path, seed):
    terrain = generate(tmp_path, [200, 140, 80], seed, it=RIVER)
    x, y, z = terrain.features["it"].points.T
    assert (terrain.water_level(x, y) > terrain.elevation(x, y)).all() and np.diff(z).max() <= 0
    slope = -np.diff(z) / np.hypot(np.diff(x), np.diff(y))
    assert -np.diff(z)[slope > 0.6].sum() > 0.5 * np.ptp(z) and np.median(slope) < 0.08
    falls = read_falls()
    for lip in np.flatnonzero(slope > 1):
        assert np.hypot(falls[:, 0] - x[lip], falls[:, 1] - y[lip]).min() < 5
    # The curtain is no water to swim in. The water has its steps, to within a quad's diagonal.
    level, is_near = terrain.water_level(x, y), np.hypot(x - x[:, None], y - y[:, None]) < 6
    assert (level < np.where(is_near, z, -np.inf).max(axis=1) + 0.05).all()
    assert (level > np.where(is_near, z, np.inf).min(axis=1) - 0.05).all()
    assert np.median(np.abs(level - z)) < 0.05


def test_a_river_that_is_drawn_over_a_cliff_falls_there(scene, tmp_path):
    cliff = {"kind": "cliff", "points": [[200, -500], [580, -500]], "height": 25}
    _, y, z = generate(tmp_path, [130, 112, 100], it=RIVER, edge=cliff).features["it"].points.T
    assert np.ptp(z[np.abs(y + 500) < 16]) > 6
    assert np.ptp(read_falls()[np.abs(read_falls()[:, 1] + 500) < 25, 2]) > 6


def test_falls_go_with_their_river_and_come_back_when_deleted(scene, tmp_path):
    generate(tmp_path, [200, 140, 80], it=RIVER)
    before = read_falls()
    bpy.data.objects.remove(bpy.data.objects["Waterfalls"])
    bpy.ops.tilegen.generate()
    np.testing.assert_array_equal(read_falls(), before)
    bpy.data.objects.remove(bpy.data.objects["it"])
    scene.tilegen.rivers = 0
    bpy.ops.tilegen.generate(afresh=True)
    assert "Waterfalls" not in bpy.data.objects


def test_falls_ship_unless_they_are_hidden(scene, tmp_path):
    generate(tmp_path, [200, 140, 80], it=RIVER)
    for is_hidden in (False, True):
        bpy.data.objects["Waterfalls"].hide_render = is_hidden
        export(folder := tmp_path / f"obj{is_hidden}", "obj", scatter="none")
        text = "".join(path.read_text() for path in folder.glob("*.obj"))
        assert ("o waterfalls" in text) != is_hidden
    bpy.data.objects["Waterfalls"].hide_render = False
    export(tmp_path / "game", "godot")
    assert "waterfall.gdshader" in next((tmp_path / "game").glob("*_level.tscn")).read_text()
