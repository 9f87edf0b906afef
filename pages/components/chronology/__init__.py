"""Widgets for the event summary and the chronology."""
