"""Pure functions that extract the chronology from the post table."""
