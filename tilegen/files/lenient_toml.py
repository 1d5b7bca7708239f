"""Reading project and dictionary files, and repairing the slips that people make in TOML."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError
from .limits import MAX_TOML_BYTES
from .text import lines_of, read_text

_ASSIGNMENT = re.compile(r"""(\s*(?:[\w .-]|"[^"]*"|'[^']*')+=)\s*(.*)""")
_SOUND = re.compile(r'|\[[\w.]+\]|\w+ = ("[^"\\]*"|-?\d+\.\d+)', re.ASCII)
_LONGEST_REPAIRED = 1000
_CURLY = str.maketrans("\u201c\u201d\u201e\u2018\u2019", '"""\'\'')
_COLOR_KEY = re.compile(r"(colou?r|ground|rock)\s*=$", re.IGNORECASE)
_PATH_KEY = re.compile(
    r"(height|terrain|dispersion|dictionary|texture|library)\s*=$", re.IGNORECASE
)
_UNQUOTED_HEADER = re.compile(r"\s*\[\s*([\w-]+(?: [\w-]+)+|\w*[^\x00-\x7f]\w*)\s*\]\s*(#.*)?")
_LONG_LETTERS = 2**15
_LINE_START = re.compile(r"^[ \t]*+(?:\[([^][,\n]++)\][ \t]*(?:#|$)|([^][=#{\n]++)=)", re.MULTILINE)
_NO_QUOTES = str.maketrans("", "", "\"' \t")
_SYNONYMS = {"colour": "color", "unknown_colours": "unknown_colors"}


def _parses(line: str) -> bool:
    try:
        tomllib.loads(line)
    except (tomllib.TOMLDecodeError, RecursionError, ValueError):
        return False
    return True


def _with_literal_backslashes(value: str) -> str:
    """Requote a path to keep its backslashes: in "maps\\terrain.png" nobody means a tab."""
    text = re.match(r'"([^"]*)"\s*(#.*)?$', value)
    if text and "\\" in re.sub(r"\\\\|\\u[0-9a-fA-F]{4}|\\U00[01][0-9a-fA-F]{5}", "", text[1]):
        return json.dumps(text[1], ensure_ascii=False)
    return value


def find_bare_value(rest: str) -> str:
    """Return an unquoted value, given what follows the equals sign and its spaces."""
    return re.split(r"\s+#", rest, maxsplit=1)[0].strip()


def _repaired_value(key: str, value: str) -> str:
    """Return the value as TOML, mending unquoted text, yes and no, and decimal commas."""
    bare = find_bare_value(value)
    if _PATH_KEY.search(key):
        value = _with_literal_backslashes(value)
    if _COLOR_KEY.search(key) and re.fullmatch(r"(#|0x)?\w+", bare):
        return f'"{bare}"'  # 808080 would be a decimal number, and #808080 a comment
    if _parses(f"key = {value}") or not bare or bare[0] in "[{\"'":
        return value
    if "dispersion" in key.lower() and re.fullmatch(r"\d+,\d+", bare):
        return value  # a pair or a decimal: let TOML refuse it
    if bare.lower() in ("true", "false", "yes", "no", "on", "off"):
        return str(bare.lower() in ("true", "yes", "on")).lower()
    may_be_thousands = re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", bare)
    if re.fullmatch(r"[+-]?\d*[.,]\d*", bare) and not may_be_thousands:
        return repr(float(bare.replace(",", "."))) if re.search(r"\d", bare) else value
    return json.dumps(bare, ensure_ascii=False)


def straighten_signs(line: str) -> str:
    """Return the line with plain quotes, spaces and minuses, if it needs them. No letter moves."""
    if line.isascii() or len(line) > _LONGEST_REPAIRED or _parses(line):
        return line
    return line.translate(_CURLY).replace("\xa0", " ").replace("\u2212", "-")


def repair_line(line: str) -> str:
    """Return the line with curly quotes, spaces in names and a malformed value put right."""
    if len(line) > _LONGEST_REPAIRED or _SOUND.fullmatch(line):
        return line
    line = straighten_signs(line)
    if header := _UNQUOTED_HEADER.fullmatch(line):
        return f'["{header[1]}"]'
    if not (assignment := _ASSIGNMENT.fullmatch(line)):
        return line
    key = assignment[1].strip()
    if '"' not in key and "'" not in key:
        key = re.sub(r"(?<=\w) +(?=\w)", "_", key)
    return f"{key} {_repaired_value(key, assignment[2])}"


def read_toml(path: Path, text: str | None = None) -> dict[str, Any]:
    """Return a file's tables, with its format's number under `format`: 1 unless it says."""
    lines = lines_of(read_text(path, MAX_TOML_BYTES) if text is None else text, path)
    try:
        tables = tomllib.loads("\n".join(map(repair_line, lines)))
    except (tomllib.TOMLDecodeError, RecursionError, ValueError) as error:
        raise InputError(
            f"{path}: {error}. Write TOML: key = value, with text in quotes and / in paths."
        ) from None
    keys = [key for key in tables if key.lower() == "format"]
    if len(keys) > 1:
        raise InputError(f"{path}: format is given twice. Remove one.")
    number = tables.pop(keys[0]) if keys else 1
    return tables | {"format": int(number) if number in tuple("123456789") else number}


def list_names(text: str) -> dict[tuple[str, ...], set[str]]:
    """Return the names in each table of a long text, in lower case, and none for a short one.

    It goes by the lines' starts alone, to refuse too many of them long before they could be parsed.
    """
    names: dict[tuple[str, ...], set[str]] = defaultdict(set)
    table, is_long = "", len(text) > _LONG_LETTERS
    for header, key in _LINE_START.findall(text.lower() if is_long else ""):
        table = f"{header}." if header else table
        parts = tuple((header or table + key).translate(_NO_QUOTES).split("."))
        for depth, name in enumerate(parts):
            names[parts[:depth]].add(name)
    return names


def plain_key(key: str) -> str:
    """Return a key's standard spelling: lower case, with underscores, and `color` for `colour`."""
    word = re.sub(r"[ -]", "_", key.strip().lower())
    return _SYNONYMS.get(word, word)


def with_plain_keys(table: Mapping[str, Any], where: str) -> dict[str, Any]:
    """Return the table with `plain_key` applied at every depth. Refuse keys that then collide."""
    result: dict[str, Any] = {}
    for key, value in table.items():
        if plain_key(key) in result:
            raise InputError(f'{where}: "{key}" is given twice. Remove one.')
        inner = isinstance(value, Mapping)
        result[plain_key(key)] = with_plain_keys(value, where) if inner else value
    return result
