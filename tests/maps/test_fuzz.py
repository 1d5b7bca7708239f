"""Damaged files give values or our own error, and never take much memory on the way."""

import random
from itertools import product

import numpy as np
import pytest
from damage import add_conflict, change_bytes, change_value, fuzz
from encoders import write_bmp, write_exr, write_png, write_tiff
from libraries import LIBRARIES, skip_if_damage_crashes, start_from
from PIL import Image
from samples import read_world

from tilegen import InputError
from tilegen.project.project_file import read_project
from tilegen.project.settings import Settings

GRID = np.arange(12).reshape(3, 4) * 21
GEO = {33550: [0.001, 0.001, 0.0], 34735: [1, 1, 0, 1, 1024, 0, 1, 2], 42113: "21"}


def text(content):
    return lambda path: path.write_text(content)


def picture(mode, **options):
    return lambda path: Image.fromarray(GRID.astype("u1")).convert(mode).save(path, **options)


SAMPLES = {
    "height lzw.tif": lambda path: write_tiff(path, GRID.astype("f4"), ">", 5, 3, tags=GEO),
    "height tiled.tif": lambda path: write_tiff(path, GRID.astype("i2"), "<", 8, 2, True, True),
    "height palette.tif": picture("P", compression="packbits"),
    "height a.exr": lambda path: write_exr(path, {"Z": GRID.astype("f4")}),
    "height tiled.exr": lambda path: write_exr(path, dict.fromkeys("RGB", GRID.astype("f2")), 2),
    "height a.bmp": lambda path: write_bmp(path, GRID, 16, (0xF800, 0x7E0, 0x1F)),
    "height a.png": lambda path: write_png(path, GRID, 0),
    "height colour.png": lambda path: write_png(path, np.dstack([GRID] * 3), 2),
    "height palette.bmp": picture("P"),
    "height a.jpg": picture("RGB"),
    "height a.tga": picture("P", compression="tga_rle"),
    "height a.pgm": picture("L"),
    "height text.pgm": text("P2\n2 2\n# c\n9\n1 2\n3 4"),
    "height a.raw": lambda path: path.write_bytes(np.arange(16, dtype="f4").tobytes()),
    "height N44W072.hgt": lambda path: path.write_bytes(bytes(range(32))),
    "height a.asc": text("ncols 2\nnrows 2\nxllcorner 1\ncellsize .01\nNODATA_value -9\n1 2\n-9 4"),
    "height a.csv": text('Title\n;0;1\n0;"1,5";2\n1;3;4'),
    "terrain a.txt": text("Map\nw p h m\nw,p,h,m\nwphm"),
    "dispersion grid.txt": text(
        "Title\n;0;1;2;3\n" + "".join(f'{y};4/12;"2,5";-;1 200\n' for y in range(3))
    ),
    "dispersion table.txt": text("x,y,below,above\n0,0,1,2\n3,2,-4,+5\nTotal,,5,7"),
    "dictionary a.toml": text(
        '[bog]\ncolor = [1, 2, 3]\nletter = "b"\ndispersion = "1/2"\nparameters = { octaves = 3 }'
    ),
}


TEXTS = "asc", "csv", "txt", "toml"
PICTURES = [name for name in SAMPLES if name.endswith(("exr", "bmp", "png", "jpg", "tga"))]


@pytest.mark.parametrize(
    ("sample", "library"), [*product(SAMPLES, LIBRARIES[:1]), *product(PICTURES, LIBRARIES[1:])]
)
def test_only_our_error_comes_out(tmp_path, monkeypatch, sample, library):
    skip_if_damage_crashes(library, sample)
    start_from(library, monkeypatch)
    kind, name = sample.split()
    Image.new("L", (4, 3)).save(tmp_path / "height.png")
    SAMPLES[sample](path := tmp_path / name)

    def read():
        values = {"maps.height": str(tmp_path / "height.png"), "grid.resolution": 2}
        world = read_world(Settings.from_keys(values | {f"maps.{kind}": str(path)}))
        assert np.isfinite([world.level, world.below, world.above]).all()

    fuzz(path, change_bytes, read, 80, str(tmp_path))


PROJECT = """format = 2
seed = 1
[maps]
height = "height.png"
tiles = [2, 0]
[grid]
resolution = 2
sea_level = 3
symmetry = "none"
[look]
climate = "mine"
[climates.mine]
snow = 0.5
depths = "#102030"
plants = { conifer = "oak 3, birch" }
[tiles.x0_y0]
level = 4
type = "hills"
dispersion = "1/2"
variant = 2
[types.hills]
influence = 2
color = [1, 2, 3]
climate = "arid"
parameters = { octaves = 3 }
scatter.trees = { model = "oak", density = 4 }
[features.way]
kind = "road"
points = [[20, -20], [100, -30, 4]]
width = [4, 6]
[features.wood]
kind = "area"
type = "forest"
points = [[20, -20], [100, -30], [50, -90]]
[export]
low = 0
"""


@pytest.mark.parametrize("damage", [change_bytes, change_value, add_conflict])
def test_a_damaged_project_is_named(tmp_path, damage):
    Image.new("L", (4, 3)).save(tmp_path / "height.png")
    (path := tmp_path / "world.toml").write_text(PROJECT)

    def read():
        world = read_world(Settings.from_keys(read_project(path)))
        assert np.isfinite([world.level, world.below, world.above]).all()
        assert world.types_within() and b"<<<<<<<" not in path.read_bytes()

    fuzz(path, damage, read, 150, "conflict" if damage is add_conflict else str(tmp_path))


@pytest.mark.parametrize("sample", [name for name in SAMPLES if name.endswith(TEXTS)])
def test_a_conflict_in_a_map_is_refused(tmp_path, sample):
    kind, name = sample.split()
    Image.new("L", (4, 3)).save(tmp_path / "height.png")
    SAMPLES[sample](path := tmp_path / name)
    path.write_bytes(add_conflict(path.read_bytes(), random.Random(0)))
    values = {"maps.height": str(tmp_path / "height.png"), f"maps.{kind}": str(path)}
    with pytest.raises(InputError, match=rf"{name}, line \d.*conflict"):
        read_world(Settings.from_keys(values))


@pytest.mark.parametrize(
    ("features", "points", "message"),
    [(2, 2000, "Write TOML"), (500, 2, "Write TOML"), (501, 2, "501 f"), (2, 2001, "2,001 points")],
)
def test_a_long_project_is_counted_before_it_is_parsed(tmp_path, features, points, message):
    line = "points = [\n" + "[1, 2], # [3, 4],\n" * points + "]\nwidth = [1]\n"
    text = "".join(f"[features.f{n}]\n{line}" for n in range(features))
    (path := tmp_path / "world.toml").write_text("!\n" + text + "#" * 2**19)
    with pytest.raises(InputError, match=message):
        read_project(path)
