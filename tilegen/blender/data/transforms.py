"""Where objects are in the scene: reading and setting their matrices."""

from functools import partial
from math import dist

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...geometry.rays import unit
from ...numerics.arrays import Array
from ...option import as_typed
from . import journal

_CHANNELS = "location", "rotation_euler", "rotation_quaternion", "rotation_axis_angle", "scale"
_STARTUP_PLACES = {"CAMERA": (7.3589, -6.9258, 4.9583), "LIGHT": (4.0762, 1.0055, 5.9039)}
_FIT_ROUNDS, _FITTED_SHARE, _FIT_METRES = 4, 0.7, 0.01


def _as_array(matrix: Matrix) -> Array:
    return np.array([row[:] for row in matrix])  # several times faster than `np.array` alone


def get_matrix(obj: Object) -> Array:
    """Return the object's matrix in the scene, computed from its own and its parents'.

    `matrix_world` is stale for objects that are hidden or have just moved.
    """
    basis = _as_array(obj.matrix_basis)
    return basis if obj.parent is None else _get_parent_space(obj) @ basis


def read_bases(scene: Scene, count: int) -> Array:
    """Return the `matrix_basis` of the scene's `count` objects, far faster than asking each."""
    flat = np.empty(16 * count, np.float32)
    scene.objects.foreach_get("matrix_basis", flat)
    return flat.reshape(-1, 4, 4).swapaxes(1, 2)


def _get_parent_space(obj: Object) -> Array:
    return get_shown_matrix(obj.parent) @ _as_array(obj.matrix_parent_inverse)


def get_shown_matrix(obj: Object) -> Array:
    """Return the object's matrix in the scene, also with constraints or a bone or vertex parent."""
    is_plain = not obj.constraints and (obj.parent is None or obj.parent_type == "OBJECT")
    return get_matrix(obj) if is_plain else _as_array(obj.matrix_world)


def is_as_at_startup(obj: Object) -> bool:
    """Return whether it is the camera or the light of Blender's startup file, left in its place."""
    place, is_led = _STARTUP_PLACES.get(obj.type), obj.parent or obj.constraints
    return bool(place and not (is_led or obj.animation_data) and dist(obj.location, place) < 2e-3)


def is_flat(matrix: Array) -> bool:
    """Return whether a matrix has a scale of zero, so that nothing can be measured back from it."""
    sizes = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    return bool(sizes[2] <= 1e-7 * sizes[0] or sizes[0] < 1e-12)


def place(obj: Object, matrix: Array) -> None:
    """Set the object's matrix in the scene, whatever its parent, and journal the change."""
    if obj.parent:
        matrix = np.linalg.pinv(_get_parent_space(obj)) @ matrix

    def save() -> journal.Undo:  # each part on its own, since a matrix would round them
        values = {name: tuple(getattr(obj, name)) for name in _CHANNELS}
        return partial(journal.assign, obj, **values)

    journal.keep(obj, "place", save)
    obj.matrix_basis = Matrix(matrix.tolist())


def is_same_place(a: Array, b: Array) -> Array:
    """Return whether two matrices, or stacks of them, are equal to within float32's precision."""
    slack = 3e-7 * np.maximum(np.abs(b[..., :3, 3]).max(axis=-1), 100)
    apart = np.abs(a - b)[..., :3, :]
    return (apart[..., :3].max(axis=(-2, -1)) < 1e-6) & (apart[..., 3].max(axis=-1) < slack)


def fit_matrix(before: Array, after: Array) -> Array | None:
    """Return the affine matrix that maps most points of `before` onto `after`, if there is one.

    It is a trimmed least-squares fit: each round uses the points that the last one fitted best.
    """
    known, near = np.column_stack([before, np.ones(len(before))]), np.ones(len(before), bool)
    for _ in range(_FIT_ROUNDS):
        matrix = np.linalg.lstsq(known[near], after[near], rcond=1e-9)[0].T
        residuals = np.abs(known @ matrix.T - after).max(axis=1)
        near = residuals <= max(np.quantile(residuals, _FITTED_SHARE), 1e-6)
    if np.ptp(before[:, 2]) < 1e-3:  # flat ground says nothing of its third axis
        upward = np.cross(matrix[:, 0], matrix[:, 1])
        upward /= np.linalg.norm(upward) ** 0.5 + 1e-30
        matrix[:, 3] += (matrix[:, 2] - upward) * before[0, 2]
        matrix[:, 2] = upward
    return np.vstack([matrix, (0, 0, 0, 1)]) if np.median(residuals) < _FIT_METRES else None


def localize_normals(matrix: Array, normals: Array) -> Array:
    """Convert normals from the scene's space to that of an object with this matrix."""
    return unit(normals @ matrix[:3, :3]).astype(np.float32)


def set_parent(child: Object, parent: Object | None) -> None:
    """Change an object's parent without moving it in the scene."""
    where = get_matrix(child) if child.parent_type == "OBJECT" else get_shown_matrix(child)
    inverse = child.matrix_parent_inverse.copy()  # a new parent resets it
    journal.on_rollback(partial(setattr, child, "matrix_parent_inverse", inverse))
    journal.assign(child, parent_type="OBJECT", parent=parent)
    place(child, where)


def get_unit() -> float:
    """Return the metres in one of the scene's units."""
    return as_typed(bpy.context.scene.unit_settings.scale_length)


def to_metres() -> Array:
    """Return the 4 x 4 matrix from the scene's units to metres."""
    return np.diag([*[get_unit()] * 3, 1])
