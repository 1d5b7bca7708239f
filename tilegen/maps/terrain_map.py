"""Finding each pixel's type from its colour, despite blending, JPEG noise and transparency."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files.limits import MAX_TILES_IN_REGIONS
from ..numerics.arrays import Array
from ..numerics.filters import grow
from ..project.colors import Color, color_name, to_linear, to_srgb
from ..project.dictionary import TerrainType
from ..project.settings import Settings
from .channels import pixels_at
from .cover import SPLAT_COLORS, as_codes, code_of, splat_weights, strongest
from .filling import filled_labels
from .formats.profiles import apply_profile, is_profile_ignored
from .formats.raster import Raster

_A_FEW_STEPS = 8
_BLEND_STEPS, _JPEG_STEPS = 20, 70
"""How many 8-bit steps a colour may be from a mix of those around it, and still count as one."""
_JPEG_AXES = np.array([[0.299, -0.034, 0.1], [0.587, -0.066, -0.084], [0.114, 0.1, -0.016]])
"""From RGB to brightness and two colour differences, which JPEG keeps badly and count a fifth."""
_MOST_UNSURE_SHARE = 0.06
"""Of a JPEG's pixels, whose brightness and hue tell of two types. Up to as many come out wrong."""
_PROFILE_GAIN = 0.8  # to which a profile must shrink the colours' errors, to be applied
_COLORS_LISTED = 5
_UNKNOWN, _CLEAR = -1, -2


class UnknownColors(InputError):
    """A terrain map has colours that are neither a type's nor a blend of types'."""

    def __init__(self, message: str, colors: list[Color]) -> None:
        super().__init__(message)
        self.colors = colors
        """The unknown colours that look deliberate, the commonest first."""


@dataclass(frozen=True)
class _Picture:
    """A terrain map as a palette of 8-bit sRGB colours, and an index into it."""

    colors: Array
    """The distinct colours, as (n, 3)."""
    index: Array
    """Each pixel's index into `colors`."""
    clear: Array
    lossy: bool
    has_codes: bool
    """Whether the colours stand for class codes, which are never near or blended."""

    @classmethod
    def of(cls, raster: Raster, has_codes: bool) -> "_Picture":
        packed = np.zeros(raster.values.shape[:2], np.int32)
        for channel in np.moveaxis(np.broadcast_to(raster.values, (*packed.shape, 3)), -1, 0):
            share = np.nan_to_num(channel / np.float32(raster.full_scale or 1))
            shown = share if raster.full_scale else to_srgb(share)
            packed = packed << 8 | np.rint(255 * shown).astype(np.int32)
        runs = packed.ravel()
        distinct = np.unique(runs[np.diff(runs, prepend=-1) != 0])
        index = np.searchsorted(distinct, packed).astype(np.int32)
        clear = np.zeros(packed.shape, bool) if raster.alpha is None else raster.alpha < 0.1
        colors = distinct[:, None] >> np.array([16, 8, 0]) & 255
        return cls(colors, index, clear, raster.lossy, has_codes)

    @cached_property
    def solid(self) -> Array:
        """A mask of the pixels whose neighbours all have their colour, so no blend made them."""
        return (grow(self.index) == self.index) & (grow(-self.index) == -self.index)


def _nearest(colors: Array, known: Array) -> tuple[Array, Array]:
    """Return the index of each colour's nearest known one, and its largest error in a channel."""
    nearest, least = np.zeros(len(colors), np.int8), np.full(len(colors), np.inf)
    for index, color in enumerate(known):
        distance = ((colors - color) ** 2).sum(axis=1)
        nearest[distance < least], least = index, np.minimum(distance, least)
    return nearest, np.abs(colors - known[nearest]).max(axis=1)


def _follow_profile(picture: _Picture, known: Array, path: Path) -> _Picture:
    """Return the picture in sRGB, if its profile brings its colours nearer to the known ones.

    A paint program may convert a colour that is typed in, or store its numbers under any profile.
    """
    before = _nearest(picture.colors, known)[1]
    converted = apply_profile(picture.colors, path) if before.any() else picture.colors
    if np.abs(converted - picture.colors).max() <= 1:
        return picture
    nearest, after = _nearest(converted, known)
    counts = np.bincount(picture.index[~picture.clear], minlength=len(before)) * (before > 0)
    if counts @ after >= _PROFILE_GAIN * (counts @ before):
        return picture
    # Converting there and back rounds a colour, which could then pass for a blend.
    converted = np.where(after[:, None] <= _A_FEW_STEPS, known[nearest], converted)
    return replace(picture, colors=np.where(before[:, None] > 0, converted, picture.colors))


def _mix(colors: Array, known: Array) -> tuple[Array, Array]:
    """Return the shares of the known colours in the mix nearest to each colour, and that mix.

    It approximately minimises |colour - shares @ known|² over shares that are not negative and sum
    to 1, by moving weight between two known colours at a time.
    """
    shares = np.eye(len(known))[_nearest(colors, known)[0]]
    rows = np.arange(len(colors))
    for _ in range(3 * len(known) - 3):  # move weight from the worst colour in it to the best
        pull = (colors - shares @ known) @ known.T
        best, worst = pull.argmax(axis=1), np.where(shares > 0, pull, np.inf).argmin(axis=1)
        length = ((known[best] - known[worst]) ** 2).sum(axis=1) + 1e-9
        moved = np.minimum((pull[rows, best] - pull[rows, worst]) / length, shares[rows, worst])
        shares[rows, best] += moved
        shares[rows, worst] -= moved
    return shares, shares @ known


def _blend_of(colors: Array, known: Array, slack: float) -> Array:
    """Return the known colour that makes up most of each blend, or -1 if it is no blend.

    A blend is within `slack` 8-bit steps of a mix made in sRGB or in linear light.
    """
    shares, mixed = _mix(colors.astype(float), known.astype(float))
    light_shares, light = _mix(to_linear(colors / 255), to_linear(known / 255))
    off, light_off = (np.abs(each - colors).max(axis=1) for each in (mixed, 255 * to_srgb(light)))
    # Sharpening filters overshoot, which looks like a mix that has gone a little too far.
    wider = known + 0.5 * (known - known.mean(axis=0))
    off_wider = np.abs(_mix(colors.astype(float), np.clip(wider, 0, 255))[1] - colors).max(axis=1)
    most = np.where(light_off < off - 2, light_shares.argmax(axis=1), shares.argmax(axis=1))
    return np.where(np.minimum.reduce([off, light_off, off_wider]) <= slack, most, _UNKNOWN)


def _resolve_blends(
    picture: _Picture, labels: Array, known: Array, block: int, slack: float
) -> None:
    """Give each unknown pixel that is a mix of the types near it the one that prevails.

    Near is within two squares of `block` pixels.
    """
    doubtful = (labels == _UNKNOWN) & ~picture.solid
    if not doubtful.any():
        return
    near, (rows, columns) = np.zeros(int(doubtful.sum()), np.uint64), np.nonzero(doubtful)
    whole = np.pad(labels, [(0, -length % block) for length in labels.shape], "edge")
    for index in np.flatnonzero(np.bincount(labels[labels >= 0])).tolist():
        blocks = (whole == index).reshape(len(whole) // block, block, -1, block)
        present = blocks.any(axis=1).any(axis=2)
        beside = grow(present, 2)[rows // block, columns // block]
        near |= beside.astype(np.uint64) << np.uint64(index)
    found, color = np.full(len(near), _UNKNOWN, np.int8), picture.index[doubtful]
    order = np.argsort(near, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(near[order])) + 1):
        among = np.array([n for n in range(len(known)) if int(near[group[0]]) >> n & 1], int)
        if len(among):
            distinct, inverse = np.unique(color[group], return_inverse=True)
            most = _blend_of(picture.colors[distinct], known[among], slack)[inverse]
            found[group] = np.where(most >= 0, among[most], _UNKNOWN)
    labels[doubtful] = found


def _meant_colors(picture: _Picture, unknown: Array) -> list[Color]:
    """Return the unknown colours that look deliberate, the commonest first.

    Near twins are left out. So are mere blends, if the map has solid patches to go by.
    """
    solid = unknown if picture.has_codes else unknown & picture.solid
    counts = np.bincount(picture.index[solid if solid.any() else unknown])
    chosen: list[Color] = []
    apart = 0 if picture.has_codes else _JPEG_STEPS if picture.lossy else _A_FEW_STEPS
    for index in np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), 500)]:
        color = tuple(picture.colors[index].tolist())
        if not chosen or np.abs(np.subtract(chosen, color)).max(axis=1).min() > apart:
            chosen.append(color)
    return chosen


def _unknown_colors(
    picture: _Picture, unknown: Array, types: tuple[TerrainType, ...], path: Path, cause: str
) -> UnknownColors:
    counts = np.bincount(picture.index[unknown])
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    notes = []
    for index in commonest[:_COLORS_LISTED]:
        like = types[_nearest(picture.colors[[index]], np.array([k.color for k in types]))[0][0]]
        places = pixels_at(unknown & (picture.index == index))
        color = picture.colors[index]
        more = f"code {code_of(color)}" if picture.has_codes else f"nearest is {like.name}"
        notes.append(f"{color_name(color)} ({places}; {more})")
    if len(commonest) > _COLORS_LISTED:
        notes.append(f"{len(commonest) - _COLORS_LISTED:,} more colours")
    return UnknownColors(
        f"{path}: no terrain type has {', '.join(notes)}. {cause}Repaint them, set "
        'maps.unknown_colors to "nearest", or add them to the dictionary, as the panel\'s Add as '
        "Types does.",
        _meant_colors(picture, unknown),
    )


def _lossless_labels(picture: _Picture, known: Array, nearest: Array, steps: Array) -> Array:
    """Return each pixel's type index, `_UNKNOWN` or `_CLEAR`, with blends resolved."""
    labels = np.where(steps <= _A_FEW_STEPS, nearest, _UNKNOWN).astype(np.int8)
    labels[picture.clear] = _CLEAR
    # An exact blend of two types can lie within a few steps of a third.
    loose = (labels >= 0) & (steps > 0)
    strict = np.where(loose, np.int8(_UNKNOWN), labels)
    _resolve_blends(picture, strict, known, 1, 1.5)
    labels = np.where(loose & (strict >= 0), strict, labels)
    # Where a type is only a speck or a thread, no pixel nearby has its pure colour.
    for block in (1, 6 if min(labels.shape) > 64 else 1):
        _resolve_blends(picture, labels, known, block, _BLEND_STEPS)
    return labels


def _jpeg_labels(picture: _Picture, known: Array, nearest: Array, steps: Array) -> Array:
    """Return each pixel's type index or `_UNKNOWN`, for a lossy picture.

    JPEG keeps a pixel's brightness far better than its hue, so brightness counts the most.
    """
    present = np.unique(nearest[steps <= max(_BLEND_STEPS, steps.min())])
    colors, scaled = picture.colors @ _JPEG_AXES, known @ _JPEG_AXES
    likely, off = _nearest(colors, scaled[present])
    # A type of which there is only a speck has no pixel that came through well.
    any_type, any_off = _nearest(colors, scaled)
    labels = np.where(off > any_off + _BLEND_STEPS / 2, any_type, present[likely])
    far = _nearest(picture.colors, known)[1] > _JPEG_STEPS
    far[far] = _blend_of(picture.colors[far], known, 30) < 0
    # Single pixels come out in any colour; only a patch of them was painted so.
    painted = grow(~grow(~far[picture.index]))
    return np.where(painted, _UNKNOWN, labels[picture.index])


def _refuse_blurred(unsure: Array, path: Path) -> None:
    """Raise InputError for a JPEG of single tiles whose colours have run into each other.

    It keeps one hue for four pixels, and that only roughly, so no reading could tell their types.
    """
    if unsure.size <= MAX_TILES_IN_REGIONS and unsure.mean() > _MOST_UNSURE_SHARE:
        raise InputError(
            f"{path}: JPEG has blurred the colours at {pixels_at(unsure)}, so many tiles would get "
            "the wrong type. Save the original as a PNG, or set maps.unknown_colors to "
            '"nearest" and repaint those tiles.'
        )


def _cause(is_splat: bool, path: Path) -> str:
    """Return a sentence on why a map's colours may be no type's, or "" if none is known."""
    if is_splat:
        return f"It looks like a splat map, whose channels stand for the types of {SPLAT_COLORS}. "
    if is_profile_ignored(path):
        return "It has a colour profile, which takes Pillow to apply: convert it to sRGB. "
    return ""


def types_by_color(
    raster: Raster, types: tuple[TerrainType, ...], path: Path, settings: Settings
) -> tuple[Array, tuple[str, ...]]:
    """Return each pixel's type index, and notes on the pixels that had to be guessed.

    Raise InputError for colours of no type or a blurred JPEG, unless `maps.unknown_colors` is
    "nearest".
    """
    codes, weights = as_codes(raster), splat_weights(raster)
    has_four_weights = weights is not None and weights.shape[2] == 4
    if weights is not None and has_four_weights:
        raster = strongest(raster, weights)
    picture = _Picture.of(codes or raster, has_codes=bool(codes))
    known = np.array([kind.color for kind in types])
    picture = picture if codes else _follow_profile(picture, known, path)
    nearest, steps = (each[picture.index] for each in _nearest(picture.colors, known))
    if codes:
        labels = np.where(picture.clear, _CLEAR, np.where(steps > 0, _UNKNOWN, nearest))
    else:
        match = _jpeg_labels if picture.lossy else _lossless_labels
        labels = match(picture, known, nearest, steps)
    inexact = ((steps > _A_FEW_STEPS) | (labels != nearest)) & ~picture.clear
    unknown = labels == _UNKNOWN
    if unknown.any() and settings.unknown_colors != "nearest":
        raise _unknown_colors(picture, unknown, types, path, _cause(weights is not None, path))
    if picture.lossy and settings.unknown_colors != "nearest":
        _refuse_blurred((labels != nearest) & ~picture.clear, path)
    if picture.clear.all():
        raise InputError(f"{path}: every pixel is transparent. Paint it, or flatten it.")
    labels = filled_labels(np.where(picture.clear, -1, np.where(unknown, nearest, labels)))
    counted = (
        (inexact & ~unknown, "JPEG noise" if picture.lossy else "blended colours", "the main type"),
        (unknown, "unknown colours", "the nearest type"),
        (picture.clear, "transparent", "the type around"),
    )
    notes = [f"{what} at {pixels_at(at)}; read as {how}" for at, what, how in counted if at.any()]
    if has_four_weights:
        notes.append("it is read as a splat map, with alpha as the weight of #000000")
    return labels.astype(np.intp), tuple(notes)
