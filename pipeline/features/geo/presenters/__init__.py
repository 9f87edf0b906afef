"""Conversion of geo results to the blocks that pages and reports draw."""
