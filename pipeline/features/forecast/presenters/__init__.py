"""Conversion of forecast results to the blocks that pages and reports draw."""
