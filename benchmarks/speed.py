"""Time the operators on the island, as ratios of the yardstick: python benchmarks/speed.py"""

import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy
from yardstick import yardstick_seconds

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import tilegen

ROUNDS = 7


def _clear() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def _timed(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def yardstick() -> float:
    _clear()
    return yardstick_seconds()


def generate(drainage: bool) -> float:
    _clear()
    bpy.context.scene.tilegen.drainage = drainage
    return _timed(bpy.ops.tilegen.generate)


def regenerate(name: str) -> float:
    for obj in bpy.context.scene.objects:
        obj.select_set(obj.name == name)
    return _timed(bpy.ops.tilegen.regenerate)


# Name: (measurement, the ratio that it should stay within). Each follows on the one before.
CASES: dict[str, tuple[Callable[[], float], float]] = {
    "yardstick": (yardstick, 1),
    "Generate, no drainage": (partial(generate, False), 2),
    "Regenerate, no drainage": (partial(regenerate, "tile_x07_y04"), 0.2),
    "Generate": (partial(generate, True), 10),
    "Regenerate a mountain tile": (partial(regenerate, "tile_x07_y04"), 0.2),
    "Regenerate a coast tile": (partial(regenerate, "tile_x05_y13"), 0.2),
}


def main() -> None:
    tilegen.register()
    # Cases take turns, so that a slow spell of the machine falls on all of them.
    rounds = [{name: case() for name, (case, _) in CASES.items()} for _ in range(ROUNDS)]
    seconds = {name: statistics.median(each[name] for each in rounds) for name in CASES}
    print(f"Blender {bpy.app.version_string}, median of {ROUNDS}")
    for name, (_, target) in CASES.items():
        ratio = seconds[name] / seconds["yardstick"]
        print(f"{name:<34}{seconds[name]:7.3f} s {ratio:6.2f}x  (at most {target}x)")
    tilegen.unregister()


if __name__ == "__main__":
    main()
