"""Controls for the event type and the parties of a brand event."""
