"""Laying a road along its line as if there were no other."""

from collections.abc import Sequence

from ...geometry.drawn import Traced
from ...project.feature_settings import Feature
from ..common.course import Course
from ..common.site import Site
from .bounds import trace_bounds
from .design import find_design
from .laying import Demands, lay_road
from .pads import swerve_round_pads

_THRIFTS = 0, 0.4, 0.8
MOST_BRIDGED = 0.12
"""The share of its length on bridges from which an automatic road looks for something better."""


def lay_alone(feature: Feature, site: Site, earlier: Sequence[Course], traced: Traced) -> Course:
    """An automatic road that would be much on bridges cuts deeper, to need fewer."""
    traced = swerve_round_pads(find_design(feature), site, earlier, traced)
    for thrift in _THRIFTS:
        bounded = trace_bounds(feature, site, earlier, traced, thrift)
        road = lay_road(bounded, Demands.none(len(traced.line)), site.cell)
        if feature["route"] == "drawn" or road["bridge"].mean() < MOST_BRIDGED:
            break
    return road.change(alone=road["z"])
