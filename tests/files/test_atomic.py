"""Files arrive whole and together, or not at all, and never in place of what must be kept."""

import ctypes
import errno
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from disk import contents, room_for, symlink
from hypothesis import given
from hypothesis import strategies as st

from tilegen.errors import InputError
from tilegen.files.atomic import check_folder, outputs, replacing, swap_outputs, write_files
from tilegen.files.images import exr_bytes
from tilegen.files.png import png_bytes


@pytest.fixture
def old(tmp_path):
    (tmp_path / "map.txt").write_bytes(b"old")
    return tmp_path / "map.txt"


@pytest.fixture(params=["hard links", "no hard links"])
def any_disk(request, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param == "no hard links":  # as on a memory stick
        monkeypatch.setattr(os, "link", refuse)


@pytest.fixture(params=["dots", "symlink", "hard link", "linked folder"])
def alias(request, old):
    """Another name for the old file."""
    other = old.with_name("other")
    if request.param == "dots":
        other.mkdir()
        return other / ".." / old.name
    if request.param == "linked folder":
        symlink(other, old.parent)
        return other / old.name
    (symlink if request.param == "symlink" else Path.hardlink_to)(other, old)
    return other


def test_an_input_is_refused_by_any_name_unless_it_is_meant(old, alias):
    with pytest.raises(InputError, match="made from this file"), outputs(lambda: [old]):
        write_files({alias: b"new"})
    assert alias.read_bytes() == b"old"
    with outputs(lambda: [old]):
        write_files({alias: b"new"}, [old])
    assert alias.read_bytes() == b"new"


def test_two_outputs_are_never_one_file(old, alias):
    with pytest.raises(InputError, match="two outputs"):
        write_files({old: b"one", alias: b"two"})
    assert old.read_bytes() == b"old"


def test_an_output_is_never_anothers_backup(old):
    with pytest.raises(InputError, match="two outputs"):
        write_files({old: b"one", old.with_name("map.txt.bak"): b"two"})
    assert contents(old.parent) == {"map.txt": b"old"}


def test_a_link_is_written_through_and_the_mode_is_kept(old):
    old.chmod(0o640)
    mode = old.stat().st_mode
    (link := old.parent / "linked" / "name.txt").parent.mkdir()
    symlink(link, Path("../map.txt"))
    write_files({link: b"new"})
    assert (link.is_symlink(), old.stat().st_mode) == (True, mode)
    assert contents(old.parent) == {
        "map.txt": b"new",
        "map.txt.bak": b"old",
        "linked": None,
        "linked/name.txt": b"new",
    }


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("map.txt", "read-only"),
        ("folder", "in the way"),
        ("map.txt/inside", "Choose another folder"),
        ("n" * 300, "cannot write"),
    ],
    ids=["read-only", "a folder", "within a file", "too long"],
)
def test_one_bad_target_stops_them_all(old, name, message):
    old.chmod(0o444)
    (old.parent / "folder").mkdir()
    with pytest.raises(InputError, match=message):
        write_files({old.parent / "new/deep/first": b"new", old.parent / name: b"new"})
    assert contents(old.parent) == {"map.txt": b"old", "folder": None}


def test_a_folder_that_only_seems_writable_is_refused_at_once(old, monkeypatch):
    """Windows calls every folder writable. The refusal is staged, as none would hold for root."""
    tries = []

    def refuse(path, *_):
        tries.append(path)
        assert len(tries) < 10, "it keeps trying"
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(os, "mkdir", refuse)
    with pytest.raises(InputError, match=r"Access is denied.*Choose another folder"):
        check_folder(old.parent / "new", old)
    with pytest.raises(InputError, match="Choose another folder"):
        write_files({old: b"new"})
    assert contents(old.parent) == {"map.txt": b"old"}


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has drives")
def test_a_missing_drive_is_refused():
    missing = next(Path(f"{each}:/") for each in "QRSTUVW" if not Path(f"{each}:/").exists())
    with pytest.raises(InputError, match="Choose another folder"):
        write_files({missing / "maps" / "map.txt": b"new"})


def permissions(path):
    if sys.platform != "win32":
        return path.stat().st_mode
    found, size, access_list = ctypes.create_string_buffer(4096), ctypes.c_ulong(), 4
    read = ctypes.windll.advapi32.GetFileSecurityW
    assert read(str(path), access_list, found, len(found), ctypes.byref(size))
    return found.raw[: size.value]


def test_a_new_file_has_the_permissions_that_its_folder_gives(old):
    (usual := old.with_name("usual")).mkdir()
    with replacing(old.with_name("new")) as scratch:
        scratch.touch()
        if sys.platform == "win32":  # where a file keeps those of the folder that it was made in
            assert permissions(scratch.parent) == permissions(usual)
    assert permissions(old.with_name("new")) == permissions(old)


def test_an_input_or_a_read_only_file_is_not_removed(tmp_path):
    write_files({tmp_path / name: b"" for name in ("input", "read-only", "stale")})
    (tmp_path / "read-only").chmod(0o444)
    with outputs(lambda: [tmp_path / "input"]) as files:
        for path in list(tmp_path.iterdir()):
            files.remove(path)
    assert contents(tmp_path).keys() == {"input", "read-only"}


def test_a_full_disk_leaves_the_old_file(old):
    with pytest.raises(InputError, match=r"map\.txt: cannot write"), room_for(50_000):
        write_files({old.with_name("small"): b"new", old: bytes(60_000)})
    assert contents(old.parent) == {"map.txt": b"old"}


def test_every_version_is_kept_once(old, any_disk):
    for data in (b"2", b"2", b"3", b"4"):
        write_files({old: data})
    assert contents(old.parent) == {
        "map.txt": b"4",
        "map.txt.bak": b"3",
        "map.txt.bak1": b"old",
        "map.txt.bak2": b"2",
    }


@pytest.mark.parametrize("kind", ["folder", "read-only", "input"])
def test_a_backup_passes_over_what_it_may_not_replace(old, kind):
    backup = old.with_name("map.txt.bak")
    mine = backup / "notes" if kind == "folder" else backup
    mine.parent.mkdir(exist_ok=True)
    mine.write_bytes(b"mine")
    mine.chmod(0o444 if kind == "read-only" else 0o644)
    with outputs(lambda: [mine] * (kind == "input")):
        write_files({old: b"new"})
    found = [each.read_bytes() for each in (old, mine, old.with_name("map.txt.bak1"))]
    assert found == [b"new", b"mine", b"old"]


def test_a_file_that_another_program_holds_gets_a_message(old, any_disk, monkeypatch):
    real = Path.replace

    def as_on_windows(source, target):
        if old in (source, target):
            raise PermissionError(errno.EACCES, "Access is denied")
        return real(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.raises(InputError, match="close what has it open"):
        write_files({old.with_name("first"): b"new", old: b"new"})
    assert contents(old.parent) == {"map.txt": b"old"}


def test_a_file_is_not_swapped_for_a_folder_that_came_meanwhile(tmp_path):
    with pytest.raises(InputError, match="in the way"), outputs():
        write_files({tmp_path / "name": b"new"})
        (tmp_path / "name").mkdir()
        (tmp_path / "name/notes").write_bytes(b"mine")
    assert contents(tmp_path) == {"name": None, "name/notes": b"mine"}


def test_files_wait_for_the_outermost_block_and_an_early_swap_is_taken_back(old, any_disk):
    with pytest.raises(KeyboardInterrupt), outputs():
        write_files({old: b"new", old.parent / "folder/new": b"new"})
        assert old.read_bytes() == b"old"
        swap_outputs()
        assert old.read_bytes() == b"new"
        raise KeyboardInterrupt
    assert contents(old.parent) == {"map.txt": b"old"}


def test_each_thread_delivers_its_own(old):
    with ThreadPoolExecutor(1) as pool, replacing(old.with_name("slow")) as scratch:
        pool.submit(write_files, {old: b"new"}).result()
        assert old.read_bytes() == b"new"
        scratch.touch()


WRITES = st.dictionaries(st.sampled_from(["a", "b", "in/c"]), st.binary(max_size=1), min_size=1)


@given(st.lists(st.tuples(WRITES, st.integers(1, 10)), min_size=3, max_size=8), st.booleans())
def test_whichever_move_fails_no_version_is_ever_lost(history, has_links):
    real, versions = Path.replace, set()

    def failing(*arguments):
        if next(moves) == nth:
            raise OSError(errno.EIO, "Input/output error")
        return real(*arguments)

    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        folder = Path(name)
        patch.setattr(Path, "replace", failing)
        patch.setattr(os, "link", os.link if has_links else refuse)
        for files, nth in history:  # noqa: B007 - `failing` reads it
            before, moves, is_written = contents(folder), iter(range(1, 99)), False
            with suppress(InputError):
                write_files({folder / name: data for name, data in files.items()})
                is_written = True
                versions |= files.items()
            after = contents(folder)
            assert files.items() <= after.items() if is_written else after == before
            kept = {(key.split(".")[0], data) for key, data in after.items() if data is not None}
            assert kept == versions


@pytest.mark.skipif(sys.platform == "win32", reason="only Python's writes can be limited there")
@pytest.mark.parametrize("room", [10, 600, 1500])
def test_a_picture_that_a_full_disk_cuts_short_is_refused(room):
    noise = np.random.default_rng(1).random((32, 32))
    for encode in (lambda: png_bytes((noise * 65535).astype(np.uint16)), lambda: exr_bytes(noise)):
        with pytest.raises(InputError, match="Make room"), room_for(room):
            encode()
