"""Writing project and dictionary files."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files.migrations import DICTIONARY_FORMAT, PROJECT_FORMAT, Format
from ..files.text import read_text
from .dictionary import (
    LAW_KEYS,
    SCALED_KEYS,
    TYPE_OPTIONS,
    TerrainType,
    changed_tables,
    default_types,
)
from .feature_settings import FEATURES
from .project_file import TYPE_FILE_KEYS, is_path, read_project
from .settings import PROJECT_FILE


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{ " + ", ".join(_lines(value)) + " }"
    # JSON's strings, numbers and lists are TOML's, but for the one character that it leaves bare.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _lines(table: Mapping[str, Any]) -> list[str]:
    return [f"{_key(key)} = {_value(value)}" for key, value in table.items()]


def _document(
    form: Format, top: Mapping[str, Any], tables: Mapping[tuple[str, ...], Mapping[str, Any]]
) -> str:
    """Return TOML text: the format number, the top-level keys, and then each table."""
    parts = [_lines({"format": form.number, **top})]
    parts += [[f"[{'.'.join(map(_key, names))}]", *_lines(each)] for names, each in tables.items()]
    return "\n\n".join("\n".join(part) for part in parts) + "\n"


def relative_path(name: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(name, folder)).as_posix()
    except ValueError:  # on another drive
        return Path(name).as_posix()


def project_text(values: Mapping[str, Any], folder: Path) -> str:
    """Return the text of a project file, with paths relative to `folder`."""
    wanted = {
        key: relative_path(value, folder) if is_path(key) and value else value
        for key, value in values.items()
        if key != PROJECT_FILE
        if value is not None and (value != "" or key.startswith("types."))
    }
    tables: dict[tuple[str, ...], dict[str, Any]] = {}
    for key, value in wanted.items():
        if not key.startswith("types."):
            *table, name = key.split(".")
            if key.startswith(FEATURES):  # whose names may hold dots
                table = [table[0], ".".join(table[1:])]
            tables.setdefault(tuple(table), {})[name] = value
    for name, own in changed_tables(wanted).items():
        rules = own.pop("scatter", {})
        tables |= {("types", name): own} if own else {}
        tables |= {("types", name, "scatter", rule): keys for rule, keys in rules.items()}
    return _document(PROJECT_FORMAT, tables.pop((), {}), tables)


def dictionary_text(types: Iterable[TerrainType], folder: Path) -> str:
    """Return the text of a dictionary file that holds all that differs from the defaults.

    Paths are relative to `folder`. Lengths that follow the world's size are left to do so.
    """
    tables: dict[tuple[str, ...], dict[str, Any]] = {}
    defaults, unset = default_types(), {key: TYPE_OPTIONS[key].default for key in LAW_KEYS}
    for kind in types:
        usual = defaults[kind.name].table if kind.name in defaults else unset
        if kind.table["generator"] != usual.get("generator"):  # then it inherits no parameters
            usual = {**usual, "parameters": None}
        table = {
            key: relative_path(value, folder) if key in TYPE_FILE_KEYS and value else value
            for key, value in kind.table.items()
            if (key in kind.written if key in SCALED_KEYS else value != usual.get(key))
            if value not in (None, {}) and key != "scatter"
        }
        if table:
            tables[(kind.name,)] = table
        for name, rule in kind.table["scatter"].items():
            known = usual.get("scatter", {}).get(name, {})
            if own := {key: v for key, v in rule.items() if v not in (known.get(key), None)}:
                tables[kind.name, "scatter", name] = own
    return _document(DICTIONARY_FORMAT, {}, tables)


def with_maps_named(project: Path, maps: Mapping[str, str]) -> str:
    """Return a project file's text with these `maps.` keys set, and its comments kept if can be."""
    text, wanted = read_text(project), read_project(project) | dict(maps)
    for key, name in maps.items():
        own = key.removeprefix("maps.")
        line = f"{own} = {_value(relative_path(name, project.parent))}\n"
        # Types, tiles and features have keys of the same names.
        old = rf"(?m)^(?:[ \t]*maps\.|( *\[maps\].*\n(?:(?! *\[).*\n)*?)[ \t]*){own} *=.*\n"
        text = re.sub(old, r"\1", text.rstrip("\n") + "\n")
        header = re.search(r"(?m)^ *\[maps\].*\n", text)
        text = (
            text[: header.end()] + line + text[header.end() :] if header else f"maps.{line}{text}"
        )
    with suppress(InputError):
        found = read_project(project, text)
        if found.keys() == wanted.keys() and all(
            key in maps or found[key] == wanted[key] for key in found
        ):
            return text
    return project_text(wanted, project.parent)
