"""Saving into the user's project and dictionary files."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tilegen import InputError
from tilegen.project.dictionary import read_dictionary
from tilegen.project.feature_settings import features_of
from tilegen.project.presets import PRESETS
from tilegen.project.project_file import read_project
from tilegen.project.toml_editing import edit_dictionary, edit_project

OTHERS = """
[types.hills]  # gentle
dispersion = "3/4"

[features.spine]
kind = "ridge"
height = 20
points = [[0, 0], [50, -50]]
"""
LINE = [[0.0, 0.0], [5.0, 5.0]]
ROAD = '[features.{}]\nkind = "road"\npoints = [[0.0, 0.0], [5.0, 5.0]]\n'
UPRIGHT = "[features.a]\nkind = Road\npoints = [\n  [0, 0],  # gate\n  [5, 5],  # mill\n]\n"
SLOPPY = """# 0
Land = 1
SEED = 7 # 1
Grid.Sea Level = 12,5  # 2
"borders.blur" = 50
drainage = { Enabled = false, rivers = 2 }  # 3
tiles.X1_Y2 = { level = 3 }

  [Maps]  # 4
  Height = "maps\\t.png" # 5
  terrain = \u201ct.png\u201d # 6
[look]
style = classic
[types.hills]
ground = #808080 # 7
material = '''
[x] = 1'''  # 8
[features]
'a.b' = { kind = "road", points = [ # 9
  [0, 0], [1, \u22121] # 10
] }
"""


def edited(folder, text, changes):
    path = folder / "world.toml"
    return edit_project(path, text.encode(), read_project(path, text) | changes).decode()


@pytest.mark.parametrize("name", ["dispersion", "height"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('maps.{0} = "old"\n', 'maps.{0} = "new"\n'),
        ("[maps]\n", '[maps]\n{0} = "new"\n'),
        ('[maps]\n# mine\n  {0} = "old"\n', '[maps]\n# mine\n  {0} = "new"\n'),
    ],
)
def test_naming_a_map_changes_no_other_line(tmp_path, name, before, after):
    text = edited(tmp_path, before.format(name) + OTHERS, {f"maps.{name}": str(tmp_path / "new")})
    assert text == after.format(name) + OTHERS


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ("Seed=3   # lucky", {"seed": 1}, "Seed=1   # lucky"),
        ("# title\n\n# sea\n[grid]\n", {"seed": 2}, "# title\n\nseed = 2\n\n# sea\n[grid]\n"),
        ("seed = 2\n", {"grid.sea_level": 3.0}, "seed = 2\n\n[grid]\nsea_level = 3.0\n"),
        ("seed = 2\n", {"grid.resolution": 64, "erosion.steps": 400}, "seed = 2\n"),
        ("", {"grid.tile_size": 256.0}, "[grid]\ntile_size = 256.0\n"),
        ("[GRID]\nsea level = 1,5 # m\n", {"grid.sea_level": 2.5}, "[GRID]\nsea level = 2.5 # m\n"),
        ("[grid]\nsea_level = 1 # m\n", {"grid.sea_level": None}, "[grid]\n# m\n"),
        ("seed = 2\n\n[grid]\nsea_level = 1\n", {"grid.sea_level": None}, "seed = 2\n"),
        (
            "grid = { sea_level = 1, resolution = 8 }\n",
            {"grid.sea_level": None, "grid.snow_level": 9.5},
            "grid = { resolution = 8, snow_level = 9.5 }\n",
        ),
        (
            "grid.sea_level = 1\nseed = 2\n",
            {"grid.sea_level": 4.0, "grid.resolution": 8},
            "grid.sea_level = 4\ngrid.resolution = 8\nseed = 2\n",
        ),
        (
            "maps.scale = 2\ngrid.tile_size = 9\n",
            {"maps.scale": None, "grid.tile_size": None, "seed": 2},
            "seed = 2\n",
        ),
        (
            "[tiles]\nx1_y1 = { level = 1 }\n# top\nx5_y1 = { level = 5 }\n",
            {"tiles.x03_y01.variant": 2, "tiles.x01_y01.level": 2.0},
            "[tiles]\nx1_y1 = { level = 2 }\nx03_y01 = { variant = 2 }\n"
            "# top\nx5_y1 = { level = 5 }\n",
        ),
        (
            f"{ROAD.format('a')}\n# last\n{ROAD.format('c')}",
            {"features.b.kind": "road", "features.b.points": LINE},
            f"{ROAD.format('a')}\n{ROAD.format('b')}\n# last\n{ROAD.format('c')}",
        ),
        (
            "maps = { tiles = [2, # wide\n 3], direct = true }\n",
            {"maps.tiles": None},
            "# wide\nmaps = { direct = true }\n",
        ),
        (UPRIGHT, {"features.a.kind": None, "features.a.points": None}, "# gate\n# mill\n"),
        (UPRIGHT, {"features.a.points": [[0, 0], [5, 6.5]]}, UPRIGHT.replace("5]", "6.5]")),
        (
            UPRIGHT,
            {"features.a.points": [[0, 0], [2, 1], [5, 5], [9, 9]]},
            UPRIGHT.replace("gate\n", "gate\n  [2, 1],\n").replace("mill\n", "mill\n  [9, 9],\n"),
        ),
    ],
)
def test_only_what_differs_is_rewritten(tmp_path, before, changes, after):
    assert edited(tmp_path, before, changes) == after


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_same_values_give_the_same_bytes(tmp_path, encoding):
    (path := tmp_path / "world.toml").write_bytes(SLOPPY.replace("\n", "\r\n").encode(encoding))
    values = read_project(path) | {"maps.terrain": str(tmp_path / "maps" / ".." / "t.png")}
    assert edit_project(path, path.read_bytes(), values) == path.read_bytes()


def test_a_feature_keeps_the_defaults_that_it_states(tmp_path):
    path, text = tmp_path / "world.toml", ROAD.format("a")
    (road,) = features_of(read_project(path, text), "")
    data = f"{text}width = {road['width']}\n".encode()
    assert edit_project(path, data, road.to_keys()) == data


CHOICES = {
    "seed": [1, 9],
    "grid.sea_level": [None, 0.5],
    "grid.resolution": [8],
    "borders.blur": [None, 20.0],
    "borders.method": ["classic"],
    "drainage.enabled": [None, True],
    "drainage.rivers": [None, 0.5],
    "drainage.scale": [2.0],
    "maps.terrain": [None],
    "maps.tiles": [[3, 4]],
    "look.style": ["realistic"],
    "tiles.x01_y02.level": [None, 8.5],
    "tiles.x00_y09.type": ["hills"],
    "tiles.x04_y00.variant": [3],
    "types.hills.ground": [None, "#010203"],
    "types.hills.material": [None, "a\u2019"],
    "types.hills.scatter.trees.density": [4.0],
    "types.mesa.parameters.steps": [4],
    "features.a.b.points": [LINE, [[9, 9], [0, 0], [3, 3], [1, -1], [4, 4]], [[1, -1], [7, 7]]],
    "features.a.b.width": [3.25],
}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.fixed_dictionaries({}, optional={k: st.sampled_from(v) for k, v in CHOICES.items()}))
def test_any_change_to_a_sloppy_file_keeps_its_comments(changes):
    path = PRESETS / "none" / "world.toml"
    text = edited(path.parent, SLOPPY, changes)
    wanted = {k: v for k, v in (read_project(path, SLOPPY) | changes).items() if v is not None}
    assert read_project(path, text) == wanted
    assert re.findall(r"# \d+", text) == [f"# {n}" for n in range(11)]
    assert "Land = 1\n" in text


def test_a_file_that_does_not_load_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"world\.toml"):
        edit_project(tmp_path / "world.toml", b"[maps\n", {"seed": 2})


TYPES = """# mine
[Hills]  # soft
Colour = 102030 # dark
influence = 1

[salt flat]
color = "#EEEEEE"

[plains.scatter]
trees = { density = 0 }
"""


@pytest.mark.parametrize(
    ("changes", "after"),
    [
        ({}, TYPES),
        ({"hills.color": "#405060"}, TYPES.replace("102030", '"#405060"')),
        ({"salt flat.rain": 2.0}, TYPES.replace('EE"\n', 'EE"\nrain = 2.0\n')),
        ({"plains.scatter.trees.lean": 1}, TYPES.replace("= 0 }", "= 0, lean = 1.0 }")),
        ({"plains.scatter.new.model": "bush"}, TYPES + 'new = { model = "bush" }\n'),
        ({"ice.color": "#ABCDEF"}, TYPES + '\n[ice]\ncolor = "#ABCDEF"\n'),
    ],
)
def test_only_what_differs_in_a_dictionary_is_rewritten(tmp_path, changes, after):
    (path := tmp_path / "types.toml").write_text(TYPES)
    types = read_dictionary(path, {f"types.{key}": value for key, value in changes.items()}, 0.5)
    assert edit_dictionary(path, TYPES.encode(), types).decode() == after


@pytest.mark.parametrize(
    "source", sorted(PRESETS.glob("*/types.toml")), ids=lambda p: p.parent.name
)
def test_a_dictionary_takes_any_other_types(tmp_path, source):
    path, data = tmp_path / "types.toml", source.read_bytes()
    for types in (read_dictionary(source, {"types.hills.generator": "dunes"}), read_dictionary()):
        path.write_bytes(edit_dictionary(path, data, types))
        assert [kind.table for kind in read_dictionary(path)] == [kind.table for kind in types]
        assert re.findall("# .*", path.read_text()) == re.findall("# .*", data.decode())
