"""Names in any script work, whatever the system's code page."""

import os
import subprocess
import sys

import pytest
from samples import ROOT, write_hills


@pytest.mark.parametrize(
    "more",
    [["--out", "森/land.blend", "--save-maps", "森/maps/道.toml"], ["--jobs", "1"]],
    ids=["in Blender", "in regions"],
)
def test_a_name_outside_the_code_page_is_written_and_reported(tmp_path, more):
    (tmp_path / "森").mkdir()
    source = write_hills(tmp_path / "森", 2, 1, resolution=4, more="scatter.enabled = false")
    # Any text that tilegen reads or writes in the system's own encoding is an error too.
    python = [sys.executable, "-X", "warn_default_encoding", "-W", "always::EncodingWarning"]
    done = subprocess.run(
        [*python, ROOT / "build.py", source, "--export", "godot", "--export-dir", "森/é", *more],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        timeout=120,
    )
    said, complaints = (each.decode("cp1252", "replace") for each in (done.stdout, done.stderr))
    assert done.returncode == 0, complaints
    assert f"\\u68ee{os.sep}é" in said
    assert not [line for line in complaints.splitlines() if f"{ROOT / 'tilegen'}" in line]
    assert (tmp_path / "森/é/terrain.tscn").is_file()
