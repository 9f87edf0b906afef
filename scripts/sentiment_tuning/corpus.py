"""Collect the labelled texts in one table: `python -m scripts.sentiment_tuning.corpus DATA CORPUS.parquet`.

| Column | Meaning |
|---|---|
| `text`, `polarity`, `emotion` | The normalized text and its labels |
| `source` | An event's filename, `usual`, `virus`, `comment`, `written` or `template` |
| `split` | `train`, `dev` (calibrates and chooses settings) or `test` (never read in training) |
"""

from pathlib import Path

import polars as pl

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.features.sentiment.algorithms.normalization import normalize_model_input
from pipeline.features.sentiment.algorithms.targets import sample_by_hash
from scripts.event_labels import load_event_labels
from scripts.labelled_posts import load_labelled_posts
from scripts.sentiment_data import build_data_parser, load_sentiment_posts, prepare_posts
from scripts.sentiment_tuning.invented_posts import build_invented_posts

COMMENT_LABELS_PATH = ASSETS_DIRECTORY / "labels" / "comments.csv"
EVENT_DEV_SHARE = 0.08
MAX_CHARACTERS = 300


def build_corpus(data_directory: Path, event_posts: pl.DataFrame) -> pl.DataFrame:
    """Return the corpus. `event_posts` is the result of `load_event_labels`."""
    smp_posts = load_sentiment_posts(data_directory).filter(pl.col("domain").is_in(["usual", "virus"]))
    raw_tables = [
        smp_posts.rename({"domain": "source"}).sort(pl.col("split") != "test", maintain_order=True),
        load_labelled_posts(data_directory).select("text", "polarity", "emotion", source="file"),
        pl.read_csv(data_directory / "unlabelled.csv.gz", row_index_name="row")
        .join(pl.read_csv(COMMENT_LABELS_PATH), on="row", maintain_order="left")
        .with_columns(source=pl.lit("comment")),
    ]
    tables = [table.hstack(prepare_posts(table["text"])) for table in raw_tables] + [event_posts.drop_nulls("polarity")]
    text_with_chain = pl.concat_str("own_text", "relayed", ignore_nulls=True)
    tables = [
        table.select(pl.col("^(polarity|emotion|source|split)$").cast(pl.String), text=text_with_chain)
        for table in tables
    ]
    tables.append(build_invented_posts().with_columns(split=pl.lit("train")))
    corpus = pl.concat(tables, how="diagonal")
    texts = normalize_model_input(corpus["text"])
    texts = texts.str.head(MAX_CHARACTERS - 40) + texts.str.slice(MAX_CHARACTERS - 40).str.tail(40)
    event_split = (
        pl.when(pl.Series(sample_by_hash(texts, EVENT_DEV_SHARE, seed=0)))
        .then(pl.lit("dev"))
        .otherwise(pl.lit("train"))
    )
    return (
        corpus.with_columns(text=texts, split=pl.coalesce("split", event_split))
        .filter(pl.col("text") != "")
        .unique("text", keep="first", maintain_order=True)
        .select("text", "polarity", "emotion", "source", "split")
    )


if __name__ == "__main__":
    parser = build_data_parser(__doc__)
    parser.add_argument("corpus", type=Path, help="the Parquet file to write")
    arguments = parser.parse_args()
    build_corpus(arguments.data, load_event_labels(arguments.data)).write_parquet(arguments.corpus)
