"""Classification of each post as the public's own words, news, or a repost with no added words."""

import polars as pl

from ..core.schema import TEXT_ORIGIN_DTYPE

_LEADING_TAGS = r"^(?:\s|#[^#]{1,40}#|\[[^\[\]]{1,8}\])*"
#: A headline has at least 8 characters, which excludes labels such as 【求助】.
_HEADLINE = rf"{_LEADING_TAGS}【(?:[^】]{{8,80}}】|[^】]{{60}})"
_ATTRIBUTION = (
    r"记者(?:从|获悉|了解到|\p{Han}{0,4}[）)])|据[^，。说我]{2,24}(?:报道|消息|通报|介绍)[，：:]|当地时间\d"
    r"|(?:[报网社]|新闻)\p{Han}{0,4}(?:\d+月\d+日)?[讯电][ ，（(:：]|[（(]来源[:：]|(?:正式|自动)测定"
    r"|气象[台局][^，。]{0,24}(?:发布|升级|解除)[^，。]{0,12}预警(?:信号|[:：])"
)
_DATELINE = (
    rf"{_LEADING_TAGS}(?:当地时间|北京时间|截至)?(?:\d{{4}}年)?(?:\d{{1,2}}月)?\d{{1,2}}日[^，。]{{0,12}}，.{{40}}"
)
#: Marks a personal account of events or an appeal.
_PERSONAL_WORDS = r"我[^国市省县区院校司局]|求助|求救|救命"
_QUOTED_SPEECH = "“[^”]*”"


def has_news_form(texts: pl.Expr) -> pl.Expr:
    """Return whether each text has a headline, a source attribution or a dateline, and is not a personal account."""
    is_personal = texts.str.replace_all(_QUOTED_SPEECH, "").str.contains(_PERSONAL_WORDS)
    has_headline = texts.str.contains(_HEADLINE) & ~texts.str.contains("【[^】]*(?:求助|求救|救命|寻人|哔哩哔哩)")
    return (has_headline | (texts.str.contains(f"{_ATTRIBUTION}|{_DATELINE}") & ~is_personal)).fill_null(False)


def classify_text_origins(posts: pl.DataFrame) -> pl.Series:
    """Return `text_origin` from `account_type` and `own_text`. Every post of an institution is `news`."""
    texts = posts["own_text"]
    # The prefilter is much cheaper than `has_news_form` and rejects most rows.
    rows = texts.str.contains("【|记者|据|[讯电][ ，（(:：]|来源|测定|气象|[0-9]日").arg_true()
    is_news = pl.repeat(False, len(texts), eager=True).scatter(
        rows, pl.select(has_news_form(pl.lit(texts.gather(rows)))).to_series()
    )
    origin = (
        pl.when((pl.col("account_type") != "public") | is_news).then(pl.lit("news", TEXT_ORIGIN_DTYPE))
        .when(pl.col("own_text") == "").then(pl.lit("relayed", TEXT_ORIGIN_DTYPE))
        .otherwise(pl.lit("own", TEXT_ORIGIN_DTYPE))
    )  # fmt: skip
    return posts.select(text_origin=origin).to_series()
