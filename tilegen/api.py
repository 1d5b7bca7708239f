"""The functions that scripts call. Only those on the scene need bpy."""

import logging
import warnings
from collections.abc import Iterable, Mapping
from functools import cache, partial
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from .export.play_field import make_field, map_surfaces
from .export.stored_source import read_stored_land
from .features.checking import list_broken_promises
from .features.growing import list_limits_reached
from .maps.height_map import interpret
from .maps.readers import Readers
from .numerics.arrays import Array
from .option import check_table
from .playtest.drive import Strike
from .project.playtest_settings import PLAYTEST_OPTIONS, PlaytestSettings
from .project.project_file import check_values, read_project
from .project.settings import Settings
from .query.terrain import Terrain, add_surfaces
from .steps import finish
from .stored.ground import make_terrain
from .stored.own_maps import read_project_maps
from .stored.projects import choose_start, make_land

Overrides = Mapping[str, object] | None


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, stacklevel=3)


def build(
    project: str | PathLike[str], overrides: Overrides = None, afresh: bool = False
) -> Terrain:
    """Build a project file's world and return its terrain.

    It starts from the project's saved land, unless it is to be carved `afresh` or with another
    seed. `overrides` has the keys of `--set`. Raises InputError.
    """
    values = check_values(overrides or {}, "overrides", Path.cwd())
    settings = Settings.from_keys(read_project(Path(project)) | values)
    painted = read_project_maps(settings, Readers())
    if painted.summary:
        logging.getLogger("tilegen").warning(painted.summary)  # no fault, but shown by default
    notes = painted.notes(settings)
    land = finish(make_land(painted, choose_start(settings, values, afresh), notes))
    read_source = cache(partial(read_stored_land, land))
    ground, verdicts = make_terrain(land, lambda: make_field(read_source()))
    add_surfaces(ground, lambda: map_surfaces(read_source()))
    _warn([*notes, *list_limits_reached(painted.world(settings)), *list_broken_promises(verdicts)])
    return ground


def read_height_map(path: str | PathLike[str], overrides: Overrides = None) -> Array:
    """Read a height map and return its values, north row first.

    They are 0 to 1 for pictures, metres for elevation data, and NaN where there is no data.
    `overrides` may hold the `maps.` keys that say how to read it. Raises InputError.
    """
    settings = Settings.from_keys(check_values(overrides or {}, "overrides", Path.cwd()))
    heights = interpret(Readers().raster(Path(path), settings), settings, Path(path))
    _warn(f"{Path(path).name}: {note}" for note in heights.notes)
    return heights.values


def from_scene() -> Terrain:
    """Return the active terrain as it stands now, in the scene's space. It needs bpy."""
    import bpy

    from .blender.actions.action import run_as_action
    from .blender.actions.upkeep import require_closed_terrain, tidy_scene
    from .blender.look.water import add_water
    from .blender.promises.checking import describe_features
    from .blender.promises.field import read_surface_map
    from .blender.terrain.reader import TerrainReader

    bpy.context.view_layer.update()
    _warn(finish(run_as_action(tidy_scene())).warnings)
    terrain = require_closed_terrain(bpy.context)
    ground = add_water((reader := TerrainReader(terrain)).read_ground(), terrain, terrain.frame)
    surfaces = read_surface_map(reader)  # now, since the scene may change
    add_surfaces(ground, lambda: surfaces)
    ground.features = describe_features(terrain)
    return ground


def impact(
    point: ArrayLike,
    direction: ArrayLike = (0, 0, -1),
    *,
    depth: float = PlaytestSettings.depth,
    falloff: float = PlaytestSettings.falloff,
    radius: float = PlaytestSettings.radius,
    refine: bool = PlaytestSettings.refine,
) -> None:
    """Push the scene's ground in at a point, as a projectile would. It needs bpy."""
    import bpy

    from .blender.actions.action import run_as_action
    from .blender.actions.upkeep import tidy_scene
    from .blender.playtest.impact import apply_hit
    from .blender.terrain.finding import require_terrain

    given = {"depth": depth, "falloff": falloff, "radius": radius, "refine": refine}
    values = {PlaytestSettings.PREFIX + name: value for name, value in given.items()}
    settings = PlaytestSettings.from_keys(check_table(values, PLAYTEST_OPTIONS, "impact"))
    strike = Strike(np.asarray(point, float), np.asarray(direction, float))
    _warn(finish(run_as_action(tidy_scene())).warnings)
    _warn(finish(run_as_action(apply_hit(require_terrain(bpy.context), strike, settings))).warnings)
