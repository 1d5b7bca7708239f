"""Flow over symmetric ground that is itself symmetric, so that rivers meet across the axes."""

from collections.abc import Sequence

import numpy as np

from ...numerics.mirror import Flip, flipped
from .flow import Flow


def make_flow_symmetric(flow: Flow, flips: Sequence[Flip]) -> Flow:
    """Return the flow in which each cell drains as the one of its images with the most water does.

    That amount grows with every step, so no path closes on itself. Water on a mirror's axis leaves
    it on the original's side, which is the one that is kept.
    """
    if not flips:
        return flow
    shape, cells = flow.outlets.shape, np.arange(flow.outlets.size)
    rank = flow.accumulate(np.ones(shape)).ravel().astype(np.int64) * len(cells) - cells
    best, receiver = rank, flow.receiver
    images = [flipped(cells.reshape(shape), flip).ravel() for flip in flips]
    for image in images:
        receiver = np.where(rank[image] > best, image[flow.receiver[image]], receiver)
        best = np.maximum(best, rank[image])
    for image in images:
        receiver = np.where(image == cells, np.minimum(receiver, image[receiver]), receiver)
    return Flow.along(np.where(flow.outlets.ravel(), cells, receiver), flow.outlets)
