"""Merging the comments and titles of three versions of a text, by the data that they stand at."""

import re
from collections.abc import Hashable, Mapping
from typing import NamedTuple


class Place(NamedTuple):
    """The lines of a row or a key, counted from 0."""

    first: int
    last: int
    data_end: int
    """Where the spaces before the last line's comment start."""


class Version(NamedTuple):
    lines: list[str]
    places: Mapping[Hashable, Place]
    """In the order of the text."""

    def list_remarks(self) -> dict[Hashable, tuple[list[str], str]]:
        """Return the lines above each place and the comment after it. None has the last lines."""
        remarks, at = {}, 0
        for name, place in self.places.items():
            remarks[name] = self.lines[at : place.first], self.lines[place.last][place.data_end :]
            at = place.last + 1
        return remarks | {None: (self.lines[at:], "")}


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _merge_lines(base: list[str], other: list[str], own: list[str]) -> list[str]:
    """Return `own` with the other's changes. If both changed, only comments are merged."""
    if other in (base, own) or own == base:
        return other if own == base else own
    kept = [line for line in own if line in other or line not in base or not _is_comment(line)]
    added = [line for line in other if _is_comment(line) and line not in base and line not in own]
    # The last line of a text is the empty one after its last line end.
    at = len(kept) - (kept[-1:] == [""] == other[-1:])
    return kept[:at] + added + kept[at:]


def _merge_comments(base: str, other: str, own: str) -> str:
    if other.strip() in (base.strip(), own.strip()):
        return own
    return other if own.strip() == base.strip() else own + other


def carry_remarks(base: Version, other: Version, own: Version) -> str:
    """Return the text `own`, with the changes that `other` made to the remarks of `base`."""
    before, theirs, ours = base.list_remarks(), other.list_remarks(), own.list_remarks()
    old, kept = (set(re.findall("#.*", "\n".join(each.lines))) for each in (base, other))
    removed = old - kept
    lines, known = [], {*base.lines, *own.lines}
    # New comments on what `own` lacks go above whatever follows.
    strays, waiting = dict[Hashable, list[str]](), list[str]()
    for name, (above, _) in theirs.items():
        if name in ours:
            strays[name], waiting = waiting, []
        else:
            waiting += [line for line in above if _is_comment(line) and line not in known]
    for name, (above, comment) in ours.items():
        if name in theirs:
            old_above, old_comment = before.get(name, ([], ""))
            above = strays[name] + _merge_lines(old_above, theirs[name][0], above)
            comment = _merge_comments(old_comment, theirs[name][1], comment)
        left = [line for line in above if line.lstrip() not in removed]
        # The blank lines around a removed comment go with it.
        lines += left if left == above or any(left) else theirs.get(name, (left, ""))[0]
        if place := own.places.get(name):
            lines += own.lines[place.first : place.last]
            lines.append(own.lines[place.last][: place.data_end] + comment)
    return "\n".join(lines)


def list_lost(base: Version, other: Version, merged: str) -> list[str]:
    """Return the remarks that are new in `other`, and that the merged text lacks."""
    old, new = (
        {line.strip() for above, end in each.list_remarks().values() for line in (*above, end)}
        for each in (base, other)
    )
    return sorted(remark for remark in new - old if remark not in merged)
