"""Every page, in both languages, on a typical event and on edge cases."""

import re
import shutil

import pytest

from pages.components.shell.menu import MENU
from pages.components.widgets import escape_markdown
from pipeline.core.i18n import t, use_language
from pipeline.features.antecedents.case_files import EXAMPLE_SETTINGS, load_example_cases
from pipeline.features.antecedents.queries import request_study
from pipeline.features.registry import execute_run
from pipeline.posts.presenters.overview import compute_headline_statistics
from pipeline.posts.selection import Selection
from pipeline.storage.workspace import Workspace
from tests.support import create_analysed_event, open_page

PAGES = [name for names in MENU.values() for name in names]
MARKUP = "![x](http://example.invalid/x.png) <b>粗</b> $x$ :red[y]"
EDGE_CASE_EXPORTS = {
    "five posts": "正文,发布时间\n"
    + "".join(f"郑州雨太大了真害怕{'啊' * n} {MARKUP},2021-07-20 1{n}:00\n" for n in range(5)),
    "dates only, no place": "正文,发布时间\n"
    + "".join(
        f"这款手机第{n}天就{'发热很失望' if n % 2 else '觉得很好用'},2024-03-{n % 9 + 1:02}\n" for n in range(60)
    ),
    "only noise": "正文,发布时间\n" + "".join(f"转发微博,2021-07-20 1{n}:00\n" for n in range(3)),
}
#: Per page: an element type, the message key of its label or text, and the element types that display its data.
EXPECTED_CONTENT = {
    "events": ("metric", "ingest.ledger.rows_read", ["dataframe"]),
    "overview": ("metric", "overview.authors", ["plotly_chart", "text"]),
    "chronology": ("button", "chronology.edit.pin", ["plotly_chart", "dataframe"]),
    "sentiment": ("metric", "tone.neutral_share", ["plotly_chart", "dataframe"]),
    "topics": ("metric", "topics.model.coherence", ["plotly_chart", "dataframe"]),
    "words": ("tab", "topics.words.tab.rising", ["image", "dataframe"]),
    "concerns": ("metric", "voices.concerns.raised", ["plotly_chart", "dataframe"]),
    "help": ("metric", "voices.level.critical", ["plotly_chart", "text"]),
    "posts": ("download_button", "posts.download", ["text"]),
    "map": ("metric", "geo.top", ["bidi_component", "dataframe"]),
    "centres": ("metric", "geo.ever", ["bidi_component", "plotly_chart"]),
    "stages": ("expander", "topics.stages.settings", ["plotly_chart", "dataframe"]),
    "forecast": ("metric", "forecast.hour.next", ["plotly_chart", "dataframe"]),
    "spread": ("metric", "spread.figure.deepest", ["plotly_chart", "dataframe"]),
    "whatif": ("info", "spread.whatif.not_run", []),
    "report": ("button", "report.download.docx", ["text_area"]),
    "voices": ("title", "shell.page.voices", ["plotly_chart", "dataframe"]),
    "excluded": ("title", "shell.page.excluded", ["dataframe", "text"]),
    "present": ("button", "report.present.next", ["html"]),
    "changes": ("metric", "report.posts_an_hour", ["plotly_chart", "dataframe"]),
    "response": ("markdown", "report.response.none", ["plotly_chart", "metric"]),
    "events_compared": ("multiselect", "report.compare.choose", ["plotly_chart", "dataframe"]),
    "antecedents": ("metric", "antecedents.figure.terms", ["dataframe"]),
    "labelling": ("button", "review.form.save", ["text"]),
    "lexicon": ("metric", "voices.lexicon.own_words", ["dataframe"]),
    "places": ("metric", "geo.names.counties", ["dataframe"]),
    "models": ("metric", "models.figure.device", ["dataframe"]),
    "comparison": ("info", "review.comparison.empty", []),
    "storage": ("metric", "storage.prunable", ["download_button"]),
}
#: The pages that do not show `shell.no_results` in an empty workspace, and what each shows instead.
EXPECTED_CONTENT_WITHOUT_EVENT = {
    "events": ("download_button", "ingest.page.template"),
    "events_compared": ("info", "report.compare.nothing"),
    "antecedents": ("download_button", "antecedents.page.download"),
    "storage": ("button", "storage.import"),
}
#: Element types that neither the page heading nor the filter bar uses.
BODY_ELEMENT_TYPES = ("markdown", "info", "metric", "text", "dataframe", "plotly_chart", "html", "text_area")


def has_message(app, element_type, message_key, language="zh"):
    """Whether an element of `element_type` in the main area has the message in its label or text."""
    with use_language(language):
        expected_text = t(message_key)
    texts = [getattr(element, "label", None) or element.value for element in app.main.get(element_type)]
    return any(expected_text in text or escape_markdown(expected_text) in text for text in texts)


def get_page_text(app):
    element_types = ("markdown", "caption", "info", "warning", "success", "metric", "title", "subheader")
    return " ".join(str(element.value) for element_type in element_types for element in app.main.get(element_type))


@pytest.mark.parametrize("language", ["zh", "en"])
@pytest.mark.parametrize("name", PAGES)
def test_page_shows_its_own_content(name, language, event, workspace):
    if name == "antecedents":
        request_study(workspace, load_example_cases(), EXAMPLE_SETTINGS)
        execute_run(workspace, workspace.run_queue.claim_next_run())
    app = open_page(name, event, language)
    element_type, message_key, data_element_types = EXPECTED_CONTENT[name]
    assert has_message(app, element_type, message_key, language)
    assert [data_type for data_type in data_element_types if not app.main.get(data_type)] == []
    assert not re.search(r"\b(nan|NaN)\b", get_page_text(app))


def test_only_the_open_antecedents_tab_is_rendered(workspace):
    request_study(workspace, load_example_cases(), EXAMPLE_SETTINGS)
    execute_run(workspace, workspace.run_queue.claim_next_run())
    app = open_page("antecedents")
    for index, name in enumerate(("solutions", "necessity", "nca", "truth", "anchors")):
        app.query_params["tab"] = name
        assert not app.run().error
        assert [position for position, tab in enumerate(app.tabs) if tab.dataframe] == [index]
        assert bool(app.get("plotly_chart")) == (name == "nca")


@pytest.fixture(scope="module", params=EDGE_CASE_EXPORTS)
def edge_case_workspace_directory(request, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("awkward"))
    event = create_analysed_event(workspace, EDGE_CASE_EXPORTS[request.param].encode(), name=MARKUP)
    assert event.load_results().published.failures == {}
    return workspace.root


@pytest.mark.parametrize("name", PAGES)
def test_page_renders_edge_case_event(name, edge_case_workspace_directory, workspace):
    shutil.copytree(edge_case_workspace_directory, workspace.root, dirs_exist_ok=True)
    app = open_page(name, workspace.list_events()[0])
    assert any(app.main.get(element_type) for element_type in BODY_ELEMENT_TYPES)
    assert not has_message(app, "info", "shell.no_results")
    assert not re.search(r"\b(nan|NaN)\b|!\[x\]|<b>", get_page_text(app))


@pytest.mark.parametrize("name", PAGES)
def test_page_without_event_shows_empty_state(name):
    assert has_message(open_page(name), *EXPECTED_CONTENT_WITHOUT_EVENT.get(name, ("info", "shell.no_results")))


def test_filter_persists_across_pages_and_updates_metrics(event):
    app = open_page("overview", event)
    app.multiselect[1].set_value(["negative"]).run()
    negative_count = compute_headline_statistics(event.load_results(), Selection(polarities=("negative",))).tone[
        "posts"
    ]
    assert app.metric[0].value == escape_markdown(f"{negative_count:,}")
    assert app.query_params["polarity"] in ("negative", ["negative"])
    app.switch_page("pages/sentiment.py").run()
    assert app.metric[0].value == escape_markdown("100.0%")


def test_search_text_is_matched_literally(event):
    app = open_page("posts", event)
    app.text_input[0].set_value("(.*[").run()
    assert not app.error
    assert "没有符合条件" in app.info[0].value


def test_corrupt_result_queues_rebuild(event, workspace):
    event.load_results()["labelled"].get_file_path("posts.parquet").write_bytes(b"damaged")
    event.rename("未缓存的名称")
    assert "损坏" in get_page_text(open_page("overview", event))
    assert workspace.run_queue.get_current_run(event.id).state == "queued"
