"""How reading grows with size, and how soon too much is refused: python benchmarks/reading.py

With --large it reads the largest sources instead, each in a process of its own.
"""

import gzip
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests/support")]
from encoders import write_exr, write_png, write_tiff  # noqa: E402

from tilegen import InputError  # noqa: E402
from tilegen.maps.readers import Readers  # noqa: E402
from tilegen.maps.reading import read_painted  # noqa: E402
from tilegen.maps.texture_folder import read_map  # noqa: E402
from tilegen.numerics.arrays import Array  # noqa: E402
from tilegen.project.project_file import read_project  # noqa: E402
from tilegen.project.settings import Settings  # noqa: E402
from tilegen.stored.folder import read_files  # noqa: E402

MEMORY_CAP = 2 * 2**30
PALETTE = np.array([(32, 96, 192), (128, 192, 64), (192, 160, 64), (128, 128, 128)], np.uint8)


def _land(side: int) -> Array:
    axis = np.linspace(0, 20, side)
    noise = np.random.default_rng(0).uniform(0, 9, (side, side))
    return (1000 + 900 * np.sin(axis)[:, None] * np.cos(axis) + noise).astype(np.float32)


def _smooth_types(path: Path, land: Array) -> None:
    sharp = Image.fromarray(PALETTE[(land // 500).astype(int)])
    sharp.resize((len(land) - 7,) * 2, Image.Resampling.BILINEAR).save(path)


def _esri(path: Path, land: Array) -> None:
    np.savetxt(path, land, "%.1f", header=f"ncols {len(land)}\nnrows {len(land)}", comments="")


# File name: (the key that it is given as, its usual side, its writer)
FORMATS: dict[str, tuple[str, int, Callable[[Path, Array], object]]] = {
    "16-bit.png": ("height", 1024, lambda path, land: write_png(path, 30 * land, 0)),
    "lzw.tif": (
        "height",
        1024,
        lambda p, land: Image.fromarray(land).save(p, compression="tiff_lzw"),
    ),
    "float.exr": ("height", 1024, lambda path, land: write_exr(path, {"Y": land})),
    "16-bit.raw": ("height", 1024, lambda path, land: (30 * land).astype("<u2").tofile(path)),
    "esri.asc": ("height", 1024, _esri),
    "numbers.txt": ("height", 1024, lambda path, land: np.savetxt(path, land, "%.1f")),
    "smooth types.png": ("terrain", 1024, _smooth_types),
    "dispersion.txt": ("dispersion", 40, lambda path, land: np.savetxt(path, land, "4/%.1f")),
}


def _sparse(path: Path, size: int) -> None:
    with path.open("wb") as file:
        file.truncate(size)


def _pad(path: Path, start: str, megabytes: int) -> None:
    path.write_text(start + "1" * 4096)
    os.truncate(path, megabytes * 2**20)


def _write_bomb(path: Path, start: bytes) -> None:
    with gzip.open(path, "wb", 1) as file:
        file.writelines([start, *[bytes(2**24)] * 64])


TINY = np.zeros((2, 2), np.float32)
OVERSIZED: dict[str, tuple[str, Callable[[Path], object]]] = {
    "60000.png": ("height", lambda path: write_png(path, TINY, 0, (60000, 60000))),
    "60000.tif": ("height", lambda p: write_tiff(p, TINY, tags={256: [60000], 257: [60000]})),
    "5 million lines.xyz": ("height", lambda path: path.write_text("1 2 3\n" * 5_000_000)),
    "8 GB.raw": ("height", lambda path: _sparse(path, 2**33)),
    "60000.asc": ("height", lambda path: path.write_text("ncols 60000\nnrows 60000\n1 2 3")),
    "120 MB in one line.txt": ("height", lambda path: path.write_text("1 " * 60_000_000)),
    "4 MB dispersion.txt": ("dispersion", lambda p: p.write_text(("1;2, " * 800 + "\n") * 1000)),
    "4 MB letters.txt": ("terrain", lambda path: path.write_text(("w" * 2000 + "\n") * 2000)),
    "16385.png": ("height", lambda path: write_png(path, TINY, 0, (16385, 16385))),
    "65537 wide.png": ("height", lambda path: write_png(path, TINY, 0, (65537, 2))),
    "16385 types.png": ("terrain", lambda path: write_png(path, TINY, 0, (16385, 16385))),
    "4098 stamp.png": ("stamp", lambda path: write_png(path, TINY, 0, (4098, 4098))),
    "4098 texture.png": ("texture", lambda path: write_png(path, TINY, 0, (4098, 4098))),
    "4098 direct.png": ("direct", lambda path: write_png(path, TINY, 0, (4098, 4098))),
    "1 GB block.tif": (
        "height",
        lambda p: write_tiff(p, TINY, compression=8, tags={n: [16000] for n in (256, 257, 278)}),
    ),
    "129 MB.asc": ("height", lambda path: _pad(path, "ncols 2\nnrows 2\n", 129)),
    "129 MB.txt": ("height", lambda path: _pad(path, "1 " * 3000, 129)),
    "257 MB.xyz": ("height", lambda path: _pad(path, "1 2 3\n" * 999, 257)),
    "5 MB dispersion.txt": ("dispersion", lambda path: _pad(path, "1 " * 3000, 5)),
    "200,001 lines.txt": ("terrain", lambda path: path.write_text("w\n" * 200_001)),
    "33 MB dictionary.toml": ("dictionary", lambda path: _pad(path, "", 33)),
    "60,000 types dictionary.toml": (
        "dictionary",
        lambda p: p.write_text("".join(f"[t{n}]\ncolor = [1, 2, 3]\n" for n in range(60_000))),
    ),
    "33 MB project.toml": ("project", lambda path: _pad(path, "", 33)),
}
_ROAD = '[features.r{}]\nkind = "road"\npoints = [\n{}]\n'
_LINE = ("[1000.25, -1000.25], [2000.25, -2000.25], " * 10 + "\n") * 100
PROJECTS = {
    "16,512 tiles": "maps.tiles = [129, 128]\ngrid.resolution = 2",
    "65,792 tiles in regions": "maps.tiles = [257, 256]",
    "41 million vertices": "maps.tiles = [99, 99]",
    "200,001 lines": "#\n" * 200_001,
    "a line of 1,000,001": "#" * 1_000_001,
    "65 types": "".join(f"types.t{n}.color = [1, 2, {n}]\n" for n in range(65)),
    "60,000 types": "".join(f"types.t{n}.color = [1, 2, 3]\n" for n in range(60_000)),
    "a name of 49": f"types.{'t' * 49}.color = [1, 2, 3]",
    "33 rules": "".join(f"types.hills.scatter.r{n}.density = 1\n" for n in range(33)),
    "60,000 rules": "".join(f"types.hills.scatter.r{n}.density = 1\n" for n in range(60_000)),
    "60,000 climates": "".join(f"climates.c{n}.snow = 1\n" for n in range(60_000)),
    "33 climates": "".join(f"climates.c{n}.snow = 1\n" for n in range(33)),
    "501 features": "".join(_ROAD.format(n, "[0, 0], [9, -9]") for n in range(501)),
    "501 long features": "".join(_ROAD.format(n, _LINE) for n in range(501)),
    "2,020 points": _ROAD.format(0, _LINE + _LINE[: _LINE.index("\n")]),
    "1,400,000 points": _ROAD.format(0, _LINE * 700),
    "a resolution of 513": "grid.resolution = 513",
    "a tile of 101 km": "grid.tile_size = 101000",
    "100,001 erosion steps": "erosion.steps = 100001",
}
OVERSIZED |= {
    f"{name}.toml": ("project", partial(Path.write_text, data=f'maps.height = "small.png"\n{text}'))
    for name, text in PROJECTS.items()
}
_TILE = b'{"layers": [".tilegen_generated"]}\n'
OVERSIZED |= {
    "1 GB tile/tile_x00_y00.gz": ("land", partial(_write_bomb, start=_TILE)),
    "1 GB line/tile_x00_y00.gz": ("land", partial(_write_bomb, start=b"")),
    "1 GB survey/survey.gz": ("land", partial(_write_bomb, start=b'{"cells": [16384, 16384]}\n')),
    "33 MB index/land.json": ("land", lambda path: _pad(path, "{", 33)),
    "1 GB course/feature_a_00000000.txt": ("land", lambda path: _sparse(path, 2**30)),
}


def _try_reading(folder: Path, kind: str, path: Path) -> None:
    values: dict[str, object] = {"maps.height": str(folder / "small.png")}
    if kind == "land":
        read_files(path.parent)
    elif kind == "texture":
        read_map(path)
    elif kind == "project":
        values = read_project(path)
    elif kind == "stamp":
        stamp = {"kind": "stamp", "points": [[9, -9], [99, -9]], "picture": str(path)}
        values |= {f"features.it.{key}": value for key, value in stamp.items()}
    elif kind == "direct":
        values = {"maps.height": str(path), "maps.direct": True}
    else:
        values[f"maps.{kind}"] = str(path)
    settings = Settings.from_keys(values)
    read_painted(settings, Readers(in_regions="in regions" in path.name)).world(settings)


def _read(folder: Path, kind: str, path: Path, **more: object) -> float:
    values = {"maps.height": str(folder / "small.png"), f"maps.{kind}": str(path)}
    started = time.perf_counter()
    settings = Settings.from_keys(values | {f"maps.{key}": each for key, each in more.items()})
    read_painted(settings, Readers()).world(settings)
    return time.perf_counter() - started


def _write_largest(path: Path) -> None:
    if path.suffix == ".xyz":
        heights = _land(2000).round(2).tolist()
        with path.open("w") as file:
            for y, row in enumerate(heights):
                file.writelines(
                    f"{412000 + x}.50 {5310000 - y}.50 {z:.2f}\n" for x, z in enumerate(row)
                )
        return
    wave = (500 + 400 * np.sin(np.linspace(0, 20, 16384))).astype(np.float32)
    land = np.add.outer(wave, wave)
    if path.suffix == ".r32":
        land.tofile(path)
    elif "float" in path.name:
        Image.fromarray(land).save(path)
    elif "RGB" in path.name:
        Image.fromarray((land / 8).astype(np.uint8)).convert("RGB").save(path, compress_level=1)
    else:
        Image.fromarray(land.astype(np.uint16)).save(path, compress_level=1, compression="tiff_lzw")


def _read_largest(path: Path) -> str:
    seconds = _read(path.parent, "height", path, tiles=[16, 16])
    return f"{seconds:5.1f} s, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GB"


def largest() -> None:
    for file in ("16-bit.png", "RGB.png", "float.tif", "lzw.tif", "float.r32", "4 million.xyz"):
        with (
            tempfile.TemporaryDirectory() as name,
            ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
        ):
            pool.submit(_write_largest, Path(name) / file).result()
            print(f"{file:<24}{pool.submit(_read_largest, Path(name) / file).result()} (at most 2)")


def main() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        Image.new("L", (16, 16)).save(folder / "small.png")
        for file, (kind, usual, write) in FORMATS.items():
            seconds = []
            for side in (usual, round(usual * 10**0.5)):
                write(folder / file, _land(side))
                seconds.append(
                    min(_read(folder, kind, folder / file, tiles=[16, 16]) for _ in "ab")
                )
            ratio = seconds[1] / seconds[0]
            print(
                f"{file:<24}{seconds[0]:7.3f} s; ten times the pixels take {ratio:.1f} times that"
            )
        for file, (kind, make) in OVERSIZED.items():
            (path := folder / file).parent.mkdir(exist_ok=True)
            make(path)
            started, verdict = time.perf_counter(), "READ"
            try:
                _try_reading(folder, kind, path)
            except InputError as error:
                verdict = f"refused: {str(error).removeprefix(str(path)).strip(',: ')[:60]}"
            print(f"{file:<36}{time.perf_counter() - started:5.2f} s (at most 2), {verdict}")
            path.unlink()


if __name__ == "__main__":
    largest() if "--large" in sys.argv else main()
