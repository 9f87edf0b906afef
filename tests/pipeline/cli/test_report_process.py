"""The second process that shares the command line's report."""

from pipeline.cli import report_process
from pipeline.core.i18n import use_language
from pipeline.engine import pool
from pipeline.reporting.settings import ReportPlan


def test_report_from_two_processes_equals_the_report_from_one(workspace, event, monkeypatch):
    monkeypatch.setattr(pool, "MAX_WORKERS", 2)
    paths = [source.path for source in event.list_sources()]
    arguments = event.load_results(), ["html"], ReportPlan("daily"), workspace
    with use_language("en"), report_process.start_report_process(paths, ["html"]) as executor:
        expected = report_process.render_reports(*arguments, None)
        assert expected["html"].count(b"data:image/png") >= 1
        assert report_process.render_reports(*arguments, executor) == expected


def test_no_process_starts_for_large_sources_or_without_graphics(tmp_path, monkeypatch):
    monkeypatch.setattr(report_process, "MAX_SOURCE_BYTES", 3)
    (path := tmp_path / "export.csv").write_bytes(b"1234")
    assert report_process.start_report_process([path], ["docx"]) is None
    assert report_process.start_report_process([], ["xlsx"]) is None
