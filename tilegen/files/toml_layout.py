"""Finding where each header, key and value stands in a file that `lenient_toml.py` reads.

Libraries that keep a file's layout refuse the slips that our reader mends.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import InputError
from .lenient_toml import find_bare_value, read_toml, repair_line, straighten_signs
from .toml_spelling import Keys

_QUOTED = r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_KEY = re.compile(rf"""((?:[^"'=\n]|{_QUOTED})+)=[^\S\n]*""")
_HEADER = re.compile(rf"""\s*\[((?:[^"'\]\n]|{_QUOTED})+)\]""")
_SCALAR = re.compile(
    rf""""{{3}}(?:[^\\]|\\[\s\S])*?"{{3,5}}|'{{3}}[\s\S]*?'{{3,5}}|{_QUOTED}"""
    r"|[^\s,\]}#]+(?: \d\d:[^\s,\]}#]+)?"
)
_GAP = re.compile(r"(?:[\s,]|#.*)*")


@dataclass
class Entry:
    """A header, a key with its value, or an item of a list. Places count letters of the text."""

    keys: Keys
    """From the top of the file, as they are written."""
    start: int
    value_start: int
    end: int
    value: Any = None
    """None for a header."""
    items: list["Entry"] = field(default_factory=list)
    """What a list or an inline table holds, or the assignments under a header."""

    @property
    def is_table(self) -> bool:
        return self.value is None or isinstance(self.value, dict)

    def walk(self) -> Iterator["Entry"]:
        """Yield it and every key within it."""
        yield self
        for item in self.items if self.is_table else ():
            yield from item.walk()


def _match(pattern: re.Pattern[str], text: str, at: int = 0) -> re.Match[str]:
    if not (found := pattern.match(text, at)):
        raise LookupError
    return found


def _parse_keys(text: str) -> Keys:
    if re.fullmatch(r"[\w.-]+", text.strip()):
        return tuple(text.strip().split("."))
    keys, table = [], tomllib.loads(f"{text} = 0")
    while table:
        ((key, table),) = table.items()
        keys.append(key)
    return tuple(keys)


def _look_up(table: Any, keys: Keys) -> Any:
    for key in keys:
        table = table[key]
    return table


def _scan_value(text: str, keys: Keys, start: int, value_start: int, value: Any) -> Entry:
    if text[value_start] not in "[{":
        return Entry(keys, start, value_start, _match(_SCALAR, text, value_start).end(), value)
    items: list[Entry] = []
    at = value_start + 1
    while text[at := _match(_GAP, text, at).end()] not in "]}":
        if isinstance(value, dict):
            own = _parse_keys((key := _match(_KEY, text, at))[1])
            items.append(_scan_value(text, keys + own, at, key.end(), _look_up(value, own)))
        else:
            items.append(_scan_value(text, keys, at, at, value[len(items)]))
        at = items[-1].end
    return Entry(keys, start, value_start, at + 1, value, items)


def _scan_assignment(text: str, start: int, line: str, above: Keys, tables: Any) -> Entry:
    key, mended = _match(_KEY, line), repair_line(line)
    mended_key, rest = _match(_KEY, mended), line[key.end() :]
    keys, at = above + _parse_keys(mended_key[1]), start + key.end()
    value = _look_up(tables, ("format",) if [*map(str.lower, keys)] == ["format"] else keys)
    if mended[mended_key.end() :] == rest:
        return _scan_value(text, keys, start, at, value)
    length = rest.index('"', 1) + 1 if rest.startswith('"') else len(find_bare_value(rest))
    return Entry(keys, start, at, at + length, value)


def find_line_end(text: str, at: int) -> int:
    """Return where the next line starts, or else where the text ends."""
    return text.find("\n", at) + 1 or len(text)


def list_comments(text: str, entry: Entry) -> list[str]:
    """Return the comments between the items of a value that has several lines."""
    if entry.value is None or text[entry.value_start] not in "[{":
        return []
    found, at = [], entry.value_start
    for item in entry.items:
        found += re.findall("#.*", text[at : item.start]) + list_comments(text, item)
        at = item.end
    return found + re.findall("#.*", text[at : entry.end])


def scan_toml(text: str, path: Path) -> list[Entry]:
    """Return the file's sections: the keys at its top, and then each header with its keys."""
    tables, sections, at = read_toml(path, text), [Entry((), 0, 0, 0)], 0
    text = "\n".join(map(straighten_signs, text.split("\n")))
    try:
        while at < len(text):
            line = text[at : find_line_end(text, at)].removesuffix("\n")
            if line.lstrip().startswith("["):
                keys = _parse_keys(_match(_HEADER, repair_line(line))[1])
                sections.append(Entry(keys, at, at, at := at + _match(_HEADER, line).end()))
            elif line.strip() and not line.lstrip().startswith("#"):
                entry = _scan_assignment(text, at, line, sections[-1].keys, tables)
                sections[-1].items.append(entry)
                at = entry.end
            at = find_line_end(text, at)
    except (LookupError, TypeError, ValueError, RecursionError):
        number = text.count("\n", 0, at) + 1
        raise InputError(
            f"{path}, line {number}: tilegen cannot change a file with this line. Write it as "
            "[table] or as key = value."
        ) from None
    return sections
