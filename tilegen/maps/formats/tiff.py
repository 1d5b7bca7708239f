"""Reading TIFF and GeoTIFF.

The picture libraries will not do. Pillow swaps some files' bytes and lacks float64 and deep colour.
OpenImageIO gives no GeoTIFF tags, and silently misreads tiled float64.
"""

import struct
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from ...numerics.arrays import Array
from .compression import inflate, unlzw, unrun, unxz
from .geotiff import GeoTags, on_the_earth
from .gis import read_gis
from .image import read_picture, upright
from .raster import Raster, SizeCheck, damaged, read_span, unsupported
from .shrinking import Marks, add_marks, shrink, step_for

_TAGS = {
    254: "kind",
    256: "width",
    257: "height",
    258: "bits",
    259: "compression",
    262: "photometric",
    273: "offsets",
    274: "orientation",
    277: "samples",
    278: "strip_rows",
    279: "lengths",
    284: "planar",
    317: "predictor",
    320: "palette",
    322: "tile_width",
    323: "tile_height",
    324: "offsets",
    325: "lengths",
    338: "extra",
    339: "sample_format",
    33550: "pixel_scale",
    33922: "tiepoint",
    34264: "transform",
    34735: "geo_keys",
    34737: "citation",
    42112: "gdal",
    42113: "no_data",
}
_FIELD_TYPES = {1: "u1", 2: "u1", 3: "u2", 4: "u4", 8: "i2", 9: "i4", 11: "f4", 12: "f8", 16: "u8"}
_UNPACKERS: dict[int, Callable[[bytes, int], bytes]] = {
    5: unlzw,
    8: inflate,
    32946: inflate,
    32773: unrun,
    34925: unxz,
}
_JPEG = 7
_OTHER_COMPRESSIONS = {7: "JPEG", 34887: "LERC", 50000: "ZSTD", 50001: "WebP", 50002: "JPEG XL"}
_BAND_BYTES, _MOST_BLOCK_BYTES = 2**24, 2**28
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB, _PALETTE = range(4)
_MOST_VALUES, _MOST_BLOCKS, _MOST_SAMPLES, _MOST_PICTURES = 2**20, 2**17, 8, 20
_MASK = 4
_REMEDY = "as a grey or RGB TIFF with LZW, Deflate or no compression"


class _Tiff:
    """One of the pictures in the file, by default the first. Others are masks or overviews."""

    def __init__(self, path: Path, start: int = 0) -> None:
        self.path = path
        head = read_span(path, 0, 16)
        self.order = "<" if head[:1] == b"I" else ">"
        big = b"+" in head[2:4]
        word, width = ("Q", 8) if big else ("I", 4)
        start = start or struct.unpack_from(self.order + word, head, width)[0]
        counter = struct.Struct(self.order + ("Q" if big else "H"))
        (count,) = counter.unpack(read_span(path, start, counter.size))
        entry = struct.Struct(f"{self.order}HH{word}{width}s")
        self.tags: dict[str, Array] = {}
        entries = read_span(path, start + counter.size, min(count, 500) * entry.size)
        after = read_span(path, start + counter.size + len(entries), width)
        (self.next,) = struct.unpack(self.order + word, after)
        for tag, kind, length, inline in entry.iter_unpack(entries):
            if tag in _TAGS and kind in _FIELD_TYPES and 0 < length <= _MOST_VALUES:
                dtype = np.dtype(self.order + _FIELD_TYPES[kind])
                if (size := length * dtype.itemsize) > width:
                    inline = read_span(path, struct.unpack(self.order + word, inline)[0], size)
                self.tags[_TAGS[tag]] = np.frombuffer(inline, dtype, length)

    def whole_numbers(self, name: str, default: int = 0) -> list[int]:
        values = self.tags.get(name, np.array([default]))
        if values.dtype.kind == "f" or values.min() < 0:
            raise damaged(self.path, "TIFF", f"its {name} tag")
        return values.tolist()

    def number(self, name: str, default: int = 0) -> int:
        return self.whole_numbers(name, default)[0]

    def text(self, name: str) -> str:
        return self.tags.get(name, np.empty(0)).tobytes().decode("latin-1").strip("\0 ")

    def reals(self, name: str, count: int) -> list[float] | None:
        """Return a tag's first `count` values, or None if it has fewer or any is not finite."""
        values = [float(each) for each in self.tags.get(name, np.empty(0))[:count].tolist()]
        return values if len(values) == count and np.isfinite(values).all() else None

    def _samples(self, data: bytes, rows: int, width: int, samples: int) -> Array:
        """Convert a decompressed block to (rows, width, samples), undoing its predictor."""
        bits, predictor = self.number("bits", 1), self.number("predictor", 1)
        kind = {2: "i", 3: "f"}.get(self.number("sample_format", 1), "u")
        stored = np.frombuffer(data, np.uint8).reshape(rows, -1)
        if bits not in (8, 16, 32, 64):
            digits = np.unpackbits(stored, axis=1)[:, : width * samples * bits]
            return digits.reshape(rows, width, samples, bits) @ (1 << np.arange(bits)[::-1]).astype(
                "u2"
            )
        if predictor == 3:  # bytes, most significant first, each as the step from the one before
            planes = stored.reshape(rows, -1, samples).cumsum(axis=1, dtype=np.uint8)
            joined = np.ascontiguousarray(planes.reshape(rows, bits // 8, -1).swapaxes(1, 2))
            return joined.view(f">{kind}{bits // 8}").reshape(rows, width, samples)
        words = stored.view(f"{self.order}u{bits // 8}").astype(f"u{bits // 8}")
        words = words.reshape(rows, width, samples)
        if predictor == 2:
            words = words.cumsum(axis=1, dtype=words.dtype)
        return words.view(f"{kind}{bits // 8}")

    def _bands(self, offset: int, length: int, rows: int, stride: int) -> Iterator[bytes]:
        """Yield a block's bytes in bands of rows, since one block may be the whole map."""
        size, compression = rows * stride, self.number("compression", 1)
        if compression != 1:
            if size > _MOST_BLOCK_BYTES:
                raise unsupported(self.path, "a TIFF compressed in so large a piece", "in tiles")
            packed = read_span(self.path, offset, min(length, 2 * size + 1024))
            data = _UNPACKERS[compression](packed, size)
            length = len(data)
        if length < size:
            raise damaged(self.path, "TIFF", "a block is short")
        for row in range(0, rows, count := _BAND_BYTES // stride + 1):
            start, stop = row * stride, min(row + count, rows) * stride
            if compression == 1:
                yield read_span(self.path, offset + start, stop - start)
            else:
                yield data[start:stop]

    def _read_rows(self) -> Iterator[tuple[Array, Array]]:
        """Yield bands of (rows, columns, samples), each with a mask of its stored columns."""
        width, height, bits = self.number("width"), self.number("height"), self.number("bits", 1)
        samples, tiled = self.number("samples", 1), "tile_width" in self.tags
        planes = samples if self.number("planar", 1) == 2 else 1
        across = self.number("tile_width") if tiled else width
        down = (
            self.number("tile_height") if tiled else min(self.number("strip_rows", height), height)
        )
        offsets, lengths = self.whole_numbers("offsets"), self.whole_numbers("lengths")
        if not (0 < across <= max(2 * width, 2**14) and down > 0):
            raise damaged(self.path, "TIFF", "the size of its blocks")
        tops, lefts = range(0, height, down), range(0, width, across)
        if not planes * len(tops) * len(lefts) <= min(len(offsets), len(lengths), _MOST_BLOCKS):
            raise damaged(self.path, "TIFF", "blocks are missing")
        own = samples // planes
        stride, places = (across * own * bits + 7) // 8, list(product(range(planes), lefts))
        sample = self._samples(bytes(stride), 1, across, own).dtype.newbyteorder("=")
        if not any(lengths):
            raise damaged(self.path, "TIFF", "all its blocks are empty")
        for number, top in enumerate(tops):
            rows, blocks = min(down, height - top), {}
            for plane, left in places:
                at = (plane * len(tops) + number) * len(lefts) + left // across
                if lengths[at]:  # GDAL leaves out blocks that hold no data
                    blocks[plane, left] = self._bands(offsets[at], lengths[at], rows, stride)
            for start in range(0, rows, count := _BAND_BYTES // stride + 1):
                band = np.zeros((min(count, rows - start), len(lefts) * across, samples), sample)
                is_stored = np.ones(band.shape[1], bool)
                for plane, left in places:
                    if (plane, left) in blocks:
                        block = self._samples(next(blocks[plane, left]), len(band), across, own)
                        band[:, left : left + across, plane : plane + own] = block
                    else:
                        is_stored[left : left + across] = False
                yield band[:, :width], is_stored[:width]

    def decode(self, marks: Marks) -> tuple[Array, Array]:
        """Return the shrunk (rows, columns, samples), and a mask of the pixels that are stored."""
        size, masks = (self.number("width"), self.number("height")), []

        def read_bands() -> Iterator[Array]:
            for band, is_stored in self._read_rows():
                masks.append(np.broadcast_to(is_stored[:, None], (*band.shape[:2], 1)))
                yield band

        has_gaps = 0 in self.whole_numbers("lengths")
        values = shrink(read_bands(), size, add_marks(marks, 0 if has_gaps else None))
        return values, shrink(masks, size, None)[..., 0]

    def mask(self) -> Array | bool:
        """Return which pixels have data, which GDAL stores as a second picture, or else True."""
        other = self
        for _ in range(_MOST_PICTURES):
            if not other.next:
                break
            other = _Tiff(self.path, other.next)
            same = all(other.number(side) == self.number(side) for side in ("width", "height"))
            one_band = other.number("bits", 1) * other.number("samples", 1) in (1, 8)
            if same and one_band and other.number("kind") == _MASK:
                values, present = other.decode(None)
                return (values[..., 0] > 0) & present
        return True

    def geo_tags(self) -> GeoTags:
        entries = self.whole_numbers("geo_keys")
        keys = {entries[at]: entries[at + 3] for at in range(4, len(entries) - 3, 4)}
        placing = (
            self.reals("transform", 8),
            self.reals("pixel_scale", 3) or self.reals("pixel_scale", 2),
            self.reals("tiepoint", 6),
        )
        return GeoTags(keys, *placing, self.text("citation"), self.text("gdal"))


def read_tiff(path: Path, check_size: SizeCheck, marks: Marks) -> Raster:
    """Decode a TIFF, BigTIFF or GeoTIFF. A library does JPEG, and rasterio rarer compressions."""
    tiff = _Tiff(path)
    size, orientation = (tiff.number("width"), tiff.number("height")), tiff.number("orientation", 1)
    size = size[::-1] if orientation in (5, 6, 7, 8) else size
    check_size(*size)
    bits, samples = tiff.number("bits", 1), tiff.number("samples", 1)
    photometric, form = tiff.number("photometric", _BLACK_IS_ZERO), tiff.number("sample_format", 1)
    compression = tiff.number("compression", 1)
    if compression == _JPEG and bits == 8 and orientation == 1 and step_for(*size) == 1:
        return read_picture(path, check_size, "TIFF", marks)
    if compression not in (1, *_UNPACKERS):
        name = _OTHER_COMPRESSIONS.get(compression, "a rare")
        raster = read_gis(path, check_size, f"a TIFF with {name} compression", marks)
        return replace(raster, lossy=compression == _JPEG)
    if photometric > _PALETTE:
        raise unsupported(path, "this TIFF's colour model", _REMEDY)
    whole_bytes = bits in (16, 32, 64) or (bits == 8 and form != 3)
    if not (whole_bytes or (0 < bits < 16 and form == 1)) or not 0 < samples <= _MOST_SAMPLES:
        raise unsupported(path, f"a TIFF with {samples} samples of {bits} bits", _REMEDY)
    if form > 4 or len(set(tiff.whole_numbers("bits", 1))) > 1:
        raise unsupported(path, "this TIFF's kind of samples", _REMEDY)

    no_data, mask = float(text) if (text := tiff.text("no_data")) else None, tiff.mask()
    marks = add_marks(marks, no_data, None if np.all(mask) else 0)
    values, present = tiff.decode(None if photometric == _PALETTE else marks)
    values, present = upright(values, orientation), upright(present & mask, orientation)
    white = 2**bits - 1 if values.dtype.kind == "u" and bits <= 16 else None
    colors = 3 if photometric == _RGB and samples >= 3 else 1
    has_alpha = samples > colors and tiff.number("extra") in (1, 2)
    alpha = values[..., colors] / np.float32(white or 1) if has_alpha else None
    if not present.all():
        alpha = present * (np.float32(1) if alpha is None else alpha)
    values = values[..., :colors]
    if photometric == _PALETTE and white:
        values = np.reshape(tiff.whole_numbers("palette"), (3, -1)).T[values[..., 0]]
        white = 65535 if (values % 256).any() else 65280  # some scale 8 bits by 256, not 257
    elif photometric == _WHITE_IS_ZERO and white:
        values = white - values
    signed = values.dtype == np.int16  # wider ones may just as well hold 16-bit greys
    raster = Raster(values, white, signed, alpha, no_data, size=size)
    return on_the_earth(raster, tiff.geo_tags())
