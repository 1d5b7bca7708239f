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


@pytest.mark.parametrize(("dispersion", "above"), [(None, [6, 110]), ("- -/9", [6, 9])])
def test_the_types_dispersion_fills_in(tmp_path, dispersion, above):
    path = write_project(tmp_path, [[0, 0]], [["plains", "mountains"]], dispersion)
    world = load(path, {"grid.height_scale": 500.0})
    assert (world.below.tolist(), world.above.tolist()) == ([[4, 70]], [above])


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


@pytest.mark.parametrize(("written", "meant"), [("Bog", "Bog"), ("bog", "bog"), ("HILLS", "hills")])
def test_a_tile_and_an_area_mean_the_same_type_by_a_name(tmp_path, written, meant):
    area = {"kind": "area", "type": written, "points": [[0, 0], [90, 0], [0, -90]]}
    keys = {"types.Bog.color": "#010203", "types.bog.color": "#302010"}
    keys |= {"tiles.x00_y00.type": written} | {f"features.it.{k}": v for k, v in area.items()}
    world = load(write_project(tmp_path, [[0]]), keys)
    assert names(world) == [[meant]]
    assert world.types[world.area_type(world.features[0])].name == meant


def test_a_default_type_keeps_what_the_user_does_not_change(tmp_path):
    default = with_dictionary(tmp_path, "", ["hills"]).type_of((0, 0))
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
        ("format = 3", "newer tilegen"),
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
        ("seed = 1\nSeed = 2", "given twice"),
        ("[grid]\nheight_scale = 1,500", "height_scale is '1,500'"),
        ("[maps]\ntiles = [0, 0]", r"\[columns, rows\]"),
        ("seed = 1\n[grid", "Write TOML"),
        ("format = 3", "newer tilegen"),
    ],
)
def test_a_wrong_project_says_what_to_do(tmp_path, text, message):
    (tmp_path / "world.toml").write_text(text)
    with pytest.raises(InputError, match=rf"world\.toml.*{message}"):
        tilegen.build(tmp_path / "world.toml")


def test_maps_of_different_sizes_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"terrain\.png: it is 1 x 1.*height\.png is 2 x 1"):
        load(write_project(tmp_path, [[0, 0]], [["town"]]))


@pytest.mark.parametrize(
    ("side", "values", "message"),
    [(1024, {"maps.tiles": [200, 200]}, r"Set maps.tiles to \[24, 24\]"), (16, {}, "394 or less")],
)
def test_too_large_a_world_is_refused(tmp_path, side, values, message):
    with pytest.raises(InputError, match=message):
        load(write_project(tmp_path, np.zeros((side, side)), resolution=512), values)


def test_a_preset_stored_by_another_installation_is_found():
    elsewhere = {"maps.height": "C:\\Blender\\tilegen\\presets\\island\\height.png"}
    assert (load(project("island"), elsewhere).level == load(project("island")).level).all()


@pytest.mark.parametrize(
    "text",
    [
        'seed = 7\n[maps]\nheight = "maps\\terrain.png"\n[grid]\nheight_scale = 76.5\n'
        "[drainage]\nenabled = false",
        "SEED = '7'\n[Maps]\nHeight = MAPS\\Terrain.PNG\n[Grid]\nHeight Scale = 76,5 # m\n"
        "[Drainage]\nEnabled = False",
        "seed\xa0=\xa07\nmaps.height = \u201cmaps/terrain.png\u201d\n"
        "grid.height-scale = 76.5\ndrainage.enabled = no",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_project_reads_however_it_was_typed(tmp_path, text, encoding):
    (tmp_path / "maps").mkdir()
    Image.fromarray(np.array([[255]], np.uint8)).save(tmp_path / "maps/terrain.png")
    (tmp_path / "world.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    world = load(tmp_path / "world.toml")
    assert (world.level[0, 0], world.settings.seed, world.settings.drainage) == (76.5, 7, False)


@pytest.mark.parametrize(
    "line",
    [
        *(f"color = {value}" for value in ("'#336699'", "#336699", "336699", "0x336699", '"#369"')),
        *(f"color = {value}" for value in ("[51, 102, 153]", "[0.2, 0.4, 0.6]", "51, 102, 153")),
        'Colour = "rgb(51, 102, 153)"',
        'COLOR = "#336699FF"  # opaque',
    ],
)
def test_a_colour_reads_in_any_spelling_and_a_name_in_any_case(tmp_path, line):
    world = with_dictionary(tmp_path, f"[Hills]\n{line}\nGenerator = Ridged", [(51, 102, 153)])
    assert (names(world), world.type_of((0, 0)).generator.name) == ([["hills"]], "ridged")
