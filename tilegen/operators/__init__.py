"""Thin operators: each reads the settings, calls one function and reports."""

from types import ModuleType
from typing import Any

from . import (
    choosing,
    dictionary,
    drive,
    erosion,
    export,
    features,
    new_maps,
    overrides,
    painting,
    pictures,
    playtest,
    project,
    scatter,
    sketching,
    stages,
    tiles,
    view,
)


def list_classes(*modules: ModuleType) -> list[Any]:
    """Return the classes to register, named TILEGEN_*, in the order of their definitions."""
    return [
        value
        for module in modules
        for name, value in vars(module).items()
        if name.startswith("TILEGEN_") and value.__module__ == module.__name__
    ]


_BUILDING = (stages, tiles, erosion, scatter, features, sketching, overrides, project, dictionary)
_USING = (new_maps, painting, choosing, pictures, export, playtest, drive, view)
OPERATORS = list_classes(*_BUILDING, *_USING)
