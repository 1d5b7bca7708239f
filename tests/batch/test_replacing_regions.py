"""Exporting regions into a folder that already holds an export."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from region_runs import SMALL, export, files
from samples import ROOT, write_hills


def test_another_worlds_regions_are_kept(small, tmp_path, capsys):
    (out := tmp_path / "out").mkdir()
    for name, data in small[1].items():
        (out / name).write_bytes(data)
    assert export(write_hills(tmp_path, 3, 2), out, *SMALL, "--jobs", "1") == 2
    assert "not from an export of this world" in capsys.readouterr().err
    assert files(out) == small[1]


def shown_files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.fixture
def older(small, tmp_path):
    """The files of an export with another seed and other regions, which lie in the folder."""
    more = ["--jobs", "1", "--seed", "2", "--set", "export.region=2"]
    assert export(small[0], tmp_path, *SMALL, *more) == 0
    return files(tmp_path)


def test_an_older_export_stands_until_a_farm_has_finished(small, older, tmp_path, capfd):
    for x, y in ((2, 1), (0, 0), (1, 1), (0, 1), (2, 0), (1, 0)):
        assert shown_files(tmp_path) == older
        assert export(small[0], tmp_path, *SMALL, "--region", f"{x},{y}") == 0
    assert "older export stays" in capfd.readouterr().out
    assert files(tmp_path) == small[1]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_run_stopped_among_its_renames_leaves_the_older_export(
    small, older, tmp_path, monkeypatch, capfd, ending
):
    real, renamed = Path.replace, []

    def rename(source, target):
        renamed.extend([target] * (target.parent == tmp_path))
        if len(renamed) == 70:
            signal.raise_signal(ending)
        return real(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", rename)
        assert export(small[0], tmp_path, *SMALL, "--jobs", "1") == 130
    assert shown_files(tmp_path) == older
    assert export(small[0], tmp_path, *SMALL, "--jobs", "1") == 0
    assert "built: 0." in capfd.readouterr().out
    assert files(tmp_path) == small[1]


KILLED_AMONG_THE_RENAMES = """
import os, sys
from pathlib import Path
from tilegen.cli import main
real, folder, renamed = Path.replace, Path(sys.argv[-1]), []
def rename(source, target):
    renamed.extend([target] * (target.parent == folder))
    return os._exit(9) if len(renamed) == 70 else real(source, target)
Path.replace = rename
main(sys.argv[1:])
"""


def test_the_next_run_completes_the_renames_of_a_killed_one(small, older, tmp_path, capfd):
    arguments = [small[0], "--export", "heightmap", *SMALL, "--jobs", "1", "--export-dir", tmp_path]
    command = [sys.executable, "-c", KILLED_AMONG_THE_RENAMES, *arguments]
    assert subprocess.run(command, cwd=ROOT, check=False).returncode == 9
    assert export(small[0], tmp_path, *SMALL, "--jobs", "1") == 0
    assert "built: 0." in capfd.readouterr().out
    assert files(tmp_path) == small[1]


def test_a_changed_file_of_the_older_export_stops_all_regions(small, older, tmp_path, capfd):
    (tmp_path / "terrain_region002-001_heightmap.txt").write_text("my notes")
    before = shown_files(tmp_path)
    assert export(small[0], tmp_path, *SMALL, "--jobs", "1") == 2
    assert shown_files(tmp_path) == before
    assert export(small[0], tmp_path, *SMALL, "--jobs", "1", "--set", "export.overwrite=true") == 0
    assert "built: 0." in capfd.readouterr().out
    assert files(tmp_path) == small[1]


@pytest.mark.parametrize("target", ["unity", "gltf"])
def test_exporting_again_gives_what_an_empty_folder_gets(tmp_path, target):
    source, more = write_hills(tmp_path, 6, 3), [*SMALL, "--jobs", "1"]
    for folder, seed in (("again", "2"), ("again", "3"), ("once", "3")):
        assert export(source, tmp_path / folder, *more, "--seed", seed, target=target) == 0
    assert files(tmp_path / "again") == files(tmp_path / "once")
