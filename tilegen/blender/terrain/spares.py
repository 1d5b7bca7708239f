"""A spare copy of each terrain's record, kept on its scene, from which a deleted one is restored.

A spare names its terrain's objects, since two terrains can stand in the same place.
"""

import json
from typing import NamedTuple

import bpy
from bpy.types import Object, Scene, Text

from ..data import journal
from ..data.kept_maps import pass_maps_on
from ..data.record import PROPERTY, create_block, read_record
from ..data.shelf import restore_shelf
from ..data.tile import get_block, store_value
from .finding import lacks_record

_SPARES = "tilegen_spare_records"


class _Spare(NamedTuple):
    block: str
    record: str
    objects: list[str]


def _read_spares(scene: Scene) -> list[_Spare]:
    return [_Spare(*fields) for fields in json.loads(scene.get(_SPARES, "[]"))]


def _list_names(obj: Object) -> list[str]:
    """Return the object's name, and for a joined object those of its tiles too."""
    return [obj.name, *(part["name"] for part in obj[PROPERTY].get("parts", ()))]


def keep_spares(scene: Scene) -> None:
    """Renew the scene's spares. That of a deleted record stays while an object still needs it."""
    if scene.library:
        return
    members: dict[Text, list[str]] = {}
    orphans = set[str]()
    for obj in scene.objects:
        if block := get_block(obj):
            members.setdefault(block, []).extend(_list_names(obj))
        elif lacks_record(obj):
            orphans.update(_list_names(obj))
    spares = [spare for spare in _read_spares(scene) if not orphans.isdisjoint(spare.objects)]
    spares += [
        _Spare(block.name, block[PROPERTY], names)
        for block, names in members.items()
        if PROPERTY in block and not block.library
    ]
    journal.set_property(scene, _SPARES, json.dumps(spares) if spares else None)


def _match_spares(orphans: list[Object], gone: list[_Spare]) -> dict[Object, int]:
    """Return the number of each object's spare, where that can be told.

    A copied or renamed object goes with the rest of its collection.
    """
    listed = {name: n for n, spare in enumerate(gone) for name in spare.objects}
    owners = {obj: listed[name] for obj in orphans for name in _list_names(obj) if name in listed}
    if not owners and len(gone) == 1:
        return dict.fromkeys(orphans, 0)
    unknown = [obj for obj in orphans if obj not in owners]
    for collection in {home for obj in unknown for home in obj.users_collection}:
        within = set(collection.objects)
        if len(beside := {owners[obj] for obj in within & owners.keys()}) == 1:
            owners = dict.fromkeys(within.intersection(unknown), beside.pop()) | owners
    return owners


def restore_records(scene: Scene) -> None:
    """Give the parts of each terrain whose record was deleted a new one from its spare."""
    texts = (text for text in bpy.data.texts if PROPERTY in text and not text.library)
    spares, living = _read_spares(scene), {(text.name, text[PROPERTY]) for text in texts}
    if living == {spare[:2] for spare in spares}:
        return
    gone = [spare for spare in spares if spare[:2] not in living]
    owners = _match_spares(list(filter(lacks_record, scene.objects)), gone) if gone else {}
    blocks = {n: create_block() for n in set(owners.values())}
    for n, block in blocks.items():
        block[PROPERTY] = gone[n].record
        record = read_record(block)
        restore_shelf(block, record.id)
        pass_maps_on(scene, block, record.settings.to_keys(), {})
    for obj, n in owners.items():
        parked = (part.get("object") for part in obj[PROPERTY].get("parts", ()))
        for member in filter(None, (obj, *parked)):
            store_value(member, "terrain", blocks[n])
    if blocks:
        journal.warn(
            'The terrain\'s record, the text ".tilegen terrain", was deleted. It is restored'
        )
    keep_spares(scene)  # an appended terrain has none yet
