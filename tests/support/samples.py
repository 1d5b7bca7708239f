"""Worlds for the tests: the stored ones, and ones made on the spot."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from tilegen.export.play_field import make_field
from tilegen.export.stored_source import read_stored_land
from tilegen.maps.painted import PaintedMaps
from tilegen.maps.readers import Readers
from tilegen.maps.reading import read_painted
from tilegen.maps.world import World
from tilegen.pipeline.build import build
from tilegen.project.dictionary import read_dictionary
from tilegen.project.project_file import read_project
from tilegen.project.settings import Settings
from tilegen.steps import finish
from tilegen.stored.ground import make_terrain
from tilegen.stored.projects import make_land

ROOT = Path(__file__).resolve().parents[2]
COLORS = {
    "water": (0x20, 0x60, 0xC0),
    "plains": (0x80, 0xC0, 0x40),
    "hills": (0xC0, 0xA0, 0x40),
    "mountains": (0x80, 0x80, 0x80),
    "forest": (0x20, 0x60, 0x20),
    "desert": (0xE0, 0xD0, 0x80),
    "mesa": (0xC0, 0x60, 0x30),
    "town": (0xC0, 0x20, 0x20),
    "volcano": (0x40, 0x20, 0x20),
}
FARMLAND = 0xF0, 0xB0, 0x00


def project(name):
    preset = ROOT / "presets" / name / "world.toml"
    return preset if preset.exists() else ROOT / "tests" / "worlds" / name / "world.toml"


def usual_types():
    return read_dictionary()


def read_world(settings):
    return read_painted(settings, Readers()).world(settings)


def load(path, overrides=()):
    return read_world(Settings.from_keys(read_project(path) | dict(overrides)))


def land_of(world):
    return finish(build(world)).land


def heights_of(world):
    return land_of(world).heights


def terrain_of(world):
    """With its features, as `tilegen.build` gives it."""
    dispersion = np.dstack([world.below, world.above])
    painted = PaintedMaps(world.types, world.level, world.type_index, dispersion)
    land = finish(make_land(painted, world.settings, []))
    return make_terrain(land, lambda: make_field(read_stored_land(land)))[0]


def make_world(level, kind="mountains", below=0.0, above=0.0, types=None, **settings):
    settings = Settings(**{"resolution": 16} | settings)
    level, types = np.array(level, float), types or read_dictionary()
    names = [each.name for each in types]
    index = np.vectorize(names.index)(np.broadcast_to(kind, level.shape))
    below, above = (np.broadcast_to(side, level.shape).astype(float) for side in (below, above))
    return World(settings, types, index, level, below, above)


def write_project(folder, grey, kinds=None, dispersion=None, more="", resolution=16):
    """Maps and a project file in which one grey level is one metre."""
    grey = np.array(grey, np.uint8)
    Image.fromarray(grey).save(folder / "height.png")
    lines = [f"grid = {{ resolution = {resolution}, height_scale = 255 }}", more, "[maps]"]
    if kinds is not None:
        rgb = [[COLORS.get(name, name) for name in row] for row in kinds]
        Image.fromarray(np.array(rgb, np.uint8)).save(folder / "terrain.png")
        lines.append('terrain = "terrain.png"')
    if dispersion is not None:
        (folder / "dispersion.txt").write_text(dispersion)
        lines.append('dispersion = "dispersion.txt"')
    (folder / "world.toml").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder / "world.toml"


def extend_project(path, tables="", **grid):
    """Add tables to a file of `write_project`, and any keys that are not None to its grid."""
    keys = "".join(f"{k} = {json.dumps(v)}, " for k, v in grid.items() if v is not None)
    path.write_text(path.read_text().replace("grid = { ", "grid = { " + keys) + tables)
    return path


def write_hills(folder, columns=4, rows=4, **more):
    grey = 100 + 7 * np.arange(columns) + 11 * np.arange(rows)[:, None]
    dispersion = "\n".join([" ".join(["30/40"] * columns)] * rows)
    return write_project(folder, grey, [["hills"] * columns] * rows, dispersion, **more)


def repaint(folder, *pixels, grey=None, kind=None):
    """Change some (x, y) pixels of a project's maps, as a paint program would."""
    for name, value in (("height.png", grey), ("terrain.png", COLORS.get(kind, kind))):
        if value is not None:
            image = np.array(Image.open(folder / name))
            image[tuple(np.array(pixels).T[::-1])] = np.multiply(value, 257 ** (image.itemsize > 1))
            Image.fromarray(image).save(folder / name)


def write_country(folder, columns=7, rows=6, **more):
    """Hills that rise to the south-east, whose dispersion follows their type."""
    grey = 60 + 7 * np.arange(columns) + 9 * np.arange(rows)[:, None]
    return write_project(folder, grey, [["hills"] * columns] * rows, **more)


def copy_preset(name, folder, resolution):
    shutil.copytree(project(name).parent, folder, dirs_exist_ok=True)
    path = folder / "world.toml"
    text = re.sub(r"resolution = \d+", f"resolution = {resolution}", path.read_text())
    path.write_text(text)
    return path
