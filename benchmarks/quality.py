"""Measure the land over seeds and resolutions: python benchmarks/quality.py"""

import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests/support")]

import metrics  # noqa: E402

import tilegen  # noqa: E402

WORLDS = {"island": ROOT / "presets/island", "range": ROOT / "tests/worlds/range"}
CASES = [(seed, (64, 63, 48)[(seed - 1) % 3]) for seed in range(1, 13)]


def measure(name: str, seed: int, resolution: int, drainage: bool) -> dict[str, float]:
    overrides = {"seed": seed, "grid.resolution": resolution, "drainage.enabled": drainage}
    terrain = tilegen.build(WORLDS[name] / "world.toml", overrides)
    heights = terrain.heights
    figures = {"grid": metrics.grid_visibility(heights, resolution)}
    if name == "range" and drainage:
        painted = tilegen.read_height_map(WORLDS[name] / "height.png")
        means = [
            metrics.tile_of(heights, x, y, resolution).mean() for y, x in np.ndindex(painted.shape)
        ]
        figures["ponded %"] = 100 * metrics.ponded_share(heights)
        figures["axis"] = metrics.axis_preference(heights)
        figures["median slope"] = metrics.median_slope(heights, terrain.cell_size)
        figures["level correlation"] = np.corrcoef(means, painted.ravel())[0, 1]
    return figures


def main() -> None:
    for name in WORLDS:
        for drainage in (True, False):
            runs = [measure(name, *case, drainage) for case in CASES]
            for figure in runs[0]:
                values = [run[figure] for run in runs]
                label = f"{name}{'' if drainage else ', no drainage'}: {figure}"
                print(f"{label:<32}{min(values):8.3f} to {max(values):.3f}")


if __name__ == "__main__":
    main()
