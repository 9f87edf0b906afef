"""Conversion of antecedent analysis results to content blocks."""
