"""Which of the user's own objects belong to the level: they are exported, and stop a walker."""

import math
from collections.abc import Collection, Iterable, Iterator

import bpy
import numpy as np
from bpy.types import LayerCollection, Object

from ...numerics.arrays import Array, TileKey, transformed
from ..data import attributes
from ..data.family import index_children, list_ancestors
from ..data.feature_curve import FEATURE
from ..data.marks import PROFILE
from ..data.material_output import is_only_volume
from ..data.model_forms import find_forms, find_spare_forms
from ..data.models import STAND_IN, list_parts
from ..data.record import PROPERTY
from ..data.tile import SCATTER_KEY, get_block
from ..data.transforms import get_shown_matrix
from ..data.user_data import list_targets
from ..scatter.drop import KEPT
from ..terrain.evaluated_mesh import evaluate_mesh, read_triangles
from ..terrain.scatter_points import ScatterPoints
from ..terrain.terrain import SceneTerrain

_OUR_MARKS = PROPERTY, SCATTER_KEY, FEATURE, PROFILE, STAND_IN


def _list_rendered(layer: LayerCollection) -> Iterator[Object]:
    if not (layer.exclude or layer.collection.hide_render):
        yield from (obj for obj in layer.collection.objects if not obj.hide_render)
        for child in layer.children:
            yield from _list_rendered(child)


def is_marker(obj: Object) -> bool:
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
    return bool(parts) or is_marker(obj)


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


def _list_scattered(scattered: list[ScatterPoints]) -> set[Object]:
    """Return the items made real, and the models that are not themselves kept on the ground."""
    children = index_children()
    models = {obj for points in scattered for obj in points.models if obj and KEPT not in obj}
    forms = (find_forms(obj, children) for obj in models if STAND_IN not in obj)
    others = [obj for each in forms for obj in (*each.light, *each.solid)]
    return models.union(others, *(points.real for points in scattered))


class Scenery:
    """The user's rendered objects that reach over the map or are parented to a tile.

    Children go with the tile under their topmost such parent, so that no chunk holds half
    a castle. An empty that only groups objects counts as one only if it is kept or parented.
    """

    def __init__(
        self, terrain: SceneTerrain, points: Iterable[ScatterPoints], standing: Collection[TileKey]
    ) -> None:
        """`standing` are all of the terrain's tiles that have ground."""
        self._terrain, self._standing = terrain, standing
        scattered = _list_scattered(list(points))
        self._ground = set(terrain.members)
        self.on_tile: dict[TileKey, list[Object]] = {}
        self._places: dict[Object, TileKey | None] = {}
        shown = set(_list_rendered(bpy.context.view_layer.layer_collection))
        modifiers = (m for obj in (*terrain.members, *terrain.bystanders) for m in obj.modifiers)
        cutters = {target for m in modifiers if m.type == "BOOLEAN" for target in list_targets(m)}
        handles = {top for obj in self._ground for top in list_ancestors(obj) if is_marker(top)}
        shown -= cutters | handles | {part for obj in scattered for part, _ in list_parts(obj)}
        shown -= find_spare_forms(shown.intersection(terrain.bystanders))
        for obj in sorted(shown.intersection(terrain.bystanders), key=lambda obj: obj.name):
            lineage = [obj, *list_ancestors(obj)]
            if any(mark in obj for mark in _OUR_MARKS) or any(o in scattered for o in lineage):
                continue
            if key := self._find_tile(lineage):
                self.on_tile.setdefault(key, []).append(obj)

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

    def read_triangles(self) -> Array:
        """Return all their faces as (n, 3, 3), in the terrain's space."""
        found = [np.empty((0, 3, 3))]
        for obj in (obj for own in self.on_tile.values() for obj in own):
            place = self._terrain.inverse_frame @ get_shown_matrix(obj)
            for part, matrix in list_parts(obj):
                with evaluate_mesh(part, with_instances=True) as mesh:
                    if mesh and mesh.polygons:
                        points = transformed(place @ matrix, attributes.read(mesh, "position"))
                        faces = read_triangles(mesh, "vertices")
                        found.append(
                            points[faces[:, :: 1 if np.linalg.det(place @ matrix) > 0 else -1]]
                        )
        triangles = np.concatenate(found)
        return triangles[np.isfinite(triangles).all(axis=(1, 2))]


def list_solid_objects(terrain: SceneTerrain) -> list[Object]:
    """Return all that might be scenery or an item made real. It is quick, and evaluates nothing."""
    own = (obj for obj in terrain.bystanders if not any(mark in obj for mark in _OUR_MARKS))
    return [obj for obj in own if not obj.hide_render and list_parts(obj)]
