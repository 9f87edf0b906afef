"""Training data of the relevance model: labelled exports, everyday posts and invented texts."""

import random
import re
import tomllib
from pathlib import Path

import polars as pl

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.core.schema import ACCOUNT_TYPE_DTYPE
from pipeline.features.sentiment.algorithms.scoring import Scorer
from pipeline.features.sentiment.settings import SentimentSettings
from pipeline.text.copies import compute_signatures, group_copies
from pipeline.text.segmenting import select_display_text
from pipeline.text.settings import CopySettings

from .event_labels import LABELS_PATH, ROW_KEY, import_posts

SOURCES = (
    "bangkok_2023.csv.gz",
    "beijing_rain_2020.csv",
    "brand_search_2024.csv",
    "henan_flood_2021.json",
    "restaurant_crisis_2025.csv",
    "typhoon_mangkhut_2018.csv",
)
POSTS_PER_TEMPLATE = 12
_ASSETS_DIRECTORY = ASSETS_DIRECTORY / "relevance"


def build_posts(texts: pl.Series) -> pl.DataFrame:
    """Return original posts with the given `texts`."""
    no_text = pl.lit(None, pl.String)
    return texts.to_frame("own_text").with_columns(
        id=pl.format("text-{}", pl.int_range(pl.len())),
        parent=no_text,
        relayed=no_text,
        quoted=no_text,
        is_repost=False,
        is_comment=False,
        account_type=pl.lit("public", ACCOUNT_TYPE_DTYPE),
    )


def renumber_posts(posts: pl.DataFrame) -> pl.DataFrame:
    """Return `posts` with the `row` and `copy_group` of an export that consists of them."""
    signatures = compute_signatures(posts.select(select_display_text()).to_series())
    return posts.with_columns(
        group_copies(signatures, CopySettings().similarity)["copy_group"], row=pl.int_range(pl.len(), dtype=pl.UInt32)
    )


def prepare_export(posts: pl.DataFrame) -> pl.DataFrame:
    """Return `posts` with the columns that the steps before `relevance` compute."""
    kinds = Scorer(SentimentSettings()).score_posts(posts)["kind"]
    return renumber_posts(posts).with_columns(kinds, matches_word_lists=True)


def load_exports(data_directory: Path) -> dict[str, pl.DataFrame]:
    """Return the prepared posts of each of `SOURCES`, with their labels or null."""
    labels = pl.read_csv(LABELS_PATH)
    return {
        source: prepare_export(
            import_posts(data_directory / source).join(labels, on=ROW_KEY, how="left", maintain_order="left")
        )
        for source in SOURCES
    }


def load_test_labels() -> pl.DataFrame:
    """Return `ROW_KEY`, `relevance` and `polarity` of the test sample, on which nothing is fitted or tuned."""
    return pl.read_csv(_ASSETS_DIRECTORY / "test_labels.csv").select(
        *ROW_KEY,
        relevance=pl.when("is_on_topic").then(pl.lit("on_topic")).otherwise(pl.lit("other_subject")),
        polarity=pl.when("is_negative").then(pl.lit("negative")),
    )


def generate_invented_posts() -> pl.DataFrame:
    """Return `own_text`, `relevance` and the `template` index of posts generated from the bundled templates."""
    material = tomllib.loads((_ASSETS_DIRECTORY / "invented.toml").read_text(encoding="utf-8"))
    generator = random.Random(0)
    rows = [
        (re.sub(r"\{(\w+)\}", lambda match: generator.choice(material["slots"][match[1]]), template), genre, index)
        for genre, templates in material["templates"].items()
        for index, template in enumerate(templates)
        for _ in range(POSTS_PER_TEMPLATE)
    ]
    posts = pl.DataFrame(rows, schema=["own_text", "relevance", "template"], orient="row")
    return build_posts(posts["own_text"]).hstack(posts.drop("own_text"))


def load_short_texts(section: str) -> pl.DataFrame:
    """Return the invented `posts` or `words` of short_texts.toml as posts with their `relevance`."""
    material = tomllib.loads((_ASSETS_DIRECTORY / "short_texts.toml").read_text(encoding="utf-8"))[section]
    texts, genres = zip(*((text, genre) for genre, lines in material.items() for text in lines.split()), strict=True)
    return build_posts(pl.Series(texts)).with_columns(relevance=pl.Series(genres))


def load_everyday_posts(data_directory: Path) -> pl.DataFrame:
    """Return the everyday posts of 2018 in a fixed random order, with their `relevance` where it is labelled."""
    posts = build_posts(pl.read_csv(data_directory / "polarity_2018.csv.gz")["text"]).with_row_index("row")
    labels = pl.read_csv(_ASSETS_DIRECTORY / "everyday_labels.csv", schema_overrides={"row": pl.UInt32})
    return posts.join(labels, on="row", how="left", maintain_order="left").sample(fraction=1, shuffle=True, seed=0)


def load_emotion_posts(data_directory: Path) -> pl.DataFrame:
    """Return everyday and epidemic posts with their `polarity`, and the `relevance` that their domain implies."""
    posts = pl.read_csv(data_directory / "emotion_train.csv.gz")
    relevance = posts["domain"].replace_strict({"usual": "other_subject", "virus": "on_topic"})
    return build_posts(posts["text"]).with_columns(posts["polarity"], relevance=relevance)


def load_older_posts(data_directory: Path) -> pl.DataFrame:
    """Return unlabelled posts for the background frequencies."""
    return build_posts(pl.read_csv(data_directory / "unlabelled.csv.gz")["text"].head(60_000))
