"""Making hand edits continuous across tile borders, as the generated ground under them is.

A tile's edit is each vertex's offset in x, y and z from the unedited ground. Two tiles each have
their own copy of the vertices on their border, so sculpting one of them opens a gap. The blur
setting gives the width of the band, inside a tile's border, that may bend to close it.
"""

from collections.abc import Collection, Mapping

import numpy as np

from ...geometry.seams import HELD, MEETING_DISTANCE, Tiles, pull_to_borders, stitch
from ...geometry.tile_rect import TileRect, assemble
from ...numerics.arrays import Array, TileKey, around, connected_groups
from ...numerics.biharmonic import laplacian, smoothest
from ...numerics.filters import edge_mask, grow
from ...project.settings import Settings

_WIDEST_BLUR = 90  # percent, so that a tile's middle never moves
_SEAM_CURVATURE = 2  # the most that a seam may curve, in times the greatest curvature beside it
_LEADER_WEIGHT = 1e24  # outweighs the square of any edit


def _measure_band(settings: Settings) -> int:
    """Return the width of the band that may bend, in rings of vertices that include the border."""
    return max(round(settings.resolution / 2 * min(settings.blur, _WIDEST_BLUR) / 100), 1)


def _mark_band(settings: Settings) -> Array:
    """Return a mask of a tile's vertices that lie in that band, but not on the border itself."""
    shape = settings.resolution + 1, settings.resolution + 1
    return edge_mask(shape, _measure_band(settings)) & ~edge_mask(shape)


def _remove_crease(offsets: Array, free: Array, seam: Array, present: Array) -> Array:
    """Return an edit's offsets along one axis, without the crease or step that they have at a seam.

    Where the seam curves far more than the ground beside it, the free vertices make the smoothest
    change that removes the excess. `present` marks the vertices that belong to some tile.
    """
    curvature = laplacian(offsets) * ~grow(~present)
    allowed = _SEAM_CURVATURE * grow(np.abs(curvature) * ~seam, 2)
    excess = (curvature - np.clip(curvature, -allowed, allowed)) * seam
    if np.abs(excess).max() < MEETING_DISTANCE:
        return offsets
    return offsets + smoothest(np.zeros_like(offsets), free, -excess)


def _smooth_seams(edits: Tiles, group: list[TileKey], settings: Settings) -> Tiles:
    """Return the edits of a group of touching tiles, with no crease along any of their borders."""
    near = [key for key in around(group) if key in edits]
    rect, band = TileRect.enclosing(near, settings.resolution), _mark_band(settings)
    free = assemble(dict.fromkeys(group, band), rect)
    seam = grow(assemble(dict.fromkeys(group, edge_mask(band.shape)), rect))
    present, axes = rect.cover(near), np.moveaxis(assemble(edits, rect), -1, 0)
    smooth = np.stack([_remove_crease(offsets, free, seam, present) for offsets in axes], axis=-1)
    return {key: smooth[rect.window(key)] for key in group}


def blur_edits(edits: Tiles, influence: Mapping[TileKey, float], settings: Settings) -> Tiles:
    """Return edits that already meet at their borders, smoothed there as the Blur stage asks.

    `influence` is each tile's weight where tiles meet, or HELD for one that may not move at all.
    The border vertices do not move either.
    """
    edited = {key for key, edit in edits.items() if edit.any()}
    movable = [key for key in around(edited) if key in edits and influence[key] != HELD]
    blurred = dict(edits)
    if settings.border_method == "classic":
        present = set(edits)
        for key in movable:
            blurred[key] = pull_to_borders(edits[key], key, present, settings.blur)
    else:
        for group in connected_groups(movable):
            blurred |= _smooth_seams(edits, group, settings)
    return blurred


def _bend_to_borders(edits: Tiles, moved: Tiles, settings: Settings) -> Tiles:
    """Return the `moved` edits, in which only borders have moved, with the band inside following.

    The band keeps the curvature that it had in `edits`, and so keeps its sculpted detail.
    """
    rect = TileRect.enclosing([key for key in around(moved) if key in edits], settings.resolution)
    before = assemble(edits, rect)
    after, has_moved = before.copy(), np.zeros(rect.shape, bool)
    for key, edit in moved.items():
        after[rect.window(key)] = edit
        has_moved[rect.window(key)] |= (edit != edits[key]).any(axis=-1)
    band = assemble(dict.fromkeys(moved, _mark_band(settings)), rect)
    free = band & grow(has_moved, _measure_band(settings))
    keeps_curvature = ~grow(has_moved) & ~grow(~rect.cover(edits))
    for axis in range(3):
        if any((edit[..., axis] != edits[key][..., axis]).any() for key, edit in moved.items()):
            curvature = laplacian(before[..., axis].astype(float)) * keeps_curvature
            # Off the map nothing pulls, so the edge's values are carried on.
            padded = np.pad(after[..., axis], 2, "edge")
            after[..., axis] = smoothest(padded, np.pad(free, 2), np.pad(curvature, 2))[2:-2, 2:-2]
    return {
        key: np.where(free[rect.window(key)][..., None], after[rect.window(key)], edit)
        for key, edit in moved.items()
    }


def close_edited_borders(
    edits: Tiles,
    edited: Collection[TileKey],
    leaders: Collection[TileKey],
    fixed: Collection[TileKey],
    blur: Settings | None,
) -> Tiles:
    """Return new edits for the tiles that must move to close the gaps around the `edited` ones.

    All copies of a border vertex go to the one on a `fixed` tile, or else to the one on a tile of
    the `leaders`, or else towards the one that was moved furthest. With `blur` settings, the band
    inside each moved border follows it.
    """
    near = {key: edits[key] for key in around(edited) if key in edits}
    weights = {key: (edit.astype(float) ** 2).sum(axis=-1) + 1e-18 for key, edit in near.items()}
    weights |= {key: weights[key] + _LEADER_WEIGHT for key in leaders}
    stitched = stitch(near, weights | dict.fromkeys(fixed, HELD))
    moved = {}
    for key, edit in near.items():
        on_edited_tile = TileRect(*key, 1, 1, len(edit) - 1).touched_by(edited)[..., None]
        if (np.abs(stitched[key] - edit) * on_edited_tile > MEETING_DISTANCE / 4).any():
            moved[key] = np.where(on_edited_tile, stitched[key], edit)
    if blur:
        for group in connected_groups(moved):
            moved |= _bend_to_borders(edits, {key: moved[key] for key in group}, blur)
    return moved
