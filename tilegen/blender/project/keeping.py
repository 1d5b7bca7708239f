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
from .open_maps import encode_image, read_as_hex, reload_map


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


def _ensure_holder(path: Path, kind: str) -> Any:
    """Return the image or text of a map, which is made if there is none."""
    if holders := find_opened(kind, path):
        return holders[0]
    if not is_unfiled(path):
        return getattr(bpy.data, kind).load(str(path))
    new = bpy.data.texts.new(path.name) if kind == "texts" else bpy.data.images.new(path.name, 1, 1)
    new[UNFILED_PATH], new.use_fake_user = path.as_posix(), False
    return new


def _keep_map(path: Path, data: bytes) -> None:
    if path.suffix.lower() == ".png":
        holder = _ensure_holder(path, "images")
        if not journal.is_new(holder):
            before = holder.packed_file and holder.packed_file.data
            before = encode_image(holder, path) if holder.is_dirty else before
            journal.on_rollback(partial(_pack_image, holder, before))
        _pack_image(holder, data)
    else:
        holder = _ensure_holder(path, "texts")
        journal.on_rollback(partial(holder.from_string, holder.as_string()))
        holder.from_string(data.decode())
    if not is_unfiled(path):
        journal.assign(holder, use_fake_user=True)
        journal.set_property(holder, FILE_BEFORE, read_as_hex(path))


def keep_maps(values: Mapping[str, Any], maps: Mapping[str, bytes]) -> dict[str, Any]:
    """Keep each map's new bytes in the .blend, and return the settings that name the maps.

    A preset's map, or one in a format that we do not write, stays as it is. A new map replaces it.
    """
    values = dict(values)
    for key, data in maps.items():
        name, usual = values.get(key, ""), Path(MAP_NAMES[key])
        is_preset = is_preset_file(name)
        if is_preset or Path(name).suffix.lower() != usual.suffix:
            values[key] = unfiled_path(key)
            if name and not is_preset:
                journal.warn(f"Painting goes on in a new {usual}. {Path(name).name} is not used")
        _keep_map(Path(values[key]), data)
    return values


def _list_open_pictures(values: Mapping[str, Any]) -> Iterator[tuple[Any, Path]]:
    for path in (Path(values.get(key, "")) for key in MAP_NAMES):
        if path.suffix.lower() == ".png":
            yield from ((image, path) for image in find_opened("images", path) if not image.library)


def keep_pencil_work(values: Mapping[str, Any]) -> bool:
    """Pack what was painted in the Image Editor. Return whether there was any."""
    dirty = [(image, path) for image, path in _list_open_pictures(values) if image.is_dirty]
    for image, path in dirty:
        _keep_map(path, encode_image(image, path))
    return bool(dirty)


def show_files(values: Mapping[str, Any]) -> None:
    """Show other programs' changes in the open pictures that have no unsaved pencil work."""
    for image, path in _list_open_pictures(values):
        if image.is_dirty or is_unfiled(path):
            continue
        if not image.packed_file:
            _decode_again(image)
        elif FILE_BEFORE in image and image[FILE_BEFORE] != read_as_hex(path):
            with suppress(InputError):  # which the panel shows
                _keep_map(path, encode_image(image, path))


def read_packed_maps() -> dict[int, bytes]:
    """Return the kept pictures' bytes, for `follow_undo`."""
    packed = (image for image in bpy.data.images if image.packed_file)
    kept = (image for image in packed if FILE_BEFORE in image or UNFILED_PATH in image)
    return {image.session_uid: image.packed_file.data for image in kept}


def follow_undo(before: Mapping[int, bytes]) -> None:
    """Decode again the pictures whose bytes Undo or Redo has changed."""
    now = read_packed_maps()
    for image in bpy.data.images:
        if before.get(image.session_uid) != now.get(image.session_uid):
            _decode_again(image)


def discard_painting(values: Mapping[str, Any]) -> None:
    """Reload each map that has a file from that file, when the action ends."""
    for path in filter(Path.is_file, (Path(values.get(key, "")) for key in PATH_KEYS)):
        journal.on_commit(partial(reload_map, path))
