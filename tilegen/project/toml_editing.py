"""Changing the user's project and dictionary files as little as their new values allow."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.lenient_toml import plain_key
from ..files.text import decode_text, encode_like
from ..files.toml_changes import Document
from ..files.toml_spelling import Keys, escape_to_ascii
from .dictionary import TYPE_OPTIONS, TerrainType, default_types, parse_dictionary, read_tables
from .feature_settings import FEATURES, features_of
from .overrides import tile_setting
from .project_file import NAMED_TABLES, read_project
from .scatter_rules import RULE_OPTIONS
from .toml_writer import (
    check_wanted,
    find_meaning,
    find_type_meaning,
    list_differences,
    list_type_values,
    require_dictionary,
    require_loadable_size,
    require_project,
    spell_setting,
    spell_type_value,
    split_key,
)

_TILE = re.compile(r"(?:tile_)?x(\d{1,9})_y(\d{1,9})(?=\.|$)")


def standardise_project_keys(written: Keys) -> Keys:
    """Return each of a project's keys as the reader spells it. Names stay as they are."""
    keys: list[str] = []
    for key in written:
        above = "".join(f"{each}." for each in keys)
        own = (
            key
            if above in NAMED_TABLES or (not above and key.startswith(NAMED_TABLES))
            else plain_key(key)
        )
        dotted = above + own
        if len(above) <= 6 and dotted.startswith("tiles.") and (tile := _TILE.match(dotted, 6)):
            usual = tile_setting((int(tile[1]), int(tile[2])), "").removesuffix(".")
            own = (usual + dotted[tile.end() :]).removeprefix(above)
        keys.append(own)
    return tuple(keys)


def standardise_dictionary_keys(written: Keys) -> Keys:
    """Return each of a dictionary's keys as the reader spells it."""
    known = {name: name for name in (*default_types(), "format")}
    return (*(known.get(n.casefold(), n) for n in written[:1]), *map(plain_key, written[1:]))


def encode_changes(
    document: Document,
    changes: Mapping[Keys, Any],
    original: bytes,
    path: Path,
    check: Callable[[str], object],
) -> bytes:
    """Return the changed file, once `check` has passed its text."""

    def encode(spell: Callable[[str], str]) -> bytes:
        text = document.change(changes, spell)
        require_loadable_size(data := encode_like(text, original, path), str(path))
        check(text)
        return data

    with suppress(InputError):
        return encode(str)
    # Escapes fit any encoding, and the reader's repairs leave them alone.
    return encode(escape_to_ascii)


def _list_feature_changes(
    found: Mapping[str, Any], wanted: Mapping[str, Any], meaning: Mapping[str, Any], where: str
) -> dict[str, Any]:
    """Return the keys to write or remove, for the features that are new or differ."""
    old, changes = set(features_of(found, where)), {}
    for feature in (each for each in features_of(wanted, where) if each not in old):
        prefix, needed = f"{FEATURES}{feature.name}.", feature.to_keys()
        for key in needed | {k: 0 for k in found if k.rpartition(".")[0] + "." == prefix}:
            is_same_kind = key == f"{prefix}kind" and str(found.get(key)).lower() == feature.kind
            if not (is_same_kind or (key in found and found[key] == meaning.get(key))):
                changes[key] = meaning[key] if key in wanted else None
    return changes


def edit_project(path: Path, original: bytes, values: Mapping[str, Any]) -> bytes:
    """Return a project file with these values, which are checked ones with absolute paths.

    A line that already means what is wanted stays as it is, even one that states a default. Raise
    InputError if the file does not load, or if the result would read otherwise.
    """
    text, folder, where = decode_text(original, path), path.parent, str(path)
    found, wanted = read_project(path, text), check_wanted(values, folder, where)
    before, after = find_meaning(found, folder, where), find_meaning(wanted, folder, where)
    if before == after:
        return original
    document = Document(text, path, standardise_project_keys)
    present = {".".join(keys): keys for keys in document.values}
    differing = [key for key in wanted | before if before.get(key) != after.get(key)]
    if found.get("maps.scale") and not wanted.get("maps.scale"):
        differing.append("grid.tile_size")  # which the scale hid
    new = {key: wanted.get(key) for key in differing if not key.startswith(FEATURES)}
    new |= _list_feature_changes(found, wanted, after, where)
    changes: dict[Keys, Any] = {}
    for key, keys in present.items():
        if key.startswith(FEATURES) and f"{key.rpartition('.')[0]}.kind" not in after:
            # Its header must go too, even one with a comment, or else it would lack a kind.
            changes[keys[:2] if keys[:2] == split_key(key)[:2] else keys] = None
    for key, value in new.items():
        changes[present.get(key) or split_key(key)] = spell_setting(key, value, folder)
    return encode_changes(
        document, changes, original, path, lambda text: require_project(text, path, wanted, where)
    )


def _find_default(keys: Keys, kind: TerrainType) -> Any:
    """Return what a key of a new type or rule is if it is left out, or None if it is needed."""
    options = {"parameters": {each.key: each for each in kind.generator.options}}
    option = (options | {"scatter": RULE_OPTIONS}).get(keys[1], TYPE_OPTIONS)[keys[-1]]
    return None if keys[-1] in ("model", "dispersion", "strata") else option.default


def edit_dictionary(path: Path, original: bytes, types: Iterable[TerrainType]) -> bytes:
    """Return a dictionary file that gives these types, as `dictionary_text`'s would.

    Raise InputError if the file does not load, or if the result would read otherwise.
    """
    text, where, kinds = decode_text(original, path), str(path), {k.name: k for k in types}
    found = parse_dictionary(read_tables(path, text), where)
    before, after = find_type_meaning(found.values()), find_type_meaning(kinds.values())
    if before == after:
        return original
    document = Document(text, path, standardise_dictionary_keys)
    needed = list_differences(kinds.values())
    values = list_type_values(kinds.values()) | needed
    differing = dict.fromkeys(k for k in after | before if before.get(k) != after.get(k))
    changes: dict[Keys, Any] = {k: values.get(k) for k in differing if k in document.values}
    # Even an empty header makes a type or a rule.
    for name, kind in found.items():
        rules = kinds[name].table["scatter"] if name in kinds else {}
        changes |= {(name, "scatter", r): None for r in kind.table["scatter"] if r not in rules}
        changes |= {} if name in kinds else {(name,): None}
    changed = {keys[0] for keys in differing}
    absent = {k: v for k, v in needed.items() if k[0] in changed and k not in document.values}
    fewest = {k: v for k, v in absent.items() if v != before.get(k, _find_default(k, kinds[k[0]]))}

    def encode(added: Mapping[Keys, Any]) -> bytes:
        own = {k: spell_type_value(k, v, path.parent) for k, v in {**changes, **added}.items()}
        return encode_changes(
            document,
            own,
            original,
            path,
            lambda text: require_dictionary(text, path, kinds.values(), where),
        )

    with suppress(InputError):
        return encode(fewest)
    return encode(absent)  # another generator or model has other defaults
