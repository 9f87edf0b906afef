"""The time window of an event: its detection, the analyst's override, and the coverage inside it."""
