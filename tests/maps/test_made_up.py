"""Maps that are made up from a seed, and levels for a terrain map alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tilegen
from tilegen.maps.layouts import LAYOUTS
from tilegen.maps.made_up import make_up_maps
from tilegen.numerics.filters import edge_mask, reached

each_layout = pytest.mark.parametrize("layout", LAYOUTS)


@each_layout
@given(seed=st.integers(-(2**31), 2**32 - 1), metres=st.floats(1500, 20_000))
def test_any_seed_and_size_give_sensible_maps(layout, seed, metres):
    greys, names, values = make_up_maps(layout, seed, metres)
    assert len(greys) * values["grid.tile_size"] == pytest.approx(metres, abs=0.1)
    levels, is_water = greys / 255 * values["grid.height_scale"], names == "water"
    is_sea = levels < values.get("grid.sea_level", -1)
    assert is_sea.any() == (layout in ("island", "archipelago", "coast"))
    assert is_water[is_sea].all()
    assert is_sea[edge_mask(greys.shape)].all() == (layout in ("island", "archipelago"))
    is_town = names == "town"
    first = np.arange(greys.size).reshape(greys.shape) == is_town.argmax()
    assert is_town.any()
    assert reached(first, ~is_water)[is_town].all()
    if (is_rough := np.isin(names, ("mountains", "alpine"))).any():
        assert levels[is_town].max() < levels[is_rough].mean()


@each_layout
def test_a_seed_gives_the_same_maps_again_and_the_next_ones_others(layout):
    maps = [make_up_maps(layout, seed).greys.ravel() for seed in (1, *range(1, 9))]
    assert np.array_equal(*maps[:2])
    assert np.triu(np.corrcoef(maps[1:]), 1).max() < 0.85


@pytest.mark.parametrize("metres", [0, 1499, 20_001, np.nan])
def test_a_size_past_the_limits_is_refused(metres):
    with pytest.raises(tilegen.InputError, match="Choose from 1,500 to 20,000 m"):
        make_up_maps("island", 1, metres)


def build_from_letters(folder, rows, more=""):
    (folder / "types.txt").write_text("\n".join(rows))
    text = f'maps = {{ height = "", terrain = "types.txt" }}\ngrid.resolution = 16\n{more}'
    (folder / "world.toml").write_text(text)
    return tilegen.build(folder / "world.toml")


def test_plains_alone_are_a_plain(tmp_path):
    assert np.ptp(build_from_letters(tmp_path, ["pppp"] * 4).heights) <= 12


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_terrain_map_alone_rises_from_its_sea_to_its_mountains(tmp_path, seed):
    ground = build_from_letters(tmp_path, ["wwpphhmm"] * 4, f"seed = {seed}\ngrid.sea_level = 50")
    sea, plains, hills, mountains = ground.heights[:, :-1].reshape(-1, 4, 32).mean(axis=(0, 2))
    assert sea < 50 < plains < hills - 40 < mountains - 100
