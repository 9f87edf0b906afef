"""Sentiment and post kind classification: models, training and scoring."""
