"""The context strings of place name matches."""

import polars as pl

from pipeline.features.geo.algorithms.mentions import find_mentions
from pipeline.features.geo.gazetteer import load_gazetteer
from pipeline.features.geo.settings import PlaceSettings


def test_contexts_stay_aligned_around_nul_and_supplementary_characters():
    texts = pl.Series(["\0🙏郑州市，\0加油🙏", "，" * 8 + "洛阳市，加油"])
    mentions = find_mentions(texts, load_gazetteer(PlaceSettings()))
    assert mentions["word"].to_list() == ["郑州市", "洛阳市"]
    assert mentions["before"].to_list() == ["\n" * 6 + "\0🙏", "，" * 8]
    assert mentions["after"].to_list() == ["，\0加油🙏\n", "，加油\n"]
