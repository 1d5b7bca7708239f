"""The spread of points and the stand-in models, with no scene."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tilegen.models.catalogue import stand_ins
from tilegen.scatter.points import close_pairs, spread


@given(st.integers(0, 99), st.floats(0.01, 3), st.integers(1, 200))
def test_close_pairs_are_those_that_brute_force_finds(seed, reach, count):
    random = np.random.default_rng(seed)
    points, others = random.random((count, 2)) * 9, random.random((150, 2)) * 14 - 2
    reaches = reach * random.random(150)
    close = np.linalg.norm(points[:, None] - others, axis=-1) < reaches
    assert sorted(zip(*close_pairs(points, others, reaches), strict=True)) == sorted(
        zip(*np.nonzero(close), strict=True)
    )


@given(st.integers(0, 2**32 - 1), st.floats(0.02, 0.3))
def test_points_keep_their_spacing_whichever_tiles_are_asked_for(seed, spacing):
    def on_tile(asked):
        points, names = spread(np.array(asked), spacing, seed)
        own = (np.floor(points) == (3, 2)).all(axis=1)
        return dict(zip(names[own].tolist(), points[own].tolist(), strict=True))

    assert on_tile([(3, 2)]) == on_tile([(0, 0), (3, 2), (4, 2)]) != {}
    points = spread(np.array([(3, 2), (4, 2)]), spacing, seed)[0]
    one, other = close_pairs(points, points, spacing)
    assert (one == other).all()


@pytest.mark.parametrize(
    "model", ["conifer", "broadleaf", "bush", "cactus", "rock", "house", "chapel"]
)
def test_stand_ins_are_light_face_outwards_and_stand_on_their_origin(model):
    for solid in stand_ins(model):
        corners = solid.triangles
        assert len(corners) < 500 and -4.01 <= corners[..., 2].min() < 0 < corners[..., 2].max()
        assert np.linalg.det(corners).sum() > 0  # six times the volume


def test_nothing_is_close_to_what_keeps_no_room():
    """As the trees of a row, which have no spacing."""
    points = np.random.default_rng(0).random((20, 2))
    assert not len(close_pairs(points, points, np.zeros(20))[0])
