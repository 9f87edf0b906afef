"""Content blocks, static graphics, page layout and document writers."""
