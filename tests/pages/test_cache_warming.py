from functools import partial

from pages.components.shell import app_shell, cache_warming, context
from tests.support import open_page


def test_a_visit_after_warming_computes_no_query(event, workspace, monkeypatch):
    event.rename("未预热的名称")
    original_content, page_names = workspace.database.path.read_bytes(), ("overview", "sentiment", "map", "report")
    for name in page_names:
        cache_warming.warm_page(name, event.id, partial(app_shell._open_page_as_viewer, workspace, event))
    assert workspace.database.path.read_bytes() == original_content

    computed_keys, compute_cached = [], context._compute_cached

    def record_miss(key, compute):
        return compute_cached(key, lambda: computed_keys.append(key) or compute())

    monkeypatch.setattr(context, "_compute_cached", record_miss)
    monkeypatch.setenv("GUANCHAO_VIEWER", "1")
    for name in page_names:
        open_page(name, event)
        assert computed_keys == [], name
    open_page("voices", event)
    assert computed_keys
