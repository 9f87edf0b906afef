"""The sentiment lexicon: the shipped words, an imported DUTIR spreadsheet, and the words an analyst accepted.

Strengths are on the scale of DUTIR's emotion ontology (Xu, Lin, Pan, Ren and Chen, 2008): 1, 3, 5, 7 or 9.
A lexicon is a table with one row per lower-case `word`. Its `role` is `feeling` (then `value` is the signed
strength), `negator` or `degree` (then `value` multiplies the next feeling word) or `plain` (a word with no polarity,
listed so that a shorter one is not found inside it: 好 in 好像).
"""

from functools import cache
from pathlib import Path

import polars as pl

from ..core.errors import UserError
from ..core.paths import ASSETS_DIRECTORY
from ..core.schema import EMOTION_DTYPE
from .settings import LexiconSettings

STRENGTHS = (1, 3, 5, 7, 9)
LEXICON_SCHEMA = pl.Schema(
    {"word": pl.String(), "role": pl.String(), "value": pl.Float64(), "emotion": EMOTION_DTYPE, "source": pl.String()}
)

_DUTIR_COLUMNS = {"词语": "word", "情感分类": "code", "强度": "strength", "极性": "polarity"}
# `NA` is anger, not a missing value. DUTIR's "good" and "disgust" have no class of their own here.
_DUTIR_CODES = {
    "happy": "PA PE PD PH PG PB PK",
    "angry": "NA NE ND NN NK NL",
    "sad": "NB NJ NH PF",
    "fear": "NI NC NG",
    "surprise": "PC",
}


@cache
def load_base_lexicon() -> pl.DataFrame:
    """Load and cache the bundled sentiment words and modifiers."""
    sign = pl.when(pl.col("polarity") == "positive").then(1).otherwise(-1)
    words = pl.read_csv(ASSETS_DIRECTORY / "lexicon" / "words.csv").with_columns(
        role=pl.lit("feeling"), value=sign * pl.col("strength")
    )
    modifiers = pl.read_csv(ASSETS_DIRECTORY / "lexicon" / "modifiers.csv", schema_overrides={"factor": pl.Float64})
    return pl.concat([_build_entries(words, "base"), _build_entries(modifiers.rename({"factor": "value"}), "base")])


def load_default_seeds() -> tuple[tuple[str, str], ...]:
    """Load the 30 (positive, negative) seed pairs, whose polarity is independent of the subject."""
    return tuple(pl.read_csv(ASSETS_DIRECTORY / "lexicon" / "seeds.csv").iter_rows())


def parse_dutir_entries(table: pl.DataFrame, file_name: str) -> pl.DataFrame:
    """Parse the string cells of the official DUTIR spreadsheet into lexicon rows.

    Polarity 1 is positive and 2 negative. Neutral (0) and ambivalent (3) words are dropped, as are rows whose
    strength is not a number from 1 to 9. A word with several senses retains the first.
    """
    table = table.rename(str.strip)
    if missing_columns := [name for name in _DUTIR_COLUMNS if name not in table.columns]:
        raise UserError("voices.dutir.columns", file=file_name, columns="、".join(missing_columns))
    cells = table.select(pl.col(name).str.strip_chars().alias(alias) for name, alias in _DUTIR_COLUMNS.items())
    emotions = {code: emotion for emotion, codes in _DUTIR_CODES.items() for code in codes.split()}
    sign = pl.col("polarity").cast(pl.Float64, strict=False).replace_strict({1.0: 1, 2.0: -1}, default=None)
    entries = cells.with_columns(
        role=pl.lit("feeling"),
        value=sign * pl.col("strength").cast(pl.Float64, strict=False),
        emotion=pl.col("code").replace_strict(emotions, default=None),
    ).filter(pl.col("value").abs().is_between(1, 9), pl.col("word") != "")
    if entries.is_empty():
        raise UserError("voices.dutir.empty", file=file_name)
    return _build_entries(entries, "dutir").unique("word", keep="first", maintain_order=True)


def build_event_lexicon(settings: LexiconSettings, dutir_path: Path | None = None) -> pl.DataFrame:
    """Merge the analyst's words, the base lexicon and DUTIR, in descending precedence.

    `dutir_path` is the output of `parse_dutir_entries` as Parquet. Its single-character words are dropped: texts
    are not segmented here, so they would match inside too many other words.
    """
    accepted_entries = pl.DataFrame(
        [(entry.word, "feeling" if entry.value else "plain", entry.value or 1) for entry in settings.accepted],
        schema={"word": pl.String, "role": pl.String, "value": pl.Float64},
        orient="row",
    )
    layers = [_build_entries(accepted_entries, "analyst"), load_base_lexicon()]
    if dutir_path:
        layers.append(pl.read_parquet(dutir_path).filter(pl.col("word").str.len_chars() > 1))
    return pl.concat(layers).filter(pl.col("word") != "").unique("word", keep="first", maintain_order=True)


def _build_entries(table: pl.DataFrame, source: str) -> pl.DataFrame:
    emotion = pl.col("emotion") if "emotion" in table.columns else pl.lit(None)
    columns = table.select(pl.col("word").str.to_lowercase(), "role", "value", emotion=emotion, source=pl.lit(source))
    return columns.cast(LEXICON_SCHEMA)
