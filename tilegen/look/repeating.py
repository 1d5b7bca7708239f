"""Noise and cells that repeat at a picture's edges."""

import numpy as np

from ..numerics.arrays import Array


def draw_noise(shape: tuple[int, int], seed: int, down: float, across: float) -> Array:
    """Return repeating noise of unit deviation, blurred over so many pixels each way."""
    white = np.random.default_rng(seed).standard_normal(shape)
    rates = np.hypot(np.fft.fftfreq(shape[0])[:, None] * down, np.fft.rfftfreq(shape[1]) * across)
    noise = np.fft.irfft2(np.fft.rfft2(white) / (1 + (2 * np.pi * rates) ** 2) ** 1.25, shape)
    return ((noise - noise.mean()) / noise.std()).astype(np.float32)


def mix(under: Array, over: Array, share: Array) -> Array:
    under, over = np.asarray(under, np.float32), np.asarray(over, np.float32)
    return under + (over - under) * share[..., None].astype(np.float32, copy=False)


def draw_cells(
    shape: tuple[int, int], counts: tuple[int, int], seed: int, jitter: float
) -> tuple[Array, Array]:
    """Return stones in staggered courses: each pixel's distance to a joint, and its stone's tone.

    `counts` are the stones down and across, and the former is even. Distances are in stones.
    """
    random = np.random.default_rng(seed)
    shifts, tones = jitter * (random.random((2, *counts)) - 0.5), random.random(counts)
    shifts[1, ::2] += 0.45
    y, x = ((np.arange(size) + 0.5) * (n / size) for size, n in zip(shape, counts, strict=True))
    shifts, tones = shifts.astype(np.float32), tones.astype(np.float32)
    (nearest, second), tone = np.full((2, *shape), np.inf, np.float32), np.zeros(shape, np.float32)
    for down, across in np.ndindex(3, 4):
        row, column = y.astype(int) + down - 1, x.astype(int) + across - 2
        south, east, own = (
            each.take(column, 1, mode="wrap").take(row, 0, mode="wrap") for each in (*shifts, tones)
        )
        south += (row + 0.5 - y).astype(np.float32)[:, None]
        east += (column + 0.5 - x).astype(np.float32)
        away = np.sqrt(south * south + east * east)
        np.copyto(tone, own, where=away < nearest)
        second, nearest = np.minimum(second, np.maximum(away, nearest)), np.minimum(nearest, away)
    return (second - nearest) / 2, tone
