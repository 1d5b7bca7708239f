"""The node group that turns a tile's points into instances, and keeps them on the ground.

It lists every model that was ever used, in a fixed order, so that a point's number stays good.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import bpy
from bpy.types import Modifier, NodeSocket, NodeTree, Object, Scene

from ...project.settings import COVER_REACH, VIEWPORT
from ..data import journal
from ..data.family import Children, descendants
from ..data.marks import marked
from ..data.nodes import Nodes, geometry_group
from ..data.record import PROPERTY

CORNERS, WEIGHTS, ROTATION, SIZE, MODEL = "corners", "weights", "rotation", "size", "model"
LIGHTER = "lighter"
"""What to add to a point's `MODEL` for its light version."""
_VIEWPORT, _MODELS, _REACH = "Viewport Share", "Models", "Cover Reach"
_EYE, _MARKED_EYE, _EACH_FRAME = "Camera", "Markers' Camera", "Each Frame"
_FULL_WITHIN = 130.0
"""The metres from the camera within which an item of size 1 has its full model."""


def _on_the_ground(nodes: Nodes, ground: NodeSocket, vertices: NodeSocket) -> NodeSocket:
    """Return a socket with each point's position on the ground.

    While the tile has its original vertex count, that is a barycentric mix of the point's own
    triangle. Otherwise a ray is cast down from 2,000 m above the point.
    """
    tile = nodes.add("GeometryNodeObjectInfo", {0: ground}, transform_space="RELATIVE")
    surface, position = tile.outputs["Geometry"], nodes.add("GeometryNodeInputPosition").outputs[0]
    corners, weights = (
        nodes.add("SeparateXYZ", {0: nodes.named(name, "FLOAT_VECTOR")}).outputs
        for name in (CORNERS, WEIGHTS)
    )
    within: Any = (0, 0, 0)
    for corner, weight in zip(corners, weights, strict=True):
        inputs: dict[str | int, Any] = {"Geometry": surface, "Value": position, "Index": corner}
        sample = nodes.add("GeometryNodeSampleIndex", inputs, data_type="FLOAT_VECTOR")
        within = nodes.vector("MULTIPLY_ADD", sample.outputs[0], weight, within)
    above = nodes.vector("ADD", position, (0, 0, 2000))
    inputs = {"Target Geometry": surface, "Source Position": above, "Ray Length": 4000}
    ray = nodes.add("GeometryNodeRaycast", inputs).outputs
    count = nodes.add("GeometryNodeAttributeDomainSize", {0: surface}).outputs["Point Count"]
    under = nodes.switch("VECTOR", ray["Is Hit"], position, ray["Hit Position"])
    return nodes.switch("VECTOR", nodes.math("COMPARE", count, vertices, 0.5), under, within)


def _new_group() -> NodeTree:
    nodes, given = geometry_group("Scatter", Ground="Object", Vertices="Int")
    position = _on_the_ground(nodes, given["Ground"], given["Vertices"])
    points = nodes.add("GeometryNodeSetPosition", {"Geometry": given[0], "Position": position})
    share = nodes.value(_VIEWPORT, 1)
    shown = nodes.switch("FLOAT", nodes.add("GeometryNodeIsViewport").outputs[0], 1, share)
    index = nodes.add("GeometryNodeInputIndex").outputs[0]
    inputs: dict[str | int, Any] = {
        "Points": points.outputs[0],
        "Selection": nodes.math(
            "LESS_THAN", nodes.math("FRACT", nodes.math("MULTIPLY", index, 0.618034)), shown
        ),
        "Instance": nodes.add("GeometryNodeJoinGeometry", name=_MODELS, label=_MODELS).outputs[0],
        "Pick Instance": True,
        "Instance Index": nodes.named(MODEL, "INT"),
        "Rotation": nodes.named(ROTATION, "FLOAT_VECTOR"),
        "Scale": nodes.named(SIZE, "FLOAT"),
    }
    nodes.finish("NodeGroupOutput", nodes.add("GeometryNodeInstanceOnPoints", inputs).outputs[0])
    nodes.tree[PROPERTY] = "scatter"
    return nodes.tree


def _groups() -> list[NodeTree]:
    own = marked(bpy.data.node_groups, "scatter")
    return [t for t in own if _MODELS in t.nodes and _VIEWPORT in t.nodes]


def _extending(tree: NodeTree, *inputs: NodeSocket) -> Nodes:
    """Return a builder whose nodes a rollback removes. It then links these inputs as they were."""
    names = set(tree.nodes.keys())
    links = [(link.from_socket, socket) for socket in inputs for link in socket.links]

    def take_back() -> None:
        for name in set(tree.nodes.keys()) - names:
            tree.nodes.remove(tree.nodes[name])
        for link in links:
            tree.links.new(*link)

    journal.on_rollback(take_back)
    return Nodes(tree, emptied=False)


def _without_normals(tree: NodeTree) -> None:
    """Read the tile without its custom normals, in a new group or one from 0.1.

    Blender 4.5 crashes when it transforms those on a mesh that a modifier has emptied.
    """
    infos = (node for node in tree.nodes if node.type == "OBJECT_INFO")
    for info in [e for e in infos if e.transform_space == "RELATIVE" and e.inputs[0].is_linked]:
        if links := list(info.outputs["Geometry"].links):
            targets = [link.to_socket for link in links]
            nodes = _extending(tree, *targets)
            own = nodes.add("GeometryNodeObjectInfo", {0: info.inputs[0].links[0].from_socket})
            inputs: dict[str | int, Any] = {0: own.outputs["Geometry"], "Name": "custom_normal"}
            bare = nodes.add("GeometryNodeRemoveAttribute", inputs)
            inputs = {name: info.outputs[name] for name in ("Rotation", "Scale")}
            inputs |= {"Geometry": bare.outputs[0], "Translation": info.outputs["Location"]}
            moved = nodes.add("GeometryNodeTransform", inputs)
            for socket in targets:
                tree.links.new(moved.outputs[0], socket)


def follow_camera(tree: NodeTree, cover: NodeTree) -> None:
    """Make the group show light versions far from the scene's camera, and `cover` near it.

    Other looks go without, as every move of the camera then works out each tile's items again.
    """
    by_type = {node.type: node for node in reversed(tree.nodes)}
    wanted = "INSTANCE_ON_POINTS", "GROUP_OUTPUT", "RAYCAST"
    if _REACH in tree.nodes or not all(each in by_type for each in wanted):
        return
    placer, output, ray = (by_type[each].inputs for each in wanted)
    sockets = placer["Instance Index"], output[0], ray["Target Geometry"]
    if not all(each.links for each in sockets):  # the user has rebuilt it
        return
    model, items, ground = (each.links[0].from_socket for each in sockets)
    first, nodes = len(tree.nodes), _extending(tree, *sockets[:2])
    eye = nodes.add("GeometryNodeObjectInfo", name=_EYE, transform_space="RELATIVE").outputs
    # A missing camera has no scale.
    eye = nodes.switch(
        "VECTOR", nodes.vector("ABSOLUTE", eye["Scale"]), (0, 0, 1e9), eye["Location"]
    )
    position = nodes.add("GeometryNodeInputPosition").outputs[0]
    away = nodes.add("VectorMath", {0: position, 1: eye}, operation="DISTANCE").outputs["Value"]
    near = nodes.math(
        "MULTIPLY", nodes.named(SIZE, "FLOAT"), nodes.value("Full Within", _FULL_WITHIN)
    )
    is_far = nodes.math("GREATER_THAN", away, near)
    tree.links.new(
        nodes.math("MULTIPLY_ADD", is_far, nodes.named(LIGHTER, "INT"), model), sockets[0]
    )
    is_viewport = nodes.add("GeometryNodeIsViewport").outputs[0]
    share = nodes.switch("FLOAT", is_viewport, 1, tree.nodes[_VIEWPORT].outputs[0])
    inputs = {0: ground, 1: eye, 2: nodes.value(_REACH, 0), 3: share}
    both = nodes.add("GeometryNodeGroup", inputs, node_tree=cover).outputs[0]
    both = nodes.add("GeometryNodeJoinGeometry", {0: both})
    tree.links.new(items, both.inputs[0])
    tree.links.new(both.outputs[0], sockets[1])
    _line_up(tree, first, 400)


def _follow_markers(tree: NodeTree, has_markers: bool) -> None:
    """Add the nodes by which the group follows camera markers, or remove them if there are none."""
    active = tree.nodes.get(_MARKED_EYE)
    if has_markers and not active:
        nodes = Nodes(tree, emptied=False)
        active = nodes.add("GeometryNodeInputActiveCamera", name=_MARKED_EYE)
        tree.links.new(active.outputs[0], tree.nodes[_EYE].inputs[0])
        # Without this, Blender 4.2 misses a cut in a render with Persistent Data.
        nodes.add("GeometryNodeInputSceneTime", name=_EACH_FRAME)
    elif active and not has_markers:
        for node in filter(None, (active, tree.nodes.get(_EACH_FRAME))):
            tree.nodes.remove(node)


def take_camera(scene: Scene) -> None:
    """Point the groups at the scene's camera.

    An Active Camera node would work out every tile's items again whenever any object is added.
    It is used only if markers change the camera, since we may not do that during a render.
    """
    for tree in (each for each in _groups() if _EYE in each.nodes):
        _follow_markers(tree, any(marker.camera for marker in scene.timeline_markers))
        if (socket := tree.nodes[_EYE].inputs[0]).default_value != scene.camera:
            socket.default_value = scene.camera


def _line_up(tree: NodeTree, first: int, x: float) -> None:
    """Put the nodes from the `first` on in a column, folded. One by one, each updates the tree."""
    places, folded = [0.0] * (2 * len(tree.nodes)), [False] * len(tree.nodes)
    tree.nodes.foreach_get("location", places)
    tree.nodes.foreach_get("hide", folded)
    for row in range(first, len(folded)):
        places[2 * row : 2 * row + 2], folded[row] = (x, 40 * row), True
    tree.nodes.foreach_set("location", places)
    tree.nodes.foreach_set("hide", folded)


def scatter_group() -> NodeTree:
    """Return the file's scatter node group, made if there is none."""
    tree = next(iter(_groups()), None) or _new_group()
    _without_normals(tree)
    return tree


def _listed(tree: NodeTree, prefix: str) -> list[Object | None]:
    found: list[Object | None] = []
    while node := tree.nodes.get(f"{prefix} {len(found)}"):
        found.append(node.inputs[0].default_value)
    return found


def models_of(tree: NodeTree) -> list[Object | None]:
    """Return the group's models, indexed by number. One that the user has deleted is None."""
    return _listed(tree, "Model")


def _model_node(nodes: Nodes, obj: Object, number: int, family: list[Object]) -> NodeSocket:
    def read(each: Object, name: str) -> Any:
        return nodes.add("GeometryNodeObjectInfo", {0: each, 1: True}, name=name).outputs

    def shaped(info: Any, offset: Any = (0, 0, 0)) -> NodeSocket:
        inputs: dict[str | int, Any] = {key: info[key] for key in ("Geometry", "Rotation", "Scale")}
        return nodes.add("GeometryNodeTransform", inputs | {"Translation": offset}).outputs[0]

    root = read(obj, f"Model {number}")
    if not family:  # every node slows all the others
        is_plain = not obj.users_scene and obj.matrix_basis.is_identity
        return root["Geometry"] if is_plain else shaped(root)
    whole = nodes.add("GeometryNodeJoinGeometry", {0: shaped(root)})
    for part, child in enumerate(family):
        info = read(child, f"Model {number} part {part}")
        offset = nodes.vector("SUBTRACT", info["Location"], root["Location"])
        nodes.tree.links.new(shaped(info, offset), whole.inputs[0])
    return whole.outputs[0]


def add_models(
    tree: NodeTree, objects: list[Object], children: Children
) -> dict[Object | None, int]:
    """Add the objects that the group lacks, and return the number of every model in it.

    One whose children have changed gets a new number.
    """
    known, joined = models_of(tree), tree.nodes[_MODELS].inputs[0]
    numbers = {obj: number for number, obj in enumerate(known)}
    families = {obj: descendants(obj, children) for obj in objects}
    new = [
        obj
        for obj, family in families.items()
        if obj not in numbers or _listed(tree, f"Model {numbers[obj]} part") != family
    ]
    if new:
        first, earlier = len(tree.nodes), [link.from_socket for link in joined.links]
        nodes = _extending(tree, joined)
        # One instance for each number, even if its object is gone. Later links come first.
        models = nodes.add("GeometryNodeGeometryToInstance")
        for number, obj in reversed(list(enumerate(new, len(known)))):
            tree.links.new(_model_node(nodes, obj, number, families[obj]), models.inputs[0])
        chain = nodes.add("GeometryNodeJoinGeometry", {0: models.outputs[0]})
        for socket in earlier:
            tree.links.new(socket, chain.inputs[0])
            tree.links.remove(joined.links[0])
        tree.links.new(chain.outputs[0], joined)
        _line_up(tree, first, -1400)
    return numbers | {obj: number for number, obj in enumerate(new, len(known))}


def show_as_set(values: Mapping[str, Any]) -> None:
    """Apply the viewport's share of the items and the ground cover's reach, if they are given."""
    for tree in _groups():
        for option, name, unit in ((VIEWPORT, _VIEWPORT, 100), (COVER_REACH, _REACH, 1)):
            if option.key in values and name in tree.nodes:
                journal.assign(tree.nodes[name].outputs[0], default_value=values[option.key] / unit)


def set_input(modifier: Modifier, name: str, value: Any) -> None:
    """Set a Geometry Nodes modifier's input by its name, and journal the change."""
    identifier = modifier.node_group.interface.items_tree[name].identifier
    if hasattr(modifier, "properties"):
        journal.assign(getattr(modifier.properties.inputs, identifier), value=value)
    elif (before := modifier.get(identifier)) != value:
        journal.on_rollback(partial(modifier.__setitem__, identifier, before))
        modifier[identifier] = value
    modifier.id_data.update_tag()
