"""Text as spreadsheets and people write tables of it."""

import csv
import re
from collections.abc import Sequence

# What word processors and spreadsheets put in place of a space, a minus or a quote.
PLAIN = str.maketrans("\xa0\u202f\u2009\u2212\u2013\u2014\u201c\u201d\u201e", '   ---"""')
SEPARATORS = {" ": "spaces", "\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}


def numbered_lines(text: str) -> dict[int, str]:
    """Less comments, and lines that are blank or only separators."""
    lines = {}
    for number, line in enumerate(text.translate(PLAIN).split("\n"), start=1):
        data = re.split(r'"?#(?!VALUE|N/A|REF|DIV|NAME)', line, maxsplit=1)[0]
        if data.strip(',;|" \t') and not re.fullmatch(r'"?sep=."?\s*', data):
            lines[number] = data
    return lines


def split_cells(line: str, separator: str) -> list[str]:
    """Less empty cells at the end."""
    if separator == " ":
        cells = re.findall(r'"[^"]*"|\S+', line)
    elif '"' in line and len(line) < csv.field_size_limit():
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(separator)
    # A spreadsheet is told that 4/12 is no date by '4/12 or ="4/12".
    cells = [cell.strip(" \t\"'=") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_numbering(cells: Sequence[str]) -> bool:
    """Whether they count up from 0 or 1."""
    return bool(cells) and any(
        all(cell == str(start + n) for n, cell in enumerate(cells)) for start in (0, 1)
    )
