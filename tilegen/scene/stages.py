"""What each stage's button does, given the panel's settings and the terrain that stands."""

from dataclasses import replace

from bpy.types import Object, Scene

from ..arrays import around
from ..errors import InputError
from ..maps.settings import Settings
from ..maps.world import World, read_world
from ..steps import Steps
from ..surface.stages import Stage
from .borders import mend
from .generate import generate
from .images import image_reader
from .join import originals, parked
from .outcome import Outcome, count, left_alone, list_names
from .terrain import SceneTerrain


def _decides_the_maps(settings: Settings) -> dict[str, object]:
    values = settings.to_keys()
    return {key: values[key] for key in values if key.startswith(("maps.", "grid."))}


def _painted_world(terrain: SceneTerrain, settings: Settings) -> World:
    return replace(terrain.record.world, level=terrain.record.painted_level, settings=settings)


def from_maps(
    scene: Scene,
    old: SceneTerrain | None,
    settings: Settings,
    stage: Stage,
    keep_edits: bool = True,
) -> Steps[Outcome]:
    """Read the maps and build up to a stage."""
    return generate(scene, old, read_world(settings, image_reader()), stage, keep_edits)


def rebuild(
    scene: Scene, old: SceneTerrain | None, settings: Settings, stage: Stage
) -> Steps[Outcome]:
    """Build up to a stage from the maps as they were last read, if the settings allow."""
    if old and _decides_the_maps(old.settings) == _decides_the_maps(settings):
        return generate(scene, old, _painted_world(old, settings), stage)
    return from_maps(scene, old, settings, stage)


def close_borders(
    scene: Scene, terrain: SceneTerrain | None, settings: Settings, stage: Stage, only: list[Object]
) -> Steps[Outcome]:
    """Stitch or Blur `only` these tiles, or all if there are none. Missing stages run first."""
    if terrain is None or terrain.record.stage == Stage.BLOCKOUT:
        return (yield from rebuild(scene, terrain, settings, stage))
    keys = terrain.chosen(only) if only else list(terrain.placed)
    if not keys:
        raise InputError("No separate tile is selected in its place. Split joined tiles first.")
    whole = len(keys) == len(terrain.placed) and not (only and terrain.joined)
    reached = terrain.record.stage
    if whole and (reached < stage or (reached == stage and settings != terrain.settings)):
        return (yield from rebuild(scene, terrain, settings, stage))
    blur = None
    if stage == Stage.BLUR:
        blur = replace(terrain.settings, border_method=settings.border_method, blur=settings.blur)
    changed = mend(terrain, keys, blur)
    verb = "Blurred" if blur else "Stitched"
    message = f"{verb} {count(len(changed))}" if changed else "The tiles already meet"
    near = around(keys)
    warnings = left_alone(terrain.damaged(near))
    if beside := [obj for obj in originals(terrain) if near & {tile.key for tile in parked(obj)}]:
        warnings.append(
            f"Borders with joined tiles stay as they are. Split {list_names(beside)} first"
        )
    return Outcome(message, warnings)
