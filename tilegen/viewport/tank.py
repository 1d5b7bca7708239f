"""The tank, its shells, the ground's vertices near it, and the test drive's text."""

import itertools
from dataclasses import dataclass, field

import bpy
import numpy as np

from ..blender.data import attributes
from ..blender.data.mesh import read_vertex_normals
from ..blender.data.transforms import get_matrix, localize_normals
from ..blender.playtest.damage import Damage
from ..blender.terrain.reader import TerrainReader
from ..geometry.rays import face_normals, unit
from ..geometry.triangles import halves
from ..numerics.arrays import Array, around, transformed
from ..playtest.drive import BARREL, Drive
from .drawing import Plain, among_the_scene, draw_lit, draw_text

_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3))) / 2
_SIDES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
_CUBE = _CORNERS[halves(_SIDES)]
_TURRET = (0.95, 0.85, 0.6)
_PAINT, _STEEL, _GLOW = (0.85, 0.62, 0.2), (0.2, 0.2, 0.22), (1.4, 0.9, 0.3)
# Each box's middle, size and colour.
_HULL = (
    ((0, 0, 0.8), (3.4, 1.7, 0.7), _PAINT),
    ((1.75, 0, 0.7), (0.5, 1.5, 0.35), _PAINT),
    ((0, 1.05, 0.42), (3.9, 0.55, 0.84), _STEEL),
    ((0, -1.05, 0.42), (3.9, 0.55, 0.84), _STEEL),
)
_GUN = (
    ((0, 0, 0), (1.5, 1.25, 0.65), _TURRET),
    ((BARREL / 2 + 0.3, 0, 0.05), (BARREL, 0.22, 0.22), _STEEL),
)
_SHELL = (((0, 0, 0), (0.6, 0.6, 0.6), _GLOW),)
_SHOWN_CELLS = 24
_INSPECTING = "O  wireframe      P  points      N  normals"
_KEYS = (
    "W S  drive      A D  turn      Mouse  aim      Click  fire      F  fly",
    "W S A D  fly      E Q  up, down      Mouse  aim      Click  fire      F  land",
    "W S A D  walk      Shift  run      Mouse  look",
)


def _boxes(boxes: tuple[tuple[tuple[float, ...], ...], ...], axes: Array, at: Array) -> Array:
    """Return the boxes' triangles as (n, 12) rows: three corners, then a colour."""
    rows = []
    for middle, size, color in boxes:
        corners = ((_CUBE * size + middle) @ axes + at).reshape(-1, 9)
        rows.append(np.hstack([corners, np.tile(color, (len(corners), 1))]))
    return np.concatenate(rows)


@dataclass
class TankView:
    """Draws a test drive in the viewport."""

    drive: Drive
    damage: Damage
    shows: set[str] = field(default_factory=set)
    """Which overlays are on: any of "points" and "normals"."""
    is_leaving: bool = False
    target: Array | None = None
    vertices: Array = field(default_factory=lambda: np.empty((0, 6)))
    """The (n, 6) positions and normals of the ground's vertices near the tank."""
    _looked_for: object = None

    def refresh(self) -> None:
        """Update the target and nearby vertices, since drawing must not read Blender's data."""
        self.target = None if self.drive.walker else self.drive.target()
        ground, terrain = self.drive.ground, self.damage.terrain
        reach, position = _SHOWN_CELLS * ground.cell_size, self.drive.position
        wanted = (position // (reach / 4)).tolist(), self.damage.hits
        if self.shows and wanted != self._looked_for:
            holders, found = TerrainReader(terrain).holders, [np.empty((0, 6))]
            near = around([terrain.find_key(position)])
            for obj in {holders[key] for key in near if key in holders}:
                matrix = get_matrix(obj)
                points = transformed(matrix, attributes.read(obj.data, "position"))
                normals = localize_normals(np.linalg.pinv(matrix), read_vertex_normals(obj.data))
                is_near = np.linalg.norm((points - position)[:, :2], axis=1) < reach
                found.append(np.hstack([points, normals])[is_near])
            self.vertices, self._looked_for = np.concatenate(found), wanted

    def _draw_solids(self) -> None:
        drive = self.drive
        left = unit(np.cross(drive.up, drive.gun))
        gun_axes = np.array([drive.gun, left, np.cross(drive.gun, left)])
        parts = [_boxes(_SHELL, np.eye(3) * drive.size, each.position) for each in drive.shells]
        if not drive.walker:
            parts.append(_boxes(_HULL, drive.axes * drive.size, drive.position))
            parts.append(_boxes(_GUN, gun_axes * drive.size, drive.turret))
        if parts:
            rows = np.concatenate(parts)
            triangles = rows[:, :9].reshape(-1, 3, 3)
            draw_lit(triangles, unit(face_normals(triangles)), rows[:, 9:])

    def draw(self) -> None:
        with among_the_scene(is_solid=True):
            self._draw_solids()
        points, normals = np.hsplit(self.vertices, 2)
        with among_the_scene(is_solid=False):
            if "normals" in self.shows and len(points):
                ends = np.hstack([points, points + normals * self.drive.ground.cell_size / 2])
                Plain("LINES", ends.reshape(-1, 3), (0.2, 0.9, 1, 1)).draw()
            if "points" in self.shows and len(points):
                # Small cubes, since not every driver has points of a size.
                sizes = np.linalg.norm(points - self.drive.eye(), axis=1)[:, None, None] / 170
                cubes = points[:, None] + _CUBE.reshape(-1, 3) * sizes
                Plain("TRIS", cubes.reshape(-1, 3), (1, 1, 1, 1)).draw()
            if self.target is not None:
                arms = np.eye(3) * np.linalg.norm(self.target - self.drive.eye()) / 45
                bars = [_CUBE * (arm + arms.max() / 9) for arm in arms]
                cross = self.target + np.concatenate(bars)
                Plain("TRIS", cross.reshape(-1, 3), (1, 0.15, 0.1, 1)).draw()

    def draw_text(self) -> None:
        region, drive = bpy.context.region, self.drive
        slope = f"{drive.slope:.0f}°" if np.isfinite(drive.slope) else "none"
        other = "tank" if drive.walker else "on foot"
        lines = (
            f"Slope {slope}      Height {drive.position[2]:.1f} m      Hits {self.damage.hits}",
            _KEYS[2 if drive.walker else drive.is_flying],
            f"Tab  {other}      M  materials      {_INSPECTING}      Esc  leave",
        )
        draw_text(lines, region.width / 2, 16, 14)
        if self.is_leaving:
            question = ("Keep the damage?", "Enter  keep      X  discard      Esc  drive on")
            draw_text(question, region.width / 2, region.height / 2, 22)
