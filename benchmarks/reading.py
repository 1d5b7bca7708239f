"""How reading grows with size, and how soon too much is refused: python benchmarks/reading.py

With --large it reads the largest sources instead, each in a process of its own.
"""

import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "tests/support")]
from encoders import write_exr, write_png, write_tiff  # noqa: E402

from tilegen import InputError  # noqa: E402
from tilegen.maps.readers import Readers  # noqa: E402
from tilegen.maps.reading import read_painted  # noqa: E402
from tilegen.numerics.arrays import Array  # noqa: E402
from tilegen.project.settings import Settings  # noqa: E402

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


TINY = np.zeros((2, 2), np.float32)
OVERSIZED: dict[str, tuple[str, Callable[[Path], object]]] = {
    "1024.png": ("height", lambda path: Image.new("L", (1024, 1024)).save(path)),
    "60000.png": ("height", lambda path: write_png(path, TINY, 0, (60000, 60000))),
    "60000.tif": ("height", lambda p: write_tiff(p, TINY, tags={256: [60000], 257: [60000]})),
    "5 million lines.xyz": ("height", lambda path: path.write_text("1 2 3\n" * 5_000_000)),
    "8 GB.raw": ("height", lambda path: _sparse(path, 2**33)),
    "64 MB.raw": ("height", lambda path: _sparse(path, 2**26)),
    "60000.asc": ("height", lambda path: path.write_text("ncols 60000\nnrows 60000\n1 2 3")),
    "120 MB.txt": ("height", lambda path: path.write_text(("1.5 " * 6000 + "\n") * 5000)),
    "120 MB in one line.txt": ("height", lambda path: path.write_text("1 " * 60_000_000)),
    "4 MB dispersion.txt": ("dispersion", lambda p: p.write_text(("1;2, " * 800 + "\n") * 1000)),
    "4 MB letters.txt": ("terrain", lambda path: path.write_text(("w" * 2000 + "\n") * 2000)),
}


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
            make(folder / file)
            started = time.perf_counter()
            try:
                _read(folder, kind, folder / file)
                verdict = "READ"
            except InputError:
                verdict = "refused"
            print(f"{file:<24}{verdict} in {time.perf_counter() - started:.2f} s (at most 2)")


if __name__ == "__main__":
    largest() if "--large" in sys.argv else main()
