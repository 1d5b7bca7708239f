"""Keeping painted maps in the .blend, where Undo and the Image Editor both see them.

A picture is packed, since Undo covers packed bytes but not pixels.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Image, Text

from ...errors import InputError
from ...files.blender_images import as_stored
from ...files.png import is_png
from ...files.text import read_text
from ...maps.writing import MAP_NAMES, is_unfiled, unfiled_path
from ...project.project_file import is_preset_file
from ...project.settings import PATH_KEYS
from ..data import journal
from ..data.kept_maps import FILE_BEFORE, MAP_PATH, find_opened, hold_map, note_file, read_as_hex
from .open_maps import encode_image, is_unsaved, make_readers


def _pack_image(image: Any, data: bytes | None) -> None:
    """Make the image show the PNG in `data`, or its own file if that is None."""
    if data:
        image.pack(data=data, data_len=len(data))
        image.source = "FILE"
    elif image.packed_file:
        image.unpack(method="REMOVE")
    _decode_again(image)


def _decode_again(image: Any) -> None:
    image.buffers_free()  # Reload would pack the file in place of the painting
    if all(image.size):
        if image.is_float and not image.colorspace_settings.is_data:
            as_stored(image)
        image.update()
    image.update_tag()


def _ensure_holder(owner: ID, path: Path, kind: str) -> Any:
    """Return the owner's image or text of a map, which is made if there is none."""
    if holders := [data for data in find_opened(owner, kind, path) if not data.library]:
        holder = holders[0]
    elif path.is_file():
        holder = getattr(bpy.data, kind).load(str(path))
    else:
        size = (1, 1) if kind == "images" else ()
        holder = getattr(bpy.data, kind).new(path.name, *size)
    hold_map(owner, holder, path)
    journal.assign(holder, use_fake_user=False)  # it goes when its terrain does
    return holder


def open_text(owner: ID, path: Path) -> Text:
    """Return the owner's text of a map, as it is to be read now."""
    keep_map(owner, path, make_readers(owner).text(path).encode())
    return find_opened(owner, "texts", path)[0]


def open_image(owner: ID, path: Path) -> Image:
    is_new = not find_opened(owner, "images", path)
    image = _ensure_holder(owner, path, "images")
    if is_new and image.is_float:
        as_stored(image)
    return image


def keep_map(owner: ID, path: Path, data: bytes) -> None:
    """Keep a PNG, or text in UTF-8, as the owner's map of this path."""
    if is_png(data):
        holder = _ensure_holder(owner, path, "images")
        if not journal.is_new(holder):
            before = holder.packed_file and holder.packed_file.data
            before = encode_image(holder, path) if holder.is_dirty else before
            journal.on_rollback(partial(_pack_image, holder, before))
        _pack_image(holder, data)
    else:
        holder = _ensure_holder(owner, path, "texts")
        journal.on_rollback(partial(holder.from_string, holder.as_string()))
        holder.from_string(data.decode())
    note_file(holder, path)


def keep_maps(owner: ID, values: Mapping[str, Any], maps: Mapping[str, bytes]) -> dict[str, Any]:
    """Keep each map's new bytes in the .blend, and return the settings that name the maps.

    A preset's map, or a picture in a format that we do not write, stays as it is. A new map
    replaces it.
    """
    values = dict(values)
    for key, data in maps.items():
        name = values.get(key, "")
        is_preset, is_other = is_preset_file(name), is_png(data) and not _is_png_name(name)
        if not name or is_preset or is_other:
            values[key] = unfiled_path(key, ".png" if is_png(data) else ".txt")
            if name and not is_preset:
                new = Path(values[key]).name
                journal.warn(f"Painting goes on in a new {new}. {Path(name).name} is not used")
        keep_map(owner, Path(values[key]), data)
    return values


def _is_png_name(name: Path | str) -> bool:
    return Path(name).suffix.lower() == ".png"


def _list_open(owner: ID, kind: str, values: Mapping[str, Any]) -> Iterator[tuple[Any, Path]]:
    for path in (Path(values[key]) for key in MAP_NAMES if values.get(key)):
        yield from ((data, path) for data in find_opened(owner, kind, path) if not data.library)


def keep_pencil_work(owner: ID, values: Mapping[str, Any]) -> bool:
    """Make what was painted or typed in Blender's editors the owner's. Return whether any was."""
    dirty = [(image, path) for image, path in _list_open(owner, "images", values) if image.is_dirty]
    for image, path in dirty:
        hold_map(owner, image, path)
        if _is_png_name(path):
            keep_map(owner, path, encode_image(image, path))
        else:
            image.pack()  # as a PNG or an EXR, whichever keeps its pixels
    for text, path in _list_open(owner, "texts", values):
        if text.is_dirty and MAP_PATH not in text and not text.is_modified:
            hold_map(owner, text, path)
            note_file(text, path)
    return bool(dirty)


def show_files(owner: ID, values: Mapping[str, Any]) -> None:
    """Show other programs' changes in the open pictures that have no unsaved pencil work."""
    for image, path in _list_open(owner, "images", values):
        if image.is_dirty or is_unfiled(path) or not _is_png_name(path):
            continue
        if not image.packed_file:
            _decode_again(image)
        elif FILE_BEFORE in image and image[FILE_BEFORE] != read_as_hex(path):
            with suppress(InputError):  # which the panel shows
                keep_map(owner, path, encode_image(image, path))


def read_packed_maps() -> dict[int, bytes]:
    """Return the kept pictures' bytes, for `follow_undo`."""
    packed = (image for image in bpy.data.images if image.packed_file)
    kept = (image for image in packed if MAP_PATH in image)
    return {image.session_uid: image.packed_file.data for image in kept}


def follow_undo(before: Mapping[int, bytes]) -> None:
    """Decode again the pictures whose bytes Undo or Redo has changed."""
    now = read_packed_maps()
    for image in bpy.data.images:
        if before.get(image.session_uid) != now.get(image.session_uid):
            _decode_again(image)


def reload_map(owner: ID, path: Path) -> None:
    """Reload the owner's images and texts of a file, which has their changes or replaces them."""
    for image in find_opened(owner, "images", path):
        image.pop(FILE_BEFORE, None)
        image.filepath_raw, image.source = str(path), "FILE"
        if image.packed_file:
            image.unpack(method="REMOVE")
        image.reload()
    for text in find_opened(owner, "texts", path):
        # Blender's own Reload crashes without a text editor.
        name, fresh = text.name, bpy.data.texts.load(str(path))
        text.user_remap(fresh)
        bpy.data.texts.remove(text)
        fresh.name = name
        hold_map(owner, fresh, path)
        fresh.from_string(read_text(path))
        note_file(fresh, path)


def follow_saved_map(owner: ID, old: Path, path: Path) -> None:
    """Make the owner's images and texts of a map stand for the file that it was saved as."""
    for data in find_opened(owner, "images", old) + find_opened(owner, "texts", old):
        if MAP_PATH in data or is_unsaved(owner, old):
            hold_map(owner, data, path)
    reload_map(owner, path)


def discard_painting(owner: ID, values: Mapping[str, Any]) -> None:
    """Reload each map that has a file from that file, when the action ends."""
    for path in filter(Path.is_file, (Path(values.get(key, "")) for key in PATH_KEYS)):
        journal.on_commit(partial(reload_map, owner, path))
