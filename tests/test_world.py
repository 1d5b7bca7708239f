import numpy as np
import pytest
from PIL import Image
from samples import COLORS, load, project, write_project

import tilegen
from tilegen import InputError


def names(world):
    return [[world.types[index].name for index in row] for row in world.type_index]


def with_dictionary(folder, text, kinds):
    (folder / "types.toml").write_text(text)
    path = write_project(folder, np.zeros((1, len(kinds))), [kinds])
    return load(path, {"maps.dictionary": str(folder / "types.toml")})


def test_the_three_maps_are_read_the_right_way_round():
    world = load(project("corners"))
    np.testing.assert_allclose(world.level, [[600, 360, 480], [0, 120, 240]])
    assert world.below.tolist() == [[30, 2, 20], [0, 5, 0]]
    assert world.above.tolist() == [[90, 4, 10], [0, 15, 12]]
    assert names(world) == [["mountains", "plains", "hills"], ["water", "forest", "desert"]]


def test_every_default_colour_has_its_type(tmp_path):
    assert names(load(write_project(tmp_path, [[0] * 9], [list(COLORS)]))) == [list(COLORS)]


def test_level_is_offset_plus_scale_times_grey(tmp_path):
    path = write_project(tmp_path, [[51, 102]])
    world = load(path, {"grid.height_scale": 1000, "grid.height_offset": -50})
    np.testing.assert_allclose(world.level, [[150, 350]])


@pytest.mark.parametrize(("dispersion", "above"), [(None, [6, 130]), ("- -/9", [6, 9])])
def test_the_types_dispersion_fills_in(tmp_path, dispersion, above):
    world = load(write_project(tmp_path, [[0, 0]], [["plains", "mountains"]], dispersion))
    assert (world.below.tolist(), world.above.tolist()) == ([[4, 90]], [above])


def test_without_a_terrain_map_types_follow_level_and_sea(tmp_path):
    path = write_project(tmp_path, [[0, 54, 56, 95, 250]])
    assert names(load(path, {"grid.sea_level": 55})) == [
        ["water", "water", "plains", "hills", "mountains"]
    ]
    assert names(load(path))[0][0] == "plains"


def test_a_type_can_be_added_without_code(tmp_path):
    text = '[tundra]\ncolor = "#aabbcc"\ngenerator = "midpoint"\ndispersion = [3, 8]\n'
    world = with_dictionary(tmp_path, text + "parameters.depth = 2", [(170, 187, 204), "town"])
    assert names(world) == [["tundra", "town"]]
    assert world.type_of((0, 0)).parameters["depth"] == 2
    assert (world.below[0, 0], world.above[0, 0]) == (3, 8)


def test_a_default_type_keeps_what_the_user_does_not_change(tmp_path):
    default = load(project("corners")).type_of((2, 0))
    hills = with_dictionary(tmp_path, "[hills]\nparameters.octaves = 2", ["hills"]).type_of((0, 0))
    assert hills.parameters == default.parameters | {"octaves": 2}
    assert hills.dispersion == default.dispersion


def test_the_users_colour_wins_over_a_default_types(tmp_path):
    assert names(with_dictionary(tmp_path, '[rock]\ncolor = "#808080"', ["mountains"])) == [
        ["rock"]
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[a]\ngenerator = 'fbm'", r"\[a\]: color is missing"),
        ("[a]\ncolor = 'red'", r"\[a\]: color is 'red'"),
        ("[hills]\ngenerator = 'rigded'", 'Did you mean "ridged"'),
        ("[hills]\ninfluense = 2", 'Did you mean "influence"'),
        ("[hills]\ninfluence = 0", "from 0.01 to 100"),
        ("[hills]\nparameters.octave = 2", r'\[hills.parameters\].*"octaves"'),
        ("[hills]\nparameters = 2", "must be a table"),
        ("[hills]\ndispersion = '4 12'", 'cannot read "4 12"'),
        ("[hills]\ndispersion = '-'", "needs numbers"),
        ("[a]\ncolor = '#010101'\n[b]\ncolor = '#010101'", "both #010101"),
        ("color = '#010101'", "belongs to no type"),
        ("format = 2", "newer tilegen"),
    ],
)
def test_a_wrong_dictionary_says_where_and_what_to_do(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"types\.toml.*{message}"):
        with_dictionary(tmp_path, text, ["hills"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sead = 3", 'Did you mean "seed"'),
        ("resolution = 8", 'Did you mean "grid.resolution"'),
        ("[grid]\nresolution = 1", "whole number from 2 to 512"),
        ("[grid]\nresolution = 8.5", "whole number"),
        ("[grid]\ntile_size = nan", "tile_size is nan"),
        ("[grid]\ntile_size = true", "tile_size is True"),
        ("seed = 4294967296", "seed is 4294967296"),
        ("[borders]\nmethod = 'blnd'", 'Did you mean "blend"'),
        ('[maps]\nterrain = "maps\\terrain.png"', "Write / between folders"),
        ("seed = 1\n[grid", "Write TOML"),
        ("format = 2", "newer tilegen"),
    ],
)
def test_a_wrong_project_says_what_to_do(tmp_path, text, message):
    (tmp_path / "world.toml").write_text(text)
    with pytest.raises(InputError, match=rf"world\.toml.*{message}"):
        tilegen.build(tmp_path / "world.toml")


def test_an_unknown_colour_is_named_with_its_place_or_read_as_the_nearest(tmp_path):
    path = write_project(tmp_path, [[0, 0], [0, 0]], [["town", "town"], [(200, 30, 30), "town"]])
    with pytest.raises(InputError, match=r"terrain\.png.*#C81E1E at pixel \(0, 1\).*nearest"):
        load(path)
    assert names(load(path, {"maps.unknown_colors": "nearest"}))[1][0] == "town"


def test_maps_of_different_sizes_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"terrain\.png: it is 1 x 1.*height\.png is 2 x 1"):
        load(write_project(tmp_path, [[0, 0]], [["town"]]))


def test_a_transparent_pixel_is_refused(tmp_path):
    path = write_project(tmp_path, [[0, 0]])
    Image.fromarray(np.array([[(5, 255), (5, 0)]], np.uint8)).save(tmp_path / "height.png")
    with pytest.raises(InputError, match=r"pixel \(1, 0\) is transparent"):
        load(path)


@pytest.mark.parametrize(
    ("side", "resolution", "message"), [(1024, 2, "Scale the maps down"), (16, 512, "394 or less")]
)
def test_too_large_a_world_is_refused(tmp_path, side, resolution, message):
    with pytest.raises(InputError, match=message):
        load(write_project(tmp_path, np.zeros((side, side)), resolution=resolution))


def test_a_preset_stored_by_another_installation_is_found():
    elsewhere = {"maps.height": "C:\\Blender\\tilegen\\presets\\island\\height.png"}
    assert (load(project("island"), elsewhere).level == load(project("island")).level).all()
