"""Godot's text scenes. Every value is encoded here, so a user's name can only ever be text."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import Any

import numpy as np

from ...numerics.arrays import Array
from ...project.colors import to_srgb
from ..mesh_data import Y_UP, ExportMesh, in_axes


class Code(str):
    """A value that is already in Godot's notation."""


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else " " for each in text)


def encoded(value: object) -> str:
    if isinstance(value, Code):
        return value
    if isinstance(value, str):
        return json.dumps(_printable(value), ensure_ascii=False)
    return json.dumps(round(value, 6) if isinstance(value, float) else value)


def made(kind: str, *numbers: Any) -> Code:
    """Return a value such as Vector3(1, 2, 3)."""
    flat = np.concatenate([np.ravel(each) for each in numbers]).astype(float) + 0.0
    return Code(f"{kind}({', '.join(map('{:.9g}'.format, flat.round(6).tolist()))})")


def strings(texts: Iterable[str]) -> Code:
    return Code(f"PackedStringArray({', '.join(map(encoded, texts))})")


def color(linear: Any) -> Code:
    return made("Color", to_srgb(np.asarray(linear, float)), 1)


def transform(matrix: Array) -> Code:
    """Return a matrix of Blender's scene in Godot's axes."""
    own = in_axes(matrix[None], Y_UP, Y_UP)[0]
    return made("Transform3D", own[:3, :3], own[:3, 3])


def node_name(text: str, taken: Collection[str]) -> str:
    """Return the text without what a node's name cannot hold, numbered if it is taken."""
    name = re.sub(r'[.:@/"%\\]', "_", _printable(text)).strip() or "_"
    return next(own for n in count(1) if (own := f"{name}_{n}" if n > 1 else name) not in taken)


def imported_name(shape: ExportMesh) -> str:
    """Return the name of a glTF's node once Godot has taken -col off it."""
    return shape.name if shape.is_solid else f"{shape.name}_mesh"


def assignments(values: Mapping[str, object]) -> str:
    return "".join(f"{key} = {encoded(value)}\n" for key, value in values.items())


class Scene:
    """A .tscn file that is being written. Its files are named relative to it."""

    def __init__(self, name: str) -> None:
        self._files: dict[str, str] = {}
        self._resources: list[str] = []
        self._nodes = [f'[node name={encoded(name)} type="Node3D"]\n']
        self._editable: list[str] = []

    def set_root(self, **values: object) -> None:
        self._nodes[0] += assignments(values)

    def file(self, kind: str, name: str) -> Code:
        own = encoded(re.sub(r"\W", "_", name))
        self._files[name] = f'[ext_resource type="{kind}" path={encoded(name)} id={own}]\n'
        return Code(f"ExtResource({own})")

    def resource(self, kind: str, name: str, **values: object) -> Code:
        self._resources.append(f'[sub_resource type="{kind}" id="{name}"]\n{assignments(values)}')
        return Code(f'SubResource("{name}")')

    def material(self, name: str, shader: str, priority: int = 0, /, **uniforms: object) -> Code:
        """Add a material. Of two clear ones, that with the higher `priority` is drawn last."""
        values = {f"shader_parameter/{key}": value for key, value in uniforms.items()}
        values |= {"render_priority": priority} if priority else {}
        return self.resource("ShaderMaterial", name, shader=self.file("Shader", shader), **values)

    def _node(self, path: str, what: str, values: Mapping[str, object]) -> None:
        parent, _, name = path.rpartition("/")
        head = f"[node name={encoded(name)} parent={encoded(parent or '.')}{what}]\n"
        self._nodes.append(head + assignments(values))

    def node(self, path: str, kind: str = "Node3D", **values: object) -> None:
        self._node(path, f' type="{kind}"', values)

    def instance(self, path: str, file: str, **values: object) -> None:
        self._node(path, f" instance={self.file('PackedScene', file)}", values)

    def override(self, instance: str, child: str, **values: object) -> None:
        """Set properties on a child of an instance."""
        self._node(f"{instance}/{child}", "", values)
        if (line := f"[editable path={encoded(instance)}]\n") not in self._editable:
            self._editable.append(line)

    def __bytes__(self) -> bytes:
        parts = ["".join(self._files.values()), *self._resources, *self._nodes, *self._editable]
        return "\n".join(["[gd_scene format=3]\n", *parts]).encode()
