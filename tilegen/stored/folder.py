"""The folder in which a project keeps its land."""

import gzip
import json
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..files.atomic import outputs, writing
from ..files.limits import MAX_LAND_TEXT_BYTES
from ..files.migrations import NewerRelease
from ..files.text import read_start, refuse_conflict
from ..project.settings import OPTIONS
from .course_lines import check_lines
from .encoding import INDEX, OURS, REMEDY, Files, decode_index, reading
from .grids import count_layer_bytes
from .pictures import count_picture_bytes

_MOST_BYTES = 2**28
"""Of one packed file, and of the JSON in all. A tile with every layer has half as many."""
_MOST_SIDE = int(OPTIONS["grid.resolution"].high) + 1
_CHUNK_BYTES, _MOST_LINES = 2**16, 2**21
_GZIP = 31  # zlib's number for that wrapper


def pack_file(name: str, data: bytes, effort: int = 6) -> bytes:
    return gzip.compress(data, effort, mtime=0) if name.endswith(".gz") else data


def _unzip(name: str, data: bytes, side: int) -> bytes:
    """Unpack the line of JSON, and then no more than it announces."""
    unpacker, start = zlib.decompressobj(_GZIP), bytearray()
    while b"\n" not in (chunk := unpacker.decompress(data, _CHUNK_BYTES)):
        start += chunk
        data = unpacker.unconsumed_tail
        if not chunk or len(start) > MAX_LAND_TEXT_BYTES:
            raise ValueError("its first line has no end")
    line, _, grids = bytes(start + chunk).partition(b"\n")
    header = json.loads(line)
    is_tile = name.startswith("tile_")
    most = count_layer_bytes(header["layers"], side) if is_tile else count_picture_bytes(header)
    rest = unpacker.decompress(unpacker.unconsumed_tail, max(most - len(grids), 0) + 1)
    if not unpacker.eof or unpacker.unused_data:
        raise ValueError("it is cut short, or has more")
    return b"".join([line, b"\n", grids, rest])


def unpack_file(path: Path, data: bytes, side: int = _MOST_SIDE) -> bytes:
    """Return what `pack_file` was given. Raise InputError if the file is damaged.

    A tile has at most `side` vertices along its side.
    """
    if not data.startswith(b"\x1f\x8b"):
        refuse_conflict(data[:MAX_LAND_TEXT_BYTES].decode("latin-1"), path)
        if data.startswith(b"version https://git-lfs"):
            raise InputError(f"{path}: this is a Git LFS pointer. Fetch it with git lfs pull.")
    with reading(path):
        if path.suffix == ".gz":
            return _unzip(path.name, data, side)
        if len(data) > MAX_LAND_TEXT_BYTES or data.count(b"\n") > _MOST_LINES:
            raise ValueError("it is too large")
        # Git changes line ends on Windows, and editors add a BOM, or add or trim white space.
        lines = re.finditer(rb"[^\r\n]+", data.removeprefix(BOM_UTF8))
        data = b"".join(text + b"\n" for line in lines if (text := line[0].rstrip()))
        if path.name == INDEX:
            decode_index(data, path)
        else:
            check_lines(data)
    return data


def list_files(folder: Path) -> list[Path]:
    """Return the land's files, the index first. Any others in its folder are not ours to touch."""
    with suppress(OSError):
        paths = [path for path in folder.iterdir() if OURS.fullmatch(path.name)]
        return sorted(paths, key=lambda path: (path.name != INDEX, path.name))
    return []


def read_file(path: Path, side: int = _MOST_SIDE) -> bytes:
    read_start(path, 1)
    most = _MOST_BYTES if path.suffix == ".gz" else MAX_LAND_TEXT_BYTES + 1
    return unpack_file(path, read_start(path, min(path.stat().st_size, most)), side)


def read_files(folder: Path) -> Files:
    if not (paths := list_files(folder)):
        raise InputError(f"{folder}: the project's saved land is missing. {REMEDY}")
    files, side, json_bytes = {}, _MOST_SIDE, 0
    for path in paths:
        files[path.name] = data = read_file(path, side)
        if path.name == INDEX:
            side = decode_index(data, path)["settings"]["grid.resolution"] + 1
        with reading(path):
            if (json_bytes := json_bytes + data.index(b"\n")) > _MOST_BYTES:
                raise ValueError("no scene could have held it")
    return files


def read_sound_files(folder: Path) -> Files:
    """Return the files that are not damaged. Raise InputError if they are a newer tilegen's."""
    files = {}
    for path in list_files(folder):
        try:
            files[path.name] = read_file(path)
        except NewerRelease:
            raise
        except InputError:
            continue
    return files


def write_files(folder: Path, files: Files, there: Mapping[str, bytes]) -> int:
    """Make the folder hold these files, given those that are `there`. Return how many change.

    Files are compared unpacked, since builds of zlib differ in the bytes that they write.
    """
    changed = {name: data for name, data in files.items() if there.get(name) != data}
    gone = [path for path in list_files(folder) if path.name not in files]
    with outputs() as staged:
        for name, data in changed.items():
            with writing(path := folder / name):
                staged.stage(path, rewritten=[path]).write_bytes(pack_file(name, data))
        for path in gone:
            staged.remove(path, is_meant=True)
    return len(changed) + len(gone)
