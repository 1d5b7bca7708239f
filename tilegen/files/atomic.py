"""The one way in which files are written: all of an action's, whole, or none.

Rolling back Blender's data cannot bring back a file, so none is touched until the work has
succeeded. Each target is checked, and its new contents are written under a hidden name in the
target's own folder, from where a rename can put them in place. When the outermost `outputs` block
ends well, all are flushed to disk and then renamed. If one rename fails, the old files are put
back.

Blender reports success when it saves to a full disk, so whoever has it write a file, such as a
.blend, reads that back before the block ends.
"""

import itertools
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from .staging import Staging, make_hidden_folder

Inputs = Callable[[], Iterable[Path]]
"""Lists the files that the work reads. It is asked only if something is written."""


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _identity(path: Path) -> object:
    """Return what all names of one file share: links, and other letter cases."""
    with suppress(OSError, ValueError):
        if (status := path.stat()).st_ino:
            return status.st_dev, status.st_ino
    return os.path.normcase(_real(path))


def check_suffix(path: Path, suffix: str) -> None:
    if path.suffix.lower() != suffix or os.path.isdir(path):  # noqa: PTH112 - Path's can raise
        raise InputError(f"{path}: give the name of a file that ends in {suffix}.")


def check_folder(folder: Path, named: Path) -> None:
    """Raise InputError about the path `named`, unless the folder can be made and written into.

    Only trying tells: on Windows, `os.access` calls every folder writable.
    """
    folder = _real(folder)
    # On Windows even the drive may be missing.
    there = next(filter(os.path.exists, (folder, *folder.parents)), folder)
    try:
        trial = make_hidden_folder(there)
    except OSError as error:
        raise InputError(
            f"{named}: cannot write into {there} ({error.strerror}). Choose another folder."
        ) from None
    with suppress(OSError):  # a later run clears it away
        trial.rmdir()


def _check_replaceable(path: Path) -> None:
    if not os.path.exists(path):  # noqa: PTH110
        return
    if not path.is_file():
        raise InputError(f"{path}: a folder or device is in the way. Choose another name.")
    if not (os.access(path, os.W_OK) and path.stat().st_mode & stat.S_IWUSR):
        raise InputError(f"{path}: it is read-only. Make it writable, or choose another name.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's errors, such as a full disk, into an InputError about this path."""
    try:
        yield
    except OSError as error:
        raise InputError(
            f"{path}: cannot write it ({error.strerror or error}), so it was left as it was. Make "
            "room on the disk, close what has it open, or choose another place."
        ) from None


def _put_back(old: Path, target: Path) -> None:
    """Undo a replacement, unless it never happened, as when another program holds the file."""
    if os.path.lexists(old) and _identity(old) != _identity(target):
        old.replace(target)


def _take_away(target: Path) -> None:
    if os.path.lexists(target):
        target.unlink()


class _Staged(NamedTuple):
    scratch: Path | None
    """None for a file that is to be removed."""
    backups: Sequence[Path] = ()


class Outputs:
    """The files that one action writes."""

    def __init__(self) -> None:
        self._inputs: list[Inputs] = []
        self._protected: set[object] | None = None
        self._staged: dict[Path, _Staged] = {}
        self._taken: set[object] = set()
        self._stagings: dict[Path, Staging] = {}
        self._new_folders: list[Path] = []
        self._taking_back = ExitStack()
        self._numbers = itertools.count()

    def protect(self, inputs: Inputs) -> None:
        self._inputs.append(inputs)
        self._protected = None

    def is_input(self, path: Path) -> bool:
        if self._protected is None:
            self._protected = {_identity(each) for listed in self._inputs for each in listed()}
        return _identity(path) in self._protected

    def check(self, paths: Iterable[Path], rewritten: Collection[Path] = ()) -> None:
        """Refuse targets that are inputs, one another, read-only or out of reach.

        `rewritten` are the inputs that the action is meant to replace.
        """
        seen, allowed = set(), set(map(_identity, rewritten))
        for path in paths:
            if (folder := _real(path).parent) not in self._stagings:
                check_folder(folder, path)
            _check_replaceable(path)
            if (own := _identity(path)) in seen or own in self._taken:
                raise InputError(f"{path}: two outputs would be this file. Give each its own name.")
            if own not in allowed and self.is_input(path):
                raise InputError(
                    f"{path}: the terrain is made from this file. Choose another name."
                )
            seen.add(own)

    def _may_replace(self, path: Path) -> bool:
        with suppress(InputError):
            self.check([path])
            return True
        return False

    def _staging(self, folder: Path) -> Path:
        if folder not in self._stagings:
            self._new_folders += [each for each in (folder, *folder.parents) if not each.exists()]
            folder.mkdir(parents=True, exist_ok=True)
            self._stagings[folder] = Staging(folder)
        return self._stagings[folder].path

    def stage(
        self,
        path: Path,
        backups: Sequence[Path] = (),
        rewritten: Collection[Path] = (),
        in_same_folder: bool = False,
    ) -> Path:
        """Check the target, and return the path to write its contents to.

        A link is written through. The old file becomes the first of the `backups`, which
        becomes the second, and so on; any that may not be replaced is passed over.
        `in_same_folder` is for a file that holds relative paths.
        """
        self.check([path], rewritten)
        real = _real(path)
        with writing(path):
            staging = self._staging(real.parent)
        scratch = (
            staging.with_name(staging.name + path.suffix) if in_same_folder else staging / real.name
        )
        backups = [each for each in backups if not each.is_symlink() and self._may_replace(each)]
        self._staged[real] = _Staged(scratch, backups)
        self._taken.update(map(_identity, (path, *backups)))
        return scratch

    def withdraw(self, path: Path) -> None:
        """Leave a file as it is, though it was staged."""
        del self._staged[_real(path)]

    def remove(self, path: Path, is_meant: bool = False) -> None:
        """Remove a file with the swap. Unless it `is_meant`, an input or a read-only one stays."""
        if is_meant:
            self.check([path], [path])
        if is_meant or self._may_replace(path):
            self._staged[_real(path.parent) / path.name] = _Staged(None)

    def _aside(self, path: Path) -> Path:
        """Return an unused hidden name for a file."""
        return self._staging(_real(path.parent)) / f".aside{next(self._numbers)}"

    def _replace(self, source: Path | None, target: Path) -> None:
        """Put the source in the target's place, or remove the target, and note the way back."""
        if target.is_dir():  # made since the check
            raise IsADirectoryError("a folder is in the way")
        if os.path.lexists(target):
            old = self._aside(target)
            self._taking_back.callback(_put_back, old, target)
            try:  # with a second name, the target is never missing
                os.link(target, old, follow_symlinks=False)
            except (OSError, NotImplementedError):
                target.replace(old)
        else:
            self._taking_back.callback(_take_away, target)
        if source:
            source.replace(target)
        else:
            target.unlink(missing_ok=True)

    def swap(self) -> None:
        """Put the staged files in their places. Until `commit`, that can be taken back."""
        for target, (scratch, _) in self._staged.items():
            if scratch:
                # Some disks report that they are full only now.
                with writing(target), scratch.open("rb+") as file:
                    os.fsync(file.fileno())
                with suppress(OSError):
                    shutil.copymode(target, scratch)
        for target, (scratch, backups) in self._staged.items():
            with writing(target):
                chain = [target, *backups]
                kept = list(itertools.takewhile(Path.is_file, chain[:-1]))
                for number, source in reversed(list(enumerate(kept, start=1))):
                    copy = self._aside(target)
                    try:
                        os.link(source, copy)
                    except OSError:
                        shutil.copy2(source, copy)
                    self._replace(copy, chain[number])
                self._replace(scratch, target)
        self._staged, self._taken, self._protected = {}, set(), None

    def commit(self) -> None:
        self.swap()
        self._taking_back.pop_all()
        self._new_folders = []

    def clear_away(self) -> None:
        """Take back whatever was not committed, and remove the staging folders."""
        self._taking_back.close()
        for staging in self._stagings.values():
            staging.remove()
        for folder in sorted(self._new_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()


_open: ContextVar[Outputs | None] = ContextVar("outputs", default=None)
"""Each thread has its own, since a cluster's worker runs several tasks at once."""


@contextmanager
def outputs(inputs: Inputs | None = None) -> Iterator[Outputs]:
    """Collect files to write. Within another such block, they are swapped in when that ends."""
    outer = _open.get()
    _open.set(own := outer or Outputs())
    try:
        if inputs:
            own.protect(inputs)
        yield own
        if not outer:
            own.commit()
    finally:
        if not outer:
            _open.set(None)
            own.clear_away()


def swap_outputs() -> None:
    """Swap in what is staged so far, for work that reads it. A later failure takes it back."""
    with outputs() as files:
        files.swap()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield the path to write one file's contents to."""
    with outputs() as files, writing(path):
        yield files.stage(path)


def _holds(path: Path, data: bytes) -> bool:
    return os.path.isfile(path) and path.read_bytes() == data  # noqa: PTH113 - Path's can raise


def _backups(path: Path) -> list[Path]:
    """Return NAME.bak and a free name for the last one, if there is a file to keep."""
    real = _real(path)
    if not os.path.isfile(real):  # noqa: PTH113
        return []
    older = (real.with_name(f"{real.name}.bak{n}") for n in itertools.count(1))
    return [real.with_name(f"{real.name}.bak"), next(p for p in older if not os.path.lexists(p))]


def write_files(contents: Mapping[Path, bytes], rewritten: Collection[Path] = ()) -> None:
    """Write those of the user's files that change. Each old version is kept, as Undo would not."""
    with outputs() as files:
        for path, data in contents.items():
            with writing(path):
                if not _holds(path, data):
                    files.stage(path, _backups(path), rewritten).write_bytes(data)


def unused_path(path: Path) -> Path:
    """Return the path if it is free, or else the first free one with _2, _3... after its stem."""
    names = (path.with_stem(f"{path.stem}_{n}") if n > 1 else path for n in itertools.count(1))
    return next(each for each in names if not os.path.lexists(each))
