"""From painted levels and generators to ground that is not yet carved.

    level       a tile's painted height, in metres
    range       how far its ground may lie below and above that level, also called its dispersion
    bounds      the lowest and highest ground that the levels and ranges allow at a vertex
    carvable    a weight that is 0 on tiles with no range, such as a town's, and 1 away from them

Constants with no source are our own, tuned by eye.
"""
