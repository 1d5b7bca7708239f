"""Drawn features in a world that is exported region by region."""

import json
import re

import numpy as np
import pytest
from exported import exr
from promises import DRAWN, as_toml, assert_cliff, assert_pad, assert_road, write_level
from samples import extend_project, write_project

import tilegen
from tilegen.cli import main


def in_regions(project, folder):
    more = ["--set", "export.region=2", "--set", "export.scatter=none", "--jobs", "1"]
    assert main([str(project), "--export", "heightmap", "--export-dir", str(folder), *more]) == 0
    heights = np.full((129, 161), np.nan)
    for entry in json.loads((folder / "terrain_heightmap.json").read_text())["chunks"]:
        own = exr(next(folder.glob(entry["name"] + "*.exr")))
        window = heights[64 * entry["row"] :, 64 * entry["column"] :][:65, :65]
        assert not (np.abs(window - own) > 1e-4).any()
        window[...] = own
    return tilegen.Terrain(heights, 4)


@pytest.mark.parametrize("kind", DRAWN)
def test_regions_meet_and_lay_it_as_the_whole_map_does(tmp_path, capfd, kind):
    project = write_level(tmp_path, kind)
    ground, whole = in_regions(project, tmp_path / "out"), tilegen.build(project)
    assert "promise" not in capfd.readouterr().err
    x, y, _ = (points := whole.features["it"].points).T
    apart = np.abs(ground.elevation(x, y) - whole.elevation(x, y))
    if kind in ("cave", "hole"):  # the height field has a hole there
        assert np.isnan(apart[:5]).all()
    else:
        assert np.median(apart) < 1.5
    if kind == "road":
        assert_road(
            ground, np.column_stack([x, y, ground.elevation(x, y) + 0.1]), {"max_grade": 13}
        )
    elif kind in ("pad", "cliff"):
        {"pad": assert_pad, "cliff": assert_cliff}[kind](ground, points, DRAWN[kind])


def test_a_broken_promise_is_a_warning(tmp_path, capfd):
    project = write_level(tmp_path)
    steep = {"kind": "road", "points": [[100, -100, 40], [400, -100, 140]]}
    project.write_text(project.read_text() + as_toml(steep=steep))
    in_regions(project, tmp_path / "out")
    assert 'The road "steep" breaks its promise. It climbs' in capfd.readouterr().err


def test_the_height_range_holds_a_pad_at_level_0(tmp_path):
    project = write_level(tmp_path)
    project.write_text(
        project.read_text() + as_toml(pit=DRAWN["pad"] | {"kind": "pad", "level": 0})
    )
    assert in_regions(project, tmp_path / "out").elevation(290, -255) == pytest.approx(0, abs=1e-3)


def test_promises_about_play_are_measured_across_regions(tmp_path, capfd):
    kinds, more = [["plains"] * 6] * 3, "drainage.enabled = false\nscatter.enabled = false"
    project = write_project(
        tmp_path, [[50, 50, 50, 50, 200, 50]] * 3, kinds, "0 0 0 0 0 0\n" * 3, more, 16
    )
    west, east, before = [20, -30], [370, -30], [150, -170]
    features = as_toml(
        start={"kind": "marker", "points": [east]},
        open={"kind": "route", "points": [west, before], "max_length": 200},
        shut={"kind": "route", "points": [west, east]},
        clear={"kind": "sight", "points": [west, before]},
        hidden={"kind": "sight", "points": [west, east]},
    )
    extend_project(project, features, tile_size=64)
    command = [str(project), "--export", "heightmap", "--export-dir", str(tmp_path / "out")]
    command += ["--set", "export.region=2"]
    assert main([*command, "--region", "0,0"]) == 0
    for _ in range(2):  # the second run builds nothing
        capfd.readouterr()
        assert main([*command, "--jobs", "1", "--check"]) == 3
        said = re.findall(r'"(\w+)" breaks.* at (\d+), ', capfd.readouterr().out)
        assert {name: int(x) for name, x in said} == pytest.approx(
            {"shut": 224, "hidden": 224}, abs=32
        )
