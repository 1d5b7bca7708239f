"""What promises about play cost, and what a change rewrites: python benchmarks/play.py

Times are the processor's, over the yardstick's.
"""

import io
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import bpy
import numpy as np
from yardstick import yardstick_seconds

import tilegen

PROJECT = Path(__file__).parents[1] / "presets" / "valley" / "world.toml"
KINDS = ["route"] * 8 + ["sight"] * 6 + ["marker"] * 5 + ["boundary"]
TILES = (1, 3), (2, 5), (3, 2), (4, 4), (5, 1), (6, 6)


def select(key: tuple[int, int] | None) -> None:
    for obj in bpy.context.view_layer.objects:
        obj.select_set(bool(key and obj.name == f"tile_x{key[0]:02d}_y{key[1]:02d}"))


def draw_promises() -> None:
    """Each spans up to 800 m of gentle, dry ground."""
    luck, ground = np.random.default_rng(1), tilegen.from_scene()
    x, y = luck.uniform(20, 2028, (2, 2000)) * [[1], [-1]]
    places = (x + 1j * y)[np.isnan(ground.water_level(x, y)) & (ground.slope(x, y) < 20)]
    for kind, middle in zip(KINDS, places, strict=False):
        near = places[np.abs(places - middle) < 400]
        points = luck.choice(near, {"marker": 1, "boundary": 3}.get(kind, 2), False)
        curve = bpy.data.curves.new(kind, "CURVE")
        (spline := curve.splines.new("POLY")).points.add(len(points) - 1)
        spline.points.foreach_set("co", [e for at in points for e in (at.real, at.imag, 0, 1)])
        bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new(kind, curve))
        obj["tilegen_feature"] = {"kind": kind}
    bpy.ops.tilegen.update()


def time_edits() -> float:
    times = []
    for key in TILES:
        select(key)
        start = time.process_time()
        bpy.ops.tilegen.regenerate()
        bpy.ops.tilegen.previous_variant()
        times.append((time.process_time() - start) / 2)
    return float(np.mean(times))


def measure_rewrites(folder: Path) -> list[float]:
    """Return the share of the export's bytes that a level 4 m higher rewrites, for each tile."""
    shares, before = [], dict[Path, int]()
    for key in (None, *TILES):
        select(key)
        if key:
            level = tilegen.from_scene().elevation(256 * key[0] + 128, -256 * key[1] - 128)
            bpy.ops.tilegen.override(level=float(level) + 4)
        select(None)
        bpy.ops.tilegen.export(target="godot", directory=str(folder))
        now = {path: path.stat() for path in folder.iterdir()}
        new = sum(
            each.st_size for path, each in now.items() if before.get(path) != each.st_mtime_ns
        )
        shares.append(new / sum(each.st_size for each in now.values()))
        before = {path: each.st_mtime_ns for path, each in now.items()}
    return shares[1:]


def main() -> None:
    tilegen.register()
    with redirect_stdout(io.StringIO()), tempfile.TemporaryDirectory() as folder:
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.tilegen.load_project(filepath=str(PROJECT))
        bpy.ops.tilegen.generate()
        without = min(time_edits() for _ in range(2))
        draw_promises()
        added = time_edits() - without
        shares = measure_rewrites(Path(folder))
    print(f"Twenty promises add {added / yardstick_seconds():.2f} times the yardstick to an edit")
    print("One pixel rewrites", ", ".join(f"{each:.0%}" for each in shares), flush=True)


if __name__ == "__main__":
    main()
