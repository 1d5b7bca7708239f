"""Taking back a half-done action, after a failure or Esc.

Whatever changes Blender's data first tells the journal how to change it back. A removal cannot be
taken back, so it waits until the action has succeeded. Blender's own undo will not do: it can be
switched off, and costs as much as the whole file.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import bpy
from bpy.types import ID, Object

Undo = Callable[[], object]
_DATA_KINDS = (
    *("scenes", "objects", "meshes", "collections", "texts", "materials", "images"),
    *("node_groups", "cameras", "lights", "worlds", "palettes", "brushes", "libraries", "curves"),
)


def _collect_data() -> set[ID]:
    return set().union(*(getattr(bpy.data, kind).values() for kind in _DATA_KINDS))


@dataclass(eq=False)
class _Journal:
    known: set[ID] = field(default_factory=_collect_data)
    undos: list[Undo] = field(default_factory=list)
    kept: set[tuple[ID, str]] = field(default_factory=set)
    removals: list[Undo] = field(default_factory=list)
    reshaped: set[ID] = field(default_factory=set)
    reshaped_uids: set[int] = field(default_factory=set)
    stale_water: set[ID] = field(default_factory=set)
    watered: set[ID] = field(default_factory=set)
    ungraded: set[ID] = field(default_factory=set)
    reseasoned: set[ID] = field(default_factory=set)
    warnings: dict[str, None] = field(default_factory=dict)
    findings: dict[object, Any] = field(default_factory=dict)

    def roll_back(self) -> None:
        """Run the undo steps, latest first, and remove all data made since the start."""
        new = _collect_data() - self.known
        for data in new:  # old data may want its name back
            if not data.library:
                data.name = ".taken back"
        for undo in reversed(self.undos):
            undo()
        bpy.data.batch_remove(new)
        bpy.context.view_layer.update()  # or it would still list the objects that are gone


_open: list[_Journal] = []
_commits = 0
_last_reshaped: set[int] = set()


def is_open() -> bool:
    return bool(_open)


def count_commits() -> int:
    """Return the number of completed transactions, which rises whenever tilegen changes data."""
    return _commits


def get_last_reshaped() -> set[int]:
    """Return the `session_uid` of each mesh that the last completed transaction reshaped."""
    return _last_reshaped


@contextmanager
def transaction() -> Iterator[None]:
    """Keep all of the block's changes, or roll them all back if it raises."""
    global _commits, _last_reshaped
    journal = _Journal()
    _open.append(journal)
    try:
        yield
    except BaseException:
        _open.remove(journal)
        journal.roll_back()
        raise
    _open.remove(journal)
    _commits += 1
    _last_reshaped = journal.reshaped_uids
    for removal in journal.removals:
        removal()


def is_new(data: ID) -> bool:
    """Return whether the data needs no undo: this transaction made it, or none is open."""
    return not _open or data not in _open[-1].known


def note_reshaped(mesh: ID) -> None:
    """Note that a mesh's ground changed, so that water and items follow when the action ends.

    To note that a terrain's features changed course, pass its record's text block.
    """
    if _open:
        _open[-1].reshaped.add(mesh)
        _open[-1].reshaped_uids.add(mesh.session_uid)
        _open[-1].stale_water.add(mesh)
        _open[-1].reseasoned.discard(mesh)


def note_reseasoned(mesh: ID) -> None:
    """Note that a tile has another season. Unless it is also reshaped, its items may stay."""
    if _open and mesh not in _open[-1].reshaped:
        note_reshaped(mesh)
        _open[-1].reseasoned.add(mesh)


def get_reseasoned() -> set[ID]:
    return _open[-1].reseasoned


def get_reshaped() -> set[ID]:
    """Return the meshes that this action gave new ground, or found to have been sculpted."""
    return _open[-1].reshaped


def get_stale_water() -> set[ID]:
    """Return those of the reshaped meshes over which no water has been laid since."""
    return _open[-1].stale_water if _open else set()


def get_ungraded() -> set[ID]:
    """Return the meshes into which features must be graded anew.

    Hand edits lie on top of features, so they ask for none, and stored works stay as they are.
    """
    return _open[-1].ungraded if _open else set()


def get_watered() -> set[ID]:
    """Return those of the reshaped meshes whose water fits already, and must not be laid again."""
    return _open[-1].watered if _open else set()


def get_cache() -> dict[object, Any]:
    """Return the action's cache of what it has read from objects' custom properties.

    It is emptied when such a property changes. Nothing is cached between actions, since a script
    can change a property without any sign from Blender.
    """
    return _open[-1].findings if _open else {}


def warn(*warnings: str) -> None:
    """Add warnings from code that returns no outcome. The action reports each only once."""
    if _open:
        _open[-1].warnings |= dict.fromkeys(warnings)


def get_warnings() -> list[str]:
    return list(_open[-1].warnings)


def on_rollback(undo: Undo) -> None:
    """Register a function to call if the open transaction is rolled back."""
    if _open:
        _open[-1].undos.append(undo)


def keep(owner: ID, aspect: str, save: Callable[[], Undo]) -> None:
    """Call `save` before the first change to this aspect of old data, and keep its undo step."""
    if _open and owner in _open[-1].known and (owner, aspect) not in _open[-1].kept:
        _open[-1].undos.append(save())
        _open[-1].kept.add((owner, aspect))


def assign(owner: Any, **values: Any) -> None:
    """Set attributes of Blender data, so that a rollback restores them."""
    for name, value in values.items():
        if (before := getattr(owner, name)) != value:
            copy = before.copy() if hasattr(before, "freeze") else before
            on_rollback(partial(setattr, owner, name, copy))
            setattr(owner, name, value)


def keep_property(owner: ID, name: str, keeps_cache: bool = False) -> None:
    """Save a custom property for rollback. Call it before setting, editing or deleting one."""

    def save() -> Undo:
        if name not in owner:
            return lambda: owner.pop(name, None)
        value = owner[name]
        copy = value.to_dict() if hasattr(value, "to_dict") else value
        return partial(owner.__setitem__, name, copy)

    keep(owner, f"[{name}]", save)
    for journal in _open if isinstance(owner, Object) and not keeps_cache else ():
        journal.findings.clear()


def set_property(owner: ID, name: str, value: Any) -> None:
    """Set a custom property, or delete it if the value is None, so that a rollback restores it."""
    keep_property(owner, name)
    if value is not None:
        owner[name] = value
    elif name in owner:
        del owner[name]


def on_commit(removal: Undo) -> None:
    """Run a step that cannot be undone when the transaction succeeds, or now if none is open."""
    if _open:
        _open[-1].removals.append(removal)
    else:
        removal()


def remove(doomed: Iterable[ID], frees_names: bool = True) -> None:
    """Remove data-blocks once the transaction has succeeded.

    `frees_names` renames them now, so that new data can take their names. That takes quadratic
    time, since Blender keeps its data sorted.
    """
    if blocks := list(doomed):
        for data in blocks if frees_names else ():
            assign(data, name=".removed")
        on_commit(partial(bpy.data.batch_remove, blocks))


def remove_if_unused(data: ID) -> None:
    """Remove a data-block once the transaction has succeeded, if nothing uses it by then."""

    def remove_unless_used() -> None:
        with suppress(ReferenceError):  # it was asked for twice
            if not data.users:
                bpy.data.batch_remove([data])

    on_commit(remove_unless_used)
