"""What is on the disk, links, and a disk that fills up."""

import errno
import re
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest


def contents(folder):
    """Every file's bytes and every folder, hidden ones too, by relative name."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


def restore(folder, before):
    """Put the files back as `contents` found them."""
    for name in sorted(contents(folder).keys() - before.keys(), reverse=True):
        (folder / name).rmdir() if (folder / name).is_dir() else (folder / name).unlink()
    for name, data in before.items():
        if data is not None:
            (folder / name).write_bytes(data)


def to_crlf(folder):
    """Convert as git does, which tells text by its lack of control characters. Return the names."""
    files = contents(folder).items()
    texts = {name: data for name, data in files if data and not re.search(rb"[\0-\x08]", data)}
    for name, data in texts.items():
        (folder / name).write_bytes(data.replace(b"\n", b"\r\n"))
    return texts.keys()


def symlink(link, target):
    """Make a symbolic link, or skip the test where the user may make none."""
    with suppress(OSError):
        link.symlink_to(target, (link.parent / target).is_dir())
    if sys.platform == "win32" and not link.is_symlink():
        pytest.skip("Windows has symbolic links only in Developer Mode, and Wine has none")


@contextmanager
def _system_limit(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def _python_limit(size):
    """Windows has no such limit, so there only what is written through a `Path` meets one."""
    real_open = Path.open

    def limited_open(*arguments, **options):
        file = real_open(*arguments, **options)
        real_write = file.write

        def write(data):
            if file.tell() + len(data) > size:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real_write(data)

        file.write = write
        return file

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "open", limited_open)
        yield


def room_for(size):
    """Within the block, no file of this process can grow past this many bytes."""
    return _python_limit(size) if sys.platform == "win32" else _system_limit(size)


def changed_files(folder, before):
    now = contents(folder)
    return {name for name in now.keys() | before.keys() if now.get(name) != before.get(name)}
