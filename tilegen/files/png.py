"""Writing PNG files from arrays."""

from pathlib import Path

from ..numerics.arrays import Array
from .atomic import replacing
from .images import encode

_HEADER_BYTES = 33
_IS_COLOR = 2  # a bit of the header's colour type. A profile is for either colours or greys.


def is_png(data: bytes) -> bool:
    return data.startswith(b"\x89PNG")


def png_bytes(pixels: Array, effort: int = 4) -> bytes:
    """Encode grey, RGB or RGBA pixels of 8 or 16 bits as a PNG."""
    file = encode(pixels, ".png", effort)
    # Between header and pixels the libraries put a gamma, which an engine might apply to heights.
    return file[:_HEADER_BYTES] + file[file.index(b"IDAT", _HEADER_BYTES) - 4 :]


def copy_profile(png: bytes, original: bytes) -> bytes:
    """Return a PNG of ours with the colour profile of the one that its pixels came from."""
    at = original.partition(b"IDAT")[0].find(b"iCCP") - 4
    if at < 0 or not is_png(original) or (png[25] ^ original[25]) & _IS_COLOR:
        return png
    chunk = original[at : at + 12 + int.from_bytes(original[at : at + 4])]
    return png[:_HEADER_BYTES] + chunk + png[_HEADER_BYTES:]


def write_png(path: Path, pixels: Array) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(png_bytes(pixels))
