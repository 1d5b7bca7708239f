"""Wavefront OBJ, with Y up."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..numerics.arrays import Array
from .mesh_data import Y_UP, ExportMaterial, ExportMesh


def lines(pattern: str, rows: Array) -> Iterator[str]:
    """Yield the % pattern filled in for each row, many rows to a string for speed."""
    for part in np.split(rows, range(50_000, len(rows), 50_000)):
        yield pattern * len(part) % tuple(part.ravel().tolist())


def obj_text(shapes: list[ExportMesh], library: str) -> Iterator[str]:
    """Yield the text of an OBJ file, in which every placement is a copy of its mesh."""
    yield f"mtllib {library}\n"
    first = 1
    for shape in (each for each in shapes if each.parts):
        yield f"o {shape.name}\ns 1\n"
        for part in (each.moved(matrix) for matrix in shape.matrices for each in shape.parts):
            yield from lines("v %.4f %.4f %.4f\n", part.points @ Y_UP.T)
            yield from lines("vt %.6f %.6f\n", part.uvs * (1, -1) + (0, 1))
            yield from lines("vn %.4f %.4f %.4f\n", part.normals @ Y_UP.T)
            yield f"usemtl {part.paint.name}\n"
            corners = (part.triangles.astype(np.int64) + first).repeat(3, axis=1)
            yield from lines("f %d/%d/%d %d/%d/%d %d/%d/%d\n", corners)
            first += len(part.points)


def mtl_text(pictures: Mapping[ExportMaterial, Sequence[str | None]]) -> Iterator[str]:
    """Yield the text of an MTL file, given each export material's files of colour and normals."""
    for paint, (picture, normals) in pictures.items():
        red, green, blue, alpha = paint.color
        yield f"newmtl {paint.name}\nKd {red:.4f} {green:.4f} {blue:.4f}\nKs 0 0 0\nd {alpha:.4f}\n"
        if any(paint.emission):
            yield "Ke {:.4f} {:.4f} {:.4f}\n".format(*paint.emission)
        if paint.metallic:
            yield f"Pm {paint.metallic:.4f}\nPr {paint.roughness:.4f}\n"
        if normals:
            yield f"map_Bump -bm 1 {normals}\n"
        if picture:
            yield f"map_Kd {picture}\n"
            if paint.alpha != "OPAQUE":
                yield f"map_d {picture}\n"
