"""What Generate would do, for the panel to show before anything is clicked."""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Context

from ...errors import InputError
from ...files.limits import LARGE_VERTICES, estimate
from ...land.stage import Stage
from ...maps.painted import PaintedMaps
from ...maps.texture_folder import texture_files
from ...maps.world import World
from ...project.feature_settings import FEATURES, PICTURE
from ...project.settings import PATH_KEYS, TEXTURES, UPDATED_KEYS, Settings
from ...stored.land import describe_carving
from ..curves.reading import SceneCurves
from ..data.feature_curve import FEATURE
from ..project.open_maps import (
    find_unsaved_image,
    find_unsaved_text,
    list_unsaved_maps,
    names_another_world,
    read_maps,
)
from ..project.panel_settings import find_owner, read_panel, read_panel_settings, take_maps_from
from ..project.panel_types import stamp_file
from ..terrain.finding import find_terrain
from ..terrain.terrain import SceneTerrain
from .earlier_land import find_earlier_land
from .generate import can_update
from .update_plan import plan_update

_MOST_WATCHED_PIXELS = 1024 * 1024


@dataclass
class Status:
    changes: list[str] = field(default_factory=list)
    """What Generate would do."""
    can_update: bool = False
    unsaved: list[str] = field(default_factory=list)
    error: str = ""
    cause: type[InputError] = InputError
    estimate: str = ""
    size: str = ""
    """Of the maps, in tiles and in metres."""
    tile_size: float | None = None
    """The tile size, if the height map decides it."""
    sea_level: float | None = None
    """The sea level, if painted water decides it."""


def _stamp_contents(owner: ID, name: str) -> object:
    """Return a value that changes with a file's contents, including unsaved ones in Blender."""
    if text := find_unsaved_text(owner, Path(name)):
        return text.as_string(), stamp_file(name)
    image = find_unsaved_image(owner, Path(name))
    if image and len(image.pixels) <= 4 * _MOST_WATCHED_PIXELS:
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        return zlib.crc32(pixels.data), stamp_file(name)
    return stamp_file(name)


def _stamp_files(values: Mapping[str, Any]) -> list[object]:
    owner = find_owner(bpy.context.scene)
    files = [_stamp_contents(owner, values[key]) for key in PATH_KEYS if values.get(key)]
    textures = texture_files(values.get(TEXTURES, ""))
    return files + [(path, stamp_file(str(path))) for path in textures]


def stamp_maps(context: Context) -> object:
    """Return a value that changes when the maps, the dictionary or the curves do. It is quick."""
    values = read_panel(context.scene)
    applied = {key: v for key, v in values.items() if key.startswith(UPDATED_KEYS)}
    curves = SceneCurves.active(context.scene)
    pictures = [stamp_file(str(obj[FEATURE].get(PICTURE, ""))) for obj in curves.objects]
    return applied, _stamp_files(values), curves.compute_stamp(), pictures


@lru_cache(maxsize=1)
def _read_cached(values: str, stamp: str) -> PaintedMaps:
    """Read the maps. `stamp` serves only as a part of the cache's key."""
    return read_maps(find_owner(bpy.context.scene), Settings.from_keys(json.loads(values)))


def _read_maps(settings: Settings) -> PaintedMaps:
    """Return the maps, reading them again only if they or their settings have changed.

    Large maps take a second to read, and the panel asks after every action.
    """
    unread = ("tiles.", FEATURES)
    values = {key: v for key, v in settings.land_keys().items() if not key.startswith(unread)}
    return _read_cached(json.dumps(values), repr(_stamp_files(values)))


def estimate_large_build(settings: Settings, painted: PaintedMaps | None = None) -> str:
    """Return the cost of the build as text if it is large, or else "". Pass the maps if read."""
    tiles = (painted or _read_maps(settings)).level.size
    if tiles * (settings.resolution + 1) ** 2 < LARGE_VERTICES:
        return ""
    return estimate(tiles, settings.resolution, settings.drainage and not settings.direct)


def _describe_generate(terrain: SceneTerrain, panel: Settings) -> list[str]:
    painted, built = _read_maps(panel), terrain.record
    world = painted.world(panel)
    if names_another_world(terrain.block, painted, panel):
        return ["These maps are another world"]
    if (carving := describe_carving(world, Stage.BLUR)) != built.carving:
        if find_earlier_land(terrain, carving):
            return ["Generate brings back the land that these settings had"]
        if describe_carving(world, built.stage) != built.carving:
            return ["Generate carves new land. Earlier Land keeps this one"]
    if panel.resolution != built.settings.resolution:
        return ["Generate keeps this land, at the new resolution"]
    return plan_update(terrain, painted, panel).parts


def _describe_size(world: World) -> str:
    width, depth = (tiles * world.settings.tile_size for tiles in world.extent)
    return f"{width:,.0f} x {depth:,.0f} m, {world.columns} x {world.rows} tiles"


def _can_follow(terrain: SceneTerrain, panel: Settings) -> bool:
    """Return whether Live has anything to do. It never builds another world."""
    settings = take_maps_from(terrain.settings, panel)
    painted = _read_maps(settings)
    if names_another_world(terrain.block, painted, settings):
        return False
    if not can_update(terrain, painted.world(settings), terrain.record.stage):
        return True
    plan = plan_update(terrain, painted, settings)
    tiles = plan.tiles.reshaped or plan.recoloured or plan.tiles.changes.removed
    return bool(tiles or plan.tiles.redressed or plan.redrawn or plan.ungraded)


def compute_status(context: Context) -> Status:
    """Return the panel's status. An InputError is recorded in it, not raised."""
    status = Status()
    try:
        panel = read_panel_settings(context.scene)
        status.unsaved = list_unsaved_maps(find_owner(context.scene), panel.to_keys())
        status.estimate = estimate_large_build(panel)
        status.tile_size = _read_maps(panel).tile_size
        status.size = _describe_size(_read_maps(panel).world(panel))
        if panel.sea_level is None:
            status.sea_level = _read_maps(panel).world(panel).settings.sea_level
        if terrain := find_terrain(context):
            status.changes = _describe_generate(terrain, panel)
            status.can_update = _can_follow(terrain, panel)
            status.estimate *= not can_update(terrain, _read_maps(panel).world(panel), Stage.BLUR)
    except InputError as error:
        status.error, status.cause = str(error), type(error)
    return status
