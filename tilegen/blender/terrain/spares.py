"""A spare of each terrain's record on its scene, from which a deleted one returns.

A spare names its terrain's objects, since two terrains can stand in the same place.
"""

import json
from typing import NamedTuple

import bpy
from bpy.types import Object, Scene, Text

from ..data import journal
from ..data.record import PROPERTY, new_block
from ..data.tile import store, terrain_block
from .finding import lacks_record

_SPARES = "tilegen_spare_records"


class _Spare(NamedTuple):
    block: str
    record: str
    objects: list[str]


def _spares(scene: Scene) -> list[_Spare]:
    return [_Spare(*each) for each in json.loads(scene.get(_SPARES, "[]"))]


def _living() -> set[tuple[str, str]]:
    texts = (text for text in bpy.data.texts if PROPERTY in text and not text.library)
    return {(text.name, text[PROPERTY]) for text in texts}


def _names(obj: Object) -> list[str]:
    """Return its name, and for a joined object those of its tiles."""
    return [obj.name, *(part["name"] for part in obj[PROPERTY].get("parts", ()))]


def keep_spares(scene: Scene) -> None:
    """Renew the scene's spares. That of a deleted record stays while an object still needs it."""
    if scene.library:
        return
    members: dict[Text, list[str]] = {}
    orphans = set[str]()
    for obj in scene.objects:
        if block := terrain_block(obj):
            members.setdefault(block, []).extend(_names(obj))
        elif lacks_record(obj):
            orphans.update(_names(obj))
    spares = [each for each in _spares(scene) if not orphans.isdisjoint(each.objects)]
    spares += [
        _Spare(block.name, block[PROPERTY], names)
        for block, names in members.items()
        if PROPERTY in block and not block.library
    ]
    journal.set_property(scene, _SPARES, json.dumps(spares) if spares else None)


def _owners(orphans: list[Object], gone: list[_Spare]) -> dict[Object, int]:
    """Return the number of each object's spare, where that can be told.

    A copied or renamed object goes with the rest of its collection.
    """
    listed = {name: n for n, spare in enumerate(gone) for name in spare.objects}
    owners = {obj: listed[name] for obj in orphans for name in _names(obj) if name in listed}
    if not owners and len(gone) == 1:
        return dict.fromkeys(orphans, 0)
    unknown = [obj for obj in orphans if obj not in owners]
    for collection in {each for obj in unknown for each in obj.users_collection}:
        within = set(collection.objects)
        if len(beside := {owners[obj] for obj in within & owners.keys()}) == 1:
            owners = dict.fromkeys(within.intersection(unknown), beside.pop()) | owners
    return owners


def restore_records(scene: Scene) -> None:
    """Give the parts of each terrain whose record was deleted a new one from its spare."""
    spares, living = _spares(scene), _living()
    if living == {each[:2] for each in spares}:
        return
    gone = [each for each in spares if each[:2] not in living]
    owners = _owners(list(filter(lacks_record, scene.objects)), gone) if gone else {}
    blocks = {n: new_block() for n in set(owners.values())}
    for n, block in blocks.items():
        block[PROPERTY] = gone[n].record
    for obj, n in owners.items():
        parked = (part.get("object") for part in obj[PROPERTY].get("parts", ()))
        for each in filter(None, (obj, *parked)):
            store(each, "terrain", blocks[n])
    if blocks:
        journal.warn(
            'The terrain\'s record, the text ".tilegen terrain", was deleted. It is restored'
        )
    keep_spares(scene)  # an appended terrain has none yet
