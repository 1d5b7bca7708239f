"""Getting one value a pixel from a height map that has colours."""

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..numerics.arrays import Array
from ..project.settings import Settings

PACKED_METRES = ("terrain_rgb", "terrarium")
TWO_BYTES = "red_green"
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
_TINT = 8 / 255
"""Channels this close are one grey, as JPEG leaves it."""
_CHANNELS = ("red", "green", "blue")
_TINTED = "it looks tinted by height, as in an atlas, and no channel follows such colours"


def pixels_at(mask: Array) -> str:
    """Describe a mask for a message: how many pixels it has, and where the first is."""
    y, x = np.unravel_index(mask.argmax(), mask.shape)
    count = int(mask.sum())
    return f"{count:,} pixel{'' if count == 1 else 's'}, the first at ({x}, {y})"


def _unpacked(shares: Array, channel: str) -> Array:
    """Decode heights that are packed into 8-bit colours.

    With n = 65536 R + 256 G + B, Mapbox's Terrain-RGB is n / 10 - 10000 metres, and Mapzen's
    Terrarium is n / 256 - 32768. Red and green alone are a grey of 16 bits.
    """
    number = np.rint(shares * 255) @ [65536, 256, channel != TWO_BYTES]
    if channel == TWO_BYTES:
        return number / 256 / 65535
    return number / 10 - 10000 if channel == "terrain_rgb" else number / 256 - 32768


def _packing(shares: Array) -> str | None:
    """Return how heights seem to be packed into the colours, if they do.

    Packed metres give themselves away by a red that hardly varies, and a low byte by jumping where
    the next one carries, or by being noise.
    """
    low, high = (round(255 * float(pick(shares[..., 0]))) for pick in (np.nanmin, np.nanmax))
    rows = np.rint(255 * shares[:: 1 + len(shares) // 200])
    busy_green, busy_blue = (len(np.unique(rows[..., each])) > 32 for each in (1, 2))
    if 1 <= low <= high <= 2 and (busy_blue or not (rows @ [65536, 256, 1] % 10).any()):
        return "terrain_rgb"
    if rows.shape[1] < 2:
        return None
    red, green, blue = np.moveaxis(np.diff(rows, axis=1), -1, 0)
    both, green, blue = (np.abs(each).mean() for each in (256 * red + green, green, blue))
    is_noise = green > max(40, 4 * np.abs(red).mean())
    two_bytes = busy_green and not rows[..., 2].any() and (both <= green or is_noise)
    on_earth = 84 <= low <= high <= 162 and low <= 150 and high >= 127
    if on_earth and (two_bytes or (busy_blue and both <= green and blue > 3 * both)):
        return "terrarium"
    return TWO_BYTES if two_bytes and low < high else None


def _is_atlas(shares: Array) -> bool:
    """Return whether the colours are one smooth ramp that runs through greens and browns."""
    rows = shares[:: 1 + len(shares) // 200]
    red, green, blue = np.moveaxis(rows, -1, 0)
    greens = (green > np.maximum(red, blue) + 0.05) & (green < 0.95)
    browns = (red > green + 0.05) & (green > blue + 0.02) & (blue > 0.05) & (red < 0.95)
    if min(greens.mean(), browns.mean()) < 0.02:
        return False
    # A ramp is a line through the cube of colours, and so crosses few of its cells.
    cells, colors = (len(np.unique(np.rint(rows * n) @ [65536, 256, 1])) for n in (15, 255))
    return colors > 64 and cells < 120


def _likely_channel(shares: Array, path: Path) -> tuple[str, str]:
    """Guess how to read a coloured height map. Return the channel and the reason."""
    packing = _packing(shares)
    if packing == TWO_BYTES:
        reason = f'red and green look like the two bytes of one number, "{TWO_BYTES}"'
        return TWO_BYTES, reason
    if packing:
        name = "Terrarium" if packing == "terrarium" else "Terrain-RGB"
        return packing, f"they look like metres packed as {name}"
    if np.rint(255 * np.nanmin(shares[..., 0])) == np.rint(255 * np.nanmax(shares[..., 0])):
        return "luminance", "it may be a terrain map, or tinted by height"
    if not _is_atlas(shares):
        return "red", "water may be painted blue, or it may be tinted by height"
    raise InputError(
        f"{path}: {_TINTED}. Use the grey picture or the elevation data that it was made from, or "
        "set maps.channel to read it anyway."
    )


def one_channel(
    shares: Array, settings: Settings, path: Path
) -> tuple[Array, str, tuple[str, ...]]:
    """Reduce colours to one value a pixel. Return the values, the channel read, and notes."""
    if shares.shape[2] == 1:
        return shares[..., 0], "red", ()
    channel = settings.channel
    notes: tuple[str, ...] = ()
    if channel == "auto":
        red, green, blue = np.moveaxis(shares, -1, 0)
        apart = np.maximum(np.abs(red - green), np.abs(red - blue))
        if not (apart > 0).any():
            return red, "red", ()
        if not (coloured := apart > _TINT).any():
            return shares.mean(axis=-1), "red", ()
        channel, reason = _likely_channel(shares, path)
        notes = (
            f"it is not grey but has colours ({pixels_at(coloured)}): {reason}. It is read as "
            f'"{channel}"; set maps.channel to choose',
        )
    if channel in _CHANNELS:
        return shares[..., _CHANNELS.index(channel)], channel, notes
    values = shares @ _LUMINANCE if channel == "luminance" else _unpacked(shares, channel)
    return values, channel, notes
