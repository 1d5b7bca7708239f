"""`--merge`, a driver for git, which by itself merges neither pixels nor two cells of one line."""

import sys
from pathlib import Path

import numpy as np

from ..errors import InputError, listed
from ..files.atomic import replacing
from ..files.limits import MAX_PIXELS, MAX_TOML_BYTES
from ..files.png import copy_profile, is_png, png_bytes
from ..files.text import decode_text, encode_like, read_start
from ..maps.channels import pixels_at
from ..maps.formats.decoders import FULL_SCALE, decode
from ..maps.formats.raster import damaged
from ..maps.merging import merge_cells
from ..numerics.arrays import Array
from ..project.toml_merging import merge_toml

CONFLICT = 1
_MAP_SUFFIXES = (".txt", ".csv", ".tsv", ".asc", ".xyz", ".dat", ".map")


def _read_pixels(file: Path, name: Path) -> Array:
    """Return a PNG as RGBA of 16 bits, so that versions of any depth compare."""

    def check_size(width: int, height: int) -> None:
        if width * height > MAX_PIXELS:
            raise InputError(f"{name}: it is too large to merge.")

    try:
        pixels = decode(file, "PNG", check_size).pixels
    except InputError:
        raise
    except (ValueError, LookupError):
        raise damaged(name, "PNG") from None
    pixels = pixels * np.uint16(257) if pixels.dtype == np.uint8 else pixels
    if pixels.shape[2] in (1, 3):
        pixels = np.dstack([pixels, np.full(pixels.shape[:2], FULL_SCALE, np.uint16)])
    return pixels[..., [0, 0, 0, 1]] if pixels.shape[2] == 2 else pixels


def _merge_pictures(files: list[Path], name: Path) -> bytes:
    base, ours, theirs = (_read_pixels(file, name) for file in files)
    if not base.shape == ours.shape == theirs.shape:
        raise InputError(f"{name}: its versions differ in size.")
    by_us, by_them = ((each != base).any(axis=-1) for each in (ours, theirs))
    if (clashes := by_us & by_them & (ours != theirs).any(axis=-1)).any():
        raise InputError(f"{name}: both versions changed {pixels_at(clashes)}.")
    merged = np.where(by_them[..., None], theirs, ours)
    for file, pixels in zip(files[1:], (ours, theirs), strict=True):
        if np.array_equal(merged, pixels):
            return file.read_bytes()
    if (merged[..., 3] == FULL_SCALE).all():
        merged = merged[..., 0] if (merged[..., :3] == merged[..., :1]).all() else merged[..., :3]
    png = png_bytes(merged if (merged % 257).any() else (merged // 257).astype(np.uint8))
    return copy_profile(png, files[1].read_bytes())


def _merge_maps(base: str, ours: str, theirs: str, name: Path) -> str:
    merged = merge_cells(base, theirs, ours, name)  # the last one keeps its layout
    if not merged.is_plainly_a_map:
        raise InputError(f"{name}: it does not look like a map.")
    if merged.clashes:
        raise InputError(f"{name}: both versions changed {listed(merged.clashes, 5)}.")
    if merged.lost:
        raise InputError(f'{name}: merging would lose "{merged.lost[0][:60]}".')
    return merged.text


def _merge_files(files: list[Path], name: Path) -> bytes:
    """Return the merged file, or raise InputError for a conflict."""
    base, ours, theirs = contents = [read_start(file, MAX_TOML_BYTES + 1) for file in files]
    if max(map(len, contents)) > MAX_TOML_BYTES:
        raise InputError(f"{name}: it is too large to merge.")
    if base in (ours, theirs) or ours == theirs:
        return theirs if ours == base else ours
    if not base and is_png(ours):
        raise InputError(f"{name}: both versions added it, with other pixels. Keep one of them.")
    # Only the first frame of an animation would be kept.
    if all(is_png(d) and b"acTL" not in d.partition(b"IDAT")[0] for d in contents):
        return _merge_pictures(files, name)
    if name.suffix.lower() not in (".toml", *_MAP_SUFFIXES):
        raise InputError(f"{name}: it is no PNG, map of text, project or dictionary.")
    old, mine, other = (decode_text(data, name) for data in contents)
    merge = merge_toml if name.suffix.lower() == ".toml" else _merge_maps
    # ASCII does not tell which code page their new comments need.
    model = theirs if ours.isascii() and not theirs.isascii() else ours
    return encode_like(merge(old, mine, other, name), model, name)


def run_merge(base: Path, ours: Path, theirs: Path, name: Path) -> int:
    """Merge into the file `ours`, and return the exit code. A conflict leaves that as it is."""
    try:
        merged = _merge_files([base, ours, theirs], name)
    except InputError as error:
        print(f"tilegen: {error} Your version is left as it is.", file=sys.stderr)
        return CONFLICT
    with replacing(ours) as scratch:
        scratch.write_bytes(merged)
    return 0
