"""Report composition, export and history, slides, and event comparison."""
