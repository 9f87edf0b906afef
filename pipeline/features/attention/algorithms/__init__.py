"""Scoring of attention indicators."""
