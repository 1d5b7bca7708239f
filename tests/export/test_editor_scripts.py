"""Unity's and Unreal's scripts against stand-ins, which check their sums and not the engines."""

import json
import runpy
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
import pytest
import scenes
from exported import export
from PIL import Image
from promises import DRAWN, as_toml, write_level
from samples import ROOT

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


@pytest.mark.mono
def test_unity_builds_the_level_once_however_often_it_runs(level, tmp_path):
    manifest = export(folder := tmp_path / "Assets" / "level", "unity", size=129)
    (chunk,) = manifest["chunks"]
    for path in (folder / each for each in (*chunk["surfaces"], chunk["holes"])):
        path.write_bytes(np.array(Image.open(path).convert("RGBA"))[::-1].tobytes())
    sources = ROOT / "tests/support/engines/Unity.cs", folder / "terrain_unity_build.cs"
    options = "-define:UNITY_EDITOR", "-r:System.Web.Extensions", "-out:run.exe"
    subprocess.run(["mcs", *options, *sources], cwd=tmp_path, check=True)
    groups = defaultdict(list)
    for each in json.loads(subprocess.check_output(["mono", "run.exe"], cwd=tmp_path)):
        groups[each["group"]].append(each)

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


def test_unreal_places_items_markers_and_walls(level, tmp_path, monkeypatch):
    manifest = export(folder := tmp_path / "level", "unreal", size=64)
    unreal = MagicMock(
        StaticMesh=MagicMock, Vector=lambda *e: e, Transform=lambda at, *_: at, Rotator=dict
    )
    importer, actors = (
        unreal.InterchangeManager.get_interchange_manager_scripted(),
        unreal.get_editor_subsystem(),
    )
    importer.import_asset.return_value = [MagicMock()]
    importer.create_source_data.side_effect = lambda path: Path(path).stat()
    actors.get_all_level_actors.return_value = [old := MagicMock()]
    monkeypatch.setitem(sys.modules, "unreal", unreal)
    runpy.run_path(str(folder / "terrain_unreal_build.py"))

    actors.destroy_actor.assert_called_once_with(old)
    calls = unreal.InstancedFoliageActor.add_instances.call_args_list
    x, south, z = np.concatenate([each.args[2] for each in calls]).T / 100
    assert len(x) == len((folder / manifest["scatter"]["list"]).read_text().splitlines()) - 1
    assert np.median(np.abs(z - level.elevation(x, -south))) < 0.05
    kind, place, turn = actors.spawn_actor_from_class.call_args.args
    assert (kind, turn) == (unreal.PlayerStart, {"yaw": 0})
    assert place == pytest.approx((7000, 9000, 100 * level.elevation(70, -90) + 100), abs=1)
    walls = np.array([[each["from"], each["to"]] for each in manifest["play"]["walls"]])
    assert actors.spawn_actor_from_object.call_count == len(walls)
    assert np.abs(np.diff(walls, axis=1)).sum() == pytest.approx(200 * (640 + 512))
