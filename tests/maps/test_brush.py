"""What a stroke does to the maps, on grids small enough to check by eye."""

import numpy as np
import pytest

from tilegen.look.draft import draft
from tilegen.maps.brush import Brush, Easel
from tilegen.maps.painted import PaintedMaps
from tilegen.project.dictionary import default_types
from tilegen.project.settings import Settings

TYPES = tuple(default_types().values())
LETTERS = [kind.letter for kind in TYPES]


def easel(letters="ppppp ppppp ppppp ppppp ppppp", **settings):
    """One grey is a metre. Water lies at 30 m, the sea at 60 and land at 120."""
    index = np.array([[LETTERS.index(each) for each in row] for row in letters.split()])
    level = np.where(index == LETTERS.index("w"), 30.0, 120.0)
    maps = PaintedMaps(TYPES, level, index, np.full((*index.shape, 2), np.nan))
    return Easel(maps, Settings(height_scale=255, sea_level=60, **settings), 60)


def stroke(on, brush, start, end=None):
    return on.painted(brush, on.weights(brush, start, end or start))


def letters(painting):
    return " ".join("".join(LETTERS[n] for n in row) for row in painting.maps.type_index)


@pytest.mark.parametrize(
    ("size", "start", "end", "expected"),
    [
        (1, (0.9, 1.1), None, "ppppp fpppp ppppp ppppp ppppp"),
        (2, (1.9, 1.2), None, "pffpp pffpp ppppp ppppp ppppp"),
        (5, (2.5, 2.5), None, "pfffp fffff fffff fffff pfffp"),
        (3, (-0.5, 4.5), None, "ppppp ppppp ppppp fpppp fpppp"),
        (1, (0.5, 0.5), (4.5, 4.5), "fpppp pfppp ppfpp pppfp ppppf"),
    ],
)
def test_the_brush_covers_a_disc_and_a_quick_drag_leaves_no_gap(size, start, end, expected):
    assert letters(stroke(easel(), Brush("TYPE", size, type="forest"), start, end)) == expected


def test_a_fill_stops_at_a_diagonal_line():
    filled = stroke(easel("pphp phpp hppp"), Brush("TYPE", fill=True, type="forest"), (0.5, 0.5))
    assert letters(filled) == "ffhp fhpp hppp"


@pytest.mark.parametrize(
    ("symmetry", "expected"),
    [("east_west", "pppp pppp fppf"), ("rotate", "fppp pppp pppf"), ("both", "fppf pppp fppf")],
)
def test_a_stroke_on_an_image_paints_the_original_too(symmetry, expected):
    on = easel("pppp pppp pppp", symmetry=symmetry)
    assert letters(stroke(on, Brush("TYPE", type="forest"), (3.5, 2.5))) == expected


def test_levels_are_raised_set_and_smoothed_in_whole_greys():
    raised = stroke(easel(), Brush("RAISE", 3, step=30), (2.5, 2.5))
    assert raised.maps.level[1:4, 2].tolist() == [140, 150, 140]
    assert stroke(easel(), Brush("LOWER", step=0.01), (0, 0)).maps.level[0, 0] == 119
    high = stroke(easel(), Brush("SET", level=900), (2.5, 2.5))
    assert (high.maps.level[2, 2], high.out_of_range, raised.out_of_range) == (255, True, False)
    smoothed = stroke(Easel(high.maps, high.settings, 60), Brush("SMOOTH", 3), (2.5, 2.5))
    assert smoothed.maps.level[2].tolist() == [120, 137, 154, 137, 120]  # 135 m by 1/8 and 1/4


def test_land_and_water_are_fitted_to_the_sea():
    coast = easel("wpppp wpppp wpppp")
    peak = stroke(coast, Brush("TYPE", type="mountains"), (0.5, 0.5))
    assert peak.maps.level[0, 0] - default_types()["mountains"].dispersion[0] > 60
    assert stroke(coast, Brush("TYPE", type="water"), (1.5, 1.5)).maps.level[1, 1] < 60
    assert stroke(coast, Brush("TYPE", type="water"), (2.5, 1.5)).maps.level[1, 2] == 120  # a lake
    assert letters(stroke(coast, Brush("SET", level=90), (0.5, 0.5))) == "ppppp wpppp wpppp"
    plain = stroke(coast, Brush("TYPE", type="hills", fit_to_sea=False), (0.5, 0.5))
    assert list(plain.touched) == ["type"]


def test_a_stroke_starts_from_an_override_and_replaces_it():
    changes = {"tiles.x00_y00.level": 200, "tiles.x01_y00.level": 99, "tiles.x00_y00.type": "town"}
    raised = stroke(easel(changes=changes), Brush("RAISE", step=10), (0.5, 0.5))
    assert raised.maps.level[0, :2].tolist() == [210, 120]
    assert list(raised.settings.changes) == ["tiles.x01_y00.level", "tiles.x00_y00.type"]


def test_the_draft_moves_the_standing_ground_by_the_change_of_level():
    on, ground = easel(), np.random.default_rng(0).uniform(110, 130, (21, 21)).astype(np.float32)
    old, new = on.maps.world(on.settings), stroke(on, Brush("SET", 3, level=200), (1.5, 1.5))
    assert draft(old, old, ground) is None
    drafted = draft(old, new.maps.world(on.settings), ground)
    assert drafted.heights.shape == (17, 17)
    assert drafted.heights[6, 6] - ground[6, 6] == pytest.approx(80, abs=0.01)
    assert drafted.heights[-1] == pytest.approx(ground[16, :17], abs=0.01)
    assert (drafted.colors[6, 6, 3], drafted.colors[-1, :, 3].max()) == (1, 0)
