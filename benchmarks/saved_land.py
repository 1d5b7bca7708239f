"""What the island's saved land costs and saves: python benchmarks/saved_land.py"""

import io
import statistics
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from speed import ROUNDS, island, regenerate, timed

import tilegen


def _in_new_file(project: Path, afresh: bool) -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.tilegen.load_project(filepath=str(project))
    if afresh:
        bpy.ops.tilegen.generate()


def _read_files(folder: Path) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in folder.iterdir()}


def _edit_island() -> None:
    """It is carved at resolution 32, so that no finer land is kept to come back."""
    bpy.context.scene.tilegen.resolution, bpy.context.scene.tilegen.seed = 32, 2
    bpy.ops.tilegen.generate()
    bpy.context.window_manager.tilegen_brush.type = "mountains"
    bpy.ops.tilegen.paint(start=(6, 7), end=(8, 8))
    regenerate("tile_x09_y05")
    bpy.ops.tilegen.erode(steps=60)


def _measure_round_trip() -> float:
    """Return how far resolution 32 to 64 and back moves the ground, as RMS over its relief."""
    grounds = []
    for resolution in (32, 64, 32):
        bpy.context.scene.tilegen.resolution = resolution
        bpy.ops.tilegen.generate()
        grounds.append(tilegen.from_scene().heights)
    return float(np.sqrt(np.mean((grounds[2] - grounds[0]) ** 2)) / np.ptp(grounds[0]))


def measure() -> dict[str, str]:
    with island(1) as (folder, _):
        maps_only, project = folder / "world.toml", folder / "saved.toml"
        save = partial(bpy.ops.tilegen.save_project, filepath=str(project))
        save()
        before = _read_files(folder / "saved_land")
        regenerate("tile_x07_y04")
        save()
        rewritten = _read_files(folder / "saved_land").items() - before.items()
        _edit_island()
        moved = _measure_round_trip()
        cases: dict[str, Callable[[], object]] = {
            "build, carving": partial(tilegen.build, maps_only),
            "build, from saved land": partial(tilegen.build, project),
            "Blender, carving": partial(_in_new_file, maps_only, True),
            "Blender, from saved land": partial(_in_new_file, project, False),
            "Generate, with nothing changed": bpy.ops.tilegen.generate,
            "Save Project, with nothing changed": save,
        }
        rounds = [{name: timed(case) for name, case in cases.items()} for _ in range(ROUNDS)]
    seconds = {name: statistics.median(each[name] for each in rounds) for name in cases}
    carving = seconds["build, carving"]
    return {
        "Size": f"{sum(map(len, before.values())) / 1e6:.1f} MB in {len(before)} files",
        "Files that one variant rewrites": str(len(rewritten)),
        "Resolution 32 to 64 and back": f"{moved:.3%} of the relief",
    } | {name: f"{each:.2f} s, {each / carving:.2f} of carving" for name, each in seconds.items()}


def main() -> None:
    tilegen.register()
    with redirect_stdout(io.StringIO()):  # the operators' reports
        figures = measure()
    for name, figure in figures.items():
        print(f"{name:36} {figure}")


if __name__ == "__main__":
    main()
