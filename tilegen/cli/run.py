"""What the command line does in Blender."""

import argparse
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..blender.actions.action import list_scene_inputs, run_as_action
from ..blender.actions.commands import (
    Request,
    generate_from_maps,
    list_unapplied,
    rebuild_terrain,
    update_from_maps,
)
from ..blender.actions.erode import erode
from ..blender.actions.layouts import vary_with_villages
from ..blender.actions.ownership import settle_terrain
from ..blender.actions.project_files import save_paintable_maps, start_made_up_maps
from ..blender.actions.regenerate import regenerate_tiles
from ..blender.actions.status import estimate_large_build
from ..blender.actions.upkeep import adapt_opened_file, require_closed_terrain, tidy_scene
from ..blender.data.outcome import Outcome
from ..blender.export.export import export_terrain
from ..blender.look.framing import show_terrain
from ..blender.look.render import complete_picture, render_png
from ..blender.playtest.eye_level import put_at_eye_level
from ..blender.project.blend_file import is_as_written, open_blend, save_blend, start_empty
from ..blender.project.open_maps import read_maps
from ..blender.project.panel_settings import (
    read_panel,
    read_panel_settings,
    read_tool_settings,
    take_maps_from,
    write_panel,
)
from ..blender.project.saved_state import SavedState, store_saved_state
from ..blender.promises.checking import list_broken_now
from ..blender.terrain.finding import find_terrain, require_terrain
from ..blender.terrain.instancer import apply_view_settings
from ..blender.terrain.reader import save_shaded_map
from ..errors import InputError
from ..files.atomic import Outputs, check_suffix, outputs
from ..geometry.tile_rect import TileRect
from ..land.stage import Stage
from ..maps.made_up import USUAL_METRES, make_up_maps
from ..maps.painted import PaintedMaps
from ..maps.reading import input_files, read_types
from ..maps.world import World
from ..numerics.arrays import TileKey
from ..project.comparing import describe_project
from ..project.erosion_settings import STEPS, with_changes
from ..project.export_settings import ExportSettings
from ..project.project_file import DEFAULT_PRESET, read_project
from ..project.settings import PATH_KEYS, TOOL_OPTIONS, Settings
from ..steps import Steps
from ..stored.projects import choose_start
from .arguments import check_export_dir, export_dir, is_blend, new_settings, overrides, source_of
from .progress import finish_with_bar


def _do(steps: Steps[Outcome], quietly: bool = False) -> str:
    """Run the steps as one action, and print its outcome."""
    outcome = finish_with_bar(run_as_action(steps))
    bpy.context.view_layer.update()
    if outcome.message and not quietly:
        print(outcome.message)
    for warning in outcome.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return outcome.message


def _build_new(
    project: Path | None, painted: PaintedMaps, settings: Settings, stage: Stage | None
) -> None:
    scene = bpy.context.scene
    if cost := estimate_large_build(settings, painted):
        print(f"This is a large build: {cost}", file=sys.stderr, flush=True)
    if project:
        values = describe_project(read_project(project), project.absolute().parent)
        store_saved_state(scene, SavedState(values))
    request = Request(settings, stage or Stage.BLUR, painted=painted)
    _do(generate_from_maps(scene, None, request))
    show_terrain(require_terrain(bpy.context).record)


def _make_up_maps(arguments: argparse.Namespace, values: dict[str, Any]) -> Steps[Outcome]:
    yield from ()
    metres = USUAL_METRES if arguments.size is None else arguments.size
    made_up = make_up_maps(arguments.new, values.get("seed", 1), metres)
    start_made_up_maps(bpy.context.scene, made_up)
    return Outcome("")


def _settle() -> Steps[Outcome]:
    yield from ()
    settle_terrain(bpy.context)
    return Outcome("")


def _shapes_the_land(key: str) -> bool:
    """Return whether changing this setting calls for a rebuild."""
    return not (
        key in TOOL_OPTIONS or (key.startswith("types.") and key.endswith((".hardness", ".rain")))
    )


def _continue(
    source: Path, values: dict[str, Any], stage: Stage | None, arguments: argparse.Namespace
) -> None:
    """Apply the arguments to the open .blend: store settings, update or rebuild, as they need."""
    _do(tidy_scene())
    update, afresh = arguments.update, arguments.afresh
    if is_changed := bool(values or stage or update or afresh):
        _do(_settle())
    old = find_terrain(bpy.context, read_only=not is_changed)
    if old is None and "maps.height" not in values:
        raise InputError(
            f"{source}: it holds no tilegen terrain. Choose a .blend that does, or add one to it "
            "with --preset or --height."
        )
    scene = bpy.context.scene
    if not (any(map(_shapes_the_land, values)) or stage or update or afresh):
        if values:
            write_panel(scene, with_changes(read_panel(scene), values))
        if values.keys() - TOOL_OPTIONS.keys():
            read_types(read_panel_settings(scene))  # to refuse a bad value
        return
    standing = take_maps_from(old.settings, read_panel_settings(scene)).to_keys() if old else {}
    settings = Settings.from_keys(with_changes(standing, values))
    if old and update and not (stage or afresh or list_unapplied(old.settings, settings)):
        _do(update_from_maps(old, settings, keep_edits=True))
    else:
        build = (
            generate_from_maps if update or afresh or values.keys() & PATH_KEYS else rebuild_terrain
        )
        _do(build(scene, old, Request(settings, stage or Stage.BLUR, afresh=afresh)))


def _check_tile(world: World, key: TileKey, where: str) -> None:
    if not world.contains(key):
        raise InputError(
            f"{where}: there is no such tile. "
            f"Choose one from 0,0 to {world.columns - 1},{world.rows - 1}."
        )


def _regenerate(key: TileKey) -> None:
    terrain, where = require_terrain(bpy.context), f"--regenerate {key[0]},{key[1]}"
    _check_tile(terrain.record.world, key, where)
    if key not in terrain.placed:
        raise InputError(f"{where}: that tile is joined, moved away or deleted. Put it back first.")
    _do(vary_with_villages([terrain.placed[key].obj], 1, regenerate_tiles))


def _export(arguments: argparse.Namespace, blend: Path) -> str:
    terrain = require_closed_terrain(bpy.context)
    world = terrain.record.world
    for x, y in arguments.export_tiles or ():
        _check_tile(world, (x, y), f"--export-tiles {x},{y}")
    keys = TileRect.enclosing(arguments.export_tiles or world.keys, 1).keys
    values = {**read_tool_settings(bpy.context.scene), "export.target": arguments.export}
    settings, folder = ExportSettings.from_keys(values), export_dir(arguments)
    return _do(export_terrain(terrain, keys, settings, folder, str(blend)), quietly=True)


def _is_source(arguments: argparse.Namespace, out: Path) -> bool:
    source = source_of(arguments)
    return bool(source and source.exists() and out.exists() and source.samefile(out))


def _may_replace(arguments: argparse.Namespace, out: Path) -> bool | None:
    return (
        not out.exists() or arguments.overwrite or _is_source(arguments, out) or is_as_written(out)
    )


def _refuse_to_replace(out: Path) -> InputError:
    return InputError(
        f"{out}: it was saved outside this command, and may hold work. Give it as SOURCE to go on "
        "with it, choose another with --out, or replace it with --overwrite."
    )


def _check_outputs(arguments: argparse.Namespace, out: Path, files: Outputs) -> None:
    wanted = (
        (out, ".blend"),
        (arguments.save_maps, ".toml"),
        (arguments.render, ".png"),
        (arguments.shaded_map, ".png"),
    )
    for path, suffix in wanted:
        if path:
            check_suffix(path, suffix)
    files.check(path for path, _ in wanted if path)
    if _may_replace(arguments, out) is False:
        raise _refuse_to_replace(out)
    if arguments.export:
        check_export_dir(arguments)


def _build(arguments: argparse.Namespace, out: Path, files: Outputs) -> None:
    """Open or build the terrain, once the outputs are known to harm none of its inputs."""
    source, values = source_of(arguments), overrides(arguments)
    stage = Stage[arguments.stage.upper()] if arguments.stage else None
    if source and is_blend(source):
        if arguments.source:
            open_blend(source)
        adapt_opened_file()
        files.protect(lambda: [*list_scene_inputs(), *input_files(Settings.from_keys(values))])
        _check_outputs(arguments, out, files)
        _continue(source, values, stage, arguments)
    elif arguments.update:
        raise InputError("--update: it needs a built terrain. Give its .blend as SOURCE.")
    else:
        start_empty()
        if arguments.new:
            _do(_make_up_maps(arguments, values))
            values = {**read_panel(bpy.context.scene), **values}
        settings = new_settings(source, values)
        files.protect(partial(input_files, settings))
        _check_outputs(arguments, out, files)
        painted = read_maps(bpy.context.scene, settings)  # which saved land may stand in for
        _build_new(source, painted, choose_start(settings, values, arguments.afresh), stage)
    for key in arguments.regenerate:
        _regenerate(key)
    if arguments.erode is not None:
        tools = {**read_tool_settings(bpy.context.scene), STEPS.key: arguments.erode}
        _do(erode(require_terrain(bpy.context), [], tools))
    apply_view_settings(values)


def _write(arguments: argparse.Namespace, out: Path) -> Iterator[str]:
    """Stage every output, and yield what to say of it once all are in place."""
    if arguments.export:
        yield _export(arguments, out)
    if arguments.save_maps:
        yield save_paintable_maps(bpy.context.scene, arguments.save_maps.absolute()).message
    if arguments.eye:
        x, y, heading, pitch = arguments.eye
        complete_picture(require_closed_terrain(bpy.context))
        put_at_eye_level(require_closed_terrain(bpy.context), np.array([x, y]), heading, pitch)
    if not _may_replace(arguments, out):  # it is no .blend, or was saved while this one was built
        raise _refuse_to_replace(out)
    save_blend(out, is_sealed=not _is_source(arguments, out) or bool(is_as_written(out)))
    yield f"Wrote {out}"
    if arguments.shaded_map:
        save_shaded_map(require_closed_terrain(bpy.context), arguments.shaded_map)
        yield f"Wrote {arguments.shaded_map}"
    if arguments.render:
        print("Rendering...", file=sys.stderr, flush=True)
        complete_picture(
            require_closed_terrain(bpy.context)
        )  # after saving, which it must not change
        render_png(bpy.context.scene, arguments.render)
        yield f"Wrote {arguments.render}"


def run(arguments: argparse.Namespace, goes_on: bool) -> list[str]:
    """Build or open a terrain, change it as asked, and write all of the outputs or none.

    If the process `goes_on`, what it runs next finds the saved file open. Return the promises that
    `--check` has found broken.
    """
    maps = arguments.height or arguments.terrain or [DEFAULT_PRESET]
    name = source_of(arguments) or arguments.preset or arguments.new or maps[0]
    out = arguments.out or Path("out") / f"{Path(name).stem}.blend"
    with outputs() as files:
        _build(arguments, out, files)
        broken = []
        if arguments.check:
            wanted = read_panel_settings(bpy.context.scene)
            broken = list_broken_now(require_closed_terrain(bpy.context), wanted)
        written = list(_write(arguments, out))
    print(*written, sep="\n")
    if goes_on:
        open_blend(out)
    return broken
