"""Bringing regions' files into the export's folder, so that it never mixes two worlds.

Where no other export of the name stands, each region arrives as it is finished. Otherwise they wait
in a hidden folder, and take their places together with the index. The waiting files are linked or
copied, never moved, so a run that is killed among the last renames is completed by the next.
"""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..export.folder import IMPORT, Folder, Owner, export_folder, intact_manifest, read_manifest
from ..export.targets.run import stem_of
from ..files.atomic import outputs
from ..maps.reading import input_files
from ..numerics.arrays import TileKey
from .tasks import BatchJob


class Delivery:
    """The regions and the index of one job, in the folder `path` or waiting in `cache`."""

    def __init__(self, order: BatchJob, path: Path, cache: Path, owner: Owner) -> None:
        self._order, self._path, self._owner = order, path, owner
        self._waiting_room = cache / order.fingerprint
        self._inputs = partial(input_files, order.layout.world.settings)
        self._stems = {order.stem(), *map(order.stem, order.layout.keys)}
        self.waiting: set[TileKey] = set()
        """The finished regions that have yet to take their places."""
        files = [*path.glob(f"{order.stem()}.json"), *self._list_region_manifests()]
        self._standing = {file.stem: read_manifest(path, file.stem, owner) for file in files}
        self._replaces_another = not all(map(self._is_this_job, self._standing.values()))

    def _list_region_manifests(self) -> list[Path]:
        return sorted(self._path.glob(stem_of(self._order.settings, "_region???-???") + ".json"))

    def _is_this_job(self, manifest: Mapping[str, Any] | None) -> bool:
        return manifest is not None and manifest.get("terrain_id") == self._order.fingerprint

    def get_index(self) -> dict[str, Any] | None:
        """Return the manifest of all regions, if this job has written it before."""
        index = self._standing.get(self._order.stem())
        return index if self._is_this_job(index) else None

    def check_owner(self) -> None:
        """Refuse before the long work, if a foreign manifest has a name that this job needs."""
        for stem, manifest in self._standing.items():
            if not manifest and stem in self._stems and not self._order.settings.overwrite:
                raise InputError(
                    f"{self._path / stem}.json: it is not from an export of this world in regions. "
                    "Choose another folder or name, or set export.overwrite."
                )

    def find_finished(
        self, keys: Collection[TileKey], checked: Collection[TileKey]
    ) -> dict[TileKey, dict[str, Any]]:
        """Return the manifests of those of these regions that the job has exported.

        Only the `checked` ones' files are read: a farm's job should not read every other job's.
        """
        found = {}
        for key in keys:
            read = intact_manifest if key in checked else read_manifest
            for folder in (self._path, self._waiting_room):
                manifest = read(folder, self._order.stem(key), self._owner)
                if manifest and self._is_this_job(manifest):
                    found[key] = manifest
                    self.waiting |= set() if folder == self._path else {key}
                    break
        return found

    def _open(self, folder: Path, stem: str) -> Any:
        overwrite = self._order.settings.overwrite or folder == self._waiting_room
        return export_folder(folder, stem, self._owner, overwrite)

    def deliver(self, key: TileKey, files: Mapping[str, bytes]) -> None:
        """Write a region's files, where they belong or else where they wait."""
        place = self._waiting_room if self._replaces_another else self._path
        with outputs(self._inputs), self._open(place, self._order.stem(key)) as folder:
            for name, data in files.items():
                if name.endswith(IMPORT):
                    folder.offer(name, data)
                else:
                    folder.write(name.removeprefix(folder.stem), data)

    def read_file(self, key: TileKey, name: str) -> bytes:
        """Return one of a finished region's files."""
        return ((self._waiting_room if key in self.waiting else self._path) / name).read_bytes()

    def _stage_waiting(self, key: TileKey) -> None:
        room, stem = self._waiting_room, self._order.stem(key)
        if not (manifest := intact_manifest(room, stem, self._owner)):
            raise InputError(f"{room / stem}.json: its region was damaged. Run again with --jobs.")
        with self._open(self._path, stem) as folder:
            for name in manifest.get("offered", ()):
                if (room / name).is_file():
                    folder.offer(name, (room / name).read_bytes())
            for name in (*manifest["files"], f"{stem}.json"):
                scratch = folder.place(name.removeprefix(stem))
                try:
                    os.link(room / name, scratch)
                except OSError:
                    shutil.copyfile(room / name, scratch)

    @contextmanager
    def finishing(self) -> Iterator[Folder]:
        """Yield the index's folder. Its files arrive with the waiting regions, or nothing does."""
        with outputs(self._inputs):
            for key in sorted(self.waiting):
                self._stage_waiting(key)
            for file in self._list_region_manifests():
                if file.stem not in self._stems:  # of an earlier run with other regions
                    with export_folder(self._path, file.stem, self._owner, overwrite=False):
                        pass  # an empty export in its place removes its unchanged files
            with self._open(self._path, self._order.stem()) as folder:
                yield folder
        self.waiting = set()
