"""Update is about as steep as Generate or as the land that stood, or it says that it is not."""

import bpy
import numpy as np
import pytest
import scenes
from samples import COLORS, repaint, write_project

ops = bpy.ops.tilegen
pytestmark = pytest.mark.usefixtures("scene")
WARNING = "Could not fit the change"
either_way = pytest.mark.parametrize("drainage", [True, False])


def generate(folder, grey, kinds, drainage, seed):
    more = f"seed = {seed}\nscatter.enabled = false\ndrainage.enabled = {str(drainage).lower()}"
    scenes.generate(write_project(folder, grey, kinds, more=more))


def steepest_around(x, y):
    """The greatest step between neighbouring vertices on a tile and the eight around it."""
    near = scenes.heights()[max(y - 1, 0) * 16 : y * 16 + 33, max(x - 1, 0) * 16 : x * 16 + 33]
    return max(np.abs(np.diff(near, axis=axis)).max() for axis in (0, 1))


def steepness(capfd, key, operator, **arguments):
    """Return the operator's steepest step as a share of the expected, and what it said."""
    before = steepest_around(*key)
    scenes.select(key)
    said = scenes.said(capfd, operator, **arguments)
    updated = steepest_around(*key)
    assert WARNING not in said or f"a step of {updated:.3g} m" in said
    ops.generate(afresh=True)
    return updated / max(before, steepest_around(*key)), said


@either_way
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_random_changes(tmp_path, capfd, seed, drainage):
    dice, warned = np.random.default_rng(seed), 0
    kinds = dice.choice(list(COLORS), (2, 3)).repeat(2, 0).repeat(2, 1)[:, :5]
    generate(tmp_path, dice.integers(60, 140, (4, 5)), kinds.tolist(), drainage, seed)
    for turn, place in enumerate(dice.choice(20, 3, replace=False).tolist()):
        key, kind, level = divmod(place, 4), dice.choice(list(COLORS)), int(dice.integers(256))
        if (seed + turn) % 2:
            repaint(tmp_path, key, grey=level, kind=kind)
            share, said = steepness(capfd, key, ops.update)
        else:
            share, said = steepness(capfd, key, ops.override, type=kind, level=level)
        assert share < 1.5 or WARNING in said, (key, kind, level)
        warned += WARNING in said
    assert warned < 3


@either_way
def test_a_town_in_the_mountains_has_no_wall(tmp_path, capfd, drainage):
    generate(tmp_path, np.full((5, 5), 200), [["mountains"] * 5] * 5, drainage, 1)
    share, said = steepness(capfd, (2, 2), ops.override, type="town")
    assert share < 1.25
    assert WARNING not in said


def test_a_huge_change_is_no_steeper_than_carving_afresh_makes_it(tmp_path):
    generate(tmp_path, np.full((5, 5), 20), [["plains"] * 5] * 5, True, 1)
    scenes.select((2, 2))
    ops.override(type="town", level=2000)
    step = steepest_around(2, 2)
    ops.generate(afresh=True)
    assert step < 1.25 * steepest_around(2, 2)


@either_way
@pytest.mark.parametrize(("level", "is_slight"), [(900, False), (300, False), (25, True)])
def test_a_hill_between_locked_tiles_fits_or_is_named(tmp_path, capfd, drainage, level, is_slight):
    generate(tmp_path, np.full((3, 3), 20), [["plains"] * 3] * 3, drainage, 1)
    scenes.select(*(scenes.tiles().keys() - {(1, 1)}))
    ops.lock()
    share, said = steepness(capfd, (1, 1), ops.override, type="hills", level=level)
    assert (WARNING in said) == ("Unlock the tiles beside it" in said) == (share > 1.5)
    assert not (is_slight and WARNING in said)
    assert WARNING not in said or f"{WARNING} at tile_x01_y01" in said
