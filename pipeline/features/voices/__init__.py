"""Event type, voices and stance."""
