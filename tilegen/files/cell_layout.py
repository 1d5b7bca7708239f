"""Finding where the cells of a text table stand, and replacing some while the columns stay."""

import re
from collections import Counter
from collections.abc import Mapping

from .tables import PLAIN, without_comment

Span = tuple[int, int]
Spans = dict[int, list[Span]]
"""Where each cell starts and ends, by line number from 1."""

_ALIGNED_SHARE = 0.7


def cut_data(line: str) -> str:
    """Return a line as the readers see it, less its comment. No letter moves."""
    return without_comment(line.translate(PLAIN))


def find_cells(line: str, separator: str) -> list[Span]:
    """Return the places of what `split_cells` finds, and of any empty cells after those."""
    data, spans = cut_data(line), []
    if separator == " ":
        fields = re.finditer(r'"[^"]*"|(?:(?<! ) */ *|\S)+', data)
    else:
        sign = re.escape(separator)
        fields = re.finditer(rf'(?:^|(?<={sign}))(?: *"[^"]*")?[^{sign}]*', data)
    for field in fields:
        cell = field[0].strip(" \t\"'=")
        before = field[0].index(cell) if cell else field[0].rstrip().find('""') + 1
        spans.append((field.start() + before, field.start() + before + len(cell)))
    return spans


def _find_edges(spans: Spans, side: int) -> tuple[float, list[int]]:
    """Return the share of the cells that start (0) or end (1) in line, and those lines."""
    columns = zip(*([span[side] for span in row] for row in spans.values()), strict=False)
    usual = [Counter(column).most_common(1)[0] for column in columns]
    counted = usual[1:] or usual
    share = sum(count - 1 for _, count in counted) / max(len(counted) * (len(spans) - 1), 1)
    return share, [edge for edge, _ in usual]


def _resize_gap(gap: str, more: int, least: int) -> str:
    """Return the gap with its longest run of spaces made longer or shorter."""
    run = max(re.finditer(" +", gap), key=lambda each: len(each[0]), default=None)
    if run is None:
        return gap if least else " " * more + gap
    return gap[: run.start()] + " " * max(len(run[0]) + more, least) + gap[run.end() :]


def replace_cells(
    lines: list[str], spans: Spans, new: Mapping[tuple[int, int], str], separator: str = " "
) -> list[str]:
    """Return the lines with new cells, which are given by line number and index in `spans`.

    Where spaces align the columns, they give and take what a cell's length changes by.
    """
    (left, starts), (right, ends) = _find_edges(spans, 0), _find_edges(spans, 1)
    is_indented = all(lines[number - 1].startswith(" ") for number in spans)
    is_right = right > left or (right == left and is_indented)
    is_aligned = max(left, right) >= _ALIGNED_SHARE
    edges = (ends if is_right else starts) if is_aligned else []
    result = list(lines)
    for number in {number for number, _ in new}:
        line, made, at = lines[number - 1], "", 0
        for index, (start, end) in enumerate(spans[number]):
            gap, cell = line[at:start], new.get((number, index), line[start:end])
            if separator == "," and "," in cell and not cut_data(line)[:start].count('"') % 2:
                cell = f'"{cell}"'
            if index < len(edges) and (end if is_right else start) == edges[index]:
                more = edges[index] - len(made + gap) - len(cell) * is_right
                gap = _resize_gap(gap, more, min(index, 1))
            made, at = made + gap + cell, end
        data_end = len(cut_data(line))
        gap, comment = line[at:data_end], line[data_end:]
        if edges and comment:
            gap = _resize_gap(gap, at - len(made), min(gap.count("  ") + 1, 2))
        result[number - 1] = made + gap + comment
    return result
