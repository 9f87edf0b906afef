"""Conversion of spread results to the blocks that pages and reports draw."""
