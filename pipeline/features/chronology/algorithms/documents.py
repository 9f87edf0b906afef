"""The bounded set of distinct texts that may carry news."""

import re
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property

import polars as pl

from ....core.schema import COMPACT_STRINGS
from ....posts.selection import ENGAGEMENT
from .cues import CREDIT, DENIAL, FINAL_VERB, TITLE

MAX_DOCUMENT_COUNT = 2_000
NEWS_INPUT_COLUMNS = ("own_text", "quoted", "account_type")
_MAX_DOCUMENT_LENGTH = 600
#: Private posts seldom open a sentence with a full date.
_DATELINE = r"(?:^|[#。] ?)(?:当地时间)?\d+月\d+日[^。，]{0,10}，"
#: In a truncated post, this clause ends in the middle of a word.
_LAST_CLAUSE = "[^，。；！？】#]+$"
_FIGURE_CUE = rf"\d[余多万]*[人名]?(?:遇难|死|失联|失踪|受伤)|截至|{DENIAL}"
_NEWS_CUE = (
    rf"【|#[^#\s]{{7,40}}#|(?:{FINAL_VERB})#|获悉|通报|截止|据.{{2,20}}(?:消息|报道)|正式测定"
    r"|据@|via.?.?@|来源[：:]|[报闻网布部局厅社台播][）)]"
    rf"|{_DATELINE}|{_FIGURE_CUE}"
)
_SOURCE_CUE = re.compile("记者.{0,24}(?:获悉|了解到)|据[^，。]{2,20}(?:消息|报道|通报|测定)|正式测定|" + _DATELINE)
IS_INSTITUTION = pl.col("account_type") != "public"


@dataclass(frozen=True)
class Document:
    """A distinct text and its first post by an `institution`, or its first post of all if that is None."""

    text: str
    row: int
    time: datetime
    has_clock: bool
    post_count: int
    engagement: int
    institution: str | None
    #: Whether `institution` is an authority or a company, which writes about itself, instead of a news outlet.
    is_speaker: bool = False

    @cached_property
    def is_news(self) -> bool:
        """Whether the text is by an institution, or has a title, a citation or a credit."""
        return bool(
            self.institution or TITLE.match(self.text) or _SOURCE_CUE.search(self.text) or CREDIT.search(self.text)
        )


def describe_news_texts(posts: pl.DataFrame) -> pl.DataFrame:
    """Return `own_text_hash`, `own_text_priority`, `quoted_hash` and `quoted_priority` from `NEWS_INPUT_COLUMNS`.

    They are null for a text that is empty, or has neither a news cue nor an institutional author.
    """
    columns: dict[str, pl.Expr | pl.Series] = {}
    for name, is_exempt in (("own_text", IS_INSTITUTION), ("quoted", pl.lit(False))):
        is_candidate = (is_exempt | pl.col(name).str.contains(_NEWS_CUE)) & (pl.col(name) != "")
        texts = posts.select(pl.when(is_candidate).then(name).str.head(_MAX_DOCUMENT_LENGTH)).to_series()
        columns[f"{name}_hash"] = pl.when(texts.is_not_null()).then(texts.hash())
        columns[f"{name}_priority"] = 2 * texts.str.contains(_FIGURE_CUE).cast(pl.Int8) + texts.str.contains("【")
    return pl.select(column.alias(name) for name, column in columns.items())


def select_documents(posts: pl.LazyFrame, news_texts: pl.DataFrame) -> list[Document]:
    """Return up to `MAX_DOCUMENT_COUNT` own or quoted texts with a news cue or an institutional author, by time.

    `news_texts` is `describe_news_texts` of all posts of the event, by `row`.
    """
    columns, text = ("row", "time", "has_clock"), pl.col("text")
    described_posts = posts.select(*columns, "account_type", "author", engagement=ENGAGEMENT).collect()
    described_posts = described_posts.hstack(news_texts[described_posts["row"]])
    # Only the selected texts are loaded, afterwards, so that memory does not grow with the texts of a large event.
    candidates = pl.concat(
        described_posts.drop_nulls(f"{name}_hash").select(
            *columns,
            text=f"{name}_hash",
            text_priority=f"{name}_priority",
            engagement="engagement",
            institution=pl.when(IS_INSTITUTION & (name == "own_text")).then("author"),
            is_quoted=name == "quoted",
        )
        for name in ("own_text", "quoted")
    )
    priority = (
        pl.col("post_count").log()
        + pl.col("engagement").log1p() / 2
        + 2 * pl.col("institution").is_not_null()
        + pl.col("text_priority")
    )
    daily_rank = pl.col("priority").rank(descending=True).over(pl.col("time").dt.date())
    documents = (
        candidates.sort(pl.col("institution").is_null(), "row", maintain_order=True)
        .group_by("text")
        .agg(
            pl.col(*columns, "text_priority", "is_quoted").first(),
            pl.col("engagement").sum(),
            pl.col("institution").drop_nulls().first(),
            post_count=pl.len(),
        )
        .with_columns(priority=priority)
        # The busiest days must not displace the few texts of later days, which hold the findings and penalties.
        .top_k(MAX_DOCUMENT_COUNT, by=[pl.col("priority") - daily_rank.log(), text])
    )
    texts = posts.filter(pl.col("row").is_in(documents["row"].implode())).select(
        "row",
        "quoted",
        own_text=pl.when("truncated").then(pl.col("own_text").str.replace(_LAST_CLAUSE, "")).otherwise("own_text"),
        is_speaker=pl.col("account_type").is_in(["official", "organisation"]),
    )
    documents = (
        documents.join(texts.with_columns(COMPACT_STRINGS).collect(engine="streaming"), on="row")
        .with_columns(text=pl.when("is_quoted").then("quoted").otherwise("own_text").str.head(_MAX_DOCUMENT_LENGTH))
        .with_columns(pl.col("is_speaker") & pl.col("institution").is_not_null())
        .select(field.name for field in fields(Document))
        .sort("row", "text")
    )
    return [Document(**document) for document in documents.iter_rows(named=True)]
