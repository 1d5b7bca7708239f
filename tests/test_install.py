"""The pip package, installed and run away from the checkout."""

import os
import subprocess
import sys
import tomllib

import bpy
import pytest
from packaging.requirements import Requirement
from packaging.version import Version
from samples import ROOT


@pytest.mark.parametrize(
    ("python", "system", "machine", "has_bpy"),
    [
        ("3.11", "linux", "x86_64", True),
        ("3.13", "win32", "ARM64", True),
        ("3.13", "darwin", "arm64", True),
        ("3.11", "darwin", "x86_64", True),
        ("3.13", "darwin", "x86_64", False),
        ("3.11", "linux", "aarch64", False),
        ("3.12", "win32", "AMD64", False),
        ("3.14", "linux", "x86_64", False),
    ],
)
def test_pip_gets_bpy_where_it_exists_and_else_openimageio(python, system, machine, has_bpy):
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    there = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    chosen = [e.name for e in map(Requirement, listed) if e.marker and e.marker.evaluate(there)]
    assert chosen == ["bpy" if has_bpy else "OpenImageIO"]


def test_without_bpy_the_command_says_what_it_can_do():
    code = "import sys; sys.modules['bpy'] = None; from tilegen.cli import main; sys.exit(main())"
    result = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 2
    assert "blender -b -P build.py" in result.stderr


@pytest.mark.install
@pytest.mark.parametrize("source", [str(ROOT), f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_the_installed_command_builds_a_preset(scene, tmp_path, source):
    target = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", f"--target={target}"]
    subprocess.run([*pip, source], check=True, timeout=300)
    subprocess.run(
        [target / "bin" / "tilegen", "--set", "grid.resolution=4"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(target)},
        check=True,
        timeout=120,
    )
    version = subprocess.check_output(
        [target / "bin" / "tilegen", "--version"], env=os.environ | {"PYTHONPATH": str(target)}
    )
    assert (target / f"tilegen-{Version(version.decode().split()[1])}.dist-info").is_dir()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out/island.blend"))
    assert bpy.context.scene.tilegen.height_map == str(target / "tilegen/presets/island/height.png")
