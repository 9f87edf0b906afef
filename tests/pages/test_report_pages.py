from datetime import datetime
from types import SimpleNamespace

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.features.response.settings import ResponseTimeline
from pipeline.posts.periods import DAY, get_event_period
from pipeline.posts.selection import Selection
from pipeline.reporting import history, judgement
from pipeline.reporting.context import ReportContext
from pipeline.reporting.settings import ReportPlan
from tests.support import open_page


def test_saved_report_is_unchanged_and_becomes_next_baseline(event):
    results = event.load_results()
    history.save_report(
        event,
        ReportContext(results, ReportPlan()),
        history.build_report_file_name('../简报:"1"', "docx"),
        b"as exported",
    )
    saved_report = event.list_reports()[0]
    assert saved_report.path.read_bytes() == b"as exported" and saved_report.name.startswith("简报 1 ")
    assert list(history.list_earlier_cutoffs(event, results)) == []
    earlier_cutoff = get_event_period(results).end - 2 * DAY
    event.save_report("old.docx", saved_report.path.open("rb"), {"until": earlier_cutoff.isoformat()})
    assert any("上期报告以来" in block.value for block in open_page("changes", event).markdown)


def test_a_statement_is_marked_and_removed(event):
    app = open_page("response", event)
    app.datetime_input[0].set_value(datetime(2020, 7, 10, 9, 30))
    app.button(key="add").click().run()
    assert [response.time for response in event.load_settings(ResponseTimeline).responses] == [
        datetime(2020, 7, 10, 9, 30, tzinfo=CHINA_TIMEZONE)
    ]
    assert "小时" in app.metric[0].value and not app.error
    next(button for button in app.button if (button.key or "").startswith("remove")).click().run()
    assert event.load_settings(ResponseTimeline).responses == ()


def test_the_presentation_steps_through_every_slide(event):
    app = open_page("present", event)
    app.button(key="Space").click().run()
    slide_captions = []
    while not slide_captions or not app.caption[0].value.startswith("1 /"):
        slide_captions.append(app.button(key="Right").click().run().caption[0].value)
        assert not app.error and not app.exception
    assert len(slide_captions) == len(set(slide_captions)) >= 4


def test_the_overview_gives_the_audit_corrected_share(event, monkeypatch):
    audit = SimpleNamespace(negative=SimpleNamespace(value=0.123, low=0.1, high=0.15))
    monkeypatch.setattr(judgement, "load_audit_result", lambda results: audit)
    assert "12.3%" in judgement.format_overview(event.load_results(), Selection())
