"""The user's objects, collections and materials that settings name, even once they are renamed."""

from bpy.types import ID, bpy_prop_collection

from . import journal

_NAMED = "tilegen_named"


def find_named(kind: bpy_prop_collection, name: str | None) -> ID | None:
    """Return the data of this name, or else the data that had it when it was last asked for."""
    if not name:
        return None
    if (found := kind.get(name)) is None:
        return next((each for each in kind if name in each.get(_NAMED, ())), None)
    if name not in found.get(_NAMED, ()) and not found.library:
        for other in (each for each in kind if name in each.get(_NAMED, ()) and not each.library):
            journal.set_property(other, _NAMED, [e for e in other[_NAMED] if e != name] or None)
        journal.set_property(found, _NAMED, [*found.get(_NAMED, ()), name])
    return found
