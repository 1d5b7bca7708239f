"""Saving into maps that are text."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tilegen import InputError
from tilegen.maps.dispersion import parse_dispersion
from tilegen.maps.formats import read_raster
from tilegen.maps.height_map import interpret, levels
from tilegen.maps.letter_map import types_by_letter
from tilegen.maps.text_editing import edit_dispersion, edit_greys, edit_letters
from tilegen.project.dictionary import read_dictionary
from tilegen.project.settings import Settings

PATH, NAN = Path("map.txt"), np.nan
NEW = {"types.ice.color": "#ABCDEF", "types.salt flat.color": "#EEEEEE"}
TYPES = read_dictionary(None, NEW)
NAMES = [kind.name for kind in TYPES]
DISPERSIONS = [
    ("# m\n1/2   10/20 # north\n30/40 5/6\n", "# m\n1/2   7.5/8 # north\n30/40 5/6\n"),
    ("  1/2 100/200\n30/40     5/6\n", "  1/2   7.5/8\n30/40     5/6\n"),
    ("My map\n1,5/2;3/4;\n5/6;-;\n", "My map\n1,5/2;7,5/8;\n5/6;-;\n"),
    ('"1,5/2","3/4"\n"5/6",-\n', '"1,5/2","7,5/8"\n"5/6",-\n'),
    ("1 / 2\t-3m / +4m\n5\t6\n", "1 / 2\t-7.5m / +8m\n5\t6\n"),
    ("1.00/2.00 -\n1.00/2.00 3\n", "1.00/2.00 7.50/8.00\n1.00/2.00 3\n"),
    (",0,1\n0,1/2,±3\n1,5/6,7/8\n", ",0,1\n0,1/2,7.5/8\n1,5/6,7/8\n"),
    (
        "above,below,above,below\n1,2,3,4\n5,6,7,8\n",
        "above,below,above,below\n1,2,8,7.5\n5,6,7,8\n",
    ),
    ("x,y,below,above\n1,0,3 # a\n", "x,y,below,above\n1,0,7.5,8 # a\n"),
    ("y;x;dispersion;note\n2;1;1/2;a\n", "y;x;dispersion;note\n2;1;1/2;a\n1;2;7.5/8;\n"),
    ("x y below above\n0 0 1 2 # a\n# end\n", "x y below above\n0 0 1 2 # a\n1 0 7.5 8\n# end\n"),
    ("| 1/2 | 30/40 |\n| 5/6 | 10/10 |\n", "| 1/2 | 7.5/8 |\n| 5/6 | 10/10 |\n"),
]


@pytest.mark.parametrize(("before", "after"), DISPERSIONS)
def test_one_dispersion_changes(before, after):
    table = parse_dispersion(before, PATH, [(2, 2)])
    assert edit_dispersion(before, table.astype(np.float32), PATH) == before
    table[0, 1] = 7.5, 8
    assert edit_dispersion(before, table, PATH) == after


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.sampled_from([before for before, _ in DISPERSIONS]),
    st.lists(st.sampled_from([NAN, 0, 1, 2, 1.234, 0.001, 1200, 99999.5]), min_size=8, max_size=8),
)
def test_any_dispersion_reads_back(text, values):
    table = np.reshape(values, (2, 2, 2)).astype(float)
    edited = edit_dispersion(text, table, PATH)
    np.testing.assert_array_equal(parse_dispersion(edited, PATH, [(2, 2)]), table)
    assert edited.count("#") == text.count("#")


def read_letters(text):
    return types_by_letter(text, TYPES, PATH, lambda *size: None)


@pytest.mark.parametrize(
    ("before", "name", "after"),
    [
        ("# n\nwpp # a\nppp\n", "forest", "# n\nwfp # a\nppp\n"),
        ("1 WPP\n2 PPP\n", "forest", "1 WFP\n2 PPP\n"),
        ('"w";"p"\n"p";"p"\n', "forest", '"w";"f"\n"p";"p"\n'),
        (
            "Water Plains Hills\nWater Forest Hills\n",
            "ice",
            "Water Ice    Hills\nWater Forest Hills\n",
        ),
        ("wpp\nppp\n", "ice", "w ice p\nppp\n"),
        ("p ice p\np p p\n", "forest", "p f p\np p p\n"),
    ],
)
def test_one_letter_changes(before, name, after):
    index = read_letters(before)
    assert edit_letters(before, index, TYPES, PATH) == before
    index[0, 1] = NAMES.index(name)
    assert edit_letters(before, index, TYPES, PATH) == after


def test_a_type_that_no_cell_can_name_is_refused():
    with pytest.raises(InputError, match=r"salt flat.*letter"):
        edit_letters("pp\npp\n", np.full((2, 2), NAMES.index("salt flat")), TYPES, PATH)


def read_greys(path, text, own):
    path.write_text(text)
    return levels(interpret(read_raster(path, own), own, path), own, path)[0] / own.height_scale


POINTS = "x,y,z\n" + "".join(f"{x}0,{y}0,0.5\n" for y in range(4) for x in range(4))
ESRI = "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 10\n"


@pytest.mark.parametrize(
    ("before", "unit", "after"),
    [
        ("# g\n0.10 0.20 # a\n0.30 0.40\n", "auto", "# g\n0.10 0.60 # a\n0.30 0.40\n"),
        ("Heights\n0,1;0,2\n0,3;0,4\n", "auto", "Heights\n0,1;0,6\n0,3;0,4\n"),
        (",0,1\n0,0,1\n1,0,1\n", "auto", ",0,1\n0,0,0.6\n1,0,1\n"),
        ('"0,1","0,2"\n"0,3","0,4"\n', "auto", '"0,1","0,6"\n"0,3","0,4"\n'),
        ("1.0e-01 2.0e-01\n1.0e-01 0\n", "auto", "1.0e-01 6.0e-01\n1.0e-01 0\n"),
        ("255   9\n  0 100\n", "grey", "255 153\n  0 100\n"),
        ("0,255\n51,102\n", "grey", "0,0.6\n0.2,0.4\n"),
        (f"{ESRI}0.1 0.2 0.3\n0.4\n", "grey", f"{ESRI}0.1 0.6 0.3\n0.4\n"),
        (POINTS, "grey", POINTS.replace("10,30,0.5", "10,30,0.6")),
    ],
)
def test_one_grey_changes(tmp_path, before, unit, after):
    path, own = tmp_path / "height.txt", Settings(height_unit=unit)
    greys = read_greys(path, before, own)
    assert edit_greys(before, greys.astype(np.float32), own, path) == before
    greys[0, 1] = 0.6
    assert edit_greys(before, greys, own, path) == after


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.sampled_from(["0;0,5;1;1\n0;;;1\n", "0 255 3 4\n5 6 7 8\n", "9,65535,,0\n1,2,3,4\n"]),
    st.dictionaries(st.integers(0, 7), st.floats(0, 1)),
)
def test_any_greys_read_back(tmp_path_factory, text, painted):
    path, own = tmp_path_factory.mktemp("greys") / "height.csv", Settings(height_unit="grey")
    greys = read_greys(path, text, own)
    greys.flat[list(painted)] = list(painted.values())
    found = read_greys(path, edit_greys(text, greys, own, path), own)
    np.testing.assert_allclose(found, greys, rtol=0, atol=1e-7)


def test_metres_are_not_painted_over(tmp_path):
    with pytest.raises(InputError, match="metres"):
        edit_greys("10 20\n30 40\n", np.zeros((2, 2)), Settings(), tmp_path / "height.txt")
