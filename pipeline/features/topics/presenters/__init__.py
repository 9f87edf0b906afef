"""Conversion of topics results to the blocks that pages and reports draw."""
