"""Each tile's type: from the terrain map's colours, or else from its level."""

from pathlib import Path

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .dictionary import TerrainType, color_name
from .images import first_pixel
from .settings import Settings

_COLORS_LISTED = 5


def types_by_color(
    pixels: Array, types: tuple[TerrainType, ...], path: Path, settings: Settings
) -> Array:
    colors = np.rint(pixels[..., :3] / 257).astype(np.int32)
    known = np.array([kind.color for kind in types])
    distances = ((colors[:, :, None] - known) ** 2).sum(axis=-1)
    nearest = distances.argmin(axis=-1)
    unknown = distances.min(axis=-1) > 0
    if settings.unknown_colors == "nearest" or not unknown.any():
        return nearest
    strays, counts = np.unique(colors[unknown], axis=0, return_counts=True)
    notes = []
    for index in np.argsort(-counts, kind="stable")[:_COLORS_LISTED]:
        places = (colors == strays[index]).all(axis=-1)
        like = types[nearest[places][0]]
        notes.append(
            f"{color_name(tuple(strays[index]))} at {first_pixel(places)} ({counts[index]} in all; "
            f"nearest is {like.name}, {color_name(like.color)})"
        )
    if len(strays) > _COLORS_LISTED:
        notes.append(f"{len(strays) - _COLORS_LISTED} more colours")
    raise InputError(
        f"{path}: no terrain type has {', '.join(notes)}. Repaint them, add them to a "
        'dictionary, or set maps.unknown_colors to "nearest".'
    )


def types_by_level(levels: Array, types: tuple[TerrainType, ...], settings: Settings) -> Array:
    ladder = sorted(
        (kind.from_level, index) for index, kind in enumerate(types) if kind.from_level is not None
    )
    if not ladder:
        raise InputError(
            f"{settings.dictionary}: no type has a from_level, so types cannot follow from the "
            "level. Give one a from_level, or choose a terrain map."
        )
    shore = settings.height_offset if settings.sea_level is None else settings.sea_level
    span = max(settings.height_offset + settings.height_scale - shore, 1e-9)
    starts, indices = zip(*ladder, strict=True)
    rung = np.searchsorted(starts, (levels - shore) / span, side="right") - 1
    return np.array(indices)[np.maximum(rung, 0)]
