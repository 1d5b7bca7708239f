"""Writing pictures with OpenImageIO or, where Python has none, with Blender's own images."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from ..numerics.arrays import Array
from . import blender_images
from .atomic import writing

_PNG_FILTER_UP = 32  # each row minus the one above: as small as trying all filters, and faster


def openimageio() -> Any:
    """Return the OpenImageIO module, or None if there is none."""
    from .openimageio import MODULE  # only now, since most builds never need it

    return MODULE


def is_whole_png(path: Path) -> bool:
    """Return whether the file is there and has its closing chunk."""
    return path.is_file() and path.read_bytes()[-8:-4] == b"IEND"


def _is_whole(library: Any, path: Path) -> bool:
    if path.suffix == ".png":
        return is_whole_png(path)
    if not (file := library.ImageInput.open(str(path))):
        return False
    last_row = file.read_scanline(file.spec().height - 1, 0)
    return file.close() and last_row is not None


def _save(library: Any, pixels: Array, path: Path, effort: int) -> None:
    rows, columns, channels = pixels.shape
    kind = "float" if pixels.dtype.kind == "f" else pixels.dtype.name
    spec = library.ImageSpec(columns, rows, channels, kind)
    if path.suffix == ".exr":
        spec.attribute("compression", f"zip:{effort}")
        spec.attribute("DateTime", "")  # or else it is today's
    else:
        spec.attribute("png:compressionLevel", effort)
        spec.attribute("png:filter", _PNG_FILTER_UP)
        spec.attribute("oiio:UnassociatedAlpha", 1)  # alpha is data, and must not scale the colour
    file = library.ImageOutput.create(path.name)
    is_written = file.open(str(path), spec) and file.write_image(np.ascontiguousarray(pixels))
    if not (file.close() and is_written):
        raise OSError(file.geterror())
    if not _is_whole(library, path):  # the library does not notice if closing the file fails
        raise OSError("not all of it was written")


def encode(pixels: Array, suffix: str, effort: int) -> bytes:
    """Return a ".png" or ".exr" file that keeps every bit, deflated with an effort from 0 to 9."""
    with writing(Path("The folder for temporary files")), tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"picture{suffix}"  # neither library writes to memory
        if library := openimageio():
            _save(library, np.atleast_3d(pixels), path, effort)
        else:
            blender_images.save(np.atleast_3d(pixels), path, effort)
        return path.read_bytes()


def exr_bytes(values: Array) -> bytes:
    """Encode a 2D array as float32 in red, green and blue alike, which every reader accepts."""
    return encode(np.dstack([values.astype(np.float32, copy=False)] * 3), ".exr", effort=1)
