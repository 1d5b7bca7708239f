"""An inset: a finer mesh that is set into the ground, in place of quads that are cut out.

A quad is cut out if any of its corners is marked, as in the engines that mark holes on vertices.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..numerics.arrays import Array, TileKey
from .triangles import joined_faces

INSETS = "Caves and Holes"
"""The name of the object that holds them all."""
BARE, DARK = 6, 7


def mark_cut_quads(cut: Array) -> Array:
    return cut[:-1, :-1] | cut[1:, :-1] | cut[:-1, 1:] | cut[1:, 1:]


@dataclass(frozen=True, eq=False)
class Inset:
    vertices: Array
    """A row for each: its point in the terrain's space, its normal, `BARE` and `DARK`.

    The first is 0 where the ground's own surfaces show, and 1 on rock that was laid bare. The
    second is 0 in the open, and 1 where no daylight reaches.
    """
    triangles: Array

    @property
    def points(self) -> Array:
        return self.vertices[:, :3]

    @property
    def normals(self) -> Array:
        return self.vertices[:, 3:6]

    def select_faces(self, marked: Array) -> "Inset":
        """Return the marked triangles, without the vertices that they do not use."""
        triangles, used = self.triangles[marked], np.zeros(len(self.vertices), bool)
        used[triangles] = True
        return Inset(self.vertices[used], (np.cumsum(used) - 1)[triangles])

    def clip(self, values: Array) -> "Inset":
        """Return the part in which these values of its vertices are negative."""
        is_kept = values[self.triangles] < 0
        count = is_kept.sum(axis=1)
        # Each triangle that is crossed is turned so that its odd corner comes first.
        is_crossed = (count == 1) | (count == 2)
        odd = (is_kept == (count == 1)[:, None]).argmax(axis=1)[is_crossed, None]
        turned = np.take_along_axis(self.triangles[is_crossed], (odd + np.arange(3)) % 3, 1)
        sides = np.sort(turned[:, [[0, 1], [0, 2]]].reshape(-1, 2))
        edges, which = np.unique(sides, axis=0, return_inverse=True)
        start, end = self.vertices[edges.T]
        share = values[edges[:, 0]] / (values[edges[:, 0]] - values[edges[:, 1]])
        corners = np.hstack([turned, len(self.vertices) + which.reshape(-1, 2)])
        is_tip = count[is_crossed] == 1
        triangles = np.concatenate(
            [
                self.triangles[count == 3],
                corners[is_tip][:, [0, 3, 4]],
                corners[~is_tip][:, [3, 1, 2, 3, 2, 4]].reshape(-1, 3),
            ]
        )
        vertices = np.concatenate([self.vertices, start + share[:, None] * (end - start)])
        return Inset(vertices, triangles).select_faces(np.ones(len(triangles), bool))

    def split_by_tile(self, tile_size: float) -> dict[TileKey, "Inset"]:
        """Return the part on each tile. A triangle goes with the tile under its middle."""
        middles = self.points[self.triangles, :2].mean(axis=1) // (tile_size, -tile_size)
        codes = middles.clip(0) @ (1, 1j)
        return {
            (int(each.real), int(each.imag)): self.select_faces(codes == each)
            for each in np.unique(codes)
        }


NO_INSET = Inset(np.empty((0, 8)), np.empty((0, 3), int))


def join_insets(parts: Iterable[Inset]) -> Inset:
    parts = [NO_INSET, *parts]
    return Inset(
        np.concatenate([each.vertices for each in parts]),
        joined_faces((each.vertices, each.triangles) for each in parts),
    )
