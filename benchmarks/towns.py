"""Random towns on flats, slopes and shores: `python benchmarks/towns.py [N]`.

Each is judged from what Blender shows. With `--pictures FOLDER`, it is rendered from the air too.
"""

import argparse
import io
import sys
import tempfile
from collections import Counter
from contextlib import redirect_stdout
from pathlib import Path

import bpy
import numpy as np
from mathutils import Vector

sys.path[:0] = [str(Path(__file__).parents[1] / each) for each in ("", "tests/support")]

import scenes  # noqa: E402
import villages  # noqa: E402
from scattered import places  # noqa: E402

import tilegen  # noqa: E402
from tilegen.blender.look.render import render_png  # noqa: E402

NEAR_METRES = 330
"""From the well. A farm beyond that is not walked to."""


def render_from_air(path: Path) -> None:
    bpy.ops.tilegen.set_up_render()
    scene, middle = bpy.context.scene, Vector(np.median(places("house"), axis=0))
    scene.camera.location, scene.camera.data.lens = middle + Vector((-60, -150, 110)), 32
    scene.camera.rotation_euler = (middle - scene.camera.location).to_track_quat("-Z").to_euler()
    scene.render.resolution_x, scene.render.resolution_y = 520, 330
    render_png(scene, path, 3)


def judge(seed: int, pictures: Path | None) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        scenes.generate(villages.write_random_town(Path(folder), seed))
        faults, roads = villages.list_faults(NEAR_METRES), tilegen.from_scene().features
        if pictures and len(places("house")):
            render_from_air(pictures / f"{seed:03d}.png")
    streets = {name: each for name, each in roads.items() if " street " in name}
    broken, homes = [each.report for each in streets.values() if not each.met], places("house")
    place = villages.PLACES[seed % len(villages.PLACES)]
    print(f"{seed} ({place}): {len(homes)} houses, {len(streets)} streets", faults or "", *broken)
    yards = bpy.data.objects.get("Yards")
    counts = {
        "towns": 1,
        "sound towns": not faults,
        "buildings": len(places(*villages.BUILDINGS)),
        "streets": len(streets),
        "streets that break their promise": len(broken),
        "shores with a quay": place == "shore"
        and bool(yards)
        and "Masonry" in yards.data.materials,
        "streams with a bridge": place == "stream" and "Bridges" in bpy.data.objects,
    }
    return Counter(counts | {name: len(each) or 1 for name, each in faults.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pictures", type=Path)
    arguments = parser.parse_args()
    tilegen.register()
    seeds = range(arguments.seed, arguments.seed + arguments.count)
    total = sum((judge(seed, arguments.pictures) for seed in seeds), Counter[str]())
    print(", ".join(f"{count} {name}" for name, count in total.items()))
    tilegen.unregister()


if __name__ == "__main__":
    main()
