"""Boulders and outcrops: blocks with pieces cut off by planes, as rock breaks along its joints."""

from functools import cache

import numpy as np
from numpy.random import Generator

from ..geometry.rays import UP, dot, quad_normals, unit
from ..geometry.triangles import grid_quads, sum_at_corners
from ..numerics.arrays import Array, smoothstep
from .shape import ModelVariant, Shape, anywhere


@cache
def _cube(steps: int) -> tuple[Array, Array]:
    """Return the points and quads of a cube from -1 to 1, with `steps` quads along an edge."""
    row, column = np.divmod(np.arange((steps + 1) ** 2), steps + 1)
    top = np.stack([2 * column - steps, steps - 2 * row, np.full_like(row, steps)], axis=-1)
    sides = [np.roll(top * flip, n, axis=1) for flip in (1, (1, -1, -1)) for n in range(3)]
    points, index = np.unique(np.concatenate(sides), axis=0, return_inverse=True)
    quads = index.reshape(6, -1)[:, grid_quads((steps + 1, steps + 1))]
    return points / steps, quads.reshape(-1, 4)


def _cut(points: Array, planes: Array, depths: Array) -> Array:
    """Flatten (n, points, 3) blocks onto their (n, cuts, 3) planes, `depths` from the middle."""
    for plane, depth in zip(planes.swapaxes(0, 1)[:, :, None], depths.T[..., None], strict=True):
        points = points - plane * np.maximum(dot(points, plane) - depth, 0)[..., None]
    return points


def _waves(points: Array, ways: Array) -> Array:
    """Return a smooth displacement of about 1, from (waves, 3) wave vectors."""
    return np.sin(points @ ways.T + 5 * ways[:, 0]) @ unit(np.roll(ways, 1, 0)) / len(ways) ** 0.5


def _shape(points: Array, quads: Array, picture: float, is_smooth: bool) -> Shape:
    """Return blocks with the picture, `picture` metres wide, laid on from the nearest axis."""
    faces = (quads + points.shape[1] * np.arange(len(points))[:, None, None]).reshape(-1, 4)
    points = points.reshape(-1, 3)
    corners = points[faces]
    facing = quad_normals(corners)
    axes = np.array([(1, 2), (0, 2), (0, 1)])[np.abs(facing).argmax(axis=1)]
    uvs = np.take_along_axis(corners, axes[:, None], axis=2) * (1, -1) / picture
    normals = sum_at_corners(faces, facing, len(points))
    return Shape(points, faces, uvs, unit(normals) if is_smooth else None, np.ones(len(points)))


def boulder(rng: Generator, size: tuple[float, float, float]) -> ModelVariant:
    """Return a weathered block with these half sizes, a third of it under the ground."""
    planes, depths = anywhere(rng, 1, 22), rng.uniform(0.66, 1.0, (1, 22))
    broad, fine = rng.normal(0, 2, (6, 3)), rng.normal(0, 7, (12, 3))

    def shape(steps: int) -> Shape:
        points, quads = _cube(steps)
        points = _cut(1.2 * unit(points)[None], planes, depths)
        points = (points + 0.06 * _waves(points, broad) + 0.022 * _waves(points, fine)) * size
        own = _shape(1.1 * points + 0.3 * size[2] * UP, quads, 8, True)
        return own._replace(shade=0.6 + 0.4 * smoothstep(-0.05, 0.4, own.points[:, 2]))

    return ModelVariant(shape(10), shape(3))


def pebbles(rng: Generator, count: int, reach: float) -> Shape:
    points, quads = _cube(2)
    points = np.tile(unit(points), (count, 1, 1))
    points = _cut(points, anywhere(rng, count, 7), rng.uniform(0.5, 0.9, (count, 7)))
    sizes = (0.02 + 0.075 * rng.random((count, 1, 1)) ** 3) * rng.uniform(0.7, 1.4, (count, 1, 3))
    places = rng.uniform(-reach, reach, (count, 1, 3)) * (1, 1, 0)
    return _shape((points + 0.3 * UP) * sizes * (1, 1, 0.7) + places, quads, 1, False)


def outcrop(rng: Generator, width: float, beds: int) -> ModelVariant:
    """Return a crag of dipping beds, which faces -Y and reaches `width` to either side.

    Its foot and its back draw in, so that they lie within any slope from 35 to 80 degrees.
    """
    thick = rng.uniform(0.45, 1.5, beds)
    thick *= 11.5 / thick.sum()
    blocks = []
    for z, height in zip(thick.cumsum() - thick / 2 - 7.5, thick, strict=True):
        bulge = np.sqrt(1 - ((z + 1.5) / 6.6) ** 2)
        widths = rng.lognormal(0, 0.5, rng.integers(3, 6))
        widths *= 2 * width * bulge * rng.uniform(0.8, 1) / widths.sum()
        x = widths.cumsum() - widths / 2 - widths.sum() / 2 + rng.normal(0, 0.6)
        front = -4.7 * bulge * (1 - 0.75 * (x / width) ** 2) + 0.16 * (z + 1.5)
        front += rng.normal(0, 0.35) + rng.normal(0, 0.45, len(x))
        tall = height * rng.uniform(0.62, 0.85, len(x))
        rise = z + rng.normal(0, 0.1, len(x)) - 1.2 * (x / width) ** 2 * (z > 0)
        blocks.append(np.stack([x, front / 2 + 2.5, rise, 0.7 * widths, 2.5 - front / 2, tall], -1))
    middles, sizes = np.split(np.concatenate(blocks)[:, None], 2, axis=-1)
    count = len(middles)
    planes = unit(anywhere(rng, count, 9) * (1, 1, 0.6) - (0, 0.35, 0))
    depths = np.abs(planes).sum(axis=-1) * rng.uniform(0.68, 0.92, (count, 9))
    skew = np.eye(3) + rng.normal(0, 0.06, (count, 3, 3)) * (1, 1, 0.35)
    skew[:, 0, 1] += rng.normal(0, 0.12, count)
    dip = np.array([[1, 0, rng.choice([-0.13, 0.16])], [0, 1, -0.06], [0.08, 0, 1]])
    broad = rng.normal(0, 0.7, (8, 3))

    def shape(steps: int) -> Shape:
        cube, quads = _cube(steps)
        # The light one has only corners, which the same cuts would shrink.
        points = _cut(np.tile(cube, (count, 1, 1)), planes, depths * (1 + 0.12 * (steps == 1)))
        points = ((points * sizes) @ skew + middles) @ dip
        seen = cube[quads, 1].min(axis=1) < 1
        return _shape(points + 0.22 * _waves(points, broad), quads[seen], 15, False)

    return ModelVariant(shape(3), shape(1))
