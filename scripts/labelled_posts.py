"""Join the model-made labels in assets/labels to their texts, which stay in the public data folder.

A label points at a file, a 0-based data row and a part of that row. Texts keep what a reader saw: markup is
removed, emoticons stay as `[name]`, and white space is collapsed. See assets/labels/README.md.
"""

import csv
import html
import json
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

LABELS_PATH = Path(__file__).resolve().parents[1] / "assets" / "labels" / "posts.csv"
BEIJING_FILE, HENAN_FILE, BRAND_FILE = "beijing_rain_2020.csv", "henan_flood_2021.json", "brand_search_2024.csv"

_REPOST_PATTERN = re.compile(
    r"转发了.*?的?微博[:：](?P<quoted>.*?)(?:原文转发\[\d+\].*?)?转发理由:(?P<comment>.*)", re.DOTALL
)
_BOILERPLATE_PATTERN = re.compile(
    r"\[组图共\d+张\]|\s原图(?=\s|$)|显示地图|\d\d月\d\d日 \d\d:\d\d\s+(?:来自|关注|举报).*", re.DOTALL
)


def _strip_markup(text: str) -> str:
    text = re.sub(r"<img alt=\"?(\[[^\]]*\])[^>]*>", r"\1", text)
    text = html.unescape(re.sub(r"<[^>]+>", "", text))
    return " ".join(text.replace("\u200b", "").split())


def _split_henan_post(content: str) -> Iterator[tuple[str, str]]:
    content = _BOILERPLATE_PATTERN.sub("", content)
    repost = _REPOST_PATTERN.search(content)
    if repost is None:
        yield "post", re.sub(r"^\s*用户\w{6}\s*:?", "", content)
        return
    yield "quoted", repost["quoted"]
    own_text, *chain = re.split(r"//\s*@[^:：\s/]*\s*[:：]?", repost["comment"])
    yield "own", own_text
    yield from ((f"chain{depth}", chain_text) for depth, chain_text in enumerate(chain, 1))


def _read_csv_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def load_source_texts(data_directory: Path) -> pl.DataFrame:
    """Return `file, row, part, text` for every non-empty part of every row of the three real exports."""
    parts = [
        (BEIJING_FILE, row, "post", record["content"])
        for row, record in enumerate(_read_csv_rows(data_directory / BEIJING_FILE))
    ]
    for row, record in enumerate(json.loads((data_directory / HENAN_FILE).read_text(encoding="utf-8"))):
        parts += [(HENAN_FILE, row, part, text) for part, text in _split_henan_post(record["content"])]
    for row, record in enumerate(_read_csv_rows(data_directory / BRAND_FILE)):
        parts += [(BRAND_FILE, row, "post", record["微博正文"]), (BRAND_FILE, row, "comment", record["评论内容"])]
    cleaned_parts = [(file, row, part, _strip_markup(text)) for file, row, part, text in parts]
    return pl.DataFrame(cleaned_parts, schema=["file", "row", "part", "text"], orient="row").filter(
        pl.col("text") != ""
    )


def load_labelled_posts(data_directory: Path) -> pl.DataFrame:
    """Return the labels joined to their texts: `file, row, part, split, polarity, emotion, kind, opinion, domain,
    text`.
    """
    domain = pl.when(pl.col("file") == BRAND_FILE).then(pl.lit("brand")).otherwise(pl.lit("flood"))
    labels = pl.read_csv(LABELS_PATH).with_columns(domain=domain)
    return labels.join(
        load_source_texts(data_directory), on=["file", "row", "part"], validate="1:1", maintain_order="left"
    )
