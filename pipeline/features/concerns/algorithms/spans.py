"""Spans: runs of one or two clauses of a sentence, without discourse markers. A point's title is one of them."""

import polars as pl

from ....text.connectives import ANY_CONNECTIVE
from .sentence_model import predict_forms

MIN_TITLE_LENGTH, MAX_TITLE_LENGTH = 6, 24
#: A span that omits the start or the end of its sentence may lack its subject or its point.
_NON_INITIAL_FACTOR, _NON_FINAL_FACTOR = 0.7, 0.8
#: A space may also fall inside a clause.
_SPACE_FACTOR = 0.6

_CLAUSE = r"[^，, ：:（）()\p{So}\p{Mn}]+[，, ]?"
_LEADING_FILLER = (
    r"^(?:[0-9][.、]|请问一?下?|求问|想问一?下?|问一?下|我?[就只]?想(?:知道|问问?一?下?)|那么|话说"
    rf"|{ANY_CONNECTIVE}|还有就是|真的是|说实话|讲真|我觉得|感觉|真心|强烈|反而"
    r"|处于|我的天|天[呐哪啊]|[啊哎唉嗯哦呜])+"
)
_TRAILING_FILLER = r"[啊呀啦哦哇呐喂哈呜。！？!?、，, ]+$"
#: Masks, quotation marks and symbols disqualify a title.
_PLAIN_TEXT = r"^[\p{Han}A-Za-z0-9][\p{Han}A-Za-z0-9，、 ]+$"


def _split_spans(sentences: pl.Series) -> pl.DataFrame:
    """Return `text` (index in `sentences`), `span`, `is_initial`, `is_final` and `ends_at_space`."""
    span = pl.col("span")
    clauses = (
        sentences.str.extract_all(_CLAUSE)
        .to_frame("span")
        .with_row_index("text")
        .explode("span", empty_as_null=False)
        .with_columns(is_initial=pl.col("text").is_first_distinct(), is_final=pl.col("text").is_last_distinct())
    )
    pairs = clauses.with_columns(
        pl.when(~pl.col("is_final"), span.str.contains("[， ]$")).then(span + span.shift(-1)).alias("span"),
        pl.col("is_final").shift(-1),
    )
    return (
        pl.concat([clauses, pairs.filter(span.str.len_chars() <= MAX_TITLE_LENGTH + 2)])
        .with_columns(ends_at_space=span.str.ends_with(" ") & ~pl.col("is_final"))
        .with_columns(span.str.replace(_LEADING_FILLER, "").str.replace(_TRAILING_FILLER, ""))
        .filter(span.str.len_chars() > 1)
    )


def score_sentences(sentences: pl.Series) -> pl.DataFrame:
    """Return, for each of `sentences` that has a span, its index `text` and its best spans.

    `focus` is the span most likely to make a point, with that `probability`. `title` is the span that is the
    best title, with `quality` from 0 (unusable) to 1, and the `concern_probability` that it is a concern rather
    than a viewpoint.
    """
    spans, span = _split_spans(sentences), pl.col("span")
    probabilities = predict_forms(spans["span"])
    is_title_form = (
        span.str.len_chars().is_between(MIN_TITLE_LENGTH, MAX_TITLE_LENGTH)
        & span.str.contains(_PLAIN_TEXT)
        # Two clauses may have been separated by a symbol.
        & pl.lit(sentences).gather("text").str.contains(span, literal=True)
    )
    quality = (
        pl.lit(pl.Series(probabilities[:, 2] * probabilities[:, 0]))
        * pl.when("is_initial").then(1).otherwise(_NON_INITIAL_FACTOR)
        * pl.when("is_final").then(1).otherwise(_NON_FINAL_FACTOR)
        * pl.when("ends_at_space").then(_SPACE_FACTOR).otherwise(1)
    )
    spans = spans.with_columns(
        probability=probabilities[:, 0],
        concern_probability=probabilities[:, 1],
        quality=(quality * is_title_form).cast(pl.Float32),
    )
    focuses = spans.sort("probability", maintain_order=True).unique("text", keep="last")
    titles = spans.sort("quality", maintain_order=True).unique("text", keep="last")
    return (
        focuses.select("text", "probability", focus=span)
        .join(titles.select("text", "quality", "concern_probability", title=span), on="text")
        .sort("text")
    )
