"""Courses as plain values for JSON. Every number comes back exactly."""

from collections.abc import Iterable
from dataclasses import astuple
from typing import Any

import numpy as np

from ...project.feature_settings import Feature
from .course import Course, Courses


def restore_tuples(value: Any) -> Any:
    """Return a value from JSON with its lists as tuples again."""
    return tuple(map(restore_tuples, value)) if isinstance(value, list) else value


def encode_courses(courses: Iterable[Course]) -> list[dict[str, Any]]:
    return [
        {
            "feature": astuple(each.feature),
            "x": each.line.real.tolist(),
            "y": each.line.imag.tolist(),
            "columns": {name: values.tolist() for name, values in each.columns.items()},
        }
        for each in courses
    ]


def decode_courses(tables: Iterable[dict[str, Any]]) -> Courses:
    courses = (
        Course(
            Feature(*restore_tuples(each["feature"])),
            np.array(each["x"]) + 1j * np.array(each["y"]),
            {name: np.array(values) for name, values in each["columns"].items()},
        )
        for each in tables
    )
    return {each.feature.name: each for each in courses}
