"""The tasks of an export in regions, which workers run.

A task takes arrays and returns arrays or the bytes of files. Only the calling process (`run.py`)
touches the export's folder. So the same tasks run on any `Executor`, be it this process, a pool of
processes or a Dask cluster, and a task that was lost with its worker is simply run again.
"""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..export.folder import BROKEN, REGIONS, Owner
from ..export.targets.run import export, stem_of
from ..features.common.course import Courses
from ..files.atomic import writing
from ..numerics.arrays import Array, TileKey
from ..numerics.threads import THREADS
from ..project.export_settings import ExportSettings
from ..steps import finish
from ..stored.land import StoredTile
from .coarse_pass import CoarsePass
from .regions import RegionLayout, region_grids
from .source import cut_tiles, list_broken, region_source


@dataclass(frozen=True)
class BatchJob:
    """What is to be exported. Every task receives it pickled."""

    layout: RegionLayout
    settings: ExportSettings
    fingerprint: str
    """A hash of all that the files depend on."""
    marks: Mapping[str, Any] = field(default_factory=dict)
    """The owner's keys for each manifest."""

    def stem(self, key: TileKey | None = None) -> str:
        """Return the stem of a region's file names, or without a key that of the index."""
        return stem_of(self.settings, _part(key) if key else "")


def _part(key: TileKey) -> str:
    return f"_region{key[0]:03d}-{key[1]:03d}"


@lru_cache(maxsize=1)
def _order(packed: bytes) -> BatchJob:
    """Unpickle the job. Every task gets the same object, since much is cached for a world."""
    return pickle.loads(packed)


def carve_region(packed: bytes, key: TileKey, coarse: CoarsePass | None) -> Array:
    """Return a region's carved grids, before they are cross-faded."""
    return region_grids(_order(packed).layout, key, coarse)


def export_region(
    packed: bytes, key: TileKey, ground: Array | dict[TileKey, StoredTile], courses: Courses
) -> dict[str, bytes]:
    """Export a region from its cross-faded grids, or from saved tiles.

    Return its files by name, the manifest last.
    """
    order = _order(packed)
    tiles = ground if isinstance(ground, dict) else cut_tiles(order.layout, key, ground, courses)
    source = region_source(order.layout, key, tiles, order.stem(), courses)
    broken = list_broken(source, order.layout.region(key), tiles)
    with writing(Path("The folder for temporary files")), tempfile.TemporaryDirectory() as folder:
        marks = {"fingerprint": order.fingerprint, **order.marks}
        marks |= {BROKEN: broken} if broken else {}
        steps = export(source, order.settings, Path(folder), _part(key), Owner(REGIONS), marks)
        return {name: (Path(folder) / name).read_bytes() for name in finish(steps).folder.staged}


def follow_parent() -> None:
    """Set up a worker process to ignore Ctrl+C, and to end with its parent even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ[THREADS] = "1"  # the other cores have workers of their own

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


class InlineExecutor(Executor):
    """An executor that runs each task at once, in the calling process."""

    def submit(self, fn: Any, /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(fn(*args, **kwargs))
        return future
