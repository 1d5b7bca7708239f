"""Large worlds: 64 x 64 tiles in Blender, and with `regions`, 256 x 256 region by region."""

import io
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout, suppress
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))
from tilegen.numerics.noise import fractal  # noqa: E402
from tilegen.numerics.sample_grid import SampleGrid  # noqa: E402
from tilegen.project.dictionary import read_dictionary  # noqa: E402


def features(side: int, south: int = 2400) -> str:
    """Return a project's tables for a road across a map of that many tiles, and some small ones."""
    road = [[x, -south - 120 * (n % 2)] for n, x in enumerate(range(700, 256 * side - 700, 400))]
    tables = [f'[features.road]\nkind = "road"\npoints = {road}']
    for n in range(side // 16):
        x, y = 4096 * n + 2400, -4096 * n - 2800
        pad = [[x, y], [x + 80, y], [x + 80, y - 60], [x, y - 60]]
        tables += [
            f'[features.yard_{n}]\nkind = "pad"\npoints = {pad}',
            f'[features.lane_{n}]\nkind = "road"\nroute = "auto"\n'
            f"points = {[[x, y], [x - 900, y - 200]]}",
        ]
    return "\n" + "\n".join(tables) + "\n"


def write_continent(folder: Path, side: int) -> Path:
    """One land mass, with rivers a hundred tiles long."""
    axis = np.arange(float(side))
    grid, outward = (
        SampleGrid(axis, axis, 1),
        np.hypot(*np.meshgrid(axis, axis) - np.array(side / 2)),
    )
    grey = np.clip(0.32 + 0.14 * fractal(grid, 1, 70, 6, 0.55) - 2.4 * (outward / side) ** 3, 0, 1)
    damp, colors = fractal(grid, 2, 25, 4), {kind.name: kind.color for kind in read_dictionary()}
    places = {"water": grey < 0.1, "mountains": grey > 0.45, "hills": grey > 0.33}
    places |= {"forest": damp > 0.5, "desert": damp < -1.3, "plains": grey >= 0}
    terrain = np.array([colors[name] for name in places], np.uint8)[
        np.argmax([*places.values()], 0)
    ]
    Image.fromarray((255 * grey).astype(np.uint8)).save(folder / "height.png")
    Image.fromarray(terrain).save(folder / "terrain.png")
    scales = "height_scale = 1500, sea_level = 150, snow_level = 950"
    project = f'maps.terrain = "terrain.png"\ngrid = {{ {scales} }}\n'
    (folder / "world.toml").write_text(project + features(side, 128 * side))
    return folder / "world.toml"


def _gigabytes(pid: int) -> float:
    """Of a process and all below it, on Linux."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return pages * resource.getpagesize() / 1e9 + sum(_gigabytes(int(n)) for n in children)
    return 0


def in_regions(folder: Path) -> None:
    arguments = ["--export", "heightmap", "--export-dir", str(folder / "out"), "--jobs"]
    command = [sys.executable, str(ROOT / "build.py"), str(write_continent(folder, 256))]
    started, peak = time.perf_counter(), 0.0
    with subprocess.Popen([*command, *arguments]) as process:
        while process.poll() is None:
            peak = max(peak, _gigabytes(process.pid))
            time.sleep(0.05)
    if process.returncode:
        sys.exit(process.returncode)
    minutes = (time.perf_counter() - started) / 60
    print(f"256 x 256 tiles: {minutes:.1f} minutes, {peak:.2f} GB in all processes (at most 4)")


def in_blender() -> None:
    import bpy
    from speed import island

    import tilegen

    tilegen.register()
    runs = []
    for times in (1, 1, 1, 4, 1):
        system = os.times().system
        with redirect_stdout(io.StringIO()), island(times, features(16 * times)) as (_, taken):
            # What new memory costs differs tenfold between machines, and small maps need none.
            runs.append((taken, taken - (os.times().system - system)))
            if times > 1:
                started = time.perf_counter()
                bpy.ops.tilegen.coarsen_view()
                lowering = time.perf_counter() - started
    large, peak = runs.pop(3), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    whole, own = np.divide(large, np.median(runs, axis=0))
    print(f"64 x 64 tiles: {large[0]:.0f} s, {whole:.1f} times 16 x 16 (at most 20)")
    print(f"Less the system's time, spent on new memory: {large[1]:.0f} s, {own:.1f} times")
    print(f"{peak:.2f} GB (at most 6); coarsening the view of all takes {lowering:.1f} s")
    tilegen.unregister()


if __name__ == "__main__":
    if sys.argv[1:2] != ["regions"]:
        in_blender()
    else:
        with tempfile.TemporaryDirectory() as name:
            in_regions(Path(sys.argv[2] if sys.argv[2:] else name))
