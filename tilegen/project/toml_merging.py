"""Merging two versions of a project or dictionary file, key by key."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError, listed
from ..files.lenient_toml import read_toml, with_plain_keys
from ..files.migrations import DICTIONARY_FORMAT
from ..files.remarks import Place, Version, carry_remarks, list_lost
from ..files.toml_changes import Document
from ..files.toml_layout import list_comments
from ..files.toml_spelling import Keys, Verbatim
from .comparing import name_part
from .dictionary import parse_dictionary
from .project_file import read_project
from .toml_editing import standardise_dictionary_keys, standardise_project_keys


def _read_dictionary(path: Path, text: str) -> object:
    """Return a dictionary's types. Its files are not sought, as git may not have written them."""
    tables = read_toml(path, text)
    tables = DICTIONARY_FORMAT.upgraded(tables, tables.pop("format"), str(path))
    if not all(isinstance(table, dict) for table in tables.values()):
        raise InputError(f"{path}: a key belongs to no type. Put it under a [type] header.")
    plain = {name: with_plain_keys(table, str(path)) for name, table in tables.items()}
    return parse_dictionary(plain, str(path))


def _choose_kind(
    texts: list[str], path: Path
) -> tuple[Callable[[Path, str], object], Callable[[Keys], Keys]]:
    for read, standardise in (
        (read_project, standardise_project_keys),
        (_read_dictionary, standardise_dictionary_keys),
    ):
        with suppress(InputError):
            for text in texts:
                read(path, text)
            return read, standardise
    raise InputError(f"{path}: not all its versions load as a project or a dictionary.")


def _list_units(document: Document) -> dict[str, dict[str, Any]]:
    """Return the values by dotted key, grouped into what is merged as a whole."""
    units: dict[str, dict[str, Any]] = {}
    for keys, entry in document.values.items():
        key = ".".join(keys)
        units.setdefault(name_part(key), {})[key] = entry.value
    return units


def _list_tables(document: Document) -> set[Keys]:
    """Return every table that the file names, and every key."""
    return {keys[: n + 1] for keys in document.standard.values() for n in range(len(keys))}


def _merge_units(documents: list[Document], path: Path) -> dict[str, Any]:
    base, ours, theirs = map(_list_units, documents)
    merged, clashes = dict[str, Any](), []
    for unit in ours | theirs:
        old, mine, other = (each.get(unit, {}) for each in (base, ours, theirs))
        merged |= other if mine == old else mine
        clashes += [unit] * (mine not in (old, other) and other != old)
    if clashes:
        raise InputError(f"{path}: both versions changed {listed(clashes, 5)}.")
    return merged


def _list_changes(documents: list[Document], merged: dict[str, Any]) -> dict[Keys, Any]:
    """Return what to change in our document so that it has the merged values."""
    base, ours, theirs = documents
    present = {".".join(keys): keys for keys in ours.values}
    changes: dict[Keys, Any] = {keys: None for key, keys in present.items() if key not in merged}

    def cut_value(document: Document, keys: Keys) -> str:
        entry = document.values.get(keys)
        return document.text[entry.value_start : entry.end] if entry else ""

    for keys, entry in theirs.values.items():
        if merged.get(key := ".".join(keys)) != entry.value:
            continue
        own = present.get(key, keys)
        if list_comments(theirs.text, entry) and cut_value(ours, own) == cut_value(base, keys):
            changes[own] = Verbatim(cut_value(theirs, keys))
        elif key not in present or ours.values[own].value != entry.value:
            changes[own] = entry.value
    kept = [keys for keys in ours.values | changes if changes.get(keys, ...) is not None]
    needed = {keys[: n + 1] for keys in kept for n in range(len(keys))}
    return changes | dict.fromkeys(_list_tables(base) - _list_tables(theirs) - needed)


def _make_version(document: Document) -> Version:
    places: dict[Hashable, Place] = {}
    text, line, at = document.text, 0, 0
    for entry in (each for own in document.sections for each in (own, *own.items) if each.keys):
        first = line + text.count("\n", at, entry.start)
        line, at = first + text.count("\n", entry.start, entry.end), entry.end
        places[document.standard[entry.keys]] = Place(first, line, at - text.rfind("\n", 0, at) - 1)
    return Version(text.split("\n"), places)


def _list_inner_comments(document: Document) -> set[str]:
    entries = (entry for section in document.sections for entry in section.items)
    return {comment for entry in entries for comment in list_comments(document.text, entry)}


def merge_toml(base: str, ours: str, theirs: str, path: Path) -> str:
    """Return `ours` with the keys and comments that `theirs` changed. A feature is one key.

    Raise InputError if both changed a key differently, or if the result would not load.
    """
    read, standardise = _choose_kind([base, ours, theirs], path)
    old, mine, other = documents = [Document(t, path, standardise) for t in (base, ours, theirs)]
    merged = _merge_units(documents, path)
    changed = Document(mine.change(_list_changes(documents, merged)), path, standardise)
    text = carry_remarks(*map(_make_version, (old, other, changed)))
    read(path, text)
    result = Document(text, path, standardise)
    found = {".".join(keys): entry.value for keys, entry in result.values.items()}
    lost = [key for key in merged | found if merged.get(key) != found.get(key)]
    # In a dictionary, even an empty header makes a scatter rule.
    new = _list_tables(other) - _list_tables(old) - _list_tables(result)
    lost += [".".join(keys) for keys in new if keys[1:-1] == ("scatter",)]
    lost += [
        each for each in _list_inner_comments(other) - _list_inner_comments(old) if each not in text
    ]
    lost += list_lost(_make_version(old), _make_version(other), text)
    if lost:
        raise InputError(f"{path}: merging would lose {listed(sorted(lost), 5)}.")
    return text
