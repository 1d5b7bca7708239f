"""Noise that keeps natural features from looking drawn. It depends on the place alone."""

from collections.abc import Sequence

import numpy as np

from ...numerics.arrays import Array
from ...scatter.points import blotches
from .works import Works

_OCTAVES, _LACUNARITY, _GAIN = 3, 2.3, 0.45
_MEAN_MAGNITUDE = 0.8
"""The mean absolute value of noise whose standard deviation is 1."""


def sample_noise(places: Array, layers: Sequence[tuple[int, float, float]]) -> Array:
    """Return smooth noise with a deviation of 1. Each layer is (seed, size in metres, weight)."""
    return blotches(np.stack([places.real, places.imag], axis=-1), layers)


def sample_ribs(works: Works, spacing: float) -> Array:
    """Return ribs and gullies about `spacing` metres apart at each vertex, from -1 to 1."""
    places, seed = works.places.ravel(), works.seed % 997
    octaves = (
        np.abs(sample_noise(places, [(seed + n, spacing / _LACUNARITY**n, 1)]))
        for n in range(_OCTAVES)
    )
    ribs = sum(_GAIN**n * (octave - _MEAN_MAGNITUDE) for n, octave in enumerate(octaves))
    return np.tanh(ribs).reshape(works.heights.shape)
