"""The events board and the routine controls."""
