"""One tile's object, known by what is stored on it and never by its name."""

from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Mesh, Object, Text
from mathutils import Matrix

from ..arrays import Array, Key
from ..surface.region import local_points
from ..surface.stages import Stage
from ..surface.variants import History, Variant
from .mesh import GENERATED, read_grid
from .record import PROPERTY


def tile_name(key: Key) -> str:
    return f"tile_x{key[0]:02d}_y{key[1]:02d}"


def terrain_block(obj: Object | None) -> Text | None:
    """The record of the terrain that a tile, a joined object or a water surface belongs to."""
    if obj is None or obj.type != "MESH":
        return None
    stored = obj.get(PROPERTY)
    return stored.get("terrain") if hasattr(stored, "get") else None


def is_water(obj: Object) -> bool:
    return terrain_block(obj) is not None and "water" in obj[PROPERTY]


def is_joined(obj: Object | None) -> bool:
    return obj is not None and terrain_block(obj) is not None and "parts" in obj[PROPERTY]


def placement(obj: Object) -> Array:
    """The object's matrix in the scene. `matrix_world` is stale for hidden or just-moved ones."""
    return _parent_space(obj) @ np.array(obj.matrix_basis)


def _parent_space(obj: Object) -> Array:
    if obj.parent is None:
        return np.eye(4)
    return placement(obj.parent) @ np.array(obj.matrix_parent_inverse)


def place(obj: Object, matrix: Array) -> None:
    if obj.parent:
        matrix = np.linalg.pinv(_parent_space(obj)) @ matrix
    obj.matrix_basis = Matrix(matrix.tolist())


def same_place(a: Array, b: Array) -> bool:
    """Within what an object's float32 location, rotation and scale can hold."""
    slack = 3e-7 * max(np.abs(b[:3, 3]).max(), 100)
    apart = np.abs(a - b)
    return bool(apart[:3, :3].max() < 1e-6 and apart[:3, 3].max() < slack)


def translation(offset: tuple[float, float, float]) -> Array:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def transformed(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def into_object(matrix: Array, normals: Array) -> Array:
    """Normals in the space of an object that has this matrix."""
    local = normals @ matrix[:3, :3]
    return (local / np.maximum(np.linalg.norm(local, axis=-1, keepdims=True), 1e-30)).astype(
        np.float32
    )


@dataclass(frozen=True)
class Tile:
    obj: Object
    key: Key

    @classmethod
    def of(cls, obj: Object | None) -> "Tile | None":
        if obj is None or terrain_block(obj) is None or "x" not in obj[PROPERTY]:
            return None
        return cls(obj, (obj[PROPERTY]["x"], obj[PROPERTY]["y"]))

    @classmethod
    def claim(cls, obj: Object, key: Key, block: Text, stage: Stage) -> "Tile":
        obj[PROPERTY] = {"terrain": block, "x": key[0], "y": key[1], "name": obj.name}
        tile = cls(obj, key)
        tile.set_stage(stage)
        return tile

    @property
    def mesh(self) -> Mesh:
        return self.obj.data

    @property
    def stage(self) -> Stage:
        """Later than its terrain's if it was stitched or blurred as part of a selection."""
        return Stage[self.obj[PROPERTY]["stage"].upper()]

    def set_stage(self, stage: Stage) -> None:
        self.obj[PROPERTY]["stage"] = stage.name.lower()

    @property
    def history(self) -> History:
        return tuple(Variant(**each.to_dict()) for each in self.obj[PROPERTY].get("variants", ()))

    def set_history(self, history: History) -> None:
        if history:
            self.obj[PROPERTY]["variants"] = [each._asdict() for each in history]

    @property
    def variant(self) -> int:
        return max((each.number for each in self.history), default=0)

    def edits(self, tile_size: float, move: Array | None) -> Array:
        """(n, n, 3) metres by which the user moved each vertex, with the object's own `move`."""
        points = read_grid(self.mesh, "position")
        generated = local_points(read_grid(self.mesh, GENERATED), tile_size)
        if move is None:
            return points - generated
        # Applying a transform rounds every vertex, which is no edit.
        rounding = 5e-7 * max(np.abs(points).max(), np.abs(move).max())
        edits = transformed(move, points) - generated
        return np.where(np.abs(edits) > rounding, edits, 0).astype(np.float32)


def seniority(obj: Object) -> tuple[bool, bool, str]:
    """Sorts an original before its duplicates, which carry the same stored properties."""
    return obj.name != obj[PROPERTY]["name"], not obj.visible_get(), obj.name


def release(obj: Object) -> None:
    """Make it an ordinary object of the user's."""
    del obj[PROPERTY]


def remove_objects(objects: list[Object]) -> None:
    """With their meshes. Their children stay where they are."""
    doomed = set(objects)
    for child in (obj for obj in bpy.data.objects if obj.parent in doomed):
        where = placement(child)
        child.parent = None
        place(child, where)
    bpy.data.batch_remove(
        objects + [obj.data for obj in objects if obj.data and obj.data.users == 1]
    )
