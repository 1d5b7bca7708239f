"""Making hand edits flow across borders. The generated ground under them already does."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array, Key, around, connected_groups
from ..grids import edge_mask, grow
from ..maps.settings import Settings
from .biharmonic import laplacian, smoothest
from .patch import assemble
from .region import Region
from .seams import HELD, MEETING_DISTANCE, Tiles, level_to_borders


def _core(resolution: int, blur: float) -> Array:
    """The vertices of a tile that lie beyond the blurred band. Its very middle always does."""
    width = max(round(resolution / 2 * min(blur, 90) / 100), 1)
    return ~edge_mask((resolution + 1, resolution + 1), width)


def _blend_component(edit: Array, held: Array, seam: Array, present: Array) -> Array:
    """Keep the edit's own curvature, but not the crease or cliff that it has at a border."""
    bending = laplacian(edit) * ~grow(~present)
    beside = grow(np.abs(bending) * ~seam, 2)
    excess = (bending - np.clip(bending, -2 * beside, 2 * beside)) * seam
    if np.abs(excess).max() < MEETING_DISTANCE:
        return edit
    return edit + smoothest(np.zeros_like(edit), ~held, -excess)


def _blend_group(edits: Tiles, group: list[Key], settings: Settings) -> Tiles:
    near = [key for key in around(group) if key in edits]
    region = Region.enclosing(near, settings.resolution)
    core = _core(settings.resolution, settings.blur)
    rim = edge_mask(core.shape)
    held = ~assemble(dict.fromkeys(group, ~core & ~rim), region)
    seam = grow(assemble(dict.fromkeys(group, rim), region))
    present = region.cover(near)
    parts = np.moveaxis(assemble(edits, region), -1, 0)
    mended = np.stack([_blend_component(part, held, seam, present) for part in parts], axis=-1)
    return {key: mended[region.window(key)] for key in group}


def blur_edits(edits: Tiles, influence: Mapping[Key, float], settings: Settings) -> Tiles:
    """Blur stitched (n, n, components) hand edits. The borders stay, and so do HELD tiles."""
    edited = {key for key, edit in edits.items() if edit.any()}
    movable = [key for key in around(edited) if key in edits and influence[key] != HELD]
    result = dict(edits)
    if settings.border_method == "classic":
        present = set(edits)
        for key in movable:
            result[key] = level_to_borders(edits[key], key, present, settings.blur)
    else:
        for group in connected_groups(movable):
            result |= _blend_group(edits, group, settings)
    return result
