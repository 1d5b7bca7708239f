"""Writing new values into maps that are text. Only the cells that differ change.

Each edit is read back, and refused unless it gives the new values.
"""

import math
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.atomic import writing
from ..files.cell_layout import Span, Spans, cut_data, find_cells, replace_cells
from ..files.tables import is_numbering
from ..numerics.arrays import Array
from ..project.dictionary import TerrainType
from ..project.settings import Settings
from .dispersion import Layout, locate_dispersion, parse_dispersion
from .formats import read_raster
from .formats.sidecars import with_sidecars
from .formats.text_grid import is_esri
from .height_map import interpret, levels
from .letter_map import WORD, list_spellings, locate_letters
from .reduce import Size

_CLOSE = 1e-7
"""Values count as the same within this share, so that a trip through float32 changes no cell."""
_DIGITS = re.compile(r"(?:\d(?:[\d.,']|\s(?=\d))*|[.,]\d+)(?:[eE][+-]?\d+)?")


def _refuse(path: Path, remedy: str) -> InputError:
    return InputError(f"{path}: the new values would not read the same in its layout. {remedy}.")


def spell_number(value: float, slack: float, like: str, mark: str) -> str:
    """Return the value within `slack`, with as many decimals as the number `like` or else more."""
    decimals = re.search(r"[.,](\d*)(?:[eE].*)?$", like)
    form = found[0] if (found := re.search(r"(?<=\d)[eE]", like)) else "f"
    spellings = (f"{value:.{n}{form}}" for n in range(len(decimals[1]) if decimals else 0, 40))
    text = next((each for each in spellings if abs(float(each) - value) <= slack), repr(value))
    # 1,234 could be over a thousand.
    is_doubtful = mark == "," and re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text)
    return text.replace(".", mark) + "0" * bool(is_doubtful)


def are_close(a: Array, b: Array) -> Array:
    return np.isclose(a, b, rtol=_CLOSE, atol=1e-12, equal_nan=True)


def _spell_side(metres: float, like: str, mark: str) -> str:
    """Return one side of a dispersion, with the sign and unit of the side `like`."""
    if math.isnan(metres):
        return "-"
    if not (old := _DIGITS.search(like)):
        return _spell_side(metres, "0", mark)
    # Three digits after a mark may be thousands.
    style = old[0] if re.search(r"[.,]\d{1,2}$|[eE]", old[0]) else ""
    number = spell_number(metres + 0.0, 0.9 * _CLOSE * metres, style, mark)
    return like[: old.start()] + number + like[old.end() :]


def _spell_cell(new: Array, old: Array, written: str, usual: str, mark: str) -> str:
    """Return a cell of both sides, in the manner of the `written` one or else the `usual`."""
    if np.isnan(new).all():
        return "-"
    like = written if _DIGITS.search(written) else usual
    if "/" not in like and new[0] == new[1]:
        return _spell_side(new[0], like, mark)
    sides = like.split("/") if "/" in like else [like.lstrip("±+")] * 2
    is_kept = are_close(new, old) & (like == written)
    return "/".join(
        side if is_kept[n] else _spell_side(new[n], side, mark) for n, side in enumerate(sides)
    )


def _list_tiles(mask: Array) -> list[Size]:
    return [(x, y) for y, x in np.argwhere(mask).tolist()]


def _add_rows(lines: list[str], layout: Layout, tiles: Iterable[Size]) -> list[str]:
    """Return a table of tiles with a row of dashes for each of these, after its last row."""
    assert layout.axes
    numbers = sorted(number for own in layout.lines.values() for number in own)
    spans = {number: find_cells(lines[number - 1], layout.separator) for number in numbers}
    counts = is_numbering([lines[n - 1][slice(*spans[n][0])] for n in numbers])
    last, rows = numbers[-1], []
    model = [*lines[: last - 1], lines[last - 1][: len(cut_data(lines[last - 1]).rstrip(" "))]]
    for step, tile in enumerate(tiles, start=1):
        cells = dict.fromkeys(range(len(spans[last])), "-" * (layout.separator == " "))
        cells |= {0: str(int(model[-1][slice(*spans[last][0])]) + step)} if counts else {}
        cells |= {at: str(n + layout.origin) for at, n in zip(layout.axes, tile, strict=True)}
        nearby = {number: spans[number] for number in numbers[-8:]}
        rows.append(replace_cells(model, nearby, {(last, at): c for at, c in cells.items()})[-1])
    return lines[:last] + rows + lines[last:]


def _lengthen(line: str, separator: str, count: int) -> str:
    """Return a table's row with at least this many cells."""
    spans, end = find_cells(line, separator), len(cut_data(line).rstrip(" "))
    more = (" -" if separator == " " else separator) * (count - len(spans))
    return line[:end] + more + line[end:]


def edit_dispersion(text: str, table: Array, path: Path) -> str:
    """Return a dispersion file with this (rows, columns, 2) table. NaN is the type's default."""
    sizes, table = [(table.shape[1], table.shape[0])], table.astype(float)
    layout, lines = locate_dispersion(text, path, sizes), text.split("\n")
    if not (changed := _list_tiles(~are_close(table, layout.table).all(axis=-1))):
        return text
    if unlisted := [tile for tile in changed if tile not in layout.lines]:
        lines = _add_rows(lines, layout, unlisted)
        layout = locate_dispersion("\n".join(lines), path, sizes)
    if not all(tile in layout.lines for tile in changed):
        raise _refuse(path, "Count its x and y from 0")
    for tile in changed if layout.axes else ():
        for n in layout.lines[tile]:
            lines[n - 1] = _lengthen(lines[n - 1], layout.separator, max(layout.columns[tile]) + 1)
    numbers = {number for own in layout.lines.values() for number in own}
    spans = {number: find_cells(lines[number - 1], layout.separator) for number in numbers}

    def cut_cell(number: int, at: int) -> str:
        start, end = spans[number][at] if at < len(spans[number]) else (0, 0)
        return cut_data(lines[number - 1][start:end])

    cells = Counter(cut_cell(layout.lines[tile][0], at[-1]) for tile, at in layout.columns.items())
    usual = next((cell for cell, _ in cells.most_common() if _DIGITS.search(cell)), "")
    new, mark = {}, layout.mark or "."
    for (x, y), number in ((tile, number) for tile in changed for number in layout.lines[tile]):
        columns, value, old = layout.columns[x, y], table[y, x], layout.table[y, x]
        for side, at in enumerate(columns):
            written = cut_cell(number, at)
            if len(columns) == 1:
                new[number, at] = _spell_cell(value, old, written, usual or "0/0", mark)
            elif not are_close(value, old)[side]:
                like = written if _DIGITS.search(written) else usual
                new[number, at] = _spell_side(value[side], like, mark)
    edited = "\n".join(replace_cells(lines, spans, new, layout.separator))
    with suppress(InputError):
        if are_close(parse_dispersion(edited, path, sizes), table).all():
            return edited
    raise _refuse(path, "Write its cells as in 4.5/12, with spaces between them")


def _spell_type(types: Sequence[TerrainType], index: int, like: str, path: Path) -> str:
    """Return a type's letter or name, whichever the cell `like` is, and in its case if it can."""
    kind, known = types[index], list_spellings(types)
    for word in (kind.name, kind.letter) if len(like) > 1 else (kind.letter, kind.name):
        if not (word and WORD.fullmatch(word) and cut_data(word) == word):
            continue
        # A capital that is its type's own letter says nothing of the file's manner.
        is_styled = like not in known and (len(like) > 1) == (len(word) > 1)
        cased = word.upper() if like.isupper() else word.capitalize() if like.istitle() else word
        for each in (cased if is_styled else word, word):
            if known.get(each, known.get(each.casefold())) == index:
                return each
    raise InputError(
        f'{path}: the type "{kind.name}" has no letter, and its name cannot be a cell. Give it '
        "a letter in the dictionary."
    )


def find_letters(line: str, cells: Sequence[str]) -> list[Span]:
    """Return the places of a row's cells, which are its last words or its last word's letters."""
    words = [word.span() for word in WORD.finditer(cut_data(line))]
    if line[slice(*words[-1])] == "".join(cells):
        return [(at, at + 1) for at in range(*words[-1])] if len(cells) > 1 else words[-1:]
    return words[-len(cells) :]


def replace_letters(
    lines: list[str], spans: Spans, new: dict[tuple[int, int], str], spreads: bool = False
) -> list[str]:
    """Replace cells. A row of joined letters gets spaces if it gets a name, or if `spreads`."""
    named = {number for (number, _), cell in new.items() if spreads or len(cell) > 1}
    new = dict(new)
    for number in named:
        row = spans[number]
        for index, (start, end) in enumerate(
            row[:-1] if row[1:] and row[0][1] == row[1][0] else ()
        ):
            new[number, index] = new.get((number, index), lines[number - 1][start:end]) + " "
    return replace_cells(lines, spans, new)


def edit_letters(text: str, type_index: Array, types: Sequence[TerrainType], path: Path) -> str:
    """Return a terrain map of letters with these types. One that has no letter is named."""

    def check_size(columns: int, rows: int) -> None:
        if (rows, columns) != type_index.shape:
            raise InputError(
                f"{path}: it is {columns} x {rows} cells, but the map has {type_index.shape[1]} x "
                f"{type_index.shape[0]}. Make them the same size."
            )

    (found, cells), lines = locate_letters(text, types, path, check_size), text.split("\n")
    numbers, new = list(cells), {}
    spans = {number: find_letters(lines[number - 1], row) for number, row in cells.items()}
    # A name among letters stands for a type that has none, and is no model for the others.
    usual = Counter(cell for row in cells.values() for cell in row).most_common(1)[0][0]
    for x, y in _list_tiles(found != type_index):
        old = cells[numbers[y]][x]
        like = old if types[found[y, x]].letter else usual
        new[numbers[y], x] = _spell_type(types, type_index[y, x], like, path)
    for spreads in (False, True):  # joined letters may happen to spell a name
        edited = "\n".join(replace_letters(lines, spans, new, spreads))
        with suppress(InputError):
            if np.array_equal(locate_letters(edited, types, path, check_size)[0], type_index):
                return edited
    raise _refuse(path, "Put spaces between its cells, and start its other lines with #")


def _read_greys(text: str, settings: Settings, path: Path) -> tuple[Array, Array, Array]:
    """Return a height map's numbers, their greys, and the greys with their gaps filled."""
    with writing(Path("The folder for temporary files")), tempfile.TemporaryDirectory() as folder:
        (copy := Path(folder) / path.name).write_bytes(text.encode())
        try:
            raster = with_sidecars(read_raster(copy, settings), path)
        except InputError as error:
            raise InputError(str(error).replace(str(copy), str(path))) from None
    heights = interpret(raster, settings, path)
    if heights.in_metres:
        raise InputError(
            f"{path}: its numbers are read as metres. If they are greys, set maps.height_unit to "
            '"grey".'
        )
    filled = heights.values
    if settings.height_scale and np.isnan(filled).any():
        metres = levels(heights, settings, path)[0]
        filled = (metres - settings.height_offset) / settings.height_scale
    return raster.values[..., 0], heights.values, filled


def _parse_number(cell: str) -> float:
    """Return a cell's number: NaN if it is empty, and infinity if it is none."""
    try:
        return float(cut_data(cell).replace(",", ".") or "nan")
    except ValueError:
        return math.inf


def _locate_rows(spans: Spans, lines: list[str], numbers: Array) -> Array | None:
    """Return each number's line and cell, if the grid stands as a block among these cells."""
    parsed = {n: [_parse_number(lines[n - 1][a:b]) for a, b in row] for n, row in spans.items()}
    order, (rows, columns) = list(parsed), numbers.shape
    # From the end, since headings and row numbers come first.
    for top in range(len(order) - rows, -1, -1):
        block = order[top : top + rows]
        for left in range(min(len(parsed[n]) for n in block) - columns, -1, -1):
            pairs = zip(block, numbers, strict=True)
            if all(np.array_equal(parsed[n][left:][:columns], row, True) for n, row in pairs):
                return np.stack(np.meshgrid(block, left + np.arange(columns), indexing="ij"), -1)
    return None


def _locate_points(
    text: str, spans: Spans, numbers: Array, settings: Settings, path: Path
) -> Array | None:
    """Return each number's line and cell in a list of points, by reading it with marks for z."""
    lines = text.split("\n")
    for at in reversed(range(min(max(map(len, spans.values())), 8))):
        own = {n: row for n, row in spans.items() if at < len(row)}
        found = {n: _parse_number(lines[n - 1][slice(*row[at])]) for n, row in own.items()}
        marks = {(n, at): str(n) for n, number in found.items() if not math.isinf(number)}
        with suppress(InputError):
            read = _read_greys("\n".join(replace_cells(lines, own, marks)), settings, path)[0]
            places = np.nan_to_num(read).astype(int)
            there = [[found.get(n, math.nan) for n in row] for row in places.tolist()]
            if np.array_equal(there, numbers, equal_nan=True):
                return np.stack([places, np.full_like(places, at)], axis=-1)
    return None


def _locate_greys(
    text: str, numbers: Array, settings: Settings, path: Path
) -> tuple[str, Spans, Array]:
    """Return a height map's separator, its cells, and the line and cell of each number."""
    lines = text.split("\n")
    data = {n: line for n, line in enumerate(lines, start=1) if cut_data(line).strip(',;" \t')}
    for separator in (each for each in "\t;, " if each in text or each == " "):
        spans = {n: find_cells(line, separator) for n, line in data.items()}
        places = _locate_rows(spans, lines, numbers)
        if places is None and is_esri(text) and separator == " ":  # its rows may be wrapped
            cells = [(n, at) for n, row in spans.items() for at in range(len(row))]
            places = np.reshape(cells[-numbers.size :], (*numbers.shape, 2))
        if places is None and len(data) > len(numbers):
            places = _locate_points(text, spans, numbers, settings, path)
        if places is not None:
            return separator, {n: spans[n] for n in np.unique(places[..., 0]).tolist() if n}, places
    raise _refuse(path, "Write it as one line of numbers for each row")


def edit_greys(text: str, greys: Array, settings: Settings, path: Path) -> str:
    """Return a height map of numbers with these greys, where black is 0 and white is 1.

    A cell with no data stays so while it is filled with its grey. If the new numbers would make
    the reader guess another white, all cells are written from 0 to 1.
    """
    numbers, stored, filled = _read_greys(text, settings, path)
    if stored.shape != greys.shape:
        raise InputError(
            f"{path}: it is {stored.shape[1]} x {stored.shape[0]} cells, but the map has "
            f"{greys.shape[1]} x {greys.shape[0]}. Make them the same size."
        )

    def find_wrong(found: Array) -> Array:
        return ~np.isclose(found, greys, rtol=0, atol=_CLOSE, equal_nan=True)

    if not (changed := find_wrong(filled)).any():
        return text
    (separator, spans, places), lines = (
        _locate_greys(text, numbers, settings, path),
        text.split("\n"),
    )
    cells = [lines[n - 1][a:b] for n, row in spans.items() for a, b in row]
    mark = "," if any("," in cell for cell in cells) else "."
    usual = Counter(filter(_DIGITS.search, cells)).most_common(1)[0][0]
    top = np.unravel_index(np.nanargmax(np.abs(stored)), stored.shape)
    white = float(f"{numbers[top] / stored[top]:.12g}") if stored[top] else 1.0

    def write(mask: Array, white: float) -> str:
        new = {}
        for (number, at), grey in zip(places[mask].tolist(), greys[mask].tolist(), strict=True):
            line, span = lines[number - 1], spans[number][at]
            like = line[slice(*span)] if _DIGITS.search(line[slice(*span)]) else usual
            new[number, at] = spell_number(grey * white + 0.0, 0.9 * _CLOSE * white, like, mark)
        return "\n".join(replace_cells(lines, spans, new, separator))

    is_gap, is_there = np.isnan(stored), places[..., 0] > 0
    for mask, scale in ((changed, white), (changed | ~is_gap, 1.0)):
        with suppress(InputError):
            edited = write(mask & is_there, scale)
            wrong = find_wrong(_read_greys(edited, settings, path)[2])
            # A gap is filled from the cells around it, so writing one may move the next.
            while (wrong & is_gap & ~mask).any():
                mask = mask | (wrong & is_gap)
                edited = write(mask & is_there, scale)
                wrong = find_wrong(_read_greys(edited, settings, path)[2])
            if not wrong.any():
                return edited
    raise _refuse(path, "Save it as a PNG, and choose that as the height map")
