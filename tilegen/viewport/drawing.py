"""Batches and text for the viewport's draw handlers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import blf
import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..blender.data.transforms import get_unit
from ..numerics.arrays import Array

Rgba = tuple[float, float, float, float]


def add_handler(draw: Callable[[], None], stage: str) -> Callable[[], None]:
    """Add a draw handler to the 3D view, and return a function that removes it."""
    handle = bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage)
    return lambda: bpy.types.SpaceView3D.draw_handler_remove(handle, "WINDOW")


def redraw() -> None:
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            area.tag_redraw()


class Plain:
    """Points, lines or triangles of one colour."""

    def __init__(self, kind: str, points: Array, color: Rgba, indices: Array | None = None) -> None:
        self._shader, self._color = gpu.shader.from_builtin("UNIFORM_COLOR"), color
        own = None if indices is None else np.ascontiguousarray(indices, np.int32)
        positions = {"pos": np.ascontiguousarray(points, np.float32)}
        self._batch: Any = batch_for_shader(self._shader, kind, positions, indices=own)

    def draw(self) -> None:
        self._shader.uniform_float("color", self._color)
        self._batch.draw(self._shader)


class Tinted:
    """Triangles with an sRGB colour and an alpha at each point."""

    def __init__(self, points: Array, colors: Array, triangles: Array) -> None:
        self._shader = gpu.shader.from_builtin("SMOOTH_COLOR")
        content = {"pos": points.reshape(-1, 3), "color": colors.reshape(-1, 4)}
        own = {name: np.ascontiguousarray(each, np.float32) for name, each in content.items()}
        indices = np.ascontiguousarray(triangles, np.int32)
        self._batch: Any = batch_for_shader(self._shader, "TRIS", own, indices=indices)

    def draw(self) -> None:
        self._batch.draw(self._shader)


def in_metres(draw: Callable[[], None]) -> Callable[[], None]:
    """Return a function that draws what is given in metres, whatever the scene's unit scale."""

    def scaled() -> None:
        with gpu.matrix.push_pop():
            gpu.matrix.scale_uniform(1 / get_unit())
            draw()

    return scaled


def draw_lit(triangles: Array, normals: Array, colors: Array) -> None:
    """Draw flat-shaded (n, 3, 3) triangles, each with a normal and an sRGB colour."""
    light = 0.62 + 0.38 * normals @ (-0.45, -0.35, 0.82)
    shaded = np.insert(colors * light[:, None], 3, 1, axis=1).repeat(3, axis=0)
    Tinted(triangles, shaded, np.arange(len(shaded)).reshape(-1, 3)).draw()


@contextmanager
def among_the_scene(is_solid: bool) -> Iterator[None]:
    """Set the GPU's state for drawing that is depth-tested against the scene.

    What is not solid is blended, and drawn a little nearer so as not to flicker on the ground.
    """
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(is_solid)
    gpu.state.blend_set("NONE" if is_solid else "ALPHA")
    with gpu.matrix.push_pop_projection():
        projection = gpu.matrix.get_projection_matrix()
        if not is_solid:
            projection[2][3] += 4e-3 * projection[2][3] if projection[3][2] else -2e-5
        gpu.matrix.load_projection_matrix(projection)
        try:
            yield
        finally:
            gpu.state.depth_test_set("NONE")
            gpu.state.depth_mask_set(False)
            gpu.state.blend_set("NONE")


def draw_line(pixels: Array, color: Rgba, width: float) -> None:
    """Draw a line through pixels, with a gap at each that is NaN."""
    pairs = np.stack([pixels[:-1], pixels[1:]], axis=1)
    ends = pairs[np.isfinite(pairs).all(axis=(1, 2))].reshape(-1, 2)
    if len(ends):
        shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", width)
        shader.uniform_float("color", color)
        positions = np.ascontiguousarray(np.insert(ends, 2, 0, axis=1), np.float32)
        batch_for_shader(shader, "LINES", {"pos": positions}).draw(shader)


def draw_labels(labels: Sequence[str], pixels: Array, size: float) -> None:
    """Draw outlined words centred on pixels, but none that would run into another."""
    blf.size(0, size := size * bpy.context.preferences.system.ui_scale)
    blf.color(0, 1, 1, 1, 1)
    blf.enable(0, blf.SHADOW)
    blf.shadow(0, 6, 0, 0, 0, 1)  # 6 is an outline
    blf.shadow_offset(0, 0, 0)
    taken = np.empty((0, 2))
    for label, pixel in zip(labels, pixels, strict=True):
        width = blf.dimensions(0, label)[0]
        if np.isfinite(pixel).all() and (np.abs(taken - pixel) > (width + 2, size)).any(1).all():
            taken = np.vstack([taken, pixel])
            blf.position(0, pixel[0] - width / 2, pixel[1] - 0.35 * size, 0)
            blf.draw(0, label)
    blf.disable(0, blf.SHADOW)


def draw_text(lines: Sequence[str], x: float, y: float, size: float) -> None:
    """Draw centred lines on a dark card, whose bottom is at y and whose middle is at x."""
    size *= bpy.context.preferences.system.ui_scale
    blf.size(0, size)
    half, pitch = max(blf.dimensions(0, line)[0] for line in lines) / 2 + size, 1.5 * size
    top = y + pitch * len(lines) + size / 2
    card = np.array([[x - half, y], [x + half, y], [x - half, top], [x + half, top]])
    gpu.state.blend_set("ALPHA")
    Plain("TRI_STRIP", card, (0, 0, 0, 0.6)).draw()
    blf.color(0, 1, 1, 1, 1)
    for number, line in enumerate(lines, start=1):
        blf.position(0, x - blf.dimensions(0, line)[0] / 2, top - number * pitch + 0.1 * size, 0)
        blf.draw(0, line)
    gpu.state.blend_set("NONE")
