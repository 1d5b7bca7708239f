"""Project and dictionary files that tilegen rewrites."""

import pytest

from tilegen.project.dictionary import default_types, read_dictionary
from tilegen.project.toml_writer import dictionary_text, with_maps_named

OTHERS = """
[types.hills]  # gentle
dispersion = "3/4"

[features.spine]
kind = "ridge"
height = 20
points = [[0, 0], [50, -50]]
"""


@pytest.mark.parametrize("name", ["dispersion", "height"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# mine\n", 'maps.{0} = "new"\n# mine\n'),
        ('maps.{0} = "old"\n', 'maps.{0} = "new"\n'),
        ("[maps]\n", '[maps]\n{0} = "new"\n'),
        ('[maps]\n# mine\n  {0} = "old"\n', '[maps]\n{0} = "new"\n# mine\n'),
    ],
)
def test_naming_a_map_changes_no_other_line(tmp_path, name, before, after):
    (path := tmp_path / "world.toml").write_text(before.format(name) + OTHERS)
    text = with_maps_named(path, {f"maps.{name}": str(tmp_path / "new")})
    assert text == after.format(name) + OTHERS


def test_a_type_keeps_its_parameters_under_another_generator(tmp_path):
    usual = next(kind for kind in default_types().values() if kind.generator.name == "fbm")
    changes = {f"types.{usual.name}.parameters.{k}": v for k, v in usual.parameters.items()}
    types = read_dictionary(None, changes | {f"types.{usual.name}.generator": "ridged"})
    (path := tmp_path / "types.toml").write_text(dictionary_text(types, tmp_path))
    (found,) = (kind for kind in read_dictionary(path) if kind.name == usual.name)
    assert (found.generator.name, found.parameters) == ("ridged", usual.parameters)
