"""Reading and saving the maps that are open in Blender, with their unsaved edits."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Scene

from ...errors import InputError
from ...files.atomic import write_files, writing
from ...files.blender_images import as_stored, rgba_of
from ...files.png import png_bytes
from ...files.text import read_text
from ...maps.dispersion import parse_dispersion
from ...maps.formats import file_format, read_raster
from ...maps.formats.decoders import FULL_SCALE, needs_blender
from ...maps.formats.headers import jpeg_orientation, picture_size
from ...maps.formats.image import from_rgba
from ...maps.formats.raster import Raster, damaged
from ...maps.reading import Readers
from ...maps.texture_folder import OwnTextures
from ...maps.writing import (
    MAP_NAMES,
    dispersion_bytes,
    is_unfiled,
    map_target,
    project_naming,
    require_own,
)
from ...numerics.arrays import Array
from ...project.colors import to_srgb
from ...project.settings import PATH_KEYS, Settings
from ..data import journal
from ..data.kept_maps import FILE_BEFORE, find_opened
from ..data.outcome import Outcome
from ..data.record import PROPERTY, read_record
from .panel_settings import read_panel, write_panel


def find_unsaved_image(path: Path) -> Any:
    """Return the file's open image if it has unsaved changes or is packed, or else None."""
    images = find_opened("images", path)
    return next((i for i in images if i.is_dirty or i.packed_file or is_unfiled(path)), None)


def find_unsaved_text(path: Path) -> Any:
    """Return the file's open text if it has unsaved changes, or else None."""
    texts = find_opened("texts", path)
    return next((text for text in texts if text.is_dirty or is_unfiled(path)), None)


def read_as_hex(path: Path) -> str:
    """Return a file's contents, or "" if it cannot be read. Blender garbles a property of bytes."""
    try:
        return path.read_bytes().hex()
    except OSError:
        return ""


def _merge_file_changes(data: Any, path: Path, kept: Array, read: Callable[[Path], Array]) -> Array:
    """Return a map as it is kept in the .blend, with any later changes to its file merged in."""
    if FILE_BEFORE not in data or read_as_hex(path) in ("", data[FILE_BEFORE]):
        return kept
    now = before = read(path)
    if data[FILE_BEFORE]:
        with writing(path), tempfile.TemporaryDirectory() as folder:
            (scratch := Path(folder) / path.name).write_bytes(bytes.fromhex(data[FILE_BEFORE]))
            before = read(scratch)
    if not kept.shape == now.shape == before.shape:
        raise InputError(
            f"{path}: it was painted in Blender, and resized outside. Click Discard to use the "
            "file, or undo the resizing."
        )
    same = np.isclose(now, before, rtol=0, atol=0, equal_nan=True).all(axis=-1, keepdims=True)
    return np.where(same, kept, now)


def _read_file_pixels(path: Path) -> Array:
    """Return a painted map's file as 16-bit RGBA."""
    raster = read_raster(path, Settings())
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
    return _merge_file_changes(image, path, pixels, _read_file_pixels)


def _read_unsaved(path: Path) -> Raster | None:
    if (image := find_unsaved_image(path)) is None:
        return None
    return replace(from_rgba(_read_pixels(image, path)), lossy=image.file_format == "JPEG")


def _read_text(path: Path) -> str:
    text = find_unsaved_text(path)
    if text and text.is_modified and FILE_BEFORE in text:  # the brush's, so a grid of cells
        cells = parse_dispersion(text.as_string(), path, [None])
        sizes = [(cells.shape[1], cells.shape[0])]
        merged = _merge_file_changes(
            text, path, cells, lambda file: parse_dispersion(read_text(file), path, sizes)
        )
        return dispersion_bytes(merged).decode()
    if text and text.is_modified:
        raise InputError(
            f"{path}: it was changed both in Blender's Text Editor and outside. "
            "There, choose Text > Save or Text > Reload."
        )
    return text.as_string().removeprefix("\ufeff") if text else read_text(path)


def _find_packed_textures(folder: str) -> OwnTextures | None:
    """Return a folder's packed textures, which need it no more, if a terrain was built with it."""
    for block in (text for text in bpy.data.texts if PROPERTY in text):
        with suppress(InputError):  # from a newer tilegen
            if (record := read_record(block)).settings.textures == folder:
                marks = [str(image.get(PROPERTY)) for image in bpy.data.images]
                used = record.painted.textures.items()
                return {name: t for name, t in used if any(m.endswith(t.mark) for m in marks)}
    return None


def make_readers() -> Readers:
    """Return map readers that prefer what is unsaved in Blender to the file on disk."""
    return Readers(_read_unsaved, _read_text, built_textures=_find_packed_textures)


def _read_size_only(path: Path) -> Raster | None:
    if image := find_unsaved_image(path):
        size = image.size[0], image.size[1]
    elif needs_blender(path, kind := file_format(path)):
        size = picture_size(path, kind)
        size = size[::-1] if kind == "JPEG" and jpeg_orientation(path) > 4 else size
    else:
        return None
    return Raster(np.zeros((1, 1, 1), np.uint8), 255, size=size)


def make_panel_readers() -> Readers:
    """Return readers for a panel, which may not change Blender's data while it draws.

    A picture that Blender would have to decode comes out black, at its true size.
    """
    return Readers(_read_size_only)


def list_unsaved_maps(values: dict[str, Any]) -> list[str]:
    """Return the names of the project's files that have unsaved changes in Blender."""
    paths = [Path(values[key]) for key in PATH_KEYS if values.get(key)]
    return [path.name for path in paths if find_unsaved_image(path) or find_unsaved_text(path)]


def reload_map(path: Path) -> None:
    """Reload Blender's images and texts of a file, which now includes their unsaved changes."""
    for image in find_opened("images", path):
        if image.pop(FILE_BEFORE, None) is not None:
            image.use_fake_user = False
        if image.packed_file:
            image.unpack(method="REMOVE")
        image.reload()
    for text in find_opened("texts", path):
        # Blender's own Reload crashes without a text editor.
        name, fresh = text.name, bpy.data.texts.load(str(path))
        text.user_remap(fresh)
        bpy.data.texts.remove(text)
        fresh.name = name


def encode_image(image: Any, path: Path) -> bytes:
    """Return the image as a file of its own kind. Blender's Save would mark it saved too soon."""
    pixels = _read_pixels(image, path)
    shares = pixels / np.float32(FULL_SCALE if pixels.dtype == np.uint16 else 1)
    has_alpha = bool((shares[..., 3] < 1).any())
    if image.file_format == "PNG" or is_unfiled(path):
        if not has_alpha:
            is_grey = (pixels[..., :3] == pixels[..., :1]).all()
            pixels = pixels[..., 0] if is_grey else pixels[..., :3]
        is_wide = image.is_float or (pixels % 257).any()
        return png_bytes(pixels if is_wide else (pixels // 257).astype(np.uint8))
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
        copy.file_format = image.file_format
        with writing(path), tempfile.TemporaryDirectory() as folder:
            copy.save(filepath=str(scratch := Path(folder) / path.name), quality=100)
            read_raster(scratch, Settings())  # it raises unless the file is whole
            return scratch.read_bytes()
    finally:
        bpy.data.images.remove(copy)


def encode_unsaved(path: Path) -> bytes | None:
    """Return a map as its file should hold it, or None if it has no unsaved changes."""
    if image := find_unsaved_image(path):
        return encode_image(image, path)
    return _read_text(path).encode() if find_unsaved_text(path) else None


def show_saved_file(unfiled: Path, path: Path) -> None:
    """Make the editors that show a map without a file show the file that it has become."""
    spaces = [s for screen in bpy.data.screens for area in screen.areas for s in area.spaces]
    for kind, shown in (("images", "image"), ("texts", "text")):
        old = find_opened(kind, unfiled)
        for space in (space for space in spaces if getattr(space, shown, None) in old):
            opened = find_opened(kind, path)
            new = opened[0] if opened else getattr(bpy.data, kind).load(str(path))
            if kind == "images" and new.is_float:
                as_stored(new)
            setattr(space, shown, new)


def save_open_maps(scene: Scene) -> Outcome:
    """Write every map that was painted or typed in Blender to its file, or beside the others."""
    before, files = read_panel(scene), {}
    values = dict(before)
    for key in (key for key in PATH_KEYS if values.get(key)):
        if (data := encode_unsaved(path := Path(values[key]))) is None:
            continue
        if key in MAP_NAMES and is_unfiled(path):
            values[key] = str(map_target(before, key))
            journal.on_commit(partial(show_saved_file, path, Path(values[key])))
        else:
            require_own(values, key)
            journal.on_commit(partial(reload_map, path))
        files[Path(values[key])] = data
    project, warnings = project_naming(before, values)
    write_files(files | project, [*files, *project])
    if values != before:
        write_panel(scene, values)
    names = ", ".join(path.name for path in files)
    return Outcome(f"Saved {names}" if files else "All is saved", warnings)
