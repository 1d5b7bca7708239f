"""What shows while the brush paints a surface: its ring, and the stroke so far."""

import numpy as np

from ..blender.paint.canvas import Canvas
from ..blender.paint.surface_stroke import SurfaceStroke
from ..geometry.tile_rect import TileRect
from ..geometry.triangles import grid_quads, halves
from ..maps.brush import Place
from ..numerics.arrays import Array
from ..surfaces.chosen import surfaces_of
from ..surfaces.paint import SurfaceBrush
from .drawing import Plain, Tinted

KEYS = "Ctrl: erase     [ ]: size     Esc: cancel"
_RING, _ERASED = (1, 0.8, 0.15, 1), (1, 1, 1, 0.4)


def ring(canvas: Canvas, brush: SurfaceBrush, place: Place) -> Plain:
    turn, radius = np.linspace(0, 2 * np.pi, 65), brush.radius(canvas.world)
    points = canvas.drape_places(place[0] + radius * np.cos(turn), place[1] + radius * np.sin(turn))
    return Plain("LINE_STRIP", points, _RING)


def wet_paint(canvas: Canvas, stroke: SurfaceStroke) -> Tinted:
    """Return the quads that a stroke has reached, in its surface's colour."""
    side, surface = stroke.world.settings.resolution, stroke.brush.surface
    quads, places = grid_quads((side + 1, side + 1)), list[Array]()
    for key, share in stroke.shares.items():
        corners = quads[share.ravel()[quads].any(axis=1)].ravel()
        grid, (rows, columns) = TileRect(*key, 1, 1, side).grid, np.divmod(corners, side + 1)
        places.append(np.array([grid.x[columns], grid.y[rows], share.ravel()[corners]]))
    x, y, shares = np.hstack(places)
    color = np.array([*surfaces_of(stroke.world)[surface].mean, 230]) / 255 if surface else _ERASED
    colors = np.tile(color, (len(x), 1))
    colors[:, 3] *= shares
    triangles = halves(np.arange(len(x)).reshape(-1, 4))
    return Tinted(canvas.drape_places(x, y), colors, triangles)
