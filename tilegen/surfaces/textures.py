"""Each surface's tileable textures, as two pictures. The same code always draws the same ones."""

import zlib
from functools import cache
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array
from ..project.colors import linear_bytes, to_srgb
from . import patterns
from .catalogue import Surface
from .recipes import RECIPES

_STEPS = 4095


class TextureSet(NamedTuple):
    """Two pictures of bytes, top row first, since a material can read only so many."""

    color: Array
    """sRGB, with the height as alpha."""
    normal: Array
    """A normal map with green upwards, with the roughness as alpha."""


def as_bytes(*channels: Array) -> Array:
    """Stack channels, each of bytes or from 0 to 1, into a picture."""
    pixels = np.empty((*channels[0].shape, len(channels)), np.uint8)
    for number, values in enumerate(channels):
        pixels[..., number] = values if values.dtype == np.uint8 else linear_bytes(values)
    return pixels


@cache
def _srgb_table() -> Array:
    return linear_bytes(to_srgb(np.linspace(0, 1, _STEPS + 1)))


def packed(
    color: Array, height: Array, slopes: tuple[Array, Array], roughness: Array
) -> TextureSet:
    """Return the two pictures. `color` is linear, channel first; `slopes` rise right and down."""
    shown = _srgb_table().take((color * _STEPS + 0.5).astype(np.int32), mode="clip")
    half = 0.5 / np.sqrt(1 + slopes[0] ** 2 + slopes[1] ** 2)
    normal = 0.5 - slopes[0] * half, 0.5 + slopes[1] * half, 0.5 + half
    # The lowest bits cannot be seen, and would not compress.
    turned = as_bytes(*(np.minimum(each + 2 / 255, 1) for each in (*normal, roughness)))
    return TextureSet(as_bytes(*shown, height) & 0xFE, turned & 0xFC)


def slopes_of(height: Array, surface: Surface) -> tuple[Array, Array]:
    """Return the gradients, right and down, of a repeating height texture at its true size."""
    scale = np.float32(surface.relief / surface.size * height.shape[1] / 2)
    right, down = (np.roll(height, -1, axis) - np.roll(height, 1, axis) for axis in (1, 0))
    return right * scale, down * scale


_drawn: dict[Surface, TextureSet] = {}


def drawn_texture(surface: Surface) -> TextureSet:
    """Return the surface's own textures, of its mean colour and a mean height of one half."""
    if surface not in _drawn:
        _drawn[surface] = _draw_texture(surface)
    return _drawn[surface]


def forget_texture(surface: Surface) -> None:
    """Free a surface's textures and the noise behind them, until they are asked for again."""
    _drawn.pop(surface, None)
    patterns.forget_clouds()


def _draw_texture(surface: Surface) -> TextureSet:
    height, color = RECIPES[surface.name](np.random.default_rng(zlib.crc32(surface.name.encode())))
    height = (height + (0.5 - height.mean())).astype(np.float32)
    # Light does not reach far into cracks, which a normal map cannot show.
    sunk = (height - patterns.softened(patterns.softened(height, 2), 5)) * surface.relief
    color = color * np.clip(1 + sunk * (110 / surface.size), 0.45, 1.12)
    color *= (surface.color / color.mean(axis=(1, 2)))[:, None, None]
    roughness = surface.roughness + (0.9 if surface.name == "mud" else -0.15) * (height - 0.5)
    return packed(color, height, slopes_of(height, surface), roughness)


@cache
def broad_noise() -> Array:
    """Return a picture of four noises about one half, for patches larger than a texture."""
    rng = np.random.default_rng(7)
    noises = (patterns.clouds(rng, 160, 2, 1.25) for _ in range(4))
    return as_bytes(*(0.5 + 0.16 * np.rot90(each, turn) for turn, each in enumerate(noises)))


@cache
def broad_mipmap(level: int) -> Array:
    """Return that noise about 0, halved this often."""
    if not level:
        return broad_noise() / np.float32(255) - np.float32(0.5)
    finer = broad_mipmap(level - 1)
    return finer.reshape(len(finer) // 2, 2, -1, 2, 4).mean((1, 3)) if len(finer) > 1 else finer
