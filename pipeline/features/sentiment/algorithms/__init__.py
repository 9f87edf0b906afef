"""Sentiment and kind models, with their training and inference code."""
