"""Model metadata that needs no loaded model: availability, accuracy and throughput."""

import json
from functools import cache
from importlib.util import find_spec
from typing import Any

from ...core.errors import UserError
from . import hub
from .cache_status import CacheStatus
from .model_store import CARD_FILENAME, ModelCard, find_model_directory, get_bundled_directory, read_card
from .settings import BERT_CASCADE_MODEL, CASCADE_MODELS, DEFAULT_MODEL, SentimentSettings, get_final_model

BUNDLED_MODELS = (DEFAULT_MODEL, "fast", BERT_CASCADE_MODEL, "bert", "bigru", "snownlp", "lexicon")
PARSER_MODEL = "zh_core_web_sm"
#: Written by scripts/evaluate_sentiment.py.
BENCHMARKS_PATH = get_bundled_directory("measured.json")


@cache
def load_benchmarks() -> dict[str, dict[str, Any]]:
    """Return each bundled model's `f1` by test set and `speed` in posts per second on one reference core."""
    return dict(json.loads(BENCHMARKS_PATH.read_bytes()))


def find_model_card(name: str) -> ModelCard | None:
    """Return the model's card, or None if the model has another format or the card is unreadable."""
    directory = find_model_directory(get_final_model(name))
    try:
        return read_card(directory) if directory and (directory / CARD_FILENAME).is_file() else None
    except UserError:
        return None


def is_hub_classifier(name: str) -> bool:
    """Return whether `name` refers to a Hugging Face classifier."""
    return name not in BUNDLED_MODELS and find_model_card(name) is None


def get_required_download(name: str) -> hub.ModelSource | None:
    """Return the source that must be downloaded before the model can run, or None."""
    card = find_model_card(name)
    if card and card.family == "bert":
        source = hub.ModelSource(card.config["base"], card.config["base_revision"])
    elif is_hub_classifier(name):
        source = hub.ModelSource(name)
    else:
        return None
    return None if hub.find_local_model(source) else source


def get_throughput(name: str, status: CacheStatus) -> tuple[float | None, bool]:
    """Return posts per second and whether that was measured locally.

    The fallback is the benchmark of the most similar bundled model.
    """
    name = get_final_model(name)
    if name in status.speeds:
        return status.speeds[name], True
    card = find_model_card(name)
    reference_model = card.family.replace("network", "bigru") if card else name
    return load_benchmarks().get(reference_model, {}).get("speed"), False


def estimate_scoring_seconds(settings: SentimentSettings, text_count: int, status: CacheStatus) -> float | None:
    """Estimate the time to score `text_count` new texts, excluding loading.

    Return None if the throughput is unknown.
    """
    rate, fast_rate = get_throughput(settings.model, status)[0], get_throughput("fast", status)[0]
    if not (rate and fast_rate):
        return None
    model_seconds = (
        settings.get_rescoring_limit(text_count) if settings.model in CASCADE_MODELS else text_count
    ) / rate
    return model_seconds + (0 if settings.model == "fast" else text_count / fast_rate)


def is_parser_installed() -> bool:
    """Return whether spaCy and its Chinese model are installed."""
    return all(find_spec(package) for package in ("spacy", PARSER_MODEL))
