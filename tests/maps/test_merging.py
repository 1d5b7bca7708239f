"""Merging two versions of a map that is text."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tilegen import InputError
from tilegen.maps.dispersion import format_dispersion, parse_dispersion
from tilegen.maps.merging import merge_text_maps

PATH, TABLE = Path("map.txt"), "x,y,below,above\n1,1,2,3\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged", "count"),
    [
        ("1/2 -\n- -\n", "3/4 -\n- -\n", "1/2 5\n- -\n", "3/4 5\n- -\n", 0),
        ("1/2 -\n- -\n", "3/4 -\n- 7\n", "5/6 -\n- 7/7\n", "5/6 -\n- 7/7\n", 1),
        ("1/2 3\n4 5\n", "1.5/2 3\n4 5\n", "1,0/2;3\n4;5,5\n", "1,5/2;3\n4;5,5\n", 0),
        ("0.1,,1\n0,0,0\n", "0.1,0.5,1\n0,0,0\n", "0.1,,0\n0,0,0\n", "0.1,0.5,0\n0,0,0\n", 0),
        ("www\nppp\n", "fww\nppp\n", "My map\nwwh\nppp\n", "My map\nfwh\nppp\n", 0),
        ("www\nppp\n", "w ice w\nppp\n", "hww\nppp\n", "h ice w\nppp\n", 0),
        (
            "  0 1\n0 w w\n1 p p\n",
            "  0 1\n0 f w\n1 p p\n",
            "  0 1\n0 w h\n1 p p\n",
            "  0 1\n0 f h\n1 p p\n",
            0,
        ),
        ("water\nhills\n", "town\nhills\n", "mesa\nhills\n", "mesa\nhills\n", 1),
        (
            "# a\nww\npp\n",
            "# b\nww\npp # south\n# end\n",
            "# a\nwf # north\npp\n",
            "# b\nwf # north\npp # south\n# end\n",
            0,
        ),
        (
            TABLE,
            f"{TABLE}4,2,5,6 # mine\n",
            f"{TABLE}2,9,7,8\n",
            f"{TABLE}2,9,7,8\n4,2,5,6 # mine\n",
            0,
        ),
        (TABLE, f"{TABLE}4,2,5,6\n", f"{TABLE}4,2,7,8\n", f"{TABLE}4,2,7,8\n", 1),
        ("1 2\n", "1 2\n", "1 2 3\n", "1 2 3\n", 0),
        ("1 2\n", "1 2 3\n", "1 2\n", "1 2 3\n", 0),
    ],
)
def test_cells_and_comments_merge(base, ours, theirs, merged, count):
    assert merge_text_maps(base, ours, theirs, PATH) == (merged, count)


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        ("1 2\n3 4\n", "1 5\n3 4\n", "1 2 3\n4 5 6\n"),
        ("ww\npp\n", "wf\npp\n", "ww\npp\npp\n"),
        (TABLE, f"{TABLE}0,0,1,1\n", "- -\n- 2/3\n"),
        ("0 255\n51 102\n", "0 0.6\n0.2 0.4\n", "9 255\n51 102\n"),
    ],
)
def test_another_size_or_range_is_refused(base, ours, theirs):
    with pytest.raises(InputError, match=r"map\.txt"):
        merge_text_maps(base, ours, theirs, PATH)


CELLS = st.dictionaries(st.integers(0, 11), st.sampled_from([np.nan, 0.5, 3, 120.25]), max_size=6)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(CELLS, CELLS, st.sampled_from([" ", ";", "\t", ", "]))
def test_any_two_paintings_merge(ours, theirs, separator):
    def paint(cells):
        table = np.full((12, 2), 7.0)
        table[list(cells), 0] = list(cells.values())
        return table.reshape(3, 4, 2)

    base, mine, other = (format_dispersion(paint(cells)) for cells in ({}, ours, theirs))
    other = "".join(separator.join(line.split()) + "\n" for line in other.splitlines())
    text, count = merge_text_maps(base, mine, other, PATH)
    np.testing.assert_array_equal(parse_dispersion(text, PATH, [(4, 3)]), paint(ours | theirs))
    assert count == sum(str(ours[at]) != str(theirs[at]) for at in ours.keys() & theirs)
