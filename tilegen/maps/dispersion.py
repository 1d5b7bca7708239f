"""The dispersion file: a grid of cells, a grid with two columns a tile, or a table of tiles.

It is read with every separator that it holds. The map's size rules out nearly all wrong readings;
if two are left that differ, the file is refused as ambiguous.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..files.limits import MAX_TILES
from ..files.tables import SEPARATORS, is_numbering, numbered_lines, split_cells
from ..numerics.arrays import Array
from ..project.dispersion_cell import decimal_mark, format_cell, looks_like_cell, parse_cell
from .reduce import Size

Rows = dict[int, list[str]]
"""Cells by line number."""

_HEADINGS = {
    **dict.fromkeys(("x", "col", "column"), "x"),
    **dict.fromkeys(("y", "row"), "y"),
    **dict.fromkeys(("below", "down", "minus"), "below"),
    **dict.fromkeys(("above", "up", "plus"), "above"),
    **dict.fromkeys(("dispersion", "below/above"), "both"),
}
_NUMBERS_A_TILE = 12
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|mean|average|max|min)(imum)?:?", re.IGNORECASE
)


class Layout(NamedTuple):
    """A dispersion file's values, and where they stand."""

    table: Array
    lines: dict[Size, list[int]]
    """The numbers of the lines that give each tile, by its (x, y)."""
    columns: dict[Size, tuple[int, ...]]
    """Which cell of those lines is the tile's, or which two are its below and above."""
    mark: str
    axes: tuple[int, int] | None = None
    """In a table of tiles, which cells are x and y."""
    origin: int = 0
    """What a table counts x and y from."""
    separator: str = " "


class _Cells:
    """A parser for one file's cells, which finds their decimal mark and caches each spelling."""

    def __init__(self, rows: Rows, path: Path) -> None:
        self.path = path
        spellings = {cell for cells in rows.values() for cell in cells}
        self.mark = decimal_mark(filter(looks_like_cell, spellings))
        self._known: dict[str, tuple[float, float]] = {}

    def read(self, text: str, line: int, cell: int) -> tuple[float, float]:
        if text not in self._known:
            where = f"{self.path}, line {line}, cell {cell}"
            self._known[text] = parse_cell(text, where, self.mark)
        return self._known[text]


def _heading(cell: str) -> str | None:
    """Return what a heading stands for: "x", "y", "below", "above", "both" or None."""
    name = re.sub(r"[(\[].*|^(tile|pixel)[ _]|[ _]m$", "", cell.lower()).strip()
    side = re.fullmatch(r"(below|above)[ _.]?\d+", name)
    return side[1] if side else _HEADINGS.get(name)


def _table_columns(cells: list[str]) -> dict[str, int] | None:
    """Return the columns' indices by meaning if the row is a table's heading, or else None."""
    names = [_heading(cell) for cell in cells if not re.fullmatch(r"[(\[].*", cell)]
    found = {name: index for index, name in enumerate(names) if name}
    whole = {"x", "y"} <= found.keys() and ("both" in found or {"below", "above"} <= found.keys())
    return found if whole else None


def _find_heading(rows: Rows) -> int | None:
    return next((line for line, cells in rows.items() if _table_columns(cells[:50])), None)


def _has_unheaded_numbers(rows: Rows, start: int) -> bool:
    """Return whether a table's rows begin with numbers for which its heading has no cell."""
    body = [cells for line, cells in rows.items() if line > start]
    has_one_more = {len(cells) for cells in body} == {len(rows[start]) + 1}
    return has_one_more and is_numbering([cells[0] for cells in body])


def _read_table(rows: Rows, start: int, size: Size, path: Path) -> Layout:
    """Read a table with one tile to a row, whose heading is on line `start`.

    Tiles that it does not list, and empty cells, are NaN and so take their type's default.
    """
    columns, parser = _table_columns(rows[start]) or {}, _Cells(rows, path)
    if _has_unheaded_numbers(rows, start):
        columns = {name: at + 1 for name, at in columns.items()}
        rows = rows | {start: ["", *rows[start]]}
    listed: dict[Size, tuple[int, tuple[float, float]]] = {}
    lines: dict[Size, list[int]] = {}
    names = ("below", "above") if {"below", "above"} <= columns.keys() else ("both",)
    for line, cells in rows.items():
        of = {name: cells[at] if at < len(cells) else "" for name, at in columns.items()}
        place = [re.fullmatch(r"(\d{1,9})([.,]0*)?", of[axis], re.ASCII) for axis in "xy"]
        if line <= start or not any(place) or (_SUMMARY.fullmatch(cells[0]) and not all(place)):
            continue
        if not (place[0] and place[1]):
            if not looks_like_cell(cells[0]) and len(cells) < len(columns):
                continue  # a remark that happens to hold a number
            raise InputError(f"{path}, line {line}: x and y must be whole numbers. Correct them.")
        if len(cells) > len(rows[start]):
            raise InputError(
                f"{path}, line {line}: it has more cells than the heading. Remove the rest, or "
                "write decimals with a point."
            )
        sides = [of[name] for name in names]
        column = columns.get("below", columns.get("both", 0)) + 1
        value = parser.read("/".join(side or "-" for side in sides), line, column)
        lines.setdefault(tile := (int(place[0][1]), int(place[1][1])), []).append(line)
        first, other = listed.setdefault(tile, (line, value))
        if not np.array_equal(value, other, equal_nan=True):
            raise InputError(f"{path}, line {line}: line {first} is for the same tile. Remove one.")
    if not listed:
        raise InputError(f"{path}, line {start}: no tile follows this heading. List some.")
    keys = np.array(list(listed))
    from_one = int(keys.min() == 1 and (keys == size).any())
    table = np.full((size[1], size[0], 2), np.nan)
    for (x, y), (line, value) in listed.items():
        if x - from_one >= size[0] or y - from_one >= size[1]:
            raise InputError(
                f"{path}, line {line}: tile ({x}, {y}) is outside the map of {size[0]} x "
                f"{size[1]}. Count x and y from 0 at the top left."
            )
        table[y - from_one, x - from_one] = value
    lines = {(x - from_one, y - from_one): own for (x, y), own in lines.items()}
    places = dict.fromkeys(lines, tuple(columns[name] for name in names))
    return Layout(table, lines, places, parser.mark, (columns["x"], columns["y"]), from_one)


def _data_rows(rows: Rows) -> Rows:
    """Drop titles, headings and remarks: rows that are mostly words or stray from the grid."""
    shares = {n: sum(map(looks_like_cell, cells)) / len(cells) for n, cells in rows.items()}
    widths = Counter(len(rows[n]) for n, share in shares.items() if share >= 0.5)
    usual = widths.most_common(1)[0][0] if widths else 0
    full = [n for n, share in shares.items() if share >= 0.5 and len(rows[n]) == usual]

    def is_data(n: int, cells: list[str]) -> bool:
        if _SUMMARY.fullmatch(cells[0]) or not shares[n]:
            return False
        return full[0] <= n <= full[-1] or (shares[n] == 1 and (n > full[0] or len(cells) > 2))

    return {n: cells for n, cells in rows.items() if is_data(n, cells)} if full else rows


def _unframed(rows: Rows, size: Size | None, headed: bool) -> Rows:
    """Drop empty columns in front, and a spreadsheet's column and row numbers."""
    (_, heading), *rest = rows.items()
    numbers = [cell for cell in heading[not looks_like_cell(heading[0]) :] if cell]
    one_more = len(rows) == size[1] + 1 if size else not looks_like_cell(heading[0])
    # Two numbers count up by chance too often, unless an empty corner speaks for them.
    unlike_the_rest = len(numbers) > 2 or all("/" in cells[-1] for _, cells in rest)
    telling = len(numbers) < len(heading) or (
        unlike_the_rest and heading not in dict(rest).values()
    )
    numbered = one_more and telling and (is_numbering(numbers) or is_numbering(numbers[::2]))
    if numbered and len(rows) > 1:
        rows = dict(rest)
    margin = min(next(i for i, cell in enumerate(cells) if cell) for cells in rows.values())
    rows = {n: cells[margin:] for n, cells in rows.items()}
    labels = [cells[0] for cells in rows.values()]
    width = max(map(len, rows.values()))
    spare = width != 2 * size[0] and width in (size[0] + 1, 2 * size[0] + 1) if size else numbered
    worded = not any(looks_like_cell(label) or "/" in label for label in labels)
    counted = is_numbering(labels) and (headed or numbered or len(labels) > 2)
    if width > 1 and ((worded and (spare or not size)) or (spare and counted)):
        return {n: cells[1:] for n, cells in rows.items()}
    return rows


def _read_grid(everything: Rows, size: Size | None, path: Path) -> Layout:
    """Read a grid with one cell, or two columns, to a tile."""
    rows = _data_rows(everything)
    rows = _unframed(rows, size, headed=min(everything) < min(rows))
    parser, first = _Cells(rows, path), next(iter(rows.values()))
    columns, count = size or (len(first), len(rows))
    paired = len(first) == 2 * columns and not any("/" in cell for cell in first)
    headings = [_heading(c) for n, cells in everything.items() if n not in rows for c in cells]
    swapped = paired and [h for h in headings if h in ("below", "above")][-2:] == ["above", "below"]
    table: list[list[tuple[float, float]]] = []
    for line, cells in rows.items():
        if len(table) == count:
            raise InputError(
                f"{path}, line {line}: there are {len(rows)} rows, but the map has {count}. "
                "Remove the extra ones, or start them with #."
            )
        if paired and len(cells) == 2 * columns:
            pairs = zip(cells[swapped::2], cells[1 - swapped :: 2], strict=True)
            cells = ["/".join(pair) for pair in pairs]
        elif paired:
            cells = [*cells, ""]
        table.append([parser.read(cell, line, n) for n, cell in enumerate(cells, start=1)])
        if len(cells) != columns:
            raise InputError(
                f"{path}, line {line}: there are {len(cells)} cells, but the map is {columns} "
                "pixels wide. Write one cell for each pixel, or two numbers."
            )
    if len(table) < count:
        skipped = [str(n) for n in everything if n not in rows][:5]
        aside = f" (line {', '.join(skipped)} was taken for a title or remark)" if skipped else ""
        raise InputError(
            f"{path}: it ends after {len(table)} rows{aside}, but the map has {count}. "
            "Write one line for each row of pixels."
        )
    lines, places = {}, dict[Size, tuple[int, ...]]()
    for y, (line, cells) in enumerate(rows.items()):
        margin = len(everything[line]) - len(cells)
        for x in range(columns):
            pair = margin + 2 * x + swapped, margin + 2 * x + 1 - swapped
            lines[x, y], places[x, y] = [line], pair if paired else (margin + x,)
    return Layout(np.array(table), lines, places, parser.mark)


def _read(rows: Rows, size: Size | None, path: Path) -> Layout:
    for line, cells in islice(rows.items(), 20):
        if "above/below" in map(str.lower, cells):
            raise InputError(f"{path}, line {line}: cells are below/above. Swap their two numbers.")
    start = _find_heading(rows)
    if start is not None and size is not None:
        return _read_table(rows, start, size, path)
    for line, cells in islice(rows.items(), 20):
        if len(cells) < 9 and {"x", "y"} <= {_heading(cell) for cell in cells}:
            raise InputError(f"{path}, line {line}: a table needs x, y, below and above. Add them.")
    return _read_grid(rows, size, path)


def _splittings(text: str, path: Path) -> dict[str, Rows]:
    """Split the text with each separator that it holds. Return the results, likeliest first."""
    lines = {n: re.sub(r"(?<! ) */ *", "/", line) for n, line in numbered_lines(text, path).items()}
    found = {}
    for separator in SEPARATORS:
        if separator == " " or any(separator in line for line in lines.values()):
            rows = {n: split_cells(line, separator) for n, line in lines.items()}
            if rows := {n: cells for n, cells in rows.items() if cells}:
                found[separator] = rows
    if not found:
        raise InputError(f"{path}: it holds no cells. Write one line for each row of pixels.")

    def fit(separator: str) -> int:
        sample = (cell for cells in islice(found[separator].values(), 40) for cell in cells[:40])
        return sum(-1 if looks_like_cell(cell) or _heading(cell) else 2 for cell in sample if cell)

    return {separator: found[separator] for separator in sorted(found, key=fit)}


def parse_dispersion(text: str, path: Path, sizes: Sequence[Size | None]) -> Array:
    """Parse a dispersion file into (rows, columns, 2) metres below and above the level.

    NaN marks where the type's default applies. The result has the first of `sizes` that fits, where
    None stands for any size.
    """
    return locate_dispersion(text, path, sizes).table


def measure_table(text: str, path: Path) -> Size | None:
    """Return a size that holds a table of tiles if it counts from 0, or None for any other text."""
    for rows in _splittings(text, path).values():
        start = _find_heading(rows)
        if start is None:
            continue
        columns = _table_columns(rows[start]) or {}
        body = [cells for line, cells in rows.items() if line > start]
        shift, ends = _has_unheaded_numbers(rows, start), []
        for at in (columns[axis] + shift for axis in "xy"):
            found = (re.match(r"\d{1,9}", "".join(cells[at : at + 1]), re.ASCII) for cells in body)
            ends.append(max((int(each[0]) for each in found if each), default=0) + 1)
        return ends[0], ends[1]
    return None


def locate_dispersion(text: str, path: Path, sizes: Sequence[Size | None]) -> Layout:
    """Parse a dispersion file as `parse_dispersion` does, and tell where each tile stands."""
    most = max(size[0] * size[1] if size else MAX_TILES for size in sizes)
    if next(islice(re.finditer(r"[\d.-]+", text), _NUMBERS_A_TILE * most + 10_000, None), None):
        raise InputError(
            f"{path}: it holds far more numbers than {most:,} tiles need. Check that it is the "
            "right file."
        )
    splittings, errors = _splittings(text, path), []
    for size in sizes:
        readings = {}
        for separator, rows in splittings.items():
            try:
                readings[SEPARATORS[separator]] = _read(rows, size, path)._replace(
                    separator=separator
                )
            except InputError as error:
                errors.append(error)
            if readings and size is None:
                break
        if not readings:
            continue
        (likeliest, first), *others = readings.items()
        for name, other in others:
            if not np.array_equal(other.table, first.table, equal_nan=True):
                raise InputError(
                    f"{path}: it fits the map with {likeliest} or with {name} between its cells, "
                    "and the two differ. Write cells as in 4.5/12, with spaces between them."
                )
        return first
    raise errors[0]


def format_dispersion(table: Array) -> str:
    """Return a (rows, columns, 2) table as a grid of cells in aligned columns."""
    cells = [[format_cell(*cell) for cell in row] for row in table.tolist()]
    width = max(len(cell) for row in cells for cell in row)
    return "".join(" ".join(f"{cell:<{width}}" for cell in row).rstrip() + "\n" for row in cells)
