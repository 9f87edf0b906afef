"""NB, W2_NB and S_W2_NB: naive Bayes over words, over word pairs, and the two stacked.

After "The Identification and Analysis of the Centers of Geographical Public Opinions in Flood Disasters Based on
Improved Naïve Bayes Network", sections 2.1 to 2.3. The paper's two classifiers vote, which cannot settle a
disagreement; here a logistic regression weighs them, fitted on out-of-fold predictions.
"""

import hashlib
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from ....core.errors import UserError
from ....core.paths import ASSETS_DIRECTORY, get_workspace_directory
from ....core.softmax import compute_softmax
from ....storage import files
from ....text.segmenting import tokenize_texts
from ..labelled_examples import require_examples
from ..settings import MIN_FILTER_LABEL_COUNT, KindSettings, OpinionFilterName, PairSource
from .linear import FloatArray, fit_softmax
from .ngrams import MAX_CHARACTERS
from .normalization import normalize_model_input
from .word_pairs import parse_texts

BUNDLED_FILTERS_DIRECTORY = ASSETS_DIRECTORY / "models" / "opinion_filters"
STACKING_FOLD_COUNT = 5


def _hash_features(posts: Iterable[Iterable[str]]) -> pl.DataFrame:
    """One row per post and distinct feature. Features are checksums, so that weights hold nobody's words."""
    keys = pl.Series("key", [[zlib.crc32(item.encode()) for item in set(post)] for post in posts], pl.List(pl.UInt32))
    return keys.to_frame().with_row_index("post").explode("key").drop_nulls()


def _extract_word_features(texts: pl.Series) -> pl.DataFrame:
    return _hash_features(tokenize_texts(normalize_model_input(texts).str.slice(0, MAX_CHARACTERS)).to_list())


def _extract_pair_features(texts: pl.Series, source: PairSource) -> pl.DataFrame:
    return _hash_features(
        parse.list_features()
        for parse in parse_texts(normalize_model_input(texts).str.slice(0, MAX_CHARACTERS).to_list(), source)
    )


@dataclass(frozen=True)
class NaiveBayes:
    """Multinomial naive Bayes with Laplace's correction, as log-odds. Features it never saw are ignored."""

    keys: NDArray[np.uint32]
    weights: FloatArray
    prior: FloatArray

    @classmethod
    def fit(
        cls, features: pl.DataFrame, opinion_mask: NDArray[np.bool_], training_mask: NDArray[np.bool_]
    ) -> "NaiveBayes":
        """Fit on the posts in `training_mask`, with `opinion_mask` as the labels."""
        training_features = features.filter(training_mask[features["post"].to_numpy()])
        keys, columns = np.unique(training_features["key"].to_numpy(), return_inverse=True)
        labels = opinion_mask[training_features["post"].to_numpy()]
        positive_counts, negative_counts = (
            np.bincount(columns[labels == label], minlength=len(keys)) + 1 for label in (True, False)
        )
        prior = np.log((opinion_mask[training_mask].sum() + 1) / ((~opinion_mask[training_mask]).sum() + 1))
        return cls(
            keys,
            np.log(positive_counts / positive_counts.sum() / negative_counts * negative_counts.sum()).astype(
                np.float32
            ),
            np.array([prior], np.float32),
        )

    def compute_log_odds(self, features: pl.DataFrame, post_count: int) -> FloatArray:
        """Return the log-odds of an opinion for each of `post_count` posts."""
        weighted_features = features.join(pl.DataFrame({"key": self.keys, "weight": self.weights}), on="key")
        total = np.bincount(
            weighted_features["post"].to_numpy(), weighted_features["weight"].to_numpy(), minlength=post_count
        )
        return np.asarray(total + self.prior, dtype=np.float32)


def _build_stacking_features(word_log_odds: FloatArray, pair_log_odds: FloatArray) -> FloatArray:
    # Naive Bayes log-odds grow with post length; arcsinh keeps long posts from dominating the fit.
    return np.column_stack([np.arcsinh(word_log_odds), np.arcsinh(pair_log_odds), np.ones_like(word_log_odds)])


@dataclass(frozen=True)
class OpinionFilters:
    """All three filters, which are trained together."""

    words: NaiveBayes
    pairs: NaiveBayes
    stacking_weights: FloatArray
    source: PairSource

    @classmethod
    def train(
        cls, texts: pl.Series, opinion_mask: NDArray[np.bool_], source: PairSource = "patterns"
    ) -> "OpinionFilters":
        """Fit both naive Bayes models, and the stacking weights on their out-of-fold predictions."""
        feature_sets = _extract_word_features(texts), _extract_pair_features(texts, source)
        fold_indices = np.random.default_rng(0).permutation(len(texts)) % STACKING_FOLD_COUNT
        out_of_fold_log_odds = np.zeros((2, len(texts)), np.float32)
        for holdout_mask in (fold_indices == fold_index for fold_index in range(STACKING_FOLD_COUNT)):
            for row, features in zip(out_of_fold_log_odds, feature_sets, strict=True):
                row[holdout_mask] = NaiveBayes.fit(features, opinion_mask, ~holdout_mask).compute_log_odds(
                    features, len(texts)
                )[holdout_mask]
        stacking_weights = fit_softmax(
            _build_stacking_features(*out_of_fold_log_odds),
            np.column_stack([~opinion_mask, opinion_mask]).astype(np.float32),
            penalty=1.0,
        )
        words, pairs = (NaiveBayes.fit(features, opinion_mask, np.ones_like(opinion_mask)) for features in feature_sets)
        return cls(words, pairs, stacking_weights, source)

    def predict_probabilities(self, name: OpinionFilterName, texts: pl.Series) -> FloatArray:
        """Return the probability that each text contains an opinion, according to the filter `name`."""
        word_log_odds = pair_log_odds = zeros = np.zeros(len(texts), np.float32)
        if name != "w2_nb":
            word_log_odds = self.words.compute_log_odds(_extract_word_features(texts), len(texts))
        if name != "nb":
            pair_log_odds = self.pairs.compute_log_odds(_extract_pair_features(texts, self.source), len(texts))
        if name == "s_w2_nb":
            return compute_softmax(_build_stacking_features(word_log_odds, pair_log_odds) @ self.stacking_weights)[:, 1]
        return compute_softmax(np.column_stack([zeros, word_log_odds + pair_log_odds]))[:, 1]

    def to_bytes(self) -> bytes:
        """Serialize the weights in safetensors format."""
        parts = {"words": self.words, "pairs": self.pairs}
        tensors = {f"{part}.{name}": array for part, bayes in parts.items() for name, array in vars(bayes).items()}
        return save(tensors | {"stack": self.stacking_weights})


def get_filter_path(name: str, workspace_directory: Path | None = None) -> Path:
    """Return the path of the custom filters `name` in `workspace_directory` (default: the configured workspace)."""
    return (workspace_directory or get_workspace_directory()) / "filters" / f"{Path(name).name}.safetensors"


def train_opinion_filters(examples: pl.DataFrame, source: PairSource) -> str:
    """Train on `text` and `label`, save the filters and return their name for `KindSettings.trained`."""
    require_examples(examples, MIN_FILTER_LABEL_COUNT, STACKING_FOLD_COUNT)
    content = OpinionFilters.train(examples["text"], (examples["label"] == "opinion").to_numpy(), source).to_bytes()
    name = f"{source}-{hashlib.sha256(content).hexdigest()[:12]}"
    with files.reserve_temporary_path(get_filter_path(name).parent) as temporary_path:
        temporary_path.write_bytes(content)
        temporary_path.replace(get_filter_path(name))
    return name


@lru_cache(maxsize=4)
def _load_filters(path: Path, source: PairSource) -> OpinionFilters:
    try:
        tensors = load_file(path)
    except (OSError, SafetensorError) as error:
        raise UserError("review.no_filter", name=path.stem) from error
    words, pairs = (
        NaiveBayes(*(tensors[f"{part}.{field_name}"] for field_name in ("keys", "weights", "prior")))
        for part in ("words", "pairs")
    )
    return OpinionFilters(words, pairs, tensors["stack"], source)


def load_selected_filters(settings: KindSettings) -> OpinionFilters:
    """Load the bundled or custom filters. Custom filters always use the pair source that they were trained with."""
    if not settings.trained:
        return _load_filters(BUNDLED_FILTERS_DIRECTORY / f"{settings.pairs}.safetensors", settings.pairs)
    return _load_filters(
        get_filter_path(settings.trained), "dependency" if settings.trained.startswith("dependency") else "patterns"
    )
