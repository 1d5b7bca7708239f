"""Automatic roads between random points in hills and mountains: `python benchmarks/roads.py [N]`.

With `--pictures FOLDER`, it also draws each road on the shaded relief.
"""

import argparse
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

sys.path[:0] = [str(Path(__file__).parents[1] / each) for each in ("", "tests/support")]

from relief import shade  # noqa: E402
from samples import ROOT, land_of, load, make_world, project  # noqa: E402

from tilegen.features.common.course import Course  # noqa: E402
from tilegen.features.common.site import Site, compute_water_heights  # noqa: E402
from tilegen.features.grading import grade_courses  # noqa: E402
from tilegen.features.planning import plan_courses  # noqa: E402
from tilegen.features.roads.checks import check  # noqa: E402
from tilegen.look.channels import FEATURE_RISE  # noqa: E402
from tilegen.maps.world import World  # noqa: E402
from tilegen.numerics.arrays import Array  # noqa: E402
from tilegen.numerics.filters import grow  # noqa: E402
from tilegen.project.project_file import check_values  # noqa: E402
from tilegen.query.terrain import Terrain  # noqa: E402
from tilegen.steps import finish  # noqa: E402

GRADE = 15


def list_worlds() -> Iterator[World]:
    yield from (load(project(name), {}) for name in ("alpine_valley", "island"))
    for seed, kinds in enumerate((["mountains"], ["hills", "mountains"], ["hills"])):
        random, (y, x) = np.random.default_rng(seed), np.mgrid[:8, :8]
        level = 200 + 25 * x + 60 * np.sin(0.8 * y + seed) + random.normal(0, 15, x.shape)
        types = random.choice(kinds, (8, 8))[y // 2, x // 2]
        spread = np.where(types == "hills", 25, 70)
        yield make_world(level, types, spread, spread, resolution=64, seed=seed)


def choose_ends(world: World, is_dry: Array, random: np.random.Generator) -> list[list[float]]:
    """Return two dry places on hills or mountains, at least 200 m apart."""
    names, size = np.array([kind.name for kind in world.types]), world.settings.tile_size
    tiles = np.argwhere(np.isin(names[world.type_index], ("hills", "mountains")))
    while True:
        ends = tiles[random.integers(len(tiles), size=2)] + random.uniform(0.05, 0.95, (2, 2))
        rows, columns = (ends * world.settings.resolution).astype(int).T
        if is_dry[rows, columns].all() and np.hypot(*(ends[0] - ends[1])) * size > 200:
            return (ends[:, ::-1] * (size, -size)).tolist()


def draw_road(terrain: Terrain, depth: Array, road: Course, path: Path, title: str) -> None:
    picture = Image.fromarray(np.array(shade(terrain.heights, terrain.cell_size, depth)))
    pixels = np.conj(road.line) / terrain.cell_size
    middle = complex(*(np.add(e.min(), e.max()) / 2 for e in (pixels.real, pixels.imag)))
    half = max(np.ptp(pixels.real), np.ptp(pixels.imag)) / 2 + 15
    box = np.rint(np.add([middle.real, middle.imag] * 2, np.repeat([-half, half], 2)))
    picture = picture.crop(box.astype(int).tolist()).resize((480, 480), Image.Resampling.BICUBIC)
    pen, pixels = ImageDraw.Draw(picture), (pixels - complex(*box[:2]) + 0.5 + 0.5j) * 240 / half
    for start, end, bridge in zip(pixels, pixels[1:], road["bridge"], strict=False):
        pen.line([start.real, start.imag, end.real, end.imag], "yellow" if bridge else "red")
    pen.text((4, 2), title, "blue")
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=100)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--pictures", type=Path)
    arguments, rows, worlds = parser.parse_args(), [], list(list_worlds())
    for world in worlds:
        land, random = land_of(world), np.random.default_rng(arguments.seed)
        water = compute_water_heights(world, land.heights, land.water.depth)
        cell, is_dry = (
            world.settings.tile_size / world.settings.resolution,
            ~grow(water > -np.inf, 3),
        )
        for _ in range(arguments.count // len(worlds)):
            table = {"kind": "road", "route": "auto", "max_grade": GRADE, "tunnels": False}
            table["points"] = choose_ends(world, is_dry, random)
            changes = check_values({"features": {"it": table}}, "benchmark", ROOT)
            own = replace(
                world, settings=replace(world.settings, changes=changes, link_towns=False)
            )
            started = time.process_time()
            road = finish(plan_courses(Site.from_land(own, land)))["it"]
            seconds = time.process_time() - started
            layers = grade_courses(own, [road], land.rect, land.heights, 0 * land.heights, water)
            terrain = Terrain(land.heights + layers[FEATURE_RISE], cell)
            verdict, (x, y, z) = check(road, terrain), road.points.T
            up = z - terrain.elevation(x, y)
            rows.append((verdict.met, up[[0, -1]].max(), road["bridge"].mean(), up.max(), seconds))
            if not verdict.met:
                print(len(rows), verdict.report)
            if arguments.pictures:
                path = arguments.pictures / f"{len(rows):03d}.png"
                draw_road(terrain, land.water.depth, road, path, f"{len(rows)} {verdict.report}")
    met, ends, bridged, piers, seconds = np.array(rows).T
    print(f"{met.sum():.0f} of {len(rows)} met")
    print(f"An end is at most {ends.max():.2f} m up (road {ends.argmax() + 1})")
    print(f"At most {bridged.max():.0%} is on bridges (road {bridged.argmax() + 1})")
    print(f"The highest is {piers.max():.0f} m over the ground (road {piers.argmax() + 1})")
    print(f"Planning takes {np.median(seconds):.2f} s, and at most {seconds.max():.2f} s")


if __name__ == "__main__":
    main()
