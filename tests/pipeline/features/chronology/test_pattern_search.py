"""The cached pattern search finds the same matches whichever patterns an earlier run cached."""

import polars as pl
import pytest

from pipeline.engine import runner
from pipeline.engine.step import Step
from pipeline.engine.step_graph import StepGraph
from pipeline.features.chronology import pattern_search
from pipeline.storage.results import StepOutput


@pytest.mark.parametrize(
    ("cached_patterns", "expected_cached_patterns"),
    [
        ([], ["停电", "地铁停运", "铁停"]),
        (["停电", "地铁停运", "暴雨"], ["停电", "地铁停运", "暴雨"]),
        (["暴雨"], ["停电", "地铁停运", "铁停"]),
    ],
)
def test_matches_do_not_depend_on_the_cached_patterns(
    workspace, monkeypatch, cached_patterns, expected_cached_patterns
):
    monkeypatch.setattr(pattern_search, "MAX_UNCACHED_PATTERN_COUNT", 1)
    posts = pl.DataFrame({"own_text": ["暴雨，地铁停运", "", None, "晴"], "quoted": [None, "停电", "地铁停运", None]})

    def search_posts(context):
        search = pattern_search.PatternSearch(context, cached_patterns)
        matches = search.find_matches(["地铁停运", "铁停", "停电"])
        return StepOutput({"matches": matches.sort("row", "pattern")}, {"cached": search.cached_patterns})

    steps = [
        Step("labelled", lambda _: StepOutput({"posts": posts.with_row_index("row")})),
        Step("search", search_posts, required_steps=("labelled",)),
    ]
    result = runner.run_pipeline(StepGraph(steps, ["search"]), workspace, workspace.create_event("x"))["search"]
    expected = [(0, "地铁停运"), (0, "铁停"), (1, "停电"), (2, "地铁停运"), (2, "铁停")]
    assert result.read_table("matches").rows() == expected
    assert result.metadata["cached"] == expected_cached_patterns
