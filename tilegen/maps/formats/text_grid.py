"""Heights as text: ESRI ASCII grids, and plain rows of numbers."""

import re
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...files.limits import MAX_GRID_BYTES, MAX_LINES, MAX_POINT_BYTES, MAX_POINT_LINES
from ...files.tables import PLAIN, is_numbering, without_comment
from ...files.text import lines_of, read_head, read_text
from ...numerics.arrays import Array
from .earth import System, like_degrees, placed
from .points import gridded
from .raster import Raster, SizeCheck
from .sidecars import system_beside

_Read = Callable[[int], str]
"""Returns the whole text, given the most bytes that its file may have."""
_CHUNK = 2**20
_KEY = re.compile(r"\s*([a-z_]+)[ \t]+(\S+)[ \t]*\n", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan|inf)", re.IGNORECASE | re.ASCII)
_AXES = [
    rf"((point|pos|coord|utm)_?)?({names})(_?(m|ft|deg|coord|coordinate))?"
    for names in (
        "x|lon|long|lng|longitude|east|easting",
        "y|lat|latitude|north|northing",
        "z|h|height|elev|elevation|alt|altitude",
    )
]
"""What headings call the three columns of points."""
_LABEL = r"\w?id|objectid|index|n|no|nr|number|point|name|label|code|class|type"


def _floats(words: list[str], where: str) -> Array:
    try:
        return np.array(words, float)
    except ValueError:
        wrong = next((word for word in words if not _NUMBER.fullmatch(word)), words[0])
        raise InputError(f'{where}: cannot read "{wrong[:40]}". Write a number there.') from None


def numbers(text: str, path: Path) -> Array:
    """Parse all the numbers in a long text, in chunks, since each word takes 60 bytes meanwhile."""
    parts, start = [np.empty(0)], 0
    while start < len(text):
        gap = re.compile(r"\s|$").search(text, min(start + _CHUNK, len(text)))
        end = gap.end() if gap else len(text)
        parts.append(_floats(text[start:end].replace(",", ".").split(), str(path)))
        start = end
    return np.concatenate(parts)


def is_esri(head: str) -> bool:
    return bool(re.match(r"\s*(ncols|nrows)\s", head, re.IGNORECASE))


def _esri_header(text: str, path: Path) -> tuple[dict[str, float], int]:
    header, end = {}, 0
    while (line := _KEY.match(text, end)) and not _NUMBER.fullmatch(line[1]):
        header[line[1].lower()] = float(
            _floats([line[2].replace(",", ".")], f"{path}, {line[1]}")[0]
        )
        end = line.end()
    for key in ("ncols", "nrows"):
        if not (0 < header.get(key, 0) < 2**31 and header[key].is_integer()):
            raise InputError(f"{path}: its header needs {key}, a whole number. Export it again.")
    return header, end


def _esri_placed(raster: Raster, header: dict[str, float], path: Path) -> Raster:
    east, north = (header.get(key, header.get("cellsize", 0)) for key in ("dx", "dy"))
    x, y = (header.get(f"{a}llcorner", header.get(f"{a}llcenter", 0)) for a in "xy")
    if not (east > 0 and north > 0):
        return raster
    system = system_beside(path) or System(in_degrees=like_degrees((east, 0, x, 0, 0, y), 0.2))
    # Its origin is the south-west corner, or the middle of the cell there.
    x, y = x - east / 2 * ("xllcenter" in header), y - north / 2 * ("yllcenter" in header)
    return placed(replace(raster, values=raster.values[::-1]), (east, 0, x, 0, north, y), system)


def _read_esri(path: Path, check_size: SizeCheck, head: str, read: _Read) -> Raster:
    header = _esri_header(head, path)[0]
    columns, rows = int(header["ncols"]), int(header["nrows"])
    check_size(columns, rows)
    text = read(MAX_GRID_BYTES)
    values = numbers(text[_esri_header(text, path)[1] :], path)
    if len(values) != columns * rows:
        raise InputError(
            f"{path}: it holds {len(values):,} numbers, but its header says {columns} x {rows}. "
            "Export it again."
        )
    grid, no_data = values.reshape(rows, columns, 1), header.get("nodata_value")
    return _esri_placed(Raster(grid, in_metres=True, no_data=no_data), header, path)


def _separator(line: str) -> str | None:
    """Return the separator of a line's cells, or None for spaces.

    If spaces separate the numbers, a comma between digits is a decimal mark.
    """
    if found := next((each for each in "\t;" if each in line.strip()), None):
        return found
    words = line.replace('"', "").split()
    decimal = len(words) > 1 and not any(
        word.endswith(",") or word.startswith(",") for word in words
    )
    return "," if "," in re.sub(r'"[^"]*"', "", line) and not decimal else None


def _with_points(line: str, separator: str | None) -> str:
    """Return the text without quotes, and with points for decimal commas."""
    if '"' in line:
        line = re.sub(r'"[^"\n]*"', lambda quoted: quoted[0][1:-1].replace(",", "."), line)
    return line if separator == "," else line.replace(",", ".")


def _cells(line: str, separator: str | None) -> list[str]:
    line = _with_points(line, separator)
    return [cell.strip() for cell in line.split(separator)] if separator else line.split()


def _data_lines(text: str, path: Path, most: int) -> tuple[dict[int, str], list[str]]:
    """Return the lines of numbers by line number, and notes on doubtful lines left out.

    Comments are dropped, as are titles and remarks before and after the numbers.
    """
    bare = enumerate(map(without_comment, lines_of(text, path, most)), start=1)
    lines = {n: line for n, line in bare if line.strip(',;" \t')}

    def share(line: str) -> float:
        words = [word for word in re.split(r'[\s,;"]+', line[:200]) if word]
        return sum(bool(_NUMBER.fullmatch(word)) for word in words) / max(len(words), 1)

    first, last = (
        next((n for n in each if share(lines[n]) > 0.6), 0) for each in (lines, reversed(lines))
    )
    around = {n: lines.pop(n) for n in [n for n in lines if not first <= n <= last]}
    doubtful = [n for n, line in around.items() if share(line) > 0]
    notes = [f"line {n} is taken for a title or remark, and not read" for n in doubtful[:3]]
    return lines, notes


def _is_decimal(mark: str, lines: dict[int, str]) -> bool:
    """Return whether the mark stands anywhere that one for thousands could not."""
    pattern = re.compile(rf"{mark}(?!\d{{3}}\b)\d|(\b0|\d{{4}}){mark}\d")
    return any(map(pattern.search, lines.values()))


def _refuse_thousands(lines: dict[int, str], separator: str | None, path: Path) -> None:
    """Raise if a mark could be for thousands, unless another number shows that it is decimal.

    A point is doubted only among decimal commas.
    """
    sign = '"' if separator == "," else ","
    with_commas = {number: line for number, line in lines.items() if sign in line}
    if separator == ",":
        with_commas = {n: " ".join(re.findall(r'"([^"]*)"', e)) for n, e in with_commas.items()}
    name, mark, doubted = "comma", ",", with_commas
    if _is_decimal(mark, doubted):
        name, mark, doubted = "point", r"\.", lines
        if _is_decimal(mark, doubted):
            return
    for number, line in doubted.items():
        if found := re.search(rf"\d+{mark}\d{{3}}", line):
            raise InputError(
                f'{path}, line {number}: the {name} in "{found[0]}" could mark thousands or '
                "decimals. Write no thousands mark, and a point for decimals."
            )


def _without_numbering(grid: Array) -> Array:
    """Drop a spreadsheet's column and row numbers, which are known by their empty corner."""
    labels = (
        ["" if np.isnan(each) else f"{each:g}" for each in line] for line in (grid[0], grid[:, 0])
    )
    framed = min(grid.shape) > 1 and all(not line[0] and is_numbering(line[1:]) for line in labels)
    return grid[1:, 1:] if framed else grid


def _split_heading(line: str, separator: str | None) -> list[str]:
    """Return a heading's names in lower case, without their units."""
    line = re.sub(r"\(.*?\)|\[.*?\]", "", line.lower())
    cells = line.split(separator) if separator and separator in line else re.findall(r"\w+", line)
    return ["_".join(re.findall(r"[^\W_]+", cell)) for cell in cells]


def _named_columns(
    head: list[str], cells: list[str], separator: str | None, path: Path
) -> list[int] | None:
    """Return which columns are x, y and z, if a heading says that the rows are points.

    Raise InputError if it names no heights.
    """
    for number, line in enumerate(head, start=1):
        names = _split_heading(line, separator)
        x, y, z = (
            [n for n, name in enumerate(names) if re.fullmatch(each, name)] for each in _AXES
        )
        if not (x and y and len([*filter(None, cells)]) <= len(names)) or len(
            [*filter(None, names)]
        ) > len(cells):
            continue
        others = [
            n
            for n, name in enumerate(names)
            if name and n not in (*x, *y) and not re.fullmatch(_LABEL, name)
        ]
        z = [n for n in z if names[n] == "z"] or z or (others if len(others) == 1 else [])
        if z:
            return [x[0], y[0], z[0]]
        if without_comment(line).strip() or not others:  # or else it is a remark on a grid
            raise InputError(
                f"{path}, line {number}: these are points with an x and a y, but no column is "
                "named as their height. Add one, and head it z."
            )
    return None


def _refuse_bare_places(grid: Array, path: Path) -> None:
    """Raise if two columns are every pairing of some x and y, as no map two pixels wide is."""
    counts = [len(np.unique(column)) for column in grid.T] if grid.shape[1] == 2 else [0]
    if min(counts) > 2 and np.prod(counts) == len(grid) == len(np.unique(grid, axis=0)):
        raise InputError(
            f"{path}: these are points with an x and a y, but no height. Add a z to each."
        )


def _points(lines: list[str], separator: str | None, columns: Any) -> Array | None:
    """Parse these columns, or else lines of three numbers. Return None if they are not that."""
    parts = []
    for start in range(0, len(lines), MAX_LINES):
        own = _with_points("\n".join(lines[start : start + MAX_LINES]), separator).split("\n")
        try:
            parts.append(np.loadtxt(own, delimiter=separator, usecols=columns, ndmin=2))
        except ValueError:
            return None
    return np.concatenate(parts) if all(each.shape[1] == 3 for each in parts) else None


def _no_points(lines: dict[int, str], separator: str | None, path: Path) -> InputError:
    """Return the error for a list of points that gave no grid. Raise one if a line is at fault."""
    for number, line in islice(lines.items(), MAX_LINES):
        _floats([*_cells(line, separator), "", ""][:3], f"{path}, line {number}")
    return InputError(
        f"{path}: these are not points on an even grid, each once, as x, y and z on a line. "
        "Make such a grid of them with gdal_grid, or rename the file if it is rows of heights."
    )


def _read_number_grid(path: Path, check_size: SizeCheck, head: str, read: _Read) -> Raster:
    """Read heights written as rows of numbers, or as x, y and z points. Empty cells are NaN."""
    is_narrow = head.count("\n") > 4096 // 100
    text = read(MAX_POINT_BYTES if is_narrow else MAX_GRID_BYTES)
    text = text if text.isascii() else text.translate(PLAIN)
    lines, notes = _data_lines(text, path, MAX_POINT_LINES if is_narrow else MAX_LINES)
    del text
    if not lines:
        raise InputError(
            f"{path}: this is not a picture or a grid of numbers that tilegen knows. "
            "Save it as a PNG, or as one line of numbers for each row."
        )
    first, last = next(iter(lines.values())), next(reversed(lines.values()))
    separator = _separator(last)
    _refuse_thousands(lines, separator, path)
    top, heading = next(iter(lines)), _cells(first, separator)
    if is_numbering(heading) and len(heading) == len(_cells(last, separator)) - 1:
        heading = ["", *heading]  # R and pandas leave out the corner
    width = len(heading)
    is_list = path.suffix.lower() == ".xyz" or len(lines) > MAX_LINES
    named = _named_columns(head.splitlines()[: top - 1], heading, separator, path)
    columns = named or ([0, 1, 2] if is_list else None)
    points = _points([*lines.values()], separator, columns) if columns or width == 3 else None
    if points is not None and (raster := gridded(points, path, check_size, bool(columns))):
        return replace(raster, notes=(*raster.notes, *notes))
    if named or (columns and len(lines) > 3 * width):
        raise _no_points(lines, separator, path)
    if width == 3 and len(lines) > 32:
        notes.append("it is read as three columns of heights, since as points they fill no grid")
    framed = not heading[0] and min(width, len(lines)) > 1
    check_size(width - framed, len(lines) - framed)
    rows = []
    for number, line in lines.items():
        if len(cells := heading if number == top else _cells(line, separator)) != width:
            raise InputError(
                f"{path}, line {number}: it has {len(cells)} numbers, but the first row has "
                f"{width}. Give every row as many, and start any other line with #."
            )
        rows.append(_floats([cell or "nan" for cell in cells], f"{path}, line {number}"))
    grid = np.array(rows)
    used = np.flatnonzero(~np.isnan(grid).all(axis=0))
    grid = _without_numbering(grid[:, used[0] : used[-1] + 1] if len(used) else grid)
    _refuse_bare_places(grid, path)
    for name, edge in (("row", grid[0]), ("column", grid[:, 0])):
        if len(edge) > 2 and is_numbering([f"{each:g}" for each in edge]):
            notes.append(f"its first {name} counts up, but is read as heights. If not, remove it")
    check_size(grid.shape[1], grid.shape[0])
    return Raster(grid[..., None], notes=tuple(notes))


def read_text_grid(path: Path, check_size: SizeCheck, unsaved: str | None) -> Raster:
    """Read heights as text from the file, or from the `unsaved` text that stands in for it."""

    def read(most_bytes: int) -> str:
        return read_text(path, most_bytes) if unsaved is None else unsaved

    head = read_head(path) if unsaved is None else unsaved[:4096]
    return (_read_esri if is_esri(head) else _read_number_grid)(path, check_size, head, read)
