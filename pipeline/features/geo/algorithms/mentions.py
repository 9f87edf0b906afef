"""Finding place names in texts, as whole words.

One pass with a trie finds every name. A short name is then dropped when the characters around it read better as other
words (今天|水位, not 天水), judged as jieba judges: by the product of word frequencies. Last, a name inside a longer
one yields to it (五大连池, not 大连).
"""

from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....core.admin_units import GEO_DIRECTORY
from ....text.code_points import Indices, JoinedTexts, ScoreTable, build_lattice, gather_excerpts, score_prefixes
from ..gazetteer import Gazetteer

LEFT_CONTEXT_LENGTH, RIGHT_CONTEXT_LENGTH = 8, 14
_UNKNOWN_LOG_PROBABILITY = -15.0
_MIN_DISPLACING_LOG_RATIO = 2.0
#: The longest word that competes with a name.
_MAX_WORD_LENGTH = 2


@cache
def _load_word_log_probabilities() -> ScoreTable:
    table = pl.read_parquet(GEO_DIRECTORY / "word_odds.parquet", glob=False)
    table = table.filter(pl.col("word").str.len_chars() <= _MAX_WORD_LENGTH)
    return ScoreTable(table["word"], table["odds"], _UNKNOWN_LOG_PROBABILITY)


def _score_best_segmentation(joined: JoinedTexts, start: Indices, length: int) -> NDArray[np.float64]:
    """Return the log probability of each span's best segmentation into words of one or two characters."""
    keys = joined.get_keys(start + np.arange(length)[:, None])
    return score_prefixes(build_lattice(_load_word_log_probabilities(), keys, _MAX_WORD_LENGTH))[-1]


def _is_split_by_segmentation(
    joined: JoinedTexts, start: Indices, end: Indices, log_probabilities: NDArray[np.float32]
) -> NDArray[np.bool_]:
    split_mask, words = np.zeros(len(start), np.bool_), _load_word_log_probabilities()
    for length in (2, 3):
        indices = np.flatnonzero(end - start == length)
        edge_scores = np.maximum(*(words.get_scores(joined.get_keys(edge[indices] - 1), 2) for edge in (start, end)))
        candidate_indices = indices[np.isfinite(edge_scores)]
        name_score = (
            _score_best_segmentation(joined, start[candidate_indices] - 2, 2)
            + log_probabilities[candidate_indices]
            + _score_best_segmentation(joined, end[candidate_indices], 2)
        )
        # The margin keeps a name whose own dictionary entry is the best reading.
        split_mask[candidate_indices] = (
            _score_best_segmentation(joined, start[candidate_indices] - 2, length + 4) > name_score + 0.2
        )
    return split_mask


def _is_displaced_by_next_match(spans: Indices, log_probabilities: NDArray[np.float32]) -> NDArray[np.bool_]:
    """Return a mask of the two-character names that overlap a far more probable name, as 溪湖 does in 苕溪湖州段.

    `spans` holds each match's name id, start and end, in order.
    """
    mask = np.zeros(len(spans), np.bool_)
    mask[:-1] = (
        (spans[1:, 1] < spans[:-1, 2])
        & (spans[:-1, 2] - spans[:-1, 1] == 2)
        & (log_probabilities[1:] > log_probabilities[:-1] + _MIN_DISPLACING_LOG_RATIO)
    )
    return mask


def find_mentions(texts: pl.Series, gazetteer: Gazetteer) -> pl.DataFrame:
    """Return one row per match, in order: `text` (its index in `texts`), `id`, `word`, `before` and `after`.

    `before` and `after` are the characters around the name; a line break stands where the text ends. `is_adjacent`
    means that the name follows another with at most one character between them. `texts` must hold no nulls.
    """
    joined = JoinedTexts.from_series(texts)
    spans = gazetteer.matcher.find_matches(joined)
    spans = spans[
        ~_is_split_by_segmentation(joined, spans[:, 1], spans[:, 2], gazetteer.log_probabilities[spans[:, 0]])
    ]
    spans = spans[np.argsort((spans[:, 1] << 32) - spans[:, 2], kind="stable")]
    # Drop matches nested in a longer name, then the less probable of two overlapping matches.
    spans = spans[spans[:, 2] > np.maximum.accumulate(np.r_[0, spans[:, 2]])[:-1]]
    spans = spans[~_is_displaced_by_next_match(spans, gazetteer.log_probabilities[spans[:, 0]])]
    name_ids, start, end = spans[spans[:, 1] >= np.r_[0, spans[:, 2]][:-1]].T
    text_indices = joined.find_rows(start)
    # The padding shifts each name to the right, so its position in the text is that of its left context.
    offsets = start - joined.row_starts[text_indices]
    radius = LEFT_CONTEXT_LENGTH + int((end - start).max(initial=0)) + RIGHT_CONTEXT_LENGTH
    excerpts, excerpt_offsets = gather_excerpts(
        "\n" * LEFT_CONTEXT_LENGTH + texts + "\n", text_indices, offsets, radius
    )
    left_offsets = pl.Series(offsets - excerpt_offsets)
    return pl.DataFrame(
        {
            "text": text_indices,
            "id": name_ids,
            "word": gazetteer.names.gather(name_ids),
            "is_adjacent": (start - np.r_[0, end][:-1] <= 1) & (text_indices == np.r_[-1, text_indices][:-1]),
            "before": excerpts.str.slice(left_offsets, LEFT_CONTEXT_LENGTH),
            "after": excerpts.str.slice(left_offsets + (end - start + LEFT_CONTEXT_LENGTH), RIGHT_CONTEXT_LENGTH),
        }
    )
