"""Plateaus, cliff edges and ramps."""

import numpy as np
import pytest
from arenas import QUADS, gentlest_cliff, off_the_ramps, tile, write_arena
from PIL import Image
from samples import heights_of, land_of, load

import tilegen
from tilegen.errors import InputError
from tilegen.numerics.filters import reached
from tilegen.project.dictionary import read_dictionary

WAYS = [
    {},
    {"drainage.scale": 0.05, "drainage.rivers": 8},
    {"drainage.enabled": False},
    {"borders.method": "classic"},
    {"borders.blur": 0},
]


@pytest.mark.parametrize(("seed", "keys"), list(enumerate(WAYS)))
def test_cliffs_are_sheer_and_ramps_are_dry_planes(tmp_path, seed, keys):
    land = land_of(load(write_arena(tmp_path, seed=seed), keys))
    assert gentlest_cliff(land.heights) > 75
    assert off_the_ramps(land.heights) < 1e-4
    assert (tile(land.heights, 0, 0, 2, 2) == 6).all()
    assert np.ptp(tile(land.heights, 6, 1, 2, 2)) > 0.5, "the upland is still rough"
    if land.water:
        assert not tile(land.water.lake_depth, 0, 0, 2, 2).any()
        assert not tile(land.water.lake_depth, 2, 1, 2).any()


@pytest.mark.parametrize("seed", range(6))
def test_no_cliff_of_a_random_map_can_be_climbed(tmp_path, seed):
    letters = np.random.default_rng(seed).choice(list("48uphhf"), (6, 6))
    layout = "\n".join(map("".join, letters))
    assert gentlest_cliff(heights_of(load(write_arena(tmp_path, layout, seed))), layout) > 60


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("way", ["rr", "pp"])
def test_the_ramp_is_the_only_way_up(tmp_path, seed, way):
    heights = heights_of(load(write_arena(tmp_path, f"ppppp p4{way}p ppppp", seed)))
    corners = np.array([heights[1:, 1:], heights[1:, :-1], heights[:-1, 1:], heights[:-1, :-1]])
    gentle, start = np.ptp(corners, axis=0) < 8 / QUADS, np.zeros(corners.shape[1:], bool)
    start[18, 18] = True
    walked = reached(start, gentle)
    assert walked.mean() > 0.8 if way == "rr" else walked.sum() == QUADS**2


def test_a_staircase_of_flat_tiles_becomes_a_ramp_by_its_type(tmp_path):
    Image.fromarray(np.uint8([[200, 0, 0, 0], [200, 150, 50, 0]])).save(tmp_path / "height.png")
    (tmp_path / "terrain.txt").write_text("uggg\nurrg")
    flat = 'generator = "flat"\ndispersion = "0/0"'
    (tmp_path / "types.toml").write_text(
        "".join(
            f'[{name}]\ncolor = "#0{number}0000"\nletter = "{name[0]}"\n{flat}\n'
            for number, name in enumerate(("upper", "ground", "ramp"))
        )
    )
    (path := tmp_path / "world.toml").write_text(
        'maps = { height = "height.png", terrain = "terrain.txt", dictionary = "types.toml" }\n'
        "grid = { tile_size = 8, resolution = 16, height_scale = 5.1 }\ndrainage.enabled = false"
    )
    stairs = tilegen.build(path).heights  # a dictionary that has its own `ramp` keeps it
    np.testing.assert_allclose(stairs[24, [22, 26, 38, 42]], [3, 3, 1, 1], atol=1e-4)
    keys = {"types.ramp.generator": "ramp", "types.upper.edge": "cliff"}
    heights = tilegen.build(path, keys).heights
    np.testing.assert_allclose(heights[24, 16:49], np.linspace(4, 0, 33), atol=1e-4)
    np.testing.assert_allclose(heights[8, 15:19], [4, 4, 0, 0], atol=1e-4)


def test_a_dictionary_may_use_their_letters_and_colours(tmp_path):
    (path := tmp_path / "types.toml").write_text(
        '[lava]\ncolor = "#E080C0"\nletter = "l"\n[road]\ncolor = "#A0A0E0"\nletter = "r"\n'
    )
    types = read_dictionary(path)
    assert [kind.name for kind in types if kind.letter in ("l", "r")] == ["lava", "road"]
    assert {(kind.edge, kind.generator.name) for kind in types[-2:]} == {("blend", "fbm")}
    assert len({kind.color for kind in types}) == len(types)


@pytest.mark.parametrize(
    ("layout", "keys", "note"),
    [
        ("4rp", {}, None),
        ("pp4p", {"grid.tile_size": 64}, "Tile (2, 0) has a cliff lower than a quad's width"),
        ("4rr4", {}, "Tile (1, 0) (and 1 more) is a ramp that does not climb"),
        ("8rp", {"grid.tile_size": 6}, "Tile (1, 0) is a ramp steeper than 45 degrees"),
    ],
)
def test_what_cannot_work_is_reported(tmp_path, recwarn, layout, keys, note):
    tilegen.build(write_arena(tmp_path, layout), keys | {"drainage.enabled": False})
    said = " ".join(str(each.message) for each in recwarn)
    assert note in said if note else not said


@pytest.mark.parametrize(
    ("key", "choice"), [("types.mesa.edge", "cliff"), ("grid.symmetry", "east_west")]
)
def test_a_wrong_value_is_refused_with_the_choices(tmp_path, key, choice):
    with pytest.raises(InputError, match=choice):
        tilegen.build(write_arena(tmp_path), {key: "sheer"})
