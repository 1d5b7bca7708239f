"""The sun's place in the sky, as two angles in radians."""

import math

import numpy as np
from bpy.types import Object
from mathutils import Euler

from ..data.transforms import get_matrix, place


def get_sun_angles(sun: Object) -> tuple[float, float]:
    """Return the sun's height over the horizon, and its direction from east towards north."""
    across, _, (east, north, up) = get_matrix(sun)[:3, :3].T
    height = math.atan2(up, math.hypot(east, north))
    if math.hypot(east, north) < 1e-5:  # overhead, only its turn remembers the direction
        east, north = across[1], -across[0]
    return height, math.atan2(north, east) % math.tau


def turn_sun(sun: Object, height: float, direction: float) -> None:
    matrix = get_matrix(sun)
    matrix[:3, :3] = np.array(Euler((math.pi / 2 - height, 0, direction + math.pi / 2)).to_matrix())
    place(sun, matrix)
