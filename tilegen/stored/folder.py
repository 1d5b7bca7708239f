"""The folder in which a project keeps its land."""

import gzip
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ..errors import InputError
from ..files.atomic import outputs, writing
from ..files.migrations import NewerRelease
from ..files.text import read_start
from .course_lines import check_lines
from .encoding import INDEX, OURS, REMEDY, Files, decode_index, reading

_MOST_BYTES = 2**28
"""Of one file, unpacked. A tile of the highest resolution with every layer has half as many."""
_GZIP = 31  # zlib's number for that wrapper


def pack_file(name: str, data: bytes, effort: int = 6) -> bytes:
    return gzip.compress(data, effort, mtime=0) if name.endswith(".gz") else data


def unpack_file(path: Path, data: bytes) -> bytes:
    """Return what `pack_file` was given. Raise InputError if the file is damaged."""
    if path.suffix != ".gz":
        # Git changes line ends on Windows, and editors add or trim white space.
        data = b"".join(line.rstrip() + b"\n" for line in data.splitlines() if line.strip())
        with reading(path):
            if path.name == INDEX:
                decode_index(data, path)
            else:
                check_lines(data)
        return data
    with reading(path):
        unpacker = zlib.decompressobj(_GZIP)
        unpacked = unpacker.decompress(data, _MOST_BYTES)
        if not unpacker.eof or unpacker.unused_data:
            raise ValueError("it is cut short, or has more")
    return unpacked


def list_files(folder: Path) -> list[Path]:
    """Return the land's files, the index first. Any others in its folder are not ours to touch."""
    with suppress(OSError):
        paths = [path for path in folder.iterdir() if OURS.fullmatch(path.name)]
        return sorted(paths, key=lambda path: (path.name != INDEX, path.name))
    return []


def _read_file(path: Path) -> bytes:
    read_start(path, 1)
    return unpack_file(path, read_start(path, min(path.stat().st_size, _MOST_BYTES)))


def read_files(folder: Path) -> Files:
    if not (paths := list_files(folder)):
        raise InputError(f"{folder}: the project's saved land is missing. {REMEDY}")
    return {path.name: _read_file(path) for path in paths}


def read_sound_files(folder: Path) -> Files:
    """Return the files that are not damaged. Raise InputError if they are a newer tilegen's."""
    files = {}
    for path in list_files(folder):
        try:
            files[path.name] = _read_file(path)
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
