"""What each stage's button does, given the panel's settings and the terrain that stands."""

from dataclasses import replace

from bpy.types import Object, Scene

from ..errors import InputError
from ..maps.settings import Settings
from ..maps.world import World, read_world
from ..steps import Steps
from ..surface.stages import Stage, finished_land
from .borders import mend
from .generate import generate
from .images import image_reader
from .terrain import Outcome, SceneTerrain, count, left_alone

_READ_WITH_THE_MAPS = ("maps.", "grid.")
_USED_BY_BLUR = ("borders.",)


def _values(settings: Settings, prefixes: tuple[str, ...]) -> dict[str, object]:
    return {key: value for key, value in settings.to_keys().items() if key.startswith(prefixes)}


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
    if old and _values(old.settings, _READ_WITH_THE_MAPS) == _values(settings, _READ_WITH_THE_MAPS):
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
    blur = None
    if stage == Stage.BLUR:
        blur = Settings.from_keys(terrain.settings.to_keys() | _values(settings, _USED_BY_BLUR))
    wanted = blur or terrain.settings
    land = None
    if terrain.record.stage < stage or wanted != terrain.settings:
        if len(keys) == len(terrain.placed) and not (only and terrain.joined):
            return (yield from generate(scene, terrain, _painted_world(terrain, wanted), stage))
        if blur:
            land = yield from finished_land(replace(terrain.record.world, settings=blur))
    changed = mend(terrain, keys, blur, land)
    verb = "Blurred" if blur else "Stitched"
    message = f"{verb} {count(len(changed))}" if changed else "The tiles already meet"
    return Outcome(message, left_alone(terrain.damaged(keys)))
