"""Writing new project and dictionary files, and checking that a text reads as it was meant."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.lenient_toml import plain_key
from ..files.limits import MAX_TOML_BYTES
from ..files.migrations import DICTIONARY_FORMAT, PROJECT_FORMAT, Format
from ..files.toml_spelling import Keys, spell_table
from .dictionary import (
    LAW_KEYS,
    SCALED_KEYS,
    TYPE_OPTIONS,
    TerrainType,
    changed_tables,
    default_types,
    parse_dictionary,
    read_tables,
)
from .feature_settings import FEATURES, features_of
from .project_file import TYPE_FILE_KEYS, absolute_path, check_values, is_path, read_project
from .settings import ALL_OPTIONS, PROJECT_FILE

_TILE_SIZE = "grid.tile_size"


def flatten_tables(tables: Mapping[str, Any], above: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    for key, value in tables.items():
        if isinstance(value, Mapping):
            yield from flatten_tables(value, (*above, key))
        else:
            yield (*above, key), value


def _spell_document(form: Format, values: Mapping[Keys, Any]) -> str:
    """Return TOML text: the format number, the top-level keys, and then each table."""
    tables: dict[Keys, dict[str, Any]] = {(): {"format": form.number}}
    for keys, value in values.items():
        tables.setdefault(keys[:-1], {})[keys[-1]] = value
    return "\n".join(spell_table(keys, table) for keys, table in tables.items())


def relative_path(name: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(name, folder)).as_posix()
    except ValueError:  # on another drive
        return Path(name).as_posix()


def resolve_path(name: str) -> str:
    """Return what all spellings of one file's path share."""
    return os.path.normcase(os.path.realpath(name))


def spell_path(name: str, folder: Path) -> str:
    """Return the relative path that a file in `folder` names this one by."""
    way = relative_path(name, folder)
    if resolve_path(str(folder / way)) != resolve_path(name):  # ".." out of a linked folder
        way = relative_path(os.path.realpath(name), Path(os.path.realpath(folder)))
    return f"./{way}" if way.startswith("~") else way


def split_key(key: str) -> Keys:
    """Return the tables and the key that a dotted key is written as. Names may hold dots."""
    if key.startswith(FEATURES):
        name, _, own = key.removeprefix(FEATURES).rpartition(".")
        return "features", name, own
    if not key.startswith("types."):
        return tuple(key.split("."))
    ((keys, _),) = flatten_tables(changed_tables({key: 0}))
    if any(plain_key(each) != each for each in keys[1:-1]):  # only a name keeps its capitals
        return "types", ".".join(keys[:-1]), keys[-1]
    return "types", *keys


def check_wanted(values: Mapping[str, Any], folder: Path, where: str) -> dict[str, Any]:
    """Return the values that a project file is to hold, or raise InputError if none can."""
    given = {
        key: value
        for key, value in values.items()
        if key != PROJECT_FILE
        if value is not None and (value != "" or key.startswith("types."))
    }
    if values.get("maps.height") == "" and given.get("maps.terrain"):
        given["maps.height"] = ""  # or it would be read as height.png
    for name in (split_key(key)[1] for key in given if key.startswith(FEATURES)):
        if not name.strip():
            raise InputError(f"{where}: a feature is named {name!r}. Give it a name in letters.")
    checked = check_values(given | {"format": PROJECT_FORMAT.number}, where, folder)
    # The reader would take a file that is yet to be written for one in another letter case.
    return checked | {k: v for k, v in given.items() if is_path(k) and os.path.isabs(v)}  # noqa: PTH117


def spell_setting(key: str, value: Any, folder: Path) -> Any:
    return spell_path(value, folder) if is_path(key) and value else value


def find_meaning(values: Mapping[str, Any], folder: Path, where: str) -> dict[str, Any]:
    """Return a project's values so that two projects that build the same have the same.

    Defaults are filled in, and paths resolved.
    """
    meaning = {key: option.default for key, option in ALL_OPTIONS.items() if key != _TILE_SIZE}
    meaning |= {"maps.height": absolute_path("height.png", folder, "", "")} | dict(values)
    meaning.pop(PROJECT_FILE, None)
    if meaning["maps.scale"]:
        meaning.pop(_TILE_SIZE, None)
    for feature in features_of(values, where):
        own = {"kind": feature.kind, "points": feature.points, **dict(feature.values)}
        meaning |= {f"{FEATURES}{feature.name}.{key}": value for key, value in own.items()}
    return {key: _find_plain_value(value, is_path(key)) for key, value in meaning.items()}


def _find_plain_value(value: Any, names_file: bool) -> Any:
    if isinstance(value, list | tuple):
        return [_find_plain_value(each, False) for each in value]
    return resolve_path(value) if names_file and value and isinstance(value, str) else value


def _require_same(found: Mapping[Any, Any], wanted: Mapping[Any, Any], where: str) -> None:
    for key in {**wanted, **found}:
        if found.get(key) != wanted.get(key):
            name = key if isinstance(key, str) else ".".join(key)
            raise InputError(
                f"{where}: {name!r} cannot be written so that it reads the same. Give it a "
                "plainer name or value, or save to a new file."
            )


def require_loadable_size(data: bytes, where: str) -> None:
    if len(data) > MAX_TOML_BYTES:
        raise InputError(
            f"{where}: it would be over {MAX_TOML_BYTES >> 20} MB, and too large to load. "
            "Simplify the longest features."
        )


def require_project(text: str, path: Path, wanted: Mapping[str, Any], where: str) -> None:
    """Raise InputError unless a project file with this text has the wanted values."""
    folder = path.parent
    as_read = {k: absolute_path(v, folder, k, where) for k, v in wanted.items() if is_path(k) and v}
    found = find_meaning(read_project(path, text), folder, where)
    _require_same(found, find_meaning({**wanted, **as_read}, folder, where), where)


def project_text(values: Mapping[str, Any], folder: Path) -> str:
    """Return the text of a project file, with paths relative to `folder`.

    Raise InputError if no text would load with these values.
    """
    where = "The project"
    wanted = check_wanted(values, folder, where)
    features_of(wanted, where)
    keys = sorted(wanted, key=lambda key: key.startswith("types."))
    text = _spell_document(
        PROJECT_FORMAT, {split_key(key): spell_setting(key, wanted[key], folder) for key in keys}
    )
    require_loadable_size(text.encode(), where)
    require_project(text, folder / "world.toml", wanted, where)
    return text


def _is_type_file(keys: Keys) -> bool:
    return len(keys) in (2, 4) and keys[-1] in TYPE_FILE_KEYS  # a type's, or a rule's


def list_type_values(types: Iterable[TerrainType]) -> dict[Keys, Any]:
    """Return all that the types have set, less the lengths that follow the world's size."""
    return {
        keys: value
        for kind in types
        for keys, value in flatten_tables(kind.table, (kind.name,))
        if value not in (None, "") and (keys[1] not in SCALED_KEYS or keys[1] in kind.written)
    }


def find_type_meaning(types: Iterable[TerrainType]) -> dict[Keys, Any]:
    values = list_type_values(types)
    return {keys: _find_plain_value(value, _is_type_file(keys)) for keys, value in values.items()}


def spell_type_value(keys: Keys, value: Any, folder: Path) -> Any:
    return spell_path(value, folder) if _is_type_file(keys) and value else value


def list_differences(types: Iterable[TerrainType]) -> dict[Keys, Any]:
    """Return the values that a dictionary file needs, since they differ from the defaults."""
    types, defaults = tuple(types), default_types()
    letters = {kind.letter for kind in types}
    differences: dict[Keys, Any] = {}
    for kind in types:
        unset = {key: TYPE_OPTIONS[key].default for key in LAW_KEYS}
        table = defaults[kind.name].table if kind.name in defaults else unset
        if kind.table["generator"] != table.get("generator"):  # then it inherits no parameters
            table = {**table, "parameters": {}}
        usual, own = dict(flatten_tables(table, (kind.name,))), list_type_values([kind])
        differences |= {k: v for k, v in own.items() if k[1] in SCALED_KEYS or v != usual.get(k)}
        if table.get("letter") and not kind.letter and table["letter"] not in letters:
            differences[kind.name, "letter"] = ""
    return differences


def require_dictionary(text: str, path: Path, types: Iterable[TerrainType], where: str) -> None:
    """Raise InputError unless a dictionary file with this text has these types."""
    wanted = {kind.name: kind for kind in types}
    if any(name.lower() == "format" for name in wanted):
        raise InputError(f'{where}: a type in it cannot be named "format". Rename that type.')
    found = parse_dictionary(read_tables(path, text), where)
    # No file can remove a default type.
    own = (kind for name, kind in found.items() if name in wanted or name not in default_types())
    _require_same(find_type_meaning(own), find_type_meaning(wanted.values()), where)


def dictionary_text(types: Iterable[TerrainType], folder: Path) -> str:
    """Return the text of a dictionary file that holds all that differs from the defaults.

    Paths are relative to `folder`. Lengths that follow the world's size are left to do so. Raise
    InputError if no text would load with these types.
    """
    types = tuple(types)
    values = {k: spell_type_value(k, v, folder) for k, v in list_differences(types).items()}
    text = _spell_document(DICTIONARY_FORMAT, values)
    require_dictionary(text, folder / "types.toml", types, "The dictionary")
    return text
