import re

import polars as pl
import pytest

from pipeline.core.schema import IMPORTED_POST_SCHEMA
from pipeline.text.pseudonyms import Pseudonymizer
from tests.pipeline.posts.importing.support import EXPECTED, EXPORTS_DIRECTORY, SECRET, import_files


def get_pseudonym(name):
    return Pseudonymizer(SECRET).replace_account_names(pl.Series([name], dtype=pl.String)).item()


def get_actual_value(post, field):
    return {
        "time": post["time"].isoformat(),
        "date": post["time"].date().isoformat(),
        "lat_lon": post["latitude"] and [post["latitude"], post["longitude"]],
        "emoticons": re.findall(r"\[.+?\]", post["own_text"]),
    }.get(field, post.get(field))


def get_expected_value(row, field):
    if field in ("author", "parent_author"):
        return get_pseudonym(row[field])
    if field == "text":
        return re.sub(r"(?<=@)虚构用户\d+", lambda name: get_pseudonym(name[0]), row["text"])
    return row[field]


@pytest.mark.parametrize("name", EXPECTED["fixtures"])
def test_every_layout_gives_the_same_posts(name):
    fixture = EXPECTED["fixtures"][name]
    posts, _ = import_files(EXPORTS_DIRECTORY / name, crawled_at=fixture.get("reference_time"))
    assert posts.schema == IMPORTED_POST_SCHEMA
    for field in fixture["carries"]:
        assert [get_actual_value(post, field) for post in posts.to_dicts()] == [
            get_expected_value(row, field) for row in EXPECTED["rows"]
        ]
    assert "虚构用户" not in posts.write_csv()
