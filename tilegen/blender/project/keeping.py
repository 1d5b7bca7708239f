"""Keeping painted maps in the .blend, where Undo and the Image Editor both see them.

A picture is packed, since Undo covers packed bytes but not pixels.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import bpy

from ...errors import InputError
from ...files.blender_images import as_stored
from ...maps.writing import MAP_NAMES, is_unfiled, unfiled_path
from ...project.project_file import is_preset_file
from ...project.settings import PATH_KEYS
from ..data import journal
from ..data.kept_maps import FILE_BEFORE, UNFILED_PATH, find_opened
from .open_maps import file_as_hex, image_bytes, reopen


def _pack(image: Any, data: bytes | None) -> None:
    """Make the image show this PNG, or with None its file."""
    if data:
        image.pack(data=data, data_len=len(data))
        image.source = "FILE"
    elif image.packed_file:
        image.unpack(method="REMOVE")
    _redecode(image)


def _redecode(image: Any) -> None:
    image.buffers_free()  # Reload would pack the file in place of the painting
    if all(image.size):
        if image.is_float and not image.colorspace_settings.is_data:
            as_stored(image)
        image.update()
    image.update_tag()


def _holder(path: Path, kind: str) -> Any:
    """Return the image or text of a map, which is made if there is none."""
    if found := find_opened(kind, path):
        return found[0]
    if not is_unfiled(path):
        return getattr(bpy.data, kind).load(str(path))
    new = bpy.data.texts.new(path.name) if kind == "texts" else bpy.data.images.new(path.name, 1, 1)
    new[UNFILED_PATH], new.use_fake_user = path.as_posix(), False
    return new


def _keep(path: Path, data: bytes) -> None:
    if path.suffix.lower() == ".png":
        holder = _holder(path, "images")
        if not journal.is_new(holder):
            before = holder.packed_file and holder.packed_file.data
            before = image_bytes(holder, path) if holder.is_dirty else before
            journal.on_rollback(partial(_pack, holder, before))
        _pack(holder, data)
    else:
        holder = _holder(path, "texts")
        journal.on_rollback(partial(holder.from_string, holder.as_string()))
        holder.from_string(data.decode())
    if not is_unfiled(path):
        journal.assign(holder, use_fake_user=True)
        journal.set_property(holder, FILE_BEFORE, file_as_hex(path))


def keep_maps(values: Mapping[str, Any], maps: Mapping[str, bytes]) -> dict[str, Any]:
    """Keep these contents, by setting, in place of the maps. Return the settings that name them.

    A preset's map, and one of a format that we do not write, is left alone for a new one.
    """
    values = dict(values)
    for key, data in maps.items():
        name, usual = values.get(key, ""), Path(MAP_NAMES[key])
        is_preset = is_preset_file(name)
        if is_preset or Path(name).suffix.lower() != usual.suffix:
            values[key] = unfiled_path(key)
            if name and not is_preset:
                journal.warn(f"Painting goes on in a new {usual}. {Path(name).name} is not used")
        _keep(Path(values[key]), data)
    return values


def _open_pictures(values: Mapping[str, Any]) -> Iterator[tuple[Any, Path]]:
    for path in (Path(values.get(key, "")) for key in MAP_NAMES):
        if path.suffix.lower() == ".png":
            yield from ((image, path) for image in find_opened("images", path) if not image.library)


def keep_pencil_work(values: Mapping[str, Any]) -> bool:
    """Pack what was painted in the Image Editor. Return whether there was any."""
    dirty = [(image, path) for image, path in _open_pictures(values) if image.is_dirty]
    for image, path in dirty:
        _keep(path, image_bytes(image, path))
    return bool(dirty)


def show_files(values: Mapping[str, Any]) -> None:
    """Bring other programs' changes into the open pictures that the pencil is not at work on."""
    for image, path in _open_pictures(values):
        if image.is_dirty or is_unfiled(path):
            continue
        if not image.packed_file:
            _redecode(image)
        elif FILE_BEFORE in image and image[FILE_BEFORE] != file_as_hex(path):
            with suppress(InputError):  # which the panel shows
                _keep(path, image_bytes(image, path))


def packed_maps() -> dict[int, bytes]:
    """Return the kept pictures' bytes, for `follow_undo`."""
    kept = (e for e in bpy.data.images if e.packed_file and (FILE_BEFORE in e or UNFILED_PATH in e))
    return {each.session_uid: each.packed_file.data for each in kept}


def follow_undo(before: Mapping[int, bytes]) -> None:
    """Decode again the pictures whose bytes Undo or Redo has changed."""
    now = packed_maps()
    for image in bpy.data.images:
        if before.get(image.session_uid) != now.get(image.session_uid):
            _redecode(image)


def discard_painting(values: Mapping[str, Any]) -> None:
    """Return the maps that have files to those, when the action ends."""
    for path in filter(Path.is_file, (Path(values.get(key, "")) for key in PATH_KEYS)):
        journal.on_commit(partial(reopen, path))
