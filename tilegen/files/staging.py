"""Hidden folders in which files are written before they take their places.

A run holds a lock in each of its folders. A folder whose lock is free was left by a run that was
killed, and the next run that writes beside it clears it away.
"""

import re
import secrets
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

if sys.platform != "win32":
    import fcntl

_PREFIX, _LOCK = ".tilegen_", ".lock"
"""Engines pass over a folder whose name begins with a dot."""
_JUST_MADE = 60
"""Seconds for which an empty folder may belong to a run that has yet to lock it."""


def make_hidden_folder(parent: Path) -> Path:
    """Make an empty folder with a random name, or raise OSError.

    `tempfile.mkdtemp` will not do on Windows. It retries a refusal for hours, and its mode of 0o700
    drops the parent's permissions, so that the files moved out of it would be their writer's alone.
    """
    folder = parent / f"{_PREFIX}{secrets.token_hex(4)}"
    folder.mkdir(0o777 if sys.platform == "win32" else 0o700)
    return folder


def _locked(folder: Path) -> IO[bytes]:
    """Return the folder's open lock file. Raise OSError if a living run holds it."""
    if sys.platform == "win32":  # there, an open file cannot be removed
        (folder / _LOCK).unlink(missing_ok=True)
        return (folder / _LOCK).open("ab")
    file = (folder / _LOCK).open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise
    except OSError:  # some network disks have no locks, so only age can tell
        if time.time() - folder.stat().st_mtime < 86_400 and len(list(folder.iterdir())) > 1:
            file.close()
            raise
    return file


def _beside(folder: Path) -> list[Path]:
    return list(folder.parent.glob(f"{folder.name}.*"))


def _remove(folder: Path) -> None:
    for path in _beside(folder):
        with suppress(OSError):
            path.unlink()
    shutil.rmtree(folder, ignore_errors=True)


def _may_be_abandoned(folder: Path) -> bool:
    """Return whether it is a staging folder, and no run is about to lock it."""
    if folder.is_symlink() or not re.fullmatch(r"\w{8}", folder.name.removeprefix(_PREFIX)):
        return False
    names = {each.name for each in folder.iterdir()}
    if names - {_LOCK} or _beside(folder):
        return _LOCK in names  # or else it is the user's
    return time.time() - folder.stat().st_mtime > _JUST_MADE


def _clear_abandoned(parent: Path) -> None:
    """Remove the staging folders that killed runs left."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if _may_be_abandoned(folder):
                _locked(folder).close()
                _remove(folder)


class Staging:
    """A locked folder within `parent`. Files named after it and a suffix go with it."""

    def __init__(self, parent: Path) -> None:
        _clear_abandoned(parent)
        self.path = make_hidden_folder(parent)
        try:
            self._lock = _locked(self.path)
        except OSError:
            _remove(self.path)
            raise

    def remove(self) -> None:
        self._lock.close()
        _remove(self.path)
