"""Writers for Word, PDF, HTML and Excel documents."""
