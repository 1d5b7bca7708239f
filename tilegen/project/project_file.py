"""Project files and presets, as checked values by dotted key."""

import os
import re
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import InputError, suggestion
from ..files.lenient_toml import list_names, plain_key, read_toml
from ..files.limits import MAX_TOML_BYTES
from ..files.migrations import PROJECT_FORMAT, from_newer_release, read_maps_as_before
from ..files.text import read_text
from .climates import CLIMATES, check_climate_count, check_climate_setting
from .counts import check_type_names
from .feature_settings import (
    FEATURES,
    check_feature_count,
    check_feature_setting,
    check_point_count,
    features_of,
    is_picture_key,
    list_feature_keys,
)
from .overrides import TILE_OPTIONS, check_tile_setting
from .presets import PRESETS
from .settings import ALL_OPTIONS, PATH_KEYS, PROJECT_FILE, SAVED_LAND, TEXTURES, check_setting

DEFAULT_PRESET = "island"
TYPE_FILE_KEYS = ("library", "texture")
_QUICK_LETTERS = 2**19
NAMED_TABLES = ("types.", FEATURES)


def _flatten(tables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield (dotted key, value) from nested tables.

    Keys are normalised, so any letter case works, but names stay as the user wrote them.
    """
    for written, value in tables.items():
        is_name = prefix in NAMED_TABLES or (not prefix and written.startswith(NAMED_TABLES))
        key = prefix + (written if is_name else plain_key(written))
        if prefix == FEATURES and value == {}:
            yield f"{key}.kind", None
        elif isinstance(value, Mapping):
            yield from _flatten(value, f"{key}.")
        else:
            yield key, value


def _in_any_case(path: Path) -> Path:
    """Return the existing path that matches this one but for letter case, or else the path.

    A project from Windows or macOS may spell its files' names in another case.
    """
    found = Path(path.anchor)
    for part in path.parts[1:]:
        if not os.path.exists(found / part) and os.path.isdir(found):  # noqa: PTH110, PTH112
            with suppress(OSError):
                names = (each.name for each in found.iterdir())
                alike = [name for name in names if name.casefold() == part.casefold()]
                part = alike[0] if len(alike) == 1 else part
        found /= part
    return found if os.path.exists(found) else path  # noqa: PTH110


def is_path(key: str) -> bool:
    """Return whether the setting with this key names a file or folder."""
    if key.startswith("types."):
        return key.split(".")[-1] in TYPE_FILE_KEYS
    return key in (*PATH_KEYS, TEXTURES, SAVED_LAND, PROJECT_FILE) or is_picture_key(key)


def absolute_path(name: str, folder: Path, key: str, where: str) -> str:
    """Resolve a file name against `folder`, allowing for `~`, backslashes and letter case."""
    if not name.replace("\xa0", " ").isprintable():
        # In TOML's double quotes, the \t of "maps\terrain.png" is a tab.
        raise InputError(f"{where}: {key} is {name!r}. Write / between folders, not \\.")
    path = folder / os.path.expanduser(name)  # noqa: PTH111 - Path's raises on unknown users
    if not os.path.exists(path):  # noqa: PTH110 - Path's raises on names that are too long
        path = _in_any_case((folder / name.replace("\\", "/")).absolute())
    return str(path.absolute())


def check_values(tables: Mapping[str, Any], where: str, folder: Path) -> dict[str, Any]:
    """Check nested tables or dotted keys, and return their values by dotted key.

    Paths are resolved against `folder`. Keys of an older project format are migrated first.
    """
    given: dict[str, Any] = {}
    for key, value in _flatten(tables):
        if key in given:
            raise InputError(f"{where}: {key} is given twice. Remove one.")
        given[key] = value
    number, values = given.pop("format", 1), dict[str, Any]()
    for key, value in PROJECT_FORMAT.upgraded(given, number, where).items():
        plain = os.fspath(value) if isinstance(value, os.PathLike) else value
        if key.startswith("tiles."):
            values.update([check_tile_setting(key, plain, where)])
            continue
        if key.startswith(CLIMATES):
            values[key] = check_climate_setting(key, plain, where)
            continue
        if key.startswith("types.") and not re.fullmatch(r"types\..+\.[^.]+", key):
            raise InputError(f"{where}: {key} names no type. Write it as in types.hills.influence.")
        if key.startswith(FEATURES):
            key, checked = check_feature_setting(key, plain, where)
            values[key] = checked
        else:  # a type's keys are checked with the rest of its table, when the dictionary is read
            values[key] = plain if key.startswith("types.") else check_setting(key, plain, where)
        if is_path(key) and isinstance(values[key], str) and values[key]:
            values[key] = absolute_path(values[key], folder, key, where)
    return values


def check_stored(values: Mapping[str, Any], where: str) -> None:
    """Refuse settings from a .blend that this release does not know.

    tilegen wrote them all, so an unknown key or choice must come from a newer release.
    """
    tables: dict[str, Container[str]] = {"tiles.": TILE_OPTIONS, FEATURES: list_feature_keys()}
    for key, value in values.items():
        option = ALL_OPTIONS.get(key)
        in_table = key.rpartition(".")[2] in tables.get(key[: key.find(".") + 1], ())
        if not (option or in_table or key == PROJECT_FILE or key.startswith(("types.", CLIMATES))):
            raise from_newer_release(where, f'the setting "{key}"')
        if option and option.choices and value not in option.choices:
            raise from_newer_release(where, f'{key} = "{value}"')


def _refuse_too_much(text: str, path: Path) -> None:
    """Count what has a limit in a long text before it is parsed, at a second a megabyte."""
    names = list_names(text)
    check_type_names(names, ("types",), str(path))
    check_climate_count(len(names.get(("climates",), ())), str(path))
    if len(text) < _QUICK_LETTERS:
        return
    _, *lists = re.split(r"points *= *\[", re.sub("#.*", "", text))
    check_feature_count(len(lists), str(path))
    for number, rest in enumerate(lists, start=1):
        points = re.split(r"\][\s,]*\]", rest, maxsplit=1)[0].count("[")
        check_point_count(points, f"{path}, feature {number}")


def read_project(path: Path, text: str | None = None) -> dict[str, Any]:
    """Return a project file's checked values. The height map defaults to height.png beside it."""
    text = read_text(path, MAX_TOML_BYTES) if text is None else text
    _refuse_too_much(text, path)
    tables = read_toml(path, text)
    values = check_values(tables, str(path), path.parent)
    values = read_maps_as_before(values, tables.get("format", 1))
    features_of(values, str(path))
    usual = {"maps.height": absolute_path("height.png", path.parent, "", "")}
    return usual | values | {PROJECT_FILE: str(path.absolute())}


def preset_names() -> list[str]:
    return sorted(path.parent.name for path in PRESETS.glob("*/world.toml"))


def read_preset(name: str) -> dict[str, Any]:
    if name not in preset_names():
        raise InputError(f'There is no preset "{name}". {suggestion(name, preset_names())}')
    return read_project(PRESETS / name / "world.toml")


def relocated(name: str) -> str:
    """Return the file to read for a stored path.

    A preset's path that no longer exists means this installation's copy.
    """
    _, found, inner = name.replace("\\", "/").rpartition(f"/{PRESETS.name}/")
    here = PRESETS / inner
    if not (found and os.path.isfile(here)):  # noqa: PTH113
        return name
    is_gone = "/" in inner and not os.path.exists(name)  # noqa: PTH110
    return str(here) if is_gone or os.path.realpath(name) == os.path.realpath(here) else name


def is_preset_file(name: str) -> bool:
    """Return whether a file is among the add-on's presets, which are never written to."""
    return bool(name) and PRESETS in Path(relocated(name)).parents
