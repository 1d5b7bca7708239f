"""A run of Erode as an animation: a few moments on each tile, and nodes that fade between them.

A moment is stored as its difference from the end. So the tile itself stays the eroded ground,
later edits show in every frame, and a tile without moments stands still. Colours and surfaces
fade straight from the first moment to the last. Water plays as a colour, and the streams and
ponds that were laid from it appear in the last frame, since only that ground holds them.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np
from bpy.types import Mesh, Modifier, NodeSocket, NodeTree, Object

from ...erosion.run import ErosionInput
from ...erosion.sediment import ATTRIBUTES, MUD, RISE, ROCK, SAND, WATER, show_gathered
from ...errors import InputError
from ...geometry.normals import height_normals
from ...look.channels import COLOR, SURFACE_PREFIX, TINT
from ...look.water_surfaces import INLAND
from ...numerics.arrays import Array, TileKey
from ...numerics.filters import bilinear
from ...surfaces.catalogue import SURFACES
from ..data import attributes, journal
from ..data import mesh as meshes
from ..data.layers import read_per_vertex
from ..data.nodes import Nodes, create_geometry_group
from ..data.outcome import Outcome
from ..data.tile import get_mark
from ..terrain.old_normals import adopt_normals
from ..terrain.overlays import find_overlay
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain

_PREFIX = ".tilegen_replay_"
_NEW_WATER = _PREFIX + "new_water"
_REMOVED = ".removed"
_TRACKS = {"ground": [RISE, SAND, ROCK], "wet": [WATER, MUD, MUD]}
"""The three sediment channels that are packed into each stored vector attribute."""
_WEIGHTS = [SURFACE_PREFIX + name for name in SURFACES]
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
    nodes, (given, _) = create_geometry_group("Erosion Replay")
    geometry = given
    frame = nodes.add("GeometryNodeInputSceneTime").outputs["Frame"]
    played = nodes.add("MapRange", {0: frame, 1: first, 2: last}, label="Frames").outputs[0]
    moment = nodes.math("MULTIPLY", played, moments)

    def add_to(name: str, change: NodeSocket, data_type: str) -> NodeSocket:
        combine = nodes.math if data_type == "FLOAT" else nodes.vector
        total = combine("ADD", nodes.read_named(name, data_type), change)
        return nodes.store_named(geometry, name, total, data_type=data_type)

    depths: dict[int, NodeSocket] = {}
    for name, channels in _TRACKS.items():
        depths |= dict(zip(channels, nodes.separate(_read_track(nodes, name, moment)), strict=True))
    for channel, name in ATTRIBUTES.items():
        geometry = add_to(name, depths[channel], "FLOAT")
    to_come = nodes.math("SUBTRACT", 1, played)

    def fade(name: str, data_type: str) -> NodeSocket:
        combine = nodes.math if data_type == "FLOAT" else nodes.vector
        return combine("MULTIPLY", nodes.read_named(_PREFIX + name, data_type), to_come)

    for name in _WEIGHTS:
        geometry = add_to(name, fade(name, "FLOAT"), "FLOAT")
    geometry = add_to(COLOR, fade("color", "FLOAT_VECTOR"), "FLOAT_COLOR")
    # A vector cannot carry the tint's alpha, which is the wetness.
    tint = nodes.read_named(TINT, "FLOAT_COLOR")
    last_tint = nodes.add("FunctionNodeSeparateColor", {0: tint}).outputs
    changes = *nodes.separate(fade("tint", "FLOAT_VECTOR")), fade("wetness", "FLOAT")
    sums = {n: nodes.math("ADD", last_tint[n], change) for n, change in enumerate(changes)}
    tint = nodes.add("FunctionNodeCombineColor", sums).outputs[0]
    geometry = nodes.store_named(geometry, TINT, tint, data_type="FLOAT_COLOR")
    if meshes.FREE_NORMALS:  # older ones turn with the faces by themselves
        geometry = add_to("custom_normal", _read_track(nodes, "normal", moment), "FLOAT_VECTOR")
    rise = nodes.add("CombineXYZ", {2: depths[RISE]}).outputs[0]
    moved = nodes.add("GeometryNodeSetPosition", {"Geometry": geometry, "Offset": rise})
    # The water's objects share the group, so that one node sets the range of frames.
    hidden = nodes.multiply(nodes.read_named(_NEW_WATER, "FLOAT"), nodes.math("CEIL", to_come))
    water = nodes.add("GeometryNodeDeleteGeometry", {0: given, 1: hidden}, domain="FACE")
    is_tile = nodes.sample(given, nodes.read_named(COLOR, "FLOAT").node.outputs["Exists"], 0)
    shown = nodes.switch("GEOMETRY", is_tile, water.outputs[0], moved.outputs[0])
    return nodes.finish_group("replay", shown)


def _add_player(obj: Object, player: NodeTree) -> None:
    (modifier := obj.modifiers.new("Erosion Replay", "NODES")).node_group = player
    journal.on_rollback(partial(obj.modifiers.remove, modifier))
    obj.modifiers.move(len(obj.modifiers) - 1, 0)


def _list_waters(terrain: SceneTerrain) -> list[Object]:
    return [obj for name in INLAND if (obj := find_overlay(terrain, name))]


def _read_look(mesh: Mesh) -> dict[str, Array]:
    """Return what the player fades, by the name under which its change is stored."""

    def read(name: str, *width: int) -> Array:
        values = read_per_vertex(mesh, name)
        return np.zeros((len(mesh.vertices), *width), np.float32) if values is None else values

    look, color, tint = {name: read(name) for name in _WEIGHTS}, read(COLOR, 4), read(TINT, 4)
    return look | {"color": color[:, :3], "tint": tint[:, :3], "wetness": tint[:, 3]}


def _find_players(obj: Object) -> list[Modifier]:
    return [m for m in obj.modifiers if get_mark(m) == "replay" and not m.name.startswith(_REMOVED)]


def has_replay(objects: Iterable[Object]) -> bool:
    return any(_find_players(obj) for obj in objects if obj.modifiers)


def remove_replay(terrain: SceneTerrain) -> Outcome:
    """Remove the recording's modifiers and attributes from the terrain's tiles and water."""
    groups = set()
    for obj in terrain.members + terrain.parked_objects + _list_waters(terrain):
        for player in _find_players(obj):
            groups.add(player.node_group)
            journal.on_commit(partial(obj.modifiers.remove, player))
            journal.assign(player, name=_REMOVED)
        for name in [a.name for a in obj.data.attributes if a.name.startswith(_PREFIX)]:
            attributes.remove(obj.data, name)
    for group in groups:
        journal.remove_if_unused(group)
    return Outcome("Removed the recording" if groups else "There is no recording")


def regrid_replay(old: Mesh, new: Mesh) -> None:
    """Carry a tile's moments onto its mesh of another resolution."""
    shapes = zip(meshes.get_shape(old), meshes.get_shape(new), strict=True)
    y, x = (np.linspace(0, had - 1, has) for had, has in shapes)
    for name, kind in [(a.name, a.data_type) for a in old.attributes if a.name.startswith(_PREFIX)]:
        grid = attributes.read(old, name).reshape(*meshes.get_shape(old), -1)
        attributes.write(new, name, bilinear(grid, x, y), kind)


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
        reader = TerrainReader(terrain)
        self._first_heights = reader.read_heights(start.generated.rect)
        water = reader.read_finished().water
        assert water
        self._was_wet = water.depth > 0
        self._first_looks = {key: _read_look(terrain.placed[key].mesh) for key in keys}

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

    def _compute_normals(self, heights: Array) -> Array:
        settings = self._terrain.settings
        return height_normals(heights, settings.tile_size / settings.resolution)

    def _store_track(self, name: str, vectors: Array) -> None:
        for key in self._keys:
            mesh = self._terrain.placed[key].mesh
            values = meshes.cut_grid(mesh, vectors[self._start.generated.rect.window(key)])
            attributes.write(mesh, _PREFIX + name, values, "FLOAT_VECTOR")

    def _hold_back_new_water(self, player: NodeTree) -> None:
        settings = self._terrain.settings
        per_metre = settings.resolution / settings.tile_size * np.array([1, -1])
        for obj in _list_waters(self._terrain.read_again()):
            if len(obj.data.loops) != 4 * len(obj.data.polygons):  # remodelled
                continue
            places = np.rint(attributes.read(obj.data, "position")[:, :2] * per_metre).astype(int)
            x, y = places.clip(0, np.subtract(self._was_wet.shape[::-1], 1)).T
            corners = attributes.read(obj.data, ".corner_vert").reshape(-1, 4)
            if (is_new := ~self._was_wet[y, x][corners].any(axis=1)).any():
                attributes.write(obj.data, _NEW_WATER, is_new.astype(np.float32), "FLOAT", "FACE")
                _add_player(obj, player)

    def finish(self, steps: int, end: Array) -> str:
        """Store the moments on the tiles, add the player, and return a message for the user.

        Call it once the tiles have the final sediment, `end`, and their water and surfaces.
        """
        terrain, scene, moments = self._terrain, self._terrain.scene, -(-steps // self._interval)
        first, last = scene.frame_start, max(scene.frame_end, scene.frame_start + 1)
        player, start = _create_player(first, last, moments), self._start
        last_heights = TerrainReader(terrain).read_heights(start.generated.rect)
        last_normals = self._compute_normals(last_heights)
        for key in self._keys:
            (tile := terrain.placed[key]).unshare()
            for name, values in _read_look(tile.mesh).items():
                if (change := self._first_looks[key][name] - values).any():
                    data_type = "FLOAT" if change.ndim == 1 else "FLOAT_VECTOR"
                    attributes.write(tile.mesh, _PREFIX + name, change, data_type)
            _add_player(tile.obj, player)
        self._hold_back_new_water(player)
        for number, sediment in enumerate(self._moments[:moments]):
            heights = self._first_heights + (sediment[..., RISE] - start.sediment[..., RISE])
            heights = np.where(start.held, last_heights, heights)  # a new bed may cross the rim
            change = show_gathered(sediment) - end
            change[..., RISE] = heights - last_heights
            for name, channels in _TRACKS.items():
                self._store_track(f"{name}_{number}", change[..., channels])
            self._store_track(f"normal_{number}", self._compute_normals(heights) - last_normals)
        adopt_normals(terrain.placed[key].obj for key in self._keys)
        journal.assign(scene, frame_current=last)
        return f"It plays from frame {first} to {last}"
