"""Selection of the distinct source texts for concerns, each labelled as original or media."""

import polars as pl

from ....core.schema import COMPACT_STRINGS, POLARITY_DTYPE
from ....posts.forwarded_text import extract_chain_texts, extract_quoted_texts
from ....text.lexicon import load_base_lexicon
from ....text.lexicon_scoring import NEUTRAL_BAND, score_texts
from .sentences import can_contain_concern

#: Beyond this many distinct texts a weighted sample is used.
MAX_SAMPLE_SIZE = 15_000
#: With fewer texts than this, the words that reposts forward are read too, up to the same number.
MIN_OWN_TEXT_COUNT = 10_000

#: A shorter sentence may be in a news text by chance, or because it quotes the public.
_MIN_PUBLISHED_LENGTH, _MAX_MEDIA_TEXT_COUNT = 10, 3_000

_NEWS = r"【[^】]{8}"
_IS_INSTITUTION = pl.col("account_type") != "public"
#: A long, impersonal text without a negative tone is a notice or a list of tips, whoever posts it.
_IS_NOTICE = (
    (pl.col("own_text").str.len_chars() > pl.when(kind="report").then(45).otherwise(120))
    & (pl.col("polarity") != "negative")
    & (pl.col("kind") != "help")
    & ~pl.col("own_text").str.contains("我[^们国省市区县]")
)
# Sampling by text hash makes a text's inclusion independent of the other posts.
_SAMPLING_KEY = pl.col("text").hash() / 2**64
_DRAW = pl.when(can_contain_concern()).then(pl.col("own_text").hash() / 2**64).alias("draw")
#: The columns that `compute_draws` reads.
DRAW_INPUT_COLUMNS = ("own_text", "polarity", "text_origin")


def compute_draws(posts: pl.DataFrame) -> pl.DataFrame:
    """Return `draw`: each post's sampling key, or null if it cannot contain a concern.

    `select_source_texts` scans all texts only if its posts lack this column.
    """
    return posts.select(_DRAW)


def _label_speaker(is_media: pl.Expr, default_speaker: str) -> pl.Expr:
    return pl.when(is_media).then(pl.lit("media")).otherwise(pl.lit(default_speaker)).alias("speaker")


def _sample_own_texts(posts: pl.LazyFrame) -> tuple[pl.DataFrame, float]:
    """Sample the first posts of copy groups that may contain a concern; also return the sampling fraction."""
    if "draw" not in posts.collect_schema():
        posts = posts.with_columns(_DRAW)
    first_posts = posts.filter(pl.col("counted"), pl.col("row") == pl.col("copy_group"))
    sample = first_posts.select("row", "copies", "draw").drop_nulls("draw").collect(engine="streaming")
    sample_share = min(1.0, MAX_SAMPLE_SIZE / max(1, sample.height))
    # A text with many copies has a higher inclusion probability, which reduces the variance of the counts.
    inclusion_probability = (pl.col("copies") * sample_share).clip(upper_bound=1)
    sample = sample.filter(pl.col("draw") < inclusion_probability).select("row", weight=1 / inclusion_probability)
    speaker = _label_speaker((pl.col("text_origin") == "news") | _IS_NOTICE, "own")
    texts = posts.filter(pl.col("row").is_in(sample["row"].implode()))
    quotable = (pl.col("kind") != "help") & (pl.col("polarity") != "positive")
    texts = texts.select("row", "polarity", "emotion", speaker, text="own_text", part=pl.lit("own"), quotable=quotable)
    return texts.with_columns(COMPACT_STRINGS).collect(engine="streaming").join(sample, on="row"), sample_share


def _collect_forwarded_texts(posts: pl.LazyFrame) -> pl.DataFrame:
    """Return forwarded texts whose original is not in the export, with `carriers` and lexicon sentiment."""
    reposts = posts.filter("is_repost", "relevant")
    parts = {"chain": extract_chain_texts(reposts), "quoted": extract_quoted_texts(reposts)}
    texts = (
        pl.concat([part_texts.with_columns(part=pl.lit(part)) for part, part_texts in parts.items()])
        .join(posts.select(text="own_text"), on="text", how="anti")
        .sort("row", "part")
        .group_by("text")
        .agg(pl.first("row", "part"), carriers=pl.col("row").slice(1))
        .bottom_k(MIN_OWN_TEXT_COUNT, by=_SAMPLING_KEY)
        .collect(engine="streaming")
    )
    sentiment = score_texts(texts["text"], load_base_lexicon())
    total = pl.lit(sentiment["total"])
    polarity = (
        pl.when(total < -NEUTRAL_BAND).then(pl.lit("negative")).when(total > NEUTRAL_BAND).then(pl.lit("positive"))
    )
    return texts.with_columns(
        _label_speaker(pl.col("text").str.contains(_NEWS), "own"),
        sentiment["emotion"],
        polarity=polarity.otherwise(pl.lit("neutral")).cast(POLARITY_DTYPE),
        weight=1.0,
        quotable=False,
    )


def select_source_texts(posts: pl.LazyFrame) -> tuple[pl.DataFrame, float]:
    """Return the shuffled texts, indexed by `said`, and the sampling fraction.

    Further columns: `row, text, part, speaker, polarity, emotion, weight, quotable, carriers`.
    """
    own_texts, sample_share = _sample_own_texts(posts)
    own_texts = own_texts.with_columns(carriers=pl.lit([], pl.List(pl.UInt32)))
    texts = (
        pl.concat([own_texts, _collect_forwarded_texts(posts)], how="diagonal")
        if own_texts.height < MIN_OWN_TEXT_COUNT
        else own_texts
    )
    return texts.sort(_SAMPLING_KEY, "row").with_row_index("said"), sample_share


def relabel_published_sentences(sentences: pl.DataFrame, texts: pl.DataFrame) -> pl.DataFrame:
    """Set the `speaker` of each of `sentences` to media if it repeats a headline or sentence of a media text."""
    core = pl.col("sentence").str.replace_all(r"^\W+|\W+$", "")
    cores = sentences.filter(speaker="own").select(core).to_series().unique()
    cores = cores.filter(cores.str.len_chars() >= _MIN_PUBLISHED_LENGTH)
    media_texts = texts.filter(speaker="media")["text"].head(_MAX_MEDIA_TEXT_COUNT)
    if cores.is_empty() or media_texts.is_empty():
        return sentences
    published = pl.Series(["\n".join(media_texts)]).str.extract_many(cores.to_list(), overlapping=True)[0]
    return sentences.with_columns(
        _label_speaker((pl.col("speaker") == "media") | core.is_in(published.implode()), "own")
    )


def append_repeat_members(members: pl.DataFrame, posts: pl.LazyFrame) -> pl.DataFrame:
    """Return `members` plus the later posts that copy or forward the same text."""
    own_members, is_media = members.filter(part="own"), pl.col("speaker") == "media"
    later_copies = posts.filter(
        "counted", pl.col("row") != pl.col("copy_group"), pl.col("copy_group").is_in(own_members["row"].implode())
    )
    copies = (
        later_copies.select("row", "copy_group", "account_type")
        .collect()
        .join(own_members, left_on="copy_group", right_on="row")
    )
    carriers = members.drop("row").explode("carriers").rename({"carriers": "row"})
    repeats = [
        copies.select("row", "concern", "weight", _label_speaker(_IS_INSTITUTION | is_media, "copy")),
        carriers.select("row", "concern", "weight", _label_speaker(is_media, "copy")),
    ]
    repeat_members = pl.concat(repeats).unique(["row", "concern"]).join(members, on=["row", "concern"], how="anti")
    return pl.concat([members.drop("said", "carriers"), repeat_members], how="diagonal").sort(
        "row", "concern", "sentence"
    )
