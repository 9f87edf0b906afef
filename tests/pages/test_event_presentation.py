"""Page content that depends on the event's type, its data or its active run."""

import io
from dataclasses import replace

from pages.components.rendering.charts import build_chart_figure
from pipeline.core.i18n import t
from pipeline.features import registry
from pipeline.features.geo.presenters.centres import format_centres_summary
from pipeline.features.geo.queries import HotspotScope, query_hotspots
from pipeline.posts.event_type import EventTypeSettings
from pipeline.posts.presenters.listing import format_selection
from pipeline.posts.presenters.naming import get_kind_names
from pipeline.posts.selection import ALL_POSTS, Selection, select_posts
from pipeline.rendering.blocks import Chart, Series
from tests.pipeline.reporting.support import extract_document_text
from tests.support import open_page


def test_download_requested_during_a_run_includes_the_appended_file(small_event, workspace):
    small_event.add_source("appended.csv", io.BytesIO("正文,发布时间\n江边的水位又涨了,2020-07-10 10:00\n".encode()))
    workspace.run_queue.enqueue_run(small_event.id)
    app = open_page("report", small_event)
    app.button(key="download.docx").click().run()
    assert small_event.list_reports() == []
    assert t("storage.download.deferred") in [notice.value for notice in app.info]

    registry.execute_run(workspace, workspace.run_queue.claim_next_run())
    app.run()
    (report,) = small_event.list_reports()
    assert "appended.csv" in extract_document_text("docx", report.path.read_bytes())


def test_download_after_a_correction_waits_for_the_concerns_even_if_its_run_was_cancelled(small_event, workspace):
    post_id = select_posts(small_event.load_results()).filter(polarity="negative").head(1).collect()["id"][0]
    small_event.set_labels([(post_id, "polarity", "positive")])
    assert registry.publish_edits(workspace, small_event) and small_event.load_results().published.is_partial
    app = open_page("report", small_event)
    app.button(key="download.docx").click().run()
    assert small_event.list_reports() == []

    registry.execute_run(workspace, workspace.run_queue.claim_next_run())
    app.run()
    assert not small_event.load_results().published.is_partial and len(small_event.list_reports()) == 1


def test_help_kind_is_named_by_event_type(small_event, workspace):
    assert get_kind_names(small_event.load_results())["help"] == "求助"
    small_event.save_settings(EventTypeSettings("brand"))
    registry.run_pipeline(workspace, small_event)
    assert format_selection(small_event.load_results(), Selection(kinds=("help",))) == "个人诉求"
    assert open_page("posts", small_event).multiselect[0].options == ["观点", "资讯", "个人诉求", "噪声"]


def test_county_share_names_its_denominator(event):
    hotspots = query_hotspots(event.load_results(), ALL_POSTS, HotspotScope(granularity="prefecture"))
    hotspots = replace(hotspots, table=hotspots.table.with_columns(level=3))
    assert "占可定位微博的" in format_centres_summary(hotspots, True)
    county_hotspots = replace(hotspots, scope=HotspotScope(granularity="county"))
    assert "占可定位到区县的微博的" in format_centres_summary(county_hotspots, True)


def test_small_counts_have_integer_ticks():
    for values, expected_interval in (([1, 0], 1), ([0.5, 1.0], None), ([1, 400], None)):
        figure = build_chart_figure(Chart("", [Series("", ["a", "b"], values, "bar")]))
        assert figure["layout"]["yaxis"].get("dtick") == expected_interval
