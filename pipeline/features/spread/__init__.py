"""Repost cascades, communities and the what-if simulation of opinion spread."""
