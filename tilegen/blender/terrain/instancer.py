"""The node group that turns a tile's points into instances, and keeps them on the ground.

It lists every model that was ever used, in a fixed order, so that a point's number stays good.
The list is worked out by one object that is in no scene, the *roster*, or every tile would do so
again. Groups of earlier releases list their models themselves, and those come first.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import bpy
from bpy.types import Modifier, Node, NodeSocket, NodeTree, Object, Scene

from ...project.settings import COVER_REACH, VIEWPORT
from ..data import journal
from ..data.family import Children
from ..data.marks import find_marked
from ..data.model_forms import list_shown
from ..data.models import STAND_IN, get_model_unit
from ..data.nodes import Nodes, create_geometry_group
from ..data.transforms import is_as_at_startup

CORNERS, WEIGHTS, ROTATION, SIZE, MODEL = "corners", "weights", "rotation", "size", "model"
LIGHTER = "lighter"
"""What to add to a point's `MODEL` for its light version."""
SUNK = "sunk"
"""The metres by which a point lies under the ground."""
_VIEWPORT, _MODELS, _REACH = "Viewport Share", "Models", "Cover Reach"
_EYE, _MARKED_EYE, _EACH_FRAME = "Camera", "Markers' Camera", "Each Frame"
_ROSTER, _ROSTER_GROUP = "Roster", "tilegen_roster"
"""The node that reads the roster, and the property that points to the roster's own group."""
_MODELS_IN_A_GROUP = 16  # Blender checks a whole group at each change, so small ones are quicker
_FULL_WITHIN = 130.0
"""The metres from the camera within which an item of size 1 has its full model."""
_RAY_METRES = 4000
_GOLDEN_RATIO = 0.618034  # its multiples' fractions spread evenly, so any share thins evenly


def read_without_normals(nodes: Nodes, info: Node) -> NodeSocket:
    """Return the geometry of a relative Object Info node, less its custom normals.

    Blender 4.5 crashes when it transforms those on a mesh that a modifier has emptied.
    """
    original = nodes.add("GeometryNodeObjectInfo", {0: info.inputs[0].links[0].from_socket})
    inputs = {0: original.outputs["Geometry"], "Name": "custom_normal"}
    bare = nodes.add("GeometryNodeRemoveAttribute", inputs)
    return _transform_like(nodes, bare.outputs[0], info.outputs, info.outputs["Location"])


def _transform_like(nodes: Nodes, geometry: NodeSocket, info: Any, offset: Any) -> NodeSocket:
    """Rotate and scale geometry as an Object Info node's outputs say, and move it by `offset`."""
    inputs = {"Rotation": info["Rotation"], "Scale": info["Scale"], "Translation": offset}
    return nodes.add("GeometryNodeTransform", {"Geometry": geometry} | inputs).outputs[0]


def _project_to_ground(nodes: Nodes, ground: NodeSocket, vertices: NodeSocket) -> NodeSocket:
    """Return a socket with each point's position on the ground.

    While the tile has its original vertex count, that is a barycentric mix of the point's own
    triangle. Otherwise a vertical ray, centred on the point, finds the ground.
    """
    tile = nodes.add("GeometryNodeObjectInfo", {0: ground}, transform_space="RELATIVE")
    surface = read_without_normals(nodes, tile)
    position = nodes.add("GeometryNodeInputPosition").outputs[0]
    corners, weights = (
        nodes.separate(nodes.read_named(name, "FLOAT_VECTOR")) for name in (CORNERS, WEIGHTS)
    )
    within: Any = (0, 0, 0)
    for corner, weight in zip(corners, weights, strict=True):
        vertex = nodes.sample(surface, position, corner, data_type="FLOAT_VECTOR")
        within = nodes.vector("MULTIPLY_ADD", vertex, weight, within)
    above = nodes.vector("ADD", position, (0, 0, _RAY_METRES / 2))
    inputs = {"Target Geometry": surface, "Source Position": above, "Ray Length": _RAY_METRES}
    ray = nodes.add("GeometryNodeRaycast", inputs).outputs
    count = nodes.add("GeometryNodeAttributeDomainSize", {0: surface}).outputs["Point Count"]
    under = nodes.switch("VECTOR", ray["Is Hit"], position, ray["Hit Position"])
    return nodes.switch("VECTOR", nodes.math("COMPARE", count, vertices, 0.5), under, within)


def _create_group() -> NodeTree:
    nodes, given = create_geometry_group("Scatter", Ground="Object", Vertices="Int")
    position = _project_to_ground(nodes, given["Ground"], given["Vertices"])
    points = nodes.add("GeometryNodeSetPosition", {"Geometry": given[0], "Position": position})
    share = nodes.value(_VIEWPORT, 1)
    shown = nodes.switch("FLOAT", nodes.add("GeometryNodeIsViewport").outputs[0], 1, share)
    index = nodes.add("GeometryNodeInputIndex").outputs[0]
    rank = nodes.math("FRACT", nodes.math("MULTIPLY", index, _GOLDEN_RATIO))
    inputs = {
        "Points": points.outputs[0],
        "Selection": nodes.math("LESS_THAN", rank, shown),
        "Instance": nodes.add("GeometryNodeJoinGeometry", name=_MODELS, label=_MODELS).outputs[0],
        "Pick Instance": True,
        "Instance Index": nodes.read_named(MODEL, "INT"),
        "Rotation": nodes.read_named(ROTATION, "FLOAT_VECTOR"),
        "Scale": nodes.read_named(SIZE, "FLOAT"),
    }
    instances = nodes.add("GeometryNodeInstanceOnPoints", inputs)
    return nodes.finish_group("scatter", instances.outputs[0])


def find_scatter_groups() -> list[NodeTree]:
    trees = find_marked(bpy.data.node_groups, "scatter")
    return [tree for tree in trees if _MODELS in tree.nodes and _VIEWPORT in tree.nodes]


def extend_tree(tree: NodeTree, *inputs: NodeSocket) -> Nodes:
    """Return a builder for more nodes. A rollback removes them, and relinks these inputs."""
    names = set(tree.nodes.keys())
    links = [(link.from_socket, socket) for socket in inputs for link in socket.links]

    def take_back() -> None:
        for name in set(tree.nodes.keys()) - names:
            tree.nodes.remove(tree.nodes[name])
        for link in links:
            tree.links.new(*link)

    journal.on_rollback(take_back)
    return Nodes(tree, emptied=False)


def follow_camera(tree: NodeTree, cover: NodeTree) -> None:
    """Make the group show light versions far from the scene's camera, and `cover` near it.

    Only the realistic look does this, as each move of the camera then works out all items again.
    """
    by_type = {node.type: node for node in reversed(tree.nodes)}
    wanted = "INSTANCE_ON_POINTS", "GROUP_OUTPUT", "RAYCAST"
    if _REACH in tree.nodes or not all(part in by_type for part in wanted):
        return
    placer, output, ray = (by_type[part].inputs for part in wanted)
    sockets = placer["Instance Index"], output[0], ray["Target Geometry"]
    if not all(part.links for part in sockets):  # the user has rebuilt it
        return
    model, items, ground = (part.links[0].from_socket for part in sockets)
    first, nodes = len(tree.nodes), extend_tree(tree, *sockets[:2])
    camera = nodes.add("GeometryNodeObjectInfo", name=_EYE, transform_space="RELATIVE").outputs
    has_camera = nodes.vector("ABSOLUTE", camera["Scale"])  # a missing one has no scale
    eye = nodes.switch("VECTOR", has_camera, (0, 0, 1e9), camera["Location"])
    away = nodes.distance(nodes.add("GeometryNodeInputPosition").outputs[0], eye)
    size, full_within = nodes.read_named(SIZE, "FLOAT"), nodes.value("Full Within", _FULL_WITHIN)
    is_far = nodes.math("GREATER_THAN", away, nodes.math("MULTIPLY", size, full_within))
    shown_model = nodes.math("MULTIPLY_ADD", is_far, nodes.read_named(LIGHTER, "INT"), model)
    tree.links.new(shown_model, sockets[0])
    is_viewport = nodes.add("GeometryNodeIsViewport").outputs[0]
    share = nodes.switch("FLOAT", is_viewport, 1, tree.nodes[_VIEWPORT].outputs[0])
    inputs = {0: ground, 1: eye, 2: nodes.value(_REACH, 0), 3: share}
    both = nodes.add("GeometryNodeGroup", inputs, node_tree=cover).outputs[0]
    both = nodes.add("GeometryNodeJoinGeometry", {0: both})
    tree.links.new(items, both.inputs[0])
    tree.links.new(both.outputs[0], sockets[1])
    _line_up_nodes(tree, first, x=400)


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
    """Point the groups at the scene's camera, unless nobody has moved it from the map's corner.

    An Active Camera node would work out every tile's items again whenever any object is added.
    It is used only if markers change the camera, since we may not do that during a render.
    """
    camera = None if scene.camera and is_as_at_startup(scene.camera) else scene.camera
    for tree in (each for each in find_scatter_groups() if _EYE in each.nodes):
        _follow_markers(tree, any(marker.camera for marker in scene.timeline_markers))
        if (socket := tree.nodes[_EYE].inputs[0]).default_value != camera:
            socket.default_value = camera


def _line_up_nodes(tree: NodeTree, first: int, x: float) -> None:
    """Fold the nodes from the `first` on and put them in a column, with few updates of the tree."""
    places, folded = [0.0] * (2 * len(tree.nodes)), [False] * len(tree.nodes)
    tree.nodes.foreach_get("location", places)
    tree.nodes.foreach_get("hide", folded)
    for row in range(first, len(folded)):
        places[2 * row : 2 * row + 2], folded[row] = (x, 40 * row), True
    tree.nodes.foreach_set("location", places)
    tree.nodes.foreach_set("hide", folded)


def ensure_scatter_group() -> NodeTree:
    return next(iter(find_scatter_groups()), None) or _create_group()


def allow_sinking(tree: NodeTree) -> None:
    """Make the group read `SUNK`. Only the user's models need it, and older groups lack it."""
    node = next((each for each in tree.nodes if each.type == "SET_POSITION"), None)
    if node and not node.inputs["Offset"].is_linked:
        first, nodes = len(tree.nodes), extend_tree(tree)
        tree.links.new(
            nodes.scale((0, 0, -1), nodes.read_named(SUNK, "FLOAT")), node.inputs["Offset"]
        )
        _line_up_nodes(tree, first, x=600)


def _index_nodes(tree: NodeTree) -> dict[str, Node]:
    """Return the nodes of the group and of those in its roster, by name."""
    roster = tree.get(_ROSTER_GROUP)
    parts = (node.node_tree for node in (roster.nodes if roster else ()) if node.type == "GROUP")
    return dict(pair for each in (tree, *filter(None, parts)) for pair in each.nodes.items())


def _list_objects(nodes: Mapping[str, Node], prefix: str) -> list[Object | None]:
    """Return the objects of the nodes named "`prefix` 0", "`prefix` 1" and so on."""
    objects: list[Object | None] = []
    while node := nodes.get(f"{prefix} {len(objects)}"):
        objects.append(node.inputs[0].default_value)
    return objects


def list_models(tree: NodeTree) -> list[Object | None]:
    """Return the group's models, indexed by number. One that the user has deleted is None."""
    return _list_objects(_index_nodes(tree), "Model")


def _append_instances(nodes: Nodes, *instances: NodeSocket) -> None:
    """Add these to the end of a group's list of models."""
    links, joined = nodes.tree.links, nodes.tree.nodes[_MODELS].inputs[0]
    earlier = [link.from_socket for link in joined.links]
    chain = nodes.add("GeometryNodeJoinGeometry")
    for socket in reversed(instances):  # later links come first
        links.new(socket, chain.inputs[0])
    for socket in earlier:
        links.new(socket, chain.inputs[0])
        links.remove(joined.links[0])
    links.new(chain.outputs[0], joined)


def _ensure_roster(tree: NodeTree) -> NodeTree:
    """Return the group of the roster, whose object is made again if the user has deleted it."""
    if not tree.get(_ROSTER_GROUP):
        nodes = create_geometry_group("Scatter Models")[0]
        models = nodes.add("GeometryNodeJoinGeometry", name=_MODELS, label=_MODELS).outputs[0]
        journal.set_property(tree, _ROSTER_GROUP, nodes.finish_group("scatter models", models))
    if _ROSTER not in tree.nodes:
        first, nodes = len(tree.nodes), extend_tree(tree, tree.nodes[_MODELS].inputs[0])
        info = nodes.add("GeometryNodeObjectInfo", name=_ROSTER, label=_ROSTER)
        _append_instances(nodes, info.outputs["Geometry"])
        _line_up_nodes(tree, first, x=-1200)
    if not (obj := (socket := tree.nodes[_ROSTER].inputs[0]).default_value):
        obj = bpy.data.objects.new("model_roster", bpy.data.meshes.new("tilegen_model_roster"))
        obj[STAND_IN] = _ROSTER
        obj.modifiers.new(_MODELS, "NODES")
        journal.assign(socket, default_value=obj)
    journal.assign(obj.modifiers[_MODELS], node_group=tree[_ROSTER_GROUP])
    return tree[_ROSTER_GROUP]


def _add_model(nodes: Nodes, obj: Object, number: int, family: list[Object]) -> NodeSocket:
    """Return a socket with one model: an object and its descendants, around its origin."""
    root = nodes.add("GeometryNodeObjectInfo", {0: obj, 1: True}, name=f"Model {number}").outputs
    if not (family or obj.users_scene) and obj.matrix_basis.is_identity:
        return root["Geometry"]  # every further node would slow all the others
    shaped = _transform_like(nodes, root["Geometry"], root, (0, 0, 0))
    if not family:
        return shaped
    whole = nodes.add("GeometryNodeJoinGeometry", {0: shaped})
    for part, child in enumerate(family):
        name = f"Model {number} part {part}"
        info = nodes.add("GeometryNodeObjectInfo", {0: child, 1: True}, name=name).outputs
        offset = nodes.vector("SUBTRACT", info["Location"], root["Location"])
        shaped = _transform_like(nodes, info["Geometry"], info, offset)
        nodes.tree.links.new(shaped, whole.inputs[0])
    return whole.outputs[0]


def _group_models(models: Sequence[tuple[int, Object, list[Object]]]) -> NodeTree:
    """Return a group with an instance for each number, object and family, even once it is gone."""
    nodes = create_geometry_group(".Scatter Models")[0]
    instances = nodes.add("GeometryNodeGeometryToInstance")
    for number, obj, family in reversed(models):  # later links come first
        model = _add_model(nodes, obj, number, family)
        if (unit := get_model_unit(obj)) != 1:
            model = nodes.add("GeometryNodeTransform", {0: model, "Scale": (unit,) * 3}).outputs[0]
        nodes.tree.links.new(model, instances.inputs[0])
    return nodes.finish_group("some scatter models", instances.outputs[0])


def add_models(
    tree: NodeTree, objects: list[Object], children: Children
) -> dict[Object | None, int]:
    """Add the objects that the group lacks, and return the number of every model in it.

    One whose children have changed gets a new number.
    """
    roster, by_name = _ensure_roster(tree), _index_nodes(tree)
    known = _list_objects(by_name, "Model")
    numbers = {obj: number for number, obj in enumerate(known)}
    families = {obj: list_shown(obj, children) for obj in objects}
    new = [
        obj
        for obj, family in families.items()
        if obj not in numbers or _list_objects(by_name, f"Model {numbers[obj]} part") != family
    ]
    if rows := [(number, obj, families[obj]) for number, obj in enumerate(new, len(known))]:
        starts = range(0, len(rows), _MODELS_IN_A_GROUP)
        groups = [_group_models(rows[n : n + _MODELS_IN_A_GROUP]) for n in starts]
        first, nodes = len(roster.nodes), extend_tree(roster, roster.nodes[_MODELS].inputs[0])
        added = [nodes.add("GeometryNodeGroup", node_tree=each).outputs[0] for each in groups]
        _append_instances(nodes, *added)
        _line_up_nodes(roster, first, x=-600)
    return numbers | {obj: number for number, obj, _ in rows}


def apply_view_settings(values: Mapping[str, Any]) -> None:
    """Apply the viewport's share of the items and the ground cover's reach, if they are given."""
    for tree in find_scatter_groups():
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
