"""What water does to the land."""
