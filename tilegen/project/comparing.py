"""Comparing versions of a project's settings, wherever its folder lies."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .feature_settings import FEATURES, features_of
from .project_file import is_path
from .settings import ALL_OPTIONS, PROJECT_FILE
from .toml_writer import relative_path

Description = dict[str, Any]


def name_part(key: str) -> str:
    """Return the name under which a setting is compared. A feature is compared as a whole."""
    return key.rpartition(".")[0] if key.startswith(FEATURES) else key


def describe_project(values: Mapping[str, Any], folder: Path) -> Description:
    """Return a project's settings as plain values, without defaults and with relative paths."""

    def is_stated(key: str, value: Any) -> bool:
        is_usual = key in ALL_OPTIONS and key != "grid.tile_size"
        return value is not None and not (is_usual and value == ALL_OPTIONS[key].default)

    def make_relative(values: Mapping[str, Any]) -> Description:
        return {k: relative_path(v, folder) if is_path(k) and v else v for k, v in values.items()}

    stated = {
        key: value
        for key, value in values.items()
        if key != PROJECT_FILE and not key.startswith(FEATURES) and is_stated(key, value)
    }
    features = features_of(values, str(folder))
    drawn = {FEATURES + each.name: make_relative(each.to_keys()) for each in features}
    return json.loads(json.dumps(make_relative(stated) | drawn))


def list_differences(one: Description, other: Description) -> set[str]:
    return {name for name in one.keys() | other.keys() if one.get(name) != other.get(name)}
