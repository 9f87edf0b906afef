"""The subjects that an office follows across events."""
