"""Writing files whole or not at all."""

import os
import struct
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError


def check_target(path: Path, suffix: str) -> None:
    """Refuse, before any work is done, a place that cannot be written to."""
    if path.suffix.lower() != suffix or os.path.isdir(path):  # noqa: PTH112 - Path's can raise
        raise InputError(f"{path}: give the name of a file that ends in {suffix}.")
    folder = next(each for each in path.absolute().parents if os.path.exists(each))  # noqa: PTH110
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: cannot write into {folder}. Choose another folder.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch path that takes the file's place if the block ends well."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.absolute().parent) as folder:
            scratch = Path(folder) / f"new{path.suffix.lower()}"
            yield scratch
            scratch.replace(path)
    except OSError as error:
        raise InputError(
            f"{path}: cannot write it ({error.strerror}). Choose another place."
        ) from None


def write_png(path: Path, rgb: Array) -> None:
    """8-bit RGB. Not through Pillow, which a Blender that runs build.py does not have."""
    height, width, _ = rgb.shape
    rows = np.pad(rgb.reshape(height, -1), ((0, 0), (1, 0)))
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(rows.tobytes(), 4),
        b"IEND",
    )
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    with replacing(path) as scratch:
        scratch.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
