from datetime import datetime, timedelta

import polars as pl
import pytest

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.schema import IMPORTED_POST_SCHEMA, POLARITY_DTYPE


@pytest.fixture
def post_factory():
    """Posts an hour apart from (id, parent, author, opinion, topic[, overrides]). No opinion is a bare repost."""

    def build_posts(*rows):
        table = []
        for index, (id_, parent, author, opinion, topic, *overrides) in enumerate(rows):
            text = "" if opinion is None else "话"
            table.append(
                {"row": index, "id": id_, "parent": parent, "author": author, "topic": topic, "account_type": "public"}
                | {
                    "time": datetime(2024, 7, 1, tzinfo=CHINA_TIMEZONE) + timedelta(hours=index),
                    "text": text,
                    "own_text": text,
                }
                | {"sentiment": ((opinion or 0) + 1) / 2, "counted": opinion is not None}
                | {"polarity": "negative" if (opinion or 0) < 0 else "positive"}
                | (overrides[0] if overrides else {})
            )
        extra_schema = {"topic": pl.Int32, "sentiment": pl.Float32, "counted": pl.Boolean, "polarity": POLARITY_DTYPE}
        posts = pl.DataFrame(table, dict(IMPORTED_POST_SCHEMA) | extra_schema).lazy()
        return posts.with_columns(relevant=pl.col("counted") | (pl.col("own_text") == ""))

    return build_posts
