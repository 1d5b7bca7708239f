"""Building shader and geometry node trees from expressions.

Blender updates the whole tree at every change, so changes are batched, or skipped if needless.
"""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import bpy
from bpy.types import ID, Image, Node, NodeSocket, NodeTree

from .record import PROPERTY

_COLUMN_PIXELS, _ROW_PIXELS = 240, 280
_UNIT = "Metres to a Unit"


class Nodes:
    """A builder for a node group, or for the node tree of a material or a world."""

    def __init__(self, owner: ID, emptied: bool = True) -> None:
        if isinstance(owner, NodeTree):
            self.tree = owner
        else:
            if bpy.app.version < (5, 0, 0):
                owner.use_nodes = True
            self.tree = owner.node_tree
        if emptied:
            self.tree.nodes.clear()

    def add(self, kind: str, inputs: Mapping[Any, Any] | None = None, **settings: Any) -> Node:
        """Add a node and return it. Each input, by name or number, gets a socket or a value."""
        node = self.tree.nodes.new(kind if "Node" in kind else f"ShaderNode{kind}")
        for name, value in settings.items():
            if getattr(node, name) != value:
                setattr(node, name, value)
        for socket, value in (inputs or {}).items():
            if isinstance(value, NodeSocket):
                self.tree.links.new(value, node.inputs[socket])
            elif node.inputs[socket].default_value != value:
                node.inputs[socket].default_value = value
        return node

    def attribute(self, name: str) -> Any:
        return self.add("Attribute", attribute_name=name, label=name).outputs

    def in_metres(self, length: NodeSocket) -> NodeSocket:
        """Return a shader's length or place in metres, whatever the scene's unit scale."""
        if _UNIT not in self.tree.nodes:
            path = "unit_settings.scale_length"
            scene = self.add("Attribute", attribute_type="VIEW_LAYER", attribute_name=path)
            unit = scene.outputs[2]
            # A renderer that cannot read it gives 0.
            self.math("ADD", unit, self.math("LESS_THAN", unit, 1e-9)).node.name = _UNIT
        unit = self.tree.nodes[_UNIT].outputs[0]
        return self.multiply(length, unit) if length.type == "VALUE" else self.scale(length, unit)

    def position(self) -> NodeSocket:
        """Return a shader's place in the scene, in metres."""
        return self.in_metres(self.add("NewGeometry").outputs["Position"])

    def read_named(self, name: Any, data_type: str) -> NodeSocket:
        """Return a socket that reads a geometry's attribute, or zeros if it has none."""
        node = self.add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=data_type)
        return node.outputs["Attribute"]

    def store_named(self, geometry: Any, name: str, value: Any, **kind: str) -> NodeSocket:
        inputs = {"Geometry": geometry, "Name": name, "Value": value}
        return self.add("GeometryNodeStoreNamedAttribute", inputs, **kind).outputs[0]

    def sample(self, geometry: Any, value: Any, index: Any, **kind: str) -> NodeSocket:
        """Return a socket with the value that another geometry has at an index."""
        inputs = {"Geometry": geometry, "Value": value, "Index": index}
        return self.add("GeometryNodeSampleIndex", inputs, **kind).outputs[0]

    def picture(self, image: Image, place: Any = None, **settings: Any) -> Any:
        """Return the colour and alpha sockets of an image, read at a place or else at the UVs."""
        return self.add("TexImage", {0: place} if place else {}, image=image, **settings).outputs

    def distance(self, one: Any, other: Any) -> NodeSocket:
        return self.add("VectorMath", {0: one, 1: other}, operation="DISTANCE").outputs["Value"]

    def vector(self, operation: str, *values: Any) -> NodeSocket:
        return self.add("VectorMath", dict(enumerate(values)), operation=operation).outputs[0]

    def scale(self, vector: Any, factor: Any) -> NodeSocket:
        return self.add("VectorMath", {0: vector, 3: factor}, operation="SCALE").outputs[0]

    def combine(self, *components: Any) -> NodeSocket:
        return self.add("CombineXYZ", dict(enumerate(components))).outputs[0]

    def separate(self, vector: Any) -> Any:
        """Return the X, Y and Z sockets of a vector."""
        return self.add("SeparateXYZ", {0: vector}).outputs

    def mix_vectors(self, one: Any, other: Any, share: Any) -> NodeSocket:
        """Return a socket for a vector `share` of the way from one to the other."""
        return self.add("Mix", {0: share, 4: one, 5: other}, data_type="VECTOR").outputs[1]

    def value(self, name: str, number: float) -> NodeSocket:
        """Return a socket for a number that can be found and set by its name."""
        socket = self.add("Value", name=name, label=name).outputs[0]
        socket.default_value = number
        return socket

    def mix_shaders(self, under: Any, over: Any, share: Any = None) -> NodeSocket:
        """Mix two shaders, as nodes or sockets. Without a `share`, add them."""
        pair = [side.outputs[0] if isinstance(side, Node) else side for side in (under, over)]
        if share is None:
            return self.add("AddShader", dict(enumerate(pair))).outputs[0]
        return self.add("MixShader", dict(enumerate([share, *pair]))).outputs[0]

    def switch(self, data_type: str, condition: NodeSocket, no: Any, yes: Any) -> NodeSocket:
        inputs = {"Switch": condition, "False": no, "True": yes}
        return self.add("GeometryNodeSwitch", inputs, input_type=data_type).outputs[0]

    def math(self, operation: str, *values: Any) -> NodeSocket:
        linked = {n: value for n, value in enumerate(values) if isinstance(value, NodeSocket)}
        node = self.add("Math", linked, operation=operation)
        numbers = [0 if n in linked else value for n, value in enumerate(values)]
        node.inputs.foreach_set("default_value", [*numbers, 0, 0][:3])  # without an update
        return node.outputs[0]

    def multiply(self, one: Any, other: Any) -> NodeSocket:
        return self.math("MULTIPLY", one, other)

    def add_scaled(self, base: Any, value: Any, factor: float) -> NodeSocket:
        """Return a socket for `base + value * factor`."""
        return self.math("MULTIPLY_ADD", value, factor, base)

    def step(self, value: Any, start: float, end: float, label: str = "") -> NodeSocket:
        """Return a smoothstep of the value, from 0 at `start` to 1 at `end`."""
        inputs = {0: value, 1: start, 2: end}
        return self.add("MapRange", inputs, interpolation_type="SMOOTHSTEP", label=label).outputs[0]

    def mix(self, under: Any, over: Any, share: Any, mode: str = "MIX") -> NodeSocket:
        """Blend the colour `over` onto `under`, with `share` as the factor."""
        inputs = {0: share, 6: under, 7: over}
        return self.add("Mix", inputs, data_type="RGBA", blend_type=mode).outputs[2]

    def noise(
        self, position: NodeSocket, size: float, detail: float, roughness: float
    ) -> NodeSocket:
        """Return noise from about -0.5 to 0.5, with features about `size` across."""
        inputs = {"Vector": position, "Scale": 1 / size}
        inputs |= {"Detail": detail, "Roughness": roughness}
        return self.math("SUBTRACT", self.add("TexNoise", inputs).outputs[0], 0.5)

    def add_group(
        self, name: str, build: Callable[..., Mapping[str, NodeSocket]], **inputs: Any
    ) -> Any:
        """Add a new shader group and return its outputs. Small trees are quicker to build.

        `build` gets the group's builder and input sockets, and returns its output sockets by name.
        """
        tree = bpy.data.node_groups.new(name, "ShaderNodeTree")

        def declare_sockets(in_out: str, values: Mapping[str, Any]) -> None:
            for label, value in values.items():
                is_number = getattr(value, "type", "") == "VALUE" or isinstance(value, float)
                kind = "NodeSocketFloat" if is_number else "NodeSocketVector"
                tree.interface.new_socket(label, in_out=in_out, socket_type=kind)

        declare_sockets("INPUT", inputs)
        inner = Nodes(tree)
        results = build(inner, *inner.add("NodeGroupInput").outputs[: len(inputs)])
        declare_sockets("OUTPUT", results)
        inner.finish("NodeGroupOutput", *results.values())
        return self.add("Group", dict(enumerate(inputs.values())), node_tree=tree).outputs

    def finish(self, output: str, *results: NodeSocket) -> None:
        """Add the output, and lay the nodes out in columns for people to read."""
        depth = {self.add(output, dict(enumerate(results))): 0}
        for link in reversed(self.tree.links):  # a node is always linked after its inputs
            further = depth.get(link.to_node, 0) + 1
            depth[link.from_node] = max(depth.get(link.from_node, 0), further)
        rows: Counter[int] = Counter()
        places: list[int] = []
        for column in (depth.get(node, 0) for node in self.tree.nodes):
            rows[column] += 1
            places += -_COLUMN_PIXELS * column, -_ROW_PIXELS * rows[column]
        self.tree.nodes.foreach_set("location", places)

    def finish_material(self, shader: str, inputs: Mapping[Any, Any]) -> None:
        """End a material with one shader node of this kind."""
        self.finish("OutputMaterial", self.add(shader, inputs).outputs[0])

    def finish_group(self, mark: str, *results: NodeSocket) -> NodeTree:
        """End a node group, give it the mark by which it is found again, and return it."""
        self.finish("NodeGroupOutput", *results)
        self.tree[PROPERTY] = mark
        return self.tree


def create_geometry_group(name: str, **inputs: str) -> tuple[Nodes, Any]:
    """Create a node group for a modifier. Return its builder and its input sockets.

    The first input is the geometry. `inputs` maps the labels of the others to their socket types.
    """
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    for label, kind in ({"Geometry": "Geometry"} | inputs).items():
        tree.interface.new_socket(label, in_out="INPUT", socket_type=f"NodeSocket{kind}")
    nodes = Nodes(tree)
    return nodes, nodes.add("NodeGroupInput").outputs
