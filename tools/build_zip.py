"""Build the extension: dist/tilegen-VERSION-PLATFORM.zip, with Pillow inside."""

import argparse
import io
import json
import platform
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PILLOW = "Pillow>=11,<13"
PYTHONS = ("3.11", "3.13", "3.14")  # Blender 4.2 to 5.0; 5.1 on; Linux distributions' own
# The add-on uses neither, and has no permission for their processes and network client.
COMMAND_LINE = ("cli/", "batch/")
WHEEL_TAGS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux2014_x86_64"),
    "windows-x64": ("win_amd64",),
    "windows-arm64": ("win_arm64",),
    "macos-arm64": ("macosx_11_0_arm64",),
    "macos-x64": ("macosx_11_0_x86_64",),
}


def this_platform() -> str:
    system = {"Darwin": "macos"}.get(platform.system(), platform.system().lower())
    return f"{system}-{'arm64' if platform.machine().lower() in ('arm64', 'aarch64') else 'x64'}"


def download_wheels(target: str, folder: Path) -> list[Path]:
    for python in PYTHONS:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", PILLOW]
        command += ["--only-binary=:all:", f"--python-version={python}", f"--dest={folder}"]
        subprocess.run(command + [f"--platform={tag}" for tag in WHEEL_TAGS[target]], check=True)
    return sorted(folder.glob("*.whl"))


def contents(wheels: list[Path]) -> dict[str, Path]:
    """Files by their name in the zip, where the manifest must lie beside `__init__.py`."""
    package = ROOT / "tilegen"
    own = (path for pattern in ("*.py", "*.gd*", "*.in") for path in package.rglob(pattern))
    files = {path.relative_to(package).as_posix(): path for path in own}
    files = {name: path for name, path in files.items() if not name.startswith(COMMAND_LINE)}
    presets = (path for path in (ROOT / "presets").rglob("*") if path.is_file())
    files |= {path.relative_to(ROOT).as_posix(): path for path in presets}
    return files | {f"wheels/{path.name}": path for path in wheels} | {"LICENSE": ROOT / "LICENSE"}


def build_zip(target: str, folder: Path) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text(encoding="utf-8")
    result = folder / f"tilegen-{tomllib.loads(manifest)['version']}-{target}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        wheels = download_wheels(target, Path(scratch))
        names = json.dumps([f"./wheels/{wheel.name}" for wheel in wheels])
        partial = result.with_suffix(".part")
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            header = f'platforms = ["{target}"]\nwheels = {names}\n'
            archive.writestr("blender_manifest.toml", header + manifest)
            for name, path in sorted(contents(wheels).items()):
                archive.write(path, name)
        partial.replace(result)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="one zip for each platform")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the folder to write to")
    arguments = parser.parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):  # the folder's name may be outside the code page
        sys.stdout.reconfigure(errors="backslashreplace")
    if not arguments.all and this_platform() not in WHEEL_TAGS:
        parser.error(f"Blender has no {this_platform()} release. Use --all.")
    for target in WHEEL_TAGS if arguments.all else [this_platform()]:
        print(f"Wrote {build_zip(target, arguments.out)}")


if __name__ == "__main__":
    main()
