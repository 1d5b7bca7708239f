"""The command line's export of a world region by region."""

import argparse
import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from ..batch.run import Run, batch_job
from ..batch.tasks import BatchJob, InlineExecutor, follow_parent
from ..errors import InputError
from ..features.growing import list_limits_reached
from ..files.images import openimageio
from ..maps.readers import Readers
from ..maps.reading import count_tiles
from ..maps.tile_counts import fits_scene
from ..project.export_settings import ExportSettings
from ..scatter.budget import InstanceBudget
from ..scatter.placing import active_rules
from ..stored.own_maps import list_missing_maps, read_project_maps
from ..stored.projects import choose_start, finish_land, open_saved_land
from .arguments import (
    check_export_dir,
    export_dir,
    is_blend,
    is_blender_program,
    new_settings,
    overrides,
    parser,
    source_of,
)
from .capacity import count_workers
from .cluster import cluster
from .progress import finish_with_bar

_NEED_A_BLEND = (
    "new",
    *("stage", "regenerate", "update", "erode", "out", "save_maps", "render", "shaded_map"),
    *("export_tiles", "eye"),
)


def is_asked_for(arguments: argparse.Namespace) -> bool:
    """Return whether the arguments ask for an export in regions."""
    return arguments.jobs is not None or bool(arguments.scheduler or arguments.region)


def is_needed(arguments: argparse.Namespace) -> bool:
    """Return whether only an export is wanted, of maps with more tiles than a scene can hold."""
    if not arguments.export or obstacle(arguments):
        return False
    settings = new_settings(arguments.source, overrides(arguments))
    if settings.direct or (settings.saved_land and list_missing_maps(settings)):
        return False
    return not fits_scene(*count_tiles(settings, Readers(in_regions=True)), settings)


def obstacle(arguments: argparse.Namespace) -> str | None:
    """Return the first argument that needs a terrain in Blender, or None if regions will do."""
    if is_blend(source_of(arguments)):
        return "a .blend as SOURCE"
    defaults = parser().parse_args([])
    given = (name for name in _NEED_A_BLEND if getattr(arguments, name) != getattr(defaults, name))
    return next((f"--{name.replace('_', '-')}" for name in given), None)


@contextmanager
def _workers(
    arguments: argparse.Namespace, resolution: int
) -> Iterator[tuple[Executor, Callable[[], int]]]:
    """Yield the executor that the arguments ask for, and what tells how many tasks it can take."""
    jobs = 1 if arguments.jobs is None else count_workers(arguments.jobs, resolution)
    if arguments.scheduler:
        with cluster(arguments.scheduler) as workers:
            yield workers
    # A worker is plain Python. Without OpenImageIO or the bpy package, it could write no picture.
    elif jobs == 1 or (is_blender_program() and not openimageio()):
        yield InlineExecutor(), lambda: 1
    else:
        with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), follow_parent) as pool:
            yield pool, lambda: jobs + 1


def _refuse_own_models(order: BatchJob) -> None:
    """Raise InputError if a row or a rule names the user's object, which only Blender can read."""
    world = order.layout.world
    for feature in world.features if order.settings.scatter != "none" else ():
        if own := feature.table.get("object") or feature.table.get("sides_object"):
            raise InputError(
                f'Feature "{feature.name}": "{own}" is an object in Blender, and regions are built '
                "without Blender. Give it a built-in model, or export without --jobs."
            )
    for index, rule in active_rules(world):
        if rule.object and world.settings.scatter and order.settings.scatter != "none":
            raise InputError(
                f'[{world.types[index].name}.scatter.{rule.name}]: "{rule.object}" is an object in '
                "Blender, and regions are built without Blender. Take `object` out of that rule, "
                'set export.scatter to "none", or export a world that fits a scene without --jobs.'
            )


@contextmanager
def _ending_gently() -> Iterator[None]:
    """Treat a request to end like Ctrl+C, so that files which are half swapped in are put back."""
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    usual = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in usual:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in usual:
            signal.signal(number, signal.SIG_DFL)


def export_regions(arguments: argparse.Namespace) -> list[str]:
    """Export the regions that are missing, and write the index once all are there.

    Return the warnings on promises.
    """
    if arguments.check and arguments.region:
        raise InputError("--check: it needs all regions. Leave out --region.")
    if not arguments.export:
        raise InputError("--export is missing. Regions are only exported, as in --export gltf.")
    if found := obstacle(arguments):
        raise InputError(f"Regions are built from maps and make no .blend. Leave out {found}.")
    values = overrides(arguments)
    settings = new_settings(arguments.source, values)
    painted, path = read_project_maps(settings, Readers(in_regions=True)), export_dir(arguments)
    shipping = ExportSettings.from_keys({**settings.tools, "export.target": arguments.export})
    check_export_dir(arguments)
    settings = choose_start(settings, values, arguments.afresh)
    notes = painted.notes(settings) + list_limits_reached(painted.world(settings))
    if saved := finish_with_bar(open_saved_land(painted, settings, notes)):
        saved = finish_with_bar(finish_land(saved, painted, settings, notes))
    order = batch_job(world := saved.world if saved else painted.world(settings), shipping, saved)
    _refuse_own_models(order)
    keys, (columns, rows) = order.layout.keys, order.layout.keys[-1]
    for x, y in set(arguments.region).difference(keys):
        raise InputError(
            f"--region {x},{y}: there is no such region. Choose one from 0,0 to {columns},{rows}."
        )
    if painted.summary:
        print(painted.summary)
    if settings.scatter and shipping.scatter != "none":
        notes += InstanceBudget.of(world, order.layout.side).warnings
    materials = sorted({each.table.get("material", "") for each in world.features} - {""})
    notes += [
        f'Regions are built without Blender, so no road has the material "{e}"' for e in materials
    ]
    for note in notes:
        print(f"warning: {note}", file=sys.stderr)
    run = Run(order, path, set(arguments.region or keys), saved)
    print(f"Exporting in regions of {order.layout.side} x {order.layout.side} tiles", flush=True)
    try:
        with _workers(arguments, order.layout.world.settings.resolution) as workers:
            built = finish_with_bar(run.build(*workers))
    except KeyboardInterrupt:
        raise KeyboardInterrupt("Run the same command again to resume.") from None
    for note in run.list_broken():
        print(f"warning: {note}", file=sys.stderr)
    print(f"Regions built: {built}. Done: {len(run.done)} of {columns + 1} x {rows + 1}")
    if len(run.done) == len(keys):
        with _ending_gently():
            text = run.write_index()
        print(f"See {text}")
    elif run.delivery.waiting:
        print("The older export stays in place until all regions are done")
    return run.list_broken()
