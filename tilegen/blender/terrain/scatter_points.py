"""A tile's scattered items: the points of one child object, which nodes turn into instances."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Modifier, Object

from ...look.channels import ROCK
from ...numerics.arrays import Array, TileKey
from ...scatter.items import ITEM
from ..data import attributes, journal
from ..data.tile import SCATTER_KEY, find_coarse_modifier, get_mark, remove_objects
from ..data.transforms import get_matrix, is_same_place, place
from .instancer import (
    CORNERS,
    LIGHTER,
    MODEL,
    ROTATION,
    SIZE,
    SUNK,
    WEIGHTS,
    list_models,
    set_input,
)

_REAL, REAL_OF = "tilegen_made_real", "tilegen_item_of"
_WITHIN = ".tilegen_within"
"""The attribute with an item's place in its tile, from 0 to 1 east and south."""
_ROOM = ".tilegen_room"
"""The attribute with an item's spacing, its radius, and 1 for a building."""
Columns = dict[str, Array]
_TYPES = {MODEL: "INT", LIGHTER: "INT", SIZE: "FLOAT", SUNK: "FLOAT", ROCK: "BYTE_COLOR"}


def _convert_items(items: Array, key: TileKey, points: Array) -> Columns:
    """Convert items to point attributes, with each one's triangle and barycentric weights.

    `points` are the tile's (n, n, 3) vertices, relative to its centre.
    """
    side, within = len(points), items["place"] - key
    steps = within * (side - 1)
    quad = np.minimum(steps.astype(np.intp), side - 2)
    (u, v), first = (steps - quad).T, quad[:, 1] * side + quad[:, 0]
    corners = np.stack([first, first + np.where(u >= v, 1, side), first + side + 1], axis=-1)
    weights = np.stack([1 - np.maximum(u, v), np.abs(u - v), np.minimum(u, v)], axis=-1)
    vectors = {
        "position": np.einsum("nc,ncx->nx", weights, points.reshape(-1, 3)[corners]),
        CORNERS: corners,
        WEIGHTS: weights,
        ROTATION: items["rotation"],
        _WITHIN: np.insert(within, 2, 0, axis=1),
        _ROOM: np.stack([items["spacing"], items["radius"], items["is_building"]], axis=-1),
        SIZE: items["size"][:, None],
    }
    vectors |= {SUNK: items["sunk"][:, None]} if items["sunk"].any() else {}
    columns = {name: values.astype(np.float32) for name, values in vectors.items()}
    return columns | {MODEL: items["model"][:, None]}


def _read_columns(mesh: Mesh) -> Columns:
    names = ("position", CORNERS, WEIGHTS, ROTATION, _WITHIN, _ROOM, SIZE, MODEL)
    is_whole = len(mesh.vertices) and all(name in mesh.attributes for name in names)
    present = (name for name in (*names, LIGHTER, ROCK, SUNK) if name in mesh.attributes)
    return {name: attributes.read(mesh, name) for name in present} if is_whole else {}


def _write_columns(mesh: Mesh, columns: Columns) -> None:
    mesh.clear_geometry()
    mesh.vertices.add(len(columns["position"]) if columns else 0)
    for name, values in columns.items():
        attributes.overwrite(mesh, name, values, _TYPES.get(name, "FLOAT_VECTOR"))
    mesh.update()


@dataclass(frozen=True)
class ScatterPoints:
    """The object whose vertices are one tile's scattered items."""

    obj: Object
    real: Sequence[Object] = ()
    """The user's objects that replace its items, once they are made real."""

    @classmethod
    def new(cls, key: TileKey, parent: Object, shelf: Collection) -> "ScatterPoints":
        """Create an empty one as a child of `parent`, in the collection `shelf`."""
        name = f"scatter_x{key[0]:02d}_y{key[1]:02d}"
        obj = bpy.data.objects.new(name, bpy.data.meshes.new(f"tilegen_{name}"))
        obj[SCATTER_KEY], obj.parent = key, parent
        obj.hide_select = True  # so that a click reaches the tile under it
        obj.modifiers.new("Scatter", "NODES")
        shelf.objects.link(obj)
        return cls(obj)

    @property
    def modifier(self) -> Modifier | None:
        of_nodes = (m for m in self.obj.modifiers if m.type == "NODES")
        return next((m for m in of_nodes if not m.node_group or get_mark(m)), None)

    @property
    def models(self) -> list[Object | None]:
        return list_models(group) if self.modifier and (group := self.modifier.node_group) else []

    @property
    def is_real(self) -> bool:
        return bool(self.real)

    def set_real(self, made: list[Object]) -> None:
        """Record the objects that replace the items and hide the instances; [] undoes that."""
        for obj in made:
            obj[REAL_OF] = self.obj
        if bool(made) != (_REAL in self.obj):
            journal.set_property(self.obj, _REAL, bool(made) or None)
            journal.assign(self.obj, hide_viewport=bool(made), hide_render=bool(made))

    def read_items(self, key: TileKey) -> Array:
        """Read the points back as an array of `ITEM` records."""
        columns = _read_columns(self.obj.data)
        items = np.zeros(len(self.obj.data.vertices) if columns else 0, ITEM)
        if columns:
            items["place"] = columns[_WITHIN][:, :2].astype(float) + key
            items["spacing"], items["radius"], items["is_building"] = columns[_ROOM].T
            items["rotation"] = columns[ROTATION]
            items["size"], items["model"] = columns[SIZE][:, 0], columns[MODEL][:, 0]
            items["sunk"] = columns[SUNK][:, 0] if SUNK in columns else 0
        return items

    def follows(self, group: bpy.types.NodeTree) -> bool:
        """Return whether its models' numbers are this group's."""
        return bool(self.modifier and self.modifier.node_group == group)

    def read_models(self) -> Array:
        mesh = self.obj.data
        return attributes.read(mesh, MODEL)[:, 0] if MODEL in mesh.attributes else np.zeros(0, int)

    def swap_models(self, models: Array, lighter: Array) -> None:
        """Give the items these models. `lighter` is as for `write`."""
        if not np.array_equal(models, self.read_models()):
            mesh = self._prepare_mesh()
            for name, values in (MODEL, models), (LIGHTER, lighter[models]):
                attributes.overwrite(mesh, name, values[:, None], _TYPES[name])
            mesh.update()

    def _prepare_mesh(self) -> Mesh:
        """Return its mesh, which is now its own and can be taken back."""
        if self.obj.data.users > 1:
            journal.assign(self.obj, data=self.obj.data.copy())
        mesh = self.obj.data
        journal.keep(mesh, "items", lambda: partial(_write_columns, mesh, _read_columns(mesh)))
        return mesh

    def read_positions(self, points: Array | None) -> Array:
        """Return the items' positions on the tile's vertices, `points`.

        If those are None or too few, return the positions that were last written.
        """
        if not (columns := _read_columns(self.obj.data)):
            return np.empty((0, 3))
        if points is None or columns[CORNERS].max() >= points.size // 3:
            return columns["position"]
        corners = points.reshape(-1, 3)[columns[CORNERS].astype(np.intp)]
        return np.einsum("nc,ncx->nx", columns[WEIGHTS], corners)

    def write(
        self,
        key: TileKey,
        items: Array,
        points: Array,
        home: Array,
        lighter: Array,
        rock: Array | None,
    ) -> None:
        """Replace the points with these items.

        `home` is the matrix of the tile's centre in the scene, and `points` are the tile's vertices
        relative to that centre. `lighter` is `LIGHTER` by model, and `rock` the vertices' rock
        colours, if stones take those.
        """
        mesh = self._prepare_mesh()
        columns = _convert_items(items, key, points) if len(items) else {}
        if columns and lighter.any():
            columns[LIGHTER] = lighter[items["model"], None]
        if columns and rock is not None:
            columns[ROCK] = rock[columns[CORNERS][:, 0].astype(np.intp)]
        _write_columns(mesh, columns)
        self.set_real([])
        if not is_same_place(get_matrix(self.obj), home):
            place(self.obj, home)

    def follow_ground(self, group: bpy.types.NodeTree, ground: Object | None) -> None:
        """Set the modifier to keep the items on `ground`. With None, they stay as written."""
        if modifier := self.modifier:
            journal.assign(modifier, node_group=group)
            if ground and find_coarse_modifier(ground):
                journal.assign(self.obj, hide_viewport=True)
            set_input(modifier, "Ground", ground)
            set_input(modifier, "Vertices", len(ground.data.vertices) if ground else -1)


def find_scatter_points(
    objects: list[Object], parents: Mapping[TileKey, Object]
) -> dict[TileKey, ScatterPoints]:
    """Find the scatter points of some tiles among the objects.

    `parents` maps each tile to its own object, or to the joined one that holds it.
    """
    wanted = set(parents.values())
    children = [obj for obj in objects if obj.parent in wanted and SCATTER_KEY in obj]
    keyed = (((obj[SCATTER_KEY][0], obj[SCATTER_KEY][1]), obj) for obj in reversed(children))
    real: dict[Object, list[Object]] = {obj: [] for obj in children if _REAL in obj}
    for obj in objects if real else ():
        real.get(obj.get(REAL_OF), []).append(obj)
    matching = ((key, obj) for key, obj in keyed if parents.get(key) == obj.parent)
    return {key: ScatterPoints(obj, real.get(obj, ())) for key, obj in matching}


def remove_orphans(objects: list[Object]) -> None:
    """Remove the scatter points whose tiles the user has deleted."""
    orphans = [obj for obj in objects if SCATTER_KEY in obj and not (obj.parent or obj.library)]
    remove_objects(orphans)
