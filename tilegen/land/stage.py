"""The four stages that a terrain is built in."""

from enum import IntEnum


class Stage(IntEnum):
    BLOCKOUT = 1  # each tile is flat, at its level
    DETAIL = 2  # each has its generator's relief, and they do not meet
    STITCH = 3  # their borders are joined
    BLUR = 4  # the finished land: blended, and carved if it has drainage
