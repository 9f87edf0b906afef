"""Conversion of review results to the blocks that pages and reports draw."""
