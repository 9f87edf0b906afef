"""Linear models on token vectors: whether a text makes a point, can serve as a title, and which aspect it has.

`scripts/train_concerns.py` fits the weights.
"""

from collections.abc import Collection
from functools import cache

import numpy as np
import polars as pl
from safetensors.numpy import load_file

from ....core.paths import ASSETS_DIRECTORY
from ....text.segmenting import load_stop_words
from ....text.sentence_vectors import FUNCTION_CHARACTERS, Matrix, extract_aspect_words, load_aspects
from ....text.static_encoder import build_token_matrix, extract_token_ids, load_token_table
from .sentences import DEMAND_WORDS, QUESTION_WORDS
from .span_features import compute_title_factors, extract_cues

MODEL_PATH = ASSETS_DIRECTORY / "concerns" / "model.safetensors"
#: Interrogatives and function words say how something is asked, not what about.
_FUNCTION_WORD_FACTOR = 0.25
#: Common words that contain an aspect word in another sense.
_HOMOGRAPHS = "天灾人祸|收费[站员]|保险[杠丝]|高速出口|数字化|排水量|动手术"


@cache
def load_model() -> dict[str, Matrix]:
    """Load the weights by name."""
    return {name: weights.astype(np.float32) for name, weights in load_file(MODEL_PATH).items()}


@cache
def load_subject_weights() -> Matrix:
    """Return the weight of each token in a subject vector."""
    table = load_token_table()
    is_function_word = table.tokens.is_in([*load_stop_words(), *FUNCTION_CHARACTERS, *QUESTION_WORDS, *DEMAND_WORDS])
    return np.where(is_function_word.to_numpy(), _FUNCTION_WORD_FACTOR, 1).astype(np.float32) * table.weights


@cache
def _build_false_keyword_pattern() -> str:
    """Return a pattern for `_HOMOGRAPHS` and negated praise, such as 不给力, which indicate no aspect."""
    words = load_aspects().filter(stance="approving")["words"].explode()
    return f"{_HOMOGRAPHS}|(?:不太?|没有?)(?:{'|'.join(words)})"


def build_keyword_matrix(
    texts: pl.Series, include_answer_words: bool = False, ignored_words: Collection[str] = ()
) -> Matrix:
    """Return a 0/1 matrix of the aspects (columns) whose words occur in `texts` (rows)."""
    texts = texts.str.replace_all(_build_false_keyword_pattern(), " ")
    matches = extract_aspect_words(texts, include_answer_words).filter(~pl.col("word").is_in(list(ignored_words)))
    matrix = np.zeros((len(texts), load_aspects().height), np.float32)
    matrix[matches["text"], matches["aspect"]] = 1
    return matrix


def predict_aspects(vectors: Matrix, keywords: Matrix, aspects: Collection[int] | None = None) -> Matrix:
    """Return the probability of each aspect, among `aspects` if given. The remainder of a row is for "no aspect"."""
    model = load_model()
    odds = np.exp(vectors @ model["aspect_vectors"] + keywords * model["aspect_keyword"] + model["aspect_bias"])
    if aspects is not None:
        odds *= np.isin(np.arange(odds.shape[1]), list(aspects))
    return odds / (1 + odds.sum(1, keepdims=True))


def predict_forms(texts: pl.Series) -> Matrix:
    """Return three values per text, each from 0 to 1: the probability that it makes a point, the probability that
    this point is a concern rather than a viewpoint, and its quality as a title.
    """
    model, token_ids, cues = load_model(), extract_token_ids(texts), extract_cues(texts)
    logits = (
        cues @ model["form_cues"]
        + build_token_matrix(token_ids) @ model["form_tokens"]
        + build_token_matrix(token_ids.list.head(1)) @ model["form_first_tokens"]
        + build_token_matrix(token_ids.list.tail(1)) @ model["form_last_tokens"]
        + model["form_bias"]
    )
    probabilities = 1 / (1 + np.exp(-logits))
    probabilities[:, 2] *= compute_title_factors(texts, cues)
    return probabilities
