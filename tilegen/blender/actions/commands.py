"""What the buttons that build do, given the panel's settings and the terrain that stands."""

from dataclasses import replace

import numpy as np
from bpy.types import Object, Scene

from ...errors import InputError
from ...land.stage import Stage
from ...maps.reading import read_painted
from ...numerics.arrays import Array, around, transformed, translation
from ...project.feature_settings import features_of, without_features
from ...project.settings import OPTIONS, TEXTURES, Settings
from ...steps import Steps
from ..curves.loading import hand_over_features
from ..curves.reading import SceneCurves
from ..data.outcome import Outcome, count, list_names, report_left_alone
from ..data.tile import get_block
from ..project.open_maps import make_readers
from ..project.panel_settings import take_maps_from
from ..terrain.edits import report_locked
from ..terrain.terrain import SceneTerrain
from .generate import generate_terrain
from .stitch import stitch_tiles
from .update import update_terrain


def _pick_map_settings(settings: Settings) -> dict[str, object]:
    """Return the settings that can change what is read from the maps."""
    values = settings.to_keys()
    deciding = "maps.", "grid.", "types.", TEXTURES
    return {key: values[key] for key in values if key.startswith(deciding)}


def generate_from_maps(
    scene: Scene,
    old: SceneTerrain | None,
    settings: Settings,
    stage: Stage,
    keep_edits: bool = True,
) -> Steps[Outcome]:
    painted = read_painted(settings, make_readers())
    return generate_terrain(scene, old, painted, settings, stage, keep_edits)


def _find_free_frame(scene: Scene) -> Array:
    """Return a frame that lies one tile east of every terrain in the scene."""
    east = 0.0
    for block in {get_block(obj) for obj in scene.objects} - {None}:
        terrain = SceneTerrain(scene, block)
        rows, columns = terrain.record.painted.level.shape
        corners = np.array([(x, -y, 0) for x in (0, columns + 1) for y in (0, rows)])
        in_scene = transformed(terrain.frame, corners * terrain.settings.tile_size)
        east = max(east, in_scene[:, 0].max())
    return translation((east, 0, 0))


def adapt_to_new_terrain(old: SceneTerrain, panel: Settings) -> Settings:
    """Return the panel's settings with only those features that are meant for a new terrain."""
    built, changes = features_of(old.settings.changes, ""), without_features(panel.changes)
    same_maps = panel.height_map == old.settings.height_map
    for feature in hand_over_features(SceneCurves(old.scene, old.block), built, same_maps):
        changes |= feature.to_keys()
    return replace(panel, changes=changes)


def generate_beside_others(scene: Scene, settings: Settings, stage: Stage) -> Steps[Outcome]:
    painted = read_painted(settings, make_readers())
    return generate_terrain(scene, None, painted, settings, stage, frame=_find_free_frame(scene))


def update_from_maps(terrain: SceneTerrain, panel: Settings, keep_edits: bool) -> Steps[Outcome]:
    """Read the maps and run Update. Warn of changed settings that only Generate applies."""
    settings = take_maps_from(terrain.settings, panel)
    painted = read_painted(settings, make_readers())
    outcome = yield from update_terrain(terrain, painted, settings, keep_edits)
    if waiting := list_unapplied(terrain.settings, panel):
        outcome.warnings.append(f"Only Generate from Maps applies the new {', '.join(waiting)}")
    return outcome


def list_unapplied(built: Settings, panel: Settings) -> list[str]:
    """Return the labels of the changed settings that Update leaves as they were built."""
    used, wanted = take_maps_from(built, panel).to_keys(), panel.to_keys()
    return [option.label for key, option in OPTIONS.items() if used.get(key) != wanted.get(key)]


def rebuild_terrain(
    scene: Scene, old: SceneTerrain | None, settings: Settings, stage: Stage
) -> Steps[Outcome]:
    """Build up to a stage from the maps as they were last read, if the settings allow."""
    same_maps = old and _pick_map_settings(old.settings) == _pick_map_settings(settings)
    if old and same_maps and not settings.direct:
        return generate_terrain(scene, old, old.record.painted, settings, stage)
    return generate_from_maps(scene, old, settings, stage)


def close_borders(
    scene: Scene, terrain: SceneTerrain | None, settings: Settings, stage: Stage, only: list[Object]
) -> Steps[Outcome]:
    """Stitch or Blur `only` these tiles, or all if there are none. Missing stages run first."""
    if terrain is None or terrain.record.stage == Stage.BLOCKOUT:
        return (yield from rebuild_terrain(scene, terrain, settings, stage))
    keys = terrain.get_keys(only) if only else list(terrain.placed)
    if not keys:
        raise InputError("No separate tile is selected in its place. Split joined tiles first.")
    is_every_tile = len(keys) == len(terrain.placed) and not (only and terrain.joined)
    reached = terrain.record.stage
    has_new_settings = settings.land_keys() != terrain.settings.land_keys()
    if is_every_tile and (reached < stage or (reached == stage and has_new_settings)):
        return (yield from rebuild_terrain(scene, terrain, settings, stage))
    blur = None
    if stage == Stage.BLUR:
        blur = replace(terrain.settings, border_method=settings.border_method, blur=settings.blur)
    changed = stitch_tiles(terrain, keys, blur)
    verb = "Blurred" if blur else "Stitched"
    message = f"{verb} {count(len(changed))}" if changed else "The tiles already meet"
    near = around(keys)
    warnings = report_left_alone(terrain.find_remodelled(near))
    warnings += report_locked(terrain.placed[key].obj for key in terrain.find_locked(keys))
    if beside := terrain.find_joined(near):
        remedy = f"Split {list_names(beside)} first"
        warnings.append(f"Borders with joined tiles stay as they are. {remedy}")
    return Outcome(message, warnings)
