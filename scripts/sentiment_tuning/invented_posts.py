"""Load the model-written posts: the behavioural suite, and the training posts expanded from templates."""

import random
import re
import tomllib
from pathlib import Path
from typing import Any

import polars as pl

from pipeline.features.sentiment.algorithms.engine import EMOTION_TO_POLARITY
from pipeline.features.sentiment.algorithms.scoring import classify_posts
from pipeline.features.sentiment.settings import SentimentSettings

SAMPLES_PER_TEMPLATE = 90
_SLOT_PATTERN = re.compile(r"\{(\w+)\}")


def _read_toml(filename: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / filename).read_text(encoding="utf-8"))


def load_behaviour_suite() -> pl.DataFrame:
    """Return `category, text, expected`, where `expected` lists the polarities that pass."""
    rows = [
        (category, text.strip(), group[side])
        for category, group in _read_toml("behaviour.toml").items()
        for line in group["pairs"].splitlines()
        for side, text in zip(("first", "second"), line.split("|"), strict=True)
    ]
    return pl.DataFrame(rows, ["category", "text", "expected"], orient="row")


def check_behaviour(settings: SentimentSettings) -> pl.DataFrame:
    """Return the behavioural suite with the scorer's `polarity`, and whether it `passed`."""
    suite = load_behaviour_suite()
    posts = suite.select(own_text="text", relayed=pl.lit(None, pl.String), is_repost=False)
    suite = suite.with_columns(classify_posts(posts, settings)["polarity"].cast(pl.String))
    return suite.with_columns(passed=pl.col("polarity").is_in(pl.col("expected")))


def build_invented_posts() -> pl.DataFrame:
    """Return `text, polarity, emotion, source`, excluding texts that equal a suite text up to punctuation."""
    contrasts, rng = _read_toml("contrasts.toml"), random.Random(0)

    def expand_template(template: str) -> str:
        return _SLOT_PATTERN.sub(
            lambda match: expand_template(rng.choice(contrasts["slots"][match[1]].split("|"))), template
        )

    rows = [
        (expand_template(template), EMOTION_TO_POLARITY[emotion], emotion, "template" if "{" in template else "written")
        for templates in (contrasts["templates"], _read_toml("../written_posts.toml"))
        for emotion, lines in templates.items()
        for template in lines.splitlines()
        for _ in range(SAMPLES_PER_TEMPLATE)
    ]
    rows += [
        (expand_template(text), polarity, None, "written")
        for polarity, lines in _read_toml("crisis_posts.toml").items()
        for text in lines.splitlines()
    ]
    characters = pl.col("text").str.replace_all(r"\W", "")
    suite_characters = load_behaviour_suite().select(characters)["text"].implode()
    posts = pl.DataFrame(rows, ["text", "polarity", "emotion", "source"], orient="row")
    return posts.unique("text", maintain_order=True).filter(~characters.is_in(suite_characters))
