"""Caves, tunnels and holes as insets: the ground that they see, their field, and its mesh."""
