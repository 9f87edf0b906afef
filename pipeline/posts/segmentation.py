"""The body of the `words` step. After a small append, only the new posts are segmented and encoded."""

from functools import partial

import numpy as np
import polars as pl

from ..core.schema import COMPACT_STRINGS
from ..engine.batches import KeyIndex
from ..engine.step import build_cache_key
from ..engine.step_context import StepContext
from ..storage.import_schema import IMPORT_STEP
from ..storage.results import Result, StepOutput
from ..text.corpus import Corpus, Ids
from ..text.phrases import encode_corpus, get_sample_stride, learn_phrases, update_corpus
from ..text.segmenting import extract_content_words, normalize_texts, select_subject_text
from ..text.settings import RetainedWords, UserDictionary
from ..text.unknown_words import SAMPLE_SIZE, build_placeholders, find_unknown_words, insert_placeholders

#: Names and phrases are learned again on every import below this many posts...
MIN_REUSE_POST_COUNT = 50_000
#: ...and above it, once the posts added or removed since they were learned exceed this share of the posts then.
MAX_CHANGED_SHARE = 0.2
#: Until then, a name or phrase is added if it occurs in this share of a sample of the added posts.
DRIFT_SAMPLE_SIZE, MIN_NEW_TERM_SHARE = 500, 0.02
_TEXT_COLUMNS = ("own_text", "quoted")


def _segment_batch(dictionary: tuple[str, ...], batch: pl.DataFrame) -> pl.DataFrame:
    return extract_content_words(batch["subject"], dictionary).to_frame()


def _segment_texts(context: StepContext, texts: pl.Series, word_by_placeholder: dict[str, str]) -> pl.Series:
    dictionary = context.load_settings(UserDictionary).words
    protected_texts = insert_placeholders(texts, word_by_placeholder).to_frame("subject")
    return context.map_posts(protected_texts, partial(_segment_batch, dictionary), sorted(dictionary))["words"]


def _segment_all_posts(context: StepContext) -> StepOutput:
    posts, post_count = context[IMPORT_STEP].scan_table("posts"), context[IMPORT_STEP].metadata["posts"]
    is_sampled = pl.col("row") % max(1, post_count // SAMPLE_SIZE) == 0
    sample = posts.filter(is_sampled).select(select_subject_text()).select(COMPACT_STRINGS).collect(engine="streaming")
    names = find_unknown_words(sample["subject"], context.load_settings(UserDictionary).words)
    word_by_placeholder, stride = build_placeholders(names), get_sample_stride(post_count)
    word_chunks, phrase_texts = [], []
    for chunk in context.iter_chunks(posts, "row", select_subject_text()):
        word_chunks.append(_segment_texts(context, chunk["subject"], word_by_placeholder))
        # Concatenation copies the strings, which would otherwise keep the whole chunk in memory.
        phrase_texts.append(chunk.filter(pl.col("row") % stride == 0)["subject"] + "")
    words = pl.concat(word_chunks)
    phrases = learn_phrases(words.gather_every(stride), pl.concat(phrase_texts), word_by_placeholder)
    corpus = encode_corpus(words, phrases, word_by_placeholder, context.load_settings(RetainedWords).words)
    return StepOutput(
        {"words": corpus.table, "vocabulary": corpus.vocabulary, "phrases": phrases},
        {"names": names, "fitted_on": post_count, "changed_posts": 0, "previous_key": None},
    )


def _read_texts(context: StepContext, rows: Ids) -> pl.Series:
    return (
        context[IMPORT_STEP].read_rows("posts", rows.tolist(), _TEXT_COLUMNS).select(select_subject_text()).to_series()
    )


def _find_new_terms(context: StepContext, previous: Result, texts: pl.Series) -> tuple[list[str], pl.DataFrame]:
    """Return the names and the phrases that are frequent in a sample of `texts` and are not words of `previous`."""
    texts = texts.gather_every(max(1, len(texts) // DRIFT_SAMPLE_SIZE))
    dictionary, known_words = context.load_settings(UserDictionary).words, previous.read_table("vocabulary")["word"]
    normalized_texts = normalize_texts(texts)

    def is_new_and_frequent(terms: pl.Series) -> pl.Series:
        counts = pl.Series([normalized_texts.str.contains(term, literal=True).sum() for term in terms], dtype=pl.Int64)
        return ~terms.is_in(known_words.implode()) & (counts >= MIN_NEW_TERM_SHARE * len(texts))

    names = pl.Series(find_unknown_words(texts, dictionary), dtype=pl.String)
    new_names = names.filter(is_new_and_frequent(names)).to_list()
    word_by_placeholder = build_placeholders([*previous.metadata["names"], *new_names])
    words = extract_content_words(insert_placeholders(texts, word_by_placeholder), dictionary)
    phrases = learn_phrases(words, texts, word_by_placeholder)
    return new_names, phrases.filter(is_new_and_frequent(phrases["first"] + phrases["second"]))


def _find_rows_with_terms(context: StepContext, terms: list[str]) -> Ids:
    pattern = f"(?i){'|'.join(map(pl.escape_regex, terms))}"
    posts = (
        context[IMPORT_STEP].scan_table("posts").filter(pl.any_horizontal(pl.col(_TEXT_COLUMNS).str.contains(pattern)))
    )
    return posts.select("row").collect(engine="streaming")["row"].to_numpy()


def _segment_added_posts(context: StepContext, previous: Result, row_keys: pl.Series) -> StepOutput | None:
    """Return `previous` updated to the posts with `row_keys`, or None if more than `MAX_CHANGED_SHARE` changed."""
    previous_keys = previous.read_table("row_keys").to_series().to_numpy()
    previous_rows = KeyIndex(previous_keys).find_indices(row_keys.to_numpy())
    added_rows, max_count = np.flatnonzero(previous_rows < 0), MAX_CHANGED_SHARE * previous.metadata["fitted_on"]
    removed_count = len(previous_keys) - (len(row_keys) - len(added_rows))
    changed_count = previous.metadata["changed_posts"] + len(added_rows) + removed_count
    if changed_count > max_count:
        return None
    texts, names, phrases = _read_texts(context, added_rows), previous.metadata["names"], previous.read_table("phrases")
    if len(texts):
        new_names, new_phrases = _find_new_terms(context, previous, texts)
        names, phrases = sorted({*names, *new_names}), pl.concat([phrases, new_phrases]).unique(maintain_order=True)
        if new_terms := [*new_names, *(new_phrases["first"] + new_phrases["second"])]:
            # The stored posts that contain a new term are segmented again.
            previous_rows[_find_rows_with_terms(context, new_terms)] = -1
            if len(added_rows := np.flatnonzero(previous_rows < 0)) > max_count:
                return None
            texts = _read_texts(context, added_rows)
    word_by_placeholder, retained_words = build_placeholders(names), context.load_settings(RetainedWords).words
    words = _segment_texts(context, texts, word_by_placeholder)
    corpus = update_corpus(
        Corpus(previous.read_table("words"), previous.read_table("vocabulary")),
        previous_rows,
        encode_corpus(words, phrases, word_by_placeholder, retained_words),
        retained_words,
    )
    tables = {"words": corpus.table, "vocabulary": corpus.vocabulary, "phrases": phrases}
    return StepOutput(
        tables | {"previous_rows": pl.DataFrame({"row": previous_rows.astype(np.int32)})},
        {**previous.metadata, "names": names, "changed_posts": changed_count, "previous_key": previous.key},
    )


def segment_posts(context: StepContext) -> StepOutput:
    """Return the tables `words` and `vocabulary` of `Corpus`, and the state from which an append updates them.

    If the metadata has a `previous_key`, the table `previous_rows` has the row of each post in that result, or -1
    if the post was segmented again.
    """
    if context[IMPORT_STEP].metadata["posts"] < MIN_REUSE_POST_COUNT:
        return _segment_all_posts(context)
    dictionary = context.load_settings(UserDictionary)
    fit_key = build_cache_key("fit", context.step.compute_revision(), dictionary, pl.__version__)
    hashes = context[IMPORT_STEP].scan_hashes("posts", ("id", *_TEXT_COLUMNS))
    row_keys = hashes.select(key=pl.struct(pl.all()).hash()).collect(engine="streaming")
    previous = context.load_reusable_result(fit_key)
    output = (previous and _segment_added_posts(context, previous, row_keys["key"])) or _segment_all_posts(context)
    return StepOutput({**output.tables, "row_keys": row_keys}, {**output.metadata, "fit_key": fit_key})
