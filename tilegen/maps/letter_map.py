"""A terrain map that is text: a letter or a type's name for each pixel."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError, suggestion
from ..files.tables import is_numbering, numbered_lines
from ..numerics.arrays import Array
from ..project.dictionary import TerrainType
from .formats.raster import SizeCheck

WORD = re.compile(r"""[^\s,;|"']+""")
Cells = dict[int, list[str]]
"""Cells by line number."""


def _rows_of_cells(text: str, path: Path, known: dict[str, int]) -> Cells:
    """Return each line's cells without row numbers. With no separators, a letter is a cell."""
    rows = {n: WORD.findall(line) for n, line in numbered_lines(text, path).items()}
    labelled = [
        n for n, cells in rows.items() if cells and cells[0].isdigit() > cells[-1].isdigit()
    ]
    if is_numbering([rows[n][0] for n in labelled]):
        rows |= {n: rows[n][1:] for n in labelled}
    mostly_joined = sum(len(cells) == 1 for cells in rows.values()) > len(rows) / 2

    def is_joined(word: str) -> bool:
        return word not in known and (mostly_joined or all(letter in known for letter in word))

    return {
        n: list(cells[0]) if len(cells) == 1 and is_joined(cells[0].casefold()) else cells
        for n, cells in rows.items()
    }


def types_by_letter(
    text: str, types: tuple[TerrainType, ...], path: Path, check: SizeCheck
) -> Array:
    """Parse a grid of types' letters or names into (rows, columns) type indices.

    Lines before and after the grid that have few of either are skipped as titles. So is a first
    word such as "Map", which is all types' letters, if the grid does not fit with it.
    """
    return locate_letters(text, types, path, check)[0]


def locate_letters(
    text: str, types: Sequence[TerrainType], path: Path, check: SizeCheck
) -> tuple[Array, Cells]:
    """Return what `types_by_letter` does, and the cells of the grid's lines."""
    try:
        return _parse_grid(text, types, path, check)
    except InputError:
        if not (title := re.match(r"\s*[A-Z][a-z]+ *(?=\n(?!\s*[A-Z][a-z]+ *\n))", text)):
            raise
        return _parse_grid(re.sub(r"\w", "", title[0]) + text[title.end() :], types, path, check)


def list_spellings(types: Sequence[TerrainType]) -> dict[str, int]:
    """Return the types' indices by letter and name. Look a cell up as it is, then casefolded."""
    known = {kind.name.casefold(): index for index, kind in enumerate(types)}
    letters = {kind.letter: index for index, kind in enumerate(types) if kind.letter}
    return known | {letter.casefold(): index for letter, index in letters.items()} | letters


def _parse_grid(
    text: str, types: Sequence[TerrainType], path: Path, check: SizeCheck
) -> tuple[Array, Cells]:
    known = list_spellings(types)
    lines = _rows_of_cells(text, path, known)
    index_of = {c: known.get(c, known.get(c.casefold(), -1)) for c in set().union(*lines.values())}
    rows = {n: list(map(index_of.__getitem__, cells)) for n, cells in lines.items()}
    whole = [n for n, row in rows.items() if row and min(row) >= 0]
    width = len(rows[whole[0]]) if whole else 0
    in_words = bool(whole) and any(len(cell) > 1 for cell in lines[whole[0]])
    grid = {}
    for number, row in rows.items():
        enough = len(row) - row.count(-1) > (0 if in_words else len(row) / 2)
        likely = enough and len(row) == (width or len(row))
        if not (likely or (whole and whole[0] <= number <= whole[-1])):
            continue
        if -1 in row:
            cell = lines[number][row.index(-1)]
            where = f"{path}, line {number}, cell {row.index(-1) + 1}"
            if cell == "-1":  # as Tiled writes it
                raise InputError(
                    f"{where}: this cell is empty. Give every cell of the layer a tile."
                )
            hint = ", ".join(f"{kind.letter} {kind.name}" for kind in types if kind.letter)
            raise InputError(
                f'{where}: no type is "{cell[:40]}". '
                + (f"The letters are: {hint}." if len(cell) == 1 else suggestion(cell, known))
            )
        if len(row) != width:
            raise InputError(
                f"{path}, line {number}: it has {len(row)} cells, but line {whole[0]} has {width}. "
                "Give every row as many."
            )
        grid[number] = row
    if not grid:
        raise InputError(
            f"{path}: this is not a picture or a grid of the types' letters. Choose one of those."
        )
    check(width, len(grid))
    return np.array([*grid.values()]), {number: lines[number] for number in grid}
