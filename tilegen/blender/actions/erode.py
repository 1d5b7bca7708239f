"""Erode: running the simulator on the tiles as they stand, and showing its progress on them."""

import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bpy.types import Object

from ...erosion.run import ErosionInput, ErosionRun
from ...erosion.sediment import RISE, show_gathered
from ...errors import InputError
from ...geometry.symmetry import BAND, own_flips, with_images
from ...geometry.tile_rect import TileRect
from ...land.rework.rim_fit import find_held_vertices
from ...land.stage import Stage
from ...look.channels import BEDS, DRAWN_RIVER, PAD, ROAD
from ...maps.world import World
from ...numerics.arrays import Array, TileKey
from ...numerics.filters import grow
from ...numerics.mirror import evened
from ...project.erosion_settings import RECORD, STEPS, WALLS, ErosionSettings
from ...steps import Audience, Progress, Steps
from ...stored.finished import mark_edited
from ...stored.land import assemble_layer
from ..data.outcome import Outcome, count
from ..erosion.recording import Recorder
from ..erosion.sediment import gather_edits, gather_sediment, write_sediment
from ..project.panel_types import read_panel_types
from ..terrain.edits import require_free
from ..terrain.join import split_for_rebuild
from ..terrain.joined import choose_keys
from ..terrain.patches import read_land
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from .action import follow_reshaped_tiles

_SIMULATING_PER_SHOWING = 3
"""Seconds of simulation per second of writing tiles, so watching adds a third at most."""
_LEAST_PAUSE_SECONDS = 0.15


def _apply_panel_types(terrain: SceneTerrain) -> World:
    """Return the terrain's world with the panel's types, so hardness and rain need no Update."""
    world = terrain.record.world
    try:
        latest = read_panel_types(terrain.scene)
    except InputError:  # a built .blend needs no dictionary file
        return world
    return replace(world, types=tuple(latest.get(kind.name, kind) for kind in world.types))


def _read_input(terrain: SceneTerrain, keys: list[TileKey]) -> ErosionInput:
    """Return the simulator's input for these tiles. Their rim and all around them is held."""
    world = terrain.record.world
    # A tile more on each side, for the water that runs in from there.
    rect = TileRect.enclosing(keys, world.settings.resolution).widened(1, world)
    reader = TerrainReader(terrain)
    road, pad, river = (reader.read_layer(name, rect) for name in (ROAD, PAD, DRAWN_RIVER))
    # Beds are cut again after the run. Sand that had filled the old ones would be left as ridges.
    grids = reader.find_layers(rect.keys)
    beds = assemble_layer(grids, BEDS, rect) * ~mark_edited(grids, rect)
    return ErosionInput(
        read_land(terrain.record, terrain.find_intact(rect.keys), rect, False),
        reader.read_heights(rect) - beds,
        gather_sediment(terrain, rect.keys, rect),
        find_held_vertices(world, rect, keys, 1) | ~rect.cover(keys),
        grow(road + pad + river > 0.5),
    )


def erode(
    terrain: SceneTerrain,
    selected: list[Object],
    settings: Mapping[str, Any],
    audience: Audience | None = None,
) -> Steps[Outcome]:
    """Erode the selected tiles, or all if none is selected.

    `settings` are the `erosion.` keys that were set. An `audience` that is present sees the tiles
    change, and may stop the run early.
    """
    audience, chosen = audience or Audience(), choose_keys(terrain, selected)
    if not (steps := settings.get(STEPS.key, STEPS.default)):
        return Outcome("Eroded for 0 steps, which changes nothing")
    if terrain.record.stage < Stage.STITCH:
        raise InputError("The tiles do not meet, so no water can cross. Run the Blur stage first.")
    chosen = with_images(terrain.record.world, chosen)
    terrain = split_for_rebuild(terrain, chosen)
    keys, warnings = require_free(terrain, chosen)
    start, edits = _read_input(terrain, keys), gather_edits(terrain, keys)
    rect = start.generated.rect
    recorder = Recorder(terrain, keys, start, steps) if settings.get(RECORD.key) else None
    yield Progress("Eroding", 0)
    weather, walls = ErosionSettings.from_keys(settings), settings.get(WALLS.key, WALLS.default)
    run = ErosionRun(_apply_panel_types(terrain), start, weather, walls)
    flips = own_flips(terrain.record.world, rect, start.held, start.sediment)

    def read_result() -> Array:
        return evened(run.sediment(), flips, BAND * rect.resolution)

    done, next_showing = 0, 0.0
    while done < steps and not (done and audience.has_seen_enough):
        run.simulator.step()
        done += 1
        if recorder and recorder.wants(done):
            recorder.add(read_result())
        if audience.present and done < steps and (started := time.monotonic()) > next_showing:
            write_sediment(terrain, edits, show_gathered(read_result()), rect)
            ended = time.monotonic()
            pause = _SIMULATING_PER_SHOWING * (ended - started)
            next_showing = ended + max(pause, _LEAST_PAUSE_SECONDS)
        yield Progress("Eroding", done / steps)
    sediment = read_result()
    write_sediment(terrain, edits, sediment, rect)

    rise = sediment[..., RISE] - start.sediment[..., RISE]
    message = (
        f"Eroded {count(len(keys))} for {count(done, 'step')}: cut up to "
        f"{abs(min(rise.min(), 0)):.1f} m, laid down up to {max(rise.max(), 0):.1f} m"
    )
    if recorder:  # it ends on the finished ground, with its streams
        warnings += yield from follow_reshaped_tiles(terrain.scene)
        message += ". " + recorder.finish(done, sediment)
    if not rise.any():
        warnings.append("Nothing moved. It takes steeper ground, more rain, steps or resolution")
    if run.is_coarse:
        warnings.append(
            f"So large a terrain was eroded in cells of {run.hex_grid.cell:.3g} m. "
            "Erode a selection for finer gullies"
        )
    return Outcome(message, warnings)
