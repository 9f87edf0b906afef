"""Analysis features, one package each."""
