"""Making sure that the user sees what was built."""

import math
from copy import copy
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, SpaceView3D
from mathutils import Euler, Vector

from ...numerics.arrays import Array, transformed
from ..data import journal
from ..data.record import TerrainRecord

_FAR_CLIP_SIZES, _FARTHEST_CLIP_SIZES, _NEAR_CLIPS_PER_SIZE = 10, 40, 5000
"""The depth buffer flickers when the far limit is too many times the near one."""
_VIEW_TURN = Euler((math.radians(52), 0, math.radians(15))).to_quaternion()
_VIEW_DISTANCE_SIZES = 1.05


def _list_viewports() -> list[SpaceView3D]:
    areas = (area for screen in bpy.data.screens for area in screen.areas)
    return [space for area in areas for space in area.spaces if space.type == "VIEW_3D"]


def _assign_view(space: SpaceView3D, part: Any, **values: Any) -> None:
    """Set a viewport's values. A rollback restores them, unless it has been closed by then."""
    before = {name: copy(getattr(part, name)) for name in values}

    def restore() -> None:
        for name, value in before.items() if space in _list_viewports() else ():
            setattr(part, name, value)

    journal.on_rollback(restore)
    for name, value in values.items():
        setattr(part, name, value)


def show_terrain(record: TerrainRecord) -> None:
    """Frame the terrain in every workspace, see far enough, and show its colours in Solid view."""
    world = record.world
    width, depth = (count * world.settings.tile_size for count in world.extent)
    relief = float(np.ptp(world.height_range))
    scale = float(np.linalg.norm(record.frame[:3, :3], axis=0).max())
    size = math.hypot(width, depth, relief) * scale
    middle = transformed(record.frame, np.array([width / 2, -depth / 2, world.level.mean()]))
    horizon = min(world.settings.horizon * scale + size, _FARTHEST_CLIP_SIZES * size)
    for space in _list_viewports():
        shading, assign = space.shading, partial(_assign_view, space)
        assign(space, clip_end=max(space.clip_end, _FAR_CLIP_SIZES * size, horizon))
        assign(space, clip_start=max(space.clip_start, size / _NEAR_CLIPS_PER_SIZE))
        if shading.color_type == "MATERIAL":
            assign(shading, color_type="VERTEX")
        if shading.light == "STUDIO" and shading.studio_light == "Default":
            # The default is a third as bright as a render. This light is flat, so mark the ridges.
            assign(shading, studio_light="paint.sl", show_cavity=True)
            assign(shading, cavity_type="SCREEN", curvature_ridge_factor=0.7)
        # Outlines would draw the tile grid, and highlights make ground look like plastic.
        assign(shading, show_object_outline=False, show_specular_highlight=False)
        if view := space.region_3d:
            assign(view, view_perspective="PERSP", view_location=middle)
            assign(view, view_rotation=_VIEW_TURN, view_distance=_VIEW_DISTANCE_SIZES * size)


def get_view_heading(space: SpaceView3D) -> float:
    """Return the way that a viewport faces, in radians from east towards north."""
    east, north, _ = space.region_3d.view_rotation @ Vector((0, 1, -1))  # or up, in a top view
    return math.atan2(north, east)


def look_at(context: Context, point: Array, distance: float) -> None:
    """Centre the user's view on a point in the scene, without turning it."""
    current = context.space_data
    for space in [current] if current and current.type == "VIEW_3D" else _list_viewports():
        if view := space.region_3d:
            if view.view_perspective == "CAMERA":
                view.view_perspective = "PERSP"
            view.view_location, view.view_distance = point, distance
