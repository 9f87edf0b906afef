"""Assignment of a topic to every post: by its subject words or its act, else by its parent post."""

from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np
import polars as pl

from ....core.admin_units import load_unit_names
from ....posts.schema import ALL_STAGES
from ....text.corpus import Corpus, Ids
from .engines import Weights
from .fitting import TopicModel
from .frames import build_act_memberships, load_acts
from .hashtags import build_body_matrix
from .inputs import TopicInputs
from .quality import normalize_rows
from .topic_fit import NO_TOPIC, TopicFit, match_vocabulary

#: A topic's `acts` (keys) and their `min_probability` in a post, or else the `keywords` of which its posts contain
#: `min_keyword_count`. Both lists are empty for a topic that only its word distribution defines.
RULES_SCHEMA = pl.Schema(
    {
        "acts": pl.List(pl.String),
        "keywords": pl.List(pl.String),
        "min_keyword_count": pl.Int32(),
        "min_probability": pl.Float64(),
    }
)
#: The share of a post's words assumed to come from its topic; the rest come from the background distribution.
TOPIC_WORD_SHARE = 0.5
#: The weight of a word that occurs only in a post's hashtags, relative to one in its body.
HASHTAG_WORD_WEIGHT = 0.15
#: A word with this count in the training posts has half of its full weight.
RELIABLE_WORD_COUNT = 3
#: The log-likelihood ratio that each required keyword adds for its topic.
KEYWORD_SCORE = 2.0
#: A subject takes a post from this log-likelihood ratio, plus `SPECIFIC_ACT_SCORE` times the probability of its
#: specific acts. If the post has no probable act, `MIN_FALLBACK_SCORE` suffices.
MIN_SUBJECT_SCORE, SPECIFIC_ACT_SCORE, MIN_FALLBACK_SCORE = 2.0, 4.0, 0.2
#: A news item without a word of `_find_event_words` is often about another event, and its typicality has this weight.
UNANCHORED_NEWS_WEIGHT = 0.05
#: A reply inherits a topic across at most this many levels of a thread.
MAX_THREAD_DEPTH = 2
#: Typical posts are chosen from an even sample of about this size.
MAX_TYPICALITY_COUNT = 50_000
#: Each thread holds this many texts in memory at once.
_BATCH_SIZE, _THREAD_COUNT = 50_000, 2


def _find_event_words(corpus: Corpus) -> Ids:
    """Return the ids of the search words that are places, or of all search words if none is."""
    search_words = corpus.vocabulary.select("word", "search_word").with_row_index().filter("search_word")
    places = search_words.filter(pl.col("word").is_in(load_unit_names()))
    return (search_words if places.is_empty() else places)["index"].to_numpy()


def _score_words(
    corpus: Corpus, documents: pl.DataFrame, vocabulary: pl.Series, weights: Weights
) -> tuple[Weights, Weights]:
    """Return two post-by-topic matrices: the log-likelihood ratio against the background, and the typicality."""
    word_indices, word_ids = match_vocabulary(vocabulary, corpus)
    if not len(word_ids):
        return (np.zeros((documents.height, len(weights)), np.float32),) * 2
    weights = weights[:, word_indices]
    word_probabilities, word_counts = normalize_rows(weights.clip(1e-9)), weights.sum(axis=0)
    log_lift = np.log(TOPIC_WORD_SHARE * word_probabilities * word_counts.sum() / word_counts + 1 - TOPIC_WORD_SHARE)
    # A topic that is absent from a stage has zero weights.
    log_lift *= word_counts / (word_counts + RELIABLE_WORD_COUNT) * weights.any(axis=1, keepdims=True)
    posts = corpus.select_posts(documents["row"])
    event_word_counts = posts.select_words(_find_event_words(corpus)).table["words"].list.len().to_numpy()
    event_weights = np.where(documents["is_news"].to_numpy() & (event_word_counts == 0), UNANCHORED_NEWS_WEIGHT, 1)
    post_lengths, posts = posts.table["words"].list.len().to_numpy(), posts.select_words(word_ids)
    body_matrix = build_body_matrix(posts, documents["hashtags"])
    word_matrix = (1 - HASHTAG_WORD_WEIGHT) * body_matrix + HASHTAG_WORD_WEIGHT * posts.build_matrix()
    # Typical posts use the topic's frequent and distinctive words, and few others.
    word_scores = np.sqrt(word_probabilities / word_probabilities.max(axis=1, keepdims=True)) * log_lift.clip(0)
    typicality = (body_matrix @ word_scores.T.astype(np.float32) + 1) * (event_weights / (post_lengths + 8))[:, None]
    return word_matrix @ log_lift.T.astype(np.float32), typicality


def count_keywords(texts: pl.Series, keywords: list[str]) -> Ids:
    """Return the number of distinct `keywords` in each of `texts`, in any case."""
    patterns = [f"(?i){pl.escape_regex(keyword)}" for keyword in keywords]
    return np.sum([texts.str.contains(pattern).to_numpy() for pattern in patterns], axis=0)


def compute_specific_probability(act_probabilities: Weights) -> Weights:
    """Return each post's highest probability of an act that is not general, to the power 4.

    The act model is overconfident, and the power keeps only the posts with strong evidence away from LDA.
    """
    return act_probabilities[:, [not act.is_general for act in load_acts()]].max(axis=1) ** 4


def assign_documents(
    corpus: Corpus,
    documents: pl.DataFrame,
    act_probabilities: Weights,
    vocabulary: pl.Series,
    model: TopicModel,
    rules: pl.DataFrame,
    stage: int = ALL_STAGES,
    typicality_stride: int = 1,
) -> tuple[Ids, Weights]:
    """Return the topic index (or `NO_TOPIC`) and typicality of each of `documents`, which are posts of `corpus`.

    `rules` has the columns of `RULES_SCHEMA` per topic of `model`. The weights of `stage` apply if it has its own.
    Among the posts of act topics, only one in `typicality_stride` gets a typicality above 0.
    """
    weights = model.weights_by_stage.get(stage, model.weights_by_stage[ALL_STAGES])
    # Negative infinity marks a topic that the post cannot have as its subject.
    bonuses = np.zeros((documents.height, rules.height), np.float32)
    for topic, (acts, keywords, min_count) in enumerate(rules.select("acts", "keywords", "min_keyword_count").rows()):
        if acts or keywords:
            keyword_mask = count_keywords(documents["body"], keywords) >= min_count if keywords else False
            bonuses[:, topic] = np.where(keyword_mask, KEYWORD_SCORE * min_count, -np.inf)
    scored_mask = (bonuses.max(axis=1) >= 0) | (np.arange(documents.height) % typicality_stride == 0)
    scores, typicality = np.zeros_like(bonuses), np.zeros_like(bonuses)
    scores[scored_mask], typicality[scored_mask] = _score_words(
        corpus, documents.filter(scored_mask), vocabulary, weights
    )
    scores += bonuses
    probabilities = act_probabilities @ build_act_memberships(rules["acts"].to_list())
    probabilities *= probabilities >= rules["min_probability"].to_numpy()
    best_scores, best_probabilities = scores.max(axis=1), probabilities.max(axis=1)
    has_act = best_probabilities > 0
    min_scores = MIN_SUBJECT_SCORE + SPECIFIC_ACT_SCORE * compute_specific_probability(act_probabilities)
    has_subject = best_scores >= np.where(has_act, min_scores, MIN_FALLBACK_SCORE)
    topic_indices = np.select([has_subject, has_act], [scores.argmax(axis=1), probabilities.argmax(axis=1)], NO_TOPIC)
    confidence = np.where(has_subject, 1, best_probabilities**3)
    return topic_indices, typicality[np.arange(documents.height), topic_indices] * confidence


def assign_topics(inputs: TopicInputs, fit: TopicFit, earlier: pl.DataFrame | None = None) -> pl.DataFrame:
    """Return each post's `fitted` (a topic index, or `NO_TOPIC`) and `typicality` (0 if it was not computed).

    `earlier` has the same columns, with nulls for new posts. Only those are assigned then.
    """
    post_count = len(inputs.corpus)
    topic_indices, typicality = np.full(post_count, NO_TOPIC, np.int32), np.zeros(post_count, np.float32)
    pending_mask = np.ones(post_count, bool)
    if earlier is not None:
        topic_indices[:], typicality[:] = earlier["fitted"].fill_null(NO_TOPIC), earlier["typicality"].fill_null(0)
        pending_mask = earlier["typicality"].is_null().to_numpy()
    is_per_stage = len(fit.model.weights_by_stage) > 1
    typicality_stride = int(pending_mask.sum()) // MAX_TYPICALITY_COUNT + 1

    def assign_batch(rows: Ids, stage: int) -> None:
        documents = inputs.load_documents(rows)
        probabilities, topics = fit.act_model.predict_acts(documents), (fit.vocabulary, fit.model, fit.identities)
        topic_indices[rows], typicality[rows] = assign_documents(
            inputs.corpus, documents, probabilities, *topics, stage, typicality_stride
        )

    with ThreadPoolExecutor(_THREAD_COUNT) as executor:
        for stage, span in (inputs.stage_slices if is_per_stage else {ALL_STAGES: slice(0, post_count)}).items():
            stage_rows = span.start + np.flatnonzero(pending_mask[span])
            batches = [stage_rows[start : start + _BATCH_SIZE] for start in range(0, len(stage_rows), _BATCH_SIZE)]
            list(executor.map(assign_batch, batches, repeat(stage)))
    if len(rows := np.flatnonzero(pending_mask & (topic_indices == NO_TOPIC))):
        rows, parent_rows = inputs.load_parent_rows(rows).to_numpy().T
        for _ in range(MAX_THREAD_DEPTH):
            topic_indices[rows] = topic_indices[parent_rows]
    return pl.DataFrame({"fitted": topic_indices, "typicality": typicality})
