"""Segmenting and grouping copies against jieba, and the default topic engine against gensim's."""

from pathlib import Path

import polars as pl

from benchmarks.exports import sample_texts, write_export
from benchmarks.measure import Measurement, estimate_jieba_seconds, measure_seconds
from pipeline.features.topics.algorithms.engines import build_gibbs_fitter, build_variational_fitter
from pipeline.features.topics.algorithms.hashtags import split_hashtags
from pipeline.features.topics.algorithms.sampling import build_training_sample
from pipeline.text.copies import compute_signatures, group_copies
from pipeline.text.phrases import build_corpus, get_sample_stride
from pipeline.text.segmenting import extract_content_words

POST_COUNT, FITTED_POST_COUNT, TOPIC_COUNT = 100_000, 6_000, 10


def run_benchmark(directory: Path) -> list[Measurement]:
    """Time segmentation, copy grouping and topic fitting."""
    text_list, _ = sample_texts(write_export(directory / "topics.csv", POST_COUNT, seed=0), POST_COUNT)
    texts, jieba_seconds = pl.Series(text_list), estimate_jieba_seconds(text_list)
    sampled_texts = texts.gather_every(get_sample_stride(len(texts)))
    corpus = build_corpus(extract_content_words(texts), sampled_texts)
    documents = split_hashtags(texts.head(FITTED_POST_COUNT)).with_row_index("row").with_columns(copies=1)
    sample = build_training_sample(corpus, documents).corpus
    fit_gensim = build_variational_fitter(sample)
    return [
        Measurement(
            "words and phrases",
            measure_seconds(lambda: build_corpus(extract_content_words(texts), sampled_texts)),
            jieba_seconds,
            "J",
            0.1,
        ),
        Measurement(
            "copies", measure_seconds(lambda: group_copies(compute_signatures(texts), 0.7)), jieba_seconds, "J", 0.05
        ),
        Measurement(
            f"{TOPIC_COUNT} topics from {FITTED_POST_COUNT:,} posts",
            measure_seconds(lambda: build_gibbs_fitter(sample)(TOPIC_COUNT, 0)),
            measure_seconds(lambda: fit_gensim(TOPIC_COUNT, 0)),
            "gensim, 10 passes",
            0.25,
        ),
    ]
