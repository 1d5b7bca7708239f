"""Meshes as every format wants them: triangles, with one normal and UV for each vertex."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..files.png import png_bytes
from ..geometry.rays import face_normals, unit
from ..numerics.arrays import Array, transformed
from ..project.colors import srgb_bytes

Y_UP = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
"""The rotation from Blender's axes to those of glTF, OBJ and Godot: east, up and south."""
_SWATCH = 4
"""The side of a palette's colour in pixels, since engines compress textures in such blocks."""


@dataclass(frozen=True, eq=False)
class ExportMaterial:
    """A base colour or texture, with the few settings that the mesh formats share."""

    name: str
    color: tuple[float, ...] = (1, 1, 1, 1)
    """Linear RGBA."""
    pixels: Array | None = None
    """sRGB bytes, top row first."""
    alpha: str = "OPAQUE"
    """The alpha mode, as in glTF: "OPAQUE", "BLEND" or "MASK"."""
    roughness: float = 0.95
    repeats: bool = False
    two_sided: bool = False
    metallic: float = 0
    emission: tuple[float, ...] = (0, 0, 0)
    """Linear RGB, up to 1."""
    normals: Array | None = None
    """The bytes of a normal map with green upwards, over the same UVs."""
    untinted: "ExportMaterial | None" = None
    """What it was before it got the colour of a rock, if it is stone."""

    @cached_property
    def normal_png(self) -> bytes:
        assert self.normals is not None
        return png_bytes(self.normals)

    @cached_property
    def png(self) -> bytes:
        assert self.pixels is not None
        return png_bytes(self.pixels)


@dataclass(frozen=True, eq=False)
class Primitive:
    """Triangles that share one export material."""

    points: Array
    normals: Array
    uvs: Array
    """Texture coordinates, measured from the texture's top left. glTF also takes uint16 shares."""
    triangles: Array
    paint: ExportMaterial
    more_uvs: Array | None = None
    """A second pair for each vertex, for a shader to read. Only glTF holds them."""

    def select(self, marked: Array) -> "Primitive":
        """Return only the marked triangles, and their vertices."""
        used, numbers = np.unique(self.triangles[marked], return_inverse=True)
        more = None if self.more_uvs is None else self.more_uvs[used]
        points, normals, uvs = (each[used] for each in (self.points, self.normals, self.uvs))
        return Primitive(points, normals, uvs, numbers.reshape(-1, 3), self.paint, more)

    def moved(self, matrix: Array) -> "Primitive":
        """Return a transformed copy. If the matrix mirrors, the winding is reversed."""
        linear = matrix[:3, :3]
        return replace(
            self,
            points=transformed(matrix, self.points),
            normals=unit(self.normals @ np.linalg.pinv(linear)),
            triangles=self.triangles[:, :: 1 if np.linalg.det(linear) > 0 else -1],
        )


@dataclass(frozen=True, eq=False)
class ExportMesh:
    """A named mesh and its placements. `is_solid` asks for collision. An empty has no parts."""

    name: str
    parts: list[Primitive]
    matrices: Array = field(default_factory=lambda: np.eye(4)[None])
    """(n, 4, 4): a matrix for each place where it stands in the scene."""
    is_solid: bool = False
    properties: Sequence[Mapping[str, Any]] = ()
    """The user's custom properties for each placement, if they are the user's objects."""
    light: Sequence[Primitive] = ()
    collision: Sequence[Primitive] = ()
    """A model's coarsest level of detail and its collision mesh, if the user has made them."""

    def get_properties(self, placement: int) -> Mapping[str, Any]:
        return self.properties[placement] if self.properties else {}


def flat_normals(triangles: Array) -> Array:
    """Return the unit normals of (n, 3, 3) triangles. One without an area faces up."""
    normals = unit(face_normals(triangles))
    normals[~normals.any(axis=1)] = 0, 0, 1
    return normals


def palette(colors: Array) -> tuple[Array, Array]:
    """Return a texture that holds these (n, 3) linear colours, and the UV of each.

    Engines show a texture at once, but vertex colours only with a shader of the user's.
    """
    shown, which = np.unique(srgb_bytes(colors), axis=0, return_inverse=True)
    side = 1 << int(np.ceil(np.log2(len(shown)) / 2))
    pixels = np.resize(shown, (side, side, 3)).repeat(_SWATCH, 0).repeat(_SWATCH, 1)
    return pixels, (np.stack(np.divmod(which.ravel(), side)[::-1], axis=-1) + 0.5) / side


def decomposed(matrices: Array) -> tuple[Array, Array, Array]:
    """Split (n, 4, 4) matrices into positions, (x, y, z, w) quaternions and scales.

    The scales are the columns' lengths, with x negative for a mirror. Shear is lost: the quaternion
    is that of the nearest rotation, with w >= 0.
    """
    linear = matrices[:, :3, :3]
    scales = np.linalg.norm(linear, axis=1)
    scales[:, 0] *= np.where(np.linalg.det(linear) < 0, -1, 1)
    turn = linear / np.where(scales, scales, 1)[:, None]
    # The quaternion is this matrix's top eigenvector, with no special cases (Bar-Itzhack).
    form, trace = np.empty((len(turn), 4, 4)), np.trace(turn, axis1=1, axis2=2)
    form[:, :3, :3] = turn + turn.swapaxes(1, 2) - trace[:, None, None] * np.eye(3)
    form[:, 3, :3] = form[:, :3, 3] = (turn - turn.swapaxes(1, 2))[:, (2, 0, 1), (1, 2, 0)]
    form[:, 3, 3] = trace
    quaternions = np.linalg.eigh(form)[1][..., -1]
    return matrices[:, :3, 3], quaternions * np.where(quaternions[:, 3:] < 0, -1, 1), scales


def in_axes(matrices: Array, axes: Array, model_axes: Array) -> Array:
    """Convert matrices for an engine whose world has `axes` and whose models have `model_axes`.

    Both map from Blender's axes. The linear part M becomes axes @ M @ inverse(model_axes).
    """
    result = matrices.copy()
    result[:, :3] = axes @ matrices[:, :3]
    result[:, :3, :3] = result[:, :3, :3] @ np.linalg.inv(model_axes)
    return result
