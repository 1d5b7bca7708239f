"""Binary glTF 2.0."""

import hashlib
import json
import struct
from typing import Any

import numpy as np

from ..errors import InputError
from ..numerics.arrays import Array
from .mesh_data import Y_UP, ExportMaterial, ExportMesh, Primitive, decomposed, in_axes

_FLOAT, _SHORT, _INT = 5126, 5123, 5125
_VERTICES, _INDICES = 34962, 34963
_SAMPLERS = [
    {"magFilter": 9729, "minFilter": 9987, "wrapS": wrap, "wrapT": wrap} for wrap in (33071, 10497)
]
"""Two trilinear samplers, indexed by `ExportMaterial.repeats`: clamped, then repeating."""


class _Document:
    """The JSON tables and binary buffer of a glTF file that is being written."""

    def __init__(self) -> None:
        self.tables: dict[str, list[Any]] = {}
        self.buffer = bytearray()
        self._materials: dict[ExportMaterial, int] = {}
        self._accessors: dict[tuple[object, ...], int] = {}
        """By their contents. A model's collision and a level of detail may share vertices."""

    def add(self, table: str, entry: dict[str, Any]) -> int:
        """Append an entry to a table, and return its index."""
        self.tables.setdefault(table, []).append(entry)
        return len(self.tables[table]) - 1

    def _view(self, data: bytes, **more: int) -> int:
        view = {"buffer": 0, "byteOffset": len(self.buffer), "byteLength": len(data), **more}
        self.buffer += data + bytes(-len(data) % 4)
        return self.add("bufferViews", view)

    def _vectors(self, values: Array, bounded: bool = False) -> int:
        is_short = values.dtype == np.uint16
        stored = values.astype("<u2" if is_short else "<f4")
        if (
            key := (stored.shape, bounded, hashlib.sha1(stored.tobytes()).digest())
        ) in self._accessors:
            return self._accessors[key]
        entry = {
            "bufferView": self._view(stored.tobytes(), target=_VERTICES),
            "componentType": _SHORT if is_short else _FLOAT,
            "count": len(stored),
            "type": f"VEC{stored.shape[1]}",
        }
        entry |= {"normalized": True} if is_short else {}
        if bounded:
            entry |= {"min": stored.min(axis=0).tolist(), "max": stored.max(axis=0).tolist()}
        return self._accessors.setdefault(key, self.add("accessors", entry))

    def _indices(self, part: Primitive) -> int:
        kind, layout = (_SHORT, "<u2") if len(part.points) < 65535 else (_INT, "<u4")
        view = self._view(part.triangles.astype(layout).tobytes(), target=_INDICES)
        entry = {"componentType": kind, "count": part.triangles.size, "type": "SCALAR"}
        return self.add("accessors", {"bufferView": view, **entry})

    def _texture(self, name: str, png: bytes, repeats: bool) -> dict[str, int]:
        image = {"bufferView": self._view(png), "mimeType": "image/png", "name": name}
        texture = {
            "source": self.add("images", image),
            "sampler": self.add("samplers", _SAMPLERS[repeats]),
        }
        return {"index": self.add("textures", texture)}

    def _material(self, paint: ExportMaterial) -> int:
        if paint not in self._materials:
            surface: dict[str, Any] = {
                "baseColorFactor": np.clip(paint.color, 0, 1).tolist(),
                "metallicFactor": paint.metallic,
                "roughnessFactor": paint.roughness,
            }
            if paint.pixels is not None:
                surface["baseColorTexture"] = self._texture(paint.name, paint.png, paint.repeats)
            entry = {
                "name": f"{paint.name}_material",
                "pbrMetallicRoughness": surface,
                "alphaMode": paint.alpha,
                "doubleSided": paint.two_sided,
            }
            entry |= {"emissiveFactor": paint.emission} if any(paint.emission) else {}
            if paint.normals is not None:
                entry["normalTexture"] = self._texture(
                    f"{paint.name}_normal", paint.normal_png, True
                )
            self._materials[paint] = self.add("materials", entry)
        return self._materials[paint]

    def _primitive(self, part: Primitive) -> dict[str, Any]:
        attributes = {
            "POSITION": self._vectors(part.points @ Y_UP.T, bounded=True),
            "NORMAL": self._vectors(part.normals @ Y_UP.T),
            "TEXCOORD_0": self._vectors(part.uvs),
        }
        if part.more_uvs is not None:
            attributes["TEXCOORD_1"] = self._vectors(part.more_uvs)
        material = self._material(part.paint)
        return {"attributes": attributes, "indices": self._indices(part), "material": material}

    def node(self, shape: ExportMesh) -> int:
        """Add an export mesh with a node for each of its matrices. Return the top node's index.

        Godot takes suffixes such as -col as import hints, so no node's name ends in the user's
        text.
        """
        matrices = in_axes(shape.matrices, Y_UP, Y_UP)
        places = (each.round(7).tolist() for each in decomposed(matrices))
        shown = {}
        if primitives := [self._primitive(part) for part in shape.parts]:
            mesh = {"name": f"{shape.name}_mesh", "primitives": primitives}
            shown["mesh"] = self.add("meshes", mesh)
        nodes: list[dict[str, Any]] = [
            {**shown, "translation": position, "rotation": rotation, "scale": scale}
            for position, rotation, scale in zip(*places, strict=True)
        ]
        for node, properties in zip(nodes, shape.properties, strict=False):
            node |= {"extras": properties} if properties else {}
        if len(nodes) == 1:
            name = shape.name + ("-col" if shape.is_solid else "_mesh" if shown else "_empty")
            return self.add("nodes", nodes[0] | {"name": name})
        hint = "-col" if shape.is_solid else ""
        named = (node | {"name": f"{shape.name}_item{n}{hint}"} for n, node in enumerate(nodes))
        children = [self.add("nodes", node) for node in named]
        return self.add("nodes", {"name": f"{shape.name}_items", "children": children})


def glb_bytes(shapes: list[ExportMesh]) -> bytes:
    """Encode export meshes as a .glb file with Y up and its textures embedded."""
    document = _Document()
    roots = [document.node(shape) for shape in shapes]
    document.buffer = document.buffer or bytearray(4)  # empties have no data, and glTF wants some
    whole = {
        "asset": {"version": "2.0", "generator": "tilegen"},
        "scene": 0,
        "scenes": [{"nodes": roots}],
        "buffers": [{"byteLength": len(document.buffer)}],
        **document.tables,
    }
    text = json.dumps(whole, separators=(",", ":"), allow_nan=False).encode()
    text += b" " * (-len(text) % 4)
    if (length := 28 + len(text) + len(document.buffer)) >= 2**32:
        raise InputError("A glTF file cannot hold over 4 GB. Set export.chunk to split it.")
    head = struct.pack("<4sIII4s", b"glTF", 2, length, len(text), b"JSON")
    buffer_head = struct.pack("<I4s", len(document.buffer), b"BIN")
    return b"".join([head, text, buffer_head, document.buffer])
