"""Event archives and demo events."""
