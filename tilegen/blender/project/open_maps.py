"""Reading the maps as a terrain holds them, with what was painted or typed and is not saved."""

import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Text

from ...errors import InputError
from ...files.atomic import writing
from ...files.blender_images import as_stored, rgba_of
from ...files.png import copy_profile, is_png, png_bytes
from ...files.text import decode_text, read_text
from ...land.rework.diff import is_another_world
from ...maps.formats import file_format, read_raster
from ...maps.formats.decoders import FULL_SCALE, needs_blender
from ...maps.formats.headers import jpeg_orientation, picture_size
from ...maps.formats.image import from_rgba
from ...maps.formats.raster import Raster, damaged
from ...maps.merging import merge_text_maps
from ...maps.painted import PaintedMaps, is_paintable
from ...maps.readers import Readers
from ...maps.texture_folder import OwnTextures
from ...maps.writing import (
    MAP_NAMES,
    MAP_VALUES,
    encode_map_text,
    is_unfiled,
    map_contents,
)
from ...numerics.arrays import Array
from ...project.colors import to_srgb
from ...project.dictionary import TerrainType, changed_tables
from ...project.project_file import relocated
from ...project.settings import HORIZON_KEY, PATH_KEYS, SNOW_LEVEL, TEXTURES, Settings
from ...stored.own_maps import read_project_maps
from ..data import journal
from ..data.kept_maps import FILE_BEFORE, find_opened, read_as_hex
from ..data.outcome import count
from ..data.record import PROPERTY, read_record
from .panel_settings import PUT_BY

_FORMATS = {".tga": "TARGA", ".bmp": "BMP", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
_FORMATS |= {".tif": "TIFF", ".tiff": "TIFF"}


def find_unsaved_image(owner: ID, path: Path) -> Any:
    """Return the map's open image if it has unsaved changes or is packed, or else None."""
    images = find_opened(owner, "images", path)
    return next((i for i in images if i.is_dirty or i.packed_file or is_unfiled(path)), None)


def _read_text_before(text: Text, path: Path) -> str:
    return decode_text(bytes.fromhex(text[FILE_BEFORE]), path) if text[FILE_BEFORE] else ""


def _has_changes(text: Text, path: Path) -> bool:
    if FILE_BEFORE not in text:
        return text.is_dirty or is_unfiled(path)
    return text.as_string() != _read_text_before(text, path)


def find_unsaved_text(owner: ID, path: Path) -> Any:
    """Return the map's open text if it has unsaved changes, or else None."""
    return next((t for t in find_opened(owner, "texts", path) if _has_changes(t, path)), None)


def _note_clashes(path: Path, tiles: int) -> None:
    if tiles:
        journal.warn(f"{path.name} changed too where you painted. Yours stays on {count(tiles)}")


def _merge_file_changes(image: Any, path: Path, kept: Array) -> Array:
    """Return a picture as the .blend keeps it, with any later changes to its file merged in.

    Where both changed a pixel the painting stays, since no other copy of it exists.
    """
    if FILE_BEFORE not in image or read_as_hex(path) in ("", image[FILE_BEFORE]):
        return kept
    now = before = _to_rgba(read_raster(path, Settings()))
    if image[FILE_BEFORE]:
        before = _to_rgba(_decode_picture(bytes.fromhex(image[FILE_BEFORE]), path))
    if not kept.shape == now.shape == before.shape:
        raise InputError(
            f"{path}: it was painted in Blender, and resized outside. Click Discard to use the "
            "file, or undo the resizing."
        )
    is_painted = (kept != before).any(axis=-1)
    _note_clashes(path, (is_painted & (now != before).any(-1) & (now != kept).any(-1)).sum())
    return np.where(is_painted[..., None], kept, now)


def _decode_picture(data: bytes, path: Path) -> Raster:
    """Decode bytes as if they were the file at `path`."""
    with writing(path), tempfile.TemporaryDirectory() as folder:
        (scratch := Path(folder) / path.name).write_bytes(data)
        return read_raster(scratch, Settings())


def _to_rgba(raster: Raster) -> Array:
    """Return a painted map as 16-bit RGBA."""
    alpha = np.ones(raster.values.shape[:2]) if raster.alpha is None else raster.alpha
    return np.dstack([raster.values, np.rint(alpha * FULL_SCALE).astype(np.uint16)])


def _read_pixels(image: Any, path: Path) -> Array:
    """Return an open image's RGBA as its file would store it: floats for an EXR, or 16 bits."""
    try:
        pixels = rgba_of(image)
    except ValueError:
        raise damaged(path, "picture") from None
    if path.suffix.lower() != ".exr":
        if image.is_float and not image.colorspace_settings.is_data:
            pixels[..., :3] = to_srgb(pixels[..., :3])
        pixels = np.rint(np.clip(pixels, 0, 1) * FULL_SCALE).astype(np.uint16)
    return _merge_file_changes(image, path, pixels)


def _read_unsaved(owner: ID, path: Path) -> Raster | None:
    if image := find_unsaved_image(owner, path):
        return replace(from_rgba(_read_pixels(image, path)), lossy=image.file_format == "JPEG")
    if (copy := _make_own_copy(owner, path)) and is_png(copy):
        return _decode_picture(copy, path.with_suffix(".png"))
    return None


def _read_unsaved_text(owner: ID, path: Path) -> str | None:
    """Return a map's text if Blender holds another than its file, whose later changes it takes."""
    if not (text := find_unsaved_text(owner, path)):
        return copy.decode() if (copy := _make_own_copy(owner, path)) and not is_png(copy) else None
    typed = text.as_string().removeprefix("\ufeff")
    if text.get(FILE_BEFORE) and read_as_hex(path) not in ("", text[FILE_BEFORE]):
        typed, clashes = merge_text_maps(
            _read_text_before(text, path), read_text(path), typed, path
        )
        _note_clashes(path, clashes)
    if FILE_BEFORE not in text and text.is_modified:
        raise InputError(
            f"{path}: it was changed both in Blender's Text Editor and outside. "
            "There, choose Text > Save or Text > Reload."
        )
    return typed


def is_missing(owner: ID, path: Path) -> bool:
    """Return whether a terrain was built from this file, which is gone."""
    if not isinstance(owner, Text) or is_unfiled(path) or os.path.exists(relocated(str(path))):  # noqa: PTH110
        return False
    built = read_record(owner).settings.to_keys()
    return any(built[key] and Path(built[key]) == path for key in PATH_KEYS)


def _make_own_copy(owner: ID, path: Path) -> bytes | None:
    """Return a map whose file is gone as the terrain was built from it, if its values tell that."""
    if not is_missing(owner, path) or find_unsaved_text(owner, path):
        return None
    record = read_record(owner)
    if not is_paintable(record.painted, record.settings):
        return None
    built = record.settings.to_keys()
    names = [name for key, name in MAP_VALUES.items() if Path(built[key]) == path]
    return next(iter(map_contents(record.painted, record.settings, names).values()), None)


def _find_packed_textures(folder: str) -> OwnTextures | None:
    """Return a folder's packed textures, which need it no more, if a terrain was built with it."""
    for block in (text for text in bpy.data.texts if PROPERTY in text):
        with suppress(InputError):  # from a newer tilegen
            if (record := read_record(block)).settings.textures == folder:
                marks = [str(image.get(PROPERTY)) for image in bpy.data.images]
                used = record.painted.textures.items()
                return {name: t for name, t in used if any(m.endswith(t.mark) for m in marks)}
    return None


def _find_painted_size(owner: ID, settings: Settings) -> tuple[int, int] | None:
    if not isinstance(owner, Text):
        return None
    record = read_record(owner)
    is_same = record.painted.paintable and record.settings.height_map == settings.height_map
    return (record.world.columns, record.world.rows) if is_same else None


def make_readers(owner: ID) -> Readers:
    """Return map readers that prefer what a terrain or a scene holds to the files on disk."""
    return Readers(
        partial(_read_unsaved, owner),
        partial(_read_unsaved_text, owner),
        built_textures=_find_packed_textures,
        built_types=partial(find_own_types, owner),
        built_size=partial(_find_painted_size, owner),
    )


def find_own_types(owner: ID, settings: Settings) -> tuple[TerrainType, ...] | None:
    """Return the types that a terrain was built with, if they stand in for a missing dictionary."""
    if not (settings.dictionary and is_missing(owner, Path(settings.dictionary))):
        return None
    record = read_record(owner)
    is_same = changed_tables(settings.changes) == changed_tables(record.settings.changes)
    return record.painted.types if is_same else None


def pick_map_settings(settings: Settings) -> dict[str, object]:
    """Return the settings that can change what is read from the maps."""
    values, deciding = settings.to_keys(), ("maps.", "grid.", "types.", TEXTURES)
    keys = values.keys() - {SNOW_LEVEL, HORIZON_KEY}
    return {key: values[key] for key in keys if key.startswith(deciding)}


def read_maps(owner: ID, settings: Settings) -> PaintedMaps:
    """Read the maps as the owner holds them. A terrain needs no file that it was built from."""
    painted = _read_maps_or_copy(owner, settings)
    built = read_record(owner).painted.stamps if isinstance(owner, Text) else {}
    gone = {name: each for name, each in built.items() if not os.path.exists(relocated(name))}  # noqa: PTH110
    return replace(painted, stamps=gone)


def _read_maps_or_copy(owner: ID, settings: Settings) -> PaintedMaps:
    values = settings.to_keys()
    paths = (Path(values[key]) for key in (*MAP_NAMES, "maps.dictionary"))
    if not (gone := [path.name for path in paths if path.name and is_missing(owner, path)]):
        return read_project_maps(settings, make_readers(owner))
    record = read_record(owner)
    is_same = pick_map_settings(settings) == pick_map_settings(record.settings)
    if is_same and not is_paintable(record.painted, settings) and not settings.direct:
        painted = record.painted
    else:
        painted = read_project_maps(settings, make_readers(owner))
    note = f"Cannot find {' or '.join(gone)}, so the terrain's own copy is used"
    return replace(painted, remarks=(*painted.remarks, note))


def names_another_world(block: Text, painted: PaintedMaps, settings: Settings) -> bool:
    """Return whether the panel's maps are not those of its terrain, even as changed since.

    Those of a project that was loaded are not, unless the terrain's own have just moved there.
    """
    record = read_record(block)
    built = record.settings.height_map
    if PUT_BY in block and settings.height_map != built and not is_missing(block, Path(built)):
        return True
    return is_another_world(record.settings, record.painted, settings, painted)


def read_texts(owner: ID, settings: Settings) -> dict[str, str]:
    """Return those of the three maps that are text, by their settings."""
    values, readers = settings.to_keys(), make_readers(owner)
    paths = {key: Path(relocated(values[key])) for key in MAP_NAMES if values[key]}
    return {
        key: readers.text(path)
        for key, path in paths.items()
        if key == "maps.dispersion" or readers.is_text(path)
    }


def _read_size_only(owner: ID, path: Path) -> Raster | None:
    if image := find_unsaved_image(owner, path):
        size = image.size[0], image.size[1]
    elif needs_blender(path, kind := file_format(path)):
        size = picture_size(path, kind)
        size = size[::-1] if kind == "JPEG" and jpeg_orientation(path) > 4 else size
    else:
        return None
    return Raster(np.zeros((1, 1, 1), np.uint8), 255, size=size)


def make_panel_readers(owner: ID) -> Readers:
    """Return readers for a panel, which may not change Blender's data while it draws.

    A picture that Blender would have to decode comes out black, at its true size.
    """
    return Readers(partial(_read_size_only, owner), partial(_read_unsaved_text, owner))


def is_unsaved(owner: ID, path: Path) -> bool:
    return bool(find_unsaved_image(owner, path) or find_unsaved_text(owner, path))


def list_unsaved_maps(owner: ID, values: Mapping[str, Any]) -> list[str]:
    """Return the names of the project's files that have unsaved changes in Blender."""
    paths = [Path(values[key]) for key in PATH_KEYS if values.get(key)]
    return [path.name for path in paths if is_unsaved(owner, path)]


def encode_image(image: Any, path: Path) -> bytes:
    """Return the image as a file of its own kind. Blender's Save would mark it saved too soon."""
    pixels = _read_pixels(image, path)
    shares = pixels / np.float32(FULL_SCALE if pixels.dtype == np.uint16 else 1)
    has_alpha = bool((shares[..., 3] < 1).any())
    kind = _FORMATS.get(path.suffix.lower(), image.file_format)  # packing turns it into a PNG
    if kind == "PNG" or is_unfiled(path):
        if not has_alpha:
            is_grey = (pixels[..., :3] == pixels[..., :1]).all()
            pixels = pixels[..., 0] if is_grey else pixels[..., :3]
        is_wide = image.is_float or (pixels % 257).any()
        png = png_bytes(pixels if is_wide else (pixels // 257).astype(np.uint8))
        return copy_profile(png, path.read_bytes()) if path.is_file() else png
    old = read_raster(path, Settings()) if path.is_file() else None
    if old and (old.cell or old.in_metres or old.no_data is not None):
        raise InputError(
            f"{path}: Blender would save it without its scale or its mark for missing data. Click "
            "Save as Paintable Maps instead, under Settings > Reading the Maps."
        )
    copy = bpy.data.images.new(".saving", *image.size, alpha=has_alpha, float_buffer=image.is_float)
    try:
        as_stored(copy)  # releases differ in how they convert a float image's colours
        copy.pixels.foreach_set(shares[::-1].ravel())
        copy.file_format = kind
        with writing(path), tempfile.TemporaryDirectory() as folder:
            copy.save(filepath=str(scratch := Path(folder) / path.name), quality=100)
            read_raster(scratch, Settings())  # it raises unless the file is whole
            return scratch.read_bytes()
    finally:
        bpy.data.images.remove(copy)


def encode_unsaved(owner: ID, path: Path) -> bytes | None:
    """Return a map as its file should hold it, or None if the file is there and does."""
    if image := find_unsaved_image(owner, path):
        return encode_image(image, path)
    if not find_unsaved_text(owner, path):
        return _make_own_copy(owner, path)
    return encode_map_text(make_readers(owner).text(path), path)
