"""What an action costs on 48 x 48 tiles, over its cost on 16 x 16: python benchmarks/growth.py

Times are the processor's. Blender's own refresh of the scene is counted apart.
"""

import io
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from PIL import Image
from scale import features
from speed import island

import tilegen
from tilegen.blender.playtest.picking import pick_ground
from tilegen.blender.terrain.finding import require_terrain
from tilegen.numerics.arrays import Array
from tilegen.viewport.brush import overlay

ROUNDS = 3
Cost = tuple[float, float]
"""Seconds in tilegen, and in Blender's refresh."""


def cost(action: Callable[[], set[str]]) -> Cost:
    marks = [0.0, 0.0]

    def begin(*_: object) -> None:
        marks[0] = time.process_time()

    def end(*_: object) -> None:
        marks[1] += time.process_time() - marks[0]

    bpy.context.view_layer.update()  # or the action would pay for what came before
    bpy.app.handlers.depsgraph_update_pre.append(begin)
    bpy.app.handlers.depsgraph_update_post.append(end)
    started = time.process_time()
    assert action() == {"FINISHED"}
    whole = time.process_time() - started
    bpy.app.handlers.depsgraph_update_pre.remove(begin)
    bpy.app.handlers.depsgraph_update_post.remove(end)
    return whole - marks[1], marks[1]


def _select(name: str | None) -> None:
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj.name == name)
    bpy.context.view_layer.objects.active = bpy.data.objects[name or "tile_x00_y00"]


def regenerate(name: str, _: Path) -> Cost:
    _select(name)
    return cost(bpy.ops.tilegen.regenerate)


def impact(x: float, y: float, _: Path) -> Cost:
    point = pick_ground(require_terrain(bpy.context), np.array([x, y, 900]), np.array([0, 0, -1]))
    return cost(partial(bpy.ops.tilegen.impact, point=point))


@contextmanager
def _repainting(path: Path) -> Iterator[Array]:
    pixels = np.array(Image.open(path))
    yield pixels
    Image.fromarray(pixels).save(path)


def update(pixel: tuple[int, int], rise: int, folder: Path) -> Cost:
    """Raise one pixel and update; then put it back."""
    costs = []
    for step in (rise, -rise):
        with _repainting(folder / "height.png") as height:
            height[pixel[::-1]] = height[pixel[::-1]].astype(int) + step
        costs.append(cost(bpy.ops.tilegen.update))
    return costs[0]


def paint_types(start: tuple[int, int], end: tuple[int, int], *types: str) -> list[Cost]:
    """Paint one stroke with each type in turn, and aim again after each."""

    def paint() -> set[str]:
        result: set[str] = bpy.ops.tilegen.paint(start=start, end=end)
        overlay.current_canvas(bpy.context)
        return result

    brush, costs = bpy.context.window_manager.tilegen_brush, []
    brush.map, brush.size = "TYPE", 1
    overlay.current_canvas(bpy.context)
    for brush.type in types:
        costs.append(cost(paint))
    return costs


def stroke(_: Path) -> Cost:
    """Paint three tiles; then paint them back."""
    return paint_types((9, 5), (9, 7), "desert", "hills")[0]


def join(_: Path) -> Cost:
    _select(None)
    taken = cost(bpy.ops.tilegen.join)
    bpy.ops.tilegen.split()
    return taken


def halve(folder: Path) -> Cost:
    """Cut the maps' southern half off, and update."""
    bpy.ops.tilegen.save_painting()  # the strokes', which would stand in the way
    for path in folder.glob("*.png"):
        pixels = np.array(Image.open(path))
        Image.fromarray(pixels[: len(pixels) // 2]).save(path)
    rows = (folder / "dispersion.txt").read_text().splitlines()
    (folder / "dispersion.txt").write_text("\n".join(rows[: len(rows) // 2]))
    return cost(bpy.ops.tilegen.update)


Cases = dict[str, Callable[[Path], Cost]]
EDITS: Cases = {
    "Regenerate": partial(regenerate, "tile_x07_y04"),
    "Regenerate under the road": partial(regenerate, "tile_x06_y09"),
    "Impact": partial(impact, 2048, -1536),
    "Impact on the road": partial(impact, 2048, -2500),
    "Update a pixel": partial(update, (7, 4), 10),
    "Update a pixel under the road": partial(update, (5, 10), 5),
}
"""At most 1.5 times as long, as is a stroke."""
WHOLE: Cases = {"Join": join, "Update that halves the map": halve}
"""Under 12 times as long at ten times the tiles, and so 10.8 times at nine."""


def _costs(times: int) -> dict[str, Cost]:
    with island(times, features(16 * times)) as (folder, _):
        rounds = [{name: case(folder) for name, case in EDITS.items()} for _ in range(ROUNDS)]
        found = {name: np.median([each[name] for each in rounds], axis=0) for name in EDITS}
        found["A stroke"] = np.median([stroke(folder) for _ in range(ROUNDS)], axis=0)
        found |= {name: np.array(case(folder)) for name, case in WHOLE.items()}
        return {name: tuple(each) for name, each in found.items()}


def main() -> None:
    tilegen.register()
    with redirect_stdout(io.StringIO()):  # the operators' reports
        small, large = _costs(1), _costs(3)
    print(f"Blender {bpy.app.version_string}: ms on 16 x 16 and 48 x 48, and Blender's refresh")
    for name, (own, refresh) in small.items():
        grown, most = large[name], 10.8 if name in WHOLE else 1.5
        print(
            f"{name:<30}{own * 1e3:6.0f}{grown[0] * 1e3:7.0f}{grown[0] / own:6.2f}x"
            f" (at most {most:>4}x){refresh * 1e3:6.0f}{grown[1] * 1e3:6.0f}"
        )
    tilegen.unregister()


if __name__ == "__main__":
    main()
