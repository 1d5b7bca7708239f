"""Setting, adding and removing keys in TOML text, so that all else stays as it was written."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from .toml_layout import Entry, find_line_end, list_comments, scan_toml
from .toml_spelling import Keys, Verbatim, spell_assignment, spell_table, spell_value

_SORTED = (("tiles",), ("features",))
"""Their tables are added in order, so that two people seldom add one at the same line."""


@dataclass
class _Item:
    """A piece of a list or inline table."""

    text: str
    gap: str
    """The spaces and comments that follow it, less the comma."""
    comma: str = ","


class _Brackets:
    """A list or an inline table that is put together again, item by item."""

    def __init__(self, text: str, entry: Entry) -> None:
        starts = [*(item.start for item in entry.items), entry.end - 1]
        self.pieces = [_Item(text[entry.value_start], text[entry.value_start + 1 : starts[0]], "")]
        self.closing, self.old = text[entry.end - 1], []
        self.ends_in_comma = False
        for item, following in zip(entry.items, starts[1:], strict=True):
            gap = text[item.end : following]
            comma = re.match(r"(?:\s|#.*\n)*,", gap)
            self.ends_in_comma = bool(comma)
            self.old.append(_Item("", gap[comma.end() :], comma[0]) if comma else _Item("", gap))
        inner = [each.gap for each in self.old[:-1]] or [self.pieces[0].gap or " "]
        is_upright = all("\n" in gap for gap in inner)
        self.usual_gap = inner[-1][inner[-1].rindex("\n") :] if is_upright else " "

    def keep(self, index: int, text: str) -> None:
        self.pieces.append(_Item(text, self.old[index].gap, self.old[index].comma))

    def drop(self, index: int) -> None:
        before, gap = self.pieces[-1], self.old[index].comma[:-1] + self.old[index].gap
        if "#" in gap:
            before.gap += gap.lstrip(" \t")
        elif "#" in before.gap and index == len(self.old) - 1:
            before.gap = before.gap.rstrip(" \t") + gap.rpartition("\n")[2]
        elif "#" not in before.gap and (index == len(self.old) - 1 or "\n" in gap):
            before.gap = gap

    def add(self, text: str) -> None:
        before = self.pieces[-1]
        if len(self.pieces) == 1:
            self.pieces.append(_Item(text, self.usual_gap if self.old else before.gap))
            return
        comments, _, indent = before.gap.rpartition("\n")
        if "#" in comments:
            self.pieces.append(_Item(text, f"\n{indent}"))
            before.gap = comments + (self.usual_gap if "\n" in self.usual_gap else "\n    ")
        else:
            self.pieces.append(_Item(text, before.gap))
            before.gap = self.usual_gap

    def join(self) -> str:
        if not self.ends_in_comma:
            self.pieces[-1].comma = self.pieces[-1].comma[:-1]
        return "".join(each.text + each.comma + each.gap for each in self.pieces) + self.closing


def _round_like(new: Any, old: Any) -> Any:
    """Return whole numbers without a point, if the old ones have none."""
    if isinstance(new, list | tuple) and isinstance(old, list) and old:
        return [_round_like(each, old[min(n, len(old) - 1)]) for n, each in enumerate(new)]
    return int(new) if type(old) is int and isinstance(new, float) and new.is_integer() else new


def _freeze(value: Any) -> Any:
    return tuple(map(_freeze, value)) if isinstance(value, list | tuple) else value


def _nest(values: Mapping[Keys, Any]) -> dict[str, Any]:
    tables: dict[str, Any] = {}
    for keys, value in values.items():
        inner = tables
        for key in keys[:-1]:
            inner = inner.setdefault(key, {})
        inner[keys[-1]] = value
    return tables


class Document:
    """TOML text to change. Keys are given as `standardise` spells them, one for each written."""

    def __init__(self, text: str, path: Path, standardise: Callable[[Keys], Keys]) -> None:
        self.lacks_last_end = bool(text) and not text.endswith("\n")
        self.text = text + "\n" * self.lacks_last_end
        self.sections = scan_toml(self.text, path)
        entries = [entry for section in self.sections for entry in section.walk()]
        self.standard = {entry.keys: standardise(entry.keys) for entry in entries}
        self.values = {self.standard[each.keys]: each for each in entries if not each.is_table}
        """The entries that are no tables."""

    def change(self, changes: Mapping[Keys, Any], spell: Callable[[str], str] = str) -> str:
        """Return the text with these values. None removes a value, or a table and all within it.

        All new text goes through `spell`.
        """
        text = _Change(self, changes, spell).make_text()
        return text.removesuffix("\n") if self.lacks_last_end else text


class _Change:
    def __init__(
        self, document: Document, changes: Mapping[Keys, Any], spell: Callable[[str], str]
    ) -> None:
        self.text, self.sections = document.text, document.sections
        self.standard, self.changes, self.spell = document.standard, changes, spell
        self.replaced: list[tuple[int, int, str]] = []
        self.inline: dict[Keys, dict[Keys, Any]] = defaultdict(dict)
        """What to add to inline tables, by their written keys."""
        self.filled: set[Keys] = set()
        """The written keys of the sections that get a new line."""
        self.new_tables: dict[int, list[str]] = defaultdict(list)
        self._add({k: v for k, v in changes.items() if v is not None and k not in document.values})

    def _is_removed(self, entry: Entry) -> bool:
        keys = self.standard[entry.keys]
        return any(self.changes.get(keys[:n], ...) is None for n in range(1, len(keys) + 1))

    def _find_top(self, entry: Entry) -> int:
        """Return where the comments right above an entry start, unless they begin the file."""
        at = entry.start
        while at and self.text[(above := self.text.rfind("\n", 0, at - 1) + 1) : at].strip():
            if not self.text[above:at].lstrip().startswith("#"):
                break
            at = above
        return at or entry.start

    def _find_bottom(self, section: Entry) -> int:
        """Return where the next section's comments start."""
        after = next((each for each in self.sections[1:] if each.start >= section.end), None)
        return self._find_top(after) if after else len(self.text)

    def _add(self, new: Mapping[Keys, Any]) -> None:
        """Put new keys into the innermost table that the file has for them."""
        # Later ones win: a table that only longer headers imply, a dotted group, a header or {}.
        homes: dict[Keys, tuple[Keys, Entry | None]] = {}
        for section in self.sections:
            for n in range(len(section.keys)):
                homes[self.standard[section.keys][:n]] = section.keys[:n], None
        for table in (e for section in self.sections for e in section.walk() if e.is_table):
            for item in table.items:
                for n in range(len(table.keys) + 1, len(item.keys)):
                    homes[self.standard[item.keys][:n]] = item.keys[:n], table
            homes[self.standard[table.keys]] = table.keys, table
        groups: dict[Keys, dict[Keys, Any]] = defaultdict(dict)
        for keys, value in new.items():
            depth = max(n for n in range(len(keys)) if keys[:n] in homes)
            groups[keys[:depth]][keys[depth:]] = value
        tables: dict[tuple[Keys, Keys], dict[str, Any]] = defaultdict(dict)
        for above, values in groups.items():
            written, host = homes[above]
            if above in _SORTED:
                values = dict(sorted(values.items(), key=lambda item: item[0][0]))
            for keys, value in self._add_to(host, above, written, values).items():
                tables[above + keys[:-1], written + keys[:-1]][keys[-1]] = value
        for (keys, written), own in tables.items():
            self.new_tables[self._place_table(keys)].append(self.spell(spell_table(written, own)))

    def _add_to(
        self, host: Entry | None, above: Keys, written: Keys, values: dict[Keys, Any]
    ) -> dict[Keys, Any]:
        """Add values to the table `above` as its kin are written. Return any that need headers."""
        if host is None:
            return values
        depth, prefix = len(above), written[len(host.keys) :]
        kin = [item for item in host.items if item.keys[:depth] == written]
        plain = [item for item in kin if len(item.keys) == depth + 1 and not item.is_table]
        left = {}
        if host.value is None and not prefix and (plain or not kin or not above):
            left = {keys: value for keys, value in values.items() if len(keys) > 1}
            values = {keys: value for keys, value in values.items() if len(keys) == 1}
        elif not (kin and len(kin[-1].keys) > depth + 1):
            values = {(key,): value for key, value in _nest(values).items()}
        if host.value is not None:
            self.inline[host.keys] |= {prefix + keys: value for keys, value in values.items()}
            return left
        for keys, value in values.items():
            self.filled.add(host.keys)
            line = self.spell(spell_assignment(prefix + keys, value)) + "\n"
            if not kin:
                at = find_line_end(self.text, host.end) if above else self._find_bottom(host)
                self.replaced.append((at, at, line))
                continue
            later = (item for item in kin if self.standard[item.keys][depth] > keys[0])
            following = next(later, None) if above in _SORTED else None
            last = (plain if plain and len(keys) == 1 else kin)[-1]
            at = self._find_top(following) if following else find_line_end(self.text, last.end)
            own = self.text[last.start : last.value_start]
            self.replaced.append((at, at, own[: len(own) - len(own.lstrip(" \t"))] + line))
        if values and not (kin or above) and (at := self._find_bottom(host)) < len(self.text):
            self.replaced.append((at, at, "\n"))
        return left

    def _place_table(self, keys: Keys) -> int:
        """Return where a new header goes: among those that share the most keys with it."""
        for depth in range(len(keys), 0, -1):
            kin = [
                each for each in self.sections if self.standard[each.keys][:depth] == keys[:depth]
            ]
            if not kin:
                continue
            if depth == len(keys) or keys[:depth] in _SORTED:
                for each in kin:
                    if self.standard[each.keys] > keys:
                        return self._find_top(each)
            return self._find_bottom(kin[-1])
        return len(self.text)

    def _spell_list(self, entry: Entry, new: list[Any]) -> str:
        brackets = _Brackets(self.text, entry)
        matcher = SequenceMatcher(None, _freeze(entry.value), _freeze(new), autojunk=False)
        for _, first, end, new_first, new_end in matcher.get_opcodes():
            for step in range(max(end - first, new_end - new_first)):
                old_at, new_at = first + step, new_first + step
                if new_at >= new_end:
                    brackets.drop(old_at)
                elif old_at >= end:
                    brackets.add(self.spell(spell_value(new[new_at])))
                else:
                    brackets.keep(old_at, self._spell_over(entry.items[old_at], new[new_at]))
        return brackets.join()

    def _spell_over(self, entry: Entry, new: Any) -> str:
        """Return the text of a value that replaces an entry's."""
        old = self.text[entry.value_start : entry.end]
        if isinstance(new, Verbatim):
            return new
        if _freeze(new) == _freeze(entry.value) and type(new) is not bool:
            return old
        new = _round_like(new, entry.value)
        is_long = "\n" not in old and "\n" in spell_value(new)
        if isinstance(new, list) and isinstance(entry.value, list) and not is_long:
            return self._spell_list(entry, new)
        return self.spell(spell_value(new))

    def _spell_entry(self, entry: Entry) -> str | None:
        """Return a key and its value as they are to be, or None if they go."""
        if self._is_removed(entry):
            return None
        key, keys = self.text[entry.start : entry.value_start], self.standard[entry.keys]
        if not entry.is_table and keys in self.changes:
            return key + self._spell_over(entry, self.changes[keys])
        if not entry.is_table:
            return self.text[entry.start : entry.end]
        brackets = _Brackets(self.text, entry)
        for index, item in enumerate(entry.items):
            if (text := self._spell_entry(item)) is None:
                brackets.drop(index)
            else:
                brackets.keep(index, text)
        for keys, value in self.inline[entry.keys].items():
            brackets.add(self.spell(spell_assignment(keys, value)))
        return key + brackets.join() if len(brackets.pieces) > 1 or not entry.items else None

    def _remove_lines(self, entry: Entry) -> bool:
        """Remove an entry but for its comments. Return whether it has any."""
        end = find_line_end(self.text, entry.end)
        comments = list_comments(self.text, entry) + re.findall("#.*", self.text[entry.end : end])
        line = self.text[entry.start : entry.end]
        indent = line[: len(line) - len(line.lstrip(" \t"))]
        self.replaced.append((entry.start, end, "".join(f"{indent}{c}\n" for c in comments)))
        return bool(comments)

    def _change_section(self, section: Entry, bottom: int) -> None:
        is_empty = section.keys not in self.filled
        for entry in section.items:
            if (text := self._spell_entry(entry)) is None:
                self._remove_lines(entry)
            else:
                # The comments within a part that went have no other place than above.
                above = (f"{c}\n" for c in list_comments(self.text, entry) if c not in text)
                self.replaced.append((entry.start, entry.end, "".join(above) + text))
                is_empty = False
        if not (section.keys and is_empty and (section.items or self._is_removed(section))):
            return
        ends = [section.end, *(item.end for item in section.items)]
        starts = [*(item.start for item in section.items), bottom]
        has_comment = (
            self._find_top(section) < section.start
            or any("#" in self.text[a:b] for a, b in zip(ends, starts, strict=True))
            or any(list_comments(self.text, item) for item in section.items)
        )
        if self._is_removed(section) or not has_comment:
            self._remove_lines(section)
        if not has_comment:
            self.replaced.append((find_line_end(self.text, ends[-1]), bottom, ""))

    def make_text(self) -> str:
        bottoms = [*map(self._find_top, self.sections[1:]), len(self.text)]
        for section, bottom in zip(self.sections, bottoms, strict=True):
            self._change_section(section, bottom)
        # A line that is added where a section ends goes above the tables that are added there.
        steps = [(start, end, False, new) for start, end, new in self.replaced]
        steps += [(at, at, True, "\n".join(tables)) for at, tables in self.new_tables.items()]
        pieces, at = ["\n\n"], 0
        for start, end, is_table, new in sorted(steps, key=lambda step: step[:3]):
            pieces += filter(None, [self.text[at:start]])
            if is_table:
                is_apart = "".join(pieces[-2:]).endswith("\n\n")
                new = "\n" * (not is_apart) + new + "\n" * (start < len(self.text))
            pieces += filter(None, [new])
            at = max(at, end)
        text = "".join(pieces[1:]) + self.text[at:]
        # The blank line above a last table goes with it.
        last_ends = self.text[len(self.text.rstrip("\n")) :] or "\n"
        return text.rstrip("\n") + last_ends if text.strip("\n") else text
