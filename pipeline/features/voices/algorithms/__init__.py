"""Event type detection and stance classification."""
