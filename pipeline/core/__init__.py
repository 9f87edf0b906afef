"""Definitions shared by every layer: the post schema, settings, errors and translation."""
