"""The bundled, event-independent weights of the relevance model. See assets/relevance/README.md."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from safetensors.numpy import load_file, save_file

from ....core.paths import ASSETS_DIRECTORY
from ...sentiment.algorithms.linear import FloatArray
from ...sentiment.algorithms.ngrams import compress_ngram_weights
from .ngrams import BUCKET_COUNT

WEIGHTS_PATH = ASSETS_DIRECTORY / "relevance" / "weights.safetensors"
PROMOTION_GENRES = ("spam", "lottery", "fan")
#: The columns of `RelevanceWeights.genre_weights`, each a naive Bayes log-ratio: a kind of promotion against all other
#: posts, off-topic against on-topic posts, and negative against other posts.
GENRE_COLUMNS = (*PROMOTION_GENRES, "off_topic", "negative")


def compute_length_scale(lengths: FloatArray) -> FloatArray:
    """Return the factor that makes n-gram sums comparable between texts of different `lengths`."""
    return np.asarray(1 / np.sqrt(lengths + 4), np.float32)


@dataclass(frozen=True)
class RelevanceWeights:
    """The genre weights, the statistics of everyday posts and the coefficients of the two classifier stages."""

    #: Shape (bucket, `GENRE_COLUMNS`).
    genre_weights: FloatArray
    #: The share of everyday posts that contain each bucket.
    background_shares: FloatArray
    #: The mean sentence vector of everyday posts, and the matrix that decorrelates their dimensions.
    everyday_mean: FloatArray
    whitening: FloatArray
    #: Shape (text feature + bias, component).
    text_coefficients: FloatArray
    #: Shape (context feature + bias, component).
    context_coefficients: FloatArray


def save_weights(weights: RelevanceWeights) -> None:
    """Write `weights` to `WEIGHTS_PATH`, with the nonzero n-gram rows in half precision."""
    tensors = compress_ngram_weights(weights.genre_weights) | {
        "log_background_shares": np.log(weights.background_shares).astype(np.float16),
        "everyday_mean": weights.everyday_mean,
        "whitening": weights.whitening,
        "text_coefficients": weights.text_coefficients,
        "context_coefficients": weights.context_coefficients,
    }
    save_file({name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}, WEIGHTS_PATH)


@cache
def load_weights() -> RelevanceWeights:
    """Load and cache the bundled weights."""
    tensors = load_file(WEIGHTS_PATH)
    genre_weights = np.zeros((BUCKET_COUNT, len(GENRE_COLUMNS)), np.float32)
    genre_weights[tensors["buckets"]] = tensors["ngrams"]
    background_shares = np.exp(tensors["log_background_shares"].astype(np.float32))
    names = ("everyday_mean", "whitening", "text_coefficients", "context_coefficients")
    return RelevanceWeights(genre_weights, background_shares, **{name: tensors[name] for name in names})
