"""Telling radii that the user set from those that Apply Scale has multiplied.

Blender leaves no mark of it. But it scales the points along with the radii, which nothing else
does. So a curve notes its mean radius and the spread of its points whenever it is built.
"""

import math

import numpy as np
from bpy.types import Object

from ...numerics.arrays import Array
from ..data.feature_curve import read_keys, set_keys
from . import splines

NOTE = "radii"
"""The key of: the radius that counts as 1, the mean radius, and the points' spread on each axis."""
_SAME, _SLACK = 1e-5, 0.3
"""The slack is a share of the change, for points that were also edited."""


def _read_controls(obj: Object) -> Array:
    return np.vstack([splines.sample_spline(each, np.eye(4), True) for each in obj.data.splines])


def _measure(controls: Array) -> list[float]:
    return [float(controls[:, splines.RADIUS].mean()), *controls[:, :3].std(axis=0).tolist()]


def _find_unit(note: list[float], now: list[float]) -> float:
    (unit, radius, *before), spread = note, np.array(now[1:])
    if not (radius > 0 and now[0] > 0 and any(before) and spread.any()):
        return unit
    if abs(change := math.log(now[0] / radius)) < _SAME:
        return unit
    # Blender takes the root mean square of the three scales. One along a flat axis does not show.
    uniform = float(np.linalg.norm(spread) / np.linalg.norm(before))
    shows = np.array(before) > 1e-4 * max(before)
    scales = spread / np.where(shows, before, 1)
    guesses = (np.sqrt(np.mean(np.where(shows, scales, e) ** 2)) for e in (0, 1, uniform))
    is_applied = any(abs(math.log(e) - change) < _SLACK * abs(change) for e in (uniform, *guesses))
    return unit * now[0] / radius if is_applied else unit


def read_radius_unit(obj: Object) -> float:
    """Return the radius at which a point has the feature's width."""
    note = read_keys(obj).get(NOTE)
    return _find_unit(list(note), _measure(_read_controls(obj))) if note else 1


def note_radii(obj: Object, is_new: bool = False) -> None:
    """Note a curve's radii. If it `is_new` as a feature and they are all one, that counts as 1."""
    if obj.type != "CURVE" or not obj.data.splines:
        return
    if len(controls := _read_controls(obj)) and np.isfinite(controls).all():
        now, note = _measure(controls), read_keys(obj).get(NOTE)
        unit = _find_unit(list(note), now) if note else 1.0
        if is_new and now[0] > 0 and np.ptp(controls[:, splines.RADIUS]) < _SAME * now[0]:
            unit = now[0]
        set_keys(obj, **{NOTE: [unit, *now]})
