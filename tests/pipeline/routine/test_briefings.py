"""Scheduled briefings and the board's figures."""

import io
from datetime import datetime, timedelta

import pytest

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.features import registry
from pipeline.features.watch_list.edits import add_subject
from pipeline.posts.periods import get_event_period
from pipeline.posts.selection import select_posts
from pipeline.reporting import history
from pipeline.routine import briefings
from pipeline.routine.board import compute_event_status
from pipeline.routine.store import RoutineStore, WatchedFile
from tests.pipeline.reporting.support import extract_document_text

SEVEN_AM = datetime(2024, 7, 1, 7, tzinfo=CHINA_TIMEZONE)


@pytest.fixture
def store(event):
    store = RoutineStore(event)
    store.save_routine("flood", 7, "zh")
    return store


@pytest.fixture
def stubbed_writer(monkeypatch):
    def save_empty_report(workspace, event, day):
        event.save_report("a.docx", io.BytesIO(), {"scheduled_for": day.isoformat()})

    monkeypatch.setattr(briefings, "write_briefing", save_empty_report)


def count_briefings_after(workspace, event, *minutes):
    """Return the report count after a new writer runs at each offset from 07:00."""
    times = (SEVEN_AM + timedelta(minutes=minute) for minute in minutes)
    writer, counts = briefings.BriefingWriter(workspace, times.__next__), []
    for _ in minutes:
        writer.write_due_briefings()
        counts.append(len(event.list_reports()))
    return counts


def test_one_briefing_per_day_across_restarts(workspace, event, store, stubbed_writer):
    assert count_briefings_after(workspace, event, -1, 0, 1) == [0, 1, 1]
    assert count_briefings_after(workspace, event, 60, 23 * 60, 3 * 24 * 60 + 180) == [1, 1, 2]


def test_a_briefing_waits_for_runs_and_until_the_file_timeout(workspace, event, store, stubbed_writer):
    workspace.run_queue.enqueue_run(event.id)
    assert count_briefings_after(workspace, event, 0, 60) == [0, 0]
    workspace.run_queue.cancel_runs(event.id)
    store.save_file(WatchedFile("flood/a.csv", 1, 1))
    assert count_briefings_after(workspace, event, 120, 129, 130) == [0, 0, 1]


def test_a_failure_is_stored_and_cleared_by_a_retry(workspace, event, store, stubbed_writer, monkeypatch):
    def raise_memory_error(*arguments):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(briefings, "write_briefing", raise_memory_error)
        assert count_briefings_after(workspace, event, 0) == [0]
    assert store.load_routine().briefing_failure.key == "workflow.out_of_memory"
    assert count_briefings_after(workspace, event, 10) == [1]
    assert store.load_routine().briefing_failure is None


def test_posts_are_reported_as_new_once_including_late_ones(workspace, event, store):
    count_briefings_after(workspace, event, 0)
    end = get_event_period(event.load_results()).end
    # A date without a clock time does not extend the event's period.
    times = {"城东": f"{end - timedelta(days=2):%F} 09:25", "我们村旁边": f"{end:%F}"}
    rows = "".join(f"洪水退了，{name}的青山泵站怎么还没修好,{time}\n" for name, time in times.items())
    event.add_source("late.csv", io.BytesIO(f"正文,发布时间\n{rows}".encode()))
    results = registry.run_pipeline(workspace, event)
    assert select_posts(results).filter(source="late.csv").collect().height == 2
    assert compute_event_status(results, history.select_posts_since_report(event, results)[0]).new_count == 2

    add_subject(workspace, "facility", "青山泵站")
    for day, expected_text in ((1, "“青山泵站”新增2条"), (2, "“青山泵站”无新增")):
        count_briefings_after(workspace, event, day * 24 * 60)
        assert expected_text in extract_document_text("docx", event.list_reports()[0].path.read_bytes())
