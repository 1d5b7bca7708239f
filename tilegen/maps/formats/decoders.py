"""The three libraries that decode pictures, and the choice between them.

Pillow comes first, but it has no EXR, and keeps only 8 bits of a PNG's 16-bit colour. A Blender
that runs `build.py` has no Pillow either. Then it is OpenImageIO, and without that Blender itself,
which needs 20 bytes a pixel and misreads an EXR's rarer channels.
"""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...files import blender_images
from ...files.atomic import writing
from ...files.images import openimageio
from ...files.text import read_start
from ...numerics.arrays import Array
from .headers import exr_channels, picture_size
from .raster import SizeCheck, unsupported
from .shrinking import Marks, add_marks, list_bands, shrink, step_for

FULL_SCALE = 65535
_BAND_BYTES = 2**25
_MOST_CHANNELS = 64
_LIBRARY_NAMES = {"EXR": "openexr", "TGA": "targa"}
_HERE = "without Python's OpenImageIO, which the Blender from blender.org has"


class Picture(NamedTuple):
    pixels: Array
    """(rows, columns, channels), top row first. A large picture is shrunk."""
    size: tuple[int, int]
    channels: tuple[str, ...] = ()
    """The channels' names, which only an EXR needs."""


def _read_in_bands(file: Any, kind: str) -> Iterator[Array]:
    """Read a few rows at a time, so that all of a large picture is never in memory."""
    spec = file.spec()
    block = spec.tile_height or 256  # a whole number of any compression's blocks
    band = block * max(_BAND_BYTES // (block * spec.scanline_bytes()), 1)
    sample = "float" if kind == "EXR" and spec.format != "uint" else spec.format
    for top in range(0, spec.height, band):
        down = spec.y + top, spec.y + min(top + band, spec.height)
        if spec.tile_width:
            across = spec.x, spec.x + spec.width
            part = file.read_tiles(0, 0, *across, *down, 0, 1, 0, spec.nchannels, sample)
        else:
            part = file.read_scanlines(0, 0, *down, 0, 0, spec.nchannels, sample)
        if part is None or file.has_error:
            raise ValueError(file.geterror())
        yield part.reshape(-1, spec.width, spec.nchannels)


def _open(path: Path) -> Any:
    library = openimageio()
    hints = library.ImageSpec()
    hints.attribute("oiio:UnassociatedAlpha", 1)  # or else colours are multiplied by their alpha
    usual = library.get_int_attribute("openexr:core")
    library.attribute("openexr:core", 0)  # in OpenEXR 3.2 that reader garbles floats in DWA or B44
    try:
        if file := library.ImageInput.open(str(path), hints):
            return file
        raise ValueError(library.geterror())
    except TypeError:
        raise unsupported(path, "a file whose path is not Unicode", "elsewhere") from None
    finally:
        library.attribute("openexr:core", usual)


def with_openimageio(path: Path, kind: str, check_size: SizeCheck, marks: Marks) -> Picture:
    with closing(_open(path)) as file:
        spec = file.spec()
        if file.format_name() != _LIBRARY_NAMES.get(kind, kind.lower()):
            raise ValueError("it was taken for another format")
        check_size(spec.width, spec.height)
        if spec.deep or spec.nchannels > _MOST_CHANNELS or spec.get("oiio:subimages", 1) > 1:
            raise unsupported(path, f"a deep or multi-part {kind}", "as a plain one")
        size = spec.width, spec.height
        return Picture(shrink(_read_in_bands(file, kind), size, marks), size, spec.channelnames)


def _read_with_pillow(image: Any, marks: Marks) -> Array:
    bands = (image.crop((0, top, image.width, end)) for top, end in list_bands(*image.size))
    clear = image.info.get("transparency")
    if image.mode.startswith("I"):  # `convert` would clip it at 255
        greys = (np.atleast_3d(each).astype(np.uint16) for each in bands)
        grey = shrink(greys, image.size, add_marks(marks, clear))
        return np.dstack([grey, (grey != clear) * np.uint16(FULL_SCALE)])
    mode = image.mode if image.mode in ("L", "RGB") and clear is None else "RGBA"
    return shrink((np.atleast_3d(each.convert(mode)) for each in bands), image.size, marks)


@contextmanager
def open_with_pillow(path: Path, kinds: list[str]) -> Iterator[Any]:
    """Yield a picture of any size, not yet decoded. Raise ValueError if it is damaged."""
    from PIL import Image

    usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None  # we have our own limit
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            closing(Image.open(path, formats=kinds)) as whole,
        ):
            yield whole
    except (OSError, SyntaxError) as error:
        raise ValueError(error) from None
    finally:
        Image.MAX_IMAGE_PIXELS = usual


def with_pillow(path: Path, kind: str, check_size: SizeCheck, marks: Marks) -> Picture:
    with open_with_pillow(path, [kind]) as whole:
        check_size(*whole.size)
        return Picture(_read_with_pillow(whole, marks), whole.size)


def _exr_with_blender(path: Path) -> Array:
    channels = exr_channels(file := path.read_bytes())
    names = sorted(channels.keys() - {"A"})
    if names in (["B", "G", "R"], ["Y"]):
        return blender_images.load(path)
    if len(names) != 1 or len(names[0]) != 1:
        raise unsupported(path, f"this EXR's channels {_HERE}", "with plain RGB or grey")
    at = channels[names[0]]  # Blender would read a lone Z as black, but takes red as grey
    with writing(Path("The folder for temporary files")), tempfile.TemporaryDirectory() as folder:
        (renamed := Path(folder) / "red.exr").write_bytes(file[:at] + b"R" + file[at + 1 :])
        return blender_images.load(renamed)


def with_blender(path: Path, kind: str, check_size: SizeCheck, marks: Marks) -> Picture:
    if kind != "TIFF":  # whose reader has checked the size
        check_size(*(size := picture_size(path, kind)))
        if step_for(*size) > 1:
            raise unsupported(path, f"such a large {kind} {_HERE}", "as a TIFF")
    file = path.read_bytes() if kind == "JPEG" else b""
    if file.rfind(b"\xff\xd9") < file.rfind(b"\xff\xda"):
        raise ValueError("its last scan has no end")  # Blender would fill the rest with grey
    if kind == "EXR":
        pixels = _exr_with_blender(path)
    else:
        pixels = np.rint(blender_images.load(path) * FULL_SCALE).astype(np.uint16)
    return Picture(pixels, (pixels.shape[1], pixels.shape[0]), tuple("RGBA"))


def _decoder(path: Path, kind: str) -> Callable[[Path, str, SizeCheck, Marks], Picture]:
    is_deep_color = kind == "PNG" and read_start(path, 26)[24:] in (b"\x10\2", b"\x10\4", b"\x10\6")
    if kind != "EXR" and not is_deep_color and find_spec("PIL"):
        return with_pillow
    return with_openimageio if openimageio() else with_blender


def needs_blender(path: Path, kind: str) -> bool:
    """Return whether this is a picture that only Blender can decode here."""
    return kind in ("PNG", "BMP", "TGA", "JPEG", "EXR") and _decoder(path, kind) is with_blender


def decode(path: Path, kind: str, check_size: SizeCheck, marks: Marks = None) -> Picture:
    """Decode a picture once `check_size` has passed its size. Raise ValueError if it is damaged."""
    return _decoder(path, kind)(path, kind, check_size, marks)
