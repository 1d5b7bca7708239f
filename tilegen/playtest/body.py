"""The walker's measures, and the rules for ground and water that all of play shares."""

import math

import numpy as np

from ..look.channels import DRAWN_DEPTH, LAKE_DEPTH, RIVER_DEPTH
from ..numerics.arrays import Array
from ..query.tile_meshes import TileMesh

EYE_HEIGHT, BODY_HEIGHT, BODY_RADIUS = 1.7, 1.8, 0.35
WADING = 1.0
"""The deepest water, in metres, that can be walked through."""
KERB = 0.5
"""The highest step, in metres."""


def measure_scale(matrix: Array) -> Array:
    """Return the metres in a unit of a terrain's x, y and z, given its frame in metres."""
    return np.linalg.norm(matrix[:3, :3], axis=0).round(5).clip(1e-5)


def is_gentle(normals: Array, limit: float) -> Array:
    """Return which of these normals, of any length, belong to slopes of up to `limit` degrees."""
    least = math.cos(math.radians(limit)) - 1e-9
    return normals[..., 2] >= least * np.sqrt(np.einsum("...n,...n", normals, normals))


def measure_depths(piece: TileMesh, sea: float) -> Array:
    """Return the metres of water over each of a tile's vertices."""
    depth = np.maximum(sea - piece.vertices[:, 2], 0)
    for name in LAKE_DEPTH, RIVER_DEPTH, DRAWN_DEPTH:
        if (own := piece.layer(name)) is not None:
            depth = np.maximum(depth, own[:, 0])
    return depth


def flooded(piece: TileMesh, sea: float, z_scale: float = 1) -> Array:
    """Return a mask of a tile's triangles whose corners are all too deep to wade."""
    return (measure_depths(piece, sea) * z_scale > WADING)[piece.triangles].all(axis=1)
