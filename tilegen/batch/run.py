"""Handing regions to workers, and keeping what is done so that a run can be resumed."""

import hashlib
import io
import json
import math
import pickle
import shutil
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ..errors import InputError
from ..export.folder import BROKEN, REGIONS, Owner
from ..export.job import Job, typed
from ..export.play_field import make_field
from ..export.source import Source
from ..export.stored_source import models_of
from ..export.targets.godot_imports import write_imports
from ..export.targets.run import write_for_regions
from ..export.type_pictures import read_type_pictures
from ..features.common.course import Courses
from ..features.common.course_json import decode_courses, encode_courses
from ..features.common.footprints import find_course_tiles
from ..features.common.site import Site
from ..features.height_range import estimate_height_range
from ..features.planning import has_features, plan_courses
from ..files.atomic import replacing
from ..geometry.tile_rect import TileRect
from ..land.landscape import Water
from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from ..playtest.field import PlayField
from ..project.export_settings import ExportSettings
from ..project.feature_settings import is_picture_key
from ..project.settings import SAVED_LAND
from ..steps import Progress, Steps, as_part, finish
from ..stored.encoding import encode_land
from ..stored.land import StoredLand, StoredTile
from .coarse_pass import CoarsePass, Stored, run_coarse_pass
from .delivery import Delivery
from .play import list_broken_play
from .regions import RegionLayout, faded
from .source import cut_tiles, region_source
from .tasks import BatchJob, carve_region, export_region

_REVISION = 9
"""Raise it when the land or the files change, so that no run resumes another version's."""
_PATIENCE = 0.5
"""Seconds to wait for a task before the workers are counted again."""


def _fingerprint(layout: RegionLayout, settings: ExportSettings, saved: StoredLand | None) -> str:
    """Return a hash of all that the files depend on, so that only the same job is resumed."""
    world = layout.world
    keys = {
        k: v
        for k, v in world.settings.land_keys().items()
        if not (k.startswith(("maps.", SAVED_LAND)) or is_picture_key(k))
    }
    tables = [(kind.name, kind.table) for kind in world.types]
    described = (
        _REVISION,
        sorted(keys.items()),
        tables,
        [(name, own.mark) for name, own in world.textures.items()],
        [picture.digest for picture in world.stamps.values()],
        layout.side,
        replace(settings, overwrite=False),
    )
    digest = hashlib.sha256(repr((described, world.level.shape)).encode())
    surveyed = [world.survey.heights] if world.survey else []
    for grid in (world.level, world.below, world.above, world.type_index, *surveyed):
        digest.update(grid.astype("<f8").tobytes())
    for data in encode_land(saved).values() if saved else ():
        digest.update(data)
    for picture in read_type_pictures(world).values():
        digest.update(picture.tobytes())
    return digest.hexdigest()[:16]


def batch_job(world: World, settings: ExportSettings, saved: StoredLand | None = None) -> BatchJob:
    """Check the settings and return the job.

    All regions get one height range: what the maps and features allow, unless it is pinned.
    """
    if world.direct or settings.target == "fbx":
        raise InputError(
            "Regions are built without Blender, so they cannot be direct maps or FBX. "
            "Switch maps.direct off, or export gltf or obj."
        )
    if world.settings.symmetry != "none":
        raise InputError(
            "grid.symmetry: regions are carved one by one, so they would not be exact images of "
            'each other. Export the terrain whole, or set grid.symmetry to "none".'
        )
    least, most = estimate_height_range(world)
    for tile in saved.tiles.values() if saved else ():
        heights = tile.heights + tile.edits[..., 2]
        least, most = min(least, float(heights.min())), max(most, float(heights.max()))
    low = math.floor(least) if settings.low is None else settings.low
    high = math.floor(most) + 1 if settings.high is None else settings.high
    if low >= high:
        raise InputError(
            f"The height range is {typed(low, high)}. Set export.low under export.high."
        )
    layout = RegionLayout(world, settings.region, settings.chunk)
    settings = replace(settings, low=low, high=high)
    if settings.chunk and layout.side % settings.chunk:
        raise InputError(
            f"Chunks of {settings.chunk} tiles do not fill a region of {layout.side}. "
            "Set export.region to a multiple of export.chunk."
        )
    return BatchJob(layout, settings, _fingerprint(layout, settings, saved))


class Run:
    """One batch export into a folder. Only this object touches that folder; workers never do.

    The coarse pass, the features' courses and the regions' carved grids are cached there until they
    are no longer needed.
    """

    def __init__(
        self,
        order: BatchJob,
        path: Path,
        wanted: Collection[TileKey],
        saved: StoredLand | None = None,
    ) -> None:
        """Regions are cut from the `saved` land if there is any, and else carved."""
        self._saved = saved
        self.order, self.layout, self.path, self._wanted = order, order.layout, path, wanted
        self._cache_dir = path / f".{order.stem()}_unfinished"
        settings = order.layout.world.settings
        made_from = settings.project_file, settings.height_map
        self._owner = Owner(REGIONS, order.fingerprint, made_from)
        self._packed = pickle.dumps(replace(order, marks=self._owner.marks(path)))
        self._coarse: Stored | None = None
        self._courses = saved.courses if saved else Courses()
        self._item_edits = {k: tile.item_edits for k, tile in saved.tiles.items()} if saved else {}
        self.delivery = Delivery(order, path, self._cache_dir, self._owner)
        self.done = self.delivery.find_finished(self.layout.keys, wanted)
        """The manifests of the finished regions."""
        self._index = self.delivery.get_index()
        self._broken_play: list[str] = (self._index or {}).get(BROKEN, [])

    def list_broken(self) -> list[str]:
        """Return the warnings on promises, as far as they are measured."""
        shaping = (each for manifest in self.done.values() for each in manifest.get(BROKEN, ()))
        return [*dict.fromkeys(shaping), *self._broken_play]

    def _file(self, name: TileKey | str) -> Path:
        """Return the cache file of a region's carved grids, or of the coarse pass."""
        own = name if isinstance(name, str) else f"{name[0]}-{name[1]}"
        return self._cache_dir / f"{self.order.fingerprint}_{own}.npz"

    def _store(self, name: TileKey | str, arrays: Stored) -> None:
        with replacing(self._file(name)) as scratch:
            # In memory first: a zip file that fails on a full disk fails again when it is dropped.
            np.savez(packed := io.BytesIO(), **arrays)
            scratch.write_bytes(packed.getbuffer())

    def _load(self, name: TileKey | str) -> Stored:
        try:
            with np.load(self._file(name)) as file:
                return dict(file)
        except (OSError, EOFError, ValueError, BadZipFile):
            self._file(name).unlink(missing_ok=True)
            raise InputError(
                f"{self._file(name)}: it was damaged, and is removed. Run again."
            ) from None

    def _prepare(self) -> Steps[None]:
        """Load the coarse pass if there is drainage, and run it first unless it is cached."""
        if not self.layout.world.settings.drainage:
            return
        if not self._file("coarse").exists():
            self._store("coarse", (yield from run_coarse_pass(self.layout.world)))
        self._coarse = self._load("coarse")

    def _carve(self, key: TileKey, workers: Executor) -> Future[Array]:
        layout = self.layout
        coarse = self._coarse and CoarsePass.cut(self._coarse, layout.world, layout.window(key))
        return workers.submit(carve_region, self._packed, key, coarse or None)

    def _select_courses(self, key: TileKey) -> Courses:
        world, near = self.layout.world, set(self.layout.region(key, 1).keys)
        return {
            name: course
            for name, course in self._courses.items()
            if course.feature.syntax.is_play or find_course_tiles(world, course) & near
        }

    def _select_saved(self, key: TileKey, saved: StoredLand) -> dict[TileKey, StoredTile]:
        near = self.layout.region(key, 1).keys
        return {each: saved.tiles[each] for each in near if each in saved.tiles}

    def _export(self, key: TileKey, workers: Executor) -> Future[dict[str, bytes]]:
        ground = self._select_saved(key, self._saved) if self._saved else self._faded(key)
        return workers.submit(export_region, self._packed, key, ground, self._select_courses(key))

    def _faded(self, key: TileKey) -> Array:
        carved = {other: self._load(other)["grids"] for other in self.layout.near(key)}
        return faded(self.layout, key, carved)

    def _await_grids(self, key: TileKey, workers: Executor, at_once: Callable[[], int]) -> Array:
        """Return a region's cross-faded grids, and carve whatever they lack now."""
        missing = (other for other in self.layout.near(key) if not self._file(other).exists())
        for other, future in [(other, self._carve(other, workers)) for other in missing]:
            while not wait([future], _PATIENCE).done:
                at_once()
            self._keep(other, future.result())
        return self._faded(key)

    def _check_play(self, workers: Executor, at_once: Callable[[], int]) -> Steps[list[str]]:
        """It comes before the regions' exports, which delete their carved grids."""

        def read_region(key: TileKey) -> PlayField:
            courses = self._select_courses(key)
            if self._saved:
                tiles = self._select_saved(key, self._saved)
            else:
                grids = self._await_grids(key, workers, at_once)
                tiles = cut_tiles(self.layout, key, grids, courses)
            return make_field(region_source(self.layout, key, tiles, "", courses))

        return list_broken_play(self.layout, self._courses, read_region)

    def _plan(self, workers: Executor, at_once: Callable[[], int]) -> Steps[None]:
        """Load the features' courses. Unless they are cached, plan them on the regions' ground."""
        layout = self.layout

        def read(rect: TileRect) -> tuple[Array, Array | float]:
            key = rect.x // layout.side, rect.y // layout.side
            grids = self._await_grids(key, workers, at_once)
            heights, *water = grids[:, *layout.region(key, 1).window(rect)]
            return heights, Water(*water).depth if water else 0.0

        if not has_features(layout.world):
            return
        if not self._file("courses").exists():
            courses = yield from plan_courses(Site(layout.world, read, layout.side))
            self._store("courses", {"text": np.array(json.dumps(encode_courses(courses.values())))})
        self._courses = decode_courses(json.loads(self._load("courses")["text"].item()))

    def _deliver(self, key: TileKey, files: dict[str, bytes]) -> None:
        """Write a region's files, and delete the carved grids that no region needs any more."""
        self.delivery.deliver(key, files)
        self.done |= self.delivery.find_finished([key], ())
        for other in self.layout.near(key):
            if all(each in self.done for each in self.layout.near(other)):
                self._file(other).unlink(missing_ok=True)

    def _tasks(
        self, todo: list[TileKey], workers: Executor
    ) -> Iterator[tuple[Future[Any], Callable[[Any], None]] | None]:
        """Submit tasks one by one, and yield each future with the function to take its result.

        A region is exported once it and its neighbours are carved. None is yielded while the next
        task must wait for others.
        """
        layout, waiting = self.layout, list(todo)
        needed = {other for key in todo for other in layout.near(key)}
        uncarved = [key for key in layout.keys if key in needed and not self._file(key).exists()]
        while waiting:
            if self._saved or all(self._file(each).exists() for each in layout.near(waiting[0])):
                key = waiting.pop(0)
                yield self._export(key, workers), partial(self._deliver, key)
            elif uncarved:
                key = uncarved.pop(0)
                yield self._carve(key, workers), partial(self._keep, key)
            else:
                yield None

    def _keep(self, key: TileKey, grids: Array) -> None:
        self._store(key, {"grids": grids})

    def build(self, workers: Executor, at_once: Callable[[], int]) -> Steps[int]:
        """Export the wanted regions that are missing, and return how many those were.

        `at_once` tells how many tasks to keep under way. It is asked all along, since a cluster's
        workers come and go, and it may raise an error if they cannot go on.
        """
        todo = [key for key in self.layout.keys if key in self._wanted and key not in self.done]
        is_last = len(todo) + len(self.done) == len(self.layout.keys) and not self._index
        checks_play = is_last and any(each.syntax.is_play for each in self.layout.world.features)
        if not (todo or checks_play):
            return 0
        self.delivery.check_owner()
        if not self._saved:
            yield from as_part(self._prepare(), 0, 0.03)
            yield from as_part(self._plan(workers, at_once), 0.03, 0.04)
        if checks_play:
            self._broken_play = yield from as_part(self._check_play(workers, at_once), 0.04, 0.05)
        running: dict[Future[Any], Callable[[Any], None]] = {}

        def collect() -> Steps[None]:
            finished = sum(key in self.done for key in todo)
            yield Progress("Building regions", 0.05 + 0.95 * finished / len(todo))
            at_once()
            for future in wait(running, _PATIENCE, FIRST_COMPLETED).done:
                running.pop(future)(future.result())

        try:
            for task in self._tasks(todo, workers):
                if task:
                    running.update([task])
                elif running:
                    yield from collect()
                else:
                    raise InputError(
                        f"{self._cache_dir}: its files were removed meanwhile. Run again."
                    )
                while len(running) >= at_once():
                    yield from collect()
            while running:
                yield from collect()
        finally:
            for future in running:
                future.cancel()
        return len(todo)

    def write_index(self) -> Path:
        """Write the manifest of all regions, the models and the textures, and delete the cache.

        Regions that were waiting take their places with it. Call it once every region is finished.
        Returns the path of the text file for the user.
        """
        order, world = self.order, self.layout.world
        with self.delivery.finishing() as folder:
            no_tiles = Source(world, set(), lambda key: None, np.eye(4), {}, lambda keys: [])
            job = Job(no_tiles, order.settings, folder)
            shared = ("target", "axes", "tile_size", "scale", "height_range", "sea_level", "layers")
            job.manifest = {key: value for key, value in self.done[0, 0].items() if key in shared}
            job.manifest |= {BROKEN: self._broken_play} if self._broken_play else {}
            job.set_chunks(
                {
                    key: {"name": order.stem(key), "manifest": f"{order.stem(key)}.json"}
                    | {name: self.done[key][name] for name in ("tiles", "bounds")}
                    for key in self.layout.keys
                }
            )
            models = []
            if any("scatter" in each for each in self.done.values()):
                models = models_of(world, self._courses, self._item_edits)
            side, heights = self.layout.side, (order.settings.low or 0, order.settings.high or 0)
            lines = [
                f"{len(self.done)} regions of {side} x {side} tiles. Each has a .txt of its own, "
                f"such as {order.stem((0, 0))}.txt.",
                f"They share the height range {typed(*heights)}.",
            ]
            lines += finish(write_for_regions(job, self.done, models, self.delivery.read_file))
            write_imports(job)
            folder.write_text(".txt", (line + "\n" for line in lines))
            folder.write_manifest(job.manifest)
        with suppress(OSError):
            shutil.rmtree(self._cache_dir)
        return self.path / f"{order.stem()}.txt"
