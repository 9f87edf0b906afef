"""Conversion of shared command-line options to settings."""

from argparse import Namespace
from pathlib import Path

from ..features.sentiment.model_store import find_model_directory
from ..features.sentiment.settings import KindSettings, SentimentSettings


def build_sentiment_settings(options: Namespace) -> SentimentSettings:
    """Return the sentiment settings in `options`, with a local model path made absolute."""
    name = options.sentiment
    is_path = find_model_directory(name) == Path(name)
    model = str(Path(name).resolve()) if is_path else name
    return SentimentSettings(model, options.budget, dict(options.label), options.precision)


def build_kind_settings(options: Namespace) -> KindSettings:
    """Return the opinion filter settings in `options`."""
    return KindSettings(options.opinion_filter, options.pairs, options.trained_filter)
