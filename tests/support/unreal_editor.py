"""As much of Unreal's editor as its script names: a level of actors and foliage."""

from collections import namedtuple
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np

Vector, Quat = namedtuple("Vector", "x y z"), namedtuple("Quat", "x y z w")
_NUMBERS = count()


def make_transform(at, turn=(0, 0, 0, 1), size=(1, 1, 1)):
    return SimpleNamespace(translation=Vector(*at), rotation=Quat(*turn), scale3d=Vector(*size))


class Thing:
    """Its methods that are not defined do nothing."""

    def __init__(self):
        self.properties = {"body_instance": MagicMock()}
        self.get_editor_property = self.properties.get
        self.set_editor_property = self.properties.__setitem__
        self.set_editor_properties = self.properties.update

    def __getattr__(self, name):
        return lambda *_: []


class Actor(Thing):
    def __init__(self, kind, at, turn):
        super().__init__()
        self.kind, self.placing, self.turn = kind, make_transform(at), turn
        self.name, self.static_mesh_component = f"actor{next(_NUMBERS)}", Thing()

    def get_name(self):
        return self.name

    get_actor_label = get_name

    def actor_has_tag(self, tag):
        return tag in self.properties.get("tags", ())

    def get_actor_transform(self):
        return self.placing

    def set_actor_transform(self, placing, sweeps, teleports):
        self.placing = placing


class Note(Actor):
    pass


class Editor:
    def __init__(self):
        self.actors, self.foliage, assets = [], {}, {"/Engine/BasicShapes/Cube": "Cube"}
        self.module = unreal = MagicMock(
            StaticMesh=MagicMock, StaticMeshActor=Vector, Note=Note, PlayerStart="PlayerStart"
        )
        unreal.Vector, unreal.Transform, unreal.Rotator = Vector, make_transform, dict
        unreal.Quat = lambda *turn: SimpleNamespace(rotator=lambda: turn)
        unreal.load_asset = assets.get
        tools = unreal.AssetToolsHelpers.get_asset_tools()
        tools.create_asset = lambda name, path, *_: assets.setdefault(f"{path}/{name}", Thing())
        level = unreal.get_editor_subsystem()
        level.get_all_level_actors, level.destroy_actor = self.actors.copy, self.actors.remove
        level.spawn_actor_from_class = level.spawn_actor_from_object = self._spawn
        importer = unreal.InterchangeManager.get_interchange_manager_scripted()
        importer.create_source_data = lambda path: Path(path).stat()
        importer.import_asset = lambda *_: [MagicMock()]
        importer.import_scene = lambda *_: self._spawn("Mesh", (0, 0, 0), {})
        foliage = unreal.InstancedFoliageActor
        foliage.add_instances = lambda _, kind, new: self.foliage.setdefault(kind, []).extend(new)
        foliage.remove_all_instances = lambda _, kind: self.foliage.pop(kind, None)
        unreal.GameplayStatics.get_all_actors_of_class = lambda *_: [self]

    def _spawn(self, kind, at, turn):
        self.actors.append((Note if kind is Note else Actor)(kind, at, turn))
        return self.actors[-1]

    def get_components_by_class(self, _):
        return [
            SimpleNamespace(
                static_mesh=kind.properties["mesh"],
                get_instance_count=own.__len__,
                get_instance_transform=lambda n, _, own=own: own[n],
            )
            for kind, own in self.foliage.items()
        ]

    def find(self, kind):
        return [each for each in self.actors if each.kind == kind]

    def list_foliage(self):
        return np.array([each.translation for own in self.foliage.values() for each in own])
