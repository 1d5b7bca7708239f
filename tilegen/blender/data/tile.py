"""One tile's object, known by what is stored on it and never by its name."""

import json
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Collection, Mesh, Modifier, Object, Text

from ...land.rework.history import History, Variant, find_shown_number
from ...land.stage import Stage
from ...look.channels import ERODED
from ...numerics.arrays import Array, TileKey, transformed
from ...scatter.item_edits import ItemEdits, decode_edits
from . import journal
from .mesh import cut_grid, fill_grid, read_grid, read_unedited
from .record import PROPERTY
from .transforms import set_parent

COARSE = "coarse"
OVERLAY_KINDS = "water", "roads", "horizon"
"""The keys under which an overlay stores its name. Each kind has a collection."""
SCATTER_KEY = "tilegen_scatter"
"""The property in which the child that holds a tile's scattered items stores that tile's key."""
_STATE = "stage", "locked", "variants"
"""What a tile stores that does not decide which tile it is, and so leaves the census valid."""
_RELATIVE_ROUNDING = 5e-7


def get_block(obj: Object | None) -> Text | None:
    """Return the record's text block for a tile, joined object or overlay; else None."""
    if obj is None or obj.type != "MESH" or obj.library:
        return None
    stored = obj.get(PROPERTY)
    return stored.get("terrain") if hasattr(stored, "get") else None


def store_value(obj: Object, name: str, value: object) -> None:
    """Set one of the things that tilegen keeps on an object. None deletes it."""
    journal.keep_property(obj, PROPERTY, keeps_cache=name in _STATE)
    obj[PROPERTY].pop(name, None)
    if value is not None:
        obj[PROPERTY][name] = value


def get_overlay_name(obj: Object) -> str | None:
    """Return which of its terrain's waters, roads or horizons an object is; None if it is none."""
    stored = obj[PROPERTY] if get_block(obj) else {}
    return next((stored[kind] for kind in OVERLAY_KINDS if kind in stored), None)


def is_joined(obj: Object | None) -> bool:
    return obj is not None and get_block(obj) is not None and "parts" in obj[PROPERTY]


def get_mark(modifier: Modifier) -> str | None:
    """Return the mark on a modifier's node group, or None if the modifier is the user's."""
    group = getattr(modifier, "node_group", None)
    return group.get(PROPERTY) if group else None


def find_coarse_modifier(obj: Object) -> Modifier | None:
    return next((modifier for modifier in obj.modifiers if get_mark(modifier) == COARSE), None)


def unshare(obj: Object) -> None:
    """Give the object its own mesh if that is shared, so that writing spares linked duplicates."""
    if obj.data.users - obj.data.use_fake_user > 1:
        journal.assign(obj, data=obj.data.copy())


class Tile(NamedTuple):
    """A tile's object and its place on the map, with access to what is stored on the object."""

    obj: Object
    key: TileKey

    @classmethod
    def of(cls, obj: Object | None) -> "Tile | None":
        if obj is None or get_block(obj) is None or "x" not in obj[PROPERTY]:
            return None
        return cls(obj, (obj[PROPERTY]["x"], obj[PROPERTY]["y"]))

    @classmethod
    def claim(cls, obj: Object, key: TileKey, block: Text, stage: Stage) -> "Tile":
        """Make the object a terrain's tile, replacing what tilegen had stored on it.

        Only its items by hand stay, as its other hand edits do in its mesh.
        """
        stored = {"terrain": block, "x": key[0], "y": key[1], "name": obj.name}
        if (before := cls.of(obj)) and before.key == key and "items" in obj[PROPERTY]:
            stored["items"] = obj[PROPERTY]["items"]
        journal.set_property(obj, PROPERTY, stored)
        tile = cls(obj, key)
        tile.set_stage(stage)
        return tile

    @property
    def mesh(self) -> Mesh:
        return self.obj.data

    def unshare(self) -> None:
        unshare(self.obj)

    @property
    def is_eroded(self) -> bool:
        return ERODED in self.mesh.attributes

    @property
    def stage(self) -> Stage:
        """The tile's stage: later than its terrain's if it was stitched or blurred on its own."""
        return Stage[self.obj[PROPERTY]["stage"].upper()]

    def set_stage(self, stage: Stage) -> None:
        store_value(self.obj, "stage", stage.name.lower())

    @property
    def locked(self) -> bool:
        return bool(self.obj[PROPERTY].get("locked"))

    def set_locked(self, locked: bool) -> None:
        store_value(self.obj, "locked", locked or None)

    @property
    def history(self) -> History:
        return tuple(Variant(**step.to_dict()) for step in self.obj[PROPERTY].get("variants", ()))

    def set_history(self, history: History) -> None:
        store_value(self.obj, "variants", [variant._asdict() for variant in history] or None)

    @property
    def item_edits(self) -> ItemEdits:
        text = self.obj[PROPERTY].get("items")
        return decode_edits(json.loads(text)) if text else ItemEdits()

    def set_item_edits(self, edits: ItemEdits) -> None:
        store_value(self.obj, "items", json.dumps(edits) if any(edits) else None)

    @property
    def variant(self) -> int:
        """The number of the variant that the panel shows; 0 if there is none."""
        return find_shown_number(self.history)

    def read_edits(self, tile_size: float, move: Array | None) -> Array:
        """Return the (n, n, 3) metres by which the user moved each vertex.

        `move` is the matrix by which they moved the object itself, which is included.
        """
        points = read_grid(self.mesh, "position")
        generated = read_unedited(self.mesh, tile_size)
        if move is None:
            return fill_grid(self.mesh, cut_grid(self.mesh, points - generated))
        # Applying a transform rounds every vertex, which is no edit.
        rounding = _RELATIVE_ROUNDING * max(np.abs(points).max(), np.abs(move).max())
        edits = fill_grid(self.mesh, cut_grid(self.mesh, transformed(move, points) - generated))
        return np.where(np.abs(edits) > rounding, edits, 0).astype(np.float32)


def list_parked(joined: Object) -> list[Tile]:
    """Return the tiles that a joined object keeps outside the scene."""
    return [tile for part in joined[PROPERTY]["parts"] if (tile := Tile.of(part.get("object")))]


def rank_seniority(obj: Object) -> tuple[bool, bool, str, str]:
    """Return a sort key that puts an original before its duplicates, which store the same."""
    return obj.name != obj[PROPERTY]["name"], not obj.visible_get(), obj.data.name, obj.name


def create_collection(parent: Collection, name: str) -> Collection:
    """Create a collection within `parent`, marked with its name in lower case."""
    child = bpy.data.collections.new(name)
    child[PROPERTY] = name.lower()
    parent.children.link(child)
    return child


def ensure_collection(beside: Collection, name: str) -> Collection:
    """Return tilegen's collection of this name within `beside`, creating it if need be."""
    for child in beside.children:
        if child.get(PROPERTY) == name.lower():
            return child
    return create_collection(beside, name)


def release_object(obj: Object) -> None:
    """Remove what tilegen stored on an object, which makes it an ordinary one of the user's."""
    journal.set_property(obj, PROPERTY, None)


def remove_objects(objects: list[Object], frees_names: bool = True) -> None:
    """Remove objects with their meshes and scatter points. Other children stay where they are."""
    doomed = set(objects)
    for child in [obj for obj in bpy.data.objects if obj.parent in doomed] if doomed else ():
        if SCATTER_KEY in child:
            objects = [*objects, child]
        else:
            set_parent(child, None)
    for obj in objects:
        release_object(obj)
    data = [obj.data for obj in objects if obj.data and obj.data.users == 1]
    journal.remove(objects + data, frees_names)
