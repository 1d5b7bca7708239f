"""What shows while the brush is in hand: the tiles or the ring under it, and the stroke so far."""

from contextlib import suppress
from dataclasses import dataclass, field

import bpy
import gpu
import numpy as np
from bpy.types import Context

from ..blender.data import journal
from ..blender.paint.canvas import Canvas, find_tile
from ..blender.paint.item_stroke import ItemStroke
from ..blender.paint.round_stroke import RoundStroke
from ..blender.paint.shape_stroke import ShapeStroke
from ..blender.paint.stroke import Stroke
from ..blender.terrain.finding import require_terrain
from ..blender.terrain.selection import find_member
from ..errors import InputError
from ..geometry.round_brush import RoundBrush
from ..geometry.triangles import grid_quads, halves
from ..land.rework.shaping import LOWER, RAISE
from ..maps.brush import Brush, Place
from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from ..scatter.planting import ADD, DELETE, MOVE
from .busy import has_modal_work
from .drafts import draft_batch, draw_in_place_of_ground
from .drawing import Plain, Tinted, among_the_scene, draw_labels, draw_text
from .round_strokes import make_stroke_batch, trace_ring
from .screen import on_screen

TOOL = "tilegen.paint_tool"
_GRID, _UNDER, _OUTLINE = (1, 1, 1, 0.14), (1, 0.85, 0.3, 0.12), (1, 0.8, 0.15, 1)
_KEYS = "Shift: fill     Ctrl: pick     [ ]: size     Esc: cancel"
_ROUND_KEYS = "[ ]: size     Esc: cancel"
_KEYS_BY_WAY: dict[str | None, str] = {
    RAISE: f"Ctrl: lower     {_ROUND_KEYS}",
    LOWER: f"Ctrl: raise     {_ROUND_KEYS}",
    MOVE: "Ctrl: delete     Esc: cancel",
    DELETE: "Esc: cancel",
    **dict.fromkeys((ADD, None), f"Ctrl: erase     {_ROUND_KEYS}"),  # Surface has no ways
}
_MOST_LABELS = 150


def is_in_hand(context: Context) -> bool:
    tool = context.workspace and context.workspace.tools.from_space_view3d_mode("OBJECT")
    return bool(tool and tool.idname == TOOL and context.mode == "OBJECT")


def _borders(mask: Array, side: int, only_outline: bool) -> Array:
    """Return the vertex pairs along the marked tiles' borders, with `side` quads to a tile."""
    index = np.arange((side * mask.shape[0] + 1) * (side * mask.shape[1] + 1))
    index, pairs = index.reshape(side * len(mask) + 1, -1), []
    for marked, vertices in ((mask, index), (mask.T, index.T)):
        wider = np.pad(marked, ((1, 1), (0, 0)))
        drawn = wider[1:] ^ wider[:-1] if only_outline else wider[1:] | wider[:-1]
        lines = vertices[::side]
        pairs.append(np.dstack([lines[:, :-1], lines[:, 1:]])[drawn.repeat(side, axis=1)])
    return np.concatenate(pairs)


def format_metres(metres: float) -> str:
    return f"{metres:.0f}" if abs(metres) >= 100 else f"{metres:.3g}"


def _values(world: World, key: TileKey) -> dict[str, str]:
    level, below, above = (each[key[::-1]] for each in (world.level, world.below, world.above))
    return {
        "type": world.type_of(key).name,
        "level": format_metres(level),
        "dispersion": f"{format_metres(below)}/{format_metres(above)}",
    }


@dataclass
class _Overlay:
    """It holds no Blender data, which undo would make stale."""

    canvas: Canvas | None = None
    made_for: tuple[object, ...] = ()
    stroke: Stroke | RoundStroke | None = None
    brush: Brush | RoundBrush | None = None
    place: Place | None = None
    tile: TileKey | None = None
    under: Array = field(default_factory=lambda: np.zeros((0, 0), bool))
    points: Array | None = None
    """The canvas in the scene, with the draft in it. None if the batches are out of date."""
    batches: dict[str, Plain | Tinted] = field(default_factory=dict)

    def current_canvas(self, context: Context) -> Canvas:
        """Return the active terrain's canvas, which is made anew after every change."""
        if self.canvas is None or self.made_for != _stamp(context):
            commits, *rest = _stamp(context)
            last = self.canvas if self.made_for == (commits - 1, *rest) else None
            self.canvas = Canvas.of(require_terrain(context), _is_round(context), last)
            self.made_for, self.points, self.tile = _stamp(context), None, None
            self.under = np.zeros(self.canvas.world.level.shape, bool)
            if self.brush:
                self.aim(self.canvas, self.brush, self.place)
        return self.canvas

    def aim(self, canvas: Canvas, brush: Brush | RoundBrush, place: Place | None) -> bool:
        """Put the brush at a place. Return whether that looks different."""
        if isinstance(brush, RoundBrush):
            moved, self.brush, self.place = (brush, place) != (self.brush, self.place), brush, place
            return moved
        self.place, tile = place, place and find_tile(place)
        under = canvas.easel.weights(brush, place, place) > 0 if place else self.under & False
        if (tile, brush) == (self.tile, self.brush) and np.array_equal(under, self.under):
            return False
        self.tile, self.brush, self.under, self.points = tile, brush, under, None
        return True

    def show(self, stroke: Stroke | RoundStroke | None) -> None:
        self.stroke, self.points, self.batches = stroke, None, {}

    def forget(self) -> None:
        self.canvas = self.stroke = self.points = None
        self.batches = {}

    def _renew(self, canvas: Canvas) -> None:
        heights, side, self.batches = canvas.surface.copy(), canvas.rect.resolution, {}
        if isinstance(self.stroke, Stroke) and (draft := self.stroke.draft):
            heights[canvas.rect.window(draft.rect)] = draft.heights
            draft_points = canvas.place_heights(draft.rect, draft.heights)
            self.batches["draft"] = draft_batch(draft, draft_points)
        self.points = canvas.place_heights(canvas.rect, heights)
        flat, under = self.points.reshape(-1, 3), self.under
        self.batches["grid"] = Plain("LINES", flat, _GRID, _borders(under | True, side, False))
        if under.any():
            quads = grid_quads(heights.shape)[under.repeat(side, 0).repeat(side, 1).ravel()]
            self.batches["under"] = Plain("TRIS", flat, _UNDER, halves(quads))
            self.batches["outline"] = Plain("LINES", flat, _OUTLINE, _borders(under, side, True))

    def _shown_canvas(self) -> Canvas | None:
        context = bpy.context
        if not is_in_hand(context):
            return None
        if self.stroke:
            return self.canvas
        if not (journal.is_open() or has_modal_work(context.window)):
            with suppress(InputError):  # a click says what is wrong
                return self.current_canvas(context)
        return self.canvas if self.made_for == _stamp(context) else None

    def _draw_round_brush(self, canvas: Canvas, brush: RoundBrush) -> None:
        if isinstance(self.stroke, RoundStroke) and self.stroke.shares:
            if "stroke" not in self.batches:
                self.batches["stroke"] = make_stroke_batch(canvas, self.stroke)
            if isinstance(self.stroke, ShapeStroke):
                draw_in_place_of_ground(self.batches["stroke"])
            else:
                with among_the_scene(is_solid=False):
                    self.batches["stroke"].draw()
        with among_the_scene(is_solid=False):
            gpu.state.depth_test_set("NONE")
            places = [self.place] if self.place else []
            if isinstance(self.stroke, ItemStroke) and self.stroke.taken:
                places = [self.stroke.taken[:2], self.stroke.destination]
            for place in places:
                Plain("LINE_STRIP", trace_ring(canvas, brush, place), _OUTLINE).draw()

    def draw_ground(self) -> None:
        if not (canvas := self._shown_canvas()):
            return
        if isinstance(self.brush, RoundBrush):
            self._draw_round_brush(canvas, self.brush)
            return
        if self.points is None:
            self._renew(canvas)
        if draft := self.batches.get("draft"):
            draw_in_place_of_ground(draft)
        with among_the_scene(is_solid=False):
            self.batches["grid"].draw()
            gpu.state.depth_test_set("NONE")
            if "under" in self.batches:
                self.batches["under"].draw()
                self.batches["outline"].draw()

    def draw_values(self) -> None:
        canvas, region = self._shown_canvas(), bpy.context.region
        if canvas and isinstance(self.brush, RoundBrush):
            _draw_card([_KEYS_BY_WAY.get(getattr(self.brush, "way", None), _ROUND_KEYS)])
        if not (canvas and isinstance(self.brush, Brush)) or self.points is None:
            return
        world, side = self.stroke.world if self.stroke else canvas.world, canvas.rect.resolution
        rows, columns = np.nonzero(self.under)
        if 0 < len(rows) <= _MOST_LABELS and self.brush.paints != "type":
            middles = self.points[side // 2 :: side, side // 2 :: side][rows, columns]
            keys = zip(columns.tolist(), rows.tolist(), strict=True)
            labels = [_values(world, key)[self.brush.paints] for key in keys]
            draw_labels(labels, on_screen(region, middles), 11)
        lines = [_KEYS]
        if self.tile and world.contains(self.tile):
            facts = "x {}, y {}     {type}     level {level} m"
            facts += "     dispersion {dispersion} m below/above it"
            lines.insert(0, facts.format(*self.tile, **_values(world, self.tile)))
        _draw_card(lines)


def _draw_card(lines: list[str]) -> None:
    covered = sum(each.width for each in bpy.context.area.regions if each.type == "UI")
    draw_text(lines, (bpy.context.region.width - covered) / 2, 16, 12)


def _is_round(context: Context) -> bool:
    return context.window_manager.tilegen_brush.is_round


def _stamp(context: Context) -> tuple[int, object, bool]:
    member = find_member(context.scene)
    place = member and (member.session_uid, member.matrix_basis.copy())
    return journal.count_commits(), place, _is_round(context)


overlay = _Overlay()
