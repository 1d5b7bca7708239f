"""One closed surface for the hollows and for the ground in the quads that they come near.

The rock is where f < 0, with f = max(min(g, mound), -void) and g = (z - h) / sqrt(1 + |grad h|^2)
for ground of height h, after Paris et al. (2019). Only the quads that are cut out may differ from
g near the surface. Elsewhere a passage stays under the ground, so there is never a gap. The net's
vertices just outside those quads are moved onto the tiles' own, which closes the rim exactly.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.insets import BARE, DARK, NO_INSET, Inset, mark_cut_quads
from ...geometry.normals import height_normals
from ...geometry.rays import dot, unit
from ...geometry.triangles import compute_normals, halves
from ...numerics.arrays import Array, smoothstep, soft_max, soft_min
from ...numerics.filters import bilinear_at, edge_mask
from ...numerics.graphs import label_components
from ...numerics.surface_nets import build_net, find_crossings, unpack_indices
from ..common.hollows import Hole, Hollow
from .ground import Ground
from .holes import mark_holes, measure_holes
from .shapes import (
    BAND,
    Samples,
    merge_samples,
    sample_rock,
    sample_shapes,
    sample_surface,
    sample_walls,
)

_ROUNDING_METRES, _CRAG_METRES = 0.5, 0.55
_SKIN_STEPS = 2
"""The samples of rock that stay over a passage, where the ground is not cut."""
_CRUMB_TRIANGLES = 400
"""A loose part with fewer is a stone in the air, or a bubble in the rock."""
_HOLE_DEPTH = 1.0
"""Metres under the surface to which a hole reaches. A cave below it stays whole."""


class _Columns(NamedTuple):
    """Where each sample lies, and the ground there."""

    i: Array
    j: Array
    z: Array
    ground: Array
    lowest: Array
    highest: Array
    slope: Array

    @classmethod
    def of(cls, ground: Ground, keys: Array) -> "_Columns":
        i, j, k = unpack_indices(keys)
        is_first = (np.diff(i, prepend=-1) != 0) | (np.diff(j, prepend=-1) != 0)
        which = np.cumsum(is_first) - 1
        measured = ground.measure_columns(i[is_first], j[is_first])
        return cls(i, j, k * ground.up, *(each[which] for each in measured))


def _mark_openings(ground: Ground, samples: Samples) -> Array:
    """Return a mask of the vertices near which the shapes come to the surface."""
    at, cut = _Columns.of(ground, samples.keys), np.zeros_like(ground.is_free)
    is_near = (samples.void < BAND) & (at.z < at.highest + ground.up)
    is_near |= samples.mound < _ROUNDING_METRES + ground.up
    is_near &= at.z > at.lowest - ground.up
    # A column in the middle of a quad marks both ends, so that mirror images are cut alike.
    ties = np.array([[ground.parts], [ground.parts - 1]]) // 2
    rows, columns = ((each[is_near] + ties) // ground.parts for each in (at.j, at.i))
    cut[rows[:, None], columns] = True
    return cut & ground.is_hollowed & ~ground.is_shore


def _count_quads(ground: Ground, quads: Array, i: Array, j: Array) -> Array:
    """Return how many of the four cells round each column lie in the marked quads."""
    padded = np.pad(quads, 1).astype(np.int8)
    rows, columns = (np.array([each - 1, each]) // ground.parts + 1 for each in (j, i))
    return padded[rows[:, None], columns].sum(axis=(0, 1))


def _list_columns(ground: Ground, quads: Array) -> tuple[Array, Array]:
    """Return the columns in these quads and on their edges."""
    rows, columns = (each[:, None, None] * ground.parts for each in np.nonzero(quads))
    steps = np.arange(ground.parts + 1)
    j, i = np.divmod(np.unique((rows + steps[:, None] << 32) + columns + steps), 1 << 32)
    return i, j


def _compute_field(ground: Ground, samples: Samples, at: _Columns, is_inner: Array) -> Array:
    over = np.clip((at.z - at.ground) / np.hypot(1, at.slope), -BAND, BAND)
    shaped = soft_min(over, samples.mound, _ROUNDING_METRES)
    is_craggy = is_inner & (samples.crags > 0) & (over > -BAND)
    places = ground.find_places(at.i[is_craggy], at.j[is_craggy])
    swells, ledges = sample_rock(ground, places, at.z[is_craggy])
    paved = bilinear_at(
        ground.paved, at.i[is_craggy] / ground.parts, at.j[is_craggy] / ground.parts
    )
    crags = samples.crags[is_craggy] * smoothstep(0.5, 0.2, paved)
    shaped[is_craggy] -= _CRAG_METRES * crags * (0.6 + ledges + 0.6 * swells)
    skin = np.minimum(at.z - at.lowest + _SKIN_STEPS * ground.up, BAND)
    void = np.where(is_inner, samples.void, np.maximum(samples.void, skin))
    is_edge = (at.i % ground.last_columns[0] == 0) | (at.j % ground.last_columns[1] == 0)
    void[is_edge] = BAND
    field = soft_max(np.where(is_inner, shaped, over), -void, _ROUNDING_METRES * is_inner + 1e-6)
    return np.where(~is_inner & (over >= 0), over, field)


def _sample_grid(ground: Ground, grid: Array, points: Array) -> Array:
    """Interpolate a grid of vectors over the ground's vertices."""
    x, y = (points[:, 0] - ground.x[0]) / ground.cell, (ground.y[0] - points[:, 1]) / ground.cell
    planes = np.moveaxis(np.nan_to_num(grid).astype(np.float32), -1, 0)
    return np.column_stack([bilinear_at(np.ascontiguousarray(each), x, y) for each in planes])


def _weld(marked: Array, rows: Array, columns: Array) -> Array:
    """Return for each vertex the one that stands for it. Marked ones of one place become one."""
    same, own = np.arange(len(marked)), np.flatnonzero(marked)
    _, first, which = np.unique(rows << 32 | columns, return_index=True, return_inverse=True)
    same[own] = own[first][which]
    return same


def _even_out(
    ground: Ground, cells: Array, is_even: Array, points: Array, quads: Array
) -> tuple[Array, Array]:
    """Return the points and quads with the marked vertices as one in the middle of each column.

    Beside the rim, a vertex at the edge of its cell would fold the long triangles there over.
    """
    (i, j, _), points = unpack_indices(cells[is_even]), points.copy()
    places = ground.find_places(i + 0.5, j + 0.5)
    points[is_even] = np.column_stack([places.real, places.imag, ground.measure(places)])
    return points, _weld(is_even, j, i)[quads]


def _close_rim(
    ground: Ground, cells: Array, is_rim: Array, points: Array, quads: Array
) -> tuple[Array, Array]:
    """Return the points with those of the rim on the tiles' vertices, and the triangles."""
    column, row = (2 * unpack_indices(cells[is_rim])[:2] + 1 + ground.parts) // (2 * ground.parts)
    points = points.copy()
    points[is_rim] = ground.points[row, column]
    quads = _weld(is_rim, row, column)[quads[:, ::-1]]  # j counts south, which turns them over
    diagonals = points[quads[:, :2]] - points[quads[:, 2:]]
    # Where the rim turns inward, only the diagonal from its corner lies within the quad.
    lengths = dot(diagonals, diagonals) * ~(is_rim[quads[:, :2]] ^ is_rim[quads[:, 2:]])
    triangles = halves(quads, np.greater(*lengths.T))
    return points, triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def _drop_crumbs(inset: Inset, is_rim: Array) -> Inset:
    edges = inset.triangles[:, [0, 1, 1, 2]].reshape(-1, 2).T
    part = label_components(len(is_rim), edges)
    sizes = np.bincount(part[inset.triangles[:, 0]], minlength=len(part))
    sizes[part[is_rim]] = _CRUMB_TRIANGLES
    return inset.select_faces(sizes[part[inset.triangles[:, 0]]] >= _CRUMB_TRIANGLES)


def _compute_normals(ground: Ground, points: Array, triangles: Array, is_own: Array) -> Array:
    """Return its own normals where it `is_own`, and elsewhere the tiles', so that no edge shows."""
    own = compute_normals(points, triangles)
    tiles = height_normals(ground.points[..., 2].astype(np.float32), ground.cell)
    share = is_own[:, None]
    return unit(share * own + (1 - share) * _sample_grid(ground, tiles, points) + 1e-6)


def _build_surface(ground: Ground, samples: Samples, quads: Array) -> Inset:
    at = _Columns.of(ground, samples.keys)
    count = _count_quads(ground, quads, at.i, at.j)
    field = _compute_field(ground, samples, at, count == 4)
    crossings = find_crossings(samples.keys, field)
    is_sky = (at.z >= at.ground) & (count < 4)
    is_beyond = (count[crossings.positive] == 0) | (count[crossings.negative] == 0)
    crossings = crossings.select(~(is_sky[crossings.positive] & is_beyond))
    if not len(crossings.axis):
        return NO_INSET
    places, depth = ground.find_places(at.i, at.j), np.clip(at.ground - at.z, -BAND, 2 * BAND)
    values = np.column_stack([places.real, places.imag, at.z, depth, *samples[1:]])
    cells, means, faces = build_net(samples.keys, field, values, crossings)
    i, j, _ = unpack_indices(cells) // ground.parts + 1
    is_rim = np.zeros(len(cells), bool)
    is_rim[faces[is_sky[crossings.positive]]] = True
    is_rim &= ~np.pad(quads, 1)[j, i]
    points, (depth, void, mound, crags, light) = means[:, :3], means[:, 3:].T
    bare = np.maximum(smoothstep(0.9, 0.3, void), smoothstep(0.2, 0.8, crags)) * ~is_rim
    is_own = np.maximum(bare, smoothstep(1, 0.3, mound) * smoothstep(0, -0.3, depth)) * ~is_rim
    is_beside = np.zeros_like(is_rim)
    is_beside[faces[is_rim[faces].any(axis=1)]] = True
    points, faces = _even_out(ground, cells, is_beside & ~is_rim & (is_own < 0.5), points, faces)
    # Sculpting also moves vertices sideways, and takes the surface along.
    lattice = np.stack(np.meshgrid(ground.x, ground.y), axis=-1)
    aside = _sample_grid(ground, ground.points[..., :2] - lattice, points)
    points[:, :2] += aside * smoothstep(BAND, 0.5, depth)[:, None]
    points, triangles = _close_rim(ground, cells, is_rim, points, faces)
    vertices = np.column_stack([points, _compute_normals(ground, points, triangles, is_own)])
    vertices = np.pad(vertices, ((0, 0), (0, 2)))
    vertices[:, BARE], vertices[:, DARK] = bare, (1 - light) * smoothstep(0.2, 1.5, depth) * bare
    return _drop_crumbs(Inset(vertices, triangles), is_rim)


def build_inset(ground: Ground, hollows: Sequence[Hollow]) -> tuple[Array, Inset]:
    """Return a mask of the ground's vertices that are cut out, and what takes their place."""
    holes = [each for each in hollows if isinstance(each, Hole)]
    shapes = [each for each in hollows if not isinstance(each, Hole)]
    cut, gone = mark_holes(ground, holes)
    parts = [merge_samples(list(sample_shapes(ground, shapes)))] if shapes else []
    for samples in parts:
        cut |= _mark_openings(ground, samples) & ~edge_mask(cut.shape)
    quads = mark_cut_quads(cut := cut | ground.kept) & ~gone
    quads &= ~mark_cut_quads(np.isnan(ground.points[..., 2]))
    parts += [sample_walls(ground, samples, _ROUNDING_METRES) for samples in parts]
    samples = merge_samples([*parts, sample_surface(ground, *_list_columns(ground, quads))])
    inset = _build_surface(ground, samples, quads) if len(samples.keys) else NO_INSET
    if len(inset.triangles) and (holes or ground.paint.any()):
        places = inset.points[:, 0] + 1j * inset.points[:, 1]
        depth = np.minimum(ground.measure(places) - inset.points[:, 2], 2 * _HOLE_DEPTH)
        depth *= inset.vertices[:, BARE] > 0
        inset = inset.clip(np.minimum(measure_holes(ground, holes, places), _HOLE_DEPTH - depth))
    return cut, inset
