"""Additive, interpretable lexicon sentiment scores.

Each sentiment word adds its signed strength, multiplied by the preceding negators and degree words of its clause.
Words are found by leftmost-longest match without segmentation, so a new entry applies immediately.
"""

import polars as pl

from ..core.schema import EMOTION_DTYPE

#: Maximum character count between a modifier and the next modifier or sentiment word: 不[是那种]喜欢.
MAX_MODIFIER_GAP = 2
#: A total beyond this is positive or negative; one word of strength 3 is enough, one of strength 1 is not.
NEUTRAL_BAND = 2.0
_CLAUSE_DELIMITERS = list("，。！？；：、…～,.!?;:~ \n")
_METADATA = r"https?://[\w./?=&%-]+|@[\w·-]+|#[^#\n]{1,40}#"


def extract_sentiment_terms(texts: pl.Series, lexicon: pl.DataFrame) -> pl.DataFrame:
    """Return one row per sentiment word: `post` (index), `word, value, emotion, modifiers, factors, score`.

    Hashtags, links and account names are skipped, since the author did not write them.
    """
    delimiters = pl.DataFrame({"word": _CLAUSE_DELIMITERS, "role": "plain"})
    entries = pl.concat([lexicon, delimiters], how="diagonal").unique("word", keep="first", maintain_order=True)
    patterns = entries.sort(pl.col("word").str.len_bytes(), descending=True, maintain_order=True)["word"].to_list()
    normalized_text = pl.col("text").str.replace_all(_METADATA, " ").str.to_lowercase()
    matches = (
        texts.to_frame("text")
        .select(normalized_text)
        .select(
            post=pl.int_range(pl.len(), dtype=pl.UInt32),
            word=pl.col("text").str.extract_many(patterns, leftmost=True),
            start=pl.col("text").str.find_many(patterns, leftmost=True),
        )
        .explode("word", "start")
        .join(entries, on="word", maintain_order="left")
    )
    word, is_modifier = pl.col("word"), pl.col("role").is_in(["negator", "degree"])
    gap = pl.col("start").cast(pl.Int64) - (pl.col("start") + word.str.len_bytes()).shift()
    # Offsets are in bytes, three to a Chinese character. Emoticons stand alone: 不去了[泪] negates nothing.
    is_continuation = is_modifier.shift() & (pl.col("post") == pl.col("post").shift()) & (gap <= 3 * MAX_MODIFIER_GAP)
    is_continuation &= word.str.contains(r"^\w")
    phrases = matches.with_columns(phrase=(~is_continuation.fill_null(False)).cum_sum())
    modifier_groups = (
        phrases.filter(is_modifier)
        .group_by("phrase")
        .agg(modifiers=word, factors=pl.col("value"), factor=pl.col("value").product())
    )
    return (
        phrases.filter(pl.col("role") == "feeling")
        .join(modifier_groups, on="phrase", how="left", maintain_order="left")
        .select(
            "post",
            "word",
            "value",
            "emotion",
            pl.col("modifiers", "factors").fill_null([]),
            score=pl.col("value") * pl.col("factor").fill_null(1),
        )
    )


def score_texts(texts: pl.Series, lexicon: pl.DataFrame) -> pl.DataFrame:
    """Return per text: `positive` and `negative` (both at least 0), `total`, three probabilities, and `emotion`.

    The probabilities are an uncalibrated ordered logit of `total` with cut points at ±`NEUTRAL_BAND`. `emotion` is
    that of the strongest word of the predicted polarity; a negated or analyst-accepted word counts as happy or sad.
    """
    term_score, total = pl.col("score"), pl.col("total")
    term_emotion = pl.when(term_score * pl.col("value") > 0).then(pl.col("emotion").cast(pl.String))
    sums = (
        extract_sentiment_terms(texts, lexicon)
        .group_by("post")
        .agg(
            positive=term_score.clip(lower_bound=0).sum(),
            negative=(-term_score).clip(lower_bound=0).sum(),
            darkest=term_emotion.get(term_score.arg_min()),
        )
    )
    posts = pl.select(post=pl.int_range(len(texts), dtype=pl.UInt32))
    table = (
        posts.join(sums, on="post", how="left", maintain_order="left")
        .with_columns(pl.col("positive", "negative").fill_null(0))
        .with_columns(total=pl.col("positive") - pl.col("negative"))
        .with_columns(p_negative=_apply_sigmoid(-total - NEUTRAL_BAND), p_positive=_apply_sigmoid(total - NEUTRAL_BAND))
        .with_columns(p_neutral=(1 - pl.col("p_negative") - pl.col("p_positive")).clip(lower_bound=0))
    )
    emotion = (
        pl.when(pl.col("p_positive") > pl.col("p_neutral"))
        .then(pl.lit("happy"))
        .when(pl.col("p_negative") > pl.col("p_neutral"))
        .then(pl.col("darkest").fill_null("sad"))
        .otherwise(pl.lit("neutral"))
    )
    return table.select(
        "positive", "negative", "total", "p_negative", "p_neutral", "p_positive", emotion=emotion.cast(EMOTION_DTYPE)
    )


def _apply_sigmoid(value: pl.Expr) -> pl.Expr:
    return 1 / (1 + (-value).exp())
