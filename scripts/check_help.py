"""Measure help detection on held-out events: python -m scripts.check_help DATA_DIRECTORY"""

import argparse
import re
from pathlib import Path

import polars as pl

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.text.help_requests import WEIGHTS_PATH, is_help_request
from pipeline.text.masking import mask_contacts

_CHAIN_SEPARATOR = r"//\s*@[^:：\s/]{0,40}\s*[:：]?"
_TEXT_COLUMNS = ("text", "微博正文", "content")


def load_real_posts(data_directory: Path) -> pl.DataFrame:
    """Return `event, help, text` for the row references in held_out_real.csv."""
    tables = []
    for (file_name,), labels in pl.read_csv(WEIGHTS_PATH.with_name("held_out_real.csv")).group_by("file"):
        source = pl.read_csv(data_directory / str(file_name), infer_schema=False)
        texts = source[next(column for column in _TEXT_COLUMNS if column in source.columns)]
        tables.append(labels.select(pl.col("file").alias("event"), "help", text=texts.gather(labels["row"])))
    return pl.concat(tables)


def load_named_requests(set_name: str) -> pl.DataFrame:
    """Return `event, help, text` for the invented requests in `help_posts_{set_name}.txt`, masked as at import."""
    labelled_text = (ASSETS_DIRECTORY / f"privacy/help_posts_{set_name}.txt").read_text(encoding="utf-8")
    texts = mask_contacts(pl.Series(re.sub("[{}<>〖〗]", "", labelled_text).splitlines()))
    return texts.to_frame("text").with_columns(event=pl.lit("mixed"), help=True)


def load_contact_non_requests(split: str) -> pl.DataFrame:
    """Return `event, help, text` for the invented offers and notices in `split` that give a name or a number."""
    table = pl.read_csv(WEIGHTS_PATH.with_name("contact_non_requests.csv")).filter(split=split)
    return table.select(event=pl.lit("mixed"), help=False, text="text")


def predict_posts(posts: pl.DataFrame) -> pl.DataFrame:
    """Add `predicted`: whether the post's own words or any link of its repost chain ask for help."""
    text = pl.col("text").str.replace_all(_CHAIN_SEPARATOR, "\0").str.split("\0")
    parts = mask_contacts(posts["text"]).to_frame("text").select(text).with_row_index().explode("text")
    positive_indices = parts.filter(is_help_request(parts["text"]))["index"]
    return posts.with_columns(predicted=pl.int_range(pl.len(), dtype=pl.UInt32).is_in(positive_indices.implode()))


def print_scores(name: str, posts: pl.DataFrame) -> None:
    """Print the precision and recall of the `predicted` column against `help`."""
    true_positives = (posts["help"] & posts["predicted"]).sum()
    totals = {"precision": posts["predicted"].sum(), "recall": posts["help"].sum()}
    scores = (f"{metric} {true_positives}/{total}" for metric, total in totals.items())
    print(f"{name} ({posts.height} posts): {', '.join(scores)}")


def main() -> None:
    """Print the scores of each dataset and of each of its events."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    datasets = {
        "real": load_real_posts(parser.parse_args().data_directory),
        "invented": pl.read_csv(WEIGHTS_PATH.with_name("held_out_invented.csv")),
        "named": load_named_requests("unseen"),
        "non-requests": load_contact_non_requests("test"),
    }
    for name, dataset in datasets.items():
        posts = predict_posts(dataset)
        print_scores(name, posts)
        for (event,), event_posts in posts.sort("event").group_by("event", maintain_order=True):
            print_scores(f"  {event}", event_posts)


if __name__ == "__main__":
    main()
