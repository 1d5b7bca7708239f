"""The dispersion file: one line per map row, one `below/above` cell per pixel."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .limits import MAX_METRES

_NUMBER = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d+)?"
_CELL = re.compile(rf"([+-]?{_NUMBER}|-)(?:/(\+?{_NUMBER}|-))?", re.ASCII)
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# What word processors and spreadsheets put in place of a space, a minus or a quote.
_PLAIN = str.maketrans("\xa0\u202f\u2212\u2013\u2014\u201c\u201d", '  ---""')


def _metres(text: str, where: str) -> float:
    if text == "-":
        return math.nan
    if _THOUSANDS_OR_DECIMALS.fullmatch(text):
        raise InputError(
            f'{where}: the comma in "{text}" could mark thousands or decimals. '
            f"Write {text.replace(',', '')} or {text.replace(',', '.')}."
        )
    metres = abs(float(text.replace(",", ".")))
    if metres > MAX_METRES:
        raise InputError(f"{where}: {text} is too large. Use {MAX_METRES:.0f} m at most.")
    return metres


def parse_cell(text: str, where: str) -> tuple[float, float]:
    """Metres below and above the level; NaN where the type's default applies."""
    match = _CELL.fullmatch(text)
    if not match or (match[2] is None and text.startswith("-") and text != "-"):
        raise InputError(
            f'{where}: cannot read "{text[:40]}". Write the metres below/above the level as in '
            "4/12, one number for both, or - for the type's default."
        )
    return _metres(match[1], where), _metres(match[2] or match[1], where)


def cell_text(value: object) -> str:
    """A cell from what TOML may hold for one: text, a number, or a list of two."""
    parts = value if isinstance(value, list) else str(value).split("/")
    return "/".join(str(part).strip() for part in parts)


def format_cell(below: float, above: float) -> str:
    sides = ["-" if math.isnan(side) else f"{side:.10g}" for side in (below, above)]
    return "-" if sides == ["-", "-"] else "/".join(sides)


def format_dispersion(table: Array) -> str:
    cells = [[format_cell(*cell) for cell in row] for row in table.tolist()]
    width = max(len(cell) for row in cells for cell in row)
    return "".join(" ".join(f"{cell:<{width}}" for cell in row).rstrip() + "\n" for row in cells)


def _separator(lines: list[str], columns: int) -> str:
    """One separator for the whole file, so that a short row is never made to fit."""
    if any(";" in line for line in lines):
        return ";"
    if columns > 1 and all("," in line for line in lines):
        by_comma = (cell for line in lines for cell in _cells(line, ","))
        if not any(re.search(r"\s", cell) for cell in by_comma):
            return ","
    return " "


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [cell.strip('"') for cell in line.split()]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _numbered_rows(text: str, path: Path) -> dict[int, str]:
    rows = {}
    for number, line in enumerate(text.translate(_PLAIN).split("\n"), start=1):
        data = line.partition("#")[0].strip()
        if len(data) > csv.field_size_limit():
            raise InputError(f"{path}, line {number}: it is too long. Write one map row a line.")
        if data.strip(',;" \t'):
            rows[number] = "/".join(part.strip(" ") for part in data.split("/"))
    return rows


def parse_dispersion(text: str, path: Path, columns: int, rows: int) -> Array:
    """(rows, columns, 2) metres below and above; NaN where the type's default applies."""
    lines = _numbered_rows(text, path)
    separator = _separator(list(lines.values()), columns)
    table: list[list[tuple[float, float]]] = []
    known: dict[str, tuple[float, float]] = {}
    for number, line in lines.items():
        where = f"{path}, line {number}"
        if len(table) == rows:
            raise InputError(
                f"{where}: there are {len(lines)} rows, but the height map has {rows}. "
                "Remove the extra ones, or start them with #."
            )
        cells = _cells(line, separator)
        for n, cell in enumerate(cells, start=1):
            if cell not in known:
                known[cell] = parse_cell(cell, f"{where}, cell {n}")
        values = [known[cell] for cell in cells]
        if len(values) != columns:
            raise InputError(
                f"{where}: there are {len(values)} cells, but the height map is {columns} pixels "
                "wide. Write one cell for each pixel."
            )
        table.append(values)
    if len(table) < rows:
        raise InputError(
            f"{path}: it ends after {len(table)} rows, but the height map has {rows}. "
            "Write one line for each row of pixels."
        )
    return np.array(table)
