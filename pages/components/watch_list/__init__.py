"""The watch list editor and its summary."""
