"""Damaged files give values or our own error, and never take much memory on the way.

FUZZ_SECONDS=60 runs each case for that long, with new damage.
"""

import os
import random
import time
import tracemalloc
from itertools import count, product

import numpy as np
import pytest
from encoders import write_bmp, write_exr, write_png, write_tiff
from libraries import LIBRARIES, skip_if_damage_crashes, start_from
from PIL import Image
from samples import read_world

from tilegen import InputError
from tilegen.project.project_file import read_project
from tilegen.project.settings import Settings

SECONDS = float(os.environ.get("FUZZ_SECONDS", 0))
GRID = np.arange(12).reshape(3, 4) * 21
GEO = {33550: [0.001, 0.001, 0.0], 34735: [1, 1, 0, 1, 1024, 0, 1, 2], 42113: "21"}
PIECES = [
    b"\0",
    b"\xff\xff\xff\x7f",
    b"\xff" * 8,
    b"\n",
    b" ",
    *b'- / , ; " # = [ . \\ 1e999 nan 99999999'.split(),
]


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
    "project a.toml": text(
        'seed = 1\n[maps]\nheight = "height.png"\ntiles = [2, 0]\n[tiles.x0_y0]\nlevel = 4\n'
        "[types.hills]\ninfluence = 2"
    ),
}


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        piece = chance.choice([chance.randbytes(1), chance.choice(PIECES), b""])
        data[at : at + chance.choice([len(piece), len(piece), 0, chance.randrange(9)])] = piece
    return data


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
    original, deadline = path.read_bytes(), time.monotonic() + SECONDS
    chance = random.Random(time.time() if SECONDS else 0)

    def read():
        values = {"maps.height": str(tmp_path / "height.png"), "grid.resolution": 2}
        own = read_project(path) if kind == "project" else {f"maps.{kind}": str(path)}
        return read_world(Settings.from_keys(values | own))

    assert read().level.size > 1
    tracemalloc.start()
    try:
        for round_ in count():
            if round_ > 80 and time.monotonic() > deadline:
                break
            path.write_bytes(data := damaged(original, chance))
            try:
                world = read()
            except InputError:
                pass
            except Exception as error:
                raise AssertionError(bytes(data)) from error
            else:
                assert np.isfinite([world.level, world.below, world.above]).all(), bytes(data)
            assert tracemalloc.get_traced_memory()[1] < 50 * 2**20, bytes(data)
    finally:
        tracemalloc.stop()
