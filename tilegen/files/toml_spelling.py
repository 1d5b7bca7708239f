"""Spelling keys and values as TOML that `lenient_toml.py` reads back as they were."""

import json
import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

Keys = tuple[str, ...]
"""The way from the top of a file to a table or value."""

_WIDTH = 96
_LONGEST_LIST = 800
"""Longer lists are broken into lines, so that a moved point changes only one."""


class Verbatim(str):
    """A value that is TOML already."""


def _escape_letter(letter: str) -> str:
    return f"\\u{ord(letter):04x}" if ord(letter) < 2**16 else f"\\U{ord(letter):08x}"


def escape_to_ascii(spelt: str) -> str:
    """Return keys or values that were spelt here with escapes for all that is not ASCII."""
    return re.sub(r"[^\x00-\x7f]", lambda letter: _escape_letter(letter[0]), spelt)


def _spell_text(text: str) -> str:
    # In a path, the reader takes every short escape but \\ for a backslash between folders.
    letters = (c if c.isprintable() and c != '"' else _escape_letter(c) for c in text)
    return '"' + "".join("\\\\" if each == "\\" else each for each in letters) + '"'


def spell_keys(keys: Iterable[str]) -> str:
    return ".".join(key if re.fullmatch(r"[\w-]+", key, re.A) else _spell_text(key) for key in keys)


def spell_assignment(keys: Iterable[str], value: Any) -> str:
    return f"{spell_keys(keys)} = {spell_value(value)}"


def spell_value(value: Any) -> str:
    if isinstance(value, str):
        return value if isinstance(value, Verbatim) else _spell_text(value)
    if isinstance(value, Mapping):
        return "{ " + ", ".join(spell_assignment([k], v) for k, v in value.items()) + " }"
    if not isinstance(value, list | tuple):
        return json.dumps(value)
    items = [spell_value(each) for each in value]
    if len(line := ", ".join(items)) <= _LONGEST_LIST:
        return f"[{line}]"
    count = max(_WIDTH // (max(map(len, items)) + 2), 1)
    rows = (", ".join(items[at : at + count]) + ",\n" for at in range(0, len(items), count))
    return f"[\n{textwrap.indent(''.join(rows), '    ')}]"


def spell_table(keys: Keys, table: Mapping[str, Any]) -> str:
    """Return a table's header, unless it is the top one, and a line for each of its values."""
    header = f"[{spell_keys(keys)}]\n" if keys else ""
    return header + "".join(f"{spell_assignment([key], value)}\n" for key, value in table.items())
