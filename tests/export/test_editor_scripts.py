"""Unity's and Unreal's scripts against stand-ins, which check their sums and not the engines."""

import json
import runpy
import subprocess
import sys
from collections import defaultdict

import bpy
import numpy as np
import pytest
import scenes
from exported import export
from PIL import Image
from promises import DRAWN, as_toml, write_level
from samples import ROOT
from unreal_editor import Editor, make_transform

import tilegen

START = {"kind": "marker", "points": [[70, -90]], "start": True, "heading": 0}


@pytest.fixture
def level(scene, tmp_path):
    path = write_level(tmp_path, "road")
    path.write_text(path.read_text() + as_toml(go=START, pit=DRAWN["hole"] | {"kind": "hole"}))
    scenes.generate(path)
    scenes.select()
    return tilegen.from_scene()


def xyz(vector):
    return np.array([vector[axis] for axis in "xyz"])


def export_unity(folder):
    manifest = export(folder, "unity", size=129)
    (chunk,) = manifest["chunks"]
    for path in (folder / each for each in (*chunk["surfaces"], chunk["holes"])):
        path.write_bytes(np.array(Image.open(path).convert("RGBA"))[::-1].tobytes())
    return manifest


def run_unity(project, *arguments):
    """Returns the scene's objects by their parents' names."""
    sources = ROOT / "tests/support/engines/Unity.cs", "Assets/level/terrain_unity_build.cs"
    options = "-define:UNITY_EDITOR", "-r:System.Web.Extensions", "-out:run.exe"
    subprocess.run(["mcs", *options, *sources], cwd=project, check=True)
    groups = defaultdict(list)
    for each in json.loads(subprocess.check_output(["mono", "run.exe", *arguments], cwd=project)):
        groups[each["group"]].append(each)
    return groups


@pytest.mark.mono
def test_unity_builds_the_level_once_however_often_it_runs(level, tmp_path):
    manifest = export_unity(folder := tmp_path / "Assets" / "level")
    groups = run_unity(tmp_path)

    (ground,), (marker,) = groups["Ground"], groups["Markers"]
    corner, size = xyz(ground["at"]), xyz((data := ground["terrain"])["size"])
    x, y = (corner[n] + size[n] * np.linspace(0, 1, 129) for n in (0, 2))
    heights = corner[1] + size[1] * np.reshape(data["heights"], (129, 129))
    assert np.nanmax(np.abs(heights - level.elevation(x, y[:, None]))) < 0.1
    rows, columns = np.nonzero(~np.reshape(data["solid"], (128, 128)))
    assert (x[columns].mean(), y[rows].mean()) == pytest.approx((287, -255), abs=10)
    np.testing.assert_allclose(np.reshape(data["weights"], (-1, 10)).sum(axis=1), 1, atol=1e-4)
    east, up, north = (corner + size * np.array([xyz(each) for each in data["trees"]])).T
    assert np.abs(up - level.elevation(east, north)).max() < 1.5
    listed = (folder / manifest["scatter"]["list"]).read_text().splitlines()
    assert len(up) + len(groups["Items"]) == len(listed) - 1
    assert xyz(marker["at"]) == pytest.approx((70, level.elevation(70, -90), -90), abs=0.01)
    assert (marker["tag"], len(groups["Walls"])) == ("Respawn", len(manifest["play"]["walls"]))
    solid = (
        "MeshCollider" in groups[f"terrain_unity_{e}"][0]["parts"] for e in ("features", "horizon")
    )
    assert list(solid) == [True, False]


def raise_ground(metres):
    for tile in scenes.tiles().values():
        tile.location.z += metres
    bpy.context.view_layer.update()


@pytest.mark.mono
def test_unity_keeps_the_users_work_through_another_export(level, tmp_path):
    export_unity(tmp_path / "Assets" / "level")
    raise_ground(9)
    manifest = export_unity(new := tmp_path / "next")
    groups = run_unity(tmp_path, new)

    ((ground,), (marker,)), (chunk,) = (groups["Ground"], groups["Markers"]), manifest["chunks"]
    corner, size = xyz(ground["at"]), xyz((data := ground["terrain"])["size"])
    raw = np.fromfile(new / chunk["height"]["raw"], "<u2") / 65536
    sculpted = corner[1] + size[1] * np.array(data["heights"])
    sculpted -= chunk["position"][1] + chunk["terrain_size"][1] * raw
    np.testing.assert_allclose(sculpted, 500 * (np.arange(129**2) == 10 * 129 + 20), atol=0.01)
    assert max(data["heights"]) <= 1 and not data["solid"][11 * 128 + 21]
    assert data["layers"] == ["mine", *[None] * 9]
    snow = np.reshape(data["weights"], (128, 128, 10))[..., 7]
    assert np.argwhere(snow).tolist() == [[12, 22]]
    east, up, north = (corner + size * np.array([xyz(each) for each in data["trees"]])).T
    assert np.median(up - level.elevation(east, north)) == pytest.approx(9, abs=0.5)
    assert (east[-1], north[-1], up[-1]) == pytest.approx(
        (160, -256, level.elevation(160, -256) + 9), abs=0.1
    )
    listed = (new / manifest["scatter"]["list"]).read_text().splitlines()[1:]
    assert len(up) + len(groups["Items"]) == len(listed) - 3 + 1 - 1
    assert sum(each["at"]["x"] == -7 for each in groups["Items"]) == 1
    assert marker["at"]["y"] == pytest.approx(level.elevation(70, -90) + 9, abs=0.01)
    assert [each["name"] for each in groups["go"]] == ["Lamp"]


@pytest.mark.slow
def test_unreal_places_items_markers_and_walls_and_keeps_the_users_work(
    level, tmp_path, monkeypatch
):
    manifest = export(folder := tmp_path / "level", "unreal", size=64)
    monkeypatch.setitem(sys.modules, "unreal", (editor := Editor()).module)
    for _ in range(2):
        runpy.run_path(str(folder / "terrain_unreal_build.py"))

    x, south, z = editor.list_foliage().T / 100
    assert len(x) == len((folder / manifest["scatter"]["list"]).read_text().splitlines()) - 1
    assert np.median(np.abs(z - level.elevation(x, -south))) < 0.05
    (start,) = editor.find("PlayerStart")
    place = np.array([7000, 9000, 100 * level.elevation(70, -90) + 100])
    assert (start.placing.translation, start.turn) == (pytest.approx(place, abs=1), {"yaw": 0})
    walls = np.array([[each["from"], each["to"]] for each in manifest["play"]["walls"]])
    assert len(editor.find("Cube")) == len(walls)
    assert np.abs(np.diff(walls, axis=1)).sum() == pytest.approx(200 * (640 + 512))

    editor.actors.remove(editor.find("Cube")[0])
    (moved := editor.find("Cube")[0]).placing = make_transform((1, 2, 3))
    trees = max(editor.foliage.values(), key=len)
    trees[:3] = [make_transform((5, 6, 7))]
    meshes = editor.find("Mesh")
    raise_ground(9)
    export(folder, "unreal")
    runpy.run_path(str(folder / "terrain_unreal_build.py"))

    assert editor.find("PlayerStart") == [start] and editor.find("Mesh") == meshes != []
    assert start.placing.translation.z == pytest.approx(place[2] + 900, abs=1)
    assert len(editor.find("Cube")) == len(walls) - 1 and moved.placing.translation[:2] == (1, 2)
    assert len(now := editor.list_foliage()) == len(x) - 2 and [5, 6, 7] in now.tolist()
    assert np.median(now[:, 2] / 100 - level.elevation(*now.T[:2] / [[100], [-100]])) > 8.9
