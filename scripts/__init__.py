"""Scripts that derive the shipped assets and check them against labelled data."""
