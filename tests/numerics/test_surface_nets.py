"""Surface nets, against spheres and any field at all."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tilegen.geometry.insets import Inset
from tilegen.numerics.surface_nets import build_net, find_crossings, pack_indices

INDICES = np.indices((17,) * 3).reshape(3, -1) - 8
INDICES = INDICES[:, np.argsort(pack_indices(*INDICES))]


def make_net(field):
    keys = pack_indices(*INDICES)
    return build_net(keys, field, INDICES.T * 1.0, find_crossings(keys, field))[1:]


def measure_volume(points, quads):
    a, b, c, d = points[quads.T]
    return (np.linalg.det(np.stack([a, b, c], 1)) + np.linalg.det(np.stack([a, c, d], 1))).sum() / 6


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(4, 6.5), st.tuples(*[st.floats(-1, 1)] * 3))
def test_a_sphere_has_its_radius_and_faces_outward(radius, centre):
    points, quads = make_net(np.linalg.norm(INDICES.T - centre, axis=1) - radius)
    assert np.linalg.norm(points - centre, axis=1) == pytest.approx(radius, abs=0.1)
    assert measure_volume(points, quads) == pytest.approx(4 / 3 * np.pi * radius**3, rel=0.08)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10**6))
def test_any_field_gives_a_closed_surface(seed):
    field = np.random.default_rng(seed).normal(size=INDICES.shape[1])
    quads = make_net(np.where(np.abs(INDICES).max(axis=0) < 8, field, 1))[1]
    first, second = quads.ravel(), np.roll(quads, 1, axis=1).ravel()
    assert np.array_equal(np.sort(first << 32 | second), np.sort(second << 32 | first))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.floats(0.01, 0.99))
def test_clipping_a_square_leaves_its_share(share):
    corners = np.pad([[0.0, 0], [1, 0], [1, 1], [0, 1]], ((0, 0), (0, 6)))
    part = Inset(corners, np.array([[0, 1, 2], [0, 2, 3]])).clip(corners[:, 0] - share)
    a, b, c = part.points[part.triangles.T]
    assert np.cross(b - a, c - a)[:, 2].sum() / 2 == pytest.approx(share)
