"""Measure how much variants differ, and what they hide: python benchmarks/variants.py"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests/support")]

import metrics  # noqa: E402

import tilegen  # noqa: E402
from tilegen.numerics.arrays import Array  # noqa: E402

SIDE, TILES, RANGE = 64, 16, 180
"""Of the world `range`: its resolution, its width, and each tile's dispersion in metres."""
KEYS = [(x, y) for x in range(TILES) for y in range(TILES)]
MIDDLE = np.s_[SIDE // 4 : -SIDE // 4, SIDE // 4 : -SIDE // 4]


def all_regenerated(number: int) -> Array:
    variants = {f"tiles.x{x:02d}_y{y:02d}.variant": number for x, y in KEYS}
    return tilegen.build(ROOT / "tests/worlds/range/world.toml", variants).heights


def summit(tile: Array) -> complex:
    return complex(*np.unravel_index(tile.argmax(), tile.shape)) / SIDE


def main() -> None:
    lands = [all_regenerated(number) for number in (1, 2, 3)]
    tiles = [[metrics.tile_of(land, x, y, SIDE) for land in lands] for x, y in KEYS]
    pairs = [pair for variants in tiles for pair in pairwise(variants)]
    apart = np.array([np.sqrt(np.mean((a - b)[MIDDLE] ** 2)) / RANGE for a, b in pairs])
    moved = [abs(summit(a) - summit(b)) >= 0.25 for a, b in pairs]
    print(f"RMS of the middle half, median  {np.median(apart):.0%} of the range")
    print(f"15% or more in                  {np.mean(apart >= 0.15):.0%} of steps")
    print(f"Summit moves a quarter tile in  {np.mean(moved):.0%} of steps")
    print("Grid ", *(f"{metrics.grid_visibility(land, SIDE):.2f}" for land in lands))


if __name__ == "__main__":
    main()
