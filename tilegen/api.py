"""The functions that scripts call. With Pillow at hand they need no bpy."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from .arrays import Array
from .maps.images import grey_levels, read_image
from .maps.painted import Readers, read_world
from .maps.project import check_values, read_project
from .maps.settings import Settings
from .scene.images import image_reader
from .steps import finish
from .surface.history import project_histories
from .surface.stages import Stage, finished_land
from .surface.terrain import Terrain
from .surface.variants import replayed


def build(project: str | PathLike[str], overrides: Mapping[str, object] | None = None) -> Terrain:
    """Build a project file's world. `overrides` has the keys of `--set`. Raises InputError."""
    values = read_project(Path(project)) | check_values(overrides or {}, "overrides", Path.cwd())
    settings = Settings.from_keys(values)
    world = read_world(settings, Readers(image_reader()))
    land = finish(finished_land(world))
    land = finish(replayed(world, Stage.BLUR, land, project_histories(settings)))
    return Terrain(land.heights, settings.tile_size / settings.resolution)


def read_height_map(path: str | PathLike[str]) -> Array:
    """A picture's grey values from 0 to 1, north row first. Raises InputError."""
    return grey_levels(read_image(Path(path), image_reader()), Path(path))
