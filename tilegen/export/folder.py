"""The folder of an export. Its files arrive all at once, and none of the user's is replaced.

A manifest lists the checksum of every file, which is how the next export knows its own.
Files that an engine rewrites are only offered: once changed, they stay, and stop nothing.
"""

import filecmp
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..files.atomic import Outputs, check_folder, outputs, writing
from ..files.images import exr_bytes
from ..files.png import png_bytes
from ..numerics.arrays import Array
from ..project.toml_writer import relative_path

FORMAT = 1
IMPORT = ".import"
"""Ends the name of a file of Godot's, which goes when the file that it is about goes."""
REGIONS = "regions"
"""The owner's name in an export in regions."""
BROKEN = "broken_promises"
"""The key of a region's manifest that lists warnings on promises. The index has those on play."""
_TEXT = (
    ".txt",
    ".json",
    ".csv",
    ".obj",
    ".mtl",
    ".tscn",
    ".tres",
    ".cs",
    ".py",
    ".gd",
    ".gdshader",
    ".godot",
    IMPORT,
)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_unchanged(path: Path, checksum: str | None) -> bool:
    """Return whether the file is there, as it was when it had this checksum.

    Text is written with LF, but git on Windows checks it out with CRLF, which is no change.
    """
    if not (checksum and path.is_file()):
        return False
    if _checksum(path) == checksum:
        return True
    if path.suffix not in _TEXT:
        return False
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while lines := file.read(2**20) + file.readline():
            digest.update(lines.replace(b"\r\n", b"\n"))
    return digest.hexdigest() == checksum


def _seal(manifest: Mapping[str, Any]) -> str:
    """Return the checksum of a manifest's own contents, which reveals any later edit."""
    return hashlib.sha256(json.dumps(manifest).encode()).hexdigest()


class Owner(NamedTuple):
    """Whose export it is."""

    name: str
    """That of the terrain's record, which is all that an export from 0.1 knows of it."""
    id: str = ""
    made_from: tuple[str, ...] = ()
    """Its project, height map and .blend. A terrain that is built anew from them is its heir."""
    others: frozenset[str] = frozenset()
    """The names and ids of the other terrains in its file."""

    def marks(self, folder: Path) -> dict[str, Any]:
        """Return the manifest's keys. It holds digests of the paths, never the paths."""
        whole = [name and os.path.realpath(name) for name in self.made_from]
        forms = [whole]
        if self.name != REGIONS:  # whose files must be the same in any folder
            # From the folder too, so that a project can be moved together with its export.
            start = Path(os.path.realpath(folder))
            forms.append([name and relative_path(name, start) for name in whole])
        digests = [_seal({"": each})[:16] for each in forms]
        return {"terrain": self.name, "terrain_id": self.id, "made_from": digests}

    def owns(self, manifest: Mapping[str, Any], folder: Path) -> bool:
        if (manifest["terrain"] == REGIONS) != (self.name == REGIONS):
            return False
        if "terrain_id" not in manifest:
            return manifest["terrain"] not in self.others
        if self.id and manifest["terrain_id"] == self.id:
            return True
        is_heir = any(each in manifest["made_from"] for each in self.marks(folder)["made_from"])
        return is_heir and manifest["terrain_id"] not in self.others


def read_manifest(folder: Path, stem: str, owner: Owner) -> dict[str, Any] | None:
    """Return an earlier export's manifest, or None if it is missing, edited or another owner's."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        stored = json.loads((folder / f"{stem}.json").read_bytes())
        if stored.pop("checksum") == _seal(stored) and owner.owns(stored, folder):
            return stored
    return None


def intact_manifest(folder: Path, stem: str, owner: Owner) -> dict[str, Any] | None:
    """Return the manifest only if every file that it lists is there as it was written."""
    stored = read_manifest(folder, stem, owner)
    with suppress(OSError):
        if stored and all(_is_unchanged(folder / n, own) for n, own in stored["files"].items()):
            return stored
    return None


class Folder:
    """Collects an export's files in a staging folder, until they all take their places."""

    def __init__(
        self, path: Path, stem: str, owner: Owner, overwrite: bool, files: Outputs
    ) -> None:
        self.path, self.stem = path, stem
        self._marks, self._overwrite, self._files = owner.marks(path), overwrite, files
        self.staged: dict[str, Path] = {}
        """Where each file is being written, by its name."""
        earlier = read_manifest(path, stem, owner)
        self._earlier = dict(earlier["files"]) if earlier else None
        self._offered: dict[str, str] = {}
        self._offered_earlier = dict(earlier.get("offered", {})) if earlier else {}

    def place(self, ending: str) -> Path:
        """Add the file named stem + `ending` to the export, and return the path to write it to."""
        self.staged[self.stem + ending] = self._files.stage(self.path / (self.stem + ending))
        return self.staged[self.stem + ending]

    def _own(self) -> dict[str, Path]:
        return {name: path for name, path in self.staged.items() if name not in self._offered}

    def _is_ours(self, name: str) -> bool:
        """Return whether the last export wrote this file, and it is unchanged since."""
        path = self.path / name
        if self._earlier is None or not path.is_file():
            return False
        if name == f"{self.stem}.json":
            return True
        return _is_unchanged(path, self._earlier.get(name))

    @property
    def size(self) -> int:
        """The bytes that are staged so far."""
        return sum(each.stat().st_size for each in self.staged.values())

    def write(self, ending: str, data: bytes) -> str:
        """Stage the file named stem + `ending`, and return its name."""
        self.place(ending).write_bytes(data)
        return self.stem + ending

    def write_png(self, ending: str, pixels: Array) -> str:
        return self.write(ending, png_bytes(pixels))

    def write_exr(self, ending: str, values: Array) -> str:
        return self.write(ending, exr_bytes(values))

    def write_text(self, ending: str, text: Iterable[str]) -> str:
        with self.place(ending).open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(text)
        return self.stem + ending

    def _is_as_offered(self, name: str) -> bool:
        return _is_unchanged(self.path / name, self._offered_earlier.get(name))

    def offer(self, name: str, data: bytes) -> bool:
        """Stage a file by its whole name, unless a changed or foreign one is there. Say whether."""
        self._offered[name] = hashlib.sha256(data).hexdigest()
        if os.path.lexists(self.path / name) and not self._is_as_offered(name):
            return False
        self.staged[name] = self._files.stage(self.path / name)
        self.staged[name].write_bytes(data)
        return True

    def write_manifest(self, contents: Mapping[str, Any]) -> None:
        """Stage the manifest, with the checksum of every file so far. Call it last."""
        whole = {"generator": "tilegen", "format": FORMAT, **self._marks, **contents}
        whole["files"] = {name: _checksum(path) for name, path in self._own().items()}
        if self._offered:
            whole["offered"] = self._offered
        whole["checksum"] = _seal(whole)
        self.write(".json", json.dumps(whole, indent=1, allow_nan=False).encode() + b"\n")

    def make_way(self) -> None:
        """Refuse to replace what is not ours, and remove our last files that are not renewed."""
        for name, scratch in self._own().items():
            path = self.path / name
            if not os.path.lexists(path) or self._overwrite or self._is_ours(name):
                continue
            # A run that was killed may have left the very same file, which is no loss.
            if not _is_unchanged(path, _checksum(scratch)):
                raise InputError(
                    f"{path}: no export of this terrain left this file so, and nothing was written."
                    " Choose another folder or name, or switch on Overwrite (export.overwrite)."
                )
        for name in {*(self._earlier or ()), f"{self.stem}.json"} - self.staged.keys():
            if Path(name).name == name and self._is_ours(name):
                self._files.remove(self.path / name)
                if self._is_as_offered(name + IMPORT):
                    self._files.remove(self.path / (name + IMPORT))

    def spare_unchanged(self) -> None:
        """Leave the files alone that would come out the same, so that no engine imports them."""
        for name, scratch in self.staged.items():
            if (path := self.path / name).is_file() and filecmp.cmp(path, scratch, shallow=False):
                self._files.withdraw(path)


@contextmanager
def export_folder(path: Path, stem: str, owner: Owner, overwrite: bool) -> Iterator[Folder]:
    """Yield a `Folder`, whose files are delivered if the block ends without an error."""
    check_folder(path, path)
    with outputs() as files, writing(path):
        folder = Folder(path, stem, owner, overwrite, files)
        yield folder
        folder.make_way()
        if owner.name != REGIONS:  # whose files may wait, and then replace the whole folder
            folder.spare_unchanged()
