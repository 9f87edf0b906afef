"""Conversion of posts results to the blocks that pages and reports draw."""
