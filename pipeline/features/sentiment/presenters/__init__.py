"""Conversion of sentiment results to the blocks that pages and reports draw."""
