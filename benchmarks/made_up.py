"""Made-up maps, built with the default settings: `python benchmarks/made_up.py [N]`.

N is the number of seeds for each layout. With `--pictures FOLDER`, their shaded maps are saved.
"""

import argparse
import os
import sys
from pathlib import Path

import bpy
import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import tilegen
from tilegen.blender.actions.action import run_as_action
from tilegen.blender.actions.commands import Request, generate_from_maps
from tilegen.blender.actions.project_files import start_made_up_maps
from tilegen.blender.data.outcome import Outcome
from tilegen.blender.project.panel_settings import read_panel_settings
from tilegen.maps.layouts import LAYOUTS
from tilegen.maps.made_up import USUAL_METRES, MadeUp, make_up_maps
from tilegen.steps import Steps, finish


def build(made_up: MadeUp) -> Steps[Outcome]:
    start_made_up_maps(scene := bpy.context.scene, made_up)
    return (yield from generate_from_maps(scene, None, Request(read_panel_settings(scene))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=8)
    parser.add_argument("--seed", type=int, default=1, help="the first")
    parser.add_argument("--size", type=float, default=USUAL_METRES)
    parser.add_argument("--pictures", type=Path)
    given = parser.parse_args()
    tilegen.register()
    for layout in LAYOUTS:
        grounds = []
        for seed in range(given.seed, given.seed + given.count):
            bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
            made_up = make_up_maps(layout, seed, given.size)
            warnings = finish(run_as_action(build(made_up))).warnings
            ground, towns = tilegen.from_scene(), (made_up.names == "town").sum()
            links = sum(name.startswith("town link") for name in ground.features)
            print(f"{layout} {seed}: {towns} villages, {links} links", *warnings, flush=True)
            grounds.append(ground.heights.ravel())
            if given.pictures:
                bpy.ops.tilegen.save_shaded_map(filepath=f"{given.pictures}/{layout}_{seed}.png")
        if len(grounds) > 1:
            most = np.triu(np.corrcoef(grounds), 1).max()
            print(f"{layout}: the greatest correlation of two is {most:.2f}", flush=True)


if __name__ == "__main__":
    main()
    os._exit(0)  # bpy can hang in a normal exit
