"""What shows of a brush that is measured in metres, and of its stroke so far."""

import numpy as np

from ..blender.paint.canvas import Canvas
from ..blender.paint.item_stroke import ItemStroke
from ..blender.paint.round_stroke import RoundStroke
from ..blender.paint.shape_stroke import ShapeStroke
from ..blender.paint.surface_stroke import SurfaceStroke
from ..geometry.normals import height_normals
from ..geometry.round_brush import RoundBrush
from ..geometry.tile_rect import TileRect
from ..geometry.triangles import grid_quads, halves
from ..maps.brush import Place
from ..numerics.arrays import Array
from ..scatter.planting import ADD
from ..surfaces.chosen import surfaces_of
from .drawing import Tinted

_ERASED, _PLANTED, _CLAY = (1, 1, 1, 0.4), (0.3, 0.8, 0.2, 0.5), (0.7, 0.66, 0.56)
_LIGHT = -0.5, 0.45, 0.74


def trace_ring(canvas: Canvas, brush: RoundBrush, place: Place) -> Array:
    turn, radius = np.linspace(0, 2 * np.pi, 65), brush.radius(canvas.world)
    return canvas.drape_places(place[0] + radius * np.cos(turn), place[1] + radius * np.sin(turn))


def _list_corners(share: Array) -> Array:
    """Return the corners of the quads that a stroke has reached on one tile."""
    quads = grid_quads(share.shape)
    return quads[share.ravel()[quads].any(axis=1)].ravel()


def _find_paint(stroke: RoundStroke) -> Array | tuple[float, ...]:
    if isinstance(stroke, ItemStroke):
        return _PLANTED if stroke.brush.way == ADD else _ERASED
    assert isinstance(stroke, SurfaceStroke)
    shown = surfaces_of(stroke.world).get(stroke.brush.surface or "")
    return np.array([*shown.mean, 230]) / 255 if shown else _ERASED


def _lay_wet_paint(canvas: Canvas, stroke: RoundStroke) -> tuple[Array, Array]:
    side, places = stroke.world.settings.resolution, list[Array]()
    for key, share in stroke.shares.items():
        corners = _list_corners(share)
        grid, (rows, columns) = TileRect(*key, 1, 1, side).grid, np.divmod(corners, side + 1)
        places.append(np.array([grid.x[columns], grid.y[rows], share.ravel()[corners]]))
    x, y, shares = np.hstack(places)
    colors = np.tile(_find_paint(stroke), (len(x), 1))
    colors[:, 3] *= shares
    return canvas.drape_places(x, y), colors


def _model_clay(canvas: Canvas, stroke: ShapeStroke) -> tuple[Array, Array]:
    points, colors = [], []
    for rect, heights, share in stroke.list_heights():
        corners, cell = _list_corners(share), stroke.world.settings.tile_size / rect.resolution
        light = height_normals(heights, cell).reshape(-1, 3)[corners] @ _LIGHT
        points.append(canvas.place_heights(rect, heights).reshape(-1, 3)[corners])
        colors.append(np.insert(np.outer(0.35 + 0.75 * light.clip(0), _CLAY), 3, 1, axis=1))
    return np.concatenate(points), np.concatenate(colors)


def compute_stroke_quads(canvas: Canvas, stroke: RoundStroke) -> tuple[Array, Array]:
    """Return the points and colours of quads: the ground as it would be shaped, or wet paint."""
    if isinstance(stroke, ShapeStroke):
        return _model_clay(canvas, stroke)
    return _lay_wet_paint(canvas, stroke)


def make_stroke_batch(canvas: Canvas, stroke: RoundStroke) -> Tinted:
    points, colors = compute_stroke_quads(canvas, stroke)
    return Tinted(points, colors, halves(np.arange(len(points)).reshape(-1, 4)))
