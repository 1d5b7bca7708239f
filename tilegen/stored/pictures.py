"""Surveys and stamps as bytes: a line of JSON, and then a grid as `grids.py` packs it."""

import base64
import json
import zlib
from functools import lru_cache
from typing import Any

import numpy as np

from ..files.limits import MAX_PIXELS
from ..maps.stamps import STEPS, StampPicture
from ..maps.survey import Survey
from ..numerics.arrays import Array
from .course_lines import dump_json
from .grids import check_numbers, pack_grid, unpack_grid


def _encode(values: Array, unit: float, **header: object) -> bytes:
    line = dump_json({"cells": values.shape, "unit": unit} | header)
    return line + b"\n" + pack_grid("", np.rint(values / unit).astype(np.int32))


def count_picture_bytes(header: dict[str, Any]) -> int:
    rows, columns = header["cells"]
    if not (min(rows, columns) > 0 and rows * columns < 2 * MAX_PIXELS):
        raise ValueError("no map has such a size")
    return int(4 * rows * columns)


def _decode(data: bytes) -> tuple[Array, dict[str, Any]]:
    """Raise ValueError or LookupError for other bytes."""
    line, _, grid = data.partition(b"\n")
    rows, columns = (header := json.loads(line))["cells"]
    units = unpack_grid("", np.frombuffer(grid, np.uint8), (rows, columns))
    if not check_numbers(header["unit"]).item() > 0:
        raise ValueError("it has no unit")
    return check_numbers(units * float(header["unit"])).astype(np.float32), header


def encode_picture(picture: Survey | StampPicture) -> bytes:
    if isinstance(picture, StampPicture):
        return _encode(picture.values, 1 / STEPS)
    tiles = {"level": picture.level.tolist(), "dispersion": picture.dispersion.tolist()}
    return _encode(
        picture.heights, picture.unit, wet=picture.wet.tolist(), sea=picture.sea, **tiles
    )


def decode_survey(data: bytes) -> Survey:
    heights, header = _decode(data)
    level, dispersion = (
        check_numbers(header[name]).astype(float) for name in ("level", "dispersion")
    )
    return Survey(
        heights,
        level,
        dispersion,
        header["unit"],
        np.array(header["wet"], bool).reshape(level.shape),
        None if header["sea"] is None else float(check_numbers(header["sea"]).item()),
    )


def decode_stamp(data: bytes) -> StampPicture:
    return StampPicture(check_numbers(_decode(data)[0], 1))


# A .blend holds them as text, which every action writes and reads again.
@lru_cache(maxsize=32)
def write_picture_text(picture: Survey | StampPicture) -> str:
    return base64.b64encode(zlib.compress(encode_picture(picture), 1)).decode()


@lru_cache(maxsize=2)
def read_survey_text(text: str) -> Survey:
    return decode_survey(zlib.decompress(base64.b64decode(text)))


@lru_cache(maxsize=32)
def read_stamp_text(text: str) -> StampPicture:
    return decode_stamp(zlib.decompress(base64.b64decode(text)))
