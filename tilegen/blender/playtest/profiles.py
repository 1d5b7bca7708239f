"""Side-view profiles as mesh strips, which stand in the XZ plane."""

import math
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Context, Object

from ...errors import InputError
from ...files.atomic import check_suffix, write_files
from ...geometry.rays import within
from ...geometry.triangles import grid_quads
from ...numerics.arrays import Array
from ...query.profile import FORMAT, Profile
from ...query.terrain import Terrain
from ..data import attributes
from ..data.marks import PROFILE
from ..data.mesh import create_mesh, write_points
from ..data.outcome import Outcome, count
from ..terrain.selection import select_only

_INSET_METRES = 1e-3


def cut_across(ground: Terrain, through: Array, angle: float) -> Profile:
    """Return the profile from edge to edge through a point, at `angle` radians from +X.

    If the point is not within the terrain, the terrain's middle is used.
    """
    low, high = ground.bounds[:, :2]
    point = through[:2] if ((through[:2] > low) & (through[:2] < high)).all() else (low + high) / 2
    way = np.array([math.cos(angle), math.sin(angle)]) * np.hypot(*high - low)
    inside = low + _INSET_METRES, high - _INSET_METRES
    shares = np.ravel(within((point - way)[None], 2 * way[None], *inside))
    return ground.cut(*np.clip(point - way + 2 * way * shares[:, None], low, high))


def add_strip(context: Context, profile: Profile) -> Outcome:
    """Add a profile at the 3D cursor, as a strip of quads from its line down to a flat foot."""
    foot = profile.heights.min() - max(np.ptp(profile.heights) / 4, np.ptp(profile.x) / 50)
    points = np.zeros((2, len(profile.x), 3))
    points[..., 0], points[0, :, 2], points[1, :, 2] = profile.x, profile.heights, foot
    mesh = create_mesh("Profile", 2 * len(profile.x), grid_quads(points.shape[:2]))
    write_points(mesh, points.reshape(-1, 3))
    obj = bpy.data.objects.new("Profile", mesh)
    obj[PROFILE] = {"format": FORMAT, "points": len(profile.x), "wraps": profile.wraps}
    obj.location = context.scene.cursor.location
    context.collection.objects.link(obj)
    select_only(context, [obj])
    return Outcome(f"Added a profile of {count(len(profile.x), 'point')}")


def save_profile(obj: Object | None, path: Path) -> Outcome:
    """Write a strip's top row of vertices to a JSON file, in the object's own space."""
    if obj is None or obj.type != "MESH" or PROFILE not in obj:
        raise InputError("No profile is selected. Add one, or click it.")
    check_suffix(path, ".json")
    stored = obj[PROFILE]
    if len(obj.data.vertices) != 2 * stored["points"]:
        raise InputError(
            f"{obj.name}: vertices were added or removed. Undo that, or only move them."
        )
    x, _, heights = attributes.read(obj.data, "position")[: stored["points"]].T
    write_files({path: Profile(x, heights, bool(stored["wraps"])).to_json().encode()})
    return Outcome(f"Wrote {path}")
