"""A camera where a player's eyes would be."""

import math

import bpy
import numpy as np
from mathutils import Euler

from ...errors import InputError
from ...numerics.arrays import Array
from ...playtest.body import EYE_HEIGHT, KERB
from ..data import journal
from ..data.outcome import Outcome
from ..data.transforms import get_unit, place
from ..look.render import ensure_object, find_far_clip
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain
from .picking import create_footing, find_start, leave_buildings, read_wanted_start

_LENS_MILLIMETRES = 28.0  # about as wide as a game's view
_CLIP_START_METRES = 0.25


def _create_camera(name: str) -> bpy.types.Camera:
    camera = bpy.data.cameras.new(name)
    camera.lens, camera.clip_start = _LENS_MILLIMETRES, _CLIP_START_METRES / get_unit()
    return camera


def put_at_eye_level(
    terrain: SceneTerrain, at: Array | None, heading: float, pitch: float = 0
) -> Outcome:
    """Make the scene's camera one that stands at an (x, y) in metres, or else at the 3D cursor.

    A given place is on the topmost ground or bridge; the cursor may also be under one, or in a
    cave. The angles are radians, from east towards north and up from the horizon.
    """
    ground, warnings = TerrainReader(terrain).read_metric_ground(), []
    footing = create_footing(terrain, ground)
    if at is None:
        x, y, floor = find_start(terrain, footing)
        if np.isnan(ground.elevation(*read_wanted_start(terrain)[:2])):
            warnings = ["The 3D cursor is not on the terrain, so the camera is near its middle"]
    else:
        feet = np.array([*at, footing.floor(np.array([*at, np.inf]))])
        x, y, floor = leave_buildings(footing, feet)
    if np.isnan(floor):
        (west, south, _), (east, north, _) = ground.bounds
        raise InputError(
            f"There is no ground at {x:g},{y:g}. Choose an x from {west:g} to {east:g}, and a y "
            f"from {south:g} to {north:g}."
        )
    matrix = np.array(Euler((math.pi / 2 + pitch, 0, heading - math.pi / 2)).to_matrix().to_4x4())
    water = ground.water_level(x, y, floor + KERB)
    matrix[:3, 3] = np.array([x, y, np.fmax(floor, water) + EYE_HEIGHT]) / get_unit()
    camera = ensure_object(terrain.scene, "Eye Camera", _create_camera)
    place(camera, matrix)
    extent = np.ptp(ground.bounds, axis=0).max() / get_unit()
    journal.assign(camera.data, clip_end=find_far_clip(terrain, extent))
    journal.assign(terrain.scene, camera=camera)
    return Outcome(f"The camera is at eye level at {x:.0f},{y:.0f}", warnings)
