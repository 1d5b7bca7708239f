"""Merging two versions of a map that is text, cell by cell, without settings or types."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..files.cell_layout import Spans, cut_data, find_cells, replace_cells
from ..files.limits import MAX_TILES_IN_REGIONS, MAX_TYPES
from ..files.remarks import Place, Version, carry_remarks, list_lost
from ..files.tables import SEPARATORS, numbered_lines
from ..project.dictionary import default_types
from ..project.dispersion_cell import decimal_mark, parse_cell
from .dispersion import locate_dispersion, measure_table, parse_dispersion
from .letter_map import WORD
from .text_editing import are_close, edit_dispersion, find_letters, replace_letters, spell_number

_NUMBER = r"(?:[-+±]?(?:\d+(?:[.,' ]\d{3})*(?:[.,]\d+|\.)?|[.,]\d+)(?:e[+-]?\d+)?(?: ?m)?|-|nan)"
_CELL = re.compile(rf"{_NUMBER}(?: */ *{_NUMBER})?", re.IGNORECASE)


class Merged(NamedTuple):
    text: str
    clashes: list[str]
    """The places that both changed differently."""
    lost: Sequence[str] = ()
    """The new titles and comments of `ours` that found no place."""
    is_plainly_a_map: bool = True
    """Any text has words, which may pass for the names of types."""


class _Grid(NamedTuple):
    lines: list[str]
    spans: Spans
    separator: str | None
    """None for letters and names."""
    mark: str = ""

    def list_cells(self) -> list[list[str]]:
        data = {number: cut_data(self.lines[number - 1]) for number in self.spans}
        return [[data[n][start:end] for start, end in row] for n, row in self.spans.items()]

    def list_values(self) -> list[list[Any]]:
        """Return the cells so that all spellings of a number are equal."""
        parse = cache(partial(_parse_sides, mark=self.mark)) if self.separator else str
        return [[*map(parse, row)] for row in self.list_cells()]

    def make_version(self) -> Version:
        return _make_version(self.lines, dict(enumerate(self.spans)))


def _make_version(lines: list[str], numbers: Mapping[Any, int]) -> Version:
    places: dict[Hashable, Place] = {
        name: Place(n - 1, n - 1, len(cut_data(lines[n - 1]).rstrip(" ")))
        for name, n in sorted(numbers.items(), key=lambda item: item[1])
    }
    return Version(lines, places)


def _parse_sides(cell: str, mark: str) -> tuple[float | None, ...] | str:
    """Return a cell's two sides, with None for a dash. A label stays as it is."""
    try:
        sides = parse_cell(re.sub(" */ *", "/", cell), "", mark)
    except InputError:
        try:
            sides = (number := float(cell.replace(",", ".") or "nan"), number)
        except ValueError:
            return cell
    return tuple(None if math.isnan(side) else side for side in sides)


def _find_numbers(lines: list[str], data: Mapping[int, str], separator: str) -> tuple[int, _Grid]:
    """Return how well the separator splits the lines into numbers, and the grid that it gives."""
    spans = {number: find_cells(line, separator) for number, line in data.items()}
    cells = {n: [data[n][a:b] for a, b in row if a < b] for n, row in spans.items()}
    is_number = {cell: bool(_CELL.fullmatch(cell)) for cell in set().union(*cells.values())}
    counts = {n: sum(is_number[cell] for cell in row) for n, row in cells.items()}
    rows = [n for n, count in counts.items() if count > len(cells[n]) / 2]
    rows = [n for n in data if rows and rows[0] <= n <= rows[-1] and counts[n]]
    width = max((at + 1 for n in rows for at, (a, b) in enumerate(spans[n]) if a < b), default=0)
    mark = decimal_mark(cell for n in rows for cell in cells[n] if is_number[cell])
    fit = sum(3 * counts[n] - 2 * len(cells[n]) for n in rows)
    return fit, _Grid(lines, {n: spans[n][:width] for n in rows}, separator, mark)


def _find_letters(lines: list[str], data: Mapping[int, str]) -> _Grid:
    rows = {}
    for number, line in data.items():
        words = WORD.findall(line)
        words = words[1:] if words and words[0].isdigit() > words[-1].isdigit() else words
        is_joined = len(words) == 1 and words[0].casefold() not in default_types()
        if words:
            rows[number] = list(words[0]) if is_joined else words
    # Titles have another width. Where there are as many of them as of rows, they come first.
    widths = Counter(len(row) for row in reversed(rows.values()))
    full = [number for number, row in rows.items() if len(row) == widths.most_common(1)[0][0]]
    spans = {
        n: find_letters(lines[n - 1], row) for n, row in rows.items() if full[0] <= n <= full[-1]
    }
    return _Grid(lines, spans, None)


def _find_grid(text: str, path: Path) -> _Grid:
    lines, data = text.split("\n"), numbered_lines(text, path)
    present = (each for each in SEPARATORS if each == " " or any(each in d for d in data.values()))
    fit, numbers = max((_find_numbers(lines, data, each) for each in present), key=lambda f: f[0])
    # A map of letters may have one row of numbers, as its heading.
    letters = _find_letters(lines, data)
    is_heading = len(numbers.spans) == 1 and len(letters.spans.keys() - numbers.spans) > 1
    is_heading = is_heading and max(letters.spans) > max(numbers.spans)
    return numbers if fit > 0 and not is_heading else letters


def _is_plainly_a_map(grid: _Grid) -> bool:
    cells = grid.list_cells()
    if grid.separator:
        return len(cells) + 8 >= sum(bool(cut_data(line).strip()) for line in grid.lines)
    words, count = {cell for row in cells for cell in row}, sum(map(len, cells))
    is_even = len(cells) > 1 and len(set(map(len, cells))) == 1
    is_known = all(len(word) == 1 or word.casefold() in default_types() for word in words)
    return is_even and len(words) <= MAX_TYPES and (is_known or len(words) <= count / 4)


def _find_white(values: list[list[Any]]) -> int:
    """Return 0 for shares of white, and 1 or 2 for what may be greys of 8 or 16 bits."""
    sides = (side for row in values for cell in row if isinstance(cell, tuple) for side in cell)
    top = max(filter(None, sides), default=0)
    return (top > 2) + (top > 255)


def _is_rescaled(before: list[list[Any]], after: list[list[Any]]) -> bool:
    """Return whether a grid's numbers went to another range, so that no cell of the old fits."""
    pairs = [pair for rows in zip(before, after, strict=True) for pair in zip(*rows, strict=True)]
    pairs = [(old, new) for old, new in pairs if isinstance(old, tuple) and any(old)]
    is_all_new = len(pairs) > 1 and all(old != new for old, new in pairs)
    return is_all_new and _find_white(before) != _find_white(after)


def _respell(cell: str, value: Any, source: _Grid, target: _Grid) -> str:
    """Return a cell of one grid as another's separator and decimal mark need it."""
    if (source.separator, source.mark) == (target.separator, target.mark) or isinstance(value, str):
        return cell
    if value == (None, None):
        return cell or "nan"
    sides = value if "/" in cell else value[:1]
    mark = target.mark or "."
    return "/".join("-" if side is None else spell_number(side, 0, "", mark) for side in sides)


def _refuse_sizes(path: Path) -> InputError:
    return InputError(
        f"{path}: its two versions differ in size or kind, and cannot be merged. Keep one of them."
    )


def _merge_grids(texts: list[str], path: Path) -> Merged:
    base, ours, theirs = grids = [_find_grid(text, path) for text in texts]
    old, mine, merged = values = [grid.list_values() for grid in grids]
    kinds = {(not g.separator, *map(len, v)) for g, v in zip(grids, values, strict=True)}
    if len(kinds) > 1 or not old:
        raise _refuse_sizes(path)
    if old not in (mine, merged) and (_is_rescaled(old, mine) or _is_rescaled(old, merged)):
        raise InputError(
            f"{path}: one version has all its numbers in another range, so the two cannot be "
            "merged. Keep one of them."
        )
    new, clashes, cells = {}, [], ours.list_cells()
    for y, number in enumerate(theirs.spans):
        for x, value in enumerate(mine[y]):
            if value in (old[y][x], merged[y][x]):
                continue
            if merged[y][x] == old[y][x]:
                new[number, x], merged[y][x] = _respell(cells[y][x], value, ours, theirs), value
            else:
                clashes.append(f"line {number}, cell {x + 1}")
    if theirs.separator:
        lines = replace_cells(theirs.lines, theirs.spans, new, theirs.separator)
    else:
        lines = replace_letters(theirs.lines, theirs.spans, new)
    versions = [grid.make_version() for grid in (base, ours, theirs._replace(lines=lines))]
    for text in (carry_remarks(*versions), "\n".join(lines)):
        if _find_grid(text, path).list_values() == merged:
            lost = list_lost(versions[0], versions[1], text)
            return Merged(text, clashes, lost, all(map(_is_plainly_a_map, grids)))
    raise InputError(f"{path}: the merged cells would read otherwise. Keep one of its versions.")


def _merge_tables(texts: list[str], size: tuple[int, int], path: Path) -> Merged:
    """Merge tables of tiles. Their x and y are compared as written, whatever they count from."""
    if size[0] * size[1] > 4 * MAX_TILES_IN_REGIONS:
        raise InputError(f"{path}: it lists a tile far outside any map. Correct its x and y.")

    def make_version(text: str) -> Version:
        lines = locate_dispersion(text, path, [size]).lines
        numbers = {(tile, k): n for tile, own in lines.items() for k, n in enumerate(own)}
        return _make_version(text.split("\n"), numbers)

    old, mine, theirs = (parse_dispersion(text, path, [size]) for text in texts)
    by_us, by_them = (~are_close(each, old).all(axis=-1) for each in (mine, theirs))
    merged = np.where(by_them[..., None], theirs, mine)
    clashing = np.argwhere(by_us & by_them & ~are_close(mine, theirs).all(axis=-1))
    clashes = [f"tile ({x}, {y})" for y, x in clashing.tolist()]
    bare = edit_dispersion(texts[2], merged, path)
    base, ours, own = map(make_version, (*texts[:2], bare))
    text = carry_remarks(base, ours, own)
    with suppress(InputError):
        if are_close(parse_dispersion(text, path, [size]), merged).all():
            return Merged(text, clashes, list_lost(base, ours, text))
    return Merged(bare, clashes, list_lost(base, ours, bare))


def _make_blank(text: str, path: Path) -> str:
    """Return dashes in the shape of a dispersion file, which is what having none means."""
    grid = _find_grid(text, path)
    if not grid.separator or measure_table(text, path):
        raise InputError(f"{path}: both versions added it, with other cells. Keep one of them.")
    return "".join(" ".join("-" * len(row)) + "\n" for row in grid.spans.values())


def merge_cells(base: str, ours: str, theirs: str, path: Path) -> Merged:
    """Merge as `merge_text_maps` does, and name the places where `theirs` won."""
    if base in (ours, theirs) or ours == theirs:
        return Merged(ours if theirs == base else theirs, [])
    texts = [base or _make_blank(ours, path), ours, theirs]
    sizes = [size for text in texts if (size := measure_table(text, path))]
    if len(sizes) == len(texts):
        return _merge_tables(texts, (max(x for x, _ in sizes), max(y for _, y in sizes)), path)
    if sizes:
        raise _refuse_sizes(path)
    return _merge_grids(texts, path)


def merge_text_maps(base: str, ours: str, theirs: str, path: Path) -> tuple[str, int]:
    """Merge two versions of a dispersion file, a grid of letters or a grid of heights.

    Return `theirs` with the cells and comments that only `ours` changed, and the number of cells
    that both changed differently. Raise InputError if both changed it and the sizes differ.
    """
    merged = merge_cells(base, ours, theirs, path)
    return merged.text, len(merged.clashes)
