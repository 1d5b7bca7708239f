"""Worlds that are exported region by region."""

import glob
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pytest
from arenas import gentlest_cliff, off_the_ramps, write_arena
from disk import room_for
from exported import Glb, exr, open_edges, picture
from metrics import grid_visibility
from PIL import Image
from region_runs import SMALL, export, files
from samples import ROOT, project, usual_types, write_hills

import tilegen
from tilegen.batch import run
from tilegen.maps import tile_counts
from tilegen.numerics.filters import edge_mask, reached
from tilegen.scatter import budget as quota


def whole(folder, read):
    """The regions' pictures put together. Also the most that they differ on a shared edge."""
    parts, apart = {}, 0
    for entry in json.loads((folder / "terrain_heightmap.json").read_text())["chunks"]:
        (chunk,) = json.loads((folder / entry["manifest"]).read_text())["chunks"]
        parts[entry["column"], entry["row"]] = read(chunk)
    for (x, y), own in parts.items():
        apart = max(apart, np.abs(own[:, 0] - parts[x - 1, y][:, -1]).max() if x else 0)
        apart = max(apart, np.abs(own[0] - parts[x, y - 1][-1]).max() if y else 0)
    columns, rows = np.max(list(parts), axis=0) + 1
    return np.block(
        [[parts[x, y][y > 0 :, x > 0 :] for x in range(columns)] for y in range(rows)]
    ), apart


def without_bodies_narrower_than(cells, wet):
    kept, unseen = wet.copy(), wet.copy()
    while unseen.any():
        first = np.zeros_like(wet)
        first.flat[unseen.argmax()] = True
        unseen &= ~(body := reached(first, wet))
        kept[body] = np.ptp(np.argwhere(body), axis=0).max() >= cells
    return kept


@pytest.mark.slow
def test_rivers_cross_regions_and_no_border_shows(tmp_path):
    # With this seed, the lake has a sill that the coarse pass lacks.
    keys = {"seed": 1, "grid.resolution": 24, "export.region": 4, "export.scatter": "none"}
    more = [f"--set={key}={value}" for key, value in keys.items()]
    assert export(project("alpine_valley"), tmp_path, *more, "--jobs", "1") == 0
    heights, apart = whole(tmp_path, lambda chunk: exr(tmp_path / chunk["height"]["exr"]))
    assert apart == 0
    at_once = tilegen.build(project("alpine_valley"), keys).heights
    assert np.abs(heights - at_once).mean() < 0.005 * np.ptp(at_once)
    assert grid_visibility(heights, 96) < 1.03 * grid_visibility(at_once, 96)
    wet = whole(tmp_path, lambda chunk: picture(tmp_path / chunk["masks"]["water"]))[0] > 100
    assert wet[96::96].sum() + wet[:, 96::96].sum() > 15
    wet = without_bodies_narrower_than(32, wet)  # its tarns are too small to feed a river
    assert reached(edge_mask(wet.shape, 2), wet).sum() > 0.99 * wet.sum()


@pytest.mark.parametrize("method", ["blend", "classic"])
def test_without_drainage_it_is_the_same_land(tmp_path, method):
    source = write_hills(
        tmp_path, 5, 4, more=f'drainage.enabled = false\nborders.method = "{method}"'
    )
    assert export(source, tmp_path, *SMALL, "--jobs", "1") == 0
    heights = whole(tmp_path, lambda chunk: exr(tmp_path / chunk["height"]["exr"]))[0]
    np.testing.assert_allclose(
        heights, tilegen.build(source, {"grid.resolution": 12}).heights, atol=2e-3
    )


def test_meshes_meet_and_share_their_models(small, tmp_path):
    more = [*SMALL, "--set", "export.scatter=list", "--jobs", "1"]
    assert export(small[0], tmp_path, *more, target="gltf") == 0
    grounds = [Glb(each).triangles() for each in tmp_path.glob("*region*.glb")]
    assert len(open_edges(np.concatenate(grounds))) == 2 * 12 * (8 + 5)
    scatter = json.loads((tmp_path / "terrain_region001-001_gltf.json").read_text())["scatter"]
    assert all((tmp_path / name).is_file() for name in scatter["models"].values())
    rows = np.loadtxt(
        tmp_path / "terrain_region001-001_gltf_scatter.csv",
        skiprows=1,
        delimiter=",",
        usecols=(1, 3),
    )
    assert (rows.min() >= 768, rows[:, 0].max() <= 1536, len(rows) > 100) == (True,) * 3


def test_all_regions_are_thinned_alike_so_that_the_fullest_fits(tmp_path, monkeypatch, capfd):
    source, counts = write_hills(tmp_path, 5, 3), []
    more = [*SMALL, "--set", "export.scatter=list", "--jobs", "1"]
    for limit in (quota.MAX_ITEMS, 600):
        monkeypatch.setattr(quota, "MAX_ITEMS", limit)
        assert export(source, tmp_path / str(limit), *more) == 0
        lists = sorted((tmp_path / str(limit)).glob("*_scatter.csv"))
        counts.append(np.array([len(each.read_text().splitlines()) - 1 for each in lists]))
    (one_in,) = re.findall(r"1 in (\d+) was placed", capfd.readouterr().err)
    full, thin = counts
    assert thin.max() <= 600 < full.min()
    np.testing.assert_allclose(thin * int(one_in), full, rtol=0.3)


CTRL_C_ON_WINDOWS = """
import ctypes, sys
windows = ctypes.windll.kernel32
windows.FreeConsole()
assert windows.AttachConsole(int(sys.argv[1]))
windows.SetConsoleCtrlHandler(None, True)
assert windows.GenerateConsoleCtrlEvent(0, 0)
"""


def press_ctrl_c(process):
    """It reaches the workers too, as in a terminal."""
    if sys.platform == "win32":
        subprocess.run([sys.executable, "-c", CTRL_C_ON_WINDOWS, str(process.pid)], check=True)
    else:
        os.killpg(process.pid, signal.SIGINT)


@pytest.mark.parametrize("ending", ["Ctrl+C", "kill"])
def test_no_worker_outlives_a_stopped_run(small, tmp_path, ending):
    command = [sys.executable, ROOT / "build.py", small[0], "--export", "heightmap", *SMALL]
    command += ["--export-dir", tmp_path, "--set", "grid.resolution=64", "--jobs", "2"]
    own_console = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    apart = {"start_new_session": True, "creationflags": own_console}
    with subprocess.Popen(command, stderr=subprocess.PIPE, **apart) as process:
        try:
            # Path.glob would fail on a temporary folder that goes while it looks.
            while len(glob.glob(".*/*_?-?.npz", root_dir=tmp_path)) < 4:  # noqa: PTH207
                assert process.poll() is None
                time.sleep(0.01)
            process.kill() if ending == "kill" else press_ctrl_c(process)
            said = process.communicate(timeout=60)[1]  # the workers hold the pipe open too
        finally:
            with suppress(ProcessLookupError):
                process.kill() if own_console else os.killpg(process.pid, signal.SIGKILL)
    assert b"Traceback" not in said
    killed = 1 if sys.platform == "win32" else -signal.SIGKILL
    assert process.returncode == (killed if ending == "kill" else 130)


@pytest.mark.parametrize("jobs", [["2"], [], ["64"]], ids=["two", "all", "over Windows' limit"])
def test_processes_write_the_same_files(small, tmp_path, jobs):
    assert export(small[0], tmp_path, *SMALL, "--jobs", *jobs) == 0
    assert files(tmp_path) == small[1]


def test_a_farm_writes_the_same_files(small, tmp_path):
    for x, y in ((2, 1), (0, 0), (1, 1), (0, 1), (2, 0), (1, 0)):
        assert not (tmp_path / "terrain_heightmap.json").exists()
        assert export(small[0], tmp_path, *SMALL, "--region", f"{x},{y}") == 0
    assert files(tmp_path) == small[1]


def test_an_interrupted_run_resumes(small, tmp_path, monkeypatch, capfd):
    real, calls = run.export_region, []

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(run, "export_region", interrupted)
    assert export(small[0], tmp_path, *SMALL, "--jobs", "1") == 130
    assert "again to resume" in capfd.readouterr().err
    (tmp_path / "terrain_region000-000_heightmap.json").unlink()  # killed just before its last file
    assert export(small[0], tmp_path, *SMALL, "--jobs", "1") == 0
    assert "built: 5. Done: 6 of 3 x 2" in capfd.readouterr().out
    assert files(tmp_path) == small[1]
    assert export(small[0], tmp_path, *SMALL, "--jobs", "1", "--seed", "2") == 0
    assert "built: 6." in capfd.readouterr().out


def test_a_world_too_large_for_a_scene_goes_into_regions(small, tmp_path, monkeypatch):
    monkeypatch.setattr(tile_counts, "MAX_TILES", 30)
    assert export(small[0], tmp_path, *SMALL) == 0
    assert files(tmp_path) == small[1]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        (["--region", "3,0"], "from 0,0 to 2,1"),
        (["--jobs", "--erode", "0"], "Leave out --erode"),
        (["--jobs", "--export", "fbx"], "export gltf or obj"),
        (["--jobs", "--set", "export.chunk=2"], "multiple of export.chunk"),
        (["--jobs", "--set", "maps.tiles=[300,300]"], "limit is 65,536"),
    ],
)
def test_what_regions_cannot_do_is_refused(small, tmp_path, capfd, more, words):
    assert export(small[0], tmp_path, *SMALL, *more) == 2
    assert words in capfd.readouterr().err
    assert not files(tmp_path)


@pytest.mark.cluster
def test_a_cluster_that_loses_a_worker_writes_the_same_files(small, tmp_path):
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client:
        pids, deadline = client.run(os.getpid), time.monotonic() + 90
        arguments = [small[0], "--export", "heightmap", "--export-dir", tmp_path, *SMALL]
        command = [
            sys.executable,
            ROOT / "build.py",
            *arguments,
            "--scheduler",
            cluster.scheduler_address,
        ]
        with subprocess.Popen(command) as process:
            busy = []
            while not (busy and list(tmp_path.glob(".*/*_0-0.npz"))):
                assert process.poll() is None and time.monotonic() < deadline
                busy = [worker for worker, tasks in client.processing().items() if tasks]
            os.kill(pids[busy[0]], signal.SIGKILL)
            assert process.wait(90) == 0
    assert files(tmp_path) == small[1]


def test_nothing_stale_is_left_and_damage_heals(small, tmp_path, capfd):
    assert export(small[0], tmp_path, *SMALL, "--jobs", "1", "--set", "export.region=2") == 0
    assert export(small[0], tmp_path, *SMALL, "--region", "0,0") == 0
    assert len(json.loads((tmp_path / "terrain_heightmap.json").read_text())["chunks"]) == 12
    next(tmp_path.glob(".*/*coarse.npz")).write_bytes(b"")
    assert export(small[0], tmp_path, *SMALL, "--jobs", "1") == 2
    assert "Run again" in capfd.readouterr().err
    assert export(small[0], tmp_path, *SMALL, "--jobs", "1") == 0
    assert files(tmp_path) == small[1]


@pytest.mark.parametrize(
    ("more", "room"), [([], 3000), (["--set", "drainage.enabled=false"], 20_000)]
)
def test_a_full_disk_stops_the_run_with_a_message_and_it_resumes(tmp_path, capsys, more, room):
    source, more = write_hills(tmp_path, 4, 2), [*SMALL, *more, "--jobs", "1"]
    with room_for(room):
        code = export(source, tmp_path / "out", *more, target="obj")
    assert (code, "Make room on the disk" in capsys.readouterr().err) == (2, True)
    for folder in ("out", "whole"):
        assert export(source, tmp_path / folder, *more, target="obj") == 0
    assert files(tmp_path / "out") == files(tmp_path / "whole")


def test_cliffs_and_ramps_cross_regions(tmp_path):
    out = tmp_path / "out"
    assert export(write_arena(tmp_path), out, *SMALL, "--jobs", "1") == 0
    heights, apart = whole(out, lambda chunk: exr(out / chunk["height"]["exr"]))
    assert apart < 1e-6, "the export's sampling may round a cliff's foot differently"
    assert gentlest_cliff(heights) > 75 and off_the_ramps(heights) < 1e-3


def test_symmetry_is_refused(tmp_path, capfd):
    out = tmp_path / "out"
    assert export(write_arena(tmp_path), out, *SMALL, "--jobs=1", "--set=grid.symmetry=both") != 0
    assert "Export the terrain whole" in capfd.readouterr().err and not out.exists()


def test_a_worker_knows_water_for_water():
    water = next(kind for kind in pickle.loads(pickle.dumps(usual_types())) if kind.name == "water")
    assert water.is_water


def test_a_types_texture_is_baked_and_a_missing_one_refused(tmp_path, capfd):
    source, out = write_hills(tmp_path, 4, 2, more='types.hills.texture = "a.png"'), tmp_path / "o"
    assert export(source, out, *SMALL, "--jobs", "1") == 2
    assert "a.png" in capfd.readouterr().err and not out.exists()
    for color in ((200, 30, 160), (20, 40, 220)):
        Image.new("RGB", (4, 4), color).save(tmp_path / "a.png")
        assert export(source, out, *SMALL, "--jobs", "1") == 0
        baked = whole(out, lambda chunk: picture(out / chunk["masks"]["color"])[..., 0])[0]
        assert np.abs(baked - color[0]).max() <= 1


@pytest.mark.parametrize("asked", [["--jobs", "1"], []], ids=["asked for", "too large"])
def test_the_users_own_models_are_refused(tmp_path, monkeypatch, capfd, asked):
    monkeypatch.setattr(tile_counts, "MAX_TILES", 4)
    rule = 'types.hills.scatter.posts = { object = "Post", density = 5 }'
    source, out = write_hills(tmp_path, 4, 2, more=rule), tmp_path / "out"
    assert export(source, out, *asked) == 2
    assert '[hills.scatter.posts]: "Post"' in capfd.readouterr().err and not out.exists()
    assert export(source, out, *SMALL, *asked) == 0  # with no scatter
