"""Random caves and tunnels: `python benchmarks/caves.py [N]`.

Each is drawn alone into standing land, and judged from the meshes that Blender shows. With
`--pictures FOLDER`, its mouth is rendered too.
"""

import argparse
import io
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import bpy
import numpy as np
from growth import cost
from mathutils import Vector

sys.path[:0] = [str(Path(__file__).parents[1] / each) for each in ("", "tests/support")]

import hollows  # noqa: E402
from curves import curve  # noqa: E402
from samples import write_project  # noqa: E402

import tilegen  # noqa: E402
from tilegen.blender.look.render import render_png  # noqa: E402
from tilegen.numerics.arrays import Array  # noqa: E402
from tilegen.query.terrain import Terrain  # noqa: E402

SIDE, WORLDS = 5, 5


def build_world(seed: int) -> None:
    """Generate ridges and valleys of hills, mountains and mesas, on tiles of 128 or 256 m."""
    random, (y, x) = np.random.default_rng(seed), np.mgrid[:SIDE, :SIDE]
    grey = 100 + 45 * np.sin(2.1 * x + 1.3 * y + seed) + random.normal(0, 12, x.shape)
    kinds = random.choice(["hills", "mountains", "forest", "mesa"], x.shape)[y // 2, x // 2]
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with tempfile.TemporaryDirectory() as folder:
        project = write_project(Path(folder), grey, kinds, more=f"seed = {seed}", resolution=64)
        bpy.ops.tilegen.load_project(filepath=str(project))
        bpy.context.scene.tilegen.tile_size = 128 * (1 + seed % 2)
        bpy.ops.tilegen.generate()


def draw_lines(ground: Terrain, random: np.random.Generator, is_road: bool) -> Iterator[Array]:
    """Yield bent lines from dry ground across a tile's border, with a hill over most of each."""
    width = ground.bounds[1, 0]
    while True:
        way = np.exp(2j * np.pi * random.random()) * random.uniform(60, 250) * (1 + is_road)
        shares = np.linspace(0, 1, 41)
        line = random.uniform(0, width, 2) @ (1, -1j) + way * shares
        line += way * 1j * random.uniform(-0.15, 0.15) * np.sin(np.pi * shares)
        z = np.asarray(ground.elevation(line.real, line.imag))
        shore = line[[0, -1], None] + np.outer((0, 6, 12), 1j ** np.arange(0, 4, 0.5)).ravel()
        is_dry = np.isnan(ground.water_level(shore.real, shore.imag)).all()
        tiles = np.conj(line[[0, -1]]) / (width / SIDE)
        crosses = np.ptp(tiles.real // 1) + np.ptp(tiles.imag // 1) > 0
        if not (crosses and is_dry and np.isfinite(ground.elevation(shore.real, shore.imag)).all()):
            continue
        over = z - np.linspace(z[0], z[-1], len(z))
        is_through = abs(z[-1] - z[0]) < 0.07 * abs(way) and over[8:-8].min() > 12
        if is_through and over.max() > 45 if is_road else is_through or (z - z[0])[8:].min() > 12:
            yield line[::10]


def render_mouth(line: Array, ground: Terrain, path: Path) -> None:
    bpy.ops.tilegen.set_up_render()
    scene, ahead = bpy.context.scene, (line[5] - line[0]) / np.linalg.norm(line[5] - line[0])
    eye = line[3] - 24 * ahead + 6 * np.cross(ahead, (0, 0, 1))
    eye[2] = np.fmax(ground.elevation(*eye[:2]) + 2, line[3, 2] + 4)
    scene.camera.location, scene.camera.data.lens, scene.camera.data.clip_start = eye, 28, 0.25
    scene.camera.rotation_euler = Vector(line[3] + (0, 0, 2) - eye).to_track_quat("-Z").to_euler()
    scene.render.resolution_x, scene.render.resolution_y = 390, 260
    render_png(scene, path, 3)


def judge(number: int, line: Array, keys: dict[str, object], pictures: Path | None) -> list[float]:
    """Return whether it is met, its open edges and leaks, and the metres that a walker lacks."""
    with redirect_stdout(io.StringIO()):
        drawn = curve("it", [(each.real, each.imag, 0) for each in line], kind=keys["kind"])
        drawn["tilegen_feature"].update(keys)
        seconds = cost(bpy.ops.tilegen.update)[0]
        ground, shown = tilegen.from_scene(), hollows.read_shown_ground()
        way = hollows.select_roofed(ground, "it")
        found = len(hollows.find_open_edges(*shown)), hollows.count_leaks(*shown, way)
        short, feature = hollows.walk_along(hollows.make_walker(), way), ground.features["it"]
        if pictures:
            render_mouth(way, ground, pictures / f"{number:03d}.png")
        bpy.data.objects.remove(drawn)
        bpy.ops.tilegen.update()
    if not feature.met or any(found) or short > 1:
        print(f"{number}: {keys} {feature.report}; {found} gaps; {short:.0f} m short")
    return [feature.met, *found, short, seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pictures", type=Path)
    arguments, rows = parser.parse_args(), list[list[float]]()
    warnings.simplefilter("ignore")
    tilegen.register()
    for seed in range(arguments.seed, arguments.seed + WORLDS):
        with redirect_stdout(io.StringIO()):
            build_world(seed)
        ground, random = tilegen.from_scene(), np.random.default_rng(seed)
        for _ in range(arguments.count // WORLDS):
            keys: dict[str, object] = {"kind": "cave"}
            if is_road := len(rows) % 3 == 2:
                keys = {"kind": "road", "surface": str(random.choice(["asphalt", "gravel"]))}
            elif random.random() < 0.5:
                keys |= {"width": random.uniform(2.5, 12), "height": random.uniform(2.2, 6)}
            line = next(draw_lines(ground, random, is_road))
            rows.append(judge(len(rows) + 1, line, keys, arguments.pictures))
    met, edges, leaks, short, seconds = np.array(rows).T
    print(f"Of {len(rows)}, {met.sum():.0f} are met and {(short < 1).sum()} are walked through")
    print(f"{(edges > 0).sum()} have an open edge, and {(leaks > 0).sum()} let a ray into the rock")
    print(f"Adding one takes {np.median(seconds):.2f} s, and at most {seconds.max():.2f} s")
    tilegen.unregister()


if __name__ == "__main__":
    main()
