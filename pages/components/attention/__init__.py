"""Widgets for the attention level."""
