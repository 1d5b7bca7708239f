"""How well painted land and its water hold up: python benchmarks/water.py [FOLDER]

With a folder, it also writes there each painted island's shaded relief, and that of the same maps
carved at once.
"""

import io
import sys
import tempfile
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

import bpy
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests/support")]

import levels  # noqa: E402
import metrics  # noqa: E402
import scenes  # noqa: E402
import water_checks  # noqa: E402

import tilegen  # noqa: E402

MAPS, STROKES, ISLANDS = 10, 20, 4
ops = bpy.ops.tilegen


def count_stroke_faults() -> Counter[str]:
    """Return how many random strokes there were, and how many warned or brought each fault."""
    counts = Counter[str]()
    for seed in range(MAPS):
        random, before = np.random.default_rng(100 + seed), dict[str, object]()
        with tempfile.TemporaryDirectory() as folder:
            levels.start_anew()
            scenes.generate(water_checks.write_wet_country(Path(folder), random))
            for _ in range(STROKES):
                with redirect_stdout(said := io.StringIO()):
                    water_checks.make_random_stroke(random)
                faults = water_checks.list_water_faults()
                counts.update(name for name in faults if faults[name] != before.get(name))
                counts.update(strokes=1, warned="Could not fit" in said.getvalue())
                before = faults
    return counts


def paint_island(seed: int) -> None:
    """Paint an island on the open sea in 30 strokes: land, ranges, levels, woods and a lake."""
    random = np.random.default_rng(seed)
    levels.start_anew()
    bpy.context.scene.tilegen.seed, bpy.context.scene.tilegen.scatter = seed, False
    ops.start_maps(ground="SEA")

    def stroke(reach: int, length: int, **brush: object) -> None:
        start = 8 + random.integers(-reach, reach, 2)
        end = np.clip(start + random.integers(-length, length + 1, 2), 7 - reach, 8 + reach)
        levels.paint(start.tolist(), end.tolist(), **brush)

    levels.paint((7, 7), (8, 8), type="plains", size=7)
    for _ in range(7):
        stroke(4, 3, type=str(random.choice(["plains", "hills"])), size=4)
    for size in (11, 9, 7, 5):
        stroke(1, 1, map="LEVEL", way="RAISE", size=size)
    for _ in range(6):
        stroke(2, 3, type="mountains", size=2)
        stroke(2, 3, map="LEVEL", way="RAISE", size=3)
    for kind in ("forest", "forest", "hills", "forest", "hills"):
        stroke(4, 2, type=kind, size=2)
    stroke(4, 0, type="water", size=1)


def measure_island(picture: Path | None) -> str:
    panel, heights = bpy.context.scene.tilegen, tilegen.from_scene().heights
    if picture:
        ops.save_shaded_map(filepath=str(picture))
    surface = heights + scenes.layer("lake_depth") + scenes.layer("river_depth")
    is_land = heights > panel.sea_level
    ponded = (metrics.flooded(surface, panel.sea_level) > surface + 0.01)[is_land].mean()
    grid = metrics.grid_visibility(heights, panel.resolution)
    return f"grid {grid:.2f}, ponded {ponded:.2%}, faults {water_checks.list_water_faults()}"


def main() -> None:
    tilegen.register()
    folder, lines = Path(sys.argv[1]) if sys.argv[1:] else None, []
    with redirect_stdout(io.StringIO()):  # the operators' reports
        for seed in range(1, ISLANDS + 1):
            paint_island(seed)
            for way in ("painted", "at once"):
                figures = measure_island(folder and folder / f"{seed} {way}.png")
                lines.append(f"Island {seed}, {way}: {figures}")
                ops.generate(afresh=True)
        lines.append(f"Random strokes: {dict(count_stroke_faults())}")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
