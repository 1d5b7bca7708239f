"""The user's own objects on the terrain, as export meshes."""

import math
from collections.abc import Collection, Iterable, Iterator

import bpy
import numpy as np
from bpy.types import LayerCollection, Object

from ...export.mesh_data import ExportMesh
from ...export.names import safe_name
from ...numerics.arrays import Array, TileKey, transformed, translation
from ..data import attributes
from ..data.family import list_ancestors
from ..data.feature_curve import FEATURE
from ..data.model_forms import find_spare_forms
from ..data.models import STAND_IN, list_parts
from ..data.outcome import list_names
from ..data.record import PROPERTY
from ..data.tile import SCATTER_KEY, get_block
from ..data.transforms import get_shown_matrix, to_metres
from ..data.user_data import list_targets
from ..playtest.profiles import PROFILE
from ..scatter.drop import KEPT
from ..terrain.evaluated_mesh import evaluate_mesh
from ..terrain.terrain import SceneTerrain
from .material_values import is_only_volume
from .model_parts import ModelReader
from .properties import read_properties

_OUR_MARKS = PROPERTY, SCATTER_KEY, FEATURE, PROFILE, STAND_IN
_UNRENDERED_WITHOUT_FACES = "EMPTY", "ARMATURE", "LATTICE", "CAMERA", "CURVE"


def _list_rendered(layer: LayerCollection) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from (obj for obj in layer.collection.objects if not obj.hide_render)
        for child in layer.children:
            yield from _list_rendered(child)


def _split_matrix(matrix: Array) -> tuple[Array, Array]:
    """Split a matrix into one for the exported node, and one to apply to the mesh's vertices.

    A node cannot hold shear, and engines' collision cannot be mirrored or scaled unequally.
    """
    turn, sizes, before = np.linalg.svd(matrix[:3, :3])
    if np.ptp(sizes) < 1e-5 * sizes[0] and np.linalg.det(matrix) > 0:
        return matrix, np.eye(4)
    shape = np.eye(4)  # never quite flat, or it would have no normals
    shape[:3, :3] = turn * np.maximum(sizes, 1e-6 * max(sizes[0], 1)) @ before
    return translation(matrix[:3, 3]), shape


def _is_marker(obj: Object) -> bool:
    """Return whether it is an empty that marks a place, unlike a reference picture or a force."""
    is_force = obj.field and obj.field.type != "NONE"
    is_plain = not (obj.instance_collection or obj.empty_display_type == "IMAGE" or is_force)
    return obj.type == "EMPTY" and is_plain


def _is_startup_cube(obj: Object) -> bool:
    is_box = obj.type == "MESH" and len(obj.data.vertices) == 8 and not obj.modifiers
    is_unmoved = is_box and np.allclose(get_shown_matrix(obj), np.eye(4))
    return is_unmoved and np.allclose(np.abs(attributes.read(obj.data, "position")), 1)


def _is_scenery(obj: Object) -> bool:
    """Return whether an object that nothing ties to the terrain could be part of the level."""
    if obj.type == "LIGHT":
        return obj.data.type != "SUN"
    parts = [part for part, _ in list_parts(obj)]
    is_unseen = not obj.visible_camera or obj.is_holdout or obj.is_shadow_catcher
    is_fog = obj.material_slots and all(is_only_volume(s.material) for s in obj.material_slots)
    if is_unseen or is_fog or _is_startup_cube(obj) or any(PROPERTY in part for part in parts):
        return False
    return bool(parts) or _is_marker(obj)


def _read_span(obj: Object) -> Array:
    """Return points in the scene that span what an object shows, or else its origin."""
    spans = []
    for part, matrix in list_parts(obj):
        points = np.array(part.bound_box)
        if any(modifier.type == "NODES" for modifier in part.modifiers):  # no box has instances
            with evaluate_mesh(part, with_instances=True) as mesh:
                points = attributes.read(mesh, "position") if mesh and mesh.vertices else points
        spans.append(transformed(matrix, points))
    return transformed(get_shown_matrix(obj), np.concatenate(spans or [np.zeros((1, 3))]))


class OwnObjects:
    """The user's rendered objects that reach over the map or are parented to a tile.

    Children are exported with the tile under their topmost such parent, so that no chunk holds half
    a castle. An empty that only groups objects counts as one only if it is kept or parented.
    """

    def __init__(
        self,
        terrain: SceneTerrain,
        reader: ModelReader,
        scattered: Collection[Object],
        standing: Collection[TileKey],
    ) -> None:
        """`scattered` are the models and the items made real, which the scatter exports.

        `standing` are all of the terrain's tiles that have ground.
        """
        self._terrain, self._reader, self._standing = terrain, reader, standing
        self._ground = set(terrain.members)
        self._on_tile: dict[TileKey, list[Object]] = {}
        self._places: dict[Object, TileKey | None] = {}
        self._meshes: dict[object, ExportMesh] = {}
        self._faceless: set[Object] = set()
        shown = set(_list_rendered(bpy.context.view_layer.layer_collection))
        modifiers = (m for obj in (*terrain.members, *terrain.bystanders) for m in obj.modifiers)
        cutters = {target for m in modifiers if m.type == "BOOLEAN" for target in list_targets(m)}
        handles = {top for obj in self._ground for top in list_ancestors(obj) if _is_marker(top)}
        shown -= cutters | handles | {part for obj in scattered for part, _ in list_parts(obj)}
        shown -= find_spare_forms(shown.intersection(terrain.bystanders))
        for obj in sorted(shown.intersection(terrain.bystanders), key=lambda obj: obj.name):
            lineage = [obj, *list_ancestors(obj)]
            if any(mark in obj for mark in _OUR_MARKS) or any(o in scattered for o in lineage):
                continue
            if key := self._find_tile(lineage):
                self._on_tile.setdefault(key, []).append(obj)

    def _find_tile(self, lineage: list[Object]) -> TileKey | None:
        """Return the tile that an object goes with, given it and its ancestors, if it has one."""
        obj, holder = lineage[0], next(filter(get_block, lineage), None)
        if holder:
            child = lineage[lineage.index(holder) - 1]
            is_ours = holder in self._ground
            return self._find_nearest_tile(get_shown_matrix(child)[:3, 3]) if is_ours else None
        leaders = [link for link in lineage if KEPT in link]
        if not leaders and _is_scenery(obj):
            leaders = [link for link in lineage if link == obj or list_parts(link)]
        return next(filter(None, map(self._find_place, reversed(leaders))), None)

    def _find_place(self, obj: Object) -> TileKey | None:
        """Return the tile under an object, or None if none of it is over the map."""
        if obj not in self._places:
            terrain, span = self._terrain, _read_span(obj)
            tiles = transformed(terrain.inverse_frame, span)[:, :2] / terrain.settings.tile_size
            low, high = (tiles * (1, -1)).min(axis=0), (tiles * (1, -1)).max(axis=0)
            is_over = (high > 0).all() and (low < terrain.record.world.extent).all()
            # New objects appear at the origin, where they straddle the map's corner.
            is_parked = (low < 0).all() and (high < 0.5).all() and not obj.location.length
            middle = (span.min(axis=0) + span.max(axis=0)) / 2
            point = get_shown_matrix(obj)[:3, 3] if KEPT in obj else middle
            self._places[obj] = (
                self._find_nearest_tile(point) if is_over and not is_parked else None
            )
        return self._places[obj]

    def _find_nearest_tile(self, point: Array) -> TileKey:
        """Return the tile under a point, or the nearest if it is off the map or over a gap."""
        if (key := self._terrain.find_key(point)) in self._standing:
            return key
        return min(self._standing, key=lambda other: (math.dist(key, other), other))

    def _read_mesh(self, obj: Object, shape: Array) -> ExportMesh:
        """Return an object's export mesh, read once for all its linked duplicates."""
        same = obj if obj.modifiers else obj.instance_collection or obj.data or obj
        shared = same, *(slot.material for slot in obj.material_slots), shape.round(5).tobytes()
        if shared not in self._meshes:
            taken = [mesh.name for mesh in self._meshes.values()]
            moved = [part.moved(shape) for part in self._reader.read(obj, alone=True)]
            self._meshes[shared] = ExportMesh(safe_name(f"object {obj.name}", "", taken), moved)
        return self._meshes[shared]

    def __call__(self, keys: Iterable[TileKey]) -> list[ExportMesh]:
        placed: dict[ExportMesh, list[tuple[Array, Object]]] = {}
        for obj in (obj for key in sorted(keys) for obj in self._on_tile.get(key, ())):
            matrix, shape = to_metres() @ get_shown_matrix(obj), np.eye(4)
            if not _is_marker(obj):
                matrix, shape = _split_matrix(matrix)
            if (mesh := self._read_mesh(obj, shape)).parts or _is_marker(obj):
                placed.setdefault(mesh, []).append((matrix, obj))
            elif obj.type not in _UNRENDERED_WITHOUT_FACES:
                self._faceless.add(obj)
        return [
            ExportMesh(
                mesh.name,
                mesh.parts,
                np.array([matrix for matrix, _ in own]),
                True,
                [read_properties(obj)[0] for _, obj in own],
            )
            for mesh, own in placed.items()
        ]

    def list_warnings(self, keys: Collection[TileKey]) -> list[str]:
        """Name what is seen on these tiles but was not exported, or not as it is seen."""
        exported = [obj for key in keys for obj in self._on_tile.get(key, ())]
        emitting = [
            o for o in exported if o.particle_systems or o.instance_type in ("VERTS", "FACES")
        ]
        moving = [obj for obj in exported if obj.animation_data and obj.animation_data.action]
        private = [obj for obj in exported if read_properties(obj)[1]]
        reasons = {
            "An export holds only faces, so these are left out": list(self._faceless),
            "Exported without their particles": emitting,
            "Exported as they stand in this frame, without their animation": moving,
            "Exported without the custom properties that hold a path or data": private,
        }
        return [f"{why}: {list_names(objects)}" for why, objects in reasons.items() if objects]
