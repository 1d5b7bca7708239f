"""A run of Erode as an animation: a few moments on each tile, and nodes that fade between them.

A moment is stored as its difference from the end. So the tile itself stays the eroded ground,
later edits show in every frame, and a tile without moments stands still.
"""

from collections.abc import Iterable
from functools import partial
from itertools import chain

from bpy.types import Modifier, NodeSocket, NodeTree, Object

from ...erosion.run import ErosionInput
from ...erosion.sediment import ATTRIBUTES, MUD, RISE, ROCK, SAND, WATER
from ...errors import InputError
from ...geometry.normals import height_normals
from ...look.channels import COLOR
from ...numerics.arrays import Array, TileKey
from ..data import attributes, journal
from ..data import mesh as meshes
from ..data.layers import compute_color
from ..data.nodes import Nodes, create_geometry_group
from ..data.outcome import Outcome
from ..data.record import PROPERTY
from ..data.tile import get_mark
from ..terrain.joined import list_parked
from ..terrain.old_normals import adopt_normals
from ..terrain.terrain import SceneTerrain

_PREFIX = ".tilegen_replay_"
_REMOVED = ".removed"
_TRACKS = {"ground": [RISE, SAND, ROCK], "wet": [WATER, MUD, MUD]}
"""The three sediment channels that are packed into each stored vector attribute."""
_FEWEST_MOMENTS, _MOST_MOMENTS = 4, 24
_FIRST_INTERVAL_STEPS = 10
_STORED_VERTICES = 10_000_000
"""The most vertices stored over all moments together. Each takes 36 bytes."""


def _read_track(nodes: Nodes, name: str, moment: NodeSocket) -> NodeSocket:
    """Return a socket that interpolates a track between the two moments around `moment`."""
    whole, vectors = nodes.math("FLOOR", moment), []
    for number in (whole, nodes.math("ADD", whole, 1)):
        digits = nodes.add("FunctionNodeValueToString", {0: number}).outputs[0]
        inputs = {0: f"{_PREFIX}{name}_#", 1: "#", 2: digits}
        stored = nodes.add("FunctionNodeReplaceString", inputs)
        vectors.append(nodes.read_named(stored.outputs[0], "FLOAT_VECTOR"))
    return nodes.mix_vectors(vectors[0], vectors[1], nodes.math("FRACT", moment))


def _create_player(first: int, last: int, moments: int) -> NodeTree:
    """Create the node group that plays the moments from frame `first` to frame `last`."""
    nodes, (geometry, _) = create_geometry_group("Erosion Replay")
    frame = nodes.add("GeometryNodeInputSceneTime").outputs["Frame"]
    played = nodes.add("MapRange", {0: frame, 1: first, 2: last}, label="Frames").outputs[0]
    moment = nodes.math("MULTIPLY", played, moments)

    def add_to(name: str, change: NodeSocket, data_type: str) -> NodeSocket:
        combine = nodes.math if data_type == "FLOAT" else nodes.vector
        value = combine("ADD", nodes.read_named(name, data_type), change)
        inputs = {"Geometry": geometry, "Name": name, "Value": value}
        return nodes.add("GeometryNodeStoreNamedAttribute", inputs, data_type=data_type).outputs[0]

    depths: dict[int, NodeSocket] = {}
    for name, channels in _TRACKS.items():
        parts = nodes.add("SeparateXYZ", {0: _read_track(nodes, name, moment)}).outputs
        depths |= dict(zip(channels, parts, strict=True))
    for channel, name in ATTRIBUTES.items():
        geometry = add_to(name, depths[channel], "FLOAT")
    to_come = nodes.math("SUBTRACT", 1, played)
    fading = nodes.vector("MULTIPLY", nodes.read_named(f"{_PREFIX}color", "FLOAT_VECTOR"), to_come)
    geometry = add_to(COLOR, fading, "FLOAT_COLOR")
    if meshes.FREE_NORMALS:  # older ones turn with the faces by themselves
        geometry = add_to("custom_normal", _read_track(nodes, "normal", moment), "FLOAT_VECTOR")
    rise = nodes.add("CombineXYZ", {2: depths[RISE]}).outputs[0]
    moved = nodes.add("GeometryNodeSetPosition", {"Geometry": geometry, "Offset": rise})
    nodes.finish("NodeGroupOutput", moved.outputs[0])
    nodes.tree[PROPERTY] = "replay"
    return nodes.tree


def _find_players(obj: Object) -> list[Modifier]:
    return [m for m in obj.modifiers if get_mark(m) == "replay" and not m.name.startswith(_REMOVED)]


def has_replay(objects: Iterable[Object]) -> bool:
    return any(_find_players(obj) for obj in objects if obj.modifiers)


def remove_replay(terrain: SceneTerrain) -> Outcome:
    """Remove the recording's modifiers and attributes from all of the terrain's tiles."""
    groups, parked_tiles = set(), chain(*map(list_parked, terrain.joined))
    for obj in (*terrain.members, *(tile.obj for tile in parked_tiles)):
        for player in _find_players(obj):
            groups.add(player.node_group)
            journal.on_commit(partial(obj.modifiers.remove, player))
            journal.assign(player, name=_REMOVED)
        for name in [a.name for a in obj.data.attributes if a.name.startswith(_PREFIX)]:
            attributes.remove(obj.data, name)
    for group in groups:
        journal.remove_if_unused(group)
    return Outcome("Removed the recording" if groups else "There is no recording")


class Recorder:
    """Collects moments during a run of Erode, and stores them on the tiles at its end."""

    def __init__(
        self, terrain: SceneTerrain, keys: list[TileKey], start: ErosionInput, steps: int
    ) -> None:
        self._terrain, self._keys, self._start = terrain, keys, start
        vertices = len(keys) * (terrain.settings.resolution + 1) ** 2
        if (room := _STORED_VERTICES // vertices) < _FEWEST_MOMENTS:
            raise InputError(
                f"A recording can hold {_STORED_VERTICES // _FEWEST_MOMENTS:,} vertices, and these "
                f"tiles have {vertices:,}. Select fewer, or switch erosion.record off."
            )
        remove_replay(terrain)
        self._room, self._steps = min(room, _MOST_MOMENTS), steps
        self._interval = min(-(-steps // self._room), _FIRST_INTERVAL_STEPS)
        self._moments = [start.sediment]

    def wants(self, step: int) -> bool:
        """Return whether the sediment at this step should be passed to `add`."""
        return step % self._interval == 0 and step < self._steps

    def add(self, sediment: Array) -> None:
        """Keep a moment. If there is no room, drop every other one and double the interval.

        The run may be stopped at any time, so moments start close together and are thinned later.
        """
        self._moments.append(sediment)
        if len(self._moments) > self._room:
            self._moments, self._interval = self._moments[::2], 2 * self._interval

    def _compute_normals(self, sediment: Array) -> Array:
        settings, start = self._terrain.settings, self._start
        heights = start.heights + (sediment[..., RISE] - start.sediment[..., RISE])
        return height_normals(heights, settings.tile_size / settings.resolution)

    def _store_track(self, name: str, vectors: Array) -> None:
        for key in self._keys:
            mesh = self._terrain.placed[key].mesh
            values = meshes.cut_grid(mesh, vectors[self._start.generated.rect.window(key)])
            attributes.write(mesh, _PREFIX + name, values, "FLOAT_VECTOR")

    def finish(self, steps: int, end: Array) -> str:
        """Store the moments on the tiles, add the player, and return a message for the user.

        Call it once the tiles have the final sediment, `end`.
        """
        terrain, scene, moments = self._terrain, self._terrain.scene, -(-steps // self._interval)
        first, last = scene.frame_start, max(scene.frame_end, scene.frame_start + 1)
        player, last_normals = _create_player(first, last, moments), self._compute_normals(end)
        size = terrain.settings.tile_size
        for key in self._keys:
            tile, window = terrain.placed[key], self._start.generated.rect.window(key)
            tile.unshare()
            first_color = compute_color(tile.mesh, self._moments[0][window], size)
            last_color = compute_color(tile.mesh, end[window], size)
            fading = meshes.cut_grid(tile.mesh, (first_color - last_color)[..., :3])
            attributes.write(tile.mesh, f"{_PREFIX}color", fading, "FLOAT_VECTOR")
            modifiers = tile.obj.modifiers
            (modifier := modifiers.new("Erosion Replay", "NODES")).node_group = player
            journal.on_rollback(partial(modifiers.remove, modifier))
            modifiers.move(len(modifiers) - 1, 0)
        for number, sediment in enumerate(self._moments[:moments]):
            for name, channels in _TRACKS.items():
                self._store_track(f"{name}_{number}", (sediment - end)[..., channels])
            self._store_track(f"normal_{number}", self._compute_normals(sediment) - last_normals)
        adopt_normals(terrain.placed[key].obj for key in self._keys)
        journal.assign(scene, frame_current=last)
        return f"It plays from frame {first} to {last}"
