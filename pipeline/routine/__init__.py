"""Unattended work: watched directories, scheduled briefings, and the status of each event."""
