"""Time the operators on the island, as ratios of the yardstick: python benchmarks/speed.py"""

import io
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from PIL import Image
from yardstick import yardstick_seconds

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))
import tilegen  # noqa: E402
from tilegen.blender.actions.action import run_as_action  # noqa: E402
from tilegen.blender.actions.regenerate import preview_variants  # noqa: E402
from tilegen.blender.data.outcome import Outcome  # noqa: E402
from tilegen.blender.paint.canvas import Canvas  # noqa: E402
from tilegen.blender.paint.item_stroke import ItemStroke  # noqa: E402
from tilegen.blender.paint.round_stroke import RoundStroke  # noqa: E402
from tilegen.blender.paint.shape_stroke import ShapeStroke  # noqa: E402
from tilegen.blender.paint.stroke import Stroke  # noqa: E402
from tilegen.blender.playtest.impact import dent_ground as push  # noqa: E402
from tilegen.blender.playtest.picking import pick_ground  # noqa: E402
from tilegen.blender.terrain.finding import require_terrain  # noqa: E402
from tilegen.geometry.round_brush import RoundBrush  # noqa: E402
from tilegen.land.rework.shaping import ShapeBrush  # noqa: E402
from tilegen.maps.brush import Brush  # noqa: E402
from tilegen.operators.base import BETWEEN_REDRAWS  # noqa: E402
from tilegen.operators.stages import generate_anew  # noqa: E402
from tilegen.playtest.drive import Strike  # noqa: E402
from tilegen.project.playtest_settings import PlaytestSettings  # noqa: E402
from tilegen.scatter.planting import ItemBrush  # noqa: E402
from tilegen.steps import Audience, Steps  # noqa: E402
from tilegen.viewport.drafts import ComingLand  # noqa: E402
from tilegen.viewport.relief_model import relief_model  # noqa: E402
from tilegen.viewport.round_strokes import compute_stroke_quads  # noqa: E402

ROAD = [(700 + 280 * n, -2300 - 120 * (n % 2) - 40 * n) for n in range(10)]
CAVE = [(1920 + 10 * (n % 2), -1500 + 50 * n) for n in range(5)]
ROUNDS = 5


def _clear() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def yardstick() -> float:
    _clear()
    return yardstick_seconds()


def generate(drainage: bool, scatter: bool) -> float:
    _clear()
    bpy.context.scene.tilegen.drainage, bpy.context.scene.tilegen.scatter = drainage, scatter
    return timed(bpy.ops.tilegen.generate)


def _generate_in_steps() -> Steps[Outcome]:
    """What a click on Generate runs, in a new file."""
    _clear()
    return run_as_action(generate_anew(bpy.context, Audience()))


def first_picture() -> float:
    """From the click to the first draft, less the drawing."""
    steps, coming = _generate_in_steps(), ComingLand()
    with closing(steps):
        return timed(lambda: next(each for each in steps if coming.take_in(each.sight)))


def longest_step() -> float:
    """Esc waits this long at most, after the operator's slice of work."""
    steps, coming, times = _generate_in_steps(), ComingLand(), [time.perf_counter()]
    for progress in steps:
        coming.take_in(progress.sight)
        times.append(time.perf_counter())
    return float(np.diff([*times, time.perf_counter()]).max())


def hundred_thousand_instances() -> float:
    """What they add to Generate, without drainage, whose own time would drown it."""
    bare = generate(False, False)
    _clear()
    panel = bpy.context.scene.tilegen
    panel.drainage = False
    for name in ("plains", "hills", "forest"):
        panel.shown_type = name
        bpy.ops.tilegen.add_rule(name=name, model="bush")
        panel.rule.spacing, panel.rule.density = 2, 230
    seconds = timed(bpy.ops.tilegen.generate)
    graph = bpy.context.evaluated_depsgraph_get()
    assert sum(each.is_instance for each in graph.object_instances) >= 100_000
    return seconds - bare


def regenerate(name: str) -> float:
    for obj in bpy.context.scene.objects:
        obj.select_set(obj.name == name)
    bpy.context.view_layer.update()  # or the operator would pay for the click that selected
    return timed(bpy.ops.tilegen.regenerate)


def six_previews(name: str) -> float:
    """All that Choose Variant does before it draws."""

    def pictures() -> None:
        previews = preview_variants([bpy.data.objects[name]])
        for wish in previews.list_wishes():
            relief_model(previews, previews.make_land(wish), 0)

    return timed(pictures)


def draft() -> float:
    """One move of the mouse that takes a wide stroke from corner to corner, less the drawing."""
    canvas = Canvas.of(require_terrain(bpy.context))
    stroke = Stroke(bpy.context, canvas, Brush("TYPE", 5, type="mountains"))
    stroke.drag_to((0.5, 0.5))

    def move() -> None:
        stroke.drag_to(canvas.find_place_along(np.array([4000, -5000, 1060]), np.array([0, 1, -1])))
        assert stroke.draft and stroke.draft.rect == canvas.rect
        canvas.place_heights(stroke.draft.rect, stroke.draft.heights)

    return timed(move)


def dab(stroke_of: Callable[[Any, Any], RoundStroke], brush: RoundBrush) -> float:
    """From the press on a corner of four tiles to what shows of it, less the drawing."""

    def press() -> None:
        (stroke := stroke_of(bpy.context, brush)).drag_to((8, 8))
        compute_stroke_quads(canvas, stroke)

    canvas = Canvas.of(require_terrain(bpy.context))
    return timed(press)


def release(**settings: object) -> float:
    """A dab on that corner, with all that follows the release: water, features and items."""
    for name, value in settings.items():
        setattr(bpy.context.window_manager.tilegen_brush, name, value)
    return timed(partial(bpy.ops.tilegen.paint, path=(2048, -2048) * 2))


def change_season(season: str) -> float:
    bpy.context.scene.tilegen.season = season
    return timed(bpy.ops.tilegen.generate)


def blenders_refresh() -> float:
    """What any change of one mesh costs, with no part of tilegen in it."""
    bpy.data.objects["tile_x07_y04"].data.update()
    return timed(bpy.context.view_layer.update)


def million_elevations() -> float:
    ground, places = tilegen.from_scene(), np.random.default_rng(0).uniform(0, 4096, (2, 10**6))
    return timed(partial(ground.elevation, places[0], -places[1]))


def impact(in_a_drive: bool) -> float:
    """On a corner of four tiles. The operator also renews their scatter."""
    terrain = require_terrain(bpy.context)
    point = pick_ground(terrain, np.array([2048.0, -2048, 900]), down := np.array([0, 0, -1.0]))
    assert point is not None
    if in_a_drive:
        return timed(partial(push, terrain, Strike(point, down), PlaytestSettings()))
    return timed(partial(bpy.ops.tilegen.impact, point=point))


@contextmanager
def island(times: int, more: str = "") -> Iterator[tuple[Path, float]]:
    """The island repeated that often each way, generated. Yields its folder and the seconds.

    `more` is added to its project file.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(ROOT / "presets" / "island", name, dirs_exist_ok=True))
        for picture in folder.glob("*.png"):
            pixels = np.array(Image.open(picture))
            Image.fromarray(np.tile(pixels, (times, times, 1)[: pixels.ndim])).save(picture)
        text = folder / "dispersion.txt"
        rows = [row for row in text.read_text().splitlines() if not row.startswith("#")]
        text.write_text("\n".join([" ".join([row] * times) for row in rows] * times))
        (folder / "world.toml").write_text((folder / "world.toml").read_text() + more)
        _clear()
        bpy.ops.tilegen.load_project(filepath=str(folder / "world.toml"))
        yield folder, timed(bpy.ops.tilegen.generate)


def village_and_fields() -> float:
    """What they add to Generate."""
    rules = {"town": ("houses", "chapels", "inns"), "farmland": ("farms",)}
    keys = (
        f"{k}.scatter.{e}.density = 0" for k, own in rules.items() for e in (*own, "barns", "sheds")
    )
    with (
        island(1) as (_, whole),
        island(1, "\n[types]\nfarmland.fields = 0\n" + "\n".join(keys)) as (_, bare),
    ):
        return whole - bare


def update(folder: Path, pixel: tuple[int, int], rise: int, color: tuple[int, ...] | None) -> float:
    """Repaint one pixel and update; then put it back."""
    originals = {path: path.read_bytes() for path in folder.glob("*.png")}
    height, terrain = (np.array(Image.open(folder / f"{n}.png")) for n in ("height", "terrain"))
    height[pixel[::-1]] += rise
    terrain[pixel[::-1]] = color or terrain[pixel[::-1]]
    Image.fromarray(height).save(folder / "height.png")
    Image.fromarray(terrain).save(folder / "terrain.png")
    seconds = timed(bpy.ops.tilegen.update)
    for path, data in originals.items():
        path.write_bytes(data)
    bpy.ops.tilegen.update()
    return seconds


def draw(kind: str, places: Sequence[tuple[int, int]], is_moved: bool, **keys: object) -> float:
    """Lay a feature on the island. If it `is_moved`, time only the move of one of its points."""
    line = bpy.data.curves.new(kind, "CURVE")
    points = line.splines.new("POLY").points
    points.add(len(places) - 1)
    for point, place in zip(points, places, strict=True):
        point.co = (*place, 0, 1)
    bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new(kind, line))
    bpy.ops.object.select_all(action="DESELECT")
    obj.select_set(True)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.tilegen.add_feature(kind=kind)
    obj["tilegen_feature"].update(keys)
    seconds = timed(bpy.ops.tilegen.update)
    if is_moved:
        points[3].co.y += 40
        seconds = timed(bpy.ops.tilegen.update)
    bpy.data.objects.remove(obj)
    bpy.ops.tilegen.update()
    return seconds


def _medians(cases: Mapping[str, Callable[[], float]]) -> dict[str, float]:
    # Cases take turns, so that a slow spell of the machine falls on all of them.
    rounds = [{name: case() for name, case in cases.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(each[name] for each in rounds) for name in cases}


def _edits() -> dict[str, float]:
    with island(1) as (folder, _):
        return _medians(
            {
                "Blender's own refresh": blenders_refresh,
                "Regenerate": partial(regenerate, "tile_x07_y04"),
                "Impact": partial(impact, False),
                "Impact in a drive": partial(impact, True),
                "Update: a level, by 30 m": partial(update, folder, (7, 4), 10, None),
                "Update: a mesa in a plain": partial(update, folder, (4, 10), 20, (192, 96, 48)),
                "Update: a mountain in a river": partial(update, folder, (8, 10), 45, (128,) * 3),
                "Update: a volcano in the sea": partial(update, folder, (2, 14), 40, (64, 32, 32)),
            }
        )


# Name: (measurement, the ratio that it should stay within). Each follows on the one before.
CASES: dict[str, tuple[Callable[[], float], float]] = {
    "yardstick": (yardstick, 1),
    "100,000 instances": (hundred_thousand_instances, 2),
    "The village and fields add": (village_and_fields, 0.5),
    "Generate's first picture": (first_picture, 0.5),
    "Generate's longest step": (longest_step, 0.4),
    "Generate, no drainage or scatter": (partial(generate, False, False), 1.2),
    "Regenerate, no drainage": (partial(regenerate, "tile_x07_y04"), 0.1),
    "Generate": (partial(generate, True, True), 5),
    "Regenerate a mountain tile": (partial(regenerate, "tile_x07_y04"), 0.1),
    "Regenerate a coast tile": (partial(regenerate, "tile_x05_y13"), 0.1),
    "Six previews of a mountain tile": (partial(six_previews, "tile_x07_y04"), 1),
    "The draft of a stroke": (draft, 0.05),
    "A dab of Shape": (partial(dab, ShapeStroke, ShapeBrush("RAISE", 30)), 0.1),
    "Its release": (partial(release, map="SHAPE"), 0.1),
    "A dab of Items": (partial(dab, ItemStroke, ItemBrush("ERASE", 30)), 0.1),
    "Its release, erasing": (partial(release, map="ITEMS", planting="ERASE"), 0.1),
    "Change to winter": (partial(change_season, "winter"), 2),
    "Change back to summer": (partial(change_season, "summer"), 2),
    "Move one point of a road": (partial(draw, "road", ROAD, True, tunnels=False), 0.5),
    "The same with its tunnels": (partial(draw, "road", ROAD, True), 1),
    "Route a road across the island": (partial(draw, "road", ROAD[::9], False, route="auto"), 1.2),
    "Add a cave of 200 m": (partial(draw, "cave", CAVE, False), 1),
    "Move one point of it": (partial(draw, "cave", CAVE, True), 1),
    "A million elevations": (million_elevations, 0.5),
}


def main() -> None:
    tilegen.register()
    with redirect_stdout(io.StringIO()):  # the operators' reports
        seconds = _medians({name: case for name, (case, _) in CASES.items()})
        edits = _edits()
    print(f"Blender {bpy.app.version_string}, median of {ROUNDS}")
    for name, (_, target) in CASES.items():
        ratio = seconds[name] / seconds["yardstick"]
        print(f"{name:<34}{seconds[name]:7.3f} s {ratio:6.2f}x  (at most {target}x)")
    wait = seconds["Generate's longest step"] + BETWEEN_REDRAWS
    print(f"{'Esc is heard within':<34}{wait:7.3f} s          (at most 0.25 s)")
    for name, taken in edits.items():
        limit = "  (at most 0.5x)" * name.startswith("Update")
        print(f"{name:<34}{taken:7.3f} s {taken / seconds['yardstick']:6.2f}x{limit}")
    tilegen.unregister()


if __name__ == "__main__":
    main()
