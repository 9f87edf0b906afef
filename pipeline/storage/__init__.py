"""Persistence of workspaces, events, settings and results, and readers for input files."""
