"""What a build or an Update would do, for the panel to show before anything is clicked."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import Context

from ...errors import InputError
from ...files.limits import LARGE_VERTICES, estimate
from ...maps.painted import PaintedMaps
from ...maps.reading import read_painted
from ...maps.texture_folder import texture_files
from ...project.feature_settings import FEATURES
from ...project.settings import PATH_KEYS, TEXTURES, UPDATED_KEYS, Settings
from ..curves.reading import SceneCurves
from ..project.open_maps import readers, unsaved_image, unsaved_maps, unsaved_text
from ..project.panel_settings import panel_settings, read_panel, with_maps_of
from ..project.panel_types import file_stamp
from ..terrain.finding import find_terrain
from .update_plan import plan_update

_LARGEST_WATCHED = 1024 * 1024


@dataclass
class Status:
    changes: list[str] = field(default_factory=list)
    """What Update would do."""
    can_update: bool = False
    unsaved: list[str] = field(default_factory=list)
    error: str = ""
    cause: type[InputError] = InputError
    estimate: str = ""
    tile_size: float | None = None
    """The tile size, if the height map decides it."""
    sea_level: float | None = None
    """The sea level, if painted water decides it."""


def _content_stamp(name: str) -> object:
    """Return a value that changes with a file's contents, including unsaved ones in Blender."""
    if text := unsaved_text(Path(name)):
        return text.as_string(), file_stamp(name)
    if (image := unsaved_image(Path(name))) and len(image.pixels) <= 4 * _LARGEST_WATCHED:
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        return zlib.crc32(pixels.data), file_stamp(name)
    return file_stamp(name)


def _file_stamps(values: Mapping[str, Any]) -> list[object]:
    files = [_content_stamp(values[key]) for key in PATH_KEYS if values.get(key)]
    return files + [(e, file_stamp(str(e))) for e in texture_files(values.get(TEXTURES, ""))]


def maps_stamp(context: Context) -> object:
    """Return a value that changes when the maps, the dictionary or the curves do. It is quick."""
    values = read_panel(context.scene)
    own = {key: v for key, v in values.items() if key.startswith(UPDATED_KEYS)}
    return own, _file_stamps(values), SceneCurves.active(context.scene).compute_stamp()


@lru_cache(maxsize=1)
def _glance(values: str, stamp: str) -> PaintedMaps:
    """Read the maps. `stamp` serves only as a part of the cache's key."""
    return read_painted(Settings.from_keys(json.loads(values)), readers())


def _as_last_read(settings: Settings) -> PaintedMaps:
    """Return the maps, reading them again only if they or their settings have changed.

    Large maps take a second to read, and the panel asks after every action.
    """
    unread = ("tiles.", FEATURES)
    values = {key: v for key, v in settings.land_keys().items() if not key.startswith(unread)}
    return _glance(json.dumps(values), repr(_file_stamps(values)))


def large_build(settings: Settings, painted: PaintedMaps | None = None) -> str:
    """Return the estimated cost of the build as text if it is large, or else "".

    A caller that has already read the maps passes them.
    """
    tiles = (painted or _as_last_read(settings)).level.size
    if tiles * (settings.resolution + 1) ** 2 < LARGE_VERTICES:
        return ""
    return estimate(tiles, settings.resolution, settings.drainage and not settings.direct)


def look_ahead(context: Context) -> Status:
    """Return the panel's status. An InputError is recorded in it, not raised."""
    status = Status()
    try:
        panel = panel_settings(context.scene)
        status.unsaved, status.estimate = unsaved_maps(panel.to_keys()), large_build(panel)
        status.tile_size = _as_last_read(panel).tile_size
        if panel.sea_level is None:
            status.sea_level = _as_last_read(panel).world(panel).settings.sea_level
        if terrain := find_terrain(context):
            settings = with_maps_of(terrain.settings, panel)
            todo = plan_update(terrain, _as_last_read(settings), settings)
            status.changes = todo.parts
            tiles = todo.reshaped or todo.recoloured or todo.changes.removed
            status.can_update = bool(tiles or todo.redrawn or todo.ungraded)
    except InputError as error:
        status.error, status.cause = str(error), type(error)
    return status
