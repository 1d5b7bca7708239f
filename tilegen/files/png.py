"""Writing PNG files from arrays."""

from pathlib import Path

from ..numerics.arrays import Array
from .atomic import replacing
from .images import encode

_HEADER_BYTES = 33


def is_png(data: bytes) -> bool:
    return data.startswith(b"\x89PNG")


def png_bytes(pixels: Array, effort: int = 4) -> bytes:
    """Encode grey, RGB or RGBA pixels of 8 or 16 bits as a PNG."""
    file = encode(pixels, ".png", effort)
    # Between header and pixels the libraries put a gamma, which an engine might apply to heights.
    return file[:_HEADER_BYTES] + file[file.index(b"IDAT", _HEADER_BYTES) - 4 :]


def write_png(path: Path, pixels: Array) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(png_bytes(pixels))
