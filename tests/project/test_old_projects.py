"""Projects of format 1, which could name a land and the classic look."""

import pytest
from samples import load, write_hills, write_project

import tilegen
from tilegen.project.project_file import read_project


@pytest.mark.parametrize("more", ["land = 1", "Land = 2", "format = 1\nland = 1"])
def test_any_land_gets_the_one_engine(tmp_path, more):
    usual = tilegen.build(write_hills(tmp_path, 2, 2)).heights
    path = write_hills(tmp_path, 2, 2, more=more)
    assert "land" not in read_project(path)
    assert (tilegen.build(path).heights == usual).all()


@pytest.mark.parametrize("land", ["", "land = 1", "land = 2"])
@pytest.mark.parametrize(
    ("stated", "style"),
    [("auto", "realistic"), ("Classic", "stylized"), ("stylized", "stylized"), (None, "realistic")],
)
def test_a_style_that_is_gone_becomes_the_nearest(tmp_path, land, stated, style):
    more = f'{land}\nlook.style = "{stated}"' if stated else land
    assert load(write_hills(tmp_path, 2, 2, more=more)).settings.look == style


@pytest.mark.parametrize(
    ("line", "message"), [("land = 2", 'no setting "land"'), ('look.style = "classic"', "stylized")]
)
def test_todays_format_has_neither(tmp_path, line, message):
    with pytest.raises(tilegen.InputError, match=rf"world\.toml: .*{message}"):
        read_project(write_hills(tmp_path, 2, 2, more=f"format = 2\n{line}"))


@pytest.mark.parametrize("letter", ["s", "S"])
def test_a_users_letter_colour_and_name_win_over_the_new_types(tmp_path, letter):
    path = write_project(tmp_path, [[10, 10, 10]], [[(0xD0, 0xD8, 0xE8), "hills", (1, 2, 3)]])
    (tmp_path / "letters.txt").write_text(f"{letter} h b")
    (tmp_path / "types.toml").write_text(
        f'[snow]\ncolor = "#D0D8E8"\nletter = "{letter}"\n[badlands]\ncolor = "#010203"'
    )
    own = {"maps.dictionary": str(tmp_path / "types.toml")}
    for more in ({}, {"maps.terrain": str(tmp_path / "letters.txt")}):
        world = load(path, own | more)
        assert [world.type_of(key).name for key in world.keys] == ["snow", "hills", "badlands"]
