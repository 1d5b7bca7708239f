"""Climates as data."""

import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import ROOT, load, write_hills

from tilegen import InputError
from tilegen.models.dressing import list_stand_ins
from tilegen.project.climates import SEASONS, Dress, check_climate_setting, read_climates
from tilegen.project.names import MODELS, PLANTS

DEFAULTS = ROOT / "presets/climates.toml"


def test_the_default_file_can_be_copied_into_a_project_under_other_names(tmp_path):
    path, text = write_hills(tmp_path), DEFAULTS.read_text()
    path.write_text(path.read_text() + text.replace("[climates.", "[climates.my_"))
    for name in tomllib.loads(text)["climates"]:
        own, usual = (load(path, {"look.climate": e}).climate for e in (f"my_{name}", name))
        assert own._replace(name=name) == usual


@pytest.mark.parametrize("is_realistic", [True, False])
def test_every_model_has_stand_ins_in_every_climate_and_season(is_realistic):
    names = {}
    for climate in read_climates({}).values():
        for season in SEASONS:
            for model in MODELS:
                dress = Dress(climate, season, season == "winter")
                weights = list_stand_ins(model, dress, is_realistic)
                assert min(weights.values()) > 0
                assert all(names.setdefault(each.name, each) == each for each in weights)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('look.climate = "artic"', 'no climate "artic"'),
        ('types.hills.climate = "dry"', 'hills.*no climate "dry"'),
        ('look.season = "spring"', "summer.*autumn.*winter"),
        ("climates.arid.snow = 2", r"world.toml.*\[climates.arid\].*snow"),
        ("climates.arid.snwo = 1", 'no key "snwo".*snow'),
        ('climates.arid.depths = "dark"', "world.toml.*depths"),
        ('climates.arid.plants.bush = "oke 2"', "world.toml.*oke"),
        ('climates.arid.plants.bush = "oak 0"', "every weight is 0"),
        ("climates.arid.plants.bush = 3", "Write plants and weights"),
        ('climates.arid.houses.tiles = "gold"', "world.toml.*gold"),
        ('climates."../x".snow = 1', "names no climate"),
    ],
)
def test_errors_say_where_and_what_to_write(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        load(write_hills(tmp_path, more=line))


@given(st.dictionaries(st.sampled_from(PLANTS), st.integers(1, 999), min_size=1))
def test_a_mix_of_plants_reads_back(mix):
    key, text = "climates.own.plants.bush", ", ".join(f"{k} {v}" for k, v in mix.items())
    climate = read_climates({key: check_climate_setting(key, text, "here")})["own"]
    assert dict(dict(climate.plants)["bush"]) == mix
