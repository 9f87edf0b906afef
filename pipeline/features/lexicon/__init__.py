"""Event lexicon inspection and sentiment word suggestions."""
