"""Presenters for the event lexicon, word suggestions and score breakdowns."""

import polars as pl

from ...core.formatting import format_number
from ...core.i18n import t
from ...core.label_values import POLARITIES
from ...rendering.blocks import Block, Metric, MetricGroup, Table, Text
from ...text.lexicon import STRENGTHS
from ...text.lexicon_scoring import NEUTRAL_BAND, extract_sentiment_terms, score_texts

SIGNED_STRENGTHS = (*reversed(STRENGTHS), 0, *(-strength for strength in STRENGTHS))


def format_strength(value: float) -> str:
    """Format a signed strength as a translated label."""
    return t(f"voices.lexicon.value.{'positive' if value > 0 else 'negative' if value else 'none'}", n=int(abs(value)))


def build_lexicon_summary(lexicon: pl.DataFrame) -> list[Block]:
    """Build the lead sentence and the word counts by source."""
    sentiment_words = lexicon.filter(role="feeling")
    word_counts = {source: sentiment_words.filter(source=source).height for source in ("base", "dutir", "analyst")}
    metrics = [
        Metric(t(f"voices.lexicon.source.{source}"), format_number(word_count), t(f"voices.lexicon.{source}_note"))
        for source, word_count in word_counts.items()
    ]
    modifier_count = lexicon.filter(pl.col("role").is_in(["negator", "degree"])).height
    metrics.append(
        Metric(t("voices.lexicon.modifiers"), format_number(modifier_count), t("voices.lexicon.modifiers_note"))
    )
    return [
        Text(t("voices.lexicon.lead", n=format_number(sentiment_words.height), own=word_counts["analyst"]), "lead"),
        MetricGroup(metrics),
    ]


def build_lexicon_table(lexicon: pl.DataFrame, query: str) -> Table:
    """Build a table of the sentiment words that contain `query`."""
    matching_entries = lexicon.filter(
        pl.col("role") == "feeling", pl.col("word").str.contains(query.lower(), literal=True)
    )
    source_labels = {source: t(f"voices.lexicon.source.{source}") for source in ("base", "dutir", "analyst")}
    strength_labels = {value: format_strength(value) for value in lexicon["value"].unique()}
    rows = matching_entries.select(
        pl.col("word").alias(t("voices.lexicon.word")),
        pl.col("value").replace_strict(strength_labels).alias(t("voices.lexicon.value")),
        pl.col("source").replace_strict(source_labels).alias(t("voices.lexicon.source")),
    )
    return Table("", rows)


def _format_signed(value: float) -> str:
    return f"{value:+g}".replace("-", "−")


def build_score_breakdown(text: str, lexicon: pl.DataFrame) -> list[Block]:
    """Build the per-word breakdown of the lexicon score of `text`."""
    texts = pl.Series([text])
    terms = extract_sentiment_terms(texts, lexicon).to_dicts()
    result = score_texts(texts, lexicon).row(0, named=True)
    rule_note = Text(t("voices.lexicon.rule", band=f"{NEUTRAL_BAND:g}"), "note")
    if not terms:
        return [Text(t("voices.lexicon.no_terms"), "lead"), rule_note]
    polarity = max(POLARITIES, key=lambda name: result[f"p_{name}"])
    equation = (
        f"{' '.join(_format_signed(term['score']) for term in terms)} = {_format_signed(round(result['total'], 6))}"
    )
    columns = {
        "word": [term["word"] for term in terms],
        "strength": [_format_signed(term["value"]) for term in terms],
        "modified": [
            "  ".join(f"{word} ×{factor:g}" for word, factor in zip(term["modifiers"], term["factors"], strict=True))
            for term in terms
        ],
        "score": [_format_signed(term["score"]) for term in terms],
    }
    rows = pl.DataFrame({t(f"voices.lexicon.{name}"): values for name, values in columns.items()})
    return [
        Text(t("voices.lexicon.sum", sum=equation, polarity=t(f"posts.polarity.{polarity}")), "lead"),
        Table("", rows),
        rule_note,
    ]
