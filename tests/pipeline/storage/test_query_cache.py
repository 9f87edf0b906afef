from dataclasses import replace

from pipeline.core.i18n import use_language
from pipeline.storage.query_cache import cache_query
from pipeline.storage.results import PublishedRun, Results, ResultStore


def test_a_query_is_recomputed_only_when_an_input_changes(tmp_path):
    calls = []

    @cache_query
    def list_calls(results, argument):
        calls.append(argument)
        return list(calls)

    results = Results(ResultStore(tmp_path), PublishedRun(keys={"posts": "a"}), "title")
    list_calls(results, 1).clear()
    assert list_calls(replace(results), 1) == [1]
    list_calls(results, 2)
    list_calls(replace(results, published=PublishedRun(keys={"posts": "b"})), 1)
    list_calls(replace(results, store=ResultStore(tmp_path / "other")), 1)
    with use_language("en"):
        list_calls(results, 1)
    results.sections["statement"] = "{}"
    list_calls(results, 1)
    assert calls == [1, 2, 1, 1, 1, 1]
