"""What a killed run left is cleared away, and nothing else."""

import os
import subprocess
import sys

import pytest
from disk import contents
from samples import ROOT

from tilegen.files.atomic import write_files

HALF_DONE = """
import sys
from pathlib import Path
from tilegen.files.atomic import outputs
with outputs() as files:
    files.stage(Path(sys.argv[1], "map.txt")).write_bytes(b"theirs")
    files.stage(Path(sys.argv[1], "land.blend"), in_same_folder=True).write_bytes(b"theirs")
    print("staged", flush=True)
    input()
"""


@pytest.mark.parametrize("is_killed", [True, False])
def test_only_a_dead_runs_files_are_cleared_away(tmp_path, is_killed):
    (tmp_path / "map.txt").write_bytes(b"old")
    command, pipe = [sys.executable, "-c", HALF_DONE, tmp_path], subprocess.PIPE
    with subprocess.Popen(command, cwd=ROOT, stdin=pipe, stdout=pipe) as other:
        assert other.stdout.readline().strip() == b"staged"
        if is_killed:
            other.kill()
            other.wait()
        assert len(list(tmp_path.glob(".*"))) == 2
        write_files({tmp_path / "ours": b"ours"})
        other.communicate(None if is_killed else b"\n", timeout=60)
    theirs = {"map.txt": b"old"} if is_killed else {"map.txt": b"theirs", "land.blend": b"theirs"}
    assert contents(tmp_path) == {"ours": b"ours", **theirs}


@pytest.mark.parametrize("name", [".tilegen_settings", ".tilegen_mine"])
def test_a_users_folder_with_a_like_name_stays(tmp_path, name):
    (tmp_path / name).mkdir()
    (tmp_path / name / "notes").write_bytes(b"mine")
    os.utime(tmp_path / name, (0, 0))
    write_files({tmp_path / "ours": b"ours"})
    assert contents(tmp_path) == {"ours": b"ours", name: None, f"{name}/notes": b"mine"}


def test_an_empty_folder_stays_while_its_run_may_be_about_to_lock_it(tmp_path):
    for name in (".tilegen_justmade", ".tilegen_long_ago"):
        (tmp_path / name).mkdir()
    os.utime(tmp_path / ".tilegen_long_ago", (0, 0))
    write_files({tmp_path / "ours": b"ours"})
    assert contents(tmp_path).keys() == {"ours", ".tilegen_justmade"}
