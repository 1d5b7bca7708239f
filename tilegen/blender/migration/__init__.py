"""Bringing terrains that an earlier release saved up to today's formats. No vertex moves."""
