"""What drawn features cost, as ratios: python benchmarks/features.py [edits | crossing]

An edit among 500 features is compared with the same among 5, and laying 100 that cross one another
with laying 10. Times are the processor's, and leave out Blender's own refresh of the scene.
"""

import io
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import bpy
import numpy as np
from growth import cost, paint_types, regenerate, update
from PIL import Image

import tilegen
from tilegen.numerics.arrays import Array

ROUNDS, TILES, METRES = 3, 16, 4096
MIXES = {"roads": ("road",), "mixed": ("road", "river", "pad", "ridge", "cliff")}
KEYS = {"ridge": {"height": 12, "width": 80}, "cliff": {"height": 10}}
Line = tuple[str, Array]
"""A feature's kind, and its points as x + iy."""


def _make_line(kind: str, line: Array) -> Line:
    corners = np.array([-20 - 15j, 20 - 15j, 20 + 15j, -20 + 15j])
    return kind, line.mean() + corners if kind == "pad" else line


def spread_out(count: int, kinds: tuple[str, ...]) -> list[Line]:
    """Two roads in the north-east corner, and the others in rows across the southern half."""
    wave = np.linspace(0, 280, 5) + 10j * np.array([0, 1, 0, -1, 0])
    corner = [("road", 3400 - 1j * south + wave) for south in (330, 430)]
    starts = (80 + 330 * (n % 12) - 1j * (4000 - 48 * (n // 12)) for n in range(count - 2))
    return corner + [_make_line(kinds[n % len(kinds)], at + wave) for n, at in enumerate(starts)]


def crossing(count: int, kinds: tuple[str, ...]) -> list[Line]:
    """Lines of 2 km in all directions. Each crosses about a third of the others."""
    random, wave = np.random.default_rng(1), np.linspace(-1000, 1000, 7) + 40j * (np.arange(7) % 2)
    places = (
        random.uniform(1100, 3000, 2) @ (1, -1j) + wave * np.exp(2j * np.pi * random.random())
        for _ in range(count)
    )
    return [_make_line(kinds[n % len(kinds)], line) for n, line in enumerate(places)]


def load(folder: Path, lines: list[Line]) -> None:
    """Load a project of rolling plains with these features."""
    y, x = np.indices((TILES, TILES))
    Image.fromarray((60 + 4 * np.sin(x / 2) + 4 * np.cos(y / 3) + y).astype(np.uint8)).save(
        folder / "height.png"
    )
    tables = [f"grid = {{ tile_size = {METRES / TILES}, height_scale = 400 }}"]
    for n, (kind, line) in enumerate(lines):
        points = np.column_stack([line.real, line.imag]).round(2).tolist()
        tables += [f'[features.f{n:03}]\nkind = "{kind}"\npoints = {points}']
        tables += [f"{key} = {value}" for key, value in KEYS.get(kind, {}).items()]
    (folder / "world.toml").write_text("\n".join(tables))
    bpy.ops.tilegen.load_project(filepath=str(folder / "world.toml"))


def build(folder: Path, lines: list[Line], is_drawn: bool = False) -> None:
    """Generate in a new file. If `is_drawn`, the features are Bézier curves of no project."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    load(folder, [] if is_drawn else lines)
    for n, (kind, line) in enumerate(lines if is_drawn else ()):
        curve = bpy.data.objects.new(f"f{n:03}", bpy.data.curves.new(f"f{n:03}", "CURVE"))
        spline = curve.data.splines.new("BEZIER")
        spline.bezier_points.add(len(line) - 1)
        for point, place in zip(spline.bezier_points, line.tolist(), strict=True):
            point.co = place.real, place.imag, 0
            point.handle_left_type = point.handle_right_type = "AUTO"
        curve["tilegen_feature"] = {"kind": kind, **KEYS.get(kind, {})}
        bpy.context.scene.collection.objects.link(curve)
    bpy.ops.tilegen.generate()


def stroke(tile: tuple[int, int], _: Path) -> tuple[float, float]:
    """Paint one tile; then paint it otherwise."""
    return paint_types(tile, tile, "desert", "forest")[1]


def move_point(_: Path) -> tuple[float, float]:
    spline = bpy.data.objects["f000"].data.splines[0]
    (spline.bezier_points or spline.points)[2].co.y += 5
    return cost(bpy.ops.tilegen.update)


EDITS: dict[str, Callable[[Path], tuple[float, float]]] = {
    "Update a pixel in a corner": partial(update, (1, 1), 3),
    "Move a road's point": move_point,
    "Regenerate in a corner": partial(regenerate, "tile_x01_y01"),
    "A stroke in a corner": partial(stroke, (1, 1)),
    "A stroke under two roads": partial(stroke, (13, 1)),
}


def _report(name: str, few: float, many: float, most: int) -> None:
    print(f"{name:<44}{few * 1e3:7.0f}{many * 1e3:7.0f} ms{many / few:6.1f}x (at most {most}x)")


def _time_edits(lines: list[Line], is_drawn: bool) -> list[float]:
    with tempfile.TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        build(folder := Path(name), lines, is_drawn)
        times = ([edit(folder)[0] for _ in range(ROUNDS)] for edit in EDITS.values())
        return [float(np.median(each)) for each in times]


def compare_edits() -> None:
    for mix, is_drawn in (("roads", True), ("roads", False), ("mixed", False)):
        print(f"Among 5 and 500, {mix}, {'as Bézier curves' if is_drawn else 'from a project'}")
        few, many = (_time_edits(spread_out(count, MIXES[mix]), is_drawn) for count in (5, 500))
        for name, *pair in zip(EDITS, few, many, strict=True):
            _report(f"  {name}", pair[0], pair[1], 2)


def _time_laying(lines: list[Line]) -> float:
    """Return the seconds of the Update that lays these features on land that stands."""
    with tempfile.TemporaryDirectory() as name, redirect_stdout(io.StringIO()):
        build(folder := Path(name), [])
        load(folder, lines)
        return cost(bpy.ops.tilegen.update)[0]


def compare_crossing() -> None:
    _time_laying(crossing(5, MIXES["mixed"]))  # the textures are drawn once in each run
    for mix, kinds in MIXES.items():
        few, many = (_time_laying(crossing(count, kinds)) for count in (10, 100))
        _report(f"Laying 10 and 100 that cross, {mix}", few, many, 15)


def main() -> None:
    tilegen.register()
    print(f"Blender {bpy.app.version_string}")
    for name, compare in (("edits", compare_edits), ("crossing", compare_crossing)):
        if sys.argv[1:] in ([], [name]):
            compare()
    tilegen.unregister()


if __name__ == "__main__":
    main()
