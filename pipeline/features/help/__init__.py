"""Detection, deduplication and triage of help requests."""
