"""The features' promises, measured on the tiles and their items as they stand."""
