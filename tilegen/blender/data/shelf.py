"""The shelf: a terrain's earlier lands, which are kept in the .blend so that they can come back.

Each is a hidden text block that the terrain's record points to. It holds the files of saved land in
one zip. Land that holds work stays until the user forgets it. Of land that is just as it was
carved, only the last few are kept, since trying seeds would otherwise fill the file.
"""

import base64
import io
import json
import zipfile
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import bpy
from bpy.types import Text

from ...stored.encoding import Files
from ...stored.folder import pack_file, unpack_file
from . import journal

SHELF_PATH = Path("The terrain's earlier land")
"""What errors call it."""
_SHELF, _LABEL, _FILES = "tilegen_shelf", "tilegen_label", "tilegen_land"
_MOST_UNWORKED = 3


@dataclass(frozen=True)
class Label:
    title: str
    terrain: str
    """The id of the terrain that put it there."""
    carving: list[object]
    resolution: int
    holds_work: bool
    tiles: list[list[int]] | None = None
    """The keys of its tiles, if it is only a part of the land."""
    coarser: dict[str, list[int]] = field(default_factory=dict)
    """If a lower resolution replaced it, the checksums that its tiles then had."""


class EarlierLand(NamedTuple):
    text: Text
    label: Label

    def read_files(self) -> Files:
        with zipfile.ZipFile(io.BytesIO(base64.b64decode(self.text[_FILES]))) as packed:
            return {n: unpack_file(SHELF_PATH / n, packed.read(n)) for n in packed.namelist()}


def _read_label(text: Text) -> Label:
    return Label(**json.loads(text[_LABEL]))


def list_earlier_lands(block: Text) -> list[EarlierLand]:
    """Return what is on a terrain's shelf, latest first."""
    numbered = sorted(block.get(_SHELF, {}).items(), key=lambda pair: int(pair[0]))
    return [EarlierLand(text, _read_label(text)) for _, text in numbered if text]


def _set_shelf(block: Text, lands: Iterable[EarlierLand]) -> None:
    before, texts = list_earlier_lands(block), [each.text for each in lands]
    journal.set_property(block, _SHELF, {str(n): text for n, text in enumerate(texts)} or None)
    for each in before:
        journal.remove_if_unused(each.text)


def shelve_land(block: Text, files: Files, label: Label) -> None:
    with zipfile.ZipFile(data := io.BytesIO(), "w") as packed:
        for name, contents in files.items():
            packed.writestr(zipfile.ZipInfo(name), pack_file(name, contents, effort=1))
    text = bpy.data.texts.new(".tilegen earlier land")
    text.use_fake_user = False
    text[_LABEL], text[_FILES] = (
        json.dumps(asdict(label)),
        base64.b64encode(data.getvalue()).decode(),
    )
    lands = [EarlierLand(text, label), *list_earlier_lands(block)]
    dropped = [each for each in lands if not each.label.holds_work][_MOST_UNWORKED:]
    _set_shelf(block, [each for each in lands if each not in dropped])


def take_off_shelf(block: Text, lands: list[EarlierLand]) -> None:
    _set_shelf(block, [each for each in list_earlier_lands(block) if each not in lands])


def share_shelf(source: Text, block: Text) -> None:
    _set_shelf(block, list_earlier_lands(source))


def restore_shelf(block: Text, terrain_id: str) -> None:
    """Give a record that was deleted and restored the earlier lands that are still in the file."""
    lands = (EarlierLand(text, _read_label(text)) for text in bpy.data.texts if _LABEL in text)
    _set_shelf(block, [each for each in lands if each.label.terrain == terrain_id])
