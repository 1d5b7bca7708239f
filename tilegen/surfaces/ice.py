"""Where winter's water is ice. It bears a walker, so this must agree with the water's shaders."""

from collections.abc import Iterable

import numpy as np

from ..geometry.rays import face_normals
from ..look.water_surfaces import WaterSurface
from ..maps.world import World
from ..numerics.arrays import Array
from ..project.settings import REALISTIC
from .water import FREEZES

ICE_MESH = "Ice"
"""Its name among the meshes that a walker meets."""
_SEA_METRES = 0.005  # within which a surface is the sea's


def mark_ice(world: World, sheet: WaterSurface) -> Array:
    """Return a mask of the frozen faces of `sheet.in_triangles()`. The sea never freezes."""
    triangles = sheet.in_triangles().quads
    if not (world.is_frozen and len(triangles)):
        return np.zeros(len(triangles), bool)
    is_ice = (np.abs(sheet.points[:, 2] - world.sea) > _SEA_METRES)[triangles].any(axis=1)
    if world.settings.look == REALISTIC:  # which leaves rapids open
        speeds = np.linalg.norm(sheet.current, axis=1)
        is_ice &= speeds[triangles].mean(axis=1) < np.mean(FREEZES)
    return is_ice


def build_ice(world: World, inland: Iterable[WaterSurface]) -> Array:
    """Return the (n, 3, 3) triangles of ice on these lakes and rivers, facing up."""
    parts = [np.empty((0, 3, 3))]
    for sheet in inland if world.is_frozen else ():
        parts.append(sheet.points[sheet.in_triangles().quads[mark_ice(world, sheet)]])
    triangles = np.concatenate(parts)
    return np.where(face_normals(triangles)[:, 2, None, None] < 0, triangles[:, ::-1], triangles)
