"""Project and dictionary files that tilegen writes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tilegen import InputError
from tilegen.project.dictionary import default_types, read_dictionary
from tilegen.project.project_file import read_project
from tilegen.project.toml_editing import edit_dictionary, edit_project
from tilegen.project.toml_writer import dictionary_text, project_text

SIGNS = "a.B \"'\\#=[]{},~\t\n\r\0\x0b\x0c\x1a\x7f\x85\xa0\u2028\u2029\ufeff\u201c\u2019\u2212道😀"
LINE = [[0.0, 0.0], [50.0, -50.0]]
ORIGINALS = [
    b"",
    b"# caf\xe9\r\nfeatures.a.kind = road\r\nfeatures.a.points = [[0, 0], [1, 1]]\r\n",
    "types = { hills = { material = \u201cx\u201d } }\n".encode(),
]


def test_a_type_keeps_its_parameters_under_another_generator(tmp_path):
    usual = next(kind for kind in default_types().values() if kind.generator.name == "fbm")
    changes = {f"types.{usual.name}.parameters.{k}": v for k, v in usual.parameters.items()}
    types = read_dictionary(None, changes | {f"types.{usual.name}.generator": "ridged"})
    (path := tmp_path / "types.toml").write_text(dictionary_text(types, tmp_path))
    (found,) = (kind for kind in read_dictionary(path) if kind.name == usual.name)
    assert (found.generator.name, found.parameters) == ("ridged", usual.parameters)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(name=st.text(SIGNS, min_size=1, max_size=6).filter(str.strip))
def test_any_name_loads_from_a_project(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("names") / "world.toml"
    values = {f"features.{name}.kind": "road", f"features.{name}.points": LINE}
    values |= {"types.hills.material": name, "types.hills.scatter.Trees.object": name}
    if name.isprintable():
        values |= {f"types.{name}x.color": "#010203", "maps.terrain": str(path.with_name("t.png"))}
    files = [edit_project(path, original, values) for original in ORIGINALS]
    for data in (project_text(values, path.parent).encode(), *files):
        path.write_bytes(data)
        assert values.items() <= read_project(path).items()


@settings(max_examples=15, derandomize=True, deadline=None)
@given(name=st.text(SIGNS, min_size=1, max_size=6))
def test_any_name_loads_from_a_dictionary(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("names") / "types.toml"
    own = "".join(filter(str.isprintable, name)) + "x"
    changes = {"color": "#010203", "material": name, "scatter.bäume.object": name}
    types = read_dictionary(None, {f"types.{own}.{key}": value for key, value in changes.items()})
    edited = edit_dictionary(path, b"# caf\xe9\n", types)
    for data in (dictionary_text(types, path.parent).encode(), edited):
        path.write_bytes(data)
        kind = read_dictionary(path)[-1]
        assert (kind.name, kind.material, kind.scatter[0].object) == (own, name, name)


@pytest.mark.parametrize("name", [" ", "\u2028", "\ud800"])
def test_a_name_that_cannot_load_is_refused(tmp_path, name):
    values = {f"features.{name}.kind": "road", f"features.{name}.points": LINE}
    with pytest.raises(InputError):
        project_text(values, tmp_path)
    with pytest.raises(InputError):
        edit_project(tmp_path / "world.toml", b"", values)


def test_a_type_named_format_is_refused(tmp_path):
    with pytest.raises(InputError, match="Rename"):
        dictionary_text(read_dictionary(None, {"types.format.color": "#010203"}), tmp_path)


def test_the_longest_line_of_points_loads(tmp_path):
    points = [[n + 0.25, -n - 0.75, 12.5] for n in range(2000)]
    text = project_text({"features.a.kind": "road", "features.a.points": points}, tmp_path)
    assert read_project(tmp_path / "world.toml", text)["features.a.points"] == points
    assert max(map(len, text.split("\n"))) <= 100


@pytest.mark.parametrize("name", ["~", "~root.png", "a #b.png", "\u2019.png", "a\xa0b.png"])
def test_a_path_names_the_same_file(tmp_path, name):
    text = project_text({"maps.height": str(tmp_path / name)}, tmp_path)
    assert read_project(tmp_path / "world.toml", text)["maps.height"] == str(tmp_path / name)
