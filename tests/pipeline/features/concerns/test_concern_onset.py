from datetime import datetime, timedelta

import polars as pl
import pytest

from pipeline.features.concerns.queries import CONCERN_ONSET

ONSET = datetime(2023, 10, 3, 18)


@pytest.mark.parametrize(("post_count", "stray_count"), [(3, 0), (100, 2)])
def test_stray_early_posts_do_not_date_a_concern(post_count, stray_count):
    times = [ONSET + timedelta(minutes=index) for index in range(post_count)]
    times += [ONSET - timedelta(days=1)] * stray_count
    assert pl.DataFrame({"time": times}).select(CONCERN_ONSET).item() == ONSET
