"""From painted levels and generators to ground that is not yet carved.

A tile's level is its painted height, and its dispersion or range is how far its ground may lie
below and above that. Constants with no source are our own, tuned by eye.
"""
