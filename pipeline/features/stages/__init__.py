"""Segmentation of an event into life-cycle stages."""
